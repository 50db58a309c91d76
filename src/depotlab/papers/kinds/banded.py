"""Any regression of release on recipe and time, made into a `CurveModel`: rising curves with a held-out band."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats, Ints, interpolate_last_axis, never_falling
from depotlab.core.columns import Role
from depotlab.core.curves import Curve, checked_times
from depotlab.core.files import PathLike
from depotlab.core.learning.encoding import Encoder
from depotlab.core.learning.metrics import mae
from depotlab.core.learning.running import Runner
from depotlab.core.model_file import Arrays, ModelFile, part, prefixed
from depotlab.core.prediction import Evidence, Prediction
from depotlab.core.progress import Progress, silent
from depotlab.core.spread import MIDDLE, Quantiles
from depotlab.experiment import Data, experiment_of
from depotlab.experiment.observations import Observations
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.baselines import median_curve
from depotlab.model.input_notes import input_notes
from depotlab.papers.kinds.residuals import Band, Errors, Holdout, unknown_inputs, unknown_sd
from depotlab.papers.kinds.settings import changed

GRID_POINTS = 48
# After the last training time nothing is known: by this multiple of it, the band reaches 100%.
UNKNOWN_BY = 2.0
DEFAULT_TIMES_DAYS = np.array([0.25, 1, 2, 3, 5, 7, 10, 14, 21, 28, 42, 56, 84, 112, 168, 252, 365])
CHUNK_RECIPES = 2_000


class Regression(Protocol):
    """A fitted method. Its curves may fall, or leave 0 to 100%."""

    @property
    def encoder(self) -> Encoder:
        """The inputs that it uses."""

    def release_pct(self, recipes: pd.DataFrame, times_days: Floats) -> Floats:
        """(recipe, time). Columns may be absent, and values missing."""

    def to_settings(self) -> Mapping[str, Any]:
        """What goes in a model file's manifest."""

    def to_arrays(self) -> Arrays:
        """The rest of what goes in a model file."""


@dataclass(frozen=True)
class CurveMethod:
    """A kind of model. Name an instance in `kinds.KINDS`, where it stands for a model class."""

    kind: str
    fit_regression: Callable[[TrainingSet, int, Mapping[str, Any]], Regression]
    """From training data, a seed and settings. It is called for each held-out fold too, and does all the choosing."""
    load_regression: Callable[[Mapping[str, Any], Arrays], Regression]
    settings: Mapping[str, Any]

    def configured(self, changes: Mapping[str, Any]) -> "CurveMethod":
        """With other settings."""
        return replace(self, settings=changed(self.settings, changes))

    def fit(self, data: TrainingSet, seed: int = 0, progress: Progress = silent) -> "BandedModel":
        """Train on everything, and take the band from the errors on held-out groups."""
        grid = _grid_days(data)
        holdout = Holdout.of(data, seed)
        calls = [(self, data, rows, held_out, grid, seed) for rows, held_out in holdout.splits]
        answers = Runner(progress).map("Measuring held-out errors", _held_out_middles, calls)
        middles = np.empty((len(data), len(grid)))
        medians = np.empty_like(middles)
        for (rows, held_out), answer in zip(holdout.splits, answers, strict=True):
            middles[held_out] = answer["middle_pct"]
            medians[held_out] = median_curve(data.take(rows).curves, grid)
        errors = _errors(data, grid, middles)
        baseline_mae = mae(errors.measured_pct, _errors(data, grid, medians).predicted_pct)
        scores = holdout.scores("mae_pct", mae(errors.measured_pct, errors.predicted_pct), baseline_mae)

        regression = self.fit_regression(data, seed, self.settings)
        blanked = unknown_sd(lambda recipes: _middles(regression, recipes, grid), data.recipes, regression.encoder)
        band = Band.fit(np.log(grid), errors, int(holdout.groups.max()) + 1, blanked)
        return BandedModel(self.kind, regression, grid, band, scores, data.fingerprint(), seed)

    def from_file(self, stored: ModelFile) -> "BandedModel":
        """The reverse of `BandedModel.save`."""
        regression = self.load_regression(stored.settings, part("regression", stored.arrays))
        grid = stored.arrays["grid_days"]
        band = Band(**part("band", stored.arrays))
        return BandedModel(self.kind, regression, grid, band, stored.held_out, stored.data_hash, stored.seed)


@dataclass(frozen=True, eq=False, repr=False)
class BandedModel:
    """A `CurveModel` that predicts from the recipe alone."""

    kind: str
    regression: Regression
    grid_days: Floats
    """From the first training time after 0 to the last."""
    band: Band
    held_out: Mapping[str, Any]
    data_hash: str
    seed: int

    @property
    def encoder(self) -> Encoder:
        """The inputs that the model uses, with their training ranges."""
        return self.regression.encoder

    def predict(
        self, formulations: Data, times_days: ArrayLike | None = None, measured: Data | None = None
    ) -> Prediction:
        """Curves with bands. Measured curves are shown beside them, and do not change them."""
        return self.predict_observed(
            Observations.of(experiment_of(formulations, measured, are_running=True)), times_days
        )

    def predict_observed(self, observations: Observations, times_days: ArrayLike | None = None) -> Prediction:
        """As `predict`, for the rows that are asked for."""
        recipes = observations.recipes
        last_day = self.grid_days[-1]
        names = tuple(recipes["formulation"])
        usual = np.append(DEFAULT_TIMES_DAYS[last_day > DEFAULT_TIMES_DAYS], last_day)
        times = checked_times(usual if times_days is None else times_days)
        curves = observations.curves
        notes = [*observations.notes, *input_notes(recipes, self.encoder, observations.keys(Role.RECORD))]
        if curves:
            notes.insert(0, f"A {self.kind} model does not learn from measured release. The default kind does.")
        if times.max() > last_day:
            notes.append(f"The training curves end by day {last_day:.4g}. Later, the band opens up to 100%.")
        middles = _middles(self.regression, recipes, self.grid_days)
        quantiles = self.band.quantiles(middles, unknown_inputs(recipes, self.encoder))
        beyond = quantiles[..., -1:].copy()
        beyond[:, MIDDLE + 1 :] = 100
        grid = np.append(self.grid_days, UNKNOWN_BY * last_day)
        spread = Quantiles.from_rough(grid, np.concatenate([quantiles, beyond], axis=-1))
        evidence = (Evidence("recipe alone", self.held_out["scores"][0]["mae_pct"]),) * len(names)
        return Prediction(names, times, spread, evidence, curves, tuple(notes))

    def recipe_release_pct(self, recipes: pd.DataFrame, times_days: Floats) -> Floats:
        """(recipe, time): the middle curve of `predict`, for a table of inputs alone."""
        return _middles_at(times_days, self.grid_days, _middles(self.regression, recipes, self.grid_days))

    def save(self, path: PathLike) -> Path:
        """Write a model file."""
        arrays = prefixed("regression", self.regression.to_arrays()) | prefixed("band", self.band.to_arrays())
        arrays["grid_days"] = self.grid_days
        settings = self.regression.to_settings()
        return ModelFile(self.kind, self.data_hash, self.seed, self.held_out, settings, arrays).write(path)


def curve_of_each_point(curves: Sequence[Curve]) -> Ints:
    """For the points of all the curves, one curve after another: which curve each is on."""
    return np.arange(len(curves)).repeat([len(curve.time_days) for curve in curves])


def _middles_at(times_days: Floats, grid_days: Floats, middles_pct: Floats) -> Floats:
    """Middle curves (..., grid) at other times, from 0% at time 0."""
    from_zero = np.concatenate([np.zeros_like(middles_pct[..., :1]), middles_pct], axis=-1)
    return interpolate_last_axis(np.asarray(times_days, dtype=float), np.append(0.0, grid_days), from_zero)


def _grid_days(data: TrainingSet) -> Floats:
    times = np.concatenate([curve.time_days for curve in data.curves])
    first = np.quantile(times[times > 0], 0.01)
    last = times.max()
    return np.geomspace(min(first, last / 10), last, GRID_POINTS)


def _middles(regression: Regression, recipes: pd.DataFrame, grid_days: Floats) -> Floats:
    starts = range(0, len(recipes), CHUNK_RECIPES)
    rough = [regression.release_pct(recipes.iloc[at : at + CHUNK_RECIPES], grid_days) for at in starts]
    return never_falling(np.vstack([np.empty((0, len(grid_days))), *rough]).clip(0, 100))


def _held_out_middles(
    method: CurveMethod, data: TrainingSet, rows: Ints, held_out: Ints, grid_days: Floats, seed: int
) -> Arrays:
    regression = method.fit_regression(data.take(rows), seed, method.settings)
    return {"middle_pct": _middles(regression, data.recipes.iloc[held_out], grid_days)}


def _errors(data: TrainingSet, grid_days: Floats, middles_pct: Floats) -> Errors:
    times = [curve.time_days[curve.time_days > 0] for curve in data.curves]
    return Errors(
        row=np.repeat(np.arange(len(data)), [len(days) for days in times]),
        position=np.log(np.concatenate(times)),
        predicted_pct=np.concatenate(
            [_middles_at(days, grid_days, middles_pct[row]) for row, days in enumerate(times)]
        ),
        measured_pct=np.concatenate([curve.release_pct[curve.time_days > 0] for curve in data.curves]),
    )
