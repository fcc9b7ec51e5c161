"""A worker with a GPU resource runs the network, on CUDA where it has it, so the routing is tested anywhere."""

import logging
import os
import shutil
import signal

import pytest
import torch
from distributed import get_task_stream

import screening
from screening.lake.writer import writing
from screening.pipeline.cluster import connect
from screening.pipeline.devices import wants_gpus
from screening.pipeline.job import make_job
from screening.pipeline.plan import plan
from screening.pipeline.run import run_job
from screening.pipeline.settings import stages_of
from screening.pipeline.tasks import Work
from screening.pipeline.workers import gpu_workers
from tests.support import assert_same_content, compound_list

COMPOUNDS = compound_list(600)
without_cuda = pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has CUDA")


@pytest.fixture(scope="module")
def mixed():
    with connect(None, 1, [], local_gpu=True) as client:
        yield client


@pytest.fixture(scope="module")
def on_cpus(scheduler, tmp_path_factory):
    return screening.run(COMPOUNDS, tmp_path_factory.mktemp("cpu") / "lake", stages="ei", scheduler=scheduler)


def test_gpu_workers_run_the_network_and_nothing_else(mixed, on_cpus, tmp_path, caplog):
    with get_task_stream(mixed) as stream, caplog.at_level(logging.INFO, "screening"):
        lake = screening.run(COMPOUNDS, tmp_path, stages="ei", scheduler=mixed.scheduler.address, partition_size=208)
    names = {on_gpu: set() for on_gpu in (True, False)}
    for task in stream.data:
        names[task["worker"] in gpu_workers(mixed)].add(task["key"].partition("-")[0])
    assert names == {True: {"has_cuda", "run_network"}, False: {"compute_piece", "featurise", "finish", "commit_stage"}}
    assert "runs on 1 GPU worker." in caplog.text
    assert ("will use its CPU instead" in caplog.text) != torch.cuda.is_available()
    assert_same_content(lake, on_cpus)


def test_device_cpu_leaves_the_gpu_alone(mixed, tmp_path):
    with get_task_stream(mixed) as stream:
        screening.run(["CCO"], tmp_path, stages="ei", scheduler=mixed.scheduler.address, device="cpu")
    assert [task["key"].partition("-")[0] for task in stream.data] == ["run_partition"]


def test_without_a_gpu_worker_the_run_says_so(scheduler, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "screening"):
        screening.run(["CCO"], tmp_path, stages="ei", scheduler=scheduler)
    assert "No GPU worker, so the spectrum network runs on CPUs." in caplog.text


def test_a_run_that_adds_a_later_stage_says_nothing_of_the_network(on_cpus, scheduler, tmp_path, caplog):
    with writing(shutil.copytree(on_cpus.path, tmp_path / "lake")) as writer:
        plan(writer, job := make_job(out=writer.store.root, stages="cims"), [COMPOUNDS])
        work = Work(lake := writer.catalog(), stages_of(lake.manifest.stages, job.model), job.limits(), None)
    with connect(scheduler, None, []) as client, caplog.at_level(logging.INFO, "screening"):
        assert wants_gpus(client, job, work)
    assert "network" not in caplog.text


def test_device_cuda_without_a_gpu_worker_fails_before_reading(scheduler, tmp_path):
    with pytest.raises(screening.ScreeningError, match="No worker has a GPU"):
        screening.run(tmp_path / "never read.smi", tmp_path / "lake", scheduler=scheduler, device="cuda")
    assert not (tmp_path / "lake").exists()


@without_cuda
def test_device_cuda_needs_real_cuda(mixed, tmp_path):
    with pytest.raises(screening.ScreeningError, match="no CUDA GPU here"):
        screening.run(["CCO"], tmp_path, device="cuda")
    with pytest.raises(screening.ScreeningError, match=f"no CUDA GPU on worker {gpu_workers(mixed)[0]}"):
        screening.run(["CCO"], tmp_path, scheduler=mixed.scheduler.address, device="cuda")


@pytest.mark.parametrize("lost", ["a CPU worker", "the last GPU worker"])
def test_a_run_goes_on_without(lost, mixed, on_cpus, tmp_path):
    """Dask itself would wait for ever for either."""
    (gpu,) = gpu_workers(mixed)
    (cpu,) = mixed.nthreads().keys() - {gpu}
    losses = []

    def lose_a_worker(step, done, total):
        if done and not losses:
            losses.append(done)
            if lost == "a CPU worker":
                os.kill(mixed.run(os.getpid)[cpu], signal.SIGKILL)
            else:
                mixed.retire_workers([gpu], close_workers=True)

    job = make_job(out=tmp_path, stages="ei", scheduler=mixed.scheduler.address, partition_size=112)
    lake = screening.open_lake(run_job(job, [COMPOUNDS], lose_a_worker))
    assert 0 < losses[0] < len(COMPOUNDS)
    assert lake.verify() == []
    assert_same_content(lake, on_cpus)
    mixed.wait_for_workers(2 if lost == "a CPU worker" else 1)
