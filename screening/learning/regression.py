"""Linear regression that outliers do not sway."""

import numpy as np
from numpy.typing import NDArray


def huber_fit(
    terms: NDArray[np.floating], targets: NDArray[np.floating], ridge: float | NDArray, outlier: float, rounds: int
) -> NDArray[np.float64]:
    """The coefficients, by reweighted least squares. `ridge` is one penalty, or one for each term.

    A residual above `outlier` counts only linearly. That is in the targets' unit, which scikit-learn's fit cannot take.
    """
    weights, penalty = np.ones(len(terms)), np.eye(terms.shape[1]) * ridge
    for _ in range(rounds):
        weighted = terms.T * weights
        coefficients = np.linalg.solve(weighted @ terms + penalty, weighted @ targets)
        weights = outlier / np.maximum(np.abs(terms @ coefficients - targets), outlier)
    return coefficients
