"""A structure's geometry and its ground spin state."""

from itertools import count

import numpy as np
from rdkit import Chem

from screening.chem.bonding import bonded
from screening.chem.conformers import with_hydrogens
from screening.chem.elements import OUTER_ELECTRONS
from screening.chem.structures import read_molecule
from screening.cross_sections.ab_initio.starts import shaken, starting_point
from screening.errors import Rejected
from screening.quantum import coupled_cluster, dft, scf, xtb
from screening.quantum.molecule import HARTREE_EV, Molecule

MOST_ATOMS = 50  # Without hydrogens.
# PBE favours high spin, so CCSD(T) settles a closer call than this where it is cheap.
_CLOSE_CALL_EV, _CHEAP_ATOMS = 0.8, 3
_MOST_STARTS = 4


def ground_state(smiles: str, charge: int = 0, multiplicity: int | None = None) -> Molecule:
    """The molecule at its GFN2-xTB geometry, in the spin state of lowest energy unless one is given."""
    drawn = read_molecule(smiles)
    if drawn.GetNumHeavyAtoms() > MOST_ATOMS:
        raise Rejected(f"too large: over {MOST_ATOMS} atoms besides hydrogen, for ab initio")
    start = starting_point(smiles, charge)
    scf.check_elements(start, dft.BASIS)
    if multiplicity is not None:
        if not 0 < multiplicity <= start.electrons + 1 or (multiplicity - start.multiplicity) % 2:
            raise Rejected(f"impossible spin state: multiplicity {multiplicity} with {start.electrons} electrons")
        return _relaxed(smiles, start._replace(multiplicity=multiplicity))
    lowest = _relaxed(smiles, start)
    if not _may_be_high_spin(drawn, start):
        return lowest
    energy = rough_energy(lowest)
    for higher in count(start.multiplicity + 2, 2):
        if higher - 1 > _most_unpaired(start):
            break
        rival = _relaxed(smiles, start._replace(multiplicity=higher))
        rival_energy = rough_energy(rival)
        gain = (energy - rival_energy) * HARTREE_EV
        if 0 < gain < _CLOSE_CALL_EV and len(start.numbers) <= _CHEAP_ATOMS:
            gain = coupled_cluster.energy(lowest) - coupled_cluster.energy(rival)
        if not gain > 0:
            break
        lowest, energy = rival, rival_energy
    return lowest


def _relaxed(smiles: str, start: Molecule) -> Molecule:
    """If xTB breaks a bond, as it may in a radical, the force field's geometry stands for the structure asked for."""
    if len(start.numbers) == 1:
        return start
    bonds = Chem.GetAdjacencyMatrix(with_hydrogens(smiles)).astype(bool)
    for attempt in range(_MOST_STARTS):
        try:
            relaxed = xtb.optimise(shaken(start, attempt), tolerance=1e-5).molecule
        except Rejected:
            continue
        return relaxed if bonded(relaxed.numbers, relaxed.positions, slack=1.4)[bonds].all() else start
    raise Rejected("not converged: the GFN2-xTB geometry")


def _may_be_high_spin(drawn: Chem.Mol, molecule: Molecule) -> bool:
    """A SMILES shows the loose electrons of CH2, but not those of O2, of a metal, or of a cation such as NH2+."""
    loose = sum(atom.GetNumRadicalElectrons() for atom in drawn.GetAtoms()) + molecule.charge
    small = len(molecule.numbers) <= 2 + molecule.charge
    if small:
        return bool(loose > 1 or molecule.charge or not _is_saturated(drawn))
    # Taking the electron from a carbon radical leaves an empty orbital, not a second unpaired electron.
    paired_off = molecule.charge and loose == 2 and drawn.HasSubstructMatch(Chem.MolFromSmarts("[#6,#14;v3;!D1,!H0]"))
    return bool((loose > 1 and not paired_off) or not OUTER_ELECTRONS[molecule.numbers].all())


def _is_saturated(drawn: Chem.Mol) -> bool:
    single = all(bond.GetBondType() == Chem.BondType.SINGLE for bond in drawn.GetBonds())
    return single and all(OUTER_ELECTRONS[atom.GetAtomicNum()] for atom in drawn.GetAtoms())


def _most_unpaired(molecule: Molecule) -> int:
    outer = OUTER_ELECTRONS[molecule.numbers]
    return min(molecule.electrons, int(np.where(outer > 0, outer, 12).sum()) - molecule.charge)


def rough_energy(molecule: Molecule) -> float:
    return dft.single_point(molecule, grid=1) if molecule.electrons else 0.0
