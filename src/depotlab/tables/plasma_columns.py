"""Which column of a plasma table is which."""

import re
from dataclasses import dataclass

from depotlab.core.result import listed
from depotlab.tables.blocks.headed import HeadedTable
from depotlab.tables.headers.glossary import IGNORE, OWN, SD
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.roles import Role, roles_in
from depotlab.tables.headers.units import Kind, words_of
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import column_question

_SUBJECT = re.compile(r"(subject|subj|usubjid|animal|patient|volunteer|rat|rabbit|dog|mouse)( (id|no|number))?|id")
_FORMULATION = re.compile(r"treatment|trt|arm")
_TIME = re.compile(r"time (after|post|since) dos(e|ing)|tad")
_LEVEL_WORDS = re.compile(r"(?<![^\W_])(plasma|serum|blood|conc(entration)?s?|levels?|cp|dv|mean)(?![^\W_])\.?", re.I)
_NOT_A_LEVEL = re.compile(r"\b(l?lo[qd]|uloq|limit|cmax|auc)\b")
_USERS_ROLES = {"plasma": "level", "subject": "subject", "replicate": "subject", OWN: "", IGNORE: "", SD: ""}
_KNOWN_ROLES = {"time": "time", "formulation": "formulation", "replicate": "subject", "dose_mg": "dose"}


@dataclass(frozen=True)
class PlasmaColumns:
    """Positions in a table."""

    time: int
    formulation: int | None
    subject: int | None
    dose: int | None
    levels: dict[int, str]
    """Each column of levels, with whatever name its header holds besides."""


def plasma_columns(table: HeadedTable, remarks: Remarks) -> PlasmaColumns:
    """Columns that play no part are named."""
    grid = table.grid
    by_role: dict[str, list[int]] = {}
    for position in table.titles:
        by_role.setdefault(_role(table.header(position)), []).append(position)
    others = by_role.get("", [])
    unexplained = [position for position in others if not table.header(position).meaning]
    if "time" not in by_role:
        title = table.titles[(unexplained or list(table.titles))[0]]
        raise column_question(f"{grid.place} has no column that is known as the time.", title, "time (h)", "time (d)")
    # A cell may state the unit that its header lacks.
    levels = by_role.get("level") or [position for position in unexplained if _states_concentrations(table, position)]
    if not levels:
        numeric = [position for position in unexplained if table.is_numeric(position)]
        # Levels differ from row to row, where a dose or a weight repeats.
        numeric.sort(key=lambda position: len(set(table.texts(position))))
        title = table.titles[numeric[-1]] if numeric else "HEADER"
        raise column_question(f"{grid.place} has no column that is known as a plasma level.", title, "plasma (ng/mL)")
    said = [position for position in levels if table.header(position).meaning]
    if said:
        levels = said if "formulation" in by_role else levels
    columns = PlasmaColumns(
        time=_surest(table, by_role["time"]),
        formulation=_surest(table, by_role["formulation"]) if "formulation" in by_role else None,
        subject=_surest(table, by_role["subject"]) if "subject" in by_role else None,
        dose=_surest(table, by_role["dose"]) if "dose" in by_role else None,
        levels={position: _own_name(table.header(position)) for position in levels},
    )
    _check_levels_are_distinct(table, columns)
    used = {columns.time, columns.formulation, columns.subject, columns.dose, *levels}
    unused = [at for at in table.titles if at not in used and table.header(at).meaning != IGNORE]
    # The reader's own mark, in a table that it gave.
    unused = [position for position in unused if table.titles[position] != "below_loq"]
    if unused:
        titles = listed([f'"{table.titles[position]}"' for position in unused], 12)
        remarks.losses.append(f"{grid.place}: these columns are not read: {titles}.")
    return columns


def _role(header: Header) -> str:
    """time, formulation, subject, dose, level, or nothing."""
    if header.meaning:
        return _USERS_ROLES.get(header.meaning, _KNOWN_ROLES.get(header.meaning, ""))
    words = words_of(header.name)
    for role, pattern in (("subject", _SUBJECT), ("formulation", _FORMULATION), ("time", _TIME)):
        if pattern.fullmatch(words):
            return role
    if header.column in _KNOWN_ROLES and header.kind != Kind.CONCENTRATION:
        return _KNOWN_ROLES[header.column]
    if roles_in(header.name) & {Role.SD, Role.NOT_RELEASE, Role.MODELLED, Role.RELEASE} or _NOT_A_LEVEL.search(words):
        return ""
    is_named = _LEVEL_WORDS.search(header.name) and header.kind in (None, Kind.OTHER)
    return "level" if header.kind == Kind.CONCENTRATION or is_named else ""


def _states_concentrations(table: HeadedTable, position: int) -> bool:
    return any("/" in symbol for symbol in table.grid.symbols(table.rows, position))


def _own_name(header: Header) -> str:
    """A header less its words for a level: F1, from "F1 plasma"."""
    return " ".join(_LEVEL_WORDS.sub(" ", header.name).split()).strip(" _,:-")


def _surest(table: HeadedTable, positions: list[int]) -> int:
    """Of the columns that could play one part. Two that are equally likely are asked about."""
    first, *rest = sorted(positions, key=lambda position: table.header(position).rank)
    if rest and table.header(rest[0]).rank == table.header(first).rank:
        title = table.titles[rest[0]]
        question = f'{table.grid.place}: "{table.titles[first]}" and "{title}" seem to be the same thing.'
        raise column_question(question, title, IGNORE)
    return first


def _check_levels_are_distinct(table: HeadedTable, columns: PlasmaColumns) -> None:
    """Side by side, they must be different formulations, or numbered subjects, and not a drug and its metabolite."""
    names = list(columns.levels.values())
    if len(names) == 1:
        return
    are_named = all(names) and len(set(names)) == len(names)
    are_subjects = columns.subject is None and all(re.search(r"\d", name) for name in names)
    if not are_named or (columns.formulation is not None and not are_subjects):
        titles = [table.titles[position] for position in columns.levels]
        question = f"{table.grid.place} has several columns that could be the plasma level: {listed(titles)}."
        raise column_question(question, titles[-1], IGNORE)
