"""Rate coefficients for electrons with a Maxwellian distribution of energies."""

import numpy as np
from numpy.typing import NDArray

# At the highest, one electron in 6,000 is above the 1 keV at which the curves end.
TEMPERATURES_EV = np.array([0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 70, 100])
M2_PER_A2 = 1e-20
_CHARGE_PER_MASS = 1.75882001e11  # The electron's, in C/kg.


def maxwellian_rates(
    start: NDArray[np.int64],
    energies: NDArray[np.float64],
    sigma_a2: NDArray[np.float64],
    temperatures: NDArray[np.float64] = TEMPERATURES_EV,
) -> NDArray[np.float64]:
    """In m³/s, for each curve and temperature. Curve i has the points start[i]:start[i + 1], and starts at zero.

    The integral is exact for straight lines between the points, which is how a solver reads them. By parts, twice, it
    is a sum over the changes of slope, less what would lie beyond the last point.
    """
    from scipy.sparse import csr_array

    last = start[1:] - 1
    slopes = np.diff(sigma_a2, append=0) / np.diff(energies, append=0)
    slopes[last] = 0
    distinct, which = np.unique(energies, return_inverse=True)
    energy = distinct[:, None]
    tail = temperatures * np.exp(-energy / temperatures)
    # E exp(-E/T), integrated from each energy upwards.
    once, twice = tail * (energy + temperatures), tail * temperatures * (energy + 2 * temperatures)
    bends = csr_array((np.diff(slopes, prepend=0), which, start), (len(last), len(distinct)))
    integral = bends @ twice - sigma_a2[last, None] * once[which[last]]
    return np.sqrt(8 * _CHARGE_PER_MASS / np.pi) * temperatures**-1.5 * integral * M2_PER_A2
