"""Molecules with their measured and computed energies, as arrays. NaN is no value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screening.chem.graphs import Graphs
from screening.cims.thermochemical.cache import Labels
from screening.cims.thermochemical.estimator import ACIDITY, AFFINITY, BROMIDE
from screening.learning.folds import fold_of

Values = NDArray[np.float64]

# The cache's name for each energy.
IONS = {AFFINITY: "protonation", ACIDITY: "deprotonation", BROMIDE: "bromide"}


@dataclass(frozen=True)
class Dataset:
    graphs: Graphs
    fold: NDArray[np.int64]  # The network that does not learn from the molecule.
    measured: Values  # Molecules by the three energies.
    dft: Values
    sites: Values  # xTB: atoms by (protonation, deprotonation) by (energy, the atom's charge).
    bromide: Values  # xTB: molecules by (energy, bromide's charge).
    dipole: Values

    @classmethod
    def of(
        cls,
        smiles: Sequence[str],
        folds: int,
        measured: Mapping[int, Mapping[str, float]],
        labels: Labels,
        levels: Mapping[str, Sequence[str]],
    ) -> "Dataset":
        """`levels` lists the molecules whose labels count, for `xtb` and `dft`."""
        graphs, place = Graphs.from_smiles(smiles), {text: row for row, text in enumerate(smiles)}
        known = np.array([[measured.get(head, {}).get(text, np.nan) for head in IONS] for text in smiles])
        dft, sites = np.full_like(known, np.nan), np.full((len(graphs.element), 2, 2), np.nan)
        bromide, dipole = np.full((len(smiles), 2), np.nan), np.full(len(smiles), np.nan)
        for text in levels["dft"]:
            dft[place[text]] = [labels.get(text, "dft").get(name, np.nan) for name in IONS.values()]
        for text in levels["xtb"]:
            row, record = place[text], labels.get(text, "xtb")
            dipole[row], bromide[row] = record.get("dipole", np.nan), record.get("bromide") or np.nan
            for head in AFFINITY, ACIDITY:
                for atom, *values in record.get(IONS[head], []):
                    sites[graphs.atom_start[row] + atom, head] = values
        return cls(graphs, fold_of(smiles, folds), known, dft, sites, bromide, dipole)

    def best(self, by_atom: Values, head: int) -> tuple[Values, NDArray[np.intp]]:
        """Each molecule's highest affinity or lowest acidity among its atoms' values, and the atom."""
        rank = np.nan_to_num(by_atom if head == ACIDITY else -by_atom, nan=np.inf)
        atoms = np.lexsort((rank, self.graphs.atom_molecule))[self.graphs.atom_start[:-1]]
        return by_atom[atoms], atoms
