"""From one block to its release in percent, a step at a time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools
from depotlab.core.curves import MAX_DAYS
from depotlab.tables.headers.statements import sample_size, says_standard_error
from depotlab.tables.headers.units import Kind
from depotlab.tables.release import checks, shapes
from depotlab.tables.release.amounts import Amounts
from depotlab.tables.release.repeats import with_repeats_told_apart
from depotlab.tables.release.scales import OWN_RELEASE_HEADER, Scale, scales_of
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.layout import OF_THE_VESSEL
from depotlab.tables.samples.reading import samples_of
from depotlab.tables.samples.samples import Samples

LOWEST_PCT = -20.0
HIGHEST_PCT = 200.0
ORIGIN_PCT = 5.0
ORIGIN_SHARE = 0.02
"""A point picked off a plot's origin lies within ORIGIN_PCT of no release, and this share of the axis before 0."""
_BY_SUMS = (Kind.CONCENTRATION, Kind.MASS_RATE, Kind.SHARE_RATE)


def release_in_block(item: CurveBlock, home: str, are_running: bool) -> tuple[pd.DataFrame, dict[str, str]]:
    """A block's samples under the product's columns, and the user's headers for those."""
    checks.not_titled_otherwise(item)
    checks.no_sd_as_batch(item)
    # Amounts are worked out with each vessel's own dose and volumes.
    workings = [label for label in item.labels if label.header.column in (*OF_THE_VESSEL, "loading_pct")]
    is_worked_out = item.first.kind not in (None, Kind.SHARE) or item.source.amounts or item.source.sampling
    written, headers = samples_of(item, home, is_plasma=False, workings=workings if is_worked_out else [])
    points = written.only(np.isfinite(written.value))
    if len(points):
        points = _checked_percent(item, _with_deviations(item, written), are_running)
        points = with_repeats_told_apart(item, _with_origins(item, _without_placeholders(item, points)))
    if len(item.series) == 1:
        headers["release_pct"] = item.first.header
    columns = {"formulation": points.formulation, "time_days": points.time_days, "release_pct": points.value}
    return pd.DataFrame({**columns, "replicate": points.replicate, "sd_pct": points.sd, **points.conditions}), headers


def _checked_percent(item: CurveBlock, written: Samples, are_running: bool) -> Samples:
    """Cumulative release, unless the curves belie their headers."""
    scales = scales_of(item, written)
    points = _in_percent(item, written, scales)
    curves = shapes.Curves.of(points.only(~shapes.placeholders(points)))
    is_doubted = _by_column(item, [scale.unit.symbol == "%" and not scale.is_confirmed for scale in scales])
    is_summed = _by_column(item, [scale.unit.kind in _BY_SUMS for scale in scales])
    is_vouched_for = _by_column(item, [series.meaning == "curve" for series in item.series])
    # A few early points under the product's own header are taken at their word, unless they are far off.
    is_lenient = are_running and item.first.header == OWN_RELEASE_HEADER
    checks.no_fractions_as_percent(item, curves, is_doubted, is_lenient)
    counting = checks.counting_instead(item, curves, ~is_summed & ~is_vouched_for, is_lenient)
    if counting:
        points = _in_percent(item, written, [replace(scale, counting=counting) for scale in scales])
    checks.note_falling_sums(item, curves, is_summed)
    return points


def _by_column(item: CurveBlock, flags: list[bool]) -> Bools:
    by_column = np.zeros(item.block.grid.width, bool)
    by_column[[series.column for series in item.series]] = flags
    return by_column


def _with_deviations(item: CurveBlock, samples: Samples) -> Samples:
    """From a column of SDs, or from cells such as 45 ± 3, where that may be a standard error."""
    grid = item.block.grid
    sd = samples.sd.copy()
    for series in item.series:
        own = samples.in_column(series.column)
        said = " ".join([series.header, *item.statements])
        if series.sd_column is not None:
            sd[own] = grid.numbers(samples.row[own], series.sd_column)
        elif says_standard_error(said) and np.isfinite(sd[own]).any():
            count = sample_size(said)
            sd[own] *= np.sqrt(count or np.nan)
            if count:
                item.assume(f"the standard errors are turned into SDs with n = {count}.")
            else:
                reason = "an SD needs their n, such as n = 3"
                item.remarks.losses.append(f"{item.place}: the standard errors are left out, as {reason}.")
    return replace(samples, sd=sd)


def _in_percent(item: CurveBlock, written: Samples, scales: list[Scale]) -> Samples:
    """The samples that count, as cumulative release."""
    release_pct = np.empty(len(written))
    sd_pct = np.empty(len(written))
    for scale in dict.fromkeys(scales):
        is_own = _by_column(item, [other == scale for other in scales])[written.column]
        release_pct[is_own], sd_pct[is_own] = Amounts(item, written.only(is_own), scale).released()
    is_impossible = (release_pct < LOWEST_PCT) | (release_pct > HIGHEST_PCT)
    if is_impossible.any():
        first = np.argmax(is_impossible)
        expected = f"{LOWEST_PCT:g} to {HIGHEST_PCT:g}%."
        if release_pct[first] != written.value[first]:
            expected += f" It gives {release_pct[first]:.4g}%."
        raise item.block.grid.error(written.row[first], written.column[first], "release_pct", expected)
    return replace(written, value=release_pct, sd=sd_pct).only(np.isfinite(written.value))


def _with_origins(item: CurveBlock, points: Samples) -> Samples:
    """A point just before time 0, with about nothing released, was picked off a plot's origin."""
    block = item.block
    is_early = points.time_days < 0
    if not is_early.any():
        return points
    is_far = (np.abs(points.value) > ORIGIN_PCT) | (points.time_days < -ORIGIN_SHARE * points.time_days.max())
    if (is_early & is_far).any():
        row = points.row[is_early & is_far][0]
        raise block.grid.error(row, block.time_column, "time_days", f"0 to {MAX_DAYS:,.0f} days.")
    cells = block.grid.quoted(np.unique(points.row[is_early]), block.time_column)
    item.assume(f"read as the origin, with nothing released at time 0: {cells}.")
    return replace(points, time_days=points.time_days.clip(0), value=np.where(is_early, 0, points.value))


def _without_placeholders(item: CurveBlock, points: Samples) -> Samples:
    is_placeholder = shapes.placeholders(points)
    if is_placeholder.any():
        cells = item.block.grid.quoted(points.row[is_placeholder], points.column[is_placeholder])
        item.remarks.losses.append(f"{item.place}: left out, as zeros that stand for samples yet to come: {cells}.")
    return points.only(~is_placeholder)
