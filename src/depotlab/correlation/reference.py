"""The body's response to 1 mg, fitted to an intravenous or immediate-release reference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.correlation.arms import Arm
from depotlab.plasma import UnitResponse

MAX_PHASES = 3
# Errors are taken as proportional to the level, down to this share of the peak.
FLOOR_SHARE = 0.05
# A closer fit than this is no evidence for a further phase.
ASSAY_CV = 0.002


@dataclass(frozen=True)
class _Shape:
    """A number of phases of disposition, after instant input or first-order absorption, which may start late."""

    phases: int
    is_absorbed: bool
    has_lag: bool = False

    @property
    def parameters(self) -> int:
        return 2 * self.phases + self.is_absorbed + self.has_lag


@dataclass(frozen=True)
class ReferenceFit:
    """The response, and its RMS miss as a share of the level."""

    response: UnitResponse
    miss: float
    aicc: float


def fit_reference(arms: Sequence[Arm]) -> ReferenceFit:
    """Sums of exponentials are fitted to the levels per mg of all `arms`, and AICc chooses among them."""
    days = np.concatenate([arm.time_days for arm in arms])
    levels = np.concatenate([arm.ng_per_ml / arm.dose_mg for arm in arms])
    rises = any(arm.ng_per_ml.argmax() > 0 for arm in arms)
    # An injection whose second sample is the higher by chance is still an injection, so both kinds compete.
    kinds = [(False, False), (True, False), (True, True)] if rises else [(False, False)]
    shapes = [_Shape(phases, *kind) for phases in range(1, MAX_PHASES + 1) for kind in kinds]
    affordable = [shape for shape in shapes if shape.parameters < len(days) - 1 or shape == _Shape(1, rises)]
    return min((_fit(shape, days, levels) for shape in affordable), key=lambda fit: fit.aicc)


def _fit(shape: _Shape, days: Floats, levels: Floats) -> ReferenceFit:
    """The rates are searched for. Given them, the weights are a linear problem."""
    from scipy.optimize import least_squares, nnls

    scale = levels + FLOOR_SHARE * levels.max()
    peak_day = days[levels.argmax()]

    def solved(guess: Floats) -> tuple[UnitResponse | None, Floats]:
        rates = np.exp(guess[: shape.phases])
        lag_days = guess[-1] * peak_day if shape.has_lag else 0.0
        since = np.maximum(days - lag_days, 0)[:, None]
        phases = np.exp(-rates * since)
        if shape.is_absorbed:
            # Absorption is the quickest step, which keeps the response above 0.
            absorption_rate = rates.max() * (1 + np.exp(guess[shape.phases]))
            phases -= np.exp(-absorption_rate * since)
        weights = nnls(phases / scale[:, None], levels / scale)[0]
        misses = (phases @ weights - levels) / scale
        if not weights.any():
            return None, misses
        if shape.is_absorbed:
            rates = np.append(rates, absorption_rate)
            weights = np.append(weights, -weights.sum())
        is_used = weights != 0
        return UnitResponse(tuple(rates[is_used].tolist()), tuple(weights[is_used].tolist()), float(lag_days)), misses

    # Slower or quicker phases than these cannot be seen in the samples, and would be free to hold any area.
    lower = [np.log(0.2 / days.max())] * shape.phases
    upper = [np.log(3 / days.min())] * shape.phases
    start = (
        np.log(np.geomspace(2 / days.max(), 0.7 / max(peak_day, days.min()), shape.phases)).clip(lower, upper).tolist()
    )
    for is_present, low, first, high in ((shape.is_absorbed, -3, 1, 8), (shape.has_lag, 0, 0.15, 0.9)):
        if is_present:
            lower.append(low)
            start.append(first)
            upper.append(high)
    found = least_squares(lambda guess: solved(guess)[1], start, bounds=(lower, upper), ftol=1e-5, max_nfev=40)
    response, misses = solved(found.x)
    assert response is not None, "levels above 0 always give some weight"
    mean_square = float(np.mean(misses**2))
    count = len(days)
    penalty = 2 * shape.parameters * count / max(count - shape.parameters - 1, 0.5)
    return ReferenceFit(response, mean_square**0.5, count * np.log(mean_square + ASSAY_CV**2) + penalty)
