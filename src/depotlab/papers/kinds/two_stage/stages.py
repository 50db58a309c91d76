"""The two stages, fitted together so that the second never sees a chance that was fitted on its own label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.encoding import Encoder
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.learning.learner import Fitted, Learner, Settings
from depotlab.core.learning.linear import Logistic
from depotlab.core.learning.metrics import mae
from depotlab.core.model_file import Arrays, part, prefixed
from depotlab.experiment.training_set import TrainingSet
from depotlab.papers.kinds.banded import curve_of_each_point
from depotlab.papers.kinds.targets import SLOW_RELEASE, filled_inputs, learned_encoder
from depotlab.papers.kinds.two_stage.clocks import Clocks
from depotlab.papers.learners.tuning import Problem, best_of_grid

STAGE_ONE = Logistic({"C": 0.5, "penalty": "l2", "solver": "lbfgs", "max_iter": 1000})
STAGE_ONE_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Stages:
    """A `Regression` for `BandedModel`. Without a classifier it is stage 2 alone."""

    encoder: Encoder
    classifier: Fitted | None
    regressor: Fitted
    clocks: Clocks

    @classmethod
    def fit(cls, learner: Learner, data: TrainingSet, seed: int, settings: Settings) -> "Stages":
        """Stage 2 learns from chances that are out-of-fold within `data`.

        Settings: `stage_one`, for XGBoost `physics`, and the learner's own. Where one of those has several values,
        the best is found on inner folds of formulations.
        """
        options = dict(settings)
        with_stage_one = options.pop("stage_one")
        with_physics = options.pop("physics", False)
        encoder = learned_encoder(data)
        encoded = filled_inputs(encoder, data.recipes)

        classifier = None
        if with_stage_one:
            slow = SLOW_RELEASE.of(data.curves)
            classifier = _fit_stage_one(encoded, slow, seed)
            encoded = np.hstack([encoded, _out_of_fold_chances(encoded, slow, seed)])

        rows = curve_of_each_point(data.curves)
        days = np.concatenate([curve.time_days for curve in data.curves])
        fractions = np.concatenate([curve.release_pct for curve in data.curves])[:, None] / 100
        used = data.recipes[encoder.names]
        clocks = Clocks.fit(used, days, with_physics)
        times = clocks.readings(used, rows, days)
        if with_physics:
            options["monotone_constraints"] = str((0,) * encoded.shape[1] + (1,) * times.shape[1])
        points = np.hstack([encoded[rows], times])
        best = best_of_grid(learner, mae, Problem(points, fractions, rows), options, seed)
        return cls(encoder, classifier, learner.fit(points, fractions, best, seed), clocks)

    @classmethod
    def load(cls, learner: Learner, settings: Mapping[str, Any], arrays: Arrays) -> "Stages":
        """The reverse of `to_settings` and `to_arrays`."""
        stage_one = part("classifier", arrays)
        return cls(
            encoder=Encoder.from_settings(settings["encoder"]),
            classifier=STAGE_ONE.load(stage_one) if stage_one else None,
            regressor=learner.load(part("regressor", arrays)),
            clocks=Clocks.from_settings(settings),
        )

    def chances(self, recipes: pd.DataFrame) -> Floats:
        """(recipe, 1): stage 1's chance of slow release. Without a stage 1 it has no column."""
        if self.classifier is None:
            return np.empty((len(recipes), 0))
        return self.classifier.predict(filled_inputs(self.encoder, recipes))

    def stage_two_pct(self, recipes: pd.DataFrame, chances: Floats, rows: Ints, days: Floats) -> Floats:
        """Release at some points, each given by the row of its recipe and its day."""
        encoded = np.hstack([filled_inputs(self.encoder, recipes), chances])
        times = self.clocks.readings(recipes.reindex(columns=self.encoder.names), rows, days)
        return 100 * self.regressor.predict(np.hstack([encoded[rows], times]))[:, 0]

    def release_pct(self, recipes: pd.DataFrame, times_days: Floats) -> Floats:
        """(recipe, time)."""
        rows = np.arange(len(recipes)).repeat(len(times_days))
        release = self.stage_two_pct(recipes, self.chances(recipes), rows, np.tile(times_days, len(recipes)))
        return release.reshape(len(recipes), len(times_days))

    def to_settings(self) -> Mapping[str, Any]:
        """For a model file's manifest."""
        return {"encoder": self.encoder.to_settings(), **self.clocks.to_settings()}

    def to_arrays(self) -> Arrays:
        """For a model file."""
        first = {} if self.classifier is None else prefixed("classifier", self.classifier.to_arrays())
        return first | prefixed("regressor", self.regressor.to_arrays())


def _fit_stage_one(encoded: Floats, slow: Floats, seed: int) -> Fitted:
    known = ~np.isnan(slow[:, 0])
    return STAGE_ONE.fit(encoded[known], slow[known], STAGE_ONE.start, seed)


def _out_of_fold_chances(encoded: Floats, slow: Floats, seed: int) -> Floats:
    chances = np.empty_like(slow)
    for rows, held_out in splits_of(group_folds(np.arange(len(slow)), STAGE_ONE_FOLDS, seed)):
        chances[held_out] = _fit_stage_one(encoded[rows], slow[rows], seed).predict(encoded[held_out])
    return chances
