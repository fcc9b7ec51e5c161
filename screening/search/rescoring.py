"""The exact score of a row that its bound did not rule out."""

from typing import Any, NamedTuple

import numpy as np

from screening.search.best import Best, offer
from screening.search.dense import compare_query
from screening.search.index import Index, decode
from screening.search.jit import kernel
from screening.search.queries import Queries
from screening.search.scores import Score, weigh


class Selection(NamedTuple):
    """How a partition's rows are numbered, and which may be hits. An empty array restricts nothing."""

    first_row: int
    allowed: np.ndarray = np.empty(0, bool)  # [offset]
    retention: np.ndarray = np.empty(0)  # [offset]; NaN where unknown


class Job(NamedTuple):
    score: Score
    mass_weights: np.ndarray
    queries: Queries
    windows: np.ndarray  # [query, 2]: the lowest and highest retention index; NaN where unknown


@kernel
def rescore(job: Job, q: int, index: Index, selection: Selection, place: int, scratch: np.ndarray, best: Best) -> None:
    """Offer one row to `best`. `scratch` is [2, MZ_COLUMNS], and zero beyond this partition's width."""
    offset: Any = np.int64(index.offsets[place])
    if offset < len(selection.allowed) and not selection.allowed[offset]:
        return
    if offset < len(selection.retention):
        retention = selection.retention[offset]
        if retention < job.windows[q, 0] or retention > job.windows[q, 1]:
            return
    offer(best, q, exact_score(job, q, index, place, scratch), selection.first_row + offset, index.keys[place])


@kernel
def exact_score(job: Job, q: int, index: Index, place: int, scratch: np.ndarray) -> float:
    spectrum, entry = scratch[0, : index.lines.shape[1]], scratch[1]
    decode(index, place, spectrum)
    weigh(job.score, job.mass_weights, spectrum, job.queries.low[q], job.queries.high, entry)
    return compare_query(job.score, job.mass_weights, job.queries, q, entry)
