"""SMILES lists, CSV and TSV: how their lines split into cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from screening.formats.compounds import recognition as usual
from screening.formats.compounds.columns import SAMPLE_ROWS, Wanted
from screening.formats.compounds.rows import Row, find_header, structure_weights
from screening.formats.text import broken

_CXSMILES = re.compile(r" \|(?:\$[^$|]*\$|[^\s|$])*+\|(?=\s|$)")  # Labels, between dollar signs, may hold spaces.
_REMARK = re.compile(r"# +[A-Za-z]")

Splitter = Callable[[Iterable[str]], Iterator[Row]]


def split_lines(lines: Iterator[str], wanted: Wanted, source: str, is_table: bool) -> Iterator[Row]:
    """Rows of cells, by the separator under which the first lines make most sense."""
    head = list(map(_uncommented, islice(lines, 5 * SAMPLE_ROWS)))
    sample = [line for line in head if line.strip()][:SAMPLE_ROWS]
    text = "".join(sample)
    # A table of one column has no separator, but may have quotes.
    separators = [mark for mark in "\t,;|" if mark in text or (mark == "\t" and is_table)]
    splitters: list[Splitter] = [partial(separated, mark=mark, source=source) for mark in separators]
    merits = [_merit(sample, mark, wanted) for mark in separators]
    weight, spaced = _spaced_layout(sample, wanted)
    # Spaces also split every list with tabs, so they must do clearly better.
    if not merits or (False, 0.9 * weight, 1.5 * (not is_table)) > max(merits):
        return spaced(chain(head, lines))
    return splitters[merits.index(max(merits))](chain(head, lines))


def _uncommented(line: str) -> str:
    """A header behind "# " counts; any other remark there does not, though it may mention SMILES."""
    if not _REMARK.match(line):
        return line
    words = re.findall(r"\w+", line)
    known = sum(usual.names_structures(word) or usual.is_heading(word) for word in words)
    return line[2:] if 2 * known > len(words) else ""


def _merit(sample: list[str], mark: str, wanted: Wanted) -> tuple[bool, float, float]:
    rows: list[Row] = []
    with suppress(csv.Error):
        rows.extend(csv.reader((line + "\n" for line in sample), delimiter=mark, skipinitialspace=True))
    weight = max(structure_weights(rows), default=0)
    header = find_header(rows, wanted)
    headings = 0 if header is None else len(rows[header])
    return headings > 1 and weight > 0, weight, headings


def separated(lines: Iterable[str], mark: str, source: str) -> Iterator[Row]:
    # Strict, or else a stray quote would swallow the rows below it.
    reader = csv.reader((line.rstrip(" ") + "\n" for line in lines), delimiter=mark, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            if line > 1 or not "".join(row).startswith("sep="):  # Excel's hint
                yield row
            line = reader.line_num + 1
    except csv.Error as error:
        problem = f"a quote is out of place or a value is too long ({error}). Correct the row"
        raise broken(source, line, problem.replace("\t", "tab")) from None


def _spaced_layout(sample: list[str], wanted: Wanted) -> tuple[int, Splitter]:
    """Names may hold spaces, so a line is split only as often as needed, from the structure's end."""
    rows = list(_spaced(sample, -1, str.split))
    first, second = [*structure_weights([row[:2] for row in rows]), 0, 0][:2]
    last = usual.structure_text(row[-1] for row in rows)
    weight = max(first, second, last)
    from_right = last == weight > first
    splits = 2 if second == weight > max(first, last) else 1
    if (header := find_header(rows, wanted)) is not None:
        one_column = all(len(row) == 1 for row in rows[header + 1 :])  # under "Canonical SMILES", say
        splits = 0 if one_column else max(len(rows[header]) - 1, 1)
        weight = max(weight, *structure_weights(rows))
    return weight, partial(_spaced, splits=splits, split=str.rsplit if from_right else str.split)


def _spaced(lines: Iterable[str], splits: int, split: Callable[[str, None, int], list[str]]) -> Iterator[Row]:
    for line in lines:
        if "|" in line:  # the extension of a CXSMILES belongs to the structure
            joined = _CXSMILES.sub(lambda extension: extension[0].replace(" ", "\0"), line)
            yield [cell.replace("\0", " ") for cell in split(joined, None, splits)]
        else:
            yield split(line, None, splits)
