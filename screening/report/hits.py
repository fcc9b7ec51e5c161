"""The hits of spectra, to look at."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from screening.api.lake import Lake
from screening.api.queries import Query, flattened
from screening.api.search import parse_scan_range
from screening.errors import ScreeningError
from screening.report.spectra import Sticks, draw_mirror
from screening.report.structures import draw_structure
from screening.report.style import MOST_PANELS, figure, heading
from screening.report.wording import Hit, by_query, hit_notes, score_form, subscripted
from screening.search.binning import bin_peaks
from screening.search.queries import scan_limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_QUERIES, MOST_HITS = 1000, 25_000
_PLOTS_IN_ALL = 200
_PLOTTED_HITS = 5


class Mirror(NamedTuple):
    query: Sticks
    compared: tuple[int, int]
    lake: Lake
    row: int

    def draw(self, axes: "Axes") -> None:
        stored = np.nan_to_num(self.lake.spectra(self.row))
        library = Sticks.of(stored, self.lake.reader.take("ions", [self.row]))
        kind = "measured" if self.lake.catalog.manifest.measured else "predicted"
        draw_mirror(axes, self.query, library, self.compared, kind)


@dataclass(frozen=True)
class Searched:
    """One query and its hits."""

    name: str
    hits: list[Hit]
    mirrors: list[Mirror]  # None if the query's peaks are not known


class SpectrumHits:
    template, title = "hits.html", "Spectrum search"

    def __init__(
        self, hits: Iterable[Hit], queries: list[Query], scan_range: Any = None, lakes: Mapping[str, Lake] | None = None
    ) -> None:
        """`queries` are all those of the search, in order, or none."""
        found, lakes = by_query(hits), dict(lakes or {})
        names = {query.number: query.name for query in queries} or {at: found[at][0]["query"] for at in found}
        check_count(len(names), 1)
        if any(names.get(number) != some[0]["query"] for number, some in found.items()):
            raise ScreeningError("These hits are not of these queries: give the queries that were searched.")
        self.score_form = score_form(hit["score"] for some in found.values() for hit in some)
        self.plotted = max(_PLOTS_IN_ALL // max(len(names), 1), 1)
        self.searched = []
        for number, name in names.items():
            some, mirrors = found.get(number, []), []
            if some and queries:
                query = queries[number - 1]
                sticks = Sticks.of(bin_peaks(*flattened([query]))[0])
                first, last = scan_limits(parse_scan_range(scan_range) or query.scan_range)
                compared = first or int(np.argmax(sticks.height > 0)), last
                lakes |= {hit["lake"]: Lake(hit["lake"]) for hit in some if hit["lake"] not in lakes}
                mirrors = [Mirror(sticks, compared, lakes[hit["lake"]], hit["row"]) for hit in some]
            self.searched.append(Searched(name, some, mirrors))

    def figure(self) -> "Figure":
        """Each query against its best hits, as many as fit."""
        searched = [each for each in self.searched if each.mirrors]
        if not 0 < len(searched) <= MOST_PANELS:
            raise ScreeningError(
                f"A plot holds 1 to {MOST_PANELS} queries with hits, not {len(searched):,}: use --report for more."
            )
        depth = min(_PLOTTED_HITS, MOST_PANELS // len(searched))
        panels = [pair for each in searched for pair in zip(each.hits, each.mirrors[:depth], strict=False)]
        drawn = figure(10, 3.1 * len(panels))
        for block, (hit, mirror) in zip(drawn.subfigures(len(panels), squeeze=False).ravel(), panels, strict=True):
            left, right = block.subplots(1, 2, width_ratios=[1, 3.6])
            draw_structure(left, hit["smiles"])
            mirror.draw(right)
            place = f"hit {hit['rank']} for {hit['query']}", f"score {hit['score']:{self.score_form}}"
            heading(block, hit["name"] or hit["id"], subscripted(hit["formula"]), *place, *hit_notes(hit))
        return drawn


def check_count(queries: int, top: int) -> None:
    if queries > MOST_QUERIES or queries * top > MOST_HITS:
        raise ScreeningError(
            f"Cannot show {queries:,} queries with {top:,} hits each: give up to {MOST_QUERIES:,} queries "
            f"and {MOST_HITS:,} hits in all, or write a table with --out."
        )
