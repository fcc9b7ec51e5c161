"""Three-dimensional structures from RDKit: seeded, and the same for every spelling of a molecule."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers
from rdkit.ForceField import rdForceField  # noqa: F401  Older releases cannot return a force field without it.

from screening.chem.structures import read_molecule
from screening.errors import Rejected

SEED = 2025
# RDKit's own default grows with the molecule, and takes minutes to give up on an impossible cage.
_MOST_ATTEMPTS = 30
_MOST_STEPS = 2_000


class Geometry(NamedTuple):
    numbers: NDArray[np.int64]  # Atomic numbers: the atoms of the canonical SMILES, then their hydrogens.
    positions: NDArray[np.float64]  # Å


def geometry(smiles: str, uff: bool = False) -> Geometry:
    molecule = conformers(smiles, uff=uff)
    return Geometry(atomic_numbers(molecule), molecule.GetConformer(0).GetPositions())


def conformers(smiles: str, count: int = 1, uff: bool = False) -> Chem.Mol:
    """The molecule with its hydrogens and up to `count` relaxed conformers, numbered from the lowest in energy.

    They are relaxed by MMFF94, or by UFF if that is asked for or MMFF94 lacks an atom type. If UFF lacks one too, they
    stay as embedded. Raise `Rejected` if there is none.
    """
    with rdBase.BlockLogs():
        molecule = with_hydrogens(smiles)
        _embed(molecule, count)
        ranked = []
        for conformer in molecule.GetConformers():
            field = force_field(molecule, conformer.GetId(), uff)
            if field is not None:
                field.Minimize(maxIts=_MOST_STEPS)
            ranked.append((field.CalcEnergy() if field else 0.0, Chem.Conformer(conformer)))
    molecule.RemoveAllConformers()
    for _, conformer in sorted(ranked, key=lambda pair: pair[0]):
        molecule.AddConformer(conformer, assignId=True)
    return molecule


def with_hydrogens(smiles: str) -> Chem.Mol:
    """With its atoms in the order of a `Geometry`."""
    return Chem.AddHs(read_molecule(Chem.MolToSmiles(read_molecule(smiles))))


def force_field(molecule: Chem.Mol, conformer: int = -1, uff: bool = False) -> Any:
    """RDKit's force field, acting on that conformer in place and between fragments too; None if none has the types."""
    # MMFF94 rewrites the aromaticity of the molecule that it types.
    if not uff and (types := rdForceFieldHelpers.MMFFGetMoleculeProperties(Chem.Mol(molecule, quickCopy=True))):
        return rdForceFieldHelpers.MMFFGetMoleculeForceField(
            molecule, types, confId=conformer, ignoreInterfragInteractions=False
        )
    if rdForceFieldHelpers.UFFHasAllMoleculeParams(molecule):
        return rdForceFieldHelpers.UFFGetMoleculeForceField(
            molecule, confId=conformer, ignoreInterfragInteractions=False
        )
    return None


def atomic_numbers(molecule: Chem.Mol) -> NDArray[np.int64]:
    return np.array([atom.GetAtomicNum() for atom in molecule.GetAtoms()])


def _embed(molecule: Chem.Mol, count: int) -> None:
    settings = rdDistGeom.ETKDGv3()
    settings.randomSeed, settings.maxIterations = SEED, _MOST_ATTEMPTS
    for settings.useRandomCoords in False, True:
        try:
            if rdDistGeom.EmbedMultipleConfs(molecule, count, settings):
                return
        except (RuntimeError, ValueError):
            break
    raise Rejected("no 3D structure: RDKit could not embed it")
