"""RDKit's built-in properties: masses, counts, polar surface area, logP and shape indices."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

_PROPERTIES = rdMolDescriptors.Properties()
NAMES = tuple(_PROPERTIES.GetPropertyNames())


def properties(molecules: Sequence[Chem.Mol]) -> NDArray[np.float32]:
    """A property that is undefined for a molecule is 0."""
    values = np.array([list(_PROPERTIES.ComputeProperties(molecule)) for molecule in molecules], np.float32)
    return np.nan_to_num(values, posinf=0, neginf=0).reshape(-1, len(NAMES))
