"""Rows of text cells, from a text file or a worksheet, as tables: the header is found, or there is none."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc

from screening.errors import ScreeningError
from screening.formats.compounds import recognition as usual
from screening.formats.compounds.columns import SAMPLE_ROWS, Columns, Wanted, refuse_formulas
from screening.formats.strings import null_where
from screening.formats.text import excerpt, letters

BATCH_ROWS = 8192
MAX_COLUMNS = 16_384

Row = Sequence[str]


def find_header(sample: Sequence[Row], wanted: Wanted) -> int | None:
    """The index of the header among the first rows. Only known words make one, so that a first row with a
    mistyped structure is not lost as a header."""
    asked = {letters(name) for name in wanted if name and not name.isdecimal()}
    plain = {*usual.SMILES_NAMES, *usual.INCHI_NAMES, *asked}
    columns = _columns(sample)
    first_structure = [
        next((index for index, cell in enumerate(cells) if usual.looks_like_structure(cell)), len(sample))
        for cells in columns
    ]
    above_all = min(first_structure, default=0)
    candidates = []
    for cells, first in zip(columns, first_structure, strict=True):
        # Headings such as CCS look like structures, but the column of real ones starts below the header.
        has_structures = usual.mostly_structures(cells[first:])
        for index, cell in enumerate(cells[: first if has_structures else above_all]):
            plainly = letters(cell) in plain
            if plainly or usual.names_structures(cell) or usual.is_heading(cell):
                candidates.append((has_structures, plainly, index if has_structures else -index))
    return abs(max(candidates)[-1]) if candidates else None


def structure_weights(sample: Sequence[Row]) -> list[int]:
    """For each column, how much of its text spells structures."""
    return [usual.structure_text(cells) for cells in _columns(sample)]


def _columns(sample: Sequence[Row]) -> list[tuple[str, ...]]:
    return list(islice(zip_longest(*sample, fillvalue=""), MAX_COLUMNS))


def sample_rows(rows: Iterator[Row]) -> list[Row]:
    return list(islice((row for row in rows if "".join(row).strip()), SAMPLE_ROWS))


def read_rows(rows: Iterator[Row], wanted: Wanted, source: str) -> Iterator[pa.Table]:
    sample = sample_rows(rows)
    header = find_header(sample, wanted)
    names: list[str] = []
    if header is not None:
        names, sample = list(sample[header]), sample[header + 1 :]
    sample = _without_comments(sample)
    if not sample:
        return
    if len(names) == 1 and max(map(_width, sample)) == 2:
        names.append("id")
    width = max(map(_width, sample)) if header is None else max(_width(names), 1)
    if width > MAX_COLUMNS:
        raise ScreeningError(f"{source} has over {MAX_COLUMNS:,} columns. Give one compound a row.")
    if header is None:
        words = " ".join(sample[0]).split()
        if len(sample) == 1 and len(words) > 2 and all(map(usual.looks_like_structure, words)):
            raise ScreeningError(f"{source} has all its structures on one line. Give one a line.")
        width = max(width, 2)  # ids may start further down
    elif len(names) > width:  # columns with an empty heading
        width = min(len(names), max(width, *map(_width, sample)))
    names = usual.unique_names((names + [""] * width)[:width])

    first = _table(sample, names, source)
    if header is None:
        columns = _headless_columns(first, structure_weights(sample), wanted, source)
    else:
        columns = Columns.choose(first, wanted, source)
    rows = map(tuple, chain(sample, rows))  # the garbage collector soon stops visiting tuples of text
    while batch := list(islice(rows, BATCH_ROWS)):
        yield columns.apply(_table(batch, names, source))


def _headless_columns(sample: pa.Table, weights: list[int], wanted: Wanted, source: str) -> Columns:
    """The column that is most like structures; of the others, the first is the id and the next the name."""
    names = sample.column_names
    if not wanted.structure and (any(weights) or sample[1].null_count == len(sample) or source.endswith(".smi")):
        wanted = wanted._replace(structure=names[weights.index(max(weights))])
        refuse_formulas(sample[wanted.structure], source)
    columns = Columns.choose(sample, wanted, source)
    filled_first = sorted(names, key=lambda name: sample[name].null_count == len(sample))
    free = (name for name in filled_first if name not in (*columns.structures, columns.id, columns.name))
    id_, name = columns.id or next(free, None), columns.name
    if not name and (name := next(free, None)) and not _has_words(sample[name]):
        name = None
    return replace(columns, id=id_, name=name)


def _has_words(column: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, r"\pL\pL")).as_py())


def _width(row: Row) -> int:
    return max((position for position, cell in enumerate(row, 1) if cell.strip()), default=0)


def _without_comments(rows: Iterable[Row]) -> list[Row]:
    # An id may start with "#" too, but then a structure follows it.
    return [
        row
        for row in rows
        if not (row and row[0].startswith("#"))
        or (row[0].strip("# ") and any(map(usual.looks_like_structure, row[1:])))
        or row[0][1:2].isdigit()
        or row[0] == "#N/A"
    ]


def _table(rows: Sequence[Row], names: list[str], source: str) -> pa.Table:
    rows = _without_comments(rows)
    widths = set(map(len, rows))
    width = max(widths, default=0)
    if width > len(names):
        for row in rows:
            if "".join(row[len(names) :]).strip():
                raise ScreeningError(
                    f"{source} has {len(names)} columns, but the row {excerpt(' | '.join(row))} has "
                    f"{_width(row)}. Name every column in a header, and quote values that hold the separator."
                )
    width = min(width, len(names))
    if len(widths) > 1:
        rows = [(*row, *[""] * (width - len(row))) for row in rows]
    texts = [pa.array(list(map(itemgetter(index), rows)), pa.string()) for index in range(width)]
    texts = [null_where(pc.equal(text, ""), text) for text in map(pc.utf8_rtrim_whitespace, texts)]
    return pa.table(texts + [pa.nulls(len(rows), pa.string())] * (len(names) - width), names=names)
