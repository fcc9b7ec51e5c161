from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from screening.chem.graphs import Graphs
from screening.chem.structures import standardise
from screening.ei.dataset import Dataset, hash_keys, read_training_keys
from screening.ei.models import MODELS, load_model
from screening.ei.network import confidence, fitting
from screening.ei.network.analogues import analogues, silylated
from screening.ei.network.plan import Plan
from screening.ei.network.training import Settings, plan_of, prepare, train
from screening.ei.recipes import read_recipe
from screening.errors import ScreeningError

SMALL = {"atom_width": 16, "atom_hidden": 16, "atom_layers": 1, "molecule_width": 16, "width": 16}


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def dataset():
    """The shipped model's spectra of unusual ethers, as an instrument that favours heavy ions would see them."""
    ends = ("F", "Cl", "C#N", "SC", "C(C)=O", "N(C)C")
    structures = [standardise(f"FC{'C' * a}O{'C' * b}{end}") for a in range(2, 6) for b in range(3, 7) for end in ends]
    structures = list({structure.inchikey: structure for structure in structures}.values())
    graphs = Graphs.from_smiles([structure.smiles for structure in structures])
    spectra = load_model().predict(graphs).spectra * np.arange(1024) ** 2
    records = pd.DataFrame({"smiles": graphs.smiles, "key": [structure.inchikey[:14] for structure in structures]})
    records = records.assign(energy_ev=70.0, first_mz=1, last_mz=1023, source="test", instrument="")
    return Dataset.from_dense(records, spectra / spectra.max(axis=1, keepdims=True))


def settings(held_out=0.35, **network):
    return Settings(held_out=held_out, network={"epochs": 12, "batch_size": 16, "shape": SMALL} | network)


def test_training_from_scratch_gives_a_model_that_matches_its_report(dataset, tmp_path):
    line = train(dataset, tmp_path, settings(rate=0.02)).iloc[0]
    assert line["mean_cosine"] > 0.6
    assert {file.name for file in tmp_path.iterdir()} == {"manifest.json", "network.safetensors", "training_keys.npy"}

    model = load_model(tmp_path)
    held_out = dataset.take(~np.isin(hash_keys(dataset.records["key"]), read_training_keys(tmp_path)))
    assert len(held_out) == line["records"] > 20
    prediction = model.predict(Graphs.from_smiles(held_out.records["smiles"].tolist()))
    assert prediction.confidence.mean() == pytest.approx(line["mean_cosine"], abs=1e-3)
    assert model.predict(Graphs.from_smiles(["CCBr", "CCO"])).outside_domain.tolist() == ["element Br", None]


def test_fine_tuning_learns_the_instrument_and_keeps_the_domain(dataset, tmp_path):
    before, after = train(dataset, tmp_path, settings(epochs=18), start_from=MODELS.folder("default"))["mean_cosine"]
    assert 1 - after < (1 - before) / 2
    assert load_model(tmp_path).predict(Graphs.from_smiles(["CCBr"])).outside_domain.tolist() == [None]


def test_a_model_with_nothing_held_out_gives_no_confidence(dataset, tmp_path):
    report = train(dataset.take(np.arange(3)), tmp_path, settings(held_out=0, epochs=1))
    assert report["records"].tolist() == [0]
    assert np.isnan(load_model(tmp_path).predict(Graphs.from_smiles(["CCO"])).confidence).all()


def test_checkpoints_of_another_training_are_not_used(dataset, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(dataset, tmp_path, settings(), progress=interrupt)
    with pytest.raises(ScreeningError, match="other data or settings"):
        train(dataset, tmp_path, settings(epochs=2))
    (tmp_path / "checkpoints" / "network.safetensors").write_bytes(b"cut short")
    with pytest.raises(ScreeningError, match="damaged"):
        train(dataset, tmp_path, settings())


def test_teachers_label_no_held_out_or_excluded_molecule(dataset):
    plan = Plan(teachers=1, analogues=300, held_out=0.3)
    listed = [*dataset.records["smiles"], "CCCO", "CCCN", "CC[Hg]C"]
    material = prepare(dataset, plan, None, listed, {standardise("CCCO").inchikey[:14]}, quiet)
    assert "CCCN" in material.unlabelled
    assert not {"CCCO", "CC[Hg]C", *material.held_out.records["smiles"]} & set(material.unlabelled)
    assert not set(material.training.records["key"]) & set(material.held_out.records["key"])


def test_unlabelled_compounds_are_not_ignored_silently(dataset, tmp_path):
    with pytest.raises(ScreeningError, match="need teachers"):
        train(dataset, tmp_path, settings(), unlabelled=["CCO"])


def test_invented_structures_swap_substituents():
    invented = {
        structure.smiles for structure in analogues(["Clc1ccccc1", "Cc1ccncc1", "FCl(F)F"], 200, 0) if structure
    }
    assert {"Cc1ccccc1", "Clc1ccncc1", "c1ccccc1"} <= invented
    assert [structure.smiles for structure in silylated(["CCO", "CCC"], 2, 0) if structure] == ["CCO[Si](C)(C)C"]


@pytest.mark.parametrize("setting", ["epoch = 3", "epochs = 0", "shape.width = 100000", "shape.depth = 1"])
def test_a_bad_setting_is_named(tmp_path, setting):
    (tmp_path / "recipe.toml").write_text(f'model = "network"\n[settings.network]\n{setting}\n')
    with pytest.raises(ScreeningError, match=setting.partition(" ")[0].removeprefix("shape.")):
        read_recipe(tmp_path / "recipe.toml")


def test_the_shipped_model_was_trained_with_its_recipe():
    recipe = read_recipe(Path(__file__).parents[3] / "jobs" / "train-ei-default.toml")
    assert asdict(plan_of(recipe.settings)) == MODELS.manifest(MODELS.folder("default"))["plan"]


def test_calibration_recovers_a_known_relation():
    random = np.random.default_rng(0)
    evidence = np.column_stack([np.ones(5000), random.normal(3, 0.5, (5000, 2))])
    truth = confidence.expected_cosine(evidence, np.array([5, -1.2, 0]))
    weights = confidence.calibrate(evidence, truth + random.normal(0, 0.05, 5000))
    assert np.abs(confidence.expected_cosine(evidence, weights) - truth).max() < 0.02


def test_fine_tuning_on_a_short_list_says_that_its_scores_show_little(dataset, tmp_path, caplog):
    few = dataset.take(np.arange(30))
    report = train(few, tmp_path, settings(held_out=0.3, epochs=1), start_from=MODELS.folder("default"))
    assert report["records"].min() > 1
    assert report["confidence_correlation"].isna().all()
    assert "whether fine-tuning helped" in caplog.text
