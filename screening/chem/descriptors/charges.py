"""The extreme Gasteiger charges on and beside carbon, nitrogen and oxygen, and counts of the common elements."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdPartialCharges

_CHARGED = (6, 7, 8)
_COUNTED = (6, 7, 8, 9, 15, 16, 17, 35, 53)


def charge_extremes(molecules: Sequence[Chem.Mol]) -> NDArray[np.float32]:
    """For C, N and O, the lowest and the highest charge and the highest on an attached hydrogen; then the counts."""
    values = np.array([_extremes(each) for each in molecules], np.float32)
    return values.reshape(-1, 3 * len(_CHARGED) + len(_COUNTED))


def _extremes(molecule: Chem.Mol) -> list[float]:
    molecule = Chem.Mol(molecule)
    rdPartialCharges.ComputeGasteigerCharges(molecule)
    atoms = [
        (
            atom.GetAtomicNum(),
            atom.GetDoubleProp("_GasteigerCharge"),
            atom.GetDoubleProp("_GasteigerHCharge") / max(atom.GetTotalNumHs(), 1),
        )
        for atom in molecule.GetAtoms()
    ]
    # The method has no parameters for most metals.
    element, charge, on_hydrogen = np.nan_to_num(np.array(atoms), posinf=0, neginf=0).T
    values = []
    for these in (element == number for number in _CHARGED):
        values += [charge[these].min(), charge[these].max(), on_hydrogen[these].max()] if these.any() else [0, 0, 0]
    return values + [np.count_nonzero(element == number) for number in _COUNTED]
