"""A 64-bit key for a structure, whatever its spelling or stereochemistry, without RDKit."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.graphs import Graphs, Integers
from screening.chem.hashing import scramble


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
def _keys(
    colours: NDArray[np.uint64], atom_start: Integers, start: Integers, neighbour: Integers
) -> NDArray[np.uint64]:
    keys, shown = np.zeros(len(atom_start) - 1, np.uint64), np.empty_like(colours)
    for molecule in range(len(keys)):
        first, last = atom_start[molecule], atom_start[molecule + 1]
        for _ in range(min(last - first, 16)):
            for atom in range(first, last):
                shown[atom] = scramble(colours[atom])
            for atom in range(first, last):
                colours[atom] = shown[atom] * np.uint64(31)
                for slot in range(start[atom], start[atom + 1]):
                    colours[atom] += shown[neighbour[slot]]
        for atom in range(first, last):
            keys[molecule] += scramble(colours[atom])
    return keys
