"""A batch of queries, set out for the compiled scan."""

from typing import NamedTuple

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.search.bounds import peak_weights, tables
from screening.search.index import TOP_CODE
from screening.search.jit import compiled, kernel
from screening.search.rescoring import Job
from screening.search.scores import ENTROPY

# Past the heaviest few, peaks of like weight are averaged and share the heaviest one's multiplication.
GROUP = 4
_ALONE = 4
_WEIGHT_SUM = 2**16 - 1 - MZ_COLUMNS  # leaves room to round every weight up
_MANY_QUERIES = 32


class Plan(NamedTuple):
    """What all threads share. `Queries.start` says which peaks are whose."""

    order: np.ndarray  # the queries that have peaks, by scan range
    lows: np.ndarray  # the distinct starts of scan ranges
    ranges: np.ndarray  # [query]: its place in lows
    peaks: np.ndarray  # each query's by falling weight
    weights: np.ndarray  # for each peak: times a code, it gives counts
    group_weights: np.ndarray  # uint16, for the first peak of each group
    units: np.ndarray  # [query]: the overlap that one count stands for
    amplitude: np.ndarray
    wanted: np.ndarray  # [row of RowTerms.level, m/z]: whether some query has a peak there
    many: bool
    floors: np.ndarray  # [query]: a score that enough hits have reached, in any thread


def make_plan(job: Job) -> Plan:
    queries, count = job.queries, len(job.queries.low)
    sizes = queries.start[1:] - queries.start[:-1]
    owners = np.repeat(np.arange(count), sizes)
    weights = peak_weights(job.score, queries)
    by_weight = np.lexsort((-weights, owners))
    weights, group_weights, units = weights[by_weight], np.zeros(len(weights), np.uint16), np.ones(count)
    compiled(_to_counts)(queries.start, weights, group_weights, units)

    order = np.argsort(queries.low, kind="stable")
    lows = np.flatnonzero(np.bincount(queries.low))
    ranges = np.searchsorted(lows, queries.low)
    wanted = np.zeros((len(lows), MZ_COLUMNS), bool)
    wanted[ranges[owners] if job.score.kind == ENTROPY else 0, queries.peaks] = True
    return Plan(
        order=order[sizes[order] > 0],
        lows=lows,
        ranges=ranges,
        peaks=queries.peaks[by_weight].astype(np.uint16),
        weights=weights,
        group_weights=group_weights,
        units=units,
        amplitude=tables(job.score).amplitude,
        wanted=wanted,
        many=count >= _MANY_QUERIES,
        floors=np.zeros(count),
    )


@kernel
def peaks_alone(peaks: int) -> int:
    return min(peaks, _ALONE + (peaks - _ALONE) % GROUP)


@kernel
def _to_counts(start: np.ndarray, weights: np.ndarray, group_weights: np.ndarray, units: np.ndarray) -> None:
    for q in range(len(units)):
        first, stop = start[q], start[q + 1]
        grouped = first + peaks_alone(stop - first)
        total = 0.0
        for j in range(first, stop):
            total += weights[j if j < grouped else j - (j - grouped) % GROUP]
        if total > 0:
            units[q] = total / _WEIGHT_SUM * 256 / TOP_CODE
            for j in range(first, stop):
                counts = weights[j] / total * _WEIGHT_SUM
                group_weights[j] = np.ceil(counts if j < grouped else GROUP * counts)
                weights[j] = counts / 256
