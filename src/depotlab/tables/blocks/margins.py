"""The cells around the tables: titles, footnotes, settings and loose numbers. None is passed over in silence."""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Bools
from depotlab.tables.blocks.block import Block, Box
from depotlab.tables.grid.cell import DATE
from depotlab.tables.grid.grid import Grid
from depotlab.tables.remarks import Remarks

MAX_CAPTIONS = 5_000


@dataclass(frozen=True)
class Caption:
    """A cell of text outside every table."""

    row: int
    column: int
    text: str
    """With its label, as in "Storage: dry, 4 °C", where that is in the cell before."""
    labels_number: bool
    """Whether it names a number beside or under it, as "LOQ (µg/mL)" does. Then it says nothing of a table."""


@dataclass(frozen=True)
class Margins:
    """The captions of one table: those just above it, and those that speak for the whole sheet."""

    own: tuple[Caption, ...] = ()
    shared: tuple[Caption, ...] = ()

    @property
    def statements(self) -> list[Caption]:
        """The captions that may say something of the table, the nearest first."""
        return [caption for caption in (*self.own, *self.shared) if not caption.labels_number]


def captions_of(sheet: Grid, used: Bools) -> list[Caption]:
    """All text outside the `used` cells."""
    is_loose_text = sheet.is_text & ~used
    if not is_loose_text.any():
        return []
    is_loose_number = np.pad(sheet.filled & ~sheet.is_text & ~used, [(0, 1), (0, 1)])
    captions = []
    for row, column in np.argwhere(is_loose_text)[:MAX_CAPTIONS].tolist():
        text = sheet.text(row, column)
        if column > 0 and is_loose_text[row, column - 1]:
            text = f"{sheet.text(row, column - 1)} {text}"
        labels_number = is_loose_number[row, column + 1] or is_loose_number[row + 1, column]
        captions.append(Caption(row, column, text, bool(labels_number)))
    return captions


def margins_of(captions: list[Caption], blocks: list[Block]) -> list[Margins]:
    """For each of a sheet's blocks."""
    if not captions:
        return [Margins()] * len(blocks)
    boxes = [block.box for block in blocks]
    owned = [_captions_above(box, boxes, captions) for box in boxes]
    taken = {caption for own in owned for caption in own}
    # A title over the first table alone is the sheet's title.
    if not any(owned[1:]):
        taken = set()
    shared = [caption for caption in captions if caption not in taken]
    return [Margins(tuple(own), tuple(caption for caption in shared if caption not in own)) for own in owned]


def _captions_above(box: Box, boxes: list[Box], captions: list[Caption]) -> list[Caption]:
    """All that lies between a table and the one above it. The top table has only the nearest line to itself."""
    in_line = [other for other in boxes if other.left <= box.right and other.right >= box.left]
    floor = max((other.bottom for other in in_line if other.bottom < box.top), default=None)
    above = [caption for caption in captions if caption.row < box.top and box.left <= caption.column <= box.right]
    if floor is None:
        return [caption for caption in above if caption.row == above[-1].row]
    return [caption for caption in reversed(above) if caption.row > floor]


def account_for_rest(sheet: Grid, used: Bools, read_as: str, remarks: Remarks) -> None:
    """Name the cells outside the `used` ones: numbers as a loss, and text as a note."""
    unused = sheet.filled & ~used
    if not unused.any():
        return
    is_number = unused & ~sheet.is_text & (sheet.unit != DATE)
    if is_number.any():
        cells = sheet.quoted(*np.nonzero(is_number))
        remarks.losses.append(f"{sheet.place}: numbers outside the table are not read as {read_as}: {cells}.")
    is_text = unused & ~is_number
    for row, column in zip(*np.nonzero(is_text & (sheet.filled.sum(axis=0) == 1)), strict=True):
        # Optional columns that were left empty, as in the template.
        if used[row].any() and sheet.header(row, column).name.casefold() in ("replicate", "sd"):
            is_text[row, column] = False
    if is_text.any():
        remarks.notes.append(f"{sheet.place}: text outside the table: {sheet.quoted(*np.nonzero(is_text))}.")
