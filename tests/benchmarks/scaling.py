"""What a second worker gains, and whether memory grows with the rows."""

import multiprocessing
import os
import subprocess
import time
from contextlib import suppress
from unittest.mock import patch

import psutil

import screening
from screening.pipeline.cluster import connect
from screening.pipeline.in_process import compute_in_process
from screening.pipeline.isolation import CHILD_ENVIRONMENT
from screening.pipeline.job import make_job
from tests.benchmarks.measuring import fresh, run_command, show, smiles_file, smiles_of

ROWS = 49_152


def compute(smiles, barrier):
    for part in smiles[:1000], smiles:
        for _ in compute_in_process(part, make_job()):
            pass
        barrier.wait()


def plain_processes(smiles, count):
    """The same stages with no Dask and no lake, timed once each process is warm."""
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(count + 1)
    for index in range(count):
        context.Process(target=compute, args=(smiles[index::count], barrier)).start()
    barrier.wait()
    started = time.perf_counter()
    barrier.wait()
    return time.perf_counter() - started


def dask_workers(smiles, count):
    with connect(None, count, []) as client:
        for part in smiles[:4000], smiles:
            lake, started = fresh("lake"), time.perf_counter()
            screening.run(part, lake, scheduler=client.scheduler.address, progress=False)
        return time.perf_counter() - started


def peak_megabytes(rows):
    """Of the client with its scheduler, and of the largest worker with its subprocess."""
    command = run_command(smiles_file("compounds", smiles_of("moses", rows)), "default", workers=2)
    process = psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
    client = worker = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            client = max(client, process.memory_info().rss)
            for child in process.children():
                worker = max(worker, sum(each.memory_info().rss for each in [child, *child.children()]))
        time.sleep(0.1)
    assert process.returncode == 0
    return round(client / 1e6), round(worker / 1e6)


def main():
    smiles = smiles_of("moses", ROWS)
    with patch.dict(os.environ, CHILD_ENVIRONMENT):
        plain = [plain_processes(smiles, count) for count in (1, 2)]
    dask = [dask_workers(smiles, count) for count in (1, 2)]
    show(
        f"A second worker, on {ROWS:,} of moses, start-up aside",
        ["", "one (s)", "two (s)", "gain", "of the plain gain"],
        [
            [label, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}×", f"{one / two / (plain[0] / plain[1]):.0%}"]
            for label, (one, two) in {"plain processes": plain, "Dask workers": dask}.items()
        ],
    )
    show(
        "Peak memory (resident MB)",
        ["rows of moses", "client and scheduler", "worker and subprocess"],
        [[f"{rows:,}", *peak_megabytes(rows)] for rows in (ROWS, 10 * ROWS)],
    )
