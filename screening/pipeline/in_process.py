"""The stages without a cluster, a lake or a subprocess, for a few molecules."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from screening.ei.models import MODELS
from screening.lake.catalog import Partition
from screening.lake.schema import Columns
from screening.model_folders import Pinned
from screening.pipeline.addresses import addressed
from screening.pipeline.derivation import Derive
from screening.pipeline.inputs import label_of, raw_records
from screening.pipeline.job import Job
from screening.pipeline.stages.base import BLOCK_ROWS
from screening.pipeline.stages.ei import PredictSpectra
from screening.pipeline.stages.parse import Parse


class Block(NamedTuple):
    records: pa.Table
    parsed: Columns
    ei: Columns
    model: dict[str, str]


def compute_in_process(source: Any, job: Job) -> Iterator[Block]:
    name = job.ei_model or "default"
    model = MODELS.identity(name)
    parse, predict = Parse(), PredictSpectra(Pinned(name, model["digest"]), job.device)
    derivatives: list[pa.Table] = []
    first_row = 0
    for tables in raw_records(source, job), derivatives:
        for table in tables:
            for start in range(0, len(table), BLOCK_ROWS):
                block = table[start : start + BLOCK_ROWS]
                place = Partition(0, first_row, len(block), 0, label_of(source), first_row)
                first_row += len(block)
                records = addressed(block, place)
                parsed = parse.compute(records)
                compounds = parsed.tables["compounds"]
                if job.derivatize and tables is not derivatives:
                    derivatives.append(Derive(job.derivatize).compute(compounds))
                ei = predict.compute(compounds) if len(compounds) else Columns.none(predict.name)
                yield Block(records, parsed, ei, model)
