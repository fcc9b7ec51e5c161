"""The window of tasks, on a cluster of many idle workers in this process."""

import logging
import threading
import time

import pytest
from distributed import Client, LocalCluster, get_task_stream, get_worker

from screening.lake.catalog import Partition
from screening.pipeline import routing, scheduling, workers
from screening.pipeline.workers import GPU, Workers

ROWS = 8192
go_on = threading.Event()


def wait(*arguments):
    go_on.wait()


def where(item):
    time.sleep(0.03)
    return item, get_worker().address


@pytest.fixture
def cluster(monkeypatch):
    for task in "run_partition", "compute_piece", "commit_stage":
        monkeypatch.setattr(routing, task, wait)
    go_on.clear()
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    threads = {"n_workers": 12, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with LocalCluster(**addresses, **threads, silence_logs=logging.CRITICAL) as cluster:
        yield cluster
        go_on.set()


def rows_done(client, partitions):
    todo = [(Partition(number, number * ROWS, ROWS, 0, "list", 0), ["ei"]) for number in range(partitions)]
    return sum(scheduling.run_partitions(Workers(client, use_gpus=False), None, todo))


def test_no_partition_is_blamed_when_many_workers_leave_together(cluster):
    def leave():
        while not all(worker.state.executing for worker in cluster.workers.values()):
            time.sleep(0.05)
        for worker in list(cluster.workers.values())[1:]:
            cluster.sync(worker.close, executor_wait=False)
            time.sleep(0.03)
        go_on.set()

    with Client(cluster, set_as_default=False) as client:
        threading.Thread(target=leave, daemon=True).start()
        assert rows_done(client, 12) == pytest.approx(12 * ROWS)


def test_single_tasks_spare_gpu_workers_until_no_other_is_left(cluster, monkeypatch):
    for module in scheduling, workers:
        monkeypatch.setattr(module, "SECONDS_BETWEEN_LOOKS", 0.05)
    cpu, *gpus = cluster.workers.values()
    for gpu in gpus:
        cluster.sync(gpu.set_resources, **{GPU: 1})
    with Client(cluster, set_as_default=False) as client:
        hosts = scheduling.in_order(Workers(client, use_gpus=True), where, range(8), ahead=4)
        assert list(hosts) == [(item, cpu.address) for item in range(8)]
        hosts = scheduling.in_order(Workers(client, use_gpus=True), where, range(8), ahead=4)
        assert next(hosts) == (0, cpu.address)
        cluster.sync(cpu.close, executor_wait=False)
        assert [(item, host == cpu.address) for item, host in hosts] == [(item, False) for item in range(1, 8)]


def test_a_large_cluster_gets_whole_partitions(cluster, monkeypatch):
    monkeypatch.setattr(scheduling, "_MOST_PIECES", 12)
    go_on.set()
    with Client(cluster, set_as_default=False) as client, get_task_stream(client) as stream:
        assert rows_done(client, 30) == 30 * ROWS
    assert len(stream.data) == 30
