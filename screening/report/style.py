"""The look of every plot, and the ways out of a figure. Figures never touch pyplot, so they need no display."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from screening.formats.output import format_of, output

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOT_FORMATS = (".png", ".svg", ".pdf")
# After Okabe and Ito: distinct under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8c6d31")
INK, FAINT = "#1f2933", "#8a94a0"


def figure(width: float, height: float) -> "Figure":
    """Of this size in inches."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def tidy(axes: "Axes") -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.tick_params(color=FAINT, labelcolor=INK, labelsize=9)
    for label in axes.xaxis.label, axes.yaxis.label:
        label.set(color=INK, size=9)


def plain(text: str) -> str:
    """Users' text for a title or a label. Matplotlib would read what lies between two $ as TeX."""
    return "".join(each if each.isprintable() else " " for each in text).replace("$", r"\$")


def save(drawn: "Figure", path: str | Path, overwrite: bool = False) -> None:
    kind = format_of(path, PLOT_FORMATS, None)
    with output(path, overwrite) as stream:
        drawn.savefig(stream, format=kind[1:], dpi=150)


def as_svg(drawn: "Figure") -> str:
    """For a browser, which sets the text itself."""
    from matplotlib import rc_context

    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "screening"}):
        drawn.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return text.getvalue()
