"""A table of plain columns under a header row: finding the header and the rows, and typing each column."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints, Objects, crossing
from depotlab.tables.grid.cell import CLOCK, DATE, is_gap
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.header import Header, header_of
from depotlab.tables.headers.labels import Statistic, is_blank_unit, is_remark, is_unit, statistic_named, summary_rows
from depotlab.tables.headers.units import Kind, Unit, in_product_unit, unit_named

SEARCHED_ROWS = 40
SAMPLED_CELLS = 1_000
MAX_UNIT_LETTERS = 14


@dataclass(frozen=True, eq=False)
class HeadedTable:
    """`titles` has the text over each column that holds anything, and `units` what a row of units adds to it."""

    grid: Grid
    header_rows: tuple[int, ...]
    """The main one first."""
    titles: dict[int, str]
    units: dict[int, str]
    rows: Ints

    @classmethod
    def under(cls, grid: Grid, header_row: int) -> "HeadedTable":
        """The table below a header, without empty rows, repeats of the header, remarks and totals."""
        header_rows = [header_row]
        titles = {column: grid.text(header_row, column) for column in np.flatnonzero(grid.filled[header_row]).tolist()}
        rows = header_row + 1 + np.flatnonzero(grid.filled[header_row + 1 :, list(titles)].any(axis=1))
        if len(rows) > 1 and _is_second_header(grid, header_row, rows[0]):
            titles = _joined_titles(grid, header_row, rows[0])
            header_rows.append(rows[0])
            rows = rows[1:]
        elif header_row > 0 and grid.filled[header_row - 1].sum() > 1:
            titles = _with_titles_above(grid, header_row, titles)
        units = {}
        units_row = _units_row(grid, list(titles), rows)
        if units_row is not None:
            units = {column: grid.text(units_row, column) for column in titles}
            units = {column: text for column, text in units.items() if not is_blank_unit(text)}
            header_rows.append(units_row)
            rows = rows[rows != units_row]
        return cls(grid, tuple(header_rows), titles, units, _body_rows(grid, titles, rows))

    @property
    def header_row(self) -> int:
        """The row that messages about a header name."""
        return self.header_rows[0]

    @property
    def used(self) -> Bools:
        """Its cells, in a mask of the upright sheet."""
        mask = np.zeros(self.grid.raw.shape, bool)
        mask[crossing([*self.header_rows, *self.rows], list(self.titles))] = True
        return mask.T if self.grid.turned else mask

    def title_with_unit(self, column: int) -> str:
        """The title, with the unit from the row of units in brackets wherever that may change a number."""
        title = self.titles[column]
        if column not in self.units:
            return title
        unit = self.units[column].strip("()[]")
        is_known = is_unit(self.units[column]) and header_of(self.units[column]).kind != Kind.OTHER
        return f"{title} ({unit})" if is_known or self.grid.glossary.header(title).column else title

    def header(self, column: int) -> Header:
        """What a column's title and unit say."""
        return self.grid.glossary.header(self.title_with_unit(column))

    def columns_named(self, name: str) -> list[int]:
        """Those whose header names one of the product's columns."""
        return [column for column in self.titles if self.header(column).column == name]

    def is_numeric(self, column: int) -> bool:
        """Whether most of what it holds is numbers."""
        grid = self.grid
        is_text = grid.is_text[self.rows, column]
        numbered = self.rows[grid.filled[self.rows, column] & ~is_text]
        if not len(numbered) or grid.is_moment(numbered[0], column):
            return False
        words = [row for row in self.rows[is_text][:SAMPLED_CELLS] if not is_gap(grid.text(row, column))]
        return len(words) < min(len(numbered) / 2, SAMPLED_CELLS)

    def worded_rows(self, column: int) -> list[int]:
        """Those with words, a date or a time of day in a column. A mark such as n.d. is only a gap."""
        grid = self.grid
        is_worded = grid.is_text[self.rows, column]
        if grid.symbols(self.rows, column):
            is_worded = is_worded | np.isin(grid.unit[self.rows, column], [DATE, CLOCK])
        rows = self.rows[is_worded]
        texts = grid.texts(rows, column).tolist()
        gaps = set(filter(is_gap, set(texts)))
        return [row for row, text in zip(rows.tolist(), texts, strict=True) if text not in gaps]

    def refuse(self, is_wrong: Bools, column: int, what: str, expected: str) -> None:
        """Raise the error for the first of a column's cells that is wrong, if any is."""
        if is_wrong.any():
            raise self.grid.error(self.rows[is_wrong][0], column, what, expected)

    def numbers(self, column: int, what: str) -> Floats:
        """As written, with NaN for an empty cell and for a mark such as n.d. Other text is refused."""
        values = self.grid.numbers(self.rows, column)
        if worded := self.worded_rows(column):
            raise self.grid.error(worded[0], column, what, "a number.")
        return values

    def numbers_in_one_unit(self, column: int, what: str) -> Floats:
        """Cells such as "30 min" and "2 h" in the header's unit, or else in the first that is stated."""
        values = self.numbers(column, what)
        stated = [unit for unit in map(unit_named, self.grid.symbols(self.rows, column)) if unit]
        if not stated:
            return values
        in_header = self.header(column).unit
        target = in_header if in_header and in_header.kind == stated[0].kind else stated[0]
        return self.grid.converted(self.rows, column, None, [target.kind], what, partial(_converted, target))

    def texts(self, column: int) -> Objects:
        """None for an empty cell."""
        texts = self.grid.texts(self.rows, column)
        texts[texts == ""] = None
        return texts


def _converted(target: Unit, values: Floats, unit: Unit | None) -> Floats:
    return values if unit in (None, target) else (in_product_unit(values, unit) - target.offset) / target.factor


def widest_header_row(grid: Grid) -> int:
    """The first row that is nearly as full as any: titles above it are shorter."""
    first_row = np.argmax(grid.filled.any(axis=1))
    counts = grid.filled[: first_row + SEARCHED_ROWS].sum(axis=1)
    least = max(0.75 * counts.max(), min(counts.max(), 2))
    return int(np.argmax(counts >= least))


def _body_rows(grid: Grid, titles: dict[int, str], rows: Ints) -> Ints:
    first_column = min(titles)
    counts = grid.filled[:, list(titles)].sum(axis=1)
    last_full_row = rows[counts[rows] > 1].max(initial=0)
    if last_full_row:
        first_gap = last_full_row + np.argmin(np.append(counts[last_full_row:], 0))
        # A phrase that stands alone below the last full row is a footnote, unless it carries on the names above it.
        phrases = [row for row in rows[rows > last_full_row] if len(grid.text(row, first_column).split()) not in (1, 2)]
        is_own_table = titles[first_column] == "formulation"
        names = grid.texts(rows[rows <= last_full_row][-SEARCHED_ROWS:], first_column).tolist()
        named = {row for row in phrases if is_own_table or _is_worded_like(grid.text(row, first_column), names)}
        footnotes = [row for row in phrases if row > first_gap or row not in named]
        rows = rows[~np.isin(rows, footnotes)]
    rows = rows[grid.raw[rows, first_column] != titles[first_column]]
    if len(titles) > 1:
        remarks = [row for row in rows[counts[rows] == 1] if is_remark(grid.text(row, first_column))]
        rows = rows[~np.isin(rows, remarks)] if remarks else rows
    totals = summary_rows([grid.text(row, first_column) for row in rows[-SEARCHED_ROWS:]])
    return np.asarray(rows[: len(rows) - totals])


def _is_worded_like(phrase: str, names: list[str]) -> bool:
    """Whether some name has as many words or more, and starts or ends as it does: "Low Mw PLGA" and "Mid Mw PLGA"."""
    words = phrase.split()
    as_long = [name.split() for name in names if 0 < len(words) <= len(name.split())]
    return any(name[0] == words[0] or name[-1] == words[-1] for name in as_long)


def _units_row(grid: Grid, columns: list[int], rows: Ints) -> int | None:
    """A sheet that runs across has its units before the values or after them."""
    candidates = [*rows[:1], *rows[1:][-1:]] if grid.turned else rows[:1]
    for row in candidates:
        if _is_units_row(grid, row, columns, rows[rows != row][:SEARCHED_ROWS]):
            return int(row)
    return None


def _is_units_row(grid: Grid, row: int, columns: list[int], other_rows: Ints) -> bool:
    """Known units, or any short words that stand where the other rows have numbers, such as Hz or rpm."""
    has_entry = False
    for column in columns:
        text = grid.text(row, column)
        if is_blank_unit(text):
            continue
        has_entry = True
        if is_unit(text):
            continue
        is_short_word = grid.is_text[row, column] and len(text) <= MAX_UNIT_LETTERS
        if not is_short_word or (is_gap(text) and len(text) > 1):
            return False
        if not np.isfinite(grid.value[other_rows, column]).any() or grid.is_text[other_rows, column].mean() > 0.5:
            return False
    return has_entry or bool(grid.filled[row, columns].all())


def _is_second_header(grid: Grid, top_row: int, row: int) -> bool:
    """Whether the header above is merged over several in this row, as Size is over Mean and SD."""
    columns = np.flatnonzero(grid.filled[top_row] | grid.filled[row])
    has_no_name = grid.text(row, columns[0]) in ("", grid.text(top_row, columns[0]))
    return has_no_name and not grid.filled[top_row, columns].all() and not np.isfinite(grid.value[row]).any()


def _joined_titles(grid: Grid, top_row: int, second_row: int) -> dict[int, str]:
    titles = {}
    group = ""
    for column in np.flatnonzero(grid.filled[top_row] | grid.filled[second_row]).tolist():
        group = grid.text(top_row, column) or group
        own = grid.text(second_row, column)
        if own in ("", group) or statistic_named(own) == Statistic.MEAN:
            titles[column] = group
        elif grid.glossary.header(own).column and not header_of(f"{group} {own}").column:
            group_unit = None if header_of(own).unit else header_of(group).unit
            titles[column] = f"{own} ({group_unit.symbol})" if group_unit else own
        else:
            titles[column] = f"{group} {own}".strip()
    return titles


def _with_titles_above(grid: Grid, row: int, titles: dict[int, str]) -> dict[int, str]:
    """A column with no second header has only the one above."""
    is_alone = grid.is_text[row - 1] & ~grid.filled[row] & grid.filled[row + 1 :].any(axis=0)
    above = {column: grid.text(row - 1, column) for column in np.flatnonzero(is_alone).tolist()}
    return dict(sorted((titles | above).items()))
