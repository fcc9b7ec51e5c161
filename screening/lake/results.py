"""The worker's side of a run: encode one stage's columns for one partition, and commit them."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from screening.lake import commits, layout, parquet, shards
from screening.lake.catalog import Catalog, Partition
from screening.lake.schema import ARRAYS, CHUNK_ROWS, TABLES, Columns


def placed(name: str, partition: Partition, columns: Columns) -> NDArray:
    """An array's results at their offsets in the partition, filled up to the end of a chunk."""
    values = ARRAYS[name].blank(-(-partition.rows // CHUNK_ROWS) * CHUNK_ROWS)
    values[columns.rows - partition.first_row] = columns.arrays[name]
    return values


def commit_results(
    catalog: Catalog, stage: str, partition: Partition, columns: Columns, index: bytes | None = None
) -> None:
    rejects = columns.tables["rejects"]
    accounted = np.concatenate([columns.rows, rejects["row"].to_numpy()])
    if len(np.unique(accounted)) < len(accounted):
        raise RuntimeError(f"Stage {stage} gave a row of partition {partition.number} twice.")
    files = {
        layout.table(name, stage, partition.number): parquet.encode(table, TABLES[name].row_group)
        for name, table in columns.tables.items()
    }
    for name in columns.arrays:
        files[layout.shard(name, partition.number)] = shards.encode(
            ARRAYS[name], placed(name, partition, columns), catalog.manifest.partition_size
        )
    if index is not None:
        files[layout.index(partition.number)] = index
    kinds = Counter(reason.partition(":")[0] for reason in rejects["reason"].to_pylist())
    commits.commit(catalog.store, catalog.staging, stage, partition.number, files, len(columns.rows), dict(kinds))
