"""Tables out: CSV, TSV, Parquet and JSON lines."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from screening.formats.arrays import text_array
from screening.formats.output import Target, format_of, output
from screening.formats.strings import TEXT, characters, concatenated, null_where, without_nan
from screening.threads import overlapped

BATCH_ROWS = 1 << 16

_FORMULA_START = r"^\s*[-+=@]"
_HARMLESS = r"^[-+](\d*[.,]?\d*([eE][-+]?\d+)?|[-+]*)$"


def write_table(
    tables: Iterable[pa.Table], target: Target, *, overwrite: bool = False, format: str | None = None
) -> int:
    """Stream tables of one schema to a file, in the format of its extension. Returns the number of rows."""
    write = _WRITERS[format_of(target, _WRITERS, format)]
    rows = 0

    def counted() -> Iterator[pa.Table]:
        nonlocal rows
        schema = None
        for table in tables:
            schema = schema or table.schema
            rows += len(table)
            yield table.select(schema.names).cast(schema) if table.schema != schema else table

    with output(target, overwrite) as stream:
        write(counted(), stream)
    return rows


def _write_delimited(tables: Iterator[pa.Table], stream: IO[bytes], separator: str) -> None:
    def lines(batch: pa.RecordBatch) -> pa.Array:
        *cells, last = map(_cells, batch.columns)
        return concatenated(*cells, concatenated(last, "\n", nulls="replace"), between=separator, nulls="replace")

    if (first := next(tables, None)) is not None:
        stream.write((separator.join(_cells(text_array(first.column_names)).to_pylist()) + "\n").encode())
        batches = (batch for table in chain([first], tables) for batch in table.to_batches(BATCH_ROWS))
        for text in overlapped(lines, filter(len, batches)):
            stream.write(characters(text))


def _cells(column: pa.Array) -> pa.Array:
    """Values repeat in long tables, and finding that out costs a tenth of spelling them."""
    try:
        encoded = column.dictionary_encode()
    except pa.ArrowNotImplementedError:
        return _spelt(column)
    return _spelt(encoded.dictionary).take(encoded.indices)


def _spelt(column: pa.Array) -> pa.Array:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return without_nan(column).cast(TEXT)
    try:
        text = column.cast(TEXT)
    except pa.ArrowException:  # lists and the like
        text = text_array([None if value is None else _json(value) for value in column.to_pylist()]).cast(TEXT)
    # A leading apostrophe keeps a spreadsheet from running the cell. No SMILES starts with these signs.
    if pc.any(risky := pc.match_substring_regex(text, _FORMULA_START)).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(risky, concatenated("'", text), text)
    if pc.any(special := pc.match_substring_regex(text, '[,;"\t\r\n]')).as_py():
        text = pc.if_else(special, concatenated('"', pc.replace_substring(text, '"', '""'), '"'), text)
    return text


def _write_parquet(tables: Iterator[pa.Table], stream: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    first = next(tables, pa.table({}))
    with pq.ParquetWriter(stream, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _write_json_lines(tables: Iterator[pa.Table], stream: IO[bytes]) -> None:
    for table in tables:
        for batch in table.to_batches(BATCH_ROWS):
            rows = pa.record_batch(list(map(_json_numbers, batch.columns)), names=table.column_names).to_pylist()
            stream.write("".join(_json(row) + "\n" for row in rows).encode())


def _json_numbers(column: pa.Array) -> pa.Array:
    """JSON has no NaN or infinity; through text, a 32-bit 0.1 stays 0.1."""
    if not pa.types.is_floating(column.type):
        return column
    return null_where(pc.invert(pc.is_finite(column)), column).cast(TEXT).cast(pa.float64())


_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_WRITERS: dict[str, Callable[[Iterator[pa.Table], IO[bytes]], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
}
TABLE_FORMATS = tuple(_WRITERS)
