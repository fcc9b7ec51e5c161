"""Fit a network's weights to whatever loss its caller makes of a batch of molecules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screening.chem.graphs import Graphs
from screening.errors import ScreeningError
from screening.learning.batches import Batch

_WARM_UP = 0.05


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int = 64
    rate: float = 4e-3
    weight_decay: float = 0.05
    seed: int = 0


def fit(
    weights: Iterable[Tensor],
    graphs: Graphs,
    loss: Callable[[Batch], Tensor],
    schedule: Schedule,
    rows: NDArray[np.integer] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Train in place on the molecules `rows`, where a repeat counts again."""
    whole, random = Batch.of(graphs), np.random.default_rng(schedule.seed)
    rows = np.arange(len(graphs)) if rows is None else rows
    per_epoch = max(round(len(rows) / schedule.batch_size), 1)
    steps = schedule.epochs * per_epoch
    parameters = [each.requires_grad_(True) for each in weights]
    optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True)
    for epoch in range(schedule.epochs):
        for step, chosen in enumerate(np.array_split(random.permutation(rows), per_epoch), epoch * per_epoch):
            share = min((step + 1) / (_WARM_UP * steps), 1.3 * (1 - step / steps), 1)
            optimiser.param_groups[0]["lr"] = schedule.rate * share
            value = loss(whole.take(chosen).map(torch.from_numpy))
            if not value.isfinite():
                raise ScreeningError("Training diverged: lower `rate` in the recipe.")
            optimiser.zero_grad()
            value.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            optimiser.step()
        if progress:
            progress(epoch + 1, schedule.epochs)
    for each in parameters:
        each.requires_grad_(False)


def labelled_loss(predicted: Tensor, labels: Tensor, tolerance: float, weights: Tensor | None = None) -> Tensor:
    """The absolute error, made quadratic below `tolerance`, averaged over all entries. A NaN label counts as met."""
    errors = torch.where(labels.isnan(), 0, predicted - labels.nan_to_num())
    losses = functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none", beta=tolerance)
    return (losses if weights is None else losses * weights).mean()
