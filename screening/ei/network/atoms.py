"""What the network knows of each atom and bond before any message is passed."""

from itertools import accumulate

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER
from screening.chem.graphs import Graphs, Integers
from screening.chem.hashing import scramble

# Where the rows of each of an atom's five codes begin.
*_FIRST_CODES, ATOM_CODES = accumulate([0, 12, 12 * 4 * 2, 5 * 4, 9 * 2, 12 * 3 * 2])
BOND_CODES = 16
RADII = 4
SHELL_DEPTH = 6
SHELL_FEATURES = SHELL_DEPTH * 6
FAR = 255
SEATS = 48  # For attention.

# Shells count carbon, nitrogen, oxygen, halogens, other elements and, in place of carbon, aromatic carbon.
_SHELL_OF_COLUMN = np.array([0, 4, 4, 3, 3, 3, 3, 1, 2, 4, 4, 4], np.int32)
_AROMATIC_CARBON = 5
_SHARES = np.array([np.log1p(count) / max(count, 1) for count in range(256)], np.float32)


def atom_codes(graphs: Graphs) -> Integers:
    """Rows of one embedding table, a column for each property."""
    column = COLUMN_OF_ATOMIC_NUMBER[graphs.element].astype(np.int32)
    # Measured radicals are too few to train codes of their own, so a radical site passes for a closed shell.
    # The fragments' formulas still lack its hydrogen.
    hydrogens = np.minimum(graphs.hydrogens + graphs.radicals, 3)
    multiple_bonds = np.clip(graphs.pi_bonds, 0, 2)
    codes = [
        column,
        (column * 4 + hydrogens) * 2 + graphs.aromatic,
        np.minimum(graphs.degree, 4) * 4 + hydrogens,
        np.minimum(graphs.atom_ring, 8) * 2 + graphs.aromatic,
        (column * 3 + multiple_bonds) * 2 + (graphs.charge != 0),
    ]
    return np.stack(codes, axis=1, dtype=np.int32) + np.array(_FIRST_CODES, np.int32)


def bond_codes(graphs: Graphs) -> Integers:
    return ((graphs.bond_order - 1) * 4 + graphs.conjugated * 2 + (graphs.bond_ring > 0)).astype(np.int32)


def shell_classes(graphs: Graphs) -> Integers:
    classes = _SHELL_OF_COLUMN[COLUMN_OF_ATOMIC_NUMBER[graphs.element]]
    classes[(classes == 0) & (graphs.aromatic > 0)] = _AROMATIC_CARBON
    return classes


@njit(cache=True, nogil=True)
def environments(
    atom_start: Integers, codes: Integers, ring: Integers, bond_atoms: Integers, bond_order: Integers
) -> tuple[Integers, NDArray[np.float32]]:
    """A hash of each atom's surroundings at each radius, as in Morgan fingerprints.

    The weights of a molecule's equal environments add up to the logarithm of one plus their number.
    """
    atoms = len(codes)
    hashes, weights = np.empty((atoms, RADII), np.int32), np.empty((atoms, RADII), np.float32)
    current, around = np.empty(atoms, np.uint64), np.empty(atoms, np.uint64)
    for atom in range(atoms):
        current[atom] = scramble((codes[atom, 1] * 256 + codes[atom, 2]) * 2 + (ring[atom] > 0))
    for radius in range(RADII):
        for molecule in range(len(atom_start) - 1):
            for atom in range(atom_start[molecule], atom_start[molecule + 1]):
                equal = 0
                for other in range(atom_start[molecule], atom_start[molecule + 1]):
                    equal += current[other] == current[atom]
                hashes[atom, radius], weights[atom, radius] = current[atom] >> np.uint64(33), _SHARES[equal]
        around[:] = 0
        for bond in range(len(bond_atoms)):
            for end in range(2):
                neighbour = current[bond_atoms[bond, 1 - end]]
                around[bond_atoms[bond, end]] += scramble(neighbour + np.uint64(bond_order[bond]))
        for atom in range(atoms):
            current[atom] = scramble(scramble(current[atom]) ^ around[atom])
    return hashes, weights


@njit(cache=True, nogil=True)
def distances_and_shells(
    atom_start: Integers, neighbour_start: Integers, neighbour: Integers, classes: Integers, largest: int
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Each atom's distance in bonds to its molecule's atoms, and their number by distance and class."""
    distances = np.full((len(classes), largest), FAR, np.uint8)
    shells = np.zeros((len(classes), SHELL_FEATURES), np.uint8)
    queue = np.empty(largest, np.int32)
    for molecule in range(len(atom_start) - 1):
        first = atom_start[molecule]
        for origin in range(first, atom_start[molecule + 1]):
            distances[origin, origin - first], queue[0], head, tail = 0, origin, 0, 1
            while head < tail:
                atom, head = queue[head], head + 1
                steps = distances[origin, atom - first] + 1
                for slot in range(neighbour_start[atom], neighbour_start[atom + 1]):
                    other = neighbour[slot]
                    if distances[origin, other - first] == FAR:
                        distances[origin, other - first], queue[tail], tail = steps, other, tail + 1
                        if steps <= SHELL_DEPTH:
                            shells[origin, classes[other] * SHELL_DEPTH + steps - 1] += 1
    return distances, shells
