"""`screening.predict`: the stages of a run, in this process and in memory."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from screening.api.views import Results, check_table, predicted_by
from screening.pipeline.in_process import Block, compute_in_process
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
    job = make_job(
        ei_model=ei_model,
        derivatize=derivatize,
        device=device,
        structure_column=structure_column,
        id_column=id_column,
        name_column=name_column,
    )
    blocks = compute_in_process([structures] if isinstance(structures, str) else structures, job)
    tables = [_results(block).view(name, exact_mass) if name else _every_row(block, exact_mass) for block in blocks]
    return pa.concat_tables(tables, promote_options="default").to_pandas()


def predictions(structures: Any, **settings: Any) -> list[Results]:
    return [_results(block) for block in compute_in_process(structures, make_job(**settings))]


def _results(block: Block) -> Results:
    rejects = pa.concat_tables([block.parsed.tables["rejects"], block.ei.tables["rejects"]]).sort_by("row")
    return Results(
        block.parsed.tables["compounds"],
        (block.ei.tables | {"rejects": rejects}).__getitem__,
        lambda rows: block.ei.arrays["spectra"][np.searchsorted(block.ei.rows, rows)],
        predicted_by(block.model),
    )


def _every_row(block: Block, exact_mass: bool) -> pa.Table:
    results = _results(block)
    parts = [results.view("spectra", exact_mass)]
    for given, stage in (block.records, block.parsed), (results.compounds, block.ei):
        rejects = stage.tables["rejects"]
        parts.append(given.filter(np.isin(given["row"], rejects["row"])).append_column("reason", rejects["reason"]))
    return pa.concat_tables(parts, promote_options="default").sort_by("row")
