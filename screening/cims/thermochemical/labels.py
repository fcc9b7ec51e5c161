"""Label one molecule: GFN2-xTB energies of its ions, site by site."""

import zlib
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem, rdBase

from screening.chem.bonding import bonded
from screening.chem.conformers import atomic_numbers, conformers
from screening.cims.thermochemical import starts
from screening.cims.thermochemical.sites import likely_sites
from screening.errors import Rejected
from screening.quantum import xtb
from screening.quantum.molecule import Molecule

HARTREE_KJ_MOL = 2625.4996
BROMIDE = Molecule(np.array([35]), np.zeros((1, 3)), -1)
_ROTOR = Chem.MolFromSmarts("[!D1;!$([CH3]);!$(*#*)]-!@[!D1;!$([CH3]);!$(*#*)]")
# In Å from the nearest atom. Further off, an ion is only held by an artefact of the method.
_FURTHEST = 3.8
# Bromide that has lost more of its charge, and not to a proton, has reacted or leaked into a spuriously low orbital.
_LEAST_CHARGE = -0.45


class Effort(NamedTuple):
    conformers: int
    screened: int  # Starts that get a single point.
    relaxed: int  # Of those, the lowest that are relaxed.
    sites: int
    tolerance: float  # In hartree.
    steps: int


EFFORTS = {
    "quick": Effort(conformers=6, screened=2, relaxed=1, sites=2, tolerance=1.2e-4, steps=25),
    "thorough": Effort(conformers=18, screened=5, relaxed=2, sites=3, tolerance=4e-5, steps=40),
}


class Label(NamedTuple):
    """`values` is what the cache keeps. Its energies are electronic, in kJ/mol, and rise as the estimated ones do:

    protonation, deprotonation: for each site, its atom, the energy and the atom's charge in the ion.
    bromide: the binding energy and bromide's charge, or nothing.
    """

    values: dict[str, Any]
    lowest: dict[str, xtb.State]


def label(smiles: str, effort: Effort) -> Label:
    """For a closed shell, by its canonical SMILES. An ion whose bonds change is left out, and counted as `failed`."""
    random = np.random.default_rng(zlib.crc32(smiles.encode()))
    with rdBase.BlockLogs():
        rotors = len(Chem.AddHs(Chem.MolFromSmiles(smiles)).GetSubstructMatches(_ROTOR))
        molecule = conformers(smiles, min(effort.conformers, 1 + rotors * effort.conformers // 3))
        neutral = _lowest(molecule, [each.GetPositions() for each in molecule.GetConformers()], 0, effort)
        if neutral is None:
            raise Rejected("no stable structure: its bonds change as it relaxes")
        values: dict[str, Any] = {"dipole": round(neutral.dipole, 2), "failed": 0}
        lowest = {"neutral": neutral}
        # A small molecule costs next to nothing.
        most = effort.sites + (molecule.GetNumAtoms() <= 14)
        for name, charge, build in ("protonation", 1, starts.protonated), ("deprotonation", -1, starts.deprotonated):
            found: dict[int, xtb.State] = {}
            for site in likely_sites(molecule, charge, most + 2, random):
                if len(found) < most:
                    if state := _lowest(*build(molecule, site), charge, effort):
                        found[site] = state
                    else:
                        values["failed"] += 1
            values[name] = [
                [site, kj_mol(charge * (neutral.energy - state.energy)), round(float(state.charges[site]), 2)]
                for site, state in found.items()
            ]
            if found:
                lowest[name] = min(found.values(), key=lambda state: state.energy)
        values["bromide"] = []
        if state := _lowest(*starts.with_bromide(molecule, neutral.charges, random), -1, effort):
            binding = neutral.energy + xtb.single_point(BROMIDE).energy - state.energy
            values["bromide"], lowest["bromide"] = [kj_mol(binding), round(float(state.charges[-1]), 2)], state
        else:
            values["failed"] += 1
    return Label(values, lowest)


def kj_mol(hartree: float) -> float:
    return round(hartree * HARTREE_KJ_MOL, 1)


def _lowest(drawn: Chem.Mol, places: list[starts.Positions], charge: int, effort: Effort) -> xtb.State | None:
    """The lowest relaxed state that is still the drawn molecule."""
    trials = [Molecule(atomic_numbers(drawn), positions, charge) for positions in places[: effort.screened]]
    if len(trials) > effort.relaxed:
        trials.sort(key=lambda trial: state.energy if (state := _relax(trial, effort._replace(steps=0))) else np.inf)
    states = (_relax(trial, effort) for trial in trials[: effort.relaxed])
    return min((each for each in states if each and intact(drawn, each)), key=lambda each: each.energy, default=None)


def _relax(trial: Molecule, effort: Effort) -> xtb.State | None:
    try:
        return xtb.optimise(trial, effort.tolerance, effort.steps)
    except (Rejected, np.linalg.LinAlgError):
        return None


def intact(drawn: Chem.Mol, state: xtb.State) -> bool:
    """Whether the bonds are as drawn and a free bromide is in touch. A proton may move along a hydrogen bond."""
    numbers, positions = state.molecule[:2]
    bonds = Chem.GetAdjacencyMatrix(drawn, force=True).astype(bool)
    hydrogen, polar = numbers == 1, np.isin(numbers, (7, 8, 9, 16, 17, 35, 53))
    # A protonated alkane holds two of its hydrogens by a three-centre bond, as a loose H2.
    overfull = np.isin(numbers, (5, 6, 14)) & (bonds.sum(axis=1) > np.where(numbers == 5, 3, 4))
    loose = hydrogen & bonds[:, overfull].any(axis=1)
    mobile = hydrogen & bonds[:, polar].any(axis=1)
    free = np.outer(mobile, polar) | loose[:, None]
    kept, new = bonded(numbers, positions, 1.35), bonded(numbers, positions, 1.12)
    if (np.where(bonds, ~kept, new) & ~(free | free.T)).any() or not kept[mobile].any(axis=1).all():
        return False
    nearest = np.linalg.norm(positions[:, None] - positions[~hydrogen], axis=2).min(axis=1, initial=np.inf)
    if (nearest[loose] > _FURTHEST).any():
        return False
    if len(numbers) > 1 and not bonds[-1].any():
        touch = np.linalg.norm(positions[:-1] - positions[-1], axis=1).min()
        return bool(touch < _FURTHEST and (state.charges[-1] < _LEAST_CHARGE or kept[-1, mobile].any()))
    return True
