"""A source's sheets as grids, and the choice among them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from depotlab.core.arrays import Objects
from depotlab.core.errors import InputError, unknown_choice
from depotlab.tables.grid import limits
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.text_files import text_table
from depotlab.tables.grid.workbooks import is_workbook, sheet_key, worksheets
from depotlab.tables.headers.glossary import Glossary
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import Source

# Files that hold no plain table, by how their name ends or their content starts.
_OTHER_KINDS = {
    "a Prism file": (".pzfx", ".pzf", ".prism"),
    "a JMP file": (".jmp", ".jmpprj", ".jrp"),
    "a Minitab file": (".mpx", ".mpj", ".mwx", ".mtw"),
    "a Design-Expert file": (".dxpx", ".dxp"),
    "a Word file": (".docx", ".doc"),
    "a PDF file": (".pdf", "%pdf-"),
    "an HTML page": ("<!doctypehtml", "<html", "<table"),
    "an XML file": (".xml", "<?xml"),
    "a JSON file": (".json", '{"', '[{"'),
}


def sheets_of(source: Source, remarks: Remarks) -> list[Grid]:
    """Every sheet that holds anything. A workbook is told from text by its content, not its name."""
    glossary = Glossary.of(source.columns)
    if isinstance(source.data, pd.DataFrame):
        grids = [Grid.of(source.label, "Curve", _frame_cells(source.data, source.label), source.decimal)]
    else:
        grids = _file_sheets(source, remarks)
    sheets = [replace(grid, glossary=glossary) for grid in grids if grid.filled.any()]
    if not sheets:
        raise InputError(f"{source.label} is empty.")
    return sheets


def chosen_sheet(sheets: list[Grid], source: Source) -> Grid | None:
    """The one that `source.sheet` names, in any letter case or by its position from 1; None if it names none."""
    # For a text file, the flag is meant for another of the command's files.
    if source.sheet in (None, "all") or not sheets[0].is_worksheet:
        return None
    by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    by_name |= {sheet_key(sheet.sheet): sheet for sheet in sheets}
    wanted = sheet_key(source.sheet)
    if wanted not in by_name:
        raise unknown_choice(f"The sheet of {source.label}", source.sheet, [sheet.sheet for sheet in sheets])
    return by_name[wanted]


def candidate_sheets(sheets: list[Grid], source: Source) -> list[Grid]:
    """The one that was asked for, or the main table of a workbook that the product wrote, or else all of them."""
    chosen = chosen_sheet(sheets, source)
    if chosen:
        return [chosen]
    names = [sheet.sheet for sheet in sheets]
    is_export = source.sheet is None and names[0] == "Result" and "About" in names
    return sheets[:1] if is_export else sheets


def _file_bytes(source: Source) -> bytes:
    try:
        if isinstance(source.data, bytes):
            content = source.data
        else:
            with Path(source.data).open("rb") as file:  # type: ignore[arg-type]
                content = file.read(limits.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot open {source.data!s}: {error.strerror}.") from error
    except TypeError as error:
        raise InputError(f"Got a {type(source.data).__name__}, expected a DataFrame or the path of a file.") from error
    if len(content) > limits.MAX_FILE_BYTES:
        raise InputError(f"{source.label} is larger than {limits.MAX_FILE_BYTES / 1e6:.0f} MB, the limit.")
    return content


def _refuse_other_kinds(content: bytes, label: str) -> None:
    # Without byte order marks, UTF-16's zeros and spacing.
    start = "".join(content[:200].decode("ascii", "ignore").replace("\0", "").lower().split())
    for kind, marks in _OTHER_KINDS.items():
        if Path(label).suffix.lower() in marks or any(start.startswith(mark) for mark in marks if mark[0] != "."):
            raise InputError(f"{label} is {kind}. Export the table from it as .xlsx or CSV, and give that file.")


def _file_sheets(source: Source, remarks: Remarks) -> list[Grid]:
    content = _file_bytes(source)
    _refuse_other_kinds(content, source.label)
    if is_workbook(content):
        return worksheets(content, source, remarks)
    raw, separator = text_table(content, source.label, source.encoding, remarks)
    return [Grid.of(source.label, Path(source.label).stem, raw, source.decimal, separator)]


def _frame_cells(frame: pd.DataFrame, label: str) -> Objects:
    """The cells that the frame would have in a file."""
    limits.check_cells(label, *frame.shape)
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        frame = frame.reset_index(allow_duplicates=True, names=[name or "formulation" for name in frame.index.names])
    # pandas numbers the columns of a table that has no header, and makes up names for empty header cells.
    header_rows = 0 if isinstance(frame.columns, pd.RangeIndex) else frame.columns.nlevels
    raw = np.empty((header_rows + len(frame), frame.shape[1]), object)
    for row in range(header_rows):
        names = frame.columns.get_level_values(row).tolist()
        raw[row] = ["" if str(name).startswith("Unnamed: ") else name for name in names]
    raw[header_rows:] = frame.to_numpy(object)
    # pandas has several marks for a gap, and one of them cannot be compared.
    raw[header_rows:][frame.isna().to_numpy()] = None
    return raw
