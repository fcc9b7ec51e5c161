import numpy as np
import pytest

from screening.chem.formulas import MZ_COLUMNS, NO_RESULT
from screening.search.index import build_index, decode, open_index
from screening.search.jit import compiled


def index_bytes(spectra):
    return build_index(spectra.astype(np.uint16), np.zeros(len(spectra), np.uint64))


def test_every_intensity_is_read_back_exactly():
    rng = np.random.default_rng(0)
    spectra = np.zeros((600, MZ_COLUMNS), np.uint16)
    spectra.flat[rng.choice(spectra.size, 30_000, replace=False)] = np.arange(30_000) % 10_000
    spectra[np.arange(MZ_COLUMNS) > rng.integers(10, 2 * MZ_COLUMNS, size=(600, 1))] = 0
    spectra[:, 5] = 9999
    spectra[7] = NO_RESULT
    index = open_index(index_bytes(spectra))

    decoded = np.full(spectra.shape, NO_RESULT, float)
    for place, offset in enumerate(index.offsets):
        compiled(decode)(index, place, decoded[offset])
    np.testing.assert_array_equal(decoded, spectra)


def test_a_few_heavy_compounds_do_not_widen_the_light_ones():
    light = np.zeros((4096, MZ_COLUMNS))
    light[:, 12:60] = 9999
    mixed = light.copy()
    mixed[::64, 12:] = 9999
    assert len(index_bytes(mixed)) < 2.5 * len(index_bytes(light))


def test_spectra_on_another_scale_are_refused():
    with pytest.raises(ValueError, match="base peak"):
        index_bytes(np.full((1, MZ_COLUMNS), 999))


@pytest.mark.parametrize("damage", [lambda data: data[:-200], lambda data: data[:10], lambda data: data[1:]])
def test_damaged_bytes_are_refused(damage):
    with pytest.raises(ValueError, match=r"cut short|header"):
        open_index(damage(index_bytes(np.full((3, MZ_COLUMNS), 9999))))
