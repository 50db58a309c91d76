"""Fitting the library, and scoring the model by predicting held-out curves just as a user would."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.columns import numbers_of
from depotlab.core.curves import Curve
from depotlab.core.formulations import OUTCOMES
from depotlab.core.learning.folds import evenly_from_groups, group_folds, splits_of
from depotlab.core.progress import Progress
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.default.evidence import Known, Score
from depotlab.model.default.grid import GRID_DAYS
from depotlab.model.default.library import Library, TrainingCurves
from depotlab.model.default.points import Points
from depotlab.model.default.posterior import Posterior
from depotlab.model.default.recipes import Recipes, Scope

FOLDS = 5
MIN_CURVES = 5
MIN_STUDY_BATCHES = 4
MAX_STUDY_BATCHES = 20
EARLY_SHARE = 0.1
"""Of the typical study's length, for the quoted error of a forecast."""


@dataclass(frozen=True, eq=False)
class Table:
    """A training table in the model's terms, row for row."""

    recipes: Recipes
    """The rows, and then one that has nothing but a name."""
    curves: Sequence[Curve]
    points: Sequence[Points]
    lines: TrainingCurves
    main_count: int
    """Any rows after this many only add to the library."""

    @classmethod
    def of(cls, data: TrainingSet, main_count: int, scope: Scope) -> "Table":
        """Every column but the names is an input."""
        recipes = Recipes.of(data.recipes.reindex(range(len(data) + 1)), scope, data.roles, data.statuses)
        points = [Points.of(curve) for curve in data.curves]
        stated = [name for name in OUTCOMES if name in data.recipes and data.recipes[name].count() >= MIN_CURVES]
        lines = TrainingCurves(
            lines_pct=np.array([own.whole_line_pct() for own in points], np.float32),
            last_days=np.array([own.last_days for own in points]),
            outcomes={name: numbers_of(data.recipes, name) for name in stated},
        )
        return cls(recipes, data.curves, points, lines, main_count)

    def library(self, rows: Ints, seed: int) -> Library:
        """Of some of the main rows, and all the others."""
        rows = np.r_[rows, self.main_count : len(self.curves)]
        return Library.fit(self.recipes.take(rows), self.lines.take(rows), seed)


@dataclass(frozen=True, eq=False)
class _Question:
    """Some held-out rows to predict, from some evidence."""

    known: Known
    targets: Ints
    finished: Ints
    """The batches that are measured beside them. With none, each target is a laboratory of its own."""


@dataclass(frozen=True, eq=False)
class _Misses:
    """At those points of one held-out curve that the model was not shown."""

    model_pct: Floats
    baseline_pct: Floats
    is_inside: Floats


def held_out_scores(
    table: Table, groups: Ints, seed: int, progress: Progress, *, remembers: bool, replays: int
) -> list[Score]:
    """Score each kind of evidence on about `replays` curves, with whole `groups` held out.

    A model that `remembers` keeps its batches at hand.
    """
    early_days = 1.05 * float(f"{EARLY_SHARE * np.median(table.lines.last_days[: len(groups)]):.1g}")
    misses: dict[Known, list[_Misses]] = defaultdict(list)
    rng = np.random.default_rng(seed)
    splits = splits_of(group_folds(groups, FOLDS, seed))
    for done, (kept, hidden) in enumerate(splits):
        progress("Training", done, len(splits) + 1)
        if remembers and len(misses[Known()]) >= replays:
            break
        library = table.library(kept, seed)
        questions = _questions_beside(kept, hidden) if remembers else _questions(hidden, groups, replays // FOLDS, rng)
        for question in questions:
            misses[question.known] += _replay(table, library, question, early_days)
    return [_score(known, curves) for known, curves in misses.items() if len(curves) >= MIN_CURVES]


def _questions_beside(kept: Ints, hidden: Ints) -> Iterator[_Question]:
    for own_points in (False, True):
        yield _Question(Known(True, 0, own_points), hidden, kept)


def _questions(hidden: Ints, groups: Ints, count: int, rng: np.random.Generator) -> Iterator[_Question]:
    nobody = hidden[:0]
    some = hidden[evenly_from_groups(groups[hidden], count)]
    for recipe in (True, False):
        yield _Question(Known(recipe), hidden, nobody)
        yield _Question(Known(recipe, own_points=True), some, nobody)

    in_large_study = hidden[np.bincount(groups)[groups[hidden]] >= MIN_STUDY_BATCHES]
    for row in rng.permutation(in_large_study)[: count // 2]:
        others = rng.permutation(hidden[(groups[hidden] == groups[row]) & (hidden != row)])[:MAX_STUDY_BATCHES]
        yield _Question(Known(True, 1), others, np.array([row]))
        yield _Question(Known(True, 1, own_points=True), np.array([row]), others[:1])
        for own_points in (False, True):
            yield _Question(Known(True, 2, own_points), np.array([row]), others)


def _replay(table: Table, library: Library, question: _Question, early_days: float) -> list[_Misses]:
    """For each target that has points left to predict."""
    seen_days = early_days if question.known.own_points else -1
    seen = {row: table.curves[row].until(seen_days) for row in question.targets.tolist()}
    targets = [row for row in seen if seen_days < 0 or (seen[row] and table.curves[row].time_days[-1] > seen_days)]
    if not targets:
        return []
    rows = np.r_[targets if question.known.recipe else np.full(len(targets), -1), question.finished]
    points = {at: Points.of(curve) for at, row in enumerate(targets) if (curve := seen[row])}
    points |= {at: table.points[row] for at, row in enumerate(question.finished, len(targets))}
    studies = np.zeros(len(rows), int) if len(question.finished) else np.arange(len(rows))
    is_made = np.isin(np.arange(len(rows)), list(points))
    recipes = replace(table.recipes.take(rows), studies=studies, is_made=is_made)
    posterior = Posterior.of(library, recipes, points, len(targets))

    median_pct = np.median(library.curves.lines_pct, axis=0)
    misses = []
    for at, row in enumerate(targets):
        curve = table.curves[row]
        days = curve.time_days[curve.time_days > seen_days]
        measured_pct = curve.release_pct[curve.time_days > seen_days]
        lower, middle, upper = (line[0] for line in posterior.take([at]).band(days))
        is_inside = (lower <= measured_pct.clip(0, 100)) & (measured_pct.clip(0, 100) <= upper)
        baseline_pct = np.interp(days, GRID_DAYS, median_pct, left=0)
        misses.append(_Misses(np.abs(measured_pct - middle), np.abs(measured_pct - baseline_pct), is_inside[days > 0]))
    return misses


def _score(known: Known, misses: Sequence[_Misses]) -> Score:
    return Score(
        evidence=known.words,
        curves=len(misses),
        mae_pct=float(np.concatenate([curve.model_pct for curve in misses]).mean()),
        baseline_mae_pct=float(np.concatenate([curve.baseline_pct for curve in misses]).mean()),
        coverage_90=float(np.concatenate([curve.is_inside for curve in misses]).mean()),
    )
