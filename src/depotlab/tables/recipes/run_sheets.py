"""The run sheets of JMP, Minitab and Design-Expert: their order and pattern columns, factors and responses."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from depotlab.core.columns import Role
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.units import words_of

MOSTLY_DISTINCT = 0.75
"""A design comes back to each factor's few levels. A response is another number in more than this share of runs."""

_MARK = re.compile(r"(factor|component|(?P<response>response)) \d+")
_FACTOR_LETTER = re.compile(r"[A-Z]: ?(?=\S)")
_PATTERN = re.compile(r"[-+−0-9aA]+")
_RUN_ORDER = ("run", "runorder", "run order")
_SIGNS = ("stdorder", "std order", "standard order", "pttype", "centerpt", "whole plots", "random block")
_BOOKKEEPING = (*_SIGNS, "std", "pattern", "id", "group", "select", "space type", "build type", "type", "subplots")


def heads_a_run_sheet(grid: Grid, row: int) -> bool:
    """Whether a row has headers that only those programs write."""
    columns = np.flatnonzero(grid.is_text[row]).tolist()
    words = [words_of(grid.text(row, column)) for column in columns]
    if len(words) < 3 or row + 1 == grid.height:
        return False
    below = {word: grid.text(row + 1, column) for word, column in zip(words, columns, strict=True)}
    is_jmp = bool(_PATTERN.fullmatch(below.get("pattern", ""))) or (words[-1] == "y" and "x" not in words)
    is_design_expert = {"std", "run"} <= set(words) or bool(marks_over(grid, row, columns))
    return is_jmp or is_design_expert or any(word in _SIGNS for word in words)


def without_factor_letters(table: HeadedTable) -> HeadedTable:
    """Design-Expert heads its first factor "A:Stirring", which is no part of the setting's name."""
    return replace(
        table, titles={position: _FACTOR_LETTER.sub("", title, 1) for position, title in table.titles.items()}
    )


def run_order_column(table: HeadedTable) -> int | None:
    """Where the runs are numbered in the order in which they were made."""
    return next((position for position, title in table.titles.items() if words_of(title) in _RUN_ORDER), None)


def run_sheet_roles(table: HeadedTable) -> dict[int, Role]:
    """By position, the roles that the sheet shows. Where none is marked, the responses follow the factors."""
    roles = marks_over(table.grid, table.header_row, table.titles)
    has_passed_a_factor = False
    is_among_responses = False
    for position, title in table.titles.items():
        if position in roles:
            continue
        if words_of(title) in (*_BOOKKEEPING, *_RUN_ORDER):
            roles[position] = Role.RECORD
        elif table.header(position).column is None and words_of(title) not in ("block", "blocks"):
            is_response = _is_measured(table, position)
            is_among_responses |= is_response and has_passed_a_factor
            has_passed_a_factor |= not is_response
            if is_among_responses and not table.grid.is_text[table.rows, position].all():
                roles[position] = Role.OUTCOME
    return roles


def marks_over(grid: Grid, row: int, columns: Iterable[int]) -> dict[int, Role]:
    """By position, the roles that marks such as "Factor 1" above a header row give."""
    marks = {column: _MARK.fullmatch(words_of(grid.text(row - 1, column))) for column in columns if row > 0}
    return {column: Role.OUTCOME if mark["response"] else Role.SETTING for column, mark in marks.items() if mark}


def _is_measured(table: HeadedTable, position: int) -> bool:
    """So is a column that is still empty."""
    if not table.grid.filled[table.rows, position].any():
        return True
    values = table.grid.value[table.rows, position]
    numbers = values[np.isfinite(values)]
    return table.is_numeric(position) and len(np.unique(numbers)) > MOSTLY_DISTINCT * len(numbers)
