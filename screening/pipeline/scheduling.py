"""Keep a cluster fed with a bounded window of tasks."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from distributed import Future, KilledWorker

from screening.lake.catalog import Partition
from screening.pipeline.routing import submit_partition
from screening.pipeline.tasks import Work
from screening.pipeline.workers import SECONDS_BETWEEN_LOOKS, Workers

SMALLEST_PIECE = 128
_PIECES_PER_THREAD = 4
_MOST_PIECES = 256  # Beyond this, submitting them takes longer than sharing saves.
_TASKS_PER_THREAD = 2
_MOST_BLAMES = 3


@dataclass(eq=False)
class _Flight:
    """A partition on its way through the cluster."""

    partition: Partition
    stages: list[str]
    rows_left: float
    hosts: list[str] = field(default_factory=list)
    by_gpu: bool = False
    blames: int = 0
    tasks: list[Future] = field(default_factory=list)  # Those that have not ended.


def run_partitions(workers: Workers, work: Work, todo: list[tuple[Partition, list[str]]]) -> Iterator[float]:
    """Run each partition's missing stages, and yield the rows' worth of work in each task as it ends."""
    waiting = deque(_Flight(partition, stages, partition.rows) for partition, stages in todo)
    flying: set[_Flight] = set()
    flight_of: dict[Future, _Flight] = {}
    ended, load = SimpleQueue[Future](), Counter[str]()

    def start_again(flight: _Flight) -> None:
        workers.client.cancel(flight.tasks)
        for task in flight.tasks:
            del flight_of[task]
        flying.remove(flight)
        load.subtract(flight.hosts)
        waiting.appendleft(flight)

    while waiting or flying:
        for flight in _stranded(flying, workers) if workers.refresh() else ():
            start_again(flight)
        while waiting and len(flying) < _TASKS_PER_THREAD * len(workers.slots):
            pieces = _pieces(len(waiting), len(todo), len(workers.slots))
            flying.add(flight := waiting.popleft())
            pieces = max(1, min(pieces, flight.partition.rows // SMALLEST_PIECE))
            flight.by_gpu = bool(workers.gpus)
            flight.hosts = workers.least_busy(pieces, load) if pieces > 1 or flight.by_gpu else []
            load.update(flight.hosts)
            flight.tasks = submit_partition(
                workers.client, work, flight.partition, flight.stages, flight.hosts, flight.by_gpu
            )
            for task in flight.tasks:
                flight_of[task] = flight
                task.add_done_callback(ended.put)
        with suppress(Empty):
            if (task := ended.get(timeout=SECONDS_BETWEEN_LOOKS)) not in flight_of:
                continue
            flight = flight_of[task]
            # If a piece fails, so does the partition's last task. One that is "lost" had finished.
            if task is flight.tasks[-1] and task.status in ("error", "cancelled"):
                try:
                    task.result()
                except KilledWorker:
                    # When many workers leave together, Dask passes a task from one to the next and then blames it.
                    flight.blames += 1
                    if flight.blames == _MOST_BLAMES:
                        raise
                    start_again(flight)
                    continue
            del flight_of[task]
            rows = flight.rows_left / len(flight.tasks)
            flight.rows_left -= rows
            flight.tasks.remove(task)
            if not flight.tasks:
                flying.remove(flight)
                load.subtract(flight.hosts)
            yield rows


def _pieces(waiting: int, partitions: int, threads: int) -> int:
    """The last partitions, and so all of a short list, are shared out so that no worker idles."""
    return min(_PIECES_PER_THREAD * threads, _MOST_PIECES) // min(partitions, threads) if waiting <= threads else 1


def _stranded(flying: set[_Flight], workers: Workers) -> list[_Flight]:
    """Dask would wait for ever for a worker, or a resource, that has gone."""
    return [each for each in flying if each.by_gpu and not (workers.gpus and workers.threads.keys() >= set(each.hosts))]


class _Call(NamedTuple):
    item: Any
    task: Future
    hosts: set[str]
    blames: int


def in_order(workers: Workers, function: Callable[[Any], Any], items: Iterable[Any], ahead: int = 1) -> Iterator[Any]:
    """One task for each item, and its result. Tasks of uneven length need to be further `ahead`."""
    running: deque[_Call] = deque()

    def submit(item: Any, blames: int = 0) -> _Call:
        hosts = workers.sparing_gpus()
        task = workers.client.submit(function, item, pure=False, priority=blames, workers=sorted(hosts) or None)
        return _Call(item, task, hosts, blames)

    def move_stranded() -> None:
        """Dask would wait for ever for hosts that have all gone."""
        workers.refresh()
        for place, call in enumerate(list(running)):
            if call.hosts and call.hosts.isdisjoint(workers.threads):
                call.task.cancel()
                running[place] = submit(call.item, call.blames)

    def first_result() -> Any:
        seconds = 0.0
        while True:
            call = running[0]
            seconds += SECONDS_BETWEEN_LOOKS  # Ever longer, since the time limit also ends a result's transfer.
            try:
                result = call.task.result(seconds if call.hosts else None)
            except KilledWorker:
                if call.blames + 1 == _MOST_BLAMES:
                    raise
                running[0] = submit(call.item, call.blames + 1)
            except TimeoutError:
                if call.task.status == "error":
                    raise
                move_stranded()
            else:
                running.popleft()
                return result

    for item in items:
        running.append(submit(item))
        workers.refresh()
        if len(running) >= ahead * _TASKS_PER_THREAD * len(workers.slots):
            yield first_result()
    while running:
        yield first_result()
