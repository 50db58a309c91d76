"""Tables as the bytes of a file, in which text stays text."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError

MAX_SHEET_ROWS = 1_048_575
ROWS_AT_ONCE = 50_000
# Below this, nine digits leave three decimals.
MAX_NINE_DIGITS = 1e6
LIKE_A_FORMULA = re.compile(r"\s*'*[=+\-@]")
NEEDS_QUOTES = re.compile(r'[",\r\n]')
WORKBOOK_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False}


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as CSV. Each distinct value is worded once, which is several times as quick as `to_csv`."""
    blocks = [_lines([[_csv_cell(name)] for name in table.columns])]
    for start in range(0, len(table), ROWS_AT_ONCE):
        rows = table.iloc[start : start + ROWS_AT_ONCE]
        blocks.append(_lines([_csv_cells(column) for _, column in rows.items()]))
    # Excel needs the byte-order mark to see that a file is UTF-8, and other programs are better off without it.
    mark = b"" if all(block.isascii() for block in blocks) else BOM_UTF8
    return b"".join([mark, *blocks])


def _lines(columns: list[list[str]]) -> bytes:
    if len(columns) == 1:
        # Otherwise a gap would be a blank line, which readers skip.
        columns = [[cell or '""' for cell in columns[0]]]
    return ("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode()


def _csv_cells(column: "pd.Series[Any]") -> list[str]:
    if column.dtype == object:
        # As keys, 1, 1.0 and True would be one value.
        is_gap = column.isna().tolist()
        return ["" if gap else _csv_cell(item) for item, gap in zip(column.tolist(), is_gap, strict=True)]
    codes, distinct = pd.factorize(column)
    if column.dtype.kind == "f":
        texts = _number_texts(distinct.to_numpy(float))
    elif column.dtype.kind in "Mm":
        texts = distinct.astype(str).tolist()
    else:
        texts = [_csv_cell(item) for item in distinct.tolist()]
    # A gap has the code -1, which is the last.
    return list(np.array([*texts, ""], object)[codes].tolist())


def _number_texts(numbers: Floats) -> list[str]:
    """Predictions have single precision, which nine digits hold. More would be noise, and slow to write."""
    with np.errstate(over="ignore"):
        is_single = (numbers.astype(np.float32) == numbers).all() and (np.abs(numbers) < MAX_NINE_DIGITS).all()
    if is_single and (numbers.round(9) != numbers).any():
        # One call for all is twice as quick as one for each.
        return ("%.9g " * len(numbers) % tuple(numbers.tolist())).split()
    return list(map(repr, numbers.tolist()))


def _csv_cell(item: object) -> str:
    """An apostrophe keeps a spreadsheet from running a name that starts like a formula. The reader takes it off."""
    text = str(item)
    if isinstance(item, str) and LIKE_A_FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Tables as the sheets of a workbook."""
    content = io.BytesIO()
    taken = set[str]()
    with pd.ExcelWriter(content, engine="xlsxwriter", engine_kwargs={"options": WORKBOOK_OPTIONS}) as writer:
        bold = writer.book.add_format({"bold": True, "bottom": 1})
        for caption, table in sheets.items():
            if len(table) > MAX_SHEET_ROWS:
                raise InputError(f"The table has {len(table):,} rows, more than a sheet holds. Write it as .csv.")
            name = re.sub(r"[\[\]:*?/\\']", " ", caption)[:31].strip()
            name = f"{name[:27]} {len(taken) + 1}" if name.casefold() in taken else name
            taken.add(name.casefold())
            sheet = writer.book.add_worksheet(name)
            # Without this, text such as {=A1} would be written as an array formula.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else 0)
            table.to_excel(writer, sheet_name=name, index=False)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, bold)
            for column, header in enumerate(table.columns):
                longest = max(len(str(item)) for item in [header, *table.iloc[:50, column].tolist()])
                sheet.set_column(
                    column, column, min(max(longest + 2, 10), 60 if table.dtypes.iloc[column].kind == "O" else 22)
                )
    return content.getvalue()
