"""Bands for models that give only a middle value: the quantiles of their errors on groups held out of training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.learning.encoding import Encoder, NumberInput
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.model_file import Arrays
from depotlab.core.spread import LEVELS, MIDDLE, NORMAL_SCORES
from depotlab.experiment.training_set import TrainingSet

FOLDS = 5
KNOTS_PCT = np.linspace(0, 100, 11)
# Errors are pooled over about this much of predicted release, and this much of log time, when there are 100 curves.
POOLED_PCT, POOLED_POSITION = 15.0, 1.2
PROBE_ROWS = 600


@dataclass(frozen=True, eq=False)
class Holdout:
    """The folds from which a model learns the size of its own errors."""

    split: str
    groups: Ints
    folds: Ints

    @classmethod
    def of(cls, data: TrainingSet, seed: int) -> "Holdout":
        """By the strictest split that the table allows."""
        split = data.strictest_split(FOLDS)
        groups = data.groups(split)
        return cls(split, groups, group_folds(groups, FOLDS, seed))

    @property
    def splits(self) -> list[tuple[Ints, Ints]]:
        """(training rows, held-out rows) for each fold."""
        return splits_of(self.folds)

    def scores(self, measure: str, own: float, baseline: float) -> dict[str, Any]:
        """For a model file: the held-out error beside that of a rule with no features."""
        return {
            "split": self.split,
            "scores": [{"curves": len(self.folds), measure: own, f"baseline_{measure}": baseline}],
        }


@dataclass(frozen=True, eq=False)
class Errors:
    """Held-out predictions beside measurements, one item for each measured point."""

    row: Ints
    """The formulation that a point belongs to."""
    position: Floats
    """Where on the curve it is: log time, or something on a like scale."""
    predicted_pct: Floats
    measured_pct: Floats


@dataclass(frozen=True, eq=False)
class Band:
    """How far measurements fell from held-out predictions, by position on the curve and by predicted release."""

    offsets_pct: Floats
    """(position, KNOTS_PCT, LEVELS)."""
    unknown_sd_pct: Floats
    """(input, position): how far not knowing an input moves the prediction."""

    @classmethod
    def fit(cls, positions: Floats, errors: Errors, group_count: int, unknown_sd_pct: Floats) -> "Band":
        """Weighted quantiles of the errors near each position and level. Every curve counts alike."""
        residuals = errors.measured_pct - errors.predicted_pct
        order = np.argsort(residuals)
        points_of_row = np.bincount(errors.row)
        breadth = (100 / len(points_of_row)) ** 0.25
        near_level = _closeness(KNOTS_PCT, errors.predicted_pct[order], POOLED_PCT * breadth)
        near_level /= points_of_row[errors.row[order]]
        # As in conformal prediction, a new group may be worse than any of a few, so few groups widen the levels.
        levels = np.clip(0.5 + (LEVELS - 0.5) * (1 + 1 / group_count), 0, 1)
        offsets = np.empty((len(positions), len(KNOTS_PCT), len(LEVELS)))
        for index in range(len(positions)):
            near = near_level * _closeness(positions[[index]], errors.position[order], POOLED_POSITION * breadth)
            for knot, weights in enumerate(near.cumsum(axis=1)):
                offsets[index, knot] = np.interp(levels * weights[-1], weights, residuals[order])
        # The middle stays the model's own.
        offsets[..., :MIDDLE], offsets[..., MIDDLE:] = offsets[..., :MIDDLE].clip(max=0), offsets[..., MIDDLE:].clip(0)
        offsets[..., MIDDLE] = 0
        return cls(offsets, unknown_sd_pct)

    def quantiles(self, middle_pct: Floats, unknown: Bools) -> Floats:
        """(row, LEVELS, position) around middles (row, position), wider for the `unknown` (row, input)."""
        place = np.interp(middle_pct, KNOTS_PCT, np.arange(len(KNOTS_PCT)))
        below = np.minimum(place.astype(int), len(KNOTS_PCT) - 2)
        position = np.arange(middle_pct.shape[1])
        start = self.offsets_pct[position, below]
        offsets = start + (place - below)[..., None] * (self.offsets_pct[position, below + 1] - start)
        variance = unknown @ self.unknown_sd_pct**2
        widened = np.sign(NORMAL_SCORES) * np.sqrt(offsets**2 + variance[..., None] * NORMAL_SCORES**2)
        quantiles: Floats = (middle_pct[..., None] + widened).clip(0, 100).transpose(0, 2, 1)
        return quantiles

    def to_arrays(self) -> Arrays:
        """For a model file; `Band(**arrays)` is the reverse."""
        return vars(self)


def _closeness(centres: Floats, values: Floats, width: float) -> Floats:
    """(centre, value). The tails are heavy, so that a place with no points of its own borrows from the nearest."""
    closeness: Floats = (1 + ((centres[:, None] - values) / width) ** 2 / 3) ** -3
    return closeness


def unknown_inputs(recipes: pd.DataFrame, encoder: Encoder) -> Bools:
    """(row, input): missing, never seen, or outside the training range."""
    unknown = np.ones((len(recipes), len(encoder.inputs)), dtype=bool)
    for index, item in enumerate(encoder.inputs):
        if item.name in recipes and isinstance(item, NumberInput):
            values = item.numbers(recipes[item.name])
            unknown[:, index] = ~((values >= item.low) & (values <= item.high))
        elif item.name in recipes:
            unknown[:, index] = np.isnan(item.encode(recipes[item.name])[:, 0])
    return unknown


def unknown_sd(middle_pct: Callable[[pd.DataFrame], Floats], recipes: pd.DataFrame, encoder: Encoder) -> Floats:
    """(input, position): how far blanking each input moves the predictions for a sample of training recipes."""
    inputs = len(encoder.inputs)
    count = min(len(recipes), max(4, PROBE_ROWS // (inputs + 1)))
    sample = recipes[encoder.names].iloc[np.linspace(0, len(recipes) - 1, count).astype(int)]
    blanked = np.eye(inputs + 1, inputs, dtype=bool).repeat(count, axis=0)
    probes = pd.concat([sample] * (inputs + 1), ignore_index=True).mask(blanked)
    middles = middle_pct(probes).reshape(inputs + 1, count, -1)
    spread: Floats = np.sqrt(np.mean((middles[:-1] - middles[-1]) ** 2, axis=1))
    return spread
