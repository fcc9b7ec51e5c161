"""DFT single points on the best GFN2-xTB geometries: what the corrections are fitted to, and the model is held to."""

from contextlib import suppress
from functools import cache

from screening.cims.thermochemical.labels import BROMIDE, EFFORTS, kj_mol, label
from screening.errors import Rejected
from screening.quantum import pbe
from screening.quantum.molecule import Molecule


def dft_label(smiles: str) -> dict[str, float]:
    """Electronic energies in kJ/mol, signed as in `Label`, for each ion that passed the checks and converged."""
    states = label(smiles, EFFORTS["thorough"]).lowest
    neutral, energies = _energy(states.pop("neutral").molecule), {}
    for name, state in states.items():
        with suppress(Rejected):
            gain = neutral - _energy(state.molecule) + (_bromide() if name == "bromide" else 0)
            energies[name] = kj_mol(-gain if name == "deprotonation" else gain)
    return energies


def _energy(molecule: Molecule) -> float:
    return pbe.energy(molecule, _basis)


@cache
def _bromide() -> float:
    return _energy(BROMIDE)


def _basis(number: int) -> str:
    """Diffuse functions on the atoms that carry an anion's charge."""
    return "def2-SVP" if number in (1, 6) else "ma-def2-SVP"
