"""What the papers' models learn from and learn to predict: a few numbers or a class, worked out from each curve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.curves import Curve
from depotlab.core.errors import InputError
from depotlab.core.learning.encoding import Encoder
from depotlab.core.milestones import BURST_TYPE_AUC, SLOW_DAY, SLOW_LIMIT_PCT
from depotlab.experiment.training_set import TrainingSet

EARLY_DAYS = np.array([1.0, 2.0, 3.0])
SHAPE_GRID = np.linspace(0, 1, 11)
"""Normalised time: 0 at a study's start, and 1 at its last measurement."""
# A last sample taken at 71.5 h stands for 72 h.
TIME_SLACK = 0.05
# An input this many standard deviations out is no more telling than that, and would throw a linear model far off.
INPUT_LIMIT_SD = 8.0


@dataclass(frozen=True)
class Target:
    """Fractions released, or a class as 0 or 1. NaN stands where a curve cannot tell."""

    title: str
    outputs: tuple[str, ...]
    """A name for each, fit for a column."""
    of_curve: Callable[[Curve], Floats]
    classes: tuple[str, str] | None = None
    """The names of 0 and 1, where the target is a class."""
    needs: str = ""
    """What a curve must have, to tell."""

    def of(self, curves: Sequence[Curve]) -> Floats:
        """(curve, output)."""
        return np.array([self.of_curve(curve) for curve in curves]).reshape(len(curves), len(self.outputs))


def _early_fractions(curve: Curve) -> Floats:
    return np.where(curve.time_days[-1] >= EARLY_DAYS * (1 - TIME_SLACK), curve.at(EARLY_DAYS) / 100, np.nan)


def _is_slow(curve: Curve) -> Floats:
    slow = curve.at([SLOW_DAY]) <= SLOW_LIMIT_PCT
    # A curve that ends sooner tells only if it has already passed the limit.
    return np.where(slow & (curve.time_days[-1] < SLOW_DAY * (1 - TIME_SLACK)), np.nan, slow)


def _shape_fractions(curve: Curve) -> Floats:
    if (curve.time_days > 0).sum() < 2:
        return np.full(len(SHAPE_GRID), np.nan)
    return curve.at(SHAPE_GRID * curve.time_days[-1]) / 100


def is_burst(shape_fractions: Floats) -> Floats:
    """1 where the area under a curve (..., SHAPE_GRID) is above one half, else 0."""
    area = np.trapezoid(shape_fractions, SHAPE_GRID, axis=-1)
    return np.where(np.isnan(area), np.nan, area > BURST_TYPE_AUC)


def _is_burst(curve: Curve) -> Floats:
    return is_burst(_shape_fractions(curve))


EARLY_RELEASE = Target("Early release", ("24 h", "48 h", "72 h"), _early_fractions, needs="lasts 72 hours")
SLOW_RELEASE = Target("Slow release", ("slow",), _is_slow, ("not slow", "slow"), "lasts 3 days")
PROFILE_TYPE = Target("Profile type", ("burst",), _is_burst, ("delayed", "burst"), "has two points after time 0")
SHAPE = Target(
    "Release in normalised time",
    tuple(f"{share:g}" for share in SHAPE_GRID),
    _shape_fractions,
    needs="has two points after time 0",
)


def learned_encoder(data: TrainingSet) -> Encoder:
    """The scaling of a training set's inputs."""
    encoder = Encoder.fit(data.inputs)
    if not encoder.inputs:
        raise InputError(
            "No input varies among the formulations to train on, so this kind of model has nothing to learn from. "
            "Expected columns such as polymer_mw_kda or loading_pct with more than one value."
        )
    return encoder


def filled_inputs(encoder: Encoder, recipes: pd.DataFrame) -> Floats:
    """(recipe, column), in which a gap stands at the training mean."""
    return np.nan_to_num(encoder.encode(recipes)).clip(-INPUT_LIMIT_SD, INPUT_LIMIT_SD)
