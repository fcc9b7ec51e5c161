"""Storage that fills up or goes away."""

import resource
from functools import partial

import psutil
import pytest

import screening
from screening.lake import lease
from screening.lake.store import Store
from tests.faults.processes import last_words, markers, run_arguments, running
from tests.support import command


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="only Linux limits a running process")
def test_a_disk_that_fills_under_a_worker(compounds, finish, cluster, tmp_path):
    lake = tmp_path / "lake"
    (worker,) = (psutil.Process(each.pid) for each in cluster.workers.values())
    arguments, (soft, hard) = (
        run_arguments(compounds, lake, scheduler=cluster.address),
        worker.rlimit(psutil.RLIMIT_FSIZE),
    )
    with running(arguments, lambda: len(markers(lake)) >= 6, cluster) as (process, _):
        worker.rlimit(psutil.RLIMIT_FSIZE, (1000, hard))
        messages = last_words(process)
    worker.rlimit(psutil.RLIMIT_FSIZE, (soft, hard))
    assert messages == [f"Error: File too large: {lake}. Put that right and run the same command again."]
    assert all(" lacks " in problem for problem in screening.open_lake(lake).verify())
    finish(lake)


def test_a_disk_that_fills_under_the_client(compounds, tmp_path):
    fill = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (500, 500))
    result = command(*run_arguments(compounds, tmp_path / "lake"), preexec_fn=fill)
    assert result.stderr.startswith(f"Error: File too large: {tmp_path / 'lake'}.")
    assert list(tmp_path.iterdir()) == []


def test_an_object_store_that_goes_away(compounds, finish, s3, prefix, cluster, monkeypatch):
    arguments = run_arguments(compounds, prefix, scheduler=cluster.address, partition_size=112)
    with running(arguments, lambda: Store.at(prefix).names("_commits/ei"), cluster, pause=0.05) as (process, _):
        s3.kill("s3")
        (message,) = last_words(process)
    assert message.startswith(f"Error: The object store failed at {prefix}")
    s3.start()
    assert all(" lacks " in problem for problem in screening.open_lake(prefix).verify())
    monkeypatch.setattr(lease, "LAPSE_SECONDS", 1)  # The run could not give up its lock.
    finish(prefix, cluster.address)
