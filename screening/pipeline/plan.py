"""Settle a job with its lake: the settings and the inputs, before any work starts."""

import logging
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from screening.ei.models import MODELS
from screening.errors import ScreeningError
from screening.formats.compounds.recognition import unique_names
from screening.lake.catalog import Catalog
from screening.lake.reader import Reader
from screening.lake.records import FORMAT, MEASURED, PARSE, Manifest
from screening.lake.writer import StagedInput, Writer
from screening.model_folders import Pinned
from screening.pipeline.inputs import DECLARED, label_of, raw_records
from screening.pipeline.job import PARTITION_SIZE, Job
from screening.pipeline.stages.base import Stage
from screening.pipeline.stages.ei import PredictSpectra
from screening.pipeline.stages.measured import DescribeRecords, StoreSpectra
from screening.pipeline.stages.parse import Parse
from screening.version import __version__

log = logging.getLogger("screening")


def plan(writer: Writer, job: Job, sources: list[Any]) -> None:
    """Every input is read and every setting checked before the lake changes."""
    lake = writer.existing()
    started = bool(lake and lake.committed[PARSE])
    manifest = _settled(job, lake) if lake else _new_manifest(job)
    types = {name: kind for batch in (lake.batches if lake else []) for name, kind in batch.columns.items()}
    staged = []
    for source in sources:
        label, records = label_of(source), _consistent(raw_records(source, job), types)
        stored = _stored_records(lake, label) if lake and job.append else None
        staged.append(writer.stage_input(label, records, manifest.partition_size, DECLARED, partial(_unseen, stored)))
    new = _new_inputs(staged, job, lake, started)
    writer.set_manifest(manifest)
    if job.ei_model and job.ei_model not in MODELS.shipped:
        writer.keep_model(manifest.stages["ei"]["digest"], MODELS.files(Path(job.ei_model)))
    for each in new:
        (label,) = unique_names([each.label], [batch.label for batch in writer.catalog().batches])
        writer.add_batch(replace(each, label=label))


def stages_of(lake: Catalog, device: str) -> dict[str, Stage]:
    if lake.manifest.measured:
        return {PARSE: DescribeRecords(), "ei": StoreSpectra()}
    name, digest = (lake.manifest.stages["ei"][field] for field in ("model", "digest"))
    return {PARSE: Parse(), "ei": PredictSpectra(Pinned(lake.kept_model(digest) or name, digest), device)}


def _new_manifest(job: Job) -> Manifest:
    return Manifest(
        FORMAT,
        uuid.uuid4().hex,
        f"screening {__version__}",
        job.partition_size or PARTITION_SIZE,
        {"ei": {"model": MEASURED} if job.measured else MODELS.identity(job.ei_model or "default")},
        job.derivatize,
    )


def _settled(job: Job, lake: Catalog) -> Manifest:
    manifest, stored = lake.manifest, lake.manifest.stages["ei"]

    def refuse(difference: str, remedy: str) -> ScreeningError:
        return ScreeningError(f"{job.out} {difference}: {remedy}, or give --out a new folder.")

    if job.measured != manifest.measured:
        kind, remedy = ("measured", "add --measured") if manifest.measured else ("predicted", "drop --measured")
        raise refuse(f"holds {kind} spectra", remedy)
    if job.partition_size not in (None, manifest.partition_size):
        raise refuse(f"has partitions of {manifest.partition_size} rows", "leave --partition-size out")
    if manifest.derivatize and job.derivatize not in (None, manifest.derivatize):
        raise refuse(f"holds {manifest.derivatize} derivatives", "leave --derivatize out")
    model = job.ei_model or (stored["model"] if stored["model"] in MODELS.shipped else None)
    if model and (wanted := MODELS.identity(model))["digest"] != stored["digest"]:
        raise refuse(
            f"was built with the EI model {stored['model']} ({stored['digest'][:8]}), "
            f"not {wanted['model']} ({wanted['digest'][:8]})",
            "leave --ei-model out" if job.ei_model else f"use {manifest.created_by}",
        )
    return replace(manifest, derivatize=manifest.derivatize or job.derivatize)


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
    earlier = [each for each in lake.partitions if re.fullmatch(rf"{re.escape(label)}(_\d+)?", each.label)]
    return np.sort(np.concatenate([_hashes(Reader(lake).raw_input(each)) for each in earlier])) if earlier else None


def _unseen(stored: np.ndarray | None, records: pa.Table) -> pa.Table:
    if stored is None:
        return records
    hashes = _hashes(records)
    return records.filter(stored.take(stored.searchsorted(hashes), mode="clip") != hashes)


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
