"""Share a total cross section among its channels (Lemishko et al. 2025, equations 3 and 4)."""

import numpy as np
from numpy.typing import NDArray

from screening.cross_sections.beb import beb, orbital_beb
from screening.cross_sections.grid import ENERGIES_EV, REFERENCE_EV, total_at

CONSERVING, EQUATION_4, M_BEB = FORMS = ("conserving", "equation-4", "m-beb")
GAMMA = 1.5  # Janev and Reiter's, as in the paper.
# Binding energies over the ionization energy, and kinetic over binding energy, of the orbitals that stand in for m-BEB.
_LADDER = np.geomspace(1, 30, 40)
_KINETIC = np.array([1.5, 3, 6])

Floats = NDArray[np.float64]


def partials(
    energies: Floats, stored: NDArray, ionization_energy: float, ratios: Floats, thresholds: Floats, form: str
) -> Floats:
    """One line for each channel, in the unit of the `stored` total. `ratios` hold at 70 eV."""
    shares = (ratios / ratios.sum())[:, None]
    with_reference = np.append(energies, REFERENCE_EV)
    total = total_at(with_reference, stored, ionization_energy)
    if form == M_BEB:
        shapes = _shifted_beb(with_reference, stored, ionization_energy, thresholds)
        return shares * total[-1] * shapes[:, :-1] / shapes[:, -1:]
    opening = np.maximum(1 - (thresholds[:, None] / with_reference) ** GAMMA, 0)
    if form == EQUATION_4:
        return shares * opening[:, :-1] * total[:-1]
    weights = shares * opening[:, :-1] / opening[:, -1:]
    # A parent ion with no share at 70 eV still carries the total until a fragment can form.
    weights[thresholds.argmin(), ~weights.any(axis=0)] = 1
    return weights / weights.sum(axis=0) * total[:-1]


def _shifted_beb(energies: Floats, stored: NDArray, ionization_energy: float, thresholds: Floats) -> Floats:
    """BEB with every binding energy raised by as much as each threshold exceeds the ionization energy.

    A lake holds no orbitals, and an estimate never had any, so these are the ones that best give the stored curve.
    """
    from scipy.optimize import nnls

    binding = np.repeat(ionization_energy * _LADDER, len(_KINETIC))
    kinetic = binding * np.tile(_KINETIC, len(_LADDER))
    curve = stored.astype(float)
    weights = 1 / (curve + 0.05 * curve.max())
    basis = orbital_beb(ENERGIES_EV, binding, kinetic, np.ones(len(binding)))
    occupation, _ = nnls((basis * weights).T, curve * weights, maxiter=10_000)
    occupation[0] += 1e-6  # So that each curve leaves zero at its threshold.
    used = occupation > 0
    shifted = binding[used] + (thresholds - ionization_energy)[:, None]
    return beb(energies, *np.broadcast_arrays(shifted, kinetic[used], occupation[used]))
