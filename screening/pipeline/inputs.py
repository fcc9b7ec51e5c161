"""Users' inputs as streams of raw records, with the lake's column names."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from screening.errors import ScreeningError
from screening.formats.compounds import read_compounds
from screening.formats.compounds.recognition import unique_names
from screening.formats.spectra import not_ei, read_spectra
from screening.formats.spectra.fields import column_for, retention_index
from screening.formats.text import COMPRESSIONS
from screening.lake.schema import MEASUREMENT, TABLES
from screening.object_storage import is_url
from screening.pipeline.job import Job

DECLARED = [*TABLES["compounds"].schema.names, *MEASUREMENT]
# Names that a user's column would share with ours in some export or hit table.
_RESERVED = {*DECLARED, *(name for table in TABLES.values() for name in table.schema.names)}
_RESERVED |= {"query", "rank", "score", "intensity", "peaks", "cims", "cross-sections"}
_STRUCTURES = ("smiles", "inchi", "molblock")
_FILE_NAME = re.compile(r"\.([a-z]{3,}|gz|bz2|sd|pq|CSV|TSV|TXT|SMI|SDF|XLSX|MSP)$|^-$")


def as_sources(inputs: Any) -> list[Any]:
    """A list of files is several inputs; a list of structures, like a frame, is one."""
    if isinstance(inputs, list | tuple) and (not inputs or _is_source(inputs[0])):
        return list(inputs)
    return [inputs]


def _is_source(item: Any) -> bool:
    if isinstance(item, str):
        return is_url(item) or bool(_FILE_NAME.search(item)) or ("." in item and os.path.exists(item))  # noqa: PTH110
    return isinstance(item, os.PathLike) or hasattr(item, "columns")


def label_of(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        return "list"
    file = Path(source)
    return "stdin" if source == "-" else Path(file.stem if file.suffix.lower() in COMPRESSIONS else file).stem


def raw_records(source: Any, job: Job) -> Iterator[pa.Table]:
    if job.measured:
        if not isinstance(source, str | os.PathLike):
            raise ScreeningError("Measured spectra are read from files: give their paths.")
        yield from _measurements(source)
        return
    if hasattr(source, "to_delayed"):
        source = (part.compute() for part in source.partitions)
    for table in read_compounds(source, job.structure_column, job.id_column, job.name_column):
        own = table.drop_columns(["id", "name", "input"])
        declared = {name: table[name] for name in ("id", "name", "input")}
        for name in own.column_names:
            if column_for(name) == "retention_index":
                declared.setdefault("retention_index", _numbers(own[name], retention_index))
        yield _side_by_side(declared, own)


def _measurements(source: Any) -> Iterator[pa.Table]:
    for spectra in read_spectra(source):
        fields = spectra.fields
        declared = {
            **{name: fields[name] for name in ("id", "name", "inchikey", "formula")},
            "retention_index": _numbers(fields["retention_index"], retention_index),
            "exact_mass": _numbers(fields["exact_mass"], _plain_number),
            "input": pc.coalesce(*(fields[name] for name in _STRUCTURES if name in fields.column_names)),
            "peak_mz": pa.ListArray.from_arrays(spectra.start, spectra.mz),
            "peak_intensity": pa.ListArray.from_arrays(spectra.start, spectra.intensity),
            "unusable": pa.array(not_ei(spectra), pa.string()),
        }
        used = {*declared, *_STRUCTURES, "source", "line"}
        own = [name for name in fields.column_names if name not in used and fields[name].null_count < len(fields)]
        yield _side_by_side(declared, fields.select(own))


def _side_by_side(declared: dict[str, pa.Array], own: pa.Table) -> pa.Table:
    names = [f"input_{name}" if name.lower() in _RESERVED else name for name in own.column_names]
    return pa.table(declared | dict(zip(unique_names(names), own.columns, strict=True)))


def _numbers(column: pa.ChunkedArray, read: Callable[[str], str | None]) -> pa.Array:
    return pa.array([None if cell is None else read(str(cell)) for cell in column.to_pylist()], pa.string()).cast("f8")


def _plain_number(text: str) -> str | None:
    return text if re.fullmatch(r"\d+(\.\d+)?", text, re.ASCII) else None
