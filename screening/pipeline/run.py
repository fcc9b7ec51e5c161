"""A whole run: ingest, then compute whatever the lake lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from dask.system import CPU_COUNT

from screening.cross_sections.species import FAST, warn_of_unused
from screening.errors import ScreeningError
from screening.lake.catalog import Catalog
from screening.lake.reader import Reader
from screening.lake.store import Location
from screening.lake.summary import count_markers, joined
from screening.lake.writer import Writer, writing
from screening.pipeline.calculations import calculate
from screening.pipeline.cluster import connect
from screening.pipeline.devices import require_cuda, wants_gpus
from screening.pipeline.inputs import DECLARED
from screening.pipeline.isolation import Limits
from screening.pipeline.job import Job
from screening.pipeline.plan import plan
from screening.pipeline.scheduling import SMALLEST_PIECE, in_order, run_partitions
from screening.pipeline.settings import stages_of
from screening.pipeline.stages.cross_sections import CrossSections
from screening.pipeline.tasks import Work, list_calculations, list_derivatives
from screening.pipeline.workers import Workers
from screening.progress import Progress

MARKERS_A_TASK = 128  # Of each stage. A lake with no more than this needs no stored counts.
_CALCULATIONS_AHEAD = 16  # One may take a thousand times as long as the next.


def run_job(job: Job, sources: list[Any], progress: Progress) -> Location:
    """Return the lake's place."""
    if not sources or job.out is None:
        raise ScreeningError("A run needs an input and a lake: screening run INPUT... --out LAKE.")
    if job.device == "cuda":
        require_cuda(job)
    with writing(job.out) as writer:
        progress("Reading", 0, None)
        plan(writer, job, sources)
        writer.recover()
        if not (lake := writer.catalog()).complete:
            progress("Starting workers", 0, None)
            writer.set_counts(None)
            work = _work(job, lake)
            count = job.workers or _useful_workers(lake, work)
            with connect(job.scheduler, count, [writer.store.root], local_gpu=job.device == "cuda") as client:
                _Run(Workers(client, wants_gpus(client, job, work)), work, writer, progress).finish(lake)
        if job.species:
            _check_species(writer.catalog())
        return writer.store.root


def _check_species(lake: Catalog) -> None:
    tables = (Reader(lake).table("compounds", partition.number, ["smiles"]) for partition in lake.partitions)
    text = lake.manifest.stages.get(CrossSections.name, {}).get("species", "")
    warn_of_unused(text, (table["smiles"].to_pylist() for table in tables))


def _work(job: Job, lake: Catalog) -> Work:
    settings = lake.manifest.stages
    ab_initio = settings.get(CrossSections.name, {}).get("method", FAST) != FAST
    stages = stages_of(settings, lambda stage: lake.kept_model(settings[stage]["digest"]))
    return Work(lake, stages, job.limits(), job.limits(ab_initio=True) if ab_initio else None)


def _useful_workers(lake: Catalog, work: Work) -> int:
    """One for each core, unless the lake is too small to give each a share."""
    share = 1 if work.ab_initio_limits else SMALLEST_PIECE
    return min(CPU_COUNT, sum(-(-partition.rows // share) for partition in lake.partitions))


@dataclass(frozen=True)
class _Run:
    workers: Workers
    work: Work
    writer: Writer
    progress: Progress

    def finish(self, lake: Catalog) -> None:
        if limits := self.work.ab_initio_limits:
            self._compute(lake, "Compounds", but=CrossSections.name)
            self._calculate(lake := self.writer.catalog(), limits)
        self._compute(lake, "Compounds")
        if scheme := lake.manifest.derivatize:
            self._list_derivatives(self.writer.catalog(), scheme)
            self._compute(self.writer.catalog(), "Derivatives")
        self.writer.recover()
        if len((lake := self.writer.catalog()).partitions) > MARKERS_A_TASK:
            self._count(lake)

    def _compute(self, lake: Catalog, what: str, but: str | None = None) -> None:
        lacking = {number: [stage for stage in stages if stage != but] for number, stages in lake.missing.items()}
        todo = [(lake.partitions[number], stages) for number, stages in lacking.items() if stages]
        self._follow(what, run_partitions(self.workers, self.work, todo), sum(partition.rows for partition, _ in todo))

    def _calculate(self, lake: Catalog, limits: Limits) -> None:
        partitions = [lake.partitions[each] for each, stages in lake.missing.items() if CrossSections.name in stages]
        listed = in_order(self.workers, partial(list_calculations, self.work, limits), partitions)
        todo = list(dict.fromkeys(chain.from_iterable(listed)))
        outcomes = in_order(self.workers, partial(calculate, lake, limits), todo, _CALCULATIONS_AHEAD)
        self._follow("Ab initio calculations", (1 for _ in outcomes), len(todo))

    def _list_derivatives(self, lake: Catalog, scheme: str) -> None:
        for number in lake.underived:
            self.progress("Listing derivatives", 0, None)
            batch = lake.batches[number]
            parents = [lake.partitions[each] for each in batch.partitions]
            records = chain.from_iterable(in_order(self.workers, partial(list_derivatives, self.work, scheme), parents))
            staged = self.writer.stage_input(f"{batch.label} {scheme}", records, lake.manifest.partition_size, DECLARED)
            self.writer.add_batch(staged, derived_from=number)

    def _count(self, lake: Catalog) -> None:
        """On S3, the client would take longer to read every marker than a large cluster took to make them."""
        shares = (
            {stage: done[start : start + MARKERS_A_TASK] for stage, done in lake.committed.items()}
            for start in range(0, len(lake.partitions), MARKERS_A_TASK)
        )
        self.writer.set_counts(joined(list(in_order(self.workers, partial(count_markers, lake), shares))))

    def _follow(self, what: str, amounts: Iterator[float], total: int) -> None:
        if not total:
            return
        count, done = len(self.workers.threads), 0.0
        step = f"{what} on {count} Dask worker{'s' * (count != 1)}"
        self.progress(step, 0, total)
        for amount in amounts:
            done += amount
            self.progress(step, round(done), total)
