"""Natural isotope patterns at unit mass."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import ISOTOPES, MZ_COLUMNS

PATTERN_WIDTH = 32
MOST_ATOMS = 255
NEGLIGIBLE = 1e-6


def _element_patterns() -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
    """For n atoms of each element: the first nominal mass, the length and the pattern."""
    shape = (len(ISOTOPES), MOST_ATOMS + 1)
    first, length = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    patterns = np.zeros((*shape, PATTERN_WIDTH), np.float32)
    for element, isotopes in enumerate(ISOTOPES.values()):
        masses, abundances = np.array(isotopes).T
        numbers = np.rint(masses).astype(np.int64)
        one_atom = np.bincount(numbers - numbers[0], abundances)
        pattern = np.ones(1)
        for count in range(min(MOST_ATOMS, MZ_COLUMNS // numbers[0]) + 1):
            kept = np.flatnonzero(pattern > NEGLIGIBLE)
            peaks = pattern[kept[0] : kept[-1] + 1][:PATTERN_WIDTH]
            first[element, count], length[element, count] = count * numbers[0] + kept[0], len(peaks)
            patterns[element, count, : len(peaks)] = peaks
            pattern = np.convolve(pattern, one_atom)
    return first, length, patterns


_FIRST, _LENGTH, _PATTERNS = _element_patterns()


@njit(cache=True)
def fill_pattern(counts: NDArray[np.integer], pattern: NDArray[np.float32]) -> tuple[int, int]:
    """Write one formula's pattern, summing to 1, into `pattern`. Return its first nominal mass and length.

    The formula must weigh less than MZ_COLUMNS. Entries of `pattern` past the length are left undefined.
    """
    first, length = 0, 1
    pattern[0] = 1.0
    for element in range(len(counts)):
        count = counts[element]
        first += _FIRST[element, count]
        width = _LENGTH[element, count]
        if width <= 1:
            continue
        grown = min(length + width - 1, PATTERN_WIDTH)
        # Convolving from the top down needs no second buffer.
        for peak in range(grown - 1, -1, -1):
            total = np.float32(0.0)
            for shift in range(max(0, peak - length + 1), min(width, peak + 1)):
                total += pattern[peak - shift] * _PATTERNS[element, count, shift]
            pattern[peak] = total
        length = grown
        while length > 1 and pattern[length - 1] < NEGLIGIBLE:
            length -= 1
    return first, length
