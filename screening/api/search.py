"""`screening.search`: the join between lakes and the search on arrays."""

import logging
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from screening.api.collection import Collection
from screening.api.filters import Filters
from screening.api.hits import hit_table
from screening.api.library import libraries_of
from screening.api.queries import Query, flattened, usable_queries
from screening.api.remarks import Remarks
from screening.api.windows import check_ppm, window
from screening.errors import ScreeningError
from screening.search.best import Best, no_hits
from screening.search.binning import bin_peaks
from screening.search.queries import ScanRange, scan_limits
from screening.search.scores import Score, parse_score
from screening.search.topk import top_k

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("screening")

MOST_HITS = 10_000
_BATCH_QUERIES, _BATCH_HITS = 1024, 200_000
_RESCORED, _RESCORED_PER_HIT = 100, 5
_LATEST_USUAL_START = 100  # m/z


def search(lakes: Any, queries: Any, **options: Any) -> "pd.DataFrame":
    """The best hits of each query in one lake or several. See `Lake.search` for the options."""
    return pa.concat_tables(hit_tables(lakes, queries, **options)).to_pandas(use_threads=False)


@dataclass(frozen=True)
class Task:
    """Queries that share a scan range, in a form that is cheap to send to a worker."""

    peaks: tuple[np.ndarray, np.ndarray, np.ndarray]
    score: Score
    top: int
    scan_range: ScanRange | None
    windows: np.ndarray

    def run(self, parts: Collection) -> Best:
        spectra = bin_peaks(*self.peaks)
        return top_k(
            parts,
            spectra,
            self.score,
            self.top,
            self.scan_range,
            self.windows,
            threads=parts.threads,
            one_off=parts.one_off,
        )


def hit_tables(
    lakes: Any,
    queries: Any,
    *,
    top: int = 10,
    score: str = "dot",
    scan_range: Any = None,
    ppm: float | None = None,
    ri_window: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    one_off: bool = False,
    **filters: Any,
) -> Iterator[pa.Table]:
    """The hits, a batch of queries at a time. `one_off` says that the process will not search again."""
    _check_numbers(top, ppm, ri_window, workers)
    chosen = parse_score(score)
    scan_range = parse_scan_range(scan_range)
    parts = _collect(lakes, filters, ri_window is not None, one_off, workers)
    if ppm and (measured := [each for each in parts.libraries if each.reader.catalog.manifest.measured]):
        path = measured[0].reader.catalog.store.root
        raise ScreeningError(f"{path} holds measured spectra at unit mass: search it without --ppm.")
    if parts.retention and not any(len(part.selection.retention) for part in parts):
        log.warning("No compound has a retention index, so --ri-window drops none.")
    depth = max(_RESCORED, _RESCORED_PER_HIT * top) if ppm else top
    remarks, searched = Remarks(), False

    with ExitStack() as stack:
        run: Callable[[Task], Best] = partial(Task.run, parts=parts)
        if scheduler:
            from screening.api.cluster_search import on_cluster

            run = stack.enter_context(on_cluster(scheduler, parts))
        else:
            for library in parts.libraries:
                library.fetch()
        usable = usable_queries(queries, remarks)
        while batch := list(islice(usable, min(_BATCH_QUERIES, _BATCH_HITS // depth))):
            ranges = [scan_range or query.scan_range for query in batch]
            margin = math.inf if ri_window is None else ri_window
            windows = np.add.outer([query.retention_index for query in batch], [-margin, margin])
            best, unit_mass_scores = _best(batch, ranges, chosen, depth, windows, run), None
            if ppm:
                from screening.api.accurate_mass import rescored

                best, unit_mass_scores = rescored(parts, batch, ranges, best, chosen, ppm, top, remarks)
            for query, scanned, first_score in zip(batch, ranges, best.scores[:, 0].tolist(), strict=True):
                if not first_score:
                    remarks.add(f"No hits, since {_why_no_hits(query, scanned, parts, ppm)}", query.name)
                elif not (scanned and scanned[0]) and query.mz[0] > _LATEST_USUAL_START:
                    remarks.add(
                        "Compared only from the first peak; if the scan began lower, give --scan-range", query.name
                    )
                if ri_window is not None and math.isnan(query.retention_index):
                    remarks.add("Searched without the window, for want of a retention index", query.name)
            searched = True
            yield hit_table(parts, batch, best, windows, unit_mass_scores)
    if not searched:
        reasons = "; ".join(remarks.lines()) or "None was given"
        raise ScreeningError(f"There is no query to search. {reasons}. Give centroided EI spectra.")
    for line in remarks.lines():
        log.warning("%s.", line)


def parse_scan_range(given: Any) -> ScanRange | None:
    if given is None:
        return None
    low, high = window(given, "a scan range", "35:500")
    scan_range = None if low == -math.inf else low, high
    scan_limits(scan_range)
    return scan_range


def _why_no_hits(query: Query, scanned: ScanRange | None, parts: Collection, ppm: float | None) -> str:
    first, last = scan_limits(scanned)
    if not (abs(query.mz - (first + last) / 2) <= (last - first + 1) / 2).any():
        return "no peak lies in the scan range"
    if parts.filters and not any(part.selection.allowed.any() for part in parts):
        return "no compound passes the filters"
    within = " within --ppm" if ppm else ""
    return f"no compound {'that passes the filters ' * bool(parts.filters or parts.retention)}shares a peak{within}"


def _check_numbers(top: int, ppm: float | None, ri_window: float | None, workers: int | None) -> None:
    if not isinstance(top, int | np.integer) or not 1 <= top <= MOST_HITS:
        raise ScreeningError(f"Cannot list {top} hits a query: give --top from 1 to {MOST_HITS:,}.")
    if ppm is not None:
        check_ppm(ppm)
    if ri_window is not None and not ri_window >= 0:
        raise ScreeningError(f"{ri_window} is not a window's half-width: give --ri-window 0 or more.")
    if workers is not None and workers < 1:
        raise ScreeningError(f"Cannot search with {workers} threads: give --workers 1 or more.")


def _collect(lakes: Any, filters: dict[str, Any], retention: bool, one_off: bool, workers: int | None) -> Collection:
    libraries = libraries_of(lakes, needing="ei")
    partitions = [(lake, number) for lake, library in enumerate(libraries) for number in library.partitions]
    chosen = Filters.parse(filters, [library.reader.catalog for library in libraries])
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return Collection(libraries, partitions, chosen or None, retention, one_off, workers or cores)


def _best(
    batch: list[Query],
    ranges: list[ScanRange | None],
    score: Score,
    top: int,
    windows: np.ndarray,
    run: Callable[[Task], Best],
) -> Best:
    groups = defaultdict(list)
    for number, scan_range in enumerate(ranges):
        groups[scan_range].append(number)
    best = no_hits(len(batch), top)
    for scan_range, numbers in groups.items():
        queries = [batch[number] for number in numbers]
        found = run(Task(flattened(queries), score, top, scan_range, windows[numbers]))
        for whole, part in zip(best, found, strict=True):
            whole[numbers] = part
    return best
