"""The paper's post-processing: explain a predicted spectrum as ion formulas with natural isotope patterns.

The paper gives the idea but no algorithm. Here the molecule's plausible subformulas are listed, each with a
prior weight, and their amounts are fitted to the spectrum by two rounds of expectation-maximisation. Measured
spectra already hold isotope peaks, and so do the predictions: they are shared out, never added again.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from screening.chem.formulas import ELEMENTS, HYDROGEN, ISOTOPES, MASS_NUMBERS
from screening.chem.isotopes import PATTERN_WIDTH, fill_pattern
from screening.ei.paper.features import HEAVIEST

ROUNDS = 2
# Hydrogen atoms that an ion may lose beyond those that its lost heavy atoms can carry.
SPARE_HYDROGENS = 4
# The prior on an ion's hydrogen count is a normal curve about its share of the molecule's.
HYDROGEN_SPREAD = 2.0
ODD_ELECTRON_PRIOR = 0.4
# A formula is fitted if its prior is at least this share of the best one's at its mass.
RIVAL_SHARE = 0.1
# Isotope peaks with a smaller share of their ion claim no intensity, though they are drawn.
FAINTEST_ISOTOPE = 0.001

# By element: the highest common valence, and how many hydrogens one lost atom can take along.
_BONDING = {
    "C": (4, 3), "H": (1, 0), "B": (3, 3), "Br": (1, 1), "Cl": (1, 1), "F": (1, 1), "I": (1, 1), "N": (3, 3),
    "O": (2, 2), "P": (5, 3), "S": (6, 2), "Si": (4, 3),
}  # fmt: skip
VALENCE, CARRIES = np.array([_BONDING[symbol] for symbol in ELEMENTS]).T.copy()
DEUTERIUM = ISOTOPES["H"][1][1]
_LOG_FACTORIAL = np.array([math.lgamma(count + 1) for count in range(HEAVIEST + 1)])
_HEAVY = np.delete(np.arange(len(ELEMENTS)), HYDROGEN)
_PER_MOLECULE = 1024


class Candidates(NamedTuple):
    """Molecule i's ions are `start[i]:start[i + 1]`."""

    start: np.ndarray
    counts: np.ndarray
    prior: np.ndarray
    first: np.ndarray  # The nominal mass at which `pattern` begins.
    length: np.ndarray
    pattern: np.ndarray
    wanted: np.ndarray  # Which of a member's outputs the fit reads, for each molecule.


def candidates(formulas: np.ndarray) -> Candidates:
    """The ions to fit for molecules of these formulas, none heavier than `HEAVIEST`."""
    room = _PER_MOLECULE * len(formulas)
    while True:
        ions = Candidates(
            start=np.zeros(len(formulas) + 1, np.int64),
            counts=np.empty((room, len(ELEMENTS)), np.uint8),
            prior=np.empty(room, np.float32),
            first=np.empty(room, np.int32),
            length=np.empty(room, np.int32),
            pattern=np.empty((room, PATTERN_WIDTH), np.float32),
            wanted=np.zeros((len(formulas), HEAVIEST), bool),
        )
        best = np.full((len(formulas), HEAVIEST + 1), -np.inf)
        scratch = np.zeros(len(ELEMENTS), np.uint8), np.empty(PATTERN_WIDTH, np.float32)
        # The first pass finds the best prior at each mass, and the second lists the ions that come near it.
        for listing in (False, True):
            _enumerate(formulas, listing, best, *scratch, ions)
        found = ions.start[-1]
        if found <= room:
            return Candidates._make([ions.start, *(array[:found] for array in ions[1:-1]), ions.wanted])
        room = found


def fit(ions: Candidates, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each ion's share of its molecule's ion current, and the spectra that they add up to, from m/z 0."""
    amount = ions.prior.astype(np.float64)
    spectra = np.zeros((len(predicted), HEAVIEST + 1 + PATTERN_WIDTH), np.float32)
    _fit(ions, predicted, amount, np.empty(spectra.shape[1]), spectra)
    return amount.astype(np.float32), spectra


@njit(cache=True)
def _enumerate(
    formulas: np.ndarray, listing: bool, best: np.ndarray, skeleton: np.ndarray, shape: np.ndarray, out: Candidates
) -> None:
    """Visit each choice of heavy atoms with each number of hydrogens. Ions past the end of `out` are only counted.

    The prior is the chance of drawing those heavy atoms at random, times those of the hydrogens and the spin.
    """
    start, counts, prior, first, length, pattern, wanted = out
    ion = 0
    for molecule in range(len(formulas)):
        all_hydrogens, all_atoms, all_carried, all_saturation, choices = formulas[molecule, HYDROGEN], 0, 0, 2, 1
        for element in _HEAVY:
            count = formulas[molecule, element]
            all_atoms += count
            all_carried += count * CARRIES[element]
            all_saturation += count * (VALENCE[element] - 2)
            choices *= count + 1
        # Room for hypervalent halogens, so that the molecule itself always passes.
        spare_valence = max(0, all_hydrogens - all_saturation)

        for _ in range(choices):
            # Step to the next choice like an odometer, which ends back at zero.
            atoms, weight, saturation, carried, ways, rolling = 0, 0, 2, 0, 0.0, True
            for element in _HEAVY:
                available = formulas[molecule, element]
                if available > 0:
                    if rolling:
                        rolling = skeleton[element] == available
                        skeleton[element] = 0 if rolling else skeleton[element] + 1
                    count = int(skeleton[element])
                    atoms += count
                    weight += count * MASS_NUMBERS[element]
                    saturation += count * (VALENCE[element] - 2)
                    carried += count * CARRIES[element]
                    ways += _log_choose(available, count)
            if saturation + spare_valence < 0:  # More halogens than the other atoms can hold.
                continue
            ways -= _log_choose(all_atoms, atoms)
            expected = all_hydrogens * carried / max(all_carried, 1)
            fewest = max(all_hydrogens - (all_carried - carried) - SPARE_HYDROGENS, 0 if atoms else 1)
            # An ion may be protonated. With no heavy atom it is H+, unless the molecule is H2.
            most = min(all_hydrogens, saturation + spare_valence + 1 if atoms or not all_atoms else 1)

            lightest, width = 0, 0
            for hydrogens in range(fewest, most + 1):
                log_prior = ways - 0.5 * ((hydrogens - expected) / HYDROGEN_SPREAD) ** 2
                if (saturation - hydrogens) % 2 == 0:
                    log_prior += math.log(ODD_ELECTRON_PRIOR)
                best[molecule, weight + hydrogens] = max(best[molecule, weight + hydrogens], log_prior)
                log_prior -= best[molecule, weight + hydrogens]
                if not listing or log_prior < math.log(RIVAL_SHARE):
                    continue
                if not width:
                    lightest, width = fill_pattern(skeleton, shape)
                if ion < len(prior):
                    prior[ion], first[ion], length[ion] = math.exp(log_prior), lightest + hydrogens, width
                    for element in _HEAVY:
                        counts[ion, element] = skeleton[element]
                    counts[ion, HYDROGEN] = hydrogens
                    below = 0.0
                    for peak in range(width):
                        pattern[ion, peak] = shape[peak] + hydrogens * DEUTERIUM * (below - shape[peak])
                        below = shape[peak]
                        if pattern[ion, peak] >= FAINTEST_ISOTOPE and first[ion] + peak <= HEAVIEST:
                            wanted[molecule, first[ion] + peak - 1] = True
                ion += 1
        start[molecule + 1] = ion


@njit(cache=True)
def _log_choose(total: int, chosen: int) -> float:
    return _LOG_FACTORIAL[total] - _LOG_FACTORIAL[chosen] - _LOG_FACTORIAL[total - chosen]


@njit(cache=True)
def _fit(ions: Candidates, predicted: np.ndarray, amount: np.ndarray, fitted: np.ndarray, spectra: np.ndarray) -> None:
    first, length, pattern = ions.first, ions.length, ions.pattern
    for molecule in range(len(predicted)):
        own = range(ions.start[molecule], ions.start[molecule + 1])
        total = 0.0
        for _ in range(ROUNDS):
            fitted.fill(1e-30)
            for ion in own:
                for peak in range(length[ion]):
                    if pattern[ion, peak] >= FAINTEST_ISOTOPE:
                        fitted[first[ion] + peak] += amount[ion] * pattern[ion, peak]
            total = 1e-30
            for ion in own:
                claimed, seen = 0.0, 0.0
                for peak in range(min(length[ion], HEAVIEST + 1 - first[ion])):
                    share, mz = pattern[ion, peak], first[ion] + peak
                    if share >= FAINTEST_ISOTOPE:
                        claimed += share * predicted[molecule, mz - 1] / fitted[mz]
                        seen += share
                amount[ion] *= claimed / seen if seen else 0.0
                total += amount[ion]
        for ion in own:
            amount[ion] /= total
            for peak in range(length[ion]):
                spectra[molecule, first[ion] + peak] += amount[ion] * pattern[ion, peak]
