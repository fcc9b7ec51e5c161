"""The energies at which total cross sections are stored, and the curve between them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from screening.lake.schema import cross_sections as stored_as

ENERGIES_EV = np.array(stored_as.ENERGIES_EV, float)
# The energy of a mass spectrum, at which its branching ratios hold.
REFERENCE_EV = 70.0
AT_REFERENCE = int(np.searchsorted(ENERGIES_EV, REFERENCE_EV))


def total_at(energies: ArrayLike, stored: NDArray, ionization_energy: float) -> NDArray[np.float64]:
    """A stored curve at other energies: zero up to the ionization energy, and straight between the points above."""
    above = ionization_energy < ENERGIES_EV
    return np.interp(
        np.asarray(energies), np.append(ionization_energy, ENERGIES_EV[above]), np.append(0, stored[above])
    )
