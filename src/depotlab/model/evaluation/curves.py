"""Held-out scores of models that predict curves in days."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.curves import Curve
from depotlab.core.learning import metrics
from depotlab.core.learning.folds import splits_of
from depotlab.core.prediction import Prediction
from depotlab.core.progress import Progress, silent
from depotlab.core.result import Result, Summary
from depotlab.experiment.statuses import Status
from depotlab.experiment.training_set import TrainingSet, release_table
from depotlab.model.baselines import median_curve
from depotlab.model.default.model import Model
from depotlab.model.default.recipes import Recipes
from depotlab.model.evaluation.splits import SPLITS, split_notes
from depotlab.model.protocols import CurveModel

EARLY_SHARE = 0.1
MAX_SIBLINGS = 20
RECIPE_ALONE = "recipe alone"
CURVES_AT_ONCE = 20
# Each curve is read at its own times, so the model need not work out round ones.
ANY_DAY = [1.0]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """Every held-out point, with the model's answer and a baseline's."""

    kind: str
    split: str
    folds: int
    points: pd.DataFrame
    """evidence, baseline, formulation, time_days, measured_pct, release_pct, lower_pct, upper_pct, baseline_pct."""

    def to_frame(self) -> pd.DataFrame:
        """One row of scores for each kind of evidence."""
        groups = self.points.groupby(["evidence", "baseline"], sort=False)
        return pd.DataFrame({"held_out": self.split, **_scores(points)} for _, points in groups)

    def facts(self) -> Mapping[str, object]:
        return {"kind": self.kind, "split": self.split, "folds": self.folds}

    def summary(self) -> Summary:
        scores = self.to_frame()
        first = scores.iloc[0]
        lead = (
            f"With whole {SPLITS[self.split]} held out ({self.folds} folds), the recipe alone is off by "
            f"{first.mae_pct:.1f} points on average; the median curve, which uses no features, by "
            f"{first.baseline_mae_pct:.1f}."
        )
        headers = {
            "evidence": "What was known",
            "curves": "Curves",
            "mae_pct": "Error (points)",
            "baseline_mae_pct": "Baseline's error",
            "baseline": "Baseline",
            "coverage_90": "Inside the 90% band",
            "band_width_pct": "Band width (points)",
        }
        notes = []
        if first.mae_pct >= first.baseline_mae_pct:
            notes.append("On this table the recipe adds nothing to the median curve.")
        notes += split_notes(self.split)
        table = scores[list(headers)].round(2).rename(columns=headers)
        return Summary(f"Held-out scores of the {self.kind} model", lead, {"Scores": table}, notes)


def _scores(points: pd.DataFrame) -> dict[str, object]:
    measured, predicted, lower, upper, baseline = (
        points[f"{name}_pct"].to_numpy() for name in ("measured", "release", "lower", "upper", "baseline")
    )
    return {
        "evidence": points["evidence"].iloc[0],
        "curves": points["formulation"].nunique(),
        "mae_pct": metrics.mae(measured, predicted),
        "baseline_mae_pct": metrics.mae(measured, baseline),
        "baseline": points["baseline"].iloc[0],
        "rmse_pct": metrics.rmse(measured, predicted),
        "baseline_rmse_pct": metrics.rmse(measured, baseline),
        "pearson_r": metrics.pearson_r(measured, predicted),
        "baseline_pearson_r": metrics.pearson_r(measured, baseline),
        "coverage_90": metrics.coverage(measured.clip(0, 100), lower, upper),
        "band_width_pct": float(np.mean(upper - lower)),
        "interval_score": metrics.interval_score(measured.clip(0, 100), lower, upper),
    }


def evaluate_curves(
    method: Any, data: TrainingSet, split: str, folds: Ints, seed: int, progress: Progress
) -> Evaluation:
    """Score every point after time 0, for each kind of evidence that the method can use."""
    splits = splits_of(folds)
    points: list[pd.DataFrame] = []
    early_days = float(f"{EARLY_SHARE * np.median([curve.time_days[-1] for curve in data.curves]):.1g}")
    for done, (training_rows, test_rows) in enumerate(splits):
        progress(f"Holding out {SPLITS[split]}", done, len(splits))
        training = data.take(training_rows)
        test = data.take(test_rows)
        options = {"scores": ()} if method is Model else {}
        model: CurveModel = method.fit(training, seed, silent, **options)
        days = np.unique(np.concatenate([curve.time_days for curve in test.curves]))
        median = Curve("median", days, median_curve(training.curves, days))
        points += _from_recipes(model, _with_known_polymers(model, test), median)
        if isinstance(model, Model):
            points += _from_early_points(model, test, median, early_days)
            points += _from_other_batches(model, test) if split == "study" else []
    return Evaluation(method.kind, split, len(splits), pd.concat(points, ignore_index=True))


def _with_known_polymers(model: CurveModel, test: TrainingSet) -> TrainingSet:
    """From a recipe alone, the default model gives no curve for a polymer that it has never seen."""
    if not isinstance(model, Model):
        return test
    return test.take(np.flatnonzero(Recipes.of(test.recipes, model.scope, {}, Status.MADE).is_known_polymer))


@dataclass(frozen=True, eq=False)
class _HeldOut:
    """The points of one curve that are scored, and the baseline's answers for them."""

    name: str
    time_days: Floats
    measured_pct: Floats
    baseline_pct: Floats

    @classmethod
    def of(cls, curve: Curve, baseline_pct: Floats, after_days: float = 0) -> "_HeldOut":
        later = curve.time_days > after_days
        return cls(curve.name, curve.time_days[later], curve.release_pct[later], baseline_pct[later])


def _from_recipes(model: CurveModel, test: TrainingSet, median: Curve) -> Iterator[pd.DataFrame]:
    if len(test):
        held_out = [_HeldOut.of(curve, median.at(curve.time_days)) for curve in test.curves]
        yield from _points(RECIPE_ALONE, "median curve", model.predict(test.recipes, ANY_DAY), held_out)


def _from_early_points(model: Model, test: TrainingSet, median: Curve, early_days: float) -> Iterator[pd.DataFrame]:
    cuts = [curve.until(early_days * 1.05) for curve in test.curves]
    held_out = []
    for curve, seen in zip(test.curves, cuts, strict=True):
        if seen is not None and len(seen.time_days) < len(curve.time_days):
            rises_pct = median.at(curve.time_days) - median.at(seen.time_days[-1])
            held_out.append(_HeldOut.of(curve, (seen.release_pct[-1] + rises_pct).clip(0, 100), seen.time_days[-1]))
    if not held_out:
        return
    # In one laboratory the held-out batches run side by side, as a round does. Otherwise none learns from another.
    recipes = test.recipes if model.remembered is not None else test.recipes.assign(study=test.recipes["formulation"])
    prediction = model.predict(recipes, ANY_DAY, release_table(filter(None, cuts)))
    evidence = f"recipe and first {early_days:g} days"
    yield from _points(evidence, "median curve from the last point", prediction, held_out)


def _from_other_batches(model: Model, test: TrainingSet) -> Iterator[pd.DataFrame]:
    studies = test.groups("study")
    for row, curve in enumerate(test.curves):
        others = np.flatnonzero((studies == studies[row]) & (np.arange(len(test)) != row))[:MAX_SIBLINGS]
        if len(others):
            known = [test.curves[other] for other in others]
            prediction = model.predict(test.recipes.iloc[[row, *others]], ANY_DAY, release_table(known))
            held_out = _HeldOut.of(curve, np.mean([sibling.at(curve.time_days) for sibling in known], axis=0))
            if curve.name in prediction.names:
                yield from _points("recipe and the study's other batches", "their mean", prediction, [held_out])


def _points(evidence: str, rule: str, prediction: Prediction, held_out: Sequence[_HeldOut]) -> Iterator[pd.DataFrame]:
    row_of = {name: row for row, name in enumerate(prediction.names)}
    for start in range(0, len(held_out), CURVES_AT_ONCE):
        some = held_out[start : start + CURVES_AT_ONCE]
        time_days = np.concatenate([curve.time_days for curve in some])
        days, places = np.unique(time_days, return_inverse=True)
        rows = np.repeat(np.arange(len(some)), [len(curve.time_days) for curve in some])
        band = prediction.spread.take([row_of[curve.name] for curve in some]).band(days)
        lower, middle, upper = (line[rows, places] for line in band)
        yield pd.DataFrame(
            {
                "evidence": evidence,
                "baseline": rule,
                "formulation": [curve.name for curve in some for _ in curve.time_days],
                "time_days": time_days,
                "measured_pct": np.concatenate([curve.measured_pct for curve in some]),
                "release_pct": middle,
                "lower_pct": lower,
                "upper_pct": upper,
                "baseline_pct": np.concatenate([curve.baseline_pct for curve in some]),
            }
        )
