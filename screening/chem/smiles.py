"""Read the atoms and bonds of SMILES that RDKit wrote.

Asking RDKit for them atom by atom costs more than a spectrum does. RDKit's output is a narrow, already valid
grammar, so this reader checks nothing: never give it a user's own text.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.elements import SYMBOLS

# Columns of the atom and bond matrices. `perception` fills those that the text does not state.
ELEMENT, HYDROGENS, CHARGE, AROMATIC, ISOTOPE, CHIRAL, BRACKETED, PARENT = range(8)
RADICALS, DEGREE, VALENCE, HYBRIDIZATION, ATOM_RING, ATOM_COLUMNS = range(8, 14)
BEGIN, END, ORDER, DIRECTED, DONOR, CLOSES_RING, CONJUGATED, STEREO, BOND_RING, BOND_COLUMNS = range(10)

SINGLE, DOUBLE, TRIPLE, AROMATIC_BOND = 1, 2, 3, 4

_ATOMIC_NUMBER = np.zeros((128, 128), np.int8)
for _number, _symbol in enumerate(SYMBOLS):
    for _initial in _symbol[0], _symbol[0].lower():
        _ATOMIC_NUMBER[ord(_initial), ord(_symbol[1]) if _symbol[1:] else 0] = _number

_OPEN, _CLOSE, _BRACKET, _END_BRACKET, _NEWLINE, _DOT, _PERCENT, _AT, _PLUS, _MINUS = b"()[]\n.%@+-"
_EQUALS, _HASH, _COLON, _SLASH, _BACKSLASH, _LEFT, _RIGHT = b"=#:/\\<>"
_ZERO, _NINE, _UPPER_A, _UPPER_Z, _LOWER_A, _LOWER_Z, _H, _L, _R = b"09AZazHlr"
_RING_LABELS = 1024

Text = NDArray[np.uint8]
Matrix = NDArray[np.int32]


@njit(cache=True)
def _number_at(text: Text, at: int, default: int) -> tuple[int, int]:
    start, value = at, 0
    while _ZERO <= text[at] <= _NINE:
        value = value * 10 + text[at] - _ZERO
        at += 1
    return (value if at > start else default), at


@njit(cache=True)
def _read_atom(text: Text, at: int, atom: Matrix) -> int:
    bracketed = text[at] == _BRACKET
    if bracketed:
        atom[BRACKETED] = 1
        atom[ISOTOPE], at = _number_at(text, at + 1, 0)
    first, second = text[at], text[at + 1]
    two_letters = _LOWER_A <= second <= _LOWER_Z if bracketed else second in (_L, _R)
    atom[ELEMENT] = _ATOMIC_NUMBER[first, second if two_letters else 0]
    atom[AROMATIC] = first >= _LOWER_A
    at += 2 if two_letters else 1
    if not bracketed:
        return at
    if text[at] == _AT:
        atom[CHIRAL] = 1
        at += 2 if text[at + 1] == _AT else 1
        if _UPPER_A <= text[at] <= _UPPER_Z and text[at] != _H:  # A class such as @OH12.
            at = _number_at(text, at + 2, 0)[1]
    if text[at] == _H:
        atom[HYDROGENS], at = _number_at(text, at + 1, 1)
    if text[at] in (_PLUS, _MINUS):
        size, after = _number_at(text, at + 1, 1)
        atom[CHARGE] = size if text[at] == _PLUS else -size
        at = after
    while text[at] != _END_BRACKET:
        at += 1
    return at + 1


@njit(cache=True)
def _ring_label(text: Text, at: int) -> tuple[int, int]:
    if text[at] != _PERCENT:
        return int(text[at]) - _ZERO, at + 1
    if text[at + 1] == _OPEN:
        label, at = _number_at(text, at + 2, 0)
        return label % _RING_LABELS, at + 1
    return (int(text[at + 1]) - _ZERO) * 10 + text[at + 2] - _ZERO, at + 3


@njit(cache=True)
def _join(bond: Matrix, atoms: Matrix, begin: int, end: int, symbol: int) -> None:
    bond[BEGIN], bond[END], bond[ORDER] = begin, end, SINGLE
    bond[DIRECTED] = symbol in (_SLASH, _BACKSLASH)
    bond[DONOR] = begin if symbol == _RIGHT else end if symbol == _LEFT else -1
    if symbol == _EQUALS:
        bond[ORDER] = DOUBLE
    elif symbol == _HASH:
        bond[ORDER] = TRIPLE
    elif (symbol in (0, _COLON) or bond[DIRECTED]) and atoms[begin, AROMATIC] and atoms[end, AROMATIC]:
        bond[ORDER] = AROMATIC_BOND


@njit(cache=True)
def read_smiles(text: Text, molecules: int) -> tuple[Matrix, Matrix, Matrix, Matrix]:
    """From newline-ended SMILES: each molecule's first atom and first bond, the atoms and the bonds."""
    atoms = np.zeros((len(text), ATOM_COLUMNS), np.int32)
    bonds = np.zeros((len(text), BOND_COLUMNS), np.int32)
    atom_start, bond_start = np.zeros(molecules + 1, np.int32), np.zeros(molecules + 1, np.int32)
    branches = np.empty(len(text), np.int64)
    ring_atom, ring_symbol = np.full(_RING_LABELS, -1), np.zeros(_RING_LABELS, np.int64)
    at = molecule = atom = bond = depth = symbol = leading_hydrogens = 0
    previous = -1
    while at < len(text):
        character = int(text[at])
        if character == _BRACKET or _UPPER_A <= character <= _UPPER_Z or _LOWER_A <= character <= _LOWER_Z:
            at = _read_atom(text, at, atoms[atom])
            plain_hydrogen = atoms[atom, ELEMENT] == 1 and not (atoms[atom, ISOTOPE] or atoms[atom, CHARGE])
            if plain_hydrogen and (previous >= 0 or text[at] not in (_NEWLINE, _DOT)):
                # RDKit spells out the hydrogen of H2 and one that fixes an imine's geometry.
                if previous >= 0:
                    atoms[previous, HYDROGENS] += 1
                else:
                    leading_hydrogens = 1
                atoms[atom] = 0
            else:
                atoms[atom, HYDROGENS] += leading_hydrogens
                atoms[atom, PARENT] = -1
                if previous >= 0:
                    _join(bonds[bond], atoms, previous, atom, symbol)
                    atoms[atom, PARENT] = bond
                    bond += 1
                previous, leading_hydrogens = atom, 0
                atom += 1
            symbol = 0
        elif _ZERO <= character <= _NINE or character == _PERCENT:
            label, at = _ring_label(text, at)
            if ring_atom[label] < 0:
                ring_atom[label], ring_symbol[label] = previous, symbol
            else:
                if symbol:
                    _join(bonds[bond], atoms, previous, ring_atom[label], symbol)
                else:
                    _join(bonds[bond], atoms, ring_atom[label], previous, ring_symbol[label])
                bonds[bond, CLOSES_RING] = 1
                ring_atom[label] = -1
                bond += 1
            symbol = 0
        else:
            at += 1
            if character == _OPEN:
                branches[depth] = previous
                depth += 1
            elif character == _CLOSE:
                depth -= 1
                previous = branches[depth]
            elif character == _NEWLINE:
                molecule += 1
                atom_start[molecule], bond_start[molecule], previous = atom, bond, -1
            elif character == _DOT:
                previous = -1
            elif symbol != _LEFT:
                symbol = character
    return atom_start, bond_start, atoms[:atom], bonds[:bond]
