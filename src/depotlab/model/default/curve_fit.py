"""The posterior of a laboratory's release curves, given every point of every batch.

    g(release of batch i at time t) = m(u) + v_i(u) + assay noise,    u = log t - shift_i * wetted share
    m       = a candidate from the library + a deviation, whose size is one of a few
    shift_i = physics + the columns' effects + the batch's own scatter
    v_i     = the columns' effects + the batch's own scatter

Given the shifts' effect as a straight line (Gauss-Newton), everything is normal but the choice of candidate and size.
So each round integrates out the batches' scatter, then the columns' weights, and then weighs those choices exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.model.default.grid import LOG_STEP, pct_per_logit, reading_matrix, to_logit
from depotlab.model.default.kernels import EARLY_CURVES, LATE_CURVES, column_basis, laboratory_basis, scatter_basis
from depotlab.model.default.library import Candidates, evenly_picked
from depotlab.model.default.physics import unshifted, wetted_share
from depotlab.model.default.points import Points
from depotlab.model.default.priors import p
from depotlab.model.default.random_numbers import normal_scores
from depotlab.model.default.regression import Effects
from depotlab.model.default.variances import Variances

MAX_POINTS = 20
PART_OF_RESPONSE = np.repeat([0, 1, 2], [1, EARLY_CURVES, LATE_CURVES])
"""The columns act on the shift, on the burst's basis curves and on the later ones."""
OWN_SHIFT, OWN_SHAPE, ASSAY, ASSAY_SHARE = range(4)
MAX_STEP = 0.4
NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class Samples:
    """The batches' points, (batch, point), filled up to one length."""

    log_days: Floats
    """As if tested at 37 °C."""
    release_pct: Floats
    is_real: Bools

    @classmethod
    def of(cls, points: Sequence[Points], heat_shifts: Floats) -> "Samples":
        """More points than the limit say little more about a smooth curve."""
        width = min(max(len(own.time_days) for own in points) - 1, MAX_POINTS)
        days = np.ones((len(points), width))
        release_pct = np.zeros_like(days)
        is_real = np.zeros(days.shape, bool)
        for row, own in enumerate(points):
            count = len(own.time_days) - 1
            kept = slice(1, None) if count <= width else np.linspace(1, count, width).round().astype(int)
            days[row, :count] = own.time_days[kept]
            release_pct[row, :count] = own.measured_pct[kept]
            is_real[row, :count] = True
        return cls(np.log(days) - heat_shifts[:, None], release_pct, is_real)

    @property
    def unit_noises(self) -> Floats:
        """(kind, batch, point): the variance in g of an error of one point, and of one that grows with release."""
        variances = self.is_real / pct_per_logit(self.release_pct) ** 2
        return np.stack([variances, variances * self.release_pct**2])


@dataclass(frozen=True, eq=False)
class Linearised:
    """targets = readings @ m + by_columns @ the columns' effects + by_scatter @ the batch's scatter + noise."""

    shifts: Floats
    """(batch): beyond the expected ones, about which the line is drawn."""
    targets: Floats
    readings: Floats
    """(batch, point, grid)"""
    by_columns: Floats
    by_scatter: Floats
    precisions: Floats
    """(batch, point, point), of scatter and noise together."""

    @classmethod
    def about(
        cls, typical: Floats, expected: Floats, shifts: Floats, samples: Samples, scatter: Floats
    ) -> "Linearised":
        """For a typical curve on the grid, and the four variances of `scatter`."""
        readings = (
            reading_matrix(unshifted(samples.log_days, (expected + shifts)[:, None])) * samples.is_real[..., None]
        )
        by_shift = -(readings @ _smoothed_slope(typical)) * wetted_share(samples.log_days)
        by_columns = np.dstack([by_shift, _times(readings, column_basis())])
        by_scatter = np.dstack([by_shift, _times(readings, scatter_basis())])
        covariances = by_scatter * scatter_variances(scatter) @ by_scatter.swapaxes(1, 2)
        noises = np.tensordot(scatter[ASSAY:], samples.unit_noises, 1) + ~samples.is_real
        covariances += noises[..., None] * np.eye(noises.shape[1])
        targets = (to_logit(samples.release_pct) + by_shift * shifts[:, None]) * samples.is_real
        return cls(shifts, targets, readings, by_columns, by_scatter, np.linalg.inv(covariances))


def scatter_variances(scatter: Floats) -> Floats:
    """(..., 1 + basis curves), from the variances (..., kind) of `scatter`."""
    return np.asarray(scatter[..., [OWN_SHIFT, *[OWN_SHAPE] * scatter_basis().shape[1]]])


def _times(stacked: Floats, matrix: Floats) -> Floats:
    """As `@`, but in one product."""
    return np.asarray(stacked.reshape(-1, len(matrix)) @ matrix).reshape(*stacked.shape[:-1], -1)


def _smoothed_slope(line: Floats) -> Floats:
    rises = np.diff(np.maximum.accumulate(line)) / LOG_STEP
    return np.convolve(rises, [0.15, 0.35, 0.35, 0.15])[1:-1]


@dataclass(frozen=True, eq=False)
class Weights:
    """The posterior of the terms' weights for any m. They are standardised, and flattened from (term, response)."""

    sds: Floats
    """(term, response), of the prior. A weight for which it is 0 is left out."""
    covariance: Floats
    by_target: Floats
    by_typical: Floats
    """Their mean is by_target - by_typical @ m."""

    def unflattened(self, standardised: Floats) -> Floats:
        """(term, response, ...) in their own units, from (weight, ...)."""
        weights = np.zeros((self.sds.size, *standardised.shape[1:]), standardised.dtype)
        weights[self.sds.ravel() > 0] = (standardised.T * self.sds[self.sds > 0]).T
        return weights.reshape(*self.sds.shape, *standardised.shape[1:])


@dataclass(frozen=True, eq=False)
class Typical:
    """The posterior of m: a mixture of normal distributions, one for each candidate and size of deviation."""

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
    def given(cls, prior: Candidates, precision: Floats, information: Floats) -> "Typical":
        """For the log likelihood information @ m - m @ precision @ m / 2."""
        sds = p.lab_sd * p.close ** np.arange(3)
        size_chances = p.close_share ** np.arange(3)
        basis = laboratory_basis()
        strengths, vectors = np.linalg.eigh(basis.T @ precision @ basis)
        directions = basis @ vectors
        variances = 1 / (sds[:, None] ** -2 + strengths.clip(0))
        slopes = information - prior.logits @ precision
        pulls = slopes @ directions
        evidence = np.einsum("cg,cg->c", information + slopes, prior.logits) / 2 + variances @ pulls.T**2 / 2
        evidence += (np.log(variances / sds[:, None] ** 2).sum(axis=1) / 2 + np.log(size_chances))[:, None]
        chances = np.exp(evidence - evidence.max()) * prior.chances
        kept = chances.max(axis=0) > NEGLIGIBLE * chances.max()
        return cls(prior.logits[kept], chances[:, kept] / chances[:, kept].sum(), directions, pulls[kept], variances)

    def moments(self) -> tuple[Floats, Floats]:
        """The mean (grid) and covariance (grid, grid)."""
        size, candidate = np.nonzero(self.chances > NEGLIGIBLE * self.chances.max())
        chances = self.chances[size, candidate] / self.chances[size, candidate].sum()
        means = self._means(size, candidate)
        mean = chances @ means
        within = self.directions * (self.chances.sum(axis=1) @ self.variances) @ self.directions.T
        return mean, within + (means - mean).T * chances @ (means - mean)

    def draws(self, count: int, seed: int, widening: float) -> Floats:
        """(draw, grid)"""
        order = np.argsort(-self.candidates.sum(axis=1), kind="stable")
        place, size = np.divmod(evenly_picked(self.chances.T[order].ravel(), count), len(self.chances))
        # Scores on the basis itself, whose directions do not turn when the data change a little.
        basis = laboratory_basis()
        rotation = np.linalg.solve(basis.T @ basis, basis.T @ self.directions)
        scores = normal_scores("deviation", count, basis.shape[1], seed) @ rotation
        return np.asarray(
            self._means(size, order[place]) + widening * scores * np.sqrt(self.variances[size]) @ self.directions.T
        )

    def _means(self, size: Ints, candidate: Ints) -> Floats:
        return np.asarray(self.candidates[candidate] + self.variances[size] * self.pulls[candidate] @ self.directions.T)


@dataclass(frozen=True, eq=False)
class CurveFit:
    """The posterior, at the fitted variances."""

    effects: Effects
    scatter: Variances
    samples: Samples
    line: Linearised
    weights: Weights
    typical: Typical

    @classmethod
    def of(
        cls,
        samples: Samples,
        prior: Candidates,
        effects: Effects,
        scatter: Variances,
        expected_shifts: Floats,
        physics_terms: Floats,
    ) -> "CurveFit":
        """`physics_terms` (batch, term) act on the shift alone, with standard normal weights."""
        typical = prior.chances @ prior.logits
        shifts = np.zeros(len(expected_shifts))
        rounds = min(2 * len(shifts), int(p.rounds))
        while True:
            line = Linearised.about(typical, expected_shifts, shifts, samples, scatter.values)
            terms = np.hstack([effects.batch_terms[0], physics_terms])
            sds = np.zeros((terms.shape[1], len(PART_OF_RESPONSE)))
            sds[: -physics_terms.shape[1]] = np.sqrt(effects.term_variances[:, PART_OF_RESPONSE])
            sds[-physics_terms.shape[1] :, 0] = 1
            weights, precision, information = _without_weights(line, terms, sds)
            fit = cls(effects, scatter, samples, line, weights, Typical.given(prior, precision, information))
            rounds -= 1
            if not rounds:
                return fit
            typical, covariance = fit.typical.moments()
            effects, scatter, likeliest_shifts = fit._improved(terms, typical, covariance)
            shifts = shifts + 0.8 * (likeliest_shifts - shifts).clip(-MAX_STEP, MAX_STEP)

    def _improved(self, terms: Floats, typical: Floats, covariance: Floats) -> tuple[Effects, Variances, Floats]:
        """Likelier variances, and each batch's shift, given the mean and covariance of m."""
        line = self.line
        weights = self.weights
        means = weights.by_target - weights.by_typical @ typical
        variances = np.diag(weights.covariance) + (weights.by_typical @ covariance * weights.by_typical).sum(axis=1)
        by_part = np.zeros((2, weights.sds.size))
        by_part[:, weights.sds.ravel() > 0] = means**2, 1 - variances
        by_part = by_part.reshape(2, *weights.sds.shape) @ (PART_OF_RESPONSE[:, None] == np.arange(3))
        effects = self.effects.improved(*by_part[:, : len(self.effects.term_variances)])

        of_columns = terms @ weights.unflattened(means)
        residuals = line.targets - line.readings @ typical - np.einsum("bpr,br->bp", line.by_columns, of_columns)
        pulls = np.einsum("bpq,bq->bp", line.precisions, residuals)
        # How much of each residual is left once the shared parts have been fitted.
        freedom = line.precisions - line.precisions @ self._shared_covariances(terms, covariance) @ line.precisions
        own_pulls = np.einsum("bpk,bp->bk", line.by_scatter, pulls)
        own_squares = (own_pulls**2).sum(axis=0)
        own_counts = (freedom @ line.by_scatter * line.by_scatter).sum(axis=(0, 1))
        noises = self.samples.unit_noises
        squares = [own_squares[0], own_squares[1:].sum(), *(noises * pulls**2).sum(axis=(1, 2))]
        counts = [own_counts[0], own_counts[1:].sum(), *np.einsum("kbp,bpp->k", noises, freedom)]
        values = self.scatter.values
        scatter = self.scatter.improved(values * squares, values * counts)
        return effects, scatter, of_columns[:, 0] + values[OWN_SHIFT] * own_pulls[:, 0]

    def _shared_covariances(self, terms: Floats, covariance: Floats) -> Floats:
        """(batch, point, point): the posterior covariance of m plus the columns' effects."""
        line = self.line
        weights = self.weights
        count, responses = len(terms), weights.sds.shape[1]
        by_weight = weights.unflattened(weights.unflattened(weights.covariance).reshape(weights.sds.size, -1).T)
        halves = (terms @ by_weight.reshape(len(by_weight), -1)).reshape(count, responses, -1, responses)
        of_columns = np.einsum("brts,bt->brs", halves, terms)
        following = (terms @ weights.unflattened(weights.by_typical).reshape(len(by_weight), -1)).reshape(
            count, responses, -1
        )
        by_typical = line.readings - line.by_columns @ following
        return np.asarray(
            line.by_columns @ of_columns @ line.by_columns.swapaxes(1, 2)
            + _times(by_typical, covariance) @ by_typical.swapaxes(1, 2)
        )

    def shared_draws(self, count: int, seed: int, widening: float) -> tuple[Floats, Floats]:
        """Of m, (draw, grid), and of the weights, (term, response, draw)."""
        weights = self.weights
        typical = self.typical.draws(count, seed, widening)
        scores = normal_scores("weights", count, len(weights.covariance), seed)
        spread = widening * np.linalg.cholesky(weights.covariance) @ scores.T
        return typical, weights.unflattened(weights.by_target[:, None] - weights.by_typical @ typical.T + spread)

    def scatter_corrections(
        self, places: Ints, typical: Floats, of_columns: Floats, of_scatter: Floats, noise_scores: Floats
    ) -> Floats:
        """What turns draws (batch, draw, term) of some batches' scatter into draws given their points (Matheron's rule)."""
        line = self.line
        by_scatter = line.by_scatter[places]
        noise_sds = np.sqrt(np.tensordot(self.scatter.values[ASSAY:], self.samples.unit_noises[:, places], 1))
        drawn = typical @ line.readings[places].swapaxes(1, 2) + noise_scores * noise_sds[:, None]
        drawn += of_columns @ line.by_columns[places].swapaxes(1, 2) + of_scatter @ by_scatter.swapaxes(1, 2)
        gains = line.precisions[places] @ by_scatter * scatter_variances(self.scatter.values)
        return np.asarray((line.targets[places, None] - drawn) @ gains)


def _without_weights(line: Linearised, terms: Floats, sds: Floats) -> tuple[Weights, Floats, Floats]:
    """Integrate the weights out. What is left is a likelihood of m, as its precision and its information."""
    count, responses = len(terms), sds.shape[1]
    known = np.dstack([line.readings, line.targets])
    weighted = line.precisions @ known
    gram = known.reshape(-1, known.shape[2]).T @ weighted.reshape(-1, known.shape[2])

    per_batch = line.by_columns.swapaxes(1, 2) @ line.precisions @ line.by_columns
    products = (terms[:, :, None] * terms[:, None, :]).reshape(count, -1).T @ per_batch.reshape(count, -1)
    precision = products.reshape(len(sds), len(sds), responses, responses).swapaxes(1, 2).reshape(sds.size, -1)
    cross = (terms.T @ (line.by_columns.swapaxes(1, 2) @ weighted).reshape(count, -1)).reshape(sds.size, -1)

    used = np.flatnonzero(sds)
    scales = sds.ravel()[used, None]
    covariance = np.linalg.inv(np.eye(len(used)) + scales * precision[used][:, used] * scales.T)
    cross = scales * cross[used]
    means = covariance @ cross
    gram -= cross.T @ means
    return Weights(sds, covariance, means[:, -1], means[:, :-1]), gram[:-1, :-1], gram[:-1, -1]
