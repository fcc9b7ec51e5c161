"""Rough ionization energies from IPEA1-xTB (Ásgeirsson, Bauer and Grimme 2017), through tblite."""

from typing import NamedTuple

from screening.errors import Rejected
from screening.quantum.engine import require
from screening.quantum.molecule import BOHR_ANGSTROM, HARTREE_EV, Molecule


class RoughIonization(NamedTuple):
    """Both are in eV, and several eV off: they want calibrating."""

    outer_orbital: float
    energy_difference: float  # Between the cation and the molecule, at one geometry.


def rough_ionization(molecule: Molecule) -> RoughIonization:
    """The method has no spin polarisation, so the molecule's multiplicity is not used."""
    results = []
    for state in molecule, molecule._replace(charge=molecule.charge + 1):
        try:
            calculator = require("tblite.interface").Calculator(
                "IPEA1-xTB", state.numbers, state.positions / BOHR_ANGSTROM, state.charge, state.electrons % 2
            )
            for setting in ("verbosity", 0), ("accuracy", 100.0), ("max-iter", 60):
                calculator.set(*setting)
            results.append(calculator.singlepoint())
        except require("tblite.exceptions").TBLiteRuntimeError as error:
            raise Rejected(f"not converged: IPEA1-xTB ({error})") from None
    neutral, cation = results
    occupied = round(neutral.get("orbital-occupations").sum() + 1) // 2
    return RoughIonization(
        -float(neutral.get("orbital-energies")[occupied - 1]) * HARTREE_EV,
        float(cation.get("energy") - neutral.get("energy")) * HARTREE_EV,
    )
