"""Molecules as the graph network reads them, and the ways from atoms' values to molecules'."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER, ELEMENTS
from screening.chem.graphs import Graphs

# Where the rows of each of an atom's codes begin.
*_FIRST_CODES, ATOM_CODES = accumulate(
    [0, len(ELEMENTS), len(ELEMENTS) * 5, len(ELEMENTS) * 7, len(ELEMENTS) * 3, len(ELEMENTS) * 6, 8 * 2, 4 * 3]
)
BOND_CODES = 16
BARRED = -1e4


@dataclass(frozen=True)
class Batch:
    """The molecules must have only the elements of `chem.formulas.ELEMENTS`. An edge is one direction of a bond."""

    rows: Tensor  # Each molecule's index in the Graphs.
    atoms: Tensor  # Each atom's.
    sizes: Tensor
    owner: Tensor  # Each atom's molecule in this batch.
    codes: Tensor
    source: Tensor
    target: Tensor
    bond: Tensor

    @classmethod
    def of(cls, graphs: Graphs) -> "Batch":
        atoms = np.arange(len(graphs.element))
        arrays = (
            np.arange(len(graphs)),
            atoms,
            np.diff(graphs.atom_start),
            graphs.atom_molecule,
            _atom_codes(graphs),
            graphs.neighbour,
            np.repeat(atoms, np.diff(graphs.neighbour_start)),
            ((graphs.bond_order - 1) * 4 + graphs.conjugated * 2 + (graphs.bond_ring > 0))[graphs.neighbour_bond],
        )
        return cls(*(torch.from_numpy(array.astype(np.int64)) for array in arrays))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, molecules: NDArray[np.integer]) -> "Batch":
        """These molecules of the batch, which may repeat."""
        sizes, target = self.sizes.numpy(), self.target.numpy()
        first_atom, sizes = (np.cumsum(sizes) - sizes)[molecules], sizes[molecules]
        first_edge = np.searchsorted(target, first_atom)
        edge_counts = np.searchsorted(target, first_atom + sizes) - first_edge
        atoms, edges = _ranges(first_atom, sizes), _ranges(first_edge, edge_counts)
        shift = np.repeat(np.cumsum(sizes) - sizes - first_atom, edge_counts)
        arrays = (
            self.rows.numpy()[molecules],
            self.atoms.numpy()[atoms],
            sizes,
            np.repeat(np.arange(len(sizes)), sizes),
            self.codes.numpy()[atoms],
            self.source.numpy()[edges] + shift,
            target[edges] + shift,
            self.bond.numpy()[edges],
        )
        return Batch(*map(torch.from_numpy, arrays))

    def sum(self, values: Tensor) -> Tensor:
        return values.new_zeros((len(self), *values.shape[1:])).index_add_(0, self.owner, values)

    def soft_max(self, values: Tensor, softness: float | Tensor, allowed: Tensor | None = None) -> Tensor:
        """A smooth maximum over each molecule's allowed atoms, or about BARRED where there is none."""
        scores = _barred(values, allowed) / softness
        top = self._top(scores)
        return (self.sum((scores - top[self.owner]).exp()).log() + top) * softness

    def weights(self, scores: Tensor, allowed: Tensor | None = None) -> Tensor:
        """The softmax over each molecule's allowed atoms."""
        scores = _barred(scores, allowed)
        amounts = (scores - self._top(scores)[self.owner]).exp()
        return amounts / self.sum(amounts)[self.owner]

    def _top(self, scores: Tensor) -> Tensor:
        owner = self.owner.view(-1, *[1] * (scores.ndim - 1)).expand_as(scores)
        top = scores.new_zeros((len(self), *scores.shape[1:]))
        return top.scatter_reduce_(0, owner, scores.detach(), "amax", include_self=False)


def _barred(values: Tensor, allowed: Tensor | None) -> Tensor:
    return values if allowed is None else values.masked_fill(~allowed, BARRED)


def _ranges(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def _atom_codes(graphs: Graphs) -> NDArray[np.integer]:
    """Rows of one embedding table, a column for each property."""
    column = COLUMN_OF_ATOMIC_NUMBER[graphs.element].astype(np.int32)
    radicals = np.minimum(graphs.radicals, 2)
    multiple_bonds = np.clip(graphs.pi_bonds, 0, 2)
    codes = [
        column,
        column * 5 + np.minimum(graphs.hydrogens, 4),
        column * 7 + np.minimum(graphs.degree, 6),
        column * 3 + radicals,
        (column * 3 + multiple_bonds) * 2 + graphs.aromatic,
        np.minimum(graphs.atom_ring, 7) * 2 + graphs.aromatic,
        np.minimum(graphs.radicals, 3) * 3 + np.sign(graphs.charge) + 1,
    ]
    return np.stack(codes, axis=1) + np.array(_FIRST_CODES, np.int32)
