import numpy as np
from sklearn.ensemble import RandomForestRegressor

from screening.learning.trees import Trees, of_nodes


def test_walks_equal_scikit_learn_even_at_the_thresholds():
    random = np.random.default_rng(0)
    features = random.normal(size=(60, 3)).astype(np.float32)
    forest = RandomForestRegressor(5, random_state=0).fit(features, random.normal(size=60))
    limits = of_nodes(forest.estimators_, "threshold").astype(np.float32)
    queries = np.repeat(np.concatenate([limits, np.nextafter(limits, 9), np.nextafter(limits, -9)])[:, None], 3, axis=1)
    trees = Trees.of(forest.estimators_)
    values = of_nodes(forest.estimators_, "value").ravel()[trees.right < 0]
    np.testing.assert_allclose(values[trees.leaves(queries)].mean(axis=0), forest.predict(queries))
    assert trees.stay_within(3, len(values))
    assert not trees.stay_within(2, len(values))
    assert not trees.stay_within(3, len(values) - 1)
