"""The sensor's learners. Each fits all its settings for all targets at once, since they share most of the work."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.forest import Forest
from depotlab.core.learning.learner import Fitted
from depotlab.core.learning.linear import Plane
from depotlab.core.learning.trees import RandomForest
from depotlab.core.model_file import Arrays
from depotlab.sensor.pls import pls_weights
from depotlab.sensor.preprocessing import Inputs, squared_distances

FOREST = {"n_estimators": 60, "bootstrap": True, "max_features": "sqrt", "min_samples_leaf": 2}
ELIMINATING_TREES = 20
KERNEL_REACH = 4.0


@dataclass(frozen=True)
class Family:
    """`fit(inputs, centred targets, settings, seed)` predicts (row, setting × target), the targets running fastest."""

    setting: str
    settings: Sequence[float]
    fit: Callable[[Inputs, Floats, Sequence[float], int], Fitted]
    load: Callable[[Arrays], Fitted]


def _plane(weights: Floats) -> Plane:
    """From (setting, target, input)."""
    return Plane(weights.reshape(-1, weights.shape[2]).T, np.zeros(1))


def _pls(inputs: Inputs, targets: Floats, settings: Sequence[float], seed: int) -> Plane:
    counts = np.array(settings, int)
    return _plane(pls_weights(inputs.values, targets.T, int(counts.max()))[counts - 1])


def _pcr(inputs: Inputs, targets: Floats, settings: Sequence[float], seed: int) -> Plane:
    variances, scores = (item[..., ::-1] for item in np.linalg.eigh(inputs.values @ inputs.values.T))
    shares = scores.T @ targets / np.where(variances > 1e-10 * variances[0], variances, np.inf)[:, None]
    return _plane(np.array([(scores[:, : int(count)] @ shares[: int(count)]).T @ inputs.values for count in settings]))


def _lasso(inputs: Inputs, targets: Floats, settings: Sequence[float], seed: int) -> Plane:
    """A setting is the penalty, as a share of the one that leaves no input in."""
    from sklearn.linear_model import lasso_path

    values = np.asfortranarray(inputs.values)
    paths = []
    for target in targets.T:
        top = max(np.abs(target @ values).max() / len(values), 1e-300)
        with warnings.catch_warnings(action="ignore"):
            paths.append(lasso_path(values, target, alphas=top * np.array(settings), max_iter=150, tol=1e-3)[1].T)
    return _plane(np.stack(paths, axis=1))


@dataclass(frozen=True, eq=False)
class _Neighbours:
    points: Floats
    targets: Floats
    counts: Ints

    def predict(self, inputs: Floats) -> Floats:
        nearest = np.argsort(squared_distances(inputs, self.points), axis=1, kind="stable")
        return np.hstack([self.targets[nearest[:, :count]].mean(axis=1) for count in self.counts])

    def to_arrays(self) -> Arrays:
        return vars(self)


def _kernel(squares: Floats, power: Floats) -> Floats:
    """Laplace's for a power of one half, and Gauss's for one."""
    return np.asarray(np.exp((np.sqrt(squares) if power < 1 else squares / 2) / -KERNEL_REACH))


@dataclass(frozen=True, eq=False)
class _KernelRidge:
    points: Floats
    weights: Floats
    power: Floats

    @classmethod
    def fit(cls, power: float, inputs: Inputs, targets: Floats, settings: Sequence[float], seed: int) -> "_KernelRidge":
        from scipy.linalg import cho_factor, cho_solve

        kernel = _kernel(inputs.squared_distances, np.array(power))
        weights = []
        for ridge in settings:
            np.fill_diagonal(kernel, 1 + ridge)
            weights.append(cho_solve(cho_factor(kernel, check_finite=False), targets, check_finite=False))
        return cls(inputs.values, np.hstack(weights), np.array(power))

    def predict(self, inputs: Floats) -> Floats:
        return _kernel(squared_distances(inputs, self.points), self.power) @ self.weights

    def to_arrays(self) -> Arrays:
        return vars(self)


def _forest(inputs: Inputs, targets: Floats, settings: Sequence[float], seed: int) -> Forest:
    """The one setting is how many inputs recursive elimination leaves, halving them each time."""
    from sklearn.ensemble import RandomForestRegressor

    scale = np.maximum(targets.std(axis=0), 1e-300)
    kept = np.arange(inputs.values.shape[1])
    while len(kept) > settings[0]:
        judge = RandomForestRegressor(ELIMINATING_TREES, max_features="sqrt", min_samples_leaf=2, random_state=seed)
        importance = judge.fit(inputs.values[:, kept], (targets / scale).squeeze()).feature_importances_
        kept = kept[np.argsort(-importance, kind="stable")[: max(len(kept) // 2, int(settings[0]))]]
    forest = RandomForest().fit(inputs.values[:, kept], targets / scale, FOREST, seed)
    return Forest(forest.roots, kept[forest.feature], forest.threshold, forest.children, forest.value * scale)


def _load_plane(arrays: Arrays) -> Plane:
    return Plane(**arrays)


def _kernel_family(power: float, ridges: Sequence[float]) -> Family:
    return Family("ridge", ridges, partial(_KernelRidge.fit, power), lambda arrays: _KernelRidge(**arrays))


FAMILIES = {
    "pls": Family("components", range(1, 16), _pls, _load_plane),
    "pcr": Family("components", range(1, 21), _pcr, _load_plane),
    "lasso": Family("penalty", (0.3, 0.1, 0.03, 0.01, 0.003), _lasso, _load_plane),
    "knn": Family(
        "neighbours",
        (1, 3, 5, 9, 15),
        lambda inputs, targets, settings, _: _Neighbours(inputs.values, targets, np.array(settings, int)),
        lambda arrays: _Neighbours(**arrays),
    ),
    "forest": Family("inputs", (1e9,), _forest, Forest.from_arrays),
    "rfe-forest": Family("inputs", (10,), _forest, Forest.from_arrays),
    "laplace-kernel": _kernel_family(0.5, (1e-3, 0.1)),
    "gauss-kernel": _kernel_family(1, (1e-4, 3e-3, 0.1)),
}
AUTOMATIC = ("pls", "laplace-kernel", "gauss-kernel")
"""Those that are tried when none is named."""
