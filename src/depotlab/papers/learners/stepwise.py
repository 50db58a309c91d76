"""A formula built up term by term: release is a logistic function of a weighted sum.

A term is 1 or the root of time, times up to three switches. A switch goes smoothly between 0 and 1 as one input passes
a value. Terms in time have no negative weight, so the formula never falls, has no pole and stays within 0 to 100%.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.papers.learners.formula import Formula

MAX_SWITCHES = 3
# Each input may switch where about these shares of the recipes lie below.
SWITCH_QUANTILES = (0.15, 0.5, 0.85)
# These two were chosen on random folds of the published protein curves.
SWITCH_WIDTH_SD = 0.15
RIDGE = 0.2
NEWTON_STEPS = 6
# The search ends when no term would take this share off the squared error.
LEAST_GAIN = 0.002
WEIGHT_DIGITS = 4


@dataclass(frozen=True, order=True)
class Switch:
    """It turns on as an input rises past `middle`, or off where `width` is negative."""

    column: int
    middle: float
    width: float

    def values(self, inputs: Floats) -> Floats:
        """From 0 to 1, for each row."""
        from scipy.special import expit

        return np.asarray(expit((inputs[:, self.column] - self.middle) / self.width))

    def divisor_text(self) -> str:
        """The switch is one over this."""
        name = f"X{self.column + 1}"
        distance = f"{self.middle} - {name}" if self.width > 0 else f"{name} - {self.middle}"
        return f"(1 + exp(({distance}) / {abs(self.width)}))"


@dataclass(frozen=True, order=True)
class Term:
    """The product of some switches, and perhaps of the root of time, which is the last input."""

    in_time: bool
    switches: tuple[Switch, ...] = ()

    def values(self, inputs: Floats) -> Floats:
        """For each row."""
        product = np.sqrt(inputs[:, -1]) if self.in_time else np.ones(len(inputs))
        for switch in self.switches:
            product = product * switch.values(inputs)
        return product


@dataclass(frozen=True, eq=False)
class Points:
    """What a formula is fitted to."""

    inputs: Floats
    """(point, input) in their own units, with days last."""
    fractions: Floats
    importance: Floats
    """The weight of each point's squared error."""

    def ridge(self, term: Term) -> float:
        """The penalty on a term's squared weight. It does not depend on the unit of time."""
        return RIDGE * float(np.sqrt(self.inputs[:, -1]).var() or 1) if term.in_time else RIDGE


@dataclass(frozen=True, eq=False)
class WeightedTerms:
    """The logit of the fraction released."""

    terms: Sequence[Term]
    weights: Floats

    @classmethod
    def fit(cls, terms: Sequence[Term], points: Points, start: Floats | None = None) -> "WeightedTerms":
        """Penalised least squares by Gauss-Newton steps, from weights of zero unless there is a `start`."""
        from scipy.optimize import lsq_linear

        table = _table(terms, points.inputs)
        penalty = np.diag(np.sqrt([points.ridge(term) for term in terms]))
        lowest = [0 if term.in_time else -np.inf for term in terms]
        weights = np.zeros(len(terms)) if start is None else start
        for _ in range(NEWTON_STEPS):
            residuals, slopes = _linearised(table @ weights, points)
            jacobian = table * slopes[:, None]
            # The normal equations' factor stands in for the tall system, and is far quicker to solve with bounds.
            factor = np.linalg.cholesky(jacobian.T @ jacobian + penalty**2)
            wanted = np.linalg.solve(factor, jacobian.T @ (residuals + jacobian @ weights))
            weights = lsq_linear(factor.T, wanted, bounds=(lowest, np.inf), method="bvls").x
        return cls(terms, weights)

    def formula(self, time_column: int) -> Formula:
        """Release in percent, with rounded weights."""
        exponent = f"{-self.weights[0]:.{WEIGHT_DIGITS}g}"
        for term, weight in zip(self.terms[1:], self.weights[1:], strict=True):
            if weight == 0:
                continue
            exponent += f" {'-' if weight > 0 else '+'} {abs(weight):.{WEIGHT_DIGITS}g}"
            if term.in_time:
                exponent += f" * sqrt(X{time_column + 1})"
            for switch in term.switches:
                exponent += f" / {switch.divisor_text()}"
        return Formula.parse(f"100 / (1 + exp({exponent}))")


def switches_for(recipes: Floats) -> list[Switch]:
    """Those that a search may use, for a table (recipe, input). Each lies midway between two values in the table."""
    switches = set()
    for column, values in enumerate(recipes.T):
        distinct = np.unique(values)
        if len(distinct) < 2:
            continue
        gaps = (distinct[1:] + distinct[:-1]) / 2
        shares_below = np.searchsorted(np.sort(values), gaps) / len(values)
        width = float(f"{SWITCH_WIDTH_SD * values.std():.2g}")
        decimals = 1 - int(np.floor(np.log10(width)))
        for quantile in SWITCH_QUANTILES:
            middle = round(float(gaps[np.abs(shares_below - quantile).argmin()]), decimals)
            switches |= {Switch(column, middle, width), Switch(column, middle, -width)}
    return sorted(switches)


def growing_sums(points: Points, switches: Sequence[Switch], most_terms: int) -> Iterator[WeightedTerms]:
    """One curve for all recipes, then the same with one more term each time."""
    switch_table = _table(switches, points.inputs)
    current = WeightedTerms.fit([Term(in_time=False), Term(in_time=True)], points)
    yield current
    for _ in range(most_terms):
        term = _best_new_term(current, points, switches, switch_table)
        if term is None:
            return
        current = WeightedTerms.fit([*current.terms, term], points, start=np.append(current.weights, 0))
        yield current


def _best_new_term(
    current: WeightedTerms, points: Points, switches: Sequence[Switch], switch_table: Floats
) -> Term | None:
    """Of the terms that have one switch more than a present one, that which would cut the squared error most."""
    table = _table(current.terms, points.inputs)
    residuals, slopes = _linearised(table @ current.weights, points)
    jacobian = table * slopes[:, None]
    curvature = jacobian.T @ jacobian + np.diag([points.ridge(term) for term in current.terms])
    present_directions = np.linalg.solve(np.linalg.cholesky(curvature), jacobian.T)

    best_term = None
    best_gain = LEAST_GAIN * (residuals @ residuals)
    for parent in _parents(current.terms):
        candidates = switch_table * (parent.values(points.inputs) * slopes)[:, None]
        pulls = residuals @ candidates
        # Only the part of a candidate that the present terms cannot mimic is new.
        new_sizes = (candidates**2).sum(axis=0) - ((present_directions @ candidates) ** 2).sum(axis=0)
        gains = pulls**2 / (new_sizes + points.ridge(parent))
        if parent.in_time:
            gains[pulls < 0] = 0
        for index in np.flatnonzero(gains > best_gain).tolist():
            term = Term(parent.in_time, tuple(sorted([*parent.switches, switches[index]])))
            if gains[index] > best_gain and term not in current.terms:
                best_term = term
                best_gain = gains[index]
    return best_term


def _parents(terms: Sequence[Term]) -> list[Term]:
    """The terms that have room for another switch, each with and without time."""
    with_room = {term.switches for term in terms if len(term.switches) < MAX_SWITCHES}
    return [Term(in_time, switches) for switches in sorted(with_room) for in_time in (False, True)]


def _linearised(logits: Floats, points: Points) -> tuple[Floats, Floats]:
    """Each point's residual, and its fitted value's slope by the logit, both scaled by the point's importance."""
    from scipy.special import expit

    fitted = expit(logits)
    scale = np.sqrt(points.importance)
    return scale * (points.fractions - fitted), scale * fitted * (1 - fitted)


def _table(parts: Sequence[Term] | Sequence[Switch], inputs: Floats) -> Floats:
    """(point, part)."""
    return np.array([item.values(inputs) for item in parts]).reshape(len(parts), len(inputs)).T
