"""The batches' points, and the model of them as a straight line in each batch's shift."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Bools, Floats
from depotlab.model.default.grid import LOG_STEP, pct_per_logit, reading_matrix, to_logit
from depotlab.model.default.kernels import BROAD_CURVES, DETAIL_CURVES, effect_basis, scatter_basis
from depotlab.model.default.physics import unshifted, wetted_share
from depotlab.model.default.points import Points

MAX_POINTS = 14
OWN_SHIFT, OWN_SHAPE, OWN_DETAIL, ASSAY, ASSAY_SHARE = range(5)
"""The kinds of scatter, as in `Parameters.scatter_sds`."""
KIND_OF_SCATTER_TERM = np.repeat([OWN_SHIFT, OWN_SHAPE, OWN_DETAIL], [1, BROAD_CURVES, DETAIL_CURVES])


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
        """For a typical curve on the grid, and the variance of each kind of `scatter`."""
        readings = (
            reading_matrix(unshifted(samples.log_days, (expected + shifts)[:, None])) * samples.is_real[..., None]
        )
        by_shift = -(readings @ _slope(typical)) * wetted_share(samples.log_days)
        by_columns = np.dstack([by_shift, stacked_product(readings, effect_basis())])
        by_scatter = np.dstack([by_shift, stacked_product(readings, scatter_basis())])
        covariances = by_scatter * by_scatter_term(scatter) @ by_scatter.swapaxes(1, 2)
        noises = np.tensordot(scatter[ASSAY:], samples.unit_noises, 1) + ~samples.is_real
        covariances += noises[..., None] * np.eye(noises.shape[1])
        targets = (to_logit(samples.release_pct) + by_shift * shifts[:, None]) * samples.is_real
        return cls(shifts, targets, readings, by_columns, by_scatter, np.linalg.inv(covariances))


def by_scatter_term(by_kind: Floats) -> Floats:
    """(..., term): for the shift and each basis curve, from (..., kind)."""
    return np.asarray(by_kind[..., KIND_OF_SCATTER_TERM])


def stacked_product(stacked: Floats, matrix: Floats) -> Floats:
    """As `@`, but in one product, which is quicker."""
    return np.asarray(stacked.reshape(-1, len(matrix)) @ matrix).reshape(*stacked.shape[:-1], -1)


def _slope(line: Floats) -> Floats:
    rises = np.diff(np.maximum.accumulate(line)) / LOG_STEP
    return np.convolve(rises, [0.5, 0.5])
