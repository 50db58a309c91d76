"""The spectra of a JCAMP-DX file: single, in linked blocks, or as the pages of an NTUPLES block."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

from depotlab.core.errors import ReadingWarning
from depotlab.sensor.instruments.clock import dates_in, time_of_day
from depotlab.sensor.instruments.jcamp_blocks import Block, blocks_in, number_in
from depotlab.sensor.instruments.jcamp_tables import Table
from depotlab.sensor.instruments.trace import MICROMETRES, FormatError, OtherContentError, Trace
from depotlab.sensor.ordinates import ordinate_named
from depotlab.sensor.spectra import MAX_VALUES, RAMAN_SHIFT, WAVENUMBERS, unit_named

# The standard's dates begin with the year. With the year last, programs differ on what comes first.
_DATE_FORMS = ("%Y/%m/%d", "%y/%m/%d", "%d/%m/%Y", "%m/%d/%Y")
_SECONDS = {"MILLISECONDS": 1e-3, "MS": 1e-3, "SECONDS": 1, "S": 1, "MINUTES": 60, "MIN": 60, "HOURS": 3600, "H": 3600}
_PLAIN_LABELS = ("NPOINTS", "FIRSTX", "LASTX", "XFACTOR", "XUNITS", "FIRSTY", "MINY", "MAXY", "YFACTOR", "YUNITS")
_NOT_SPECTRA = {"PEAK": "a peak table", "INTERFEROGRAM": "an interferogram", "STRUCTURE": "a structure"}


@dataclass(frozen=True, eq=False)
class _Entry:
    """A table that is yet to be decoded."""

    block: Block
    table: Table
    elapsed_s: float = 0.0


def read_jcamp(path: Path) -> list[Trace]:
    """Every spectrum, in the file's order. Peak tables, interferograms and structures beside them are left out."""
    # Only comments and names can be other than ASCII, and none of them is used.
    blocks = blocks_in(path.read_text("utf-8-sig", errors="replace"))
    spectral = [block for block in blocks if not _other_content(block)]
    entries = [entry for block in spectral for entry in _entries(block)]
    # Some programs write a whole spectrum under the label of a peak table.
    entries = entries or [_plain_entry(block, "PEAKTABLE") for block in spectral if "PEAKTABLE" in block.labelled]
    if not entries:
        for block in blocks:
            content = _other_content(block)
            if content:
                raise OtherContentError(content)
        raise FormatError("it has no XYDATA, XYPOINTS or DATA TABLE")
    # A compound's file may link its mass and NMR spectra to the optical one.
    entries = [entry for entry in entries if _unit(entry)] or entries
    if sum(entry.table.stated_points() for entry in entries) > MAX_VALUES:
        raise FormatError(f"it states more than {MAX_VALUES:,} values, the limit")
    return [_trace(entry) for entry in entries]


def _other_content(block: Block) -> str | None:
    data_type = block.text("DATATYPE").upper()
    return next((content for word, content in _NOT_SPECTRA.items() if word in data_type), None)


def _entries(block: Block) -> Iterator[_Entry]:
    if "NTUPLES" in block.labelled:
        yield from _pages(block)
    elif "XYDATA" in block.labelled:
        yield _plain_entry(block, "XYDATA")
    elif "XYPOINTS" in block.labelled:
        yield _plain_entry(block, "XYPOINTS")


def _plain_entry(block: Block, label: str) -> _Entry:
    if sum(record.label == label for record in block.records) > 1:
        raise FormatError(f"it has two tables of {label} under one ##TITLE")
    record = block.labelled[label]
    return _Entry(block, Table(record.value, record.lines, {name: block.text(name) for name in _PLAIN_LABELS}))


def _pages(block: Block) -> Iterator[_Entry]:
    """In NTUPLES a label lists one value for each variable, and a page may state some of them anew."""
    shared: dict[str, list[str]] = {}
    listed = shared
    for record in block.records:
        if record.label == "PAGE":
            listed = dict(shared)
        if record.label != "DATATABLE":
            whole = " ".join([record.value, *(line.text for line in record.lines)])
            listed[record.label] = [item.strip() for item in whole.split(",")]
        elif "PEAK" not in record.value.upper():
            variables = _variables(listed)
            table = Table(record.value, record.lines, _page_header(record.value, listed, variables))
            yield _Entry(block, table, _elapsed_s(listed.get("PAGE", [""])[0], variables))
    _check_page_count(block, _variables(shared))


def _variables(listed: dict[str, list[str]]) -> dict[str, dict[str, str]]:
    """By symbol, each variable's value of each label."""
    return {
        symbol.upper(): {label: values[at] for label, values in listed.items() if at < len(values)}
        for at, symbol in enumerate(listed.get("SYMBOL", []))
    }


def _page_header(form: str, listed: dict[str, list[str]], variables: dict[str, dict[str, str]]) -> dict[str, str]:
    match = re.match(r"\((\w+)\+\+\((\w+)\.|\((\w)(\w)\b", re.sub(r"\s", "", form).upper())
    symbols = [symbol for symbol in match.groups() if symbol] if match else []
    if not symbols or not all(symbol in variables for symbol in symbols):
        raise FormatError(f'its table "{form[:40]}" does not name two of the variables in its SYMBOL')
    x, y = (variables[symbol] for symbol in symbols)
    # FIRST, MIN and MAX of Y are for all the pages together, so they check no single one.
    return {
        "NPOINTS": listed.get("NPOINTS", [x.get("VARDIM", "")])[0],
        "FIRSTX": x.get("FIRST", ""),
        "LASTX": x.get("LAST", ""),
        "XFACTOR": x.get("FACTOR", ""),
        "XUNITS": x.get("UNITS", ""),
        "YFACTOR": y.get("FACTOR", ""),
        "YUNITS": y.get("UNITS") or y.get("VARNAME", ""),
    }


def _elapsed_s(page: str, variables: dict[str, dict[str, str]]) -> float:
    """From a page's name, such as "T=30", where that variable is a time."""
    symbol, _, value = page.partition("=")
    unit = variables.get(symbol.strip().upper(), {}).get("UNITS", "")
    return (number_in(value) or 0) * _SECONDS.get(unit.upper(), 0)


def _check_page_count(block: Block, variables: dict[str, dict[str, str]]) -> None:
    pages = sum(record.label == "PAGE" for record in block.records)
    symbol = block.text("PAGE").partition("=")[0].strip().upper()
    stated = number_in(variables.get(symbol, {}).get("VARDIM", ""))
    if stated and pages < stated:
        raise FormatError(f"it has {pages} pages, and its VAR_DIM states {stated:g}")


def _unit(entry: _Entry) -> str | None:
    text = entry.table.stated["XUNITS"]
    unit = MICROMETRES if re.fullmatch(r"micro(met|n).*|[uµ]m", text, re.I) else unit_named(text)
    is_raman = "RAMAN" in entry.block.text("DATATYPE").upper()
    return RAMAN_SHIFT if is_raman and unit == WAVENUMBERS else unit


def _trace(entry: _Entry) -> Trace:
    axis, values = entry.table.decoded()
    started, date_only = _started(entry.block)
    ordinate = ordinate_named(entry.table.stated["YUNITS"])
    return Trace(axis, _unit(entry), values, ordinate, started, entry.elapsed_s, date_only)


def _started(block: Block) -> tuple[datetime | None, bool]:
    """When a block was measured, and whether only the day is known. What it leaves out, its linking block may state."""

    def stated(*labels: str) -> str:
        holders = [block, block.parent] if block.parent else [block]
        return next((holder.text(label) for holder in holders for label in labels if holder.text(label)), "")

    # Some programs pad with spaces, as in "81/ 1/ 3".
    written = re.sub(r"/\s+", "/", stated("LONGDATE", "DATE"))
    date_text, *time_text = re.split(r"[\sT]+", written, maxsplit=1)
    days = dates_in(date_text, _DATE_FORMS)
    if len(days) > 1:
        note = f'The date "{date_text}" may have its day or its month first, so the time of the file stands in for it.'
        warnings.warn(note, ReadingWarning, stacklevel=2)
    if len(days) != 1:
        return None, False
    clock = time_of_day("".join(time_text)) or time_of_day(stated("TIME"))
    return datetime.combine(days.pop(), clock or time()), clock is None
