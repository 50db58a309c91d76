"""Plasma levels over time. They take the same path as release, and differ only in what the values are."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.tables.blocks.finding import labelled_blocks
from depotlab.tables.blocks.headed import widest_header_row
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.sheets import candidate_sheets, chosen_sheet, sheets_of
from depotlab.tables.grid.shorthand import with_shorthand_read
from depotlab.tables.headers.cues import Cue, cues_in, without_cues
from depotlab.tables.headers.glossary import PLASMA
from depotlab.tables.headers.labels import is_unit
from depotlab.tables.headers.statements import units_stated
from depotlab.tables.headers.units import Kind
from depotlab.tables.plasma_columns import SUBJECT, PlasmaGlossary, level_series
from depotlab.tables.plasma_values import plasma_in_block
from depotlab.tables.remarks import Remarks
from depotlab.tables.samples.finding import on_sheet, unlabelled_blocks
from depotlab.tables.samples.labels import has_word
from depotlab.tables.samples.layout import Layout, layout_of
from depotlab.tables.samples.table import tidy_table
from depotlab.tables.source import AmbiguityError, Source, column_question

MAX_SAMPLES = 200_000
_BODY_FLUIDS = ("plasma", "serum", "blood")


def says_plasma(sheet: Grid, source: Source) -> bool:
    """Whether a sheet's headers, its title or the user say so. Bare concentrations are as likely a medium's."""
    texts = _top_texts(sheet)
    headers = [sheet.glossary.header(text) for text in texts]
    if any(header.meaning == PLASMA for header in headers):
        return True
    has_signs = any(has_word(text, _BODY_FLUIDS) or SUBJECT.search(text) for text in texts)
    if not (source.concentrations == "plasma" if source.concentrations else has_signs):
        return False
    # Release may be tested in plasma too, and then a header says so. Q and "Extended release" are formulations.
    of_release = [header.name for header in headers if Cue.RELEASE in cues_in(header.name) and len(header.name) > 1]
    is_tested_in_it = not source.concentrations and has_word(" ".join(of_release), _BODY_FLUIDS)
    if is_tested_in_it or not all(map(without_cues, of_release)):
        return False
    has_concentrations = any(
        Cue.CONCENTRATION in cues_in(text) or Kind.CONCENTRATION in [unit.kind for unit in units_stated(text)]
        for text in texts
    )
    kinds = {header.kind for header in headers}
    is_left = source.concentrations == "plasma" and Kind.SHARE not in kinds
    is_likely = has_concentrations or Kind.CONCENTRATION in kinds or is_left
    return is_likely and _has_levels(sheet, source)


def _top_texts(sheet: Grid) -> set[str]:
    """Its title, its headers, and any units in the row under them."""
    row = widest_header_row(sheet)
    texts = {sheet.text(*cell) for cell in np.argwhere(sheet.is_text[: row + 1]).tolist()}
    below = [sheet.text(row + 1, column) for column in range(sheet.width)] if row + 1 < sheet.height else []
    return texts | set(filter(is_unit, below))


def likely_release_sheets(source: Source) -> list[str]:
    """The names of a workbook's other sheets, if one could be taken for plasma levels or for a release medium's."""
    sheets = [with_shorthand_read(sheet) for sheet in sheets_of(source, Remarks())]
    sheets = [sheet for sheet in sheets if not says_plasma(sheet, source)]
    others = [sheet.sheet for sheet in sheets if not _has_levels(sheet, source)]
    return others if len(others) < len(sheets) else []


def plasma_of(sheets: list[Grid], source: Source, remarks: Remarks) -> pd.DataFrame:
    """formulation, time_days, plasma_ng_per_ml and below_loq, with any subject, dose_mg and conditions."""
    found = []
    for sheet in _plasma_sheets(sheets, source, remarks):
        layouts = _layouts(sheet, source)
        blocks = on_sheet(sheet, layouts, "plasma levels", source, remarks)
        if not blocks:
            raise _nothing_found(sheet, layouts)
        found += blocks
    table, _ = tidy_table(found, plasma_in_block)
    if not 0 < len(table) <= MAX_SAMPLES:
        raise InputError(f"{source.label} has {len(table):,} plasma samples, expected 1 to {MAX_SAMPLES:,}.")
    return table


def _plasma_sheets(sheets: list[Grid], source: Source, remarks: Remarks) -> list[Grid]:
    """Those that say so, or else the one that reads as plasma levels. One that was named may be the release's."""
    candidates = candidate_sheets(sheets, replace(source, sheet=None))
    if len(candidates) == 1:
        return candidates
    said = [sheet for sheet in candidates if says_plasma(sheet, source)]
    likely = said or [sheet for sheet in candidates if _has_levels(sheet, source)]
    if len(likely) != 1:
        chosen = chosen_sheet(sheets, source)
        if chosen in likely or (chosen and not said):
            return [chosen]
        if not said:
            question = f"{source.label} has several sheets, and it is not clear which holds the plasma levels."
            raise AmbiguityError(question, "sheet", tuple(sheet.sheet for sheet in likely or candidates))
    others = [f'"{sheet.sheet}"' for sheet in candidates if sheet not in likely]
    if others:
        remarks.assumptions.append(f"Plasma levels are read from {likely[0].place}, and not from {listed(others)}.")
    return likely


def _layouts(sheet: Grid, source: Source) -> list[Layout]:
    grid = replace(sheet, glossary=PlasmaGlossary(sheet.glossary.meanings))
    blocks = labelled_blocks(grid) or unlabelled_blocks([grid], source)
    is_said = source.concentrations == "plasma" or has_word(" ".join(_top_texts(sheet)), _BODY_FLUIDS)
    return [layout_of(block, partial(level_series, is_said=is_said)) for block in blocks if block.columns]


def _has_levels(sheet: Grid, source: Source) -> bool:
    try:
        return any(layout.series for layout in _layouts(sheet, source))
    except InputError:
        return False


def _nothing_found(sheet: Grid, layouts: list[Layout]) -> InputError:
    unread = [series for layout in layouts for series in layout.unread if series.headers]
    if not unread:
        return InputError(
            f'{sheet.place} has no plasma table. Expected times, headed like "Time (h)", with levels beside them, '
            'headed like "Plasma (ng/mL)".'
        )
    # Levels differ from row to row, where a dose or a weight repeats.
    likeliest = max(unread, key=lambda series: len(pd.unique(layouts[0].block.grid.value[:, series.column])))
    question = f"{sheet.place} has no column that is known as a plasma level."
    return column_question(question, likeliest.headers[-1], "plasma (ng/mL)")
