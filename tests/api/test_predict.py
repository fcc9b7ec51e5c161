import numpy as np
import pandas as pd
import pytest

import screening
from screening.chem.formulas import ELEMENTS, atoms_of
from tests.support import DEMO, spectra_of_ions


def test_one_row_for_each_input_in_order():
    frame = screening.predict(["[Ar]", "OCC", "C(", "InChI=1S/CH4O/c1-2/h2H,1H3"])
    assert frame["reason"].fillna("").tolist() == ["unsupported element: Ar", "", "invalid SMILES", ""]
    assert frame["smiles"].fillna("").tolist() == ["[Ar]", "CCO", "", "CO"]
    assert frame["mz"][1][frame["intensity"][1].argmax()] == 31


def test_it_equals_a_run(demo_lake):
    predicted = screening.predict(pd.read_csv(DEMO), table="spectra", ei_model="paper")
    stored = demo_lake.table("spectra")
    pd.testing.assert_frame_equal(*(each.drop(columns=["mz", "intensity"]) for each in (predicted, stored)))
    for row, mz, intensity in predicted[["row", "mz", "intensity"]].values:
        assert intensity == pytest.approx(demo_lake.spectra(row)[mz] * 9999, abs=1.01)


@pytest.mark.parametrize("model", ["paper", "default"])
def test_ions_agree_with_the_spectrum(model):
    smiles = "Clc1ccc(Br)cc1OC"
    ions, (spectrum,) = (
        screening.predict(smiles, table="ions", ei_model=model),
        screening.predict(smiles, ei_model=model).itertuples(),
    )
    counts = np.array(
        [[dict(atoms_of(each)).get(symbol, 0) for symbol in ELEMENTS] for each in ions["formula"]], np.uint8
    )
    rebuilt = spectra_of_ions(1, np.zeros(len(ions), np.int32), counts, ions["branching_ratio"].to_numpy(copy=True))[0]
    assert 0.9 < ions["branching_ratio"].sum() <= 1.0001
    assert rebuilt[spectrum.mz] == pytest.approx(spectrum.intensity / spectrum.intensity.sum(), abs=0.004)


def test_exact_masses_show_fine_structure():
    (spectrum,) = screening.predict("Clc1ccccc1", exact_mass=True).itertuples()
    height = dict(zip(spectrum.mz.round(4), spectrum.intensity, strict=True))
    assert height[114.0045] / height[112.0074] == pytest.approx(0.2422 / 0.7578, rel=0.01)
    assert height[113.0108] / height[112.0074] == pytest.approx(6 * 0.0107 / 0.9893, rel=0.02)


def test_derivatives_follow_their_parents():
    frame = screening.predict(["CCCC", "CC(=O)C(=O)O"], derivatize="meox-tms")
    assert frame[["row", "id", "parent_row"]].iloc[2:].values.tolist() == [[2, "list:2_MEOX_1TMS", 1]]


def test_a_row_that_does_not_parse_keeps_its_place_and_columns():
    frame = screening.predict(pd.DataFrame({"smiles": [None, "?", "C"], "ppb": [None, 2, 3]}), ei_model="paper")
    assert frame["reason"].fillna("").tolist() == ["no structure", "invalid SMILES", ""]
    assert frame["ppb"].tolist()[1:] == [2, 3]
