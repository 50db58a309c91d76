"""A Gaussian process of release on recipe and time, in which a batch that is unlike its neighbours counts for less."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.learning.learners.base import Learner, Settings
from depotlab.learning.model_file import Arrays

MAX_POINTS = 2_000
ROWS_AT_ONCE = 2_000
METRIC = "sqeuclidean"
# Tried in each training set. Curves from many laboratories need a short reach, and one laboratory's a long one.
RECIPE_REACHES = (0.5, 2.0, 8.0)
NOISE_SCALES = (1.0, 0.1)
# The rest were chosen on random folds of the published protein curves. Reaches are in standard deviations, and
# variances are beside the 1 of what the recipe explains.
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
    metric: str = "cityblock"
    """Between recipes. A stored model that names no metric and no reach has these."""
    reach: float = 0.7

    def predict(self, inputs: Floats) -> Floats:
        """(row, 1)."""
        chunks = np.array_split(inputs, 1 + len(inputs) // ROWS_AT_ONCE)
        moves = [_kernel(rows, self.points, self.metric, self.reach) @ self.weights for rows in chunks]
        return self.level + np.concatenate(moves)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return {name: np.asarray(value) for name, value in vars(self).items()}


class Process(Learner):
    """It has no settings. Points with the same recipe are one batch, and stray from the process together."""

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> ProcessMean:
        rows = np.random.default_rng(seed).permutation(len(inputs))[:MAX_POINTS]
        points = inputs[rows]
        level = target.mean(axis=0)
        residuals = target[rows] - level
        batches = np.unique(points[:, :-1], axis=0, return_inverse=True)[1].ravel()

        within_batches = (batches[:, None] == batches) * _time_kernel(points, points)
        batch_covariance = BATCH_VARIANCE * within_batches
        point_covariance = POINT_VARIANCE * np.eye(len(points))
        reach, noise_scale = _best_smoothness(points, residuals, batches, batch_covariance + point_covariance)

        signal = _kernel(points, points, METRIC, reach)
        weights = np.linalg.solve(signal + noise_scale * (batch_covariance + point_covariance), residuals)
        for _ in range(REWEIGHTINGS):
            departures = (batch_covariance @ weights)[:, 0]
            batch_covariance = _batch_variances(departures, batches) * within_batches
            weights = np.linalg.solve(signal + noise_scale * (batch_covariance + point_covariance), residuals)
        return ProcessMean(points, weights, level, METRIC, reach)

    def load(self, arrays: Arrays) -> ProcessMean:
        kernel = {name: arrays[name].item() for name in ("metric", "reach") if name in arrays}
        return ProcessMean(arrays["points"], arrays["weights"], arrays["level"], **kernel)


def _best_smoothness(points: Floats, residuals: Floats, batches: Ints, noise: Floats) -> tuple[float, float]:
    """The reach and the scale of `noise` under which each batch is best predicted from the others."""
    errors = {}
    for reach in RECIPE_REACHES:
        signal = _kernel(points, points, METRIC, reach)
        for noise_scale in NOISE_SCALES:
            errors[reach, noise_scale] = _left_out_error(signal + noise_scale * noise, residuals, batches)
    return min(errors, key=lambda choice: errors[choice])


def _left_out_error(covariance: Floats, residuals: Floats, batches: Ints) -> float:
    """The summed squared error when each batch is left out in turn, which one inverse gives for all of them."""
    precision = np.linalg.inv(covariance)
    weights = precision @ residuals
    total = 0.0
    for batch in np.unique(batches):
        own = np.flatnonzero(batches == batch)
        total += np.sum(np.linalg.solve(precision[np.ix_(own, own)], weights[own]) ** 2)
    return total


def _batch_variances(departures: Floats, batches: Ints) -> Floats:
    """For each point, its batch's variance: larger where the batch departs further from the process than most."""
    mean_squares = (np.bincount(batches, departures**2) / np.bincount(batches))[batches]
    relative = mean_squares / (mean_squares.mean() or 1)
    return np.asarray(BATCH_VARIANCE * (USUAL_VARIANCE_SHARE + (1 - USUAL_VARIANCE_SHARE) * relative))


def _kernel(inputs: Floats, points: Floats, metric: str, reach: float) -> Floats:
    """(row, point): a curve that all recipes share, and one that fades with the distance between recipes."""
    from scipy.spatial.distance import cdist

    recipe_columns = inputs.shape[1] - 1
    distances = cdist(inputs[:, :-1], points[:, :-1], metric) / recipe_columns
    return np.asarray((SHARED_VARIANCE + np.exp(-distances / reach)) * _time_kernel(inputs, points))


def _time_kernel(inputs: Floats, points: Floats) -> Floats:
    """Matérn 3/2."""
    lag = np.abs(inputs[:, -1:] - points[:, -1]) / TIME_REACH
    return np.asarray((1 + lag) * np.exp(-lag))
