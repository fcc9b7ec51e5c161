import numpy as np
import pytest
from rdkit import Chem

from screening.chem.conformers import atomic_numbers, conformers
from screening.cims.thermochemical import starts
from screening.cims.thermochemical.cache import Labels
from screening.cims.thermochemical.labels import EFFORTS, intact, label
from screening.quantum.molecule import Molecule
from screening.quantum.xtb import State


def test_the_best_sites_of_acetic_acid():
    values = label("CC(=O)O", EFFORTS["quick"]).values
    assert max(values["protonation"], key=lambda site: site[1])[0] == 2
    assert min(values["deprotonation"], key=lambda site: site[1])[0] == 3
    assert 45 < values["bromide"][0] < 90


@pytest.mark.parametrize("smiles", ["C", "c1ccccc1"])
def test_carbon_can_be_protonated(smiles):
    assert label(smiles, EFFORTS["quick"]).values["protonation"]


@pytest.mark.parametrize(
    ("moved", "distance", "charge", "sound"),
    [([], 0, -0.9, True), ([-1], 80, -0.9, False), ([0], 3, -0.9, False), ([], 0, -0.2, False)],
    ids=["as drawn", "bromide far off", "a broken bond", "charge leaked"],
)
def test_a_complex_is_checked(moved, distance, charge, sound):
    ion, (positions, *_) = starts.with_bromide(conformers("CO"), np.zeros(6), np.random.default_rng(0))
    positions[moved] += distance
    state = State(Molecule(atomic_numbers(ion), positions, -1), 0.0, np.full(7, charge), 0.0)
    assert Chem.MolToSmiles(Chem.RemoveHs(ion)) == "CO.[Br-]"
    assert intact(ion, state) == sound


def test_the_cache_survives_a_line_that_was_cut_short(tmp_path):
    file = tmp_path / "labels.jsonl"
    water = Labels(file).get("O", "xtb")
    file.write_bytes(file.read_bytes() + b'{"level":"xt')
    ammonia = Labels(file).get("N", "xtb")
    assert [Labels(file).find(smiles, "xtb") for smiles in ("O", "N", "C")] == [water, ammonia, None]
