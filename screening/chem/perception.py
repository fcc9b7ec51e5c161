"""Fill in what a SMILES leaves unsaid, with the same results as RDKit for main-group elements."""

import numpy as np
from numba import njit

from screening.chem.elements import HIGHEST_VALENCE, LOWEST_VALENCE, OUTER_ELECTRONS
from screening.chem.smiles import (
    AROMATIC,
    AROMATIC_BOND,
    ATOM_RING,
    BEGIN,
    BOND_RING,
    BRACKETED,
    CHARGE,
    CLOSES_RING,
    CONJUGATED,
    DEGREE,
    DIRECTED,
    DONOR,
    DOUBLE,
    ELEMENT,
    END,
    HYBRIDIZATION,
    HYDROGENS,
    ORDER,
    PARENT,
    RADICALS,
    SINGLE,
    STEREO,
    VALENCE,
    Matrix,
)

UNSPECIFIED, S, SP, SP2, SP3, SP3D, SP3D2 = range(7)


@njit(cache=True)
def adjacency(atoms: Matrix, bonds: Matrix) -> tuple[Matrix, Matrix, Matrix]:
    """Each atom's first slot, and the neighbour and the bond in each slot. Also counts degrees."""
    for bond in bonds:
        for atom in bond[BEGIN], bond[END]:
            atoms[atom, DEGREE] += 1
    start = np.zeros(len(atoms) + 1, np.int32)
    for atom in range(len(atoms)):
        start[atom + 1] = start[atom] + atoms[atom, DEGREE]
    free = start.copy()
    neighbour, via = np.empty(2 * len(bonds), np.int32), np.empty(2 * len(bonds), np.int32)
    for bond in range(len(bonds)):
        for side in range(2):
            atom = bonds[bond, side]
            neighbour[free[atom]], via[free[atom]] = bonds[bond, 1 - side], bond
            free[atom] += 1
    return start, neighbour, via


@njit(cache=True)
def _usual_valence(element: int, at_least: int) -> int:
    for valence in range(LOWEST_VALENCE[element], HIGHEST_VALENCE[element] + 1, 2):
        if valence >= at_least:
            return valence
    return at_least


@njit(cache=True)
def assign_valences(atoms: Matrix, bonds: Matrix) -> None:
    """Valences, implicit hydrogens and unpaired electrons."""
    for bond in bonds:
        for end in bond[BEGIN], bond[END]:
            if end != bond[DONOR]:
                atoms[end, VALENCE] += 1 if bond[ORDER] == AROMATIC_BOND else bond[ORDER]
    for atom in atoms:
        element, charge = atom[ELEMENT], atom[CHARGE]
        valence = atom[VALENCE] + atom[HYDROGENS]
        isoelectronic = min(max(element - charge, 0), len(LOWEST_VALENCE) - 1)
        if atom[AROMATIC] and _usual_valence(isoelectronic, valence) > valence:
            valence += 1
        outer = OUTER_ELECTRONS[element]
        if not atom[BRACKETED]:
            implicit = _usual_valence(element, valence) - valence
            atom[HYDROGENS] += implicit
            valence += implicit
        elif outer:
            radicals = (2 if element <= 2 else 8) - outer - valence + charge
            if radicals < 0:
                radicals = _usual_valence(element, valence - charge) - valence + charge
            if outer - valence - charge >= 0:
                radicals = min(radicals, outer - valence - charge)
            atom[RADICALS] = radicals
        atom[VALENCE] = valence


@njit(cache=True)
def assign_rings(atoms: Matrix, bonds: Matrix, start: Matrix, neighbour: Matrix, via: Matrix) -> None:
    """The size of the smallest ring through each bond and atom."""
    in_ring = np.zeros(len(bonds), np.bool_)
    for bond in range(len(bonds)):
        if bonds[bond, CLOSES_RING]:
            in_ring[bond] = True
            one, other = bonds[bond, BEGIN], bonds[bond, END]
            while one != other:  # Parents come first in a SMILES, so climbing the later atom meets the other.
                one, other = max(one, other), min(one, other)
                in_ring[atoms[one, PARENT]] = True
                one = bonds[atoms[one, PARENT], BEGIN]
    seen_from, distance = np.full(len(atoms), -1), np.zeros(len(atoms), np.int64)
    queue = np.empty(len(atoms), np.int64)
    for bond in range(len(bonds)):
        if not in_ring[bond]:
            continue
        source, target = bonds[bond, BEGIN], bonds[bond, END]
        queue[0], seen_from[source], distance[source] = source, bond, 0
        head, tail = 0, 1
        while seen_from[target] != bond:
            atom = queue[head]
            head += 1
            for slot in range(start[atom], start[atom + 1]):
                reached = neighbour[slot]
                if via[slot] != bond and in_ring[via[slot]] and seen_from[reached] != bond:
                    queue[tail], seen_from[reached], distance[reached] = reached, bond, distance[atom] + 1
                    tail += 1
        size = bonds[bond, BOND_RING] = distance[target] + 1
        for end in source, target:
            if not 0 < atoms[end, ATOM_RING] < size:
                atoms[end, ATOM_RING] = size


@njit(cache=True)
def _can_conjugate(atom: Matrix) -> bool:
    element, partners = atom[ELEMENT], atom[DEGREE] + atom[HYDROGENS]
    outer, lowest = OUTER_ELECTRONS[element], LOWEST_VALENCE[element]
    if lowest <= 1 or partners > 3 or (atom[CHARGE] == 0 and atom[VALENCE] > lowest):
        return False
    if element > 10 and (outer == 5 or (outer == 6 and partners > 1)):
        return False
    return lowest - partners + max(outer - lowest - atom[CHARGE], 0) - atom[RADICALS] > 0


@njit(cache=True)
def assign_conjugation(atoms: Matrix, bonds: Matrix, start: Matrix, neighbour: Matrix, via: Matrix) -> None:
    for bond in bonds:
        bond[CONJUGATED] = bond[ORDER] == AROMATIC_BOND
    for atom in range(len(atoms)):
        if not _can_conjugate(atoms[atom]):
            continue
        for multiple in range(start[atom], start[atom + 1]):
            if bonds[via[multiple], ORDER] == SINGLE or not _can_conjugate(atoms[neighbour[multiple]]):
                continue
            for other in range(start[atom], start[atom + 1]):
                if other != multiple and _can_conjugate(atoms[neighbour[other]]):
                    bonds[via[multiple], CONJUGATED] = bonds[via[other], CONJUGATED] = 1


@njit(cache=True)
def assign_geometry(atoms: Matrix, bonds: Matrix) -> None:
    """Hybridization, and which double bonds have a stated geometry."""
    conjugated, directed = np.zeros(len(atoms), np.bool_), np.zeros(len(atoms), np.bool_)
    for bond in bonds:
        for end in bond[BEGIN], bond[END]:
            conjugated[end] |= bond[CONJUGATED] != 0
            directed[end] |= bond[DIRECTED] != 0
    for bond in bonds:
        rigid = 0 < bond[BOND_RING] < 8
        bond[STEREO] = bond[ORDER] == DOUBLE and not rigid and directed[bond[BEGIN]] and directed[bond[END]]
    for index, atom in enumerate(atoms):
        outer, partners = OUTER_ELECTRONS[atom[ELEMENT]], atom[DEGREE] + atom[HYDROGENS]
        unshared = outer - atom[VALENCE] - atom[CHARGE]
        radicals = atom[RADICALS] if atom[VALENCE] + outer - atom[CHARGE] < 8 else 0
        orbitals = partners + int((unshared - radicals) / 2) + radicals
        if atom[ELEMENT] == 1 or orbitals <= 1:
            atom[HYBRIDIZATION] = S
        elif orbitals == 4 and partners < 4 and conjugated[index]:
            atom[HYBRIDIZATION] = SP2
        else:
            atom[HYBRIDIZATION] = orbitals if orbitals <= SP3D2 else UNSPECIFIED
