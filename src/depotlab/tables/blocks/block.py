"""A table that has a time axis."""

from dataclasses import dataclass

from depotlab.core.arrays import Bools, Ints, crossing
from depotlab.tables.grid.grid import Grid

MAX_HEADER_ROWS = 4
MAX_EMPTY_ROWS = 10
"""A longer gap ends a table."""
SEARCHED_ROWS = 30
SAMPLED_ROWS = 200


@dataclass(frozen=True)
class Axis:
    """Times that run down a column."""

    header_row: int
    """-1 where the times start in the first row."""
    first_row: int
    column: int


@dataclass(frozen=True)
class Box:
    """A rectangle on the sheet as its writer sees it, with its last row and column included."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass(frozen=True, eq=False)
class Block:
    """Times run down `time_columns`. A table with times across its header is a block of the transposed grid."""

    grid: Grid
    time_columns: tuple[int, ...]
    """Several where a table gives time in more than one way."""
    time_header: str
    columns: tuple[int, ...]
    header_rows: tuple[int, ...]
    rows: Ints
    title: str
    is_labelled: bool
    """Whether a header or the cells' own units say that the axis is time."""
    batch: str | None = None
    """From a line such as "Batch: F1" above the table."""
    continues: bool = False
    """Whether it is the block above, going on under another header."""

    @property
    def time_column(self) -> int:
        """The first of its time columns, which also labels the header rows."""
        return self.time_columns[0]

    @property
    def sampled_rows(self) -> Ints:
        """Enough of its rows to tell what kind of numbers a column holds."""
        return self.rows[:SAMPLED_ROWS]

    @property
    def corner(self) -> str:
        """The address of its first time."""
        return self.grid.address(self.rows[0], self.time_column)

    @property
    def box(self) -> Box:
        """Where it lies, with its headers."""
        first_row = int(self.rows[0]) if self.continues else min([*self.header_rows, int(self.rows[0])])
        last_row = int(self.rows[-1])
        columns = [*self.time_columns, *self.columns]
        if self.grid.turned:
            return Box(top=min(columns), bottom=max(columns), left=first_row, right=last_row)
        return Box(top=first_row, bottom=last_row, left=min(columns), right=max(columns))

    def header_text(self, column: int) -> str:
        """The lowest header that a column has."""
        texts = (self.grid.text(row, column) for row in reversed(self.header_rows))
        return next(filter(None, texts), "")

    def mark_on(self, used: Bools, but: list[int]) -> None:
        """Set its cells, but for some columns, in a mask of the upright sheet."""
        mask = used.T if self.grid.turned else used
        columns = [column for column in (*self.time_columns, *self.columns) if column not in but]
        mask[crossing(self.rows, columns)] = True
        mask[crossing(self.header_rows, columns)] = True
