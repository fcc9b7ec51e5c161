"""What each atom sees: the kinds of atom in its molecule, weighted by how many bonds away they are.

A charge feels polar and polarizable groups well beyond the three or four bonds that message passing reaches, and their
effects nearly add. So the first layer of the network is a sum over pairs of atoms, which is also cheap.
"""

from itertools import accumulate
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER, ELEMENTS
from screening.chem.graphs import Graphs

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

REACH = 10
# How many values each property of an atom has. All but the first two are told apart by element.
_SIZES = [12, 5, *(len(ELEMENTS) * size for size in (1, 4, 4, 5, 3, 4, 2))]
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
# A path adds to three shells at most. These are they, and their weights, by 2 × distance + flag.
_WHICH = np.argsort(-_WEIGHTS, axis=2, kind="stable")[..., :3].reshape(-1, 3).astype(np.uint32)
_SHARES = np.take_along_axis(_WEIGHTS.reshape(-1, SHELLS), _WHICH, axis=1)


class Surroundings:
    """Of the atoms of molecules that have only the elements of ELEMENTS."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.unsaturation = np.where(graphs.aromatic, 3, np.clip(graphs.pi_bonds, 0, 2))
        codes = self._codes()
        packed = np.ravel_multi_index(tuple(codes.T), _SIZES)
        _, first, kind = np.unique(packed, return_index=True, return_inverse=True)
        self.codes = codes[first] + _FIRST_CODES  # Of each kind of atom.
        # Unsigned indices spare compiled code its checks for negative ones.
        multiple = graphs.bond_order[graphs.neighbour_bond] > 1
        links = kind * SHELLS, self.unsaturation > 0, graphs.neighbour_start, graphs.neighbour, multiple
        self._links: Any = [array.astype(np.uint32) for array in links]

    def summed(self, vectors: Floats, first: int, last: int) -> Floats:
        """For each of these atoms, the weighted sum of `vectors[kind, shell]` over the atoms that it sees."""
        return _summed(vectors.reshape(-1, vectors.shape[2]), _WHICH, _SHARES, first, last, *self._links)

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
        properties: list[tuple[int, Any]] = [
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
        # The smallest molecules have little to spread a charge over, and each further atom changes much.
        size = np.minimum(np.diff(graphs.atom_start), 5)[graphs.atom_molecule] - 1
        return np.stack([ring, size, *(element * count + value for count, value in properties)], axis=1)


@njit(cache=True, fastmath=True)
def _summed(
    vectors: Floats,
    which: Indices,
    shares: Floats,
    first: int,
    last: int,
    first_row: Indices,
    unsaturated: Indices,
    start: Indices,
    neighbour: Indices,
    multiple: Indices,
) -> Floats:
    """A breadth-first walk from each site. Its tests are arithmetic, since a processor cannot guess their outcomes."""
    sums = np.zeros((last - first, vectors.shape[1]), np.float32)
    seen_from, path = np.full(len(first_row), -1), np.zeros(len(first_row), np.uint32)
    queue = np.empty(len(first_row) + 1, np.uint32)
    # Atoms of one kind in one shell share a vector, which is then added once.
    amounts, held = np.zeros(len(vectors), np.float32), np.zeros(len(vectors) + 4, np.uint32)
    for site in range(first, last):
        queue[0], seen_from[site], path[site] = site, site, 0
        head, tail, filled = 0, 1, 0
        while head < tail:
            atom = queue[np.uint32(head)]
            head += 1
            way = path[atom]
            for place in range(3):
                row = first_row[atom] + which[way, place]
                held[np.uint32(filled)] = row
                filled += (shares[way, place] > 0) & (amounts[row] == 0)
                amounts[row] += shares[way, place]
            if way >= 2 * REACH:
                continue
            onward, passes = (way | 1) + 1, unsaturated[atom] & (way | (way == 2))
            for slot in range(start[atom], start[atom + 1]):
                other = neighbour[slot]
                new = seen_from[other] != site
                queue[np.uint32(tail)], seen_from[other] = other, site
                tail += new
                known = onward if new else path[other]
                path[other] = known | ((known >= onward) & (passes if way else multiple[slot]))
        held[filled : filled + 4] = held[0]
        # Four vectors in one pass. Each amount is used up, so a repeated row adds nothing.
        for place in range(0, filled, 4):
            p, q, r, s = held[place], held[place + 1], held[place + 2], held[place + 3]
            a, amounts[p] = amounts[p], 0
            b, amounts[q] = amounts[q], 0
            c, amounts[r] = amounts[r], 0
            d, amounts[s] = amounts[s], 0
            line = np.uint32(site - first)
            for unit in range(sums.shape[1]):
                sums[line, unit] += (
                    a * vectors[p, unit] + b * vectors[q, unit] + c * vectors[r, unit] + d * vectors[s, unit]
                )
    return sums
