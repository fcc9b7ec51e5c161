"""The whole path, on made-up signals of made-up reagents."""

import json
import shutil
import tomllib
from itertools import product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import screening
from screening.api.evaluation.cims_trained import evaluate_trained
from screening.chem.graphs import Graphs
from screening.cims.models import load_model
from screening.cims.trained.settings import BUILT_IN, DESCRIPTORS, Recipe
from screening.cli.train.cims import command
from screening.errors import ScreeningError
from tests.support import ROOT

QUICK = """
[settings]
splits = 2
folds = 2
curve_points = 2
tsne_iterations = 300
descriptor_search = { draws = 1 }
forest = { draws = 1, trees = [8], min_samples_leaf = [1], max_depth = [8], min_samples_split = [2] }
ridge = { draws = 1, sigma = [1.2], regularisation = [0.01, 1] }
"""
ACID, BASE = "acid-", "+<b>$x^$"
UNEMBEDDABLE = "C1C[C@H]2CC[C@H]1C2"


def signals(lengths):
    """One reagent sees acids and the other amines, and both signals double with each carbon."""
    rows = [
        (head + "C" * length + tail, 2.0**length * (tail == "C(=O)O"), 2.0**length * (head == "N"))
        for length, head, tail in product(lengths, ["N", "F", "CO"], ["C(=O)O", "O", "C"])
    ]
    return pd.DataFrame(rows, columns=["smiles", ACID, BASE])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    table = signals([1, 2, 4, 5, 6])
    table.loc[len(table)] = UNEMBEDDABLE, 0, 0
    table.to_csv(folder / "signals.csv", index=False)
    (folder / "quick.toml").write_text(QUICK)
    return folder


@pytest.fixture(scope="module")
def train(folder):
    def train(out, data=folder / "signals.csv", **settings):
        settings = {"recipe": folder / "quick.toml", "workers": 1, "progress": False} | settings
        return screening.train("cims", data, out=out, **settings)

    return train


@pytest.fixture(scope="module")
def printed(folder):
    arguments = [folder / "signals.csv", "--out", folder / "model", "--recipe", folder / "quick.toml", "--workers", 1]
    options = ["--ion", "ACID-=[M-H]-", "--technique", "made up"]
    return CliRunner().invoke(command, [*map(str, arguments), *options], catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def model(folder, printed):
    return folder / "model"


def test_every_descriptor_is_scored_and_cross_validation_chooses(model, printed):
    assert all(printed.count(f"  {name}  ") == 4 for name in (*DESCRIPTORS, "average", "chosen"))
    scores = pd.read_csv(model / "report/scores.csv").query("target == 'signal' and point == 2")
    lowest = scores.groupby(["reagent", "split"])["inner"].min()
    assert scores[scores["chosen"]].set_index(["reagent", "split"])["inner"].to_dict() == lowest.to_dict()
    assert pd.read_csv(model / "report/left_out.csv").to_numpy().tolist() == [
        [UNEMBEDDABLE, "no 3D structure: RDKit could not embed it"]
    ]


def test_the_report_has_its_figures_and_keeps_names_as_text(model):
    page, pictures = (model / "report/index.html").read_text(), list((model / "report").glob("*.png"))
    assert len(pictures) == 8
    assert all(f'src="{picture.name}"' in page for picture in pictures)
    assert "<b>" not in page
    assert ">+&lt;b&gt;$x^$ (made up)</td>" in page
    keys = pd.read_csv(model / "report/importances.csv").set_index(["reagent", "feature"])
    assert keys.loc[(ACID, "154: C=O"), ["share_detected", "share_undetected"]].tolist() == [1, 0]


def test_a_run_applies_the_model(model, scheduler, tmp_path):
    smiles = ["FCCCC(=O)O", "NCCCO", "c1ccccc1Br", "C" * 30 + "O"]
    lake = screening.run(
        smiles, tmp_path / "lake", stages="cims", cims_model=model, scheduler=scheduler, progress=False
    )
    rows = lake.table("cims")
    acid, base = (rows[rows["reagent"] == name].reset_index() for name in (ACID, BASE))
    assert set(rows["basis"]) == {"trained (made up)"}
    assert acid["p_detect"][1] < 0.5 < acid["p_detect"][0]
    assert base["p_detect"][0] < 0.5 < base["p_detect"][1]
    assert acid["log_signal_low"][0] < np.log10(8) < acid["log_signal_high"][0]
    assert (acid["ion"][0], acid["mz"][0]) == ("C4H6FO2-", pytest.approx(105.0357, abs=1e-4))
    assert base["ion"].isna().all()
    assert acid["outside_domain"][:2].isna().all()
    assert "C-Br bond" in acid["outside_domain"][2]
    assert acid["outside_domain"][3] == "heavier than any training compound"


def test_evaluation_keeps_seen_molecules_apart(model):
    scores = evaluate_trained(model, signals([2, 3])).set_index(["reagent", "group"]).loc[ACID]
    assert scores.loc[["unseen", "seen"], "compounds"].tolist() == [9, 9]
    assert scores.loc["unseen", "auc"] == 1


@pytest.mark.parametrize("descriptor", ["cm", "mbtr"])
def test_a_model_on_geometries_rejects_only_what_cannot_be_embedded(train, tmp_path, descriptor):
    train(tmp_path, descriptors=descriptor, signals=ACID)
    graphs = Graphs.from_smiles([UNEMBEDDABLE, "C" * 14 + "[Hg]Cl", "FCl(F)F"])
    prediction = load_model(tmp_path).predict(graphs)
    assert [reason and reason.split(":")[0] for reason in prediction.reasons] == [
        "no 3D structure",
        None,
        "no descriptors",
    ]
    assert np.isfinite([prediction.p_detect[1], prediction.log_signal[1]]).all()
    assert load_model(tmp_path).predict(graphs.take([0])).reasons[0]


def test_a_reagent_gets_what_its_signals_allow(train, tmp_path):
    table = signals(range(1, 5))
    table = table.assign(always=table[ACID] + 1, yes=table[ACID] > 0, never=0)[["smiles", "always", "yes", "never"]]
    scores = train(tmp_path, table, descriptors="MACCS")
    assert scores.attrs["report"] == str(tmp_path / "report/index.html")
    assert (tmp_path / "report/roc.png").exists()
    model = load_model(tmp_path)
    prediction = model.predict(Graphs.from_smiles(["CC(=O)O"]))
    assert [reagent.name for reagent in model.reagents] == ["always", "yes"]
    assert np.isnan([prediction.p_detect[0], prediction.log_signal[0]]).tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"signals": {"H3O+": BASE}, "technique": "ESI"}, "marked as electrospray"),
        ({"ions": "I-=[M+I]-"}, "Cannot tell which reagent"),
        ({"ions": {ACID: "anion"}}, "not a singly charged ion"),
        ({"descriptors": "ECFP"}, "There is no descriptor 'ECFP'"),
        ({"recipe": "nothing.toml"}, "use default, paper, or a TOML file"),
        ({"recipe": "paper", "data": signals([1])}, "No reagent has enough"),
    ],
)
def test_mistakes_are_named(train, tmp_path, settings, message):
    with pytest.raises(ScreeningError, match=message):
        train(tmp_path, **settings)


def test_a_model_is_never_replaced(train, model):
    with pytest.raises(ScreeningError, match="already holds a model"):
        train(model)


def test_a_model_whose_parts_do_not_fit_is_refused(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")
    manifest = json.loads((copy / "manifest.json").read_text())
    file, member = next(iter(manifest["reagents"][0]["detection"]["members"].items()))
    member["descriptors"] = [{"name": "TopFP", "bits": 64}]
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ScreeningError, match="other descriptors"):
        load_model(copy)
    (copy / file).write_bytes(b"PK")
    with pytest.raises(ScreeningError, match="damaged"):
        load_model(copy)


def test_the_papers_recipe_is_the_built_in_one():
    file = tomllib.loads((ROOT / "jobs/train-cims-paper.toml").read_text())
    assert Recipe.model_validate(file) == Recipe.model_validate(BUILT_IN["paper"])


def test_entact_is_learnt_as_electrospray_and_never_for_a_cims_reagent(train, data, tmp_path):
    table = data / "cims/entact_esi.csv"
    with pytest.raises(ScreeningError, match="marked as electrospray"):
        train(tmp_path, table, signals="H3O+=ESI+")
    summary = train(tmp_path, table, signals="ESI-", descriptors="combined").set_index(["target", "descriptor"])
    assert set(summary["basis"]) == {"trained (electrospray)"}
    assert summary.loc[("detection", "chosen"), "auc"] > 0.79
