"""Read a lake's committed tables and arrays. Damage raises; it never reads as zeros or as a short table."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from screening.errors import ScreeningError
from screening.lake import layout, parquet, records, shards
from screening.lake.catalog import Catalog, Partition
from screening.lake.schema import ARRAYS, TABLES

# More rows than this are fetched by reading their whole shard, which on S3 is one request.
_FEW_ROWS = 8


class Reader:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._size = catalog.manifest.partition_size

    def raw_input(self, partition: Partition) -> pa.Table:
        content = records.read_checked(self.catalog.store, layout.raw_input(partition.number), partition.checksum)
        return parquet.decode(content)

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
            content = self.catalog.read_committed(stage, partition, layout.table(name, stage, partition))
            parts.append(parquet.decode(content, wanted, rows))
        return parts[0] if len(parts) == 1 else pa.concat_tables(parts).sort_by("row")

    def results(self, name: str, partition: int) -> pa.Table:
        """As `table`, but empty where the partition lacks the table's stage."""
        if TABLES[name].stage in (None, *self.catalog.done(partition)):
            return self.table(name, partition)
        return TABLES[name].empty()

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
        return pa.concat_tables([pa.Table.from_batches([], declared), *parts], promote_options="default")

    def array(self, name: str, rows: ArrayLike) -> NDArray:
        """The lines of an array at these rows, in the order given. Rows without a result hold the fill value."""
        array, rows = ARRAYS[name], np.asarray(rows, np.int64)
        committed = set(self.catalog.committed.get(array.stage, ()))
        values = array.blank(len(rows))
        for number, mine in self._by_partition(rows):
            if not 0 <= number < len(self.catalog.partitions):
                raise ScreeningError(f"The lake has no row {rows[mine][0]}: take rows from its `compounds` table.")
            if number in committed:
                values[mine] = self._from_shard(name, number, rows[mine] % self._size)
        return values

    def _by_partition(self, rows: NDArray[np.int64]) -> Iterator[tuple[int, NDArray[np.int64]]]:
        order = np.argsort(rows, kind="stable")
        numbers, starts = np.unique(rows[order] // self._size, return_index=True)
        return zip(numbers.tolist(), np.split(order, starts)[1:], strict=True)

    def _from_shard(self, name: str, partition: int, offsets: NDArray[np.int64]) -> NDArray:
        store, key = self.catalog.store, layout.shard(name, partition)
        try:
            with store.open(key) if len(offsets) <= _FEW_ROWS else io.BytesIO(store.read(key)) as shard:
                return shards.decode(ARRAYS[name], shard, offsets, self._size)
        except PermissionError:
            raise
        except (OSError, ValueError) as error:
            raise records.damaged(store, key) from error
