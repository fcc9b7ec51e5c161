"""Query spectra, weighed for one score."""

from typing import NamedTuple

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.errors import ScreeningError
from screening.search.jit import compiled, kernel
from screening.search.scores import Score, is_nist, mass_weights, weigh

ScanRange = tuple[float | None, float | None]


class Queries(NamedTuple):
    weighed: np.ndarray  # float64 [queries, MZ_COLUMNS]
    start: np.ndarray  # query q has peaks at m/z peaks[start[q]:start[q + 1]], all within its range
    peaks: np.ndarray
    low: np.ndarray  # the first m/z that each query compares
    high: int  # the last


def scan_limits(scan_range: ScanRange | None) -> tuple[int, int]:
    """The first m/z to compare, or 0 for each query's first peak, and the last."""
    low, high = scan_range or (None, None)
    first = 0 if low is None else round(min(max(low, 1), MZ_COLUMNS))
    last = MZ_COLUMNS - 1 if high is None else round(min(max(high, 0), MZ_COLUMNS - 1))
    if max(first, 1) > last:
        raise ScreeningError(f"The scan range holds no m/z from 1 to {MZ_COLUMNS - 1}; write it like 35:500.")
    return first, last


def prepare(
    spectra: np.ndarray, score: Score, scan_range: ScanRange | None = None, *, interpreted: bool = False
) -> Queries:
    """Weigh dense spectra. With no lower limit, each one's range starts at its first peak."""
    count, width = spectra.shape
    if not (np.isfinite(spectra).all() and (spectra >= 0).all()):
        raise ScreeningError("A query has a negative or missing intensity; give intensities of 0 or more.")
    first, high = scan_limits(scan_range)
    padded = np.zeros((count, MZ_COLUMNS))
    padded[:, 1 : min(width, high + 1)] = spectra[:, 1 : high + 1]
    padded[:, :first] = 0
    padded /= np.maximum(padded.max(axis=1, keepdims=True), np.finfo(float).tiny)

    weighed, low = np.zeros((count, MZ_COLUMNS)), np.full(count, first)
    (_weigh_rows if interpreted else compiled(_weigh_rows))(score, mass_weights(score), padded, high, weighed)
    if not first:
        low = np.maximum(((weighed if is_nist(score.kind) else padded) > 0).argmax(axis=1), 1)
    owners, peaks = np.divmod(np.flatnonzero(weighed), MZ_COLUMNS)
    return Queries(weighed, np.searchsorted(owners, np.arange(count + 1)), peaks, low, high)


@kernel
def _weigh_rows(score: Score, weights: np.ndarray, spectra: np.ndarray, high: int, out: np.ndarray) -> None:
    for row in range(len(spectra)):
        weigh(score, weights, spectra[row], 1, high, out[row])
