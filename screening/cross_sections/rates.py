"""Rate coefficients for electrons with a Maxwellian distribution of energies."""

import numpy as np
from numpy.typing import NDArray

# At the highest, one electron in 6,000 is above the 1 keV at which the curves end.
TEMPERATURES_EV = np.array([0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 70, 100])
M2_PER_A2 = 1e-20
_CHARGE_PER_MASS = 1.75882001e11  # The electron's, in C/kg.


def maxwellian_rates(
    energies: NDArray[np.float64], sigma_a2: NDArray[np.float64], temperatures: NDArray[np.float64] = TEMPERATURES_EV
) -> NDArray[np.float64]:
    """In m³/s, for each line of `sigma_a2` and each temperature.

    The integral is exact for straight lines between the points, which is how a solver reads them.
    """
    energy = energies[:, None]
    tail = temperatures * np.exp(-energy / temperatures)
    # The integrals of E exp(-E/T) and of E² exp(-E/T) over each interval.
    first = -np.diff(tail * (energy + temperatures), axis=0)
    second = -np.diff(tail * (energy**2 + 2 * energy * temperatures + 2 * temperatures**2), axis=0)
    slope = np.diff(sigma_a2) / np.diff(energies)
    integral = sigma_a2[..., :-1] @ first + slope @ (second - energy[:-1] * first)
    return np.sqrt(8 * _CHARGE_PER_MASS / np.pi) * temperatures**-1.5 * integral * M2_PER_A2
