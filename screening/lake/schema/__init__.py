"""Every stored table and array, declared once with its type and meaning, in the module of its stage."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from screening.lake.schema import cims, compounds, cross_sections, ei

CHUNK_ROWS = 16
TABLES = compounds.TABLES | ei.TABLES | cims.TABLES | cross_sections.TABLES
ARRAYS = ei.ARRAYS | cross_sections.ARRAYS
# Further columns of input/ in a lake of measured spectra.
MEASUREMENT = ("peak_mz", "peak_intensity", "unusable")


@dataclass(frozen=True)
class Columns:
    """What one stage gives for some rows. Each array has one line for each of `rows`, which are its results."""

    rows: NDArray[np.int64]
    tables: dict[str, pa.Table]
    arrays: dict[str, NDArray]

    @classmethod
    def none(cls, stage: str) -> "Columns":
        return cls(
            np.empty(0, np.int64),
            {name: table.empty() for name, table in TABLES.items() if table.stage in (stage, None)},
            {name: array.blank(0) for name, array in ARRAYS.items() if array.stage == stage},
        )

    @classmethod
    def concat(cls, stage: str, parts: list["Columns"]) -> "Columns":
        """A part may leave out a table or an array that it has nothing for."""
        parts = [cls.none(stage), *parts]
        return cls(
            np.concatenate([part.rows for part in parts]),
            {
                name: pa.concat_tables(
                    [part.tables[name] for part in parts if name in part.tables], promote_options="default"
                )
                for name in parts[0].tables
            },
            {
                name: np.concatenate([part.arrays[name] for part in parts if name in part.arrays])
                for name in parts[0].arrays
            },
        )
