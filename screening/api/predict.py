"""`screening.predict`: the stages of a run, in this process and in memory."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from screening.api.views import Results, check_table, predicted_by
from screening.lake.schema import Columns
from screening.pipeline.in_process import compute_in_process
from screening.pipeline.job import make_job

if TYPE_CHECKING:
    import pandas as pd


def predict(
    structures: Any,
    *,
    table: str | None = None,
    ei_model: str | Path | None = None,
    derivatize: str | None = None,
    device: str | None = None,
    exact_mass: bool = False,
    structure_column: str | None = None,
    id_column: str | None = None,
    name_column: str | None = None,
) -> "pd.DataFrame":
    """Predict a SMILES or an InChI, or a list or a frame of them, without a cluster or a lake.

    The result has one row for each input, in order, and then one for each derivative. `mz` and `intensity`
    are arrays; where they are missing, `reason` says why. `table` asks for one of a lake's tables instead.
    """
    name = table and check_table(table)
    pieces = predictions(
        structures,
        ei_model=ei_model,
        derivatize=derivatize,
        device=device,
        structure_column=structure_column,
        id_column=id_column,
        name_column=name_column,
    )
    tables = [piece.view(name, exact_mass) if name else _every_row(piece, exact_mass) for piece in pieces]
    return pa.concat_tables(tables, promote_options="default").to_pandas()


def predictions(structures: Any, **settings: Any) -> Iterator[Results]:
    job = make_job(**settings)
    for parsed, spectra, model in compute_in_process(
        [structures] if isinstance(structures, str) else structures, job
    ):
        yield _results(parsed, spectra, predicted_by(model))


def _results(parsed: Columns, ei: Columns, origin: str) -> Results:
    rejects = pa.concat_tables([parsed.tables["rejects"], ei.tables["rejects"]]).sort_by("row")
    return Results(
        parsed.tables["compounds"],
        (ei.tables | {"rejects": rejects}).__getitem__,
        lambda rows: ei.arrays["spectra"][np.searchsorted(ei.rows, rows)],
        origin,
    )


def _every_row(results: Results, exact_mass: bool) -> pa.Table:
    rejects = results.view("rejects")
    unparsed = rejects.filter(~np.isin(rejects["row"], results.compounds["row"]))
    unpredicted = replace(results, table=lambda _: rejects.select(["row", "reason"]))
    parts = [
        results.view("spectra", exact_mass),
        unpredicted.joined("rejects", results.compounds.column_names),
        unparsed.drop_columns("stage"),
    ]
    return pa.concat_tables(parts, promote_options="default").sort_by("row")
