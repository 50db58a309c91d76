"""Scores of predicted chances against yes-or-no outcomes."""

import numpy as np

from depotlab.core.arrays import Floats, Ints

THRESHOLD = 0.5


def confusion(outcome: Floats, chance: Floats) -> Ints:
    """Counts, (true no or yes, predicted no or yes)."""
    from sklearn.metrics import confusion_matrix

    return np.asarray(confusion_matrix(outcome > THRESHOLD, chance > THRESHOLD, labels=[False, True]))


def brier(outcome: Floats, chance: Floats) -> float:
    """The mean squared error of the chances."""
    return float(np.mean((outcome - chance) ** 2))


def class_scores(outcome: Floats, chance: Floats) -> dict[str, float]:
    """Scores for the yes class. A ratio of nothing to nothing is 0, and AUROC is NaN where there is only one class."""
    from sklearn import metrics

    is_yes = outcome > THRESHOLD
    says_yes = chance > THRESHOLD
    has_both_classes = is_yes.any() and not is_yes.all()
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        is_yes, says_yes, average="binary", zero_division=0
    )
    return {
        "Accuracy": float(metrics.accuracy_score(is_yes, says_yes)),
        "AUROC": float(metrics.roc_auc_score(is_yes, chance)) if has_both_classes else np.nan,
        "Precision": float(precision),
        "Recall": float(recall),
        "F1": float(f1),
    }
