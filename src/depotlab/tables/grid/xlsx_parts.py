"""What the workbook library does not tell of an .xlsx: each sheet's size, units in formats, and empty formulas."""

import re
import zipfile
from dataclasses import dataclass
from xml.etree import ElementTree

from depotlab.tables.grid.limits import check_cells
from depotlab.tables.headers.units import FRACTION, Kind, Unit, unit_named

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_STYLES = "xl/styles.xml"
_WORKBOOK = "xl/workbook.xml"
_LINKS = "xl/_rels/workbook.xml.rels"
_CELL = rb'<c r="([A-Z]+)(\d+)"'
# A formula that gives "" is marked as text, and has been calculated.
_UNCALCULATED = re.compile(_CELL + rb'(?![^>]*t="str")[^>/]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


@dataclass(frozen=True)
class SheetParts:
    """Cells by row and column."""

    units: dict[tuple[int, int], Unit]
    """Those of number formats. 0" nm" shows a unit, and 0.0% holds a fraction."""
    uncalculated: list[tuple[int, int]]
    """Formulas that a program wrote, and that no spreadsheet has worked out."""


def sheet_parts(archive: zipfile.ZipFile, label: str) -> dict[str, SheetParts]:
    """By sheet name. It refuses a sheet that is too large before the library sets memory aside for it."""
    present = set(archive.namelist())
    if not present >= {_WORKBOOK, _LINKS}:
        return {}
    unit_of_style = _units_of_styles(archive) if _STYLES in present else {}
    styled_cell = re.compile(_CELL + rb'[^>/]* s="(' + b"|".join(unit_of_style) + rb')"[^>/]*>')
    parts = {}
    for name, path in _sheet_paths(archive).items():
        if path in present:
            xml = archive.read(path)
            _check_size(xml, f'{label}, sheet "{name}"')
            styled = styled_cell.findall(xml) if unit_of_style else []
            formulas = _UNCALCULATED.findall(xml) if b"<f" in xml else []
            parts[name] = SheetParts(
                units={_place(letters, row): unit_of_style[style] for letters, row, style in styled},
                uncalculated=[_place(letters, row) for letters, row in formulas],
            )
    return parts


def _sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read(_LINKS))
    path_of_link = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links}
    paths = {}
    for sheet in ElementTree.fromstring(archive.read(_WORKBOOK)).findall("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        paths[sheet.get("name", "")] = path_of_link.get(link, "")
    return paths


def _units_of_styles(archive: zipfile.ZipFile) -> dict[bytes, Unit]:
    """By the number that a cell gives as its style."""
    styles = ElementTree.fromstring(archive.read(_STYLES))
    codes = dict.fromkeys(_BUILT_IN_PERCENT_FORMATS, "0%")
    for number_format in styles.findall("{*}numFmts/{*}numFmt"):
        codes[number_format.get("numFmtId", "")] = number_format.get("formatCode", "")
    found = {}
    for number, style in enumerate(styles.findall("{*}cellXfs/{*}xf")):
        unit = _unit_of_format(codes.get(style.get("numFmtId", ""), ""))
        if unit:
            found[str(number).encode()] = unit
    return found


def _unit_of_format(code: str) -> Unit | None:
    # Whatever is in quotes or after a backslash is shown as it is.
    if "%" in re.sub(r'"[^"]*"|[\\_].', "", code):
        return FRACTION
    literal = "".join(map("".join, re.findall(r'"([^"]*)"|\\(.)', code.partition(";")[0])))
    unit = unit_named(literal)
    # A K stands for thousands that the format has divided off.
    return unit if unit and unit.kind != Kind.OTHER and literal.strip().lower() != "k" else None


def _check_size(xml: bytes, label: str) -> None:
    """Only cells with content count: an empty one that is merely formatted closes its own tag."""
    columns = set(re.findall(rb'<c r="([A-Z]+)\d+"[^>/]*>', xml))
    last_cell_start = xml.rfind(b"<c ", 0, xml.rfind(b"</c>"))
    last_cell = re.match(_CELL, xml[last_cell_start : last_cell_start + 40])
    if columns and last_cell:
        check_cells(label, int(last_cell[2]), max(map(_column_number, columns)), len(xml))


def _place(letters: bytes, row: bytes) -> tuple[int, int]:
    return int(row) - 1, _column_number(letters) - 1


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
