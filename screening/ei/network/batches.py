"""Training examples, and the stream of batches made from them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import MZ_COLUMNS
from screening.chem.graphs import Graphs
from screening.chem.isotopes import PATTERN_WIDTH, fill_pattern
from screening.ei.network.features import Features, conditions, featurise
from screening.ei.network.plan import Shape
from screening.formats.arrays import offsets
from screening.threads import Item, Result, overlapped

PATTERN = 16
_THREADS = min(os.cpu_count() or 1, 6)

# The arrays that say which row of another level a row adds to. Padding adds to that level's last row.
_ADDS_TO = {
    "atom_molecule": "molecule",
    "edge_target": "atom",
    "member_cut": "cut",
    "fragment_formula": "formula",
    "formula_molecule": "molecule",
}


@njit(cache=True, nogil=True)
def _patterns(counts: NDArray[np.uint8]) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The start of each formula's isotope pattern. Deuterium, a part in ten thousand, is left to prediction."""
    first, patterns = np.empty(len(counts), np.int32), np.zeros((len(counts), PATTERN), np.float32)
    pattern = np.empty(PATTERN_WIDTH, np.float32)
    for row in range(len(counts)):
        first[row], length = fill_pattern(counts[row], pattern)
        for peak in range(min(length, PATTERN)):
            patterns[row, peak] = pattern[peak]
    return first, patterns


@njit(cache=True, nogil=True)
def _dense(start: NDArray, mz: NDArray, intensity: NDArray, rows: NDArray) -> NDArray[np.float32]:
    spectra = np.zeros((len(rows), MZ_COLUMNS), np.float32)
    for at, row in enumerate(rows):
        for peak in range(start[row], start[row + 1]):
            spectra[at, mz[peak]] = intensity[peak]
    return spectra


def training_features(smiles: Sequence[str], shape: Shape) -> Features:
    features = featurise(Graphs.from_smiles(smiles), shape)
    features["formula_first"], features["formula_pattern"] = _patterns(features["formula_counts"])
    return features


def level_sizes(features: Features) -> dict[str, int]:
    return {name.partition("_")[0]: len(array) for name, array in features.items()}


def pad(features: Features, capacity: dict[str, int]) -> Features | None:
    """The same batch in arrays of a fixed size, or None if it leaves no spare row in them."""
    if any(size >= capacity[level] for level, size in level_sizes(features).items()):
        return None
    padded = {}
    for name, array in features.items():
        padded[name] = np.empty((capacity[name.partition("_")[0]], *array.shape[1:]), array.dtype)
        padded[name][: len(array)] = array
        padded[name][len(array) :] = capacity[_ADDS_TO[name]] - 1 if name in _ADDS_TO else 0
    return padded


def balanced_batches(rows: NDArray, sizes: NDArray, batch: int, random: np.random.Generator) -> NDArray:
    """A row for each batch, which draws one molecule from each band of size, so that all cost about the same."""
    batch = min(batch, len(rows))
    rows = random.permutation(rows)[: len(rows) // batch * batch]
    bands = rows[np.argsort(sizes[rows], kind="stable")].reshape(batch, -1)
    return random.permuted(bands, axis=1).T


def prefetch(make: Callable[[Item], Result], items: Iterable[Item], device: torch.device) -> Iterator[Result]:
    """`map`, kept a few items ahead by threads if the device leaves the processors free."""
    return map(make, items) if device.type == "cpu" else overlapped(make, items, _THREADS)


@dataclass(frozen=True)
class Examples:
    """Spectra to learn from, measured or predicted by teachers, with an entry for each in every array."""

    smiles: NDArray[np.object_]
    peaks: NDArray[np.int64]  # How many entries of the next two arrays each has.
    mz: NDArray[np.uint16]
    intensity: NDArray[np.float32]
    energy_ev: NDArray[np.float32]
    instrument: NDArray[np.int32]
    scan: NDArray[np.int32]  # The first and the last m/z.
    floor: NDArray[np.float32]  # An unlisted peak may be this strong.
    weight: NDArray[np.float32]
    qualities: NDArray[np.float32]  # What the teachers say of their own spectrum; NaN for a measurement.

    def __len__(self) -> int:
        return len(self.smiles)

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    @cached_property
    def start(self) -> NDArray[np.int64]:
        return offsets(self.peaks)

    def spectra(self, rows: NDArray) -> NDArray[np.float32]:
        return _dense(self.start, self.mz, self.intensity, np.ascontiguousarray(rows))

    def features(self, rows: NDArray, shape: Shape, anonymous: NDArray[np.bool_]) -> Features:
        features = training_features(self.smiles[rows].tolist(), shape)
        return (
            features
            | conditions(self.energy_ev[rows], self.instrument[rows] * ~anonymous)
            | {
                "molecule_spectrum": self.spectra(rows),
                "molecule_scan": self.scan[rows],
                "molecule_floor": self.floor[rows],
                "molecule_weight": self.weight[rows],
                "molecule_qualities": self.qualities[rows],
            }
        )
