"""Fit several perceptrons to measured appearance energies, and then one, which is quicker, to their mean."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screening.cross_sections.fast.thresholds import Perceptron, baseline, corrections
from screening.cross_sections.fast.training.recipe import ThresholdSettings

_BATCH_SIZE = 128
# Old measurements hold many outliers, so the loss is the absolute error beyond this many eV.
_TOLERANCE_EV = 0.2
# The share of features that the pupil sees taken from another ion, to learn what its teachers do between the ions.
_SWAPPED = 0.12


def fit_perceptron(
    features: NDArray[np.float32], above_ionization: NDArray[np.floating], settings: ThresholdSettings, seed: int
) -> Perceptron:
    # Rare features keep their small spread, and so their small say.
    centre, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 1)
    inputs = torch.from_numpy((features - centre) / scale)
    targets = torch.tensor(above_ionization - baseline(features), dtype=torch.float32)

    def measured() -> tuple[Tensor, Tensor]:
        rows = torch.randint(len(inputs), (settings.teachers, _BATCH_SIZE))
        return inputs[rows], targets[rows]

    def taught() -> tuple[Tensor, Tensor]:
        own, other = inputs[torch.randint(len(inputs), (2, 2 * _BATCH_SIZE))]
        mixed = torch.where(torch.rand_like(own) < 2 * _SWAPPED * torch.rand(len(own), 1), other, own)
        return mixed, corrections(teachers, mixed).mean(0)

    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        sizes = [features.shape[1], settings.width, settings.width // 2, 1]
        teachers = _fit((settings.teachers,), sizes, measured, settings)
        pupil = _fit((), sizes, taught, settings.model_copy(update={"dropout": 0, "steps": 2 * settings.steps}))
    first, first_bias, *rest = (weight.numpy() for weight in pupil)
    return Perceptron(first / scale[:, None], first_bias - (centre / scale) @ first, *rest)


def _fit(
    members: tuple[int, ...], sizes: list[int], draw: Callable[[], tuple[Tensor, Tensor]], settings: ThresholdSettings
) -> list[Tensor]:
    weights = []
    for before, after in pairwise(sizes):
        weights += [0.15 * torch.randn(*members, before, after), torch.zeros(*members, 1, after)]
    weights = [weight.requires_grad_() for weight in weights]
    optimiser = torch.optim.AdamW(weights, weight_decay=settings.weight_decay, fused=True)
    for step in range(settings.steps):
        optimiser.param_groups[0]["lr"] = settings.rate * min(1.3 * (1 - step / settings.steps), 1)
        inputs, targets = draw()
        optimiser.zero_grad()
        functional.smooth_l1_loss(
            corrections(weights, inputs, settings.dropout), targets, beta=_TOLERANCE_EV
        ).backward()
        optimiser.step()
    return [weight.detach() for weight in weights]
