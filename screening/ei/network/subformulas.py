"""The heavy-atom formulas that a molecule's ions may have, each with a window of hydrogen counts.

The fragments' formulas come first. The rest, which rearrangements and further losses reach, follow in order of
how many atoms they lack from one of those, so that a limit drops the least likely.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import CARBON, ELEMENTS, HYDROGEN, MASS_NUMBERS
from screening.chem.graphs import Integers
from screening.chem.hashing import scramble
from screening.ei.network.cuts import Cuts, Fragments

WINDOW = 16  # Hydrogen counts for each formula. Slot j holds `fewest + j`.
SHIFTS = 12  # A fragment may gain up to MOST_GAINED hydrogens, or lose up to eight.
MOST_GAINED = 3
RELATIVES = 8
SATURATIONS = 24
CODE_COLUMNS = 17
# Where the rows of each code begin: the formula's elements, the loss's, the window's drop below saturation, the
# hydrogens lost, and the atoms lacking from a fragment.
_KEPT, _LOST, _DROP, _HYDROGENS_LOST, _LACKING, FORMULA_CODES = accumulate([0, 168, 168, SATURATIONS, 64, 4])

_B, _BR, _CL, _F, _I, _N, _O, _P, _S, _SI = range(2, len(ELEMENTS))
_COLUMNS = len(ELEMENTS)
_SLOTS = 2048
_CARBON_LADDER = 12
_SALTS = scramble.py_func(np.arange(_COLUMNS))


class Subformulas(NamedTuple):
    start: Integers
    counts: NDArray[np.uint8]  # Without hydrogen.
    masses: NDArray[np.int16]  # The nominal mass of each slot's ion, or 0 if there can be none.
    fewest: Integers  # The hydrogens of slot 0, which may be negative.
    saturated: Integers  # The hydrogens of the saturated neutral molecule.
    codes: NDArray[np.int16]
    hashes: Integers  # Of the formula and of the loss.
    relatives: Integers  # Formulas one small loss away, and the complement; itself where there is none.
    of_fragment: Integers
    fragment_hydrogens: Integers


@njit(cache=True, nogil=True, inline="always")
def _slot(table: Integers, keys: NDArray[np.int64], key: int) -> int:
    """Where the key is, or belongs, in an open hash table of formula rows."""
    slot = (key * 0x2545F4914F6CDD1D >> 40) & (_SLOTS - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@njit(cache=True, nogil=True, inline="always")
def _fill_codes(codes: NDArray[np.int16], row: int, at: int, base: int, counts: NDArray[np.int64]) -> None:
    codes[row, at] = base + min(counts[CARBON], 47)
    codes[row, at + 1] = base + 48 + min(counts[_N], 7)
    codes[row, at + 2] = base + 56 + min(counts[_O], 15)
    codes[row, at + 3] = base + 72 + min(counts[_S], 3) * 4 + min(counts[_P], 3)
    codes[row, at + 4] = base + 88 + min(counts[_SI], 7) * 2 + min(counts[_B], 1)
    codes[row, at + 5] = base + 104 + min(counts[_F], 15)
    codes[row, at + 6] = base + 120 + min(counts[_CL], 5) * 8 + min(counts[_BR], 3) * 2 + min(counts[_I], 1)


@njit(cache=True, nogil=True)
def find_subformulas(
    totals: NDArray[np.int64], valences: NDArray[np.int64], cuts: Cuts, fragments: Fragments, limit: int
) -> Subformulas:
    """At most `limit` formulas for each molecule, but all those of its fragments."""
    molecules, pieces = len(totals), len(fragments.span)
    room = molecules * (limit + _CARBON_LADDER + 1) + pieces
    start = np.zeros(molecules + 1, np.int32)
    keys, counts = np.empty(room, np.int64), np.empty((room, _COLUMNS), np.uint8)
    richest, saturated, lacking = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    of_fragment, hydrogens = np.empty(pieces, np.int32), np.empty(pieces, np.int32)
    relatives = np.empty((room, RELATIVES), np.int32)
    table, place = np.empty(_SLOTS, np.int32), np.zeros(_COLUMNS, np.int64)
    side_counts, side_key = np.empty((len(cuts.kind) * 2, _COLUMNS), np.int32), np.zeros(len(cuts.kind) * 2, np.int64)
    row = 0
    for molecule in range(molecules):
        total, first = totals[molecule], row
        # A formula's key is its counts as digits. Two spare values a digit keep a neighbour's key from aliasing.
        value, whole = 1, 0
        for column in range(_COLUMNS):
            place[column] = 0 if column == HYDROGEN else value
            whole += place[column] * total[column]
            value *= 1 if column == HYDROGEN else total[column] + 3
        for cut in range(cuts.start[molecule], cuts.start[molecule + 1]):
            for column in range(_COLUMNS):
                side_counts[2 * cut, column] = cuts.inner_counts[cut, column]
                side_counts[2 * cut + 1, column] = total[column] - cuts.inner_counts[cut, column]
                side_key[2 * cut] += place[column] * cuts.inner_counts[cut, column]
            side_key[2 * cut + 1] = whole - side_key[2 * cut]

        table[:] = -1
        for piece in range(fragments.start[molecule], fragments.start[molecule + 1]):
            one, other = fragments.lost[piece, 0], fragments.lost[piece, 1]
            key = whole - side_key[one] - side_key[other]
            slot = _slot(table, keys, key)
            if table[slot] < 0:
                table[slot], keys[row], richest[row], saturated[row], lacking[row] = row, key, 0, 2, 0
                for column in range(_COLUMNS):
                    count = total[column] - side_counts[one, column] - side_counts[other, column]
                    counts[row, column] = 0 if column == HYDROGEN else count
                    saturated[row] += counts[row, column] * (valences[molecule, column] - 2)
                row += 1
            of_fragment[piece] = table[slot]
            hydrogens[piece] = total[HYDROGEN] - side_counts[one, HYDROGEN] - side_counts[other, HYDROGEN]
            richest[table[slot]] = max(richest[table[slot]], hydrogens[piece])

        # Bare hydrogen and the small hydrocarbon ions turn up whatever the structure.
        for carbons in range(min(total[CARBON], _CARBON_LADDER) + 1):
            slot = _slot(table, keys, carbons)
            if table[slot] < 0:
                table[slot], keys[row], richest[row], lacking[row] = row, carbons, carbons, 2
                counts[row], saturated[row] = 0, 2 * carbons + 2
                counts[row, CARBON], row = carbons, row + 1

        parent = first
        while parent < row and row - first < limit:
            for column in range(_COLUMNS):
                bonds = saturated[parent] + 2 - valences[molecule, column]
                if counts[parent, column] == 0 or bonds < 0 or row - first >= limit:
                    continue
                key = keys[parent] - place[column]
                slot = _slot(table, keys, key)
                if table[slot] < 0:
                    table[slot], keys[row], saturated[row] = row, key, bonds
                    richest[row], lacking[row] = richest[parent] - (column == CARBON), lacking[parent] + 1
                    for element in range(_COLUMNS):
                        counts[row, element] = counts[parent, element] - (element == column)
                    row += 1
            parent += 1

        halogen = place[_CL if total[_CL] else _BR if total[_BR] else _F if total[_F] else _S]
        steps = (1, 2, place[_O], 1 + place[_O], 1 + place[_N], halogen, -1)
        for formula in range(first, row):
            for relative in range(RELATIVES):
                key = keys[formula] + steps[relative] if relative < len(steps) else whole - keys[formula]
                found = table[_slot(table, keys, key)]
                relatives[formula, relative] = formula if found < 0 else found
        start[molecule + 1] = row

    masses, fewest, codes, hashes = _describe(start, totals, counts, richest, saturated, lacking)
    return Subformulas(
        start, counts[:row], masses, fewest, saturated[:row], codes, hashes, relatives[:row], of_fragment, hydrogens
    )


@njit(cache=True, nogil=True)
def _describe(
    start: Integers,
    totals: NDArray[np.int64],
    counts: NDArray[np.uint8],
    richest: Integers,
    saturated: Integers,
    lacking: Integers,
) -> tuple[NDArray[np.int16], Integers, NDArray[np.int16], Integers]:
    rows = start[-1]
    masses, fewest = np.empty((rows, WINDOW), np.int16), np.empty(rows, np.int32)
    codes, hashes = np.empty((rows, CODE_COLUMNS), np.int16), np.empty((rows, 2), np.int32)
    kept, lost = np.zeros(_COLUMNS, np.int64), np.zeros(_COLUMNS, np.int64)
    for molecule in range(len(totals)):
        hydrogens = totals[molecule, HYDROGEN]
        for row in range(start[molecule], start[molecule + 1]):
            weight, atoms, kept_hash, lost_hash = 0, 0, np.uint64(0), np.uint64(1)
            for column in range(_COLUMNS):
                if column != HYDROGEN:
                    kept[column], lost[column] = counts[row, column], totals[molecule, column] - counts[row, column]
                    weight, atoms = weight + kept[column] * MASS_NUMBERS[column], atoms + kept[column]
                    kept_hash += _SALTS[column] * np.uint64(kept[column])
                    lost_hash += _SALTS[column] * np.uint64(lost[column])
            hashes[row, 0], hashes[row, 1] = scramble(kept_hash) >> np.uint64(33), scramble(lost_hash) >> np.uint64(33)
            # A heteroatom can take a proton beyond saturation, as in H3O+.
            allowed = saturated[row] + (atoms > kept[CARBON])
            most = min(hydrogens, max(allowed, richest[row] if lacking[row] == 0 else 0))
            # The window drops in steps of two, so that a slot always means odd or always even electrons.
            top = max(min(richest[row] + MOST_GAINED, hydrogens), WINDOW - 2)
            drop = max(saturated[row] + 1 - top, 0) // 2
            fewest[row] = saturated[row] + 1 - 2 * drop - (WINDOW - 1)
            for slot in range(WINDOW):
                masses[row, slot] = (weight + fewest[row] + slot) * (0 <= fewest[row] + slot <= most)
            _fill_codes(codes, row, 0, _KEPT, kept)
            _fill_codes(codes, row, 7, _LOST, lost)
            codes[row, 14] = _DROP + min(drop, SATURATIONS - 1)
            codes[row, 15] = _HYDROGENS_LOST + min(max(hydrogens - fewest[row], 0), 63)
            codes[row, 16] = _LACKING + min(lacking[row], 3)
    return masses, fewest, codes, hashes
