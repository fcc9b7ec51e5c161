"""The search for a process that asks one question: NumPy bounds every row, and the best are scored first.

It ends before numba could have been loaded, and gives the same hits as the compiled scan.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.search.best import Best, offer
from screening.search.bounds import (
    MARGIN,
    STORED_UNIT,
    codes_are_amplitudes,
    has_stored_norms,
    peak_weights,
    tables,
)
from screening.search.index import CHECKPOINTS, TILE, TOP_CODE, Index
from screening.search.parts import Part
from screening.search.rescoring import Job, exact_score
from screening.search.scores import Score

# What can be done in about the time that numba takes to load. A hit costs about one and a half rows.
_PARTITIONS, _ROWS = 1500, 400
_COPY = 0.04  # What a row costs whose very spectrum has been scored.


def is_small(score: Score, queries: int, parts: int, top: int) -> bool:
    return codes_are_amplitudes(score) and queries * (parts / _PARTITIONS + 1.5 * top / _ROWS) <= 1


def glance(job: Job, parts: Sequence[Part], best: Best) -> bool:
    """Fill `best` for a job that `is_small`. Gives up, returning False, where too many rows nearly tie."""
    budget: float = _ROWS
    weights = (peak_weights(job.score, job.queries) / TOP_CODE).astype(np.float32)
    for q in range(len(job.queries.low)):
        peaks = slice(*job.queries.start[q : q + 2])
        bounds = [_bounds(job, q, part, job.queries.peaks[peaks], weights[peaks]) for part in parts]
        heap = [(-float(bound.max(initial=0)), number) for number, bound in enumerate(bounds)]
        heapq.heapify(heap)
        scores: dict[tuple[bytes, bytes], float] = {}  # Duplicates and stereoisomers mostly share a spectrum.
        while heap and -heap[0][0] * MARGIN > best.scores[q, -1]:
            number = heap[0][1]
            place, index = int(bounds[number].argmax()), parts[number].index
            stored = _stored(index, place)
            if (budget := budget - (_COPY if stored in scores else 1)) < 0:
                return False
            if stored not in scores:
                to_last_peak = index._replace(lines=index.lines[:, : len(stored[0])])
                scores[stored] = exact_score(job, q, to_last_peak, place, np.zeros((2, MZ_COLUMNS)))
            row = parts[number].selection.first_row + int(index.offsets[place])
            offer(best, q, scores[stored], row, index.keys[place])
            bounds[number][place] = 0
            heapq.heapreplace(heap, (-float(bounds[number].max()), number))
    return True


def _stored(index: Index, place: int) -> tuple[bytes, bytes]:
    """A row's codes up to its last peak, and its spare bits."""
    start, stop = [*index.spare_start[place : place + 2], len(index.spare_bits)][:2]
    codes = index.codes[index.lines[place // TILE], place % TILE]
    return codes.tobytes().rstrip(b"\0"), index.spare_bits[start:stop].tobytes()


def _bounds(job: Job, q: int, part: Part, peaks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    index, (_, allowed, retention) = part.index, part.selection
    inside = peaks < index.lines.shape[1]
    codes = index.codes.take(index.lines[:, peaks[inside]].T, axis=0)
    overlaps = np.einsum("p,ptr->tr", weights[inside], codes).ravel()
    with np.errstate(divide="ignore"):
        np.divide(overlaps, np.sqrt(_square_norms(job, q, index)), out=overlaps, where=overlaps > 0)
    bounds = overlaps[: len(index.offsets)]
    if len(allowed):
        bounds[~allowed[index.offsets]] = 0
    if len(retention):
        bounds[(retention[index.offsets] < job.windows[q, 0]) | (retention[index.offsets] > job.windows[q, 1])] = 0
    return bounds


def _square_norms(job: Job, q: int, index: Index) -> np.ndarray:
    low, stop = job.queries.low[q], min(job.queries.high + 1, index.lines.shape[1])
    _, mass, weights = tables(job.score)
    norms = np.zeros(len(index.first_count), np.float32)
    checkpoint = np.searchsorted(CHECKPOINTS, low)
    if has_stored_norms(job.score, index, job.queries.high) and checkpoint < len(CHECKPOINTS):
        stop = min(stop, CHECKPOINTS[checkpoint])
        norms += index.tail_sums[checkpoint] * np.float32(STORED_UNIT)
    for m in range(low, stop):
        norms += (mass[0] * np.float32(weights[m])).take(index.codes[index.lines[:, m]].ravel())
    return norms
