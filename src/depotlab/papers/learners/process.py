"""A Gaussian process of release on recipe and time, in which a batch that is unlike its neighbours counts for less."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.learner import Learner, Settings
from depotlab.core.model_file import Arrays

MAX_POINTS = 2_000
ROWS_AT_ONCE = 2_000
# These were chosen on random folds of the published protein curves. Reaches are in standard deviations, and variances
# are beside the 1 of what the recipe explains.
RECIPE_REACH = 0.7
TIME_REACH = 1.5
SHARED_VARIANCE = 0.8
BATCH_VARIANCE = 0.05
POINT_VARIANCE = 0.03
# As with Student's t, a batch's own variance is part the usual one and part what the batch has shown.
USUAL_VARIANCE_SHARE = 0.3
REWEIGHTINGS = 3


@dataclass(frozen=True, eq=False)
class ProcessMean:
    """The posterior mean. The last input is time."""

    points: Floats
    weights: Floats
    level: Floats

    def predict(self, inputs: Floats) -> Floats:
        """(row, 1)."""
        chunks = np.array_split(inputs, 1 + len(inputs) // ROWS_AT_ONCE)
        moves = [_kernel(rows, self.points) @ self.weights for rows in chunks]
        return self.level + np.concatenate(moves)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return vars(self)


class Process(Learner):
    """It has no settings. Points with the same recipe are one batch, and stray from the process together."""

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> ProcessMean:
        rows = np.random.default_rng(seed).permutation(len(inputs))[:MAX_POINTS]
        points = inputs[rows]
        level = target.mean(axis=0)
        residuals = target[rows] - level
        batches = np.unique(points[:, :-1], axis=0, return_inverse=True)[1].ravel()

        covariance = _kernel(points, points) + POINT_VARIANCE * np.eye(len(points))
        within_batches = (batches[:, None] == batches) * _time_kernel(points, points)
        batch_covariance = BATCH_VARIANCE * within_batches
        weights = np.linalg.solve(covariance + batch_covariance, residuals)
        for _ in range(REWEIGHTINGS):
            departures = (batch_covariance @ weights)[:, 0]
            batch_covariance = _batch_variances(departures, batches) * within_batches
            weights = np.linalg.solve(covariance + batch_covariance, residuals)
        return ProcessMean(points, weights, level)

    def load(self, arrays: Arrays) -> ProcessMean:
        return ProcessMean(**arrays)


def _batch_variances(departures: Floats, batches: Ints) -> Floats:
    """For each point, its batch's variance: larger where the batch departs further from the process than most."""
    mean_squares = (np.bincount(batches, departures**2) / np.bincount(batches))[batches]
    relative = mean_squares / (mean_squares.mean() or 1)
    return np.asarray(BATCH_VARIANCE * (USUAL_VARIANCE_SHARE + (1 - USUAL_VARIANCE_SHARE) * relative))


def _kernel(inputs: Floats, points: Floats) -> Floats:
    """(row, point): a curve that all recipes share, and one that fades with the distance between recipes."""
    from scipy.spatial.distance import cdist

    recipe_columns = inputs.shape[1] - 1
    distances = cdist(inputs[:, :-1], points[:, :-1], "cityblock") / recipe_columns
    return np.asarray((SHARED_VARIANCE + np.exp(-distances / RECIPE_REACH)) * _time_kernel(inputs, points))


def _time_kernel(inputs: Floats, points: Floats) -> Floats:
    """Matérn 3/2."""
    lag = np.abs(inputs[:, -1:] - points[:, -1]) / TIME_REACH
    return np.asarray((1 + lag) * np.exp(-lag))
