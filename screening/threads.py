"""Work side by side in threads. Arrow, NumPy, compression and I/O let go of the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each holds a partition in memory, and with more the interpreter's lock would set the pace.
FEW = min(os.cpu_count() or 1, 4)


def overlapped(function: Callable[[Item], Result], items: Iterable[Item], threads: int = FEW) -> Iterator[Result]:
    """Lazily and in order. Executor.map would take every item at once, and they may be a whole lake."""
    from concurrent.futures import Future, ThreadPoolExecutor

    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
