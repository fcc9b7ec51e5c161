"""DFT single points on the best GFN2-xTB geometries: what the corrections are fitted to, and the model is held to."""

from functools import cache

from screening.cims.thermochemical.labels import BROMIDE, EFFORTS, kj_mol, label
from screening.quantum import pbe
from screening.quantum.molecule import Molecule


def dft_label(smiles: str) -> dict[str, float]:
    """Electronic energies in kJ/mol, signed as `Label` signs them, for each ion that passed the checks."""
    states = label(smiles, EFFORTS["thorough"]).lowest
    energy = {name: _energy(state.molecule) for name, state in states.items()}
    neutral = energy.pop("neutral")
    signs, before = {"deprotonation": -1}, {"bromide": neutral + _bromide()}
    return {name: kj_mol(signs.get(name, 1) * (before.get(name, neutral) - ion)) for name, ion in energy.items()}


def _energy(molecule: Molecule) -> float:
    return pbe.energy(molecule, _basis)


@cache
def _bromide() -> float:
    return _energy(BROMIDE)


def _basis(number: int) -> str:
    """Diffuse functions on the atoms that carry an anion's charge."""
    return "def2-SVP" if number in (1, 6) else "ma-def2-SVP"
