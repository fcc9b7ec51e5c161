"""A laid-out stick spectrum, put on Matplotlib's axes or written as SVG.

A report holds hundreds, and Matplotlib takes a hundred times as long over each.
"""

import math
from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.report.style import FAINT, INK, tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FONT, LINE_SPACING = 8, 1.2  # of labels; lengths are in points
_LEFT, _BELOW, _TICK = 29, 30, 3.5
_MOST_TICKS = 10

Size = tuple[float, float]


class Label(NamedTuple):
    mz: int
    height: float
    lines: tuple[str, ...]  # from the peak outward


class Series(NamedTuple):
    mz: NDArray[np.integer]
    height: NDArray[np.floating]
    side: int  # 1 is upward, -1 downward
    colour: str
    labels: list[Label]
    name: str


class Chart(NamedTuple):
    size: Size
    mz_range: tuple[float, float]
    height_range: tuple[float, float]
    height_ticks: list[float]
    series: list[Series]

    @property
    def per_point(self) -> tuple[float, float]:
        (first, last), (low, high) = self.mz_range, self.height_range
        return (last - first) / self.size[0], (high - low) / self.size[1]

    @property
    def stick_width(self) -> float:
        return min(max(0.6 / self.per_point[0], 0.7), 1.8)

    @property
    def mz_ticks(self) -> range:
        first, last = self.mz_range
        step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200) if last - first <= _MOST_TICKS * step)
        return range(math.ceil(first / step) * step, int(last) + 1, step)


def draw_chart(axes: "Axes", layout: Callable[[Size], Chart]) -> None:
    box = axes.get_window_extent().transformed(axes.figure.dpi_scale_trans.inverted())
    chart = layout((72 * box.width, 72 * box.height))
    axes.set(xlim=chart.mz_range, ylim=chart.height_range, xlabel="m/z", xticks=chart.mz_ticks)
    axes.set_yticks(chart.height_ticks, map(_percent, chart.height_ticks))
    tidy(axes)
    for mz, height, side, colour, labels, name in chart.series:
        # One broken line, which is far smaller in a file than a path for each peak.
        line = mz.repeat(3), (side * height[:, None] * [0, 1, np.nan]).ravel()
        axes.plot(*line, color=colour, linewidth=chart.stick_width, solid_capstyle="butt", snap=False)
        text: dict[str, Any] = {"color": colour, "size": FONT, "in_layout": False}
        for label in labels:
            place: dict[str, Any] = {"ha": "center", "va": "bottom" if side > 0 else "top"}
            axes.text(label.mz, side * label.height, "\n".join(label.lines[::-side]), **place, **text)
        if name:
            axes.text(chart.mz_range[1], side * 0.7, name, style="italic", rotation=90, ha="right", va="center", **text)
    axes.plot(chart.mz_range, [0, 0], color=FAINT, linewidth=0.6)


def chart_svg(layout: Callable[[Size], Chart], width: float, height: float) -> str:
    """Of this size in inches."""
    chart = layout((72 * width - _LEFT - 2, 72 * height - _BELOW - 2))
    (right, bottom), (across, up) = chart.size, chart.per_point

    def x(mz: Any) -> Any:
        return (mz - chart.mz_range[0]) / across

    def y(value: Any) -> Any:
        return (chart.height_range[1] - value) / up

    frame = [f"M0 0V{bottom:.1f}H{right:.1f}M0 {y(0):.1f}H{right:.1f}"]
    frame += [f"M{x(mz):.1f} {bottom:.1f}v{_TICK}" for mz in chart.mz_ticks]
    frame += [f"M0 {y(tick):.1f}h-{_TICK}" for tick in chart.height_ticks]
    parts = [
        f'<path d="{"".join(frame)}" stroke="{FAINT}" stroke-width=".7" fill="none"/><g fill="{INK}" font-size="9">'
    ]
    parts += [_text(x(mz), bottom + 14, str(mz)) for mz in chart.mz_ticks]
    parts += [_text(-7, y(tick) + 3, _percent(tick), ' text-anchor="end"') for tick in chart.height_ticks]
    parts += [_text(right / 2, bottom + 26, "m/z"), "</g>"]
    for mz, heights, side, colour, labels, name in chart.series:
        base, peaks = f"{y(0):.1f}", zip(x(mz).tolist(), y(side * heights).tolist(), strict=True)
        sticks = "".join(f"M{at:.1f} {base}V{top:.1f}" for at, top in peaks)
        parts.append(
            f'<path d="{sticks}" stroke="{colour}" stroke-width="{chart.stick_width:.2f}"/><g fill="{colour}">'
        )
        for label in labels:
            baseline = y(side * label.height) + (-0.2 if side > 0 else 0.85) * FONT
            for number, line in enumerate(label.lines):
                parts.append(_text(x(label.mz), baseline - side * number * LINE_SPACING * FONT, line))
        if name:
            parts.append(_text(-y(side * 0.7), right - 2, name, ' font-style="italic" transform="rotate(-90)"'))
        parts.append("</g>")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}in" height="{height}in" '
        f'viewBox="-{_LEFT} -2 {72 * width:.1f} {72 * height:.1f}" font-family="DejaVu Sans,Verdana,sans-serif" '
        f'font-size="{FONT}" text-anchor="middle">{"".join(parts)}</svg>'
    )


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}"{attributes}>{escape(text)}</text>'


def _percent(tick: float) -> str:
    return f"{abs(tick) * 100:.0f}"
