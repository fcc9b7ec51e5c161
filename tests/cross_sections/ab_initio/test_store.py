from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from screening.chem.structures import standardise
from screening.cross_sections.ab_initio import total
from screening.cross_sections.ab_initio.__main__ import main
from screening.cross_sections.ab_initio.store import Results, shipped
from screening.cross_sections.notation import composition

SPECIES = Path(__file__).parents[3] / "jobs" / "plasma-species.csv"


def test_filling_resumes_after_a_line_cut_short(tmp_path):
    path = tmp_path / "results.jsonl"
    Results(path).fill(["C=O", "C" * 51])
    whole = path.read_text()
    path.write_text(whole + '{"smiles":"CO","multi')
    Results(path).fill(["C=O", "C" * 51, "CO"])
    assert path.read_text().startswith(whole)
    assert list(Results(path).results()) == ["C=O", "CO"]


def test_a_recipe_is_followed(tmp_path):
    recipe, out = tmp_path / "recipe.toml", tmp_path / "out.jsonl"
    (tmp_path / "some.smi").write_text("OC\n[He]\n")
    recipe.write_text('species = "some.smi"\nionization-energies = { OC = 10.0 }\nthresholds = {}')
    main(str(recipe), str(out))
    energies = {smiles: result["ionization_energy_ev"] for smiles, result in Results(out).results().items()}
    assert energies == {"CO": 10.0, "[He]": pytest.approx(24.59, abs=0.05)}


def test_the_listed_species_ship_and_have_the_formulas_that_they_are_named_by():
    listed = pd.read_csv(SPECIES)
    structures = list(map(standardise, listed["smiles"]))
    assert shipped().keys() == {each.smiles for each in structures}
    for name, each in zip(listed["name"], structures, strict=True):
        assert composition(name.removeprefix("c-")) in (None, composition(each.formula))


def test_shipped_spin_states():
    high = {smiles: result["multiplicity"] for smiles, result in shipped().items() if result["multiplicity"] > 2}
    assert high == dict.fromkeys(["[C]", "[O]", "[Si]", "[S]", "O=O", "S=S", "[CH2]", "[NH]", "[N]F"], 3) | {"[N]": 4}


def test_shipped_totals_against_nist(data):
    curves = pd.read_csv(data / "cross_sections" / "nist_beb_curves.csv").query("charge == 0")
    light, heavy = [], []
    for smiles, curve in curves.groupby("smiles"):
        error = total(shipped()[standardise(smiles).smiles], [70])[0] / np.interp(70, curve.energy_eV, curve.sigma_A2)
        if "Ge" not in smiles:
            (heavy if "S" in smiles or "Cl" in smiles else light).append(abs(error - 1))
    assert np.median(light) < 0.06
    assert np.median(heavy) < 0.10
