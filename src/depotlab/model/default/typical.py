"""The posterior of a laboratory's typical curve, m."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.model.default import priors
from depotlab.model.default.kernels import deviation_basis
from depotlab.model.default.library import Candidates
from depotlab.model.default.random_numbers import Draws, evenly_picked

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
    plausible: Candidates
    """Those of the prior that are worth weighing again, once the variances have changed a little."""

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
        shares = chances.max(axis=0) / chances.max()
        plausible = Candidates(prior.logits[shares > NEGLIGIBLE**2], prior.chances[shares > NEGLIGIBLE**2])
        kept = shares > NEGLIGIBLE
        chances = chances[:, kept] / chances[:, kept].sum()
        return cls(prior.logits[kept], chances, directions, pulls[kept], variances, plausible)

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
        order = np.argsort(-self.candidates.sum(axis=1), kind="stable")
        place, size = np.divmod(evenly_picked(self.chances.T[order].ravel(), draws.count), len(self.chances))
        # Scores on the basis itself, whose directions do not turn when the data change a little.
        basis = deviation_basis()
        rotation = np.linalg.solve(basis.T @ basis, basis.T @ self.directions)
        scores = draws.widening * draws.shared("deviation", basis.shape[1]) @ rotation
        return np.asarray(self._means(size, order[place]) + scores * np.sqrt(self.variances[size]) @ self.directions.T)

    def _means(self, size: Ints, candidate: Ints) -> Floats:
        return np.asarray(self.candidates[candidate] + self.variances[size] * self.pulls[candidate] @ self.directions.T)
