"""The simplest Mamdani neuro-fuzzy system: Gaussian sets, the product for "and", and the centre average."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.learning.learner import Learner, Settings
from depotlab.core.model_file import Arrays
from depotlab.papers.learners.adam import Adam

BATCH_ROWS = 256
RATE = 0.02


@dataclass(frozen=True, eq=False)
class Rules:
    """Each rule: if the inputs are near its `centres`, within their widths, then the output is its `conclusion`."""

    centres: Floats
    log_widths: Floats
    conclusions: Floats

    def firing(self, inputs: Floats) -> Floats:
        """(row, rule), summing to 1."""
        sharp = np.exp(-2 * self.log_widths)
        logs = inputs @ (sharp * self.centres).T - 0.5 * (inputs**2 @ sharp.T + (sharp * self.centres**2).sum(axis=1))
        strengths = np.exp(logs - logs.max(axis=1, keepdims=True))
        return np.asarray(strengths / strengths.sum(axis=1, keepdims=True))

    def predict(self, inputs: Floats) -> Floats:
        """(row, output)."""
        return self.firing(inputs) @ self.conclusions

    def gradients(self, inputs: Floats, target: Floats) -> list[Floats]:
        """The slopes of half the mean squared error by the centres, the log widths and the conclusions."""
        firing = self.firing(inputs)
        predicted = firing @ self.conclusions
        by_prediction = (predicted - target) / len(inputs)
        # A rule that fires more pulls the prediction towards its own conclusion.
        towards_conclusions = by_prediction @ self.conclusions.T - (by_prediction * predicted).sum(axis=1)[:, None]
        by_log_strength = firing * towards_conclusions

        # Sums over rows of that slope times the offset from each centre, and times its square.
        totals = by_log_strength.sum(axis=0)[:, None]
        moments = by_log_strength.T @ inputs
        offsets = moments - totals * self.centres
        squares = by_log_strength.T @ inputs**2 - 2 * moments * self.centres + totals * self.centres**2
        precisions = np.exp(-2 * self.log_widths)
        return [precisions * offsets, precisions * squares, firing.T @ by_prediction]

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return vars(self)


class NeuroFuzzy(Learner):
    """Settings: rules and steps. The rules start on training rows, and move by gradient descent."""

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> Rules:
        rng = np.random.default_rng(seed)
        first = rng.permutation(len(inputs))[: settings["rules"]]
        rules = Rules(inputs[first], np.full(inputs[first].shape, np.log(inputs.shape[1]) / 4), target[first])
        adam = Adam([rules.centres, rules.log_widths, rules.conclusions], RATE, settings["steps"], decays=[0, 0, 0])
        for _ in range(settings["steps"]):
            rows = rng.integers(len(inputs), size=BATCH_ROWS)
            adam.step(rules.gradients(inputs[rows], target[rows]))
        return rules

    def load(self, arrays: Arrays) -> Rules:
        return Rules(**arrays)
