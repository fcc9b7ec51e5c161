"""`screening predict`."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from screening.cli import options
from screening.errors import ScreeningError

if TYPE_CHECKING:
    from screening.api.views import Results

_IONS_SHOWN = 12
_BAR_WIDTH = 40


@click.command()
@click.argument("structures", metavar="SMILES...", nargs=-1, required=True)
@click.option("--out", "-o", metavar="FILE", help="As for export. Without it: a chart, or MSP into a pipe.")
@options.table
@options.ei_model
@options.derivatize
@options.device
@options.exact_mass
@options.overwrite
def predict(
    structures: tuple[str, ...], out: str | None, table: str | None, exact_mass: bool, overwrite: bool, **settings: Any
) -> None:
    """Predict a few molecules, without a cluster or a lake."""
    from screening.api.predict import predictions
    from screening.api.views import write_results

    if files := [name for name in structures if "." in name and os.path.isfile(name)]:  # noqa: PTH113
        raise ScreeningError(f"{files[0]} is a file: use `screening run {files[0]} --out LAKE`.")
    named = {"id": structures, "smiles": structures}
    pieces = predictions(named, **settings)
    for piece in pieces:
        for reject in piece.view("rejects").to_pylist():
            print(f"Rejected {reject['id']}: {reject['reason']}", file=sys.stderr)
    if table != "rejects" and not any(len(piece.table("spectra")) for piece in pieces):
        sys.exit(1)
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
        own = sorted((ion for ion in ions if ion["row"] == compound["row"]), key=lambda ion: -ion["branching_ratio"])
        for ion in sorted(own[:_IONS_SHOWN], key=lambda ion: ion["mz"]):
            bar = "█" * round(_BAR_WIDTH * ion["branching_ratio"] / own[0]["branching_ratio"])
            print(f"{ion['mz']:10.4f}  {ion['formula'] + '+':<15}{ion['branching_ratio']:6.1%}  {bar}")
        print()
