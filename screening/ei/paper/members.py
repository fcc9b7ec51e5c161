"""The paper's six regressors as plain arrays, so that predicting needs no learning library.

Each gives sum-normalised intensities for m/z 1 to 300, which may be negative.
Outside `wanted` it may give anything.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from screening.ei.paper import trees
from screening.ei.paper.features import COUNT, HEAVIEST
from screening.learning.arrays import Arrays
from screening.learning.trees import Trees


@dataclass(frozen=True, eq=False)
class Member(Arrays):
    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Base(Member):
    """The mean spectrum, whatever the molecule."""

    spectrum: np.ndarray
    LAYOUT: ClassVar = {"spectrum": ("f4", (HEAVIEST,))}

    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return np.tile(self.spectrum, (len(features), 1))


@dataclass(frozen=True, eq=False)
class Scaled(Member):
    """A member that sees standardised features. Trees split at the same places either way, and need none."""

    mean: np.ndarray
    scale: np.ndarray
    LAYOUT: ClassVar = {"mean": ("f4", (COUNT,)), "scale": ("f4", (COUNT,))}

    def standardised(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean) / self.scale

    def _is_sound(self) -> bool:
        return bool((self.scale > 0).all())


@dataclass(frozen=True, eq=False)
class Ridge(Scaled):
    weight: np.ndarray
    bias: np.ndarray
    LAYOUT: ClassVar = Scaled.LAYOUT | {"weight": ("f4", (HEAVIEST, COUNT)), "bias": ("f4", (HEAVIEST,))}

    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return self.standardised(features) @ self.weight.T + self.bias


@dataclass(frozen=True, eq=False)
class Neighbours(Scaled):
    """k nearest neighbours, weighted by inverse distance, among the averages of small groups of molecules."""

    centre: np.ndarray
    spectrum: np.ndarray
    k: np.ndarray
    LAYOUT: ClassVar = Scaled.LAYOUT | {
        "centre": ("f4", ("groups", COUNT)),
        "spectrum": ("u1", ("groups", HEAVIEST)),
        "k": ("i4", (1,)),
    }

    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        points, centres = self.standardised(features).astype(float), self.centre.astype(float)
        squared = (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
        nearest = np.argpartition(squared, self.k[0] - 1, axis=1)[:, : self.k[0]]
        weights = np.maximum(np.take_along_axis(squared, nearest, 1), 1e-12) ** -0.5
        spectra = self.spectrum[nearest] / self.spectrum[nearest].sum(axis=2, keepdims=True)
        return np.einsum("nk,nkm->nm", weights / weights.sum(axis=1, keepdims=True), spectra)

    def _is_sound(self) -> bool:
        enough_groups = 1 <= self.k[0] <= len(self.centre)
        return bool(super()._is_sound() and enough_groups and self.spectrum.any(axis=1).all())


@dataclass(frozen=True, eq=False)
class Perceptron(Scaled):
    """Two hidden layers with ReLU, and a softmax."""

    weight1: np.ndarray
    bias1: np.ndarray
    weight2: np.ndarray
    bias2: np.ndarray
    weight3: np.ndarray
    bias3: np.ndarray
    LAYOUT: ClassVar = Scaled.LAYOUT | {
        "weight1": ("f2", ("width", COUNT)),
        "bias1": ("f2", ("width",)),
        "weight2": ("f2", ("width", "width")),
        "bias2": ("f2", ("width",)),
        "weight3": ("f2", (HEAVIEST, "width")),
        "bias3": ("f2", (HEAVIEST,)),
    }

    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        hidden = np.maximum(self.standardised(features) @ self.weight1.T + self.bias1, 0)
        hidden = np.maximum(hidden @ self.weight2.T + self.bias2, 0)
        logits = hidden @ self.weight3.T + self.bias3
        # The floor keeps subnormal numbers, which are slow, out of what follows.
        spectra = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -40))
        return spectra / spectra.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Forest(Member, Trees):
    """Each leaf holds a spectrum, with the base peak at 255."""

    spectrum: np.ndarray
    LAYOUT: ClassVar = {
        "root": ("i4", ("trees",)),
        "feature": ("u1", ("nodes",)),
        "threshold": ("i2", ("nodes",)),
        "right": ("i4", ("nodes",)),
        "spectrum": ("u1", ("leaves", HEAVIEST)),
    }

    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return trees.mean_spectrum(self.leaves(features), self.spectrum)

    def _is_sound(self) -> bool:
        return self.stay_within(COUNT, len(self.spectrum))


@dataclass(frozen=True, eq=False)
class Boosted(Member):
    """XGBoost's trees, one for each m/z and round, filled out to full depth and stored level by level."""

    base: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    leaf: np.ndarray
    LAYOUT: ClassVar = {
        "base": ("f4", (HEAVIEST,)),
        "feature": ("u1", (HEAVIEST, "rounds", "splits")),
        "threshold": ("i2", (HEAVIEST, "rounds", "splits")),
        "leaf": ("f2", (HEAVIEST, "rounds", "leaves")),
    }

    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        depth = self.feature.shape[2].bit_length()
        return trees.boosted(features, wanted, self.base, self.feature, self.threshold, self.leaf, depth)

    def _is_sound(self) -> bool:
        splits, leaves = self.feature.shape[2], self.leaf.shape[2]
        return bool(leaves == splits + 1 == 2 ** splits.bit_length() and self.feature.max() < COUNT)


MEMBERS: dict[str, type[Member]] = {
    "base": Base,
    "ridge": Ridge,
    "knn": Neighbours,
    "forest": Forest,
    "xgboost": Boosted,
    "mlp": Perceptron,
}
ENSEMBLE = ("xgboost", "forest", "mlp")
