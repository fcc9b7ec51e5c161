"""All that is known of one compound, as the page, the notebook and the plots show it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screening.api.views import Results
from screening.chem.formulas import MZ_COLUMNS
from screening.lake.schema import TABLES
from screening.report.spectra import Sticks
from screening.report.style import COLOURS, FAINT, INK, plain, tidy
from screening.report.wording import subscripted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Line = dict[str, Any]


@dataclass(frozen=True)
class Compound:
    results: Results  # of this compound alone
    fields: Line  # its row of `compounds`
    spectrum: Sticks | None
    about_spectrum: Line | None
    ions: list[Line]  # from the strongest
    cims: list[Line]
    cross_section: Line | None
    rejects: dict[str, str]  # by stage

    @property
    def title(self) -> str:
        return self.fields["name"] or self.fields["id"] or ""

    @property
    def origin(self) -> str:
        model = self.results.settings["ei"]
        return f"Predicted at 70 eV by the model “{model['model']}”" if "digest" in model else "Measured"

    @property
    def own_columns(self) -> Line:
        declared = TABLES["compounds"].schema.names
        own = {name: value for name, value in self.fields.items() if name not in declared and value is not None}
        return {
            name: value
            for name, value in own.items()
            if not (name.startswith("input_") and value == self.fields.get(name[6:]))
        }

    @property
    def peaks(self) -> str:
        """The spectrum as text that can be searched."""
        height = np.rint(self.spectrum.height * 999) if self.spectrum else np.empty(0)
        return " ".join(f"{mz}:{height[mz]:.0f}" for mz in np.flatnonzero(height))


def compounds_in(results: Results) -> Iterator[Compound]:
    tables = {name: results.table(name) for name in ("ions", "cims", "cross-sections", "rejects")}
    spectra = results.view("spectra") if len(results.table("spectra")) else None
    for place, fields in enumerate(results.compounds.to_pylist()):
        own = {name: _of_row(table, fields["row"]) for name, table in tables.items()}
        about = spectrum = None
        for about in _of_row(spectra, fields["row"]).to_pylist() if spectra else ():
            spectrum = Sticks.of(np.bincount(about["mz"], about["intensity"], MZ_COLUMNS), own["ions"])
        yield Compound(
            replace(results, compounds=results.compounds.slice(place, 1)),
            fields,
            spectrum,
            about,
            own["ions"].sort_by([("branching_ratio", "descending")]).to_pylist(),
            own["cims"].to_pylist(),
            next(iter(own["cross-sections"].to_pylist()), None),
            {reject["stage"]: reject["reason"] for reject in own["rejects"].to_pylist()},
        )


def draw_detection(axes: "Axes", compound: Compound) -> None:
    """A bar for each reagent's p_detect, with its product ion."""
    places = -np.arange(len(compound.cims))
    axes.barh(places, 1, 0.55, color=FAINT, alpha=0.15)
    axes.barh(places, [line["p_detect"] or 0 for line in compound.cims], 0.55, color=COLOURS[0])
    axes.set_yticks(places, [plain(subscripted(line["reagent"])) for line in compound.cims])
    for place, line in zip(places.tolist(), compound.cims, strict=True):
        ion = [f"{subscripted(line['ion'])}  m/z {line['mz']:.4f}"] if line["ion"] else []
        signal = [f"log signal {line['log_signal']:.1f}"] if line["log_signal"] is not None else []
        axes.text(1.03, place, ",  ".join(ion + signal), color=INK, size=9, va="center", in_layout=False)
    axes.set(xlim=(0, 2.6), xticks=[0, 0.5, 1])
    axes.set_xlabel(plain(f"Probability of detection ({compound.cims[0]['basis']})"), loc="left")
    tidy(axes)
    axes.spines["bottom"].set_bounds(0, 1)


def _of_row(table: pa.Table, row: int) -> pa.Table:
    return table.filter(pc.equal(table["row"], row))
