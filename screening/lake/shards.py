"""Zarr v3 shards, one for each partition.

A commit needs a shard as bytes, and a look-up needs single rows; zarr's own pipeline is about ten times slower
at both. The layout is that of the `sharding_indexed` codec: the chunks, then each chunk's offset and length.
"""

import os
from collections.abc import Iterator
from typing import IO

import google_crc32c
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from screening.lake import layout
from screening.lake.records import Manifest
from screening.lake.schema import ARRAYS, CHUNK_ROWS
from screening.lake.schema.declaration import Array

_ZSTD = pa.Codec("zstd", 3)
_ABSENT = 2**64 - 1


def metadata_files(rows: int, manifest: Manifest) -> Iterator[tuple[str, bytes]]:
    """The key and content of each zarr.json, for the arrays of the lake's stages at this length."""
    import zarr
    from zarr.codecs import Crc32cCodec, ZstdCodec

    files: dict = {}
    group = zarr.create_group(files)
    for name, array in ARRAYS.items():
        if array.stage not in manifest.stages:
            continue
        group.create_array(
            name,
            shape=(rows, array.width),
            dtype=array.dtype,
            chunks=(CHUNK_ROWS, array.width),
            shards=(manifest.partition_size, array.width),
            compressors=[ZstdCodec(level=_ZSTD.compression_level), Crc32cCodec()],
            fill_value=array.fill_value,
            chunk_key_encoding={"name": "default", "separator": "."},
            dimension_names=["row", array.dimension],
            attributes={"meaning": array.meaning},
        )
    for key, content in files.items():
        yield f"{layout.ARRAYS}/{key}", content.to_bytes()


def encode(array: Array, values: NDArray, partition_size: int) -> bytes:
    """`values` are the partition's first rows, up to the end of a chunk."""
    places = np.full((partition_size // CHUNK_ROWS, 2), _ABSENT, "<u8")
    chunks, offset = [], 0
    for number, chunk in enumerate(values.reshape(-1, CHUNK_ROWS * array.width)):
        chunks.append(_with_crc(_ZSTD.compress(chunk, asbytes=True)))
        places[number] = offset, len(chunks[-1])
        offset += len(chunks[-1])
    return b"".join([*chunks, _with_crc(places.tobytes())])


def decode(array: Array, shard: IO[bytes], offsets: NDArray[np.int64], partition_size: int) -> NDArray:
    """The rows at these offsets. Raises ValueError or OSError on damage."""
    shard.seek(-(16 * (partition_size // CHUNK_ROWS) + 4), os.SEEK_END)
    places = np.frombuffer(_without_crc(shard.read()), "<u8").reshape(-1, 2)
    wanted, position = np.unique(offsets // CHUNK_ROWS, return_inverse=True)
    values = array.blank(len(wanted) * CHUNK_ROWS)
    for chunk, (start, length) in zip(
        values.reshape(-1, CHUNK_ROWS * array.width), places[wanted].tolist(), strict=True
    ):
        if start != _ABSENT:
            shard.seek(start)
            chunk[:] = np.frombuffer(_ZSTD.decompress(_without_crc(shard.read(length)), chunk.nbytes), array.dtype)
    return values[position * CHUNK_ROWS + offsets % CHUNK_ROWS]


def _crc(content: bytes) -> bytes:
    return google_crc32c.value(content).to_bytes(4, "little")


def _with_crc(content: bytes) -> bytes:
    return content + _crc(content)


def _without_crc(stored: bytes) -> bytes:
    if _crc(content := stored[:-4]) != stored[-4:]:
        raise ValueError("checksum mismatch")
    return content
