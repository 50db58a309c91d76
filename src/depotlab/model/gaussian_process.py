"""Regression for a few dozen rows that learns which inputs matter.

Each response is a Gaussian process: a straight line and a curvature for every input, a smooth surface over all of
them, and noise. The variance of each part is found by MacKay's fixed-point rule (Neural Computation 4:415, 1992)
under a heavy-tailed prior, so that inputs which explain nothing fade away.
"""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats

# Large beside a standardised response, so that its mean is free.
MEAN_VARIANCE = 30.0


@dataclass(frozen=True)
class Hyperprior:
    """Each part's expected variance, as a multiple of the response's, and how many rows that opinion is worth."""

    straight: float = 2.0
    """Shared among the inputs, as is `curved`."""
    curved: float = 0.06
    surface: float = 1.0
    noise: float = 0.08
    input_rows: float = 3.0
    surface_rows: float = 0.3
    noise_rows: float = 0.7
    response_sd_rows: float = 3.0
    surface_reach: float = 1.2
    """In standard deviations of the inputs that matter."""
    rounds: int = 4


@dataclass(frozen=True, eq=False)
class Problem:
    """What is to be learned."""

    inputs: Floats
    """(row, input), centred, with a standard deviation of at most 1."""
    responses: Floats
    """(response, row)"""
    expected_sd: float
    """Of a response, before the rows are seen."""
    known_variances: Floats
    """(response, row): the doubt in each value, beyond the noise that is learned."""
    line_weights: Floats
    """For each input, how much of a line and a curvature is expected."""
    surface_weights: Floats
    """For each input, whether it shapes the surface."""
    pooling: Floats
    """(response, response): how much each one's evidence counts for the other's variances."""
    fixed_inputs: Floats
    """(row, input): further inputs, whose slopes are standard normal in the response's own unit."""


@dataclass(frozen=True, eq=False)
class Variances:
    """Of the parts of standardised responses."""

    terms: Floats
    """(response, term): the lines, then the curvatures."""
    surface: Floats
    noise: Floats


@dataclass(frozen=True, eq=False)
class Estimate:
    """Each is (row, response). The variance is that of a new measurement."""

    mean: Floats
    variance: Floats


class GaussianProcess:
    """Fitted when it is built."""

    def __init__(self, problem: Problem, hyperprior: Hyperprior) -> None:
        self._problem = problem
        self._hyperprior = hyperprior
        self._centre, self._scale = _centre_and_scale(problem, hyperprior.response_sd_rows)
        self._standardised = (problem.responses - self._centre) / self._scale
        self._has_curvature = (np.diff(np.sort(problem.inputs, axis=0), axis=0) > 0).sum(axis=0) > 1
        self._terms = self._terms_of(problem.inputs)
        self._expected = self._expected_variances()

        # Inputs that vary little start on a par with the others, so that a plain effect is not missed.
        spreads = np.maximum(problem.inputs.var(axis=0), 0.01)
        start = self._expected.terms / np.append(spreads, np.ones_like(spreads))
        self._solve(Variances(start, self._expected.surface, self._expected.noise))
        for _ in range(hyperprior.rounds if problem.inputs.shape[0] > 1 else 0):
            self._solve(self._updated_variances())

    def predict(self, inputs: Floats) -> Estimate:
        """For new rows (row, input). The fixed inputs are left out: see `fixed_slopes`."""
        terms = self._terms_of(inputs)
        surface = self._surface_between(inputs, self._problem.inputs)
        covariance = self._covariance(terms, surface)
        mean = (covariance @ self._weights[..., None])[..., 0]
        unconditioned = self._variances.terms @ (terms**2).T + MEAN_VARIANCE
        unconditioned += (self._variances.surface + self._variances.noise)[:, None]
        explained = np.einsum("rij,rij->ri", covariance @ self._precision, covariance)
        variance = np.maximum(unconditioned - explained, 0)
        return Estimate((self._centre + self._scale * mean).T, (self._scale**2 * variance).T)

    def left_out_variance(self) -> Floats:
        """For each response, the mean squared miss of a row that is predicted from the others."""
        misses = self._scale * self._weights / np.einsum("rii->ri", self._precision)
        return np.asarray(np.average(misses**2, axis=1, weights=_row_weights(self._problem) ** 2))

    def fixed_slopes(self) -> tuple[Floats, Floats]:
        """The mean and the covariance of the first response's slopes by the fixed inputs."""
        inputs = self._problem.fixed_inputs / self._scale[0]
        return inputs.T @ self._weights[0], np.eye(inputs.shape[1]) - inputs.T @ self._precision[0] @ inputs

    def _terms_of(self, inputs: Floats) -> Floats:
        # The square of a standard normal input has a mean of 1 and a variance of 2.
        curvatures = (np.minimum(inputs**2, 4) - 1) / np.sqrt(2)
        return np.hstack([inputs, curvatures * self._has_curvature])

    def _expected_variances(self) -> Variances:
        hyperprior = self._hyperprior
        count = len(self._problem.responses)
        shares = self._problem.line_weights / max(len(self._problem.line_weights), 1)
        terms = np.append(hyperprior.straight * shares, hyperprior.curved * shares)
        return Variances(
            np.tile(terms, (count, 1)), np.full(count, hyperprior.surface), np.full(count, hyperprior.noise)
        )

    def _surface_between(self, first: Floats, second: Floats) -> Floats:
        """The exponential kernel, over distances in which each input counts as much as it matters."""
        scales = np.sqrt(self._relevance)
        distances = np.sqrt(squared_distances(first * scales, second * scales))
        return np.asarray(np.exp(-distances / self._hyperprior.surface_reach))

    def _covariance(self, terms: Floats, surface: Floats) -> Floats:
        """(response, row, training row)"""
        covariance = (terms * self._variances.terms[:, None]) @ self._terms.T
        covariance += self._variances.surface[:, None, None] * surface
        covariance += MEAN_VARIANCE
        return np.asarray(covariance)

    def _solve(self, variances: Variances) -> None:
        problem = self._problem
        self._variances = variances
        straight, curved = np.split(variances.terms.mean(axis=0), 2)
        # An input with no line of its own takes the usual relevance.
        usual = self._hyperprior.straight / max(len(straight), 1)
        relevance = np.where(problem.line_weights > 0, straight + curved, usual) * problem.surface_weights
        self._relevance = relevance / max(relevance.sum(), 1e-12)
        self._surface = self._surface_between(problem.inputs, problem.inputs)

        covariance = self._covariance(self._terms, self._surface)
        covariance += problem.fixed_inputs @ problem.fixed_inputs.T / self._scale[..., None] ** 2
        diagonal = np.arange(len(problem.inputs))
        covariance[:, diagonal, diagonal] += variances.noise[:, None] + problem.known_variances / self._scale**2
        self._precision = np.linalg.inv(covariance)
        self._weights = (self._precision @ self._standardised[..., None])[..., 0]

    def _updated_variances(self) -> Variances:
        """Each part's sum of squares over the number of its parameters that the rows pin down."""
        now = self._variances
        expected = self._expected
        hyperprior = self._hyperprior
        weights = self._weights
        precision = self._precision
        pooling = self._problem.pooling

        def updated(variance: Floats, fit: Floats, trace: Floats, opinion: Floats, opinion_rows: float) -> Floats:
            squares = pooling @ (variance**2 * fit)
            pinned_down = pooling @ (variance * trace)
            return np.asarray((opinion_rows * opinion + squares) / (opinion_rows + pinned_down))

        term_fit = (weights @ self._terms) ** 2
        term_trace = ((precision @ self._terms) * self._terms).sum(axis=1)
        surface_fit = ((weights @ self._surface) * weights).sum(axis=1)
        surface_trace = precision.reshape(len(precision), -1) @ self._surface.ravel()
        noise_fit = (weights**2).sum(axis=1)
        noise_trace = np.einsum("rii->r", precision)
        return Variances(
            updated(now.terms, term_fit, term_trace, expected.terms, hyperprior.input_rows),
            updated(now.surface, surface_fit, surface_trace, expected.surface, hyperprior.surface_rows),
            updated(now.noise, noise_fit, noise_trace, expected.noise, hyperprior.noise_rows),
        )


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Between each row of one table and each of another."""
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.maximum(squares, 0))


def _row_weights(problem: Problem) -> Floats:
    """Doubtful values count for less."""
    return np.asarray(1 / (1 + problem.known_variances / problem.expected_sd**2))


def _centre_and_scale(problem: Problem, opinion_rows: float) -> tuple[Floats, Floats]:
    """(response, 1) each. A few rows lean on the expected deviation."""
    weights = _row_weights(problem)
    rows = weights.sum(axis=1, keepdims=True)
    centre = (weights * problem.responses).sum(axis=1, keepdims=True) / rows
    squares = (weights * (problem.responses - centre) ** 2).sum(axis=1, keepdims=True)
    variance = (squares + opinion_rows * problem.expected_sd**2) / (np.maximum(rows - 1, 0) + opinion_rows)
    return centre, np.sqrt(variance)
