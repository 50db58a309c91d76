"""Scoring a kind of model on curves that it never saw, beside a rule that uses no features."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from depotlab.core.progress import Progress, silent
from depotlab.experiment import Data
from depotlab.experiment.training_set import read_training_set
from depotlab.model.evaluation.curves import Evaluation, evaluate_curves
from depotlab.model.evaluation.splits import SPLITS, held_out_folds
from depotlab.model.kinds import checked_size, gives_curves, method_named

if TYPE_CHECKING:
    from depotlab.papers.kinds.evaluation import ValueEvaluation

__all__ = ["SPLITS", "Evaluation", "evaluate"]


def evaluate(
    formulations: Data,
    release: Data,
    split: str | None = None,
    seed: int = 0,
    *,
    kind: str = "default",
    settings: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> "Evaluation | ValueEvaluation":
    """Score a kind of model on curves that were held out of its training, beside a rule that sees no inputs.

    Args:
        formulations: A row for each batch. At least 10 must have a curve.
        release: Their release, in days and percent.
        split: What is held out whole: "study", "drug" or "formulation". By default, the strictest possible.
        seed: Fixes the folds and the training.
        kind: The kind of model, as `docs/models.md` lists them.
        settings: Changes to that kind's settings, by name.
        progress: Is called with a task's name, the steps done and the steps in all.

    Returns:
        Scores for each kind of evidence, with errors in points of release.

    Example:
        >>> import depotlab
        >>> tables = "examples/simulated_lab_formulations.csv", "examples/simulated_lab_release.csv"
        >>> first = depotlab.evaluate(*tables).to_frame().iloc[0]
        >>> first.evidence, round(first.baseline_mae_pct), bool(first.mae_pct < 2)
        ('recipe alone', 7, True)
    """
    method = method_named(kind, settings)
    data = checked_size(read_training_set(formulations, release))
    if gives_curves(kind):
        return evaluate_curves(method, data, *held_out_folds(data, split, seed), seed, progress)
    evaluation: ValueEvaluation = method.evaluate(data, split, seed, progress)
    return evaluation
