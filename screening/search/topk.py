"""The exact best hits of each query over many partitions."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from screening.search.best import Best, move_hits, no_hits
from screening.search.bounds import RowTerms, row_terms
from screening.search.glance import glance, is_small
from screening.search.jit import compiled
from screening.search.parts import Part
from screening.search.plan import Plan, make_plan
from screening.search.queries import ScanRange, prepare
from screening.search.rescoring import Job
from screening.search.scores import Score, is_nist, mass_weights

_CACHE_BYTES = 2**28
_PARTS_A_CALL = 8


def top_k(
    parts: Sequence[Part],
    spectra: np.ndarray,
    score: Score,
    top: int,
    scan_range: ScanRange | None = None,
    windows: np.ndarray | None = None,
    *,
    threads: int = 1,
    one_off: bool = False,
) -> Best:
    """The `top` hits of each dense spectrum: those of brute force, with ties going to the lower row.

    `windows` is [queries, 2], the retention indices that a hit may have. `one_off` says that the process
    will not search again, so a small job should not wait for numba. Parts are fetched one at a time.
    """
    interpreted = one_off and is_small(score, len(spectra), len(parts), top)
    queries = prepare(spectra, score, scan_range, interpreted=interpreted)
    windows = np.full((len(spectra), 2), np.nan) if windows is None else np.array(windows, float, order="C")
    job = Job(score, mass_weights(score), queries, windows)
    if interpreted:
        best = no_hits(len(spectra), top)
        if glance(job, list(parts), best):
            return best
    return _scan_parts(job, parts, top, threads)


def merge(results: Iterable[Best]) -> Best:
    """The best hits of several searches for the same queries, moved into the first."""
    first, *others = (Best(*(np.require(array, requirements=["W", "A"]) for array in each)) for each in results)
    for other in others:
        compiled(move_hits)(other, first, np.zeros(len(first.scores)))
    return first


def _scan_parts(job: Job, parts: Sequence[Part], top: int, threads: int) -> Best:
    from screening.search import nist_scan, scan

    method: Any = nist_scan if is_nist(job.score.kind) else scan
    plan, scan_parts = make_plan(job), _for_several_parts(method.scan)
    # One query is through a partition so soon that the threads would mostly wait for the interpreter.
    step = 1 if plan.many else max(1, min(_PARTS_A_CALL, len(parts) // (2 * threads)))
    firsts = iter(range(0, len(parts) if len(plan.order) else 0, step))

    best, lock = no_hits(len(job.windows), top), threading.Lock()

    def work() -> None:
        scratch, found = method.make_scratch(job, plan), no_hits(len(job.windows), top)
        for first in firsts:
            some = [parts[number] for number in range(first, min(first + step, len(parts)))]
            ready = [(part.index, _terms.get(job, part, plan.lows), part.selection) for part in some]
            padded = tuple(ready * _PARTS_A_CALL)[:_PARTS_A_CALL]  # each length would be compiled anew
            scan_parts(job, plan, padded, len(ready), scratch, found)
            # Pooling hits as they come lets every thread prune by the best of all.
            with lock:
                compiled(move_hits)(found, best, plan.floors)

    helpers = [_pool().submit(work) for _ in range(min(threads, len(parts)) - 1)]
    try:
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return best
    finally:
        list(firsts)  # after an error or an interrupt, the helpers find nothing left


@cache
def _for_several_parts(scan: Callable) -> Callable:
    def scan_parts(job: Job, plan: Plan, parts: tuple, count: int, scratch: tuple, best: Best) -> None:
        for number in range(count):
            index, terms, selection = parts[number]
            scan(job, plan, index, terms, selection, scratch, best)

    return compiled(scan_parts)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(256, "search")


class _TermCache:
    """Row terms by partition, score and scan range. The oldest go first."""

    def __init__(self) -> None:
        self._terms: OrderedDict[tuple, RowTerms] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, job: Job, part: Part, lows: np.ndarray) -> RowTerms:
        if len(lows) > 1:  # the same mix of ranges will hardly come again
            return row_terms(job.score, part.index, lows, job.queries.high)
        key = (part.name, job.score, int(lows[0]), job.queries.high)
        terms = self._terms.get(key)
        if terms is None:
            terms = row_terms(job.score, part.index, lows, job.queries.high)
            with self._lock:
                if self._terms.setdefault(key, terms) is terms:
                    self._bytes += sum(array.nbytes for array in terms)
                while self._bytes > _CACHE_BYTES:
                    self._bytes -= sum(array.nbytes for array in self._terms.popitem(last=False)[1])
        return terms


_terms = _TermCache()
