"""Linear, logistic and support-vector learners, fitted by scikit-learn and run in NumPy."""

import warnings
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.learning.learner import Learner, Settings
from depotlab.core.model_file import Arrays

# Rows times support vectors in one pass.
CHUNK = 500_000


@dataclass(frozen=True, eq=False)
class Plane:
    """A weighted sum of the inputs."""

    weights: Floats
    """(column, output)."""
    intercept: Floats

    def predict(self, inputs: Floats) -> Floats:
        """(row, output)."""
        return inputs @ self.weights + self.intercept

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return vars(self)


class LogOdds(Plane):
    """A plane of log odds."""

    def predict(self, inputs: Floats) -> Floats:
        """The chance of a yes, (row, 1)."""
        return np.asarray((1 + np.tanh(super().predict(inputs) / 2)) / 2)


class Linear(Learner):
    """Ordinary least squares."""

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> Plane:
        centre = inputs.mean(axis=0)
        level = target.mean(axis=0)
        weights = np.linalg.lstsq(inputs - centre, target - level, rcond=1e-10)[0]
        return Plane(weights, level - centre @ weights)

    def load(self, arrays: Arrays) -> Plane:
        return Plane(**arrays)


class Logistic(Learner):
    """Logistic regression. Settings are scikit-learn's, with `penalty` "l1" or "l2"."""

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> LogOdds:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        if not np.ptp(target):
            # With one class there is nothing to separate: Laplace's rule of succession gives its chance.
            odds = (target.sum() + 1) / (len(target) - target.sum() + 1)
            return LogOdds(np.zeros((inputs.shape[1], 1)), np.log([odds]))
        options = dict(settings)
        if options["penalty"] == "l1":
            options["solver"] = "liblinear"
        # scikit-learn 1.8 replaced `penalty` by `l1_ratio`.
        if LogisticRegression().l1_ratio is not None:
            options["l1_ratio"] = float(options.pop("penalty") == "l1")
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(random_state=seed, **options).fit(inputs, target[:, 0])
        return LogOdds(fitted.coef_.T, fitted.intercept_)

    def load(self, arrays: Arrays) -> LogOdds:
        return LogOdds(**arrays)


@dataclass(frozen=True, eq=False)
class Bumps:
    """A weighted sum of Gaussian bumps, one on each support vector."""

    centres: Floats
    weights: Floats
    intercept: Floats
    gamma: Floats

    def predict(self, inputs: Floats) -> Floats:
        """(row, 1)."""
        step = max(1, CHUNK // max(len(self.centres), 1))
        centre_sizes = (self.centres**2).sum(axis=1)
        predicted = np.empty((len(inputs), 1))
        for at in range(0, len(inputs), step):
            rows = inputs[at : at + step]
            distances = (rows**2).sum(axis=1)[:, None] - 2 * rows @ self.centres.T + centre_sizes
            predicted[at : at + step] = np.exp(-self.gamma * distances) @ self.weights + self.intercept
        return predicted

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return vars(self)


class SupportVectors(Learner):
    """Support-vector regression with a radial kernel, of scikit-learn's usual width."""

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> Bumps:
        from sklearn.svm import SVR

        gamma = 1 / (inputs.shape[1] * (inputs.var() or 1))
        fitted = SVR(gamma=gamma, **settings).fit(inputs, target[:, 0])
        return Bumps(fitted.support_vectors_, fitted.dual_coef_.T, fitted.intercept_, np.array(gamma))

    def load(self, arrays: Arrays) -> Bumps:
        return Bumps(**arrays)
