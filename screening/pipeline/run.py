"""A whole run: ingest, then compute whatever the lake lacks."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from screening.errors import ScreeningError
from screening.lake.writer import Writer, writing
from screening.pipeline.inputs import DECLARED
from screening.pipeline.job import Job
from screening.pipeline.plan import plan, stages_of

if TYPE_CHECKING:
    from distributed import Client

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
        if not writer.catalog().complete:
            from screening.pipeline.cluster import connect

            progress("Starting workers", 0, None)
            with connect(job.scheduler, job.workers, [writer.store.root]) as client:
                _compute(client, writer, job, progress)
            writer.recover()
        return writer.store.root


def _compute(client: "Client", writer: Writer, job: Job, progress: Progress) -> None:
    from screening.pipeline.scheduling import derivatives_of, run_partitions
    from screening.pipeline.tasks import Work

    work = Work(writer.catalog(), stages_of(writer.catalog(), job.device), job.time_limit)

    def run_missing(step: str) -> None:
        lake = writer.catalog()
        todo = [(lake.partitions[number], stages) for number, stages in lake.missing.items()]
        done, total = 0, sum(partition.rows for partition, _ in todo)
        if todo:
            step = f"{step} on Dask, {len(client.nthreads())} worker(s)"
            progress(step, done, total)
        for partition in run_partitions(client, work, todo):
            done += partition.rows
            progress(step, done, total)

    run_missing("Compounds")
    lake = writer.catalog()
    if scheme := lake.manifest.derivatize:
        for number in lake.underived:
            progress("Listing derivatives", 0, None)
            batch = lake.batches[number]
            records = derivatives_of(client, work, [lake.partitions[each] for each in batch.partitions], scheme)
            staged = writer.stage_input(f"{batch.label} {scheme}", records, lake.manifest.partition_size, DECLARED)
            writer.add_batch(staged, derived_from=number)
        run_missing("Derivatives")
