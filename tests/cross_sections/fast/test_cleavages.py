import numpy as np
import pytest

from screening.chem.formulas import ELEMENTS, atoms_of
from screening.chem.graphs import Graphs
from screening.cross_sections.fast.cleavages import cleavage_features


@pytest.mark.parametrize(
    ("smiles", "ion", "matched", "gained", "lost"),
    [
        ("CCC(C)=O", "C2H3O", 1, 0, 0),
        ("CCC(C)=O", "C2H5", 1, 0, 0),
        ("CCCC(=O)O", "C2H4O2", 1, 1, 0),
        ("CCCCO", "C4H8", 1, 0, 1),
        ("Cc1ccccc1Cl", "C7H7", 1, 0, 0),
        ("Cc1ccccc1Cl", "C5H5", 0, 0, 0),
        ("C1CCCCC1", "C3H6", 0, 0, 0),
    ],
)
def test_an_ion_is_matched_to_a_bond_outside_rings(smiles, ion, matched, gained, lost):
    counts = np.array([[dict(atoms_of(ion)).get(symbol, 0) for symbol in ELEMENTS]], np.int16)
    features = cleavage_features(Graphs.from_smiles(["NCCO", smiles]), np.array([1], np.int32), counts)
    assert features[0, :3].tolist() == [matched, gained, lost / 2]
