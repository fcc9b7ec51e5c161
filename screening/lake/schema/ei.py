"""What the `ei` stage stores."""

import pyarrow as pa

from screening.chem.formulas import BASE_PEAK, MZ_COLUMNS, NO_RESULT
from screening.lake.schema.declaration import ROW, TEXT, Array, Table, columns

TABLES = {
    "spectra": Table(
        "One row for each spectrum. The peaks are in the array of the same name.",
        "ei",
        columns(
            ROW,
            (
                "confidence",
                pa.float32(),
                "The cosine to expect against a measurement, if the model gives one.",
            ),
            ("outside_domain", TEXT, "Chemistry that the model's training set lacked; else null."),
        ),
        row_group=8192,
    ),
    "ions": Table(
        "One row for each predicted fragment ion that carries at least 0.1% of the ion current.",
        "ei",
        columns(
            ROW,
            ("formula", TEXT, "The formula of the singly charged cation."),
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
