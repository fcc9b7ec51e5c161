"""Keep a cluster fed with a bounded window of tasks."""

import logging
import random
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import cycle, islice
from queue import Empty, SimpleQueue
from typing import Any

import pyarrow as pa
from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError

from screening.errors import ScreeningError
from screening.lake.catalog import Partition
from screening.pipeline.tasks import Work, commit_stage, compute_piece, list_derivatives, run_partition

log = logging.getLogger("screening")

SMALLEST_PIECE = 128
_PIECES_PER_THREAD = 4
_TASKS_PER_THREAD = 2
_SECONDS_BETWEEN_LOOKS = 5


def run_partitions(client: Client, work: Work, todo: list[tuple[Partition, list[str]]]) -> Iterator[float]:
    """Run each partition's missing stages, and yield the rows' worth of work in each task as it ends."""
    try:
        yield from _feed(client, work, todo)
    except ClosedClientError:
        raise _no_scheduler() from None


def _feed(client: Client, work: Work, todo: list[tuple[Partition, list[str]]]) -> Iterator[float]:
    waiting, ended = deque(todo), SimpleQueue[Future]()
    worth: dict[Future, float] = {}
    last_tasks: set[Future] = set()  # One for each partition in flight.
    threads = 1
    while waiting or worth:
        slots = _slots(client)
        had_workers, threads, workers = threads, len(slots), cycle(random.sample(slots, len(slots)))
        if had_workers and not threads:
            log.warning("The cluster has no workers: waiting for one. Ctrl-C stops, and the same command resumes.")
        while waiting and len(last_tasks) < _TASKS_PER_THREAD * threads:
            # The last partitions, and so all of a short list, are shared out so that no worker idles.
            pieces = _PIECES_PER_THREAD * threads // min(len(todo), threads) if len(waiting) <= threads else 1
            partition, stages = waiting.popleft()
            tasks = _submit(client, work, partition, stages, min(pieces, partition.rows // SMALLEST_PIECE), workers)
            for task in tasks:
                worth[task] = partition.rows / len(tasks)
                task.add_done_callback(ended.put)
            last_tasks.add(tasks[-1])
        with suppress(Empty):
            task = ended.get(timeout=_SECONDS_BETWEEN_LOOKS)
            # A piece's columns stay on its worker, and if it fails, so does the partition's last task.
            if task in last_tasks:
                if task.status != "finished":
                    _result(task)
                last_tasks.remove(task)
            yield worth.pop(task)


def derivatives_of(client: Client, work: Work, partitions: list[Partition], scheme: str) -> Iterator[pa.Table]:
    """In the order of their parents, so that rows do not depend on which worker is quickest."""
    running: deque[Future] = deque()
    for partition in partitions:
        running.append(client.submit(list_derivatives, work, partition, scheme, pure=False))
        if len(running) >= _TASKS_PER_THREAD * len(_slots(client)):
            yield from _result(running.popleft())
    for future in running:
        yield from _result(future)


def _submit(
    client: Client, work: Work, partition: Partition, stages: list[str], pieces: int, workers: Iterator[str]
) -> list[Future]:
    if pieces <= 1:
        return [client.submit(run_partition, work, partition, stages, pure=False)]
    tasks: list[Future] = []
    committed = None
    for stage in stages:
        # Left to itself, Dask puts every piece on the worker that made the commit before, and steals them late.
        computed = [
            client.submit(
                compute_piece,
                *(work, partition, stage, piece, pieces, committed),
                pure=False,
                workers=worker,
                allow_other_workers=True,
            )
            for piece, worker in enumerate(islice(workers, pieces))
        ]
        committed = client.submit(commit_stage, work, partition, stage, *computed, pure=False, priority=1)
        tasks += [*computed, committed]
    return tasks


def _slots(client: Client) -> list[str]:
    """Each worker's address, once for each of its threads."""
    try:
        return [worker for worker, threads in client.nthreads().items() for _ in range(threads)]
    except (OSError, AttributeError, RuntimeError):  # What a client raises depends on how far it has closed.
        raise _no_scheduler() from None


def _result(future: Future) -> Any:
    try:
        return future.result()
    except KilledWorker:
        raise ScreeningError(
            "Workers keep dying, perhaps for lack of memory: run the same command with fewer to resume."
        ) from None
    except (CancelledError, CommClosedError):
        raise _no_scheduler() from None


def _no_scheduler() -> ScreeningError:
    return ScreeningError("The scheduler went away: run the same command to resume.")
