"""The tasks of one partition, and where they run."""

from collections.abc import Callable
from typing import Any

from distributed import Client, Future

from screening.lake.catalog import Partition
from screening.pipeline import gpu
from screening.pipeline.tasks import Share, Work, commit_stage, compute_piece, run_partition
from screening.pipeline.workers import GPU

# Two batches at a time on each GPU, so that one travels while the other is computed.
_HALF_A_GPU = {GPU: 0.5}


def submit_partition(
    client: Client, work: Work, partition: Partition, stages: list[str], hosts: list[str], by_gpu: bool
) -> list[Future]:
    """One task, or with `hosts` a piece of each stage on each of them. The last task ends the partition."""
    if not hosts:
        return [client.submit(run_partition, work, partition, stages, pure=False)]
    tasks: list[Future] = []

    def submit(function: Callable, *arguments: Any, **placing: Any) -> Future:
        # Older partitions go first, or the features of the whole window would wait in memory.
        priority = -partition.number
        tasks.append(client.submit(function, work, *arguments, pure=False, priority=priority, **placing))
        return tasks[-1]

    def on(host: str) -> dict[str, Any]:
        # Left to itself, Dask puts every piece on the worker that made the commit before, and steals them late.
        # An idle GPU worker must not steal any.
        return {"workers": host, "allow_other_workers": not by_gpu}

    committed = None
    for stage in stages:
        networked = by_gpu and stage == gpu.STAGE
        count = max(len(hosts), -(-partition.rows // gpu.BATCH_ROWS) if networked else 1)
        pieces = []
        for piece in range(count):
            share, host = Share(partition, piece, count), on(hosts[piece % len(hosts)])
            if networked:
                features = submit(gpu.featurise, share, committed, **host)
                amounts = submit(gpu.run_network, features, resources=_HALF_A_GPU)
                pieces.append(submit(gpu.finish, share, amounts, **host))
            else:
                pieces.append(submit(compute_piece, share, stage, committed, **host))
        committed = submit(commit_stage, partition, stage, *pieces, **on(hosts[0]))
    return tasks
