"""Rows of text cells as peaks: which row is the header, and which columns hold the m/z and the label."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, permutations, zip_longest
from statistics import mode
from typing import NamedTuple

from screening.cims.peaks.labels import Label, read_label
from screening.errors import ScreeningError
from screening.formats.text import letters

HIGHEST_MZ = 10_000
SAMPLE_ROWS = 200
_SAME_ION = 0.02  # Da between a label and the m/z beside it

_THOUSANDS = r"\d(?:,(?=\d{3}\.)|[.\s'](?=\d{3},)|\s(?=\d{3}\.))\d{3}"  # only where decimals follow
_PREFIX = r"m/?[zq][ =:_]*|[mx](?=\d+[.,_]\d)"  # R writes the heading 263.0288 as X263.0288, and MATLAB as x263_0288.
_SUFFIX = r"th|da|u|[(\[][^.,;\n]*"  # a unit, or a remark as in m59.0491 (C3H6O)H+ (Conc)
_NAME = r"\d+_|\d+(?:,\d)? ?[(\[]"  # as 1_001, 2(H2O)H+ and 2,4(1H)-dione begin
_NUMBER = re.compile(
    rf"(?!{_NAME})(?:{_PREFIX})?({_THOUSANDS}|\d+)(?:(?:[.,]|_(?=\d{{3}}))(\d*))?(e[-+]?\d+)?(?: ?(?:{_SUFFIX}))?",
    re.IGNORECASE,
)
_CELL_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# Headings by their letters and digits, best first. Tofware's are `x0` and `ion`.
_MZ_HEADINGS = (
    r"(obs|meas|exp|fit).*(mz|mass).*|(mz|mass)(obs|meas|exp|fit).*",
    r"(mz|moverz|masstocharge(ratio)?|mq)(th|da|amu|u|values?)?|x0|xcent(er|re)",
    r"(?!.*(err|diff|delta|width|tol|min|max))(.*mz.*|(ion|adduct|cluster|peak)mass(es)?(th|da|amu|u)?)",
    r"(exact|accurate)?mass(es)?(th|da|amu|u)?",  # Beside one of the above, it is the molecule's.
    "peaks?",  # Whole numbers there only count them.
)
_UNIT = re.compile(
    r"units?|th(omsons?)?|da(ltons?)?|a?m?u|m[zq]|gmol1?"
    r"|(calc(d|ulated)?|theor?(etical)?|meas(ured)?|obs(d|erved)?|exp(tl?|ected|erimental)?)(mz|mass|th|da|u)?"
)
_AMOUNT = r".*(intens|signal|area|height|counts|cps|conc|abund|ions?persec).*"
_TIME = r".*(time|date|utc|cycle).*|t(s|series|start|stop|cent(er|re))?"
_LABEL_HEADINGS = (r"(ion|peak)(s|labels?|formula)?|labels?", r".*formula.*|composition|assignment", "(peak)?name|tag")

Row = Sequence[str]


class Peak(NamedTuple):
    name: str
    mz: float = math.nan
    label: Label | None = None  # With neither, the row could not be read.
    rounding: float = 0  # the most that writing the m/z can have changed it


def peaks_of_rows(given: Iterable[Row], source: str) -> Iterator[Peak]:
    rows = ([cell.translate(_FULL_WIDTH).strip().strip("'\"") for cell in row] for row in given)
    rows = (row for row in rows if any(row) and not _is_remark(row))
    sample: list[Row] = list(islice(rows, SAMPLE_ROWS))
    if across := _across(sample):
        yield from (peak_of(cell, cell) for cell in across)
        return
    if _is_wrapped(sample):
        yield from (peak_of(cell, cell) for row in chain(sample, rows) for cell in row if cell)
        return
    place = _header(sample)
    names, sample = ([], sample) if place is None else (sample[place], sample[place + 1 :])
    behind_hash = names[:1] == ["#"] and len(names) > max(map(len, sample))
    mz, text = _columns(names[behind_hash:], sample, source)
    for row in (row for row in chain(sample, rows) if row != names):
        cells = [row[column] if column is not None and column < len(row) else "" for column in (mz, text)]
        if _gives_units(row, cells):
            continue
        peak = peak_of(*cells)
        if peak.label or peak.mz > 0:
            yield peak
        elif place is not None or re.search(r"\d", "".join(row)):  # Otherwise it is a title or a heading.
            yield Peak(" ".join(dict.fromkeys(filter(None, cells))) or " ".join(row))


def _gives_units(row: Row, cells: Row) -> bool:
    """Or is otherwise the header's second line. `cells` are those under the m/z and the label."""
    if word := letters(cells[0]) or letters(cells[1]):
        return bool(_UNIT.fullmatch(word)) and not _is_label(cells[1])
    return not any(map(_NUMBER.fullmatch, row))


def _is_remark(row: Row) -> bool:
    if letters(row[0]) in ("total", "sum") and (any(map(_is_mz, row)) or not any(row[1:])):
        return True
    return row[0].startswith("#") and not _CELL_ERROR.fullmatch(row[0]) and not _has_heading(row)


def _across(sample: list[Row]) -> Row | None:
    """Peaks that lie along one row: a typed list, or the headings of a table of time series."""
    if len(sample) == 1 and all(map(is_peak, cells := list(filter(None, sample[0])))):
        is_pair = any(peak_of(*pair).label for pair in permutations(cells[:2], 2) if _is_mz(pair[0]))
        return None if is_pair else cells
    if _header(sample) is not None:
        return None
    labelled = sum(any(map(_is_label, row)) for row in sample)
    # A title may name ions or numbers too, but has no column of values under each of its words.
    for row in (row for row in sample if sum(map(bool, row)) <= len(sample[-1])):
        peaks, timed = list(filter(is_peak, row)), _headed(row[:1], [_TIME]) is not None
        labels = sum(map(_is_label, peaks))
        if (labelled == 1 and labels > 1) or (timed and (labels or len(peaks) > 1)):
            # A numbered heading among them, such as unknown12, is a peak too, and must be named as unread.
            among = row[row.index(peaks[0]) :]
            return [cell for cell in among if is_peak(cell) or re.search(r"\d", cell)]
    return None


def _is_wrapped(sample: list[Row]) -> bool:
    """A list with several peaks on a line. In a table, a line's labels are of one ion, and lines are of one length."""
    lines = [[peak_of(cell, cell) for cell in row if cell] for row in sample]
    if all(peak.label and peak.label.charge for line in lines for peak in line):
        return any(len({round(peak.label.mass, 3) for peak in line if peak.label}) > 1 for line in lines)
    lengths = set(map(len, lines))
    return len(lengths) > 1 and max(lengths) > 2 and all(0 < peak.rounding < 1e-3 for line in lines for peak in line)


def _header(sample: list[Row]) -> int | None:
    """The row that has a known heading and no peak. A title may too, but it is not as wide as the table."""
    found = [place for place, row in enumerate(sample[:-1]) if _has_heading(row) and not any(map(_is_mz, row))]
    widths = [len(row) if any(map(_is_mz, row)) else 0 for row in sample]
    width = mode(filter(None, widths)) if any(widths) else len(sample[-1]) if sample else 0
    found = [place for place in found if not any(widths) or place < widths.index(width)]
    return max(found, key=lambda place: (len(sample[place]) == width, -place), default=None)


def _columns(names: Row, sample: list[Row], source: str) -> tuple[int | None, int | None]:
    """Those of the m/z and of the labels. One column may hold both."""
    columns = list(zip_longest(*sample, fillvalue=""))
    labels = [sum(map(_is_label, cells)) for cells in columns]
    numeric = [place for place, cells in enumerate(columns) if any(map(_is_mz, cells))]
    text = named = _headed(names, _LABEL_HEADINGS, [place for place, count in enumerate(labels) if count])
    if text is None and any(labels):
        text = labels.index(max(labels))
    mz = _headed(names, _MZ_HEADINGS, numeric)
    if mz is None:  # At unit mass it has no decimals, but the intensities may.
        whole = (place for place, cells in enumerate(columns) if any(map(_NUMBER.fullmatch, cells)))
        mz = _headed(names, _MZ_HEADINGS[:-1], whole)
    numeric = [place for place in numeric if _headed(names, [_AMOUNT], [place]) is None]
    if mz is None and text is not None and 2 * labels[text] > sum(map(bool, columns[text])):
        # Beside labels, an unnamed column is the m/z only if it agrees with them. It may be intensities.
        return next((place for place in numeric if _agree(columns[place], columns[text])), text), text
    if mz is None and len(numeric) > 1 and (names or not any(map(_NUMBER.fullmatch, _above(sample, numeric)))):
        raise ScreeningError(f"{source} has several columns of numbers. Name the one with the peaks m/z.")
    mz = next(iter(numeric), _headed(names, _MZ_HEADINGS)) if mz is None else mz
    if mz is None and text is None:
        raise ScreeningError(f"{source} holds no peaks. Give m/z with decimals, or labels such as C10H16O3Br-.")
    if named is None and text is not None and mz not in (None, text) and not _agree(columns[mz], columns[text]):
        text = None  # Such as the reagent's column.
    return text if mz is None else mz, _headed(names, _LABEL_HEADINGS) if text is None else text


def _above(sample: list[Row], numeric: list[int]) -> list[str]:
    """The first cells of these columns: numbers, or headings that are not known."""
    return next([row[place] for place in numeric] for row in sample if len(row) > numeric[-1] and row[numeric[-1]])


def _agree(numbers: Row, texts: Row) -> bool:
    return any(peak.label and peak.mz > 0 for peak in map(peak_of, numbers, texts))


def heads_a_spectrum(row: Row) -> bool:
    return _headed(row, _MZ_HEADINGS) not in (None, amount := _headed(row, [_AMOUNT])) and amount is not None


def _has_heading(row: Row) -> bool:
    return _headed(row, _MZ_HEADINGS + _LABEL_HEADINGS) is not None


def _headed(names: Row, headings: Sequence[str], among: Iterable[int] | None = None) -> int | None:
    places = [place for place in (range(len(names)) if among is None else among) if place < len(names)]
    keys = {place: letters(names[place][:60]) for place in places}
    return next((place for heading in headings for place, key in keys.items() if re.fullmatch(heading, key)), None)


def is_peak(cell: str) -> bool:
    return _is_mz(cell.strip()) or _is_label(cell.strip())


def _is_mz(cell: str) -> bool:
    """With decimals: whole numbers are counts, or too coarse to look up."""
    return bool((found := _NUMBER.fullmatch(cell)) and (found[2] or "").strip("0"))


def _is_label(cell: str) -> bool:
    """Beyond doubt: a bare NO may be a word, and P1 a peak's number."""
    found = None if cell.isalpha() else read_label(cell)
    return bool(found and (found.charge or len(found.atoms) > 1))


def peak_of(number: str, text: str) -> Peak:
    number, text, mz, rounding = number.strip(), text.strip(), math.nan, 0.0
    if found := _NUMBER.fullmatch(number):
        whole = re.sub(r"\D", "", found[1])  # without a thousands mark
        value = float(f"{whole}.{found[2] or 0}{found[3] or ''}")
        if 1 <= value <= HIGHEST_MZ:
            mz, rounding = value, float(f"0.{'0' * len(found[2] or '')}5{found[3] or ''}")
    ion = read_label(text)
    # A label far from its m/z is only a name, such as the formula of the neutral.
    if ion and abs(ion.mass - mz) > _SAME_ION + rounding:
        ion = None
    return Peak(text or number, mz, ion, rounding)
