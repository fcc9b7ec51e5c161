"""scikit-learn's forests as plain arrays, which predict without it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit


@dataclass(frozen=True, eq=False)
class Trees:
    """A node sends a row to `right` if its feature reaches the threshold, and else to the next node.

    At a leaf, `right` is ~number. Leaves are numbered through the whole forest, in the order of their nodes.
    """

    root: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, estimators: Sequence[Any]) -> Self:
        """From fitted trees that were grown depth first, as they are without `max_leaf_nodes`."""
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        root = np.cumsum([0, *sizes[:-1]])
        feature, limit, child = (of_nodes(estimators, name) for name in ("feature", "threshold", "children_right"))
        right = np.where(child < 0, ~(np.cumsum(child < 0) - 1), np.repeat(root, sizes) + child)
        # scikit-learn goes left where a float32 feature is at most a float64 limit.
        nearest = limit.astype(np.float32)
        threshold = np.where(nearest > limit, nearest, np.nextafter(nearest, np.float32(np.inf)))
        return cls(root.astype(np.int32), feature.clip(0).astype(np.int32), threshold, right.astype(np.int32))

    def leaves(self, features: np.ndarray) -> np.ndarray:
        """The leaf that each row reaches, with one line for each tree."""
        return _walk(features, self.root, self.feature, self.threshold, self.right)

    def stay_within(self, features: int, leaves: int) -> bool:
        """Whether every walk ends, and uses only so many features and leaves."""
        nodes = len(self.right)
        forward = (self.right > np.arange(nodes)) & (self.right < nodes)
        leaf = (self.right < 0) & (~self.right < leaves)
        roots_inside = self.root.min() >= 0 and self.root.max() < nodes
        features_inside = self.feature.min() >= 0 and self.feature.max() < features
        return bool(roots_inside and features_inside and (forward | leaf).all())


def of_nodes(estimators: Sequence[Any], name: str) -> np.ndarray:
    """One of scikit-learn's arrays over nodes, through the whole forest."""
    return np.concatenate([getattr(estimator.tree_, name) for estimator in estimators])


@njit(cache=True)
def _walk(
    features: np.ndarray, root: np.ndarray, feature: np.ndarray, threshold: np.ndarray, right: np.ndarray
) -> np.ndarray:
    leaves = np.empty((len(root), len(features)), np.int32)
    for tree, first in enumerate(root):
        for row in range(len(features)):
            node = first
            while right[node] >= 0:
                node = right[node] if features[row, feature[node]] >= threshold[node] else node + 1
            leaves[tree, row] = ~right[node]
    return leaves
