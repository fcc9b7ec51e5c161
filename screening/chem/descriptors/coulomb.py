"""DScribe's Coulomb matrix (Rupp et al. 2012)."""

from collections.abc import Sequence

import numpy as np
from dscribe.descriptors import CoulombMatrix
from numpy.typing import NDArray

from screening.chem.conformers import Geometry
from screening.chem.descriptors.atoms import ase_atoms


def coulomb_matrix(geometries: Sequence[Geometry], atoms: int) -> NDArray[np.float32]:
    """The lower triangle, with rows in order of falling norm. It is padded with zeros, or cut, to so many atoms."""
    triangle = np.tril_indices(atoms)
    values = np.empty((len(geometries), len(triangle[0])), np.float32)
    for row, geometry in zip(values, geometries, strict=True):
        size = max(atoms, len(geometry.numbers))
        row[:] = CoulombMatrix(size).create_single(ase_atoms(*geometry)).reshape(size, size)[triangle]
    return values
