"""Molecules as the graph network reads them, and the ways from atoms' values to molecules'."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER, ELEMENTS
from screening.chem.graphs import Graphs
from screening.learning.operations import Array, largest_into, library, sum_into, take

# Where the rows of each of an atom's codes begin.
*_FIRST_CODES, ATOM_CODES = accumulate(
    [0, len(ELEMENTS), len(ELEMENTS) * 5, len(ELEMENTS) * 7, len(ELEMENTS) * 3, len(ELEMENTS) * 6, 8 * 2, 4 * 3]
)
BOND_CODES = 16
BARRED = -1e4


@dataclass(frozen=True)
class Batch:
    """The molecules must have only the elements of `chem.formulas.ELEMENTS`. An edge is one direction of a bond."""

    rows: Array  # Each molecule's index in the Graphs.
    atoms: Array  # Each atom's.
    sizes: Array
    owner: Array  # Each atom's molecule in this batch.
    codes: Array
    source: Array
    target: Array
    bond: Array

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
        return cls(*(array.astype(np.int32) for array in arrays))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, molecules: NDArray[np.integer]) -> "Batch":
        """These molecules of the batch, which may repeat."""
        first_atom, sizes = (np.cumsum(self.sizes) - self.sizes)[molecules], self.sizes[molecules]
        first_edge = np.searchsorted(self.target, first_atom)
        edge_counts = np.searchsorted(self.target, first_atom + sizes) - first_edge
        atoms, edges = _ranges(first_atom, sizes), _ranges(first_edge, edge_counts)
        shift = np.repeat(np.cumsum(sizes) - sizes - first_atom, edge_counts)
        arrays = (
            self.rows[molecules],
            self.atoms[atoms],
            sizes,
            np.repeat(np.arange(len(sizes)), sizes),
            self.codes[atoms],
            self.source[edges] + shift,
            self.target[edges] + shift,
            self.bond[edges],
        )
        return Batch(*arrays)

    def map(self, change: Callable[[Array], Array]) -> "Batch":
        return Batch(*map(change, vars(self).values()))

    def sum(self, values: Array) -> Array:
        return sum_into(values, self.owner, len(self))

    def soft_max(self, values: Array, softness: float | Array, allowed: Array | None = None) -> Array:
        """A smooth maximum over each molecule's allowed atoms, or about BARRED where there is none."""
        xp = library(values)
        scores = (values if allowed is None else xp.where(allowed, values, BARRED)) / softness
        top = largest_into(scores, self.owner, len(self))
        return (xp.log(self.sum(xp.exp(scores - take(top, self.owner)))) + top) * softness

    def shares(self, scores: Array) -> Array:
        """The softmax over each molecule's atoms."""
        return library(scores).exp(scores - take(self.soft_max(scores, 1), self.owner))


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
