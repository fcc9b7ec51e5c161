"""Fit the perceptrons to measured appearance energies."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from screening.cross_sections.fast.thresholds import Perceptrons, baseline, corrections
from screening.cross_sections.fast.training.recipe import ThresholdSettings

_BATCH_SIZE = 128
# Old measurements hold many outliers, so the loss is the absolute error beyond this many eV.
_TOLERANCE_EV = 0.2


def fit_perceptrons(
    features: NDArray[np.float32], above_ionization: NDArray[np.floating], settings: ThresholdSettings, seed: int
) -> Perceptrons:
    # Rare features keep their small spread, and so their small say.
    centre, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 1)
    inputs = torch.from_numpy((features - centre) / scale)
    targets = torch.tensor(above_ionization - baseline(features), dtype=torch.float32)
    members, sizes = settings.members, [features.shape[1], settings.width, settings.width // 2, 1]
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        weights = []
        for before, after in pairwise(sizes):
            weights += [0.15 * torch.randn(members, after, before), torch.zeros(members, after, 1)]
        optimiser = torch.optim.AdamW(
            [w.requires_grad_() for w in weights], weight_decay=settings.weight_decay, fused=True
        )
        for step in range(settings.steps):
            optimiser.param_groups[0]["lr"] = settings.rate * min(1.3 * (1 - step / settings.steps), 1)
            rows = torch.randint(len(inputs), (_BATCH_SIZE,))
            predicted = corrections(weights, inputs[rows], settings.dropout)
            optimiser.zero_grad()
            functional.smooth_l1_loss(predicted, targets[rows].expand_as(predicted), beta=_TOLERANCE_EV).backward()
            optimiser.step()
    first, first_bias, *rest = (weight.detach().numpy() for weight in weights)
    return Perceptrons(first / scale, first_bias - (first @ (centre / scale))[..., None], *rest)
