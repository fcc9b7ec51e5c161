"""Take results out of a lake, a partition at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from screening.api.filters import Filters
from screening.api.views import Results, check_table, predicted_by, write_results
from screening.chem.formulas import BASE_PEAK, NO_RESULT
from screening.errors import ScreeningError
from screening.lake.records import PARSE
from screening.lake.schema import TABLES

if TYPE_CHECKING:
    import pandas as pd

    from screening.api.lake import Lake


def export(lake: "Lake", out: str | Path, table: str | None, exact_mass: bool, overwrite: bool, **filters: Any) -> int:
    if exact_mass and lake.catalog.manifest.measured:
        raise ScreeningError("Measured spectra are stored at unit mass: export them without --exact-mass.")
    pieces = _pieces(lake, check_table(table or "spectra"), filters)
    return write_results(pieces, out, table, exact_mass, overwrite)


def read_table(lake: "Lake", name: str, **filters: Any) -> "pd.DataFrame":
    name = check_table(name)
    return pa.concat_tables(piece.view(name) for piece in _pieces(lake, name, filters)).to_pandas()


def read_spectra(lake: "Lake", rows: ArrayLike | None) -> NDArray[np.float32]:
    if rows is None:
        parts = [lake.reader.table("compounds", number, [])["row"] for number in lake.catalog.committed[PARSE]]
        rows = np.concatenate([np.empty(0, np.int64), *parts])
    if np.size(rows) and np.asarray(rows).dtype.kind not in "iu":
        raise ScreeningError("Spectra are fetched by whole numbers: give values of a table's `row` column.")
    stored = lake.reader.array("spectra", np.atleast_1d(rows))
    spectra = stored / np.float32(BASE_PEAK)
    spectra[stored[:, 0] == NO_RESULT] = np.nan
    return spectra if np.ndim(rows) else spectra[0]


def _pieces(lake: "Lake", name: str, filters: dict[str, Any]) -> Iterator[Results]:
    """At least one piece, so that even an empty export has its columns."""
    catalog, reader = lake.catalog, lake.reader
    origin = "Measured spectrum" if catalog.manifest.measured else predicted_by(catalog.manifest.stages["ei"])
    spectra = partial(reader.array, "spectra")
    chosen = Filters.parse(filters, [catalog])
    if chosen and name == "rejects":
        raise ScreeningError("Filters choose among compounds, and a reject may be none: export rejects without them.")
    no_compounds = reader.no_compounds()
    yield Results(no_compounds, lambda table: TABLES[table].schema.empty_table(), spectra, origin)
    for number in catalog.committed[TABLES[name].stage or PARSE]:
        compounds = pa.concat_tables([no_compounds, reader.table("compounds", number)], promote_options="default")
        if chosen:
            compounds = compounds.filter(np.isin(compounds["row"], chosen.rows(reader, number)))
        yield Results(compounds, partial(reader.table, partition=number), spectra, origin)
