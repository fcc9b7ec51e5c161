"""SD files as tables: the molblock, the title and the data fields."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa

from screening.errors import ScreeningError
from screening.formats.compounds.columns import Columns, Wanted, named_structure_columns
from screening.formats.compounds.recognition import unique_names
from screening.formats.compounds.rows import MAX_COLUMNS
from screening.formats.sdf import SdfRecord, sdf_records
from screening.formats.text import STDIN, FilePath, blocks, label, open_bytes
from screening.object_storage import is_url

BATCH_RECORDS = 2048


def read_sdf(text: Iterable[str], path: FilePath, wanted: Wanted) -> Iterator[pa.Table]:
    """A field may first appear in the last record, so a first pass collects their names."""
    if is_url(path) or (path != STDIN and Path(path).expanduser().is_file()):
        yield from _read_twice(path, wanted, label(path))
        return
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as copy:  # a pipe can be read only once
        copy.writelines(text)
        copy.flush()
        yield from _read_twice(copy.name, wanted, label(path))


def _read_twice(path: FilePath, wanted: Wanted, source: str) -> Iterator[pa.Table]:
    fields = list(dict.fromkeys(name for record in _records(path, source) for name, _ in record.fields()))
    if len(fields) > MAX_COLUMNS:
        raise ScreeningError(f"{source} has over {MAX_COLUMNS:,} different fields. Remove those not needed.")
    *names, molblock, title = unique_names([*fields, "molblock", "title"])
    schema = pa.schema([(name, pa.string()) for name in (*names, molblock, title)])
    chosen = Columns.choose(schema.empty_table(), wanted._replace(structure=wanted.structure or molblock), source)
    fallbacks = [] if wanted.structure else named_structure_columns(names)
    name = None if chosen.name == title and not chosen.id else chosen.name
    columns = Columns(chosen.structures + fallbacks, chosen.id or title, name)
    unused = [] if molblock in columns.structures else [molblock]

    renamed = dict(zip(fields, names, strict=True))
    records = _records(path, source)
    while batch := list(islice(records, BATCH_RECORDS)):
        rows = []
        for record in batch:
            # An empty drawing stays as the input, to be rejected, unless a field gives the structure.
            row = {renamed[field]: value for field, value in record.fields() if value}
            drawn = record.has_atoms or not any(column in row for column in fallbacks)
            rows.append(row | {molblock: record.molblock if drawn else None, title: record.title or None})
        yield columns.apply(pa.Table.from_pylist(rows, schema).drop_columns(unused))


def _records(path: FilePath, source: str) -> Iterator[SdfRecord]:
    with open_bytes(path) as stream:
        yield from sdf_records(blocks(stream, source), source)
