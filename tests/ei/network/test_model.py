import json
import pickle
import shutil

import numpy as np
import pytest
from rdkit import Chem
from safetensors.torch import load_file, save_file

from screening.chem.formulas import formula_text
from screening.chem.graphs import Graphs
from screening.ei.models import MODELS, load_model
from screening.ei.network import inference
from screening.ei.prediction import ION_CUTOFF
from screening.errors import ScreeningError
from tests.support import spectra_of_ions

MOLECULES = [
    Chem.CanonSmiles(smiles)
    for smiles in [
        "[H][H]",
        "[H]",
        "C",
        "[O]",
        "[NH3+][BH3-]",
        "FS(F)(F)(F)(F)F",
        "F[C](F)C(F)(F)F",
        "CC(=O)OO[N+](=O)[O-]",
        "CCOB(OCC)OCC",
        "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
        "CC(C)CCCC(C)C1CCC2C3CC=C4CC(O)CCC4(C)C3CCC12C",
        "Brc1c(Br)c(Br)c(Oc2c(Br)c(Br)c(Br)c(Br)c2Br)c(Br)c1Br",
        "C[Si](C)(C)OCC1OC(O[Si](C)(C)C)C(O[Si](C)(C)C)C(O[Si](C)(C)C)C1O[Si](C)(C)C",
        "C" * 71,
    ]
]


@pytest.fixture(scope="module")
def model():
    return load_model()


def predict(model, *smiles):
    return model.predict(Graphs.from_smiles(smiles))


def test_a_result_does_not_depend_on_its_batch(model):
    together = predict(model, *MOLECULES * 8)
    for row, smiles in enumerate(MOLECULES):
        alone, repeats = predict(model, smiles), slice(row, None, len(MOLECULES))
        assert np.abs(together.spectra[repeats] - alone.spectra).max() < 1e-4
        assert np.abs(together.confidence[repeats] - alone.confidence).max() < 1e-4


@pytest.mark.parametrize("smiles", [[*MOLECULES * 8, "CC[Hg]C"], ["[He]"]])
def test_the_steps_of_a_prediction_may_run_apart(model, smiles):
    def sent(value):
        return pickle.loads(pickle.dumps(value))

    graphs = Graphs.from_smiles(smiles)
    amounts = model.run(sent(model.featurise(graphs, "cuda:0")))
    apart, together = model.finish(graphs, sent(amounts)), model.predict(graphs)
    assert np.abs(apart.spectra - together.spectra).max() < 1e-4
    assert apart.reasons.tolist() == together.reasons.tolist()


def test_a_result_does_not_depend_on_atom_order(model):
    one, other = predict(model, "CCOC(=O)c1ccc(Cl)cc1", "c1c(Cl)ccc(c1)C(OCC)=O").spectra
    assert np.abs(one - other).max() < 1e-4


def test_the_spectrum_is_the_isotope_patterns_of_possible_ions(model, monkeypatch):
    monkeypatch.setattr(inference, "ION_CUTOFF", 1e-30)
    graphs = Graphs.from_smiles(MOLECULES)
    prediction = model.predict(graphs)
    ions = prediction.ions
    assert (ions.counts <= graphs.counts[ions.molecule]).all()
    assert ions.counts.any(axis=1).all()
    assert np.bincount(ions.molecule, ions.branching_ratio) == pytest.approx(1, abs=1e-5)
    rebuilt = spectra_of_ions(len(graphs), ions.molecule, ions.counts, ions.branching_ratio)
    assert np.abs(rebuilt / rebuilt.max(axis=1, keepdims=True) - prediction.spectra).max() < 2e-5


def test_listed_ions_are_in_order_and_carry_most_of_the_current(model):
    ions = predict(model, *MOLECULES).ions
    assert (np.diff(ions.molecule) >= 0).all()
    assert ions.branching_ratio.min() >= ION_CUTOFF
    assert np.bincount(ions.molecule, ions.branching_ratio).min() > 0.8


@pytest.mark.parametrize(
    ("smiles", "strongest"),
    [
        ("O", {"H2O"}),
        ("N", {"H3N"}),
        ("O=C=O", {"CO2"}),
        ("[SiH4]", {"H2Si", "H3Si"}),
        ("FS(F)(F)(F)(F)F", {"F5S"}),
        ("FC(F)(F)F", {"CF3"}),
        ("[CH3]", {"CH3"}),
        ("F[C](F)C(F)(F)F", {"CF3"}),
        ("CCCCc1ccccc1", {"C7H7"}),
        ("CCCCCCCCCCCCCCCC(=O)OC", {"C3H6O2"}),
        ("CCOC(=O)c1ccccc1C(=O)OCC", {"C8H5O3"}),
    ],
)
def test_textbook_base_peaks(model, smiles, strongest):
    ions = predict(model, smiles).ions
    assert formula_text(ions.counts)[ions.branching_ratio.argmax()].as_py() in strongest


def test_rejects_keep_their_row(model):
    prediction = predict(model, "CC[Hg]C", "CCO", "[2H]C(Cl)(Cl)Cl", "C" * 72)
    reasons = ["unsupported element: Hg", None, "isotope-labelled", "heavier than 1,000 Da"]
    assert prediction.reasons.tolist() == reasons
    assert prediction.spectra.max(axis=1).tolist() == [0, 1, 0, 0]
    assert np.isnan(prediction.confidence).tolist() == [True, False, True, True]
    assert set(prediction.ions.molecule) == {1}


@pytest.mark.parametrize("smiles", [(), ("[He]",)])
def test_a_batch_with_nothing_to_predict(model, smiles):
    prediction = predict(model, *smiles)
    assert prediction.spectra.shape == (len(smiles), 1024)
    assert len(prediction.ions.molecule) == 0


def test_confidence_is_lower_for_a_complex_molecule(model):
    strychnine = "O=C1CC2OCC=C3CN4CCC56c7ccccc7N1C5C2C3CC46"
    simple, intricate = predict(model, "CCc1ccccc1", strychnine).confidence
    assert 1 > simple > 0.88 > intricate > 0.2


def test_unfamiliar_chemistry_is_flagged(model):
    prediction = predict(model, "CCO[O]", "CCOO", "CCO[N+](=O)[O-]", "CC[N+](=O)[O-]", "O=O", "CCO")
    assert prediction.outside_domain.tolist() == ["radical, peroxide", "peroxide", "nitrate", None, None, None]
    prediction = predict(model, "CCOP(=O)(OCC)OCC", "FCl(F)F", "CCI")
    assert prediction.outside_domain.tolist() == ["element P", "hypervalent halogen", None]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": 0}, "another version"),
        ({"shape": {"width": 10**9}}, "damaged"),
        ({"shape": {"width": 8}}, "damaged"),
        ({"calibration": [1.0]}, "damaged"),
        ({"trained_on": None}, "damaged"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(tmp_path, change, message):
    folder = shutil.copytree(MODELS.folder("default"), tmp_path / "model")
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(ScreeningError, match=message):
        load_model(folder)


def test_damaged_weights_are_refused(tmp_path):
    folder = shutil.copytree(MODELS.folder("default"), tmp_path / "model")
    weights = load_file(MODELS.folder("default") / "network.safetensors")
    save_file(weights | {"slots.bias": weights["slots.bias"] * np.nan}, folder / "network.safetensors")
    with pytest.raises(ScreeningError, match="damaged"):
        load_model(folder)
    (folder / "network.safetensors").write_bytes(b"cut short")
    with pytest.raises(ScreeningError, match="damaged"):
        load_model(folder)


def test_an_unknown_device_is_refused():
    with pytest.raises(ScreeningError, match="no device 'tpu' here: use cpu"):
        load_model(device="tpu")
