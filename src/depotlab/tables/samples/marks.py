"""Columns that qualify the values beside them: whether a sample counts, and how far it was diluted."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.units import folded, words_of
from depotlab.tables.samples.labels import has_word


class Mark(StrEnum):
    """What such a column says."""

    EXCLUDE = "exclude"
    USE = "use"
    DILUTION = "dilution"


_ASIDE = r"( (y n|yes no|1 0|x|flag|point|sample|(in|from|for) \w+))*"
_HEADERS = {
    Mark.EXCLUDE: r"(?!no[nt]? )(\w+ )?(excl(uded?)?|outliers?|omit(ted)?|ignored?|reject(ed)?|discard(ed)?|invalid)",
    Mark.USE: r"(is )?(used?|included?|valid|keep|accept(ed)?|not excluded)",
    Mark.DILUTION: r"((\w+ )?dil(ution)?|df)( (factor|fold|ratio))?",
}
_PATTERNS = {mark: re.compile(words + _ASIDE) for mark, words in _HEADERS.items()}
_YES = ("y", "yes", "x", "1", "true", "ok", "✓", "✔", "ja", "si", "oui")
_NO = ("n", "no", "0", "false", "nein", "non")
_BLANK = ("", "-", "–")
_UNDILUTED = (*_BLANK, "none", "neat", "undiluted")
# Excel takes 1:10 for a time of day, 01:10:00.
_FOLD = re.compile(r"(?:0?1 ?(?:[:/]|in) ?|[x×] ?)?(\d+(?:\.\d+)?)(?::00)? ?(?:[x×]|-?fold)?")
_AS_MEASURED = ("measured", "diluted", "raw", "read", "reading", "found", "injected")
_CORRECTED = ("corr", "corrected", "undiluted", "actual", "original", "true", "adjusted", "final", "before dilution")


@lru_cache(maxsize=1024)
def mark_named(header: str) -> Mark | None:
    """What a column with this header says, if it is such a column."""
    words = words_of(header)
    return next((mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


@dataclass(frozen=True, eq=False)
class Marks:
    """A block's columns of marks."""

    block: Block
    kinds: dict[int, Mark]

    @classmethod
    def of(cls, block: Block) -> "Marks":
        """A batch may be called Valid or DF, and then its values are no marks or factors."""
        kinds = {}
        for column in block.columns:
            header = block.header_text(column)
            mark = mark_named(header)
            if mark is None or block.grid.glossary.header(header).meaning:
                continue
            values = block.grid.value[block.rows, column]
            rises = header == "DF" and (np.diff(values) > 0).all()
            is_batch = rises if mark == Mark.DILUTION else (values > 1).any()
            if not is_batch:
                kinds[column] = mark
        return cls(block, kinds)

    def excluded(self, release_columns: list[int]) -> Bools:
        """For each row and each column of release, whether its sample is marked as not to be used."""
        block = self.block
        is_excluded = np.zeros((len(block.rows), len(release_columns)), bool)
        for mark in (Mark.EXCLUDE, Mark.USE):
            mark_columns = self._columns_of(mark)
            for position, column in enumerate(release_columns if mark_columns else []):
                own = _mark_for(column, mark_columns, release_columns[0])
                if own is not None:
                    one_each = len(mark_columns) == len(release_columns)
                    is_excluded[:, position] |= self._left_out(mark, block.rows, np.array([own]), one_each)
            for row in block.header_rows:
                if mark_named(block.grid.text(row, block.time_column)) == mark:
                    is_excluded |= self._left_out(mark, np.array([row]), np.array(release_columns), True)
        return is_excluded

    def dilution(self, column: int, first_release_column: int, header: str) -> Floats:
        """What to multiply concentrations by. Working runs from left to right, so those before it are diluted."""
        own = _mark_for(column, self._columns_of(Mark.DILUTION), first_release_column)
        if own is None or has_word(header, _CORRECTED) or self.diluted_twins(column):
            return np.ones(len(self.block.rows))
        factors = self._factors(own)
        if own < column and (factors != 1).any() and not has_word(header, _AS_MEASURED):
            expected = '"Measured" or "Corrected" in it, to say whether the dilution before it is allowed for.'
            raise self.block.grid.error(self.block.header_rows[-1], column, "the header", expected)
        return factors

    def diluted_twins(self, column: int) -> list[int]:
        """The earlier columns that give this one when multiplied by their dilution."""
        twins = []
        for dilution_column in self._columns_of(Mark.DILUTION):
            factors = self._factors(dilution_column) if dilution_column < column else np.ones(1)
            if (factors == 1).all():
                continue
            values = self.block.grid.value[self.block.rows]
            for other in self.block.columns:
                is_earlier = other < column and other not in self.kinds
                if is_earlier and np.allclose(values[:, other] * factors, values[:, column], 0.02, equal_nan=True):
                    twins.append(other)
        return twins

    def _columns_of(self, mark: Mark) -> list[int]:
        return [column for column, kind in self.kinds.items() if kind == mark]

    def _left_out(self, mark: Mark, rows: Ints, columns: Ints, takes_reasons: bool) -> Bools:
        """A reason counts as yes, unless the mark covers several batches: there it may be the name of one."""
        rows, columns = np.broadcast_arrays(rows, columns)
        texts = np.array([folded(self.block.grid.text(*cell)) for cell in zip(rows, columns, strict=True)])
        is_yes = np.isin(texts, _YES)
        is_no = np.isin(texts, _NO)
        is_blank = np.isin(texts, _BLANK)
        if mark == Mark.USE and not (is_yes | is_no).any():
            return np.zeros(len(texts), bool)
        is_unclear = ~(is_yes | is_no | is_blank)
        if mark == Mark.USE and len(set(texts[~is_blank])) > 1:
            # Among other marks, an x may be a tick or a cross.
            is_unclear |= texts == "x"
        if is_unclear.any() and not (mark == Mark.EXCLUDE and takes_reasons):
            cell = rows[is_unclear][0], columns[is_unclear][0]
            raise self.block.grid.error(*cell, f'the mark for "{mark}"', "yes or no.")
        if mark == Mark.EXCLUDE:
            return np.asarray(~(is_no | is_blank))
        return np.asarray(is_no if is_no.any() else is_blank)

    def _factors(self, column: int) -> Floats:
        """From 10, 10x or 1:10. An empty cell is 1."""
        grid = self.block.grid
        rows = self.block.rows
        factors = np.where(grid.has_unit[rows, column], np.nan, grid.numbers(rows, column))
        for position in np.flatnonzero(~(factors >= 1)):
            text = grid.text(rows[position], column).casefold()
            match = _FOLD.fullmatch("1" if text in _UNDILUTED else text)
            if not match or float(match[1]) < 1:
                expected = "a factor of 1 or more, such as 10, 10x or 1:10."
                raise grid.error(rows[position], column, "the dilution", expected)
            factors[position] = float(match[1])
        return factors


def _mark_for(column: int, mark_columns: list[int], first_release_column: int) -> int | None:
    """A mark follows the values that it is about, unless the table opens with one."""
    if mark_columns and mark_columns[0] < first_release_column:
        return max(other for other in mark_columns if other < column)
    return next((other for other in mark_columns if other > column), None)
