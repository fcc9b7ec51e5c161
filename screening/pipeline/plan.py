"""Settle a job with its lake: the settings and the inputs, before any work starts."""

import logging
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from screening.errors import ScreeningError
from screening.formats.compounds.recognition import unique_names
from screening.lake.catalog import Catalog
from screening.lake.reader import Reader
from screening.lake.records import FORMAT, PARSE, Batch, Manifest
from screening.lake.writer import StagedInput, Writer
from screening.pipeline.inputs import DECLARED, label_of, raw_records
from screening.pipeline.job import PARTITION_SIZE, Job
from screening.pipeline.settings import FAMILIES, refusal, settled
from screening.version import __version__

log = logging.getLogger("screening")


def plan(writer: Writer, job: Job, sources: list[Any]) -> None:
    """Every input is read and every setting checked before the lake changes."""
    lake = writer.existing()
    started = bool(lake and lake.committed[PARSE])
    manifest = _settled(job, lake.manifest) if lake else _new_manifest(job)
    types = {name: kind for batch in (lake.batches if lake else []) for name, kind in batch.columns.items()}
    staged, repeats = [], Counter[str]()
    for source in sources:
        label, records = label_of(source), _consistent(raw_records(source, job), types)
        unseen = partial(_unseen, _stored_records(lake, label) if lake and job.append else None, repeats, label)
        staged.append(writer.stage_input(label, records, manifest.partition_size, DECLARED, unseen))
    new = _new_inputs(staged, job, lake, started)
    writer.set_manifest(manifest)
    for stage, family in FAMILIES.items():
        if (model := job.model(stage)) and model not in family.shipped:
            writer.keep_model(manifest.stages[stage]["digest"], family.files(family.folder(model)))
    for each in new:
        if count := repeats[each.label]:
            log.warning(
                "%s repeats %s rows of an earlier input of that name: they are not added again.",
                each.label,
                f"{count:,}",
            )
        namesakes = len(_batches_named(writer.catalog(), each.label))
        # No file's name has a slash, so a second x is not taken for a file x_2.
        writer.add_batch(replace(each, label=f"{each.label}/{namesakes + 1}") if namesakes else each)


def _batches_named(lake: Catalog, label: str) -> list[Batch]:
    return [each for each in lake.batches if each.derived_from is None and each.label.partition("/")[0] == label]


def _new_manifest(job: Job) -> Manifest:
    size = job.partition_size or PARTITION_SIZE
    return Manifest(FORMAT, uuid.uuid4().hex, f"screening {__version__}", size, settled(job, {}), job.derivatize)


def _settled(job: Job, manifest: Manifest) -> Manifest:
    stages = settled(job, manifest.stages, manifest.created_by)
    if job.partition_size not in (None, manifest.partition_size):
        raise refusal(job, f"has partitions of {manifest.partition_size} rows", "leave --partition-size out")
    if manifest.derivatize and job.derivatize not in (None, manifest.derivatize):
        raise refusal(job, f"holds {manifest.derivatize} derivatives", "leave --derivatize out")
    return replace(manifest, stages=stages, derivatize=manifest.derivatize or job.derivatize)


def _new_inputs(staged: list[StagedInput], job: Job, lake: Catalog | None, started: bool) -> list[StagedInput]:
    distinct: dict[str, StagedInput] = {}
    for each in staged:
        if (first := distinct.setdefault(each.digest, each)) is not each:
            log.warning("%s has the same records as %s, so they are stored once.", each.label, first.label)
    known = {batch.digest: batch.label for batch in lake.batches} if lake else {}
    new = [each for digest, each in distinct.items() if digest not in known]
    # A first run that was killed while recording its inputs has only some of them, and no results.
    still_starting = known.keys() <= distinct.keys() and not started
    if new and not job.append and not still_starting:
        cause = "has changed since it was read into" if new[0].label in known.values() else "is not in"
        raise ScreeningError(
            f"The input {new[0].label} {cause} {job.out}: add its new rows with --append, or give --out a new folder."
        )
    return new


def _stored_records(lake: Catalog, label: str) -> np.ndarray | None:
    """The sorted hashes of what earlier inputs of this name brought, since users append a list that has grown."""
    earlier = [lake.partitions[number] for batch in _batches_named(lake, label) for number in batch.partitions]
    return np.sort(np.concatenate([_hashes(Reader(lake).raw_input(each)) for each in earlier])) if earlier else None


def _unseen(stored: np.ndarray | None, repeats: Counter[str], label: str, records: pa.Table) -> pa.Table:
    if stored is None:
        return records
    hashes = _hashes(records)
    unseen = records.filter(stored.take(stored.searchsorted(hashes), mode="clip") != hashes)
    repeats[label] += len(records) - len(unseen)
    return unseen


def _hashes(records: pa.Table) -> np.ndarray:
    filled = ({name: value for name, value in record.items() if value is not None} for record in records.to_pylist())
    return np.array([hash(repr(record)) for record in filled], np.int64)


def _consistent(tables: Iterable[pa.Table], types: dict[str, str]) -> Iterator[pa.Table]:
    """One name has one type in the whole lake, or plain readers could not open the table."""
    for table in tables:
        names = []
        for field in table.schema:
            name = field.name
            while types.setdefault(name, str(field.type)) != str(field.type):
                name += "_"
            names.append(name)
        yield table.rename_columns(unique_names(names))
