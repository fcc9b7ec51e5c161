"""One network in training."""

from collections import defaultdict
from typing import cast

import torch
from torch import Tensor

from screening.chem.formulas import MZ_COLUMNS
from screening.ei.network.features import Batch
from screening.ei.network.network import Network
from screening.ei.network.objective import loss_of
from screening.ei.network.plan import Stage

# Matrices that read raw inputs or give scores, which orthogonalised steps do not suit.
_EDGE_MATRICES = ("context", "shifts", "slots", "by_mass", "cascade_out", "qualities.2")


class Learner:
    """A network, its optimiser and the running average of its weights, which is the result.

    Hidden matrices take orthogonalised steps (Muon; Jordan et al. 2024) and the rest take AdamW's.
    """

    def __init__(self, network: Network, stage: Stage) -> None:
        self.network, self.stage, device = network.map(Tensor.requires_grad_), stage, network.device
        self.average = network.on(device)
        self.weights, self.averages = (list(each.weights().values()) for each in (self.network, self.average))
        self.matrices: dict[torch.Size, list[Tensor]] = defaultdict(list)
        others: list[Tensor] = []
        for name, value in self.network.weights().items():
            hidden = value.ndim == 2 and name.endswith("weight") and not name.startswith(_EDGE_MATRICES)
            (self.matrices[value.shape] if hidden else others).append(value)
        self.momenta = [torch.zeros((len(group), *shape), device=device) for shape, group in self.matrices.items()]
        # A tensor, so that a captured step sees it change.
        self.rate = torch.zeros((), device=device)
        self.adam = torch.optim.AdamW(
            others, self.rate, (0.9, 0.99), weight_decay=stage.weight_decay, fused=True, capturable=self.rate.is_cuda
        )
        self.loss = torch.zeros((), device=device)

    def step(self, batch: Batch, schedule: Tensor) -> None:
        """`schedule` holds the share of the peak rate, and the reciprocal of the steps so far."""
        self.forget_gradients()
        columns = MZ_COLUMNS if schedule.is_cuda else int(batch["molecule_mass"].max()) + 1
        loss = loss_of(self.network(batch, columns), batch, self.stage)
        loss.backward()
        with torch.no_grad():
            torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
            self.rate.copy_(self.stage.rate * schedule[0])
            self.adam.step()
            for group, momentum in zip(self.matrices.values(), self.momenta, strict=True):
                gradient = torch.stack([cast(Tensor, matrix.grad) for matrix in group])
                step = _orthogonalised(gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95))
                step = step * (0.2 * max(step.shape[1:]) ** 0.5) + self.stage.weight_decay * torch.stack(group)
                torch._foreach_sub_(group, (step * self.rate).unbind())
            changes = torch._foreach_sub(self.weights, self.averages)
            torch._foreach_mul_(changes, (schedule[1] / self.stage.average).clamp(max=1))
            torch._foreach_add_(self.averages, changes)
            self.loss.lerp_(loss, 0.02)

    def forget_gradients(self) -> None:
        for weights in self.weights:
            weights.grad = None

    def state(self) -> dict[str, Tensor]:
        parts = {"weights": self.weights, "average": self.averages, "momenta": self.momenta}
        state = {
            f"{part}.{index}": value.detach() for part, values in parts.items() for index, value in enumerate(values)
        }
        for index, value in enumerate(self.weights):
            state |= {f"adam.{index}.{name}": moment for name, moment in self.adam.state.get(value, {}).items()}
        return state

    def restore(self, saved: dict[str, Tensor]) -> None:
        for index, value in enumerate(self.weights):
            if f"adam.{index}.step" in saved:
                names = ("step", "exp_avg", "exp_avg_sq")
                self.adam.state[value] = {name: saved[f"adam.{index}.{name}"].to(value.device) for name in names}
        for name, current in self.state().items():
            current.copy_(saved[name])


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz iterations, which bring every singular value near 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    result = matrices.mT if tall else matrices
    result = result / (result.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(5):
        gram = result @ result.mT
        result = torch.baddbmm(result, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), result, beta=3.4445)
    return result.mT if tall else result
