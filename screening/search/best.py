"""The best hits so far: by falling score, then by row, and one for each structure."""

from typing import NamedTuple

import numpy as np

from screening.search.jit import kernel
from screening.search.structures import NO_STRUCTURE


class Best(NamedTuple):
    """Each array is [queries, top]. A place that no hit has taken has a score of 0."""

    scores: np.ndarray
    rows: np.ndarray
    keys: np.ndarray


def no_hits(queries: int, top: int) -> Best:
    return Best(*(np.zeros((queries, top), dtype) for dtype in (np.float64, np.int64, np.uint64)))


@kernel
def offer(best: Best, q: int, score: float, row: int, key: int) -> None:
    scores, rows, keys = best.scores[q], best.rows[q], best.keys[q]
    place = len(scores) - 1
    if score <= 0 or not _beats(score, row, scores[place], rows[place]):
        return
    if key != NO_STRUCTURE:
        for other in range(place):
            if keys[other] == key:
                if not _beats(score, row, scores[other], rows[other]):
                    return
                place = other
                break
    while place > 0 and _beats(score, row, scores[place - 1], rows[place - 1]):
        scores[place], rows[place], keys[place] = scores[place - 1], rows[place - 1], keys[place - 1]
        place -= 1
    scores[place], rows[place], keys[place] = score, row, key


@kernel
def _beats(score: float, row: int, other_score: float, other_row: int) -> bool:
    return score > other_score or (score == other_score and row < other_row)


@kernel
def move_hits(source: Best, best: Best, floors: np.ndarray) -> None:
    """Empty `source` into `best`, and raise `floors` to the score that a further hit must reach."""
    for q in range(len(floors)):
        for place in range(source.scores.shape[1]):
            if source.scores[q, place] == 0:
                break
            offer(best, q, source.scores[q, place], source.rows[q, place], source.keys[q, place])
            source.scores[q, place], source.keys[q, place] = 0, NO_STRUCTURE
        floors[q] = max(floors[q], best.scores[q, -1])
