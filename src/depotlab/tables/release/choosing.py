"""Choosing, among all the blocks of a file, those that hold release."""

from collections import defaultdict

from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.tables.blocks.block import MAX_EMPTY_ROWS, Block
from depotlab.tables.blocks.finding import labelled_blocks
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.cues import Cue, cues_in
from depotlab.tables.headers.header import header_of
from depotlab.tables.headers.units import Kind
from depotlab.tables.headers.vocabulary import VAGUE_NAME_RANK
from depotlab.tables.release.selection import release_series
from depotlab.tables.remarks import Remarks
from depotlab.tables.samples.finding import IN_ANY_TABLE, CurveBlock, NoCurvesError, on_sheet, unlabelled_blocks
from depotlab.tables.samples.layout import Layout, layout_of
from depotlab.tables.samples.series import Tier
from depotlab.tables.source import AmbiguityError, Source

COMPARED_BLOCKS = 50
"""Only so many are compared with each of the others, which keeps a workbook of many blocks quick."""
SHORT_TITLE_WORDS = 4


def release_blocks(sheets: list[Grid], source: Source, remarks: Remarks) -> list[CurveBlock]:
    """The blocks to read. Those that are passed over, and all cells around them, are named in `remarks`."""
    blocks = _labelled(sheets, remarks) or unlabelled_blocks(sheets, source)
    layouts = [layout_of(block, release_series) for block in blocks if block.columns]
    layouts = [layout for layout in layouts if not _is_recipes(layout)]
    found = [item for sheet in sheets for item in on_sheet(sheet, layouts, "release", source, remarks)]
    if not found:
        raise _nothing_found(sheets[0].place if len(sheets) == 1 else source.label, layouts)
    found = _without_doubtful(found, remarks)
    names = tuple(dict.fromkeys(item.block.grid.sheet for item in found))
    if len(names) > 1 and not found[0].block.is_labelled and source.sheet is None:
        raise AmbiguityError(f"{source.label} has several sheets that may hold release.", "sheet", (*names, "all"))
    return found


def _is_recipes(layout: Layout) -> bool:
    """Recipes may have a date or a stirring time. They have one row for each batch, and nothing that says release."""
    names = layout.label_of("formulation")
    if names is None or any(Cue.RELEASE in series.cues for series in layout.series):
        return False
    has_signs = names.header.rank < VAGUE_NAME_RANK
    if layout.block.is_labelled:
        has_signs = any(label.header.column not in IN_ANY_TABLE for label in layout.labels)
    return has_signs and len(set(names.texts) - {""}) == len(names.texts)


def _labelled(sheets: list[Grid], remarks: Remarks) -> list[Block]:
    """A fault in a sheet of other things need not stop one that is named for release."""
    named_for_release = [sheet for sheet in sheets if Cue.RELEASE in cues_in(sheet.sheet)]
    blocks = []
    for sheet in sheets:
        try:
            blocks += labelled_blocks(sheet)
        except InputError as error:
            if not named_for_release or sheet in named_for_release:
                raise
            remarks.losses.append(f"A sheet is not read. {error}")
    return blocks


def _nothing_found(place: str, layouts: list[Layout]) -> NoCurvesError:
    unread = [series for layout in layouts for series in layout.unread if series.headers]
    foreign = [series.header for series in unread if series.has_foreign_unit]
    if foreign:
        return NoCurvesError(
            f"{place}: the unit of {listed(foreign)} cannot be turned into percent released. Expected percent, a "
            "fraction, or a mass, a rate or a concentration by mass, such as µg/mL."
        )
    if unread:
        header = unread[0].headers[-1]
        meaning = "remaining" if "remain" in header.casefold() else "release"
        return NoCurvesError(
            f"{place} has no release table: {listed([series.header for series in unread])} may be something else. If "
            f'one is the drug released or remaining, say so (--column "{header}={meaning}").'
        )
    return NoCurvesError(
        f'{place} has no release table. Expected a column or row of times, headed like "Time (days)" or time_days, '
        'with release beside it, headed like "Released (%)" or release_pct. Under other headers, say what the columns '
        'are (--column "Czas=time (h)").'
    )


def _without_doubtful(found: list[CurveBlock], remarks: Remarks) -> list[CurveBlock]:
    doubts = {item: _doubt(item, found) for item in found}
    if all(doubts.values()):
        return found
    corners = defaultdict(list)
    for item, doubt in doubts.items():
        if doubt:
            corners[item.place, doubt].append(item.block.corner)
    for (place, doubt), cells in corners.items():
        remarks.losses.append(f"{place}: the table from {listed(cells)} is not read: {doubt}.")
    return [item for item in found if not doubts[item]]


def _doubt(item: CurveBlock, found: list[CurveBlock]) -> str | None:
    """Why a block is not release, given what else the file has."""
    title = item.block.title
    if Cue.SD in cues_in(title) and Cue.MEAN not in cues_in(title) and len(title.split()) <= SHORT_TITLE_WORDS:
        return f'it is headed "{title}"'
    says_release = Cue.RELEASE in item.cues
    for text in (title, item.block.grid.sheet):
        if not says_release and cues_in(text) & {Cue.NOT_RELEASE, Cue.MODELLED, Cue.REMAINING}:
            return f'it is under "{text}"'
    is_working = not _is_percent(item) and _says_amount(item)
    is_unlabelled = item.first.tier == Tier.UNLABELLED and not says_release
    for other in found[:COMPARED_BLOCKS]:
        if is_working and _is_percent(other) and _has_same_batches(item, other):
            return "the same batches are given in percent too"
        if is_unlabelled and _is_surer(other, item):
            return "it does not say that it is release, and another table does"
    return None


def _is_percent(item: CurveBlock) -> bool:
    title_unit = header_of(item.block.title).unit
    return item.first.tier == Tier.SHARE or (title_unit is not None and title_unit.symbol == "%")


def _says_amount(item: CurveBlock) -> bool:
    kinds = {item.first.kind, header_of(item.block.title).kind} - {None, Kind.SHARE}
    return bool(kinds or item.cues & {Cue.AMOUNT, Cue.CONCENTRATION, Cue.INTERVAL})


def _has_same_batches(item: CurveBlock, other: CurveBlock) -> bool:
    names = {series.name for series in item.series}
    other_names = {series.name for series in other.series}
    is_named = names != {""} or item.label_of("formulation") is not None
    return is_named and names <= other_names


def _is_surer(other: CurveBlock, item: CurveBlock) -> bool:
    if other.block.grid.sheet != item.block.grid.sheet:
        return other.block.grid.sheet.casefold() == "release"
    is_far_above = item.block.rows[0] > other.block.rows[-1] + MAX_EMPTY_ROWS
    return bool(is_far_above) and other.first.tier != Tier.UNLABELLED
