"""Take results out of a lake, a partition at a time."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from screening.api.cross_sections.writing import Wanted, curve_table, write_curves
from screening.api.filters import Filters
from screening.api.views import Results, check_table, write_results
from screening.chem.formulas import BASE_PEAK, NO_RESULT
from screening.errors import ScreeningError
from screening.lake.records import PARSE
from screening.lake.schema import TABLES
from screening.threads import overlapped

if TYPE_CHECKING:
    import pandas as pd

    from screening.api.lake import Lake


def export(
    lake: "Lake",
    out: str | Path,
    table: str | None,
    exact_mass: bool,
    overwrite: bool,
    curves: dict[str, Any],
    filters: dict[str, Any],
) -> int:
    if exact_mass and lake.catalog.manifest.measured:
        raise ScreeningError("Measured spectra are stored at unit mass: export them without --exact-mass.")
    if wanted := wanted_curves(out, table, curves):
        return write_curves(_pieces(lake, "cross-sections", filters), out, wanted, overwrite)
    return write_results(_pieces(lake, check_table(table or "spectra"), filters), out, table, exact_mass, overwrite)


def wanted_curves(out: str | Path | None, table: str | None, curves: dict[str, Any]) -> Wanted | None:
    """None unless an option or the extension asks for cross-section curves."""
    wanted = Wanted.of(out, **curves)
    if wanted and table and check_table(table) != "cross-sections":
        raise ScreeningError(f"Curves and the {table} table cannot share a file: write a table to .csv or .parquet.")
    return wanted


def read_table(lake: "Lake", name: str, **filters: Any) -> "pd.DataFrame":
    name = check_table(name)
    return pa.concat_tables(overlapped(lambda piece: piece.view(name), _pieces(lake, name, filters))).to_pandas()


def read_curves(lake: "Lake", curves: dict[str, Any], filters: dict[str, Any]) -> "pd.DataFrame":
    wanted = Wanted.of(None, merge_into=None, **curves)
    assert wanted
    return pa.concat_tables(curve_table(each, wanted) for each in _pieces(lake, "cross-sections", filters)).to_pandas()


def results_of(lake: "Lake", compounds: pa.Table) -> Results:
    """For a few compounds, in row order, of any partitions."""
    catalog, rows = lake.catalog, compounds["row"].to_numpy()

    def table(name: str) -> pa.Table:
        done = catalog.committed.get(TABLES[name].stage or PARSE, [])
        return lake.reader.take(name, rows[np.isin(rows // catalog.manifest.partition_size, done)])

    return Results(compounds, cache(table), lake.reader.array, catalog.manifest.stages)


def read_spectra(lake: "Lake", rows: ArrayLike | None) -> NDArray[np.float32]:
    lake.require("ei")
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
    catalog, reader, stage = lake.catalog, lake.reader, TABLES[name].stage or PARSE
    lake.require(stage)
    chosen = Filters.parse(filters, [catalog])
    if chosen and name == "rejects":
        raise ScreeningError("Filters choose among compounds, and a reject may be none: export rejects without them.")
    no_compounds, settings = reader.no_compounds(), catalog.manifest.stages
    yield Results(no_compounds, lambda table: TABLES[table].empty(), reader.array, settings)
    for number in catalog.committed[stage]:
        compounds = pa.concat_tables([no_compounds, reader.table("compounds", number)], promote_options="default")
        if chosen:
            compounds = compounds.filter(np.isin(compounds["row"], chosen.rows(reader, number)))
        yield Results(compounds, cache(partial(reader.results, partition=number)), reader.array, settings)
