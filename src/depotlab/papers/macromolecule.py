"""Protein release from 300 inputs: ranking, networks and symbolic regression."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.curves import curves_of
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.core.learning.metrics import coverage, rmse
from depotlab.core.model_file import Arrays
from depotlab.experiment.training_set import TrainingSet
from depotlab.papers.datasets.proteins import AUTHORS_FOLDS, inputs_at_hand, read_protein_set
from depotlab.papers.fixed_forms import GENETIC_ON_ALL, STEPWISE_ON_ALL, FixedForms, bounded
from depotlab.papers.form import Comparison, Reproduction, Row, Run, comparison_chart, main_figure
from depotlab.papers.kinds.banded import curve_of_each_point
from depotlab.papers.kinds.macromolecule import METHODS
from depotlab.papers.kinds.macromolecule.learners import SPARSE_TABLE_JITTER
from depotlab.papers.kinds.macromolecule.ranking import ranking_of, selected
from depotlab.papers.sources import original_file
from depotlab.papers.yardsticks import bands_at_own_times, default_spreads, in_row_order, median_curves

FOLDS = 10
_SHARED = [
    "prot_Szeged_index",
    "PVA_conc_inner_phase",
    "PVA_conc_outer_phase",
    "Encaps_rate",
    "Mean_part_size",
    "diss_pH",
    "Prod_method",
]
# The paper's Tables 3 and 2, whose counts include time.
ELEVEN = [*_SHARED, "prot_pI", "prot_Quaternary_structure", "La_to_Gly"]
SEVENTEEN = [
    *_SHARED,
    "prot_Hyper_wiener_index",
    "PLGA_visc",
    "PLGA_Mw",
    "PLGA_to_Placticizer",
    "plast_bpKa1",
    "plast_Hyper_wiener_index",
    "plast_pH_0_logd",
    "plast_pH_1_logd",
    "plast_pH_14_logd",
]
FULL_PERCEPTRON_STEPS = 3_000
# For the paper's one search, on all data. The forty searches inside folds stay short.
FULL_GENETIC_SEARCH = {"population": 2_000, "generations": 100, "max_length": 50}

MONOTONE = "Monotone networks, 11 inputs"
NO_JITTER = "Monotone networks, 11 inputs, no jitter"
VOTE_ON_ALL = "Monotone networks, vote on all data"
VOTE_IN_FOLD = "Monotone networks, vote in each fold"
BLENDS = ("Blend, 11 inputs", "Blend, recipe, mass and pI")
BOTH_BLENDS = "Mean of the two blends"
GENETIC_IN_FOLD = "Genetic formula, found in each fold"
STEPWISE_IN_FOLD = "Stepwise formula, found in each fold"
PRINTED = {
    "Perceptron, 300 inputs": 22.8,
    "Perceptron, 17 inputs": 18.0,
    "Perceptron, 11 inputs": 16.2,
    "Monotone networks, 17 inputs": 17.1,
    MONOTONE: 15.4,
    NO_JITTER: 15.4,
    GENETIC_ON_ALL: 14.3,
    STEPWISE_ON_ALL: 14.3,
}
PRINTED_RELATIVE = {
    MONOTONE: {"min": 1.75, "mean": 14.39, "max": 36.03},
    STEPWISE_ON_ALL: {"min": 4.76, "mean": 13.75, "max": 32.83},
}
RELATIVE_COLUMNS = ["% of its range", "% of the set's range"]


@dataclass(frozen=True, eq=False)
class _Experiment:
    label: str
    kind: str
    inputs: list[str]
    changes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Outcome:
    """One way to split the curves: each model's answers at all the measured points, and the yardsticks' scores."""

    measured_pct: Floats
    answers_pct: dict[str, Floats]
    median_rmse: float
    protein_model_rmse: float
    protein_model_coverage: float

    def rmse(self, label: str) -> float:
        return rmse(self.measured_pct, self.answers_pct[label])

    def row(self, label: str) -> Row:
        ours = self.rmse(label) if label in self.answers_pct else None
        return Row(label, "RMSE", PRINTED.get(label), ours, self.median_rmse, self.protein_model_rmse)


def reproduce(run: Run) -> Reproduction:
    """Tables 4 to 6, with the ranking and the formulas found inside and outside the folds."""
    recipes, release = read_protein_set(original_file(run, "szlek2013"))
    curves = curves_of(release)
    data = TrainingSet(recipes, tuple(curves[name] for name in recipes["formulation"]))
    experiments = _experiments(data, run)

    authors_folds = np.array(AUTHORS_FOLDS)
    random_folds = group_folds(np.arange(len(data)), FOLDS, run.seed)
    paper = _outcome(experiments, data, authors_folds, run)
    random = _outcome(experiments, data, random_folds, run)
    by_study = _outcome(experiments, data, group_folds(data.groups("study"), FOLDS, run.seed), run)
    by_protein = _outcome(experiments, data, group_folds(recipes["prot_Mass"], FOLDS, run.seed), run)

    # A form that was found on all data has seen every study, so it gets no score with studies held out.
    terms = _settings("stepwise", run)["terms"]
    forms = FixedForms.found_on(_with_inputs(data, SEVENTEEN), _search_on_all_data(run), terms, run.seed)
    paper.answers_pct.update(forms.held_out(authors_folds))
    random.answers_pct.update(forms.held_out(random_folds))

    def comparison(caption: str, other: _Outcome, groups: str) -> Comparison:
        return Comparison(caption, [paper.row(label).beside(other.row(label)) for label in paper.answers_pct], groups)

    comparisons = [
        comparison("By study (Tables 4 and 5)", by_study, "studies"),
        comparison("By protein", by_protein, "proteins"),
        comparison("On random folds of formulations", random, "other formulations"),
    ]
    each = _per_formulation(data, {label: paper.answers_pct[label] for label in PRINTED_RELATIVE})
    vote = ranking_of(data, "vote", run.seed)
    figures = (vote, ranking_of(data, "sensitivity", run.seed), forms.genetic)
    return Reproduction(
        paper="macromolecule",
        title="Heuristic modelling of macromolecule release from PLGA",
        lead=f"The monotone networks score RMSE {paper.rmse(MONOTONE):.1f} (printed 15.4), and the mean of our two "
        f"blends {paper.rmse(BOTH_BLENDS):.1f}. Our stepwise formula scores {paper.rmse(STEPWISE_ON_ALL):.1f} by the "
        f"paper's protocol (printed 14.3), and {paper.rmse(STEPWISE_IN_FOLD):.1f} when it is found in each fold. With "
        f"whole studies held out the blends score {by_study.rmse(BOTH_BLENDS):.1f}, the protein model "
        f"{by_study.protein_model_rmse:.1f} with {by_study.protein_model_coverage:.0%} of points in its band, and the "
        f"median curve {by_study.median_rmse:.1f}.",
        comparisons=comparisons,
        differences=[*_differences(paper, random, forms), *vote.summary().notes[:-1]],
        method=[
            "The paper's protocol uses ten folds that its first author published later. The "
            f"{recipes['study'].nunique()} studies are model-labelled, from changes of process in the file.",
            "RMSE is in points, over all measured points. The default model's column is the protein model, from nine "
            "inputs that a scientist has at hand.",
            _effort(run),
            f"The genetic formula on all data: release_pct = {forms.genetic.facts()['text']}",
            f"The stepwise formula on all data: release_pct = {forms.stepwise_text()}",
        ],
        tables={"relRMSE of a formulation (Table 6)": _relative_summary(each), "Each formulation": each},
        charts=[
            partial(comparison_chart, comparisons[:1], ["RMSE"]),
            *(partial(main_figure, item, "") for item in figures),
        ],
    )


def _differences(paper: _Outcome, random: _Outcome, forms: FixedForms) -> list[str]:
    return [
        "Three things are ours, and not the paper's: jitter on the monotone networks' inputs (without it, they score "
        f"{paper.rmse(NO_JITTER):.1f}), the blends, and the stepwise search for a formula.",
        f"With 68 curves the folds matter. On other, random folds the monotone networks score "
        f"{random.rmse(MONOTONE):.1f}.",
        f"Ranking on all data, as the paper does, gives {paper.rmse(VOTE_ON_ALL):.1f}; inside each fold, "
        f"{paper.rmse(VOTE_IN_FOLD):.1f}. The paper's 11 and 17 inputs were chosen on all data too.",
        "The paper found its formula on all data and refitted its four constants in each fold, which flatters it. "
        f"Our stepwise formula has {len(forms.stepwise.terms)} weights to refit, and is flattered more. The paper's "
        f"own method, a genetic search, gives {paper.rmse(GENETIC_ON_ALL):.1f} in minutes at most, where it had "
        "120 hours.",
        "The text leaves open whether relRMSE is scaled by a curve's range or the data set's. Both are given, beside "
        "the printed figures.",
    ]


def _effort(run: Run) -> str:
    search = _search_on_all_data(run)
    return (
        f"Effort: {_settings('mlp', run)['steps']:,} steps for a perceptron and "
        f"{_settings('monotone-mlp', run)['steps']:,} for a monotone network. On all data, "
        f"{search['restarts']} genetic searches of {search['population']:,} formulas for {search['generations']} "
        f"generations, up to {search['max_length']} long."
    )


def _experiments(data: TrainingSet, run: Run) -> list[_Experiment]:
    everything = data.inputs.columns.tolist()
    voted = selected(data, "vote", run.seed)[0].recipes.columns.tolist()
    recipe = [name for name in everything if not name.startswith(("prot_", "plast_", "emuls_"))]
    return [
        _Experiment("Perceptron, 300 inputs", "mlp", everything),
        _Experiment("Perceptron, 17 inputs", "mlp", SEVENTEEN, {"hidden": (7, 5, 3), "activation": "fsr"}),
        _Experiment("Perceptron, 11 inputs", "mlp", ELEVEN),
        _Experiment("Neuro-fuzzy, 11 inputs", "neuro-fuzzy", ELEVEN),
        _Experiment("Monotone networks, 17 inputs", "monotone-mlp", SEVENTEEN, {"hidden": (12, 6)}),
        _Experiment(MONOTONE, "monotone-mlp", ELEVEN),
        _Experiment(NO_JITTER, "monotone-mlp", ELEVEN, {"jitter": 0.0}),
        _Experiment(VOTE_ON_ALL, "monotone-mlp", voted),
        _Experiment(VOTE_IN_FOLD, "monotone-mlp", everything, {"selection": "vote"}),
        _Experiment(
            "Monotone networks, sensitivity in each fold", "monotone-mlp", everything, {"selection": "sensitivity"}
        ),
        _Experiment(BLENDS[0], "blend", ELEVEN),
        _Experiment(BLENDS[1], "blend", [*recipe, "prot_Mass", "prot_pI"]),
        _Experiment(GENETIC_IN_FOLD, "symbolic", SEVENTEEN),
        _Experiment(STEPWISE_IN_FOLD, "stepwise", SEVENTEEN),
    ]


def _settings(kind: str, run: Run) -> dict[str, Any]:
    settings = {**METHODS[kind].settings, "selection": "all"}
    if kind in ("monotone-mlp", "blend"):
        settings["jitter"] = SPARSE_TABLE_JITTER
    if run.full and kind == "mlp":
        settings["steps"] = FULL_PERCEPTRON_STEPS
    return settings


def _search_on_all_data(run: Run) -> dict[str, Any]:
    return _settings("symbolic", run) | (FULL_GENETIC_SEARCH if run.full else {})


def _with_inputs(data: TrainingSet, inputs: list[str]) -> TrainingSet:
    return TrainingSet(data.recipes[inputs], data.curves)


def _outcome(experiments: list[_Experiment], data: TrainingSet, folds: Ints, run: Run) -> _Outcome:
    splits = splits_of(folds)
    answers = {}
    for item in experiments:
        settings = _settings(item.kind, run) | item.changes
        calls = [(item.kind, settings, _with_inputs(data, item.inputs), *split, run.seed) for split in splits]
        fits = run.runner.map(item.label, _fold, calls)
        answers[item.label] = _in_point_order([fit["release_pct"] for fit in fits], data, folds)
        if item.label == BLENDS[-1]:
            answers[BOTH_BLENDS] = np.mean([answers[label] for label in BLENDS], axis=0)

    at_hand = TrainingSet(inputs_at_hand(data.recipes), data.curves)
    lower, middle, upper = bands_at_own_times(in_row_order(default_spreads(at_hand, splits, run), splits), data)
    measured = data.release["release_pct"].to_numpy()
    later = data.release["time_days"].to_numpy() > 0
    return _Outcome(
        measured_pct=measured,
        answers_pct=answers,
        median_rmse=rmse(measured, _in_point_order(median_curves(data, splits), data, folds)),
        protein_model_rmse=rmse(measured, middle),
        protein_model_coverage=coverage(measured[later].clip(0, 100), lower[later], upper[later]),
    )


def _fold(kind: str, settings: dict[str, Any], data: TrainingSet, rows: Ints, hidden: Ints, seed: int) -> Arrays:
    regression = METHODS[kind].fit_regression(data.take(rows), seed, settings)
    test = data.take(hidden)
    days = np.unique(test.release["time_days"])
    lines = bounded(regression.release_pct(test.recipes, days), days)
    at_own_times = [np.interp(curve.time_days, days, line) for curve, line in zip(test.curves, lines, strict=True)]
    return {"release_pct": np.concatenate(at_own_times)}


def _in_point_order(each_fold: list[Floats], data: TrainingSet, folds: Ints) -> Floats:
    """Answers for each fold's points, as one array in the order of the release table."""
    point_folds = folds[curve_of_each_point(data.curves)]
    answers = np.empty(len(point_folds))
    for fold, values in zip(np.unique(folds), each_fold, strict=True):
        answers[point_folds == fold] = values
    return answers


def _per_formulation(data: TrainingSet, answers: dict[str, Floats]) -> pd.DataFrame:
    release = data.release
    own_ranges = release.groupby("formulation", sort=False)["release_pct"].agg(np.ptp)
    tables = []
    for label, predicted in answers.items():
        squares = (release["release_pct"] - predicted) ** 2
        errors = squares.groupby(release["formulation"], sort=False).mean() ** 0.5
        table = pd.DataFrame({"Model": label, "RMSE": errors})
        for column, scale in zip(RELATIVE_COLUMNS, (own_ranges, np.ptp(release["release_pct"])), strict=True):
            table[column] = 100 * errors / scale
        tables.append(table.reset_index())
    return pd.concat(tables, ignore_index=True)


def _relative_summary(each: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for label, printed in PRINTED_RELATIVE.items():
        ours = each.loc[each["Model"] == label, RELATIVE_COLUMNS]
        for statistic, figure in printed.items():
            rows.append({"Model": label, "Of the formulations": statistic, "Printed": figure, **ours.agg(statistic)})
    return pd.DataFrame(rows)
