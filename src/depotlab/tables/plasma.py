"""Plasma levels over time. They take the same path as release, and differ only in what the values are."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats
from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.tables.blocks.block import Block
from depotlab.tables.blocks.finding import labelled_blocks
from depotlab.tables.blocks.headed import widest_header_row
from depotlab.tables.grid.cell import is_gap
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.sheets import candidate_sheets, chosen_sheet, sheets_of
from depotlab.tables.grid.shorthand import with_shorthand_read
from depotlab.tables.headers.cues import Cue, cues_in
from depotlab.tables.headers.glossary import IGNORE, PLASMA, Glossary
from depotlab.tables.headers.header import Header, header_of
from depotlab.tables.headers.labels import is_unit
from depotlab.tables.headers.statements import units_stated
from depotlab.tables.headers.units import Kind, Unit, in_product_unit, unit_named, words_of
from depotlab.tables.headers.vocabulary import SUBJECTS
from depotlab.tables.release.amounts import MG_PER_NG
from depotlab.tables.release.selection import without_means
from depotlab.tables.remarks import Remarks
from depotlab.tables.samples.finding import CurveBlock, on_sheet, unlabelled_blocks
from depotlab.tables.samples.labels import Label
from depotlab.tables.samples.layout import Layout, layout_of
from depotlab.tables.samples.marks import Marks
from depotlab.tables.samples.reading import samples_of
from depotlab.tables.samples.samples import Samples, groups_of, joined
from depotlab.tables.samples.series import Series
from depotlab.tables.samples.table import homes_of, tidy_table
from depotlab.tables.source import AmbiguityError, Source, column_question

MAX_SAMPLES = 200_000
_SUBJECT = re.compile(rf"(?<![^\W_])(?:{SUBJECTS})[ _.#-]*(?:\w?\d+|id|no|number)?\.?$", re.I)
_BODY_FLUID = re.compile(r"(?<![^\W_])(plasma|serum|blood)(?![^\W_])", re.I)
_LEVEL_WORDS = re.compile(r"(?<![^\W_])(plasma|serum|blood|concs|levels?|cp|dv)(?![^\W_])\.?", re.I)
_NOT_A_LEVEL = re.compile(r"\b(l?lo[qd]|uloq|limit|cmax|auc)\b")
_ANALYTE = re.compile(r"(?<![^\W_])(parent|metabolite)(?![^\W_]).*", re.I)
_BODY_WEIGHT = re.compile(r"(body |animal )?(weight|wt|mass)|bw|bodyweight")
_OF_THE_SUBJECT = re.compile(rf"sex|gender|age|race|bmi|height|cage|sequence|{_BODY_WEIGHT.pattern}")
_KNOWN_WORDS = {"id": "replicate", "treatment": "formulation", "trt": "formulation", "arm": "formulation"}


class _PlasmaGlossary(Glossary):
    """Some headers mean something else in a study in the body."""

    def header(self, text: str) -> Header:
        header = super().header(text)
        if header.meaning or header.role:
            return header
        if header.kind == Kind.CONCENTRATION:
            return replace(header, column=None)
        words = words_of(header.name)
        if words in ("compound", "drug") and not header.unit:
            return replace(header, column="analyte", rank=1)
        return replace(header, column=_KNOWN_WORDS[words], rank=1) if words in _KNOWN_WORDS else header


def says_plasma(sheet: Grid, source: Source) -> bool:
    """Whether a sheet's headers, its title or the user say so. Bare concentrations are as likely a medium's."""
    texts = _top_texts(sheet)
    headers = [sheet.glossary.header(text) for text in texts]
    if any(header.meaning == PLASMA for header in headers):
        return True
    has_signs = any(_BODY_FLUID.search(text) or _SUBJECT.search(text) for text in texts)
    if not (source.concentrations == "plasma" if source.concentrations else has_signs):
        return False
    # Release may be tested in plasma too, and then a header says release or gives percent.
    if any(Cue.RELEASE in cues_in(header.name) and len(header.name) > 1 for header in headers):
        return False
    has_concentrations = any(
        Cue.CONCENTRATION in cues_in(text) or Kind.CONCENTRATION in [unit.kind for unit in units_stated(text)]
        for text in texts
    )
    kinds = {header.kind for header in headers}
    is_left = source.concentrations == "plasma" and Kind.SHARE not in kinds
    is_likely = has_concentrations or Kind.CONCENTRATION in kinds or is_left
    return is_likely and bool(_layouts_with_levels(sheet, source))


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
    others = [sheet.sheet for sheet in sheets if not _layouts_with_levels(sheet, source)]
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
    homes = homes_of(found)
    parts = []
    headers: dict[str, str] = {}
    for item, home in zip(found, homes, strict=True):
        read = samples_of(item, home, source, remarks, is_plasma=True, workings=_of_subjects(item))
        parts.append(_frame(item, read.samples.only(np.isfinite(read.samples.value)), source, remarks))
        headers |= read.headers
    table = tidy_table(parts, homes, headers, source, remarks)
    if not 0 < len(table) <= MAX_SAMPLES:
        raise InputError(f"{source.label} has {len(table):,} plasma samples, expected 1 to {MAX_SAMPLES:,}.")
    return table


def _plasma_sheets(sheets: list[Grid], source: Source, remarks: Remarks) -> list[Grid]:
    """Those that say so, or else the one that reads as plasma levels. One that was named may be the release's."""
    candidates = candidate_sheets(sheets, replace(source, sheet=None))
    if len(candidates) == 1:
        return candidates
    said = [sheet for sheet in candidates if says_plasma(sheet, source)]
    likely = said or [sheet for sheet in candidates if _layouts_with_levels(sheet, source)]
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
    grid = replace(sheet, glossary=_PlasmaGlossary(sheet.glossary.meanings))
    blocks = labelled_blocks(grid) or unlabelled_blocks([grid], source)
    is_said = source.concentrations == "plasma" or any(map(_BODY_FLUID.search, _top_texts(sheet)))

    def select(block: Block, numeric: list[Series], _: Marks, is_long: bool) -> list[Series]:
        return _with_their_names(_level_series(block, numeric, is_said), is_long)

    return [layout_of(block, select) for block in blocks if block.columns]


def _layouts_with_levels(sheet: Grid, source: Source) -> list[Layout]:
    try:
        return [layout for layout in _layouts(sheet, source) if layout.series]
    except InputError:
        return []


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


def _level_series(block: Block, numeric: list[Series], is_said: bool) -> list[Series]:
    """Those that the user named, or else concentrations, or else all, where the user or a title says plasma."""
    other_cues = {Cue.SD, Cue.NOT_RELEASE, Cue.MODELLED, Cue.RELEASE}
    possible = [item for item in numeric if not (item.cues & other_cues or _NOT_A_LEVEL.search(words_of(item.header)))]
    possible = [item for item in possible if item.kind in (None, Kind.CONCENTRATION, Kind.OTHER, Kind.LENGTH)]
    levels = [
        item
        for item in possible
        if item.kind == Kind.CONCENTRATION
        or Cue.CONCENTRATION in item.cues
        or _LEVEL_WORDS.search(item.header)
        or any("/" in symbol for symbol in block.grid.symbols(block.rows, item.column))
    ]
    said = [item for item in numeric if item.meaning == PLASMA]
    if said:
        is_wide = all(block.header_text(column) for column in block.columns) and len(numeric) == len(block.columns)
        return [item for item in numeric if item in said or (is_wide and item in levels)]
    return levels or (possible if is_said else [])


def _with_their_names(levels: list[Series], is_long: bool) -> list[Series]:
    """Side by side they are formulations or subjects or, where the rows name the formulation, analytes."""
    named = []
    for item in levels:
        name = " ".join(_LEVEL_WORDS.sub(" ", item.name).split()).strip(" _,:/-")
        subject = _SUBJECT.search(name)
        if subject:
            item = replace(item, replicate=subject[0])
            name = name[: subject.start()].strip(" _,:/-")
        named.append(replace(item, name=name))
    named = without_means(named)
    names = {item.name for item in named}
    if len(names) < 2:
        return named
    analytes = [_ANALYTE.search(item.name) for item in named]
    if is_long and not any(analytes) and all(re.fullmatch(r"[^\W\d]*[ -]?\d+", name) for name in names):
        return [replace(item, name="", replicate=item.name) for item in named]
    if is_long or (any(analytes) and len({_ANALYTE.sub("", name) for name in names} - {""}) < 2 and not all(analytes)):
        return [replace(item, name="", analyte=item.name or header_of(item.header).name) for item in named]
    if all(analytes):
        return [
            replace(item, name=item.name[: match.start()].strip(" _,:/(-"), analyte=match[0].rstrip(")"))
            for item, match in zip(named, analytes, strict=True)
            if match
        ]
    return named


def _of_subjects(item: CurveBlock) -> list[Label]:
    """The labels that describe a subject or its dose, and so make no curve of their own."""
    has_subjects = item.layout.label_of("replicate") or item.first.replicate
    return [
        label
        for label in item.layout.labels
        if label.header.column == "dose_mg"
        or words_of(label.title) == "below loq"
        or (has_subjects and not label.header.role and _OF_THE_SUBJECT.fullmatch(words_of(label.header.name)))
        or (label is _body_weight(item) and item.layout.label_of("dose_mg"))
    ]


def _body_weight(item: CurveBlock) -> Label | None:
    weights = [label for label in item.layout.labels if _BODY_WEIGHT.fullmatch(words_of(label.header.name))]
    return next((label for label in weights if not label.header.role), None)


def _frame(item: CurveBlock, samples: Samples, source: Source, remarks: Remarks) -> pd.DataFrame:
    is_below_limit = _below_limit(item, samples, remarks)
    subjects = samples.replicate
    columns = pd.Series(samples.column).groupby(samples.vessels)
    if (columns.nunique() > 1).any():
        # Columns under one header are subjects.
        subjects = joined(subjects, columns.rank(method="dense").astype(int).astype(str).to_numpy(object))
    return pd.DataFrame(
        {
            "formulation": samples.formulation,
            "subject": subjects,
            "time_days": _from_the_dose(item.block, samples, remarks),
            "plasma_ng_per_ml": np.where(is_below_limit, 0, _ng_per_ml(item, samples, remarks)),
            "below_loq": is_below_limit,
            "dose_mg": _doses_mg(item, samples, source),
            **samples.conditions,
        }
    )


def _below_limit(item: CurveBlock, samples: Samples, remarks: Remarks) -> Bools:
    """By a mark such as BLQ, or by the reader's own column in a table that it gave."""
    grid = item.block.grid
    is_below = np.asarray(grid.is_text[samples.row, samples.column])
    if is_below.any():
        cells = grid.quoted(samples.row[is_below], samples.column[is_below])
        remarks.assumptions.append(f"{grid.place}: below the limit of quantification, and taken as 0: {cells}.")
    for label in item.layout.labels:
        if words_of(label.title) == "below loq":
            is_marked = np.array([text.casefold() in ("true", "1", "yes") for text in label.texts])
            is_below |= is_marked[label.cells_of(samples)]
    return is_below


def _from_the_dose(block: Block, samples: Samples, remarks: Remarks) -> Floats:
    """A sample from before the dose is at time 0. One among later samples is a slip."""
    days = samples.time_days
    if (days >= 0).all():
        return days
    by_subject = pd.Series(days).groupby(groups_of(samples.vessels, samples.column))
    slips = samples.row[(days < 0) & (by_subject.shift(1) > 0) & (by_subject.shift(-1) > 0)]
    if len(slips):
        raise block.grid.error(
            slips[0], block.time_column, "the time", "the time since the dose, like those around it."
        )
    cells = block.grid.quoted(np.unique(samples.row[days < 0]), block.time_column)
    remarks.assumptions.append(f"{block.grid.place}: before the dose, and read as time 0: {cells}.")
    return days.clip(0)


def _ng_per_ml(item: CurveBlock, samples: Samples, remarks: Remarks) -> Floats:
    grid = item.block.grid
    texts = [item.block.title, *(caption.text for caption in item.margins.statements)]
    in_margins = {unit for text in texts for unit in units_stated(text) if unit.kind == Kind.CONCENTRATION}
    levels = np.empty(len(samples))
    for series in item.layout.series:
        own = samples.in_column(series.column)
        rows = samples.row[own]
        unit = series.unit or (next(iter(in_margins)) if len(in_margins) == 1 else None)
        is_usable = unit is not None and unit.kind == Kind.CONCENTRATION and not unit.basis
        what = "the plasma level"
        levels[own] = grid.converted(
            rows, series.column, unit if is_usable else None, [Kind.CONCENTRATION], what, _in_ng
        )
        if (np.isnan(levels[own]) & ~grid.is_text[rows, series.column]).any():
            title = series.headers[-1] if series.headers else item.block.title
            question = f'{grid.place}: "{title}" states no unit of mass per volume.'
            raise column_question(question, title, "plasma (ng/mL)", "plasma (ug/mL)", "plasma (pg/mL)")
        if (levels[own] < 0).any():
            raise grid.error(rows[levels[own] < 0][0], series.column, what, "0 or more, or a mark such as BLQ.")
        empty = item.block.rows[~grid.filled[item.block.rows, series.column]]
        if len(empty):
            remarks.assumptions.append(
                f'{grid.place}: empty cells under "{series.header}" ({len(empty):,}, from '
                f"{grid.address(empty[0], series.column)}) are taken as not sampled. Write BLQ in any that were below "
                "the limit of quantification."
            )
    return levels


def _in_ng(numbers: Floats, unit: Unit | None) -> Floats:
    return in_product_unit(numbers, unit and replace(unit, factor=round(unit.factor / MG_PER_NG, 9)))


def _doses_mg(item: CurveBlock, samples: Samples, source: Source) -> Floats:
    """An amount for each subject. A dose per kg is multiplied by the body weight."""
    label = item.layout.label_of("dose_mg")
    if label is None:
        return np.full(len(samples), np.nan)
    grid = label.grid
    units = [label.header.unit, *map(unit_named, grid.symbols(label.rows, label.column))]
    kind = next((unit.kind for unit in units if unit), None)
    if kind not in (Kind.MASS, Kind.MASS_RATIO):
        question = f'{grid.place}: "{label.title}" states no unit of mass, or of mass per body weight.'
        raise column_question(question, label.title, "dose (mg)", "dose (mg/kg)", IGNORE)
    doses = _amounts(label, samples, kind, "the dose")
    if kind == Kind.MASS:
        return doses
    weight = _body_weight(item)
    if weight is not None and (weight.header.kind == Kind.MASS or grid.symbols(weight.rows, weight.column)):
        weights_mg = _amounts(weight, samples, Kind.MASS, "the body weight")
    elif source.body_weight_kg:
        weights_mg = np.full(len(samples), source.body_weight_kg * 1e6)
    else:
        question = (
            f'{grid.place}: the dose is per body weight, and no column "Body weight (kg)" gives that. '
            "What does a subject weigh, in kg?"
        )
        raise AmbiguityError(question, "body_weight_kg")
    if samples.replicate.any():
        # A subject may be weighed again later, while its dose was given once.
        weights_mg = pd.Series(weights_mg).groupby(samples.vessels).transform("first").to_numpy()
    return np.round(doses / 100 * weights_mg, 9)


def _amounts(label: Label, samples: Samples, kind: Kind, what: str) -> Floats:
    grid = label.grid
    values = grid.converted(label.rows, label.column, label.header.unit, [kind], what, in_product_unit)
    bad = [row for row in label.rows[label.is_filled & ~(values > 0)] if not is_gap(grid.text(row, label.column))]
    if bad:
        raise grid.error(bad[0], label.column, what, "a number above 0.")
    return label.of(samples, values)
