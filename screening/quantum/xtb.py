"""GFN2-xTB (Bannwarth, Ehlert and Grimme 2019) through tblite: energies and relaxed geometries."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.errors import Rejected
from screening.quantum.engine import require
from screening.quantum.minimiser import minimise
from screening.quantum.molecule import BOHR_ANGSTROM, Molecule

_DEBYE = 2.541746  # In one atomic unit.
# Looser than tblite's 1: it saves a third of the time, and moves an energy by less than 1 kJ/mol.
_ACCURACY = 100.0


class State(NamedTuple):
    molecule: Molecule
    energy: float  # In hartree.
    charges: NDArray[np.float64]  # Mulliken's, for each atom.
    dipole: float  # In debye.


def single_point(molecule: Molecule) -> State:
    return optimise(molecule, most_steps=0)


def optimise(molecule: Molecule, tolerance: float = 2e-6, most_steps: int = 200) -> State:
    """The lowest state reached when steps gain less than `tolerance`, in hartree, or after `most_steps`."""
    surface = _Surface(molecule)
    minimise(surface.evaluate, molecule.numbers, molecule.positions / BOHR_ANGSTROM, tolerance, most_steps)
    return surface.lowest


class _Surface:
    """Each calculation starts from the last one's wavefunction."""

    def __init__(self, molecule: Molecule) -> None:
        self.lowest = State(molecule, np.inf, np.empty(0), 0.0)
        self.calculator: Any = None
        self.result: Any = None

    def evaluate(self, bohr: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        molecule = self.lowest.molecule
        if self.calculator is None:
            self.calculator = require("tblite.interface").Calculator(
                "GFN2-xTB", np.asarray(molecule.numbers), bohr, molecule.charge, molecule.multiplicity - 1
            )
            for setting in ("verbosity", 0), ("accuracy", _ACCURACY), ("max-iter", 40):
                self.calculator.set(*setting)
        # In an anion, charge may slosh between two groups until the mixing is slowed.
        for slowed in False, True:
            try:
                self.calculator.update(bohr)
                self.result = self.calculator.singlepoint(self.result)
                break
            except require("tblite.exceptions").TBLiteRuntimeError as error:
                if slowed:
                    raise Rejected(f"not converged: GFN2-xTB ({error})") from None
                self.result = None
                self.calculator.set("mixer-damping", 0.15)
                self.calculator.set("max-iter", 100)
        energy = float(self.result.get("energy"))
        if energy < self.lowest.energy:
            dipole = float(np.linalg.norm(self.result.get("dipole"))) * _DEBYE
            moved = molecule._replace(positions=bohr * BOHR_ANGSTROM)
            self.lowest = State(moved, energy, self.result.get("charges"), dipole)
        return energy, self.result.get("gradient")
