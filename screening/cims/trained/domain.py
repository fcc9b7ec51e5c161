"""Whether a compound is like those that a reagent's model was trained on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from screening.chem.descriptors.circular import BINS
from screening.learning.arrays import Arrays

# So many training compounds would themselves be called unlike the others.
_LONELIEST_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Domain(Arrays):
    fingerprints: np.ndarray
    least_similarity: np.ndarray
    masses: np.ndarray  # The lowest and the highest, nominal.
    keys: np.ndarray  # Hashes of the molecules' keys.
    LAYOUT: ClassVar = {
        "fingerprints": ("u1", ("compounds", BINS)),
        "least_similarity": ("f4", (1,)),
        "masses": ("i8", (2,)),
        "keys": ("u8", ("compounds",)),
    }

    @classmethod
    def of(cls, counts: np.ndarray, masses: np.ndarray, keys: Iterable[str]) -> Self:
        """From the training compounds' Morgan counts, nominal masses and keys."""
        similarity = _tanimoto(counts, counts)
        np.fill_diagonal(similarity, 0)
        least = np.quantile(similarity.max(axis=1), [_LONELIEST_SHARE])
        return cls(counts > 0, least, np.array([masses.min(), masses.max()]), _hashes(keys))

    def holds(self, keys: Iterable[str]) -> NDArray[np.bool_]:
        return np.isin(_hashes(keys), self.keys)

    def flags(self, counts: np.ndarray, masses: np.ndarray) -> NDArray[np.object_]:
        flags = np.full(len(counts), None, object)
        flags[_tanimoto(counts, self.fingerprints).max(axis=1) < self.least_similarity] = "no similar training compound"
        flags[masses < self.masses[0]] = "lighter than any training compound"
        flags[masses > self.masses[1]] = "heavier than any training compound"
        return flags


def _hashes(keys: Iterable[str]) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.sha256(key.encode()).digest()[:8] for key in keys), "<u8")


def _tanimoto(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    rows, others = (rows > 0).astype(np.float32), (others > 0).astype(np.float32)
    shared = rows @ others.T
    return shared / (rows.sum(axis=1)[:, None] + others.sum(axis=1) - shared)
