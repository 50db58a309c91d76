"""Predicting held-out curves of a training table just as a user would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.columns import numbers_of
from depotlab.core.curves import Curve
from depotlab.core.formulations import OUTCOMES
from depotlab.experiment.statuses import Status
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.default.evidence import Known
from depotlab.model.default.grid import GRID_DAYS
from depotlab.model.default.library import Library, TrainingCurves
from depotlab.model.default.points import Points
from depotlab.model.default.posterior import Posterior
from depotlab.model.default.recipes import Recipes, Scope

MIN_CURVES = 5
NOTHING_SEEN = -1.0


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
        recipes = Recipes.of(data.recipes.reindex(range(len(data) + 1)), scope, data.roles, Status.MADE)
        points = [Points.of(curve) for curve in data.curves]
        stated = [name for name in OUTCOMES if name in data.recipes and data.recipes[name].count() >= MIN_CURVES]
        lines = TrainingCurves(
            lines_pct=np.array([own.whole_line_pct() for own in points], np.float32),
            last_days=np.array([own.last_days for own in points]),
            outcomes={name: numbers_of(data.recipes, name) for name in stated},
        )
        return cls(recipes, data.curves, points, lines, main_count)

    def library(self, rows: Ints, seed: int, trees: int) -> Library:
        """Of some of the main rows, and all the others."""
        rows = np.r_[rows, self.main_count : len(self.curves)]
        return Library.fit(self.recipes.take(rows), self.lines.take(rows), seed, trees)


@dataclass(frozen=True, eq=False)
class Question:
    """Some held-out rows to predict, from some evidence."""

    known: Known
    targets: Ints
    finished: Ints
    """The batches that are measured beside them. With none, each target is a laboratory of its own."""
    seen_days: float = NOTHING_SEEN
    """How long the targets themselves have run."""


@dataclass(frozen=True, eq=False)
class Misses:
    """At each point of the targets that the model was not shown."""

    model_pct: Floats
    baseline_pct: Floats
    is_inside: Bools
    """Of the points after time 0."""


@dataclass(frozen=True, eq=False)
class Replay:
    """The answer to a question, and what really happened."""

    question: Question
    curves: Sequence[Curve]
    posterior: Posterior
    median_pct: Floats
    """Of the library, on the grid."""

    @classmethod
    def of(cls, table: Table, library: Library, question: Question) -> "Replay | None":
        """For the targets that have points on both sides of the day that they have reached; None if none has."""
        seen = {row: table.curves[row].until(question.seen_days) for row in question.targets.tolist()}
        targets = [row for row in seen if table.curves[row].time_days[-1] > question.seen_days]
        targets = [row for row in targets if seen[row] or not question.known.own_points]
        if not targets:
            return None
        rows = np.r_[targets if question.known.recipe else np.full(len(targets), -1), question.finished]
        points = {at: Points.of(curve) for at, row in enumerate(targets) if (curve := seen[row])}
        points |= {at: table.points[row] for at, row in enumerate(question.finished, len(targets))}
        studies = np.zeros(len(rows), int) if len(question.finished) else np.arange(len(rows))
        recipes = replace(table.recipes.take(rows), studies=studies, is_made=np.isin(range(len(rows)), list(points)))
        posterior = Posterior.of(library, recipes, points, len(targets))
        return cls(question, [table.curves[row] for row in targets], posterior, np.median(library.curves.lines_pct, 0))

    def misses(self, widening: float) -> Misses:
        """With the band widened by that much."""
        posterior = replace(self.posterior, widening=widening)
        days = []
        measured_pct = []
        bands_pct = []
        for at, curve in enumerate(self.curves):
            is_unseen = curve.time_days > self.question.seen_days
            days.append(curve.time_days[is_unseen])
            measured_pct.append(curve.release_pct[is_unseen])
            bands_pct.append(np.vstack(posterior.take([at]).band(days[-1])))
        return self._compared(np.concatenate(days), np.concatenate(measured_pct), np.hstack(bands_pct))

    def _compared(self, days: Floats, measured_pct: Floats, band_pct: Floats) -> Misses:
        lower, middle, upper = band_pct
        is_inside = (lower <= measured_pct.clip(0, 100)) & (measured_pct.clip(0, 100) <= upper)
        baseline_pct = np.interp(days, GRID_DAYS, self.median_pct, left=0)
        return Misses(np.abs(measured_pct - middle), np.abs(measured_pct - baseline_pct), is_inside[days > 0])
