"""`screening.show`: results with their structures and plots, in a notebook or a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from screening.api.lake import Lake
from screening.api.queries import read_queries
from screening.cims.peaks.lists import read_peaks
from screening.errors import ScreeningError
from screening.formats.output import format_of
from screening.report.hits import SpectrumHits
from screening.report.html import View, render, write_report
from screening.report.peaks import PeakHits
from screening.report.predictions import Compounds
from screening.report.style import PLOT_FORMATS, REPORT_FORMATS, save

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Shown:
    """It displays itself in a notebook."""

    view: View

    def __repr__(self) -> str:
        return f"<{self.view.title}: display it in a notebook, or save it>"

    def _repr_html_(self) -> str:
        return render("fragment.html", view=self.view)

    def figure(self) -> "Figure":
        """As a Matplotlib figure."""
        return self.view.figure()

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """As one self-contained .html file, or as a .png, .svg or .pdf plot."""
        if format_of(path, REPORT_FORMATS + PLOT_FORMATS, None) in REPORT_FORMATS:
            write_report(self.view, path, overwrite)
        else:
            save(self.figure(), path, overwrite)


def show(what: Any, of: Any = None, **settings: Any) -> Shown:
    """Results with their structures and plots, for a notebook or for `.save("x.html")` and `.save("x.png")`.

    show(hits, queries)   what `search` gave; the queries give mirror plots, and take its `scan_range`
    show(hits, peaks)     what `assign` gave; the peaks add those without a hit
    show(lake, rows)      compounds of a lake, by `row`, or by a frame that has that column
    show("CCO")           predictions for SMILES, or a frame that has them, with the settings of `predict`
    """
    if isinstance(what, Lake):
        rows = of["row"] if hasattr(of, "columns") else of
        if rows is None:
            raise ScreeningError("Say which of the lake's compounds to show, like show(lake, [0, 7]).")
        return Shown(
            Compounds.stored(what, list(dict.fromkeys(map(int, rows if hasattr(rows, "__iter__") else [rows]))))
        )
    if not hasattr(what, "columns"):
        return Shown(Compounds.predicted([what] if isinstance(what, str) else list(what), **settings))
    if "query_number" not in what.columns:
        if "smiles" not in what.columns:
            raise ScreeningError("Cannot show this frame: give all the columns of hits, or a column `smiles`.")
        settings = what.attrs.get("models", {}) | settings  # Those with which `predict` made the frame.
        return Shown(Compounds.predicted(list(what["smiles"].dropna().unique()), **settings))
    hits = pa.Table.from_pandas(what)
    if "adduct" in what.columns:
        return Shown(PeakHits([hits], [] if of is None else read_peaks(of)))
    return Shown(SpectrumHits(hits.to_pylist(), [] if of is None else list(read_queries(of)), **settings))
