"""One column of numbers, with all that the headers over it say: batch, replicate, unit and kind of release."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property

from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.conditions import without_conditions
from depotlab.tables.headers.cues import Cue, cues_in, without_cues
from depotlab.tables.headers.glossary import PLASMA, SD
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.labels import SECOND_HEADER, is_blank_unit, statistic_named
from depotlab.tables.headers.units import FRACTION, PERCENT, RELEASE_KINDS, Kind, Unit
from depotlab.tables.samples.marks import mark_named

SUB_HEADER = re.compile(r"(?:[rnsv#]|run|sample|exp|no\.?|(?:[a-z]+:)?y)? ?\d{1,2}|[a-f]|i{1,3}", re.I)
"""What stands under a batch's name to tell its replicates apart."""
_COUNT = re.compile(r",? ?[(\[]?\bn ?= ?\d+[)\]]?$", re.I)
_BARE_DEGREES = re.compile(r"\d+ ?C")
_REPLICATE = re.compile(
    r"(?:(?<![^\W_])(?:(?:technical |biological )?rep(?:licate)?|vessel|vial|unit|tablet|tube|cell|flask|trial|well)"
    r"[ _.#-]*|(?<=\S)[ _-]+[rn#]|(?<=\S):y|(?<=^ref)_|(?<=^test)_)(\d+)\)?$",
    re.I,
)
_CUES_OF_MEANING = {
    "release": {Cue.RELEASE},
    "curve": {Cue.RELEASE},
    "remaining": {Cue.REMAINING},
    "release_per_interval": {Cue.RELEASE, Cue.INTERVAL},
    PLASMA: set[Cue](),
    SD: {Cue.SD},
}


class Tier(IntEnum):
    """How sure it is that a column holds cumulative release, from the surest down."""

    SHARE = auto()
    RELEASE = auto()
    AMOUNT = auto()
    CONCENTRATION = auto()
    RATE = auto()
    UNLABELLED = auto()
    INTERVAL = auto()
    REMAINING = auto()
    MODELLED = auto()


@dataclass(frozen=True)
class Series:
    """A column of numbers in a block."""

    column: int
    headers: tuple[str, ...]
    """From the top down."""
    name: str
    replicate: str
    unit: Unit | None
    cues: frozenset[Cue]
    meaning: str | None = None
    """What the user said that it is."""
    is_unit_confirmed: bool = False
    sd_column: int | None = None
    analyte: str | None = None

    @property
    def header(self) -> str:
        """For messages."""
        return " / ".join(self.headers)

    @property
    def kind(self) -> Kind | None:
        """What its unit measures."""
        return self.unit.kind if self.unit else None

    @property
    def has_foreign_unit(self) -> bool:
        """Whether it states a unit that cannot be turned into percent released."""
        return self.unit is not None and self.unit.kind not in RELEASE_KINDS

    @cached_property
    def tier(self) -> Tier | None:
        """None for a column that holds something other than release."""
        cues = self.cues
        if cues & {Cue.SD, Cue.NOT_RELEASE}:
            return None
        if self.has_foreign_unit:
            return Tier.RELEASE if Cue.RELEASE in cues and self.kind != Kind.TIME else None
        if Cue.MODELLED in cues:
            return Tier.MODELLED
        if Cue.REMAINING in cues:
            return Tier.REMAINING
        if self.kind in (Kind.MASS_RATE, Kind.SHARE_RATE):
            return Tier.RATE
        if cues & {Cue.INTERVAL, Cue.DAILY}:
            return Tier.INTERVAL
        if self.kind == Kind.SHARE:
            return Tier.SHARE
        if self.kind == Kind.CONCENTRATION or (Cue.CONCENTRATION in cues and self.unit is None):
            return Tier.CONCENTRATION
        if Cue.RELEASE in cues:
            return Tier.RELEASE
        return Tier.AMOUNT if self.unit or Cue.AMOUNT in cues else Tier.UNLABELLED


def series_of(block: Block, column: int, headers: list[str]) -> Series:
    """Read a column's headers, from the top down."""
    given_name = _given_name(block, column)
    names: list[str] = []
    cues: set[Cue] = set()
    replicate = ""
    unit = None
    explained: Header | None = None
    for text in headers:
        header = block.grid.glossary.header(text)
        if header.meaning in _CUES_OF_MEANING:
            explained = header
        if text == given_name or _ends_in_a_letter_code(header, text):
            names.append(text)
            continue
        unit = header.unit or unit
        name = _COUNT.sub("", header.name)
        # Under a test condition, A and B are batches.
        if names and SUB_HEADER.fullmatch(name) and not (name.isalpha() and _is_only_conditions(names[-1])):
            replicate = name
            continue
        match = _REPLICATE.search(name)
        if match:
            name = name[: match.start()].strip(" _,:(-")
            replicate = match[1]
        # Min is no unit here.
        cues |= cues_in(text if statistic_named(text) else name)
        cues |= cues_in(header.unit.basis) if header.unit else set()
        names.append(without_cues(name) if header.meaning != "curve" else name)
        names = [name for name in names if name]
    if explained:
        cues = _CUES_OF_MEANING[str(explained.meaning)] | (cues & {Cue.MEAN, Cue.PERCENT, Cue.FRACTION})
        unit = explained.unit or unit
        # The user's meaning takes the place of the words after the unit too.
        unit = unit and replace(unit, basis="")
    if unit is None and cues & {Cue.PERCENT, Cue.FRACTION}:
        unit = PERCENT if Cue.PERCENT in cues else FRACTION
    return Series(
        column=column,
        headers=tuple(headers),
        name=" / ".join(names),
        replicate=replicate,
        unit=unit,
        cues=frozenset(cues),
        meaning=explained.meaning if explained else None,
        is_unit_confirmed=bool(explained and explained.is_unit_confirmed),
    )


def _is_only_conditions(text: str) -> bool:
    return not without_conditions(text) or bool(_BARE_DEGREES.fullmatch(text))


def _ends_in_a_letter_code(header: Header, text: str) -> bool:
    """In "F1 (H)" and "F2 (L)", the letters are high and low, and not hours and litres."""
    is_foreign = header.unit is not None and header.unit.kind not in RELEASE_KINDS
    return is_foreign and bool(header.name) and bool(re.search(r"\([A-Z]\)$", text))


def _given_name(block: Block, column: int) -> str | None:
    """Text in a row headed "Batch" is a name whatever its words, unless it marks a mean, an SD or a replicate."""
    for row in block.header_rows:
        if block.grid.header(row, block.time_column).column == "formulation":
            text = block.grid.text(row, column)
            is_no_name = statistic_named(text) or cues_in(text) & {Cue.MEAN, Cue.SD} or _REPLICATE.search(text)
            return None if is_no_name else text
    return None


def headers_over(block: Block, rows: list[int]) -> dict[int, list[str]]:
    """Each column's headers from the top down. One that is merged, or has nothing to its right, covers those too."""
    grid = block.grid
    headers: dict[int, list[str]] = {column: [] for column in block.columns}
    for row in rows:
        numbers_replicates = grid.header(row, block.time_column).column == "replicate"
        text = ""
        previous = block.time_column
        for column in block.columns:
            follows_gap = column - previous > 1 and not grid.filled[block.rows, previous + 1 : column].any()
            if grid.filled[row, column] or follows_gap or previous <= block.time_column:
                text = grid.text(row, column)
            if text and [text] != headers[column][-1:]:
                headers[column].append(f"replicate {text}" if numbers_replicates and text.isdigit() else text)
            previous = column
    return headers


def naming_rows(block: Block) -> list[int]:
    """The header rows that say whose or what a column is. Others give its recipe, a condition or a mark."""
    labels = {row: block.grid.header(row, block.time_column) for row in block.header_rows}
    has_names_row = any(label.column == "formulation" for label in labels.values())
    return [row for row, label in labels.items() if _is_naming_row(block, row, label, has_names_row)]


def _is_naming_row(block: Block, row: int, label: Header, has_names_row: bool) -> bool:
    grid = block.grid
    if label.column in ("formulation", "replicate", "time"):
        return True
    text = grid.text(row, block.time_column)
    if label.role or label.meaning or label.column in ("dose_mg", *ALL_CONDITIONS) or mark_named(text):
        return False
    entries = {grid.text(row, column) for column in block.columns}
    if text.casefold() == "x":
        # A plotting program heads each curve X and Y.
        return not {entry.casefold() for entry in entries} <= {"x", "y"}
    if any(cues_in(entry) & {Cue.MEAN, Cue.SD, Cue.RELEASE} for entry in entries):
        return True
    if grid.turned:
        return not has_names_row
    # The cell over the times may be their own header, or the rest of it.
    is_of_the_times = not label.name or label.kind == Kind.TIME or is_blank_unit(text) or SECOND_HEADER.fullmatch(text)
    return bool(is_of_the_times) or (not has_names_row and block.time_header.startswith(text))
