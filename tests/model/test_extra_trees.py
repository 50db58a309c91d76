"""The trees that the default model grows, beside scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from depotlab.core.learning.forest import gaps_both_ways
from depotlab.model.extra_trees import Rules, grow_extra_trees

TREES = 400


def table(rows, seed):
    """Two inputs matter, one is noise, one has two values and one is constant."""
    rng = np.random.default_rng(seed)
    inputs = np.c_[rng.random((rows, 3)), rng.integers(2, size=rows), np.ones(rows)]
    targets = np.c_[10 * inputs[:, 0], 5 * (inputs[:, 1] > 0.5) + inputs[:, 3]] + rng.normal(0, 0.3, (rows, 2))
    return inputs, targets, rng.uniform(0.2, 1, rows)


def grown(inputs, targets, weights, rules, stand_ins=None):
    stand_ins = np.zeros((TREES, inputs.shape[1])) if stand_ins is None else stand_ins
    return grow_extra_trees(inputs, stand_ins, targets, weights, rules, np.random.default_rng(0))


@pytest.mark.parametrize(("tried", "leaf_rows"), [(1, 1), (2, 1), (5, 1), (2, 4)])
def test_predictions_and_sizes_are_those_of_scikit_learn_but_for_chance(tried, leaf_rows):
    inputs, targets, weights = table(80, 0)
    new = table(60, 1)[0]
    forest = grown(inputs, targets, weights, Rules(tried, leaf_rows))
    shares = (forest.leaves(new)[:, None] == forest.leaves(inputs)) * weights[:, None]
    ours = (shares / shares.sum(axis=1, keepdims=True)).mean(axis=2) @ targets

    options = {"max_features": tried, "min_samples_leaf": leaf_rows}
    peer, again = (
        ExtraTreesRegressor(TREES, random_state=seed, **options).fit(inputs, targets, weights) for seed in (0, 1)
    )
    by_chance = np.abs(peer.predict(new) - again.predict(new)).mean()
    assert np.abs(ours - peer.predict(new)).mean() < 1.6 * by_chance
    assert len(forest.feature) == pytest.approx(sum(tree.tree_.node_count for tree in peer.estimators_), rel=0.05)


def test_rounding_in_the_targets_changes_hardly_any_split():
    inputs, targets, weights = table(80, 0)
    new = table(60, 1)[0]
    together = []
    for rounded in (targets, targets * np.random.default_rng(2).normal(1, 1e-7, targets.shape)):
        forest = grown(inputs, rounded, weights, Rules(2, 1))
        together.append((forest.leaves(new)[:, None] == forest.leaves(inputs)).mean(axis=2))
    assert np.abs(together[0] - together[1]).max() < 0.01


def test_each_tree_takes_its_own_stand_in_for_a_gap():
    inputs, targets, weights = table(40, 0)
    inputs[::3, 0] = np.nan
    stand_ins = np.random.default_rng(3).random((TREES, 5), np.float32)
    forest = grown(inputs, targets, weights, Rules(2, 1), stand_ins)
    leaves = forest.with_stand_ins(stand_ins).leaves(gaps_both_ways(inputs))
    for tree in (0, 1, TREES - 1):
        filled = np.where(np.isnan(inputs), stand_ins[tree], inputs)
        assert leaves[:, tree].tolist() == forest.leaves(filled)[:, tree].tolist()
        assert len(set(leaves[:, tree])) == len(inputs)
