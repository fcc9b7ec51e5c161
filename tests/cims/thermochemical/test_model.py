"""Known chemistry, from the shipped model."""

import json
import shutil

import numpy as np
import pytest

import screening
from screening.chem.graphs import Graphs
from screening.cims.models import MODELS, load_model
from screening.cims.thermochemical.signals import CHEMISTRY, collision_rate
from screening.errors import ScreeningError


def response(smiles, reagent):
    table = screening.predict(smiles, table="cims")
    return table[table["reagent"] == reagent]


@pytest.mark.parametrize(
    ("reagent", "seen", "unseen"),
    [
        ("H3O+", ["CC(C)=O", "C=CC(=C)C", "c1ccccc1", "CC1=CCC2CC1C2(C)C"], ["C", "CC", "CCC", "O=C=O", "FC(F)(Cl)Cl"]),
        ("AceH+", ["N", "CN(C)C", "CCCCCCCCCN", "CC(C)CC(C)NC"], ["CO", "CC#N", "c1ccccc1", "CCCCCC"]),
        (
            "O2-",
            ["O=CO", "CC(=O)C1CC(CC(=O)O)C1(C)C", "O=[N+]([O-])c1ccccc1O", "Cc1cc([N+](=O)[O-])ccc1O", "CS(=O)(=O)O"],
            ["C", "CCCCCC", "C1CCCCC1", "CCCCCCCCCCCCCCCC", "CCO", "ClC(Cl)(Cl)Cl"],
        ),
        ("Br-", ["O=C(O)CCCC(=O)O", "OCC(O)C(O)CO", "O=[N+]([O-])c1ccc(O)cc1"], ["CCCCCC", "CC(C)=O", "c1ccccc1"]),
    ],
)
def test_what_each_reagent_sees(reagent, seen, unseen):
    p_detect = response([*seen, *unseen], reagent)["p_detect"].to_numpy()
    assert (p_detect[: len(seen)] > 0.8).all()
    assert (p_detect[len(seen) :] < 0.2).all()


def test_bromide_prefers_diacids_and_polyols_to_ketones():
    strong = response(["O=C(O)CC(=O)O", "O=C(O)CCCCC(=O)O", "OCC(O)CO", "CC(O)(CO)C(O)CO"], "Br-")
    weak = response(["CC(C)=O", "CCC(C)=O", "CCCCC(C)=O", "O=C1CCCCC1"], "Br-")
    assert strong["bromide_binding_kj_mol"].min() > weak["bromide_binding_kj_mol"].max() + 30
    assert strong["log_signal"].min() > weak["log_signal"].max() + 3


@pytest.mark.parametrize("reagent", CHEMISTRY)
def test_the_reference_compound_has_a_signal_of_one(reagent):
    assert response(CHEMISTRY[reagent].reference, reagent)["log_signal"].item() == 0


def test_a_measured_value_is_used():
    acetone = response("CC(C)=O", "AceH+")
    assert acetone["proton_affinity_kj_mol"].item() == pytest.approx(CHEMISTRY["AceH+"].allowed, abs=0.1)
    assert acetone["proton_affinity_error_kj_mol"].item() < 5


def test_a_peroxy_radical_is_flagged_and_gains_no_hydrogen_bond():
    radical, hydroperoxide = (row for _, row in response(["CCCO[O]", "CCCOO"], "Br-").iterrows())
    assert radical["outside_domain"].startswith("radical")
    assert radical["ion"] == "C3H7BrO2-"
    assert radical["proton_affinity_kj_mol"] == hydroperoxide["proton_affinity_kj_mol"]
    assert radical["bromide_binding_kj_mol"] < hydroperoxide["bromide_binding_kj_mol"] - 20
    assert radical["bromide_binding_error_kj_mol"] > hydroperoxide["bromide_binding_error_kj_mol"]


def test_silicon_and_iodine_are_covered_and_a_long_chain_is_flagged():
    flags = response(["C[Si](C)(C)O[Si](C)(C)C", "CCI", "C" * 60], "H3O+")["outside_domain"]
    assert flags.notna().tolist() == [False, False, True]


def test_a_higher_alkane_is_flagged_for_the_protonating_reagents():
    flags = screening.predict(["CCCCCCCC", "CC"], table="cims")["outside_domain"]
    assert flags.notna().tolist() == [False, False, True, True] + [False] * 4


def test_the_smallest_radicals_have_their_own_affinities():
    assert (response(["[N]=O", "[O]N=O"], "H3O+")["p_detect"] < 0.01).all()
    assert response("[OH]", "H3O+")["proton_affinity_error_kj_mol"].item() > 100


def test_bromide_binding_of_inorganic_gases_is_flagged():
    assert response(["O=C=O", "I", "CO"], "Br-")["outside_domain"].notna().tolist() == [True, True, False]


def test_neighbours_in_a_batch_change_nothing():
    smiles = ["CCO[O]", "C[Hg]C", "[O][O]", "OCC(O)CO", "C" * 140, "[CH2]"] * 4
    model = load_model()
    together = model.predict(Graphs.from_smiles(smiles))
    for row, text in enumerate(smiles[:6]):
        alone = model.predict(Graphs.from_smiles([text]))
        assert alone.reasons[0] == together.reasons[row + 18]
        np.testing.assert_allclose(alone.log_signal[0], together.log_signal[row + 18], atol=1e-3)


def test_collision_rate_is_langevins_without_a_dipole_and_rises_smoothly():
    rates = collision_rate(19, np.array(16.0), np.array(2.6), np.linspace(0, 4, 400))
    assert rates[0] == pytest.approx(2.342e-9 * (2.6 * 35 / (19 * 16)) ** 0.5, rel=1e-3)
    assert 0 < np.diff(np.log(rates)).min() <= np.diff(np.log(rates)).max() < 0.01


def test_another_version_is_refused(tmp_path):
    folder = shutil.copytree(MODELS.folder("default"), tmp_path / "model")
    (folder / "manifest.json").write_text(json.dumps(MODELS.manifest(folder) | {"version": 0}))
    with pytest.raises(ScreeningError, match="another version"):
        load_model(folder)
