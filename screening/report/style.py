"""The look of every plot, and the ways out of a figure. Figures never touch pyplot, so they need no display."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from screening.formats.output import format_of, output
from screening.report.wording import printable, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

PLOT_FORMATS = (".png", ".svg", ".pdf")
REPORT_FORMATS = (".html", ".htm")
# After Okabe and Ito: distinct under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8c6d31")
INK, FAINT = "#1f2933", "#8a94a0"
MOST_PANELS = 24  # compounds or hits in one figure


def figure(width: float, height: float, layout: Literal["constrained"] | None = "constrained") -> "Figure":
    """Of this size in inches."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout=layout)


def tidy(axes: "Axes") -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.tick_params(color=FAINT, labelcolor=INK, labelsize=9)
    for label in axes.xaxis.label, axes.yaxis.label:
        label.set(color=INK, size=9)


def plain(text: str) -> str:
    """Users' text for a title or a label. Matplotlib would read what lies between two $ as TeX."""
    return printable(text).replace("$", r"\$")


def heading(block: "SubFigure", *parts: str | None) -> None:
    text = "  ·  ".join(shortened(part, 48) for part in parts if part)
    block.suptitle(plain(shortened(text, 135)), x=0.01, ha="left", size=10, color=INK)


def save(drawn: "Figure", path: str | Path, overwrite: bool = False) -> None:
    kind = format_of(path, PLOT_FORMATS, None)
    with output(path, overwrite) as stream:
        drawn.savefig(stream, format=kind[1:], dpi=150)


def as_svg(drawn: "Figure | SubFigure") -> str:
    """For a browser, which sets the text itself."""
    from matplotlib import rc_context

    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "screening"}):
        drawn.figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return text.getvalue()
