"""Gaussian kernel ridge regression with an intercept: fitting, and exact cross-validation without refitting."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from screening.cims.trained.descriptors import Matrices
from screening.cims.trained.members import Ridge, RidgeSettings, Scaling, squared_distances

# A standardised column is cut off at so many deviations, or else one rare element would outweigh all the rest.
_MOST_DEVIATIONS = 4
_UNBOUNDED = np.finfo(np.float32).max


def fit(settings: RidgeSettings, matrices: Matrices, rows: np.ndarray, values: np.ndarray, seed: int) -> Ridge:
    features = settings.features(matrices, rows)
    unit = _scaling(settings, features, matrices)
    scaling = Scaling(unit.low, unit.high, unit.scale / np.float32(np.sqrt(2) * settings.sigma))
    support = scaling.scaled(features)
    kernel = np.exp(-squared_distances(support, support))
    inverse = np.linalg.inv(kernel + settings.regularisation * np.eye(len(rows)))
    ones = inverse.sum(axis=0)
    intercept = ones @ values / ones.sum()
    coefficient = inverse @ (values - intercept)
    if settings.logistic:
        left_out = values - coefficient / (np.diag(inverse) - ones**2 / ones.sum())
        slope, offset = _logistic(left_out, values)
        coefficient, intercept = slope * coefficient, slope * intercept + offset
    return Ridge(scaling.low, scaling.high, scaling.scale, support, coefficient, np.array([intercept]))


def cross_validate(
    trials: Sequence[RidgeSettings],
    matrices: Matrices,
    rows: np.ndarray,
    values: np.ndarray,
    fold: np.ndarray,
    seed: int,
) -> Iterator[np.ndarray]:
    """Each trial's out-of-fold predictions. Neighbouring trials share their distances and their eigenvectors."""
    for _, group in groupby(trials, lambda each: (each.descriptors, each.weights)):
        alike = list(group)
        features = alike[0].features(matrices, rows)
        scaled = _scaling(alike[0], features, matrices).scaled(features)
        distances = squared_distances(scaled, scaled)
        for sigma, same_kernel in groupby(alike, lambda each: each.sigma):
            spectrum, vectors = np.linalg.eigh(np.exp(distances / (-2 * sigma**2)))
            for trial in same_kernel:
                predicted = _out_of_fold(vectors / np.sqrt(spectrum.clip(0) + trial.regularisation), values, fold)
                yield expit(np.polyval(_logistic(predicted, values), predicted)) if trial.logistic else predicted


def _out_of_fold(root: np.ndarray, values: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """`root @ root.T` is the inverse of the regularised kernel.

    A fold's residuals are its coefficients in the full fit, divided by its block of that inverse (An et al. 2007).
    """
    ones = root @ root.sum(axis=0)
    coefficient = root @ ((values - ones @ values / ones.sum()) @ root)
    predicted = values.astype(float)
    for held in (fold == number for number in np.unique(fold)):
        part = root[held]
        block = part @ part.T - np.outer(ones[held], ones[held]) / ones.sum()
        predicted[held] -= np.linalg.solve(block, coefficient[held])
    return predicted


def _logistic(scores: np.ndarray, detected: np.ndarray) -> tuple[float, float]:
    """The slope and offset of Platt's scaling."""
    spread = scores.std()
    if spread < 1e-9 or not np.ptp(detected) or np.corrcoef(scores, detected)[0, 1] <= 0:
        return 0.0, float(np.log((detected.sum() + 1) / (len(detected) - detected.sum() + 1)))
    model = LogisticRegression().fit(((scores - scores.mean()) / spread)[:, None], detected)
    slope = model.coef_.item() / spread
    return slope, model.intercept_.item() - slope * scores.mean()


def _scaling(settings: RidgeSettings, features: np.ndarray, matrices: Matrices) -> Scaling:
    """Under which the mean squared distance is 1, shared among the descriptors by their weights."""
    widths = [matrices[descriptor].shape[1] for descriptor in settings.descriptors]
    blocks = np.split(features, np.cumsum(widths)[:-1], axis=1)
    parts = []
    for descriptor, weight, block in zip(settings.descriptors, settings.weights, blocks, strict=True):
        low, high, scale = np.outer([-_UNBOUNDED, _UNBOUNDED, 1], np.ones(block.shape[1]))
        if descriptor.STANDARDISED:
            mean, deviation = block.mean(axis=0, dtype=float), block.std(axis=0, dtype=float)
            low, high = mean - _MOST_DEVIATIONS * deviation, mean + _MOST_DEVIATIONS * deviation
            scale = np.divide(1, deviation, np.zeros_like(deviation), where=deviation > 1e-6)
            block = block.clip(low, high)
        mean_square = 2 * block.var(axis=0, dtype=float) @ scale**2
        parts.append([low, high, scale * np.sqrt(weight / sum(settings.weights) / (mean_square or 1))])
    return Scaling(*np.hstack(parts).astype(np.float32))
