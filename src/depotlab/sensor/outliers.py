"""Whether a new spectrum is like the training ones: Hotelling's T² and the Q residual of a PCA."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.folds import group_folds, splits_of
from depotlab.sensor.preprocessing import Samples, snv

MAX_COMPONENTS = 10
EXPLAINED = 0.99
FOLDS = 5
LEVEL = 0.99
MARGIN = 1.3


def _parts(samples: Samples) -> Floats:
    """The spectrum's shape, then its level and size, which the shape hides, and the process values."""
    spectra = samples.spectra
    return np.column_stack([snv(spectra), spectra.mean(axis=1), spectra.std(axis=1), samples.process])


@dataclass(frozen=True, eq=False)
class Screen:
    """`limits` are for T² and Q, from runs that the PCA had not seen."""

    centre: Floats
    scale: Floats
    loadings: Floats
    variances: Floats
    limits: Floats

    @classmethod
    def fit(cls, samples: Samples, groups: Ints, seed: int) -> "Screen":
        """Limits from the training rows' own distances would flag nearly every new run."""
        values = _parts(samples)
        points = samples.spectra.shape[1]
        splits = splits_of(group_folds(groups, FOLDS, seed))
        distances = np.vstack(
            [cls._fit(values[rows], points, np.ones(2))._distances(values[hidden]) for rows, hidden in splits]
        )
        return cls._fit(values, points, np.maximum(MARGIN * np.quantile(distances, LEVEL, axis=0), 1e-9))

    @classmethod
    def _fit(cls, values: Floats, points: int, limits: Floats) -> "Screen":
        centre = values.mean(axis=0)
        variance = values.var(axis=0)
        # A setting that hardly moved in a fold must not make another fold's run look infinitely far away.
        others = np.maximum(variance[points:], (0.01 * centre[points:]) ** 2) * max(values.shape[1] - points, 8)
        scale = np.maximum(np.r_[np.full(points, variance[:points].sum()), others], 1e-300) ** -0.5
        scaled = (values - centre) * scale
        squares, scores = (item[..., ::-1] for item in np.linalg.eigh(scaled @ scaled.T))
        count = min(1 + int(np.searchsorted(squares.cumsum(), EXPLAINED * squares.sum())), MAX_COMPONENTS)
        squares = np.maximum(squares[:count], 1e-300)
        return cls(centre, scale, scaled.T @ scores[:, :count] / np.sqrt(squares), squares / len(values), limits)

    def ratios(self, samples: Samples) -> Floats:
        """(row, 2): T² and Q as multiples of their limits."""
        return self._distances(_parts(samples)) / self.limits

    def _distances(self, values: Floats) -> Floats:
        scaled = ((values - self.centre) * self.scale).clip(-1e100, 1e100)
        scores = scaled @ self.loadings
        return np.column_stack(
            [(scores**2 / self.variances).sum(axis=1), ((scaled - scores @ self.loadings.T) ** 2).sum(axis=1)]
        )
