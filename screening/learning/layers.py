"""Layers whose weights are declared first, and then are drawn for training or filled from a file."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from screening.learning import operations
from screening.learning.operations import Array


class Declared(NamedTuple):
    """Stands in for an array of weights, and says how training starts it."""

    shape: tuple[int, ...]
    mean: float = 0
    spread: float = 0  # The standard deviation, or the half-width if uniform.
    uniform: bool = False

    def drawn(self) -> Array:
        import torch

        empty = torch.empty(self.shape)
        if self.uniform:
            return empty.uniform_(self.mean - self.spread, self.mean + self.spread)
        return empty.normal_(self.mean, self.spread) if self.spread else empty.fill_(self.mean)


class Layer:
    """Its attributes may be weights, other layers and lists of layers."""

    def weights(self) -> dict[str, Array]:
        """By names such as `layers.0.bias`."""
        found: dict[str, Array] = {}
        _mapped(self, "", found.setdefault)
        return found

    def map(self, change: Callable[[Array], Array]) -> Self:
        """A copy with each array of weights changed."""
        return _mapped(self, "", lambda _, weights: change(weights))

    def drawn(self) -> Self:
        """Untrained, with tensors from torch's generator."""
        return self.map(Declared.drawn)

    def filled(self, stored: Mapping[str, np.ndarray]) -> Self:
        """Raises ValueError unless these are the declared weights."""
        declared = {name: weights.shape for name, weights in self.weights().items()}
        if {name: array.shape for name, array in stored.items()} != declared:
            raise ValueError("another network's weights")
        arrays = {name: array.astype(np.float32) for name, array in stored.items()}
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("weights that are not numbers")
        return _mapped(self, "", lambda name, _: arrays[name])

    def on(self, device: Any) -> Self:
        """A copy with tensors on a device of torch."""
        import torch

        return self.map(lambda weights: torch.asarray(operations.detached(weights), device=device, copy=True))


def _mapped(part: Any, name: str, change: Callable[[str, Array], Array]) -> Any:
    if isinstance(part, Layer):
        changed = copy.copy(part)
        vars(changed).update({key: _mapped(value, f"{name}.{key}", change) for key, value in vars(part).items()})
        return changed
    if isinstance(part, list):
        return [_mapped(value, f"{name}.{number}", change) for number, value in enumerate(part)]
    return change(name[1:], part) if hasattr(part, "shape") else part


class Linear(Layer):
    weight: Array
    bias: Array | None

    def __init__(self, inputs: int, outputs: int, bias: bool = True, gain: float = 1) -> None:
        self.weight = Declared((outputs, inputs), spread=gain * inputs**-0.5, uniform=True)
        self.bias = Declared((outputs,), spread=inputs**-0.5, uniform=True) if bias else None

    def __call__(self, rows: Array) -> Array:
        return operations.linear(rows, self.weight, self.bias)


class Norm(Layer):
    weight: Array
    bias: Array

    def __init__(self, width: int) -> None:
        self.weight, self.bias = Declared((width,), mean=1), Declared((width,))

    def __call__(self, rows: Array) -> Array:
        return operations.normalised(rows, self.weight, self.bias)


class Table(Layer):
    """The sum of an embedding for each column of codes."""

    rows: Array

    def __init__(self, rows: int, width: int, spread: float = 0.2) -> None:
        self.rows = Declared((rows, width), spread=spread)

    def __call__(self, codes: Array, weights: Array | None = None) -> Array:
        return operations.take_sum(self.rows, codes, weights)

    def add_to(self, rows: Array, codes: Array, weights: Array | None = None) -> Array:
        """In place."""
        return operations.add_rows(rows, self.rows, codes, weights)

    def codes_of(self, hashes: Array) -> Array:
        return hashes % len(self.rows)


def in_turn(layers: Iterable[Any], rows: Array) -> Array:
    for layer in layers:
        rows = layer(rows)
    return rows
