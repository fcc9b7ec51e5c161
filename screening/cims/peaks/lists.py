"""Peak lists: tables of m/z, of labels or of both, in files, text or memory."""

import csv
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import IO, Any

from screening.cims.peaks.labels import read_label
from screening.cims.peaks.rows import SAMPLE_ROWS, Peak, Row, heads_a_spectrum, is_peak, peak_of, peaks_of_rows
from screening.errors import ScreeningError
from screening.formats.text import FilePath, blocks, extension, label, lines, open_bytes

MOST_PEAKS = 1_000_000
_FILE_NAME = re.compile(r".*\.[a-z]{2,}|-", re.IGNORECASE)


def read_peaks(given: Any) -> list[Peak]:
    """From a file, text, a number, a frame, or a list of these."""
    peaks = list(islice(_peaks(given), MOST_PEAKS + 1))
    if len(peaks) > MOST_PEAKS:
        raise ScreeningError(f"There are over {MOST_PEAKS:,} peaks. Give a list of centroids, not a profile spectrum.")
    return peaks


def parse_peaks(text: str) -> list[Peak]:
    """From text alone, which is never taken for the name of a file."""
    single = peak_of(text, text)
    if single.label or single.mz > 0 or not re.search(r"[\s,;]", text.strip()):
        return [single]
    return list(_of_lines(iter(text.splitlines()), "The text"))


def _of_stream(stream: IO[bytes], source: str) -> Iterator[Peak]:
    """The format follows the extension of `source`."""
    if extension(source) in (".xlsx", ".xlsm"):
        from screening.formats.compounds.columns import Wanted
        from screening.formats.compounds.excel import workbook_rows

        return peaks_of_rows(workbook_rows(stream, Wanted(), source), source)
    if extension(source) == ".parquet":
        import pyarrow.parquet as pq

        return _of_frame(pq.read_table(stream).to_pandas(), source)
    # Igor writes the system's encoding, and a stray byte in a comment does no harm to the peaks.
    return _of_lines(lines(blocks(stream, source, errors="replace")), source)


def _peaks(given: Any) -> Iterator[Peak]:
    if isinstance(given, Peak):
        yield given
    elif isinstance(given, Real):
        yield peak_of(str(given), "")
    elif isinstance(given, os.PathLike) or (isinstance(given, str) and _names_a_file(given)):
        yield from _of_file(given)
    elif isinstance(given, str):
        yield from parse_peaks(given)
    elif hasattr(given, "columns"):
        yield from _of_frame(given.to_pandas() if hasattr(given, "to_pandas") else given, "The frame")
    elif getattr(given, "ndim", 1) == 2:
        yield from peaks_of_rows(([str(cell) for cell in row] for row in given), "The array")
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        for each in given:
            if isinstance(each, tuple | list) and len(each) == 2 and all(isinstance(one, Real) for one in each):
                each = each[0]  # m/z and intensity
            yield from _peaks(each)
    else:
        raise ScreeningError(f"Cannot look up a {type(given).__name__}: give m/z values, labels or a file of them.")


def _names_a_file(text: str) -> bool:
    if "\n" in text or read_label(text) or peak_of(text, "").mz > 0:
        return False
    return bool(_FILE_NAME.fullmatch(text)) or os.path.isfile(text)  # noqa: PTH113


def _of_file(path: FilePath) -> Iterator[Peak]:
    with open_bytes(path if path == "-" else Path(path)) as stream:
        yield from _of_stream(stream, label(path))


def _of_frame(frame: Any, source: str) -> Iterator[Peak]:
    cells = frame.astype(object).where(frame.notna(), "").to_numpy()
    rows = [list(frame.columns) if any(isinstance(name, str) for name in frame.columns) else [], *cells]
    return peaks_of_rows(([str(cell) for cell in row] for row in rows), source)


def _of_lines(text: Iterator[str], source: str) -> Iterator[Peak]:
    """Split by the separator under which most of the first lines hold a peak. So 263,0288 is one number."""
    from screening.formats.compounds.delimited import separated

    head = list(islice(filter(str.strip, text), SAMPLE_ROWS))
    holding = {mark: [line for line in head if any(map(is_peak, _cells(line, mark)))] for mark in "\t;|, "}
    mark = max(holding, key=lambda mark: len(holding[mark]))
    # Spaces also split a table with tabs, and may find a number in its title besides.
    mark = next(
        (each for each in "\t;|" if 2 * sum(each in line for line in holding[each]) >= len(holding[mark])), mark
    )
    # Under m/z,intensity, 263,1520 is two numbers.
    if any(mark not in line and heads_a_spectrum(line.split(",")) for line in head):
        mark = ","
    whole = chain(head, text)
    return peaks_of_rows(map(str.split, whole) if mark == " " else separated(whole, mark, source), source)


def _cells(line: str, mark: str) -> Row:
    if mark == " ":
        return line.split()
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=mark, skipinitialspace=True), [])
