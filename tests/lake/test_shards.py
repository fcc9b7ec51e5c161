import io

import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from zarr.core.buffer.cpu import Buffer

from screening.chem.formulas import NO_RESULT
from screening.lake import layout, shards
from screening.lake.records import FORMAT, Manifest
from screening.lake.schema import ARRAYS

SPECTRA, SIZE = ARRAYS["spectra"], 64
MANIFEST = Manifest(FORMAT, "", "", SIZE, {"ei": {}}, None)


def random_values(seed, rows):
    random = np.random.default_rng(seed)
    return (random.integers(0, 10_000, (rows, 1024)) * (random.random((rows, 1024)) < 0.05)).astype(np.uint16)


def zarr_files():
    return {key: Buffer.from_bytes(content) for key, content in shards.metadata_files(2 * SIZE, MANIFEST)}


@given(st.integers(0, 1000), st.integers(1, 4), st.lists(st.integers(0, SIZE - 1), min_size=1))
def test_zarr_and_we_read_what_we_encode(seed, chunks, offsets):
    values = random_values(seed, 16 * chunks)
    expected = np.vstack([values, np.full((SIZE - len(values), 1024), NO_RESULT)])
    shard = shards.encode(SPECTRA, values, SIZE)
    files = zarr_files() | {layout.shard("spectra", 1): Buffer.from_bytes(shard)}
    assert (zarr.open_array(files, path="arrays/spectra")[SIZE:] == expected).all()
    assert (shards.decode(SPECTRA, io.BytesIO(shard), np.array(offsets), SIZE) == expected[offsets]).all()


def test_we_read_what_zarr_encodes():
    files, values = zarr_files(), random_values(0, SIZE)
    zarr.open_array(files, path="arrays/spectra")[:SIZE] = values
    shard = io.BytesIO(files[layout.shard("spectra", 0)].to_bytes())
    assert (shards.decode(SPECTRA, shard, np.arange(SIZE), SIZE) == values).all()


@given(st.floats(0, 1, exclude_max=True))
def test_any_flipped_byte_is_noticed(where):
    shard = bytearray(shards.encode(SPECTRA, random_values(0, SIZE), SIZE))
    shard[int(where * len(shard))] ^= 1
    with pytest.raises(ValueError, match="checksum"):
        shards.decode(SPECTRA, io.BytesIO(shard), np.arange(SIZE), SIZE)
