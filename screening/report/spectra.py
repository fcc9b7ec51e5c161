"""Stick spectra: one alone, or a query mirrored against a library spectrum."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from screening.chem.formulas import MZ_COLUMNS, mass_of
from screening.report.style import COLOURS, FAINT, INK, plain, tidy
from screening.report.wording import subscripted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 14
_WEAKEST_DRAWN, _WEAKEST_LABELLED = 0.002, 0.02
_FONT = 8  # points
_OUT_OF_RANGE = "#c3c9d1"


class Sticks(NamedTuple):
    """A unit-mass spectrum whose base peak is 1, and the main ion at each m/z where that is known."""

    height: NDArray[np.floating]
    ions: Mapping[int, str] = {}

    @classmethod
    def of(cls, dense: NDArray, ions: pa.Table | None = None) -> "Sticks":
        height = dense / (dense.max() or 1)
        weakest_first = [] if ions is None else ions.sort_by("branching_ratio").to_pylist()
        at = {round(mass_of(ion["formula"], nominal=True) or 0): ion for ion in weakest_first}
        # A peak that is mostly its neighbour's isotopologue is not named after a faint ion of its own.
        whole = height.sum()
        return cls(
            height, {mz: ion["formula"] for mz, ion in at.items() if ion["branching_ratio"] * whole > height[mz] / 3}
        )


def draw_spectrum(axes: "Axes", spectrum: Sticks) -> None:
    _frame(axes, [spectrum], (0, 1.2))
    _sticks(axes, spectrum, 1, COLOURS[0])
    axes.set_yticks([0, 0.5, 1], ["0", "50", "100"])


def draw_mirror(axes: "Axes", query: Sticks, library: Sticks, compared: tuple[int, int], kind: str) -> None:
    """Each is scaled to its base peak within the m/z that were `compared`. Peaks outside them are grey."""
    inside = (np.arange(MZ_COLUMNS) >= compared[0]) & (np.arange(MZ_COLUMNS) <= compared[1])
    _frame(axes, [query, library], (-1.4, 1.4))
    for spectrum, side, colour, name in (query, 1, INK, "query"), (library, -1, COLOURS[0], kind):
        height = np.minimum(spectrum.height / ((spectrum.height * inside).max() or 1), 1.2)
        _sticks(axes, Sticks(height * ~inside), side, _OUT_OF_RANGE, labelled=False)
        _sticks(axes, Sticks(height * inside, spectrum.ions), side, colour)
        corner: dict[str, Any] = {"va": "top" if side > 0 else "bottom", "ha": "right", "transform": axes.transAxes}
        axes.text(1, 0.5 + side * 0.49, plain(name), color=colour, size=_FONT, style="italic", **corner)
    axes.plot(axes.get_xlim(), [0, 0], color=FAINT, linewidth=0.6)
    axes.set_yticks([-1, 0, 1], ["100", "0", "100"])


def _frame(axes: "Axes", spectra: list[Sticks], heights: tuple[float, float]) -> None:
    """`heights` leave room for the base peak's label."""
    mz = np.flatnonzero(np.any([spectrum.height > _WEAKEST_DRAWN for spectrum in spectra], axis=0))
    first, last = (mz[0], mz[-1]) if len(mz) else (0, 100)
    margin = 3 + (last - first) / 20
    axes.set(xlim=(max(0, first - margin), last + 2 * margin), ylim=heights, xlabel="m/z")
    axes.locator_params("x", integer=True)
    tidy(axes)


def _sticks(axes: "Axes", spectrum: Sticks, side: int, colour: str, labelled: bool = True) -> None:
    mz = np.flatnonzero(spectrum.height > _WEAKEST_DRAWN)
    low, high = axes.get_xlim()
    box = axes.get_window_extent().transformed(axes.figure.dpi_scale_trans.inverted())
    per_point = (high - low) / (72 * box.width), np.ptp(axes.get_ylim()) / (72 * box.height)
    # One broken line, which is far smaller in SVG than a path for each peak.
    heights = side * spectrum.height[mz, None] * [0, 1, np.nan]
    width = np.clip(0.6 / per_point[0], 0.7, 1.8)
    axes.plot(mz.repeat(3), heights.ravel(), color=colour, linewidth=width, solid_capstyle="butt", snap=False)
    for peak, lines in _labels(spectrum, per_point) if labelled else ():
        place: dict[str, Any] = {"ha": "center", "va": "bottom" if side > 0 else "top", "in_layout": False}
        axes.text(
            peak,
            side * (spectrum.height[peak] + 2 * per_point[1]),
            "\n".join(lines[::-side]),
            color=colour,
            size=_FONT,
            **place,
        )


def _labels(spectrum: Sticks, per_point: tuple[float, float]) -> list[tuple[int, list[str]]]:
    """Of the most telling peaks, as far as they cover no other peak or label."""
    height, taken = spectrum.height, np.empty((0, 4))
    labels: list[tuple[int, list[str]]] = []
    peaks = np.flatnonzero(height > _WEAKEST_LABELLED)
    # The heaviest ion tells the most, however weak it is.
    heaviest = sorted(mz for mz in spectrum.ions if height[mz] > _WEAKEST_DRAWN)[-1:]
    for peak in dict.fromkeys(heaviest + sorted(peaks.tolist(), key=lambda mz: -height[mz] * mz**0.5)):
        with_ion = [[str(peak), subscripted(spectrum.ions[peak] + "+")]] if peak in spectrum.ions else []
        for lines in *with_ion, [str(peak)]:
            half = 0.31 * _FONT * max(map(len, lines)) * per_point[0]
            box = peak - half, peak + half, height[peak], height[peak] + 1.3 * _FONT * len(lines) * per_point[1]
            covers_peak = height[max(0, round(box[0])) : round(box[1]) + 1].max() > box[2] + 2 * per_point[1]
            covers_label = (
                (taken[:, 0] < box[1]) & (taken[:, 1] > box[0]) & (taken[:, 2] < box[3]) & (taken[:, 3] > box[2])
            ).any()
            if not covers_peak and not covers_label and len(labels) < _MOST_LABELS:
                labels.append((peak, lines))
                taken = np.r_[taken, [box]]
                break
    return labels
