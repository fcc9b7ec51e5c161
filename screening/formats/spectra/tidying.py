"""Peaks that are not plain pairs: decimal commas, further columns, annotations, or a fault to be named."""

import re
from collections.abc import Iterable
from itertools import chain, pairwise, takewhile, zip_longest

from screening.formats.spectra.records import Record

DELIMITERS = ",;:|()[]{}\t"
is_number = re.compile(r"\+?(\d{1,30}(\.\d*)?|\.\d+)([eE]\+?0?\d\d?|[eE]-\d+)?", re.ASCII).fullmatch

_is_comma_number = re.compile(r"\d+(?:,\d+)?(?:[eE][-+]?\d{1,2})?").fullmatch
_is_grouped = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?").fullmatch
_QUOTED = re.compile(r'"([^"\n]*)"')
_SPACED_THOUSANDS = re.compile(r"^( *[\d.,]+ *[;\t] *)(\d{1,3}(?:[ '\xa0\u202f]\d{3})+)(?!\d)", re.MULTILINE)
_TO_SPACES = str.maketrans(dict.fromkeys(DELIMITERS, " "))
_PAIR_MARKS = re.compile(r"[:(\[{]|\d[ \t]+[\d.]+[;,|] *\d|\d, ?[\d.]+;")

Rows = dict[int, list[str]]  # the words of each line, by line number


def tidy_peaks(record: Record, declared: int) -> str:
    """The record's peaks as one pair a line. `declared` is their stated number, or -1."""
    text = _SPACED_THOUSANDS.sub(_closed_up, _QUOTED.sub(_unquoted, record.peaks))
    lines = dict(enumerate(text.split("\n"), record.peaks_line))
    rows = {number: words for number, line in lines.items() if (words := line.translate(_TO_SPACES).split())}
    words = list(chain(*rows.values()))
    even = all(len(row) % 2 == 0 for row in rows.values()) and all(map(is_number, words))
    in_order = even and _in_order([[float(mz) for mz in row[::2]] for row in rows.values()])
    if not (even and 2 * declared == len(words)) and declared in (-1, len(rows)):
        in_numbers = _commas_in_numbers(record, {number: lines[number] for number in rows})
        if in_numbers and (declared > 0 or not in_order):
            rows = in_numbers
        elif not (in_order or (even and (len(rows) == 1 or _PAIR_MARKS.search(record.peaks)))):
            rows = _first_two_columns(rows)

    for number, row in rows.items():
        if len(row) % 2 or not all(map(is_number, row)):
            raise record.not_a_peak(record.peaks.split("\n")[number - record.peaks_line], number)
    words = list(chain(*rows.values()))
    if declared not in (-1, found := len(words) // 2):
        raise record.error(f"declares {declared} peaks but has {found}. It is cut short or damaged: export it again")
    return "".join(f"{mz} {intensity}\n" for mz, intensity in zip(words[::2], words[1::2], strict=True))


def ascending(masses: Iterable[float]) -> bool:
    return all(low < high for low, high in pairwise(masses))


def _in_order(masses: list[list[float]]) -> bool:
    """Along the rows or, as ChemStation tabulates, down the columns."""
    downwards = (mz for column in zip_longest(*masses) for mz in column if mz is not None)
    return ascending(chain(*masses)) or ascending(downwards)


def _unquoted(match: re.Match[str]) -> str:
    """A quoted number stays; any other quoted text is an annotation."""
    return f" {match[1]} " if is_number(match[1].strip().replace(",", "")) else " "


def _closed_up(match: re.Match[str]) -> str:
    return match[1] + re.sub(r"\D", "", match[2])


def _first_two_columns(rows: Rows) -> Rows:
    """Further numbers are columns only if every row has them. Otherwise the odd row is left, to be named."""
    widths = {number: len(list(takewhile(is_number, row))) for number, row in rows.items()}
    usual = sorted(widths.values())[(len(widths) - 1) // 2]
    if len(rows) == 1:
        usual = 2  # On a single line, a third number is more likely the start of a second peak.
    return {number: row[:2] if widths[number] == usual else [*row, "?"] for number, row in rows.items()}


def _commas_in_numbers(record: Record, lines: dict[int, str]) -> Rows | None:
    """Two columns whose commas mark decimals or thousands; None if they separate."""
    rows = {
        number: [word for cell in re.split(r"[\s;|]+", line) if (word := cell.strip(","))][:2]
        for number, line in lines.items()
    }
    words = list(chain(*rows.values()))
    with_comma = [word for word in words if "," in word]
    if len(words) != 2 * len(rows) or not with_comma:
        return None
    could_be_decimal = all(map(_is_comma_number, words))
    could_be_thousands = all(map(_is_grouped, with_comma)) and not any("," in mz for mz in words[::2])
    if could_be_decimal and could_be_thousands:
        raise record.error(f"has {with_comma[0]}, whose comma could mark decimals or thousands. Use 1.5 or 1500")
    if not (could_be_decimal or could_be_thousands):
        return None
    point = "." if could_be_decimal else ""
    return {number: [word.replace(",", point) for word in row] for number, row in rows.items()}
