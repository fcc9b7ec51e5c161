"""The layout of stick spectra: one alone, or a query mirrored against a library spectrum."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from screening.chem.formulas import MZ_COLUMNS, mass_of
from screening.report.charts import FONT, LINE_SPACING, Chart, Label, Series, Size, chart_svg, draw_chart
from screening.report.style import COLOURS, INK
from screening.report.wording import subscripted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 14
_WEAKEST_DRAWN, _WEAKEST_LABELLED = 0.002, 0.02
_OUT_OF_RANGE = "#c3c9d1"
_CHARACTER = 0.64 * FONT  # points


class Sticks(NamedTuple):
    """A unit-mass spectrum whose base peak is 1, and the main ion at each m/z where that is known."""

    height: NDArray[np.floating]
    ions: Mapping[int, str] = {}

    @classmethod
    def of(cls, dense: NDArray, ions: pa.Table | None = None) -> "Sticks":
        height = dense / (dense.max() or 1)
        if ions is None:
            return cls(height)
        weakest_first = sorted(zip(ions["branching_ratio"].to_pylist(), ions["formula"].to_pylist(), strict=True))
        at = {_nominal_mass(formula): (share, formula) for share, formula in weakest_first}
        # A peak that is mostly its neighbour's isotopologue is not named after a faint ion of its own.
        whole = height.sum()
        return cls(height, {mz: formula for mz, (share, formula) in at.items() if share * whole > height[mz] / 3})


def draw_spectrum(axes: "Axes", spectrum: Sticks) -> None:
    draw_chart(axes, lambda size: spectrum_chart(spectrum, size))


def spectrum_svg(spectrum: Sticks) -> str:
    return chart_svg(lambda size: spectrum_chart(spectrum, size), 7.6, 3.2)


def spectrum_chart(spectrum: Sticks, size: Size) -> Chart:
    chart = _empty([spectrum], (0, 1.2), [0, 0.5, 1], size)
    chart.series.append(_series(spectrum.height, 1, COLOURS[0], _labels(spectrum, chart)))
    return chart


def mirror_chart(query: Sticks, library: Sticks, compared: tuple[int, int], kind: str, size: Size) -> Chart:
    """Each is scaled to its base peak within the m/z that were `compared`. Peaks outside them are grey."""
    inside = (np.arange(MZ_COLUMNS) >= compared[0]) & (np.arange(MZ_COLUMNS) <= compared[1])
    chart = _empty([query, library], (-1.4, 1.4), [-1, 0, 1], size)
    for spectrum, side, colour, name in (query, 1, INK, "query"), (library, -1, COLOURS[0], kind):
        height = np.minimum(spectrum.height / ((spectrum.height * inside).max() or 1), 1.2)
        labels = _labels(Sticks(height * inside, spectrum.ions), chart)
        chart.series.append(_series(height * ~inside, side, _OUT_OF_RANGE, []))
        chart.series.append(_series(height * inside, side, colour, labels, name))
    return chart


@lru_cache(maxsize=65_536)
def _nominal_mass(formula: str) -> int:
    return round(mass_of(formula, nominal=True) or 0)


def _empty(spectra: list[Sticks], heights: tuple[float, float], ticks: list[float], size: Size) -> Chart:
    """`heights` leave room for the base peak's label."""
    mz = np.flatnonzero(np.any([spectrum.height > _WEAKEST_DRAWN for spectrum in spectra], axis=0))
    first, last = (int(mz[0]), int(mz[-1])) if len(mz) else (0, 100)
    margin = 3 + (last - first) / 20
    return Chart(size, (max(0, first - margin), last + 2 * margin), heights, ticks, [])


def _series(height: NDArray, side: int, colour: str, labels: list[Label], name: str = "") -> Series:
    mz = np.flatnonzero(height > _WEAKEST_DRAWN)
    return Series(mz, height[mz], side, colour, labels, name)


def _labels(spectrum: Sticks, chart: Chart) -> list[Label]:
    """Of the most telling peaks, as far as they cover no other peak or label."""
    height, (across, up) = spectrum.height.tolist(), chart.per_point
    strong = np.flatnonzero(spectrum.height > _WEAKEST_LABELLED).tolist()
    # The heaviest ion tells the most, however weak it is.
    heaviest = sorted(mz for mz in spectrum.ions if height[mz] > _WEAKEST_DRAWN)[-1:]
    peaks = dict.fromkeys(heaviest + sorted(strong, key=lambda mz: -height[mz] * mz**0.5))
    labels: dict[int, Label] = {}
    boxes: dict[int, tuple[float, float, float, float]] = {}

    def place(peak: int, *lines: str) -> bool:
        half = (_CHARACTER * max(map(len, lines)) / 2 + 1) * across
        left, right, low = peak - half, peak + half, height[peak] + 2 * up
        high = low + LINE_SPACING * FONT * len(lines) * up
        others = (box for other, box in boxes.items() if other != peak)
        if max(height[max(0, round(left)) : round(right) + 1]) > low or any(
            box[0] < right and box[1] > left and box[2] < high and box[3] > low for box in others
        ):
            return False
        labels[peak], boxes[peak] = Label(peak, low, lines), (left, right, low, high)
        return True

    # No formula may crowd out the m/z of the tallest peaks.
    for peak in heaviest + sorted(strong, key=lambda mz: -height[mz])[:3]:
        place(peak, str(peak))
    for peak in peaks:
        if (peak in labels or (len(labels) < _MOST_LABELS and place(peak, str(peak)))) and peak in spectrum.ions:
            place(peak, str(peak), subscripted(spectrum.ions[peak] + "+"))
    return list(labels.values())
