"""Spread the few ab initio labels over the many roughly labelled molecules, by kernel regression.

On so few labels the network alone scatters more than a kernel does. A kernel is too slow to ship, but can teach.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import HuberRegressor
from sklearn.metrics import euclidean_distances
from sklearn.svm import SVR

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER, ELEMENTS
from screening.chem.graphs import Graphs

# Pauling's, less that of an alkyl group, over ELEMENTS.
_ELECTRONEGATIVITY = np.array([2.55, 2.2, 2.04, 2.96, 3.16, 3.98, 2.66, 3.04, 3.44, 2.19, 2.58, 1.9]) - 2.4
_REACH = 5.0
_NOISE = 0.05
_ATOMS_AT_ONCE = 2048


def likeness(graphs: Graphs, others: Graphs) -> NDArray[np.float64]:
    """For each pair of molecules, a sum over pairs of their atoms. Whatever is fitted with it is extensive."""
    (own, elements), (theirs, their_elements) = _surroundings(graphs), _surroundings(others)
    owners, their_owners, total = _owners(graphs), _owners(others), np.zeros((len(graphs), len(others)))
    for first in range(0, len(own), _ATOMS_AT_ONCE):
        atoms = slice(first, first + _ATOMS_AT_ONCE)
        near = np.exp(euclidean_distances(theirs, own[atoms]) / -_REACH)
        same = their_elements[:, None] == elements[atoms]
        total += owners[atoms].T @ (their_owners.T @ (same * (1 + near) + 0.5 * near)).T
    return total


def spread_curves(kernel: NDArray[np.float64], known: NDArray[np.bool_], curves: NDArray[np.float64]) -> NDArray:
    """Every molecule's curve from the `known` ones', whose `likeness` to all is `kernel`."""
    noise = _NOISE * (curves[known] + 0.1 * curves[known].max(axis=1, keepdims=True))
    weights = [np.linalg.solve(kernel[known] + np.diag(n**2), y) for y, n in zip(curves[known].T, noise.T, strict=True)]
    return np.maximum(kernel @ np.transpose(weights), 0)


def spread_energies(graphs: Graphs, rough: pd.DataFrame, computed: NDArray[np.float64]) -> NDArray[np.float64]:
    """The ab initio ionization energy to expect from each molecule's rough ones. What is unknown is NaN.

    The rough energy difference falls too fast with size and the orbital's energy too slowly, and the error of both
    depends on the element that loses the electron.
    """
    valid, energies = rough.notna().all(axis=1).to_numpy(), rough.fillna(0).to_numpy()
    paired, size = valid & np.isfinite(computed), np.diff(graphs.atom_start)
    groups = [graphs.sum_atoms(flag) > 0 for flag in (graphs.radicals, graphs.aromatic, graphs.charge != 0)]
    unsaturated = graphs.sum_atoms(graphs.pi_bonds > 0) > 0
    fluorine = graphs.counts[:, ELEMENTS.index("F")] / size
    features = np.column_stack([energies, graphs.counts > 0, *groups, unsaturated, 2 * fluorine])
    line = HuberRegressor(alpha=1, max_iter=1000).fit(features[paired], computed[paired]).predict(features)
    bend = SVR(C=0.5, gamma=0.25).fit(features[paired], (computed - line)[paired]).predict(features)
    return np.where(valid, line + bend, np.nan)


def _surroundings(graphs: Graphs) -> tuple[NDArray[np.float32], NDArray[np.integer]]:
    """Each atom, its neighbours, theirs and its molecule as a point; and its element."""
    column, atoms = COLUMN_OF_ATOMIC_NUMBER[graphs.element], len(graphs.element)
    bonded = sparse.csr_array(
        (np.ones(len(graphs.neighbour)), graphs.neighbour, graphs.neighbour_start), (atoms, atoms)
    )
    multiple, pull = np.clip(graphs.pi_bonds, 0, 2), _ELECTRONEGATIVITY[column]
    seen = np.column_stack([0.6 * np.eye(len(ELEMENTS))[column], 0.6 * multiple, pull, 0.5 * graphs.radicals])
    near = bonded @ seen
    mean_pull = np.bincount(graphs.atom_molecule, pull) / np.diff(graphs.atom_start)
    parts = [
        *(0.5 * graphs.hydrogens, 0.3 * graphs.degree, multiple, graphs.aromatic, graphs.radicals, graphs.charge),
        *(0.4 * (graphs.atom_ring > 0), 0.5 * (graphs.atom_ring == 3)),
        *(near, 0.3 * (bonded @ near - graphs.degree[:, None] * seen), mean_pull[graphs.atom_molecule]),
    ]
    return np.column_stack(parts).astype(np.float32), column


def _owners(graphs: Graphs) -> sparse.csr_array:
    atoms = len(graphs.element)
    return sparse.csr_array((np.ones(atoms, np.float32), graphs.atom_molecule, np.arange(atoms + 1)))
