"""The first three steps, in order, for every row of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from depotlab.core.arrays import Ints, in_chunks
from depotlab.model.default.belief import Belief
from depotlab.model.default.continuation import continued_alone, following_laboratory
from depotlab.model.default.grid import values_at
from depotlab.model.default.laboratory import Batches, EarlyRelease, Laboratory
from depotlab.model.default.outcomes import Bands, outcomes_from_batches, outcomes_from_training
from depotlab.model.default.points import Points
from depotlab.model.default.prior import Prior
from depotlab.model.default.recipes import Recipes
from depotlab.model.default.siblings import Group, groups_of

MAX_PAIRS_AT_ONCE = 10_000


@dataclass(eq=False)
class Answer:
    """What is believed about the rows that were asked for, before the band is calibrated. The steps fill it in."""

    belief: Belief
    with_outcomes: bool
    groups: list[Group] = field(default_factory=list)
    """Which batches each row learned from."""
    columns_used: set[str] = field(default_factory=set)
    outcomes: Bands = field(default_factory=dict)
    """NaN for the rows in which a column is not predicted."""

    def put_outcomes(self, rows: Ints, bands: Bands) -> None:
        """Replace those of some rows."""
        for name, band in bands.items():
            if name not in self.outcomes:
                self.outcomes[name] = np.full((len(self.belief.middle_pct), 3), np.nan)
            self.outcomes[name][rows] = band


def answer_for(
    prior: Prior,
    recipes: Recipes,
    points: Mapping[int, Points],
    asked: int,
    remembered: int = 0,
    *,
    with_outcomes: bool = True,
) -> Answer:
    """Predict the first `asked` rows of `recipes`, given the `points` of any rows.

    The last `remembered` rows are the model's own training batches, from which every row may learn.
    """
    answer = Answer(Belief.blank(asked), with_outcomes)
    unmeasured = np.setdiff1d(np.arange(asked), list(points))
    for rows in in_chunks(unmeasured, prior.rows_at_once):
        _from_recipes(answer, prior, recipes.take(rows), rows)
    if not points:
        return answer

    measured = np.array(sorted(points))
    batches = _continued_batches(prior, recipes.take(measured), [points[row] for row in measured])
    is_asked = measured < asked
    answer.belief.put(measured[is_asked], batches.curves.take(np.flatnonzero(is_asked)))

    finished = [row for row, batch in points.items() if batch.is_finished]
    open_rows = np.setdiff1d(np.arange(asked), finished)
    for group in groups_of(open_rows, recipes, batches, measured, remembered, prior):
        siblings = batches.take(np.searchsorted(measured, group.siblings))
        _from_laboratory(answer, prior, recipes.take(group.rows), siblings, group)
    return answer


def _from_recipes(answer: Answer, prior: Prior, targets: Recipes, rows: Ints) -> None:
    curve_weights = prior.curve_weights(targets)
    answer.belief.put(rows, prior.belief(targets, curve_weights))
    if answer.with_outcomes:
        bands = outcomes_from_training(prior, curve_weights, targets.columns)
        described = targets.is_described
        answer.put_outcomes(rows[described], {name: band[described] for name, band in bands.items()})


def _continued_batches(prior: Prior, recipes: Recipes, points: list[Points]) -> Batches:
    first_days = np.array([batch.time_days[1] for batch in points])
    last_days = np.array([batch.last_days for batch in points])
    return Batches(recipes, continued_alone(prior, recipes, points), first_days, last_days)


def _from_laboratory(answer: Answer, prior: Prior, targets: Recipes, siblings: Batches, group: Group) -> None:
    constants = prior.constants
    so_far = answer.belief.take(group.rows)
    early = _early_release(prior, targets, so_far, siblings, group.last_days)
    laboratory = Laboratory(siblings, targets, prior.slopes, constants, early)
    for some in in_chunks(np.arange(len(targets)), MAX_PAIRS_AT_ONCE // len(siblings)):
        if group.last_days:
            belief = following_laboratory(so_far.take(some), laboratory.belief(some), group.last_days, constants)
        else:
            belief = laboratory.beside_prior(some, so_far.take(some), targets.is_described[some])
        answer.belief.put(group.rows[some], belief)

    if answer.with_outcomes:
        bands = outcomes_from_batches(siblings.recipes.columns, targets.columns, laboratory.features, constants)
        answer.put_outcomes(group.rows, bands)
    answer.groups.append(group)
    answer.columns_used.update(laboratory.features.names)


def _early_release(
    prior: Prior, targets: Recipes, so_far: Belief, siblings: Batches, last_days: float
) -> EarlyRelease | None:
    """Each sibling is read on the day that, at its own temperature, matches the targets' last."""
    if not last_days or not prior.constants.early_release_column:
        return None
    log_last = np.log([last_days])
    hotter = prior.heat_log_times(siblings.recipes.steps) - prior.heat_log_times(targets.steps[:1])
    of_batches_pct = values_at(siblings.curves.middle_pct, log_last + hotter[:, None])
    return EarlyRelease(of_batches_pct[:, 0], values_at(so_far.middle_pct, log_last)[:, 0])
