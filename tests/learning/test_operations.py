"""NumPy's side of each operation against torch's."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from screening.learning import operations


@given(st.integers(0, 9), st.integers(1, 35), st.integers(0, 2**16))
def test_arrays_give_what_tensors_do(count, width, seed):
    random = np.random.default_rng(seed)

    def values(*shape):
        return random.normal(size=shape).astype(np.float32)

    rows, table, index = values(count, 2 * width)[:, ::2], values(5, width), random.integers(5, size=(count, 3))
    calls = [
        (operations.add_rows, values(count, width), table, index[:, 0]),
        (operations.take_sum, table, index, values(count, 3)),
        (operations.sum_into, rows, index[:, 0], 5, values(count)),
        (operations.sum_into, rows[:, 0], index[:, 0], 5),
        (operations.largest_into, table, np.array([0, 0, 1, 2, 2]), 3),
        (operations.linear, rows, table, values(5)),
        (operations.normalised, rows, values(width), values(width)),
        (operations.rectified, rows),
        (operations.silu, 100 * rows),
        (operations.softmax, 100 * table, 0),
        (operations.windows, table, 2, 3),
    ]
    for operation, *arguments in calls:
        tensors = [torch.tensor(each) if isinstance(each, np.ndarray) else each for each in arguments]
        found = operation(*arguments)
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, operation(*tensors), rtol=1e-3, atol=1e-4, err_msg=operation.__name__)


def test_rows_are_not_added_to_a_view_that_would_lose_them():
    with pytest.raises(ValueError, match="contiguous"):
        operations.add_rows(np.zeros((2, 8), np.float32)[:, ::2], np.ones((1, 4), np.float32), np.zeros(2, int))
