"""A first geometry for a structure."""

import numpy as np
from rdkit import Chem

from screening.chem.bonding import COVALENT_RADII
from screening.chem.conformers import SEED, atomic_numbers, geometry, with_hydrogens
from screening.chem.elements import OUTER_ELECTRONS
from screening.quantum.molecule import Molecule

_SHAKE = 0.05  # Å


def _ring(corners: int) -> list[tuple[float, float, float]]:
    return [(np.cos(angle), np.sin(angle), 0) for angle in np.arange(corners) * 2 * np.pi / corners]


# By the number of electron pairs round an atom. Ligands take the first places, and lone pairs the rest.
_POLES = [(0, 0, 1), (0, 0, -1)]
_PLACES = {
    4: np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) / np.sqrt(3),
    5: np.array(_POLES + _ring(3)),
    6: np.array(_ring(4) + _POLES),
    7: np.array(_ring(5) + _POLES),
}


def starting_point(smiles: str, charge: int) -> Molecule:
    """With the lowest multiplicity."""
    molecule = _hypervalent(with_hydrogens(smiles), charge) or Molecule(*geometry(smiles), charge)
    return molecule._replace(multiplicity=molecule.electrons % 2 + 1)


def shaken(molecule: Molecule, attempt: int = 0) -> Molecule:
    """A flat or linear start could not bend otherwise."""
    noise = np.random.default_rng(SEED + attempt).normal(0, _SHAKE * (1 + attempt), molecule.positions.shape)
    return molecule._replace(positions=molecule.positions + noise)


def _hypervalent(drawn: Chem.Mol, charge: int) -> Molecule | None:
    """The shape that electron-pair repulsion gives SF4, ClF3 and the like. RDKit's embedding does not know it."""
    centre = max(drawn.GetAtoms(), key=lambda atom: atom.GetDegree())
    numbers, ligands = atomic_numbers(drawn), centre.GetDegree()
    outer = OUTER_ELECTRONS[centre.GetAtomicNum()]
    unshared = max(outer - centre.GetTotalValence() - (centre.GetFormalCharge() or charge), 0)
    pairs = ligands + (unshared + 1) // 2
    is_star = ligands == drawn.GetNumBonds() > 1
    if not is_star or pairs not in _PLACES or (pairs == 4 and outer < 7):
        return None
    directions = np.insert(_PLACES[pairs][:ligands], centre.GetIdx(), 0, axis=0)
    lengths = COVALENT_RADII[numbers] + COVALENT_RADII[centre.GetAtomicNum()]
    return Molecule(numbers, directions * lengths[:, None], charge)
