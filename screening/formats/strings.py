"""Building the text of a file from whole columns."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screening.formats.arrays import text_array

# Offsets of 64 bits: the text of one batch may pass 2 GB.
TEXT = pa.large_string()


def concatenated(*parts: pa.Array | str, between: str = "", nulls: str = "emit_null") -> pa.Array:
    """Join row by row. A null part makes the row null, or counts as empty with nulls="replace"."""
    texts = [text_array([part]).cast(TEXT)[0] if isinstance(part, str) else part for part in (*parts, between)]
    return pc.binary_join_element_wise(*texts, null_handling=nulls)


def characters(texts: pa.Array) -> pa.Buffer:
    """All the rows end to end, without a copy."""
    start = row_starts(texts)
    return texts.buffers()[2][start[0] : start[-1]]


def row_starts(texts: pa.Array) -> np.ndarray:
    return np.frombuffer(texts.buffers()[1], np.int64)[texts.offset : texts.offset + len(texts) + 1]


def grouped(texts: pa.Array, start: np.ndarray) -> pa.Array:
    """Rows `start[i]:start[i + 1]` as one row each, without a copy."""
    starts = pa.py_buffer(row_starts(texts)[start])
    return pa.LargeStringArray.from_buffers(len(start) - 1, starts, texts.buffers()[2])


def mapped(function: Callable[[str], str], texts: pa.Array) -> pa.Array:
    """The function is called once for each distinct text."""
    encoded = texts.dictionary_encode()
    return text_array(list(map(function, encoded.dictionary.to_pylist()))).cast(TEXT).take(encoded.indices)


def without_nan(column: pa.Array) -> pa.Array:
    return null_where(pc.is_nan(column), column) if pa.types.is_floating(column.type) else column


def null_where(mask: pa.Array, column: pa.Array) -> pa.Array:
    return pc.if_else(mask, pa.nulls(1, column.type)[0], column)
