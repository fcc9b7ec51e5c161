import shutil
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, get_task_stream

import screening
from screening.ei.models import MODELS
from tests.support import DEMO, assert_same_content, compound_list


@pytest.fixture
def run(scheduler, tmp_path):
    def run(inputs, name="lake", **settings):
        return screening.run(
            inputs, tmp_path / name, **{"stages": "ei", "ei_model": "paper", "scheduler": scheduler, **settings}
        )

    return run


def test_every_row_ends_as_a_result_or_a_reject(demo_lake):
    spectra, rejects = demo_lake.table("spectra"), demo_lake.table("rejects")
    assert sorted([*spectra["row"], *rejects["row"]]) == list(range(32))
    assert rejects[["id", "stage", "reason"]].values.tolist() == [
        ["2921-88-2", "ei", "heavier than 300 Da"],
        ["78-00-2", "ei", "unsupported element: Pb"],
        ["7647-14-5", "parse", "inorganic salt"],
    ]
    benzoate = demo_lake.table("compounds").set_index("name").loc["Sodium benzoate"]
    assert benzoate[["smiles", "formula", "use"]].tolist() == ["O=C(O)c1ccccc1", "C7H6O2", "preservative"]
    assert np.isnan(demo_lake.spectra(rejects["row"])).all()


@pytest.mark.parametrize("model", ["paper", "default"])
def test_content_does_not_depend_on_partitions_or_workers(run, model):
    compounds = compound_list(700)
    shared_out = run(compounds, "shared", ei_model=model)
    assert_same_content(shared_out, run(compounds, "small", ei_model=model, partition_size=48))
    assert_same_content(shared_out, run(compounds, "alone", ei_model=model, scheduler=None, workers=1))


def test_a_short_list_uses_all_workers(run, scheduler):
    with Client(scheduler) as client, get_task_stream(client) as tasks:
        assert run(compound_list(2000)).info().partitions == 1
    assert len({task["worker"] for task in tasks.data if task["key"].startswith("compute_piece")}) == 2


def test_frames_keep_their_ids_and_types(run):
    frame = pd.DataFrame({"ID": ["007", "1e5", "50-00-0"], "SMILES": ["CCO", "CCN", "C=O"], "ppb": [1.5, 2.0, None]})
    lake = run(frame)
    assert lake.table("compounds")["id"].tolist() == ["007", "1e5", "50-00-0"]
    pd.testing.assert_series_equal(lake.table("compounds")["ppb"], frame["ppb"])
    assert_same_content(lake, run(dd.from_pandas(frame, npartitions=2), "from dask"))


def test_append_adds_rows_and_redoes_nothing(run, demo_lake, tmp_path):
    shutil.copytree(demo_lake.path, tmp_path / "lake")
    lake = run(pd.DataFrame({"smiles": ["CCO"], "batch": [2]}), append=True, ei_model=None)
    assert lake.catalog.marker("ei", 1) == demo_lake.catalog.marker("ei", 1)
    assert lake.table("spectra").iloc[-1][["row", "id", "batch"]].tolist() == [32, "list:1", 2]
    assert lake.verify() == []


def test_a_partition_of_nothing_but_rejects(run):
    lake = run(["?"] * 16 + ["[Ar]"] * 16 + ["CCO"], partition_size=16)
    assert lake.table("spectra")["row"].tolist() == [32]
    assert lake.verify() == []


def test_a_users_model_travels_in_the_lake(run, tmp_path):
    model = shutil.copytree(MODELS.folder("paper"), tmp_path / "mine")
    run(["CCO"], ei_model=model)
    shutil.rmtree(model)
    lake = run(["CCN"], ei_model=None, append=True)
    assert (lake.info().stages["ei"].results, lake.info().stages["ei"].settings["model"]) == (2, "mine/")


def test_derivatives_are_further_rows_linked_to_their_parents(run):
    frame = pd.DataFrame({"name": ["hexane", "glycine"], "smiles": ["CCCCCC", "NCC(=O)O"]})
    run(frame)
    lake = run(frame, derivatize="tms")
    derived = lake.table("spectra").dropna(subset="parent_row")
    assert derived["name"].tolist() == ["glycine, 1TMS", "glycine, 2TMS", "glycine, 3TMS"]
    assert set(derived["parent_row"]) == {1}
    assert run(["CCCC"], append=True).verify() == []
    assert run(["CCCCO"], append=True).table("spectra")["smiles"].iloc[-1] == "CCCCO[Si](C)(C)C"


def test_measured_spectra_are_stored_with_or_without_a_structure(run, tmp_path):
    (tmp_path / "library.msp").write_text(
        "Name: ethanol\nSMILES: OCC\nRI: 440\nNum Peaks: 3\n31.018 100\n45.03 25\n45.04 25\n\n"
        "Name: unknown\nFormula: C7H8\nNum Peaks: 1\n91 5\n\n"
        "Name: polymer\nNum Peaks: 2\n91 5\n2000 5\n\n"
        "Name: electrospray\nIonization: ESI\nNum Peaks: 1\n91 5\n"
    )
    lake = run(tmp_path / "library.msp", measured=True, ei_model=None)
    spectra = lake.table("spectra")
    assert spectra[["name", "formula"]].values.tolist() == [["ethanol", "C2H6O"], ["unknown", "C7H8"]]
    assert (spectra["mz"][0].tolist(), spectra["intensity"][0].tolist()) == ([31, 45], [9999, 5000])
    assert spectra["retention_index"][0] == 440
    assert lake.table("rejects")["reason"].tolist() == ["peaks outside m/z 1 to 1023", "not EI: ESI"]


def test_a_script_needs_no_main_guard_and_keeps_its_environment(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, screening\nbefore = dict(os.environ)\n"
        f"lake = screening.run({str(DEMO)!r}, 'lake', ei_model='paper', workers=1)\n"
        "print(lake.info().rows, before == os.environ)"
    )
    result = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "32 True\n", result.stderr


@pytest.mark.parametrize(
    "name", ["epa_speciate", "greenhouse_ods_gases", "mcm_v331", "pesticides_apistox", "plasma_gases"]
)
def test_public_lists_run_as_they_are(run, data, name):
    path = data / f"compounds/{name}.csv"
    lake, given = run(path, stages=None, ei_model="default"), pd.read_csv(path, dtype=str, keep_default_na=False)
    for stage, table in {"ei": "spectra", "cims": "cims", "cross-sections": "cross-sections"}.items():
        rejects = lake.table("rejects").query(f"stage in ('parse', '{stage}')")
        ended = pd.concat([lake.table(table).drop_duplicates("row"), rejects]).sort_values("row")
        assert ended["id"].tolist() == given["id"].str.strip().tolist()
        assert lake.info().stages[stage].results > 0.7 * len(given)
    assert not {"crashed", "failed", "timed out"} & set(lake.table("rejects")["reason"].str.split(":").str[0])


def test_a_measured_derivative_is_not_filed_under_its_parent(run, tmp_path):
    peaks = "SMILES: NCC(=O)O\nNum Peaks: 4\n73 700\n102 999\n147 300\n204 90\n\n"
    (tmp_path / "library.msp").write_text(
        f"Name: Glycine 2TMS\n{peaks}Name: Glycine\nFormula: C8H21NO2Si2\n{peaks}Name: Glycine TFA TMS\n{peaks}"
        "Name: unknown\nMW: 150\nCAS#: 50-00-0\nComments: soil extract\nNum Peaks: 1\n91 5\n"
    )
    lake = run(tmp_path / "library.msp", measured=True, ei_model=None)
    assert lake.table("compounds")["formula"].fillna("").tolist() == ["C8H21NO2Si2", "C8H21NO2Si2", "", ""]
    assert lake.export(tmp_path / "out.msp", mass=150) == 1
    assert "MW: 150\nComments: Measured spectrum; CAS 50-00-0; soil extract\n" in (tmp_path / "out.msp").read_text()


def test_odd_frames_keep_every_row(run):
    frame = pd.DataFrame({"smiles": ["CCO", None, "CCC"], "month": pd.period_range("2020-01", periods=3, freq="M")})
    lake = run(frame.assign(size=pd.cut([1, 2, 9], 2), extra=[{}, {}, {}], RI=[[1], [], None]))
    assert lake.table("compounds")["month"].tolist() == ["2020-01", "2020-03"]
    assert lake.table("rejects")[["row", "reason"]].values.tolist() == [[1, "no structure"]]
    with pytest.raises(screening.ScreeningError, match="whole numbers"):
        lake.spectra([True, False, True])


def test_a_large_lake_keeps_the_sums_of_its_markers(run, monkeypatch):
    monkeypatch.setattr("screening.pipeline.run.MARKERS_A_TASK", 2)
    lake = run(compound_list(70), partition_size=16)
    counts = lake.path / "_commits/counts.json"
    stored, content = lake.info(), counts.read_text()
    assert lake.verify() == []
    counts.write_text(content.replace('"parse": 5', '"parse": 4'))  # No longer of this lake, so not used.
    assert screening.open_lake(lake.path).info() == stored
    counts.write_text(content.replace(f'"ei": {stored.stages["ei"].results}', '"ei": 1'))
    assert screening.open_lake(lake.path).info().stages["ei"].results == 1
    assert lake.verify(repair=True) == ["_commits/counts.json differs from the markers"]
    assert screening.open_lake(lake.path).info() == stored
    assert run(["ClC(Cl)Cl"], append=True).info().stages["ei"].results == stored.stages["ei"].results + 1
