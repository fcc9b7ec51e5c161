"""The compiled search of one partition: bound every row, and score exactly those that could be hits.

A few queries stream whole lines from memory. Many queries share a small span of tiles, staged in the cache.
"""

from typing import NamedTuple

import numpy as np

from screening.search.best import Best
from screening.search.bounds import (
    RowTerms,
    codes_are_amplitudes,
    needed_overlap,
    peak_weights,
    query_square_norms,
    tables,
)
from screening.search.index import TILE, TOP_CODE, Index
from screening.search.jit import kernel
from screening.search.rescoring import Job, Selection, rescore
from screening.search.scores import ENTROPY, WIDTH
from screening.search.simd import add_lines

_WEIGHT_SUM = 2**16 - 1 - WIDTH  # leaves room to round every weight up
_MANY_QUERIES = 32
_CACHED_TILES, _STREAMED_TILES = 2, 32
_STREAMS = 8  # lines read side by side; the hardware prefetcher loses track of more


class Plan(NamedTuple):
    """What all threads share."""

    order: np.ndarray  # the queries that have peaks, by scan range
    lows: np.ndarray  # the distinct starts of scan ranges
    ranges: np.ndarray  # [query]: its place in lows
    weights: np.ndarray  # uint16, for each peak
    units: np.ndarray  # [query]: the overlap that one count of a weighted sum stands for
    square_norms: np.ndarray
    amplitude: np.ndarray
    wanted: np.ndarray  # [row of RowTerms.level, m/z]: whether some query has a peak there
    many: bool
    floors: np.ndarray  # [query]: a score that enough hits have reached, in any thread


class Scratch(NamedTuple):
    """One thread's working memory."""

    sums: np.ndarray  # [tile in span, place in tile]
    spectra: np.ndarray
    staged: np.ndarray  # amplitudes, laid out like Index.codes
    lines: np.ndarray


def make_plan(job: Job) -> Plan:
    queries, count = job.queries, len(job.queries.low)
    sizes = queries.start[1:] - queries.start[:-1]
    owners = np.repeat(np.arange(count), sizes)
    weights = peak_weights(job.score, queries)
    steps = np.maximum(np.bincount(owners, weights, count) / _WEIGHT_SUM, np.finfo(float).tiny)
    order = np.argsort(queries.low, kind="stable")
    lows = np.flatnonzero(np.bincount(queries.low))
    ranges = np.searchsorted(lows, queries.low)
    wanted = np.zeros((len(lows), WIDTH), bool)
    wanted[ranges[owners] if job.score.kind == ENTROPY else 0, queries.peaks] = True
    return Plan(
        order[sizes[order] > 0],
        lows,
        ranges,
        np.ceil(weights / steps[owners]).astype(np.uint16),
        steps * 256 / TOP_CODE,
        query_square_norms(job.score, queries),
        tables(job.score).amplitude,
        wanted,
        count >= _MANY_QUERIES,
        np.zeros(count),
    )


def make_scratch(job: Job, plan: Plan) -> Scratch:
    tiles = _CACHED_TILES if plan.many else _STREAMED_TILES
    masses = np.count_nonzero(plan.wanted.any(axis=0)) if _stages(job, plan) else 0
    size = (1 + tiles * masses) * TILE
    memory = np.zeros(size + 64, np.uint8)
    aligned = memory[-memory.ctypes.data % 64 :][:size].reshape(-1, TILE)
    lines = np.empty((tiles, WIDTH), np.uint32)
    return Scratch(np.empty((tiles, TILE), np.uint16), np.empty((2, WIDTH)), aligned, lines)


@kernel
def _stages(job: Job, plan: Plan) -> bool:
    return plan.many or not codes_are_amplitudes(job.score)


@kernel
def scan(
    job: Job, plan: Plan, index: Index, terms: RowTerms, selection: Selection, scratch: Scratch, best: Best
) -> None:
    start, (tiles, width) = job.queries.start, index.lines.shape
    scratch.spectra[1].fill(0)
    for first_tile in range(0, tiles, len(scratch.sums)):
        sums, staged_for = scratch.sums[: tiles - first_tile], -1
        for q in plan.order:
            stop = start[q + 1]
            while stop > start[q] and job.queries.peaks[stop - 1] >= width:
                stop -= 1
            peaks, weights = job.queries.peaks[start[q] : stop], plan.weights[start[q] : stop]
            if len(peaks) == 0:
                continue
            streams = len(peaks) if plan.many else _STREAMS
            if _stages(job, plan):
                level_row = min(plan.ranges[q], len(terms.level) - 1)
                if level_row != staged_for:
                    staged_for = level_row
                    _stage(job, plan, index, first_tile, terms.level, level_row, scratch)
                _sum_lines(scratch.staged, scratch.lines, peaks, weights, streams, sums)
            else:
                _sum_lines(index.codes, index.lines[first_tile:], peaks, weights, streams, sums)

            lost = np.float32(len(peaks) + 1)  # each term was rounded down
            needed, query_norms = _needed_square(job, plan, q), plan.square_norms[q]
            for tile in range(len(sums)):
                first = (first_tile + tile) * TILE
                norms = terms.square_norm[plan.ranges[q]][first : first + TILE]
                if len(query_norms) == 1 and not _any_reaches(sums[tile], lost, norms, needed):
                    continue
                for i in range(min(TILE, len(index.offsets) - first)):
                    query_norm = query_norms[min(index.first_count[first + i], len(query_norms) - 1)]
                    if _reaches(sums[tile, i], lost, norms[i] * query_norm, needed):
                        rescore(job, q, index, selection, first + i, scratch.spectra, best)
                        plan.floors[q] = max(plan.floors[q], best.scores[q, -1])
                        needed = _needed_square(job, plan, q)


@kernel
def _needed_square(job: Job, plan: Plan, q: int) -> np.float32:
    needed = needed_overlap(job.score.kind, plan.floors[q]) / plan.units[q]
    return np.float32(min(needed * needed, 1e30))


@kernel
def _reaches(total: int, lost: np.float32, square_norm: np.float32, needed: np.float32) -> bool:
    bound = np.float32(total) + lost
    return bool(bound * bound >= needed * square_norm)


@kernel
def _any_reaches(sums: np.ndarray, lost: np.float32, square_norms: np.ndarray, needed: np.float32) -> bool:
    found = False
    for i in range(TILE):
        found |= _reaches(sums[i], lost, square_norms[i], needed)
    return found


@kernel
def _sum_lines(
    codes: np.ndarray,
    lines: np.ndarray,
    peaks: np.ndarray,
    weights: np.ndarray,
    streams: int,
    sums: np.ndarray,
) -> None:
    sums.fill(0)
    first = 0
    while first < len(peaks):
        some = slice(first, first + streams)
        for tile in range(len(sums)):
            add_lines(codes, lines[tile], peaks[some], weights[some], sums[tile])
        first += streams


@kernel
def _stage(
    job: Job, plan: Plan, index: Index, first_tile: int, level: np.ndarray, level_row: int, scratch: Scratch
) -> None:
    table, filled = plan.amplitude, 0
    for m in range(index.lines.shape[1]):
        if not plan.wanted[level_row, m]:
            continue
        for tile in range(min(len(scratch.lines), len(index.lines) - first_tile)):
            line = index.lines[first_tile + tile, m]
            if line == 0:
                scratch.lines[tile, m] = 0
                continue
            filled += 1
            scratch.lines[tile, m] = filled
            source, target = index.codes[line], scratch.staged[filled]
            if codes_are_amplitudes(job.score):
                for i in range(TILE):
                    target[i] = source[i]
            elif len(table) == 1:
                for i in range(TILE):
                    target[i] = table[0, source[i]]
            else:
                levels = level[level_row][(first_tile + tile) * TILE :]
                for i in range(TILE):
                    target[i] = table[levels[i], source[i]]
