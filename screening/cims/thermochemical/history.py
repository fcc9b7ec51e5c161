"""What a model has seen and what was kept from it, by structure key: all that an honest evaluation needs."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from screening.chem.graphs import Graphs
from screening.cims.thermochemical.keys import find, structure_keys
from screening.learning.arrays import Arrays

HISTORY = "history.npz"


@dataclass(frozen=True, eq=False)
class History(Arrays):
    LAYOUT: ClassVar = {
        "trained": ("uint64", ("trained",)),
        "fold": ("uint8", ("trained",)),
        "reported": ("uint64", ("reported",)),
        "dft": ("float32", ("reported", 3)),
    }
    trained: NDArray[np.uint64]  # Sorted.
    fold: NDArray[np.integer]  # The one network that did not learn from it.
    reported: NDArray[np.uint64]  # Sorted, of the held-out molecules.
    dft: NDArray[np.floating]  # Their three enthalpies.

    @classmethod
    def of(cls, trained: Graphs, fold: NDArray[np.integer], reported: Graphs, dft: NDArray[np.floating]) -> "History":
        (seen, first), (unseen, order) = (
            np.unique(structure_keys(each), return_index=True) for each in (trained, reported)
        )
        return cls(seen, fold[first], unseen, dft[order])

    def strangers(self, graphs: Graphs, networks: int) -> NDArray[np.bool_]:
        """For each molecule, the networks that have never seen it."""
        strangers = np.ones((len(graphs), networks), bool)
        molecules, entries = find(self.trained, structure_keys(graphs))
        strangers[molecules] = self.fold[entries, None] == np.arange(networks)
        return strangers
