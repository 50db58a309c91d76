"""Models of a few outputs for each formulation: numbers, a class, or a curve in normalised time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats, Ints, never_falling
from depotlab.core.curves import checked_times
from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.learning.encoding import Encoder
from depotlab.core.learning.folds import splits_of
from depotlab.core.learning.learner import Fitted, Learner
from depotlab.core.learning.metrics import mae, rmse
from depotlab.core.learning.running import Runner
from depotlab.core.model_file import ModelFile, part, prefixed
from depotlab.core.prediction import Evidence, Prediction
from depotlab.core.progress import Progress, silent
from depotlab.core.spread import BAND, Quantiles
from depotlab.core.values import Values
from depotlab.experiment import Data, experiment_of
from depotlab.experiment.observations import Observations
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.baselines import mean_of_other_folds
from depotlab.model.evaluation.splits import held_out_folds
from depotlab.model.input_notes import input_notes
from depotlab.papers.kinds.classification import brier
from depotlab.papers.kinds.evaluation import ValueEvaluation
from depotlab.papers.kinds.residuals import Band, Errors, Holdout, unknown_inputs, unknown_sd
from depotlab.papers.kinds.settings import changed
from depotlab.papers.kinds.targets import SHAPE, SHAPE_GRID, Target, filled_inputs, learned_encoder
from depotlab.papers.learners.tuning import Problem, Search

MIN_CURVES = 5
Splits = Sequence[tuple[Ints, Ints]]


@dataclass(frozen=True, eq=False)
class Predictor:
    """Fitted learners, whose outputs stand side by side."""

    encoder: Encoder
    learners: Sequence[Fitted]

    def fractions(self, recipes: pd.DataFrame) -> Floats:
        """(recipe, output), as the learners give them."""
        inputs = filled_inputs(self.encoder, recipes)
        return np.hstack([learner.predict(inputs) for learner in self.learners])


@dataclass(frozen=True)
class TableMethod:
    """A kind of model. Name an instance in `kinds.KINDS`, where it stands for a model class."""

    kind: str
    target: Target
    learner: Learner
    trials: int = 0

    def configured(self, changes: Mapping[str, Any]) -> "TableMethod":
        """With another number of `trials`, or with some of the learner's settings fixed."""
        start = changed({"trials": self.trials, **self.learner.start}, changes)
        trials = start.pop("trials")
        space = {name: values for name, values in self.learner.space.items() if name not in changes}
        return replace(self, trials=trials, learner=replace(self.learner, start=start, space=space))

    def usable(self, data: TrainingSet) -> TrainingSet:
        """The formulations whose curves tell the target."""
        values = self.target.of(data.curves)
        rows = np.flatnonzero(np.isfinite(values).all(axis=1))
        if len(rows) < 2 * MIN_CURVES:
            raise InputError(
                f"{len(rows)} formulations have a curve that {self.target.needs}, expected {2 * MIN_CURVES}."
            )
        if self.target.classes and not np.ptp(values[rows]):
            raise InputError(
                f'All {len(rows)} curves are "{self.target.classes[int(values[rows[0], 0])]}", expected some of each '
                f"class ({' and '.join(self.target.classes)}) to learn the difference from."
            )
        return data.take(rows)

    def predictors(self, sets: Sequence[TrainingSet], seed: int, runner: Runner) -> list[Predictor]:
        """One for each training set, scaled and tuned on that set alone. Early times get a learner each."""
        encoders = [learned_encoder(data) for data in sets]
        learners_each = 1 if self.target is SHAPE else len(self.target.outputs)
        problems = []
        for data, encoder in zip(sets, encoders, strict=True):
            inputs = filled_inputs(encoder, data.recipes)
            for columns in np.hsplit(self.target.of(data.curves), learners_each):
                problems.append(Problem(inputs, columns, groups=np.arange(len(data))))
        search = Search(self.learner, brier if self.target.classes else rmse, self.trials, seed)
        fitted = (learner for learner, _ in search.fit(self.kind, problems, runner))
        return [Predictor(encoder, list(islice(fitted, learners_each))) for encoder in encoders]

    def held_out(self, data: TrainingSet, splits: Splits, seed: int, runner: Runner) -> Floats:
        """Every formulation's fractions (row, output), from the predictor that never saw it."""
        return _gathered(self.predictors([data.take(rows) for rows, _ in splits], seed, runner), data, splits)

    def evaluate(self, data: TrainingSet, split: str | None, seed: int, progress: Progress) -> ValueEvaluation:
        """Score on groups that were held out."""
        data = self.usable(data)
        split, folds = held_out_folds(data, split, seed)
        predicted = self.held_out(data, splits_of(folds), seed, Runner(progress))
        return ValueEvaluation(self.kind, split, self.target, folds, self.target.of(data.curves), predicted)

    def fit(self, data: TrainingSet, seed: int = 0, progress: Progress = silent) -> "ValueModel":
        """Train on everything, and take the band from the errors on held-out groups."""
        data = self.usable(data)
        holdout = Holdout.of(data, seed)
        training_sets = [data.take(rows) for rows, _ in holdout.splits]
        final, *folds = self.predictors([data, *training_sets], seed, Runner(progress))
        measured = 100 * self.target.of(data.curves)
        predicted = _rising_pct(_gathered(folds, data, holdout.splits))

        # Neighbouring outputs are alike enough to share their errors a little.
        row, position = np.indices(measured.shape).reshape(2, -1)
        errors = Errors(row, position.astype(float), predicted.ravel(), measured.ravel())
        blanked = unknown_sd(lambda recipes: _rising_pct(final.fractions(recipes)), data.recipes, final.encoder)
        band = Band.fit(np.arange(measured.shape[1], dtype=float), errors, int(holdout.groups.max()) + 1, blanked)

        baseline = mean_of_other_folds(measured, holdout.folds)
        if self.target.classes:
            outcomes = measured / 100
            scores = holdout.scores("brier", brier(outcomes, predicted / 100), brier(outcomes, baseline / 100))
        else:
            scores = holdout.scores("mae_pct", mae(measured, predicted), mae(measured, baseline))
        return self._model_class(self.kind, self.target, final, band, scores, data.fingerprint(), seed)

    def from_file(self, stored: ModelFile) -> "ValueModel":
        """The reverse of `ValueModel.save`."""
        learners = [self.learner.load(part(f"learner{at}", stored.arrays)) for at in range(stored.settings["learners"])]
        predictor = Predictor(Encoder.from_settings(stored.settings["encoder"]), learners)
        band = Band(**part("band", stored.arrays))
        return self._model_class(
            self.kind, self.target, predictor, band, stored.held_out, stored.data_hash, stored.seed
        )

    @property
    def _model_class(self) -> type["ValueModel"]:
        return ShapeModel if self.target is SHAPE else ValueModel


def _gathered(predictors: Sequence[Predictor], data: TrainingSet, splits: Splits) -> Floats:
    rows = [hidden for _, hidden in splits]
    parts = [predictor.fractions(data.recipes.iloc[hidden]) for predictor, hidden in zip(predictors, rows, strict=True)]
    return np.asarray(np.vstack(parts)[np.argsort(np.concatenate(rows))])


def _rising_pct(fractions: Floats) -> Floats:
    return never_falling(100 * fractions.clip(0, 1))


@dataclass(frozen=True, eq=False, repr=False)
class ValueModel:
    """A `TableModel` of numbers or a class."""

    kind: str
    target: Target
    predictor: Predictor
    band: Band
    held_out: Mapping[str, Any]
    data_hash: str
    seed: int
    axis: str = "output"

    @property
    def encoder(self) -> Encoder:
        """The inputs that the model uses, with their training ranges."""
        return self.predictor.encoder

    @property
    def outputs(self) -> Sequence[str | float]:
        """Each output's name."""
        return self.target.outputs

    def outputs_pct(self, recipes: pd.DataFrame) -> Floats:
        """(recipe, output), for a table of inputs alone. A class's output is its chance."""
        return _rising_pct(self.predictor.fractions(recipes))

    def predict(self, formulations: Data) -> Values:
        """Each output with its 90% band, or a class with its chance."""
        recipes = Observations.of(experiment_of(formulations)).recipes
        band = None if self.target.classes else self._quantiles(recipes)[:, BAND]
        names = tuple(recipes["formulation"])
        values = self.outputs_pct(recipes)
        notes = tuple(input_notes(recipes, self.encoder))
        return Values(
            self.target.title, names, self.axis, tuple(self.outputs), values, band, self.target.classes, notes
        )

    def _quantiles(self, recipes: pd.DataFrame) -> Floats:
        return never_falling(self.band.quantiles(self.outputs_pct(recipes), unknown_inputs(recipes, self.encoder)))

    def save(self, path: PathLike) -> Path:
        """Write a model file."""
        arrays = prefixed("band", self.band.to_arrays())
        for at, learner in enumerate(self.predictor.learners):
            arrays |= prefixed(f"learner{at}", learner.to_arrays())
        settings = {"encoder": self.encoder.to_settings(), "learners": len(self.predictor.learners)}
        return ModelFile(self.kind, self.data_hash, self.seed, self.held_out, settings, arrays).write(path)


@dataclass(frozen=True, eq=False, repr=False)
class ShapeModel(ValueModel):
    """A `NormalisedCurveModel`: time runs from 0 to 1 over a study."""

    axis: str = "time_share"

    @property
    def outputs(self) -> Sequence[str | float]:
        """The normalised times."""
        return [round(share, 6) for share in SHAPE_GRID.tolist()]

    def outputs_pct(self, recipes: pd.DataFrame) -> Floats:
        """(recipe, normalised time), from 0% at the start."""
        return np.asarray(super().outputs_pct(recipes) * (SHAPE_GRID > 0))

    def _quantiles(self, recipes: pd.DataFrame) -> Floats:
        return np.asarray(super()._quantiles(recipes) * (SHAPE_GRID > 0))

    def in_days(self, formulations: Data, duration_days: float, times_days: ArrayLike | None = None) -> Prediction:
        """The curves for a study of a given length."""
        if not 0 < duration_days <= 36_500:
            raise InputError(f"duration_days is {duration_days:g}, expected a number of days above 0.")
        recipes = Observations.of(experiment_of(formulations)).recipes
        grid = duration_days * SHAPE_GRID[1:]
        times = checked_times(grid if times_days is None else times_days)
        if times.max() > duration_days:
            raise InputError(f"times_days holds {times.max():g}, expected at most the duration, {duration_days:g}.")
        evidence = Evidence("recipe and the study's duration", self.held_out["scores"][0]["mae_pct"])
        spread = Quantiles.from_rough(grid, self._quantiles(recipes)[..., 1:])
        names = tuple(recipes["formulation"])
        notes = ("The band takes the duration as known.", *input_notes(recipes, self.encoder))
        return Prediction(names, times, spread, (evidence,) * len(names), notes=notes)
