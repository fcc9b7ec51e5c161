"""Search shares of the partitions on a cluster, and merge their hits."""

from collections.abc import Callable
from typing import TypeVar

from distributed import Client, as_completed

from screening.search.best import Best
from screening.search.topk import merge

Item = TypeVar("Item")

# A share prunes better the longer it is, and a second one for each thread evens out the finish.
_SHARES_PER_THREAD = 2


def search_shares(client: Client, search: Callable[[list[Item]], Best], partitions: list[Item]) -> Best:
    count = max(1, min(len(partitions), _SHARES_PER_THREAD * sum(client.nthreads().values())))
    futures = client.map(search, [partitions[first::count] for first in range(count)], pure=False)
    return merge(future.result() for future in as_completed(futures, loop=client.loop))
