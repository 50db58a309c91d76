"""Variances that are fitted by marginal likelihood, under a log-normal prior."""

from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Variances:
    """Several variances whose logs are jointly normal, so that related ones share their evidence."""

    expected: Floats
    prior_covariance: Floats
    """Of their logs."""
    log_ratios: Floats
    """Of each to what was expected."""
    covariance: Floats
    """Of their logs, given the data (Laplace's approximation)."""

    @classmethod
    def before_data(cls, expected: Floats, prior_covariance: Floats) -> "Variances":
        """The prior."""
        return cls(expected, prior_covariance, np.zeros(len(expected)), prior_covariance)

    @property
    def values(self) -> Floats:
        """The likeliest."""
        return np.asarray(self.expected * np.exp(self.log_ratios))

    def improved(self, squares: Floats, counts: Floats) -> "Variances":
        """One Newton step. The marginal likelihood's slope in each log variance is (squares - counts) / 2.

        `squares` sums the squared posterior means of the standardised terms that have that variance, and `counts` is
        how many of those terms the data determine (MacKay, Neural Computation 4:415, 1992).
        """
        slopes = (squares - counts) / 2
        curvatures = np.maximum(squares + counts, 0) / 4
        covariance = np.linalg.solve(np.eye(len(slopes)) + self.prior_covariance * curvatures, self.prior_covariance)
        return replace(self, log_ratios=covariance @ (slopes + curvatures * self.log_ratios), covariance=covariance)

    def drawn_sds(self, scores: Floats) -> Floats:
        """(draw, variance), from standard normal scores of that shape. Few data leave a variance itself uncertain."""
        return np.asarray(np.sqrt(self.values * np.exp(scores * np.sqrt(np.diag(self.covariance)))))
