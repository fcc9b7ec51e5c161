import dataclasses

import numpy as np
import pytest
import xgboost
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor

from screening.ei.paper import fitting
from screening.ei.paper.features import COUNT, HEAVIEST
from screening.ei.paper.members import Boosted, Forest
from screening.errors import ScreeningError

RANDOM = np.random.default_rng(0)
FEATURES, QUERIES = RANDOM.integers(0, 12, (2, 90, COUNT), np.int16)
SPECTRA = RANDOM.dirichlet(np.full(HEAVIEST, 0.1), len(FEATURES)).astype(np.float32)
EVERYWHERE = np.ones((len(QUERIES), HEAVIEST), bool)


@pytest.fixture(scope="module")
def booster():
    return xgboost.train({"max_depth": 4, "nthread": 1}, xgboost.DMatrix(FEATURES, SPECTRA), 2)


@pytest.fixture(scope="module")
def forest():
    return RandomForestRegressor(4, min_samples_leaf=3, max_features=0.3, random_state=0).fit(FEATURES, SPECTRA)


def test_boosted_trees_equal_xgboost(booster):
    wanted = RANDOM.random(EVERYWHERE.shape) < 0.6
    ours = fitting.boosted_arrays(booster, 4).predict(QUERIES, wanted)
    np.testing.assert_allclose(ours[wanted], booster.inplace_predict(QUERIES)[wanted], atol=1e-7)


def test_the_forest_equals_scikit_learn_to_eight_bits(forest, tmp_path):
    fitting.forest_arrays(forest).save(tmp_path / "forest.npz")
    expected = forest.predict(QUERIES)
    ours = Forest.load(tmp_path / "forest.npz").predict(QUERIES, EVERYWHERE)
    np.testing.assert_allclose(ours, expected, atol=expected.max() / 100)


def test_neighbours_equal_scikit_learn_and_hold_no_single_spectrum():
    member = fitting.fit_knn(fitting.Examples(FEATURES, SPECTRA), 0, k=3)
    stored = member.spectrum / member.spectrum.sum(axis=1, keepdims=True)
    expected = (
        KNeighborsRegressor(3, weights="distance").fit(member.centre, stored).predict(member.standardised(QUERIES))
    )
    np.testing.assert_allclose(member.predict(QUERIES, EVERYWHERE), expected, atol=1e-6)
    assert len(stored) <= len(FEATURES) / 3
    assert np.abs(stored[:, None] - SPECTRA).sum(axis=2).min() > 0.5


@pytest.mark.parametrize(
    "damage",
    [
        lambda member: {"right": np.zeros_like(member.right)},
        lambda member: {"right": member.right - 10_000 * (member.right < 0)},
        lambda member: {"feature": member.feature + COUNT},
        lambda member: {"root": member.root + len(member.right)},
        lambda member: {"threshold": member.threshold[1:]},
        lambda member: {"spectrum": member.spectrum[0]},
    ],
)
def test_a_forest_that_points_outside_itself_is_refused(forest, tmp_path, damage):
    member = fitting.forest_arrays(forest)
    dataclasses.replace(member, **damage(member)).save(tmp_path / "forest.npz")
    with pytest.raises(ScreeningError, match="damaged"):
        Forest.load(tmp_path / "forest.npz")


def test_short_leaves_a_cut_file_and_objects_are_refused(booster, tmp_path):
    member, path = fitting.boosted_arrays(booster, 4), tmp_path / "xgboost.npz"
    for write in (
        lambda: dataclasses.replace(member, leaf=member.leaf[..., :8]).save(path),
        lambda: path.write_bytes(path.read_bytes()[:500]),
        lambda: np.savez(path, base=np.array([None])),
    ):
        write()
        with pytest.raises(ScreeningError, match="damaged"):
            Boosted.load(path)
