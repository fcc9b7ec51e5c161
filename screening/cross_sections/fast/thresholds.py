"""A few small perceptrons, whose mean corrects thermochemistry's estimate of an appearance energy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screening.cross_sections.fast.ion_features import FEATURES, REACTION
from screening.learning.arrays import Arrays

# So many ions keep the hidden layers in the processor's cache.
_CHUNK = 1024


@dataclass(frozen=True, eq=False)
class Perceptrons(Arrays):
    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    last: np.ndarray
    last_bias: np.ndarray

    LAYOUT: ClassVar = {
        "first": ("float32", ("members", "width", FEATURES)),
        "first_bias": ("float32", ("members", "width", 1)),
        "second": ("float32", ("members", "second width", "width")),
        "second_bias": ("float32", ("members", "second width", 1)),
        "last": ("float32", ("members", 1, "second width")),
        "last_bias": ("float32", ("members", 1, 1)),
    }

    def above_ionization(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each ion's appearance energy less the ionization energy, in eV."""
        weights = [torch.from_numpy(getattr(self, name)) for name in self.LAYOUT]
        means = [corrections(weights, chunk).mean(0) for chunk in torch.from_numpy(features).split(_CHUNK)]
        return np.maximum(baseline(features) + torch.cat(means).numpy(), 0)


def baseline(features: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.maximum(features[:, REACTION], 0)


def corrections(weights: Sequence[Tensor], features: Tensor, dropout: float = 0) -> Tensor:
    """Shaped (members, ions)."""
    first, first_bias, second, second_bias, last, last_bias = weights
    hidden = (first.flatten(0, 1) @ features.T).unflatten(0, first.shape[:2]).add_(first_bias).relu_()
    hidden = torch.bmm(second, functional.dropout(hidden, dropout, dropout > 0)).add_(second_bias).relu_()
    return torch.baddbmm(last_bias, last, hidden)[:, 0]
