"""Compounds from any source, as a stream of tables."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import pyarrow as pa

from screening.errors import ScreeningError
from screening.formats.compounds.columns import Columns, Wanted
from screening.formats.compounds.delimited import split_lines
from screening.formats.compounds.molfiles import read_sdf
from screening.formats.compounds.recognition import unique_names
from screening.formats.compounds.rows import BATCH_ROWS, read_rows
from screening.formats.sdf import MOLBLOCK_END
from screening.formats.text import FilePath, blocks, extension, label, lines, open_bytes

CompoundSource = FilePath | Iterable[Any]

_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".tar", ".xz", ".json", ".jsonl", ".mol2", ".cdx")


def read_compounds(
    source: CompoundSource,
    structure_column: str | None = None,
    id_column: str | None = None,
    name_column: str | None = None,
) -> Iterator[pa.Table]:
    """Stream compounds as tables of one schema: id, name and input (text or null), then the user's columns.

    `source` is a path, "-" for standard input, structures in a list or series, a frame, or an iterable of
    frames. `input` is SMILES, InChI or a molblock, unparsed. Columns are chosen by name or by number from 1.
    A source without compounds raises ScreeningError.
    """
    wanted = Wanted(structure_column, id_column, name_column)
    if isinstance(source, str | os.PathLike):
        name, tables = label(source), _read_file(source, wanted)
    elif isinstance(source, pa.Table):  # Without loading pandas.
        name, tables = "The input", _read_typed([source], wanted, "The input")
    else:
        from screening.formats.compounds.frames import memory_tables

        name = "The input"
        tables = _read_typed(memory_tables(source), wanted, name)
    found = False
    for table in filter(len, tables):
        found = True
        yield table
    if not found:
        raise ScreeningError(f"{name} holds no compounds. Give one SMILES or InChI a row.")


def _read_file(path: FilePath, wanted: Wanted) -> Iterator[pa.Table]:
    source, kind = label(path), extension(path)
    with open_bytes(path) as stream:
        if kind in _UNREAD:
            raise ScreeningError(f"{source}: {kind} files are not read. Give CSV, .xlsx, Parquet, SDF or SMILES.")
        if kind in (".parquet", ".pq"):
            yield from _read_typed(_parquet_tables(stream, source), wanted, source)
        elif kind in (".xlsx", ".xlsm"):
            from screening.formats.compounds.excel import workbook_rows

            yield from read_rows(workbook_rows(stream, wanted, source), wanted, source)
        else:
            rest = blocks(stream, source)
            head = next(rest, "")
            text, is_table = chain([head], rest), kind in (".csv", ".tsv")
            if kind in (".sdf", ".sd", ".mol") or (not is_table and MOLBLOCK_END.search(head)):
                yield from read_sdf(text, path, wanted)
            else:
                yield from read_rows(split_lines(lines(text), wanted, source, is_table), wanted, source)


def _parquet_tables(stream: IO[bytes], source: str) -> Iterator[pa.Table]:
    import pyarrow.parquet as pq

    try:
        for batch in pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False).iter_batches(BATCH_ROWS):
            yield pa.Table.from_batches([batch])
    except pa.ArrowInvalid:
        raise ScreeningError(f"{source} is not a sound Parquet file. Write or copy it again.") from None


def _read_typed(tables: Iterable[pa.Table], wanted: Wanted, source: str) -> Iterator[pa.Table]:
    """Tables whose columns have names and types, which the first of them fixes."""
    columns = schema = names = None
    for table in filter(len, tables):
        table = table.rename_columns(unique_names(table.column_names))
        table = table.cast(pa.schema([(field.name, _plain(field.type)) for field in table.schema]))
        columns = columns or Columns.choose(table, wanted, source)
        names = names or table.column_names
        if set(names) != set(table.column_names):
            raise ScreeningError(f"{source} has frames with different columns. Give all the same columns.")
        for start in range(0, len(table), BATCH_ROWS):
            # Users line results up with a frame's rows, so an empty one must stay, as a reject.
            result = columns.apply(table.select(names).slice(start, BATCH_ROWS), keep_empty=True)
            schema = schema or result.schema
            try:
                result = result.cast(schema)
            except pa.ArrowException as error:
                raise ScreeningError(
                    f"{source} has a column that changes type between frames ({error}). Give it one dtype."
                ) from None
            yield result


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    return pa.string() if kind in (pa.null(), pa.large_string(), pa.string_view()) else kind
