"""For each ion, the likeliest single bond outside a ring whose breaking gives its atoms other than hydrogen."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER, HYDROGEN
from screening.chem.graphs import Graphs, Integers
from screening.cross_sections.fast.thermochemistry import ELEMENT_KEYS

_HEAVY_KEYS = np.where(np.arange(len(ELEMENT_KEYS)) == HYDROGEN, 0, ELEMENT_KEYS)
_END_FEATURES = 12
# Whether a bond matches, the hydrogens gained, those lost, whether none moves, the bond's order, and its two ends.
CLEAVAGE_FEATURES = 5 + 2 * _END_FEATURES
# How much each feature of the end that keeps the charge is taken to ease the cleavage, to choose among matches.
_EASE = np.array([0, 0, 0, 0, -0.5, 0.3, 0, 1.5, 0.8, 0.5, -0.7, 0.3], np.float32)


def cleavage_features(
    graphs: Graphs, molecule: NDArray[np.integer], counts: NDArray[np.integer]
) -> NDArray[np.float32]:
    """Zeros where no bond matches. The ions of one molecule should be adjacent."""
    return _match(
        molecule,
        counts,
        graphs.atom_start,
        graphs.neighbour_start,
        graphs.neighbour,
        np.where(graphs.bond_ring > 0, 0, graphs.bond_order)[graphs.neighbour_bond],
        _HEAVY_KEYS[COLUMN_OF_ATOMIC_NUMBER[graphs.element]],
        graphs.hydrogens.astype(np.int64) + (graphs.element == 1),
        *_ends(graphs),
    )


def _ends(graphs: Graphs) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each atom as the end of a bond, and what it adds to those features of each neighbour."""
    element, unsaturated = graphs.element, graphs.pi_bonds > 0
    nitrogen, chalcogen = element == 7, (element == 8) | (element == 16)
    row = np.searchsorted([10, 18, 36], element)
    halogen = (element == 9) | (element == 17) | (element == 35) | (element == 53)
    own, given = np.zeros((2, len(element), _END_FEATURES), np.float32)
    own[:, 0], own[:, 1], own[:, 2], own[:, 3], own[:, 4] = nitrogen, chalcogen, halogen, row / 2, graphs.aromatic
    own[:, 6] = unsaturated
    given[:, 5], given[:, 7], given[:, 8] = 0.5, nitrogen & ~unsaturated, chalcogen & ~unsaturated
    given[:, 9], given[:, 10], given[:, 11] = unsaturated & ~chalcogen, element == 9, chalcogen & unsaturated
    return own, given


@njit(cache=True, nogil=True)
def _match(
    molecule: NDArray[np.integer],
    counts: NDArray[np.integer],
    atom_start: Integers,
    neighbour_start: Integers,
    neighbour: Integers,
    acyclic_order: Integers,
    keys: NDArray[np.int64],
    hydrogens: NDArray[np.int64],
    own: NDArray[np.float32],
    given: NDArray[np.float32],
) -> NDArray[np.float32]:
    # Each atom hangs on an earlier one, and comes to hold the key and the hydrogens of all that hangs on it.
    parent, order = np.arange(len(keys)), np.zeros(len(keys), np.int32)
    for atom in range(len(keys) - 1, -1, -1):
        for slot in range(neighbour_start[atom], neighbour_start[atom + 1]):
            for feature in range(_END_FEATURES):
                own[atom, feature] += given[neighbour[slot], feature]
            if neighbour[slot] < atom:
                parent[atom], order[atom] = neighbour[slot], acyclic_order[slot]
        if parent[atom] != atom:
            keys[parent[atom]] += keys[atom]
            hydrogens[parent[atom]] += hydrogens[atom]

    features = np.zeros((len(molecule), CLEAVAGE_FEATURES), np.float32)
    for ion in range(len(molecule)):
        root, key, least, out = atom_start[molecule[ion]], 0, np.inf, features[ion]
        for column in range(len(_HEAVY_KEYS)):
            key += counts[ion, column] * _HEAVY_KEYS[column]
        rest = keys[root] - key
        for atom in range(root + 1, atom_start[molecule[ion] + 1]):
            if (keys[atom] != key and keys[atom] != rest) or not order[atom]:
                continue
            for kept, lost, side, side_hydrogens in (
                (atom, parent[atom], key, hydrogens[atom]),
                (parent[atom], atom, rest, hydrogens[root] - hydrogens[atom]),
            ):
                shift = counts[ion, HYDROGEN] - side_hydrogens
                cost = 1.0 * abs(shift) + 2 * order[atom]
                for feature in range(_END_FEATURES):
                    cost -= _EASE[feature] * (own[kept, feature] - given[lost, feature])
                if keys[atom] == side and cost < least:
                    least = cost
                    out[0], out[1], out[2] = 1, min(max(shift, 0), 3), min(max(-shift, 0), 4) / 2
                    out[3], out[4] = shift == 0, order[atom] - 1
                    for feature in range(_END_FEATURES):
                        out[5 + feature] = own[kept, feature] - given[lost, feature]
                        out[5 + _END_FEATURES + feature] = own[lost, feature] - given[kept, feature]
    return features
