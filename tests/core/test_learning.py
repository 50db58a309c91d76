import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer
from sklearn.ensemble import RandomForestRegressor

from depotlab.core.learning import metrics
from depotlab.core.learning.encoding import Encoder
from depotlab.core.learning.folds import group_folds
from depotlab.core.learning.forest import Forest


def test_a_forest_as_arrays_predicts_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    inputs, target = rng.random((200, 5)), rng.random((200, 2))
    fitted, new = RandomForestRegressor(20, random_state=0).fit(inputs, target), rng.random((3000, 5))
    np.testing.assert_allclose(Forest.from_trees(fitted.estimators_).predict(new), fitted.predict(new))


def test_scores_agree_with_scikit_learn():
    measured, lower, upper = np.random.default_rng(0).random((3, 50)) + np.array([[0], [-0.5], [0.5]])
    assert metrics.rmse(measured, lower) == pytest.approx(peer.root_mean_squared_error(measured, lower))
    assert metrics.r_squared(measured, lower) == pytest.approx(peer.r2_score(measured, lower))
    pinball = peer.mean_pinball_loss(measured, lower, alpha=0.05) + peer.mean_pinball_loss(measured, upper, alpha=0.95)
    assert metrics.interval_score(measured, lower, upper) == pytest.approx(20 * pinball)


@given(st.lists(st.integers(0, 12), min_size=1, max_size=60), st.integers(2, 6), st.integers(0, 99))
def test_no_group_is_in_two_folds(groups, count, seed):
    folds = pd.Series(group_folds(groups, count, seed))
    assert (folds.groupby(np.array(groups)).nunique() == 1).all()
    assert folds.nunique() == min(count, len(set(groups)))


def test_scaling_comes_from_the_training_rows_alone():
    encoder = Encoder.fit(pd.DataFrame({"size": [1.0, 2, 3], "method": ["O/W", "o/w", "spray"], "same": 7}))
    assert encoder.names == ["size", "method"]
    encoded = encoder.encode(pd.DataFrame({"size": [2, 1e6, None], "method": ["SPRAY", "new", None]}))
    assert encoded[0, 0] == 0
    assert np.isnan(encoded).tolist() == [[False] * 3, [False, True, True], [True] * 3]
