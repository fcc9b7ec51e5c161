"""The hits of spectra, to look at."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from screening.api.lake import Lake
from screening.api.queries import Query, flattened
from screening.api.search import parse_scan_range
from screening.errors import ScreeningError
from screening.lake.parquet import addresses
from screening.report.charts import Chart, Size, chart_svg, draw_chart
from screening.report.spectra import Sticks, mirror_chart
from screening.report.structures import draw_structure
from screening.report.style import MOST_PANELS, figure, heading
from screening.report.wording import Hit, by_query, hit_notes, score_form, subscripted
from screening.search.binning import bin_peaks
from screening.search.queries import scan_limits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_QUERIES, MOST_HITS = 1000, 25_000
_PLOTS_IN_ALL = 500
_PLOTTED_HITS = 5


class Stored:
    """A lake's spectra with their ions. The rows that are `expected` are read together, when the first is wanted."""

    def __init__(self, lake: Lake, expected: Iterable[int] = ()) -> None:
        self.lake, self._expected = lake, set(expected)
        self._read: dict[int, Sticks] = {}

    def __getitem__(self, row: int) -> Sticks:
        if row not in self._read:
            rows, reader = np.array(sorted(self._expected | {row})), self.lake.reader
            self._expected.clear()
            ions = reader.take("ions", rows, ["formula", "branching_ratio"])
            first, stop = (addresses(ions).searchsorted(rows, side) for side in ("left", "right"))
            for at, spectrum in enumerate(np.nan_to_num(self.lake.spectra(rows))):
                self._read[rows[at]] = Sticks.of(spectrum, ions[first[at] : stop[at]])
        return self._read[row]


class Mirror(NamedTuple):
    query: Sticks
    compared: tuple[int, int]
    stored: Stored
    row: int

    def svg(self) -> str:
        return chart_svg(self.chart, 7.6, 2.7)

    def chart(self, size: Size) -> Chart:
        kind = "measured" if self.stored.lake.catalog.manifest.measured else "predicted"
        return mirror_chart(self.query, self.stored[self.row], self.compared, kind, size)


@dataclass(frozen=True)
class Searched:
    """One query and its hits."""

    name: str
    hits: list[Hit]
    mirrors: list[Mirror]  # Empty if the query's peaks are not known


class SpectrumHits:
    template, title = "hits.html", "Spectrum search"

    def __init__(
        self, hits: Iterable[Hit], queries: list[Query], scan_range: Any = None, lakes: Mapping[str, Lake] | None = None
    ) -> None:
        """`queries` are all those of the search, in order, or none."""
        found, lakes = by_query(hits), lakes or {}
        names = {query.number: query.name for query in queries} or {at: found[at][0]["query"] for at in found}
        check_count(len(names), 1)
        if any(names.get(number) != some[0]["query"] for number, some in found.items()):
            raise ScreeningError("These hits are not of these queries: give the queries that were searched.")
        self.score_form = score_form(hit["score"] for some in found.values() for hit in some)
        self.plotted = max(_PLOTS_IN_ALL // max(len(names), 1), 1)
        stored = {
            path: Stored(
                lakes.get(path) or Lake(path),
                [hit["row"] for some in found.values() for hit in some[: self.plotted] if hit["lake"] == path],
            )
            for path in {hit["lake"] for some in found.values() for hit in some if queries}
        }
        self.searched = []
        for number, name in names.items():
            some, mirrors = found.get(number, []), []
            if some and queries:
                query = queries[number - 1]
                sticks = Sticks.of(bin_peaks(*flattened([query]))[0])
                first, last = scan_limits(parse_scan_range(scan_range) or query.scan_range)
                compared = first or int(np.argmax(sticks.height > 0)), last
                mirrors = [Mirror(sticks, compared, stored[hit["lake"]], hit["row"]) for hit in some]
            self.searched.append(Searched(name, some, mirrors))

    def panels(self) -> list[tuple[Hit, Mirror]]:
        """Each query's best hits, as many as fit in one figure."""
        searched = [each for each in self.searched if each.mirrors]
        if not 0 < len(searched) <= MOST_PANELS:
            raise ScreeningError(
                f"A plot holds 1 to {MOST_PANELS} queries with hits, not {len(searched):,}: use --report for more."
            )
        depth = min(_PLOTTED_HITS, MOST_PANELS // len(searched))
        return [pair for each in searched for pair in zip(each.hits, each.mirrors[:depth], strict=False)]

    def figure(self) -> "Figure":
        panels = self.panels()
        drawn = figure(10, 3.1 * len(panels), layout=None)  # A layout would draw everything twice.
        for block, (hit, mirror) in zip(drawn.subfigures(len(panels), squeeze=False).ravel(), panels, strict=True):
            draw_structure(block.add_axes((0.005, 0.15, 0.205, 0.75)), hit["smiles"])
            draw_chart(block.add_axes((0.255, 0.15, 0.74, 0.75)), mirror.chart)
            place = f"hit {hit['rank']} for {hit['query']}", f"score {hit['score']:{self.score_form}}"
            heading(block, hit["name"] or hit["id"], subscripted(hit["formula"]), *place, *hit_notes(hit))
        return drawn


def check_count(queries: int, top: int) -> None:
    if queries > MOST_QUERIES or queries * top > MOST_HITS:
        raise ScreeningError(
            f"Cannot show {queries:,} queries with {top:,} hits each: give up to {MOST_QUERIES:,} queries "
            f"and {MOST_HITS:,} hits in all, or write a table with --out."
        )
