"""Whose each row of a block is, and whether it is a sample or a summary."""

from dataclasses import replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Objects
from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.labels import Statistic, is_remark, statistic_named
from depotlab.tables.headers.vocabulary import VAGUE_NAME_RANK
from depotlab.tables.samples.labels import Label, last_true
from depotlab.tables.samples.layout import Layout
from depotlab.tables.samples.samples import Samples, groups_of


def names_label(layout: Layout) -> Label | None:
    """The column of batches. A "Sample" or "ID" that is new at every time numbers the samples instead."""
    label = layout.label_of("formulation")
    if label is None or label.header.rank < VAGUE_NAME_RANK:
        return label
    block = layout.block
    times = block.grid.texts(block.rows, block.time_column)
    return None if label.is_filled.all() and len(set(label.texts)) == len(times) and len(set(times)) > 2 else label


def batch_names(block: Block, label: Label | None) -> Objects:
    """For each row, from the column of names or from headings between the rows; "" where there are neither."""
    if label is None:
        return _section_names(block)
    if not label.is_filled[0]:
        raise block.grid.error(block.rows[0], label.column, "formulation", "a name.")
    return label.texts[last_true(label.is_filled)]


def _section_names(block: Block) -> Objects:
    grid = block.grid
    rows = block.rows
    unnamed = np.full(len(rows), "", object)
    if not block.header_rows or block.header_rows[0] == rows[0] - 1:
        return unnamed
    columns = [*block.time_columns, *block.columns]
    first_column = min(columns)
    opens_a_run = np.diff(rows, prepend=-1) > 1
    headings = {}
    for row in (rows[opens_a_run] - 1).tolist():
        text = grid.text(row, first_column)
        header = grid.header(row, first_column)
        stands_alone = grid.is_text[row, first_column] and grid.filled[row, columns].sum() == 1
        if stands_alone and not is_remark(text) and header.name and not header.column:
            headings[row] = grid.glossary.batch_in(text) or text
    if len(headings) < 2 or rows[0] - 1 not in headings:
        return unnamed
    return np.array(list(headings.values()), object)[np.searchsorted(list(headings), rows) - 1]


def statistics_label(labels: list[Label]) -> Label | None:
    """The column that marks rows as a mean, an SD or another summary."""
    worded = [
        label for label in labels if not (label.is_numeric or label.header.role or label.header.column == "notes")
    ]
    return next((label for label in worded if Statistic.MEAN in map(statistic_named, pd.unique(label.texts))), None)


def without_summaries(samples: Samples, texts: Objects) -> Samples:
    """A mean is kept, with the SD in its own row, only where its replicates are not given."""
    statistics = np.array([statistic_named(text) for text in texts])
    is_single = np.asarray(pd.isna(statistics))
    points = groups_of(samples.curves, samples.column, samples.time_days)
    has_singles = np.bincount(points, is_single)[points] > 0
    is_sd = statistics == Statistic.SD
    sd_of_point = np.full(len(samples), np.nan)
    sd_of_point[points[is_sd]] = samples.value[is_sd]
    sd = np.where(is_single | np.isnan(sd_of_point[points]), samples.sd, sd_of_point[points])
    marked = replace(samples, sd=sd, replicate=np.where(is_single, samples.replicate, ""))
    return marked.only(is_single | ((statistics == Statistic.MEAN) & ~has_singles))
