"""Bare lists of peaks, as instrument software exports them and people paste them."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from screening.formats.spectra.records import Record, pieces
from screening.formats.spectra.tidying import ascending
from screening.formats.text import broken, excerpt

_MZ_HEADING = re.compile(r"\W*(m/?z|m/e|mass|masses|x|.*\bm/z)(\b|_)", re.IGNORECASE)
_INTENSITY_HEADING = re.compile(r"(?<![a-z])(int|abund|height|count|area|signal|rel|[iy]\b)", re.IGNORECASE)
_FIRST_NUMBER = re.compile(r"^[^\d\n]*(\d+(?:\.\d+)?)", re.MULTILINE)
_PARAGRAPH = re.compile(r"((?:.+\n)+)\n*")
# Text above the peaks is a title, unless it looks like a first peak with a faulty m/z.
_FAULTY_PEAK = re.compile(r"(?:[^:]{0,16}[\t,;]|\d\S* |(?i:nan|n/a|inf) )\s*\d[\d.,]*")
_REMARK = re.compile(r"#(?![A-Z/0]+[!?]?[\t,;])|sep=")  # a spreadsheet's #N/A is no remark
_RULES = ',;|-=:`" \t'


@dataclass(frozen=True)
class _Header:
    separator: str
    width: int
    mz: int
    intensity: int

    def select(self, rows: str, source: str, first_line: int) -> str:
        """The two columns alone. A row that is too short may have another separator, and stays whole."""
        lines = []
        for line, row in enumerate(rows.split("\n"), first_line):
            cells = _cells(row, self.separator)
            if self.separator == "," and any(cells[self.width :]):
                raise broken(source, line, f"{excerpt(row)} has more values than headings. Use decimal points")
            fits = max(self.mz, self.intensity) < len(cells) and not any(cells[self.width :])
            lines.append(f"{cells[self.mz]}\t{cells[self.intensity]}" if fits else row)
        return "\n".join(lines)


def read_peak_lists(text: Iterable[str], source: str) -> Iterator[Record]:
    """A file is one spectrum, named after it, unless m/z starts again below a blank line or a name."""
    record = header = None
    title = ""  # the first text since the last peaks, which is on the line `title_line`
    title_line = end = 0
    masses: list[float] = []
    for line, peaks, other in pieces(unicodedata.normalize("NFKC", block) for block in text):
        if found := other and _header(other, source, line):
            header = found
        elif (not title or _FAULTY_PEAK.fullmatch(other)) and not _REMARK.match(other):
            title, title_line = other.strip(_RULES), line
        for paragraph in _PARAGRAPH.finditer(peaks):
            rows = header.select(paragraph[1], source, line) if header else paragraph[1]
            more = [float(mz) for mz in _FIRST_NUMBER.findall(rows)] or [0.0]
            if _FAULTY_PEAK.fullmatch(title) and title_line == line - 1:
                raise Record(source, line).not_a_peak(title, title_line)
            if record is None:
                record = Record(source, line, {"name": PurePath(source).stem})
                first_title = title
            elif line > end and more[0] <= masses[-1] and (title or (len(more) > 1 and ascending(masses))):
                record.fields["name"] = first_title or record.fields["name"]
                yield _checked(record, masses)
                first_title = title or f"{PurePath(source).stem}, line {line}"
                record, masses = Record(source, line, {"name": first_title}), []
            elif title:
                raise record.not_a_peak(title, title_line)
            record.add_peaks(line, rows)
            masses += more
            title, end = "", line + rows.count("\n")
            line += paragraph[0].count("\n")
    if record and re.search(r"\d", title):
        raise record.not_a_peak(title, title_line)
    if record:
        yield _checked(record, masses)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=separator), [])]


def _header(text: str, source: str, line: int) -> _Header | None:
    separator = next((mark for mark in "\t;,|" if mark in text), " ")
    names = _cells(text.lstrip("# ") if separator == " " else text, separator)
    mz = next((index for index, name in enumerate(names) if _MZ_HEADING.match(name[:50])), None)
    others = [index for index, name in enumerate(names) if name and index != mz]
    if mz is None or not others or names.count(names[mz]) > 1:  # repeated headings: several pairs a row
        return None
    named = [index for index in others if _INTENSITY_HEADING.search(names[index])]
    numbered = len({re.sub(r"[\d_ ]+$", "", names[index][:50]) for index in named}) < len(named)
    if len(others) == 1 or (named and not numbered):
        return _Header(separator, len(names), mz, (named or others)[0]) if named or separator != " " else None
    if separator == " " or re.search(r"\d\d", names[mz]):  # a title, such as "Mass spectrum of hexane"
        return None
    raise broken(source, line, f"{excerpt(text)} has no single column of intensities. Give one spectrum a list")


def _checked(record: Record, masses: list[float]) -> Record:
    """Refuse what would be read as a wrong spectrum: several run together, or row numbers as m/z."""
    first_row = re.findall(r"[\d.]+", record.peaks.partition("\n")[0])
    if len(first_row) > 2 and len(masses) > 2 and masses[0] <= 1 and masses[-1] - masses[0] == len(masses) - 1:
        raise record.error("starts with row numbers. Remove them, or name the columns m/z and intensity")
    falls = [index for index in range(1, len(masses)) if masses[index] < masses[index - 1]]
    if falls and len(falls) < len(masses) / 4 and len(set(masses)) < len(masses):
        raise record.error("repeats its m/z values. Put a blank line or a name between spectra")
    return record
