"""Kohn-Sham energies, geometries and zero-point energies: density-fitted, and unrestricted for open shells."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from screening.errors import Rejected
from screening.quantum.engine import require
from screening.quantum.minimiser import minimise
from screening.quantum.molecule import BOHR_ANGSTROM, Molecule
from screening.quantum.scf import Basis, build, converge, fitted

FUNCTIONAL, BASIS = "PBE", "def2-SVP"
_MOST_STEPS = 60


def single_point(molecule: Molecule, functional: str = FUNCTIONAL, basis: Basis = BASIS, grid: int = 2) -> float:
    """The energy in hartree. `grid` is PySCF's level, from 0 up."""
    return float(converge(_field(molecule, functional, basis, grid), tolerance=1e-6).e_tot)


def equilibrium(molecule: Molecule) -> tuple[Molecule, float]:
    """The nearest minimum and its harmonic zero-point energy, in hartree."""
    if len(molecule.numbers) == 1:
        return molecule, 0.0
    visited: list[Any] = []

    def evaluate(bohr: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        field = _field(molecule._replace(positions=bohr * BOHR_ANGSTROM), FUNCTIONAL, BASIS, grid=1)
        visited.append(converge(field, visited[-1].make_rdm1() if visited else None, tolerance=1e-7))
        gradient = field.nuc_grad_method().kernel()
        field.with_df.reset()  # Its integrals would pile up.
        return field.e_tot, gradient

    minimise(evaluate, molecule.numbers, molecule.positions / BOHR_ANGSTROM, 1e-4, _MOST_STEPS)
    if len(visited) > _MOST_STEPS:
        raise Rejected("not converged: the DFT geometry")
    lowest = min(visited, key=lambda field: field.e_tot)
    return molecule._replace(positions=lowest.mol.atom_coords("Angstrom")), _zero_point_energy(lowest)


def _field(molecule: Molecule, functional: str, basis: Basis, grid: int) -> Any:
    dft = require("pyscf.dft")
    field = dft.KS(build(molecule, basis), xc=functional)
    field.grids.level = grid
    return fitted(field, exchange=dft.libxc.is_hybrid_xc(functional))


def _zero_point_energy(field: Any) -> float:
    """A mode that comes out imaginary, as a nearly free rotor may, adds nothing."""
    thermo = require("pyscf.hessian.thermo")
    wavenumbers = thermo.harmonic_analysis(field.mol, field.Hessian().kernel())["freq_wavenumber"]
    return float(wavenumbers.real.sum() / 2 / require("pyscf.data.nist").HARTREE2WAVENUMBER)
