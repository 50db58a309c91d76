"""From an accelerated test's time to real time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.curves import Curve
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.result import Result, Summary, listed
from depotlab.core.spread import NORMAL_SCORES, UPPER, Quantiles
from depotlab.kinetics.lot_spread import log_reach
from depotlab.kinetics.ranking import Ranking, ranking_of
from depotlab.kinetics.time_map import Pair, Test, TimeMap, fit_map, from_zero, in_real_time, shared_levels
from depotlab.kinetics.two_tests import two_tests

MAPS = ("auto", "factor", "power")
MAX_CURVES = 2_000
MIN_SHARED_PCT = 10.0
# An RMS gap of 10 points is f2 = 50; shapes that are to stand in for each other should do twice as well.
AGREEING_GAP_PCT = 5.0
WIDEST_GAP_PCT = 10.0
FEW_PAIRS = 3
ASSAY_SD_PCT = 1.0
# Two digits, so that "Lot 2C" stays a name.
_DEGREES = r"\d\d(?:\.\d+)?"
_HEATED = re.compile(rf"(?P<name>.*?)(?:^|[\s_,@/(-]+)(?P<celsius>{_DEGREES}) ?(?:°|deg)? ?C\)?", re.I)


@dataclass(frozen=True, eq=False, repr=False)
class Acceleration(Result):
    """The map between the two times, and every accelerated curve in real time."""

    time_map: TimeMap
    tests: tuple[Test, ...]
    pairs: pd.DataFrame
    """formulation, temperature_c, factor, up_to_pct, and the gaps in points that its factor and the map leave."""
    log_reach: Floats
    """How far the real time may be from the mapped one, in logs, at each of `LEVELS`."""
    ranking: Ranking
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The accelerated curves."""
        return tuple(test.curve.name for test in self.tests)

    @property
    def shapes_agree(self) -> bool:
        """Whether every mapped curve lies close to its real-time partner, with no two lots out of order."""
        pairs = self.pairs
        are_close = pairs["gap_pct"].max() <= AGREEING_GAP_PCT and pairs["widest_gap_pct"].max() <= WIDEST_GAP_PCT
        return bool(are_close and self.ranks_lots is not False)

    @property
    def ranks_lots(self) -> bool | None:
        """Whether the lots come in the same order in both tests. None where no two differ enough to tell."""
        return self.ranking.agrees

    def band(self, test: Test, real_days: Floats) -> tuple[Floats, Floats, Floats]:
        """Lower edge, middle and upper edge of one test's curve in real time."""
        mapped = in_real_time(test, self.time_map)
        grid_days = np.union1d(mapped.time_days[1:], real_days[real_days > 0])
        # Past its last point a curve may go on at its mean rate.
        long_days = np.append(mapped.time_days, 1e3 * mapped.time_days[-1])
        long_pct = np.append(mapped.release_pct, 1e3 * mapped.release_pct[-1])
        lines_pct = np.interp(grid_days * np.exp(self.log_reach)[:, None], long_days, long_pct)
        noise_pct = NORMAL_SCORES[:, None] * np.hypot(ASSAY_SD_PCT, self.pairs["gap_pct"].mean() / 2)
        lower, middle, upper = Quantiles.from_rough(grid_days, (lines_pct + noise_pct)[None]).band(real_days)
        return lower[0], middle[0], upper[0]

    def to_frame(self) -> pd.DataFrame:
        """formulation, accelerated_days, time_days, release_pct, lower_pct, upper_pct."""
        parts = []
        for test in self.tests:
            days = self.time_map.real_days(test.curve.time_days, test.temperature_c)
            lower, middle, upper = self.band(test, days)
            times = {"formulation": test.curve.name, "accelerated_days": test.curve.time_days, "time_days": days}
            parts.append(pd.DataFrame({**times, "release_pct": middle, "lower_pct": lower, "upper_pct": upper}))
        return pd.concat(parts, ignore_index=True)

    def facts(self) -> Mapping[str, object]:
        return {
            "map": "factor" if self.time_map.exponent == 1 else "power",
            "factor": float(np.exp(np.log(self.pairs["factor"]).mean())),
            "real_days_at_day_1": np.exp(self.time_map.log_factor),
            "exponent": self.time_map.exponent,
            "activation_kj_per_mol": self.time_map.activation_kj_per_mol,
            "shapes_agree": self.shapes_agree,
            "ranks_lots": self.ranks_lots,
            "pairs": self.pairs,
        }

    def summary(self) -> Summary:
        reached_pct = self.pairs["up_to_pct"].max()
        lead = f"{self._order_verdict()} {self._map_sentence()} {self._shape_verdict(reached_pct)}"
        notes = [*self._cautions(reached_pct), *self.notes]
        tables = {"Pairs": self.pairs.dropna(axis="columns", how="all").round(2).rename(columns=_HEADERS)}
        new = [test.curve.name for test in self.tests if test.partner is None]
        if new:
            notes.append(f"With no real-time partner that has come far enough, and so only converted: {listed(new)}.")
            converted = self.to_frame()
            tables["In real time"] = converted[converted["formulation"].isin(new)].rename(columns=_HEADERS)
        return Summary("Accelerated test against real time", lead, tables, notes)

    def _map_sentence(self) -> str:
        time_map = self.time_map
        formula = f"Real days = {np.exp(time_map.log_factor):.3g} × accelerated days"
        if time_map.exponent != 1:
            formula += f"^{time_map.exponent:.2f}"
        if time_map.activation_kj_per_mol is not None:
            formula += f" × the Arrhenius gain for {time_map.activation_kj_per_mol:.0f} kJ/mol"
        return f"{formula}, within a factor of {np.exp(self.log_reach[UPPER]):.2f} for a new batch."

    def _cautions(self, reached_pct: float) -> list[str]:
        time_map = self.time_map
        notes = []
        is_plain_arrhenius = time_map.activation_kj_per_mol is not None and time_map.exponent == 1
        if is_plain_arrhenius and abs(time_map.log_factor) > np.log(1.5):
            notes.append(f"The Arrhenius line misses {time_map.real_time_c:g} °C: the mechanism may change with heat.")
        well_beyond_pct = reached_pct + 2 * WIDEST_GAP_PCT
        further = [test.curve.name for test in self.tests if test.curve.release_pct.max() > well_beyond_pct]
        if further:
            notes.append(
                f"Beyond {reached_pct:.0f}% the map is untested, and a later phase may need another: {listed(further)}."
            )
        if len(self.pairs) <= FEW_PAIRS:
            notes.append("With so few pairs, the band rests partly on a guess: that batches differ by 10% in factor.")
        return notes

    def _order_verdict(self) -> str:
        if self.ranks_lots is None:
            return "No two lots differ enough in real time to show whether the test tells lots apart."
        if self.ranks_lots:
            return "The test ranks the lots as real time does."
        return f"The test does not rank the lots as real time does: {self.ranking.worst}."

    def _shape_verdict(self, reached_pct: float) -> str:
        if self.shapes_agree:
            return f"The shapes agree up to {reached_pct:.0f}% released, which is as far as the pairs go."
        if self.pairs["factor_gap_pct"].max() <= AGREEING_GAP_PCT < self.pairs["gap_pct"].max():
            return "The batches need different factors: this test does not stand in for real time."
        if self.ranks_lots is False:
            return "This test does not stand in for real time."
        return "The shapes do not agree: this test does not stand in for real time."


_HEADERS = {
    "formulation": "Formulation",
    "temperature_c": "Temperature (°C)",
    "factor": "Its own factor",
    "up_to_pct": "Both reach (%)",
    "factor_gap_pct": "Gap with that factor (points)",
    "gap_pct": "Gap with the map (points)",
    "widest_gap_pct": "Its widest",
    "accelerated_days": "Accelerated day",
    "time_days": "Real day",
    "release_pct": "Released (%)",
    "lower_pct": "Lower (%)",
    "upper_pct": "Upper (%)",
}


def accelerate_curves(
    accelerated: Sequence[Curve],
    real_time: Sequence[Curve],
    time_map: str = "auto",
    real_time_c: float = 37.0,
) -> Acceleration:
    """Curves pair by batch. An accelerated one has its temperature in its conditions, or in a name like "A 45 °C"."""
    if time_map not in MAPS:
        raise unknown_choice("The map", time_map, MAPS)
    if len(accelerated) > MAX_CURVES:
        raise InputError(f"There are {len(accelerated):,} accelerated curves, and the limit is {MAX_CURVES:,}.")
    if not 0 <= real_time_c <= 100:
        raise InputError(f"real_time_c is {real_time_c:g}, expected 0 to 100 °C.")
    sides = two_tests(accelerated, real_time, real_time_c)
    tests = _tests(sides.accelerated, sides.real_time)
    pairs = [Pair.of(test, test.partner) for test in tests if test.partner]
    is_arrhenius = _is_arrhenius(tests)
    chosen = _chosen_map(pairs, time_map, is_arrhenius, real_time_c)
    misses = np.array([pair.log_misses(chosen) for pair in pairs])
    reach = log_reach(misses, fitted=2 if is_arrhenius else 1)
    table = pd.DataFrame([_pair_figures(pair, chosen) for pair in pairs]).astype({"temperature_c": float})
    return Acceleration(chosen, tests, table, reach, _ranking(pairs), sides.notes)


def _chosen_map(pairs: Sequence[Pair], kind: str, is_arrhenius: bool, real_time_c: float) -> TimeMap:
    factor = fit_map(pairs, False, is_arrhenius, real_time_c)
    power = fit_map(pairs, True, is_arrhenius, real_time_c)
    if kind != "auto":
        return power if kind == "power" else factor
    factor_gap_pct = np.mean([pair.gap(factor).rms_pct for pair in pairs])
    power_gap_pct = np.mean([pair.gap(power).rms_pct for pair in pairs])
    # The exponent must earn its place.
    return power if power_gap_pct < 0.7 * factor_gap_pct - 0.3 else factor


def _pair_figures(pair: Pair, time_map: TimeMap) -> dict[str, object]:
    own_map = TimeMap(pair.log_factor, exponent=1, activation_kj_per_mol=None, real_time_c=time_map.real_time_c)
    gap = pair.gap(time_map)
    return {
        "formulation": pair.test.curve.name,
        "temperature_c": pair.test.temperature_c,
        "factor": np.exp(pair.log_factor),
        "up_to_pct": min(pair.test.curve.release_pct.max(), pair.real_time.release_pct.max()),
        "factor_gap_pct": pair.gap(own_map).rms_pct,
        "gap_pct": gap.rms_pct,
        "widest_gap_pct": gap.widest_pct,
    }


def _ranking(pairs: Sequence[Pair]) -> Ranking:
    """Only lots that were tested at one temperature can be put in order."""
    groups: dict[float | None, list[tuple[Curve, Curve]]] = {}
    for pair in pairs:
        groups.setdefault(pair.test.temperature_c, []).append((from_zero(pair.test.curve), from_zero(pair.real_time)))
    return ranking_of(list(groups.values()))


def _tests(accelerated: Sequence[Curve], real_time: Sequence[Curve]) -> tuple[Test, ...]:
    partners = {curve.batch.casefold(): curve for curve in real_time}
    tests = []
    for curve in accelerated:
        if curve.time_days[-1] == 0:
            raise InputError(f'The accelerated curve "{curve.name}" has no point after time 0.')
        heated = None if curve.batch.casefold() in partners else _HEATED.fullmatch(curve.batch)
        name = heated["name"] if heated else curve.batch
        named_c = float(heated["celsius"]) if heated else None
        partner = partners.get(name.casefold())
        # A lone real-time curve needs no name, if the accelerated one is alone too or is named only by its heat.
        if partner is None and len(real_time) == 1 and (len(accelerated) == 1 or not name):
            partner = real_time[0]
        tests.append(Test(curve, partner, curve.conditions.get("temperature_c", named_c)))
    if not any(test.partner for test in tests):
        raise InputError(
            f"No accelerated curve ({listed([curve.name for curve in accelerated])}) has the name of a real-time one "
            f"({listed([curve.name for curve in real_time])}). Give each pair one name."
        )
    spans = [np.ptp(shared_levels(test.curve, test.partner)) if test.partner else 0 for test in tests]
    if max(spans) < MIN_SHARED_PCT:
        raise InputError(
            f"No accelerated curve and its real-time one both have points over more than {max(spans):.0f} points of "
            f"release, expected at least {MIN_SHARED_PCT:g}. Sample the accelerated test earlier, or wait."
        )
    # A batch whose real-time study has just begun is the very one to convert.
    return tuple(
        test if span >= MIN_SHARED_PCT else replace(test, partner=None) for test, span in zip(tests, spans, strict=True)
    )


def _is_arrhenius(tests: Sequence[Test]) -> bool:
    known = {test.temperature_c for test in tests if test.partner}
    for test in tests:
        if (test.temperature_c is None and len(known) > 1) or (test.temperature_c not in known and len(known) == 1):
            raise InputError(
                f'"{test.curve.name}" does not share the temperature of the pairs. Give every accelerated curve its '
                'temperature, as in "A 45 °C", and pairs at two temperatures or more.'
            )
    return len(known) > 1
