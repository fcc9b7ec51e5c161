import numpy as np
import pytest

from screening.learning.regression import huber_fit


def test_an_outlier_hardly_moves_the_line():
    terms = np.column_stack([np.ones(50), np.arange(50)])
    targets = terms @ [3, 0.5]
    targets[40] += 1000
    assert huber_fit(terms, targets, [0, 1e-6], 0.1, 20) == pytest.approx([3, 0.5], abs=0.01)
