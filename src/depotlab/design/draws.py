"""Ways that batches could turn out, drawn from their prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.columns import numbers_of
from depotlab.core.prediction import Prediction
from depotlab.core.spread import NORMAL_SCORES, UPPER, Spread, correlation_root, path_scores
from depotlab.design.target import Target
from depotlab.model.gaussian_process import squared_distances

STATED_DRAWS = 2_000
# What is unknown about a laboratory, as variances over settings that run from 0 to 1: its level, the trend in each
# setting, whatever bends, and the scatter between two batches of one recipe.
LEVEL, TREND, BEND, SCATTER = 1.0, 1.0, 0.1, 0.05


@dataclass(frozen=True, eq=False)
class Outlook:
    """What is believed about some recipes, as far as a target cares."""

    target: Target
    spread: Spread
    outcome_bands: Floats
    """(recipe, goal, lower or middle or upper). NaN where nothing is known, and the goal is then taken as met."""

    @classmethod
    def of(cls, target: Target, recipes: pd.DataFrame, prediction: Prediction) -> "Outlook":
        """An outcome that a recipe states, as measured or as an aim, has no doubt."""
        bands = np.empty((len(recipes), len(target.goals), 3))
        for at, goal in enumerate(target.goals):
            predicted = prediction.outcomes[prediction.outcomes["outcome"] == goal.column].set_index("formulation")
            band = predicted.reindex(recipes["formulation"])[["lower", "value", "upper"]].to_numpy(float)
            stated = numbers_of(recipes, goal.column)[:, None]
            bands[:, at] = np.where(np.isnan(stated), band, stated)
        return cls(target, prediction.of(recipes["formulation"].tolist()).spread, bands)

    def __len__(self) -> int:
        return len(self.spread)

    def take(self, rows: Ints) -> "Outlook":
        """Some of the recipes."""
        return Outlook(self.target, self.spread.take(rows), self.outcome_bands[rows])

    def followed_by(self, other: "Outlook") -> "Outlook":
        """The recipes of both."""
        bands = np.concatenate([self.outcome_bands, other.outcome_bands])
        return Outlook(self.target, self.spread.followed_by(other.spread), bands)

    def figures_apart(self, count: int, seed: int) -> Floats:
        """(recipe, draw, demand), for judging each recipe on its own. All take the same draws, and so equal luck."""
        rng = np.random.default_rng(seed)
        release_scores = path_scores(self.target.days, count, rng)
        return self.figures_at(release_scores[None], rng.standard_normal((1, count, len(self.target.goals))))

    def figures_together(self, positions: Floats, measured_positions: Floats, count: int, seed: int) -> Floats:
        """(recipe, draw, demand), where a draw is one way that the laboratory could behave.

        Recipes err together as far as they rest on the same unknown trends. Positions are (recipe, setting).
        """
        rng = np.random.default_rng(seed)
        days = self.target.days
        independent = rng.standard_normal((len(self), count * (len(days) + len(self.target.goals))), np.float32)
        root = _root_between_recipes(positions, measured_positions).astype(np.float32)
        scores = (root @ independent).reshape(len(self), count, -1)
        release_scores = scores[..., : len(days)] @ correlation_root(days).T.astype(np.float32)
        return self.figures_at(release_scores, scores[..., len(days) :])

    def figures_at(self, release_scores: Floats, outcome_scores: Floats) -> Floats:
        """(recipe, draw, demand), from standard normal scores (recipe or 1, draw, day or goal)."""
        release_pct = self.spread.at_scores(self.target.days, release_scores)
        return self.target.figures(release_pct, self.outcomes_at(outcome_scores).astype(np.float32))

    def outcomes_at(self, scores: Floats) -> Floats:
        """(recipe, draw, goal). Each side of a band is taken as half of a normal distribution."""
        lower, middle, upper = np.moveaxis(self.outcome_bands[:, None], -1, 0)
        reach = scores / NORMAL_SCORES[UPPER]
        return np.asarray(middle + reach * np.where(reach < 0, middle - lower, upper - middle))

    def met(self, seed: int) -> Bools:
        """(recipe, draw, demand), for stating chances."""
        return ~(self.target.misses(self.figures_apart(STATED_DRAWS, seed)) > 0)

    def chances(self, seed: int) -> Floats:
        """Each recipe's chance of meeting the whole target."""
        return np.asarray(self.met(seed).all(axis=2).mean(axis=1))


def _root_between_recipes(positions: Floats, measured_positions: Floats) -> Floats:
    """The Cholesky root of the correlation between recipes' errors, given what the measured batches have settled."""
    everyone = np.vstack([positions, measured_positions]) - 0.5
    covariance = LEVEL + TREND * everyone @ everyone.T + BEND * np.exp(-np.sqrt(squared_distances(everyone, everyone)))
    covariance += SCATTER * np.eye(len(everyone))
    count = len(positions)
    shared = covariance[:count, count:]
    left = covariance[:count, :count] - shared @ np.linalg.solve(covariance[count:, count:], shared.T)
    sds = np.sqrt(np.diag(left))
    return np.asarray(np.linalg.cholesky(left / np.outer(sds, sds)))
