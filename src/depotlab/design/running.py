"""Whether a batch has passed, and if it is still running, whether to go on and when to sample."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Bools, Floats
from depotlab.core.curves import COMPLETE_PCT, Curve
from depotlab.core.spread import Spread
from depotlab.design.draws import STATED_DRAWS, outcome_draws
from depotlab.design.target import Target
from depotlab.similarity.profiles import TIME_SLACK

# Narrow windows are unlikely even for a good batch, so only a remote chance is a reason to stop.
STOP_BELOW = 0.005
# Where a target's day fell between two samples, a finished batch is judged only if this sure either way.
SURE = 0.9
DAYS_TRIED, BINS = 12, 8
# An answer on the target's last day is worth this share of the same answer today.
LATE_WORTH = 0.25
# A curve has also finished if it is this high, and rose less than that in the last third of its time.
PLATEAU_PCT, PLATEAU_RISE_PCT = 70, 2


@dataclass(frozen=True)
class Advice:
    """`advice` is passed, failed or unclear once finished; continue or stop while running; and planned before that."""

    advice: str
    pass_probability: float
    last_day: float | None = None
    sample_next_on_day: float | None = None
    weakest_demand: str = ""
    margin: str = ""
    """Such as "missed day 14 by 0.5 points"."""
    f2: float | None = None


def advise(
    target: Target, spread: Spread, curve: Curve | None, measured_f2: float | None = None, seed: int = 0
) -> Advice:
    """For one batch, from its `spread` and its own points. The draws stand in on a day with no sample."""
    last_day = curve.time_days[-1] if curve else 0.0
    later_days = _days_to_try(last_day, target.days.max())
    drawn_pct = spread.sample(STATED_DRAWS, np.r_[target.days, later_days], seed)[0].astype(float)
    release_pct, later_pct = np.split(drawn_pct, [len(target.days)], axis=1)
    if curve:
        release_pct = _held_to_points(release_pct, target.days, curve)
    outcomes, made = outcome_draws(target, spread, STATED_DRAWS, seed)
    figures = target.figures(release_pct, outcomes[0])
    if curve and (last_day >= (1 - TIME_SLACK) * target.days.max() or has_finished(curve)):
        return verdict(target, figures, curve, measured_f2)

    misses = target.misses(figures)
    passes = np.asarray(~(misses > 0).any(axis=1))
    weakest = _weakest_demand(target, misses)
    if curve is None:
        return Advice("planned", float((passes * made[0]).mean()), weakest_demand=weakest)
    chance = float(passes.mean())
    if chance < STOP_BELOW:
        return Advice("stop", chance, last_day, None, weakest, _margin(target, misses))
    worth = 1 - (1 - LATE_WORTH) * (later_days - last_day) / (target.days.max() - last_day)
    next_day = target.days[target.days * (1 - TIME_SLACK) > last_day].min()
    if chance < 1:
        next_day = later_days[np.argmax(_settled_variance(later_pct, passes) * worth)]
    return Advice("continue", chance, last_day, float(next_day), weakest)


def verdict(target: Target, figures: Floats, curve: Curve, measured_f2: float | None) -> Advice:
    """For a finished batch, from figures (draw, demand). One draw will do where all of them were measured."""
    figures = figures.copy()
    if measured_f2 is not None:
        figures[:, len(target.windows)] = measured_f2
    if target.plasma:
        figures[:, list(target.levels)] = target.plasma.measured_figures(curve)
    misses = target.misses(figures)
    chance = float(np.mean(~(misses > 0).any(axis=1)))
    word = "passed" if chance >= SURE else "failed" if chance <= 1 - SURE else "unclear"
    weakest = "" if word == "passed" else _weakest_demand(target, misses)
    return Advice(word, chance, curve.time_days[-1], None, weakest, _margin(target, misses), measured_f2)


def missed_goals(target: Target, outcomes: Floats) -> Advice | None:
    """For a batch that was made and has no curve: "failed", if one of its outcomes (goal) misses a goal."""
    figures = np.r_[np.full(len(target.demands) - len(outcomes), np.nan), outcomes]
    misses = target.misses(figures[None])
    if not (misses > 0).any():
        return None
    return Advice("failed", 0.0, None, None, _weakest_demand(target, misses), _margin(target, misses))


def _weakest_demand(target: Target, misses: Floats) -> str:
    risks = (misses > 0).mean(axis=0)
    return target.demands[int(risks.argmax())] if risks.any() else ""


def _days_to_try(last_day: float, end_day: float) -> Floats:
    step = 1.0 if end_day - last_day >= 5 else 0.25
    days = np.linspace(last_day, max(end_day, last_day), DAYS_TRIED + 1)[1:]
    return np.asarray(np.unique(np.ceil(days / step) * step))


def is_sampled(days: Floats, curve: Curve) -> Bools:
    """On which of the days the curve has a point, or nearly so."""
    return np.asarray((np.abs(days[:, None] - curve.time_days) <= TIME_SLACK * days[:, None]).any(axis=1))


def has_finished(curve: Curve) -> bool:
    """Whether release is nearly complete, or has levelled off high."""
    earlier_pct, last_pct = curve.at(curve.time_days[-1] * np.array([2 / 3, 1]))
    return bool(last_pct >= COMPLETE_PCT or (last_pct >= PLATEAU_PCT and last_pct - earlier_pct < PLATEAU_RISE_PCT))


def _margin(target: Target, misses: Floats) -> str:
    """From misses (draw, demand): every demand that was missed, or else the one that was closest."""
    demands = target.short_demands
    middles = np.nan_to_num(np.median(misses, axis=0), nan=-np.inf)

    def amount(at: int) -> str:
        about = "about " if np.ptp(misses[:, at]) > 1e-6 else ""
        size = abs(middles[at])
        digits = f"{size:.1f}" if size >= 0.1 else f"{size:.1g}"
        return f"{about}{digits}{demands[at].unit}"

    missed = [f"{demands[at].name} by {amount(at)}" for at in np.flatnonzero(middles > 0).tolist()]
    if missed:
        return f"missed {', '.join(missed)}"
    closest = int(middles.argmax())
    return f"met {demands[closest].name} with {amount(closest)} to spare"


def _held_to_points(drawn_pct: Floats, days: Floats, curve: Curve) -> Floats:
    """Draws (draw, day) that are the measurement on a sampled day, and lie between its neighbours on another."""
    after = np.searchsorted(curve.time_days, days)
    points = np.r_[0, curve.release_pct, np.inf]
    low, high = np.sort([points[after], points[after + 1]], axis=0)
    between_pct = np.where(np.isinf(high), drawn_pct, drawn_pct.clip(low, high))
    return np.where(is_sampled(days, curve), curve.at(days), between_pct)


def _settled_variance(later_pct: Floats, passes: Bools) -> Floats:
    """For each day, how much the chance of passing would vary once that day's release is known."""
    by_release = passes[np.argsort(later_pct, axis=0, kind="stable")]
    return np.asarray(by_release.reshape(BINS, -1, later_pct.shape[1]).mean(axis=1).var(axis=0))
