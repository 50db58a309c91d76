"""Comparing batches with a reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.result import Result, Summary, cell_text, listed
from depotlab.similarity.factors import SIMILAR_F2
from depotlab.similarity.lots import (
    Batches,
    as_names,
    on_shared_times,
    pooled,
    positions_of_days,
    spread_of,
    unshared_notes,
)
from depotlab.similarity.pairs import Pair, Standard
from depotlab.similarity.profiles import Profile
from depotlab.similarity.rules import RULES
from depotlab.similarity.verdicts import Scorer

MIN_RESAMPLES = 100
MAX_RESAMPLES = 1_000_000
MAX_TESTS = 5_000
MILESTONES = {"t50": "Half released", "lag": "Lag ends"}
_INTERVALS = [name + end for name in ("f2", "expected_f2") for end in ("_lower", "_upper", "_bca_lower", "_bca_upper")]
COLUMNS = ["reference", "test", "f1", "f2", "similar", "decided_by", "meets_rule", "points", "expected_f2", *_INTERVALS]
COLUMNS += ["msd", "msd_upper", "msd_limit", "hotelling_t2", "widest_gap_pct"]
COLUMNS += [name + end for name in MILESTONES for end in ("_days", "_ratio", "_ratio_lower", "_ratio_upper")]
COLUMNS += ["reason"]
_VERDICT_HEADERS = {
    "test": "Test",
    "f1": "f1",
    "f2": "f2",
    "similar": "Similar",
    "meets_rule": "Meets the rule's conditions",
    "points": "Points",
    "widest_gap_pct": "Widest gap",
    "reason": "Why",
}
_LOT_HEADERS = {
    "lot": "Lot",
    "vessels": "Vessels",
    **{f"{name}_days": f"{label} (day)" for name, label in MILESTONES.items()},
    "f2": "f2 against the other lots",
    "widest_gap_pct": "Widest gap",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """One row for each test batch. `similar` is empty where the points cannot give a verdict."""

    reference: Profile
    """Its lots, pooled."""
    lots: tuple[Profile, ...]
    reference_days: Mapping[str, float]
    """When the reference is half released, and when any lag ends."""
    pairs: tuple[Pair, ...]
    rule: str
    confidence: float
    reference_notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([pair.figures for pair in self.pairs], columns=COLUMNS)

    def lot_spread(self) -> pd.DataFrame | None:
        """How the reference lots differ among themselves; None for a single lot."""
        return spread_of(self.lots, RULES[self.rule]) if len(self.lots) > 1 else None

    def facts(self) -> Mapping[str, object]:
        """A single test's figures stand at the top level too."""
        alone = {name: self.pairs[0].figures.get(name) for name in COLUMNS} if len(self.pairs) == 1 else {}
        return {
            **alone,
            "rule": self.rule,
            "confidence": self.confidence,
            "used_days": {pair.test.name: pair.used_days for pair in self.pairs},
            **{f"reference_{name}_days": days for name, days in self.reference_days.items()},
            "reference_lots": self.lot_spread(),
        }

    def summary(self) -> Summary:
        frame = self.to_frame()
        verdicts = frame[list(_VERDICT_HEADERS)].rename(columns=_VERDICT_HEADERS)
        # Three digits would show 49.96 as 50.
        verdicts["f2"] = frame["f2"].map("{:.2f}".format, na_action="ignore")
        tables = {"Verdicts": verdicts}
        if frame[[f"{name}_ratio" for name in MILESTONES]].notna().to_numpy().any():
            tables[f"Timing against the reference, with any {self.confidence:.0%} interval"] = self._timing_table(frame)
        notes = list(self.reference_notes)
        spread = self.lot_spread()
        if spread is not None:
            tables["The reference lots"] = spread.rename(columns=_LOT_HEADERS)
            notes += _spread_notes(spread, frame)
        if frame["expected_f2"].notna().any():
            tables[f"From the vessels, at {self.confidence:.0%} confidence"] = _vessel_table(frame)
        by_note: dict[str, list[str]] = {}
        for pair in self.pairs:
            for note in pair.notes:
                by_note.setdefault(note, []).append(pair.test.name)
        notes += [f"{listed(names)}: {note}" for note, names in by_note.items()]
        reference = self.reference.name if spread is None else f"the pooled lots {listed(spread['lot'].tolist())}"
        return Summary(f"Against {reference}, by {RULES[self.rule].title}", self._lead(), tables, notes)

    def _lead(self) -> str:
        sentences = []
        for words, verdict in (("Similar", True), ("Not similar", False), ("No verdict", None)):
            names = [pair.test.name for pair in self.pairs if pair.figures["similar"] is verdict]
            if names:
                sentences.append(f"{words}: {listed(names, 8)}.")
        return " ".join(sentences)

    def _timing_table(self, frame: pd.DataFrame) -> pd.DataFrame:
        columns: dict[str, object] = {"Test": frame["test"]}
        for name, days in self.reference_days.items():
            if np.isfinite(days):
                ratios = frame[f"{name}_ratio"].map("{:.3f}".format, na_action="ignore").fillna("")
                intervals = [f" ({text})" if text else "" for text in _intervals(frame, f"{name}_ratio", 3)]
                columns[f"{MILESTONES[name]} (day; reference {cell_text(days)})"] = frame[f"{name}_days"]
                columns[f"Ratio of {'lag time' if name == 'lag' else name}"] = ratios + intervals
        return pd.DataFrame(columns)


def _intervals(frame: pd.DataFrame, name: str, decimals: int = 1) -> list[str]:
    limits = frame[[f"{name}_lower", f"{name}_upper"]].to_numpy(float)
    return ["" if np.isnan(low) else f"{low:.{decimals}f} to {high:.{decimals}f}" for low, high in limits]


def _vessel_table(frame: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Test": frame["test"],
        "f2, percentile": _intervals(frame, "f2"),
        "f2, BCa": _intervals(frame, "f2_bca"),
        "Expected f2": frame["expected_f2"],
        "Its percentile interval": _intervals(frame, "expected_f2"),
    }
    # Without a limit, a distance tells a reader nothing.
    if frame["msd_limit"].notna().any():
        columns |= {"MSD": frame["msd"], "Its upper limit": frame["msd_upper"], "Allowed": frame["msd_limit"]}
    return pd.DataFrame(columns)


def _spread_notes(spread: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    notes = []
    unlike = spread["lot"][spread["f2"] < SIMILAR_F2].tolist()
    if unlike:
        notes.append(f"The reference lots differ among themselves: f2 is under 50 for {listed(unlike)}.")
    if spread["t50_days"].notna().all():
        earliest = spread["t50_days"].min()
        latest = spread["t50_days"].max()
        outside = tests["test"][(tests["t50_days"] < earliest) | (tests["t50_days"] > latest)].tolist()
        note = f"The reference lots are half released on days {cell_text(earliest)} to {cell_text(latest)}."
        notes.append(f"{note} Outside that range: {listed(outside, 8)}." if outside else note)
    return notes


def compare_profiles(
    release: pd.DataFrame,
    reference: str | Sequence[str],
    test: str | Sequence[str] | None = None,
    rule: str = "ema",
    *,
    times_days: ArrayLike | None = None,
    interpolate: bool = False,
    confidence: float = 0.9,
    resamples: int = 5_000,
    seed: int = 0,
) -> Comparison:
    """Compare batches of a tidy release table with its `reference`, one lot or several; without `test`, all others."""
    rule = rule.strip().casefold().replace("_", "-")
    if rule not in RULES:
        raise unknown_choice("rule", rule, RULES)
    if not 0.5 <= confidence < 1:
        raise InputError(f"confidence is {confidence:g}, expected 0.5 to 0.999, such as 0.9.")
    if not MIN_RESAMPLES <= resamples <= MAX_RESAMPLES:
        raise InputError(f"resamples is {resamples:,}, expected {MIN_RESAMPLES} to {MAX_RESAMPLES:,}.")
    batches = Batches(release)
    whole_lots = batches.lots("The reference", as_names(reference))
    lots = on_shared_times(whole_lots)
    pool = pooled(lots)
    lot_names = [lot.name for lot in lots]
    names = [name for name in batches.names if name not in lot_names] if test is None else as_names(test)
    if not 0 < len(names) <= MAX_TESTS:
        raise InputError(
            f'There are {len(names):,} batches to compare with "{pool.name}", expected 1 to {MAX_TESTS:,}.'
        )
    tests = [batches.profile("The test batch", name) for name in names]
    both = [item.name for item in tests if item.name in lot_names]
    if len(lots) > 1 and both:
        raise InputError(f'"{both[0]}" is both a test batch and one of the pooled reference lots. Name it only once.')
    named = None if times_days is None else pool.take(positions_of_days(pool, times_days))
    standard = Standard(pool, lots, named, Scorer(RULES[rule], confidence, resamples, seed), interpolate)
    pairs = tuple(map(standard.pair, tests))
    if not any("f2" in pair.figures or pair.figures["similar"] for pair in pairs):
        raise InputError(f'"{pairs[0].test.name}" cannot be compared with "{pool.name}": {pairs[0].notes[0]}')
    reference_days = {name: timing.days for name, (_, timing) in standard.timings.items()}
    return Comparison(pool, tuple(lots), reference_days, pairs, rule, confidence, unshared_notes(whole_lots, pool))
