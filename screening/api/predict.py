"""`screening.predict`: the stages of a run, in this process and in memory."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from screening.api.cross_sections.writing import curve_table
from screening.api.export import wanted_curves
from screening.api.views import Results, check_table
from screening.lake.records import PARSE, STAGES
from screening.lake.schema import ARRAYS, TABLES
from screening.pipeline.in_process import Block, compute_in_process
from screening.pipeline.job import STAGE_OF_SETTING, Job, make_job

if TYPE_CHECKING:
    import pandas as pd

# The table that has one stage's results.
MAIN_TABLES = {"ei": "spectra", "cims": "cims", "cross-sections": "cross-sections"}


def predict(
    structures: Any,
    *,
    stages: str | Sequence[str] | None = None,
    table: str | None = None,
    ei_model: str | Path | None = None,
    cims_model: str | Path | None = None,
    cross_sections_model: str | Path | None = None,
    method: str | None = None,
    species: str | Path | list[dict[str, Any]] | None = None,
    derivatize: str | None = None,
    device: str | None = None,
    exact_mass: bool = False,
    curves: str | None = None,
    form: str | None = None,
    rates: bool = False,
    structure_column: str | None = None,
    id_column: str | None = None,
    name_column: str | None = None,
) -> "pd.DataFrame":
    """Predict a SMILES or an InChI, or a list or a frame of them, without a cluster or a lake.

    The result has one row for each input, in order, and then one for each derivative. `mz` and `intensity`
    are arrays; where they are missing, `reason` says why. With `stages`, the rows are those of the first
    stage's table, and each further stage is a column of records. `table` asks for one of a lake's tables
    instead, and `curves` for the `total` or `partial` cross sections.
    """
    settings = {name: value for name, value in locals().items() if name in Job.model_fields}
    wanted = wanted_curves(None, table, {"curves": curves, "form": form, "rates": rates, "merge_into": None})
    job = job_for("cross-sections" if wanted else table, settings)
    blocks = compute_in_process([structures] if isinstance(structures, str) else structures, job)
    if wanted:
        tables = [curve_table(_results(block), wanted) for block in blocks]
    elif table:
        tables = [_results(block).view(check_table(table), exact_mass) for block in blocks]
    else:
        tables = [_every_row(block, shown_stages(job), exact_mass) for block in blocks]
    frame = pa.concat_tables(tables, promote_options="default").to_pandas()
    frame.attrs["models"] = job.model_dump(include=STAGE_OF_SETTING.keys() - {"derivatize"}, exclude_none=True)
    return frame


def job_for(table: str | None, settings: dict[str, Any]) -> Job:
    """Unless the stages are named, only those that the table or a setting speaks of are run; else `ei`."""
    needed = TABLES[check_table(table)].stage if table else None
    spoken_of = [stage for name, stage in STAGE_OF_SETTING.items() if settings.get(name)]
    stages = make_job(stages=settings.get("stages")).stages or spoken_of
    if needed in STAGES:
        stages = [*stages, needed]
    return make_job(None, **settings | {"stages": stages or ["ei"]})


def shown_stages(job: Job) -> list[str]:
    """Without one that is run only for another's sake."""
    return [stage for stage in STAGES if stage in (job.stages or STAGES)]


def predictions(structures: Any, job: Job) -> list[Results]:
    return [_results(block) for block in compute_in_process(structures, job)]


def _results(block: Block) -> Results:
    tables = {name: table.empty() for name, table in TABLES.items()}
    for columns in block.columns.values():
        tables |= columns.tables
    tables["rejects"] = pa.concat_tables(each.tables["rejects"] for each in block.columns.values()).sort_by("row")

    def array(name: str, rows: np.ndarray) -> np.ndarray:
        values = ARRAYS[name].blank(len(rows))
        if columns := block.columns.get(ARRAYS[name].stage):
            found = np.isin(rows, columns.rows)
            values[found] = columns.arrays[name][np.searchsorted(columns.rows, rows[found])]
        return values

    return Results(tables["compounds"], tables.__getitem__, array, block.settings)


def _every_row(block: Block, stages: list[str], exact_mass: bool) -> pa.Table:
    results, (first, *further) = _results(block), stages
    name = MAIN_TABLES[first]
    parts = [results.view(name, exact_mass) if first == "ei" else results.joined(name, results.compounds.column_names)]
    for given, stage in (block.records, PARSE), (results.compounds, first):
        if stage in block.columns:
            rejects = block.columns[stage].tables["rejects"]
            rejected = given.filter(np.isin(given["row"], rejects["row"]))
            parts.append(rejected.append_column("reason", rejects["reason"]))
    table = pa.concat_tables(parts, promote_options="default").sort_by("row")
    for stage in further:
        table = table.append_column(stage, _records(results.table(MAIN_TABLES[stage]), table["row"].to_numpy()))
    return table


def _records(table: pa.Table, rows: np.ndarray) -> pa.Array:
    """Each row's lines of the table, as a list."""
    starts, ends = (np.searchsorted(table["row"].to_numpy(), rows, side) for side in ("left", "right"))
    table = table.drop_columns("row")
    lines = pa.StructArray.from_arrays([column.combine_chunks() for column in table.columns], fields=table.schema)
    return pa.array([lines[start:end] for start, end in zip(starts, ends, strict=True)], pa.list_(lines.type))
