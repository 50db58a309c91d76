"""Held-out scores of models with a few fixed outputs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.metrics import pearson_r, rmse
from depotlab.core.result import Result, Summary
from depotlab.model.baselines import mean_of_other_folds
from depotlab.model.evaluation.splits import SPLITS, split_notes
from depotlab.papers.kinds.classification import class_scores, confusion
from depotlab.papers.kinds.targets import SHAPE, Target, is_burst


def fold_scores(target: Target, measured: Floats, predicted: Floats, folds: Ints) -> dict[str, float]:
    """Scores of fractions (row, output), each the mean over folds, as the papers give them."""
    rows = [_scores(target, measured[folds == fold], predicted[folds == fold]) for fold in np.unique(folds)]
    scores = {str(name): float(value) for name, value in pd.DataFrame(rows).mean().items()}
    if target is SHAPE:
        each = pd.Series(np.sqrt(np.mean((measured - predicted) ** 2, axis=1))).groupby(is_burst(measured)).mean()
        scores |= {
            f"RMSE, {name} type": float(each.get(code, np.nan)) for code, name in enumerate(("delayed", "burst"))
        }
    return scores


def _scores(target: Target, measured: Floats, predicted: Floats) -> dict[str, float]:
    if target.classes:
        return class_scores(measured[:, 0], predicted[:, 0])
    if target is SHAPE:
        return {"RMSE": rmse(measured, predicted)}
    columns = list(zip(target.outputs, measured.T, predicted.T, strict=True))
    return {
        f"{label}, {name}": score(*pair)
        for label, score in (("RMSE", rmse), ("r", pearson_r))
        for name, *pair in columns
    }


@dataclass(frozen=True, eq=False, repr=False)
class ValueEvaluation(Result):
    """Every formulation's held-out outputs, as fractions (row, output)."""

    kind: str
    split: str
    target: Target
    folds: Ints
    measured: Floats
    predicted: Floats

    def to_frame(self) -> pd.DataFrame:
        """held_out, measure, model, baseline. Errors are in points."""
        answers = {"model": self.predicted, "baseline": mean_of_other_folds(self.measured, self.folds)}
        scores = pd.DataFrame({name: self._scores(answer) for name, answer in answers.items()})
        return scores.reset_index(names="measure").assign(held_out=self.split)[["held_out", "measure", *answers]]

    def _scores(self, answer: Floats) -> dict[str, float]:
        scores = fold_scores(self.target, self.measured, answer, self.folds)
        if self.target.classes:
            # A small fold may hold none of a class, and would count as a recall of 0. So counts are pooled.
            return _scores(self.target, self.measured, answer) | {"AUROC": scores["AUROC"]}
        return {name: value * (100 if name.startswith("RMSE") else 1) for name, value in scores.items()}

    def facts(self) -> Mapping[str, object]:
        return {"kind": self.kind, "split": self.split, "folds": len(np.unique(self.folds))}

    def summary(self) -> Summary:
        tables = {"Scores": self.to_frame().drop(columns="held_out")}
        if self.target.classes:
            tables["Confusion matrix"] = confusion_table(self.target.classes, self.measured, self.predicted)
        lead = f"With whole {SPLITS[self.split]} held out. The baseline uses no features."
        lead += "" if self.target.classes else " RMSE is in points of release."
        return Summary(f"Held-out scores of the {self.kind} model", lead, tables, split_notes(self.split))


def confusion_table(classes: tuple[str, str], measured: Floats, predicted: Floats) -> pd.DataFrame:
    """Counts, with a row for each true class."""
    counts = confusion(measured[:, 0], predicted[:, 0])
    return pd.DataFrame(counts, classes, [f"Predicted {name}" for name in classes]).reset_index(names="Measured")
