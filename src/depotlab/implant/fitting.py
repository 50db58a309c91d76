"""The membrane that explains one implant's measured curve."""

from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.curves import Curve
from depotlab.core.errors import InputError
from depotlab.implant.membrane import Membrane
from depotlab.implant.tube import SOLID_MG_PER_MM3

MAX_POINTS = 200
MIN_TRANSIENT_POINTS = 6
SEARCHED_DECADES = 4
# A burst, a lag or another load must lower -2 log likelihood by this much, which chance seldom does.
TRANSIENT_GAIN = 11.0
# A curve whose last steps are this much slower than its first half may have run out.
SPENT_PACE = 0.3
EMPTY_PCT = 90.0
# A running total's errors are partly its own and partly carried over from earlier samples. The data choose the mix.
CARRIED_SHARES = (0.0, 0.9, 0.999)


@dataclass(frozen=True, eq=False)
class FittedImplant:
    """One implant's curve, its membrane, and the half-widths of the 90% intervals of log10 Dk and log10 D."""

    name: str
    curve: Curve | None
    membrane: Membrane
    half_widths: Floats
    deviance: float = 0.0
    recovered_pct: float | None = None
    """Of the stated load, where the curve ends elsewhere. `curve` and `membrane` are then for what came out."""

    def row(self) -> dict[str, object]:
        """For the table."""
        log_dk = np.log10(self.membrane.dk_mm2_per_day)
        d = self.membrane.d_mm2_per_day or np.nan
        return {
            "formulation": self.name,
            "log10_dk": log_dk,
            "log10_dk_lower": log_dk - self.half_widths[0],
            "log10_dk_upper": log_dk + self.half_widths[0],
            "rate_ug_per_day": self.membrane.steady_ug_per_day,
            "start": "steady" if np.isnan(d) else "burst" if self.membrane.stored else "lag",
            "d_mm2_per_day": d,
            "d_lower_mm2_per_day": d / 10 ** self.half_widths[-1],
            "d_upper_mm2_per_day": d * 10 ** self.half_widths[-1],
        }

    def misfit_share(self) -> float:
        """The RMS miss, as a share of all that was released."""
        if self.curve is None:
            return 0.0
        fitted = self.membrane.released_ug(self.curve.time_days) / (10 * self.membrane.tube.load_mg)
        return float(np.sqrt(np.mean((fitted - self.curve.release_pct) ** 2)) / self.curve.release_pct.max())


def fit_implant(curve: Curve, unit: Membrane) -> FittedImplant:
    """The membrane that explains a curve. `unit` has the tube and the solubility, and a Dk of 1."""
    later = np.flatnonzero(curve.time_days > 0)
    if len(later) < 2 or curve.release_pct.max() <= 0:
        raise InputError(f'"{curve.name}" needs two points after time 0, with something released.')
    if curve.release_pct[later[0]] > EMPTY_PCT:
        raise InputError(f'"{curve.name}" is nearly empty at its first sample, which shows no rate. Sample earlier.')
    kept = later[np.unique(np.linspace(0, len(later) - 1, MAX_POINTS).round().astype(int))]
    days = curve.time_days[kept]
    amounts_ug = 10 * unit.tube.load_mg * curve.release_pct[kept]
    best = _simplest(curve, unit, days, amounts_ug)
    if len(days) < MIN_TRANSIENT_POINTS:
        return best

    # A load is known to a few percent, and seldom all comes out. Forcing the curve to end there would bend the rate.
    half = _halfway(amounts_ug)
    early_rate = amounts_ug[half] / days[half]
    late_rate = (amounts_ug[-1] - amounts_ug[-3]) / (days[-1] - days[-3])
    total_mg = amounts_ug[-2:].max() / 1000
    may_be_spent = late_rate < SPENT_PACE * early_rate or total_mg > unit.tube.load_mg
    if may_be_spent and 0 < total_mg <= SOLID_MG_PER_MM3 * unit.tube.volume_mm3:
        share = total_mg / unit.tube.load_mg
        reloaded = replace(unit, tube=replace(unit.tube, load_mg=total_mg))
        rival = _simplest(replace(curve, release_pct=curve.release_pct / share), reloaded, days, amounts_ug)
        if rival.deviance + TRANSIENT_GAIN < best.deviance:
            return replace(rival, recovered_pct=100 * share)
    return best


def _halfway(amounts_ug: Floats) -> int:
    """The first sample that has half of all that came out."""
    return int(np.argmax(amounts_ug >= amounts_ug.max() / 2))


def _simplest(curve: Curve, unit: Membrane, days: Floats, amounts_ug: Floats) -> FittedImplant:
    """Steady, unless a burst or a lag earns its place."""
    half = _halfway(amounts_ug)
    guessed_dk = amounts_ug[half] / days[half] / unit.steady_ug_per_day
    steady = _likeliest(curve, unit, days, amounts_ug, [np.log10(guessed_dk)])
    fits = [steady]
    if len(days) >= MIN_TRANSIENT_POINTS:
        guessed_d = unit.tube.wall_mm**2 / (0.3 * days[half])
        start = [np.log10(steady.membrane.dk_mm2_per_day), np.log10(guessed_d)]
        fits += [_likeliest(curve, replace(unit, stored=stored), days, amounts_ug, start) for stored in (True, False)]
    return min(fits, key=lambda fitted: fitted.deviance)


def _likeliest(curve: Curve, unit: Membrane, days: Floats, amounts_ug: Floats, start: list[float]) -> FittedImplant:
    """Generalised least squares on the logs of Dk, and of D if `start` has it."""
    from scipy.optimize import least_squares
    from scipy.special import stdtrit

    def membrane(logs: Floats) -> Membrane:
        return replace(unit, dk_mm2_per_day=10 ** logs[0], d_mm2_per_day=10 ** logs[1] if len(logs) > 1 else None)

    def residuals(logs: Floats, whitening: Floats) -> Floats:
        return np.asarray(whitening @ (membrane(logs).released_ug(days) - amounts_ug) / amounts_ug.max())

    freedom = len(days) - len(start)
    bounds = np.subtract(start, SEARCHED_DECADES), np.add(start, SEARCHED_DECADES)
    penalty = TRANSIENT_GAIN * (len(start) - 1)
    fits = []
    for carried_share in CARRIED_SHARES:
        root = np.linalg.cholesky(_error_covariance(amounts_ug, carried_share))
        found = least_squares(residuals, start, bounds=bounds, ftol=1e-4, args=(np.linalg.inv(root),))
        squares = max(2 * found.cost, 1e-10)
        deviance = len(days) * np.log(squares) + 2 * np.log(np.diag(root)).sum() + penalty
        information = found.jac.T @ found.jac + 1e-14 * np.eye(len(start))
        variances = np.abs(np.diag(np.linalg.inv(information))) * squares / freedom
        half_widths = np.minimum(stdtrit(freedom, 0.95) * np.sqrt(variances), SEARCHED_DECADES)
        fits.append(FittedImplant(curve.name, curve, membrane(found.x), half_widths, deviance))
    return min(fits, key=lambda fitted: fitted.deviance)


def _error_covariance(amounts_ug: Floats, carried_share: float) -> Floats:
    """Up to a factor. A sample's error is in proportion to its amount, with a floor, and stays in every later total."""
    steps_ug = np.abs(np.diff(amounts_ug, prepend=0))
    variances = np.cumsum((steps_ug + 0.2 * steps_ug.mean()) ** 2)
    carried = np.minimum.outer(variances, variances) / variances[-1]
    return np.asarray(carried_share * carried + (1 - carried_share) * np.eye(len(amounts_ug)))
