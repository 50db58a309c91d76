"""From plasma levels back to the drug that had entered the blood."""

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError
from depotlab.plasma import UnitResponse

MAX_SAMPLES = 500
MAX_STEPS = 120
MAX_STEPS_PER_SAMPLE = 4
# A change of rate as large as the highest rate weighs as much as missing a level by this share of the peak.
SMOOTHING = 0.02


def deconvolve(time_days: ArrayLike, ng_per_ml: ArrayLike, response: UnitResponse) -> tuple[Floats, Floats]:
    """Work back from plasma levels to the drug absorbed: the smoothest input that is never negative and gives them.

    Args:
        time_days: Rising sampling times, in days after the dose.
        ng_per_ml: The plasma level at each, in ng/mL.
        response: The body's response to 1 mg at once.

    Returns:
        Days from 0, which include the sampling times, and the mg absorbed by each.

    Example:
        These are the levels that a steady 2 mg a day gives.

        >>> import numpy as np
        >>> from depotlab.correlation import deconvolve
        >>> from depotlab.plasma import UnitResponse
        >>> days = np.arange(1.0, 11.0)
        >>> grid_days, absorbed_mg = deconvolve(days, 2 * (1 - np.exp(-days)), UnitResponse((1.0,), (1.0,)))
        >>> round(float(absorbed_mg[-1]), 2)
        20.0
    """
    from scipy.optimize import nnls

    days = np.asarray(time_days, float)
    levels = np.asarray(ng_per_ml, float)
    knots = np.append(0.0, days)
    if days.shape != levels.shape or not 0 < len(days) <= MAX_SAMPLES or not np.isfinite(knots.sum() + levels.sum()):
        raise InputError(f"Expected one plasma level for each time, and 1 to {MAX_SAMPLES} of them.")
    if not (np.diff(knots) > 0).all():
        raise InputError("Expected sampling times that rise and are after 0.")
    patience = 50 * MAX_SAMPLES
    peak = max(levels.max(), 1e-300)
    # With one steady rate for each interval, the answer is rough, but gives the size of the rates.
    rough_mg = nnls(response.to_steps(days, knots) / peak, levels / peak, maxiter=patience)[0]
    highest_rate = (rough_mg / np.diff(knots)).max()

    parts = int(np.clip(MAX_STEPS // len(days), 1, MAX_STEPS_PER_SAMPLE))
    grid = np.interp(np.arange(parts * len(days) + 1) / parts, np.arange(len(knots)), knots)
    step_mg = highest_rate * np.diff(grid)
    fit = response.to_steps(days, grid) * step_mg / peak
    roughness = SMOOTHING * np.sqrt(parts) * np.diff(np.eye(len(step_mg)), axis=0)
    wanted = np.append(levels / peak, np.zeros(len(roughness)))
    rate_shares = nnls(np.vstack([fit, roughness]), wanted, maxiter=patience)[0]
    return grid, np.append(0.0, np.cumsum(rate_shares * step_mg))
