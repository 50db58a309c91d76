"""What is measured on a batch, such as its size, and the chance that it can be made: regressions on its settings."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Bools, Floats, Objects
from depotlab.core.formulations import QUANTITIES
from depotlab.core.prediction import MADE
from depotlab.model.default import priors
from depotlab.model.default.features import Columns, scales_of
from depotlab.model.default.random_numbers import Draws
from depotlab.model.default.regression import ROUNDS, Curvature, Effects
from depotlab.model.default.variances import Variances

# A percentage is taken on the logit of this ceiling, as assays can pass 100.
CEILING_PCT = 120
USUAL_LOG_SD = 0.3
LEVEL_SD = 5


@dataclass(frozen=True)
class OutcomeScale:
    """On which an outcome's effects add up, with the batches about 1 apart."""

    ceiling: float | None
    is_logged: bool
    centre: float = 0
    unit: float = 1

    @classmethod
    def of(cls, name: str, values: Floats) -> "OutcomeScale":
        """For the measured values."""
        is_logged = bool(values.min() > 0)
        is_share = is_logged and name.endswith(("_pct", "(%)")) and values.max() < CEILING_PCT - 10
        shape = cls(CEILING_PCT if is_share else None, is_logged)
        shaped = shape.forward(values)
        usual_sd = USUAL_LOG_SD if is_logged else USUAL_LOG_SD * (np.abs(values).max() or 1)
        # The usual spread speaks where there are only a batch or two, and soon fades.
        own_sd = shaped.std(ddof=1) if len(values) > 1 else 0
        unit = np.hypot(own_sd, (1 + is_share) * usual_sd / len(values) ** 1.5)
        return cls(shape.ceiling, is_logged, float(shaped.mean()), float(unit))

    def forward(self, values: Floats) -> Floats:
        """To the scale."""
        odds = values if self.ceiling is None else values / (self.ceiling - values)
        return np.asarray(((np.log(odds) if self.is_logged else odds) - self.centre) / self.unit)

    def back(self, scaled: Floats) -> Floats:
        """The reverse of `forward`."""
        shaped = self.centre + self.unit * scaled
        odds = np.exp(shaped.clip(-50, 50)) if self.is_logged else shaped
        return np.asarray(odds if self.ceiling is None else np.minimum(self.ceiling * odds / (1 + odds), 100))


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

    def draws_at(
        self, recipes: Columns, names: Objects, scatter_variance: float, draws: Draws
    ) -> tuple[Floats, Floats]:
        """The mean (recipe, 1), and errors about it (recipe, draw)."""
        terms, left_out = self.effects.terms_of(self.effects.inputs_of(recipes))
        terms = np.c_[np.ones(len(terms)), terms]
        shared = terms @ (np.linalg.cholesky(self.covariance) @ draws.shared(self.name, len(self.means)).T)
        own_sds = np.sqrt(scatter_variance + self.effects.unknown_variances(recipes, left_out))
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
        means, errors = self.regression.draws_at(recipes, names, variance, draws)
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
        means, errors = self.regression.draws_at(recipes, names, 0, draws)
        return _logistic(means + errors)


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))
