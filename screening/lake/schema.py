"""Every stored table and array, declared once with its type and meaning."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from screening.chem.formulas import MZ_COLUMNS
from screening.lake.records import PARSE

BASE_PEAK = 9999
NO_RESULT = 65535
CHUNK_ROWS = 16


@dataclass(frozen=True)
class Table:
    meaning: str
    stage: str | None  # None where every stage contributes.
    schema: pa.Schema
    row_group: int = 1024  # Small, so that fetching a hit decodes little.


@dataclass(frozen=True)
class Array:
    meaning: str
    stage: str
    dtype: str
    dimension: str
    width: int
    fill_value: int

    def blank(self, rows: int) -> NDArray:
        return np.full((rows, self.width), self.fill_value, self.dtype)


def _columns(*columns: tuple[str, pa.DataType, str]) -> pa.Schema:
    return pa.schema(pa.field(name, kind, metadata={"meaning": meaning}) for name, kind, meaning in columns)


_TEXT = pa.string()
_ROW = ("row", pa.int64(), "The row's address: partition × partition size + offset.")
_ID = ("id", _TEXT, "The user's id, or FILE:N for the Nth record of a file without one.")
_INPUT = ("input", _TEXT, "The SMILES, InChI or molblock as given.")

TABLES = {
    "compounds": Table(
        "One row for each input row that parsed. The user's own columns follow the declared ones.",
        PARSE,
        _columns(
            _ROW,
            _ID,
            ("name", _TEXT, "The user's name for the compound."),
            _INPUT,
            ("smiles", _TEXT, "Canonical SMILES of the neutral parent."),
            ("inchikey", _TEXT, "Its standard InChIKey."),
            ("formula", _TEXT, "Its formula."),
            ("exact_mass", pa.float64(), "Its monoisotopic mass, in Da."),
            ("notes", _TEXT, "What standardising changed."),
            ("retention_index", pa.float64(), "The retention index, if the input gave one."),
            ("parent_row", pa.int64(), "For a derivative, the row that it was made from."),
            ("derivative", _TEXT, "For a derivative, its groups, such as MEOX 2TMS."),
        ),
        row_group=512,
    ),
    "rejects": Table(
        "One row for each row and stage that gave no result. A row that did not parse reaches no other stage.",
        None,
        _columns(
            _ROW,
            _ID,
            _INPUT,
            ("stage", _TEXT, "The stage that rejected it."),
            ("reason", _TEXT, "Why, as `kind` or `kind: detail`."),
        ),
    ),
    "spectra": Table(
        "One row for each spectrum. The peaks are in the array of the same name.",
        "ei",
        _columns(
            _ROW,
            (
                "confidence",
                pa.float32(),
                "The cosine to expect against a measurement, if the model gives one.",
            ),
            ("outside_domain", _TEXT, "Chemistry that the model's training set lacked; else null."),
        ),
        row_group=8192,
    ),
    "ions": Table(
        "One row for each predicted fragment ion that carries at least 0.1% of the ion current.",
        "ei",
        _columns(
            _ROW,
            ("formula", _TEXT, "The formula of the singly charged cation."),
            ("mz", pa.float64(), "Its monoisotopic m/z, less the electron's mass."),
            (
                "branching_ratio",
                pa.float32(),
                "Its share of the ion current at 70 eV, with its isotopologues.",
            ),
        ),
        row_group=65_536,
    ),
}

# Further columns of input/ in a lake of measured spectra.
MEASUREMENT = ("peak_mz", "peak_intensity", "unusable")

ARRAYS = {
    "spectra": Array(
        f"70 eV EI spectra. Column m is nominal m/z m, the base peak is {BASE_PEAK}, and {NO_RESULT} means no result.",
        "ei",
        "uint16",
        "mz",
        MZ_COLUMNS,
        NO_RESULT,
    ),
}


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
            {name: table.schema.empty_table() for name, table in TABLES.items() if table.stage in (stage, None)},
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
