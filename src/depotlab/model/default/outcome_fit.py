"""What is measured on a batch, such as its size, and the chance that it can be made: regressions on its settings."""

from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Bools, Floats, Objects
from depotlab.core.formulations import QUANTITIES
from depotlab.core.prediction import MADE
from depotlab.model.default import priors
from depotlab.model.default.features import Columns, scales_of
from depotlab.model.default.random_numbers import Draws
from depotlab.model.default.regression import ROUNDS, Curvature, Effects
from depotlab.model.default.variances import Variances

FLOOR_SHARE = 0.03
CEILING_SHARE = 1.2
USUAL_LOG_SD = 0.3
LEVEL_SD = 5


@dataclass(frozen=True)
class OutcomeScale:
    """On which an outcome's effects add up, with the batches about 1 apart: logs, or log odds for a percentage."""

    floor: float | None
    """None for an outcome that can be negative, which is taken as it is."""
    ceiling: float | None
    highest: float
    """That can be predicted."""
    centre: float = 0
    unit: float = 1
    usual_sd: float = 1
    """In that unit: what a change of one setting usually does."""

    @classmethod
    def of(cls, name: str, values: Floats) -> "OutcomeScale":
        """For the measured values."""
        largest = float(np.abs(values).max()) or 1
        is_share = values.min() >= 0 and name.endswith(("_pct", "(%)"))
        # The ends stay clear of the values, so that one at 0 or 100 has a finite weight.
        floor = min(values.min() - FLOOR_SHARE * largest, 0) if values.min() >= 0 else None
        highest = max(largest, 100) if is_share else np.inf
        shape = cls(floor, CEILING_SHARE * highest if is_share else None, highest)
        shaped = shape.forward(values)
        usual_sd = USUAL_LOG_SD * (largest if floor is None else 1 + is_share)
        # The usual spread speaks where there are only a batch or two, and soon fades.
        own_sd = shaped.std(ddof=1) if len(values) > 1 else 0
        unit = float(np.hypot(own_sd, usual_sd / len(values) ** 1.5))
        return replace(shape, centre=float(shaped.mean()), unit=unit, usual_sd=usual_sd / unit)

    def forward(self, values: Floats) -> Floats:
        """To the scale."""
        if self.floor is not None:
            values = np.log((values - self.floor) / (1 if self.ceiling is None else self.ceiling - values))
        return np.asarray((values - self.centre) / self.unit)

    def back(self, scaled: Floats) -> Floats:
        """The reverse of `forward`."""
        shaped = self.centre + self.unit * scaled
        if self.floor is None:
            return np.asarray(shaped)
        odds = np.exp(shaped.clip(-50, 50))
        values = self.floor + (odds if self.ceiling is None else (self.ceiling - self.floor) * odds / (1 + odds))
        return np.asarray(values.clip(0, self.highest))


@dataclass(frozen=True, eq=False)
class Regression:
    """The posterior of one response's weights. The first is its level."""

    name: str
    effects: Effects
    means: Floats
    covariance: Floats

    @classmethod
    def given(cls, name: str, effects: Effects, targets: Floats, precisions: Floats) -> "Regression":
        """For targets that are normal about the response, with those precisions."""
        terms = np.c_[np.ones(len(targets)), effects.batch_terms[0]]
        prior_precisions = 1 / np.r_[LEVEL_SD**2, effects.term_variances[:, 0]]
        covariance = np.linalg.inv(np.diag(prior_precisions) + terms.T * precisions @ terms)
        return cls(name, effects, covariance @ (terms.T @ (precisions * targets)), covariance)

    @property
    def fitted(self) -> Floats:
        """At the batches."""
        return np.asarray(self.means[0] + self.effects.batch_terms[0] @ self.means[1:])

    @property
    def counts(self) -> Floats:
        """(term, 1): how far the data determine each weight but the level, from 0 to 1."""
        return np.asarray(1 - np.diag(self.covariance)[1:, None] / self.effects.term_variances)

    def improved_effects(self) -> Effects:
        """With likelier relevance."""
        return self.effects.improved(self.means[1:, None] ** 2 / self.effects.term_variances, self.counts)

    def mean_at(self, recipes: Columns) -> Floats:
        """(recipe)"""
        return np.asarray(self.means[0] + self.effects.terms_of(self.effects.inputs_of(recipes))[0] @ self.means[1:])

    def draws_at(self, recipes: Columns, names: Objects, own_variances: Floats, draws: Draws) -> tuple[Floats, Floats]:
        """The mean (recipe, 1), and errors about it (recipe, draw)."""
        terms, left_out = self.effects.terms_of(self.effects.inputs_of(recipes))
        terms = np.c_[np.ones(len(terms)), terms]
        shared = terms @ (np.linalg.cholesky(self.covariance) @ draws.shared(self.name, len(self.means)).T)
        own_sds = np.sqrt(own_variances[:, None] + self.effects.surface_variances(left_out))
        return (terms @ self.means)[:, None], shared + own_sds * draws.own(self.name, names)[..., 0]


def _effects_before_data(settings: Columns, line_sd: float) -> Effects:
    curvature = Curvature(priors.OUTCOME_PARABOLA_SHARE, priors.OUTCOME_SURFACE_SHARE)
    return Effects.before_data(settings, scales_of(settings, {}), [line_sd], curvature)


@dataclass(frozen=True, eq=False)
class OutcomeFit:
    """One outcome, from every batch that has it."""

    regression: Regression
    scale: OutcomeScale
    scatter: Variances

    @classmethod
    def of(cls, name: str, settings: Columns, values: Floats) -> "OutcomeFit":
        """`values` are row for row with the batches, and have no gaps."""
        scale = OutcomeScale.of(name, values)
        targets = scale.forward(values)
        effects = _effects_before_data(settings, priors.OUTCOME_EFFECT_SD)
        scatter = Variances.before_data(np.square([priors.OUTCOME_SCATTER_SD]), np.square([[priors.EFFECTS_LOG_SD]]))
        for _ in range(min(len(values), ROUNDS)):
            regression = Regression.given(name, effects, targets, np.full(len(values), 1 / scatter.values[0]))
            effects = regression.improved_effects()
            squares = ((targets - regression.fitted) ** 2).sum() / scatter.values
            fitted_scatter = scatter
            scatter = scatter.improved(squares, np.array([len(values) - 1 - regression.counts.sum()]))
        return cls(regression, scale, fitted_scatter)

    def middle_at(self, recipes: Columns) -> Floats:
        """(recipe)"""
        return self.scale.back(self.regression.mean_at(recipes))

    def draws_at(self, recipes: Columns, names: Objects, draws: Draws) -> Floats:
        """(recipe, draw)"""
        name = self.regression.name
        variance = self.scatter.values[0]
        untried = self.scale.usual_sd**2 * self.regression.effects.untried_squares(recipes)
        means, errors = self.regression.draws_at(recipes, names, variance + untried, draws)
        # The scatter is itself uncertain, and all the errors grow with it.
        sds = self.scatter.drawn_sds(draws.shared(f"scatter of {name}", 1))[:, 0]
        values = self.scale.back(means + errors * sds / np.sqrt(variance))
        return values.clip(QUANTITIES[name].low, QUANTITIES[name].high) if name in QUANTITIES else values


@dataclass(frozen=True, eq=False)
class FailureFit:
    """A logistic regression of being made, by Laplace's approximation."""

    regression: Regression

    @classmethod
    def of(cls, settings: Columns, is_made: Bools) -> "FailureFit":
        """For the batches that were made or that failed."""
        effects = _effects_before_data(settings, priors.FAILURE_EFFECT_SD)
        log_odds = np.full(len(is_made), np.log((is_made.sum() + 0.5) / ((~is_made).sum() + 0.5)))
        for _ in range(ROUNDS):
            for _ in range(3):
                chances = _logistic(log_odds).clip(1e-6, 1 - 1e-6)
                precisions = chances * (1 - chances)
                regression = Regression.given(MADE, effects, log_odds + (is_made - chances) / precisions, precisions)
                log_odds += (regression.fitted - log_odds).clip(-2, 2)
            effects = regression.improved_effects()
        return cls(regression)

    def draws_at(self, recipes: Columns, names: Objects, draws: Draws) -> Floats:
        """(recipe, draw) of the chance."""
        untried = priors.FAILURE_EFFECT_SD**2 * self.regression.effects.untried_squares(recipes)
        means, errors = self.regression.draws_at(recipes, names, untried, draws)
        return _logistic(means + errors)


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))
