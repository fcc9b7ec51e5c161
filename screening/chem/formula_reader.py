"""Read many formulas that `formula_text` wrote. As with `smiles`, nothing is checked."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import ELEMENTS

_LOWER_A, _ZERO, _NINE, _SPACE = b"a09 "
_COLUMN = np.full((128, 128), -1, np.int8)  # By a symbol's two letters, where the second may be 0.
for _column, _symbol in enumerate(ELEMENTS):
    _COLUMN[tuple(_symbol.ljust(2, "\0").encode())] = _column


def formula_counts(formulas: Sequence[str]) -> NDArray[np.uint8]:
    """Over ELEMENTS, and up to 255 of each. Other elements are left out."""
    counts = np.zeros((len(formulas), len(ELEMENTS)), np.uint8)
    _read(np.frombuffer(" ".join([*formulas, ""]).encode("ascii"), np.uint8), counts)
    return counts


@njit(cache=True)
def _read(text: NDArray[np.uint8], counts: NDArray[np.uint8]) -> None:
    row = first = second = count = 0
    for character in text:
        if _ZERO <= character <= _NINE:
            count = 10 * count + character - _ZERO
        elif character >= _LOWER_A:
            second = character
        else:  # A capital or a space, which ends the element before it.
            column = _COLUMN[first, second]
            if column >= 0:
                counts[row, column] = min(max(count, 1), 255)
            first, second, count = character, 0, 0
            row += character == _SPACE
