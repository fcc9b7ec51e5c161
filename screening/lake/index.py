"""Map a partition's search index into memory."""

from collections.abc import Callable
from typing import TypeVar

import pyarrow as pa

from screening.lake import layout, records
from screening.lake.store import Store

Opened = TypeVar("Opened")


def map_index(store: Store, partition: int, interpret: Callable[[pa.Buffer], Opened]) -> Opened:
    """`interpret` raises ValueError for damage. The map holds no file open, and ends with its last view."""
    try:
        with pa.memory_map(str(store.path(layout.index(partition)))) as file:
            return interpret(file.read_buffer())
    except (FileNotFoundError, ValueError) as error:
        raise records.damaged(store, layout.index(partition)) from error
