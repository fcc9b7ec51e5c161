import json

import numpy as np
import pyarrow as pa
import pytest

import screening
from screening.cross_sections.fast.models import MODELS
from screening.cross_sections.grid import ENERGIES_EV
from screening.cross_sections.species import recorded
from screening.model_folders import Pinned
from screening.pipeline.stages.base import declared_table, with_ions
from screening.pipeline.stages.cross_sections import CrossSections

PROPYLAMINE = {"CH4N": 0.8, "C3H9N": 0.1, "H": 0.001}
ORBITALS = {"ionization_energy_ev": 10.8, "binding_ev": [10.8, 17], "kinetic_ev": [40, 35], "occupation": [2, 4]}


def compute(spectra, species=(), method="fast", calculated=None):
    """The table of totals, each molecule's channels by formula, and the stage's columns."""
    smiles = list(spectra)
    rows = pa.table({"row": range(len(smiles)), "id": smiles, "input": smiles, "smiles": smiles})
    listed = [(row, *ion) for row, own in enumerate(spectra.values()) for ion in own.items()]
    ions = {name: [ion[at] for ion in listed] for at, name in enumerate(["row", "formula", "branching_ratio"])}
    rows = with_ions(rows, declared_table("ions", ions))
    if calculated:
        rows = rows.append_column("calculated", pa.array(map(json.dumps, calculated)))
    stage = CrossSections(Pinned("default", MODELS.identity("default")["digest"]), method, recorded(species, method))
    columns = stage.compute(rows)
    channels = columns.tables["channels"].to_pandas().groupby("row")
    return (
        columns.tables["cross-sections"].to_pandas(),
        {smiles[row]: own.set_index("formula") for row, own in channels},
        columns,
    )


def test_ratios_add_up_and_the_first_channel_opens_with_the_total():
    spectra = {
        "CCCN": PROPYLAMINE,
        "CCCCC(C)(C)C": {"C4H9": 0.7, "C3H5": 0.2},
        "N": {"H3N": 0.5, "H2N": 0.4},
        "[Ar]": {},
    }
    totals, channels, _ = compute(spectra)
    for onset, own in zip(totals["ionization_energy_ev"], channels.values(), strict=True):
        assert own["branching_ratio"].sum() == pytest.approx(1, abs=1e-4)
        assert own["appearance_energy_ev"].min() == onset
    ratios = channels["CCCN"]["branching_ratio"]
    assert ratios["CH4N"] / ratios["C3H9N"] == pytest.approx(8, 1e-3)
    assert list(totals["ratios_from"]) == ["predicted spectrum"] * 3 + ["atom"]


def test_protons_are_estimated_whatever_the_spectrum_model_says():
    _, listed, _ = compute({"CCCN": PROPYLAMINE, "FC(F)(F)F": {"CF3": 1.0}})
    _, unlisted, _ = compute({"CCCN": {"CH4N": 0.8, "C3H9N": 0.1}})
    assert listed["CCCN"]["branching_ratio"]["H"] == unlisted["CCCN"]["branching_ratio"]["H"] > 0.01
    assert list(listed["FC(F)(F)F"].index) == ["CF3"]


def test_a_species_without_a_spectrum_has_its_total():
    totals, channels, _ = compute({"[GeH4]": {}, "CCCN": {}})
    assert (totals["sigma_70ev_a2"] > 3).all()
    assert list(totals["method"]) == ["ab-initio", "fast"]
    assert not channels
    assert totals["ratios_from"].isna().all()


@pytest.mark.parametrize(("smiles", "parent"), [("N", "H3N"), ("CCCN", "C3H9N")])
@pytest.mark.parametrize("energy", [7.123, 13.5])
def test_what_the_user_gives_is_used_as_it_is(smiles, parent, energy):
    entry = {"smiles": smiles, "spectrum": {parent: 3, "NH2+": 1}, "thresholds": {"NH2+": 15.7, parent: energy}}
    totals, channels, columns = compute({smiles: {parent: 1.0}}, [entry])
    assert totals["ionization_energy_ev"][0] == np.float32(energy)
    assert ((columns.arrays["cross-sections"][0] > 0) == (energy < ENERGIES_EV)).all()
    own = channels[smiles]
    assert own["branching_ratio"].fillna(-1).to_dict() == {parent: 0.75, "H2N": 0.25, "H": -1}
    assert own["appearance_energy_ev"]["H2N"] == np.float32(15.7)


def test_a_given_threshold_is_not_moved_to_the_ionization_energy():
    late, early = ({"smiles": "CCCN", "thresholds": {"CH4N+": energy}} for energy in (14, 7))
    _, channels, _ = compute({"CCCN": {"CH4N": 1.0}}, [late])
    assert channels["CCCN"]["appearance_energy_ev"]["CH4N"] == 14
    assert channels["CCCN"]["branching_ratio"]["C3H9N"] == 0
    assert compute({"CCCN": {"CH4N": 1.0}}, [early])[0]["ionization_energy_ev"][0] == 7


def test_ions_beyond_the_estimators_need_their_thresholds():
    entry = {"smiles": "[GeH4]", "spectrum": {"GeH3+": 1, "GeH2+": 1}, "thresholds": {"GeH3+": 12}}
    _, _, columns = compute({"[GeH4]": {}}, [entry])
    assert columns.tables["rejects"]["reason"].to_pylist() == ["no threshold: give one for H2Ge+"]


def test_calculated_results_come_before_estimates():
    threshold = {"ion": "H2N", "energy_ev": 15.75, "products": "H", "level": "DFT"}
    results = [ORBITALS | {"thresholds": [threshold]}, {"rejected": "not converged: SCF"}]
    spectra = {"N": {"H3N": 0.5, "H2N": 0.4, "HN": 0.1}, "CCCN": PROPYLAMINE}
    _, channels, columns = compute(spectra, method="ab-initio", calculated=results)
    assert list(channels) == ["N"]
    assert list(channels["N"].loc["H2N"][-3:]) == [15.75, "DFT", "H"]
    assert channels["N"]["appearance_energy_ev"]["HN"] > 10.8
    assert columns.tables["rejects"]["reason"].to_pylist() == ["not converged: SCF"]


@pytest.mark.parametrize(("name", "fewest"), [("plasma_gases", 58), ("greenhouse_ods_gases", 213)])
def test_the_usual_gases_have_totals(data, name, fewest):
    totals = screening.predict(data / f"compounds/{name}.csv", stages="cross-sections", table="cross-sections")
    assert len(totals) >= fewest
