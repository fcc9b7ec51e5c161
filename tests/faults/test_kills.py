"""Clients, workers and schedulers, stopped by real signals."""

import os
import signal

import psutil

import screening
from screening.pipeline import run
from tests.faults.processes import CHEAP, await_end, last_words, markers, run_arguments, running
from tests.seaweed import listening, until
from tests.support import assert_same_content, command


def test_the_same_command_finishes_a_killed_run(compounds, finish, tmp_path):
    lake, committed = tmp_path / "lake", {}
    arguments = run_arguments(compounds, lake, workers=1)
    for kill, moment in [
        (os.killpg, lambda: any(lake.glob("_tmp/input/*/*"))),
        (os.killpg, lambda: (lake / "manifest.json").exists()),
        (os.killpg, lambda: len(markers(lake)) >= 10),
        (os.kill, lambda: len(markers(lake)) >= 30),  # The client alone.
    ]:
        with running(arguments, moment) as (process, descendants):
            kill(process.pid, signal.SIGKILL)
        assert committed.items() <= markers(lake).items()
        committed = markers(lake)
    assert not screening.open_lake(lake).info().complete
    finish(lake)
    assert command(*arguments).returncode == 0
    await_end(descendants)


def test_ctrl_c_stops_cleanly_and_nothing_listens_beyond_loopback(compounds, finish, tmp_path):
    lake = tmp_path / "lake"
    with running(run_arguments(compounds, lake, workers=1), lambda: len(markers(lake)) >= 4) as (process, descendants):
        hosts = {host for each in [process, *descendants] for host, _ in listening(each)}
        os.killpg(process.pid, signal.SIGINT)
        assert last_words(process) == ["Stopped. Finished partitions are kept: run the same command to resume."]
    assert (hosts, process.returncode) == ({"127.0.0.1"}, 130)
    await_end(descendants)
    finish(lake)


def test_a_run_outlives_a_killed_worker(compounds, unbroken, tmp_path):
    lake = tmp_path / "lake"
    with running(run_arguments(compounds, lake, workers=2), lambda: len(markers(lake)) >= 10) as (process, descendants):
        next(each for each in descendants if each.children()).kill()
        messages = last_words(process)
    assert process.returncode == 0, messages
    assert screening.open_lake(lake).verify() == []
    assert_same_content(screening.open_lake(lake), unbroken)


def test_a_partition_that_runs_twice_is_stored_once(compounds, unbroken, scheduler, tmp_path, monkeypatch):
    once = run.run_partitions
    monkeypatch.setattr(run, "run_partitions", lambda *given: once(*given[:2], [*sorted(given[2] * 2, key=str)]))
    lake = screening.run(compounds, tmp_path / "lake", scheduler=scheduler, **CHEAP | {"partition_size": 64})
    assert lake.verify() == []
    assert lake.catalog.store.names(lake.catalog.staging) == []
    assert_same_content(lake, unbroken)


def test_a_lost_worker_that_finishes_late_changes_nothing(compounds, finish, cluster, tmp_path):
    lake = tmp_path / "lake"
    (worker,) = (psutil.Process(each.pid) for each in cluster.workers.values())

    def frozen_between_stages():
        worker.suspend()
        until(lambda: worker.status() == psutil.STATUS_STOPPED)
        if len(list(lake.glob("_commits/parse/*"))) > len(list(lake.glob("_commits/ei/*"))) > 0:
            return True
        worker.resume()
        return False

    def results():
        return {path: path.read_bytes() for path in lake.glob("*/**/*") if path.is_file()}

    try:
        with running(run_arguments(compounds, lake, scheduler=cluster.address), frozen_between_stages, cluster):
            pass
        finish(lake)
        finished = results()
    finally:
        worker.resume()
    with cluster.client() as client:
        until(lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values()))
    assert results() == finished


def test_a_lost_scheduler_gets_one_line(compounds, finish, cluster, tmp_path):
    lake = tmp_path / "lake"
    arguments = run_arguments(compounds, lake, scheduler=cluster.address)
    with running(arguments, lambda: len(markers(lake)) >= 4, cluster) as (process, _):
        cluster.scheduler.kill()
        (message,) = last_words(process)
    assert message.startswith("Error: The scheduler went away")
    finish(lake)
