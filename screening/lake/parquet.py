"""Tables to and from Parquet. A commit's marker holds each file's checksum."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

# Elsewhere values seldom repeat, and trying a dictionary first only costs time.
_REPETITIVE = """formula mz branching_ratio exact_mass stage reason outside_domain derivative notes
    reagent ion basis isotopes p_detect log_signal log_signal_low log_signal_high
    method ratios_from appearance_energy_ev threshold_from""".split()  # noqa: SIM905


def encode(table: pa.Table, row_group: int | None = None) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        row_group_size=row_group,
        compression="zstd",
        use_dictionary=_REPETITIVE,
        column_encoding={"row": "DELTA_BINARY_PACKED"},
        write_statistics=["row", "exact_mass", "mz"],
    )
    return sink.getvalue().to_pybytes()


def decode(content: bytes, columns: Sequence[str] | None = None, rows: NDArray[np.int64] | None = None) -> pa.Table:
    """Those of `columns` that the file has, for `rows`, which are sorted addresses."""
    file = pq.ParquetFile(pa.BufferReader(content), pre_buffer=False)
    if rows is None:
        return file.read(columns, use_threads=False)
    groups = []
    for group in range(file.num_row_groups):
        span = file.metadata.row_group(group).column(0).statistics
        if span and rows.searchsorted(span.min) < rows.searchsorted(span.max, "right"):
            groups.append(group)
    table = file.read_row_groups(groups, columns, use_threads=False)
    # Slices, because Arrow's `filter` would cost a one-query search the import of its compute functions.
    stored = addresses(table)
    runs = zip(stored.searchsorted(rows), stored.searchsorted(rows, "right"), strict=True)
    return pa.concat_tables([table.slice(0, 0), *(table[start:stop] for start, stop in runs)]).combine_chunks()


def addresses(table: pa.Table) -> NDArray[np.int64]:
    """The `row` column. `to_numpy` would import pandas."""
    return np.concatenate([np.empty(0, np.int64), *(np.from_dlpack(chunk) for chunk in table["row"].chunks)])
