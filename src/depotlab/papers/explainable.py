"""Early release, profile type and normalised curves, by 10 x 2 nested cross-validation."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.curves import days_to_reach
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.milestones import final_level_pct
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.baselines import mean_of_other_folds
from depotlab.model.explain import Explanation
from depotlab.model.explain.explanation import explain_function
from depotlab.papers.form import Comparison, Reproduction, Row, Run, comparison_chart, importance_table, main_figure
from depotlab.papers.kinds.evaluation import fold_scores
from depotlab.papers.kinds.explainable import METHODS
from depotlab.papers.kinds.tabular import TableMethod
from depotlab.papers.kinds.targets import EARLY_DAYS, EARLY_RELEASE, PROFILE_TYPE, SHAPE, SHAPE_GRID, Target, is_burst
from depotlab.papers.sources import published_curves
from depotlab.papers.yardsticks import default_draws

FOLDS = 10
STUDY_FOLDS = 5
TRIALS = 8
FULL_TRIALS = 50
RECURRENT_TRIALS = 3
FULL_RECURRENT_TRIALS = 6
# The paper also searches over sizes, which is too slow for one core.
RECURRENT_SIZES = {"hidden_size": 32, "layers": 1, "batch_size": 32, "epochs": 300}
MEASURES = {
    EARLY_RELEASE: [f"{measure}, {output}" for measure in ("RMSE", "r") for output in EARLY_RELEASE.outputs],
    PROFILE_TYPE: ["Accuracy", "AUROC", "Precision", "Recall", "F1"],
    SHAPE: ["RMSE", "RMSE, delayed type", "RMSE, burst type"],
}
CAPTIONS = {
    EARLY_RELEASE: "Early release (Table 2)",
    PROFILE_TYPE: "Profile type (Table 3)",
    SHAPE: "Whole curves in normalised time (Table 4)",
}
PRINTED = {
    "early-linear": ("Linear regression", [0.18, 0.21, 0.22, 0.39, 0.39, 0.42]),
    "early-forest": ("Random forest", [0.15, 0.17, 0.18, 0.65, 0.65, 0.66]),
    "early-xgboost": ("XGBoost", [0.15, 0.17, 0.18, 0.63, 0.65, 0.67]),
    "profile-logistic": ("Logistic regression", [0.74, 0.69, 0.75, 0.96, 0.84]),
    "profile-forest": ("Random forest", [0.80, 0.80, 0.83, 0.92, 0.87]),
    "profile-xgboost": ("XGBoost", [0.80, 0.78, 0.84, 0.91, 0.87]),
    "shape-xgboost": ("XGBoost with time", [0.147, 0.140, 0.121]),
    "shape-xgboost-no-time": ("XGBoost without time", [0.314, 0.320, 0.301]),
    "shape-lstm": ("FC-LSTM", [0.148, 0.131, 0.130]),
    "shape-gru": ("FC-GRU", [0.152, 0.137, 0.130]),
}
EXPLAINED = ("early-xgboost", "profile-forest", "shape-lstm")


@dataclass(frozen=True, eq=False)
class _Protocol:
    """Folds, with the default model's answers on them."""

    data: TrainingSet
    folds: Ints
    default: dict[Target, Floats]

    @classmethod
    def of(cls, data: TrainingSet, folds: Ints, run: Run) -> "_Protocol":
        splits = splits_of(folds)
        return cls(data, folds, _default_outputs(*default_draws(data, splits, run)))

    def rows(self, kind: str, run: Run) -> list[Row]:
        """A kind's scores beside the printed ones, the baseline's and the default model's."""
        method = _budgeted(METHODS[kind], run)
        target = method.target
        measured = target.of(self.data.curves)
        predicted = method.held_out(self.data, splits_of(self.folds), run.seed, run.runner)
        ours = fold_scores(target, measured, predicted, self.folds)
        baseline = fold_scores(target, measured, mean_of_other_folds(measured, self.folds), self.folds)
        default = fold_scores(target, measured, self.default[target], self.folds)
        label, figures = PRINTED[kind]
        return [
            Row(label, measure, printed, ours[measure], baseline[measure], default[measure])
            for measure, printed in zip(MEASURES[target], figures, strict=True)
        ]


def reproduce(run: Run) -> Reproduction:
    """Tables 2 to 4, and the SHAP figures."""
    data = METHODS["early-linear"].usable(published_curves(run))
    random = _Protocol.of(data, group_folds(np.arange(len(data)), FOLDS, run.seed), run)
    by_study = _Protocol.of(data, group_folds(data.groups("study"), STUDY_FOLDS, run.seed), run)
    rows: dict[Target, list[Row]] = {target: [] for target in MEASURES}
    for kind in PRINTED:
        pairs = zip(random.rows(kind, run), by_study.rows(kind, run), strict=True)
        rows[METHODS[kind].target] += [row.beside(held_out) for row, held_out in pairs]
    tables = {target: Comparison(CAPTIONS[target], found) for target, found in rows.items()}
    comparisons = list(tables.values())
    explanations = {kind: _explanation(_budgeted(METHODS[kind], run), data, run) for kind in EXPLAINED}
    bursts = int(PROFILE_TYPE.of(data.curves).sum())
    classes = pd.DataFrame({"Type": ["delayed", "burst"], "Printed": [84, 237], "Ours": [len(data) - bursts, bursts]})
    early = tables[EARLY_RELEASE].row("XGBoost", "RMSE, 72 h")
    kind_of = tables[PROFILE_TYPE].row("Random forest", "F1")
    curve = tables[SHAPE].row("FC-LSTM", "RMSE")
    return Reproduction(
        "explainable",
        "Predicting early and complete release with explainable machine learning",
        f"On random folds, RMSE at 72 h is {early.ours:.3f} (printed {early.printed}), F1 {kind_of.ours:.3f} "
        f"({kind_of.printed}) and the LSTM's curve RMSE {curve.ours:.3f} ({curve.printed}). With whole studies held "
        f"out they are {early.ours_held_out:.3f}, {kind_of.ours_held_out:.3f} and {curve.ours_held_out:.3f}, and with "
        f"no features {early.baseline_held_out:.3f}, {kind_of.baseline_held_out:.3f} and "
        f"{curve.baseline_held_out:.3f}.",
        comparisons,
        [
            "Random folds put one laboratory's batches on both sides. Most of the printed gain over no features comes "
            "from recognising the laboratory, and a new laboratory should expect the held-out figures.",
            "Always answering 'burst' already scores a high F1; AUROC shows better what the features add.",
            "A normalised curve needs the study's duration before it can be read in days. The default model is not "
            "told it, and ends each sampled curve where it levels off.",
            "The paper's folds and seeds are not published, and other folds move a figure by about 0.01.",
        ],
        [
            f"Search: {FULL_TRIALS if run.full else TRIALS} Optuna trials for each learner (the paper: 50). The "
            f"recurrent networks get {FULL_RECURRENT_TRIALS if run.full else RECURRENT_TRIALS} over dropout and "
            f"learning rate, with one layer of {RECURRENT_SIZES['hidden_size']} and {RECURRENT_SIZES['epochs']} "
            "epochs. The first trial is a common default. Two inner folds choose by RMSE, or a class's Brier score.",
            f"{len(data)} curves; scores are means over folds, in fractions. SHAP values are by sampled permutations, "
            "for models trained on all curves.",
        ],
        {"Profile types": classes}
        | {f"Mean SHAP size, {k} (points)": importance_table(v) for k, v in explanations.items()},
        [
            partial(comparison_chart, comparisons, ["RMSE, 72 h", "F1", "RMSE"]),
            *(partial(main_figure, item, kind) for kind, item in explanations.items()),
        ],
    )


def _budgeted(method: TableMethod, run: Run) -> TableMethod:
    if "epochs" not in method.learner.start:
        return replace(method, trials=FULL_TRIALS if run.full else TRIALS)
    return method.configured({**RECURRENT_SIZES, "trials": FULL_RECURRENT_TRIALS if run.full else RECURRENT_TRIALS})


def _default_outputs(grid: Floats, draws_pct: Floats) -> dict[Target, Floats]:
    """Means over the draws, since the paper scores squared error. A draw's study ends where it levels off."""
    early = []
    shapes = []
    for samples in draws_pct:
        ends = days_to_reach(1, grid, samples / final_level_pct(grid, samples)).clip(0, grid[-1])
        early.append(np.interp(EARLY_DAYS, grid, samples.mean(axis=0)))
        shapes.append([np.interp(SHAPE_GRID * end, grid, line) for end, line in zip(ends, samples, strict=True)])
    fractions = np.array(shapes) / 100
    bursts = is_burst(fractions).mean(axis=1, keepdims=True)
    return {EARLY_RELEASE: np.array(early) / 100, PROFILE_TYPE: bursts, SHAPE: fractions.mean(axis=1)}


def _explanation(method: TableMethod, data: TrainingSet, run: Run) -> Explanation:
    (predictor,) = method.predictors([data], run.seed, run.runner)
    is_shape = method.target is SHAPE
    axis = "time_share" if is_shape else "output"
    outputs = SHAPE_GRID if is_shape else np.array(method.target.outputs)
    return explain_function(
        lambda table: 100 * predictor.fractions(table),
        predictor.encoder,
        data.recipes,
        axis,
        outputs,
        run.seed,
        run.progress,
    )
