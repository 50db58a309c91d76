"""A Gaussian process on a table's columns, for one response or several.

response = a line in each column + a parabola in each number + a rough surface on all the settings

It is held as a linear model on those terms, so the work grows in line with the batches. How much each column and each
kind of term matters is fitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints, squared_distances
from depotlab.core.columns import Role
from depotlab.model.default import priors
from depotlab.model.default.features import Columns, NumberScale, Scale
from depotlab.model.default.random_numbers import normal_scores
from depotlab.model.default.variances import Variances

ROUNDS = 8
"""Of Newton steps in the variances. A fixed number keeps a fit a smooth function of its data."""
MAX_LANDMARKS = 64
MAX_SURFACE_TERMS = 20
LINE, PARABOLA, SURFACE = range(3)


@dataclass(frozen=True)
class Curvature:
    """What is expected of the parabolas and of the surface, as shares of the lines' variance."""

    parabola_share: float
    surface_share: float


@dataclass(frozen=True, eq=False)
class Surface:
    """An exponential kernel, by its leading principal components among some batches (Nyström's method)."""

    stretches: Floats
    """Of each input: the more a column matters, the further apart it puts two recipes."""
    landmarks: Floats
    mean_kernel: Floats
    projection: Floats

    @classmethod
    def of(cls, landmarks: Floats, stretches: Floats, count: int) -> "Surface":
        """With `count` terms."""
        stretched = landmarks * stretches
        kernel = _kernel(stretched, stretched)
        mean_kernel = kernel.mean(axis=0)
        variances, vectors = np.linalg.eigh(kernel - mean_kernel - mean_kernel[:, None] + mean_kernel.mean())
        vectors = vectors[:, ::-1][:, :count]
        # Any rotation of the terms is the same surface. The one nearest to fixed axes keeps the draws steady.
        left, _, right = np.linalg.svd(vectors.T @ normal_scores("surface", 2 * len(vectors), count, 0)[::2])
        projection = vectors / np.sqrt(variances[::-1][:count].clip(0) + 1e-6) @ left @ right
        return cls(stretches, stretched, mean_kernel, projection)

    def terms(self, inputs: Floats) -> tuple[Floats, Floats]:
        """(row, term), and the share of the surface's variance in each row that they leave out."""
        kernel = _kernel(inputs * self.stretches, self.landmarks)
        row_means = kernel.mean(axis=1, keepdims=True)
        terms = (kernel - row_means - self.mean_kernel + self.mean_kernel.mean()) @ self.projection
        return terms, np.maximum(1 - 2 * row_means[:, 0] + self.mean_kernel.mean() - (terms**2).sum(axis=1), 0)


def _kernel(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.exp(-np.sqrt(squared_distances(first, second))))


@dataclass(frozen=True, eq=False)
class Effects:
    """The terms of the regression, and the variances of their weights."""

    line_variances: Floats
    """What is expected of one column's line, for each part of the response."""
    scales: Sequence[Scale]
    """Of every column that some batch has, whether or not it varies."""
    batch_inputs: Floats
    column_of_input: Ints
    """Among the columns that vary."""
    is_curved: Bools
    """For each input: it has three values or more."""
    is_in_surface: Bools
    """For each input. One recipe under two conditions is one point of the surface."""
    relevance: Variances
    """(part, group), flattened. The groups are each column's line, each column's parabola, and the surface."""

    @classmethod
    def before_data(
        cls, batches: Columns, scales: Sequence[Scale], line_sds: Sequence[float], curvature: Curvature
    ) -> "Effects":
        """For the measured batches."""
        varying = [scale for scale in scales if scale.varies]
        blocks = [scale.inputs(batches.column(scale.name)) for scale in varying]
        inputs = np.hstack([np.empty((len(batches), 0)), *blocks])
        column_of_input = np.repeat(np.arange(len(varying)), [block.shape[1] for block in blocks]).astype(int)
        is_number = np.array([isinstance(scale, NumberScale) for scale in varying], bool)
        has_inner_value = ((inputs > inputs.min(axis=0)) & (inputs < inputs.max(axis=0))).any(axis=0)
        roles = np.array([batches.roles[batches.names.index(scale.name)] for scale in varying], str)
        return cls(
            line_variances=np.square(line_sds),
            scales=scales,
            batch_inputs=inputs,
            column_of_input=column_of_input,
            is_curved=is_number[column_of_input] & has_inner_value,
            is_in_surface=(roles != Role.CONDITION)[column_of_input],
            relevance=_expected_relevance([scale.name for scale in varying], np.square(line_sds), curvature),
        )

    @cached_property
    def varying(self) -> list[Scale]:
        """The columns in which the batches differ."""
        return [scale for scale in self.scales if scale.varies]

    def inputs_of(self, recipes: Columns) -> Floats:
        """(recipe, input)"""
        blocks = [scale.inputs(recipes.column(scale.name)) for scale in self.varying]
        return np.hstack([np.empty((len(recipes), 0)), *blocks])

    def terms_of(self, inputs: Floats) -> tuple[Floats, Floats]:
        """(recipe, term), and the share of the surface's variance that they leave out."""
        mean_squares = (self.batch_inputs[:, self.is_curved] ** 2).mean(axis=0)
        surface_terms, left_out = self._surface.terms(inputs)
        return np.hstack([inputs, inputs[:, self.is_curved] ** 2 - mean_squares, surface_terms]), left_out

    @cached_property
    def batch_terms(self) -> tuple[Floats, Floats]:
        """`terms_of` the measured batches."""
        return self.terms_of(self.batch_inputs)

    @property
    def term_variances(self) -> Floats:
        """(term, part)"""
        return np.asarray(self._by_group.T[self._group_of_term])

    def untried_squares(self, recipes: Columns, but: Sequence[str] = ()) -> Floats:
        """For each recipe, summed over its changes that no batch has made."""
        squares = np.zeros(len(recipes))
        for scale in self.scales:
            if scale.name not in but:
                squares += _weight(scale.name) * scale.untried(recipes.column(scale.name))
        return squares

    def surface_variances(self, left_out: Floats) -> Floats:
        """(recipe, part): of the surface that has no term. What the batches left out is in their scatter already."""
        return np.outer(np.maximum(left_out - self.batch_terms[1].mean(), 0), self._by_group[:, -1])

    def improved(self, squares: Floats, counts: Floats) -> "Effects":
        """One step towards the likeliest relevance. Both arguments are (term, part), as `Variances.improved` says."""
        is_in_group = self._group_of_term[:, None] == np.arange(self._by_group.shape[1])
        relevance = self.relevance.improved((squares.T @ is_in_group).ravel(), (counts.T @ is_in_group).ravel())
        return replace(self, relevance=relevance)

    @property
    def _by_group(self) -> Floats:
        return self.relevance.values.reshape(len(self.line_variances), -1)

    @cached_property
    def _group_of_term(self) -> Ints:
        count = len(self.varying)
        surface = np.full(self._surface.projection.shape[1], 2 * count)
        return np.concatenate([self.column_of_input, count + self.column_of_input[self.is_curved], surface])

    @cached_property
    def _surface(self) -> Surface:
        count = len(self.varying)
        relative = (self._by_group / self.line_variances[:, None]).sum(axis=0)
        by_column = relative[:count] + relative[count:-1]
        shares = by_column[self.column_of_input] * self.is_in_surface
        stretches = np.sqrt(shares / max(shares.sum(), 1e-12)) / priors.SURFACE_REACH
        rows = np.unique(np.linspace(0, len(self.batch_inputs) - 1, MAX_LANDMARKS).round().astype(int))
        terms = min(len(rows) - 1, MAX_SURFACE_TERMS) if self.is_in_surface.any() else 0
        return Surface.of(self.batch_inputs[rows], stretches, terms)


def _weight(name: str) -> float:
    return priors.NEW_DRUG_WEIGHT if name == "drug" else 1


def _expected_relevance(names: Sequence[str], line_variances: Floats, curvature: Curvature) -> Variances:
    """A column that matters in one way is likely to matter in the others."""
    count = len(names)
    kind = np.repeat([LINE, PARABOLA, SURFACE], [count, count, 1])
    column = np.r_[np.arange(count), np.arange(count), -1]
    # The more columns there are, the less each is expected to do.
    lines = np.array([_weight(name) for name in names]) / np.sqrt(max(count, 1))
    shares = np.r_[lines, curvature.parabola_share * lines, curvature.surface_share * np.sqrt(count)]

    is_same_column = (column[:, None] == column) & (kind != SURFACE)
    is_same_curvature = (kind[:, None] == kind) & (kind != LINE)
    in_all_parts = priors.EFFECTS_LOG_SD**2 + priors.COLUMN_LOG_SD**2 * is_same_column
    in_all_parts += priors.CURVATURE_LOG_SD**2 * is_same_curvature
    in_one_part = priors.PART_LOG_SD**2 * (is_same_column + np.diag(kind != LINE) / 3)
    parts = len(line_variances)
    covariance = np.kron(np.ones((parts, parts)), in_all_parts)
    if parts > 1:
        covariance += np.kron(np.eye(parts), in_one_part)
    return Variances.before_data(np.outer(line_variances, shares).ravel(), covariance)
