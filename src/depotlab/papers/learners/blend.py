"""The mean of three unlike learners of release on recipe and time, whose errors partly cancel."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.learning.forest import Forest
from depotlab.core.learning.learner import Fitted, Learner, Settings
from depotlab.core.model_file import Arrays, part, prefixed
from depotlab.papers.learners.perceptrons import Perceptron
from depotlab.papers.learners.process import Process

TREES = 100
# Leaves grow by one point for each this many, which keeps the file small.
POINTS_PER_LEAF_STEP = 3_000


@dataclass(frozen=True, eq=False)
class Blended:
    """The parts by name."""

    parts: dict[str, Fitted]

    def predict(self, inputs: Floats) -> Floats:
        """(row, 1)."""
        return np.asarray(np.mean([fitted.predict(inputs) for fitted in self.parts.values()], axis=0))

    def to_arrays(self) -> Arrays:
        """For a model file."""
        arrays = {}
        for name, fitted in self.parts.items():
            arrays.update(prefixed(name, fitted.to_arrays()))
        return arrays


class Blend(Learner):
    """Perceptrons, whose settings it takes, extra trees and a Gaussian process."""

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> Blended:
        from sklearn.ensemble import ExtraTreesRegressor

        leaf_size = 1 + len(inputs) // POINTS_PER_LEAF_STEP
        trees = ExtraTreesRegressor(TREES, max_features=0.5, min_samples_leaf=leaf_size, random_state=seed)
        return Blended(
            {
                "networks": Perceptron().fit(inputs, target, settings, seed),
                "trees": Forest.from_trees(trees.fit(inputs, target[:, 0]).estimators_),
                "process": Process().fit(inputs, target, {}, seed),
            }
        )

    def load(self, arrays: Arrays) -> Blended:
        return Blended(
            {
                "networks": Perceptron().load(part("networks", arrays)),
                "trees": Forest.from_arrays(part("trees", arrays)),
                "process": Process().load(part("process", arrays)),
            }
        )
