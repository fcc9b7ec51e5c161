"""The hits of CIMS peaks, to look at."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from screening.api.peaks.candidates import MASS_ALONE
from screening.cims.peaks.rows import Peak
from screening.errors import ScreeningError
from screening.formats.arrays import number_array
from screening.report.style import COLOURS, FAINT, INK, figure, tidy
from screening.report.wording import Hit, by_ion, by_query

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PEAKS = 10_000
_COMPOUNDS_IN_ALL, _COMPOUNDS_AN_ION = 3000, 60
_STRUCTURES_IN_ALL = 1000
_KINDS = {"main peak": COLOURS[0], "isotopologue": COLOURS[5], "by mass alone": COLOURS[4], "no hit": FAINT}


@dataclass(frozen=True)
class Assigned:
    name: str
    mz: float
    ions: list[list[Hit]]  # For each ion, its best compounds.

    @property
    def kind(self) -> str:
        if not self.ions:
            return "no hit"
        best = self.ions[0][0]
        if best["basis"] == MASS_ALONE:
            return "by mass alone"
        return "main peak" if best["abundance"] == 1 else "isotopologue"


class PeakHits:
    template, title = "peaks.html", "CIMS peak look-up"

    def __init__(self, tables: Iterable[pa.Table], peaks: list[Peak]) -> None:
        """`peaks` are all those of the look-up, in order, or none."""
        check_peak_count(len(peaks))
        tables = [best_of_each_ion(table, listed_per_ion(len(peaks))) for table in tables]
        ions = sum(len(best_of_each_ion(table, 1)) for table in tables)
        self.several_reagents = len({name for table in tables for name in table["reagent"].unique().to_pylist()}) > 1
        self.drawn = _STRUCTURES_IN_ALL // max(ions, 1)  # for each ion, where a file must hold them
        found = by_query(hit for table in tables for hit in best_of_each_ion(table, listed_per_ion(ions)).to_pylist())
        listed = {
            number: (peak.name, peak.label.mass if peak.label and not peak.mz > 0 else peak.mz)
            for number, peak in enumerate(peaks, 1)
        }
        listed |= {number: (hits[0]["query"], hits[0]["peak_mz"]) for number, hits in found.items()}
        self.peaks = [Assigned(*peak, by_ion(found.get(number, ()))) for number, peak in listed.items()]

    def figure(self) -> "Figure":
        drawn = figure(9, 4.5)
        self.draw(drawn.subplots())
        return drawn

    def draw(self, axes: "Axes") -> None:
        """The mass-defect plot, with each peak coloured by its best hit."""
        for kind, colour in _KINDS.items():
            if len(mz := np.array([peak.mz for peak in self.peaks if peak.kind == kind and peak.mz > 0])):
                face = "none" if kind == "no hit" else colour
                style: dict[str, Any] = {"color": colour, "markerfacecolor": face, "markersize": 4.5, "alpha": 0.85}
                axes.plot(mz, mz - mz.round(), "o", label=f"{kind} ({len(mz):,})", **style)
        axes.set(xlabel="m/z", ylabel="Mass defect (Da)")
        if axes.lines:
            axes.legend(frameon=False, fontsize=9, labelcolor=INK, loc="upper left", bbox_to_anchor=(1, 1))
        tidy(axes)


def check_peak_count(count: int) -> None:
    if count > MOST_PEAKS:
        raise ScreeningError(f"Cannot show {count:,} peaks: give up to {MOST_PEAKS:,}, or write the hits with --out.")


def listed_per_ion(ions: int) -> int:
    return min(max(_COMPOUNDS_IN_ALL // max(ions, 1), 1), _COMPOUNDS_AN_ION)


def best_of_each_ion(table: pa.Table, count: int) -> pa.Table:
    keys = np.column_stack(
        [np.from_dlpack(table[name].combine_chunks()) for name in ("query_number", "mz")]
        + [np.from_dlpack(table[name].combine_chunks().dictionary_encode().indices) for name in ("adduct", "reagent")]
    )
    position = np.arange(len(table))
    first = np.maximum.accumulate(position * (np.diff(keys, axis=0, prepend=np.nan) != 0).any(axis=1))
    return table.take(number_array(position[position - first < count]))
