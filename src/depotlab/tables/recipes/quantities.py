"""A column of a known quantity, in the product's unit."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.formulations import QUANTITIES
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.grid.cell import UNCLEAR, Cell, cell_of
from depotlab.tables.grid.numerals import Marks
from depotlab.tables.headers.glossary import MEANINGS, OWN
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.units import DAYS, Kind, Unit, power_of_ten_in, unit_named
from depotlab.tables.recipes.ratios import as_share, typed_ratio
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import column_question

POLYMER_BASIS = re.compile(r"(of )?(the )?(polymer|plga|pla)")
_KINDS = {
    "kDa": (Kind.MOLAR_MASS,),
    "g/mol": (Kind.MOLAR_MASS,),
    "µm": (Kind.LENGTH,),
    "°C": (Kind.TEMPERATURE,),
    "months": (Kind.TIME,),
    "%": (Kind.SHARE, Kind.MASS_RATIO, Kind.PLAIN),
    "w/w": (Kind.SHARE, Kind.MASS_RATIO, Kind.PLAIN),
}
_SOLUTIONS = ("enhancer_pct", "pva_pct")
# 1% w/v is 10 mg/mL.
_PCT_PER_MG_PER_ML = 0.1
_RANGE = re.compile(r"(?P<low>\d+(?:\.\d+)?) ?k? ?(?:-|–|to) ?(?P<high>\d+(?:\.\d+)?) ?(?P<unit>\D*)")
_MARKS_FOR_THOUSANDS = Marks(point_is_decimal=False, comma_is_decimal=False)


def usual_unit(name: str) -> str:
    """The product's unit for a column, if it has one."""
    return QUANTITIES[name].unit if name in QUANTITIES and QUANTITIES[name].unit in _KINDS else ""


def meanings_for(name: str, title: str = "") -> list[str]:
    """The answers by which a user says that a column is this input, the likeliest first."""
    if name not in MEANINGS:
        return []
    power = power_of_ten_in(title) if name == "polymer_mw_kda" else None
    scaled = [f"{name} (10^{power} Da)"] if power else []
    return [*scaled, f"{name} ({usual_unit(name)})" if usual_unit(name) else name]


def kinds_for(name: str) -> tuple[Kind, ...]:
    """The kinds of unit in which a column may be given."""
    kinds = _KINDS.get(usual_unit(name), ())
    return (*kinds, Kind.CONCENTRATION) if name in _SOLUTIONS else kinds


def quantity_values(table: HeadedTable, position: int, header: Header, name: str, remarks: Remarks) -> Floats:
    """A cell's own unit overrules the header's."""
    table = _with_worded_numbers(table, position, header, name, remarks)
    grid = table.grid
    table.numbers(position, name)
    title = table.title_with_unit(position)
    is_in_mole_percent = name != "lactide_pct" and header.kind == Kind.SHARE and "mol" in title.casefold()
    is_by_moles = name == "lactide_pct" and header.unit and header.unit.symbol == "mol/mol"
    is_unfit = header.unit and header.unit.kind not in kinds_for(name) and not is_by_moles
    if is_unfit or (is_in_mole_percent and not header.is_unit_confirmed):
        cell = grid.where(table.header_row, position)
        question = f'{cell}: the unit of "{title}" does not fit "{QUANTITIES[name].label}".'
        raise column_question(question, title, *meanings_for(name, title), OWN)
    values = grid.converted(table.rows, position, header.unit, kinds_for(name), name, partial(_converted, name=name))
    if name == "loading_pct" and header.unit and POLYMER_BASIS.fullmatch(header.unit.basis):
        remarks.assumptions.append(f'{grid.place}: "{title}" is per polymer, and is turned into a share of the whole.')
        values = 100 * values / (100 + values)
    return values


def _converted(values: Floats, unit: Unit | None, name: str) -> Floats:
    if unit is None:
        return values
    factor = unit.factor
    if unit.kind == Kind.CONCENTRATION:
        factor *= _PCT_PER_MG_PER_ML
    if usual_unit(name) == "g/mol":
        factor *= 1_000
    if usual_unit(name) == "months":
        factor /= DAYS["mo"]
    # Rounding keeps 182.4 nm from becoming 0.18240000000000001 µm.
    return values if (factor, unit.offset) == (1, 0) else np.round(values * factor + unit.offset, 12)


def _with_worded_numbers(table: HeadedTable, position: int, header: Header, name: str, remarks: Remarks) -> HeadedTable:
    """Cells that are numbers only in this column: a range, a weight with a thousands mark, or 75/25."""
    grid = table.grid
    is_in_daltons = name == "polymer_mw_kda" and header.unit is not None and header.unit.symbol in ("da", "g/mol")
    numbers = {}
    ranges = []
    if is_in_daltons:
        # No polymer weighs 45.5 Da, so the mark is for thousands.
        for row in table.rows[grid.unit[table.rows, position] == UNCLEAR].tolist():
            numbers[row, position] = cell_of(grid.text(row, position), _MARKS_FOR_THOUSANDS)
    for row in table.worded_rows(position):
        if name in ("polymer_mw_kda", "particle_size_um") and (middle := _middle_of_range(grid.text(row, position))):
            numbers[row, position] = middle
            ranges.append(row)
        elif name == "lactide_pct" and (share := typed_ratio(grid, row, position, as_share)):
            numbers[row, position] = share
    if ranges:
        cells = grid.quoted(np.array(ranges), position)
        remarks.assumptions.append(f"{grid.place}: a range is read as its middle in {cells}.")
    return replace(table, grid=grid.with_numbers(numbers))


def _middle_of_range(text: str) -> Cell | None:
    """A maker's range of weights, or a sieve cut."""
    match = _RANGE.fullmatch(re.sub(r",(?=000\b)", "", text))
    unit = unit_named(match["unit"]) if match and match["unit"] else None
    if match is None or (match["unit"] and unit is None):
        return None
    return Cell(value=(float(match["low"]) + float(match["high"])) / 2, unit=unit.symbol if unit else "")
