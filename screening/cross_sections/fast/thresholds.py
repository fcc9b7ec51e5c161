"""A small perceptron, which corrects thermochemistry's estimate of an appearance energy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from screening.cross_sections.fast.ion_features import FEATURES, REACTION
from screening.learning.arrays import Arrays
from screening.learning.operations import Array, dropout, rectified

# So many ions keep the hidden layers in the processor's cache.
_CHUNK = 2048


@dataclass(frozen=True, eq=False)
class Perceptron(Arrays):
    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    last: np.ndarray
    last_bias: np.ndarray

    LAYOUT: ClassVar = {
        "first": ("float32", (FEATURES, "width")),
        "first_bias": ("float32", (1, "width")),
        "second": ("float32", ("width", "second width")),
        "second_bias": ("float32", (1, "second width")),
        "last": ("float32", ("second width", 1)),
        "last_bias": ("float32", (1, 1)),
    }

    def above_ionization(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each ion's appearance energy less the ionization energy, in eV."""
        weights = [getattr(self, name) for name in self.LAYOUT]
        parts = [corrections(weights, chunk) for chunk in np.split(features, range(_CHUNK, len(features), _CHUNK))]
        return np.maximum(baseline(features) + np.concatenate(parts), 0)


def baseline(features: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.maximum(features[:, REACTION], 0)


def corrections(weights: Sequence[Array], features: Array, dropped: float = 0) -> Array:
    """Weights with a further first axis are several perceptrons, and give a row each."""
    first, first_bias, second, second_bias, last, last_bias = weights
    hidden = dropout(rectified(features @ first + first_bias), dropped, learning=True)
    return (rectified(hidden @ second + second_bias) @ last + last_bias)[..., 0]
