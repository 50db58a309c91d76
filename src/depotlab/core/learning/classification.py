"""Scores of predicted chances against yes-or-no outcomes."""

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints

THRESHOLD = 0.5


def confusion(outcome: Floats, chance: Floats) -> Ints:
    """Counts, (true no or yes, predicted no or yes)."""
    return np.bincount(2 * (outcome > THRESHOLD) + (chance > THRESHOLD), minlength=4).reshape(2, 2)


def auroc(outcome: Floats, chance: Floats) -> float:
    """How often a yes is given a higher chance than a no, ties counting half. NaN where there is only one class."""
    yes = outcome > THRESHOLD
    count = yes.sum()
    pairs = yes.sum() * (~yes).sum()
    return float((pd.Series(chance).rank()[yes].sum() - count * (count + 1) / 2) / pairs) if pairs else np.nan


def brier(outcome: Floats, chance: Floats) -> float:
    """The mean squared error of the chances."""
    return float(np.mean((outcome - chance) ** 2))


def class_scores(outcome: Floats, chance: Floats) -> dict[str, float]:
    """Accuracy, AUROC, precision, recall and F1 for the yes class. A ratio of nothing to nothing is 0."""
    (true_no, false_yes), (false_no, true_yes) = confusion(outcome, chance).tolist()
    return {
        "Accuracy": (true_yes + true_no) / len(outcome),
        "AUROC": auroc(outcome, chance),
        "Precision": true_yes / max(true_yes + false_yes, 1),
        "Recall": true_yes / max(true_yes + false_no, 1),
        "F1": 2 * true_yes / max(2 * true_yes + false_yes + false_no, 1),
    }
