"""Settling what a series' numbers are: their unit, and whether they are totals, samples or what remains."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from depotlab.core.curves import FRACTION_CEILING
from depotlab.core.result import listed
from depotlab.tables.headers.cues import Cue, cues_in, without_cues
from depotlab.tables.headers.header import header_of, unexplained
from depotlab.tables.headers.statements import says_not_cumulative, units_stated
from depotlab.tables.headers.units import FRACTION, PERCENT, RELEASE_KINDS, Kind, Unit, unit_named
from depotlab.tables.samples.finding import CurveBlock, given_unit
from depotlab.tables.samples.samples import Samples
from depotlab.tables.samples.series import Series, Tier
from depotlab.tables.source import AmbiguityError, column_question

OWN_RELEASE_HEADER = "release_pct"
PERCENT_CEILING = 150.0
COMMON_UNITS = ("percent", "fraction", "ug", "mg", "ug/mL", "mg/mL", "ug/mg")
_FOREIGN_KINDS = (Kind.OTHER, Kind.AMOUNT)
# Words after a unit that leave it a share of the whole dose, or an amount from one vessel.
_OF_THE_DOSE = re.compile(
    r"\b(dos\w*|load\w*|encapsul\w*|entrap\w*|label\w*|claim|initial|content|theor\w*|payload|amount|cr"
    r"|plga|pla|polymer|depot|formulation|per|vial|vessel|device|rod|tube|well|de|la|du|der|del|della)\b"
)
# What stands where a unit would, and looks like one: a quotient of words, a micro sign, or another script in brackets.
_UNREAD_UNIT = re.compile(r"(?<![\w/])(?<!\d )[^\W\d_]{2,}/[^\W\d_]{2,}\)?$|\([^()]*(?:µ|[^\W\x00-\u036f])[^()]*\)")


class Counting(StrEnum):
    """How values add up. The first three are the choices of `Source.amounts`."""

    CUMULATIVE = "cumulative"
    PER_SAMPLE = "per-sample"
    REMAINING = "remaining"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Scale:
    """What a series' numbers are. `counting` is None where nothing is said of it."""

    unit: Unit
    counting: Counting | None
    is_confirmed: bool
    """Whether the user has answered for the unit, so that the values are not doubted."""


def scales_of(item: CurveBlock, samples: Samples) -> list[Scale]:
    """For each series, from its cells, its headers, the text around the table, or the user's answer."""
    in_cells = [_unit_in_cells(item, series) for series in item.series]
    stated = [unit or series.unit for unit, series in zip(in_cells, item.series, strict=True)]
    tops = np.zeros(item.block.grid.width)
    np.fmax.at(tops, samples.column, samples.value)
    highest: dict[Unit | None, float] = {}
    for unit, series in zip(stated, item.series, strict=True):
        highest[unit] = max(highest.get(unit, 0.0), tops[series.column])
    given = given_unit(item.source, "release_unit", RELEASE_KINDS, COMMON_UNITS)
    in_margins = _unit_in_margins(item, highest[None]) if None in highest and given is None else None
    margins_doubt_totals = any(map(says_not_cumulative, item.statements))
    scales = []
    for unit, cells_unit, series in zip(stated, in_cells, item.series, strict=True):
        counting = _counting(series, item.block.title, margins_doubt_totals)
        is_small = unit is not None and unit.symbol == "%" and highest[unit] <= FRACTION_CEILING and not cells_unit
        if unit and (series.is_unit_confirmed or (item.is_settled and unit == PERCENT)):
            scales.append(Scale(unit, counting, is_confirmed=True))
        elif given and (unit is None or is_small or _odd_basis(unit, series)):
            # The user's answer settles doubt. It does not overrule a header that the values bear out.
            scales.append(Scale(given, counting, is_confirmed=True))
        else:
            settled = _settled_unit(item, series, unit or in_margins, highest[unit], bool(cells_unit))
            scales.append(Scale(settled, counting, is_confirmed=given is not None and given == settled))
    return scales


def _unit_in_cells(item: CurveBlock, series: Series) -> Unit | None:
    """The unit in the column's own cells, such as 45%."""
    grid = item.block.grid
    rows = item.block.rows
    symbols = grid.symbols(rows, series.column)
    unit = unit_named(symbols[0]) if symbols else None
    if symbols and (len(symbols) > 1 or unit is None or unit.kind not in RELEASE_KINDS):
        row = rows[grid.unit[rows, series.column] == symbols[-1]][0]
        raise grid.error(row, series.column, "release_pct", "a number, in one unit for the whole column.")
    return unit


def _odd_basis(unit: Unit, series: Series) -> str:
    """Words that may make a share one of something other than the dose, such as "of day 28"."""
    if unit.kind == Kind.SHARE and "w/v" in series.header and Cue.RELEASE in series.cues:
        return "w/v"
    return unexplained(_OF_THE_DOSE.sub("", without_cues(unit.basis))) if unit.basis else ""


def _unit_in_margins(item: CurveBlock, highest: float) -> Unit | None:
    """The title's unit, or else the one that a footnote or another line states."""
    title_unit = header_of(item.block.title).unit
    if title_unit and title_unit.kind in RELEASE_KINDS:
        return title_unit
    stated: dict[Unit, str] = {}
    for text in [*item.statements, item.block.grid.sheet] if item.block.grid.is_worksheet else item.statements:
        for unit in units_stated(text):
            # A sieve fraction is no unit.
            is_possible = unit != FRACTION or highest <= FRACTION_CEILING
            if is_possible and (unit.kind in RELEASE_KINDS or unit.kind in _FOREIGN_KINDS):
                stated.setdefault(unit, text)
    if not stated:
        return None
    unit, text = next(iter(stated.items()))
    if len(stated) > 1 or unit.kind in _FOREIGN_KINDS:
        quoted = listed([f'"{text}"' for text in dict.fromkeys(stated.values())])
        question = (
            f"{item.place}: the headers state no unit, and {quoted} may. Only shares and masses give percent released."
        )
        raise AmbiguityError(question, "release_unit", COMMON_UNITS)
    item.assume(f'the values are read as {unit.symbol}, from "{text}".')
    return unit


def _settled_unit(item: CurveBlock, series: Series, unit: Unit | None, highest: float, is_in_cells: bool) -> Unit:
    """`highest` is the greatest value among the block's columns that state the same unit."""
    what = f'{item.place}: "{series.header}"' if series.header else f"{item.place}: the values"
    if unit and unit.kind not in RELEASE_KINDS:
        question = f"{what} is in a unit that cannot be turned into percent released. Give a share or a mass instead."
        raise column_question(question, series.headers[-1], "release (%)", "ignore")
    basis = _odd_basis(unit, series) if unit else ""
    if unit and basis:
        question = f'{what}: "{basis}" may make these something other than release from the whole dose.'
        raise AmbiguityError(question, "release_unit", ("percent",) if unit.kind == Kind.SHARE else COMMON_UNITS[2:])
    # A unit is the same over every column, while a name differs.
    unread = None if unit else _UNREAD_UNIT.search(series.header)
    if unread and all(unread[0] in other.header for other in item.series):
        raise AmbiguityError(f"{what} may state a unit that is not understood.", "release_unit", COMMON_UNITS)
    # The product's own column name is taken at its word here. The shape of its curves is looked at later.
    is_trusted = is_in_cells or series.header == OWN_RELEASE_HEADER
    may_be_percent = (unit is None or unit.symbol == "%") and series.tier != Tier.CONCENTRATION
    if may_be_percent and 0 < highest <= FRACTION_CEILING and not is_trusted:
        question = f"{what} reach only {highest:.3g}: fractions, or small percentages?"
        raise AmbiguityError(question, "release_unit", COMMON_UNITS[:2])
    if unit:
        return unit
    if series.tier in (Tier.AMOUNT, Tier.CONCENTRATION) or highest > PERCENT_CEILING:
        raise AmbiguityError(f"{what} reach {highest:.4g}, and state no unit.", "release_unit", COMMON_UNITS)
    item.assume("the values state no unit, and are read as percent.")
    return PERCENT


def _counting(series: Series, title: str, margins_doubt_totals: bool) -> Counting | None:
    """What a column's header, or else the text around its table, says of how the values add up."""
    if Cue.REMAINING in series.cues:
        return Counting.REMAINING
    if Cue.INTERVAL in series.cues:
        return Counting.PER_SAMPLE
    if Cue.DAILY in series.cues:
        return Counting.UNCLEAR
    if series.meaning or "cum" in series.header.casefold():
        return Counting.CUMULATIVE
    if Cue.REMAINING in cues_in(title):
        return Counting.REMAINING
    if "cum" in title.casefold() and Cue.INTERVAL in cues_in(title):
        return Counting.PER_SAMPLE
    if margins_doubt_totals:
        return Counting.UNCLEAR
    return Counting.CUMULATIVE if "cum" in title.casefold() else None
