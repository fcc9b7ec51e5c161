"""Starting geometries of a molecule's ions, best first. The force field folds each conformer around the charge."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from screening.chem.bonding import COVALENT_RADII
from screening.chem.conformers import atomic_numbers, force_field

Positions = NDArray[np.float64]

_STEPS = 150
_DONOR = Chem.MolFromSmarts("[#1][#7,#8,#16,F,Cl,Br,I]")
_SIGMA_HOLE = Chem.MolFromSmarts("[Cl,Br,I;X1]~*")
_BROMIDE = Chem.MolFromSmiles("[Br-]")


def _sphere(count: int) -> Positions:
    height, turn = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - 5**0.5)
    return np.column_stack([np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn), height])


_DIRECTIONS = _sphere(80)


def protonated(molecule: Chem.Mol, site: int) -> tuple[Chem.Mol, list[Positions]]:
    """The proton is the last atom."""
    ion, atom = Chem.RWMol(molecule), molecule.GetAtomWithIdx(site)
    ion.AddBond(site, ion.AddAtom(Chem.Atom(1)), Chem.BondType.SINGLE)
    ion.GetAtomWithIdx(site).SetFormalCharge(atom.GetFormalCharge() + 1)
    for conformer in ion.GetConformers():
        conformer.SetAtomPosition(molecule.GetNumAtoms(), _free_place(conformer.GetPositions()[:-1], atom))
    return ion, _folded(ion, atom)


def deprotonated(molecule: Chem.Mol, site: int) -> tuple[Chem.Mol, list[Positions]]:
    ion, atom = Chem.RWMol(molecule), molecule.GetAtomWithIdx(site)
    ion.RemoveAtom(max(other.GetIdx() for other in atom.GetNeighbors() if other.GetAtomicNum() == 1))
    ion.GetAtomWithIdx(site).SetFormalCharge(atom.GetFormalCharge() - 1)
    return ion, _folded(ion, atom)


def with_bromide(
    molecule: Chem.Mol, charges: NDArray[np.float64], random: np.random.Generator
) -> tuple[Chem.Mol, list[Positions]]:
    """Bromide is the last atom. Each conformer holds it by another set of hydrogen bonds."""
    ion, bromide = Chem.RWMol(molecule), molecule.GetNumAtoms()
    ion.AddAtom(_BROMIDE.GetAtomWithIdx(0))
    Chem.SanitizeMol(ion)
    donors = [hydrogen for hydrogen, _ in molecule.GetSubstructMatches(_DONOR)]
    grips = [grip for size in (1, 2, 3) for grip in combinations(donors, size)] or [()]
    grips.sort(key=lambda grip: random.normal() - len(grip))
    ranked = []
    for turn in range(max(ion.GetNumConformers(), min(len(grips), 3))):
        conformer, grip = turn % ion.GetNumConformers(), grips[turn % len(grips)]
        pose, positions = Chem.Mol(ion, confId=conformer), molecule.GetConformer(conformer).GetPositions()
        pose.GetConformer().SetAtomPosition(bromide, _anion_place(positions, atomic_numbers(molecule), charges, grip))
        if len(grip) > 1 and (field := force_field(pose)):
            for hydrogen in grip:
                field.AddDistanceConstraint(hydrogen, bromide, 2.1, 2.5, 30.0)
            field.Initialize()
            field.Minimize(maxIts=_STEPS)
        ranked.append(_relaxed(pose, -1))
    starts = _best_first(ranked)
    # The force field knows nothing of halogen bonds.
    positions, numbers = molecule.GetConformer(0).GetPositions(), atomic_numbers(molecule)
    if holes := molecule.GetSubstructMatches(_SIGMA_HOLE):
        halogen, holder = max(holes, key=lambda pair: numbers[pair[0]])
        axis = positions[halogen] - positions[holder]
        starts.insert(1, np.vstack([positions, positions[halogen] + 3.1 * axis / np.linalg.norm(axis)]))
    return ion, starts


def _folded(ion: Chem.RWMol, site: Chem.Atom) -> list[Positions]:
    ion.GetAtomWithIdx(site.GetIdx()).SetNoImplicit(True)
    # The force field has no types for a charge on carbon or on the heavier atoms.
    if site.GetAtomicNum() not in (7, 8) or Chem.SanitizeMol(ion, catchErrors=True):
        return [ion.GetConformer(0).GetPositions()]
    return _best_first([_relaxed(ion, conformer.GetId()) for conformer in ion.GetConformers()])


def _relaxed(ion: Chem.Mol, conformer: int) -> tuple[float, Positions]:
    if field := force_field(ion, conformer):
        field.Minimize(maxIts=_STEPS)
    return field.CalcEnergy() if field else 0.0, ion.GetConformer(conformer).GetPositions()


def _best_first(ranked: list[tuple[float, Positions]]) -> list[Positions]:
    """Equal energies are one conformer."""
    distinct = {round(energy, 1): positions for energy, positions in reversed(ranked) if np.isfinite(energy)}
    return [distinct[energy] for energy in sorted(distinct)]


def _free_place(positions: Positions, atom: Chem.Atom) -> Positions:
    """Where a proton has most room, but never straight on from a single neighbour: that is a saddle point."""
    site = atom.GetIdx()
    places = positions[site] + (COVALENT_RADII[atom.GetAtomicNum()] + 0.34) * _DIRECTIONS
    crowding = (np.linalg.norm(places[:, None] - np.delete(positions, site, 0), axis=2) ** -6).sum(axis=1)
    if atom.GetDegree() == 1 and atom.GetAtomicNum() > 7:
        axis = positions[site] - positions[atom.GetNeighbors()[0].GetIdx()]
        crowding += 10 * (_DIRECTIONS @ axis > 0.55 * np.linalg.norm(axis))
    return places[crowding.argmin()]


def _anion_place(
    positions: Positions, numbers: NDArray[np.int64], charges: NDArray[np.float64], grip: tuple[int, ...]
) -> Positions:
    """The most positive spot on the molecule's surface, near the hydrogens of `grip`."""
    reach = np.where(numbers == 1, 2.4, COVALENT_RADII[numbers] + 2.45)
    places = (positions[:, None] + reach[:, None, None] * _DIRECTIONS[::2]).reshape(-1, 3)
    apart = np.linalg.norm(places[:, None] - positions, axis=2)
    cost = -(charges / np.maximum(apart, 1)).sum(axis=1) + 0.02 * apart[:, list(grip)].sum(axis=1)
    return places[(cost + np.maximum(0.97 * reach - apart, 0).sum(axis=1)).argmin()]
