"""A text file's cells."""

import csv
import io
import re
from collections import Counter
from itertools import repeat

import pandas as pd

from depotlab.core.arrays import Objects
from depotlab.core.errors import InputError
from depotlab.tables.grid.limits import check_cells
from depotlab.tables.remarks import Remarks

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16")
WESTERN = "cp1252"
# Offered more scripts, chardet takes µ and ° for them.
ENCODINGS = (*UNICODE, WESTERN, "gb18030", "cp932", "euc_kr", "cp1251")
SEPARATORS = "\t;,|"
SNIFFED_LINES = 200
# A comma may be a decimal mark, so it must split clearly more lines than any other separator.
COMMA_WEIGHT = 0.7
_SPACED_LINE = re.compile(r"\s*(\S+\s+)+[-+\d.,e]+\s*")


def text_table(content: bytes, label: str, encoding: str | None, remarks: Remarks) -> tuple[Objects, str]:
    """Each cell's text, and the separator that parted them."""
    text = _decoded(content, label, encoding, remarks)
    if not text.strip():
        raise InputError(f"{label} is empty.")
    lines = text.splitlines()
    separator = _separator([line for line in lines[:SNIFFED_LINES] if line.strip()])
    if separator == " ":
        width = 1 + max(len(line.split()) for line in lines)
    else:
        width = 1 + max(map(str.count, lines, repeat(separator)))
    check_cells(label, len(lines), width, len(content))
    try:
        frame = pd.read_csv(
            io.StringIO(text),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
            index_col=False,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{label} cannot be split into cells: {str(error).split('error: ')[-1].strip()}.") from error
    return frame.to_numpy(object), separator


def _decoded(content: bytes, label: str, encoding: str | None, remarks: Remarks) -> str:
    import chardet

    offered = [encoding] if encoding else ENCODINGS
    try:
        found = chardet.detect(
            _words_of(content),
            include_encodings=offered,
            max_bytes=len(content) + 2,
            no_match_encoding=encoding,
            compat_names=False,
        )
    except ValueError as error:
        raise InputError(f'encoding is "{encoding}", expected a name such as utf-8, cp1251 or cp949.') from error
    name = found["encoding"]
    if name is None:
        raise InputError(
            f"{label} is not a table. Expected .xlsx, .xls, .ods, or text in a usual encoding (--encoding)."
        )
    if not encoding and name not in UNICODE:
        (remarks.notes if name == WESTERN else remarks.assumptions).append(
            f"{label} is read as {name}. If its letters look wrong, save it as CSV UTF-8, "
            "or give --encoding, such as cp1251 for Cyrillic, cp949 for Korean or cp1252 for Western letters."
        )
    try:
        return content.decode(name, errors="strict" if encoding else "replace")
    except UnicodeError as error:
        raise InputError(f"{label} is not text in {encoding}. Leave the encoding out, or give another.") from error


def _words_of(content: bytes) -> bytes:
    """Each line once, without its numbers, which would outweigh the letters. UTF-16 cannot lose single bytes."""
    if b"\0" in content:
        return content
    return b"\n".join(dict.fromkeys(content.translate(None, b"0123456789.,;\t").split(b"\n"))) + b"\n"


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines. `csv.Sniffer` is misled by a title, and by decimal commas."""
    split_lines = {separator: _lines_split_by(separator, lines) for separator in SEPARATORS}
    weights = {separator: COMMA_WEIGHT if separator == "," else 1.0 for separator in SEPARATORS}
    best = max(SEPARATORS, key=lambda separator: weights[separator] * split_lines[separator])
    # Semicolons in a column of notes split every line but the header.
    if split_lines[","] == len(lines) > split_lines[best]:
        return ","
    spaced_lines = sum(bool(_SPACED_LINE.fullmatch(line)) and ", " not in line for line in lines)
    if spaced_lines > max(split_lines[best], len(lines) / 2):
        return " "
    return best if split_lines[best] else ","


def _lines_split_by(separator: str, lines: list[str]) -> int:
    """Commas count only where they give the most common number of cells, as decimal commas come and go."""
    try:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    except csv.Error:
        return 0
    return max(widths.values(), default=0) if separator == "," else widths.total()
