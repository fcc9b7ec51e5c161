"""What every engine takes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HARTREE_EV = 27.211386245988
BOHR_ANGSTROM = 0.529177210903


class Molecule(NamedTuple):
    numbers: NDArray[np.integer]  # Atomic numbers.
    positions: NDArray[np.float64]  # In Å.
    charge: int = 0
    multiplicity: int = 1

    @property
    def electrons(self) -> int:
        return int(np.sum(self.numbers)) - self.charge
