"""The compiled search of one partition: a coarse bound for every row, a fine one for those that pass it, and
the exact score for the rest.

A few queries stream whole lines from memory. Many queries share a few tiles, staged in the cache.
"""

from typing import NamedTuple

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.search.best import Best
from screening.search.bounds import MARGIN, RowTerms, codes_are_amplitudes
from screening.search.index import TILE, Index
from screening.search.jit import kernel
from screening.search.plan import GROUP, Plan, peaks_alone
from screening.search.rescoring import Job, Selection, rescore
from screening.search.simd import line_adder

_CACHED_TILES, _STREAMED_TILES = 2, 32
_STREAMS = 8  # lines read side by side; the hardware prefetcher loses track of more
_BLOCK = 32
_add_lines, _add_groups = line_adder(1), line_adder(GROUP)


class Scratch(NamedTuple):
    """One thread's working memory, for a span of tiles."""

    sums: np.ndarray  # [tile in span, place in tile]
    spectra: np.ndarray
    staged: np.ndarray  # amplitudes, laid out like Index.codes
    lines: np.ndarray  # [tile in span, m/z]: into `staged` or, if nothing is staged, into Index.codes


def make_scratch(job: Job, plan: Plan) -> Scratch:
    tiles = _CACHED_TILES if plan.many else _STREAMED_TILES
    masses = int(plan.wanted.any(axis=0).sum()) if _stages(job, plan) else 0
    size = (1 + tiles * masses) * TILE
    memory = np.zeros(size + 64, np.uint8)
    aligned = memory[-memory.ctypes.data % 64 :][:size].reshape(-1, TILE)
    lines = np.empty((tiles, MZ_COLUMNS), np.uint32)
    return Scratch(np.empty((tiles, TILE), np.uint16), np.empty((2, MZ_COLUMNS)), aligned, lines)


@kernel
def _stages(job: Job, plan: Plan) -> bool:
    return plan.many or not codes_are_amplitudes(job.score)


@kernel
def scan(
    job: Job, plan: Plan, index: Index, terms: RowTerms, selection: Selection, scratch: Scratch, best: Best
) -> None:
    amplitudes = scratch.staged if _stages(job, plan) else index.codes
    scratch.spectra[1].fill(0)
    for first_tile in range(0, len(index.lines), len(scratch.sums)):
        sums, staged_for = scratch.sums[: len(index.lines) - first_tile], -1
        for q in plan.order:
            level_row = min(plan.ranges[q], len(terms.level) - 1)
            if level_row != staged_for:
                staged_for = level_row
                _stage(job, plan, index, first_tile, terms.level[level_row], plan.wanted[level_row], scratch)
            own = slice(job.queries.start[q], job.queries.start[q + 1])
            peaks = plan.peaks[own]
            _sum_lines(amplitudes, scratch.lines, peaks, plan.group_weights[own], plan.many, sums)

            lost = np.float32(len(peaks) + 1)  # each term was rounded down
            needed = _needed_square(plan, q)
            for tile in range(len(sums)):
                first = (first_tile + tile) * TILE
                coarse, norms = sums[tile], terms.square_norm[plan.ranges[q]][first:]
                stop = min(TILE, len(index.offsets) - first)
                if not _any_reaches(coarse, lost, norms, needed, TILE):
                    continue
                for block in range(0, stop, _BLOCK):
                    if not _any_reaches(coarse[block:], lost, norms[block:], needed, _BLOCK):
                        continue
                    for i in range(block, min(block + _BLOCK, stop)):
                        if not _reaches(np.float32(coarse[i]) + lost, norms[i], needed):
                            continue
                        fine = _overlap(amplitudes, scratch.lines[tile], peaks, plan.weights[own], i)
                        if fine > 0 and _reaches(np.float32(fine + 1), norms[i], needed):
                            rescore(job, q, index, selection, first + i, scratch.spectra, best)
                            plan.floors[q] = max(plan.floors[q], best.scores[q, -1])
                            needed = _needed_square(plan, q)


@kernel
def _needed_square(plan: Plan, q: int) -> np.float32:
    needed = plan.floors[q] / MARGIN / plan.units[q]
    return np.float32(min(needed * needed, 1e30))


@kernel
def _reaches(counts: np.float32, square_norm: np.float32, needed: np.float32) -> np.bool_:
    return counts * counts >= needed * square_norm


@kernel
def _any_reaches(sums: np.ndarray, lost: np.float32, norms: np.ndarray, needed: np.float32, rows: int) -> np.bool_:
    found: np.bool_ = np.False_
    for i in range(rows):
        found |= _reaches(np.float32(sums[i]) + lost, norms[i], needed)
    return found


@kernel
def _sum_lines(
    codes: np.ndarray, lines: np.ndarray, peaks: np.ndarray, weights: np.ndarray, many: bool, sums: np.ndarray
) -> None:
    first, streams = peaks_alone(len(peaks)), MZ_COLUMNS if many else _STREAMS
    for tile in range(len(sums)):
        for i in range(TILE):
            sums[tile, i] = 0
        _add_lines(codes, lines[tile], peaks[:first], weights, sums[tile])
    while first < len(peaks):
        for tile in range(len(sums)):
            _add_groups(codes, lines[tile], peaks[first : first + streams], weights[first:], sums[tile])
        first += streams


@kernel
def _overlap(codes: np.ndarray, lines: np.ndarray, peaks: np.ndarray, weights: np.ndarray, i: int) -> float:
    total = 0.0
    for j in range(len(peaks)):
        total += weights[j] * codes[lines[peaks[j]], i]
    return total


@kernel
def _stage(
    job: Job, plan: Plan, index: Index, first_tile: int, level: np.ndarray, wanted: np.ndarray, scratch: Scratch
) -> None:
    table, filled = plan.amplitude, 0
    for m in range(MZ_COLUMNS):
        if not wanted[m]:
            continue
        for tile in range(min(len(scratch.lines), len(index.lines) - first_tile)):
            line = index.lines[first_tile + tile, m] if m < index.lines.shape[1] else 0
            if line == 0 or not _stages(job, plan):
                scratch.lines[tile, m] = line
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
                levels = level[(first_tile + tile) * TILE :]
                for i in range(TILE):
                    target[i] = table[levels[i], source[i]]
