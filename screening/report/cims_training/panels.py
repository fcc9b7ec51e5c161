"""What the report's figures share."""

from collections.abc import Iterable
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from screening.cims.trained.settings import AVERAGE, DESCRIPTORS
from screening.report import style

DESCRIPTOR_COLOURS = dict(zip(DESCRIPTORS, style.COLOURS, strict=False)) | {AVERAGE: style.INK}
_ACROSS = 4


def panels(count: int, across: int = _ACROSS, size: tuple[float, float] = (4, 3.2)) -> tuple[Figure, list[Axes]]:
    """So many panels of that size in inches, row by row."""
    across = min(count, across)
    down = -(-count // across)
    figure = style.figure(size[0] * across, size[1] * down)
    axes = [figure.add_subplot(down, across, place + 1) for place in range(count)]
    for each in axes:
        style.tidy(each)
    return figure, axes


def title(axes: Axes, text: str) -> None:
    axes.set_title(style.plain(text), fontsize=10, color=style.INK)


def legend(axes: Axes, place: str = "best") -> None:
    axes.legend(frameon=False, fontsize=8, loc=place)  # type: ignore[call-overload]


def reagent_colours(reagents: Iterable[str]) -> dict[str, str]:
    return dict(zip(reagents, cycle(style.COLOURS)))
