import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import screening
from screening.chem.formulas import formula_text
from screening.chem.graphs import Graphs
from screening.cross_sections.fast.models import load_model
from screening.cross_sections.fast.training.recipe import Recipe
from screening.cross_sections.fast.training.tables import read_tables
from screening.errors import ScreeningError
from screening.formats.recipes import read_recipe_file

JOBS = Path(__file__).parents[3] / "jobs"
QUICK = """
report = {report}
ab_initio.molecules = 60
rough.molecules = 60
network = {{ width = 8, layers = 1, epochs = 1 }}
thresholds = {{ teachers = 2, width = 4, steps = 3 }}
"""


def write_tables(folder, shift=0.0):
    """Made-up values for chains with an end group. Ethanol's are moved by `shift`."""
    smiles = ["C" * length + end for length in range(1, 7) for end in ("", "O", "N", "F", "Cl")]
    graphs = Graphs.from_smiles(smiles)
    made_up = 9 + 3 / np.diff(graphs.atom_start)
    energies, formulas = made_up + shift * np.isin(smiles, "CCO"), formula_text(graphs.counts).to_pylist()
    neutrals = pd.DataFrame({"smiles": smiles, "formula": formulas, "charge": 0, "dHf298_kJ_mol": -10 * made_up})
    tables = {
        "ie.csv": pd.DataFrame({"smiles": smiles, "ie_eV": energies, "kind": "vertical"}),
        "ae.csv": pd.DataFrame({"smiles": smiles, "ion": "CH3+", "ae_eV": energies + 3}),
        "hf.csv": pd.concat([neutrals, neutrals.assign(smiles=None, charge=1, dHf298_kJ_mol=80 * made_up)]),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    return [folder / name for name in tables]


def train(folder, shift=0.0, report="false"):
    folder.mkdir(exist_ok=True)
    (folder / "recipe.toml").write_text(QUICK.format(report=report))
    (folder / "exclude.smi").write_text("OCC\n")
    return screening.train(
        "cross-sections",
        write_tables(folder, shift),
        out=folder / "model",
        recipe=folder / "recipe.toml",
        exclude=folder / "exclude.smi",
        labels=shutil.copytree(JOBS / "cross-sections-labels", folder / "labels", dirs_exist_ok=True),
        progress=False,
    )


def test_training_writes_a_model_with_its_report_and_overwrites_none(tmp_path):
    report = train(tmp_path, report="true")
    overall = load_model(tmp_path / "model").held_out().query("subset == 'all'").set_index("figure")
    assert len(overall) == 5
    assert overall.loc["fast appearance energy against measured", "count"] == 30
    assert overall["median_error"].tolist() == pytest.approx(report.query("subset == 'all'")["median_error"], abs=1e-3)
    with pytest.raises(ScreeningError, match="already holds a model"):
        train(tmp_path)


def test_an_excluded_molecule_has_no_say(tmp_path):
    train(tmp_path / "a")
    train(tmp_path / "b", shift=2.0)
    first, second = (load_model(tmp_path / name / "model") for name in "ab")
    assert (first.network.out.weight == second.network.out.weight).all()
    assert (first.perceptron.first == second.perceptron.first).all()


def test_tables_read_the_same_as_a_spreadsheet_saves_them(tmp_path):
    files = write_tables(tmp_path)
    clean = read_tables(files)
    for file in files:
        pd.read_csv(file).rename(columns=str.upper).to_csv(file, sep=";", decimal=",", index=False)
    saved = read_tables(files)
    for name in "ionization", "appearance", "enthalpies":
        pd.testing.assert_frame_equal(getattr(saved, name), getattr(clean, name))


def test_only_true_fragments_with_a_value_are_kept(tmp_path):
    files = write_tables(tmp_path)
    rows = [
        "CC=O,CHO+[HCO+],11.8,",
        "CC=O,C2H4O+,10.2,",
        "CC=O,N2?+,13,",
        "CC=O,C3H3+,13,",
        "CC=O,CH3+,14,≤",
        ",CO+,9,",
    ]
    (tmp_path / "more.csv").write_text("\n".join(["smiles,ion,ae_eV,qualifier", *rows]), "utf-8")
    appearance = read_tables([*files, tmp_path / "more.csv"]).appearance
    assert appearance.query("smiles == 'CC=O'")["energy"].tolist() == [11.8]


def test_a_missing_table_is_named(tmp_path):
    with pytest.raises(ScreeningError, match="No file has a column dHf298_kJ_mol"):
        read_tables(write_tables(tmp_path)[:2])


def test_the_job_file_and_the_defaults_are_the_shipped_models_recipe():
    shipped = Recipe.model_validate_json((load_model().folder / "recipe.json").read_bytes())
    assert Recipe(**read_recipe_file(JOBS / "train-cross-sections.toml")) == shipped == Recipe()
