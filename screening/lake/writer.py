"""The client's side of a run: make the lake, ingest inputs and record the plan."""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from screening.errors import ScreeningError
from screening.lake import commits, layout, parquet, records, shards
from screening.lake.catalog import Catalog
from screening.lake.records import Batch, Manifest
from screening.lake.store import Store

_INGESTING = f"{layout.STAGING}/input"


@dataclass(frozen=True)
class StagedInput:
    """An input that has been read to its end, and is not yet part of the lake."""

    label: str
    digest: str
    rows: int
    columns: dict[str, str]
    checksums: dict[str, str]


@contextmanager
def writing(location: str | Path) -> Iterator["Writer"]:
    """Lock a lake, or a folder that is to become one. A folder that never does is left as it was found."""
    store = Store.at(location)
    existed = store.root.exists()
    foreign = store.root.is_file() or set(store.names("")) - {layout.LOCK, layout.STAGING}
    if store.exists(layout.MANIFEST):
        Catalog(location)  # Another program's manifest.json must not get our lock file beside it.
    elif foreign:
        raise ScreeningError(f"{location} exists and is not a lake: give --out a new or empty folder.")
    store.make_folder(layout.STAGING)
    with store.locked():
        try:
            store.remove(_INGESTING)
            store.make_folder(_INGESTING)
            yield Writer(store)
        finally:
            store.remove(_INGESTING)
            if not store.exists(layout.MANIFEST):
                store.remove(layout.LOCK)
                with suppress(OSError):
                    store.path(layout.STAGING).rmdir()
                    if not existed:
                        store.root.rmdir()


class Writer:
    def __init__(self, store: Store) -> None:
        self.store = store

    def catalog(self) -> Catalog:
        return Catalog(self.store.root)

    def existing(self) -> Catalog | None:
        return self.catalog() if self.store.exists(layout.MANIFEST) else None

    def set_manifest(self, manifest: Manifest) -> None:
        self._replace(layout.MANIFEST, records.encode(manifest))
        self.store.make_folder(layout.staging(manifest.id))

    def keep_model(self, digest: str, files: list[Path]) -> None:
        """Copy a user's model in, since workers read only the lake."""
        for file in files:
            if not self.store.exists(key := f"{layout.model(digest)}/{file.name}"):
                self._replace(key, file.read_bytes())

    def stage_input(
        self,
        label: str,
        tables: Iterable[pa.Table],
        partition_size: int,
        declared: Iterable[str],
        select: Callable[[pa.Table], pa.Table] = lambda table: table,
    ) -> StagedInput:
        """Stream records into partitions. Columns other than the `declared` are the user's own.

        The digest is of all the records, and those that `select` keeps are stored.
        """
        digest, rows, checksums = hashlib.sha256(), 0, {}
        columns: dict[str, str] = {}

        def digested(table: pa.Table) -> pa.Table:
            for name, column in zip(table.column_names, table.columns, strict=True):
                digest.update(name.encode() + b"\0" + _fingerprint(column))
            return select(table)

        for table in _partitioned(map(digested, _partitioned(tables, partition_size)), partition_size):
            content, key = parquet.encode(table), f"{_INGESTING}/{uuid.uuid4().hex}"
            self.store.stage(key, content)
            checksums[key] = records.checksum(content)
            columns |= {field.name: str(field.type) for field in table.schema if field.name not in declared}
            rows += len(table)
        return StagedInput(label, digest.hexdigest(), rows, columns, checksums)

    def add_batch(self, staged: StagedInput, derived_from: int | None = None) -> None:
        """The batch file comes last, so an input is in the lake whole or not at all."""
        catalog = self.catalog()
        first, size = len(catalog.partitions), catalog.manifest.partition_size
        for partition, key in enumerate(staged.checksums, first):
            self.store.move(key, layout.raw_input(partition))
        self._size_arrays(first * size + staged.rows if staged.rows else catalog.length)
        checksums = list(staged.checksums.values())
        batch = Batch(staged.label, staged.digest, first, staged.rows, staged.columns, checksums, derived_from)
        self._replace(layout.batch(len(catalog.batches)), records.encode(batch))

    def recover(self) -> None:
        """Finish or sweep what an interrupted run or append left behind."""
        catalog = self.catalog()
        commits.recover(self.store, catalog.staging)
        for key in takewhile(self.store.exists, map(layout.raw_input, count(len(catalog.partitions)))):
            self.store.remove(key)
        self._size_arrays(catalog.length)

    def _size_arrays(self, rows: int) -> None:
        for key, content in shards.metadata_files(rows, self.catalog().manifest):
            self._replace(key, content)

    def _replace(self, key: str, content: bytes) -> None:
        """Readers see the old content or the new."""
        staged = f"{_INGESTING}/{uuid.uuid4().hex}"
        self.store.stage(staged, content)
        self.store.move(staged, key)


def _partitioned(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    waiting: pa.Table | None = None
    for table in tables:
        waiting = table if waiting is None else pa.concat_tables([waiting, table], promote_options="default")
        while len(waiting) >= size:
            yield waiting[:size]
            waiting = waiting[size:]
    if waiting is not None and len(waiting):
        yield waiting


def _fingerprint(column: pa.ChunkedArray) -> bytes:
    """The values alone, since Arrow's buffers and Parquet's bytes vary with chunking and version."""
    values = column.combine_chunks()
    if pa.types.is_list(values.type) and pa.types.is_floating(values.type.value_type):
        parts = values.value_lengths().fill_null(0), values.flatten()
        return b"".join(part.to_numpy(zero_copy_only=False).tobytes() for part in parts)
    if not pa.types.is_string(values.type):
        return repr(values.to_pylist()).encode()
    together = pa.ListArray.from_arrays([0, len(values)], values.fill_null("\1"))
    return pc.binary_join(together, "\0")[0].as_buffer().to_pybytes()
