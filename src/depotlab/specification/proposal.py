"""From measured lots to a proposed specification."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.checks import check_range
from depotlab.core.curves import FINISHED_PCT, Curve
from depotlab.core.errors import InputError
from depotlab.core.result import Result, Summary, cell_text, chance_text, listed
from depotlab.similarity.lots import Batches, on_shared_times, pooled, positions_of_days, unshared_notes
from depotlab.similarity.profiles import Profile
from depotlab.similarity.verdicts import has_finished
from depotlab.specification.future_lots import MIN_LOTS, Chance, Variation, pass_chances
from depotlab.specification.limit_lots import LimitLots
from depotlab.specification.limits import MIN_TIMES, Limits, chosen_times
from depotlab.specification.stages import STAGES

if TYPE_CHECKING:
    from depotlab.correlation import Correlation

MAX_TIMES = 20
WIDEST_RANGE_PCT = 25
# A chance that could lie anywhere in a wider range than this decides nothing.
VAGUE_CHANCE = 0.2
_CHANCE_LABELS = {
    "mean": "Its true mean is within the limits",
    "L1": "Passes at L1 (6 units)",
    "L2": "Passes by L2 (12 units)",
    "L3": "Passes by L3 (24 units)",
}


@dataclass(frozen=True, eq=False, repr=False)
class Specification(Result):
    """Sampling times and limits. Its table can be a design brief's target."""

    limits: Limits
    lots: tuple[Profile, ...]
    """At all the times that they share."""
    lot_means_pct: pd.DataFrame
    """A row for each lot, and a column for each of the specification's times."""
    variation: Variation
    chances: Mapping[str, Chance]
    notes: tuple[str, ...]
    limit_lots: LimitLots | None = None
    is_correlation_valid: bool = False
    closest_within_pct: float | None = None
    """Where the limit lots are too far apart in the body, the widest limits at which they would not be."""

    @property
    def enough_lots(self) -> bool:
        """Whether the lots pin down the chance of passing."""
        final = self.chances.get("L3") or self.chances.get("mean")
        return final is not None and final.upper - final.lower <= VAGUE_CHANCE

    def to_frame(self) -> pd.DataFrame:
        """time_days, min_pct and max_pct, with the lots' mean and SDs. A limit of 0 or 100 is open."""
        return pd.DataFrame(
            {
                **asdict(self.limits),
                "mean_pct": self.variation.mean_pct,
                "between_lot_sd_pct": np.sqrt(self.variation.between_variance()),
                "within_lot_sd_pct": np.sqrt(self.variation.within_variance),
            }
        )

    def facts(self) -> Mapping[str, object]:
        in_body = None
        if self.limit_lots:
            in_body = {
                "cmax_difference_pct": self.limit_lots.cmax_difference_pct,
                "auc_difference_pct": self.limit_lots.auc_difference_pct,
                "within_20_pct": self.limit_lots.are_close if self.is_correlation_valid else None,
                "closest_within_pct": self.closest_within_pct,
                "ways": self.limit_lots.differences(),
            }
        return {
            "lots": [lot.name for lot in self.lots],
            "lots_outside": self._lots_outside(),
            "enough_lots": self.enough_lots,
            "pass_probability": {
                stage: self.chances[stage].value if stage in self.chances else None for stage in STAGES
            },
            "chances": {name: asdict(chance) for name, chance in self.chances.items()},
            "in_body": in_body,
        }

    def summary(self) -> Summary:
        frame = self.to_frame().round(1)
        days = [f"{day:.4g}" for day in self.limits.time_days]
        columns = {
            "Day": days,
            "Released": self.limits.texts(),
            "The lots' mean (%)": frame["mean_pct"],
            "SD between lots": frame["between_lot_sd_pct"],
            "SD within a lot": frame["within_lot_sd_pct"],
        }
        tables = {"Limits": pd.DataFrame(columns).dropna(axis="columns", how="all")}
        if self.chances:
            rows = [
                (_CHANCE_LABELS[name], chance_text(chance.value), _range_text(chance))
                for name, chance in self.chances.items()
            ]
            tables["A future lot"] = pd.DataFrame(rows, columns=["Outcome", "Chance", "As far as these lots can tell"])
        if self.limit_lots:
            headers = ["Lots at the two limits", "Cmax differs by (%)", "AUC differs by (%)"]
            tables["In the body"] = self.limit_lots.differences().round(1).set_axis(headers, axis="columns")
        means = self.lot_means_pct.round(1).set_axis([f"Day {day}" for day in days], axis="columns")
        tables["Each lot's mean (%)"] = means.rename_axis("Lot").reset_index()
        proposed = "; ".join(f"{text} on day {day}" for text, day in zip(self.limits.texts(), days, strict=True))
        sentences = [f"Proposed: {proposed}.", *self._lots_verdict(), *self._body_verdict()]
        return Summary("Release specification", " ".join(sentences), tables, self.notes)

    def _lots_outside(self) -> list[str]:
        is_outside = (self.limits.excess_pct(self.lot_means_pct.to_numpy()) > 0).any(axis=1)
        return [str(name) for name in self.lot_means_pct.index[np.flatnonzero(is_outside)]]

    def _lots_verdict(self) -> list[str]:
        sentences = []
        outside = self._lots_outside()
        if outside:
            sentences.append(f"Outside these limits already: {listed(outside)}.")
        count = len(self.lots)
        if not self.chances:
            lots = "One lot is" if count == 1 else f"{count} lots are"
            return [*sentences, f"{lots} too few to tell whether future lots will pass: give {MIN_LOTS} or more."]
        chance = self.chances.get("L3") or self.chances["mean"]
        event = "passes by stage L3" if "L3" in self.chances else "has its mean within them"
        if self.enough_lots:
            return [*sentences, f"The chance that a future lot {event} is {chance_text(chance.value)}."]
        return [
            *sentences,
            f"{count} lots are too few to tell whether future lots will pass: the chance that one {event} is about "
            f"{chance.value:.0%}, but could be {_range_text(chance)}.",
        ]

    def _body_verdict(self) -> list[str]:
        if self.limit_lots is None:
            return []
        gaps = (
            f"In the body, lots at the two limits could differ by {self.limit_lots.cmax_difference_pct:.1f}% in Cmax "
            f"and {self.limit_lots.auc_difference_pct:.1f}% in AUC"
        )
        if not self.is_correlation_valid:
            return [f"{gaps}, but the correlation is not valid, so this justifies no limits."]
        if self.limit_lots.are_close:
            return [f"{gaps}, which is within 20%."]
        remedy = [f"Limits of ±{self.closest_within_pct:g} points would do."] if self.closest_within_pct else []
        return [f"{gaps}: more than the 20% allowed.", *remedy]


def _range_text(chance: Chance) -> str:
    return " to ".join(dict.fromkeys([chance_text(chance.lower), chance_text(chance.upper)]))


def propose(
    release: pd.DataFrame,
    lots: Sequence[str] | None = None,
    times_days: ArrayLike | None = None,
    within_pct: float = 10.0,
    correlation: "Correlation | None" = None,
    seed: int = 0,
) -> Specification:
    """From some lots of a tidy release table, or all. Each lot weighs the same, however many vessels it has."""
    check_range("within_pct", within_pct, 1, 40)
    batches = Batches(release)
    whole_lots = batches.lots("The lot", batches.names if lots is None else lots)
    shared = on_shared_times(whole_lots)
    pool = pooled([replace(lot, units_pct=lot.mean_pct[None]) for lot in shared])
    times = chosen_times(pool, within_pct) if times_days is None else positions_of_days(pool, times_days)
    if not MIN_TIMES <= len(times) <= MAX_TIMES:
        raise InputError(f"times_days has {len(times)} days after 0, expected {MIN_TIMES} to {MAX_TIMES}.")
    sampled = [lot.take(times) for lot in shared]
    variation = Variation.of(sampled)
    limits = Limits.around(pool.time_days[times], variation.mean_pct, within_pct)
    notes = [*unshared_notes(whole_lots, pool), *_cautions(pool, limits, variation, correlation is not None)]
    proposed = Specification(
        limits=limits,
        lots=tuple(shared),
        lot_means_pct=pd.DataFrame([lot.mean_pct for lot in sampled], [lot.name for lot in sampled], limits.time_days),
        variation=variation,
        chances=pass_chances(variation, limits, seed),
        notes=tuple(notes),
    )
    return proposed if correlation is None else _in_body(proposed, pool, within_pct, correlation)


def _in_body(proposed: Specification, pool: Profile, within_pct: float, correlation: "Correlation") -> Specification:
    from depotlab.correlation.smoothing import smooth_release

    if not has_finished(pool):
        raise InputError("The lots have reached neither 80% nor a plateau, so their AUC cannot be predicted.")
    limit_lots = LimitLots.of(pool, proposed.limits, correlation)
    closest_pct = None
    if correlation.valid and not limit_lots.are_close:
        for width_pct in range(int(np.ceil(within_pct)) - 1, 0, -1):
            narrower = Limits.around(proposed.limits.time_days, proposed.variation.mean_pct, width_pct)
            if LimitLots.of(pool, narrower, correlation).are_close:
                closest_pct = float(width_pct)
                break
    cautions = correlation.cautions([smooth_release(Curve("these lots", pool.time_days, pool.mean_pct))])
    return replace(
        proposed,
        limit_lots=limit_lots,
        is_correlation_valid=correlation.valid,
        closest_within_pct=closest_pct,
        notes=(*cautions, *proposed.notes),
    )


def _cautions(pool: Profile, limits: Limits, variation: Variation, has_correlation: bool) -> list[str]:
    notes = []
    mean_pct = variation.mean_pct
    if mean_pct[-1] < FINISHED_PCT:
        is_plateau = has_finished(pool) and mean_pct[-1] >= pool.mean_pct.max() - 5
        ending = "the plateau" if is_plateau else "short of the 80% or the plateau that the guidance asks for"
        notes.append(f"The last time is at {mean_pct[-1]:.0f}% released, which is {ending}.")
    if mean_pct[0] > 50 or not ((mean_pct[1:-1] > 0.3 * mean_pct[-1]) & (mean_pct[1:-1] < 0.85 * mean_pct[-1])).any():
        values = listed([cell_text(value) for value in mean_pct.round()], MAX_TIMES)
        notes.append(
            f"At {values}% released, the times do not cover both an early and a middle stage. Sample more often."
        )
    if not has_correlation and (limits.max_pct - limits.min_pct).max() > WIDEST_RANGE_PCT:
        notes.append(
            f"A range of over {WIDEST_RANGE_PCT} points needs evidence that lots at its ends are bioequivalent."
        )
    if not variation.knows_vessels:
        notes.append("The stages judge single units, and only means are given. Give the vessels, or their SD.")
    notes.append("Limits should rest on the clinical lots of one product. This is not validated software for a filing.")
    return notes
