"""Fitting the prior, and calibrating the band by predicting held-out curves just as a user would."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.columns import numbers_of
from depotlab.core.curves import Curve
from depotlab.core.formulations import OUTCOMES
from depotlab.core.learning.folds import evenly_from_groups, group_folds, splits_of
from depotlab.core.progress import Progress
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.default.band import GRID_FROM_ZERO, widening_needed
from depotlab.model.default.belief import Belief
from depotlab.model.default.constants import Constants
from depotlab.model.default.evidence import Known, Score
from depotlab.model.default.grid import GRID_DAYS
from depotlab.model.default.points import Points
from depotlab.model.default.prior import Prior, TrainingCurves
from depotlab.model.default.recipes import Recipes, Scope
from depotlab.model.default.steps import answer_for

MIN_FOLDS = 5
MAX_FOLDS = 10
GROUPS_IN_A_FOLD = 8
COVERAGE = 0.9
MIN_WIDENING = 0.6
MAX_WIDENING = 3.0
MIN_CURVES = 5
MIN_STUDY_BATCHES = 4
# In each fold.
MAX_REPLAYED_CURVES = 200
MAX_REPLAYED_BESIDE_BATCHES = 30
MAX_REPLAYED_SIBLINGS = 30
EARLY_SHARE = 0.1
"""Of the typical study's length, for the quoted error of a forecast."""
LATER_MULTIPLES = (2.5, 5)
"""A forecast's band must also hold from these multiples of that day."""


@dataclass(frozen=True, eq=False)
class Table:
    """A training table in the model's terms, row for row."""

    recipes: Recipes
    """The rows, and then as many again that have nothing but a name."""
    curves: Sequence[Curve]
    points: Sequence[Points]
    lines_pct: Floats
    outcomes: Mapping[str, Floats]
    main_count: int
    """Any rows after this many only support the prior."""

    @classmethod
    def of(cls, data: TrainingSet, main_count: int, scope: Scope, constants: Constants) -> "Table":
        """Every column but the names is an input."""
        with_blanks = data.recipes.reindex(range(2 * len(data)))
        recipes = Recipes.of(with_blanks, scope, list(data.inputs.columns))
        points = [Points.of(curve, constants.odd_point_pct) for curve in data.curves]
        lines_pct = np.array([batch.finished_line_pct() for batch in points], np.float32)
        stated = [name for name in OUTCOMES if name in data.recipes and data.recipes[name].count() >= MIN_CURVES]
        outcomes = {name: numbers_of(data.recipes, name) for name in stated}
        return cls(recipes, data.curves, points, lines_pct, outcomes, main_count)

    def fit_prior(self, rows: Ints, seed: int, constants: Constants) -> Prior:
        """On some of the main rows, and all the supporting ones."""
        analogue_count = len(rows)
        rows = np.r_[rows, self.main_count : len(self.curves)]
        outcomes = {name: values[rows] for name, values in self.outcomes.items() if not np.isnan(values[rows]).all()}
        last_days = np.array([self.points[row].last_days for row in rows])
        curves = TrainingCurves(self.lines_pct[rows], last_days, np.arange(len(rows)) < analogue_count, outcomes)
        return Prior.fit(self.recipes.take(rows), curves, seed, constants)


@dataclass(frozen=True, eq=False)
class _Question:
    """Some held-out rows to predict, from some evidence."""

    known: Known
    targets: Ints
    siblings: Ints
    day_multiple: float = 1


@dataclass(frozen=True, eq=False)
class _Misses:
    """At those points of one held-out curve that the model was not shown."""

    row: int
    is_quoted: bool
    """Whether they count in the error, and not only in the band."""
    model_pct: Floats
    baseline_pct: Floats
    widenings: Floats
    """What each point after time 0 needs to be inside the band."""


def held_out_scores(
    table: Table,
    groups: Ints,
    seed: int,
    constants: Constants,
    progress: Progress,
    *,
    remembers: bool,
    recipeless_too: bool,
) -> list[Score]:
    """Score each kind of evidence with whole `groups` held out.

    A model that `remembers` keeps its batches at hand. Curves with no recipe are scored if `recipeless_too`.
    """
    early_days = float(f"{EARLY_SHARE * np.median([batch.last_days for batch in table.points[: len(groups)]]):.1g}")
    misses: dict[Known, list[_Misses]] = defaultdict(list)
    rng = np.random.default_rng(seed)
    folds = int(np.clip(len(np.unique(groups)) // GROUPS_IN_A_FOLD, MIN_FOLDS, MAX_FOLDS))
    splits = splits_of(group_folds(groups, folds, seed))
    # Remembered batches leave the trees little to say, and fewer are quicker.
    constants = replace(constants, trees=constants.trees // 4) if remembers else constants
    for done, (kept, hidden) in enumerate(splits):
        progress("Training", done, len(splits) + 1)
        replay = _Replay(table, table.fit_prior(kept, seed, constants), kept if remembers else kept[:0], early_days)
        for question in _questions(hidden, groups, rng):
            if question.known.recipe or recipeless_too:
                misses[question.known] += replay.misses(question)
    return [_score(known, curves, groups) for known, curves in misses.items() if _quoted_count(curves) >= MIN_CURVES]


def _quoted_count(misses: Sequence[_Misses]) -> int:
    return len({curve.row for curve in misses if curve.is_quoted})


def _questions(hidden: Ints, groups: Ints, rng: np.random.Generator) -> Iterator[_Question]:
    alone = hidden[evenly_from_groups(groups[hidden], MAX_REPLAYED_CURVES)]
    for recipe in (True, False):
        for own_points in (False, True):
            yield _Question(Known(recipe, 0, own_points), alone, alone[:0])
        for multiple in LATER_MULTIPLES:
            yield _Question(Known(recipe, 0, own_points=True), alone, alone[:0], multiple)

    in_large_study = hidden[np.bincount(groups)[groups[hidden]] >= MIN_STUDY_BATCHES]
    for row in rng.permutation(in_large_study)[:MAX_REPLAYED_BESIDE_BATCHES]:
        others = rng.permutation(hidden[(groups[hidden] == groups[row]) & (hidden != row)])
        # Which single batch it is matters much, so several are tried.
        for other in others[:3]:
            yield _Question(Known(True, 1), np.array([row]), np.array([other]))
        yield _Question(Known(True, 1, own_points=True), np.array([row]), others[:1])
        for own_points in (False, True):
            yield _Question(Known(True, 2, own_points), np.array([row]), others[:MAX_REPLAYED_SIBLINGS])


class _Replay:
    """Puts questions to a model that never saw their curves."""

    def __init__(self, table: Table, prior: Prior, remembered: Ints, early_days: float) -> None:
        self._table = table
        self._prior = prior
        self._remembered = remembered
        self._early_days = 1.05 * early_days
        self._median_pct = np.append(0, np.median(prior.curves.lines_pct, axis=0))

    def misses(self, question: _Question) -> list[_Misses]:
        """For each target that has points left to predict."""
        seen_days = self._early_days * question.day_multiple if question.known.own_points else None
        curves = self._table.curves
        targets = [row for row in question.targets if seen_days is None or _can_be_cut(curves[row], seen_days)]
        if not targets:
            return []
        belief = self._belief(question, targets, seen_days)
        is_quoted = question.day_multiple == 1
        return [self._misses_of(row, belief.take([at]), seen_days, is_quoted) for at, row in enumerate(targets)]

    def _belief(self, question: _Question, targets: list[int], seen_days: float | None) -> Belief:
        table = self._table
        rows = np.r_[targets, question.siblings, self._remembered]
        points = {at: table.points[row] for at, row in enumerate(rows) if at >= len(targets)}
        if seen_days is not None:
            early_curves = filter(None, (table.curves[row].until(seen_days) for row in targets))
            odd_point_pct = self._prior.constants.odd_point_pct
            points |= {at: Points.of(curve, odd_point_pct) for at, curve in enumerate(early_curves)}
        if not question.known.recipe:
            # The blank recipes come after the real ones.
            rows[: len(targets)] += len(table.curves)
        studies = np.zeros(len(rows), int) if len(question.siblings) else np.arange(len(rows))
        recipes = table.recipes.take(rows).in_studies(studies)
        return answer_for(self._prior, recipes, points, len(targets), len(self._remembered), with_outcomes=False).belief

    def _misses_of(self, row: int, belief: Belief, seen_days: float | None, is_quoted: bool) -> _Misses:
        curve = self._table.curves[row]
        is_unseen = curve.time_days > (-1 if seen_days is None else seen_days)
        days = curve.time_days[is_unseen]
        measured_pct = curve.release_pct[is_unseen]
        middle_pct = np.interp(days, GRID_FROM_ZERO, np.append(0, belief.middle_pct[0]))
        sd_below = np.interp(days, GRID_DAYS, belief.sd_below[0])
        sd_above = np.interp(days, GRID_DAYS, belief.sd_above[0])
        widenings = widening_needed(measured_pct, middle_pct, sd_below, sd_above, self._prior.constants)
        return _Misses(
            row=row,
            is_quoted=is_quoted,
            model_pct=np.abs(measured_pct - middle_pct),
            baseline_pct=np.abs(measured_pct - np.interp(days, GRID_FROM_ZERO, self._median_pct)),
            widenings=widenings[days > 0],
        )


def _can_be_cut(curve: Curve, days: float) -> bool:
    return curve.until(days) is not None and curve.time_days[-1] > days


def _score(known: Known, misses: Sequence[_Misses], groups: Ints) -> Score:
    group_count = len({groups[curve.row] for curve in misses})
    # Few groups cannot show where 90% lies, so the aim rises as in conformal prediction. That adds one group
    # where a group's points all miss together and none where they miss apart; real ones lie between.
    aim = min(COVERAGE * (1 + 0.5 / group_count), 0.98)
    widening = np.quantile(np.concatenate([curve.widenings for curve in misses]), aim)
    quoted = [curve for curve in misses if curve.is_quoted]
    return Score(
        evidence=known.words,
        curves=_quoted_count(misses),
        mae_pct=float(np.concatenate([curve.model_pct for curve in quoted]).mean()),
        baseline_mae_pct=float(np.concatenate([curve.baseline_pct for curve in quoted]).mean()),
        band_widening=float(np.clip(widening, MIN_WIDENING, MAX_WIDENING)),
    )
