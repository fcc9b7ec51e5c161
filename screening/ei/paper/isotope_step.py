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
_PER_MOLECULE = 512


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
    start, counts, prior = _plausible_ions(formulas)
    return Candidates(start, counts, prior, *_patterns(start, counts))


def fit(ions: Candidates, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each ion's share of its molecule's ion current, and the spectra that they add up to, from m/z 0."""
    return _fit(ions.start, ions.prior, ions.first, ions.length, ions.pattern, predicted)


@njit(cache=True)
def _plausible_ions(formulas: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    start = np.zeros(len(formulas) + 1, np.int64)
    counts = np.empty((_PER_MOLECULE * len(formulas), formulas.shape[1]), np.uint8)
    prior = np.empty(len(counts), np.float32)
    for molecule, formula in enumerate(formulas):
        skeletons, skeleton, hydrogens, mass, log_prior = _subformulas(formula)
        best = np.full(HEAVIEST + 1, -np.inf)
        for ion in range(len(mass)):
            best[mass[ion]] = max(best[mass[ion]], log_prior[ion])
        end = start[molecule]
        if end + len(mass) > len(counts):
            counts = np.concatenate((counts, np.empty((len(counts) + len(mass), counts.shape[1]), np.uint8)))
            prior = np.concatenate((prior, np.empty(len(prior) + len(mass), np.float32)))
        for ion in range(len(mass)):
            if log_prior[ion] >= best[mass[ion]] + math.log(RIVAL_SHARE):
                for element in range(len(formula)):
                    counts[end, element] = skeletons[skeleton[ion], element]
                counts[end, HYDROGEN] = hydrogens[ion]
                prior[end] = math.exp(log_prior[ion] - best[mass[ion]])
                end += 1
        start[molecule + 1] = end
    return start, counts[: start[-1]], prior[: start[-1]]


@njit(cache=True)
def _subformulas(formula: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each choice of heavy atoms; then each ion's choice, hydrogens, nominal mass and log prior.

    The prior is the chance of drawing those heavy atoms at random, times those of the hydrogens and the spin.
    """
    heavy = formula.copy()
    heavy[HYDROGEN] = 0
    present, all_hydrogens, all_atoms = np.flatnonzero(heavy), formula[HYDROGEN], heavy.sum()
    all_carried = (heavy * CARRIES).sum()
    # Room for hypervalent halogens, so that the molecule itself always passes.
    spare_valence = max(0, all_hydrogens - 2 - (heavy * (VALENCE - 2)).sum())
    skeletons = np.zeros(((heavy + 1).prod(), len(formula)), np.uint8)
    size = len(skeletons) * (all_hydrogens + 1)
    skeleton, hydrogens, mass = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    log_prior = np.empty(size)
    ions = 0
    for index in range(len(skeletons)):
        rest, atoms, weight, saturation, carried, ways = index, 0, 0, 2, 0, 0.0
        for element in present:
            rest, count = divmod(rest, heavy[element] + 1)
            skeletons[index, element] = count
            atoms += count
            weight += count * MASS_NUMBERS[element]
            saturation += count * (VALENCE[element] - 2)
            carried += count * CARRIES[element]
            ways += _log_choose(heavy[element], count)
        ways -= _log_choose(all_atoms, atoms)
        expected = all_hydrogens * carried / max(all_carried, 1)
        fewest = max(all_hydrogens - (all_carried - carried) - SPARE_HYDROGENS, 0 if atoms else 1)
        if saturation + spare_valence < 0:  # More halogens than the other atoms can hold.
            continue
        # An ion may be protonated. With no heavy atom it is H+, unless the molecule is H2.
        most = min(all_hydrogens, saturation + spare_valence + 1 if atoms or not all_atoms else 1)
        for count in range(fewest, most + 1):
            skeleton[ions], hydrogens[ions], mass[ions] = index, count, weight + count
            log_prior[ions] = ways - 0.5 * ((count - expected) / HYDROGEN_SPREAD) ** 2
            if (saturation - count) % 2 == 0:
                log_prior[ions] += math.log(ODD_ELECTRON_PRIOR)
            ions += 1
    return skeletons, skeleton[:ions], hydrogens[:ions], mass[:ions], log_prior[:ions]


@njit(cache=True)
def _log_choose(total: int, chosen: int) -> float:
    return _LOG_FACTORIAL[total] - _LOG_FACTORIAL[chosen] - _LOG_FACTORIAL[total - chosen]


@njit(cache=True)
def _patterns(start: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    first, length = np.empty(len(counts), np.int32), np.empty(len(counts), np.int32)
    pattern = np.empty((len(counts), PATTERN_WIDTH), np.float32)
    wanted = np.zeros((len(start) - 1, HEAVIEST), np.bool_)
    # Neighbouring ions differ only in hydrogen, so the heavy atoms' pattern is made once for them all.
    skeleton, shape = np.zeros(counts.shape[1], np.uint8), np.empty(PATTERN_WIDTH, np.float32)
    lightest, width = fill_pattern(skeleton, shape)
    for molecule in range(len(wanted)):
        for ion in range(start[molecule], start[molecule + 1]):
            changed = False
            for element in range(len(skeleton)):
                if element != HYDROGEN and skeleton[element] != counts[ion, element]:
                    skeleton[element], changed = counts[ion, element], True
            if changed:
                lightest, width = fill_pattern(skeleton, shape)
            first[ion], length[ion] = lightest + counts[ion, HYDROGEN], width
            deuterated, below = counts[ion, HYDROGEN] * DEUTERIUM, 0.0
            for peak in range(width):
                pattern[ion, peak] = shape[peak] + deuterated * (below - shape[peak])
                below = shape[peak]
            for peak in range(min(length[ion], HEAVIEST + 1 - first[ion])):
                if pattern[ion, peak] >= FAINTEST_ISOTOPE:
                    wanted[molecule, first[ion] + peak - 1] = True
    return first, length, pattern, wanted


@njit(cache=True)
def _fit(
    start: np.ndarray,
    prior: np.ndarray,
    first: np.ndarray,
    length: np.ndarray,
    pattern: np.ndarray,
    predicted: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    amount = prior.astype(np.float64)
    spectra = np.zeros((len(predicted), HEAVIEST + 1 + PATTERN_WIDTH), np.float32)
    fitted = np.empty(spectra.shape[1])
    for molecule in range(len(predicted)):
        ions = range(start[molecule], start[molecule + 1])
        for _ in range(ROUNDS):
            fitted[:] = 0
            for ion in ions:
                for peak in range(length[ion]):
                    if pattern[ion, peak] >= FAINTEST_ISOTOPE:
                        fitted[first[ion] + peak] += amount[ion] * pattern[ion, peak]
            for ion in ions:
                claimed, seen = 0.0, 0.0
                for peak in range(min(length[ion], HEAVIEST + 1 - first[ion])):
                    share, mz = pattern[ion, peak], first[ion] + peak
                    if share >= FAINTEST_ISOTOPE:
                        claimed += share * predicted[molecule, mz - 1] / (fitted[mz] + 1e-30)
                        seen += share
                amount[ion] *= claimed / seen if seen else 0.0
        total = amount[start[molecule] : start[molecule + 1]].sum() + 1e-30
        for ion in ions:
            amount[ion] /= total
            for peak in range(length[ion]):
                spectra[molecule, first[ion] + peak] += amount[ion] * pattern[ion, peak]
    return amount.astype(np.float32), spectra
