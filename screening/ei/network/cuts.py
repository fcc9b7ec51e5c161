"""The ways to part a molecule in two, and the fragments that one or two partings leave.

A cut is one acyclic bond, or two bonds of a ring. Cut c has the sides 2c (the inner, smaller one) and 2c + 1.
Each molecule's first cut is empty: its inner side has no atoms, so that every fragment is the molecule less
two sides.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import CARBON, COLUMN_OF_ATOMIC_NUMBER, ELEMENTS, HYDROGEN
from screening.chem.graphs import Graphs, Integers
from screening.chem.hashing import scramble

MOST_CUTS = 96
CUT_KINDS = 4
EMPTY, ACYCLIC, RING, AROMATIC_RING = range(CUT_KINDS)
LONGEST_SPAN = 11
SPAN_CODES = 2 + 2 * (LONGEST_SPAN + 1)

_COLUMNS = len(ELEMENTS)
_RING_PENALTY = 6


class Cuts(NamedTuple):
    start: Integers  # Of each molecule's cuts, likeliest first.
    kind: Integers
    bonds: Integers  # Two columns, equal for an acyclic bond.
    atoms: Integers  # [cut, side, bond]
    inner_counts: Integers  # The formula of the inner side.
    inner_size: Integers
    member_cut: Integers  # With the next, the atoms of the inner sides.
    member_atom: Integers
    inner: NDArray[np.bool_]  # [cut, atom of the molecule]


class Fragments(NamedTuple):
    start: Integers
    lost: Integers  # Two sides.
    span: Integers  # A code for the kinds of the cuts and the distance between them.


def find_cuts(graphs: Graphs) -> Cuts:
    weakness = _weakness(graphs.element, graphs.degree, graphs.hydrogens, graphs.bond_atoms, graphs.bond_order)
    column = COLUMN_OF_ATOMIC_NUMBER[graphs.element].astype(np.int32)
    topology = (graphs.neighbour_start, graphs.neighbour, graphs.neighbour_bond)
    arrays = (graphs.bond_atoms, graphs.bond_order, weakness, column, graphs.hydrogens)
    carbons_only = (column[graphs.bond_atoms[:, 0]] == CARBON) & (column[graphs.bond_atoms[:, 1]] == CARBON)
    largest = int(np.diff(graphs.atom_start).max())
    return Cuts(*_find_cuts(graphs.atom_start, graphs.bond_start, topology, *arrays, carbons_only, largest))


@njit(cache=True, nogil=True)
def _weakness(
    element: Integers, degree: Integers, hydrogens: Integers, bond_atoms: Integers, order: Integers
) -> Integers:
    """A rough rank of how readily each bond breaks. It only decides what a large molecule goes without."""
    activated = np.zeros(len(element), np.int32)
    for bond in range(len(order)):
        for end in range(2):
            atom, other = bond_atoms[bond, end], bond_atoms[bond, 1 - end]
            activated[atom] |= (element[atom] != 6) | (element[other] != 6) | (order[bond] > 1)
    weakness = np.zeros(len(order), np.int32)
    last_leaf = np.zeros(len(element), np.int32)
    for bond in range(len(order)):
        weakness[bond] = 3 * (order[bond] == 1)
        for end in range(2):
            atom, other = bond_atoms[bond, end], bond_atoms[bond, 1 - end]
            weakness[bond] += activated[atom] + (degree[atom] > 2)
            if degree[other] == 1:
                # The second and third methyl of a silyl group, say, tell nothing new.
                leaf = element[other] * 8 + hydrogens[other]
                weakness[bond] -= 5 * (last_leaf[atom] == leaf)
                last_leaf[atom] = leaf
    return weakness


@njit(cache=True, nogil=True)
def _spanning_tree(
    first: int, atoms: int, first_bond: int, bond_atoms: Integers, topology: tuple
) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    """For each bond, a label of the cycles through it, and the atoms that hang below it in the tree.

    Acyclic bonds have label 0, and two ring bonds part the molecule exactly if their labels are equal.
    """
    neighbour_start, neighbour, neighbour_bond = topology
    order, parent_bond = np.zeros(atoms, np.int32), np.full(atoms, -1, np.int32)
    label = np.zeros(len(bond_atoms), np.uint64)
    for bond in range(len(label)):
        label[bond] = scramble(bond)
    head, tail = 0, 1
    while head < tail:
        atom, head = order[head] + first, head + 1
        for slot in range(neighbour_start[atom], neighbour_start[atom + 1]):
            other = neighbour[slot] - first
            if other and parent_bond[other] < 0:
                parent_bond[other], order[tail], tail = neighbour_bond[slot] - first_bond, other, tail + 1
    below = np.zeros((len(label), atoms), np.bool_)
    for atom in order[1:tail][::-1]:
        up = parent_bond[atom]
        label[up], below[up, atom] = 0, True
        for slot in range(neighbour_start[atom + first], neighbour_start[atom + first + 1]):
            bond = neighbour_bond[slot] - first_bond
            if bond != up:
                label[up] ^= label[bond]
                for other in range(atoms):
                    below[up, other] |= below[bond, other]
    return label, below


@njit(cache=True, nogil=True)
def _ranked_cuts(
    label: NDArray[np.uint64], order: Integers, weakness: Integers, carbons_only: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Pairs of bonds as the last two digits of a number to the base `bonds`, likeliest first."""
    bonds = len(label)
    ranked, found = np.empty(MOST_CUTS, np.int64), 0
    for one in range(bonds):
        for other in range(one, bonds if label[one] else one + 1):
            if label[one] != label[other] or (label[one] != 0 and one == other):
                continue
            # Benzene rings scramble before they open, so their fragments are left to the subformulas.
            if order[one] == 4 and order[other] == 4 and carbons_only[one] and carbons_only[other]:
                continue
            strength = 32 - weakness[one] - weakness[other] + _RING_PENALTY * (one != other)
            rank, at = (strength * bonds + one) * bonds + other, found
            while at and ranked[at - 1] > rank:
                ranked[at], at = ranked[at - 1], at - 1
            ranked[at], found = rank, min(found + 1, MOST_CUTS - 1)
    return ranked[:found]


@njit(cache=True, nogil=True)
def _find_cuts(
    atom_start: Integers,
    bond_start: Integers,
    topology: tuple,
    bond_atoms: Integers,
    order: Integers,
    weakness: Integers,
    column: Integers,
    hydrogens: Integers,
    carbons_only: NDArray[np.bool_],
    largest: int,
) -> tuple:
    molecules = len(atom_start) - 1
    room = molecules * MOST_CUTS
    start, kind, size = np.zeros(molecules + 1, np.int32), np.zeros(room, np.int32), np.zeros(room, np.int32)
    bonds, ends = np.zeros((room, 2), np.int32), np.zeros((room, 2, 2), np.int32)
    counts, inner = np.zeros((room, _COLUMNS), np.int32), np.zeros((room, largest), np.bool_)
    member_cut = np.empty(len(column) * MOST_CUTS // 2, np.int32)
    member_atom = np.empty_like(member_cut)
    cut = members = 0
    for molecule in range(molecules):
        first, atoms = atom_start[molecule], atom_start[molecule + 1] - atom_start[molecule]
        low, high = bond_start[molecule], bond_start[molecule + 1]
        label, below = _spanning_tree(first, atoms, low, bond_atoms[low:high], topology)
        ends[cut], cut = first, cut + 1
        for pair in _ranked_cuts(label, order[low:high], weakness[low:high], carbons_only[low:high]):
            one, other = pair // (high - low) % (high - low), pair % (high - low)
            inside = 0
            for atom in range(atoms):
                inner[cut, atom] = below[one, atom] ^ (below[other, atom] and one != other)
                inside += inner[cut, atom]
            for atom in range(atoms):
                inner[cut, atom] ^= 2 * inside > atoms
                if inner[cut, atom]:
                    member_cut[members], member_atom[members], members = cut, first + atom, members + 1
                    counts[cut, column[first + atom]] += 1
                    counts[cut, HYDROGEN] += hydrogens[first + atom]
                    size[cut] += 1
            for which, bond in enumerate((low + one, low + other)):
                bonds[cut, which] = bond
                for atom in bond_atoms[bond]:
                    ends[cut, 0 if inner[cut, atom - first] else 1, which] = atom
            aromatic = order[low + one] == 4 or order[low + other] == 4
            kind[cut], cut = ACYCLIC if one == other else AROMATIC_RING if aromatic else RING, cut + 1
        start[molecule + 1] = cut
    memberships = (member_cut[:members], member_atom[:members])
    return (start, kind[:cut], bonds[:cut], ends[:cut], counts[:cut], size[:cut], *memberships, inner[:cut])


@njit(cache=True, nogil=True)
def find_fragments(atom_start: Integers, cuts: Cuts, distances: NDArray[np.uint8], most: int) -> Fragments:
    """The molecule, each side of each cut, then what lies between two cuts, until there are `most`."""
    molecules = len(atom_start) - 1
    room = molecules * max(most, 2 * MOST_CUTS)
    start, lost, span = np.zeros(molecules + 1, np.int32), np.empty((room, 2), np.int32), np.empty(room, np.int32)
    found = 0
    for molecule in range(molecules):
        first, empty, last = atom_start[molecule], cuts.start[molecule], cuts.start[molecule + 1]
        for side in range(2 * empty + 1, 2 * last):
            whole = side == 2 * empty + 1
            lost[found, 0], lost[found, 1], span[found] = 2 * empty, side - whole, not whole
            found += 1
        for one in range(empty + 1, last):
            for other in range(empty + 1, one):
                kinds = cuts.kind[one] + cuts.kind[other]
                if kinds > ACYCLIC + RING or found - start[molecule] >= most:
                    continue
                # Each cut loses the side that the other cut is not on.
                near_one = 0 if cuts.inner[one, cuts.atoms[other, 0, 0] - first] else 1
                near_other = 0 if cuts.inner[other, cuts.atoms[one, 0, 0] - first] else 1
                steps = LONGEST_SPAN
                for atom in cuts.atoms[one, near_one]:
                    for far in cuts.atoms[other, near_other]:
                        steps = min(steps, distances[atom, far - first])
                lost[found, 0], lost[found, 1] = 2 * one + 1 - near_one, 2 * other + 1 - near_other
                span[found], found = 2 + 2 * steps + kinds - 2 * ACYCLIC, found + 1
        start[molecule + 1] = found
    return Fragments(start, lost[:found], span[:found])
