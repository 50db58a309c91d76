"""The posterior of a laboratory's typical curve, m."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.model.default import priors
from depotlab.model.default.kernels import deviation_basis
from depotlab.model.default.library import Candidates
from depotlab.model.default.random_numbers import Draws, evenly_picked

KEPT_DRAWS = 600
NEGLIGIBLE = 1e-4
"""Beside the likeliest candidate's chance."""


@dataclass(frozen=True, eq=False)
class Typical:
    """A mixture of normal distributions, one for each candidate and size of deviation."""

    candidates: Floats
    """(candidate, grid)"""
    chances: Floats
    """(size, candidate)"""
    directions: Floats
    """(grid, direction), along which the deviation is independent."""
    pulls: Floats
    """(candidate, direction)"""
    variances: Floats
    """(size, direction). A deviation's mean is its variance times its pull."""

    @classmethod
    def given(
        cls, prior: Candidates, size_chances: Sequence[float], precision: Floats, information: Floats
    ) -> "Typical":
        """For the log likelihood information @ m - m @ precision @ m / 2."""
        sds = np.array(priors.DEVIATION_SDS)
        basis = deviation_basis()
        strengths, vectors = np.linalg.eigh(basis.T @ precision @ basis)
        directions = basis @ vectors
        variances = 1 / (sds[:, None] ** -2 + strengths.clip(0))
        slopes = information - prior.logits @ precision
        pulls = slopes @ directions
        evidence = np.einsum("cg,cg->c", information + slopes, prior.logits) / 2 + variances @ pulls.T**2 / 2
        evidence += (np.log(variances / sds[:, None] ** 2).sum(axis=1) / 2 + np.log(size_chances))[:, None]
        chances = np.exp(evidence - evidence.max()) * prior.chances
        return cls(prior.logits, chances / chances.sum(), directions, pulls, variances)

    @property
    def is_plausible(self) -> Bools:
        """For each candidate: it is worth weighing again, once the variances have changed a little."""
        return np.asarray(self.chances.max(axis=0) > NEGLIGIBLE**2 * self.chances.max())

    def thinned(self) -> "Typical":
        """With only the candidates that evenly spaced draws reach, from fast to slow. It needs less memory."""
        order = np.argsort(-self.candidates.sum(axis=1), kind="stable")
        place, size = np.divmod(evenly_picked(self.chances.T[order].ravel(), KEPT_DRAWS), len(self.chances))
        places, among_kept = np.unique(place, return_inverse=True)
        chances = np.zeros((len(self.chances), len(places)))
        np.add.at(chances, (size, among_kept), 1 / KEPT_DRAWS)
        kept = order[places]
        return replace(self, candidates=self.candidates[kept], chances=chances, pulls=self.pulls[kept])

    def moments(self) -> tuple[Floats, Floats]:
        """The mean (grid) and covariance (grid, grid)."""
        size, candidate = np.nonzero(self.chances > NEGLIGIBLE * self.chances.max())
        chances = self.chances[size, candidate] / self.chances[size, candidate].sum()
        means = self._means(size, candidate)
        mean = chances @ means
        within = self.directions * (self.chances.sum(axis=1) @ self.variances) @ self.directions.T
        return mean, within + (means - mean).T * chances @ (means - mean)

    def draws(self, draws: Draws) -> Floats:
        """(draw, grid)"""
        place, size = np.divmod(evenly_picked(self.chances.T.ravel(), draws.count), len(self.chances))
        # Scores on the basis itself, whose directions do not turn when the data change a little.
        basis = deviation_basis()
        rotation = np.linalg.solve(basis.T @ basis, basis.T @ self.directions)
        scores = draws.widening * draws.shared("deviation", basis.shape[1]) @ rotation
        return np.asarray(self._means(size, place) + scores * np.sqrt(self.variances[size]) @ self.directions.T)

    def _means(self, size: Ints, candidate: Ints) -> Floats:
        return np.asarray(self.candidates[candidate] + self.variances[size] * self.pulls[candidate] @ self.directions.T)
