import numpy as np
import pytest
from rdkit import Chem

from screening.chem.bonding import bonded
from screening.chem.conformers import conformers, force_field, geometry
from screening.errors import Rejected


def test_every_spelling_gives_one_geometry():
    one, other = geometry("OCC(C)=O"), geometry("CC(=O)CO")
    assert one.numbers.tolist() == other.numbers.tolist()
    assert np.array_equal(one.positions, other.positions)


@pytest.mark.parametrize("smiles", ["c1ccccc1O", "CO[O]", "B(O)(O)O", "C[Si](C)(C)I"])
@pytest.mark.parametrize("uff", [False, True])
def test_the_geometry_has_the_drawn_bonds(smiles, uff):
    assert np.array_equal(bonded(*geometry(smiles, uff=uff)), Chem.GetAdjacencyMatrix(conformers(smiles)))


def test_conformers_come_lowest_first():
    molecule = conformers("OCCCCO", 5)
    energies = [force_field(molecule, number).CalcEnergy() for number in range(5)]
    assert energies == pytest.approx(sorted(energies), abs=1e-3)
    assert energies[-1] > energies[0] + 0.1


def test_impossible_stereochemistry_is_rejected():
    with pytest.raises(Rejected, match="no 3D structure"):
        geometry("O[C@H]1C[C@H]2CC[C@H]1C2")
