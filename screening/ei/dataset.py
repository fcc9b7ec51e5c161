"""Measured spectra with their structures, as flat arrays, and their division by molecule."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from screening.chem.formulas import MZ_COLUMNS
from screening.errors import ScreeningError
from screening.formats.spectra.batch import offsets

TRAINING_KEYS = "training_keys.npy"


@dataclass(frozen=True)
class Dataset:
    """One row of `records` for each spectrum, whose peaks are `start[row]:start[row + 1]`.

    The columns of `records` are name, smiles (canonical), key (the InChIKey's first block), nominal_mass,
    energy_ev, first_mz and last_mz (the range in which a missing peak means zero), source, instrument and
    derivative (a label such as "2TMS" where the structure was recovered from its parent's).
    """

    records: pd.DataFrame
    start: np.ndarray
    mz: np.ndarray  # uint16, nominal, ascending
    intensity: np.ndarray  # float32, base peak 1

    def __len__(self) -> int:
        return len(self.records)

    @classmethod
    def from_dense(cls, records: pd.DataFrame, spectra: np.ndarray) -> "Dataset":
        rows, mz = np.nonzero(spectra > 0)
        start = np.searchsorted(rows, np.arange(len(spectra) + 1))
        return cls(records, start, mz.astype(np.uint16), spectra[rows, mz].astype(np.float32))

    @classmethod
    def concat(cls, parts: list["Dataset"]) -> "Dataset":
        return cls(
            pd.concat([part.records for part in parts], ignore_index=True),
            offsets(np.concatenate([np.diff(part.start) for part in parts])),
            np.concatenate([part.mz for part in parts]),
            np.concatenate([part.intensity for part in parts]),
        )

    def blocks(self, size: int = 4096) -> Iterator["Dataset"]:
        """Consecutive parts, small enough to make dense."""
        for first in range(0, len(self), size):
            yield self.take(np.arange(first, min(first + size, len(self))))

    def take(self, rows: np.ndarray) -> "Dataset":
        """The records at these positions, or under this mask."""
        rows = np.arange(len(self))[np.asarray(rows)]
        start, peaks = self._peaks_of(rows)
        records = self.records.iloc[rows].reset_index(drop=True)
        return Dataset(records, start, self.mz[peaks], self.intensity[peaks])

    def dense(self, rows: np.ndarray | None = None, width: int = MZ_COLUMNS) -> np.ndarray:
        """Spectra as float32 rows whose column is the nominal m/z."""
        rows = np.arange(len(self)) if rows is None else np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        start, peaks = self._peaks_of(rows)
        owner = np.repeat(np.arange(len(rows)), np.diff(start))
        inside = self.mz[peaks] < width
        spectra = np.zeros((len(rows), width), np.float32)
        spectra[owner[inside], self.mz[peaks[inside]]] = self.intensity[peaks[inside]]
        return spectra

    def folds(self, count: int, seed: int = 0) -> np.ndarray:
        """A fold number for each record. It depends on the molecule alone, so replicates stay together."""
        return (hash_keys(self.records["key"], seed) % np.uint64(count)).astype(np.int64)

    def replicate_weights(self) -> np.ndarray:
        """Weights under which each molecule counts once, however often it was measured."""
        return (1 / self.records.groupby("key")["key"].transform("size")).to_numpy(np.float32)

    def _peaks_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = self.start[rows + 1] - self.start[rows]
        start = offsets(sizes)
        return start, np.repeat(self.start[rows] - start[:-1], sizes) + np.arange(start[-1])


def hash_keys(keys: Iterable[str], seed: int = 0) -> np.ndarray:
    digests = (hashlib.blake2b(f"{seed}:{key}".encode(), digest_size=8).digest() for key in keys)
    return np.frombuffer(b"".join(digests), "<u8")


def write_training_keys(folder: Path, keys: Iterable[str], inherited_from: Path | None = None) -> None:
    """Record which molecules a model has seen, as hashes, so that the list itself is not passed on."""
    hashes = hash_keys(keys)
    if inherited_from is not None and (earlier := read_training_keys(inherited_from)) is not None:
        hashes = np.concatenate([hashes, earlier])
    np.save(folder / TRAINING_KEYS, np.unique(hashes))


def read_training_keys(folder: Path) -> np.ndarray | None:
    """The hashes of the molecules that a model has seen, or None if it does not say."""
    path = folder / TRAINING_KEYS
    if not path.exists():
        return None
    try:
        return np.load(path, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise ScreeningError(f"{path} is damaged; restore it or train the model again.") from error
