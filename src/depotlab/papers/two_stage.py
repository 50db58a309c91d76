"""A slow-release classifier that feeds a regression on recipe and time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.encoding import Encoder
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.learning.learner import Learner
from depotlab.core.learning.metrics import mae, pearson_r
from depotlab.core.milestones import milestones
from depotlab.core.model_file import Arrays
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.baselines import mean_of_other_folds
from depotlab.model.explain import Explanation
from depotlab.model.explain.explanation import explain_function
from depotlab.papers.form import Comparison, Reproduction, Row, Run, comparison_chart, importance_table, main_figure
from depotlab.papers.kinds.banded import curve_of_each_point
from depotlab.papers.kinds.classification import class_scores
from depotlab.papers.kinds.evaluation import confusion_table
from depotlab.papers.kinds.targets import SLOW_RELEASE
from depotlab.papers.kinds.two_stage import LEARNERS, PLAIN_XGBOOST, SLOW_LOGISTIC
from depotlab.papers.kinds.two_stage.stages import Stages
from depotlab.papers.sources import published_curves
from depotlab.papers.yardsticks import Splits, default_middles, default_spreads, in_row_order, median_curves
from depotlab.report.figures.explain import correlation_matrix

FOLDS = 5
STAGE_ONE_FOLDS = 10
REPEATS = 30
TEST_SHARE = 0.2
MEASURES = ("MAE", "r")
CHANCE = "chance of slow release"
PRINTED_CLASSES = {"Accuracy": 0.707, "Precision": 0.632, "Recall": 0.727, "F1": 0.676}
PRINTED_REPEATS = {"MAE": 0.123, "r": 0.836}
PRINTED_DRUG_OUT = {"MAE": 0.174, "r": 0.833}


@dataclass(frozen=True)
class _Experiment:
    label: str
    learner: Learner
    printed: dict[str, float]


XGBOOST = _Experiment("XGBoost", LEARNERS["xgboost"], {"MAE": 0.126, "r": 0.831})
PLAIN = _Experiment("XGBoost without our additions", PLAIN_XGBOOST, XGBOOST.printed)
EXPERIMENTS = (
    _Experiment("Linear regression", LEARNERS["linear"], {"MAE": 0.254, "r": 0.475}),
    _Experiment("SVR", LEARNERS["svr"], {"MAE": 0.194, "r": 0.684}),
    _Experiment("Decision tree", LEARNERS["tree"], {"MAE": 0.155, "r": 0.753}),
    _Experiment("Random forest", LEARNERS["forest"], {"MAE": 0.133, "r": 0.833}),
    _Experiment("LightGBM", LEARNERS["lightgbm"], {"MAE": 0.135, "r": 0.814}),
    PLAIN,
    XGBOOST,
)


@dataclass(frozen=True, eq=False)
class _Protocol:
    """Splits, with the yardsticks' scores on them. Scores have a row for each split and a column for each measure."""

    data: TrainingSet
    splits: Splits
    median: pd.DataFrame
    default: pd.DataFrame

    @classmethod
    def of(cls, data: TrainingSet, splits: Splits, run: Run) -> "_Protocol":
        median = _scores(data, splits, median_curves(data, splits))
        return cls(data, splits, median, _scores(data, splits, default_middles(data, splits, run)))

    def scores(self, experiment: _Experiment, run: Run, stage_one: bool = True) -> pd.DataFrame:
        calls = [(experiment.learner, stage_one, self.data, *split, run.seed) for split in self.splits]
        answers = run.runner.map(experiment.label, _fold, calls)
        return _scores(self.data, self.splits, [answer["release_pct"] for answer in answers])

    def rows(self, label: str, printed: dict[str, float], scores: pd.DataFrame) -> list[Row]:
        return [
            Row(label, name, printed[name], scores[name].mean(), self.median[name].mean(), self.default[name].mean())
            for name in MEASURES
        ]


def reproduce(run: Run) -> Reproduction:
    """Tables 1 to 3, and Figures 1 to 3. The paper has no search, so a full run is the same as any other."""
    data = SLOW_LOGISTIC.usable(published_curves(run))
    curves = _whole_curves(data, run)
    resampling, stage_one_verdict = _resampling(data, run)
    classes, counts = _stage_one(data, run)
    first, second = _explanations(data, run)
    best = curves.row(XGBOOST.label, "MAE")
    return Reproduction(
        paper="two-stage",
        title="Two-stage prediction of release from PLGA microspheres",
        lead=f"On the paper's folds XGBoost's MAE is {best.ours:.3f} (printed {best.printed}; without our additions "
        f"{curves.row(PLAIN.label, 'MAE').ours:.3f}) and the default model's {best.default_model:.3f}. With whole "
        f"studies held out they are {best.ours_held_out:.3f} and {best.default_model_held_out:.3f}, and the median "
        f"curve's {best.baseline_held_out:.3f}.",
        comparisons=[classes, curves, resampling],
        differences=[
            "Our XGBoost goes beyond the paper's. It is also given time on the polymer's own clock, cannot fall with "
            "time, minimises absolute error, and tries few inputs at each split.",
            stage_one_verdict,
            "The paper has three more inputs (agitation, polymer concentration, end cap), which are not public, as "
            "its hyperparameters and two external curves are not. A table that has such columns uses them.",
            "The paper computes stage 1's chances once for all curves, so stage 2 trains on values that have seen "
            "test labels. Here stage 1 is nested in each training fold.",
            "The paper's folds hold out formulations, which leaves their laboratory's other batches in training.",
        ],
        method=[
            f"{len(data)} curves (the paper keeps 314). Scores are means over folds, in fractions.",
            "Our XGBoost's depth is chosen on two inner folds of each training set. No other model is tuned.",
            "The baseline is the training curves' median, or their commoner class.",
        ],
        tables={
            "Stage 1's confusion matrix (printed: 126, 56; 36, 96)": counts,
            "Mean SHAP size, stage 1 (points)": importance_table(first),
            "Mean SHAP size, stage 2 (points)": importance_table(second),
        },
        charts=[
            partial(comparison_chart, [curves, resampling], ["MAE", "MAE"]),
            partial(correlation_matrix, second.spearman()),
            partial(main_figure, first, "Stage 1"),
            partial(main_figure, second, "Stage 2"),
        ],
    )


def _whole_curves(data: TrainingSet, run: Run) -> Comparison:
    random = _Protocol.of(data, splits_of(group_folds(np.arange(len(data)), FOLDS, run.seed)), run)
    by_study = _Protocol.of(data, splits_of(group_folds(data.groups("study"), FOLDS, run.seed)), run)
    rows = []
    for item in EXPERIMENTS:
        papers_way = random.rows(item.label, item.printed, random.scores(item, run))
        held_out = by_study.rows(item.label, item.printed, by_study.scores(item, run))
        rows += [row.beside(other) for row, other in zip(papers_way, held_out, strict=True)]
    return Comparison("Whole curves (Table 2)", rows)


def _resampling(data: TrainingSet, run: Run) -> tuple[Comparison, str]:
    """The table, and a sentence on what stage 1 is worth over the random splits."""
    rng = np.random.default_rng(run.seed)
    training_size = round((1 - TEST_SHARE) * len(data))
    orders = [rng.permutation(len(data)) for _ in range(REPEATS)]
    repeats = _Protocol.of(data, [(order[:training_size], order[training_size:]) for order in orders], run)
    drug_out = _Protocol.of(data, splits_of(data.groups("drug")), run)

    with_stage = repeats.scores(XGBOOST, run)
    rows = [
        *repeats.rows(f"{XGBOOST.label}, {REPEATS} random splits", PRINTED_REPEATS, with_stage),
        *drug_out.rows(f"{XGBOOST.label}, one drug left out", PRINTED_DRUG_OUT, drug_out.scores(XGBOOST, run)),
        *repeats.rows("Without our additions, random splits", PRINTED_REPEATS, repeats.scores(PLAIN, run)),
        *drug_out.rows("Without our additions, drug left out", PRINTED_DRUG_OUT, drug_out.scores(PLAIN, run)),
    ]

    gains = repeats.scores(XGBOOST, run, stage_one=False)["MAE"] - with_stage["MAE"]
    # The splits overlap, so their spread understates the error: Nadeau and Bengio's correction.
    error = gains.std() * np.sqrt(1 / REPEATS + TEST_SHARE / (1 - TEST_SHARE))
    verdict = (
        f"Stage 1 {'helps' if gains.mean() > 2 * error else 'does not measurably help'}: over the {REPEATS} splits, "
        f"leaving it out changes MAE by {gains.mean():+.4f} (standard error {error:.4f})."
    )
    return Comparison("Resampling (Table 3)", rows), verdict


def _fold(learner: Learner, stage_one: bool, data: TrainingSet, rows: Ints, hidden: Ints, seed: int) -> Arrays:
    stages = Stages.fit(learner, data.take(rows), seed, {"stage_one": stage_one, **learner.start})
    test = data.take(hidden)
    recipe_rows = curve_of_each_point(test.curves)
    days = test.release["time_days"].to_numpy()
    return {"release_pct": stages.stage_two_pct(test.recipes, stages.chances(test.recipes), recipe_rows, days)}


def _scores(data: TrainingSet, splits: Splits, predictions_pct: Sequence[Floats]) -> pd.DataFrame:
    scores = []
    for (_, hidden), predicted in zip(splits, predictions_pct, strict=True):
        measured = np.concatenate([data.curves[row].release_pct for row in hidden])
        scores.append({"MAE": mae(measured, predicted) / 100, "r": pearson_r(measured, predicted)})
    return pd.DataFrame(scores)


def _stage_one(data: TrainingSet, run: Run) -> tuple[Comparison, pd.DataFrame]:
    """The table, and the confusion matrix under the paper's protocol."""
    papers_way, counts = _class_rows(data, group_folds(np.arange(len(data)), STAGE_ONE_FOLDS, run.seed), run)
    held_out, _ = _class_rows(data, group_folds(data.groups("study"), FOLDS, run.seed), run)
    rows = [row.beside(other) for row, other in zip(papers_way, held_out, strict=True)]
    return Comparison("Slow release (Table 1)", rows), counts


def _class_rows(data: TrainingSet, folds: Ints, run: Run) -> tuple[list[Row], pd.DataFrame]:
    slow = SLOW_RELEASE.of(data.curves)
    splits = splits_of(folds)
    chances = SLOW_LOGISTIC.held_out(data, splits, run.seed, run.runner)
    spread = in_row_order(default_spreads(data, splits, run), splits)
    ours = class_scores(slow[:, 0], chances[:, 0])
    baseline = class_scores(slow[:, 0], mean_of_other_folds(slow, folds)[:, 0])
    default = class_scores(slow[:, 0], milestones(spread)["slow_chance"].to_numpy())
    rows = [
        Row("Logistic regression", name, printed, ours[name], baseline[name], default[name])
        for name, printed in PRINTED_CLASSES.items()
    ]
    return rows, confusion_table(("not slow", "slow"), slow, chances)


def _explanations(data: TrainingSet, run: Run) -> tuple[Explanation, Explanation]:
    """Stage 2 is explained at one measured time of each curve, with time and stage 1's chance as inputs."""
    stages = Stages.fit(XGBOOST.learner, data, run.seed, {"stage_one": True, **XGBOOST.learner.start})
    rng = np.random.default_rng(run.seed)
    points = data.recipes.assign(time_days=[rng.choice(curve.time_days) for curve in data.curves])
    points[CHANCE] = stages.chances(points)[:, 0]

    def chance_pct(table: pd.DataFrame) -> Floats:
        return 100 * stages.chances(table)

    def release_pct(table: pd.DataFrame) -> Floats:
        days = table["time_days"].to_numpy()
        return stages.stage_two_pct(table, table[[CHANCE]].to_numpy(), np.arange(len(table)), days)[:, None]

    def explained(function: Callable[[pd.DataFrame], Floats], columns: list[str], output: str) -> Explanation:
        encoder = Encoder.fit(points[columns])
        return explain_function(function, encoder, points, "output", np.array([output]), run.seed, run.progress)

    first = explained(chance_pct, stages.encoder.names, "slow")
    second = explained(release_pct, [*stages.encoder.names, CHANCE, "time_days"], "release")
    return first, second
