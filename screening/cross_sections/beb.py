"""The binary-encounter-Bethe cross section of Kim and Rudd 1994: equation 2 of Lemishko et al. 2025."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

RYDBERG_EV = 13.605693122994
_AREA_A2 = 4 * np.pi * 0.529177210903**2


def orbital_beb(energies: ArrayLike, binding: ArrayLike, kinetic: ArrayLike, occupation: ArrayLike) -> NDArray:
    """Each orbital's cross section in Å², shaped (..., orbitals, energies). All energies are in eV."""
    b, u, n = (np.asarray(values, float)[..., None] for values in (binding, kinetic, occupation))
    t = np.maximum(np.asarray(energies, float) / b, 1)  # Every term below is zero at t = 1.
    log = np.log(t)
    bracket = log / 2 * (1 - 1 / t**2) + 1 - 1 / t - log / (t + 1)
    return _AREA_A2 * n * (RYDBERG_EV / b) ** 2 / (t + u / b + 1) * bracket


def beb(energies: ArrayLike, binding: ArrayLike, kinetic: ArrayLike, occupation: ArrayLike) -> NDArray:
    """The sum over orbitals, shaped (..., energies). Pad a batch of molecules with orbitals of occupation zero."""
    return orbital_beb(energies, binding, kinetic, occupation).sum(axis=-2)
