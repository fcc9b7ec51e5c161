"""A whole run: ingest, then compute whatever the lake lacks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from dask.system import CPU_COUNT
from distributed import Client

from screening.errors import ScreeningError
from screening.lake.catalog import Catalog
from screening.lake.writer import Writer, writing
from screening.pipeline.cluster import connect
from screening.pipeline.inputs import DECLARED
from screening.pipeline.job import Job
from screening.pipeline.plan import plan, stages_of
from screening.pipeline.scheduling import SMALLEST_PIECE, derivatives_of, run_partitions
from screening.pipeline.tasks import Work

# Told the step, and how many of its rows are done and in all. The total is None while unknown.
Progress = Callable[[str, int, int | None], None]


def run_job(job: Job, sources: list[Any], progress: Progress) -> Path:
    """Return the lake's folder."""
    if not sources or job.out is None:
        raise ScreeningError("A run needs an input and a lake: screening run INPUT... --out LAKE.")
    with writing(job.out) as writer:
        progress("Reading", 0, None)
        plan(writer, job, sources)
        writer.recover()
        if not (lake := writer.catalog()).complete:
            progress("Starting workers", 0, None)
            with connect(job.scheduler, job.workers or _useful_workers(lake), [writer.store.root]) as client:
                work = Work(writer.catalog(), stages_of(lake, job.device), job.time_limit)
                _run_missing(client, work, lake, "Compounds", progress)
                _list_derivatives(client, work, writer, progress)
                _run_missing(client, work, writer.catalog(), "Derivatives", progress)
            writer.recover()
        return writer.store.root


def _useful_workers(lake: Catalog) -> int:
    """One for each core, unless the lake is too small to give each a share."""
    return min(CPU_COUNT, sum(-(-partition.rows // SMALLEST_PIECE) for partition in lake.partitions))


def _run_missing(client: Client, work: Work, lake: Catalog, what: str, progress: Progress) -> None:
    todo = [(lake.partitions[number], stages) for number, stages in lake.missing.items()]
    if not todo:
        return
    workers = len(client.nthreads())
    step = f"{what} on {workers} Dask worker{'s' * (workers != 1)}"
    done, total = 0.0, sum(partition.rows for partition, _ in todo)
    progress(step, 0, total)
    for rows in run_partitions(client, work, todo):
        done += rows
        progress(step, round(done), total)


def _list_derivatives(client: Client, work: Work, writer: Writer, progress: Progress) -> None:
    lake = writer.catalog()
    if not (scheme := lake.manifest.derivatize):
        return
    for number in lake.underived:
        progress("Listing derivatives", 0, None)
        batch = lake.batches[number]
        records = derivatives_of(client, work, [lake.partitions[each] for each in batch.partitions], scheme)
        staged = writer.stage_input(f"{batch.label} {scheme}", records, lake.manifest.partition_size, DECLARED)
        writer.add_batch(staged, derived_from=number)
