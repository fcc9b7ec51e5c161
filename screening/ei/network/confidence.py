"""The cosine to expect between a predicted spectrum and a measurement."""

import numpy as np
from numpy.typing import NDArray

from screening.ei.network.inference import Inferred
from screening.ei.network.network import QUALITIES

FEWEST_HELD_OUT = 20
EVIDENCE = 1 + QUALITIES + 4
_RIDGE = 2.0


def evidence(inferred: Inferred, mass: NDArray[np.integer]) -> NDArray[np.float64]:
    """What the network says of its own errors, and what kind of spectrum it drew."""
    spectra = inferred.spectra
    length = np.sqrt(np.einsum("ij,ij->i", spectra, spectra)).clip(1)
    molecular_ion = spectra[np.arange(len(mass)), np.minimum(mass, spectra.shape[1] - 1)]
    columns = [np.log(length), np.log(spectra.sum(axis=1).clip(1)), molecular_ion / length, np.log(mass.clip(50))]
    return np.column_stack([np.ones(len(mass)), inferred.qualities, *columns])


def expected_cosine(evidence: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(evidence @ weights / 2)


def calibrate(evidence: NDArray[np.float64], cosines: NDArray[np.float64]) -> NDArray[np.float64]:
    """Logistic regression on cosines, which keeps their mean."""
    centre, spread = evidence.mean(axis=0), evidence.std(axis=0) + 0.01
    centre[0], spread[0] = 0, 1
    scaled, weights = (evidence - centre) / spread, np.zeros(evidence.shape[1])
    ridge = np.diag([1e-6] + [_RIDGE] * (len(weights) - 1))
    for _ in range(20):
        expected = expected_cosine(scaled, weights)
        curvature = (scaled.T * (expected * (1 - expected))) @ scaled + ridge
        weights += np.linalg.solve(curvature, scaled.T @ (cosines - expected) - ridge @ weights)
    weights /= spread
    weights[0] -= weights @ centre
    return weights
