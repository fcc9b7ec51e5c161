"""The peaks of many records, from text to arrays at once."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screening.formats.spectra.batch import offsets
from screening.formats.spectra.records import Record
from screening.formats.text import excerpt

_DELIMITERS = ",;:|()[]{}\t\xa0"
_TO_SPACES = str.maketrans(dict.fromkeys(_DELIMITERS, " "))
_BYTES_TO_SPACES = bytes.maketrans(_DELIMITERS[:-1].encode(), b" " * (len(_DELIMITERS) - 1))
_NUMBER = r"\+?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_QUOTED_NUMBER = re.compile(r'"([\d.,eE+-]+)"')
_ANNOTATION = re.compile(r'"[^"\n]*"')
_COMMA_NUMBER = r"\d+(?:,\d+)?(?:[eE][-+]?\d{1,2})?"
_COMMA_PEAK = re.compile(rf"\s*({_COMMA_NUMBER})[\s;]+({_COMMA_NUMBER})(?:[\s;]+{_COMMA_NUMBER})?[\s;]*")


def parse_peaks(records: list[Record]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(start, m/z, intensity), each record's peaks in order of m/z. Raises for a broken record."""
    declared = np.array([record.pop_peak_count() for record in records])
    texts = [record.peaks for record in records]
    start, mz, intensity, irregular = _parse_pairs(texts, declared)
    if irregular.any():
        for index in np.flatnonzero(irregular):
            texts[index] = _tidy(records[index], declared[index])
        start, mz, intensity, _ = _parse_pairs(texts, declared)

    owners = np.repeat(np.arange(len(records)), np.diff(start))
    scale = np.array([record.scale for record in records])
    if (scale != 1).any():
        mz, intensity = mz * scale[owners, 0], intensity * scale[owners, 1]
    if ((mz[1:] < mz[:-1]) & (owners[1:] == owners[:-1])).any():
        order = np.lexsort((mz, owners))
        mz, intensity = mz[order], intensity[order]
    return start, mz, intensity


def _parse_pairs(texts: list[str], declared: np.ndarray) -> tuple[np.ndarray, ...]:
    """Read texts as pairs of numbers, and flag those that are anything else."""
    texts = [_ANNOTATION.sub("", text) if '"' in text else text for text in texts]
    bounds = offsets([len(text) for text in texts])
    data = np.frombuffer("".join(texts).encode("ascii", "replace").translate(_BYTES_TO_SPACES), np.uint8)
    in_word = data > ord(" ")
    edges = np.flatnonzero(np.diff(in_word, prepend=False, append=False))
    word_start = edges[::2]
    numbers = _to_numbers(data[in_word], offsets(edges[1::2] - word_start))

    # A stray word or a lone number would shift every later pair, so each line is checked.
    line_end = np.flatnonzero(data == ord("\n"))
    line_words = np.diff(np.searchsorted(word_start, line_end), prepend=0)
    faults = np.concatenate([line_end[line_words % 2 == 1], word_start[~(numbers >= 0) | np.isinf(numbers)]])
    first_word = np.searchsorted(word_start, bounds)
    counts = np.diff(first_word) // 2
    irregular = counts != np.where(
        declared >= 0, declared, np.diff(np.searchsorted(line_end[line_words > 0], bounds))
    )
    irregular[np.searchsorted(bounds, faults, side="right") - 1] = True
    irregular |= (counts == 0) & (np.diff(bounds) > 0)
    return first_word // 2, numbers[::2].copy(), numbers[1::2].copy(), irregular


def _to_numbers(characters: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Words as floats; NaN for a word that is not a number."""
    words = pa.LargeStringArray.from_buffers(len(start) - 1, pa.py_buffer(start), pa.py_buffer(characters))
    try:
        numbers = pc.cast(words, pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.cast(
            pc.if_else(pc.match_substring_regex(words, f"^{_NUMBER}$"), words, "nan"), "float64"
        )
    return np.from_dlpack(numbers)


def _tidy(record: Record, declared: int) -> str:
    """One pair a line, from peaks with decimal commas, further columns or unquoted annotations."""
    lines = _ANNOTATION.sub("", _QUOTED_NUMBER.sub(r"\1", record.peaks)).split("\n")
    rows = {number: line for number, line in enumerate(lines, record.peaks_line) if line.strip()}
    matches = [_COMMA_PEAK.fullmatch(line) for line in rows.values()]
    if all(matches) and declared in (-1, len(rows)):
        return "".join(f"{match[1]} {match[2]}\n" for match in matches if match).replace(",", ".")

    words = {number: line.translate(_TO_SPACES).split() for number, line in rows.items()}
    one_a_line = declared == len(rows) or declared < 0
    pairs = []
    for number, row in words.items():
        values = row[:2] if one_a_line else row
        if len(values) % 2 or not all(re.fullmatch(_NUMBER, value) for value in values):
            problem = f"has {excerpt(rows[number])} among its peaks. Give pairs of m/z and intensity"
            raise record.error(problem, number)
        pairs += zip(values[::2], values[1::2], strict=True)
    if declared not in (-1, len(pairs)):
        raise record.error(
            f"declares {declared} peaks but has {len(pairs)}. It is cut short or damaged: export it again"
        )
    return "".join(f"{mz} {intensity}\n" for mz, intensity in pairs)
