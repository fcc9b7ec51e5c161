"""From a measured spectrum at unit mass to branching ratios. Isotopologues are one channel."""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from screening.chem.nominal import nominal_masses
from screening.cross_sections.notation import stored_form

MOST_SUBFORMULAS = 100_000
MOST_UNEXPLAINED = 0.2
SMALLEST_RATIO = 1e-4
_UNPREDICTED = 1e-5  # The prior share of an ion that the spectrum model did not list.
_TOLERANCE = 1.5  # Of a peak over its fitted height. The rest of it is an impurity, or a doubly charged ion.
_ROUNDS = 200
_TABLE = Chem.GetPeriodicTable()


def assign(
    peaks: list[tuple[float, float]], atoms: Mapping[str, int], predicted: Mapping[str, float]
) -> dict[str, float]:
    """The share of each subformula of `atoms`. Raises ValueError if they cannot explain the peaks.

    Where the isotope patterns cannot tell two ions of one mass apart, they share as the `predicted` ones do.
    """
    mz, intensity = np.array(sorted(peaks)).T
    singly_charged = np.abs(mz % 1 - 0.5) > 0.05
    masses, which = np.unique(nominal_masses(np.array([0, len(mz)]), mz, intensity), return_inverse=True)
    observed = np.bincount(which, intensity * singly_charged) / intensity.sum()
    formulas, patterns = _candidates(atoms, masses)

    amounts = np.array([predicted.get(formula, 0) + _UNPREDICTED for formula in formulas])
    for _ in range(_ROUNDS):  # Expectation-maximisation, which keeps the proportions that the peaks leave open.
        amounts *= patterns @ (observed / (amounts @ patterns + 1e-30))
    amounts *= patterns @ np.minimum(observed / (amounts @ patterns + 1e-30), _TOLERANCE)
    if amounts.sum() < 1 - MOST_UNEXPLAINED:
        raise ValueError(
            f"no fragment of {stored_form(atoms)} explains {1 - amounts.sum():.0%} of the spectrum: "
            "check that it is this molecule's, and subtract the background"
        )
    kept = amounts >= SMALLEST_RATIO
    return dict(zip(np.array(formulas)[kept].tolist(), (amounts[kept] / amounts[kept].sum()).tolist(), strict=True))


def _candidates(atoms: Mapping[str, int], masses: NDArray[np.int64]) -> tuple[list[str], NDArray[np.float64]]:
    """The subformulas whose main peak was seen, and their patterns at `masses`."""
    if math.prod(count + 1 for count in atoms.values()) > MOST_SUBFORMULAS:
        raise ValueError(f"{stored_form(atoms)} has over {MOST_SUBFORMULAS:,} fragments: give the spectrum by formula")
    main = [_TABLE.GetMostCommonIsotope(symbol) for symbol in atoms]
    seen, formulas, patterns = set(masses.tolist()), [], []
    for counts in product(*(range(count + 1) for count in atoms.values())):
        part = dict(zip(atoms, counts, strict=True))
        hydrogens = part.get("H", 0)
        # A loose bound on valence, which keeps out the likes of CH8.
        if (
            sum(map(math.prod, zip(counts, main, strict=True))) in seen
            and hydrogens <= 3 * (sum(counts) - hydrogens) + 3
        ):
            first, pattern = 0, np.ones(1)
            for symbol, count in part.items():
                lightest, own = _pattern(symbol, count)
                first, pattern = first + lightest, np.convolve(pattern, own)
            formulas.append(stored_form(part))
            patterns.append(np.interp(masses, first + np.arange(len(pattern)), pattern, left=0, right=0))
    return formulas, np.array(patterns).reshape(len(formulas), len(masses))


@lru_cache(maxsize=4096)
def _pattern(symbol: str, count: int) -> tuple[int, NDArray[np.float64]]:
    """The lightest mass number and the pattern from there. Plasma gases have elements that `chem.isotopes` lacks."""
    one = np.array([_TABLE.GetAbundanceForIsotope(symbol, number) for number in range(260)]) / 100
    return count * int(np.argmax(one > 0)), np.polynomial.polynomial.polypow(np.trim_zeros(one), count)
