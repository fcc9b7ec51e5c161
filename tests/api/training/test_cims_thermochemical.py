"""A whole training, on a few tiny molecules with made-up measurements."""

import json

import pytest

import screening
from screening.errors import ScreeningError

FILES = {
    "affinities.csv": "smiles,proton_affinity_kj_mol\nO,700\nN,850\nF,500\nS,710\nCO,750\nCN,900\nC=O,720\nC#N,705\n",
    "acidities.csv": "smiles,acidity_kj_mol\nO,1600\nN,1700\nF,1550\nS,1450\nCO,1590\nC#N,1460\n",
    "enthalpies.csv": "smiles,formula,charge,dHf298_kJ_mol\nC,CH4,0,-70\n[H+],H,1,1500\n[CH5+],CH5,1,900\n",
    "held.csv": "smiles\nOO\n",
}
RECIPE = """
model = "thermochemical"
proton_affinities = "affinities.csv"
acidities = "acidities.csv"
formation_enthalpies = "enthalpies.csv"
held_out = { file = "held.csv", count = 1, atoms = [1, 2] }
reported = 1
dft = [{ file = "acidities.csv", count = 4, atoms = [1, 1] }]
xtb = [{ file = "affinities.csv", count = 9, atoms = [1, 2] }]
fitting = { networks = 3, width = 8, epochs = 5 }
"""


@pytest.fixture
def folder(tmp_path):
    for name, text in (FILES | {"recipe.toml": RECIPE}).items():
        (tmp_path / name).write_text(text)
    return tmp_path


def train(folder, out):
    return screening.train("cims", folder, out=folder / out, recipe=folder / "recipe.toml", progress=False)


def test_train_evaluate_and_train_again_from_the_labels(folder):
    summary = train(folder, "model")
    assert set(summary["energy"]) == {"proton_affinity", "acidity", "bromide_binding"}
    assert json.loads((folder / "model/manifest.json").read_text())["kind"] == "thermochemical"
    table = screening.predict(["C", "CO"], table="cims", cims_model=folder / "model")
    assert table["proton_affinity_kj_mol"][::4].tolist() == pytest.approx([530, 750], abs=0.1)

    scores = screening.evaluate("cims", [folder / "affinities.csv", folder / "held.csv"], model=folder / "model")
    assert scores.groupby("against")["molecules"].sum().to_dict() == {"DFT": 3, "measured": 8}
    assert scores["mean_error"].min() > 1  # The stored measurements would give 0.

    labels = (folder / "model/labels.jsonl").read_bytes()
    (folder / "again").mkdir()
    (folder / "again/labels.jsonl").write_bytes(labels)
    assert train(folder, "again").equals(summary)
    assert (folder / "again/labels.jsonl").read_bytes() == labels
    with pytest.raises(ScreeningError, match="already holds a model"):
        train(folder, "model")


def test_a_missing_file_is_named_before_any_work(folder):
    (folder / "held.csv").unlink()
    with pytest.raises(ScreeningError, match=r"held\.csv, which does not exist"):
        train(folder, "model")
    assert not (folder / "model").exists()
