"""What each row of a block is: its batch, its replicate, its time, and whether it is a sample or a summary."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints, Objects
from depotlab.core.formulations import CONDITIONS
from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.labels import Statistic, is_remark, statistic_named
from depotlab.tables.headers.units import RELEASE_KINDS, Kind, unit_named
from depotlab.tables.headers.vocabulary import VAGUE_NAME_RANK
from depotlab.tables.release.layout import Layout
from depotlab.tables.release.times import block_days
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import Source

NO_ROW = -1


@dataclass(frozen=True, eq=False)
class Rows:
    """Arrays with an item for each of a block's rows. A name or a replicate is "" where the rows give none."""

    names: Objects
    replicates: Objects
    days: Floats
    is_measured: Bools
    """False for a row that sums up others, such as their SD."""
    sd_rows: Ints
    """For a mean, the position of the row that has its SD, or `NO_ROW`."""
    value_units: Objects | None
    """From a column that gives each row's unit."""
    label_columns: frozenset[int]
    """The columns that were used to tell all this."""

    @property
    def are_named(self) -> bool:
        """Whether the rows say whose they are."""
        return bool(self.names[0])


def rows_of(block: Block, layout: Layout, source: Source, remarks: Remarks) -> Rows:
    """Read a block's label columns and its times."""
    names = _batch_names(block, layout)
    time_unit_column = _unit_column(block, layout, {Kind.TIME})
    value_unit_column = _unit_column(block, layout, RELEASE_KINDS)
    days = block_days(block, names, _unit_symbols(block, time_unit_column), source, remarks)
    # "Unit" heads a column of units as often as one of vessels.
    is_of_units = layout.described.get("replicate") in (time_unit_column, value_unit_column)
    replicates = _unlabelled(block) if is_of_units else _replicates(block, layout, names)
    statistic_column = _statistic_column(block, layout)
    is_measured = np.ones(len(days), bool)
    sd_rows = np.full(len(days), NO_ROW)
    tags = replicates if statistic_column is None else filled_down(block, statistic_column)
    candidates = [at for at in layout.labels if at not in (statistic_column, layout.described.get("notes"))]
    telling = _batch_columns(block, layout, candidates, pd.DataFrame({"name": names, "tag": tags, "days": days}))
    if telling and not names[0]:
        headers = " and ".join(f'"{block.header_text(column)}"' for column in telling)
        remarks.assumptions.append(f"{block.grid.place}: the curves are told apart, and named, by {headers}.")
    for column in telling:
        names = joined(names, filled_down(block, column))
    if statistic_column is not None:
        statistics = np.array([statistic_named(text) for text in block.grid.texts(block.rows, statistic_column)])
        replicates = np.where(pd.isna(statistics), replicates, "")
        is_measured, sd_rows = _samples_and_means(names, days, statistics)
    used = {time_unit_column, value_unit_column, statistic_column, *telling}
    return Rows(
        names=names,
        replicates=replicates,
        days=days,
        is_measured=is_measured,
        sd_rows=sd_rows,
        value_units=_unit_symbols(block, value_unit_column),
        label_columns=frozenset(column for column in used if column is not None),
    )


def filled_down(block: Block, column: int) -> Objects:
    """A label is often written only on the first of its rows."""
    texts = block.grid.texts(block.rows, column)
    return texts[_last_true(block.grid.filled[block.rows, column])]


def joined(labels: Objects, extra: Objects | str) -> Objects:
    """Labels with a second part, either of which may be empty throughout."""
    if not len(extra):
        return labels
    return np.asarray(labels + " / " + extra if labels[0] else labels + extra)


def _last_true(flags: Bools) -> Ints:
    """For each position, the last one up to it at which a flag is set."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), 0))


def _unlabelled(block: Block) -> Objects:
    return np.full(len(block.rows), "", object)


def _batch_names(block: Block, layout: Layout) -> Objects:
    """From the column of names, or from headings between the rows."""
    column = layout.described.get("formulation")
    if column is None:
        return _section_names(block)
    names = filled_down(block, column)
    if not names[0]:
        raise block.grid.error(block.rows[0], column, "formulation", "a name.")
    # A "Sample" or "ID" that is new at every time numbers the samples, not the batches.
    is_vague = block.grid.glossary.header(block.header_text(column)).rank >= VAGUE_NAME_RANK
    if is_vague and len(set(names)) == len(names) > 2 and len(set(filled_down(block, block.time_column))) > 2:
        return _section_names(block)
    return names


def _section_names(block: Block) -> Objects:
    grid = block.grid
    rows = block.rows
    if not block.header_rows or block.header_rows[0] == rows[0] - 1:
        return _unlabelled(block)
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
        return _unlabelled(block)
    return np.array(list(headings.values()), object)[np.searchsorted(list(headings), rows) - 1]


def _replicates(block: Block, layout: Layout, names: Objects) -> Objects:
    """Blanks are filled down only in a batch whose labels are each written once, at the top of a run of rows."""
    column = layout.described.get("replicate")
    if column is None:
        return _unlabelled(block)
    labels = block.grid.texts(block.rows, column)
    is_labelled = block.grid.filled[block.rows, column]
    if is_labelled.all():
        return labels
    opens_batch = np.append(True, names[1:] != names[:-1])
    batches = np.cumsum(opens_batch) - 1
    stands_alone = is_labelled & np.append(is_labelled[1:] | opens_batch[1:], True)
    label_counts = np.bincount(batches, is_labelled)
    is_written_once = is_labelled[opens_batch] & (np.bincount(batches, stands_alone) == 0) & (label_counts > 1)
    return np.where(is_written_once[batches], labels[_last_true(is_labelled)], labels)


def _statistic_column(block: Block, layout: Layout) -> int | None:
    """The column that marks rows as a mean, an SD or another summary."""
    for column in [*layout.labels, layout.described.get("replicate")]:
        if column is None or column == layout.described.get("notes"):
            continue
        text_rows = block.rows[block.grid.is_text[block.rows, column]]
        if Statistic.MEAN in map(statistic_named, set(block.grid.texts(text_rows, column).tolist())):
            return column
    return None


def _samples_and_means(names: Objects, days: Floats, statistics: Objects) -> tuple[Bools, Ints]:
    """The rows to keep, with a mean only where its replicates are not given, and the row of each mean's SD."""
    is_measured = np.asarray(pd.isna(statistics))
    sd_rows = np.full(len(names), NO_ROW)
    samples = list(zip(names, days, strict=True))
    given = {samples[row] for row in np.flatnonzero(is_measured)}
    sd_row_of = {samples[row]: row for row in np.flatnonzero(statistics == Statistic.SD)}
    for row in np.flatnonzero(statistics == Statistic.MEAN):
        if samples[row] not in given:
            is_measured[row] = True
            sd_rows[row] = sd_row_of.get(samples[row], NO_ROW)
    return is_measured, sd_rows


def _batch_columns(block: Block, layout: Layout, candidates: list[int], samples: pd.DataFrame) -> list[int]:
    """The columns, such as the medium or an experiment's number, by which rows of one name are different batches."""
    if not candidates:
        return []
    conditions = [layout.described[name] for name in CONDITIONS if _parts_tests(block, layout, name, samples)]
    labels = {column: filled_down(block, column) for column in candidates}
    samples = samples.assign(**{str(column): labels[column] for column in conditions})
    # A label starts in the first row, and stands beside two rows or more on average.
    usable = {column: texts for column, texts in labels.items() if texts[0] and len(set(texts)) <= len(samples) / 2}
    return conditions + sorted(_labels_needed(samples, usable))


def _labels_needed(samples: pd.DataFrame, labels: dict[int, Objects]) -> list[int]:
    """Take the column that settles most conflicts between rows, for as long as one settles half of those left."""
    has_names = bool(samples["name"].iloc[0])
    count_conflicts = _count_repeats if has_names or _count_repeats(samples) else _count_restarts
    # Rows with no names may take several labels to tell apart, none of which does much alone.
    with_all = samples.assign(**{str(column): texts for column, texts in labels.items()})
    takes_several = not has_names and count_conflicts(with_all) == 0

    needed = []
    unused = dict(labels)
    conflicts = count_conflicts(samples)
    while unused and conflicts:
        left_by = {column: count_conflicts(samples.assign(label=texts)) for column, texts in unused.items()}
        best = min(left_by, key=left_by.__getitem__)
        if left_by[best] > conflicts / 2 and not takes_several:
            break
        needed.append(best)
        samples = samples.assign(**{str(best): unused.pop(best)})
        conflicts = left_by[best]
    return needed


def _parts_tests(block: Block, layout: Layout, condition: str, samples: pd.DataFrame) -> bool:
    """A test condition that changes only where the clock starts again is another test, not a reading."""
    if condition not in layout.described:
        return False
    labels = filled_down(block, layout.described[condition])
    names = samples["name"].to_numpy(object)
    changes = (labels[1:] != labels[:-1]) & (names[1:] == names[:-1])
    return bool(changes.any() and (np.diff(samples["days"])[changes] < 0).all())


def _count_repeats(samples: pd.DataFrame) -> int:
    """How many rows repeat the labels and the time of another."""
    return int(samples.duplicated().sum())


def _count_restarts(samples: pd.DataFrame) -> int:
    """How often the clock goes back among rows of the same labels."""
    labels = [name for name in samples if name != "days"]
    return int((samples.groupby(labels, sort=False)["days"].diff() < 0).sum())


def _unit_column(block: Block, layout: Layout, kinds: Collection[Kind]) -> int | None:
    """A column that gives each row's unit."""
    for column in [*layout.labels, layout.described.get("replicate")]:
        if column is not None and "unit" in block.header_text(column).casefold():
            units = [unit_named(text) for text in set(filled_down(block, column).tolist())]
            if all(unit and unit.kind in kinds for unit in units):
                return column
    return None


def _unit_symbols(block: Block, column: int | None) -> Objects | None:
    if column is None:
        return None
    codes, texts = pd.factorize(filled_down(block, column))
    symbols = [unit.symbol for text in texts if (unit := unit_named(text))]
    return np.array(symbols, object)[codes]
