"""The operations that the networks are made of, on NumPy arrays and on torch tensors.

A network is written once, in these and in what the two libraries spell alike. It learns, or uses a GPU, with tensors.
It predicts on a CPU with arrays, since loading torch takes longer than thousands of spectra do.
"""

import sys
from typing import Any

import numpy as np

from screening.learning import kernels

Array = Any  # Of either library. Values are float32.

_EPSILON = 1e-5
_DENSE_TABLE = 1024


def library(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def as_numpy(array: Array) -> np.ndarray:
    return array if library(array) is np else array.detach().cpu().numpy()


def beside(other: Array, array: Array) -> Array:
    """The array in the library and on the device of `other`."""
    return library(other).asarray(array, device=other.device)


def floats(array: Array) -> Array:
    return library(array).asarray(array, dtype=library(array).float32)


def is_learning(weights: Array) -> bool:
    return getattr(weights, "requires_grad", False)


def detached(values: Array) -> Array:
    return values.detach() if is_learning(values) else values


def dropout(values: Array, share: float, learning: bool) -> Array:
    return library(values).nn.functional.dropout(values, share) if learning and share else values


def rectified(values: Array) -> Array:
    """May overwrite `values`."""
    if library(values) is not np:
        return values.relu_()
    kernels.rectify(flat := values.ravel())
    return flat.reshape(values.shape)


def silu(values: Array) -> Array:
    if library(values) is np:
        half = 0.5 * values
        return half * np.tanh(half) + half
    return library(values).nn.functional.silu(values)


def bounded_exp(logits: Array) -> Array:
    return library(logits).exp(logits.clip(-20, 12))


def softmax(scores: Array, axis: int) -> Array:
    if library(scores) is np:
        amounts = np.exp(scores - scores.max(axis, keepdims=True))
        return amounts / amounts.sum(axis, keepdims=True)
    return scores.softmax(axis)


def linear(rows: Array, weight: Array, bias: Array | None) -> Array:
    if library(rows) is not np:
        return library(rows).nn.functional.linear(rows, weight, bias)
    out = rows.reshape(-1, rows.shape[-1]) @ weight.T
    if bias is not None:
        add_rows(out, bias[None], np.zeros(len(out), np.int32))
    return out.reshape(*rows.shape[:-1], len(weight))


def normalised(rows: Array, gain: Array, bias: Array) -> Array:
    if library(rows) is not np:
        return library(rows).nn.functional.layer_norm(rows, gain.shape, gain, bias, _EPSILON)
    kernels.normalise(out := np.empty(rows.shape, np.float32), _matrix(rows), gain, bias, _EPSILON)
    return out


def take(rows: Array, index: Array) -> Array:
    """`rows[index]`, with a gradient that needs no sorting."""
    if library(rows) is np:
        return rows.take(index, axis=0)
    taken = rows.index_select(0, index.flatten())
    return taken if index.ndim == 1 else taken.unflatten(0, index.shape)


def add_rows(onto: Array, rows: Array, index: Array, weights: Array | None = None) -> Array:
    """Add to each row of `onto`, in place, the row or the weighted rows that `index` names for it."""
    if library(rows) is not np:
        return onto.add_(take(rows, index) if index.ndim == 1 else take_sum(rows, index, weights))
    if onto.shape != (len(index), rows.shape[1]) or onto.dtype != np.float32 or not onto.flags.c_contiguous:
        raise ValueError("rows can be added only to a contiguous float32 matrix that fits them")
    kernels.gather(onto, _matrix(rows), _matrix(index, np.int32), _weights(weights))
    return onto


def take_sum(rows: Array, index: Array, weights: Array | None = None) -> Array:
    """For each row of `index`, the weighted sum of the rows that it names."""
    if library(rows) is np:
        return add_rows(np.zeros((len(index), rows.shape[1]), np.float32), rows, index, weights)
    if not rows.is_cuda:
        return library(rows).nn.functional.embedding_bag(index.long(), rows, mode="sum", per_sample_weights=weights)
    if weights is None and len(rows) <= _DENSE_TABLE:
        # As a product, since thousands of atomic additions to a few rows would queue.
        return rows.new_zeros((len(index), len(rows))).scatter_add_(1, index.long(), rows.new_ones(index.shape)) @ rows
    # The gradient of embedding_bag waits for the host, so a CUDA graph cannot hold it.
    taken = take(rows, index.int())
    return (taken if weights is None else taken * weights[..., None]).sum(1)


def sum_into(rows: Array, index: Array, count: int, weights: Array | None = None) -> Array:
    """`count` rows, each the weighted sum of the rows that name it."""
    if library(rows) is not np:
        rows = rows if weights is None else rows * weights[:, None]
        # On a CPU, only 64-bit indices take the fast path.
        return rows.new_zeros((count, *rows.shape[1:])).index_add_(0, index if rows.is_cuda else index.long(), rows)
    out = np.zeros((count, *rows.shape[1:]), np.float32)
    kernels.scatter(_matrix(out), _matrix(rows), np.ascontiguousarray(index, np.int32), _weights(weights))
    return out


def largest_into(rows: Array, index: Array, count: int) -> Array:
    """As `sum_into`, with no gradient. `index` must be sorted, and name every row."""
    if library(rows) is np:
        return np.maximum.reduceat(rows, np.searchsorted(index, np.arange(count)))
    index = index.long().view(-1, *[1] * (rows.ndim - 1)).expand_as(rows)
    return rows.new_zeros((count, *rows.shape[1:])).scatter_reduce_(0, index, rows.detach(), "amax", include_self=False)


def windows(rows: Array, before: int, after: int) -> Array:
    """Each value with its neighbours in its row, along a third axis. Beyond the ends are zeros."""
    if library(rows) is np:
        return np.lib.stride_tricks.sliding_window_view(np.pad(rows, [(0, 0), (before, after)]), before + after + 1, 1)
    return library(rows).nn.functional.pad(rows, (before, after)).unfold(1, before + after + 1, 1)


def _matrix(array: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """One type for each kernel, which is then compiled once."""
    return np.ascontiguousarray(array, dtype).reshape(len(array), array.size // max(len(array), 1))


def _weights(weights: np.ndarray | None) -> np.ndarray:
    return np.empty((0, 0), np.float32) if weights is None else _matrix(weights)
