import pytest

import screening
from screening.errors import ScreeningError
from tests.support import DEMO, command


def test_the_shipped_model_meets_its_figures(data):
    files = ["cims/proton_affinities.csv", "cims/acidities.csv", "compounds/mcm_v331.csv", "cims/ptr_library.csv"]
    scores = screening.evaluate("cims", [data / file for file in files]).set_index(["quantity", "against", "group"])
    assert scores.loc[("proton_affinity_kj_mol", "measured", "held out"), "mean_error"] < 14
    assert scores.loc[("acidity_kj_mol", "measured", "O-H acids"), "mean_error"] < 25
    assert scores.loc[("bromide_binding_kj_mol", "DFT", "held out"), "mean_error"] < 15
    assert scores.loc[("bromide_binding_kj_mol", "DFT", "held out"), "molecules"] == 30
    assert scores.loc[("H3O+ p_detect", "measured", "MH+ seen"), "detected"] > 0.9


def test_a_users_table_as_a_spreadsheet_saves_it(tmp_path):
    clean, saved = tmp_path / "clean.csv", tmp_path / "saved.csv"
    clean.write_text("smiles,proton_affinity_kj_mol\nCCCCCCCCCN,925.5\nCCCCCCCCC=O,810.0\n")
    saved.write_text("SMILES;Proton affinity (kJ/mol)\nNCCCCCCCCC;925,5\n;\nO=CCCCCCCCC;810\nCC;\nC(;1\n")
    assert screening.evaluate("cims", saved).equals(screening.evaluate("cims", clean))
    assert "proton_affinity_kj_mol  measured" in command("evaluate", "cims", clean).stdout


def test_a_list_with_nothing_to_score():
    with pytest.raises(ScreeningError, match="nothing to score"):
        screening.evaluate("cims", DEMO)


def test_a_radical_is_scored_as_the_analogue_that_stands_for_it(tmp_path):
    scores = {}
    for name, smiles in {"radical": "CCCCCCCCO[O]", "analogue": "CCCCCCCCOO"}.items():
        (tmp_path / f"{name}.csv").write_text(f"smiles,proton_affinity_kj_mol\n{smiles},800\n")
        scores[name] = screening.evaluate("cims", tmp_path / f"{name}.csv")
    assert scores["radical"]["group"].tolist() == ["radicals' analogues"]
    assert scores["radical"]["bias"][0] == pytest.approx(scores["analogue"]["bias"][0], abs=0.01)
