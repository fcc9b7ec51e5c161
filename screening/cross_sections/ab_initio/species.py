"""The energy of one structure, step by step. Fragments recur, so every costly step is kept."""

from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from screening.cross_sections.ab_initio.settings import digest
from screening.cross_sections.ab_initio.states import ground_state, rough_energy
from screening.quantum import coupled_cluster, dft
from screening.quantum.molecule import HARTREE_EV, Molecule

LEVELS: dict[str, Callable[[Molecule], float]] = {
    "CCSD(T)": coupled_cluster.energy,
    "DFT": lambda molecule: dft.single_point(molecule, "wB97X", "def2-TZVP"),
}


@dataclass
class Species:
    """Its energies are in eV."""

    smiles: str
    charge: int
    kept: MutableMapping[str, dict] = field(repr=False)
    multiplicity: int | None = None

    @cached_property
    def start(self) -> Molecule:
        step = self._step("state", lambda: _plain(ground_state(self.smiles, self.charge, self.multiplicity)))
        return self._molecule(step)

    @cached_property
    def rough_energy(self) -> float:
        """Good for choosing among isomers and products."""
        return self._step("rough", lambda: {"energy": rough_energy(self.start)})["energy"] * HARTREE_EV

    def energy(self, level: str) -> float:
        """At 0 K: the electronic energy at the DFT minimum, and the zero-point energy."""
        if not self.start.electrons:
            return 0.0
        minimum = self._step("minimum", self._minimum)
        electronic = self._step(level, lambda: {"energy": LEVELS[level](self._molecule(minimum))})
        return (electronic["energy"] + minimum["zero_point"]) * HARTREE_EV

    def _minimum(self) -> dict[str, Any]:
        molecule, zero_point = dft.equilibrium(self.start)
        return _plain(molecule) | {"zero_point": zero_point}

    def _step(self, name: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        key = digest(name, self.smiles, self.charge, self.multiplicity)
        if (found := self.kept.get(key)) is None:
            found = self.kept[key] = {"step": name, "smiles": self.smiles, "charge": self.charge} | compute()
        return found

    def _molecule(self, step: dict[str, Any]) -> Molecule:
        return Molecule(np.array(step["numbers"]), np.array(step["positions"]), self.charge, step["multiplicity"])


def _plain(molecule: Molecule) -> dict[str, Any]:
    return {
        "numbers": molecule.numbers.tolist(),
        "positions": molecule.positions.round(5).tolist(),
        "multiplicity": molecule.multiplicity,
    }
