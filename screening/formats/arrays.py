"""Arrow arrays from plain values. `pa.array` imports pandas, which takes longer than a whole look-up."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike


def offsets(counts: ArrayLike) -> np.ndarray:
    """Where runs of these lengths start, then where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def number_array(values: ArrayLike) -> pa.Array:
    numbers = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def text_array(values: Sequence[str | None]) -> pa.Array:
    if values.count(None) == len(values):
        return pa.nulls(len(values), pa.string())
    encoded = [value.encode(errors="replace") if value else b"" for value in values]
    valid = np.packbits([value is not None for value in values], bitorder="little")
    start = offsets(list(map(len, encoded))).astype(np.int32)
    buffers = (valid, start, b"".join(encoded))
    return pa.Array.from_buffers(pa.string(), len(values), list(map(pa.py_buffer, buffers)))
