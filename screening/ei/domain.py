"""Chemistry that a model may have had too few spectra of."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from screening.chem.formulas import ELEMENTS
from screening.chem.graphs import Graphs
from screening.learning.domain import add_flag

FEWEST_MOLECULES = 15
# Phosphorus compounds rearrange in many ways. Trained on about 90, models predict others badly and overrate them.
_FEWEST_OF_CLASS = {"element P": 300}
_NITROGEN, _OXYGEN = 7, 8
_HALOGENS = (9, 17, 35, 53)


def classes_of(graphs: Graphs) -> dict[str, NDArray[np.bool_]]:
    """Which molecules belong to each class."""
    elements, single = graphs.element[graphs.bond_atoms], graphs.bond_order == 1
    peroxide_bonds = (elements == _OXYGEN).all(axis=1) & single
    oxygens = np.bincount(graphs.bond_atoms.ravel(), (elements[:, ::-1] == _OXYGEN).ravel(), len(graphs.element))
    classes = {
        "radical": graphs.sum_atoms(graphs.radicals) > 0,
        "peroxide": np.bincount(graphs.bond_molecule, peroxide_bonds, len(graphs)) > 0,
        "nitrate": graphs.sum_atoms((graphs.element == _NITROGEN) & (oxygens >= 3)) > 0,
        "hypervalent halogen": graphs.sum_atoms(np.isin(graphs.element, _HALOGENS) & (graphs.degree > 1)) > 0,
    }
    return classes | {f"element {symbol}": graphs.counts[:, at] > 0 for at, symbol in enumerate(ELEMENTS)}


def outside_domain(graphs: Graphs, trained_on: Mapping[str, int]) -> NDArray[np.object_]:
    """Each molecule's classes of which training had too few molecules, as text; else None."""
    flags = np.full(len(graphs), None, object)
    for name, members in classes_of(graphs).items():
        if trained_on.get(name, 0) < _FEWEST_OF_CLASS.get(name, FEWEST_MOLECULES):
            add_flag(flags, members, name)
    return flags
