"""Fitting the model's parameters to held-out studies, and scoring it on them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.folds import evenly_from_groups, group_folds, splits_of
from depotlab.core.progress import Progress
from depotlab.model.default.curve_fit import CurveFit
from depotlab.model.default.evidence import Known, Score
from depotlab.model.default.laboratory import Laboratory
from depotlab.model.default.library import TREES, Library
from depotlab.model.default.priors import Parameters
from depotlab.model.default.replay import MIN_CURVES, Misses, Question, Replay, Table

FOLDS = 5
FOLD_TREES = TREES // 2
MIN_STUDY_BATCHES = 4
MAX_STUDY_BATCHES = 12
EARLY_SHARE = 0.1
"""Of the typical study's length, for the quoted error of a forecast."""
LATE_MULTIPLE = 5
PRIOR_STUDIES = 4
"""The parameters' starting values count as this many studies."""
COVERAGE = 0.9
WIDEST = 1.6


@dataclass(frozen=True, eq=False)
class Fold:
    """A library, and rows that it has not seen."""

    library: Library
    alone: Ints
    """Some of them, to be predicted one by one."""
    studies: Sequence[Ints]
    """Some whole studies among them, each in a random order."""


def calibrated(
    table: Table, groups: Ints, seed: int, replays: int, progress: Progress
) -> tuple[Parameters, list[Score]]:
    """The parameters, and each kind of evidence's score on about `replays` curves, with whole `groups` held out."""
    rng = np.random.default_rng(seed)
    folds = []
    for done, (kept, hidden) in enumerate(splits_of(group_folds(groups, FOLDS, seed))):
        progress("Training", done, 2 * FOLDS + 1)
        alone = hidden[evenly_from_groups(groups[hidden], replays // FOLDS)]
        large = rng.permutation(np.flatnonzero(np.bincount(groups[hidden]) >= MIN_STUDY_BATCHES))
        studies = [rng.permutation(hidden[groups[hidden] == study])[:MAX_STUDY_BATCHES] for study in large]
        folds.append(
            Fold(table.library(kept, seed, FOLD_TREES), alone, studies[: replays // FOLDS // MIN_STUDY_BATCHES])
        )

    parameters = _likeliest_parameters([_fit_of(table, fold.library, rows) for fold in folds for rows in fold.studies])
    answers: list[Replay] = []
    for done, fold in enumerate(folds, FOLDS):
        progress("Training", done, 2 * FOLDS + 1)
        library = replace(fold.library, parameters=parameters)
        answers += filter(None, (Replay.of(table, library, item) for item in _questions(fold, _early_days(table))))

    # Few groups cannot show where 90% lies, so the aim rises as in conformal prediction.
    aim = COVERAGE * (1 + 0.5 / len(np.unique(groups)))
    described = [answer for answer in answers if answer.question.known.recipe]
    widening = 1.0
    if (coverage := _weak_coverage(described, 1)) < aim:
        widening = float(np.interp(aim, [coverage, _weak_coverage(described, WIDEST)], [1, WIDEST]))
    return replace(parameters, widening=widening), _scores(answers, widening)


def scores_in_one_laboratory(table: Table, seed: int, replays: int, progress: Progress) -> list[Score]:
    """For a model that keeps its batches at hand. Folds are held out until `replays` curves have been."""
    answers: list[Replay] = []
    splits = splits_of(group_folds(np.arange(table.main_count), FOLDS, seed))[: -(-FOLDS * replays // table.main_count)]
    for done, (kept, hidden) in enumerate(splits):
        progress("Training", done, len(splits) + 1)
        library = table.library(kept, seed, FOLD_TREES)
        questions = Question(Known(), hidden, kept), Question(Known(own_points=True), hidden, kept, _early_days(table))
        answers += filter(None, (Replay.of(table, library, question) for question in questions))
    return _scores(answers, 1)


def _early_days(table: Table) -> float:
    return 1.05 * float(f"{EARLY_SHARE * np.median(table.lines.last_days[: table.main_count]):.1g}")


def _fit_of(table: Table, library: Library, rows: Ints) -> CurveFit:
    return Laboratory(library, table.recipes.take(rows), dict(enumerate(table.points[row] for row in rows))).curve_fit


def _likeliest_parameters(fits: Sequence[CurveFit]) -> Parameters:
    """One step of expectation-maximisation: each moves to the mean of what the studies' own fits made of it."""
    start = Parameters()

    def moved(sds: Sequence[float], log_variance_ratios: Sequence[Floats]) -> tuple[float, ...]:
        mean_log_ratios = np.sum(log_variance_ratios, axis=0) / (PRIOR_STUDIES + len(fits))
        return tuple((np.array(sds) * np.exp(mean_log_ratios / 2)).tolist())

    by_part = [fit.effects.relevance.log_ratios.reshape(len(start.effect_sds), -1).mean(axis=1) for fit in fits]
    return Parameters(
        scatter_sds=moved(start.scatter_sds, [fit.scatter.log_ratios for fit in fits]),
        effect_sds=moved(start.effect_sds, by_part),
    )


def _questions(fold: Fold, early_days: float) -> Iterator[Question]:
    nobody = fold.alone[:0]
    for recipe in (True, False):
        yield Question(Known(recipe), fold.alone, nobody)
        yield Question(Known(recipe, own_points=True), fold.alone, nobody, early_days)
    yield Question(Known(own_points=True, is_late=True), fold.alone, nobody, LATE_MULTIPLE * early_days)
    for rows in fold.studies:
        first, second = np.array_split(rows, 2)
        yield Question(Known(True, 1), rows[1:], rows[:1])
        for row in second[:2]:
            yield Question(Known(True, 1, own_points=True), np.array([row]), rows[:1], early_days)
        yield Question(Known(True, 2), second, first)
        yield Question(Known(True, 2, own_points=True), first, second, early_days)


def _scores(answers: Sequence[Replay], widening: float) -> list[Score]:
    by_evidence: dict[Known, list[Replay]] = defaultdict(list)
    for answer in answers:
        by_evidence[answer.question.known].append(answer)
    scores = []
    for known, replays in by_evidence.items():
        count = sum(len(replay.curves) for replay in replays)
        if count >= MIN_CURVES:
            scores.append(_score(known, count, [replay.misses(widening) for replay in replays]))
    return scores


def _score(known: Known, count: int, misses: Sequence[Misses]) -> Score:
    return Score(
        evidence=known.words,
        curves=count,
        mae_pct=float(np.concatenate([some.model_pct for some in misses]).mean()),
        baseline_mae_pct=float(np.concatenate([some.baseline_pct for some in misses]).mean()),
        coverage_90=float(np.concatenate([some.is_inside for some in misses]).mean()),
    )


def _weak_coverage(answers: Sequence[Replay], widening: float) -> float:
    """The lower quartile among the kinds of evidence, as a wide band for one kind is no help to another."""
    return float(np.quantile([score.coverage_90 or 0 for score in _scores(answers, widening)] or [1], 0.25))
