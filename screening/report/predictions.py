"""A few compounds, predicted now or stored, each with its structure beside its results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from screening.api.export import results_of
from screening.api.lake import Lake
from screening.api.views import Results
from screening.errors import ScreeningError
from screening.lake.records import PARSE, STAGES
from screening.report.compounds import Compound, compounds_in, draw_detection
from screening.report.curves import draw_curves
from screening.report.spectra import draw_spectrum
from screening.report.structures import draw_structure
from screening.report.style import MOST_PANELS, figure, heading, save
from screening.report.wording import number, subscripted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_INCHES = {"ei": 2.7, "cims": 1.6, "cross-sections": 3.0}


@dataclass
class Compounds:
    compounds: list[Compound]
    rejects: list[dict[str, Any]]
    template: str = "compounds.html"
    title: str = "Compounds"

    @classmethod
    def predicted(cls, structures: list[str], ids: list[str] | None = None, **settings: Any) -> "Compounds":
        from screening.api.predict import predictions
        from screening.pipeline.job import make_job

        _check_count(len(structures))
        pieces = predictions(
            {"id": ids or structures, "smiles": structures}, make_job(None, **{"stages": STAGES} | settings)
        )
        rejects = [each for piece in pieces for each in piece.table("rejects").to_pylist() if each["stage"] == PARSE]
        return cls([compound for piece in pieces for compound in compounds_in(piece)], rejects)

    @classmethod
    def stored(cls, lake: Lake, rows: list[int]) -> "Compounds":
        _check_count(len(rows))
        known = [row for row in rows if row // lake.library.size in lake.catalog.committed[PARSE]]
        found = {
            each.fields["row"]: each for each in compounds_in(results_of(lake, lake.reader.take("compounds", known)))
        }
        if missing := [row for row in rows if row not in found]:
            raise ScreeningError(f"The lake has no compound in row {missing[0]}: take rows from its `compounds` table.")
        return cls([found[row] for row in rows], [])

    def figure(self) -> "Figure":
        return compounds_figure(self.compounds)


def plot_predictions(pieces: list[Results], stages: Iterable[str], path: str | Path, overwrite: bool = False) -> None:
    save(compounds_figure([each for piece in pieces for each in compounds_in(piece)], stages), path, overwrite)


def compounds_figure(compounds: list[Compound], stages: Iterable[str] = STAGES) -> "Figure":
    stages = list(stages)
    shown = [(compound, panels) for compound in compounds if (panels := _panels(compound, stages))]
    if not 0 < len(shown) <= MOST_PANELS:
        raise ScreeningError(
            f"A plot holds 1 to {MOST_PANELS} compounds with results, not {len(shown):,}: choose some."
        )
    heights = [0.4 + sum(_INCHES[stage] for stage in panels) for _, panels in shown]
    drawn = figure(10, sum(heights))
    blocks = drawn.subfigures(len(shown), squeeze=False, height_ratios=heights, hspace=0).ravel()
    for block, (compound, panels) in zip(blocks, shown, strict=True):
        left, right = block.subfigures(1, 2, width_ratios=[1, 3.6])
        draw_structure(left.subplots(), compound.fields["smiles"])
        heading(block, compound.title, *_remarks(compound))
        rows = right.subfigures(len(panels), squeeze=False, height_ratios=[_INCHES[stage] for stage in panels])
        for row, draw in zip(rows.ravel(), panels.values(), strict=True):
            draw(row.subplots())
    return drawn


def _panels(compound: Compound, stages: list[str]) -> dict[str, Callable[["Axes"], None]]:
    panels: dict[str, Callable[[Axes], None]] = {}
    if spectrum := compound.spectrum:
        panels["ei"] = lambda axes: draw_spectrum(axes, spectrum)
    if compound.cims:
        panels["cims"] = lambda axes: draw_detection(axes, compound)
    if compound.cross_section:
        panels["cross-sections"] = lambda axes: draw_curves(axes, compound.results, compound.fields["row"])
    return {stage: draw for stage, draw in panels.items() if stage in stages}


def _remarks(compound: Compound) -> list[str | None]:
    about = compound.about_spectrum or {}
    return [
        subscripted(compound.fields["formula"]),
        compound.fields["derivative"],
        about.get("confidence") and f"expected cosine {number(about['confidence'], '.2f')}",
        about.get("outside_domain") and f"outside the training domain: {about['outside_domain']}",
    ]


def _check_count(count: int) -> None:
    if count > MOST_PANELS:
        raise ScreeningError(f"Cannot show {count:,} compounds at once: choose up to {MOST_PANELS}.")
