"""Joining process readings and laboratory results to spectra: by time, by file or by run."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.sensor.columns import TIME_COLUMNS, bare_header, column_named, header_key, with_numbers
from depotlab.sensor.matching import Match, headed_as_names, match_by_name, refined
from depotlab.sensor.spectra import Spectra
from depotlab.tables import TableSource, read_table
from depotlab.tables.grid.cell import text_of
from depotlab.tables.headers.header import header_of
from depotlab.tables.headers.units import DAYS
from depotlab.tables.source import as_source

# A reading further from a spectrum than this many of its own usual steps says nothing about it.
STALE_STEPS = 3


def joined(spectra: Spectra, source: TableSource | None, group: str | None = None) -> Spectra:
    """With the table's columns beside each spectrum; empty where it has nothing for one."""
    if source is None:
        return spectra
    table, label = side_table(source, group)
    return joined_to_table(spectra, table, label, group)


def joined_to_table(spectra: Spectra, table: pd.DataFrame, label: str, group: str | None) -> Spectra:
    """As `joined`, with what `side_table` gave."""
    match = match_by_name(spectra.about, table, group)
    if is_timed(spectra.about, table, group, match):
        return beside(spectra, _readings_by_time(spectra.about, table, match), label)
    if match is None:
        raise no_shared_column(label)
    return beside(spectra, averaged(table, refined(spectra.about, table, match)), label)


def joined_to_recent(spectra: Spectra, table: pd.DataFrame, group: str | None) -> Spectra | None:
    """As `joined`, with only the end of a process log; None where its earlier rows could change the answer."""
    about = spectra.about
    match = match_by_name(about, table, group)
    if not is_timed(about, table, group, match):
        return None
    if not (_clock_seconds(about) >= _clock_seconds(table)[0]).all():
        return None
    rows = _readings_by_time(about, table, match)
    return None if rows.isna().all(axis=1).any() else beside(spectra, rows, "")


def side_table(source: TableSource, group: str | None) -> tuple[pd.DataFrame, str]:
    """A table of readings or results, and what messages call it."""
    return with_numbers(read_table(source), group), as_source(source).label


def no_shared_column(label: str) -> InputError:
    """The error for a table that nothing ties to the spectra."""
    return InputError(
        f"{label} shares no column with the spectra. Expected one that names the run or the spectrum, "
        "or the time, under the same header in both."
    )


def is_timed(about: pd.DataFrame, table: pd.DataFrame, group: str | None, match: Match | None) -> bool:
    """Whether the rows are to be joined by time. One row for each run is a table of runs, even if it has a clock."""
    if not have_clocks(about, table):
        return False
    named = headed_as_names(table, group)
    if named:
        return bool(table[named[0]].duplicated().any())
    # A counter that both happen to have has one row for each value too, but no value stands for several spectra.
    names_runs = match and match.matched_spectra > match.matched_labels
    return not (match and names_runs and not table[match.columns[0]].duplicated().any())


def have_clocks(about: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Whether both the spectra and the table have a column of times."""
    return bool(column_named(table, *TIME_COLUMNS) and column_named(about, *TIME_COLUMNS))


def averaged(table: pd.DataFrame, match: Match) -> pd.DataFrame:
    """A row for each spectrum. Several rows of one run, such as replicate tests, are averaged."""
    table = table.assign(**{key: table[key].map(text_of, na_action="ignore") for key in match.columns})
    ways = {name: "mean" if table[name].dtype.kind in "fi" else "first" for name in table.columns}
    means = table.groupby(np.array(match.rows)).agg(ways).drop(index="", errors="ignore")
    return means.reindex(match.spectra)


def beside(spectra: Spectra, rows: pd.DataFrame, label: str) -> Spectra:
    """With one of `rows` for each spectrum. A column that the spectra have already stays as it is."""
    about = spectra.about
    if rows.isna().all(axis=None):
        raise InputError(
            f"No row of {label} matches a spectrum. The spectra begin with: {listed(about.iloc[0].tolist())}."
        )
    taken = {header_key(name) for name in about.columns} | {header_key(bare_header(name)) for name in about.columns}
    fresh = [name for name in rows.columns if header_key(name) not in taken]
    return replace(spectra, about=pd.concat([about, rows[fresh].reset_index(drop=True)], axis=1))


def time_unit_in(header: str) -> str | None:
    """None for a header that is not a time's; otherwise its unit, which may be empty."""
    found = header_of(header)
    if found.column != "time":
        return None
    return found.unit.symbol if found.unit else ""


def counts_replicates(header: str) -> bool:
    """Whether a header is that of a replicate's number."""
    return header_of(header).column == "replicate"


def _readings_by_time(about: pd.DataFrame, table: pd.DataFrame, match: Match | None) -> pd.DataFrame:
    is_by_run = match and match.is_shared and table[match.columns[0]].duplicated().any()
    runs = (match.spectra, match.rows) if match and is_by_run else None
    values = table.drop(columns=[str(column_named(table, *TIME_COLUMNS))])
    return _by_time(_clock_seconds(about), _clock_seconds(table), values, runs)


def _clock_seconds(table: pd.DataFrame) -> Floats:
    return _seconds(table[str(column_named(table, *TIME_COLUMNS))])


def _seconds(column: "pd.Series[Any]") -> Floats:
    if column.dtype.kind in "fi":
        unit = header_of(str(column.name)).unit
        seconds = 86_400 * DAYS.get(unit.symbol if unit else "", DAYS["s"])
        return (column * seconds).to_numpy(float)
    first = "".join(map(str, column.dropna().head(1)))
    with warnings.catch_warnings(action="ignore"):
        forms = [guess_datetime_format(first, dayfirst) or "%H:%M:%S" for dayfirst in (True, False)]
    readings = [
        pd.to_datetime(column, format=form, utc=True, errors="coerce")
        for form in (["ISO8601"] if re.match(r"\d{4}-", first) else forms)
    ]
    moments = max(readings, key=lambda found: found.count())
    bad = column[moments.isna() & column.notna()]
    if len(bad):
        raise InputError(f'{column.name} holds "{bad.iloc[0]}", expected seconds, or times like 2025-03-01 09:00:05.')
    if any(found.count() == moments.count() and not found.equals(moments) for found in readings):
        raise InputError(f'{column.name} holds "{first}", whose day or month may be first. Write it as 2025-03-01.')
    return ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)).to_numpy(float)


def _by_time(
    wanted: Floats, times: Floats, table: pd.DataFrame, runs: tuple[list[str], list[str]] | None
) -> pd.DataFrame:
    """The reading nearest in time, within the same run where both name one, since clocks may restart with each."""
    own_run, run = runs or ("", "")
    left = pd.DataFrame({"at": wanted, "run": own_run, "spectrum": range(len(wanted))}).dropna().sort_values("at")
    right = pd.DataFrame({"at": times, "run": run, "reading": range(len(times))}).dropna().sort_values("at")
    steps = np.diff(np.unique(right["at"]))
    step = np.median(steps) if len(steps) else 0.0
    pairs = pd.merge_asof(left, right, on="at", by="run", direction="nearest", tolerance=STALE_STEPS * float(step))  # type: ignore[arg-type]
    return table.reindex(pairs.set_index("spectrum")["reading"].reindex(range(len(wanted))).fillna(-1).astype(int))
