"""Analogues, keys and shells."""

import numpy as np
import pytest
from rdkit import Chem

from screening.chem.graphs import Graphs
from screening.cims.models import MODELS
from screening.cims.thermochemical.analogues import closed_shell
from screening.cims.thermochemical.estimator import Estimator
from screening.cims.thermochemical.keys import structure_keys
from screening.cims.thermochemical.model import NETWORKS


@pytest.mark.parametrize(
    ("radical", "with_hydrogen", "with_methyl"),
    [
        ("ClCC(Br)O[O]", "ClCC(Br)OO", "ClCC(Br)OOC"),
        ("[O]c1ccccc1", "Oc1ccccc1", "COc1ccccc1"),
        ("[c]1ccccc1", "c1ccccc1", "c1ccccc1"),
        ("[N]1CCCC1", "N1CCCC1", "CN1CCCC1"),
        ("[CH2]C(=O)[O]", "CC(=O)O", "CC(=O)OC"),
        ("F[C]F", "FCF", "FCF"),
        ("[O]", "O", "COC"),
        ("CCO", "CCO", "CCO"),
    ],
)
def test_closed_shell_analogues(radical, with_hydrogen, with_methyl):
    graphs = Graphs.from_smiles(["CC", radical])
    for methyl, expected in (False, with_hydrogen), (True, with_methyl):
        assert Chem.CanonSmiles(closed_shell(graphs, methyl)[1]) == Chem.CanonSmiles(expected)


def test_isomers_have_their_own_keys():
    isomers = [
        "C1CCC2CCCCC2C1",
        "C1CCC(C1)C1CCCC1",
        "CC=O",
        "C=CO",
        "C1CO1",
        "Cc1ccccc1C",
        "Cc1cccc(C)c1",
        "Cc1ccc(C)cc1",
    ]
    assert len(set(structure_keys(Graphs.from_smiles(isomers)))) == len(isomers)


@pytest.mark.parametrize("smiles", ["C/C=C/[C@H](O)C(=O)OO[N+](=O)[O-]", "Oc1ccc2ncccc2c1", "CC1=CCC2CC1C2(C)C"])
def test_the_order_of_atoms_changes_neither_key_nor_estimate(smiles):
    spellings = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 8, randomSeed=1, isomericSmiles=False)
    graphs = Graphs.from_smiles([smiles, *spellings])
    assert len(set(structure_keys(graphs))) == 1
    values = Estimator.load(MODELS.folder("default") / NETWORKS)(graphs).values
    assert np.ptp(values, axis=0).max() < 0.01
