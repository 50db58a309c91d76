"""Which columns of a table hold plasma levels, and whose they are."""

import re
from dataclasses import replace

from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.cues import Cue
from depotlab.tables.headers.glossary import PLASMA, Glossary
from depotlab.tables.headers.header import Header, header_of
from depotlab.tables.headers.units import Kind, words_of
from depotlab.tables.headers.vocabulary import SUBJECTS
from depotlab.tables.release.selection import without_means
from depotlab.tables.samples.labels import has_word
from depotlab.tables.samples.marks import Marks
from depotlab.tables.samples.series import Series

SUBJECT = re.compile(rf"(?<![^\W_])(?:{SUBJECTS})[ _.#-]*(?:\w?\d+|id|no|number)?\.?$", re.I)
_LEVEL_WORDS = re.compile(r"(?<![^\W_])(plasma|serum|blood|concs|levels?|cp|dv)(?![^\W_])\.?", re.I)
_NOT_A_LEVEL = ("loq", "lod", "lloq", "llod", "uloq", "limit", "cmax", "auc")
_ANALYTE = re.compile(r"(?<![^\W_])(parent|metabolite)(?![^\W_]).*", re.I)
_KNOWN_WORDS = {"id": "replicate", "treatment": "formulation", "trt": "formulation", "arm": "formulation"}
_AROUND_A_NAME = " _,:/(-"


class PlasmaGlossary(Glossary):
    """Some headers mean something else in a study in the body."""

    def header(self, text: str) -> Header:
        """As the user explained it, or else as such a study means it."""
        header = super().header(text)
        if header.meaning or header.role:
            return header
        if header.kind == Kind.CONCENTRATION:
            return replace(header, column=None)
        words = words_of(header.name)
        if words in ("compound", "drug") and not header.unit:
            return replace(header, column="analyte", rank=1)
        return replace(header, column=_KNOWN_WORDS[words], rank=1) if words in _KNOWN_WORDS else header


def level_series(block: Block, numeric: list[Series], _: Marks, is_long: bool, *, is_said: bool) -> list[Series]:
    """Those that the user named, and concentrations. `is_said` says that the user or a title calls the table plasma."""
    # A formulation may be called "Extended release".
    other_cues = {Cue.SD, Cue.NOT_RELEASE, Cue.MODELLED, *([] if is_said else [Cue.RELEASE])}
    possible = [item for item in numeric if not (item.cues & other_cues or has_word(item.header, _NOT_A_LEVEL))]
    # The unit nM reads as a length.
    possible = [item for item in possible if item.kind in (None, Kind.CONCENTRATION, Kind.OTHER, Kind.LENGTH)]
    said = [item for item in numeric if item.meaning == PLASMA]
    levels = [item for item in possible if item not in said and _looks_like_levels(block, item)]
    if said and is_long:
        levels = []
    elif is_said and not levels:
        levels = possible
    chosen = without_means(_named([item for item in numeric if item in said or item in levels]))
    return _side_by_side(block, chosen, is_long) if len({item.name for item in chosen}) > 1 else chosen


def _looks_like_levels(block: Block, series: Series) -> bool:
    is_worded = Cue.CONCENTRATION in series.cues or _LEVEL_WORDS.search(series.header)
    has_unit_in_cells = any("/" in symbol for symbol in block.grid.symbols(block.rows, series.column))
    return bool(series.kind == Kind.CONCENTRATION or is_worded or has_unit_in_cells)


def _named(levels: list[Series]) -> list[Series]:
    """Each header less its words for a level and its subject: F1, from "F1 plasma, rat 2"."""
    named = []
    for item in levels:
        name = header_of(item.headers[-1]).name if Cue.RELEASE in item.cues else item.name
        name = " ".join(_LEVEL_WORDS.sub(" ", name).split()).strip(_AROUND_A_NAME)
        if subject := SUBJECT.search(name):
            named.append(replace(item, name=name[: subject.start()].strip(_AROUND_A_NAME), replicate=subject[0]))
        else:
            named.append(replace(item, name=name))
    singles = [item for item in named if not item.replicate and Cue.MEAN not in item.cues]
    if len({item.name for item in singles}) < len({header_of(item.header).name for item in singles}):
        # "Plasma" and "Blood" differ only in those words, and are not two subjects.
        return [replace(item, name=header_of(item.header).name) if item in singles else item for item in named]
    return named


def _side_by_side(block: Block, levels: list[Series], is_long: bool) -> list[Series]:
    """They are formulations, unless the rows name those or a header says metabolite: then subjects or analytes."""
    matches = [match for item in levels if (match := _ANALYTE.search(item.name))]
    if len(matches) == len(levels) and not is_long:
        return [
            replace(item, name=item.name[: match.start()].strip(_AROUND_A_NAME), analyte=match[0].rstrip(")"))
            for item, match in zip(levels, matches, strict=True)
        ]
    if not is_long and not (matches and len(levels) - len(matches) == 1):
        return levels
    has_subjects = any(block.grid.glossary.header(block.header_text(at)).column == "replicate" for at in block.columns)
    if not (matches or has_subjects) and all(item.name[-1:].isdigit() for item in levels):
        return [replace(item, name="", replicate=item.name) for item in levels]
    return [replace(item, name="", analyte=item.name or header_of(item.header).name) for item in levels]
