"""A small message-passing network that gives each atom a few numbers, for its caller to sum or pool."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

from screening.errors import ScreeningError
from screening.learning.batches import ATOM_CODES, BOND_CODES, Batch

# Raise this whenever a code or a layer changes its meaning.
VERSION = 1


@dataclass(frozen=True)
class Shape:
    outputs: int
    width: int = 48
    layers: int = 3


class GraphNetwork(nn.Module):
    """An atom hears of its molecule only through means, so sums of the outputs stay extensive."""

    def __init__(self, shape: Shape, seed: int = 0) -> None:
        super().__init__()
        self.shape = shape
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            self.codes = nn.Parameter(0.1 * torch.randn(ATOM_CODES, shape.width))
            self.layers = nn.ModuleList(_Layer(shape.width, hears_whole=n > 0) for n in range(shape.layers))
            self.out = nn.Linear(shape.width, shape.outputs)
        with torch.no_grad():
            self.out.weight.mul_(0.3)
            self.out.bias.zero_()

    def forward(self, batch: Batch) -> Tensor:
        atoms = functional.embedding_bag(batch.codes, self.codes, mode="sum")
        for layer in self.layers:
            atoms = layer(atoms, batch)
        return self.out(atoms)

    def save(self, path: Path) -> None:
        about = json.dumps({"version": VERSION, "shape": asdict(self.shape)})
        path.write_bytes(save(self.state_dict(), {"network": about}))

    @classmethod
    def load(cls, path: Path) -> "GraphNetwork":
        """Ready for inference; `fit` can train it further."""
        try:
            with safe_open(path, "pt") as file:
                about = json.loads(file.metadata()["network"])
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if about["version"] != VERSION:
                raise ScreeningError(f"{path} was trained by another version of screening: train it again.")
            network = cls(Shape(**about["shape"]))
            network.load_state_dict(weights)
            if not all(value.isfinite().all() for value in weights.values()):
                raise ValueError("weights that are not numbers")
        except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
            raise ScreeningError(f"{path} is damaged: restore it or train the model again.") from error
        return network.eval().requires_grad_(False)


class _Layer(nn.Module):
    def __init__(self, width: int, hears_whole: bool) -> None:
        super().__init__()
        self.gates = nn.Parameter(0.6 + 0.3 * torch.randn(BOND_CODES, width))
        self.own = nn.Linear(width, width)
        self.heard = nn.Linear(width, width, bias=False)
        self.whole = nn.Linear(width, width, bias=False) if hears_whole else None
        self.down = nn.Linear(width, width, bias=False)

    def forward(self, atoms: Tensor, batch: Batch) -> Tensor:
        messages = atoms.index_select(0, batch.source).mul_(self.gates.index_select(0, batch.bond))
        heard = torch.zeros_like(atoms).index_add_(0, batch.target, messages)
        hidden = self.own(atoms).addmm_(heard, self.heard.weight.T)
        if self.whole:
            hidden += self.whole(batch.sum(atoms) / batch.sizes[:, None]).index_select(0, batch.owner)
        return torch.addmm(atoms, functional.silu(hidden), self.down.weight.T)
