"""The paper's atom, bond and molecule features, as counts over each molecule."""

import numpy as np

from screening.chem.formulas import ELEMENTS
from screening.chem.graphs import Graphs
from screening.chem.perception import SP, SP2, SP3, SP3D, SP3D2

# Stored with each model. Raise it when a feature changes.
VERSION = 1
COUNT = 82
# The paper's spectra run from m/z 1 to here: column i of a member's output is m/z i + 1.
HEAVIEST = 300

_HYBRIDIZATIONS = {"sp": SP, "sp2": SP2, "sp3": SP3, "sp3d": SP3D, "sp3d2": SP3D2}
_BOND_ORDERS = {"single": 1, "double": 2, "triple": 3, "aromatic": 4}
# Atoms of these elements are counted again on their own, which tells an alcohol from an ether.
_TYPED_ELEMENTS = {"C": 6, "N": 7, "O": 8}


def features(graphs: Graphs) -> np.ndarray:
    """One int16 row of `COUNT` features for each molecule."""
    return np.column_stack(list(_columns(graphs).values())).astype(np.int16)


def _columns(graphs: Graphs) -> dict[str, np.ndarray]:
    kinds = {
        **{f"degree {degree}": graphs.degree == degree for degree in range(1, 5)},
        **{f"{count} hydrogens": graphs.hydrogens == count for count in range(4)},
        **{name: graphs.hybridization == _HYBRIDIZATIONS[name] for name in ("sp", "sp2", "sp3")},
        "aromatic": graphs.aromatic > 0,
    }
    atoms = {
        **kinds,
        **{name: graphs.hybridization == _HYBRIDIZATIONS[name] for name in ("sp3d", "sp3d2")},
        **{f"valence {valence}": graphs.valence == valence for valence in range(1, 7)},
        "positive": graphs.charge > 0,
        "negative": graphs.charge < 0,
        "unpaired electrons": graphs.radicals,
        "chiral": graphs.chiral > 0,
    }
    for symbol, number in _TYPED_ELEMENTS.items():
        of_element = graphs.element == number
        atoms |= {f"{symbol} {name}": of_element & flags for name, flags in kinds.items()}
    bonds = {
        **{f"{name} bonds": graphs.bond_order == order for name, order in _BOND_ORDERS.items()},
        "conjugated bonds": graphs.conjugated > 0,
        "ring bonds": graphs.bond_ring > 0,
        "stereo bonds": graphs.stereo > 0,
    }
    return {
        "mass": graphs.nominal_mass,
        "atoms": np.diff(graphs.atom_start),
        "bonds": np.diff(graphs.bond_start),
        **dict(zip(ELEMENTS, graphs.counts.T, strict=True)),
        **{name: graphs.sum_atoms(values) for name, values in atoms.items()},
        **{name: np.bincount(graphs.bond_molecule, flags, len(graphs)) for name, flags in bonds.items()},
    }
