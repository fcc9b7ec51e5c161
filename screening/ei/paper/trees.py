"""The compiled loops of `members.Forest` and `members.Boosted`.

Indices are unsigned where it matters, which spares numba its test for negative ones.
"""

import numpy as np
from numba import njit, uint32

# The threshold of a split that only fills a tree out: no feature reaches it.
NEVER = np.iinfo(np.int16).max


@njit(cache=True)
def mean_spectrum(leaves: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
    total = np.zeros((leaves.shape[1], spectrum.shape[1]), np.float32)
    for reached in leaves:
        for molecule in range(len(reached)):
            leaf, out = spectrum[reached[molecule]], total[molecule]
            area = 0
            for mz in range(len(leaf)):
                area += leaf[mz]
            share = np.float32(1 / (max(area, 1) * len(leaves)))
            for mz in range(len(leaf)):
                out[mz] += share * np.float32(leaf[mz])
    return total


@njit(cache=True)
def boosted(
    features: np.ndarray,
    wanted: np.ndarray,
    base: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    leaf: np.ndarray,
    depth: int,
) -> np.ndarray:
    """All molecules descend a tree together, so that no step waits for the one before."""
    total = np.zeros(wanted.shape, np.float32)
    flat, width = features.ravel(), features.shape[1]
    splits = uint32(feature.shape[2])
    node, sums = np.empty(len(features), np.uint32), np.empty(len(features), np.float32)
    starts = np.empty(len(features), np.uint32)
    for mz in range(len(base)):
        count = 0
        for molecule in range(len(features)):
            if wanted[molecule, mz]:
                starts[count], sums[count] = molecule * width, base[mz]
                count += 1
        for tree in range(feature.shape[1]):
            columns, limits, values = feature[mz, tree], threshold[mz, tree], leaf[mz, tree]
            for index in range(count):
                node[index] = 0
            for _ in range(depth):
                for index in range(count):
                    at = node[index]
                    above = flat[uint32(starts[index] + columns[at])] >= limits[at]
                    node[index] = 2 * at + 1 + above
            for index in range(count):
                sums[index] += values[uint32(node[index] - splits)]
        for index in range(count):
            total[starts[index] // width, mz] = sums[index]
    return total
