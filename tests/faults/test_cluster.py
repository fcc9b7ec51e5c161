"""A cluster that someone else started."""

import shutil

import pytest

import screening
from screening import ScreeningError
from screening.ei.models import MODELS
from tests.faults.processes import CHEAP, last_words, markers, run_arguments, running
from tests.seaweed import until
from tests.support import assert_same_content

ANOTHER_VERSION = "--preload", "import screening.version; screening.version.__version__ = '0.0.7'"


def test_workers_may_leave_and_join(compounds, unbroken, cluster, tmp_path):
    lake, (first,) = tmp_path / "lake", cluster.workers.values()
    arguments = run_arguments(compounds, lake, scheduler=cluster.address)
    with running(arguments, lambda: len(markers(lake)) >= 4, cluster) as (process, _):
        first.terminate()
        first.wait()
        assert not screening.open_lake(lake).info().complete
        cluster.join()
        messages = last_words(process)
    assert process.returncode == 0, messages
    assert screening.open_lake(lake).verify() == []
    assert_same_content(screening.open_lake(lake), unbroken)


def test_a_users_model_reaches_the_workers(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(MODELS.folder("paper"), "mine")
    lake = screening.run(["CCO"], "lake", scheduler=cluster.address, **CHEAP | {"ei_model": "mine"})
    assert (lake.info().stages["ei"].results, lake.info().stages["ei"].settings["model"]) == (1, "mine/")


def test_a_worker_of_another_version_is_refused_by_name(compounds, finish, cluster, tmp_path):
    late, early, (good,) = tmp_path / "late", tmp_path / "early", cluster.workers
    arguments = run_arguments(compounds, late, scheduler=cluster.address)
    with running(arguments, lambda: markers(late), cluster) as (process, _), cluster.frozen(good):
        other = cluster.join(*ANOTHER_VERSION)
        refusal = f"Worker {other} has screening 0.0.7"
        until(lambda: process.poll() is not None)
        assert last_words(process)[-1].startswith(f"Error: {refusal}")
    with pytest.raises(ScreeningError, match=refusal):
        screening.run(["CCO"], early, scheduler=cluster.address, **CHEAP)
    assert not markers(early)
    cluster.remove(other)
    finish(late)


def test_a_client_without_the_keys_is_refused(shared_cluster, tmp_path):
    shared_cluster.restore()
    assert shared_cluster.address.startswith("tls://")
    with pytest.raises(ScreeningError, match="TLS"):
        screening.run(["CCO"], tmp_path / "lake", scheduler=shared_cluster.address, **CHEAP)
