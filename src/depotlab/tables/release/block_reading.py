"""From one block to its release in percent, a step at a time."""

from dataclasses import replace

import numpy as np

from depotlab.core.arrays import Bools, Floats
from depotlab.core.curves import MAX_DAYS
from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.statements import sample_size, says_standard_error
from depotlab.tables.headers.units import Kind
from depotlab.tables.release import shapes
from depotlab.tables.release.amounts import Amounts
from depotlab.tables.release.checks import Checks
from depotlab.tables.release.repeats import with_repeats_told_apart
from depotlab.tables.release.scales import Scale, scales_of
from depotlab.tables.remarks import Remarks
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.layout import OF_THE_VESSEL
from depotlab.tables.samples.reading import BlockSamples, samples_of
from depotlab.tables.samples.samples import Samples
from depotlab.tables.source import Source

LOWEST_PCT = -20.0
HIGHEST_PCT = 200.0
ORIGIN_PCT = 5.0
ORIGIN_SHARE = 0.02
"""A point picked off a plot's origin lies within ORIGIN_PCT of no release, and this share of the axis before 0."""
_BY_SUMS = (Kind.CONCENTRATION, Kind.MASS_RATE, Kind.SHARE_RATE)


def release_in_block(item: CurveBlock, home: str, source: Source, remarks: Remarks, are_running: bool) -> BlockSamples:
    """`home` names the batch where neither the rows nor the headers do."""
    checks = Checks(item, source, remarks, are_running)
    checks.not_titled_otherwise()
    checks.no_sd_as_batch()
    # Amounts are worked out with each vessel's own dose and volumes.
    workings = [label for label in item.layout.labels if label.header.column in (*OF_THE_VESSEL, "loading_pct")]
    is_worked_out = item.first.kind not in (None, Kind.SHARE) or source.amounts or source.sampling
    read = samples_of(item, home, source, remarks, is_plasma=False, workings=workings if is_worked_out else [])
    written = _with_deviations(item, read.samples, remarks)
    if np.isnan(written.value).all():
        return replace(read, samples=written.only(np.isfinite(written.value)))
    scales = scales_of(item, written, source, remarks)

    points = _in_percent(item, written, scales, source)
    curves = shapes.Curves.of(points.only(~shapes.placeholders(points)))
    is_doubted = _by_column(item, [scale.unit.symbol == "%" and not scale.is_confirmed for scale in scales])
    is_summed = _by_column(item, [scale.unit.kind in _BY_SUMS for scale in scales])
    is_vouched_for = _by_column(item, [series.meaning == "curve" for series in item.layout.series])
    checks.no_fractions_as_percent(curves, is_doubted)
    counting = checks.counting_instead(curves, ~is_summed & ~is_vouched_for)
    if counting:
        points = _in_percent(item, written, [replace(scale, counting=counting) for scale in scales], source)
    checks.note_falling_sums(curves, is_summed)

    points = _with_origins(item.block, _without_placeholders(item.block, points, remarks), remarks)
    points = with_repeats_told_apart(item, points, read.are_named, source)
    headers = {"release_pct": item.first.header} if len(item.layout.series) == 1 else {}
    return replace(read, samples=points, headers=read.headers | headers)


def _by_column(item: CurveBlock, flags: list[bool]) -> Bools:
    by_column = np.zeros(item.block.grid.width, bool)
    by_column[[series.column for series in item.layout.series]] = flags
    return by_column


def _with_deviations(item: CurveBlock, samples: Samples, remarks: Remarks) -> Samples:
    """From a column of SDs, or from cells such as 45 ± 3, where that may be a standard error."""
    grid = item.block.grid
    in_margins = " ".join(caption.text for caption in item.margins.statements)
    sd = samples.sd.copy()
    for series in item.layout.series:
        own = samples.in_column(series.column)
        said = f"{series.header} {in_margins}"
        if series.sd_column is not None:
            sd[own] = grid.numbers(samples.row[own], series.sd_column)
        elif says_standard_error(said) and np.isfinite(sd[own]).any():
            count = sample_size(said)
            sd[own] *= np.sqrt(count or np.nan)
            if count:
                remarks.assumptions.append(f"{grid.place}: the standard errors are turned into SDs with n = {count}.")
            else:
                reason = "an SD needs their n, such as n = 3"
                remarks.losses.append(f"{grid.place}: the standard errors are left out, as {reason}.")
    return replace(samples, sd=sd)


def _in_percent(item: CurveBlock, written: Samples, scales: list[Scale], source: Source) -> Samples:
    """The samples that count, as cumulative release."""
    release_pct = np.empty(len(written))
    sd_pct = np.empty(len(written))
    for scale in dict.fromkeys(scales):
        is_own = _by_column(item, [other == scale for other in scales])[written.column]
        release_pct[is_own], sd_pct[is_own] = Amounts(item, written.only(is_own), scale, source).released()
    _check_range(item.block, written, release_pct)
    return replace(written, value=release_pct, sd=sd_pct).only(np.isfinite(written.value))


def _check_range(block: Block, written: Samples, release_pct: Floats) -> None:
    is_impossible = (release_pct < LOWEST_PCT) | (release_pct > HIGHEST_PCT)
    if is_impossible.any():
        first = np.argmax(is_impossible)
        expected = f"{LOWEST_PCT:g} to {HIGHEST_PCT:g}%."
        if release_pct[first] != written.value[first]:
            expected += f" It gives {release_pct[first]:.4g}%."
        raise block.grid.error(written.row[first], written.column[first], "release_pct", expected)


def _with_origins(block: Block, points: Samples, remarks: Remarks) -> Samples:
    """A point just before time 0, with about nothing released, was picked off a plot's origin."""
    is_early = points.time_days < 0
    if not is_early.any():
        return points
    is_far = (np.abs(points.value) > ORIGIN_PCT) | (points.time_days < -ORIGIN_SHARE * points.time_days.max())
    if (is_early & is_far).any():
        row = points.row[is_early & is_far][0]
        raise block.grid.error(row, block.time_column, "time_days", f"0 to {MAX_DAYS:,.0f} days.")
    cells = block.grid.quoted(np.unique(points.row[is_early]), block.time_column)
    remarks.assumptions.append(f"{block.grid.place}: read as the origin, with nothing released at time 0: {cells}.")
    return replace(points, time_days=points.time_days.clip(0), value=np.where(is_early, 0, points.value))


def _without_placeholders(block: Block, points: Samples, remarks: Remarks) -> Samples:
    is_placeholder = shapes.placeholders(points)
    if is_placeholder.any():
        cells = block.grid.quoted(points.row[is_placeholder], points.column[is_placeholder])
        remarks.losses.append(f"{block.grid.place}: left out, as zeros that stand for samples yet to come: {cells}.")
    return points.only(~is_placeholder)
