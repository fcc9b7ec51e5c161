"""What each atom sees: the kinds of atom in its molecule, weighted by how many bonds away they are.

A charge feels polar and polarizable groups well beyond the three or four bonds that message passing reaches, and their
effects nearly add. So the first layer of the network is a sum over pairs of atoms, which is also cheap.
"""

from itertools import accumulate

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER, ELEMENTS
from screening.chem.graphs import Graphs, Integers

Floats = NDArray[np.float32]

REACH = 10
# How many values each property of an atom has. All but the first are told apart by element.
_SIZES = [12, *(len(ELEMENTS) * size for size in (1, 4, 4, 5, 3, 4, 2))]
*_FIRST_CODES, CODES = accumulate([0, *_SIZES])


def _shells() -> Floats:
    """The weight of an atom in each shell, by its distance and by whether only unsaturated atoms lie between."""
    distance, unsaturated = np.mgrid[: REACH + 1, :2]
    beyond = distance - 3.0
    weights = [
        distance == 0,
        distance == 1,
        (distance == 1) & (unsaturated == 1),  # Here the flag stands for a multiple or aromatic bond.
        0.7 * (distance == 2),
        0.5 * (distance >= 3) * 0.4**beyond,
        0.3 * (distance >= 4) * np.minimum(0.7 ** (beyond - 2), 1),
        0.6 * unsaturated * (distance >= 2) * (distance % 2 == 0) * 0.85 ** (beyond + 1),
        0.6 * unsaturated * (distance >= 3) * (distance % 2 == 1) * 0.85**beyond,
    ]
    weights_by_path = np.stack(weights, axis=2).astype(np.float32)
    return np.where(weights_by_path < 0.02, np.float32(0), weights_by_path)


_WEIGHTS = _shells()
SHELLS = _WEIGHTS.shape[2]


class Surroundings:
    """Of the atoms of molecules that have only the elements of ELEMENTS."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.unsaturation = np.where(
            graphs.aromatic, 3, np.clip(graphs.valence - graphs.degree - graphs.hydrogens, 0, 2)
        )
        codes = self._codes()
        packed = np.ravel_multi_index(tuple(codes.T), _SIZES)
        _, first, self.kind = np.unique(packed, return_index=True, return_inverse=True)
        self.codes = codes[first] + _FIRST_CODES  # Of each kind of atom.

    def summed(self, vectors: Floats, first: int, last: int) -> Floats:
        """For each of these atoms, the weighted sum of `vectors[kind, shell]` over the atoms that it sees."""
        graphs = self.graphs
        multiple = graphs.bond_order > 1
        links = graphs.neighbour_start, graphs.neighbour, graphs.neighbour_bond, multiple
        return _summed(vectors, self.kind, self.unsaturation > 0, *links, _WEIGHTS, first, last)

    def _codes(self) -> NDArray[np.int64]:
        graphs = self.graphs
        atom, other = np.repeat(np.arange(len(graphs.element)), np.diff(graphs.neighbour_start)), graphs.neighbour

        def neighbours(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
            return np.bincount(atom[flags[other]], minlength=len(graphs.element))

        oxo = (graphs.element == 8) & (graphs.degree == 1) & (graphs.hydrogens == 0)
        oxo_count = neighbours(oxo)
        partner = np.select(
            [neighbours(graphs.element == 8) > oxo_count, neighbours(graphs.element == 7) > 0],
            [1, 2],
            3 * (neighbours(graphs.element > 8) > 0),
        )
        properties = [
            (1, 0),
            (4, np.minimum(graphs.hydrogens, 3)),
            (4, self.unsaturation),
            (5, np.minimum(graphs.degree, 4)),
            (3, np.minimum(oxo_count, 2)),
            (4, partner),
            (2, neighbours(oxo_count > 0) > 0),
        ]
        element = COLUMN_OF_ATOMIC_NUMBER[graphs.element].astype(np.int64)
        ring = np.clip(graphs.atom_ring - 2, 0, 5) * 2 + graphs.aromatic
        return np.stack([ring, *(element * size + value for size, value in properties)], axis=1)


@njit(cache=True, fastmath=True)
def _summed(
    vectors: Floats,
    kind: NDArray[np.intp],
    unsaturated: NDArray[np.bool_],
    start: Integers,
    neighbour: Integers,
    via: Integers,
    multiple: NDArray[np.bool_],
    weights: Floats,
    first: int,
    last: int,
) -> Floats:
    sums = np.zeros((last - first, vectors.shape[2]), np.float32)
    seen_from, distance = np.full(len(kind), -1), np.empty(len(kind), np.int64)
    clear, queue = np.empty(len(kind), np.int64), np.empty(len(kind), np.int64)
    # Atoms of one kind in one shell share a vector, which is then added once.
    amounts, held = np.zeros(vectors.shape[:2], np.float32), np.empty((vectors.size // vectors.shape[2], 2), np.int64)
    for site in range(first, last):
        queue[0], seen_from[site], distance[site], clear[site] = site, site, 0, 0
        head, tail, filled = 0, 1, 0
        while head < tail:
            atom = queue[head]
            head += 1
            for shell in range(weights.shape[2]):
                weight = weights[distance[atom], clear[atom], shell]
                if weight > 0:
                    if amounts[kind[atom], shell] == 0:
                        held[filled, 0], held[filled, 1] = kind[atom], shell
                        filled += 1
                    amounts[kind[atom], shell] += weight
            if distance[atom] == REACH:
                continue
            passes = unsaturated[atom] & ((distance[atom] == 1) | (clear[atom] == 1))
            for slot in range(start[atom], start[atom + 1]):
                other = neighbour[slot]
                if seen_from[other] != site:
                    queue[tail], seen_from[other], distance[other], clear[other] = other, site, distance[atom] + 1, 0
                    tail += 1
                if atom == site:
                    clear[other] = multiple[via[slot]]
                elif passes and distance[other] > distance[atom]:
                    clear[other] = 1
        total = sums[site - first]
        for place in range(filled):
            amount, vector = amounts[held[place, 0], held[place, 1]], vectors[held[place, 0], held[place, 1]]
            amounts[held[place, 0], held[place, 1]] = 0
            for unit in range(len(total)):
                total[unit] += amount * vector[unit]
    return sums
