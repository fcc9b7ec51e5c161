"""Spectra from files, folders, archives and text, whatever their format."""

import io
import re
import tarfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa

from screening.errors import ScreeningError
from screening.formats.arrays import number_array, text_array
from screening.formats.spectra.batch import Spectra
from screening.formats.spectra.fields import SYNONYMS
from screening.formats.spectra.jcamp import read_jcamp
from screening.formats.spectra.massbank import read_massbank
from screening.formats.spectra.mgf import read_mgf
from screening.formats.spectra.msp import read_msp
from screening.formats.spectra.peak_lists import read_peak_lists
from screening.formats.spectra.peaks import parse_peaks
from screening.formats.spectra.records import Record
from screening.formats.spectra.sdf import read_sdf_spectra
from screening.formats.text import FilePath, blocks, extension, label, open_bytes

BATCH_RECORDS = 4096
BATCH_CHARACTERS = 1 << 21
MAX_FIELDS = 2000
_HEAD = 1 << 16
# What is read of a folder or an archive.
EXTENSIONS = (".msp", ".msl", ".mgf", ".jdx", ".dx", ".jcamp", ".txt", ".sdf", ".csv", ".tsv")

# A format is known by a line that only it has, so extensions and pasted text need no care.
_READERS = (
    (r"^[ \t]*## *(TITLE|JCAMP.?DX) *=", read_jcamp),
    (r"^[ \t]*BEGIN IONS", read_mgf),
    (r"^PK\$|^ACCESSION: .*\n+RECORD_TITLE:", read_massbank),
    (r"^M  END *$", read_sdf_spectra),
    (r"^[ \t]*(Name|Compound.?Name|Num.?Peaks) *:", read_msp),
    ("", read_peak_lists),
)


def read_spectra(source: FilePath) -> Iterator[Spectra]:
    """Stream the spectra of a file, a folder, a tar archive or standard input ("-") in batches.

    `fields` has the text columns of `fields.SYNONYMS`, `source`, `line` (an integer), and then whatever else
    the batch's records give. A broken record raises ScreeningError with its file and line.
    """
    return _batches(_records_at(source), label(source))


def parse_spectra(text: str, source: str = "pasted text") -> Spectra:
    """The spectra in a text of any format that `read_spectra` reads."""
    return Spectra.concat(_batches(_records_in(io.BytesIO(text.encode(errors="replace")), source), source))


def _records_at(path: FilePath) -> Iterator[Record]:
    if (folder := Path(path).expanduser()).is_dir():
        for file in sorted(folder.rglob("*")):
            if file.is_file() and _holds_spectra(file.relative_to(folder)):
                yield from _records_at(file)
        return
    with open_bytes(path) as stream:
        yield from (_records_in_tar if extension(path) == ".tar" else _records_in)(stream, label(path))


def _holds_spectra(path: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.parts)
    return not hidden and extension(path) in EXTENSIONS


def _records_in_tar(stream: IO[bytes], source: str) -> Iterator[Record]:
    try:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                if member.isfile() and _holds_spectra(Path(member.name)):
                    file = archive.extractfile(member)
                    assert file is not None
                    yield from _records_in(pa.PythonFile(file, mode="r"), f"{source}/{member.name}")
    except tarfile.TarError as error:
        raise ScreeningError(f"{source} is damaged or cut short ({error}). Copy it again.") from None


def _records_in(stream: IO[bytes], source: str) -> Iterator[Record]:
    # Instrument software offers no choice of encoding, and a stray byte in a name does no harm to the peaks.
    text = blocks(stream, source, errors="replace")
    head = next(text, "")
    reader = next(reader for mark, reader in _READERS if re.search(mark, head[:_HEAD], re.MULTILINE | re.IGNORECASE))
    return reader(chain([head], text), source)


def _batches(records: Iterable[Record], source: str) -> Iterator[Spectra]:
    batch: list[Record] = []
    characters = 0
    for record in records:
        if len(batch) == BATCH_RECORDS or characters > BATCH_CHARACTERS:
            yield _assemble(batch)
            batch, characters = [], 0
        batch.append(record)
        characters += record.size
    if not batch:
        raise ScreeningError(f"{source} holds no spectra. Give MSP, MSL, MGF, JCAMP-DX, MassBank or a peak list.")
    yield _assemble(batch)


def _assemble(records: list[Record]) -> Spectra:
    peaks = parse_peaks(records)
    rows = [record.fields for record in records]
    names = dict.fromkeys(chain(SYNONYMS, ["source", "line"], *rows))
    if len(names) > MAX_FIELDS:
        raise ScreeningError(f"{records[0].source} has over {MAX_FIELDS:,} different fields. Check its format.")
    columns = {name: text_array([row.get(name) for row in rows]) for name in names}
    columns["source"] = text_array([record.source for record in records])
    columns["line"] = number_array([record.line for record in records])
    return Spectra(pa.table(columns), *peaks)
