"""Values as percent released: scaling shares, and adding up amounts, rates and concentrations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.errors import InputError
from depotlab.tables.headers.cues import Cue
from depotlab.tables.headers.units import Kind
from depotlab.tables.release.scales import Counting, Scale
from depotlab.tables.samples.conditions import quantity_of
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.samples import Samples
from depotlab.tables.source import CHOICES, SAMPLINGS, AmbiguityError

MG_PER_NG = 1e-6
_QUESTIONS = {
    "dose_mg": "What is the dose: how much drug was in each vessel at the start, in mg?",
    "loading_pct": "What is the dose in the depot, as its drug loading in percent?",
    "vessel_ml": "What is the volume of medium in each vessel, in mL?",
    "sample_ml": "What is the volume of a sample, in mL?",
}


@dataclass(frozen=True, eq=False)
class Amounts:
    """A block's samples that share a scale, as written."""

    item: CurveBlock
    samples: Samples
    scale: Scale

    def released(self) -> tuple[Floats, Floats]:
        """Cumulative release and its SD in percent. It asks for what neither the table nor the user has given."""
        samples = self.samples
        kind = self.scale.unit.kind
        to_pct: Floats | float = self.scale.unit.factor
        if kind == Kind.CONCENTRATION:
            self._check_not_plasma()
        if kind not in (Kind.SHARE, Kind.SHARE_RATE):
            to_pct = to_pct * 100 / self._setting("loading_pct" if kind == Kind.MASS_RATIO else "dose_mg")
        totals = np.full(len(samples), np.nan)
        if kind == Kind.CONCENTRATION:
            totals = self._from_concentrations()
        elif kind in (Kind.MASS_RATE, Kind.SHARE_RATE):
            for own in self._vessels(needs_every_sample=False):
                totals[own] = _integrated_mg(samples.time_days[own], samples.value[own])
        elif (counting := self._counting()) == Counting.PER_SAMPLE:
            for own in self._vessels(needs_every_sample=True):
                totals[own] = np.cumsum(samples.value[own])
        else:
            shares = samples.value * to_pct
            return 100 - shares if counting == Counting.REMAINING else shares, samples.sd * to_pct
        # The SDs of single samples do not give that of their sum.
        return totals * to_pct, np.full(len(totals), np.nan)

    def _check_not_plasma(self) -> None:
        """Concentrations as low as ng/mL are as likely those of plasma, unless something speaks of a release test."""
        source = self.item.source
        is_of_a_test = source.dose_mg or source.vessel_ml or source.sampling or Cue.RELEASE in self.item.cues
        if self.scale.unit.factor <= MG_PER_NG * 1.001 and not (is_of_a_test or source.concentrations):
            question = (
                f"{self.item.place}: are these plasma levels, or those of a release medium (which need --dose-mg)?"
            )
            raise AmbiguityError(question, "concentrations", CHOICES["concentrations"])

    def _setting(self, option: str) -> Floats:
        values = np.full(len(self.samples), getattr(self.item.source, option) or np.nan, float)
        label = self.item.label_of(option)
        if label:
            by_cell = quantity_of(label)
            by_cell = by_cell if label.is_above else pd.Series(by_cell).ffill().to_numpy()
            in_table = by_cell[label.cells_of(self.samples)]
            values = np.where(np.isnan(in_table), values, in_table)
        if not (values > 0).all():
            question = f"{self.item.place}: the values are in {self.scale.unit.symbol}. {_QUESTIONS[option]}"
            if (
                option == "dose_mg"
                and self.scale.unit.kind == Kind.CONCENTRATION
                and not self.item.source.concentrations
            ):
                question += " If they are plasma levels, say so instead (--concentrations plasma)."
            raise AmbiguityError(question, option)
        return values

    def _counting(self) -> Counting:
        stated = self.scale.counting
        if stated == Counting.REMAINING or (self.scale.unit.kind == Kind.SHARE and stated != Counting.UNCLEAR):
            return stated or Counting.CUMULATIVE
        counting = self.item.source.amounts or stated
        if counting is None or counting == Counting.UNCLEAR:
            question = f"{self.item.place}: the amounts may be totals so far, or each sample's own."
            raise AmbiguityError(question, "amounts", CHOICES["amounts"][:2])
        return Counting(counting)

    def _from_concentrations(self) -> Floats:
        samples = self.samples
        sampling = self.item.source.sampling
        vessel_ml = self._setting("vessel_ml")
        if sampling is None:
            raise AmbiguityError(
                f"{self.item.place}: what happens to the medium after a sample?", "sampling", SAMPLINGS
            )
        sample_ml = vessel_ml if sampling == "full-exchange" else self._setting("sample_ml")
        undiluted = samples.value.copy()
        for series in self.item.series:
            cells = samples.in_column(series.column)
            if len(samples.row[cells]):
                factors = self.item.marks.dilution(series.column, self.item.first.column, series.header)
                undiluted[cells] *= factors[np.searchsorted(self.item.block.rows, samples.row[cells])]
        totals = np.full(len(samples), np.nan)
        for own in self._vessels(needs_every_sample=sampling == "full-exchange"):
            totals[own] = _released_mg(undiluted[own], vessel_ml[own], sample_ml[own], sampling)
        return totals

    def _vessels(self, needs_every_sample: bool) -> Iterator[Ints]:
        """The samples of each vessel that count, in time order."""
        samples = self.samples
        order = np.lexsort((samples.time_days, samples.runs))
        for own in np.split(order, 1 + np.flatnonzero(np.diff(samples.runs[order]))):
            counted = own[np.isfinite(samples.value[own])]
            if not len(counted):
                continue
            days = samples.time_days[counted]
            missing = own[~np.isin(samples.time_days[own], days) & (samples.time_days[own] < days[-1])]
            if needs_every_sample and len(missing):
                expected = "a value that counts, as its drug is part of every later total. Enter an unmarked estimate."
                cell = samples.row[missing[0]], samples.column[missing[0]]
                raise self.item.block.grid.error(*cell, "the excluded sample", expected)
            if not np.diff(days).all():
                name = samples.formulation[own[0]]
                problem = "repeats a time, so its samples cannot be added up"
                raise InputError(f'{self.item.place}: "{name}" {problem}. Add a replicate column.')
            yield counted


def _released_mg(mg_per_ml: Floats, vessel_ml: Floats, sample_ml: Floats, sampling: str) -> Floats:
    """What is in the vessel at each sample, plus what earlier samples took out. The samples are in time order."""
    volume_ml = vessel_ml
    if sampling == "not-replaced":
        drawn_before_ml = np.cumsum(sample_ml) - sample_ml
        volume_ml = vessel_ml[0] - drawn_before_ml
    if (volume_ml < sample_ml - 1e-9).any():
        samples = f"{len(sample_ml)} samples of {sample_ml.max():g} mL"
        raise InputError(f"{samples} do not fit in a vessel of {vessel_ml[0]:g} mL.")
    taken_mg = mg_per_ml * sample_ml
    return np.asarray(mg_per_ml * volume_ml + np.cumsum(taken_mg) - taken_mg)


def _integrated_mg(time_days: Floats, rate_mg_per_day: Floats) -> Floats:
    """Release from rates at rising times, by trapezoids. The first rate holds from time 0."""
    means = (rate_mg_per_day + np.append(rate_mg_per_day[0], rate_mg_per_day[:-1])) / 2
    return np.cumsum(means * np.diff(time_days, prepend=0))
