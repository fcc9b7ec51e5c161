"""Geometries as DScribe takes them."""

import numpy as np
from ase import Atoms


def ase_atoms(numbers: np.ndarray, positions: np.ndarray) -> Atoms:
    atoms = Atoms(numbers=numbers, positions=positions)
    # DScribe 2.1 passes `info` on by position, where ASE 3.27 and newer expect velocities.
    atoms.info = None  # type: ignore[assignment]
    return atoms
