"""Frozen-core CCSD(T) energies, carried to the basis-set limit by MP2.

CCSD(T) runs in a double-zeta basis. MP2 in that and in a triple-zeta basis gives the rest of the correlation energy
by a two-point extrapolation, with the exponents of Neese and Valeev 2011.
"""

from typing import Any, NamedTuple

import numpy as np

from screening.errors import Rejected
from screening.quantum import dft
from screening.quantum.engine import require
from screening.quantum.molecule import HARTREE_EV, Molecule
from screening.quantum.orbitals import orbitals
from screening.quantum.scf import build, converge, core_orbitals, fitted, hartree_fock


class Bases(NamedTuple):
    small: str
    large: str
    remainder: float  # What the large basis still lacks of the correlation energy, over the step to it.


USUAL = Bases("def2-SVP", "def2-TZVPP", 1 / ((3 / 2) ** 2.40 - 1))
FOR_ATOMS = Bases("def2-TZVPP", "def2-QZVPP", 1 / ((4 / 3) ** 2.97 - 1))


def size(molecule: Molecule) -> int:
    """The number of basis functions that CCSD(T) would take. Its time grows as the seventh power."""
    return build(molecule, USUAL.small).nao


def energy(molecule: Molecule) -> float:
    """In hartree."""
    start = dft.density(molecule, USUAL.small) if molecule.multiplicity > 1 and len(molecule.numbers) > 1 else None
    return _extrapolated(molecule, converge(hartree_fock(build(molecule, USUAL.small)), start), USUAL)


def vertical_ionization_energy(molecule: Molecule) -> float:
    """In eV, for a hole in the orbital that the propagator finds least bound."""
    bases = FOR_ATOMS if len(molecule.numbers) == 1 else USUAL
    neutral = converge(hartree_fock(build(molecule, bases.small)))
    if molecule.electrons == 1:
        return -_extrapolated(molecule, neutral, bases) * HARTREE_EV
    scf = require("pyscf.scf")
    start = scf.addons.convert_to_uhf(neutral)
    alpha, beta = neutral.mol.nelec
    orbital = int(orbitals(molecule, bases.small).binding.argmin())
    spin, orbital = (1, orbital % alpha) if orbital >= alpha or alpha == beta else (0, orbital)
    occupation = np.array(start.mo_occ)
    occupation[spin, orbital] = 0
    cation = molecule._replace(charge=molecule.charge + 1, multiplicity=molecule.multiplicity + (1 if spin else -1))
    # The hole is held where it is: Hartree-Fock orders the states of N2+ and others wrongly.
    field = scf.addons.mom_occ(scf.uhf.UHF(build(cation, bases.small)), start.mo_coeff, occupation)
    converge(field, start.make_rdm1(start.mo_coeff, occupation))
    return (_extrapolated(cation, field, bases) - _extrapolated(molecule, neutral, bases)) * HARTREE_EV


def _extrapolated(molecule: Molecule, field: Any, bases: Bases) -> float:
    scf, frozen = require("pyscf.scf"), core_orbitals(field.mol)
    mole = field.mol
    larger = build(molecule, bases.large)
    density = scf.addons.project_dm_nr2nr(mole, field.make_rdm1(), larger)
    large = converge(fitted((scf.hf.RHF if density.ndim == 2 else scf.uhf.UHF)(larger)), density, tolerance=1e-6)
    if mole.nelectron - 2 * frozen < 2:
        return float(large.e_tot)
    cluster = require("pyscf.cc").CCSD(field, frozen=frozen)
    cluster.conv_tol, cluster.conv_tol_normt, cluster.max_cycle = 1e-5, 2e-3, 100
    integrals = cluster.ao2mo()
    cluster.kernel(eris=integrals)
    if not cluster.converged:
        raise Rejected("not converged: CCSD")
    triples = cluster.ccsd_t(eris=integrals) if mole.nelectron - 2 * frozen > 2 else 0.0
    step = require("pyscf.mp").MP2(large, frozen=frozen).kernel(with_t2=False)[0] - cluster.emp2
    return float(large.e_tot + cluster.e_corr + triples + step * (1 + bases.remainder))
