"""Helping a user to say what a file's columns are, and to say it only once."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from depotlab.core.formulations import QUANTITIES
from depotlab.tables.blocks.headed import SEARCHED_ROWS, widest_header_row
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.sheets import sheets_of
from depotlab.tables.headers.glossary import Meaning, spelling_of
from depotlab.tables.headers.header import header_of
from depotlab.tables.recipes.finding import SEARCHED_COLUMNS, HeaderRow, likeliest_header
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import TableSource, as_source

MAX_LISTED_HEADERS = 100
_OWN_HEADERS = (*QUANTITIES, "time_days", "release_pct")


@dataclass(frozen=True)
class FileHeaders:
    """The headers that a user may want to explain, and the meanings that some already have."""

    headers: list[str]
    meanings: dict[str, str]


def headers_in(source: TableSource, known: Mapping[str, str]) -> FileHeaders:
    """A file's headers, whether or not it can be read, with those of the `known` meanings that apply to it."""
    sheets = sheets_of(as_source(source), Remarks())
    meanings = _explained_among(sheets, known)
    headers: list[str] = []
    for sheet in sheets:
        header = likeliest_header(sheet)
        if not header.names_an_input:
            header = HeaderRow.at(sheet, widest_header_row(sheet))
        columns = np.flatnonzero(header.grid.is_text[header.row])[:MAX_LISTED_HEADERS]
        headers += [header.grid.text(header.row, column) for column in columns]
    explained = {spelling_of(header): header for header in meanings}
    listed = [explained.get(spelling_of(header), header) for header in headers[:MAX_LISTED_HEADERS]]
    return FileHeaders(list(dict.fromkeys([*listed, *meanings])), meanings)


def _explained_among(sheets: list[Grid], meanings: Mapping[str, str]) -> dict[str, str]:
    """Those meanings whose header is at the top or the left of some sheet, with or without its unit."""
    if not meanings:
        return {}
    present = {spelling for text in _edge_texts(sheets) for spelling in _spellings(text)}
    present |= {spelling_of(text.partition("(")[0]) for text in in_full(sheets, meanings)}
    return {header: meaning for header, meaning in meanings.items() if _spellings(header) & present}


def in_full(sheets: list[Grid], meanings: Mapping[str, str]) -> dict[str, str]:
    """Meanings for headers such as "Hardness (N)", whose unit is not a known one, that were given without it."""
    texts = _edge_texts(sheets) if meanings else set()
    found = {}
    for header, meaning in meanings.items():
        alike = [text for text in texts if spelling_of(text.partition("(")[0]) == spelling_of(header)]
        if len(alike) == 1 and spelling_of(header) not in _spellings(alike[0]):
            found[alike[0]] = meaning
    return found


def _spellings(header: str) -> set[str]:
    """With and without its unit, which may stand in a row of its own."""
    return {spelling_of(header), spelling_of(header_of(header).name or header)}


def absent_among(sheets: list[Grid], meanings: Mapping[str, str]) -> list[tuple[str, list[str]]]:
    """Explained headers that the file lacks, each with any near twin there."""
    present = _explained_among(sheets, meanings)
    absent = [header for header in meanings if header not in present]
    texts = _edge_texts(sheets) if absent else set()
    names = sorted({header_of(text).name or text for text in texts} - meanings.keys())
    return [(header, get_close_matches(header, names, n=1, cutoff=0.85)) for header in absent]


def _edge_texts(sheets: list[Grid]) -> set[str]:
    texts = set[str]()
    for sheet in sheets:
        texts.update(map(str, sheet.raw[:SEARCHED_ROWS][sheet.is_text[:SEARCHED_ROWS]]))
        texts.update(map(str, sheet.raw[:, :SEARCHED_COLUMNS][sheet.is_text[:, :SEARCHED_COLUMNS]]))
    return texts


def is_house_style(header: str, meaning: str) -> bool:
    """Whether a meaning will hold in a laboratory's next file. One batch's will not, nor one for our own header."""
    return header not in _OWN_HEADERS and Meaning.of(header, meaning).key != "curve"
