"""Concentration over time, by the exact response to release that is steady between grid times."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.curves import FINISHED_PCT
from depotlab.core.errors import InputError
from depotlab.core.result import Result, Summary, cell_text, listed
from depotlab.core.scenarios import Scenarios
from depotlab.plasma.body import Body, Regimen, UnitResponse

MAX_CURVES = 500
MAX_KNOTS = 20_000
POINTS = 1_500
REPEATED_POINTS = 12_000
MIN_PHASES = 40
MAX_TAIL_PERIODS = 500
TAIL_LIFETIMES = 10
# On a plateau the highest point is a matter of rounding, so Cmax is dated to when the level first comes this close.
PEAK_SHARE = 0.9999
FIGURES = {
    "cmax_ng_per_ml": "Cmax (ng/mL)",
    "tmax_days": "Day of Cmax",
    "trough_ng_per_ml": "Trough (ng/mL)",
    "cmin_ng_per_ml": "Lowest in that period (ng/mL)",
    "auc_ng_day_per_ml": "AUC (ng·day/mL)",
    "days_in_window": "Days in the window",
    "days_above_window": "Days above the window",
}


@dataclass(frozen=True, eq=False)
class Level:
    """One formulation's concentration: its band (3, time), and the band of each of its figures."""

    name: str
    time_days: Floats
    band_ng_per_ml: Floats
    figures: Mapping[str, Floats]

    @property
    def chart_end_day(self) -> float:
        """Where a chart can end: a little after nearly all of the exposure."""
        _, middle, _ = self.band_ng_per_ml
        exposure = np.cumsum(middle[1:] * np.diff(self.time_days))
        return float(1.25 * self.time_days[1 + np.argmax(exposure >= 0.97 * exposure[-1])])


@dataclass(frozen=True, eq=False, repr=False)
class Levels(Result):
    """Plasma concentrations with 90% bands."""

    levels: tuple[Level, ...]
    regimen: Regimen
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """formulation, time_days, concentration_ng_per_ml, lower_ng_per_ml, upper_ng_per_ml."""
        parts = []
        for level in self.levels:
            lower, middle, upper = level.band_ng_per_ml
            columns = {
                "formulation": level.name,
                "time_days": level.time_days,
                "concentration_ng_per_ml": middle,
                "lower_ng_per_ml": lower,
                "upper_ng_per_ml": upper,
            }
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    def figures(self) -> pd.DataFrame:
        """Cmax, its day, the trough, AUC and the days in the window, each with its interval."""
        rows = []
        for level in self.levels:
            row: dict[str, object] = {"formulation": level.name}
            for key, (lower, middle, upper) in level.figures.items():
                row |= {key: middle, f"{key}_lower": lower, f"{key}_upper": upper}
            rows.append(row)
        return pd.DataFrame(rows)

    def facts(self) -> Mapping[str, object]:
        return {"figures": self.figures()}

    def summary(self) -> Summary:
        def text(lower: float, middle: float, upper: float) -> str:
            if cell_text(lower) == cell_text(upper):
                return cell_text(middle)
            return f"{cell_text(middle)} ({cell_text(lower)} to {cell_text(upper)})"

        rows = [
            {"Formulation": level.name} | {FIGURES[k]: text(*band) for k, band in level.figures.items()}
            for level in self.levels
        ]
        given = f"{self.regimen.depot_mg:g} mg"
        lead = f"For {given} once." if self.regimen.doses == 1 else f"For {self.regimen.doses} doses of {given}."
        if self.regimen.every_days:
            lead += f" The trough is {self.regimen.every_days:g} days after the last dose."
        if any(np.ptp(level.band_ng_per_ml, axis=0).any() for level in self.levels):
            lead += " Brackets are 90% intervals."
        return Summary("Plasma level", lead, {"Figures": pd.DataFrame(rows)}, self.notes)


def plasma_levels(curves: Iterable[Scenarios], body: Body, regimen: Regimen, cautions: Sequence[str] = ()) -> Levels:
    """Concentrations for each formulation's release. `cautions` about that release join the notes."""
    given = checked_curves(curves)
    scale = regimen.time_scale
    notes = [
        "Release in the body is taken to be the same as in vitro" + (f", with time × {scale:g}." if scale else ".")
    ]
    if all(len(curve.release_pct) == 1 for curve in given):
        notes.append("Release is taken to be steady between samples, so a sharp burst may peak higher than this.")
    response = body.response()
    levels = tuple(level_of(curve, response, regimen) for curve in given)
    return Levels(levels, regimen, (*notes, *cautions, *release_notes(given)))


def checked_curves(curves: Iterable[Scenarios]) -> list[Scenarios]:
    """Refuse too many curves, and any that release nothing."""
    given = list(islice(curves, MAX_CURVES + 1))
    if len(given) > MAX_CURVES or any(len(curve.grid_days) > MAX_KNOTS for curve in given):
        raise InputError(f"The limit for plasma levels is {MAX_CURVES} curves of {MAX_KNOTS:,} points.")
    empty = [curve.name for curve in given if curve.release_pct[0, -1] <= 0]
    if empty:
        raise InputError(f"Nothing is released by {listed(empty)}, so there is no plasma level.")
    return given


def release_notes(curves: Sequence[Scenarios]) -> list[str]:
    """What the levels leave out, however release is taken to the body."""
    notes = []
    if any(len(curve.release_pct) > 1 for curve in curves):
        notes.append("The band is that of the release alone: people differ too.")
    short = [curve.name for curve in curves if curve.release_pct[0, -1] < FINISHED_PCT]
    if short:
        notes.append(f"Release ends below 80% for {listed(short)}, and nothing more is taken to come out.")
    return notes


def level_of(curve: Scenarios, unit: UnitResponse, regimen: Regimen) -> Level:
    """One formulation's concentration and figures."""
    knots = curve.grid_days * (regimen.time_scale or 1)
    released_mg = curve.release_pct * (regimen.depot_mg / 100)
    if unit.lag_days:
        knots = np.append(0, knots + unit.lag_days)
        released_mg = np.pad(released_mg, [(0, 0), (1, 0)])
    response = _Response.of(knots, released_mg, np.array(unit.rates_per_day), np.array(unit.weights))
    days = _days_to_show(knots, released_mg[0], response.rates)
    if regimen.doses > 1 and regimen.every_days:
        days, lines = _repeated(response, days, regimen.doses, regimen.every_days)
    else:
        lines = response.at(days)
    figures = {
        **_peak_figures(days, lines),
        **_trough_figures(days, lines, response, regimen),
        "auc_ng_day_per_ml": regimen.doses * released_mg[:, -1] * (response.weights / response.rates).sum(),
        **_window_figures(days, lines, regimen),
    }
    return Level(curve.name, days, _band(lines), {name: _band(values) for name, values in figures.items()})


def _days_to_show(knots: Floats, released_mg: Floats, rates_per_day: Floats) -> Floats:
    """From the dose until the drug has been released and cleared."""
    all_released_day = knots[np.argmax(released_mg >= (1 - 1e-4) * released_mg[-1])]
    end_day = all_released_day + TAIL_LIFETIMES / rates_per_day.min()
    # After each change of rate the level settles within a few lifetimes, however long the step that follows.
    count = int(np.clip(POINTS // len(knots) // len(rates_per_day), 3, 80))
    settling_days = np.geomspace(0.05, 8, count)[:, None] / rates_per_day
    after_knots = np.add.outer(knots[knots < end_day], settling_days.ravel())
    days = np.concatenate([knots, after_knots.ravel(), np.linspace(0, end_day, 200)])
    return np.unique(days[days <= end_day])


def _peak_figures(days: Floats, lines: Floats) -> dict[str, Floats]:
    peaks = lines.max(axis=1)
    is_at_peak = lines >= PEAK_SHARE * peaks[:, None]
    return {"cmax_ng_per_ml": peaks, "tmax_days": days[is_at_peak.argmax(axis=1)]}


def _trough_figures(days: Floats, lines: Floats, response: "_Response", regimen: Regimen) -> dict[str, Floats]:
    if not regimen.every_days:
        return {}
    days_since_each_dose = regimen.every_days * np.arange(1, regimen.doses + 1)
    trough = response.at(days_since_each_dose).sum(axis=1)
    if regimen.doses == 1:
        return {"trough_ng_per_ml": trough}
    # A depot with a lag is lowest well before the next dose is due.
    is_in_last_period = np.floor(days / regimen.every_days + 1e-9) == regimen.doses - 1
    lowest = np.minimum(lines[:, is_in_last_period].min(axis=1), trough)
    return {"trough_ng_per_ml": trough, "cmin_ng_per_ml": lowest}


def _window_figures(days: Floats, lines: Floats, regimen: Regimen) -> dict[str, Floats]:
    figures: dict[str, Floats] = {}
    days_above = _days_above(days, lines, regimen.max_ng_per_ml or np.inf)
    # With no lower end, the level would be in the window for ever.
    if regimen.min_ng_per_ml:
        figures["days_in_window"] = _days_above(days, lines, regimen.min_ng_per_ml) - days_above
    if regimen.max_ng_per_ml:
        figures["days_above_window"] = days_above
    return figures


def _band(values: Floats) -> Floats:
    """From the middle curve's value, which comes first, and the scenarios'."""
    lower, upper = np.quantile(values, [0.05, 0.95], axis=0)
    return np.array([np.minimum(lower, values[0]), values[0], np.maximum(upper, values[0])])


def _days_above(days: Floats, lines: Floats, level: float) -> Floats:
    high = np.maximum(lines[:, 1:], lines[:, :-1])
    low = np.minimum(lines[:, 1:], lines[:, :-1])
    share = np.where(low >= level, 1, (high - level).clip(0) / np.maximum(high - low, 1e-300))
    return np.asarray(share @ np.diff(days))


@dataclass(frozen=True, eq=False)
class _Response:
    """To one depot. `held_mg` (mode, line, knot) is what each mode holds at each knot."""

    knots: Floats
    inflow_mg_per_day: Floats
    held_mg: Floats
    rates: Floats
    weights: Floats

    @classmethod
    def of(cls, knots: Floats, released_mg: Floats, rates: Floats, weights: Floats) -> "_Response":
        # Nothing flows in after the last knot.
        inflow = np.pad(np.diff(released_mg) / np.diff(knots), [(0, 0), (0, 1)])
        held = np.zeros((len(rates), *released_mg.shape))
        rate = rates[:, None]
        for at, step_days in enumerate(np.diff(knots)):
            remaining = held[..., at] * np.exp(-rate * step_days)
            gained = -inflow[:, at] * np.expm1(-rate * step_days) / rate
            held[..., at + 1] = remaining + gained
        return cls(knots, inflow, held, rates, weights)

    def at(self, days: Floats) -> Floats:
        """(line, time) in ng/mL."""
        knot = np.searchsorted(self.knots, days, side="right") - 1
        fading = -self.rates[:, None, None] * (days - self.knots[knot])
        held = self.held_mg[..., knot] * np.exp(fading)
        held -= self.inflow_mg_per_day[:, knot] * (np.expm1(fading) / self.rates[:, None, None])
        return np.tensordot(self.weights, held, 1)


def _repeated(response: _Response, days: Floats, doses: int, every_days: float) -> tuple[Floats, Floats]:
    """Days and levels. Every period is seen at the same phases, so the sum over doses is a running sum over periods."""
    tail_periods = min(int(days[-1] / every_days) + 1, MAX_TAIL_PERIODS)
    periods = doses + tail_periods
    own_phases = np.unique(days % every_days)
    stride = 1 + len(own_phases) // max(REPEATED_POINTS // periods, MIN_PHASES)
    even_phases = np.linspace(0, every_days, MIN_PHASES, endpoint=False)
    peak_phase = days[response.at(days)[0].argmax()] % every_days
    phases = np.unique(np.r_[own_phases[::stride], even_phases, peak_phase].round(9))

    times = np.add.outer(every_days * np.arange(periods), phases)
    # (line, period, phase): first as if dosing never ended, and then less the doses that are not given.
    lines = response.at(times.ravel()).reshape(-1, *times.shape).cumsum(axis=1)
    lines[:, doses:] -= lines[:, :-doses].copy()
    return times.ravel(), lines.reshape(len(lines), -1).clip(0)
