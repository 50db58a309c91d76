"""The Adam optimiser, for networks that are small enough to train in NumPy."""

from collections.abc import Sequence

import numpy as np

from depotlab.core.arrays import Floats

WARM_UP_STEPS = 50


class Adam:
    """Moves `weights` in place. The rate warms up, which stands in for bias correction, then falls to nothing."""

    def __init__(self, weights: Sequence[Floats], rate: float, steps: int, decays: Sequence[float]) -> None:
        self._weights = weights
        self._rate = rate
        self._steps = steps
        self._decays = decays
        self._done = 0
        self._means = [np.zeros_like(weight) for weight in weights]
        self._squares = [np.zeros_like(weight) for weight in weights]

    def step(self, gradients: Sequence[Floats]) -> None:
        """Take one step, with decoupled weight decay."""
        rate = self._rate * min((self._done + 1) / WARM_UP_STEPS, 1 - self._done / self._steps)
        self._done += 1
        parts = zip(self._weights, gradients, self._means, self._squares, self._decays, strict=True)
        for weight, gradient, mean, square, decay in parts:
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight *= 1 - rate * decay
            weight -= rate * mean / (np.sqrt(square) + 1e-6)
