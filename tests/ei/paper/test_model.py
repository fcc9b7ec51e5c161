import itertools
import subprocess
import sys

import numpy as np
import pytest
from rdkit import Chem

import screening
from screening.chem.formulas import formula_text
from screening.chem.graphs import Graphs
from screening.ei.models import MODELS, load_model
from screening.ei.paper import isotope_step
from tests.support import spectra_of_ions

SAMPLES = "CCO Clc1ccccc1 N [H][H] F[C](F)C(F)(F)F FI(F)F OB(O)c1ccccc1 CSCC[Si](C)(C)Br ClC(Cl)(Cl)Cl"
SMILES = [Chem.CanonSmiles(smiles) for smiles in SAMPLES.split()]


@pytest.fixture(scope="module")
def model():
    return load_model("paper")


def test_molecules_out_of_range_are_rejected_among_others(model):
    smiles = ["C" * 22, "CCO", "C[Sn](C)(C)C", "[13CH4]", "C" * 20 + "F"]
    prediction = model.predict(Graphs.from_smiles(smiles))
    assert prediction.reasons.tolist() == [
        "heavier than 300 Da",
        None,
        "unsupported element: Sn",
        "isotope-labelled",
        None,
    ]
    assert prediction.spectra.max(axis=1).tolist() == [0, 1, 0, 0, 1]
    assert set(prediction.ions.molecule) == {1, 4}
    assert np.isnan(prediction.confidence).all()


def test_chemistry_that_training_lacked_is_flagged(model):
    flags = model.predict(Graphs.from_smiles(["CCO", "CC[O]", "CCOO"])).outside_domain
    assert flags.tolist() == [None, "radical", "peroxide"]


def test_no_peak_lies_at_a_mass_that_the_atoms_cannot_make(model):
    spectrum = model.predict(Graphs.from_smiles(["F[C](F)C(F)(F)F"])).spectra[0]
    carbons = [0, 12, 13, 24, 25, 26]
    assert set(np.flatnonzero(spectrum)) <= {c + 19 * f for c, f in itertools.product(carbons, range(6))}


def test_ions_are_subformulas_and_add_up_to_the_spectrum(model):
    graphs = Graphs.from_smiles(SMILES)
    prediction = model.predict(graphs)
    ions = prediction.ions
    assert (ions.counts <= graphs.counts[ions.molecule]).all()
    listed = np.bincount(ions.molecule, ions.branching_ratio)  # The rest is in ions under the cut-off.
    assert ((listed > 0.9) & (listed < 1.00001)).all()
    rebuilt = spectra_of_ions(len(graphs), ions.molecule, ions.counts, ions.branching_ratio)
    np.testing.assert_allclose(rebuilt, prediction.spectra / prediction.spectra.sum(axis=1, keepdims=True), atol=0.003)


def test_the_isotope_step_restores_a_chlorine_pattern_and_adds_nothing_twice():
    ions = isotope_step.candidates(Graphs.from_smiles(["ClCl"] * 2).counts)
    predicted = np.zeros((2, 300), np.float32)
    pattern = np.array([0.7578**2, 2 * 0.7578 * 0.2422, 0.2422**2])
    predicted[:, [69, 71, 73]] = [1, 0, 0], pattern
    shares, spectra = isotope_step.fit(ions, predicted)
    np.testing.assert_allclose(spectra[:, [70, 72, 74]], [pattern, pattern], rtol=1e-5)
    assert formula_text(ions.counts[shares > 0]).to_pylist() == ["Cl2", "Cl2"]


def test_a_molecule_with_very_many_subformulas_loses_none():
    formulas = Graphs.from_smiles(["CCN(CCO)CC(F)CSCC[SiH2]NOB"] + ["C"] * 20).counts
    alone, with_room = isotope_step.candidates(formulas[:1]), isotope_step.candidates(formulas)
    assert len(alone.counts) == with_room.start[1] > 1024
    assert (alone.counts == with_room.counts[: len(alone.counts)]).all()


def test_a_spectrum_does_not_depend_on_its_batch(model):
    together = model.predict(Graphs.from_smiles(SMILES * 40)).spectra[-len(SMILES) :]
    alone = [model.predict(Graphs.from_smiles([smiles])).spectra[0] for smiles in SMILES]
    np.testing.assert_allclose(together, alone, atol=1e-5)
    assert len(model.predict(Graphs.from_smiles([])).spectra) == 0


def test_predicting_loads_no_learning_library():
    script = """if True:
        import sys
        from screening.chem.graphs import Graphs
        from screening.ei.models import load_model
        load_model("paper").predict(Graphs.from_smiles(["CCO"]))
        print({"torch", "sklearn", "xgboost"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_shipped_model_is_small():
    assert sum(file.stat().st_size for file in MODELS.folder("paper").iterdir()) < 15e6


def test_the_shipped_model_meets_its_figure_on_unseen_compounds(data):
    result = screening.evaluate("ei", data / "ei/massbank_test.msp", model="paper", progress=False)
    assert len(result.records) == 789
    assert not result.records["seen"].any()
    assert result.summary.set_index("subset").loc["up to 300 Da", "mean_cosine"] >= 0.56
