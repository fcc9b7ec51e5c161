"""Brute force: score dense spectra, whose column is the nominal m/z, with no index."""

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.search.jit import compiled, kernel
from screening.search.queries import Queries, ScanRange, prepare
from screening.search.scores import Score, compare, mass_weights, parse_score, weigh

_BLOCK = 4096


def score_matrix(
    queries: np.ndarray, library: np.ndarray, score: str = "dot", scan_range: ScanRange | None = None
) -> np.ndarray:
    """The score of every query against every library spectrum, as [queries, library]."""
    chosen = parse_score(score)
    prepared = prepare(queries, chosen, scan_range)
    by_range = np.argsort(prepared.low)
    scores = np.empty((len(queries), len(library)))
    for first in range(0, len(library), _BLOCK):
        block = library[first : first + _BLOCK, :MZ_COLUMNS]
        width = 1 + np.flatnonzero(block.any(axis=0)).max(initial=0)
        block = np.ascontiguousarray(block[:, :width], dtype=float)
        compiled(_fill_matrix)(
            chosen, mass_weights(chosen), prepared, by_range, block, np.zeros(MZ_COLUMNS), scores, first
        )
    return scores


def score_pairs(
    queries: np.ndarray, library: np.ndarray, score: str = "dot", scan_range: ScanRange | None = None
) -> np.ndarray:
    """The score of each query against the library spectrum in the same row."""
    if len(queries) != len(library):
        raise ValueError(f"{len(queries)} queries cannot be paired with {len(library)} spectra")
    chosen = parse_score(score)
    prepared = prepare(queries, chosen, scan_range)
    library = np.ascontiguousarray(library[:, :MZ_COLUMNS], dtype=float)
    scores = np.empty(len(queries))
    compiled(_fill_pairs)(chosen, mass_weights(chosen), prepared, library, np.zeros(MZ_COLUMNS), scores)
    return scores


@kernel
def compare_query(score: Score, weights: np.ndarray, queries: Queries, q: int, entry: np.ndarray) -> float:
    peaks = queries.peaks[queries.start[q] : queries.start[q + 1]]
    return compare(score, weights, peaks, queries.weighed[q], entry, queries.low[q], queries.high)


@kernel
def _fill_matrix(
    score: Score,
    weights: np.ndarray,
    queries: Queries,
    by_range: np.ndarray,
    library: np.ndarray,
    entry: np.ndarray,
    scores: np.ndarray,
    first: int,
) -> None:
    for row in range(len(library)):
        low = -1
        for q in by_range:
            if queries.low[q] != low:
                low = queries.low[q]
                weigh(score, weights, library[row], low, queries.high, entry)
            scores[q, first + row] = compare_query(score, weights, queries, q, entry)


@kernel
def _fill_pairs(
    score: Score,
    weights: np.ndarray,
    queries: Queries,
    library: np.ndarray,
    entry: np.ndarray,
    scores: np.ndarray,
) -> None:
    for q in range(len(library)):
        weigh(score, weights, library[q], queries.low[q], queries.high, entry)
        scores[q] = compare_query(score, weights, queries, q, entry)
