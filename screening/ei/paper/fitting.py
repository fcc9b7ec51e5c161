"""Fit each of the paper's regressors with its library, and keep only the arrays."""

import json
from typing import Any, NamedTuple

import numpy as np
import torch
import xgboost
from sklearn import linear_model
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from screening.ei.paper import members
from screening.ei.paper.features import COUNT, HEAVIEST
from screening.ei.paper.trees import NEVER
from screening.learning.trees import Trees

# No stored spectrum is an average of fewer molecules, so a model does not pass on its training library.
SMALLEST_GROUP = 3
# Groups grow with the data past this many, which bounds a model's size.
_MOST_GROUPS = 3_000
_BATCH = 128


class Examples(NamedTuple):
    features: np.ndarray
    spectra: np.ndarray  # Each sums to 1.

    @property
    def weights(self) -> np.ndarray:
        """Under these, least squares averages unit vectors, and that average has the best mean cosine."""
        weights = 1 / np.linalg.norm(self.spectra, axis=1)
        return weights / weights.mean()

    def group_size(self, wanted: int) -> int:
        return max(wanted, len(self.features) // _MOST_GROUPS)

    def scaled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The standardised features, their mean and their scale."""
        scaler = StandardScaler().fit(self.features)
        return tuple(
            array.astype(np.float32) for array in (scaler.transform(self.features), scaler.mean_, scaler.scale_)
        )


def fit_base(examples: Examples, seed: int) -> members.Base:
    return members.Base(examples.spectra.mean(axis=0))


def fit_ridge(examples: Examples, seed: int, alpha: float) -> members.Ridge:
    scaled, mean, scale = examples.scaled()
    ridge = linear_model.Ridge(alpha).fit(scaled.astype(float), examples.spectra, examples.weights)
    return members.Ridge(mean, scale, ridge.coef_, ridge.intercept_)


def fit_knn(examples: Examples, seed: int, k: int) -> members.Neighbours:
    scaled, mean, scale = examples.scaled()
    # A tree that predicts the features from themselves has compact groups of molecules as its leaves.
    tree = DecisionTreeRegressor(min_samples_leaf=examples.group_size(SMALLEST_GROUP), random_state=seed)
    _, first, group = np.unique(tree.fit(scaled, scaled).apply(scaled), return_index=True, return_inverse=True)
    spectra = np.zeros((len(first), HEAVIEST))
    np.add.at(spectra, group, examples.spectra * examples.weights[:, None])
    centres = tree.predict(scaled[first]).astype(np.float32)
    return members.Neighbours(mean, scale, centres, _eight_bit(spectra), np.array([min(k, len(first))]))


def fit_forest(examples: Examples, seed: int, trees: int, min_samples_leaf: int, max_features: float) -> members.Forest:
    forest = RandomForestRegressor(
        trees,
        min_samples_leaf=examples.group_size(min_samples_leaf),
        max_features=max_features,
        random_state=seed,
    )
    return forest_arrays(forest.fit(examples.features, examples.spectra, examples.weights))


def forest_arrays(forest: RandomForestRegressor) -> members.Forest:
    trees = Trees.of(forest.estimators_)
    spectrum = np.concatenate(
        [_eight_bit(each.tree_.value[each.tree_.children_left < 0, :, 0]) for each in forest.estimators_]
    )
    # Every feature is a whole number.
    threshold = np.ceil(trees.threshold).astype(np.int16)
    return members.Forest(trees.root, trees.feature.astype(np.uint8), threshold, trees.right, spectrum)


def fit_xgboost(examples: Examples, seed: int, rounds: int, **parameters: Any) -> members.Boosted:
    data = xgboost.QuantileDMatrix(examples.features, examples.spectra, weight=examples.weights)
    booster = xgboost.train({**parameters, "seed": seed}, data, rounds)
    return boosted_arrays(booster, parameters["max_depth"])


def boosted_arrays(booster: xgboost.Booster, depth: int) -> members.Boosted:
    learner = json.loads(booster.save_raw("json"))["learner"]
    model = learner["gradient_booster"]["model"]
    shape, splits = (HEAVIEST, booster.num_boosted_rounds()), 2**depth - 1
    feature = np.zeros((*shape, splits), np.uint8)
    threshold = np.full((*shape, splits), NEVER, np.int16)
    leaf = np.zeros((*shape, splits + 1), np.float32)
    for index, (mz, tree) in enumerate(zip(model["tree_info"], model["trees"], strict=True)):
        at = mz, index // HEAVIEST
        left, right, values = tree["left_children"], tree["right_children"], tree["split_conditions"]
        pending = [(0, 0)]
        while pending:
            node, slot = pending.pop()
            if left[node] >= 0:
                # XGBoost goes left at x < threshold.
                feature[at][slot], threshold[at][slot] = tree["split_indices"][node], -(-values[node] // 1)
                pending += [(left[node], 2 * slot + 1), (right[node], 2 * slot + 2)]
                continue
            while slot < splits:
                slot = 2 * slot + 1
            leaf[at][slot - splits] = values[node]
    base = np.broadcast_to(json.loads(learner["learner_model_param"]["base_score"]), HEAVIEST)
    return members.Boosted(base.astype(np.float32), feature, threshold, leaf)


def fit_mlp(examples: Examples, seed: int, width: int, dropout: float, epochs: int) -> members.Perceptron:
    scaled, mean, scale = examples.scaled()
    inputs, targets = torch.from_numpy(scaled), torch.from_numpy(examples.spectra)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        layers = [torch.nn.Linear(*shape) for shape in ((COUNT, width), (width, width), (width, HEAVIEST))]
        between = torch.nn.ReLU(), torch.nn.Dropout(dropout)
        network = torch.nn.Sequential(layers[0], *between, layers[1], *between, layers[2], torch.nn.Softmax(1))
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
        steps = epochs * -(-len(inputs) // _BATCH)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps + 1)
        for _ in range(epochs):
            for rows in torch.randperm(len(inputs)).split(_BATCH):
                optimiser.zero_grad()
                (1 - torch.cosine_similarity(network(inputs[rows]), targets[rows]).mean()).backward()
                optimiser.step()
                schedule.step()
    arrays = [array.detach().numpy() for layer in layers for array in (layer.weight, layer.bias)]
    return members.Perceptron(mean, scale, *arrays)


def _eight_bit(spectra: np.ndarray) -> np.ndarray:
    return np.rint(255 * spectra / spectra.max(axis=1, keepdims=True)).astype(np.uint8)


FITTERS: dict[str, Any] = {
    "base": fit_base,
    "ridge": fit_ridge,
    "knn": fit_knn,
    "forest": fit_forest,
    "xgboost": fit_xgboost,
    "mlp": fit_mlp,
}
