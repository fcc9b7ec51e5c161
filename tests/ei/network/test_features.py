from itertools import combinations

import numpy as np
import pytest
from rdkit import Chem

from screening.chem.formulas import formula_text
from screening.chem.graphs import Graphs
from screening.ei.network.cuts import MOST_CUTS, find_cuts
from screening.ei.network.features import featurise
from screening.ei.network.plan import Shape

C60 = (
    "c12c3c4c5c1c1c6c7c2c2c8c3c3c9c4c4c%10c5c5c1c1c6c6c%11c7c2c2c7c8c3c3c8c9c4c4c9c%10c5c5c1c1c6c6c%11c2c2c7c3"
    "c3c8c4c4c9c5c1c1c6c2c3c41"
)
CHOLESTEROL = "CC(C)CCCC(C)C1CCC2C3CC=C4CC(O)CCC4(C)C3CCC12C"


def graphs_of(*smiles):
    return Graphs.from_smiles([Chem.CanonSmiles(text) for text in smiles])


def ion_formulas(smiles):
    features = featurise(graphs_of(smiles), Shape())
    row, slot = np.nonzero(features["formula_masses"])
    counts = features["formula_counts"][row]
    counts[:, 1] = features["formula_fewest"][row] + slot
    return formula_text(counts).to_pylist()


@pytest.mark.parametrize(
    "smiles", ["CCO", "C1CC1", "CC1=CCC2CC1C2(C)C", "C1CC2(C1)CCOC2", "C1C2CC3CC1CC(C2)C3", "Cn1ccnc1", CHOLESTEROL]
)
def test_cuts_are_all_the_ways_to_part_a_molecule_with_one_or_two_bonds(smiles):
    molecule = Chem.MolFromSmiles(Chem.CanonSmiles(smiles))
    acyclic = [[bond.GetIdx()] for bond in molecule.GetBonds() if not bond.IsInRing()]
    in_rings = [bond.GetIdx() for bond in molecule.GetBonds() if bond.IsInRing()]
    expected = set()
    for bonds in [*acyclic, *combinations(in_rings, 2)]:
        parts = Chem.GetMolFrags(Chem.FragmentOnBonds(molecule, bonds, addDummies=False))
        if len(parts) == 2:
            expected.add(frozenset(map(frozenset, parts)))

    inner = find_cuts(graphs_of("CCCCO", smiles)).inner[6:, : molecule.GetNumAtoms()]
    found = [frozenset({frozenset(np.flatnonzero(side)), frozenset(np.flatnonzero(~side))}) for side in inner]
    assert len(found) == len(expected)
    assert set(found) == expected


def test_fragments_of_a_chain_are_its_runs_of_atoms():
    features = featurise(graphs_of("CNOS"), Shape())
    formulas = formula_text(features["formula_counts"][features["fragment_formula"]]).to_pylist()
    assert sorted(formulas) == sorted(["CNOS", "C", "N", "O", "S", "CN", "NO", "OS", "CNO", "NOS"])


def test_ions_are_distinct_and_within_the_molecule_and_valence():
    assert sorted(ion_formulas("N")) == ["H", "H2", "H2N", "H3N", "HN", "N"]
    ether = ion_formulas("CCOCC")
    assert len(ether) == len(set(ether))
    assert {"H3O", "CH3O", "C2H7O", "C4H10O"} <= set(ether)
    assert not {"CH5", "H4O", "C4H11O"} & set(ether)
    assert {"F5S", "F6S"} <= set(ion_formulas("FS(F)(F)(F)(F)F"))
    assert "F3" not in ion_formulas("FC(F)(F)F")


def test_rearrangement_ions_are_candidates():
    assert "C5H6" in ion_formulas("Oc1ccccc1")
    assert {"C6H5O", "C5H5"} <= set(ion_formulas("O=[N+]([O-])c1ccccc1"))


@pytest.mark.parametrize(
    "smiles",
    [C60, "C" * 71, "C1" + "C" * 69 + "C1", "B" * 84, "FC(Cl)(Br)C(I)P(=O)(O)SCCN(CCOB(O)O)" + "CCO" * 9 + "[SiH3]"],
)
def test_the_work_for_one_molecule_is_bounded(smiles):
    features = featurise(graphs_of(smiles), Shape(fragments=200, formulas=100))
    assert len(features["cut_real"]) <= MOST_CUTS
    assert len(features["fragment_formula"]) <= 200
    assert len(features["formula_molecule"]) <= 220
    assert features["formula_masses"].max() == features["molecule_mass"][0]


def test_fingerprints_tell_isomers_apart_whatever_the_atom_order():
    features = featurise(Graphs.from_smiles(["CCCO", "OCCC", "CC(C)O"]), Shape())
    first, reordered, isomer = (sorted(hashes) for hashes in features["atom_hashes"].reshape(3, -1).tolist())
    assert first == reordered != isomer
