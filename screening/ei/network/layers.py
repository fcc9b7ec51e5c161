"""The few operations that the network is made of."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_DENSE_TABLE = 1024


def take(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[index]`, with a gradient that needs no sorting."""
    taken = rows.index_select(0, index.flatten())
    return taken if index.ndim == 1 else taken.unflatten(0, index.shape)


def sum_into(rows: Tensor, index: Tensor, count: int) -> Tensor:
    """`count` rows, each the sum of the rows that name it."""
    # On a CPU, only 64-bit indices take the fast path.
    return rows.new_zeros((count, *rows.shape[1:])).index_add_(0, index if rows.is_cuda else index.long(), rows)


def take_sum(rows: Tensor, index: Tensor, weights: Tensor | None = None) -> Tensor:
    """For each row of `index`, the weighted sum of the rows that it names."""
    if not rows.is_cuda:
        return functional.embedding_bag(index, rows, mode="sum", per_sample_weights=weights)
    # The gradient of embedding_bag waits for the host, so a CUDA graph cannot hold it.
    taken = take(rows, index)
    return (taken if weights is None else taken * weights[..., None]).sum(1)


def bounded_exp(logits: Tensor) -> Tensor:
    return logits.clamp(-20, 12).exp_()


class Table(nn.Module):
    """The sum of an embedding for each column of codes. Hashes wrap around."""

    def __init__(self, rows: int, width: int, scale: float = 0.2) -> None:
        super().__init__()
        self.rows = nn.Parameter(torch.empty(rows, width).normal_(0, scale))

    def forward(self, codes: Tensor, weights: Tensor | None = None) -> Tensor:
        if codes.is_cuda and weights is None and len(self.rows) <= _DENSE_TABLE:
            # As a product, since thousands of atomic additions to a few rows would queue.
            chosen = self.rows.new_zeros((len(codes), len(self.rows)))
            return chosen.scatter_add_(1, codes.long(), self.rows.new_ones(codes.shape)) @ self.rows
        return take_sum(self.rows, codes, weights)

    def hashed(self, hashes: Tensor, weights: Tensor | None = None) -> Tensor:
        return self(hashes % len(self.rows), weights)


class Residual(nn.Module):
    """A residual perceptron, whose hidden layer may take in more."""

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.up, self.down = nn.Linear(width, hidden), nn.Linear(hidden, width, bias=False)
        self.dropout = dropout

    def finish(self, rows: Tensor, hidden: Tensor) -> Tensor:
        hidden = functional.dropout(hidden.relu_(), self.dropout, self.training)
        return torch.addmm(rows, hidden, self.down.weight.T)


class Block(Residual):
    def forward(self, rows: Tensor) -> Tensor:
        return self.finish(rows, self.up(self.norm(rows)))
