"""A small message-passing network that gives each atom a few numbers, for its caller to sum or pool."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from screening.errors import ScreeningError
from screening.learning.batches import ATOM_CODES, BOND_CODES, Batch
from screening.learning.layers import Declared, Layer, Linear
from screening.learning.operations import Array, add_rows, floats, silu, sum_into, take, take_sum

# Raise this whenever a code or a layer changes its meaning.
VERSION = 1


@dataclass(frozen=True)
class Shape:
    outputs: int
    width: int = 48
    layers: int = 3


class GraphNetwork(Layer):
    """An atom hears of its molecule only through means, so sums of the outputs stay extensive."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.codes: Array = Declared((ATOM_CODES, shape.width), spread=0.1)
        self.layers = [_Layer(shape.width, hears_whole=n > 0) for n in range(shape.layers)]
        self.out = Linear(shape.width, shape.outputs, gain=0.3)
        self.out.bias = Declared((shape.outputs,))

    def __call__(self, batch: Batch) -> Array:
        atoms = take_sum(self.codes, batch.codes)
        for layer in self.layers:
            atoms = layer(atoms, batch)
        return self.out(atoms)

    def save(self, path: Path) -> None:
        about = json.dumps({"version": VERSION, "shape": asdict(self.shape)})
        path.write_bytes(save(self.weights(), {"network": about}))

    @classmethod
    def load(cls, path: Path) -> "GraphNetwork":
        try:
            with safe_open(path, "np") as file:
                about = json.loads(file.metadata()["network"])
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if about["version"] != VERSION:
                raise ScreeningError(f"{path} was trained by another version of screening: train it again.")
            return cls(Shape(**about["shape"])).filled(weights)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ScreeningError(f"{path} is damaged: restore it or train the model again.") from error


class _Layer(Layer):
    def __init__(self, width: int, hears_whole: bool) -> None:
        self.gates: Array = Declared((BOND_CODES, width), mean=0.6, spread=0.3)
        self.own = Linear(width, width)
        self.heard = Linear(width, width, bias=False)
        self.whole = Linear(width, width, bias=False) if hears_whole else None
        self.down = Linear(width, width, bias=False)

    def __call__(self, atoms: Array, batch: Batch) -> Array:
        messages = take(atoms, batch.source) * take(self.gates, batch.bond)
        hidden = self.own(atoms) + self.heard(sum_into(messages, batch.target, len(atoms)))
        if self.whole:
            add_rows(hidden, self.whole(batch.sum(atoms) / floats(batch.sizes)[:, None]), batch.owner)
        return atoms + self.down(silu(hidden))
