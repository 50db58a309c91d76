"""What each column of a table of recipes is, given its header, the text around the table and its numbers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from depotlab.core.columns import Role
from depotlab.core.errors import InputError
from depotlab.core.formulations import ALL_CONDITIONS, QUANTITIES, label_of
from depotlab.tables.blocks.axes import counts_rows
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.blocks.margins import Caption
from depotlab.tables.headers.glossary import IGNORE, OWN, RELEASE_MEANINGS, SD, in_role, without_role_mark
from depotlab.tables.headers.header import INDIRECT_INPUTS, OWN_MARK, Header, header_of
from depotlab.tables.headers.statements import units_stated
from depotlab.tables.headers.units import DAYS, Kind
from depotlab.tables.headers.vocabulary import VAGUE_NAME_RANK
from depotlab.tables.recipes.qualifiers import checked_header
from depotlab.tables.recipes.quantities import kinds_for, meanings_for
from depotlab.tables.recipes.run_sheets import run_order_column
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import column_question

_MEASUREMENT = re.compile(
    r"(cum\w*\.? )?(drug )?released?|sd|std ?dev|lower|upper|pass_probability|chance of passing", re.I
)
_OF_NO_RECIPE = ("formulation", "time", "replicate", "notes")
_KEPT_AS_OWN = (*_OF_NO_RECIPE, "dose_mg", "vessel_ml", "sample_ml", *INDIRECT_INPUTS)
_INPUT_OF_RATIO = {"lactide_ratio": "lactide_pct", "polymer_drug_ratio": "drug_polymer_ratio"}
_NAMES_OF_SOURCES = {
    "viscosity": "Inherent viscosity",
    "theoretical_loading_pct": "Theoretical loading",
    "polymer_mass": "Polymer mass",
    "dose_mg": "Drug mass",
}
_STATED_IN_MARGINS = (Kind.LENGTH, Kind.MOLAR_MASS, Kind.MASS_RATIO)


@dataclass(frozen=True)
class SheetColumn:
    """One column that goes into the formulations table."""

    position: int
    title: str
    """As the sheet has it, for messages."""
    header: Header
    name: str
    """In the formulations table: the product's for an input, and otherwise its title."""
    is_input: bool


def name_column(table: HeadedTable, is_run_sheet: bool) -> int | None:
    """The position of the batches' names: under the surest header for them, or else the run order, or else the first.

    None for a run sheet that has neither names nor a run order, so that its rows' numbers are the names.
    """
    headers = {position: table.header(position) for position in table.titles}
    surest = min(table.columns_named("formulation"), key=lambda position: headers[position].rank, default=None)
    run_order = run_order_column(table)
    if run_order is not None and headers[run_order].meaning:
        run_order = None
    if surest is not None:
        # A program's "ID" or "Group" is shared by repeats of one point of the design.
        is_of_the_program = is_run_sheet and headers[surest].rank >= VAGUE_NAME_RANK and run_order is not None
        return run_order if is_of_the_program else surest
    if is_run_sheet:
        return run_order
    first = min(headers)
    numbers = np.unique(table.grid.value[table.rows, first])
    is_unknown = headers[first].column is None and not headers[first].meaning and not headers[first].unit
    if is_unknown and (not table.is_numeric(first) or counts_rows(numbers, least_rows=2)):
        return first
    if run_order is not None:
        return run_order
    raise InputError(
        f'{table.grid.place} has no column of names. Head one "formulation" or "batch", or say which it is '
        f'(--column "{table.titles[first]}=formulation").'
    )


def columns_of(
    table: HeadedTable,
    names_position: int | None,
    shown_roles: Mapping[int, Role],
    captions: list[Caption],
    remarks: Remarks,
) -> list[SheetColumn]:
    """All but the names, the columns of release, and those that are not to be read. The surest come first.

    `shown_roles` are a run sheet's, by position. The user's word overrules them.
    """
    columns = []
    for position in table.titles:
        header = table.header(position)
        if position == names_position or header.meaning in (IGNORE, SD, *RELEASE_MEANINGS):
            continue
        if position in shown_roles and not header.role:
            header = _in_shown_role(header, shown_roles[position])
        is_time_point = table.grid.unit[table.header_row, position] in DAYS
        is_release = _MEASUREMENT.fullmatch(header.name) and not header.meaning and not header.role
        if is_time_point or is_release:
            continue
        if header.meaning is None:
            header = checked_header(table, position, header, captions, remarks)
        columns.append(_column(table, position, header))
    columns = _with_units_from_margins(table, columns, captions, remarks)
    # The laboratory's own columns keep their places.
    return sorted(columns, key=lambda column: max(column.header.rank, 0) if column.is_input else 0)


def _in_shown_role(header: Header, role: Role) -> Header:
    """A factor that is plainly the test's, such as "Medium pH", stays a condition. A bare "Temperature" does not."""
    if header.column in ALL_CONDITIONS and (header.meaning or len(header.name.split()) > 1):
        return header
    return replace(header, role=role) if header.meaning else in_role(header, role)


def _column(table: HeadedTable, position: int, header: Header) -> SheetColumn:
    title, marked_role = without_role_mark(table.title_with_unit(position))
    # The product marks its own header so where it has been told already that small values are percentages.
    if marked_role and header.column and title in (header.column, label_of(header.column)):
        header = replace(header, is_unit_confirmed=True)
    # "Drug (mg)" is no drug's name.
    is_amount = header.column in ("drug", "polymer") and header.unit and table.is_numeric(position)
    if header.column and header.column not in _KEPT_AS_OWN and not is_amount:
        return SheetColumn(position, title, header, _INPUT_OF_RATIO.get(header.column, header.column), is_input=True)
    # Its name says what it is, so that it stays that wherever the table is read next.
    as_titled = header_of(title)
    name = title
    if header.meaning in _NAMES_OF_SOURCES and as_titled.column != header.column:
        name = _NAMES_OF_SOURCES[header.meaning] + (f" ({header.unit.symbol})" if header.unit else "")
    sounds_known = as_titled.column or as_titled.resembles or _MEASUREMENT.fullmatch(header.name)
    is_disowned = header.meaning == OWN or (
        header.resembles and as_titled.column and not (header.unit and header.unit.basis)
    )
    is_own_anyway = header.role and as_titled.column in _OF_NO_RECIPE
    if is_disowned and sounds_known and not is_own_anyway:
        name += OWN_MARK
    return SheetColumn(position, title, header, name, is_input=False)


def _with_units_from_margins(
    table: HeadedTable, columns: list[SheetColumn], captions: list[Caption], remarks: Remarks
) -> list[SheetColumn]:
    """A footnote such as "Sizes in nm" gives its unit to the one column that it fits and that states none."""
    stated = {
        unit: caption.text
        for caption in captions
        if not caption.labels_number
        for unit in units_stated(caption.text)
        if unit.kind in _STATED_IN_MARGINS
    }
    with_units = {}
    for unit, text in stated.items():
        fitting = [column for column in columns if _takes_unit(column, unit.kind)]
        if not fitting:
            continue
        column = fitting[0]
        if len(fitting) > 1 or column.position in with_units:
            question = f'{table.grid.place}: "{column.title}" states no unit, and "{text}" may be about it.'
            meanings = dict.fromkeys([f"{column.name} ({unit.symbol})", *meanings_for(column.name)])
            raise column_question(question, column.title, *meanings)
        with_units[column.position] = replace(column, header=replace(column.header, unit=unit))
        remarks.assumptions.append(f'{table.grid.place}: "{column.title}" is read in {unit.symbol}, from "{text}".')
    return [with_units.get(column.position, column) for column in columns]


def _takes_unit(column: SheetColumn, kind: Kind) -> bool:
    if not column.is_input or column.header.unit or column.title in QUANTITIES:
        return False
    return column.name == "loading_pct" if kind == Kind.MASS_RATIO else kind in kinds_for(column.name)
