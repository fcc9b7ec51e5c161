"""Set a molecule up in PySCF and converge its self-consistent field."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from screening.chem.elements import SYMBOLS
from screening.errors import Rejected
from screening.quantum.engine import require
from screening.quantum.molecule import Molecule

KRYPTON = 36  # Heavier atoms take the def2 core potentials.
Basis = str | Callable[[int], str]  # One name, or a name for each atomic number.


def build(molecule: Molecule, basis: Basis) -> Any:
    elements = {int(number): SYMBOLS[number] for number in molecule.numbers}
    mole = require("pyscf.gto").Mole()
    mole.atom = [(SYMBOLS[number], place) for number, place in zip(molecule.numbers, molecule.positions, strict=True)]
    mole.basis = {
        symbol: _shells(basis if isinstance(basis, str) else basis(number), symbol)
        for number, symbol in elements.items()
    }
    mole.ecp = {symbol: "def2-SVP" for number, symbol in elements.items() if number > KRYPTON}
    mole.charge, mole.spin, mole.verbose = molecule.charge, molecule.multiplicity - 1, 0
    return mole.build(dump_input=False, parse_arg=False)


def check_elements(molecule: Molecule, basis: str) -> None:
    """Raise `Rejected` for an element that the basis set lacks."""
    for number in molecule.numbers:
        _shells(basis, SYMBOLS[number])


@cache
def _shells(basis: str, symbol: str) -> list:
    missing = require("pyscf.lib.exceptions").BasisNotFoundError
    with warnings.catch_warnings(action="ignore"):
        try:
            return require("pyscf.gto").basis.load(basis, symbol)
        except missing:
            raise Rejected(f"no basis set: {basis} lacks {symbol}") from None


def hartree_fock(mole: Any) -> Any:
    """Restricted for a singlet, else unrestricted."""
    scf = require("pyscf.scf")
    return scf.uhf.UHF(mole) if mole.spin else scf.hf.RHF(mole)


def converge(field: Any, density: Any = None, tolerance: float = 1e-8) -> Any:
    """Run a mean-field object by DIIS, then by second-order steps if that fails."""
    field.chkfile, field.conv_tol, field.conv_check = None, tolerance, False
    field.kernel(dm0=density)
    if not field.converged:
        second_order = field.newton()
        second_order.kernel(field.mo_coeff, field.mo_occ)
        if not second_order.converged:
            raise Rejected("not converged: the self-consistent field")
        for name in "mo_coeff", "mo_energy", "mo_occ", "e_tot", "converged":
            setattr(field, name, getattr(second_order, name))
    return field


def fitted(field: Any, exchange: bool = True) -> Any:
    """With density fitting. The set made for Coulomb integrals alone is a third faster."""
    return field.density_fit("def2-universal-jkfit" if exchange else "def2-universal-jfit")


def core_orbitals(mole: Any) -> int:
    """How many orbitals a correlated method leaves frozen."""
    return min(require("pyscf.data.elements").chemcore(mole), *mole.nelec)
