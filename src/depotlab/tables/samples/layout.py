"""Sorting a block's columns: which hold its values, and which describe the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.cues import Cue
from depotlab.tables.headers.glossary import IGNORE, OWN
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.labels import BELOW_LIMIT, is_blank_unit, is_unit
from depotlab.tables.headers.units import Kind, unit_named
from depotlab.tables.samples.labels import Label, last_true
from depotlab.tables.samples.marks import Marks, mark_named
from depotlab.tables.samples.samples import count_groups
from depotlab.tables.samples.series import Series, headers_over, naming_rows, series_of

Selection = Callable[[Block, list[Series], Marks, bool], list[Series]]
"""Chooses the values among a block's columns of numbers. The flag says that a column names each row's batch."""
OF_THE_VESSEL = ("dose_mg", "vessel_ml", "sample_ml")
_NEVER_A_BATCH = ("formulation", "notes", *OF_THE_VESSEL, *ALL_CONDITIONS)
_OF_THE_VALUES = {Cue.RELEASE, Cue.REMAINING, Cue.MEAN, Cue.SD, Cue.MODELLED}


@dataclass(frozen=True, eq=False)
class Layout:
    """What each column of a block is."""

    block: Block
    """In which the cells have the units that a column of units gives them."""
    series: tuple[Series, ...]
    """Those that hold its values."""
    unread: tuple[Series, ...]
    """Other columns of numbers."""
    labels: tuple[Label, ...]
    """All that could tell samples apart."""
    marks: Marks

    def label_of(self, column: str) -> Label | None:
        """The surest label that is one of the product's columns, such as formulation or dose_mg."""
        known = [label for label in self.labels if label.header.column == column]
        return min(known, key=lambda label: label.header.rank, default=None)


def layout_of(block: Block, select: Selection) -> Layout:
    """Sort the columns, and let `select` choose the values."""
    marks = Marks.of(block)
    names_rows = naming_rows(block)
    headers = {column: texts for column, texts in headers_over(block, names_rows).items() if column not in marks.kinds}
    own_headers = {column: _own_header(block, texts) for column, texts in headers.items()}
    has_names = not block.grid.turned and any(header.column == "formulation" for _, header in own_headers.values())
    numeric: list[Series] = []
    labels: list[Label] = []
    for column, (title, header) in own_headers.items():
        if header.meaning == IGNORE:
            continue
        if _is_numeric(block, column) and _may_be_values(block, column, header, headers[column], has_names):
            follows_sign = column > 0 and block.grid.text(block.rows[-1], column - 1) in ("±", "+/-")
            numeric.append(series_of(block, column, [*headers[column], "SD"] if follows_sign else headers[column]))
        else:
            labels.append(Label(block.grid, block.rows, column, title, Header(title) if block.grid.turned else header))
    block, labels = _with_units_in_cells(block, labels, numeric)
    series = select(block, _without_levels(block, numeric, labels, has_names), marks, has_names)
    used = {item.column for item in series} | {item.sd_column for item in series}
    unread = [item for item in numeric if item.column not in used]
    for item in unread:
        is_working = item.cues & _OF_THE_VALUES or (Cue.NOT_RELEASE in item.cues and Cue.CONDITION not in item.cues)
        if not (is_working or item.replicate or item.meaning or block.grid.turned):
            labels.append(Label(block.grid, block.rows, item.column, *own_headers[item.column]))
    labels.sort(key=lambda label: label.column)
    labels += _labels_above(block, names_rows, series)
    return Layout(block, tuple(series), tuple(unread), tuple(labels), marks)


def _own_header(block: Block, headers: list[str]) -> tuple[str, Header]:
    """The lowest header, unless that is only the unit of a known column."""
    glossary = block.grid.glossary
    if len(headers) > 1 and (is_unit(headers[-1]) or is_blank_unit(headers[-1])):
        above = glossary.header(headers[-2])
        if above.column or above.meaning or above.resembles:
            return headers[-2], replace(above, unit=above.unit or glossary.header(headers[-1]).unit)
    title = headers[-1] if headers else ""
    return title, glossary.header(title)


def _is_numeric(block: Block, column: int) -> bool:
    """Whether a third of its entries are numbers, or marks in their place such as <LOQ and #N/A."""
    grid = block.grid
    numbered = block.rows[np.isfinite(grid.value[block.rows, column])]
    if len(numbered) and grid.is_moment(numbered[0], column):
        return False
    worded = block.rows[grid.is_text[block.rows, column]]
    if len(worded) <= 2 * len(numbered):
        return True
    texts = (grid.text(row, column) for row in worded)
    return all(BELOW_LIMIT.fullmatch(text) or text.startswith("#") for text in texts)


def _may_be_values(block: Block, column: int, header: Header, texts: list[str], has_names: bool) -> bool:
    """A batch may be called PLGA, T or Vial, and then its column rises, as no setting or recipe does."""
    if header.meaning == OWN or header.role:
        return False
    if block.grid.turned:
        return True
    steps = np.diff(block.grid.value[block.sampled_rows, column])
    steps = steps[np.isfinite(steps)]
    if not header.column:
        numbers_the_rows = column < block.time_column and len(steps) and (steps == 1).all()
        return bool(header.meaning) or not numbers_the_rows
    if header.meaning or column < block.time_column or header.column in _NEVER_A_BATCH:
        return False
    if header.column == "replicate":
        return len(texts) > 1 and block.grid.glossary.header(texts[0]).column != "replicate"
    if header.column == "time" and header.name != "T":
        return False
    return header.column == "drug" or (not has_names and bool((steps > 0).sum() > len(steps) / 2))


def _with_units_in_cells(block: Block, labels: list[Label], numeric: list[Series]) -> tuple[Block, list[Label]]:
    """A column of units is no label. "Unit" heads one as often as it heads vessels."""
    others = []
    for label in labels:
        texts = label.texts[last_true(label.is_filled)] if "unit" in label.title.casefold() else np.array([""])
        units = {text: unit for text in set(texts.tolist()) if (unit := unit_named(text))}
        if len(units) < len(set(texts.tolist())):
            others.append(label)
            continue
        is_of_times = all(unit.kind == Kind.TIME for unit in units.values())
        columns = block.time_columns if is_of_times else [item.column for item in numeric if item.unit is None]
        # Each quantity may have a column of units after it.
        follows_one = label.column - 1 in columns and sum("unit" in other.title.casefold() for other in labels) > 1
        symbols = np.array([units[text].symbol for text in texts.tolist()], object)
        grid = block.grid.with_units(block.rows, [label.column - 1] if follows_one else columns, symbols)
        block = replace(block, grid=grid)
    return block, others


def _without_levels(block: Block, numeric: list[Series], labels: list[Label], has_names: bool) -> list[Series]:
    """Where a table has several curves down its rows, a column of numbers may say which, as a speed of 50 or 100."""
    times = block.grid.value[block.rows, block.time_column]
    if len(numeric) < 2 or block.grid.turned or (np.diff(times) > 0).all():
        return numeric
    naming = [label.texts for label in labels if label.header.column in ("formulation", "replicate")]
    repeats_samples = count_groups(np.nan_to_num(times), *naming) < len(times)
    fewest_levels = 1 if repeats_samples else 2
    if naming and not has_names and not repeats_samples:
        return numeric
    measured = [item for item in numeric if not _is_level(block, item, fewest_levels)]
    return measured or numeric


def _is_level(block: Block, series: Series, fewest_levels: int) -> bool:
    """Whether a column takes a few values that go on side by side in time, where a measurement would rise or fall."""
    if series.meaning or series.replicate or series.cues & _OF_THE_VALUES:
        return False
    values = block.grid.value[block.rows, series.column]
    times = block.grid.value[block.rows, block.time_column]
    stated = values[np.isfinite(values)]
    has_few_values = fewest_levels <= len(set(stated)) <= (len(stated) + 1) / 2
    if not has_few_values or block.grid.is_text[block.rows, series.column].any():
        return False
    at_lowest = times[values == stated.min()]
    at_highest = times[values == stated.max()]
    return bool(at_highest.min() <= at_lowest.max() and at_lowest.min() <= at_highest.max())


def _labels_above(block: Block, names_rows: list[int], series: list[Series]) -> list[Label]:
    turned = block.grid.transposed()
    columns = np.array([item.column for item in series], int)
    labels = []
    for row in block.header_rows:
        title = block.grid.text(row, block.time_column)
        header = block.grid.glossary.header(title.rstrip(":"))
        if row not in names_rows and header.meaning != IGNORE and not mark_named(title) and title.casefold() != "x":
            labels.append(Label(turned, columns, row, title.rstrip(":"), header, is_above=True))
    return labels
