"""One column of numbers, with all that the headers over it say: batch, replicate, unit and kind of release."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property

import pandas as pd

from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.glossary import RELEASE_MEANINGS, SD
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.labels import statistic_named
from depotlab.tables.headers.roles import Role, roles_in, without_roles
from depotlab.tables.headers.units import FRACTION, PERCENT, RELEASE_KINDS, Kind, Unit
from depotlab.tables.release.marks import mark_named

SUB_HEADER = re.compile(r"(?:[rnsv#]|run|sample|exp|no\.?|(?:[a-z]+:)?y)? ?\d{1,2}|[a-f]|i{1,3}", re.I)
"""What stands under a batch's name to tell its replicates apart."""
_COUNT = re.compile(r",? ?[(\[]?\bn ?= ?\d+[)\]]?$", re.I)
_CONDITION = re.compile(r"\d+ ?°? ?C|pH ?[\d.,]+")
_REPLICATE = re.compile(
    r"(?:(?<![^\W_])(?:(?:technical |biological )?rep(?:licate)?|vessel|vial|unit|tablet|tube|cell|flask|trial|well)"
    r"[ _.#-]*|(?<=\S)[ _-]+[rn#]|(?<=\S):y|(?<=^ref)_|(?<=^test)_)(\d+)\)?$",
    re.I,
)
_ROLES_OF_MEANING = {
    "release": {Role.RELEASE},
    "curve": {Role.RELEASE},
    "remaining": {Role.REMAINING},
    "release_per_interval": {Role.RELEASE, Role.INTERVAL},
    SD: {Role.SD},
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
    roles: frozenset[Role]
    meaning: str | None = None
    """What the user said that it is."""
    is_unit_confirmed: bool = False
    sd_column: int | None = None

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
        roles = self.roles
        if roles & {Role.SD, Role.NOT_RELEASE}:
            return None
        if self.has_foreign_unit:
            return Tier.RELEASE if Role.RELEASE in roles and self.kind != Kind.TIME else None
        if Role.MODELLED in roles:
            return Tier.MODELLED
        if Role.REMAINING in roles:
            return Tier.REMAINING
        if self.kind in (Kind.MASS_RATE, Kind.SHARE_RATE):
            return Tier.RATE
        if roles & {Role.INTERVAL, Role.DAILY}:
            return Tier.INTERVAL
        if self.kind == Kind.SHARE:
            return Tier.SHARE
        if self.kind == Kind.CONCENTRATION or (Role.CONCENTRATION in roles and self.unit is None):
            return Tier.CONCENTRATION
        if Role.RELEASE in roles:
            return Tier.RELEASE
        return Tier.AMOUNT if self.unit or Role.AMOUNT in roles else Tier.UNLABELLED


def series_of(block: Block, column: int, headers: list[str]) -> Series:
    """Read a column's headers, from the top down."""
    given_name = _given_name(block, column)
    names: list[str] = []
    roles: set[Role] = set()
    replicate = ""
    unit = None
    explained: Header | None = None
    for text in headers:
        header = block.grid.glossary.header(text)
        if header.meaning in _ROLES_OF_MEANING:
            explained = header
        if text == given_name or _ends_in_a_letter_code(header, text):
            names.append(text)
            continue
        unit = header.unit or unit
        name = _COUNT.sub("", header.name)
        # Under a test condition, A and B are batches.
        if names and SUB_HEADER.fullmatch(name) and not (name.isalpha() and _CONDITION.fullmatch(names[-1])):
            replicate = name
            continue
        match = _REPLICATE.search(name)
        if match:
            name = name[: match.start()].strip(" _,:(-")
            replicate = match[1]
        # Min is no unit here.
        roles |= roles_in(text if statistic_named(text) else name)
        roles |= roles_in(header.unit.basis) if header.unit else set()
        names.append(without_roles(name) if header.meaning != "curve" else name)
        names = [name for name in names if name]
    if explained:
        roles = _ROLES_OF_MEANING[str(explained.meaning)] | (roles & {Role.MEAN, Role.PERCENT, Role.FRACTION})
        unit = explained.unit or unit
        # The user's meaning takes the place of the words after the unit too.
        unit = unit and replace(unit, basis="")
    if unit is None and roles & {Role.PERCENT, Role.FRACTION}:
        unit = PERCENT if Role.PERCENT in roles else FRACTION
    return Series(
        column=column,
        headers=tuple(headers),
        name=" / ".join(names),
        replicate=replicate,
        unit=unit,
        roles=frozenset(roles),
        meaning=explained.meaning if explained else None,
        is_unit_confirmed=bool(explained and explained.is_unit_confirmed),
    )


def is_said_to_be_release(series: Series) -> bool:
    """Whether the user mapped it to some kind of release."""
    return series.meaning in RELEASE_MEANINGS


def _ends_in_a_letter_code(header: Header, text: str) -> bool:
    """In "F1 (H)" and "F2 (L)", the letters are high and low, and not hours and litres."""
    is_foreign = header.unit is not None and header.unit.kind not in RELEASE_KINDS
    return is_foreign and bool(header.name) and bool(re.search(r"\([A-Z]\)$", text))


def _given_name(block: Block, column: int) -> str | None:
    """Text in a row headed "Batch" is a name whatever its words, unless it marks a mean, an SD or a replicate."""
    for row in block.header_rows:
        if block.grid.header(row, block.time_column).column == "formulation":
            text = block.grid.text(row, column)
            is_no_name = statistic_named(text) or roles_in(text) & {Role.MEAN, Role.SD} or _REPLICATE.search(text)
            return None if is_no_name else text
    return None


def headers_over(block: Block) -> dict[int, list[str]]:
    """Each column's headers from the top down. One that is merged, or has nothing to its right, covers those too."""
    grid = block.grid
    headers: dict[int, list[str]] = {column: [] for column in block.columns}
    for row in naming_rows(block):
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
    """The header rows that say whose or what a column is. Others give its recipe, its dose or a mark."""
    grid = block.grid
    labels = {row: grid.header(row, block.time_column) for row in block.header_rows}
    names_row = next((row for row, label in labels.items() if label.column == "formulation"), None)
    rows = []
    for row, label in labels.items():
        if label.column == "dose_mg" or mark_named(grid.text(row, block.time_column)) or _is_plot_header(block, row):
            continue
        is_recipe = label.column not in ("formulation", "replicate", "time") and (grid.turned or bool(label.name))
        if names_row is None or not is_recipe or _splits_names(block, row, names_row):
            rows.append(row)
    return rows


def _is_plot_header(block: Block, row: int) -> bool:
    """A plotting program heads each curve X and Y."""
    if block.grid.text(row, block.time_column).casefold() != "x":
        return False
    return all(block.grid.text(row, column).casefold() in ("x", "y") for column in block.columns)


def _splits_names(block: Block, row: int, names_row: int) -> bool:
    """Whether a row tells apart batches of one name, by their medium or their drug."""
    grid = block.grid
    label = grid.header(row, block.time_column).column
    if label not in (None, "medium_ph", "temperature_c", "drug"):
        return False
    if label is None and not pd.isna(grid.value[row, block.columns]).all():
        return False
    pairs = set()
    name = ""
    for column in block.columns:
        name = grid.text(names_row, column) or name
        pairs.add((name, grid.text(row, column)))
    return len(pairs) > len({name for name, _ in pairs})
