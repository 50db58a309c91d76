"""Bounded least squares for many small problems at once: Levenberg-Marquardt on arrays."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.kinetics.law import Law

STEP = 1e-6
TOLERANCE = 1e-7
# Every start gets a short run, and only each curve's best goes on.
SCOUTING_STEPS = 20
STEPS = 120
MAX_LOG_MOVE = 1.5


@dataclass(frozen=True, eq=False)
class Points:
    """Curves padded to one length, (curve, point). Padding is 0% at time 0, which every law fits exactly."""

    days: Floats
    pct: Floats

    def take(self, rows: Ints) -> "Points":
        """Some of the curves."""
        return Points(self.days[rows], self.pct[rows])


class Solver:
    """Works on `free` values: the logs of the parameters that are positive, and the others as they are."""

    def __init__(self, law: Law) -> None:
        self.law = law
        self.logged = np.array([parameter.low > 0 for parameter in law.parameters])
        self.low = self.free(np.array([parameter.low for parameter in law.parameters], float))
        self.high = self.free(np.array([parameter.high for parameter in law.parameters], float))

    def free(self, values: Floats) -> Floats:
        """From parameters (..., parameter)."""
        return np.where(self.logged, np.log(np.maximum(values, 1e-300)), values)

    def values(self, free: Floats) -> Floats:
        """To parameters, within their bounds."""
        free = free.clip(self.low, self.high)
        return np.where(self.logged, np.exp(np.minimum(free, 700)), free)

    def solve(self, points: Points, starts: Floats) -> Floats:
        """The best free values for each curve, from `starts` (start, curve, parameter)."""
        start_count, curve_count, _ = starts.shape
        curves = np.arange(curve_count)
        free = self.free(starts).clip(self.low, self.high).reshape(start_count * curve_count, -1)
        if start_count > 1:
            free, squares = self._descend(points.take(np.tile(curves, start_count)), free, SCOUTING_STEPS)
            best_start = squares.reshape(start_count, curve_count).argmin(axis=0)
            free = free[best_start * curve_count + curves]
        free, _ = self._descend(points, free, STEPS)
        return self.free(self.law.in_order(self.values(free)))

    def residuals(self, points: Points, free: Floats) -> Floats:
        """Fitted less measured, (..., curve, point). Where the law gives no number, the miss is the worst possible."""
        return np.nan_to_num(self.law.at(points.days, self.values(free)) - points.pct, nan=1e3)

    def slopes(self, points: Points, free: Floats, residuals: Floats) -> Floats:
        """(curve, parameter, point), by steps that stay within the bounds."""
        steps = np.where(free + STEP > self.high, -STEP, STEP)
        moved = free + np.eye(free.shape[1])[:, None] * steps
        return np.asarray((self.residuals(points, moved) - residuals).transpose(1, 0, 2) / steps[..., None])

    def _descend(self, points: Points, free: Floats, steps: int) -> tuple[Floats, Floats]:
        """The free values after some steps, and each curve's sum of squares."""
        residuals = self.residuals(points, free)
        free = free.copy()
        squares = (residuals**2).sum(axis=1)
        damping = np.full(len(free), 0.01)
        active = np.arange(len(free))
        for _ in range(steps):
            active_points = points.take(active)
            trial = self._step(active_points, free[active], residuals[active], damping[active])
            trial_residuals = self.residuals(active_points, trial)
            gain = squares[active] - (trial_residuals**2).sum(axis=1)

            is_better = gain > 0
            improved = active[is_better]
            free[improved] = trial[is_better]
            residuals[improved] = trial_residuals[is_better]
            squares[improved] -= gain[is_better]
            damping[active] = np.maximum(damping[active] * np.where(is_better, 0.25, 6), 1e-9)

            is_changing = np.abs(gain) > TOLERANCE * squares[active] + 1e-14
            active = active[is_changing & (damping[active] < 1e6)]
            if not len(active):
                break
        return free, squares

    def _step(self, points: Points, free: Floats, residuals: Floats, damping: Floats) -> Floats:
        """Where one damped Gauss-Newton step leads, within the bounds."""
        slopes = self.slopes(points, free, residuals)
        gradient = (slopes @ residuals[..., None])[..., 0]
        # A parameter that presses against its bound stays there for this step.
        is_pressing = ((free <= self.low) & (gradient > 0)) | ((free >= self.high) & (gradient < 0))
        slopes[is_pressing] = 0
        gradient[is_pressing] = 0
        curvature = slopes @ slopes.transpose(0, 2, 1)
        scale = curvature.diagonal(axis1=1, axis2=2) + 1e-3 * self.logged + 1e-12
        system = curvature + (damping[:, None] * scale)[..., None] * np.eye(free.shape[1])
        move = np.linalg.solve(system, -gradient[..., None])[..., 0]
        move = np.where(self.logged, move.clip(-MAX_LOG_MOVE, MAX_LOG_MOVE), move)
        return np.asarray((free + move).clip(self.low, self.high))
