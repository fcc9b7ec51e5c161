"""Enthalpies of formation in eV: of a molecule by its bonds, and the lowest that a formula can have."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.elements import LOWEST_VALENCE
from screening.chem.formulas import ATOMIC_NUMBERS, CARBON, COLUMN_OF_ATOMIC_NUMBER, ELEMENTS, HYDROGEN
from screening.chem.graphs import Graphs
from screening.learning.arrays import Arrays

_COLUMNS = len(ELEMENTS)
# A formula's terms from here on do not grow with it. Only they may differ between a neutral and a cation.
BOUNDED = _COLUMNS + 3
FORMULA_TERMS = BOUNDED + 8
_SPARE_BONDS = LOWEST_VALENCE[ATOMIC_NUMBERS] - 2
_NITROGEN, _OXYGEN, _FLUORINE = map(ELEMENTS.index, "NOF")
# Bonds by their elements and order, then atoms by element, by hydrogens, by unpaired electrons and by ring size.
_FIRST_ATOM_TERM = _COLUMNS * _COLUMNS * 4
GRAPH_TERMS = _FIRST_ATOM_TERM + 3 * _COLUMNS + 8
# A formula's or a graph's key is the sum of a random number for each of its parts. It wraps around.
_KEYS = np.random.PCG64(0).random_raw(_COLUMNS + 1 + GRAPH_TERMS).astype(np.int64)
ELEMENT_KEYS, _CHARGE_KEY, _TERM_KEYS = _KEYS[:_COLUMNS], _KEYS[_COLUMNS], _KEYS[_COLUMNS + 1 :]


@dataclass(frozen=True, eq=False)
class Thermochemistry(Arrays):
    """An enthalpy is a linear fit, with a correction for the small species that it was fitted to."""

    by_graph: np.ndarray
    trends: np.ndarray  # For neutrals and for cations.
    keys: np.ndarray  # Sorted.
    corrections: np.ndarray

    LAYOUT: ClassVar = {
        "by_graph": ("float32", (GRAPH_TERMS,)),
        "trends": ("float32", (2, FORMULA_TERMS)),
        "keys": ("int64", ("formulas",)),
        "corrections": ("float32", ("formulas",)),
    }

    def of_molecules(self, graphs: Graphs) -> tuple[NDArray, NDArray]:
        """The sum over atoms and bonds, and its correction or NaN."""
        molecule, term, amount = terms = graph_terms(graphs)
        corrections = _look_up(graph_keys(*terms, len(graphs)), self.keys, self.corrections)
        return np.bincount(molecule, self.by_graph[term] * amount, len(graphs)), corrections

    def of_formulas(
        self, counts: NDArray[np.integer], charge: int
    ) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        """The trend, and its correction or NaN."""
        corrections = _look_up(formula_keys(counts, charge), self.keys, self.corrections)
        return formula_terms(counts) @ self.trends[charge], corrections


def graph_terms(graphs: Graphs) -> tuple[NDArray[np.integer], NDArray[np.integer], NDArray[np.integer]]:
    """A sparse matrix of molecules by terms, as its rows, columns and values."""
    column = COLUMN_OF_ATOMIC_NUMBER[graphs.element].astype(np.int64)
    begin, end = column[graphs.bond_atoms].T
    bonds = (np.minimum(begin, end) * _COLUMNS + np.maximum(begin, end)) * 4 + graphs.bond_order - 1
    atoms = [column, _COLUMNS + column, 2 * _COLUMNS + column, 3 * _COLUMNS + np.minimum(graphs.atom_ring, 7)]
    return (
        np.concatenate([graphs.bond_molecule, np.tile(graphs.atom_molecule, len(atoms))]),
        np.concatenate([bonds, _FIRST_ATOM_TERM + np.concatenate(atoms)]),
        np.concatenate(
            [np.ones(len(bonds) + len(column), int), graphs.hydrogens, graphs.radicals, graphs.atom_ring > 0]
        ),
    )


def graph_keys(molecule: NDArray, term: NDArray, amount: NDArray, molecules: int) -> NDArray[np.int64]:
    """Isomers with the same `graph_terms` share a key."""
    keys = np.zeros(molecules, np.int64)
    np.add.at(keys, molecule, _TERM_KEYS[term] * amount)
    return keys


@njit(cache=True, nogil=True)
def unsaturation(counts: NDArray[np.integer]) -> float:
    """Rings and double bonds; a half for each unpaired electron."""
    spare = 0
    for column in range(_COLUMNS):
        spare += counts[column] * _SPARE_BONDS[column]
    return 1 + spare / 2


@njit(cache=True, nogil=True)
def formula_terms(counts: NDArray[np.integer]) -> NDArray[np.float32]:
    terms = np.empty((len(counts), FORMULA_TERMS), np.float32)
    for row in range(len(counts)):
        formula, out, heavy = counts[row], terms[row], 0
        for column in range(_COLUMNS):
            out[column] = formula[column]
            heavy += formula[column] * (column != HYDROGEN)
        rings = unsaturation(formula)
        out[_COLUMNS] = min(max(rings, 0), formula[_OXYGEN], formula[CARBON])  # Carbonyl groups.
        out[_COLUMNS + 1] = max(rings - 0.7 * heavy, 0)  # More than aromatic rings take up.
        out[_COLUMNS + 2] = max(formula[_OXYGEN] - formula[CARBON] - 1, 0)
        out[BOUNDED] = 1
        out[BOUNDED + 1] = int(2 * rings) & 1
        out[BOUNDED + 2] = min(max(-rings, 0), 2)
        out[BOUNDED + 3] = heavy >= 6 and rings >= 4
        out[BOUNDED + 4] = 1 / (1 + heavy)
        out[BOUNDED + 5] = formula[_NITROGEN] > 0
        out[BOUNDED + 6] = formula[_FLUORINE] / max(heavy, 1)
        out[BOUNDED + 7] = formula[HYDROGEN] / max(heavy + formula[HYDROGEN], 1)
    return terms


@njit(cache=True, nogil=True)
def formula_keys(counts: NDArray[np.integer], charge: int) -> NDArray[np.int64]:
    keys = np.full(len(counts), charge * _CHARGE_KEY)
    for row in range(len(counts)):
        for column in range(_COLUMNS):
            keys[row] += counts[row, column] * ELEMENT_KEYS[column]
    return keys


@njit(cache=True, nogil=True)
def _look_up(wanted: NDArray[np.int64], keys: NDArray[np.int64], values: NDArray[np.float32]) -> NDArray[np.float32]:
    """A binary search for all at once, which has no branch to mispredict and no step that waits for the last."""
    places, span = np.zeros(len(wanted), np.int64), len(keys)
    while span > 1:
        half = span // 2
        for row in range(len(wanted)):
            places[row] += (keys[places[row] + half] <= wanted[row]) * half
        span -= half
    return np.where(keys[places] == wanted, values[places], np.float32(np.nan))
