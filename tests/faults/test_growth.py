"""A lake that is read, written, extended and mended, by the real command."""

import shutil

import pytest

import screening
from screening.lake.catalog import Catalog
from screening.lake.summary import stored_counts
from tests.faults.processes import CHEAP, last_words, markers, run_arguments, running
from tests.support import DEMO, assert_same_content, command


@pytest.fixture
def lake(scheduler, tmp_path):
    return screening.run(DEMO, tmp_path / "lake", scheduler=scheduler, **CHEAP).path


def test_during_a_run_readers_see_whole_partitions_and_a_second_run_is_refused(
    compounds, unbroken, cluster, tmp_path, caplog
):
    caplog.set_level("WARNING")
    lake, (worker,) = tmp_path / "lake", cluster.workers
    arguments, whole = run_arguments(compounds, lake, scheduler=cluster.address), unbroken.table("spectra")["row"]
    with running(arguments, lambda: len(markers(lake)) >= 4, cluster) as (process, _):
        with cluster.frozen(worker):
            assert command(*arguments).stderr == f"Error: Another run is writing {lake}: wait for it, or stop it.\n"
            assert 0 < len(screening.open_lake(lake).table("spectra")) < len(whole)
            assert "incomplete" in caplog.text
        while process.poll() is None:
            opened = screening.open_lake(lake)
            seen = opened.table("spectra")["row"]
            assert seen.tolist() == whole[(whole // 16).isin(opened.catalog.committed["ei"])].tolist()
        assert process.returncode == 0, last_words(process)


def test_a_further_stage_and_further_rows_redo_nothing(lake, scheduler):
    before = markers(lake)
    screening.run(DEMO, lake, stages="cims", scheduler=scheduler)
    grown = screening.run(["CCO"], lake, stages="ei", append=True, scheduler=scheduler)
    assert before.items() < markers(lake).items()
    assert grown.catalog.committed == {stage: [0, 1, 2] for stage in ("parse", "ei", "cims")}
    assert grown.table("cims")["smiles"].iloc[-1] == "CCO"
    assert grown.verify() == []


def test_a_lake_that_its_derivatives_make_large_keeps_the_sums_of_its_markers(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr("screening.pipeline.run.MARKERS_A_TASK", 1)
    grown = screening.run(["CCO"], tmp_path / "lake", derivatize="tms", scheduler=scheduler, **CHEAP)
    assert stored_counts(grown.catalog).partitions == {"parse": 2, "ei": 2}


def test_repair_withdraws_only_the_damage_and_what_rests_on_it(lake, scheduler, tmp_path):
    screening.run(DEMO, lake, stages="cims,cross-sections", scheduler=scheduler)
    sound = screening.open_lake(shutil.copytree(lake, tmp_path / "sound"))
    damaged = ["tables/ions/000000.parquet", "tables/cims/000001.parquet"]
    for key in damaged:
        (lake / key).write_bytes((lake / key).read_bytes()[:-1])
    result = command("verify", lake, "--repair")
    assert (result.returncode, [line.split()[0] for line in result.stdout.splitlines()]) == (1, damaged)
    assert Catalog(lake).missing == {0: ["ei", "cross-sections"], 1: ["cims"]}
    mended = screening.run(DEMO, lake, scheduler=scheduler)
    assert mended.verify() == []
    assert_same_content(mended, sound)


def test_a_changed_input_or_model_is_refused(lake, tmp_path):
    (edited := tmp_path / DEMO.name).write_text(DEMO.read_text().replace("Toluene", "Methylbenzene"))
    before = markers(lake)
    assert "The input demo has changed" in command(*run_arguments(edited, lake)).stderr
    refusal = command(*run_arguments(DEMO, lake, ei_model="default")).stderr
    assert "model paper (" in refusal
    assert "not default (" in refusal
    assert markers(lake) == before
