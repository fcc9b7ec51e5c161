"""What every stage has in common."""

from typing import ClassVar

import numpy as np
import pyarrow as pa

from screening.lake.schema import TABLES, Columns

# Enough rows to hide each call's overhead, and few enough to redo one by one.
BLOCK_ROWS = 512


class Stage:
    name: ClassVar[str]
    reads_input: ClassVar[bool] = False  # Raw records rather than parsed compounds.
    reads_ions: ClassVar[bool] = False  # The rows come with their stored ions, as `with_ions` adds them.

    def prepare(self) -> None:
        self.compute(pa.table({"row": [0], "id": ["0"], "input": ["CCO"], "smiles": ["CCO"]}))

    def compute(self, rows: pa.Table) -> Columns:
        raise NotImplementedError

    def reject(self, rows: pa.Table, reason: str) -> Columns:
        return self._columns(rows, [reason] * len(rows), {})

    def _columns(
        self, rows: pa.Table, reasons: list[str | None], tables: dict[str, pa.Table], **arrays: np.ndarray
    ) -> Columns:
        """`tables` and `arrays` hold the rows whose reason is None."""
        reason = pa.array(reasons, pa.string())
        rejects = {
            **{name: rows[name] for name in ("row", "id", "input")},
            "stage": pa.repeat(self.name, len(rows)),
            "reason": reason,
        }
        tables = {**tables, "rejects": declared_table("rejects", rejects).filter(reason.is_valid())}
        return Columns(rows["row"].filter(reason.is_null()).to_numpy(), tables, arrays)


def declared_table(name: str, columns: dict) -> pa.Table:
    """The declared columns, null where not given, and then any others."""
    declared, length = TABLES[name].schema, len(columns["row"])
    table = pa.table(
        {field.name: columns.get(field.name, pa.nulls(length, field.type)) for field in declared}, declared
    )
    for other in columns:
        if other not in declared.names:
            table = table.append_column(other, columns[other])
    return table


def with_ions(rows: pa.Table, ions: pa.Table) -> pa.Table:
    """Add the list columns `ion_formula` and `ion_branching_ratio`, which are empty for a row without a spectrum."""
    addresses = rows["row"].to_numpy()
    offsets = np.searchsorted(ions["row"].to_numpy(), np.append(addresses, addresses[-1:] + 1 if len(rows) else 0))
    for name in "formula", "branching_ratio":
        rows = rows.append_column(f"ion_{name}", pa.ListArray.from_arrays(offsets, ions[name].combine_chunks()))
    return rows
