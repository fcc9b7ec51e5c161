"""Keep a cluster fed with a bounded window of tasks."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import Any

import pyarrow as pa
from distributed import Client, Future, KilledWorker, as_completed

from screening.errors import ScreeningError
from screening.lake.catalog import Partition
from screening.pipeline.tasks import Work, commit_stage, compute_piece, list_derivatives, run_partition

_TASKS_PER_THREAD = 2
SMALLEST_PIECE = 128


def run_partitions(client: Client, work: Work, todo: list[tuple[Partition, list[str]]]) -> Iterator[Partition]:
    """Run each partition's missing stages, and yield it once they are committed."""
    waiting, finished = deque(todo), as_completed(loop=client.loop)
    running: dict[Future, Partition] = {}
    while waiting or running:
        threads = _threads(client)
        while waiting and len(running) < _TASKS_PER_THREAD * threads:
            # The last partitions, and so all of a short list, are shared out so that no worker idles.
            pieces = -(-2 * threads // min(len(todo), threads)) if len(waiting) <= threads > 1 else 1
            partition, stages = waiting.popleft()
            future = _submit(client, work, partition, stages, min(pieces, partition.rows // SMALLEST_PIECE))
            running[future] = partition
            finished.add(future)
        for future in finished.next_batch():
            _result(future)
            yield running.pop(future)


def derivatives_of(client: Client, work: Work, partitions: list[Partition], scheme: str) -> Iterator[pa.Table]:
    """In the order of their parents, so that rows do not depend on which worker is quickest."""
    running: deque[Future] = deque()
    for partition in partitions:
        running.append(client.submit(list_derivatives, work, partition, scheme, pure=False))
        if len(running) >= _TASKS_PER_THREAD * _threads(client):
            yield from _result(running.popleft())
    for future in running:
        yield from _result(future)


def _submit(client: Client, work: Work, partition: Partition, stages: list[str], pieces: int) -> Future:
    if pieces <= 1:
        return client.submit(run_partition, work, partition, stages, pure=False)
    committed: Any = None
    for stage in stages:
        computed = [
            client.submit(compute_piece, work, partition, stage, piece, pieces, committed, pure=False)
            for piece in range(pieces)
        ]
        committed = client.submit(commit_stage, work, partition, stage, *computed, pure=False, priority=1)
    return committed


def _threads(client: Client) -> int:
    return max(1, sum(client.nthreads().values()))


def _result(future: Future) -> Any:
    try:
        return future.result()
    except KilledWorker:
        raise ScreeningError(
            "Workers keep dying, perhaps for lack of memory: run the same command with fewer to resume."
        ) from None
    except CancelledError:
        raise ScreeningError("The scheduler went away: run the same command to resume.") from None
