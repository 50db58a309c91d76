"""A workbook's cells as a spreadsheet shows them: errors, merged cells, percentages and durations."""

import datetime as dt
import io
import re
import zipfile
import zlib
from typing import Any
from xml.etree import ElementTree

import numpy as np

from depotlab.core.arrays import Objects
from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.tables.grid import limits
from depotlab.tables.grid.cell import Formatted
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.xlsx_parts import SheetParts, sheet_parts
from depotlab.tables.headers.units import FRACTION
from depotlab.tables.remarks import Remarks
from depotlab.tables.source import Source

UNCALCULATED = "#formula"
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ODS_DURATION = re.compile(r"PT(\d{1,6})H(\d\d?)M([\d.]+)S")
# Excel counts days from the start of 1900 or of 1904, so a duration of a day or more arrives as a date in these years.
_LAST_DURATION_YEAR = 1909


def is_workbook(content: bytes) -> bool:
    """Whether a file starts as .xlsx, .ods or .xls do."""
    return content.startswith((_ZIP, _OLD_EXCEL))


def sheet_key(name: object) -> str:
    """A sheet is named in any letter case."""
    return str(name).strip().casefold()


def worksheets(content: bytes, source: Source, remarks: Remarks) -> list[Grid]:
    """Every sheet that has cells. A hidden one is old work or a list, and counts only if it is asked for by name."""
    from python_calamine import CalamineError

    try:
        return _worksheets(content, source, remarks)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, ElementTree.ParseError) as error:
        raise InputError(f"{source.label} is damaged, locked with a password, or not a workbook ({error}).") from error


def _worksheets(content: bytes, source: Source, remarks: Remarks) -> list[Grid]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    label = source.label
    parts: dict[str, SheetParts] = {}
    stored_bytes = len(content)
    is_ods = False
    if content.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            stored_bytes = sum(member.file_size for member in archive.infolist())
            if stored_bytes > limits.MAX_UNPACKED_BYTES:
                raise InputError(f"{label} unpacks to more than {limits.MAX_UNPACKED_BYTES / 1e6:.0f} MB, the limit.")
            is_ods = "content.xml" in archive.namelist()
            parts = sheet_parts(archive, label)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    grids: list[Grid] = []
    for about in workbook.sheets_metadata:
        place = f'{label}, sheet "{about.name}"'
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
        if sheet.end is None:
            continue
        if about.visible != SheetVisibleEnum.Visible and sheet_key(about.name) != sheet_key(source.sheet):
            remarks.notes.append(f"{place} is hidden, and is not read.")
            continue
        last_row, last_column = sheet.end
        limits.check_cells(place, last_row + 1, last_column + 1, stored_bytes)
        limits.check_cells(label, sum(other.raw.size for other in grids) + (last_row + 1) * (last_column + 1), 1)
        raw = np.array(sheet.to_python(skip_empty_area=False, preserve_errors=True), object)
        _show_durations_and_errors(raw)
        own_parts = parts.get(about.name, SheetParts({}, []))
        raw = _with_parts(raw, own_parts)
        if not is_ods:
            _fill_merged(raw, sheet.merged_cell_ranges or [])
        grids.append(Grid.of(place, about.name, raw, source.decimal))
        if own_parts.uncalculated:
            cells = listed([grids[-1].address(*cell) for cell in own_parts.uncalculated])
            remarks.losses.append(f"{place}: formulas were never calculated in {cells}. Open and save the workbook.")
    return grids


def _show_durations_and_errors(raw: Objects) -> None:
    places = [at for at, item in enumerate(raw.ravel().tolist()) if type(item) is not float]
    contents = raw.flat[places].tolist()
    # The library does not tell which count a workbook uses, but that from 1904 has no earlier date.
    is_from_1900 = any(isinstance(item, dt.date) and item.year < 1904 for item in contents)
    raw.flat[places] = np.array([_shown(item, is_from_1900) for item in contents], object)


def _shown(content: Any, is_from_1900: bool) -> Any:
    if isinstance(content, str):
        match = _ODS_DURATION.fullmatch(content) if content.startswith("PT") else None
        if match:
            return dt.timedelta(hours=int(match[1]), minutes=int(match[2]), seconds=float(match[3]))
        return content
    if isinstance(content, dt.date) and content.year <= _LAST_DURATION_YEAR:
        moment = dt.datetime.fromisoformat(content.isoformat())
        if not is_from_1900:
            return moment - dt.datetime(1904, 1, 1)
        # Excel has a 29 February 1900, which never was, and which the library gives as the 28th.
        if moment.date() == dt.date(1900, 2, 28):
            return "59 or 60 days: format the cell as [h]:mm"
        return moment - dt.datetime(1899, 12, 31 if moment < dt.datetime(1900, 3, 1) else 30)
    if isinstance(content, int | dt.date | dt.time | dt.timedelta):
        return content
    # All that is left is an error, such as #DIV/0!.
    return content.value


def _with_parts(raw: Objects, parts: SheetParts) -> Objects:
    if parts.uncalculated:
        # The library's rectangle ends at the last value, which these may lie beyond.
        shape = np.maximum(raw.shape, np.max(parts.uncalculated, axis=0) + 1)
        raw = np.pad(raw, [(0, shape[0] - raw.shape[0]), (0, shape[1] - raw.shape[1])], constant_values="")
    for at in parts.uncalculated:
        raw[at] = UNCALCULATED
    for (row, column), unit in parts.units.items():
        if row < raw.shape[0] and column < raw.shape[1] and type(raw[row, column]) in (int, float):
            multiplier, symbol = (100, "%") if unit == FRACTION else (1, unit.symbol)
            raw[row, column] = Formatted(round(multiplier * raw[row, column], 12), symbol)
    return raw


def _fill_merged(raw: Objects, merges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    for (top, left), (bottom, right) in merges:
        # A cell merged downwards speaks for each of its rows. One merged across is a header or a title.
        if left == right and top < raw.shape[0] and left < raw.shape[1]:
            raw[top : bottom + 1, left] = raw[top, left]
