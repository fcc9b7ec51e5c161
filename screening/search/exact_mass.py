"""Scores of accurate-mass spectra: peaks are paired within a tolerance, then scored as at unit mass."""

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.chem.nominal import nominal_masses
from screening.search.binning import bin_peaks
from screening.search.jit import compiled, kernel
from screening.search.scores import Score, compare, weigh

Peaks = tuple[np.ndarray, np.ndarray]  # rising m/z, and intensities


def is_accurate(mz: np.ndarray) -> bool:
    """Whether the m/z values carry more than two decimals."""
    return bool(np.abs(mz - mz.round(2)).max() > 1e-4)


def with_remainder(listed: Peaks, spectrum: np.ndarray, query: Peaks) -> Peaks:
    """Listed ions, as shares of the ion current, and the rest of their unit-mass spectrum.

    The rest has no formulas, so it is put at the query's strongest peak of each nominal mass: a compound with
    many faint ions must not lose score for that.
    """
    order = listed[0].argsort()
    rest = spectrum / spectrum.sum() - bin_peaks(np.array([0, len(order)]), listed[0][order], listed[1][order])[0]
    places, rising = np.arange(MZ_COLUMNS, dtype=float), query[1].argsort()
    places[nominal_masses(np.array([0, len(rising)]), *query)[rising].clip(0, MZ_COLUMNS - 1)] = query[0][rising]
    left = rest > 0.5 / spectrum.sum()  # more than rounding
    return np.concatenate([listed[0], places[left]]), np.concatenate([listed[1], rest[left]])


def exact_mass_score(score: Score, query: Peaks, entry: Peaks, ppm: float, low: float, high: float) -> float:
    """Compare from m/z `low` to `high`. Each peak of the entry counts toward the nearest one of the query."""
    inside = (query[0] >= low) & (query[0] <= high) & (query[1] > 0)
    mz, intensity = query[0][inside], query[1][inside]
    if not len(mz) or not len(entry[0]):
        return 0.0
    nearest = mz[np.searchsorted((mz[1:] + mz[:-1]) / 2, entry[0])]
    paired = np.where(np.abs(entry[0] - nearest) <= ppm * 1e-6 * nearest, nearest, entry[0])

    axis, places = np.unique(np.concatenate([mz, paired]), return_inverse=True)
    spectra = np.zeros((4, len(axis)))
    spectra[0] = np.bincount(places[: len(mz)], intensity, len(axis))
    spectra[1] = np.bincount(places[len(mz) :], entry[1], len(axis))
    first, last = int(axis.searchsorted(low)), int(axis.searchsorted(high, "right")) - 1
    weights = (axis / MZ_COLUMNS) ** score.mass_power
    return compiled(_score_aligned)(score, weights, np.flatnonzero(spectra[0]), spectra, first, last)


@kernel
def _score_aligned(
    score: Score, weights: np.ndarray, peaks: np.ndarray, spectra: np.ndarray, first: int, last: int
) -> float:
    for side in range(2):
        weigh(score, weights, spectra[side], first, last, spectra[2 + side])
    return compare(score, weights, peaks, spectra[2], spectra[3], first, last)
