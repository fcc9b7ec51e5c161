"""Which molecules a model of the twelve elements can take."""

import numpy as np
from numpy.typing import NDArray

from screening.chem.elements import SYMBOLS
from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER
from screening.chem.graphs import Graphs


def out_of_range(graphs: Graphs, heaviest: int) -> NDArray[np.object_]:
    """Why each molecule is outside the elements or the nominal mass that a model covers; else None."""
    reasons = np.full(len(graphs), None, object)
    reasons[graphs.nominal_mass > heaviest] = f"heavier than {heaviest:,} Da"
    reasons[graphs.sum_atoms(graphs.isotope) > 0] = "isotope-labelled"
    foreign = np.flatnonzero(COLUMN_OF_ATOMIC_NUMBER[graphs.element] < 0)
    reasons[graphs.atom_molecule[foreign]] = [
        f"unsupported element: {SYMBOLS[element]}" for element in graphs.element[foreign]
    ]
    return reasons
