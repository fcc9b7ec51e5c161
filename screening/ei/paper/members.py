"""The paper's six regressors as plain arrays, so that predicting needs no learning library.

Each gives sum-normalised intensities for m/z 1 to 300, which may be negative.
Outside `wanted` it may give anything.
"""

import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from screening.ei.paper import trees
from screening.ei.paper.features import COUNT, HEAVIEST
from screening.errors import ScreeningError


@dataclass(frozen=True, eq=False)
class Member:
    # Each array's type and shape. A word is a size that must be the same wherever it stands.
    LAYOUT: ClassVar[dict[str, tuple[str, tuple[int | str, ...]]]]

    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).astype(dtype) for name, (dtype, _) in self.LAYOUT.items()}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                arrays = {field.name: stored[field.name] for field in fields(cls)}
            if cls._has_layout(arrays):
                member = cls(**{name: _widened(array) for name, array in arrays.items()})
                if member._is_sound():
                    return member
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
            pass
        raise ScreeningError(f"{path} is damaged: copy it again, or train the model again.")

    @classmethod
    def _has_layout(cls, arrays: dict[str, np.ndarray]) -> bool:
        sizes: dict[str, int] = {}
        for name, (dtype, shape) in cls.LAYOUT.items():
            array = arrays[name]
            if array.dtype != dtype or not array.size or not np.isfinite(array).all():
                return False
            for size, actual in zip(shape, array.shape, strict=True):
                if actual != (sizes.setdefault(size, actual) if isinstance(size, str) else size):
                    return False
        return True

    def _is_sound(self) -> bool:
        """Whether every index is in range. Compiled code does not check them."""
        return True


def _widened(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else None)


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
class Forest(Member):
    """A node sends a molecule to `right` if its feature reaches the threshold, and else to the next node.

    At a leaf, `right` is ~row, where row holds its spectrum with the base peak at 255.
    """

    root: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    right: np.ndarray
    spectrum: np.ndarray
    LAYOUT: ClassVar = {
        "root": ("i4", ("trees",)),
        "feature": ("u1", ("nodes",)),
        "threshold": ("i2", ("nodes",)),
        "right": ("i4", ("nodes",)),
        "spectrum": ("u1", ("leaves", HEAVIEST)),
    }

    def predict(self, features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return trees.forest(features, self.root, self.feature, self.threshold, self.right, self.spectrum)

    def _is_sound(self) -> bool:
        nodes = len(self.right)
        forward = (self.right > np.arange(nodes)) & (self.right < nodes)
        leaf = (self.right < 0) & (~self.right < len(self.spectrum))
        roots_inside = self.root.min() >= 0 and self.root.max() < nodes
        return bool(roots_inside and (forward | leaf).all() and self.feature.max() < COUNT)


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
