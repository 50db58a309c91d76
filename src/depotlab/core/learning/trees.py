"""Random forests of scikit-learn's trees, grown once for all the trials that can be cut from them."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.forest import Forest
from depotlab.core.learning.learner import Fitted, Learner, Settings
from depotlab.core.model_file import Arrays


class RandomForest(Learner):
    """Settings are those of scikit-learn's forests. One tree without `bootstrap` is a plain decision tree.

    It classifies too: for a target of 0 or 1, squared error ranks splits as Gini impurity does, and a leaf's mean is
    its share of yes.
    """

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> Forest:
        return Forest.from_trees(_grow(inputs, target, settings, seed))

    def load(self, arrays: Arrays) -> Forest:
        return Forest.from_arrays(arrays)

    def shared_work(self, settings: Settings) -> Hashable:
        return settings["bootstrap"], settings["max_features"], settings["min_samples_leaf"]

    def fit_trials(self, inputs: Floats, target: Floats, trials: Sequence[Settings], seed: int) -> list[Fitted]:
        # Fewer trees, less depth and a larger least split only stop growth sooner, so each is a part of one forest.
        widest = {
            "n_estimators": max(trial["n_estimators"] for trial in trials),
            "max_depth": max(trial["max_depth"] for trial in trials),
            "min_samples_split": min(trial["min_samples_split"] for trial in trials),
        }
        grown = _grow(inputs, target, {**trials[0], **widest}, seed)
        whole = Forest.from_trees(grown)
        means = np.concatenate([item.tree_.value[..., 0] for item in grown])
        sizes = np.concatenate([item.tree_.n_node_samples for item in grown])
        depths = _depths(whole)
        itself = np.arange(len(sizes), dtype=np.int32)[:, None]
        forests: list[Fitted] = []
        for trial in trials:
            stops = (depths >= trial["max_depth"]) | (sizes < trial["min_samples_split"])
            children = np.where(stops[:, None], itself, whole.children)
            forests.append(replace(whole, roots=whole.roots[: trial["n_estimators"]], children=children, value=means))
        return forests


def _grow(inputs: Floats, target: Floats, settings: Settings, seed: int) -> list[Any]:
    """On small tables scikit-learn's forest spends most of its time on copying and checking, which this leaves out."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    options = dict(settings)
    count = options.pop("n_estimators")
    bootstrap = options.pop("bootstrap")
    rows = len(inputs)
    inputs = np.asfortranarray(inputs, dtype=np.float32)
    draws = np.random.default_rng(seed)
    grower = DecisionTreeRegressor(random_state=np.random.RandomState(seed), **options)
    grown = []
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for _ in range(count):
            weights = np.bincount(draws.integers(rows, size=rows), minlength=rows).astype(float) if bootstrap else None
            grown.append(SimpleNamespace(tree_=grower.fit(inputs, target, weights, check_input=False).tree_))
    return grown


def _depths(forest: Forest) -> Ints:
    depths = np.zeros(len(forest.feature), dtype=int)
    nodes = forest.roots
    while len(nodes):
        # A leaf's children are itself.
        parents = nodes[forest.children[nodes, 0] != nodes]
        nodes = forest.children[parents].ravel()
        depths[nodes] = depths[parents].repeat(2) + 1
    return depths
