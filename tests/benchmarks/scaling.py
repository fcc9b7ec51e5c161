"""What a second worker gains."""

import multiprocessing
import os
import time
from unittest.mock import patch

import screening
from screening.pipeline.cluster import connect
from screening.pipeline.in_process import compute_in_process
from screening.pipeline.isolation import CHILD_ENVIRONMENT
from screening.pipeline.job import make_job
from tests.benchmarks.measuring import fresh, show, smiles_of

ROWS = 49_152


def compute(smiles, barrier):
    for part in smiles[:1000], smiles:
        for _ in compute_in_process(part, make_job(stages="ei")):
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
            screening.run(part, lake, stages="ei", scheduler=client.scheduler.address, progress=False)
        return time.perf_counter() - started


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
