"""Results as HTML. Templates escape every value, and pictures are images, so users' text is never markup."""

import threading
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import jinja2

from screening.formats.output import format_of, output
from screening.report import wording
from screening.report.spectra import Sticks, spectrum_svg
from screening.report.structures import structure_svg
from screening.report.style import REPORT_FORMATS, as_svg, figure
from screening.version import __version__

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from screening.report.compounds import Compound
    from screening.report.hits import Mirror

_drawing = threading.Lock()  # Matplotlib's settings and fonts are shared.


class View(Protocol):
    template: str
    title: str

    def figure(self) -> "Figure": ...


class Pictures:
    """The address of each image. Here it holds the image itself, so that a file needs no other."""

    lazy = False

    def structure(self, smiles: str | None, width: int = 220, height: int = 150) -> str:
        return _embedded(structure_svg(smiles, width, height))

    def mirror(self, mirror: "Mirror") -> str:
        return _embedded(mirror.svg())

    def spectrum(self, spectrum: Sticks) -> str:
        return _embedded(spectrum_svg(spectrum))

    def curves(self, compound: "Compound", stored: bool = False) -> str:
        return _embedded(curves_svg(compound))

    def plot(self, draw: Callable[["Axes"], object]) -> str:
        return _embedded(plot_svg(draw))

    def compound(self, row: int) -> str | None:
        """The address of its own page, if there is one."""
        return None

    def peak(self, reagent: str, ion: str) -> str | None:
        return None


def plot_svg(draw: Callable[["Axes"], object]) -> str:
    with _drawing:
        # Fixed margins, with room for a legend at the right. A layout would draw everything twice.
        draw((drawn := figure(8.4, 3.4, layout=None)).add_axes((0.085, 0.14, 0.7, 0.84)))
        return as_svg(drawn)


def curves_svg(compound: "Compound") -> str:
    from screening.report.curves import draw_curves

    return plot_svg(lambda axes: draw_curves(axes, compound.results, compound.fields["row"]))


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render({"pictures": Pictures()} | values)


def write_report(view: View, path: str | Path, overwrite: bool = False, settings: str = "") -> None:
    format_of(path, REPORT_FORMATS, None)
    with output(path, overwrite) as stream:
        stream.write(render("report.html", view=view, settings=settings).encode(errors="replace"))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("screening.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "" if value is None else value,
    )
    for name in "subscripted", "number", "shortened", "counted", "hit_notes", "isomers_note", "isotopologue_note":
        templates.filters[name] = getattr(wording, name)
    templates.globals["version"] = __version__
    return templates


def _embedded(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
