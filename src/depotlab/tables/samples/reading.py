"""From one block to its samples: each value with its batch, its replicate, its time and its conditions."""

from dataclasses import replace

import numpy as np

from depotlab.core.arrays import Bools, crossing
from depotlab.core.result import listed
from depotlab.tables.blocks.block import Block
from depotlab.tables.blocks.stars import excluded_by_stars
from depotlab.tables.grid.cell import is_gap
from depotlab.tables.headers.labels import BELOW_LIMIT
from depotlab.tables.samples.conditions import with_known_conditions, with_storage_known
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.labels import Label
from depotlab.tables.samples.parting import named_by_labels, with_own_conditions
from depotlab.tables.samples.rows import batch_names, names_label, statistics_label, without_summaries
from depotlab.tables.samples.samples import Samples, joined
from depotlab.tables.samples.stated import with_stated_conditions
from depotlab.tables.samples.times import block_days, time_title


def samples_of(item: CurveBlock, home: str, is_plasma: bool, workings: list[Label]) -> tuple[Samples, dict[str, str]]:
    """With the user's own headers, by the product's keys. Values are as written, and NaN if marked as not to be used.

    `home` names the batch where neither the rows nor the headers do.
    `workings` are the labels that the caller uses to work out the values. In plasma, a mark such as BLQ is a 0.
    """
    block = item.block
    names = names_label(item)
    replicates = item.label_of("replicate")
    row_names = batch_names(block, names)
    days, clock_columns = block_days(item, row_names)
    labels = [label for label in item.labels if label is not names]
    labels += [_as_label(block, column) for column in block.time_columns if column not in clock_columns]
    statistics = statistics_label(labels)
    labels = [label for label in labels if label not in (replicates, statistics)]

    is_sample, is_excluded = _sample_cells(item, is_plasma)
    positions, at_rows = np.nonzero(is_sample.T)
    cells = block.rows[at_rows], np.array([series.column for series in item.series])[positions]
    series_names = np.array([series.name for series in item.series], object)
    has_several_names = len(set(series_names)) > 1
    if row_names[0] and not has_several_names:
        series_names[:] = ""
    elif not row_names[0]:
        series_names[series_names == ""] = home
    samples = Samples(
        *cells,
        formulation=joined(row_names[at_rows], series_names[positions]),
        replicate=np.array([series.replicate for series in item.series], object)[positions],
        time_days=days[at_rows],
        value=np.where(is_excluded[at_rows, positions], np.nan, np.nan_to_num(block.grid.value[cells])),
        sd=block.grid.sd[cells],
    )
    headers = {"time_days": time_title(block, clock_columns[0])}
    if not len(samples):
        return samples, headers
    # Until the curves are known, a mean's row is held apart from the others as a replicate is.
    for label in dict.fromkeys(filter(None, [statistics, replicates])):
        samples = replace(samples, replicate=joined(label.of(samples, label.texts, item.is_tidy), samples.replicate))

    labels = [with_storage_known(item, samples, label) for label in labels]
    are_named = bool(row_names[0] or has_several_names or block.batch)
    naming = [] if are_named else [label for label in labels if not (label.is_above and item.first.name)]
    samples, naming = named_by_labels(item, samples, [label for label in naming if label not in workings])
    samples = with_stated_conditions(item, samples)
    samples, known = with_known_conditions(item, samples, labels)
    others = [label for label in labels if label not in (*naming, *known.values(), *workings)]
    samples, own = with_own_conditions(item, samples, others)
    if statistics:
        samples = without_summaries(samples, statistics.texts[statistics.cells_of(samples)])

    used = {"formulation": naming[0] if naming else names, "replicate": replicates, **known, **own}
    _account_for_columns(item, labels, [*naming, *known.values(), *own.values(), *workings])
    headers |= {key: label.title for key, label in used.items() if label and label.title}
    return replace(samples, are_named=are_named or bool(naming)), headers


def _as_label(block: Block, column: int) -> Label:
    title = block.header_text(column)
    return Label(block.grid, block.rows, column, title, block.grid.glossary.header(title))


def _sample_cells(item: CurveBlock, is_plasma: bool) -> tuple[Bools, Bools]:
    """(row, series): the cells that hold a sample, and those of them that are marked as not to be used."""
    block = item.block
    grid = block.grid
    columns = [series.column for series in item.series]
    cells = crossing(block.rows, columns)
    is_excluded = item.marks.excluded(columns)
    is_excluded |= excluded_by_stars(grid, block.rows, columns, item.margins.statements, item.remarks)
    is_left_out = grid.is_text[cells] & ~is_excluded
    for row, position in np.argwhere(is_left_out).tolist():
        cell = block.rows[row], columns[position]
        if is_plasma and BELOW_LIMIT.fullmatch(grid.text(*cell)):
            is_left_out[row, position] = False
        elif not is_gap(grid.text(*cell)):
            expected = "a number, or a mark such as BLQ." if is_plasma else "a number, or an empty cell."
            raise grid.error(*cell, "the plasma level" if is_plasma else "release_pct", expected)
    for is_named, reason in ((is_excluded & grid.filled[cells], "they are marked so"), (is_left_out, "not numbers")):
        if is_named.any():
            positions, rows = np.nonzero(is_named.T)
            quoted = grid.quoted(block.rows[rows], np.array(columns)[positions])
            item.remarks.losses.append(f"{item.place}: left out, as {reason}: {quoted}.")
    for column in np.array(columns)[grid.has_unit[cells].any(axis=0)].tolist():
        # This asks about a number that could be read in two ways.
        grid.numbers(block.rows, column)
    return (grid.filled[cells] & ~is_left_out) | is_excluded, is_excluded


def _account_for_columns(item: CurveBlock, labels: list[Label], used: list[Label]) -> None:
    """Name the columns and header rows that were not used."""
    block = item.block
    used_columns = {label.column for label in used if not label.is_above}
    unread = {
        series.column: series.header or f"the one from {block.grid.address(block.rows[0], series.column)}"
        for series in item.unread
        if series.column not in used_columns
    }
    if unread:
        titles = listed(list(dict.fromkeys(unread.values())), 8)
        item.assume(f"columns of numbers that are not read: {titles}.")
    unused = [label for label in labels if label not in used]
    others = [label.title for label in unused if label.title and (label.is_above or label.column not in unread)]
    if others:
        item.remarks.notes.append(f"{item.place}: not used for the curves: {listed(others, 12)}.")
