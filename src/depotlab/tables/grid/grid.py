"""A sheet as arrays of cells, which no later stage can change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from depotlab.core.arrays import Bools, Floats, Ints, Objects, crossing
from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.tables.grid.cell import CLOCK, DATE, EMPTY, UNCLEAR, Cell, cell_of, text_of
from depotlab.tables.grid.numerals import Marks
from depotlab.tables.headers.glossary import Glossary
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.units import Kind, Unit, unit_named
from depotlab.tables.source import CHOICES, AmbiguityError

HEAD_ROWS = 30
"""Below this many rows, a column is likely to be plain numbers."""
NAMED_CELLS = 5
Conversion = Callable[[Floats, Unit | None], Floats]
_ARRAYS = ("raw", *Cell._fields, "is_text", "has_unit")


@dataclass(frozen=True, eq=False)
class Grid:
    """Read-only arrays of one shape: what the file has in `raw`, and the fields of each `Cell`."""

    place: str
    """The file and sheet, for messages."""
    sheet: str
    raw: Objects
    filled: Bools
    value: Floats
    unit: Objects
    sd: Floats
    starred: Bools
    is_text: Bools
    has_unit: Bools
    glossary: Glossary = field(default_factory=Glossary)
    turned: bool = False

    def __post_init__(self) -> None:
        for name in _ARRAYS:
            getattr(self, name).flags.writeable = False

    @classmethod
    def of(
        cls, place: str, sheet: str, raw: Objects, decimal: str | None = None, separator: str | None = None
    ) -> "Grid":
        """Read every cell. A text file's `separator` may settle a number such as 1,234."""
        value = np.full(raw.shape, np.nan) if decimal == "comma" else _plain_numbers(raw)
        unread = np.isnan(value)
        codes, contents = pd.factorize(raw[unread])
        marks = Marks.of(contents, decimal, separator)
        if not marks.point_is_decimal and not unread.all():
            # Commas are in use, so a point may be a thousands mark after all.
            unread[:] = True
            codes, contents = pd.factorize(raw[unread])
            marks = Marks.of(contents, decimal, separator)
        # factorize gives -1 for None and NaN, which picks the last item.
        cells = [*(cell_of(content, marks) for content in contents), EMPTY]

        def spread(items: list[Any], default: NDArray[Any]) -> NDArray[Any]:
            default[unread] = np.array(items, default.dtype)[codes]
            return default

        filled = spread([cell.filled for cell in cells], np.ones(raw.shape, bool))
        value = spread([cell.value for cell in cells], value)
        return cls(
            place=place,
            sheet=sheet,
            raw=raw,
            filled=filled,
            value=value,
            unit=spread([cell.unit for cell in cells], np.full(raw.shape, "", object)),
            sd=spread([cell.sd for cell in cells], np.full(raw.shape, np.nan)),
            starred=spread([cell.starred for cell in cells], np.zeros(raw.shape, bool)),
            is_text=filled & np.isnan(value),
            has_unit=spread([bool(cell.unit) for cell in cells], np.zeros(raw.shape, bool)),
        )

    @property
    def height(self) -> int:
        """Its number of rows."""
        return len(self.raw)

    @property
    def width(self) -> int:
        """Its number of columns."""
        return int(self.raw.shape[1])

    @property
    def is_worksheet(self) -> bool:
        """Whether its name is a sheet's, and not a file's."""
        return self.place.endswith(f'sheet "{self.sheet}"')

    @property
    def upright(self) -> "Grid":
        """The sheet as its writer sees it."""
        return self.transposed() if self.turned else self

    def with_numbers(self, numbers: Mapping[tuple[int, int], Cell]) -> "Grid":
        """A copy in which some cells, by row and column, have been read as other numbers."""
        if not numbers:
            return self
        value = self.value.copy()
        unit = self.unit.copy()
        is_text = self.is_text.copy()
        has_unit = self.has_unit.copy()
        for at, cell in numbers.items():
            value[at] = cell.value
            unit[at] = cell.unit
            is_text[at] = False
            has_unit[at] = bool(cell.unit)
        return replace(self, value=value, unit=unit, is_text=is_text, has_unit=has_unit)

    def with_units(self, rows: Ints, columns: Sequence[int], symbols: Objects) -> "Grid":
        """A copy in which the numbers in some columns that state no unit have one for each of `rows`."""
        cells = crossing(rows, columns)
        unit = self.unit.copy()
        unit[cells] = np.where(self.has_unit[cells] | np.isnan(self.value[cells]), unit[cells], symbols[:, None])
        return replace(self, unit=unit, has_unit=unit != "")

    def filled_from(self, rows: Ints, origins: Ints, column: int) -> "Grid":
        """A copy in which some rows of a column repeat others."""
        arrays = {name: getattr(self, name).copy() for name in _ARRAYS}
        for array in arrays.values():
            array[rows, column] = array[origins, column]
        return replace(self, **arrays)

    def transposed(self) -> "Grid":
        """Rows as columns. Messages still name the true cell."""
        arrays = {name: getattr(self, name).T for name in _ARRAYS}
        return replace(self, **arrays, turned=not self.turned)

    def text(self, row: int, column: int) -> str:
        """A cell as its writer saw it."""
        return text_of(self.raw[row, column]) if self.filled[row, column] else ""

    def texts(self, rows: Ints, column: int) -> Objects:
        """Many cells' text, with "" for an empty one."""
        codes, contents = pd.factorize(self.raw[rows, column])
        return np.asarray(np.array([*map(text_of, contents), ""], object)[codes])

    def header(self, row: int, column: int) -> Header:
        """A cell, read as a header."""
        return self.glossary.header(self.text(row, column))

    def is_number(self, row: int, column: int) -> bool:
        """Whether a cell holds a number, a date or a time of day."""
        return bool(self.filled[row, column] and not self.is_text[row, column])

    def is_moment(self, row: int, column: int) -> bool:
        """Whether a cell holds a date or a time of day."""
        return self.unit[row, column] in (DATE, CLOCK)

    def symbols(self, rows: Ints, column: int) -> list[str]:
        """The units, and marks in place of a unit, that some cells state, in their order."""
        stating = rows[self.has_unit[rows, column]]
        return list(dict.fromkeys(self.unit[stating, column].tolist()))

    def converted(
        self, rows: Ints, column: int, unit: Unit | None, kinds: Sequence[Kind], what: str, convert: Conversion
    ) -> Floats:
        """Some cells' numbers, each converted from its own unit, or else from `unit`, which is their header's.

        A cell whose unit is of none of the `kinds` is refused. `what` names the quantity in that message.
        """
        written = self.numbers(rows, column)
        values = convert(written, unit)
        for symbol in self.symbols(rows, column):
            states_it = self.unit[rows, column] == symbol
            # Hours and minutes are held as days.
            own_unit = unit_named("d" if symbol == CLOCK else symbol)
            if own_unit is None or own_unit.kind not in kinds:
                expected = f"a number in {kinds[0]}, or in a unit of that kind." if kinds else "a plain number."
                raise self.error(rows[states_it][0], column, what, expected)
            values = np.where(states_it, convert(written, own_unit), values)
        return values

    def numbers(self, rows: Ints, column: int) -> Floats:
        """The values of some cells, unless one could be read in two ways."""
        if UNCLEAR in self.symbols(rows, column):
            row = rows[self.unit[rows, column] == UNCLEAR][0]
            found = f"{self.where(row, column)}: {self.text(row, column)}"
            raise AmbiguityError(f"{found} may have a decimal mark or a thousands mark.", "decimal", CHOICES["decimal"])
        return np.asarray(self.value[rows, column])

    def address(self, row: int, column: int) -> str:
        """Such as E4."""
        if self.turned:
            row, column = column, row
        letters = ""
        number = column + 1
        while number:
            number, rest = divmod(number - 1, 26)
            letters = chr(ord("A") + rest) + letters
        return f"{letters}{row + 1}"

    def where(self, row: int, column: int) -> str:
        """The file, the sheet and the cell, to open a message."""
        return f"{self.place}, cell {self.address(row, column)}"

    def quoted(self, rows: Ints, columns: Ints | int) -> str:
        """Some cells with what they hold, for a message: B2 ("n.d."), B4 ("<LOQ") and 3 more."""
        cells = zip(rows[:NAMED_CELLS], np.broadcast_to(columns, rows.shape), strict=False)
        named = [f'{self.address(row, column)} ("{self.text(row, column)[:60]}")' for row, column in cells]
        more = len(rows) - len(named)
        return f"{', '.join(named)} and {more:,} more" if more else listed(named, NAMED_CELLS)

    def error(self, row: int, column: int, what: str, expected: str) -> InputError:
        """The message for a cell that cannot be used."""
        found = self.text(row, column)[:80]
        if not self.is_number(row, column):
            found = f'"{found}"' if found else "empty"
        line = (column if self.turned else row) + 1
        cell = self.address(row, column)
        return InputError(f"{self.place}, row {line} (cell {cell}): {what} is {found}, expected {expected}")


def _plain_numbers(raw: Objects) -> Floats:
    """Most of a large table is plain numbers, which need no patterns. NaN for the cells that do."""
    value = np.full(raw.shape, np.nan)
    if len(raw) > HEAD_ROWS:
        for column in range(raw.shape[1]):
            value[HEAD_ROWS:, column] = _all_plain(raw[HEAD_ROWS:, column])
    return value


def _all_plain(column: Objects) -> Floats | float:
    codes, contents = pd.factorize(column)
    try:
        numbers = np.where(contents == "", np.nan, contents).astype(float)
    except (TypeError, ValueError):
        return np.nan
    # Python reads a name such as 01_02 as a number.
    if "_" in "".join([content for content in contents.tolist() if type(content) is str]):
        return np.nan
    numbers[np.isinf(numbers)] = np.nan
    return np.append(numbers, np.nan)[codes]
