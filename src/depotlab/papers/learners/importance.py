"""Ranking many inputs: by the sensitivity of trained networks, or by a vote of several kinds of model."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.learning.metrics import rmse
from depotlab.papers.learners.perceptrons import Perceptron, Perceptrons

INNER_FOLDS = 3
ARCHITECTURES = [(hidden, activation) for hidden in ((8,), (20, 8)) for activation in ("tanh", "fsr", "sigma")]
NETWORKS = {
    "members": 4,
    "bagged": True,
    "monotone": False,
    "scale_output": True,
    "jitter": 0,
    "decay": 0.1,
    "steps": 200,
}
# As in the paper, a network has a say if its error is at most twice the best one's.
ERROR_LIMIT = 2.0
FEWEST, MOST = 6, 20


def sensitivity(inputs: Floats, target: Floats, seed: int) -> Floats:
    """Each column's share of the networks' RMS slope (Żurada's measure), over networks that fit well."""
    errors = []
    slopes = []
    for hidden, activation in ARCHITECTURES:
        networks = Perceptron().fit(inputs, target, {**NETWORKS, "hidden": hidden, "activation": activation}, seed)
        errors += [rmse(target, member) for member in networks.members(inputs)]
        slopes += list(_rms_slopes(networks, inputs))
    fits_well = np.array(errors) <= ERROR_LIMIT * min(errors)
    return _shares(_shares(np.array(slopes))[fits_well].sum(axis=0))


def _rms_slopes(networks: Perceptrons, inputs: Floats) -> Floats:
    """(member, column): how steeply the outputs follow each input, over the rows."""
    values = networks.activities(inputs)
    outputs = values[-1]
    squares = [
        networks.backward(values, np.broadcast_to(one_output, outputs.shape))[0] ** 2
        for one_output in np.eye(outputs.shape[-1])
    ]
    return np.asarray(np.sqrt(np.sum(squares, axis=0).mean(axis=1)))


def vote(inputs: Floats, target: Floats, seed: int) -> Floats:
    """Each column's share of the models' own importances, each model weighted by its held-out squared error."""
    splits = splits_of(group_folds(np.arange(len(inputs)), INNER_FOLDS, seed))
    voters = _voters(seed, rank=min(inputs.shape[1], len(inputs) // 2))
    errors = np.empty((len(voters), len(splits)))
    shares = np.empty((len(voters), len(splits), inputs.shape[1]))
    with warnings.catch_warnings(action="ignore"):
        for voter, make in enumerate(voters):
            for fold, (rows, held_out) in enumerate(splits):
                model = make().fit(inputs[rows], target[rows])
                errors[voter, fold] = rmse(target[held_out].ravel(), model.predict(inputs[held_out]).ravel())
                shares[voter, fold] = _shares(_own_importance(model))
    mean_errors = np.maximum(errors.mean(axis=1), 1e-12)
    votes = (mean_errors.min() / mean_errors) ** 2
    return _shares(votes @ shares.mean(axis=1))


def _voters(seed: int, rank: int) -> list[Callable[[], Any]]:
    from sklearn import cross_decomposition, ensemble, linear_model, tree

    return [
        lambda: linear_model.Ridge(10),
        lambda: linear_model.MultiTaskLasso(0.03, max_iter=200),
        lambda: linear_model.MultiTaskElasticNet(0.03, max_iter=200),
        lambda: cross_decomposition.PLSRegression(min(3, rank), scale=False),
        lambda: tree.DecisionTreeRegressor(max_depth=4, random_state=seed),
        lambda: ensemble.RandomForestRegressor(30, max_features=0.3, random_state=seed),
        lambda: ensemble.ExtraTreesRegressor(30, max_features=0.5, random_state=seed),
    ]


def _own_importance(model: Any) -> Floats:
    if hasattr(model, "feature_importances_"):
        return np.asarray(model.feature_importances_)
    return np.asarray((np.atleast_2d(model.coef_) ** 2).sum(axis=0))


def _shares(values: Floats) -> Floats:
    return np.asarray(np.nan_to_num(values) / np.maximum(np.nansum(values, axis=-1, keepdims=True), 1e-300))


def cut_offs(importance: Floats) -> Ints:
    """Two numbers of inputs to keep, the smaller first: where the sorted importance drops most, in proportion."""
    falling = np.sort(importance)[::-1] + 1e-3 / len(importance)
    fewest = max(1, min(FEWEST, len(falling) // 4))
    counts = np.arange(fewest, min(MOST + 1, len(falling)))
    if not len(counts):
        return np.array([len(falling)])
    next_to_last_kept = falling[counts] / falling[counts - 1]
    steepest = np.argsort(next_to_last_kept, kind="stable")[:2]
    return np.sort(counts[steepest])


RANKERS = {"vote": vote, "sensitivity": sensitivity}
