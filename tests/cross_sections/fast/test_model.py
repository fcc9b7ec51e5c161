import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screening.chem.formulas import ELEMENTS, atoms_of
from screening.chem.graphs import Graphs
from screening.cross_sections import ab_initio
from screening.cross_sections.ab_initio.store import shipped
from screening.cross_sections.fast.models import MODELS, load_model
from screening.cross_sections.grid import AT_REFERENCE, ENERGIES_EV
from screening.errors import ScreeningError

DRUGS = [
    "CC(C)Cc1ccc(C(C)C(=O)O)cc1",
    "CCOP(=S)(OCC)Oc1nc(Cl)c(Cl)cc1Cl",
    "CC(C)CCCC(C)C1CCC2C3CC=C4CC(O[Si](C)(C)C)CCC4(C)C3CCC12C",
    "O=C(O)C(F)(F)C(F)(F)C(F)(F)C(F)(F)C(F)(F)C(F)(F)C(F)(F)F",
    "NC(Cc1cc(I)c(Oc2cc(I)c(O)c(I)c2)c(I)c1)C(=O)O",
    "CC1(C)C2CC(O[O])C(C)(O[N+](=O)[O-])C1C2",
    "OB(O)c1ccc(Br)cc1",
]


@pytest.fixture(scope="module")
def model():
    return load_model()


def thresholds(model, smiles, *ions):
    graphs = Graphs.from_smiles([smiles])
    counts = np.array([[dict(atoms_of(ion)).get(symbol, 0) for symbol in ELEMENTS] for ion in ions], np.uint8)
    ionization_energy = model.predict(graphs, []).ionization_energy_ev
    return model.appearance_energies(graphs, np.zeros(len(ions), int), counts, ionization_energy)


@pytest.mark.parametrize("given_ev", [np.nan, 5.5, 13.2])
def test_a_curve_starts_at_its_ionization_energy(model, given_ev):
    energies = np.arange(4, 20, 0.05)
    estimate = model.predict(Graphs.from_smiles([*DRUGS, "[H]", "[CH3]", "[H][H]"]), energies, given_ev)
    assert np.isnan(given_ev) or (estimate.ionization_energy_ev == np.float32(given_ev)).all()
    margin = energies - estimate.ionization_energy_ev[:, None]
    assert (estimate.totals[margin < -1e-4] == 0).all()
    assert (estimate.totals[margin > 1e-2] > 0).all()


@pytest.mark.parametrize("smiles", ["CC", "CCC", "FC(F)(F)C(F)(F)C(F)(F)F"])
def test_gases_kept_out_of_training_follow_their_ab_initio_curves(model, smiles):
    assert smiles in MODELS.manifest(model.folder)["excluded"]
    energies = [40, 70, 300, 1000]
    estimate = model.predict(Graphs.from_smiles([smiles]), energies)
    assert estimate.totals[0] == pytest.approx(ab_initio.total(shipped()[smiles], energies), rel=0.12)


def test_totals_grow_in_step_with_a_chain_far_beyond_training(model):
    estimate = model.predict(Graphs.from_smiles(["C" * 10, "C" * 40, "C" * 70]), ENERGIES_EV)
    short, middle, long = estimate.totals[:, AT_REFERENCE]
    assert long - middle == pytest.approx(middle - short, rel=0.03)
    assert long / 70 == pytest.approx(short / 10, rel=0.08)
    assert (estimate.ionization_energy_ev > 9).all()
    assert estimate.outside_domain[0] is None
    assert "heavy atoms" in estimate.outside_domain[2]


def test_rejects_leave_the_others_alone(model):
    mixed = model.predict(Graphs.from_smiles(["[Ar]", "CCO", "C" * 80, "[2H]O[2H]"]), [70])
    assert mixed.reasons.tolist() == ["unsupported element: Ar", None, "heavier than 1,000 Da", "isotope-labelled"]
    assert np.isnan(mixed.totals[[0, 2, 3]]).all()
    assert mixed.totals[1] == pytest.approx(model.predict(Graphs.from_smiles(["CCO"]), [70]).totals[0], rel=1e-5)


def test_an_empty_batch_gives_empty_arrays(model):
    graphs = Graphs.from_smiles([])
    assert model.predict(graphs, [70]).totals.shape == (0, 1)
    assert not len(model.appearance_energies(graphs, np.empty(0, int), np.empty((0, len(ELEMENTS)), np.uint8), []))


def test_a_strange_bond_is_named(model):
    assert "Si=P bond" in model.predict(Graphs.from_smiles(["CP=[SiH2]"]), []).outside_domain[0]


@given(st.sampled_from(DRUGS), st.integers(0, 2**32))
def test_any_subformula_appears_above_the_ionization_energy(model, smiles, seed):
    graphs, random = Graphs.from_smiles([smiles]), np.random.default_rng(seed)
    counts = np.vstack([graphs.counts, random.binomial(graphs.counts, random.random((30, 1)))]).astype(np.uint8)
    counts = counts[counts.any(axis=1)]
    energies = model.appearance_energies(graphs, np.zeros(len(counts), int), counts, [9.0])
    assert energies[0] == 9
    assert ((energies >= 9) & (energies < 50)).all()


@pytest.mark.parametrize("smiles", ["C", "N", "O", *DRUGS])
def test_a_proton_costs_its_ionization_and_a_bond(model, smiles):
    assert 16 < thresholds(model, smiles, "H")[0] < 25


def test_deeper_cleavages_cost_more(model):
    assert (np.diff(thresholds(model, "C", "CH4", "CH3", "CH", "C")) > 0).all()
    assert (np.diff(thresholds(model, DRUGS[0], "C13H18O2", "C12H17", "C6H5", "C3H2", "C")) > 0).all()


@pytest.mark.parametrize("name", ["network.safetensors", "thermochemistry.npz", "thresholds.npz", "manifest.json"])
def test_a_damaged_model_is_refused(model, tmp_path, name):
    folder = shutil.copytree(model.folder, tmp_path / "model")
    content = (folder / name).read_bytes()
    spoilt = json.dumps(json.loads(content) | {"domain": 3}).encode() if name == "manifest.json" else content[:-40]
    (folder / name).write_bytes(spoilt)
    with pytest.raises(ScreeningError, match="damaged"):
        load_model(folder)
