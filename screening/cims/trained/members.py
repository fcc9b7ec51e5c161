"""The two learners: their settings, and their fitted arrays, which predict without scikit-learn."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import expit

from screening.cims.trained.descriptors import AnyDescriptor, Matrices
from screening.learning.arrays import Arrays
from screening.learning.trees import Trees


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    descriptors: tuple[AnyDescriptor, ...] = Field(min_length=1)

    def features(self, matrices: Matrices, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.hstack([matrices[descriptor][rows] for descriptor in self.descriptors])


class ForestSettings(_Settings):
    learner: Literal["forest"] = "forest"
    extra_random: bool = False  # Thresholds are drawn, not searched (Geurts et al. 2006).
    min_samples_leaf: int = 1
    trees: int = 100
    max_depth: int = 100
    min_samples_split: int = 2


class RidgeSettings(_Settings):
    learner: Literal["ridge"] = "ridge"
    weights: tuple[float, ...] = (1,)  # Each descriptor's part in the squared distance.
    sigma: float = 1  # In units of the root mean square distance between training compounds.
    regularisation: float = 1
    logistic: bool = False  # The output is turned into a probability.

    def features(self, matrices: Matrices, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        blocks = [(descriptor, matrices[descriptor][rows]) for descriptor in self.descriptors]
        return np.hstack([np.arcsinh(block) if descriptor.COMPRESSED else block for descriptor, block in blocks])


AnySettings = Annotated[ForestSettings | RidgeSettings, Field(discriminator="learner")]


@dataclass(frozen=True, eq=False)
class Forest(Arrays, Trees):
    detected: np.ndarray  # The share of each leaf's compounds.
    importance: np.ndarray  # Each feature's share in the fall of impurity.
    LAYOUT: ClassVar = {
        "root": ("i4", ("trees",)),
        "feature": ("i4", ("nodes",)),
        "threshold": ("f4", ("nodes",)),
        "right": ("i4", ("nodes",)),
        "detected": ("f4", ("leaves",)),
        "importance": ("f4", ("features",)),
    }

    @property
    def width(self) -> int:
        return len(self.importance)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.detected[self.leaves(features)].mean(axis=0, dtype=float)

    def _is_sound(self) -> bool:
        return self.stay_within(self.width, len(self.detected)) and 0 <= self.detected.min() <= self.detected.max() <= 1


@dataclass(frozen=True, eq=False)
class Scaling:
    low: np.ndarray
    high: np.ndarray
    scale: np.ndarray

    def scaled(self, features: np.ndarray) -> np.ndarray:
        return features.clip(self.low, self.high) * self.scale


@dataclass(frozen=True, eq=False)
class Ridge(Arrays, Scaling):
    """Gaussian kernel ridge regression. The width of the kernel is part of the scale."""

    support: np.ndarray  # The scaled training compounds.
    coefficient: np.ndarray
    intercept: np.ndarray
    LAYOUT: ClassVar = {
        "low": ("f4", ("features",)),
        "high": ("f4", ("features",)),
        "scale": ("f4", ("features",)),
        "support": ("f4", ("compounds", "features")),
        "coefficient": ("f4", ("compounds",)),
        "intercept": ("f4", (1,)),
    }

    @property
    def width(self) -> int:
        return len(self.scale)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.exp(-squared_distances(self.scaled(features), self.support)) @ self.coefficient + self.intercept


Member = tuple[ForestSettings | RidgeSettings, Forest | Ridge]


def mean_prediction(members: list[Member], matrices: Matrices, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    outputs = [(settings, fitted.predict(settings.features(matrices, rows))) for settings, fitted in members]
    return np.mean([expit(out) if getattr(settings, "logistic", False) else out for settings, out in outputs], axis=0)


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    # Most columns of a fingerprint or a tensor are empty.
    used = others.any(axis=0)
    row_squares = np.einsum("ij,ij->i", rows, rows, dtype=float)
    rows, others = rows[:, used].astype(float), others[:, used].astype(float)
    return (row_squares[:, None] + np.einsum("ij,ij->i", others, others) - 2 * rows @ others.T).clip(0)
