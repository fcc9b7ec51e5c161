"""A 64-bit key for a structure, whatever its spelling or stereochemistry, without RDKit."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.graphs import Graphs, Integers


def structure_keys(graphs: Graphs) -> NDArray[np.uint64]:
    # Ring sizes tell apart what Weisfeiler and Leman's colours alone cannot, such as decalin and bicyclopentyl.
    colours = ((graphs.element * 16 + graphs.hydrogens).astype(np.int64) * 1024 + graphs.atom_ring).astype(np.uint64)
    return _keys(colours, graphs.atom_start, graphs.neighbour_start, graphs.neighbour)


def find(known: NDArray[np.uint64], keys: NDArray[np.uint64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Which of `keys` are among the sorted `known`, and where."""
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    found = np.flatnonzero(known[places] == keys)
    return found, places[found]


@njit(cache=True)
def _mixed(value: np.uint64) -> np.uint64:
    """SplitMix64."""
    value = value + np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@njit(cache=True)
def _keys(
    colours: NDArray[np.uint64], atom_start: Integers, start: Integers, neighbour: Integers
) -> NDArray[np.uint64]:
    keys, shown = np.zeros(len(atom_start) - 1, np.uint64), np.empty_like(colours)
    for molecule in range(len(keys)):
        first, last = atom_start[molecule], atom_start[molecule + 1]
        for _ in range(min(last - first, 16)):
            for atom in range(first, last):
                shown[atom] = _mixed(colours[atom])
            for atom in range(first, last):
                colours[atom] = shown[atom] * np.uint64(31)
                for slot in range(start[atom], start[atom + 1]):
                    colours[atom] += shown[neighbour[slot]]
        for atom in range(first, last):
            keys[molecule] += _mixed(colours[atom])
    return keys
