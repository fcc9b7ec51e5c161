"""Read a lake's committed tables and arrays. Damage raises; it never reads as zeros or as a short table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from screening.errors import ScreeningError
from screening.lake import layout, parquet, records, shards
from screening.lake.catalog import Catalog, Partition
from screening.lake.schema import ARRAYS, TABLES


class Reader:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._size = catalog.manifest.partition_size

    def raw_input(self, partition: Partition) -> pa.Table:
        batch = records.load(records.Batch, self.catalog.store, layout.batch(partition.batch))
        checksum = batch.checksums[partition.number - batch.first_partition]
        return parquet.decode(self._checked(layout.raw_input(partition.number), checksum))

    def table(
        self,
        name: str,
        partition: int,
        columns: Sequence[str] | None = None,
        rows: NDArray[np.int64] | None = None,
    ) -> pa.Table:
        """One committed partition of a table, in row order; with `rows` (sorted), only theirs.

        `row` is always read. A user's column that this partition's input lacked is left out.
        """
        wanted = None if columns is None else list(dict.fromkeys(["row", *columns]))
        stages = [stage] if (stage := TABLES[name].stage) else self.catalog.done(partition)
        parts = []
        for stage in stages:
            key = layout.table(name, stage, partition)
            content = self._checked(key, self.catalog.marker(stage, partition).checksums[key])
            parts.append(parquet.decode(content, wanted, rows))
        return parts[0] if len(parts) == 1 else pa.concat_tables(parts).sort_by("row")

    def results(self, name: str, partition: int) -> pa.Table:
        """As `table`, but empty where the partition lacks the table's stage."""
        if TABLES[name].stage in (None, *self.catalog.done(partition)):
            return self.table(name, partition)
        return TABLES[name].schema.empty_table()

    def no_compounds(self) -> pa.Table:
        """An empty `compounds` table with the user's columns of every input."""
        fields = {field.name: field for field in TABLES["compounds"].schema}
        for batch in self.catalog.batches:
            for number in batch.partitions:
                if fields.keys() >= batch.columns.keys():
                    break
                stored = self.raw_input(self.catalog.partitions[number]).schema
                fields |= {field.name: field for field in stored if field.name in batch.columns}
        return pa.schema(fields.values()).empty_table()

    def take(self, name: str, rows: ArrayLike, columns: Sequence[str] | None = None) -> pa.Table:
        """The lines of a table that belong to these rows, from any committed partitions, in row order."""
        rows = np.unique(np.asarray(rows, np.int64))
        declared = TABLES[name].schema
        if columns is not None:
            declared = pa.schema(field for field in declared if field.name in ("row", *columns))
        parts = [self.table(name, number, columns, rows[mine]) for number, mine in self._by_partition(rows)]
        return pa.concat_tables([declared.empty_table(), *parts], promote_options="default")

    def array(self, name: str, rows: ArrayLike) -> NDArray:
        """The lines of an array at these rows, in the order given. Rows without a result hold the fill value."""
        array, rows = ARRAYS[name], np.asarray(rows, np.int64)
        committed = set(self.catalog.committed.get(array.stage, ()))
        values = array.blank(len(rows))
        for number, mine in self._by_partition(rows):
            if not 0 <= number < len(self.catalog.partitions):
                raise ScreeningError(f"The lake has no row {rows[mine][0]}: take rows from its `compounds` table.")
            if number in committed:
                with self._opened(layout.shard(name, number)) as path, path.open("rb") as shard:
                    values[mine] = shards.decode(array, shard, rows[mine] % self._size, self._size)
        return values

    def _by_partition(self, rows: NDArray[np.int64]) -> Iterator[tuple[int, NDArray[np.int64]]]:
        order = np.argsort(rows, kind="stable")
        numbers, starts = np.unique(rows[order] // self._size, return_index=True)
        return zip(numbers.tolist(), np.split(order, starts)[1:], strict=True)

    def _checked(self, key: str, checksum: str) -> bytes:
        """Parquet's own checksums miss its page headers and its footer."""
        with self._opened(key) as path:
            content = path.read_bytes()
        if records.checksum(content) != checksum:
            raise records.damaged(self.catalog.store, key)
        return content

    @contextmanager
    def _opened(self, key: str) -> Iterator[Path]:
        try:
            yield self.catalog.store.path(key)
        except PermissionError:
            raise
        except (OSError, ValueError) as error:
            raise records.damaged(self.catalog.store, key) from error
