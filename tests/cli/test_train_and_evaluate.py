import pandas as pd
import pytest
from click.testing import CliRunner

import screening
from screening.cli import evaluate, train
from screening.ei.recipes import read_recipe

QUICK = """
model = "paper"
[settings]
folds = 2
forest = { trees = [3], min_samples_leaf = [3], max_features = [0.5] }
xgboost = { rounds = [2], max_depth = [2], learning_rate = [0.5] }
mlp = { width = [16], dropout = [0.0], epochs = [3] }
"""


def homologues(sizes):
    """Made-up spectra of four series, each with its own base peak."""
    for size in sizes:
        for group, mass, base in (("O", 18, 31), ("N", 17, 30), ("S", 34, 47), ("C(=O)O", 46, 60)):
            peaks = f"{base} 100\n27 20\n{14 * size + mass} 15"
            yield f"Name: {group}{size}\nSMILES: {'C' * size}{group}\nNum Peaks: 3\n{peaks}\n\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    (folder / "all.msp").write_text("".join(homologues(range(3, 14))) + "Name: unknown\nNum Peaks: 1\n50 1\n")
    (folder / "test.msp").write_text("".join(homologues([8])))
    (folder / "quick.toml").write_text(QUICK)
    return folder


@pytest.fixture(scope="module")
def report(folder):
    return screening.train(
        "ei",
        folder / "all.msp",
        out=folder / "model",
        recipe=folder / "quick.toml",
        exclude=folder / "test.msp",
    )


def test_training_reports_what_it_dropped_and_tried(report, folder):
    assert report.attrs["dropped"] == {"in an excluded file": 4, "no structure": 1}
    assert pd.read_csv(folder / "model/dropped.csv")["name"].tolist() == ["O8", "N8", "S8", "C(=O)O8", "unknown"]
    best = report.groupby("model", sort=False)["mean_cosine"].max()
    assert best.index[:6].tolist() == ["base", "ridge", "knn", "forest", "xgboost", "mlp"]
    assert best["ridge"] > 0.9 > 0.7 > best["base"]


@pytest.mark.usefixtures("report")
def test_evaluate_prints_the_table_and_writes_the_plot_and_scores(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "decoys.smi").write_text("CCCCOCCCC\nnot-a-molecule\n")
    arguments = "all.msp --model model --decoys decoys.smi --plot cosines.png --out scores.csv"
    printed = CliRunner().invoke(evaluate.ei.command, arguments, catch_exceptions=False).stdout
    for line in ("knn", "ensemble (0.7 xgboost, 0.2 forest, 0.1 mlp)", "refitted", "isotope step", "unseen"):
        assert line in printed
    assert (folder / "cosines.png").read_bytes().startswith(b"\x89PNG")
    scores = pd.read_csv("scores.csv")
    assert scores["name"][~scores["seen"]].tolist() == ["O8", "N8", "S8", "C(=O)O8"]
    assert scores["name"][scores["isomer_rank"].notna()].tolist() == ["O8"]
    assert "exists already" in str(CliRunner().invoke(evaluate.ei.command, arguments).exception)


@pytest.mark.usefixtures("report")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("all.msp --out model --recipe paper", "already holds a model"),
        ("all.msp --out . --recipe paper", "holds something else"),
        ("all.msp --out test.msp --recipe paper", "holds something else"),
        ("all.msp --out test.msp/new --recipe paper", "Cannot write"),
        ("all.msp --out new --recipe papr", "not a recipe"),
        ("all.msp --out new --recipe all.msp", "not valid TOML"),
        ("all.msp --out new --recipe paper --from model", "cannot be fine-tuned"),
        ("test.msp --out new --recipe paper", "Only 4 molecules"),
    ],
)
def test_mistakes_get_one_line(folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    error = CliRunner().invoke(train.ei.command, arguments).exception
    assert isinstance(error, screening.ScreeningError)
    assert message in str(error)
    assert "\n" not in str(error)


def test_a_wrong_setting_is_named(tmp_path):
    (tmp_path / "recipe.toml").write_text('model = "paper"\n[settings.forest]\ntress = [5]')
    with pytest.raises(screening.ScreeningError, match=r"settings\.forest\.tress"):
        read_recipe(tmp_path / "recipe.toml")


def test_the_shipped_recipe_is_the_built_in_one(pytestconfig):
    assert read_recipe(pytestconfig.rootpath / "jobs/train-ei-paper.toml") == read_recipe("paper")
