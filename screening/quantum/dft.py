"""Kohn-Sham energies, geometries and zero-point energies: density-fitted, and unrestricted for open shells."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from screening.errors import Rejected
from screening.quantum.engine import require
from screening.quantum.minimiser import minimise
from screening.quantum.molecule import BOHR_ANGSTROM, Molecule
from screening.quantum.scf import Basis, build, converge, fitted

Array = NDArray[np.float64]

FUNCTIONAL, BASIS = "PBE", "def2-SVP"
_MOST_STEPS = 60
_STRETCH = 0.02  # bohr


def single_point(molecule: Molecule, functional: str = FUNCTIONAL, basis: Basis = BASIS, grid: int = 2) -> float:
    """The energy in hartree. `grid` is PySCF's level, from 0 up."""
    return float(converge(_field(molecule, functional, basis, grid), tolerance=1e-6).e_tot)


def density(molecule: Molecule, basis: Basis) -> Array:
    """A start for Hartree-Fock, which on its own more often settles in an excited state."""
    return converge(_field(molecule, FUNCTIONAL, basis, grid=1), tolerance=1e-4).make_rdm1()


def equilibrium(molecule: Molecule) -> tuple[Molecule, float]:
    """The nearest minimum and its harmonic zero-point energy, in hartree."""
    if len(molecule.numbers) == 1:
        return molecule, 0.0
    visited: list[Any] = []

    def evaluate(bohr: Array) -> tuple[float, Array]:
        field = _field(molecule._replace(positions=bohr * BOHR_ANGSTROM), FUNCTIONAL, BASIS, grid=1)
        visited.append(converge(field, visited[-1].make_rdm1() if visited else None, tolerance=1e-7))
        gradient = field.nuc_grad_method().kernel()
        field.with_df.reset()  # Its integrals would pile up.
        return field.e_tot, _internal(gradient, bohr)

    minimise(evaluate, molecule.numbers, molecule.positions / BOHR_ANGSTROM, 1e-4, _MOST_STEPS)
    if len(visited) > _MOST_STEPS:
        raise Rejected("not converged: the DFT geometry")
    lowest = min(visited, key=lambda field: field.e_tot)
    bohr = lowest.mol.atom_coords()
    hessian = _bond_hessian(bohr, evaluate) if len(bohr) == 2 else lowest.Hessian().kernel()
    return molecule._replace(positions=bohr * BOHR_ANGSTROM), _zero_point_energy(lowest.mol, hessian)


def _field(molecule: Molecule, functional: str, basis: Basis, grid: int) -> Any:
    dft = require("pyscf.dft")
    field = dft.KS(build(molecule, basis), xc=functional)
    field.grids.level = grid
    return fitted(field, exchange=dft.libxc.is_hybrid_xc(functional))


def _internal(gradient: Array, bohr: Array) -> Array:
    """Without the net force and torque that a coarse grid leaves, which no step could remove."""
    axes = np.eye(3)[:, None]
    rigid = np.vstack([np.tile(axes, (len(bohr), 1)), np.cross(axes, bohr - bohr.mean(axis=0))]).reshape(6, -1).T
    return gradient - (rigid @ np.linalg.lstsq(rigid, gradient.ravel(), rcond=1e-2)[0]).reshape(-1, 3)


def _bond_hessian(bohr: Array, evaluate: Callable[[Array], tuple[float, Array]]) -> Array:
    """A diatomic's, from two gradients. The analytic one fails for H2+, and is singular in a degenerate state."""
    axis = (bohr[1] - bohr[0]) / np.linalg.norm(bohr[1] - bohr[0])
    stretched, squeezed = (evaluate(bohr + np.outer([0, step], axis))[1][1] @ axis for step in (_STRETCH, -_STRETCH))
    return np.multiply.outer([[1, -1], [-1, 1]], np.outer(axis, axis)) * (stretched - squeezed) / (2 * _STRETCH)


def _zero_point_energy(mole: Any, hessian: Array) -> float:
    """A mode that comes out imaginary, as a nearly free rotor may, adds nothing."""
    wavenumbers = require("pyscf.hessian.thermo").harmonic_analysis(mole, hessian)["freq_wavenumber"]
    return float(wavenumbers.real.sum() / 2 / require("pyscf.data.nist").HARTREE2WAVENUMBER)
