"""The three stages together, through `run` and `predict`."""

import shutil

import numpy as np
import pandas as pd
import pytest
import zarr
from distributed import Client, get_task_stream

import screening
from screening import ScreeningError
from tests.support import DEMO, ROOT, command, compound_list

STAGES = {"ei": "spectra", "cims": "cims", "cross-sections": "cross-sections"}


@pytest.fixture(scope="module")
def whole(scheduler, tmp_path_factory):
    """Enough rows to be shared out in pieces."""
    return screening.run([*compound_list(300), "[Ar]"], tmp_path_factory.mktemp("whole"), scheduler=scheduler)


def test_every_row_ends_once_in_each_stage(whole):
    rejects, compounds = whole.table("rejects"), whole.table("compounds")
    for stage, table in STAGES.items():
        ended = [*whole.table(table)["row"].unique(), *rejects["row"][rejects["stage"] == stage]]
        assert sorted(ended) == compounds["row"].tolist()
    assert whole.table("cross-sections")["smiles"].iloc[-1] == "[Ar]"
    assert whole.verify() == []


def test_zarr_alone_reads_the_curves(whole):
    curves, table = zarr.open_array(whole.path / "arrays/cross-sections", mode="r")[:], whole.table("cross-sections")
    assert np.flatnonzero(~np.isnan(curves).all(axis=1)).tolist() == table["row"].tolist()
    np.testing.assert_allclose(curves[table["row"]].max(axis=1), table["sigma_max_a2"], atol=1e-3)


@pytest.mark.parametrize("table", ["cims", "cross-sections"])
def test_predict_equals_a_run(whole, table):
    predicted = screening.predict([*compound_list(300), "[Ar]"], table=table).drop(columns="id")
    stored = whole.table(table).drop(columns="id")
    # Rounding may fall either way, and energies are stored to 0.1 kJ/mol.
    pd.testing.assert_frame_equal(predicted, stored, atol=0.11)


def test_derivatives_get_a_spectrum_and_no_other_stage(scheduler, tmp_path):
    lake = screening.run(["CCCCO"], tmp_path, derivatize="tms", scheduler=scheduler)
    assert [lake.table(table)["smiles"].nunique() for table in STAGES.values()] == [2, 1, 1]
    assert lake.table("ions").groupby("smiles")["appearance_energy_ev"].count().astype(bool).tolist() == [True, False]
    assert (lake.info().complete, lake.verify(), len(lake.table("rejects"))) == (True, [], 0)
    predicted = screening.predict("CCCCO", stages="ei,cims", derivatize="tms")
    assert predicted["cims"].map(len).tolist() == [4, 0]


def test_a_missing_stage_is_named(demo_lake, scheduler, tmp_path):
    with pytest.raises(ScreeningError, match="no cims stage: repeat its run with --stages cims"):
        demo_lake.table("cims")
    lake = screening.run(["CCO"], tmp_path / "lake", stages="CIMS", scheduler=scheduler)
    for needs_spectra in lake.spectra, lambda: lake.export(tmp_path / "out.msp"), lambda: lake.search({31: 9, 45: 3}):
        with pytest.raises(ScreeningError, match="no ei stage"):
            needs_spectra()


def test_a_setting_without_its_stage_is_refused(tmp_path):
    with pytest.raises(ScreeningError, match="method needs cross-sections among the stages"):
        screening.run(DEMO, tmp_path, stages="ei", method="ab-initio")


def test_another_method_is_refused(whole, tmp_path):
    lake = shutil.copytree(whole.path, tmp_path / "lake")
    with pytest.raises(ScreeningError, match="holds cross sections by the fast method"):
        screening.run(["CCO"], lake, append=True, method="ab initio")


def test_predict_keeps_every_input_whatever_the_stage():
    frame = screening.predict(["C(", "CC=O", "[2H]C"], stages=["cims", "cross_sections"])
    assert frame["reason"].fillna("").tolist() == ["invalid SMILES", "", "", "", "", "isotope-labelled"]
    assert frame["reagent"].dropna().tolist() == ["Br-", "O2-", "H3O+", "AceH+"]
    assert frame["cross-sections"][1][0]["method"]


def test_predict_shows_several_stages_as_text():
    shown = command("predict", "OC(=O)CC(=O)O", "--stages", "ei,cims,cross-sections").stdout
    assert all(words in shown for words in ("EI spectrum", "C3H4BrO4-", "total"))


def test_ab_initio_is_one_task_for_each_molecule_and_is_cached(scheduler, tmp_path):
    def calculations(inputs, **settings):
        with Client(scheduler) as client, get_task_stream(client) as stream:
            lake = screening.run(inputs, tmp_path, stages="cross-sections", scheduler=scheduler, **settings)
        return lake, sum(task["key"].startswith("calculate") for task in stream.data)

    lake, count = calculations(["CO", "OC", "C=C"], method="ab-initio-totals")
    assert (count, lake.table("cross-sections")["method"].str.startswith("ab-initio").all()) == (2, True)
    lake, count = calculations(["C(O)", "c1ccc2cc3cc4cc5ccccc5cc4cc3cc2c1"], append=True, time_limit=2)
    assert count == 1
    assert lake.table("rejects")[["stage", "reason"]].values.tolist() == [["cross-sections", "timed out: over 2 s"]]
    assert lake.table("cross-sections")["smiles"].tolist() == ["CO", "CO", "C=C", "CO"]


@pytest.mark.parametrize(
    ("job", "table"), [("reference-library", "spectra"), ("atmospheric-screen", "cims"), ("plasma-table", "channels")]
)
def test_the_ready_jobs_run(scheduler, tmp_path, job, table):
    lake = screening.run(ROOT / f"jobs/{job}.toml", tmp_path, scheduler=scheduler)
    assert lake.table(table)["row"].nunique() > 0.9 * lake.info().rows
