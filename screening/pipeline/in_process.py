"""The stages without a cluster, a lake or a subprocess, for a few molecules."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from screening.lake.catalog import Partition
from screening.lake.records import DERIVATIVE_STAGES, PARSE
from screening.lake.schema import Columns
from screening.pipeline.addresses import addressed
from screening.pipeline.derivation import Derive
from screening.pipeline.inputs import label_of, raw_records
from screening.pipeline.job import Job
from screening.pipeline.settings import Settings, settled, stages_of
from screening.pipeline.stages.base import BLOCK_ROWS, Stage, with_ions
from screening.pipeline.stages.ei import PredictSpectra


class Block(NamedTuple):
    records: pa.Table
    columns: dict[str, Columns]  # By stage.
    settings: Settings


def compute_in_process(source: Any, job: Job) -> Iterator[Block]:
    settings = settled(job, {})
    stages = stages_of(settings, job.model)
    if isinstance(ei := stages.get("ei"), PredictSpectra):
        stages["ei"] = replace(ei, device=job.device or "cpu")
    derivatives: list[pa.Table] = []
    first_row, structures = 0, []
    for tables, names in (raw_records(source, job), stages), (derivatives, DERIVATIVE_STAGES):
        for table in tables:
            for start in range(0, len(table), BLOCK_ROWS):
                block = table[start : start + BLOCK_ROWS]
                records = addressed(block, Partition(0, first_row, len(block), 0, label_of(source), first_row))
                first_row += len(block)
                columns = _computed([stages[name] for name in names], records)
                if job.derivatize and tables is not derivatives:
                    derivatives.append(Derive(job.derivatize).compute(columns[PARSE].tables["compounds"]))
                structures.append(columns[PARSE].tables["compounds"]["smiles"])
                yield Block(records, columns, settings)
    if job.species and "cross-sections" in settings:
        from screening.cross_sections.species import warn_of_unused

        warn_of_unused(settings["cross-sections"]["species"], (each.to_pylist() for each in structures))


def _computed(stages: list[Stage], records: pa.Table) -> dict[str, Columns]:
    parse, *others = stages
    columns = {PARSE: parse.compute(records)}
    compounds = columns[PARSE].tables["compounds"].select(["row", "id", "input", "smiles"])
    for stage in others:
        rows = with_ions(compounds, columns["ei"].tables["ions"]) if stage.reads_ions else compounds
        columns[stage.name] = Columns.concat(stage.name, [stage.compute(rows)] if len(rows) else [])
    return columns
