"""The answer of every release model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats, Ints
from depotlab.core.curves import Curve, days_to_reach
from depotlab.core.errors import InputError
from depotlab.core.formulations import label_of
from depotlab.core.milestones import SLOW_DAY, SLOW_LIMIT_PCT, milestones
from depotlab.core.result import Result, Summary, cell_text, chance_text
from depotlab.core.scenarios import Scenarios
from depotlab.core.spread import MIDDLE, Spread

USUAL_DAYS = np.array([1 / 24, 0.25, 0.5, 1, 2, 3, 7, 14, 21, 28, 42, 56, 84, 120, 180, 270, 365, 540, 730, 1095])
MAX_USUAL_TIMES = 12
MAX_TABLE_ROWS = 20_000_000
SUMMARISED_CURVES = 40
TIMES_IN_A_TABLE = 6
MAX_SUMMARISED_TIMES = 600
OUTCOME_COLUMNS = ["formulation", "outcome", "value", "lower", "upper"]
MADE = "made"
"""The outcome that is the chance, from 0 to 1, that a batch can be made. It is there once some batch has failed."""


@dataclass(frozen=True)
class Evidence:
    """What a curve rests on, and how the model did with that much on curves held out of training."""

    kind: str
    held_out_mae_pct: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result):
    """Release curves with 90% bands, one for each formulation."""

    names: tuple[str, ...]
    times_days: Floats
    spread: Spread
    evidence: tuple[Evidence, ...]
    measured: Mapping[str, Curve] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    outcomes: pd.DataFrame = field(default_factory=lambda: outcome_table((), {}))
    """What would be measured on recipes that lack it, such as size, with a 90% band. See `OUTCOME_COLUMNS`."""

    def __post_init__(self) -> None:
        if len(self.names) * len(self.times_days) > MAX_TABLE_ROWS:
            raise InputError(
                f"{len(self.names):,} formulations at {len(self.times_days):,} times is more than "
                f"{MAX_TABLE_ROWS:,} rows, the limit. Ask for fewer times."
            )

    def to_frame(self) -> pd.DataFrame:
        """formulation, time_days, release_pct, lower_pct, upper_pct."""
        lower, middle, upper = (line.astype(float).ravel() for line in self.spread.band(self.times_days))
        return pd.DataFrame(
            {
                "formulation": pd.Index(self.names).repeat(len(self.times_days)),
                "time_days": np.tile(self.times_days, len(self.names)),
                "release_pct": middle,
                "lower_pct": lower,
                "upper_pct": upper,
            },
            copy=False,
        )

    def take(self, rows: Ints) -> "Prediction":
        """Some of the formulations."""
        names = tuple(self.names[row] for row in rows)
        evidence = tuple(self.evidence[row] for row in rows)
        measured = {name: self.measured[name] for name in names if name in self.measured}
        outcomes = self.outcomes[self.outcomes["formulation"].isin(names)]
        return Prediction(names, self.times_days, self.spread.take(rows), evidence, measured, self.notes, outcomes)

    def of(self, names: Iterable[str]) -> "Prediction":
        """Some of the formulations, by name. For one that has no curve, the first note says why."""
        row_of = {name: row for row, name in enumerate(self.names)}
        try:
            return self.take(np.array([row_of[name] for name in names]))
        except KeyError:
            raise InputError(self.notes[0]) from None

    def sample(self, count: int = 200, times_days: ArrayLike | None = None, seed: int = 0) -> Floats:
        """Draw whole curves. Each draw is one way that all the batches could turn out, as likely as any other.

        Args:
            count: Of curves, for each formulation.
            times_days: The days at which to read them; by default, the prediction's.
            seed: Fixes the draws.

        Returns:
            Release in percent, as (formulation, curve, time).

        Example:
            >>> import depotlab
            >>> depotlab.predict("examples/recipes.csv", [7, 28]).sample(100).shape
            (6, 100, 2)
        """
        return self.spread.sample(count, self.times_days if times_days is None else times_days, seed)

    def scenarios(self) -> Iterable[Scenarios]:
        """Whole curves, for a plasma level."""
        return Scenarios.of_spread(self.names, self.spread)

    def milestones(self, rows: slice = slice(None)) -> pd.DataFrame:
        """Read the key figures off each curve.

        Args:
            rows: The formulations, by their places; by default, all.

        Returns:
            A row for each, with its evidence, its day-1 burst in percent and its t50 and t80 in days, each with a 90%
            interval, and the chances of slow release and of a burst type. A level never reached takes infinite days.

        Example:
            >>> import depotlab
            >>> marks = depotlab.predict("examples/recipes.csv").milestones()
            >>> bool((marks.t50_days < marks.t80_days).all())
            True
        """
        about = {
            "formulation": self.names[rows],
            "evidence": [item.kind for item in self.evidence[rows]],
            "held_out_mae_pct": np.array([item.held_out_mae_pct for item in self.evidence[rows]], dtype=float),
        }
        days = [self.measured[name].time_days if name in self.measured else np.empty(0) for name in self.names[rows]]
        return pd.concat([pd.DataFrame(about), milestones(self.spread.take(rows), days)], axis=1)

    def facts(self) -> Mapping[str, object]:
        return {"milestones": self.milestones(), "outcomes": self.outcomes}

    def summary(self) -> Summary:
        shown = slice(SUMMARISED_CURVES)
        marks = self.milestones(shown)
        lead = "Each figure is the middle estimate, with its 90% interval in brackets."
        if len(self.names) > SUMMARISED_CURVES:
            lead += f" These are the first {SUMMARISED_CURVES} of {len(self.names):,} formulations."
        if len(np.unique(self.times_days)) > MAX_SUMMARISED_TIMES:
            lead += f" These are the first {MAX_SUMMARISED_TIMES} times; the full table has them all."
        figures = {
            "Formulation": marks["formulation"],
            "Day-1 burst (%)": _ranges(*marks[["burst_lower_pct", "burst_pct", "burst_upper_pct"]].to_numpy().T),
            "t50 (days)": _day_ranges(marks, "t50"),
            "t80 (days)": _day_ranges(marks, "t80"),
            f"Chance of at most {SLOW_LIMIT_PCT:g}% by day {SLOW_DAY:g}": marks["slow_chance"].map(chance_text),
            "Chance of a burst-type profile": marks["burst_type_chance"].map(chance_text),
        }
        basis = marks[["formulation", "evidence", "held_out_mae_pct"]].round(1)
        tables = {
            **self.release_tables(),
            "Key figures": pd.DataFrame(figures),
            **self.outcome_tables(),
            "Evidence": basis.set_axis(
                ["Formulation", "Rests on", "Held-out error where not measured (points)"], axis=1
            ),
        }
        return Summary("Predicted release", lead, tables, self.notes)

    def release_tables(self) -> dict[str, pd.DataFrame]:
        """For reading, by caption: the first formulations at every time, a few times in each table."""
        shown = slice(SUMMARISED_CURVES)
        times = np.unique(self.times_days)[:MAX_SUMMARISED_TIMES]
        lower, middle, upper = self.spread.take(shown).band(times)
        tables: dict[str, pd.DataFrame] = {}
        for some in np.array_split(np.arange(len(times)), -(-len(times) // TIMES_IN_A_TABLE)):
            columns = {f"Day {times[at]:.6g}": _ranges(lower[:, at], middle[:, at], upper[:, at]) for at in some}
            caption = f"Released (%), from day {times[some[0]]:.6g}" if tables else "Released (%)"
            tables[caption] = pd.DataFrame({"Formulation": self.names[shown], **columns})
        return tables

    def outcome_tables(self) -> dict[str, pd.DataFrame]:
        """For reading, by caption: the first formulations' outcomes, if any are predicted."""
        shown = self.outcomes[self.outcomes["formulation"].isin(self.names[:SUMMARISED_CURVES])]
        cells: dict[str, dict[str, str]] = {name: {} for name in self.names[:SUMMARISED_CURVES]}
        for name, outcome, value, lower, upper in shown.itertuples(index=False):
            if outcome == MADE:
                cells[name]["Chance that it can be made"] = chance_text(value)
            else:
                cells[name][label_of(outcome)] = f"{cell_text(value)} ({cell_text(lower)} to {cell_text(upper)})"
        rows = [{"Formulation": name, **texts} for name, texts in cells.items() if texts]
        return {"Expected of the batch": pd.DataFrame(rows)} if rows else {}


def outcome_table(names: Sequence[str], bands: Mapping[str, Floats]) -> pd.DataFrame:
    """From each outcome's (formulation, lower or middle or upper), which is NaN where it is not predicted."""
    lower, middle, upper = np.vstack([np.empty((0, 3)), *bands.values()]).T
    formulations = np.tile(np.array(names, object), len(bands))
    outcomes = np.repeat(np.array(list(bands), object), len(names))
    kept = ~np.isnan(middle)
    columns = [column[kept] for column in (formulations, outcomes, middle, lower, upper)]
    return pd.DataFrame(dict(zip(OUTCOME_COLUMNS, columns, strict=True)))


def usual_times(spread: Spread, measured: Mapping[str, Curve] | None = None) -> Floats:
    """Round sampling days that show the curves from their start to near their end, for when none are asked for."""
    some = spread.take(slice(None, None, -(-len(spread) // SUMMARISED_CURVES)))
    middle_pct = some.quantiles_pct[:, MIDDLE]
    nearly_done_days = days_to_reach(0.9, spread.grid_days, middle_pct / np.maximum(middle_pct[:, -1:], 1e-9))
    end_days = np.quantile(np.minimum(nearly_done_days, USUAL_DAYS[-1]), 0.9)
    end_days = max([end_days, *(1.5 * curve.time_days[-1] for curve in (measured or {}).values())])
    times = USUAL_DAYS[: max(int(np.searchsorted(USUAL_DAYS, end_days)), 3) + 1]
    return times[times >= 1][-MAX_USUAL_TIMES:] if times[-1] >= 14 else times


def _ranges(lower: Floats, middle: Floats, upper: Floats) -> list[str]:
    return [f"{mid:.0f} ({low:.0f}-{high:.0f})" for low, mid, high in zip(lower, middle, upper, strict=True)]


def _day_ranges(marks: pd.DataFrame, name: str) -> list[str]:
    def text(days: float) -> str:
        return "never" if np.isinf(days) else f"{days:.0f}" if days >= 10 else f"{days:.2g}"

    rows = marks[[f"{name}_lower_days", f"{name}_days", f"{name}_upper_days"]].to_numpy()
    return [f"{text(mid)} ({text(low)}-{text(high)})" for low, mid, high in rows]
