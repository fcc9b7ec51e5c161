"""The compiled search of one partition: bound every row, and score exactly those that could be hits."""

from typing import NamedTuple

import numpy as np

from screening.search.best import Best
from screening.search.bounds import (
    RowTerms,
    codes_are_amplitudes,
    needed_overlap,
    peak_weights,
    query_norms,
    tables,
)
from screening.search.index import TILE, TOP_CODE, Index
from screening.search.jit import kernel
from screening.search.rescoring import Job, Selection, rescore
from screening.search.scores import WIDTH
from screening.search.simd import prefetch, weighted_sums

_WEIGHT_SUM = 2**16 - 1 - WIDTH  # leaves room to round every weight up


class Plan(NamedTuple):
    """What all threads share."""

    order: np.ndarray  # the queries that have peaks, by scan range
    lows: np.ndarray  # the distinct starts of scan ranges
    ranges: np.ndarray  # [query]: its place in lows
    weights: np.ndarray  # uint16, for each peak
    units: np.ndarray  # [query]: the overlap that one count of a weighted sum stands for
    norms: np.ndarray
    amplitude: np.ndarray
    floors: np.ndarray  # [query]: a score that enough hits have reached, in any thread


class Scratch(NamedTuple):
    """One thread's working memory."""

    sums: np.ndarray
    spectra: np.ndarray
    amplitudes: np.ndarray  # [m/z, place in tile], for scores on other than square roots
    amplitude_lines: np.ndarray  # [m/z]: the line of `amplitudes`, or 0 while it is not filled


def make_plan(job: Job) -> Plan:
    queries, count = job.queries, len(job.queries.low)
    owners = np.repeat(np.arange(count), np.diff(queries.start))
    weights = peak_weights(job.score, queries)
    steps = np.maximum(np.bincount(owners, weights, count) / _WEIGHT_SUM, np.finfo(float).tiny)
    order = np.argsort(queries.low, kind="stable")
    return Plan(
        order[np.diff(queries.start)[order] > 0],
        *np.unique(queries.low, return_inverse=True),
        np.ceil(weights / steps[owners]).astype(np.uint16),
        steps * 256 / TOP_CODE,
        query_norms(job.score, queries),
        tables(job.score).amplitude,
        np.zeros(count),
    )


def make_scratch() -> Scratch:
    return Scratch(
        np.zeros(TILE, np.uint16),
        np.zeros((2, WIDTH)),
        np.zeros((WIDTH, TILE), np.uint8),
        np.zeros(WIDTH, np.uint32),
    )


@kernel
def scan(
    job: Job, plan: Plan, index: Index, terms: RowTerms, selection: Selection, scratch: Scratch, best: Best
) -> None:
    start, width = job.queries.start, index.lines.shape[1]
    for m in range(width, WIDTH):
        scratch.spectra[1, m] = 0.0
    for tile in range(len(index.lines)):
        lines, first = index.lines[tile], tile * TILE
        filled_for = -1
        for q in plan.order:
            stop = start[q + 1]
            while stop > start[q] and job.queries.peaks[stop - 1] >= width:
                stop -= 1
            peaks, weights = job.queries.peaks[start[q] : stop], plan.weights[start[q] : stop]
            if len(peaks) == 0:
                continue
            if q == plan.order[0] and tile + 1 < len(index.lines):
                for m in peaks:
                    prefetch(index.codes, index.lines[tile + 1, m])

            if codes_are_amplitudes(job.score):
                weighted_sums(index.codes, lines, peaks, weights, scratch.sums)
            else:
                level_row = min(plan.ranges[q], len(terms.level) - 1)
                if level_row != filled_for:
                    filled_for = level_row
                    for m in range(width):
                        scratch.amplitude_lines[m] = 0
                levels = terms.level[level_row, first : first + TILE]
                _fill_amplitudes(index.codes, lines, peaks, plan.amplitude, levels, scratch)
                weighted_sums(scratch.amplitudes, scratch.amplitude_lines, peaks, weights, scratch.sums)

            scale = terms.scale[plan.ranges[q], first : first + TILE]
            lost = np.float32(len(peaks))  # each term was rounded down
            needed = np.float32(needed_overlap(job.score.kind, plan.floors[q]) / plan.units[q])
            norms = plan.norms[q]
            if len(norms) == 1 and not _any_reaches(scratch.sums, lost, scale, needed):
                continue
            for i in range(min(TILE, len(index.offsets) - first)):
                norm = norms[min(index.first_count[first + i], len(norms) - 1)]
                if (np.float32(scratch.sums[i]) + lost) * scale[i] >= needed * norm:
                    rescore(job, q, index, selection, first + i, scratch.spectra, best)
                    if best.scores[q, -1] > plan.floors[q]:
                        plan.floors[q] = best.scores[q, -1]
                        needed = np.float32(needed_overlap(job.score.kind, plan.floors[q]) / plan.units[q])


@kernel
def _any_reaches(sums: np.ndarray, lost: np.float32, scale: np.ndarray, needed: np.float32) -> bool:
    found = False
    for i in range(TILE):
        found |= (np.float32(sums[i]) + lost) * scale[i] >= needed
    return found


@kernel
def _fill_amplitudes(
    codes: np.ndarray,
    lines: np.ndarray,
    peaks: np.ndarray,
    table: np.ndarray,
    levels: np.ndarray,
    scratch: Scratch,
) -> None:
    for m in peaks:
        if lines[m] != 0 and scratch.amplitude_lines[m] == 0:
            scratch.amplitude_lines[m] = m
            source, target, values = codes[lines[m]], scratch.amplitudes[m], table[0]
            if len(table) == 1:
                for i in range(TILE):
                    target[i] = values[source[i]]
            else:
                for i in range(TILE):
                    target[i] = table[levels[i], source[i]]
