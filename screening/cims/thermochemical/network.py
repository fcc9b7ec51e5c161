"""Fit the networks, side by side. Each leaves one fold of the molecules out, of its corrections too."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from screening.cims.thermochemical.corrections import Corrected
from screening.cims.thermochemical.dataset import Dataset, Values
from screening.cims.thermochemical.estimator import ACIDITY, AFFINITY, BROMIDE, DIPOLE, HEADS, Estimator, holds_proton
from screening.cims.thermochemical.recipe import Fitting
from screening.cims.thermochemical.shells import CODES, SHELLS, Surroundings
from screening.learning.batches import Batch
from screening.learning.fitting import Schedule, fit, labelled_loss

_PROTON = [AFFINITY, ACIDITY]
# After the heads come two more outputs: how far each site's measured energy lies from its corrected xTB one.
_OUTPUTS = len(HEADS) + len(_PROTON)
_TOLERANCE = 0.1


def fit_estimator(
    data: Dataset, labels: list[Corrected], settings: Fitting, seed: int, progress: Callable[[int, int], None]
) -> Estimator:
    """One network for each of `labels`."""
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        networks = _Networks(data, settings)
        schedule = Schedule(settings.epochs, settings.batch_size, settings.rate, settings.weight_decay, seed)
        loss = _Loss(data, labels, settings)
        fit(networks.parameters(), data.graphs, lambda batch: loss(networks(batch), batch), schedule, progress=progress)
    return networks.estimator()


class _Networks(nn.Module):
    def __init__(self, data: Dataset, settings: Fitting) -> None:
        super().__init__()
        surroundings, networks, width = Surroundings(data.graphs), settings.networks, settings.width
        # Summing one-hot vectors gives the counts that the first layer is linear in.
        self.used, codes = np.unique(surroundings.codes, return_inverse=True)
        codes = codes.reshape(surroundings.codes.shape)
        one_hot = np.zeros((len(codes), SHELLS, SHELLS, len(self.used)), np.float32)
        for shell in range(SHELLS):
            np.put_along_axis(one_hot[:, shell, shell], codes, 1, axis=1)
        counts = surroundings.summed(one_hot.reshape(len(codes), SHELLS, -1), 0, len(data.graphs.element))
        self.counts = torch.from_numpy(counts)
        # A code that is rare in one shell borrows from what the others have taught of it.
        self.own = nn.Parameter(torch.zeros(SHELLS, len(self.used), networks * width))
        self.shared = nn.Parameter(0.15 * torch.randn(len(self.used), networks * width))
        self.gates = nn.Parameter(0.7 * torch.randn(SHELLS, 1, networks * width))
        self.hidden = nn.Parameter(0.5 * torch.randn(settings.layers, networks, width, width) / width**0.5)
        self.out = nn.Parameter(0.1 * torch.randn(networks, width, _OUTPUTS) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(networks, _OUTPUTS))

    def forward(self, batch: Batch) -> Tensor:
        """By atom, network and output."""
        state = self.counts[batch.atoms] @ self._embedding().flatten(0, 1)
        state = state.view(len(state), *self.out.shape[:2]).transpose(0, 1).contiguous()
        for layer in self.hidden:
            state = torch.baddbmm(state, functional.hardswish(state), layer)
        return (state @ self.out).transpose(0, 1) + self.bias

    def estimator(self) -> Estimator:
        embedding = np.zeros((CODES, SHELLS, *self.out.shape[:2]), np.float32)
        # Rounded as it will be stored.
        embedding[self.used] = self._embedding().transpose(0, 1).reshape(-1, *embedding.shape[1:]).half().numpy()
        return Estimator(embedding, self.hidden.detach().numpy(), _final(self.out).numpy(), _final(self.bias).numpy())

    def _embedding(self) -> Tensor:
        return torch.addcmul(self.own, self.gates, self.shared)


def _final(outputs: Tensor) -> Tensor:
    return outputs[..., : len(HEADS)] + functional.pad(outputs[..., len(HEADS) :], (0, len(HEADS) - len(_PROTON)))


class _Loss:
    def __init__(self, data: Dataset, labels: list[Corrected], settings: Fitting) -> None:
        self.settings = settings
        sites, computed, known = [], [], []
        for network, own in enumerate(labels):
            hidden = np.where(data.fold == network, np.nan, 0)[:, None]
            best = [data.best(own.sites[:, head], head)[0] for head in _PROTON]
            sites.append(own.sites + hidden[data.graphs.atom_molecule])
            computed.append(np.column_stack([*best, own.bromide, data.dipole]) + hidden)
            known.append(np.where(np.isnan(data.measured), own.dft, data.measured) + hidden)
        self.sites, self.computed, self.known = map(_scaled, (sites, computed, known))
        self.allowed = torch.ones((len(self.sites), 1, len(HEADS) + BROMIDE + 1), dtype=torch.bool)
        self.allowed[:, 0, [ACIDITY, len(HEADS) + ACIDITY]] = torch.from_numpy(holds_proton(data.graphs))[:, None]
        self.softness = torch.tensor([head.softness for head in (*HEADS, *HEADS[:DIPOLE])])
        self.computed_weights = torch.tensor([0.5, 0.5, 1.0, 0.3])
        self.known_weights = torch.tensor([settings.measured_weight, settings.measured_weight, 1.0])

    def __call__(self, outputs: Tensor, batch: Batch) -> Tensor:
        both = torch.cat([outputs[..., : len(HEADS)], _final(outputs)[..., :DIPOLE]], dim=2)
        pooled = batch.soft_max(both, self.softness, self.allowed[batch.atoms])
        atoms_each = len(outputs) / len(batch)
        sites = _summed(outputs[..., :BROMIDE], self.sites[batch.atoms]) * atoms_each
        computed = _summed(pooled[..., : len(HEADS)], self.computed[batch.rows], self.computed_weights)
        known = _summed(pooled[..., len(HEADS) :], self.known[batch.rows], self.known_weights)
        # Where nothing is measured, the estimate falls back on xTB.
        departure = outputs[..., len(HEADS) :].square().mean() * self.settings.restraint
        return self.settings.site_weight * sites + computed + known + departure


def _summed(predicted: Tensor, labels: Tensor, weights: Tensor | None = None) -> Tensor:
    return labelled_loss(predicted, labels, _TOLERANCE, weights) * labels.shape[-1]


def _scaled(by_network: list[Values]) -> Tensor:
    values = np.stack(by_network, axis=1)
    centres, units, _ = np.array(HEADS[: values.shape[2]]).T
    return torch.from_numpy((values - centres) / units).float()
