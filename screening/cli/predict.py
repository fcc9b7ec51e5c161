"""`screening predict`."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from screening.cli.options import Derivatize, Device, EiModel, ExactMass, Overwrite, Table

if TYPE_CHECKING:
    from screening.api.views import Results

_IONS_SHOWN = 12
_BAR_WIDTH = 40


def predict(
    structures: Annotated[list[str], Argument(metavar="SMILES...", help="SMILES or InChI, quoted.")],
    out: Annotated[
        str | None,
        Option("--out", "-o", metavar="FILE", help="As for export. Without it: a chart, or MSP into a pipe."),
    ] = None,
    table: Table = None,
    ei_model: EiModel = None,
    derivatize: Derivatize = None,
    device: Device = None,
    exact_mass: ExactMass = False,
    overwrite: Overwrite = False,
) -> None:
    """Predict a few molecules, without a cluster or a lake."""
    from screening.api.predict import predictions
    from screening.api.views import write_results

    named = {"id": structures, "smiles": structures}
    pieces = list(predictions(named, ei_model=ei_model, derivatize=derivatize, device=device))
    for piece in pieces:
        for reject in piece.view("rejects").to_pylist():
            print(f"Rejected {reject['id']}: {reject['reason']}", file=sys.stderr)
    if table != "rejects" and not any(len(piece.table("spectra")) for piece in pieces):
        raise Exit(1)
    if out or table or not sys.stdout.isatty():
        write_results(pieces, out or "-", table, exact_mass, overwrite)
    else:
        for piece in pieces:
            _chart(piece)


def _chart(results: "Results") -> None:
    ions = results.table("ions").to_pylist()
    for compound in results.joined("spectra", results.compounds.column_names).to_pylist():
        remarks = [
            compound["formula"],
            f"{compound['exact_mass']:.4f} Da",
            compound["derivative"],
            compound["notes"],
        ]
        if compound["confidence"] is not None:
            remarks.append(f"expected cosine {compound['confidence']:.2f}")
        if compound["outside_domain"]:
            remarks.append(f"outside the training domain: {compound['outside_domain']}")
        print(f"{compound['smiles']}  ({', '.join(filter(None, remarks))})\n{'m/z':>10}  {'ion':<16}share")
        own = sorted(
            (ion for ion in ions if ion["row"] == compound["row"]), key=lambda ion: -ion["branching_ratio"]
        )
        for ion in sorted(own[:_IONS_SHOWN], key=lambda ion: ion["mz"]):
            bar = "█" * round(_BAR_WIDTH * ion["branching_ratio"] / own[0]["branching_ratio"])
            print(f"{ion['mz']:10.4f}  {ion['formula'] + '+':<15}{ion['branching_ratio']:6.1%}  {bar}")
        print()
