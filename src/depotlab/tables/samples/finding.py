"""Finding the blocks of a file that hold values over time, each with its columns sorted and the text around it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import ALL_CONDITIONS, QUANTITIES
from depotlab.tables.blocks.axes import likely_time_axes
from depotlab.tables.blocks.block import Block
from depotlab.tables.blocks.finding import guessed_blocks
from depotlab.tables.blocks.margins import Margins, account_for_rest, captions_of, margins_of
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.cues import Cue, cues_in
from depotlab.tables.headers.glossary import ROOT_OF_TIME
from depotlab.tables.headers.units import Kind, Unit, unit_named, words_of
from depotlab.tables.remarks import Remarks
from depotlab.tables.samples.layout import OF_THE_VESSEL, Layout
from depotlab.tables.samples.series import Series
from depotlab.tables.source import CHECKED_COLUMN, CHECKED_MARK, AmbiguityError, Source

SEARCHED_CELLS = 40
OFFERED_COLUMNS = 3
IN_ANY_TABLE = (None, "formulation", "replicate", "time", "notes", *OF_THE_VESSEL, *ALL_CONDITIONS)
"""The columns that are no sign of recipes."""
# The names, the times and the values, as the product heads them for programs and for people.
_OWN_HEADERS = (
    {"formulation", "time_days", "release_pct"},
    {"formulation", "time_days", "plasma_ng_per_ml"},
    {"Formulation", "Time (days)", "Release (%)"},
    {"Formulation", "Time (days)", "Released (%)"},
    {"Formulation", "Time (days)", "Plasma (ng/mL)"},
    {"Batch", "Day", "Released (%)"},
    {"Batch", "Day", "Plasma (ng/mL)"},
)


class NoCurvesError(InputError):
    """Nothing in the file looks like the curves that are wanted."""


class TimeQuestionError(NoCurvesError, AmbiguityError):
    """No header is known as the time. The table may be one of recipes."""


@dataclass(frozen=True, eq=False)
class CurveBlock(Layout):
    """A block with its columns sorted, the text around it, the user's answers, and what is said of reading it."""

    margins: Margins
    source: Source
    remarks: Remarks

    @property
    def place(self) -> str:
        """The file and sheet, for messages."""
        return self.block.grid.place

    @property
    def statements(self) -> list[str]:
        """The text around it that may say something of its values, the nearest first."""
        return [caption.text for caption in self.margins.statements]

    @cached_property
    def is_settled(self) -> bool:
        """Whether the product gave it or wrote it, so that its questions have been answered."""
        checked = [label for label in self.labels if words_of(label.title) == words_of(CHECKED_COLUMN)]
        return self.source.is_settled or any((label.texts == CHECKED_MARK).all() for label in checked)

    def assume(self, text: str) -> None:
        """Say what was taken to be meant."""
        self.remarks.assumptions.append(f"{self.place}: {text}")

    @property
    def first(self) -> Series:
        """Its first column of values, which is of the same kind as the others."""
        return self.series[0]

    @property
    def cues(self) -> frozenset[Cue]:
        """What its header, its title and its sheet's name say."""
        return self.first.cues | cues_in(self.block.title) | cues_in(self.block.grid.sheet)

    @cached_property
    def is_tidy(self) -> bool:
        """Whether it has the product's own headers and no recipes, so that its other columns are conditions."""
        titles = {self.block.time_header, self.first.header, *(label.title for label in self.labels)}
        return not self.has_recipes and any(own <= titles for own in _OWN_HEADERS)

    @property
    def has_recipes(self) -> bool:
        """Whether some of its columns say how the batches were made."""
        return any(label.header.column not in IN_ANY_TABLE for label in self.labels)


def given_unit(source: Source, option: str, kinds: Collection[Kind], examples: tuple[str, ...]) -> Unit | None:
    """The user's answer for times or values that state no unit."""
    text = getattr(source, option)
    unit = unit_named(text or "")
    if text is not None and (unit is None or unit.kind not in kinds):
        raise unknown_choice(option, text, examples)
    return unit


def unlabelled_blocks(sheets: list[Grid], source: Source) -> list[Block]:
    """For a file in which no header is known as the time. Unless the numbers leave no doubt, it is asked about."""
    # With no sign of a time axis, a table that has a recipe's columns holds no curves.
    blocks = [block for sheet in sheets if not _has_recipe_headers(sheet) for block in guessed_blocks(sheet)]
    for sheet in [] if blocks else sheets:
        titles = [sheet.text(axis.header_row, axis.column) for axis in likely_time_axes(sheet)][:OFFERED_COLUMNS]
        if titles:
            meanings = ["time"] if source.time_unit else ["time (h)", "time (d)"]
            if Cue.NOT_RELEASE in cues_in(titles[0]):
                meanings.insert(0, ROOT_OF_TIME)
            choices = tuple(f"{title}={meaning}" for title in titles for meaning in meanings)
            raise TimeQuestionError(f"{sheet.place}: which column is the time? No header says so.", "columns", choices)
    return blocks


def _has_recipe_headers(sheet: Grid) -> bool:
    corner = np.argwhere(sheet.is_text[:SEARCHED_CELLS, :SEARCHED_CELLS])
    columns = {sheet.header(row, column).column for row, column in corner}
    return any(column in QUANTITIES and column not in IN_ANY_TABLE for column in columns)


def on_sheet(sheet: Grid, layouts: list[Layout], read_as: str, source: Source, remarks: Remarks) -> list[CurveBlock]:
    """Those of a sheet's blocks that have values. All cells around them are named in `remarks`."""
    layouts = [layout for layout in layouts if layout.block.grid.sheet == sheet.sheet and layout.series]
    if not layouts:
        return []
    used = np.zeros(sheet.raw.shape, bool)
    for layout in layouts:
        layout.block.mark_on(used, but=_side_notes(layout))
    margins = margins_of(captions_of(sheet, used), [layout.block for layout in layouts])
    account_for_rest(sheet, used, read_as, remarks)
    return [
        CurveBlock(**vars(layout), margins=own, source=source, remarks=remarks)
        for layout, own in zip(layouts, margins, strict=True)
    ]


def _side_notes(layout: Layout) -> list[int]:
    """Columns with no header and one remark, which is a caption that happens to stand beside the data."""
    unheaded = [label for label in layout.labels if not (label.title or label.is_above or label.is_numeric)]
    return [label.column for label in unheaded if label.is_filled.sum() == 1]
