"""How a stored table or array is declared."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Table:
    meaning: str
    stage: str | None  # None where every stage contributes.
    schema: pa.Schema
    row_group: int = 1024  # Small, so that fetching a hit decodes little.

    def empty(self) -> pa.Table:
        return pa.Table.from_batches([], self.schema)  # `empty_table` would import pandas.


@dataclass(frozen=True)
class Array:
    meaning: str
    stage: str
    dtype: str
    dimension: str
    width: int
    fill_value: float  # It means no result.

    def blank(self, rows: int) -> NDArray:
        return np.full((rows, self.width), self.fill_value, self.dtype)


def columns(*declared: tuple[str, pa.DataType, str]) -> pa.Schema:
    return pa.schema(pa.field(name, kind, metadata={"meaning": meaning}) for name, kind, meaning in declared)


TEXT = pa.string()
ROW = ("row", pa.int64(), "The row's address: partition × partition size + offset.")
