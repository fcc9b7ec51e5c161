"""Which atoms of a geometry are bonded."""

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from screening.chem.elements import SYMBOLS

COVALENT_RADII = np.array([Chem.GetPeriodicTable().GetRcovalent(number) for number in range(len(SYMBOLS))])


def bonded(numbers: NDArray[np.integer], positions: NDArray[np.float64], slack: float = 1.25) -> NDArray[np.bool_]:
    """For each pair, whether it is within `slack` times the sum of its covalent radii. Positions are in Å."""
    radii = COVALENT_RADII[numbers]
    close = np.linalg.norm(positions[:, None] - positions, axis=2) < slack * (radii[:, None] + radii)
    return close & ~np.eye(len(numbers), dtype=bool)
