"""From one block to its points, a step at a time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.curves import MAX_DAYS
from depotlab.core.result import listed
from depotlab.tables.blocks.block import Block
from depotlab.tables.grid.cell import is_gap
from depotlab.tables.headers.statements import time_unit_stated
from depotlab.tables.headers.units import Kind
from depotlab.tables.release import shapes
from depotlab.tables.release.amounts import Samples, adds_samples, released
from depotlab.tables.release.checks import Checks
from depotlab.tables.release.choosing import ReleaseBlock
from depotlab.tables.release.points import Points
from depotlab.tables.release.repeats import check_one_curve, with_columns_told_apart, with_rows_told_apart
from depotlab.tables.release.rows import Rows, joined, rows_of
from depotlab.tables.release.scales import Scale, scales_of
from depotlab.tables.release.series import naming_rows
from depotlab.tables.release.settings import SETTINGS, BlockSettings, conditions_in_header
from depotlab.tables.release.values import Values, values_of
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import Source

LOWEST_PCT = -20.0
HIGHEST_PCT = 200.0
ORIGIN_PCT = 5.0
"""A point picked off a plot's origin lies within this of 0."""
_BY_SUMS = (Kind.CONCENTRATION, Kind.MASS_RATE, Kind.SHARE_RATE)


def points_of(item: ReleaseBlock, home: str, source: Source, remarks: Remarks, are_running: bool) -> Points:
    """`home` names the batch where neither the rows nor the headers do."""
    checks = Checks(item, source, remarks, are_running)
    checks.not_titled_otherwise()
    checks.no_sd_as_batch()
    rows = rows_of(item.block, item.layout, _with_stated_time_unit(item, source), remarks)
    values = values_of(item, rows, remarks)
    scales = scales_of(item, values, source, remarks)
    has_several_names = len({series.name for series in item.layout.series}) > 1
    reading = _Reading(item, home, source, rows, BlockSettings.of(item, rows, remarks), has_several_names)
    _account_for_columns(item, rows, remarks)

    written = reading.points(values, scales)
    if not len(written):
        return written
    points = _without_placeholders(written)
    is_doubted = _flags_by_column(item, [scale.unit.symbol == "%" and not scale.is_confirmed for scale in scales])
    is_summed = _flags_by_column(item, [scale.unit.kind in _BY_SUMS for scale in scales])
    is_vouched_for = _flags_by_column(item, [series.meaning == "curve" for series in item.layout.series])
    checks.no_fractions_as_percent(points, is_doubted)
    counting = checks.counting_instead(points, ~is_summed & ~is_vouched_for)
    if counting:
        written = reading.points(values, [replace(scale, counting=counting) for scale in scales])
        points = _without_placeholders(written)

    if len(points) < len(written):
        _name_placeholders(item.block, written, remarks)
    points = _with_origins(item.block, points, remarks)
    if is_summed.any():
        checks.note_falling_sums(points, is_summed)
    return with_rows_told_apart(item.block, points, source)


def _with_stated_time_unit(item: ReleaseBlock, source: Source) -> Source:
    """A footnote such as "Times are in hours" stands for the user's answer."""
    units = [unit for caption in item.margins.statements if (unit := time_unit_stated(caption.text))]
    return replace(source, time_unit=units[0].symbol) if units and source.time_unit is None else source


def _flags_by_column(item: ReleaseBlock, flags: list[bool]) -> Bools:
    by_column = np.zeros(item.block.grid.width, bool)
    by_column[[series.column for series in item.layout.series]] = flags
    return by_column


@dataclass(frozen=True, eq=False)
class _Reading:
    """What is common to all of a block's series."""

    item: ReleaseBlock
    home: str
    source: Source
    rows: Rows
    settings: BlockSettings
    has_several_names: bool

    def points(self, values: list[Values], scales: list[Scale]) -> Points:
        block = self.item.block
        parts = [self._series_points(each, scale) for each, scale in zip(values, scales, strict=True)]
        may_be_pooled = not self.rows.are_named and not self.rows.replicates.any()
        if may_be_pooled and not (np.diff(self.rows.days) > 0).all():
            for part in filter(len, parts):
                check_one_curve(block, _without_placeholders(part))
        return Points.joined(with_columns_told_apart(block, list(self.item.layout.series), parts, self.source))

    def _series_points(self, values: Values, scale: Scale) -> Points:
        block = self.item.block
        series = values.series
        kept = np.isfinite(values.numbers)
        samples = self._samples(values, scale, kept)
        if values.is_excluded.any() and adds_samples(samples, self.source):
            self._check_none_missing(values)
        result = released(samples, self.source)
        _check_range(block, series.column, block.rows[kept], samples.numbers, result.release_pct)
        unknown = np.full(len(samples.days), np.nan)
        return Points(
            row=block.rows[kept],
            column=np.full(len(samples.days), series.column),
            formulation=samples.names,
            replicate=samples.replicates,
            time_days=samples.days,
            release_pct=result.release_pct,
            sd_pct=result.sd_pct,
            temperature_c=samples.settings.get("temperature_c", unknown),
            medium_ph=samples.settings.get("medium_ph", unknown),
        )

    def _samples(self, values: Values, scale: Scale, kept: Bools) -> Samples:
        series = values.series
        rows = self.rows
        numbers = values.numbers
        if scale.unit.kind == Kind.CONCENTRATION:
            numbers = numbers * self.item.layout.marks.dilution(series.column, self.item.first.column, series.header)
        own_name = series.name or self.home
        if rows.are_named:
            own_name = series.name if self.has_several_names else ""
        settings = self.settings.of_series(series)
        return Samples(
            place=self.item.block.grid.place,
            scale=scale,
            names=joined(rows.names, own_name)[kept],
            replicates=joined(rows.replicates, series.replicate)[kept],
            days=rows.days[kept],
            numbers=numbers[kept],
            sd=values.sd[kept],
            settings={name: np.broadcast_to(given, kept.shape)[kept] for name, given in settings.items()},
        )

    def _check_none_missing(self, values: Values) -> None:
        """Where samples are added up, one cannot be left out without lowering all that follow."""
        block = self.item.block
        rows = self.rows
        counted_days = pd.Series(np.where(values.is_excluded, np.nan, rows.days))
        last_days = counted_days.groupby([rows.names, rows.replicates]).transform("max").to_numpy()
        missing = block.rows[values.is_excluded & (rows.days < last_days)]
        if len(missing):
            expected = "a value that counts, as its drug is part of every later total. Enter an unmarked estimate."
            raise block.grid.error(missing[0], values.series.column, "the excluded sample", expected)


def _check_range(block: Block, column: int, rows: Ints, written: Floats, release_pct: Floats) -> None:
    is_impossible = (release_pct < LOWEST_PCT) | (release_pct > HIGHEST_PCT)
    if is_impossible.any():
        first = np.argmax(is_impossible)
        expected = f"{LOWEST_PCT:g} to {HIGHEST_PCT:g}%."
        if release_pct[first] != written[first]:
            expected += f" It gives {release_pct[first]:.4g}%."
        raise block.grid.error(rows[first], column, "release_pct", expected)


def _with_origins(block: Block, points: Points, remarks: Remarks) -> Points:
    """A point just before time 0, with about nothing released, was picked off a plot's origin."""
    is_early = points.time_days < 0
    if not is_early.any():
        return points
    wrong_rows = points.row[is_early & (np.abs(points.release_pct) > ORIGIN_PCT)]
    if len(wrong_rows):
        raise block.grid.error(wrong_rows[0], block.time_column, "time_days", f"0 to {MAX_DAYS:,.0f} days.")
    cells = block.grid.quoted(np.unique(points.row[is_early]), block.time_column)
    remarks.assumptions.append(f"{block.grid.place}: read as the origin, with nothing released at time 0: {cells}.")
    return replace(points, time_days=points.time_days.clip(0), release_pct=np.where(is_early, 0, points.release_pct))


def _without_placeholders(points: Points) -> Points:
    is_placeholder = shapes.placeholders(points.curves)
    return points.only(~points.curves.points_at(is_placeholder)) if is_placeholder.any() else points


def _name_placeholders(block: Block, points: Points, remarks: Remarks) -> None:
    zeros = points.only(points.curves.points_at(shapes.placeholders(points.curves)))
    cells = block.grid.quoted(zeros.row, zeros.column)
    remarks.losses.append(f"{block.grid.place}: left out, as zeros that stand for samples yet to come: {cells}.")


def _has_only_gaps(block: Block, column: int) -> bool:
    """As a batch has whose every value is "<LOQ" or an error."""
    texts = (block.grid.text(row, column) for row in block.rows)
    return all(len(text) > 1 and is_gap(text) for text in texts if text)


def _account_for_columns(item: ReleaseBlock, rows: Rows, remarks: Remarks) -> None:
    """Name the columns and header rows that were not used, and the conditions that headers gave."""
    block = item.block
    layout = item.layout
    place = block.grid.place
    unread = [
        series.header or f"the one from {block.grid.address(block.rows[0], series.column)}" for series in layout.unread
    ]
    for column in layout.labels:
        header = block.header_text(column)
        if not block.grid.glossary.header(header).column and _has_only_gaps(block, column):
            unread.append(header or block.grid.address(block.rows[0], column))
    if unread:
        remarks.assumptions.append(f"{place}: columns not read as release: {listed(list(dict.fromkeys(unread)), 8)}.")
    used = {*rows.label_columns, *(column for name, column in layout.described.items() if name in SETTINGS)}
    unused = [block.header_text(column) for column in layout.labels if column not in used]
    for row in sorted(set(block.header_rows) - set(naming_rows(block))):
        if block.grid.header(row, block.time_column).column not in SETTINGS:
            unused.append(block.grid.text(row, block.time_column))
    if any(unused):
        remarks.notes.append(f"{place}: not used for the curves: {listed(list(filter(None, unused)), 12)}.")
    stating = [series.header for series in layout.series if conditions_in_header(series)]
    if stating:
        remarks.assumptions.append(f"{place}: the test's conditions are taken from the header of {listed(stating)}.")
