"""The posterior of a laboratory's typical curve, m."""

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
    """A mixture of normal distributions, one for each candidate: that curve, plus basis curves with normal weights."""

    candidates: Floats
    """(candidate, grid)"""
    chances: Floats
    mean_weights: Floats
    """(candidate, basis curve)"""
    weight_covariance: Floats
    """The same for every candidate."""

    @classmethod
    def given(cls, prior: Candidates, precision: Floats, information: Floats) -> "Typical":
        """For the log likelihood information @ m - m @ precision @ m / 2."""
        basis = deviation_basis()
        covariance = np.linalg.inv(np.eye(basis.shape[1]) / priors.DEVIATION_SD**2 + basis.T @ precision @ basis)
        slopes = information - prior.logits @ precision
        pulls = slopes @ basis
        mean_weights = pulls @ covariance
        evidence = np.einsum("cg,cg->c", information + slopes, prior.logits) / 2
        evidence += np.einsum("cb,cb->c", pulls, mean_weights) / 2
        chances = np.exp(evidence - evidence.max()) * prior.chances
        return cls(prior.logits, chances / chances.sum(), mean_weights, covariance)

    @property
    def is_plausible(self) -> Bools:
        """For each candidate: it is worth weighing again, once the variances have changed a little."""
        return np.asarray(self.chances > NEGLIGIBLE**2 * self.chances.max())

    def thinned(self) -> "Typical":
        """With only the candidates that evenly spaced draws reach, from fast to slow. It needs less memory."""
        order = np.argsort(-self.candidates.sum(axis=1), kind="stable")
        places, counts = np.unique(evenly_picked(self.chances[order], KEPT_DRAWS), return_counts=True)
        kept = order[places]
        chances = counts / KEPT_DRAWS
        return replace(self, candidates=self.candidates[kept], chances=chances, mean_weights=self.mean_weights[kept])

    def moments(self) -> tuple[Floats, Floats]:
        """The mean (grid) and covariance (grid, grid)."""
        kept = np.flatnonzero(self.chances > NEGLIGIBLE * self.chances.max())
        chances = self.chances[kept] / self.chances[kept].sum()
        means = self._means(kept)
        mean = chances @ means
        within = deviation_basis() @ self.weight_covariance @ deviation_basis().T
        return mean, within + (means - mean).T * chances @ (means - mean)

    def draws(self, draws: Draws) -> Floats:
        """(draw, grid)"""
        root = deviation_basis() @ np.linalg.cholesky(self.weight_covariance)
        errors = draws.shared("deviation", root.shape[1]) @ root.T
        return np.asarray(self._means(evenly_picked(self.chances, draws.count)) + errors)

    def _means(self, candidates: Ints) -> Floats:
        return np.asarray(self.candidates[candidates] + self.mean_weights[candidates] @ deviation_basis().T)
