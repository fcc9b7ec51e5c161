"""Random forests for detection: fitting, and cross-validating many settings with few fits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from screening.cims.trained.descriptors import Matrices
from screening.cims.trained.members import Forest, ForestSettings
from screening.learning.trees import Trees, of_nodes

_EXTRA_RANDOM_FEATURES = 0.3


def fit(settings: ForestSettings, matrices: Matrices, rows: np.ndarray, detected: np.ndarray, seed: int) -> Forest:
    features = settings.features(matrices, rows)
    forest, columns = _grown(settings, features, detected, seed)
    trees, importance = Trees.of(forest.estimators_), np.zeros(features.shape[1], np.float32)
    importance[columns] = forest.feature_importances_
    values = of_nodes(forest.estimators_, "value").ravel()[trees.right < 0].astype(np.float32)
    return Forest(trees.root, columns[trees.feature].astype(np.int32), trees.threshold, trees.right, values, importance)


def cross_validate(
    trials: Sequence[ForestSettings],
    matrices: Matrices,
    rows: np.ndarray,
    detected: np.ndarray,
    fold: np.ndarray,
    seed: int,
) -> Iterator[np.ndarray]:
    """Each trial's out-of-fold probabilities.

    Fewer trees, a lower depth and a larger split only cut a forest back, so neighbouring trials that differ in nothing
    else share one.
    """
    for _, group in groupby(trials, lambda each: (each.descriptors, each.extra_random, each.min_samples_leaf)):
        alike = list(group)
        largest = {
            "trees": max(each.trees for each in alike),
            "max_depth": max(each.max_depth for each in alike),
            "min_samples_split": min(each.min_samples_split for each in alike),
        }
        features, predicted = alike[0].features(matrices, rows), np.empty((len(alike), len(rows)))
        for held in (fold == number for number in np.unique(fold)):
            forest, columns = _grown(alike[0].model_copy(update=largest), features[~held], detected[~held], seed)
            predicted[:, held] = list(cut_back(forest, alike, np.ascontiguousarray(features[held][:, columns])))
        yield from predicted


def cut_back(forest: Any, trials: Sequence[ForestSettings], features: np.ndarray) -> Iterator[np.ndarray]:
    """What the forest would predict, had it stopped growing as each trial says."""
    trees, value = Trees.of(forest.estimators_), of_nodes(forest.estimators_, "value").ravel()
    samples = of_nodes(forest.estimators_, "n_node_samples")
    depth = np.concatenate([each.tree_.compute_node_depths() - 1 for each in forest.estimators_])
    for trial in trials:
        stops = (trees.right < 0) | (depth >= trial.max_depth) | (samples < trial.min_samples_split)
        right = np.where(stops, ~np.arange(len(value), dtype=np.int32), trees.right)
        yield value[replace(trees, root=trees.root[: trial.trees], right=right).leaves(features)].mean(axis=0)


def _grown(settings: ForestSettings, features: np.ndarray, detected: np.ndarray, seed: int) -> tuple[Any, np.ndarray]:
    """The forest, and the columns that it saw: those that vary.

    On 0 and 1 a regression forest splits as Gini's classifier does, and it also copes with a single class.
    """
    columns = np.flatnonzero(np.ptp(features, axis=0))
    columns = columns if len(columns) else np.zeros(1, int)
    forest = (ExtraTreesRegressor if settings.extra_random else RandomForestRegressor)(
        settings.trees,
        max_depth=settings.max_depth,
        min_samples_split=settings.min_samples_split,
        min_samples_leaf=settings.min_samples_leaf,
        max_features=_EXTRA_RANDOM_FEATURES if settings.extra_random else "sqrt",
        random_state=seed,
    )
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return forest.fit(np.asfortranarray(features[:, columns]), detected), columns
