"""Hartree-Fock orbitals, with valence binding energies from the second-order electron propagator.

Koopmans' energies leave out relaxation and correlation, which shift them by up to 3 eV. The propagator's diagonal,
opposite-spin part restores most of that for a tenth of the cost of the field itself.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.quantum.engine import require
from screening.quantum.molecule import HARTREE_EV, Molecule
from screening.quantum.scf import build, converge, core_orbitals, hartree_fock

Array = NDArray[np.float64]

_NEON, _ARGON = 10, 18
# Makes up for the same-spin pairs, as in scaled-opposite-spin MP2. Relaxation is not scaled.
_PAIR_SCALE = 1.3
# In hartree. Deeper holes mix with shake-up states, where second order fails: the correction fades out between
# these binding energies, and the nearest poles are broadened.
_FADING, _BROADENING = (0.9, 1.3), 0.05


class Orbitals(NamedTuple):
    """The occupied orbitals from the lowest up; of an open shell, the alpha ones and then the beta ones."""

    binding: Array  # eV
    kinetic: Array  # eV
    occupation: NDArray[np.int64]
    shares: Array  # Mulliken's, of each orbital on each atom.
    core: NDArray[np.bool_]


class _Spin(NamedTuple):
    occupied: Array
    virtual: Array
    occupied_energies: Array
    virtual_energies: Array


def orbitals(molecule: Molecule, basis: str | None = None) -> Orbitals:
    mole = build(molecule, basis or _basis)
    # Without d functions on an atom, the smaller fitting set moves an orbital energy by 0.001 eV.
    fitting = {
        mole.atom_symbol(atom): "def2-universal-jfit" if number <= _NEON else "def2-universal-jkfit"
        for atom, number in enumerate(molecule.numbers)
    }
    field = converge(hartree_fock(mole).density_fit(fitting), tolerance=1e-6)
    spins, frozen = _spins(field), core_orbitals(mole)
    corrections = [_self_energy(field, own, other, frozen) for own, other in zip(spins, spins[::-1], strict=True)]
    energies = np.concatenate([spin.occupied_energies for spin in spins]) + np.concatenate(corrections)
    vectors = np.hstack([spin.occupied for spin in spins])
    populations = vectors * (mole.intor_symmetric("int1e_ovlp") @ vectors)
    return Orbitals(
        binding=-energies * HARTREE_EV,
        kinetic=(vectors * (mole.intor_symmetric("int1e_kin") @ vectors)).sum(axis=0) * HARTREE_EV,
        occupation=np.full(len(energies), 2 // len(spins)),
        shares=np.add.reduceat(populations, mole.aoslice_by_atom()[:, 2]).T,
        core=np.concatenate([np.arange(len(spin.occupied_energies)) < frozen for spin in spins]),
    )


def _basis(number: int) -> str:
    return "6-31G" if number <= _NEON else "6-31G*" if number <= _ARGON else "def2-SVP"


def _spins(field: Any) -> list[_Spin]:
    sets = [field.mo_coeff, field.mo_energy, field.mo_occ]
    each = [sets] if np.ndim(field.mo_occ) == 1 else zip(*sets, strict=True)
    return [_Spin(c[:, n > 0], c[:, n == 0], e[n > 0], e[n == 0]) for c, e, n in each]


def _self_energy(field: Any, own: _Spin, other: _Spin, frozen: int) -> Array:
    """The shift of each occupied orbital's energy: one Newton step on Dyson's equation."""
    shifts = np.interp(-own.occupied_energies, _FADING, [1.0, 0.0])
    excitations = (other.virtual_energies - other.occupied_energies[frozen:, None]).ravel()
    if not (excitations.size and shifts.any()):
        return np.zeros_like(shifts)
    holes = own.occupied_energies[frozen:]
    poles = np.vstack([holes[:, None] - excitations, own.virtual_energies[:, None] + excitations])
    scales = np.repeat([1.0, _PAIR_SCALE], [len(holes), len(own.virtual_energies)])[:, None]
    pairs = _factors(field, other.occupied[:, frozen:], other.virtual).reshape(-1, excitations.size)
    outer = np.flatnonzero(shifts)
    couplings = _factors(field, own.occupied[:, outer], np.hstack([own.occupied[:, frozen:], own.virtual]))
    for orbital, coupling in zip(outer, couplings.transpose(1, 2, 0), strict=True):
        gaps = own.occupied_energies[orbital] - poles
        strengths = scales * (coupling @ pairs) ** 2 / (gaps**2 + _BROADENING**2)
        shifts[orbital] *= (strengths * gaps).sum() / (1 + strengths.sum())
    return shifts


def _factors(field: Any, left: Array, right: Array) -> Array:
    """The density-fitted integrals between two sets of orbitals, shaped (fitting function, left, right)."""
    unpack = require("pyscf.lib").unpack_tril
    return np.concatenate([left.T @ unpack(block) @ right for block in field.with_df.loop()])
