"""Other curves that the points allow, for a band around whatever is computed from a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.kinetics.solver import Points, Solver

COUNT = 100


@dataclass(frozen=True, eq=False)
class Candidate:
    """One law, fitted to the curve."""

    solver: Solver
    free: Floats
    rmse_pct: float
    delta_aicc: float


def resampled(candidates: Sequence[Candidate], days: Floats, grid_days: Floats) -> Floats:
    """(line, grid): the first law's curve, then refits to simulated points at `days`, each law by its Akaike weight.

    Drawn parameters would leave the valley of good fits where some are not identified; refitted ones stay in it.
    """
    rng = np.random.default_rng(0)
    best = candidates[0]
    weights = np.exp(-np.array([candidate.delta_aicc for candidate in candidates]) / 2)
    # Rounding the running total makes the counts add up.
    counts = np.diff(np.round(COUNT * weights.cumsum() / weights.sum()), prepend=0).astype(int)
    lines = [best.solver.law.at(grid_days, best.solver.values(best.free))]
    for candidate, count in zip(candidates, counts.tolist(), strict=True):
        if count:
            lines.append(candidate.solver.law.at(grid_days, _refitted(candidate, days, count, rng)))
    return np.maximum.accumulate(np.nan_to_num(np.vstack(lines)), axis=1)


def _refitted(candidate: Candidate, days: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(refit, parameter). The scatter is drawn too, as a few points leave it in doubt."""
    solver = candidate.solver
    values = solver.values(candidate.free)
    freedom = len(days) - len(values)
    sd_pct = candidate.rmse_pct * np.sqrt(len(days) / rng.chisquare(freedom, (count, 1)))
    simulated_pct = solver.law.at(days, values) + sd_pct * rng.normal(size=(count, len(days)))
    points = Points(np.tile(days, (count, 1)), simulated_pct)
    return solver.values(solver.solve(points, np.tile(values, (1, count, 1))))
