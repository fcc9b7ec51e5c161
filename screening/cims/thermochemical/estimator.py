"""The fitted networks in NumPy: each atom's energy as a site, pooled into the molecule's."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.graphs import Graphs, Integers
from screening.cims.thermochemical.shells import CODES, SHELLS, Floats, Surroundings
from screening.learning.arrays import Arrays

HEAVIEST = 2_000


class Head(NamedTuple):
    """An atom's output x stands for `centre + unit × x`, and a molecule takes a smooth maximum of its atoms' x."""

    centre: float
    unit: float
    softness: float


AFFINITY, ACIDITY, BROMIDE, DIPOLE = range(4)
HEADS = (Head(750, 60, 0.06), Head(1600, -60, 0.06), Head(30, 30, 0.4), Head(0, 2, 0.4))
_CENTRES, _UNITS, _SOFTNESS = np.array(HEADS).T.copy()
_CHUNK = 384  # Atoms whose layers stay in the processor's cache.


class Estimates(NamedTuple):
    values: NDArray[np.float64]  # By molecule, network and head. The acidity of a molecule without hydrogen is NaN.
    acidic_element: NDArray[np.int64]  # The atomic number of the most acidic site.


@dataclass(frozen=True, eq=False)
class Estimator(Arrays):
    LAYOUT: ClassVar = {
        "embedding": ("float16", (CODES, SHELLS, "networks", "width")),
        "hidden": ("float32", ("layers", "networks", "width", "width")),
        "out": ("float32", ("networks", "width", len(HEADS))),
        "bias": ("float32", ("networks", len(HEADS))),
    }
    embedding: Floats
    hidden: Floats
    out: Floats
    bias: Floats

    @property
    def networks(self) -> int:
        return len(self.out)

    def __call__(self, graphs: Graphs) -> Estimates:
        """For closed shells of the known elements."""
        networks, width = self.embedding.shape[2:]
        surroundings, atoms = Surroundings(graphs), len(graphs.element)
        vectors = _kind_vectors(self.embedding.reshape(CODES, -1), surroundings.codes)
        vectors = vectors.reshape(-1, SHELLS, networks * width)
        sites = np.empty((networks, atoms, len(HEADS)), np.float32)
        for first in range(0, atoms, _CHUNK):
            state = surroundings.summed(vectors, first, min(first + _CHUNK, atoms))
            state = state.reshape(-1, networks, width)
            change = np.empty_like(state)
            for layer in self.hidden:
                np.matmul(_hardswish(state).swapaxes(0, 1), layer, out=change.swapaxes(0, 1))
                state += change
            np.matmul(state.swapaxes(0, 1), self.out, out=sites[:, first : first + _CHUNK])
        sites += self.bias[:, None]
        pooled, acidic = _pooled(sites, holds_proton(graphs), graphs.atom_start, _SOFTNESS)
        return Estimates(_CENTRES + _UNITS * pooled, graphs.element[acidic].astype(np.int64))


def holds_proton(graphs: Graphs) -> NDArray[np.bool_]:
    return (graphs.hydrogens > 0) | (graphs.element == 1)


@njit(cache=True, fastmath=True)
def _kind_vectors(embedding: Floats, codes: NDArray[np.int64]) -> Floats:
    vectors = np.zeros((len(codes), embedding.shape[1]), np.float32)
    for kind in range(len(codes)):
        for code in codes[kind]:
            vector, part = vectors[kind], embedding[code]
            for unit in range(len(vector)):
                vector[unit] += part[unit]
    return vectors


@njit(cache=True, fastmath=True)
def _hardswish(state: Floats) -> Floats:
    flat = state.ravel()
    active = np.empty_like(flat)
    for unit in range(len(flat)):
        gate = flat[unit] * np.float32(1 / 6) + np.float32(0.5)
        active[unit] = flat[unit] * min(max(gate, np.float32(0)), np.float32(1))
    return active.reshape(state.shape)


@njit(cache=True)
def _pooled(
    sites: Floats, acidic: NDArray[np.bool_], atom_start: Integers, softness: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    networks, _, heads = sites.shape
    pooled, best = np.full((len(atom_start) - 1, networks, heads), np.nan), atom_start[:-1].astype(np.int64)
    for molecule in range(len(pooled)):
        first, last = atom_start[molecule], atom_start[molecule + 1]
        for network in range(networks):
            for head in range(heads):
                top, total = -np.inf, 0.0
                for atom in range(first, last):
                    if head != ACIDITY or acidic[atom]:
                        top = max(top, sites[network, atom, head])
                for atom in range(first, last):
                    below = (sites[network, atom, head] - top) / softness[head]
                    if (head != ACIDITY or acidic[atom]) and below > -12:
                        total += np.exp(below)
                if total:
                    pooled[molecule, network, head] = top + softness[head] * np.log(total)
        strongest = -np.inf
        for atom in range(first, last):
            strength = sites[:, atom, ACIDITY].sum()
            if acidic[atom] and strength > strongest:
                strongest, best[molecule] = strength, atom
    return pooled, best
