"""The peaks of many records, from text to arrays at once."""

import re

import numpy as np
import pyarrow as pa
from pyarrow import csv

from screening.formats.arrays import offsets
from screening.formats.spectra.records import Record
from screening.formats.spectra.tidying import DELIMITERS, is_number, tidy_peaks

_BETWEEN_WORDS = DELIMITERS.encode() + bytes(range(ord(" ") + 1))
_TO_LINE_BREAKS = bytes.maketrans(_BETWEEN_WORDS, b"\n" * len(_BETWEEN_WORDS))
_ONE_COLUMN = (
    csv.ReadOptions(column_names=["word"], use_threads=False),
    csv.ParseOptions(quote_char=False),
    csv.ConvertOptions(column_types={"word": pa.float64()}, null_values=[]),
)
_ANNOTATION = re.compile(r'"(?<=\d[ \t]")[^"\n]*"')


def parse_peaks(records: list[Record]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(start, m/z, intensity), each record's peaks in order of m/z. Raises for a broken record."""
    declared = np.array([record.pop_peak_count() for record in records])
    texts = [record.peaks for record in records]
    columns = np.array([record.columns for record in records])
    start, mz, intensity, irregular = _parse_rows(texts, declared, columns)
    if irregular.any():
        for index in np.flatnonzero(irregular):
            texts[index] = tidy_peaks(records[index], declared[index])
        start, mz, intensity, _ = _parse_rows(texts, declared, np.where(irregular, 2, columns))

    owners = np.repeat(np.arange(len(records)), np.diff(start))
    scale = np.array([record.scale for record in records])
    if (scale != 1).any():
        mz, intensity = mz * scale[owners, 0], intensity * scale[owners, 1]
    if ((mz[1:] < mz[:-1]) & (owners[1:] == owners[:-1])).any():
        order = np.lexsort((mz, owners))
        mz, intensity = mz[order], intensity[order]
    return start, mz, intensity


def _parse_rows(texts: list[str], declared: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
    """Read texts as peaks of so many numbers each, and flag those that are anything else."""
    texts = [_ANNOTATION.sub("", text) if '"' in text else text for text in texts]
    bounds = offsets([len(text) for text in texts])
    data = "".join(texts).encode("ascii", "replace")
    words = data.translate(_TO_LINE_BREAKS)
    between = np.frombuffer(b"\n" + words, np.uint8) == ord("\n")
    word_start = np.flatnonzero(between[:-1] & ~between[1:])
    numbers = _to_numbers(words)

    # A stray word or a lone number would shift every later pair, so each line is checked.
    line_end = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    line_words = np.diff(np.searchsorted(word_start, line_end), prepend=0)
    line_columns = np.repeat(columns, np.diff(np.searchsorted(line_end, bounds)))
    faults = [line_end[line_words % line_columns > 0], word_start[~(numbers >= 0) | np.isinf(numbers)]]
    first_word = np.searchsorted(word_start, bounds)
    counts = np.diff(first_word) // columns
    filled_lines = np.diff(np.searchsorted(line_end[line_words > 0], bounds))
    irregular = counts != np.where(declared >= 0, declared, filled_lines)
    irregular[np.searchsorted(bounds, np.concatenate(faults), side="right") - 1] = True

    start = offsets(counts)
    mz_word = np.arange(start[-1]) * np.repeat(columns, counts)
    mz_word += np.repeat(first_word[:-1] - start[:-1] * columns, counts)
    return start, numbers[mz_word], numbers[mz_word + 1], irregular


def _to_numbers(words: bytes) -> np.ndarray:
    """One word a line, as floats; NaN for a word that is not a number."""
    try:
        column = csv.read_csv(pa.BufferReader(words), *_ONE_COLUMN).column(0)
        return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks] or [np.empty(0)])
    except pa.ArrowInvalid:
        return np.array([word if is_number(word) else "nan" for word in words.decode().split()], float)
