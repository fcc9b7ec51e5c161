from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge

from screening.cims.trained import forests, ridges
from screening.cims.trained.candidates import candidate
from screening.cims.trained.descriptors import Circular, Compounds, Maccs, Sites
from screening.cims.trained.members import ForestSettings, RidgeSettings, mean_prediction
from screening.cims.trained.settings import Settings
from screening.cims.trained.study import best_average, fit, study
from screening.cims.trained.targets import DETECTION, SIGNAL, Target, half_width

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(200, 4)).astype(np.float32)
MATRICES, INPUTS = {Maccs(): FEATURES}, {"descriptors": (Maccs(),)}
VALUES = 6 + np.sin(FEATURES[:, 0]) + 0.2 * RANDOM.normal(size=len(FEATURES))
DETECTED = (VALUES > 6.2).astype(float)
ROWS, OTHERS = np.arange(150), np.arange(150, 200)
KEYS = (np.arange(200) // 2).astype(str)


def test_the_ridge_equals_scikit_learns_about_its_intercept():
    ridge = ridges.fit(RidgeSettings(**INPUTS, sigma=0.8, regularisation=0.3), MATRICES, ROWS, VALUES[ROWS], 0)
    sigma = 0.8 * np.sqrt(2 * FEATURES[ROWS].var(axis=0).sum())
    plain = KernelRidge(0.3, kernel="rbf", gamma=0.5 / sigma**2).fit(FEATURES[ROWS], VALUES[ROWS] - ridge.intercept)
    np.testing.assert_allclose(ridge.predict(FEATURES), plain.predict(FEATURES) + ridge.intercept, atol=1e-4)


def test_cross_validation_in_closed_form_equals_refitting():
    trials = [RidgeSettings(**INPUTS, sigma=sigma, regularisation=each) for sigma in (0.5, 2) for each in (0.01, 1)]
    fold = ROWS % 5
    for trial, ours in zip(trials, ridges.cross_validate(trials, MATRICES, ROWS, VALUES[ROWS], fold, 0), strict=True):
        rest = ROWS[fold != 3]
        same_width = trial.sigma * np.sqrt(FEATURES[ROWS].var(axis=0).sum() / FEATURES[rest].var(axis=0).sum())
        refitted = ridges.fit(trial.model_copy(update={"sigma": same_width}), MATRICES, rest, VALUES[rest], 0)
        np.testing.assert_allclose(ours[fold == 3], refitted.predict(FEATURES[ROWS[fold == 3]]), atol=1e-4)


def test_a_logistic_ridge_gives_probabilities():
    settings = RidgeSettings(**INPUTS, logistic=True)
    ours = mean_prediction([(settings, ridges.fit(settings, MATRICES, ROWS, DETECTED[ROWS], 0))], MATRICES, OTHERS)
    assert 0 < ours.min() < 0.1 < 0.9 < ours.max() < 1
    assert ours.mean() == pytest.approx(DETECTED[OTHERS].mean(), abs=0.1)


def test_the_forest_equals_scikit_learns_classifier():
    ours = forests.fit(ForestSettings(**INPUTS, trees=10, max_depth=2), MATRICES, ROWS, DETECTED[ROWS], 0)
    plain = RandomForestClassifier(10, max_depth=2, random_state=0).fit(FEATURES[ROWS], DETECTED[ROWS])
    np.testing.assert_allclose(ours.predict(FEATURES), plain.predict_proba(FEATURES)[:, 1], atol=1e-6)
    np.testing.assert_allclose(ours.importance, plain.feature_importances_, atol=1e-6)


@pytest.mark.parametrize(("trees", "depth", "split"), [(4, 2, 2), (2, 100, 40), (3, 3, 30)])
def test_a_forest_cut_back_equals_one_grown_so(trees, depth, split):
    full = RandomForestRegressor(4, random_state=0).fit(FEATURES[:, :1], VALUES)
    grown = RandomForestRegressor(trees, max_depth=depth, min_samples_split=split, random_state=0)
    trial = ForestSettings(**INPUTS, trees=trees, max_depth=depth, min_samples_split=split)
    [ours] = forests.cut_back(full, [trial], FEATURES[:, 1:2].copy())
    np.testing.assert_allclose(ours, grown.fit(FEATURES[:, :1], VALUES).predict(FEATURES[:, 1:2]))


def test_splits_part_no_molecule_and_test_each_once():
    target = Target("X-", DETECTION, np.arange(200), DETECTED, KEYS)
    splits = [target.split(number, 0) for number in range(5)]
    assert sorted(np.concatenate([test.rows for _, test in splits])) == list(range(200))
    for training, test in splits:
        assert not set(training.keys) & set(test.keys)
        assert len(test.rows) == pytest.approx(40, abs=2)
        assert len(set(zip(training.keys, training.folds(5, 0), strict=True))) == len(set(training.keys))
        assert set(training.subset(1 / 6, 0).rows) < set(training.subset(0.5, 0).rows) < set(training.rows)


def test_nothing_is_chosen_or_fitted_on_the_test_part():
    settings, target = Settings(), Target("X-", SIGNAL, np.arange(200), VALUES, KEYS)
    members = candidate("MACCS", SIGNAL, Compounds([]), settings)
    spoilt = VALUES.copy()
    spoilt[target.split(0, 0)[1].rows] = 0
    first, second = (
        study(replace(target, values=each), "MACCS", 0, members, MATRICES, settings) for each in (VALUES, spoilt)
    )
    assert (first.search.loss, first.search.reach) == (second.search.loss, second.search.reach)
    np.testing.assert_array_equal(first.predicted, second.predicted)
    curve, spoilt_curve = list(first.curve()), list(second.curve())
    assert len(curve) == 6
    assert curve[-1]["mae"] < 0.25 < curve[-1]["baseline_mae"] < spoilt_curve[-1]["mae"]


def test_an_average_takes_the_pair_that_cross_validates_best_and_predicts_as_its_members():
    noisy = FEATURES[:, :1] + np.random.default_rng(1).normal(0, 0.5, (2, 200, 1)).astype(np.float32)
    matrices = {Maccs(): noisy[0], Sites(): FEATURES[:, 1:], Circular(): noisy[1]}
    target = Target("X-", SIGNAL, np.arange(200), VALUES, KEYS)
    candidates = [
        [[RidgeSettings(descriptors=(each,))]] * count for each, count in zip(matrices, (2, 1, 1), strict=True)
    ]
    average = best_average([study(target, "", 0, each, matrices, Settings()) for each in candidates])
    assert [member.descriptors[0] for member in average.search.best] == [Maccs(), Maccs(), Circular()]
    members = fit(average.search.training, average.search.best, matrices, 0)
    np.testing.assert_allclose(average.predicted[-1], mean_prediction(members, matrices, average.test.rows))


def test_the_search_draws_descriptor_settings_too():
    [trials] = candidate("TopFP", SIGNAL, Compounds([]), Settings())
    assert len({trial.descriptors for trial in trials}) == 3
    assert len(set(trials)) == len(trials) == 12 * 6


def test_an_interval_holds_nine_in_ten():
    assert half_width(np.arange(1, 20) * (-1) ** np.arange(19)) == 18
