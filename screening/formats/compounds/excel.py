"""Excel workbooks."""

import datetime
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

import openpyxl

from screening.errors import ScreeningError
from screening.formats.compounds import recognition as usual
from screening.formats.compounds.columns import Wanted
from screening.formats.compounds.rows import Row, find_header, sample_rows, structure_weights
from screening.formats.text import excerpt


def workbook_rows(stream: IO[bytes], wanted: Wanted, source: str) -> Iterator[Row]:
    """The rows of the one visible sheet that has structures."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            file = stream if stream.seekable() else io.BytesIO(stream.read())
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        merits = [_merit(sample_rows(_rows(sheet)), wanted) for sheet in sheets]
        best = [sheet for sheet, merit in zip(sheets, merits, strict=True) if merit == max(merits)]
        if len(best) > 1 and any(max(merits)):
            titles = " and ".join(excerpt(sheet.title) for sheet in best)
            raise ScreeningError(f"{source} has structures on the sheets {titles}. Save each as its own file.")
        for sheet in best[:1]:
            yield from _rows(sheet)
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, ValueError):
        raise ScreeningError(f"{source} is not a sound Excel workbook. Save it again as .xlsx or CSV.") from None


def _merit(sample: list[Row], wanted: Wanted) -> tuple[bool, bool]:
    header = find_header(sample, wanted)
    has_structures = any(structure_weights(sample))
    return has_structures and header is not None and any(map(usual.names_structures, sample[header])), has_structures


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record too small a size, which would cut rows off
    for row in sheet.iter_rows():
        yield [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    """A cell as the sheet shows it, but unrounded."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if value % 1 or abs(value) >= 1e16:
            return f"{value:.15g}"
        return str(int(value)).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
