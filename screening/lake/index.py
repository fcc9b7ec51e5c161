"""Map a partition's search index into memory."""

from collections.abc import Callable
from typing import TypeVar

import pyarrow as pa

from screening.lake import layout, records
from screening.lake.catalog import Catalog

Opened = TypeVar("Opened")


def map_index(catalog: Catalog, partition: int, interpret: Callable[[pa.Buffer], Opened]) -> Opened:
    """`interpret` raises ValueError for damage. The map holds no file open, and ends with its last view."""
    store, key = catalog.store, layout.index(partition)
    try:
        with pa.memory_map(str(store.path(key))) as file:
            content = file.read_buffer()
        # A checksum costs fifty searches, so it is only for a file that was written to since its commit.
        written, committed = (store.path(each).stat().st_mtime_ns for each in (key, layout.marker("ei", partition)))
        if written > committed and records.checksum(content) != catalog.marker("ei", partition).checksums[key]:
            raise ValueError("its checksum is wrong")
        return interpret(content)
    except (FileNotFoundError, ValueError) as error:
        raise records.damaged(store, key) from error
