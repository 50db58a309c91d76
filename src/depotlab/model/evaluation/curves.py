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
from depotlab.experiment.training_set import TrainingSet, release_table
from depotlab.model.baselines import median_curve
from depotlab.model.default.model import Model
from depotlab.model.default.recipes import Recipes
from depotlab.model.evaluation.splits import SPLITS, split_notes
from depotlab.model.protocols import CurveModel

EARLY_SHARE = 0.1
MAX_SIBLINGS = 20
RECIPE_ALONE = "recipe alone"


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
        points += _from_recipes(model, _with_known_polymers(model, test), training.curves)
        if method.kind == "default":
            points += _from_early_points(model, test, training.curves, early_days)
            points += _from_other_batches(model, test) if split == "study" else []
    return Evaluation(method.kind, split, len(splits), pd.concat(points, ignore_index=True))


def _with_known_polymers(model: CurveModel, test: TrainingSet) -> TrainingSet:
    """From a recipe alone, the default model gives no curve for a polymer that it has never seen."""
    if not isinstance(model, Model):
        return test
    return test.take(np.flatnonzero(Recipes.of(test.recipes, model.scope, {}).is_known_polymer))


def _from_recipes(model: CurveModel, test: TrainingSet, library: Sequence[Curve]) -> Iterator[pd.DataFrame]:
    if not len(test):
        return
    prediction = model.predict(test.recipes)
    times = np.unique(np.concatenate([curve.time_days for curve in test.curves]))
    median = median_curve(library, times)
    for curve in test.curves:
        baseline = np.interp(curve.time_days, times, median)
        yield _points(RECIPE_ALONE, prediction, curve, "median curve", baseline)


def _from_early_points(
    model: CurveModel, test: TrainingSet, library: Sequence[Curve], early_days: float
) -> Iterator[pd.DataFrame]:
    cuts = {curve.name: curve.until(early_days * 1.05) for curve in test.curves}
    # Each batch is a study of its own, so that none learns from another.
    alone = test.recipes.assign(study=test.recipes["formulation"])
    if not any(cuts.values()):
        return
    prediction = model.predict(alone, measured=release_table(filter(None, cuts.values())))
    for curve in test.curves:
        seen = cuts[curve.name]
        if seen is None or len(seen.time_days) == len(curve.time_days):
            continue
        median = median_curve(library, curve.time_days)
        baseline = (median + seen.release_pct[-1] - median[len(seen.time_days) - 1]).clip(0, 100)
        evidence = f"recipe and first {early_days:g} days"
        yield _points(evidence, prediction, curve, "median curve from the last point", baseline, seen.time_days[-1])


def _from_other_batches(model: CurveModel, test: TrainingSet) -> Iterator[pd.DataFrame]:
    studies = test.groups("study")
    for row, curve in enumerate(test.curves):
        others = np.flatnonzero((studies == studies[row]) & (np.arange(len(test)) != row))[:MAX_SIBLINGS]
        if len(others):
            known = [test.curves[other] for other in others]
            prediction = model.predict(test.recipes.iloc[[row, *others]], measured=release_table(known))
            baseline = np.mean([sibling.at(curve.time_days) for sibling in known], axis=0)
            if curve.name in prediction.names:
                yield _points("recipe and the study's other batches", prediction, curve, "their mean", baseline)


def _points(
    evidence: str, prediction: Prediction, curve: Curve, rule: str, baseline: Floats, after_days: float = 0
) -> pd.DataFrame:
    later = curve.time_days > after_days
    spread = prediction.spread.take([prediction.names.index(curve.name)])
    lower, middle, upper = (line[0] for line in spread.band(curve.time_days[later]))
    return pd.DataFrame(
        {
            "evidence": evidence,
            "baseline": rule,
            "formulation": curve.name,
            "time_days": curve.time_days[later],
            "measured_pct": curve.release_pct[later],
            "release_pct": middle,
            "lower_pct": lower,
            "upper_pct": upper,
            "baseline_pct": baseline[later],
        }
    )
