"""One partition's spectra, laid out for scanning and held without loss.

Rows are sorted by their highest m/z and cut into tiles. A tile has one line of 8-bit codes for each m/z at
which any of its rows has a peak, so a query reads only the lines of its own peaks. A code is the square root
of the intensity, rounded up. The few bits that it leaves out are packed apart, row by row.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from screening.chem.formulas import BASE_PEAK, MZ_COLUMNS, NO_RESULT
from screening.search.jit import compiled, kernel
from screening.search.scores import NIST_BASE_PEAK

TILE = 256
TOP_CODE = 255
# Code c stands for the intensities from LOWEST[c] to HIGHEST[c].
HIGHEST = np.arange(TOP_CODE + 1) ** 2 * BASE_PEAK // TOP_CODE**2
LOWEST = np.minimum(np.r_[0, HIGHEST[:-1] + 1], HIGHEST)
LOWEST_COUNT, HIGHEST_COUNT = (np.floor(NIST_BASE_PEAK * end / BASE_PEAK + 0.5) for end in (LOWEST, HIGHEST))
_CODES = np.searchsorted(HIGHEST, np.arange(BASE_PEAK + 1)).astype(np.uint8)
_SPARE_BITS = np.array([int(span).bit_length() for span in HIGHEST - LOWEST])
# The default score's norm is stored from each of these m/z upward, near where instruments start to scan.
CHECKPOINTS = np.array([15, 27, 39, 51, 60, 73, 86, 110])

_SIGNATURE = int.from_bytes(b"msindex2", "little")
_ALIGNMENT = 64


class Index(NamedTuple):
    """`place` counts the rows that have a spectrum, in tile order; `offset` is a row within the partition."""

    codes: np.ndarray  # [line, place in tile]; line 0 is all zeros
    lines: np.ndarray  # [tile, m/z]
    tail_sums: np.ndarray  # [checkpoint, place]: the sum of m/z * intensity from the checkpoint upward
    first_count: np.ndarray  # [place]: the lowest m/z that is not zero on NIST's scale
    spare_bits: np.ndarray
    spare_start: np.ndarray  # [place]: the row's first byte in spare_bits
    offsets: np.ndarray  # [place]
    keys: np.ndarray  # [place]


def _layout(rows: int, lines: int, width: int, spare_bytes: int) -> list[tuple[str, tuple[int, ...]]]:
    tiles = -(-rows // TILE)
    return [
        ("u1", (lines, TILE)),
        ("<u4", (tiles, width)),
        ("<f4", (len(CHECKPOINTS), tiles * TILE)),
        ("<u2", (tiles * TILE,)),
        ("u1", (spare_bytes,)),
        ("<u4", (rows,)),
        ("<u2", (rows,)),
        ("<u8", (rows,)),
    ]


def build_index(spectra: np.ndarray, keys: np.ndarray) -> bytes:
    """The index of stored spectra, uint16 [rows, MZ_COLUMNS], and their `structure_keys`."""
    if spectra.dtype != np.uint16 or spectra.shape != (len(keys), MZ_COLUMNS) or len(keys) > 2**16:
        raise ValueError(f"an index takes up to 65,536 rows of {MZ_COLUMNS} uint16 values, and a key for each")
    base_peaks = spectra.max(axis=1)
    if not np.isin(base_peaks, (0, BASE_PEAK, NO_RESULT)).all():
        raise ValueError(f"every stored spectrum must have a base peak of {BASE_PEAK}")
    spectra, offsets = np.ascontiguousarray(spectra), np.flatnonzero(base_peaks == BASE_PEAK)
    present = spectra != 0
    last = (MZ_COLUMNS - 1 - present[:, ::-1].argmax(axis=1))[offsets]
    offsets = offsets[np.argsort(last, kind="stable")]
    rows, width = len(offsets), int(last.max(initial=0)) + 1

    tiles = [present[offsets[first : first + TILE], :width].any(axis=0) for first in range(0, rows, TILE)]
    used = np.array(tiles, dtype=bool).reshape(-1, width)
    sizes = [rows, int(used.sum()) + 1, width, rows * width + 2]
    index = Index(*(np.zeros(shape, dtype) for dtype, shape in _layout(*sizes)))
    index.lines[used] = np.arange(1, sizes[1])
    index.offsets[:] = offsets
    index.keys[:] = keys[offsets]
    sizes[3] = compiled(_encode)(spectra, index) + 2  # a reader looks one byte ahead

    # Encoding is quickest tile by tile, and scanning m/z by m/z.
    index.codes[1:] = index.codes[index.lines.T[used.T]]
    index.lines.T[used.T] = np.arange(1, sizes[1])

    header = np.array([_SIGNATURE, *sizes], dtype="<u8")
    sections = [header, *index._replace(spare_bits=index.spare_bits[: sizes[3]])]
    return b"".join(section.tobytes() + bytes(-section.nbytes % _ALIGNMENT) for section in sections)


def open_index(data: bytes | memoryview | np.ndarray) -> Index:
    """Views into the bytes that `build_index` gave. Raises ValueError if they cannot be an index."""
    data = np.frombuffer(data, np.uint8)
    data.flags.writeable = False
    if len(data) < _ALIGNMENT:
        raise ValueError("it is cut short")
    signature, *sizes = np.frombuffer(data, "<u8", count=5).tolist()
    if signature != _SIGNATURE or sizes[2] > MZ_COLUMNS:
        raise ValueError("its header is wrong")
    sections, at = [], _ALIGNMENT
    for dtype, shape in _layout(*sizes):
        if at + np.dtype(dtype).itemsize * math.prod(shape) > len(data):
            raise ValueError("it is cut short")
        sections.append(np.ndarray(shape, dtype, data, at))
        at += sections[-1].nbytes + -sections[-1].nbytes % _ALIGNMENT
    index = Index(*sections)
    if index.lines.max(initial=0) >= len(index.codes):
        raise ValueError("its table of lines is wrong")
    return index


@kernel
def _encode(spectra: np.ndarray, index: Index) -> int:
    size = 0
    for place in range(len(index.offsets)):
        spectrum, lines = spectra[index.offsets[place]], index.lines[place // TILE]
        index.spare_start[place] = size
        pending = pending_bits = tail_sum = 0
        for m in range(len(lines)):
            code = _CODES[spectrum[m]]
            index.codes[lines[m], place % TILE] = code
            tail_sum += m * spectrum[m]
            pending |= (spectrum[m] - LOWEST[code]) << pending_bits
            pending_bits += _SPARE_BITS[code]
            index.spare_bits[size] = pending & 255
            full_bytes = pending_bits >> 3
            size += full_bytes
            pending >>= 8 * full_bytes
            pending_bits &= 7
        index.spare_bits[size] = pending
        size += pending_bits > 0

        m = 0
        for checkpoint in range(len(CHECKPOINTS)):
            while m < CHECKPOINTS[checkpoint]:
                tail_sum -= m * spectrum[m]
                m += 1
            index.tail_sums[checkpoint, place] = tail_sum
        m = 0
        while 2 * NIST_BASE_PEAK * np.int64(spectrum[m]) < BASE_PEAK:
            m += 1
        index.first_count[place] = m
    return size


@kernel
def decode(index: Index, place: int, out: np.ndarray) -> None:
    """Write the stored intensities of one row."""
    lines, spare = index.lines[place // TILE], index.spare_bits
    bit: Any = 8 * np.int64(index.spare_start[place])
    last_byte = len(spare) - 2
    for m in range(len(lines)):
        code = index.codes[lines[m], place % TILE]
        byte = min(bit >> 3, last_byte)  # a damaged file must not send the read astray
        window = np.int64(spare[byte]) | np.int64(spare[byte + 1]) << 8
        out[m] = LOWEST[code] + (window >> (bit & 7) & (1 << _SPARE_BITS[code]) - 1)
        bit += _SPARE_BITS[code]
