"""Isotope patterns at exact mass."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from screening.chem.formulas import ELECTRON_MASS, ISOTOPES, atoms_of

RAREST = 1e-4

Peaks = tuple[NDArray[np.float64], NDArray[np.float64]]


def cation_peaks(formulas: Sequence[str], which: NDArray[np.integer]) -> tuple[NDArray, NDArray, NDArray]:
    """For the cations `formulas[which]`, every isotopologue's place in `which`, its m/z and its abundance."""
    patterns = [isotopologues(formula) for formula in formulas]
    masses, abundances = (np.concatenate([np.empty(0), *(each[side] for each in patterns)]) for side in (0, 1))
    sizes = np.array([len(each[0]) for each in patterns], np.int64)
    ion = np.repeat(np.arange(len(which)), sizes[which])
    peak = np.arange(len(ion)) + (sizes.cumsum()[which] - sizes[which].cumsum())[ion]
    return ion, masses[peak] - ELECTRON_MASS, abundances[peak]


@lru_cache(maxsize=100_000)
def isotopologues(formula: str) -> Peaks:
    """The masses and abundances of a neutral formula's isotopologues, down to RAREST."""
    peaks = np.zeros(1), np.ones(1)
    for symbol, count in atoms_of(formula):
        peaks = _product(peaks, _of_element(symbol, count), RAREST)
    return peaks


@lru_cache(maxsize=4096)
def _of_element(symbol: str, count: int) -> Peaks:
    if count == 0:
        return np.zeros(1), np.ones(1)
    masses, abundances = _product(_of_element(symbol, count - 1), tuple(np.array(ISOTOPES[symbol]).T), 1e-10)
    _, first, same = np.unique(masses.round(6), return_index=True, return_inverse=True)
    return masses[first], np.bincount(same, abundances).astype(float)


def _product(one: Peaks, other: Peaks, rarest: float) -> Peaks:
    abundances = np.multiply.outer(one[1], other[1])
    kept = abundances >= rarest
    return np.add.outer(one[0], other[0])[kept], abundances[kept]
