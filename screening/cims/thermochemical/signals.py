"""From ion energetics to detection and signal: collision rate times efficiency."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.cims.thermochemical.estimator import ACIDITY, AFFINITY, BROMIDE

Values = NDArray[np.float64]

TEMPERATURE = 298.15
_RT = 0.008314463 * TEMPERATURE
WEAKEST = -6.0  # The lowest log_signal given.


class Chemistry(NamedTuple):
    head: int  # The energy that decides.
    sense: int  # +1 if more of it helps.
    allowed: float  # The energy, in kJ/mol, from which ionization counts as allowed.
    half: float  # That at which half of the collisions give an ion.
    mass: float  # Of the reagent ion.
    reference: str  # The compound whose log_signal is 0.


# A proton goes to the stronger base, so the limits are the affinities of water and acetone and the acidity of HO2.
# A bromide cluster must outlive the inlet. Losing 90 J/mol/K of entropy on forming at 2e-9 cm³/s, it falls apart at
# 2.5e15 exp(-H/RT) per second. Over 30 ms, half of those formed are left at 79 kJ/mol, and 1% at 68.
CHEMISTRY = {
    "Br-": Chemistry(BROMIDE, 1, 68, 79, 78.92, "O=C(O)CCC(=O)O"),
    "O2-": Chemistry(ACIDITY, -1, 1475, 1475, 31.99, "O=CO"),
    "H3O+": Chemistry(AFFINITY, 1, 691, 691, 19.02, "CC(C)=O"),
    "AceH+": Chemistry(AFFINITY, 1, 812, 812, 59.05, "N"),
}


def log_efficiency(chemistry: Chemistry, energy: Values) -> Values:
    with np.errstate(invalid="ignore"):  # No acidity, no signal.
        return -np.logaddexp(0, chemistry.sense * (chemistry.half - energy) / _RT) / np.log(10)


def collision_rate(ion_mass: float, mass: Values, polarizability: Values, dipole: Values) -> Values:
    """In cm³/s, by Su and Chesnavich's fit to trajectories; from Da, Å³ and debye."""
    langevin = 2.342e-9 * np.sqrt(polarizability * (1 / ion_mass + 1 / mass))
    locking = 60.18 * dipole / np.sqrt(polarizability * TEMPERATURE)
    return langevin * np.where(locking < 2, (locking + 0.509) ** 2 / 10.526 + 0.9754, 0.4767 * locking + 0.62)
