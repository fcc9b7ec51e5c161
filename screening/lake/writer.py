"""The client's side of a run: make the lake, ingest inputs and record the plan."""

import hashlib
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from screening.errors import ScreeningError
from screening.lake import commits, layout, parquet, records, shards
from screening.lake.catalog import Catalog
from screening.lake.records import Batch, Counts, Manifest, ModelFiles
from screening.lake.store import Location, Store
from screening.object_storage import CONNECTIONS
from screening.threads import overlapped


@dataclass(frozen=True)
class StagedInput:
    """An input that has been read to its end, and is not yet part of the lake."""

    label: str
    digest: str
    rows: int
    columns: dict[str, str]
    checksums: dict[str, str]


@contextmanager
def writing(location: Location) -> Iterator["Writer"]:
    """Lock a lake, or a folder that is to become one. A folder that never does is left as it was found."""
    store = Store.at(location)
    if store.exists(layout.MANIFEST):
        Catalog(location)  # Another program's manifest.json must not get our lock file beside it.
    elif Path(store.root).is_file() or set(store.names("")) - {layout.LOCK, layout.STAGING}:
        raise ScreeningError(f"{location} exists and is not a lake: give --out a new or empty folder.")
    with store.locked() as check_lock:
        store.remove_folder(layout.INGESTING)
        writer = Writer(store, check_lock)
        try:
            store.make_folder(writer.scratch)
            yield writer
        finally:
            with suppress(ScreeningError):  # The next run sweeps it, if the store has gone away.
                store.remove_folder(writer.scratch)


class Writer:
    def __init__(self, store: Store, check_lock: Callable[[], None]) -> None:
        self.store, self._check_lock = store, check_lock
        self.scratch = f"{layout.INGESTING}/{uuid.uuid4().hex}"
        self._batches: list[Batch] | None = None  # Under the lock only this writer adds any, so they are read once.

    def catalog(self) -> Catalog:
        catalog = Catalog(self.store.root)
        if self._batches is None:
            self._batches = catalog.batches
        catalog.batches = self._batches
        return catalog

    def existing(self) -> Catalog | None:
        return self.catalog() if self.store.exists(layout.MANIFEST) else None

    def set_manifest(self, manifest: Manifest) -> None:
        self._check_lock()
        self._replace(layout.MANIFEST, records.encode(manifest))
        self.store.make_folder(layout.staging(manifest.id))

    def keep_model(self, digest: str, files: list[Path]) -> None:
        """Copy a user's model in, since workers read only the lake."""
        checksums = {}
        for file in files:
            key, content = f"{layout.model(digest)}/{file.name}", file.read_bytes()
            self._replace(key, content)
            checksums[key] = records.checksum(content)
        self._replace(layout.model_files(digest), records.encode(ModelFiles(checksums)))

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

        def staged(table: pa.Table) -> tuple[str, str, int, pa.Schema]:
            content = parquet.encode(table)
            return self._stage(content), records.checksum(content), len(table), table.schema

        partitions = _partitioned(map(digested, _partitioned(tables, partition_size)), partition_size)
        # Compressing and syncing need no interpreter lock, so they keep pace with the reading.
        for key, checksum, length, schema in overlapped(staged, partitions, CONNECTIONS):
            checksums[key] = checksum
            columns |= {field.name: str(field.type) for field in schema if field.name not in declared}
            rows += length
        return StagedInput(label, digest.hexdigest(), rows, columns, checksums)

    def add_batch(self, staged: StagedInput, derived_from: int | None = None) -> None:
        """The batch file comes last, so an input is in the lake whole or not at all."""
        self._check_lock()
        catalog = self.catalog()
        first, size = catalog.batches[-1].partitions.stop if catalog.batches else 0, catalog.manifest.partition_size
        places = {key: layout.raw_input(partition) for partition, key in enumerate(staged.checksums, first)}
        self.store.each(lambda key: self.store.move(key, places[key]), places)
        self._size_arrays(first * size + staged.rows if staged.rows else catalog.length, catalog.manifest)
        checksums = list(staged.checksums.values())
        batch = Batch(staged.label, staged.digest, first, staged.rows, staged.columns, checksums, derived_from)
        self.store.claim(self._stage(records.encode(batch)), layout.batch(len(catalog.batches)))
        self._batches = [*catalog.batches, batch]

    def set_counts(self, counts: Counts | None) -> None:
        """None withdraws them, as must be done before any marker is added."""
        if counts:
            self._replace(layout.COUNTS, records.encode(counts))
        else:
            self.store.remove(layout.COUNTS)

    def recover(self) -> None:
        """Finish or sweep what an interrupted run or append left behind."""
        self._check_lock()
        catalog = self.catalog()
        commits.recover(self.store, catalog.staging)
        unplanned = [name for name in self.store.names(layout.INPUT) if re.fullmatch(r"\d+\.parquet", name)]
        unplanned = [name for name in unplanned if int(name.partition(".")[0]) >= len(catalog.partitions)]
        self.store.each(self.store.remove, [f"{layout.INPUT}/{name}" for name in unplanned])
        self._size_arrays(catalog.length, catalog.manifest)

    def _size_arrays(self, rows: int, manifest: Manifest) -> None:
        self.store.each(lambda file: self._replace(*file), shards.metadata_files(rows, manifest))

    def _replace(self, key: str, content: bytes) -> None:
        self.store.move(self._stage(content), key)

    def _stage(self, content: bytes) -> str:
        self.store.stage(key := f"{self.scratch}/{uuid.uuid4().hex}", content)
        return key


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
