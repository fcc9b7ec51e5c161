"""The real command, stopped by real signals."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from distributed import Client

import screening
from tests.support import COMMAND, assert_same_content, command, compound_list


@pytest.fixture(scope="module")
def compounds(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "compounds.smi"
    path.write_text("\n".join(compound_list(1500)))
    return path


@pytest.fixture(scope="module")
def unbroken(compounds, scheduler):
    return screening.run(compounds, compounds.parent / "lake", ei_model="paper", scheduler=scheduler)


def markers(lake):
    return {path: path.read_bytes() for path in lake.glob("_commits/*/*.json")}


def start_until(arguments, condition):
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, start_new_session=True)
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process, psutil.Process(process.pid).children(recursive=True)


def assert_ended(processes):
    deadline = time.monotonic() + 60
    while any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_same_command_finishes_a_killed_run(compounds, unbroken, tmp_path):
    lake = tmp_path / "lake"
    arguments = ["run", compounds, "--out", lake, "--ei-model", "paper", "--workers", 2, "--partition-size", 16]
    committed = {}
    for kill, moment in [
        (os.killpg, lambda: any(lake.glob("_tmp/input/*"))),
        (os.killpg, lambda: (lake / "manifest.json").exists()),
        (os.killpg, lambda: len(markers(lake)) >= 20),
        (os.kill, lambda: len(markers(lake)) >= 80),  # The client alone.
    ]:
        process, descendants = start_until(arguments, moment)
        kill(process.pid, signal.SIGKILL)
        process.wait()
        process.stderr.close()
        assert committed.items() <= markers(lake).items()
        committed = markers(lake)
    assert not screening.open_lake(lake).info().complete
    assert command(*arguments).returncode == 0
    assert committed.items() <= markers(lake).items()
    assert screening.open_lake(lake).verify() == []
    assert_same_content(screening.open_lake(lake), unbroken)
    assert_ended(descendants)


def test_ctrl_c_stops_cleanly_and_nothing_listens_beyond_loopback(compounds, unbroken, scheduler, tmp_path):
    lake = tmp_path / "lake"
    arguments = ["run", compounds, "--out", lake, "--ei-model", "paper", "--partition-size", 16]
    process, descendants = start_until([*arguments, "--workers", 2], lambda: len(markers(lake)) >= 10)
    listening = {
        connection.laddr.ip
        for each in [psutil.Process(process.pid), *descendants]
        for connection in each.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    os.killpg(process.pid, signal.SIGINT)
    messages = process.communicate()[1].decode().splitlines()
    assert listening == {"127.0.0.1"}
    assert process.returncode == 130
    assert [line for line in messages if not line.startswith("Compounds")] == [
        "Stopped. Finished partitions are kept: run the same command to resume."
    ]
    assert_ended(descendants)
    assert command(*arguments, "--scheduler", scheduler).returncode == 0
    assert_same_content(screening.open_lake(lake), unbroken)


def test_a_run_outlives_a_killed_worker(compounds, unbroken, tmp_path):
    lake = tmp_path / "lake"
    arguments = ["run", compounds, "--out", lake, "--ei-model", "paper", "--workers", 2, "--partition-size", 32]
    process, descendants = start_until(arguments, lambda: len(markers(lake)) >= 10)
    next(each for each in descendants if each.children()).kill()
    messages = process.communicate()[1]
    assert process.returncode == 0, messages
    assert screening.open_lake(lake).verify() == []
    assert_same_content(screening.open_lake(lake), unbroken)


def test_a_lost_scheduler_gets_one_line(compounds, tmp_path):
    lake, address = tmp_path / "lake", tmp_path / "scheduler.json"
    loopback = [
        "--host",
        "127.0.0.1",
        "--dashboard-address",
        "127.0.0.1:0",
        "--no-dashboard",
        "--scheduler-file",
        address,
    ]
    cluster = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *loopback], stderr=subprocess.DEVNULL, cwd=tmp_path)
        for role in (["scheduler", "--port", "0"], ["worker", "--no-nanny", "--nthreads", "1"])
    ]
    try:
        with Client(scheduler_file=address) as client:
            client.wait_for_workers(1)
            arguments = ["--ei-model", "paper", "--partition-size", 16, "--scheduler", client.scheduler.address]
        process, _ = start_until(["run", compounds, "--out", lake, *arguments], lambda: len(markers(lake)) >= 4)
        cluster[0].kill()
        messages = process.communicate()[1].decode().splitlines()
    finally:
        for each in cluster:
            each.kill()
            each.wait()
    assert [line for line in messages if not line.startswith("Compounds")] == [
        "Error: The scheduler went away: run the same command to resume."
    ]
