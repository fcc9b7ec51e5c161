"""The compiled search of one partition for NIST's match factors.

The ratio term of the identity factor has no useful linear bound. So `scores._match_factor` is followed here
for a whole tile at once, with each count taken at whichever end of its code's span favours the row.
"""

from typing import Any

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.search.best import Best
from screening.search.bounds import MARGIN, RowTerms
from screening.search.index import HIGHEST_COUNT, TILE, TOP_CODE, Index
from screening.search.jit import kernel
from screening.search.plan import Plan
from screening.search.rescoring import Job, Selection, rescore
from screening.search.scores import NIST_BASE_PEAK, REVERSE, SIMILARITY

# No code spans the step from a count of 0 to 1, or from 1 to 2, so it is certain which peaks take part.
_LAST_ABSENT, _LAST_TRACE = (np.uint8(np.flatnonzero(count >= HIGHEST_COUNT)[-1]) for count in (0, 1))
_COUNTS_PER_SQUARE = np.float32(NIST_BASE_PEAK / TOP_CODE**2)
_ZERO, _ONE, _ROUND_UP, _ROUND_DOWN = np.array([0, 1, 0.501, 0.499], np.float32)
# Each running sum has TILE places in one array, so that the compiler can see that none overlaps another.
_OVERLAP, _QUERY_SUM, _SHARED, _PAIRS, _PAIR_WEIGHT, _AGREEMENT, _RATIO, _INVERSE, _FIRST, _END = range(
    0, 10 * TILE, TILE
)


def make_scratch(job: Job, plan: Plan) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.empty(_END, np.float32), np.empty(TILE, np.uint8), np.empty((2, MZ_COLUMNS))


@kernel
def scan(job: Job, plan: Plan, index: Index, terms: RowTerms, selection: Selection, scratch: tuple, best: Best) -> None:
    sums, between, spectra = scratch
    kind, queries, width = job.score.kind, job.queries, index.lines.shape[1]
    spectra[1].fill(0)
    for tile in range(len(index.lines)):
        lines, first = index.lines[tile], tile * TILE
        for i in range(TILE):
            sums[_FIRST + i] = index.first_count[first:][i]
        for q in plan.order:
            sums[:_FIRST].fill(0)
            last = MZ_COLUMNS
            for m in queries.peaks[queries.start[q] : queries.start[q + 1]]:
                between.fill(0)
                for skipped in range(last + 1, min(m, width) if kind != SIMILARITY else 0):
                    _keep_highest(index.codes[lines[skipped]], between)
                codes, weight = index.codes[lines[m] if m < width else 0], np.float32(job.mass_weights[m] ** 2)
                _add_peak(kind, np.float32(m), weight, np.float32(queries.weighed[q, m]), codes, between, sums)
                last = m
            norms = terms.square_norm[plan.ranges[q]][first:]
            _finish(norms, sums)
            for i in range(min(TILE, len(index.offsets) - first)):
                if sums[_OVERLAP + i] >= plan.floors[q] and sums[_SHARED + i] > 0:
                    rescore(job, q, index, selection, first + i, spectra, best)
                    plan.floors[q] = max(plan.floors[q], best.scores[q, -1])


@kernel
def _keep_highest(codes: np.ndarray, out: np.ndarray) -> None:
    for i in range(TILE):
        out[i] = max(out[i], codes[i])


@kernel
def _add_peak(
    kind: int, m: Any, weight: Any, count: Any, codes: np.ndarray, between: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(TILE):
        present = codes[i] > _LAST_ABSENT
        counted = (count > _ONE) | (codes[i] > _LAST_TRACE)
        in_query_sum = counted & (present | ((kind != REVERSE) & (m >= sums[_FIRST + i])))
        sums[_QUERY_SUM + i] += np.float32(in_query_sum) * (weight * count)

        code, shared = np.float32(codes[i]), np.float32(present & counted)
        most = np.floor(_COUNTS_PER_SQUARE * code * code + _ROUND_UP)
        sums[_SHARED + i] += shared
        sums[_OVERLAP + i] += shared * weight * np.sqrt(count * most)
        if kind == SIMILARITY:
            continue

        # The ratio of the row's count to the query's, and its inverse, each at its highest.
        least = max(_ONE, np.floor(_COUNTS_PER_SQUARE * (code - _ONE) * (code - _ONE) + _ROUND_DOWN))
        ratio, inverse = most * (_ONE / count), count / least
        last_ratio, last_inverse = sums[_RATIO + i] * np.float32(between[i] <= _LAST_TRACE), sums[_INVERSE + i]
        paired = shared * np.float32(last_ratio > _ZERO)
        sums[_PAIRS + i] += paired
        sums[_PAIR_WEIGHT + i] += paired * weight
        sums[_AGREEMENT + i] += paired * weight * np.sqrt(min(_ONE, ratio * last_inverse, last_ratio * inverse))
        sums[_RATIO + i] = shared * ratio if counted else last_ratio
        sums[_INVERSE + i] = inverse if counted else last_inverse


@kernel
def _finish(norms: np.ndarray, sums: np.ndarray) -> None:
    """Put each row's bound in the place of its overlap."""
    for i in range(TILE):
        overlap, shared, pairs = sums[_OVERLAP + i], sums[_SHARED + i], sums[_PAIRS + i]
        factor = min(_ONE, overlap * overlap / (sums[_QUERY_SUM + i] * norms[i] * np.float32(NIST_BASE_PEAK)))
        agreement = sums[_AGREEMENT + i] / max(sums[_PAIR_WEIGHT + i], np.float32(1e-9))
        sums[_OVERLAP + i] = np.float32(1000 * MARGIN) * (shared * factor + pairs * agreement) / (shared + pairs)
