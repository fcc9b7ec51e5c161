import pandas as pd
import pytest

import screening
from screening.api.evaluation.cross_sections_data import read_references
from tests.support import command


def test_errors_are_those_that_the_curves_were_given(tmp_path):
    curves = screening.predict("N", stages="cross-sections", curves="partial")
    measured = pd.DataFrame(
        {
            "SMILES": "[NH3]",
            "ion": curves["ion"],
            "energy_eV": curves["energy_ev"],
            "sigma_A2": curves["sigma_a2"] / 1.1,
        }
    )
    others = pd.DataFrame({"SMILES": "[NH3]", "ion": "NH3++", "energy_eV": [40, 100], "sigma_A2": 0.01})
    pd.concat([measured, others, measured.assign(SMILES="[NH4+]")]).to_csv(
        tmp_path / "curves.csv", sep=";", index=False
    )
    result = screening.evaluate("cross-sections", tmp_path)
    ammonia = result.figures.query("figure.str.startswith('ammonia')")
    assert list(ammonia["count"]) == [9, 9]
    assert list(ammonia["median_error"]) == pytest.approx([10, 10])
    assert "NH3++" not in set(result.points["ion"])


def test_curves_as_a_spreadsheet_saves_them(tmp_path):
    file = tmp_path / "curves.csv"
    rows = "SMILES;Ion;Energy (eV);Sigma (A2);Dataset\n;;eV;A2;\nN;Total;20,5;0,75;Lab\xa0A\nN;;1 000;0,5;Lab A\n"
    file.write_text(rows + "N;total;70;n/a;Lab A\n")
    (curve,) = read_references([file])
    assert (curve.ion, list(curve.energies), list(curve.sigma)) == ("total", [20.5, 1000], [0.75, 0.5])
    file.write_text(rows + "NH3;total;70;3;Lab A\n")
    with pytest.raises(screening.ScreeningError, match="has the structure 'NH3'"):
        read_references([file])


def test_the_figures_on_the_reference_data(data, tmp_path):
    done = command("evaluate", "cross-sections", data / "cross_sections", "--out", tmp_path / "points.csv")
    assert "12 gases" in done.stdout, done.stderr
    points = pd.read_csv(tmp_path / "points.csv").query("kind == 'measured'")
    errors = points["predicted_error"].abs()
    for ion in "NH3+", "NH2+":
        assert errors[(points["target"] == "NH3") & (points["ion"] == ion)].median() < 25
    assert errors[(points["share"] > 0.1) & (points["energy_ev"] == 70)].median() < 35
