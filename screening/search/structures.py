"""The key under which duplicates and stereoisomers take one place in a hit list."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from screening.search.index import Index

NO_STRUCTURE = 0
_SIEVE = 2**18 - 1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def structure_keys(inchikeys: Sequence[str | None], exact_masses: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each InChIKey's first block and mass; NO_STRUCTURE where there is no InChIKey.

    The mass keeps a labelled standard apart from its unlabelled compound, whose first block is the same.
    """
    blocks = np.array([(key or "")[:14] for key in inchikeys], dtype="S16").view("<u8").reshape(-1, 2)
    keys = np.rint(np.nan_to_num(np.asarray(exact_masses, dtype=float)) * 10).astype(np.uint64)
    for half in blocks.T:
        keys = (keys ^ half) * _MULTIPLIER
        keys ^= keys >> np.uint64(32)
    keys[blocks[:, 0] == 0] = NO_STRUCTURE
    return keys


class Directory(NamedTuple):
    """Rows by their keys, which rise."""

    keys: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, partitions: Iterable[tuple[Index, int]], wanted: np.ndarray | None) -> Self:
        """From each index and its first row. With `wanted`, most rows that have other keys are left out."""
        sieve = np.full(_SIEVE + 1, wanted is None)
        sieve[[] if wanted is None else wanted.view(np.int64) & _SIEVE] = True
        keys, rows = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
        for index, first_row in partitions:
            places = np.flatnonzero(sieve[index.keys.view(np.int64) & _SIEVE] & (index.keys != NO_STRUCTURE))
            keys.append(index.keys[places])
            rows.append(index.offsets[places].astype(np.int64) + first_row)
        order = np.argsort(np.concatenate(keys))
        return cls(np.concatenate(keys)[order], np.concatenate(rows)[order])

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every row that has one of `keys`, in rising order, and before it the place of its key in `keys`."""
        first = self.keys.searchsorted(keys)
        counts = self.keys.searchsorted(keys, "right") - first
        owners = np.repeat(np.arange(len(keys)), counts)
        rows = self.rows[np.arange(len(owners)) + (first + counts - counts.cumsum())[owners]]
        order = rows.argsort()
        return owners[order], rows[order]
