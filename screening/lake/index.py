"""Map a partition's search index into memory."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from screening.lake import layout, records
from screening.lake.catalog import Catalog
from screening.lake.store import Folder

Opened = TypeVar("Opened")


def map_index(catalog: Catalog, partition: int, interpret: Callable[[pa.Buffer], Opened]) -> Opened:
    """`interpret` raises ValueError for damage. The map holds no file open, and ends with its last view."""
    store = catalog.store
    try:
        path = _in_place(catalog, store.root, partition) if isinstance(store, Folder) else _copy(catalog, partition)
        with pa.memory_map(str(path)) as file:
            return interpret(file.read_buffer())
    except (FileNotFoundError, ValueError) as error:
        raise records.damaged(store, layout.index(partition)) from error


def fetch_indexes(catalog: Catalog, partitions: Iterable[int]) -> None:
    """From S3, download together those that `map_index` would download one by one."""
    if not isinstance(catalog.store, Folder) and catalog.index_versions:
        from screening.lake import copies

        copies.mark_used(copies.folder(catalog.manifest.id))
        catalog.store.each(partial(_copy, catalog), partitions)


def _in_place(catalog: Catalog, root: Path, partition: int) -> Path:
    path = root / layout.index(partition)
    # A checksum costs fifty searches, so it is only for a file that was written to since its commit.
    if path.stat().st_mtime_ns > (root / layout.marker("ei", partition)).stat().st_mtime_ns:
        catalog.read_committed("ei", partition, layout.index(partition))
    return path


def _copy(catalog: Catalog, partition: int) -> Path:
    from screening.lake import copies

    key = layout.index(partition)
    version = catalog.index_versions.get(Path(key).name, "")
    path = copies.folder(catalog.manifest.id) / f"{partition}-{records.checksum(version.encode())[:16]}"
    return copies.fetched(path, partial(catalog.read_committed, "ei", partition, key))
