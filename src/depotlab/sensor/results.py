"""Laboratory results beside the spectra. Results at several times, or in several media, each get a column."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.sensor.columns import TIME_COLUMNS, column_named, labels_of, numbers_of, with_numbers
from depotlab.sensor.joining import (
    averaged,
    beside,
    counts_replicates,
    have_clocks,
    is_timed,
    joined_to_table,
    no_shared_column,
    side_table,
    time_unit_in,
)
from depotlab.sensor.matching import Match, match_by_name, refined
from depotlab.sensor.spectra import Spectra
from depotlab.tables import TableSource

MAX_CONDITIONS = 60
# Replicates must hardly ever be taken for conditions, and a real condition's effect is plain.
CONDITION_P_VALUE = 0.001


@dataclass(frozen=True, eq=False)
class Labelled:
    """Spectra with their process readings and laboratory results."""

    spectra: Spectra
    logged: Sequence[str] = ()
    """The columns that came from a process log."""
    laboratory: Sequence[str] = ()
    """The columns that came from a laboratory's table."""
    series: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a result that was measured under several conditions, the column of each."""
    notes: Sequence[str] = ()

    def columns_for(self, target: str) -> Sequence[str]:
        """The columns that a target's name stands for."""
        name = column_named(pd.DataFrame(columns=[*self.series]), target)
        return self.series[name] if name else [target]


def labelled(
    spectra: Spectra,
    process: TableSource | None,
    results: TableSource | None,
    group: str | None,
    targets: Sequence[str] = (),
) -> Labelled:
    """Join both tables to the spectra. `targets` are the results that are asked for, where that is known yet."""
    found = _unstacked(spectra, targets)
    if process is not None:
        table, label = side_table(process, group)
        match = match_by_name(found.spectra.about, table, group)
        # A table that holds a result is no process log, whichever option it came by.
        if match and column_named(table, *targets) and not is_timed(found.spectra.about, table, group, match):
            found = _with_results(found, table, refined(found.spectra.about, table, match), label, targets)
        else:
            measured = joined_to_table(found.spectra, table, label, group)
            found = replace(found, spectra=measured, logged=_added(found.spectra, measured))
    if results is not None:
        table, label = side_table(results, group)
        match = match_by_name(found.spectra.about, table, group)
        if _on_one_clock(found.spectra.about, table, match):
            whole = joined_to_table(found.spectra, table, label, group)
            found = replace(found, spectra=whole, laboratory=[*found.laboratory, *_added(found.spectra, whole)])
        elif match:
            found = _with_results(found, table, refined(found.spectra.about, table, match), label, targets)
        else:
            raise no_shared_column(label)
    return found


def _added(before: Spectra, after: Spectra) -> list[str]:
    return after.about.columns[before.about.shape[1] :].tolist()


def _on_one_clock(about: pd.DataFrame, table: pd.DataFrame, match: Match | None) -> bool:
    """Whether the results' times say when a sample left the line, and not how long its test had run."""
    if not have_clocks(about, table) or (match and not table[match.columns[0]].duplicated().any()):
        return False
    own = str(column_named(about, *TIME_COLUMNS))
    theirs = str(column_named(table, *TIME_COLUMNS))
    own_times = numbers_of(about[own])
    times = numbers_of(table[theirs])
    if match is None or np.isnan(times).all():
        return True
    if np.isnan(own_times).all() or time_unit_in(own) != time_unit_in(theirs):
        return False
    if np.isin(own_times, times).all():
        return True
    raise InputError(
        f"The results have several values of {theirs} for a run, and so have the spectra. "
        'If they are times of the test, head their column "Release time". '
        "If they say when each sample left the line, give the table with --process."
    )


def _unstacked(spectra: Spectra, targets: Sequence[str]) -> Labelled:
    """A table may repeat a spectrum on a row for each time of its test. Each is then kept once."""
    about = with_numbers(spectra.about)
    times = [name for name in about.columns if time_unit_in(name) is not None]
    if not times:
        return Labelled(spectra)
    codes = pd.factorize(np.array([row.tobytes() for row in spectra.values], object))[0]
    labels = codes.astype(str).tolist()
    varying = [name for name in about.columns if _varies_within(about[name], labels)]
    if not any(name in varying and _recurs(about[name], labels) for name in times):
        return Labelled(spectra)
    first_rows = np.unique(codes, return_index=True)[1]
    single = replace(spectra, about=about.drop(columns=varying)).take(first_rows)
    match = Match([], [labels[row] for row in first_rows], labels, is_shared=True)
    return _with_results(Labelled(single), about[varying], match, "The table", targets)


def _with_results(found: Labelled, table: pd.DataFrame, match: Match, label: str, targets: Sequence[str]) -> Labelled:
    asked = [name for target in targets if (name := column_named(table, target))]
    varying = [name for name in table.columns.drop(match.columns) if _varies_within(table[name], match.rows)]
    conditions = _conditions(table, match.rows, varying, asked)
    series = dict[str, list[str]]()
    notes = list[str]()
    if conditions:
        table, series = _side_by_side(table, conditions, varying, label)
        notes.append(f"{label} has results for each {' and '.join(conditions)}, and each is a target of its own.")
    tests = pd.Series([run for run in match.rows if run]).value_counts()
    is_repeated = any(_varies_within(table[name], match.rows) for name in table.select_dtypes("number"))
    if is_repeated:
        how_many = "" if conditions else f" (up to {tests.max()})"
        notes.append(f"Rows of {label} for the same run and test{how_many} are taken as replicates, and averaged.")
    whole = beside(found.spectra, averaged(table, match), label)
    return replace(
        found,
        spectra=whole,
        laboratory=[*found.laboratory, *_added(found.spectra, whole)],
        series={**found.series, **series},
        notes=[*found.notes, *notes],
    )


def _conditions(table: pd.DataFrame, runs: list[str], varying: list[str], asked: list[str]) -> list[str]:
    """The columns that say how a result was measured: a time, or whatever else recurs and shifts the results."""
    candidates = [name for name in varying if name not in asked and not counts_replicates(name)]
    times = [name for name in candidates if _is_test_time(table[name])]
    recurring = [name for name in candidates if name not in times and _recurs(table[name], runs)]
    measured = [name for name in varying if name not in (*times, *recurring) and table[name].dtype.kind in "fi"]
    measured = [name for name in measured if not counts_replicates(name)]
    # A column that only repeats another, as days beside hours do, adds nothing.
    conditions = list[str]()
    for name in [*times, *recurring]:
        others = [other for other in (*times, *recurring) if other != name and _is_crossed(table[other], table[name])]
        cells = _cells(table, runs, others)
        matters = name in times or any(_shifts(table[name], table[result], cells) for result in measured)
        if matters and _varies_within(table[name], _cells(table, runs, conditions)):
            conditions.append(name)
    return conditions if measured else []


def _is_test_time(column: "pd.Series[Any]") -> bool:
    """A time such as 8 or "30 min". The date of a test is none."""
    texts = column.dropna().astype(str)
    is_duration = column.dtype.kind in "fi" or texts.str.fullmatch(r"\D*[\d.,]+\D*").all()
    return time_unit_in(str(column.name)) is not None and bool(is_duration)


def _cells(table: pd.DataFrame, runs: list[str], columns: list[str]) -> list[str]:
    """A label for each row, the same for those of one run that agree in `columns`."""
    parts = zip(runs, *(labels_of(table[name]) for name in columns), strict=True)
    return ["\n".join(part) if part[0] else "" for part in parts]


def _varies_within(column: "pd.Series[Any]", runs: list[str]) -> bool:
    counts = column.groupby(np.array(runs)).nunique().drop(index="", errors="ignore")
    return bool((counts > 1).any())


def _is_crossed(first: "pd.Series[Any]", second: "pd.Series[Any]") -> bool:
    return _varies_within(second, labels_of(first))


def _recurs(column: "pd.Series[Any]", runs: list[str]) -> bool:
    """Whether most rows have a value that most runs were tested at, as a plan gives and a measurement does not."""
    runs_with_value = pd.Series(runs).groupby(np.array(labels_of(column))).transform("nunique")
    return bool((runs_with_value > max(len(set(runs)) / 2, 1)).mean() > 0.5)


def _shifts(condition: "pd.Series[Any]", result: "pd.Series[Any]", cells: list[str]) -> bool:
    """An F-test of the condition's effect, with each cell's own level taken out."""
    from scipy.special import fdtrc

    known = result.notna().to_numpy()
    blocks = np.array(cells)[known]
    levels = pd.get_dummies(np.array(labels_of(condition))[known], dtype=float)
    design = (levels - levels.groupby(blocks).transform("mean")).to_numpy()
    values = (result[known] - result[known].groupby(blocks).transform("mean")).to_numpy(float)
    effects, _, rank, _ = np.linalg.lstsq(design, values)
    freedom = len(values) - len(set(blocks)) - rank
    if not rank or freedom < 1:
        return False
    residual = float(((values - design @ effects) ** 2).sum())
    explained = float((values**2).sum()) - residual
    return bool(fdtrc(rank, freedom, explained / rank / max(residual / freedom, 1e-300)) < CONDITION_P_VALUE)


def _side_by_side(
    table: pd.DataFrame, conditions: list[str], varying: list[str], label: str
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The table with a column for each result under each condition, and the names of those columns."""
    table = table.copy()
    endings = pd.Series([" ".join(row) for row in zip(*(_level_names(table[n]) for n in conditions), strict=True)])
    endings = endings.where(table[conditions].notna().all(axis=1).to_numpy())
    order = endings[table.sort_values(conditions, key=_sortable).index].dropna().unique().tolist()
    if len(order) > MAX_CONDITIONS:
        raise InputError(
            f"{label} has results at {len(order)} different values of {listed(conditions)}, expected the same few "
            "for every run. Write the planned times, or give each result a column of its own."
        )
    columns = {}
    series = dict[str, list[str]]()
    for result in (name for name in varying if name not in conditions):
        if table[result].dtype.kind in "fi" and not counts_replicates(result):
            series[result] = [_name_under(result, ending) for ending in order]
            for name, ending in zip(series[result], order, strict=True):
                columns[name] = table[result].where(endings == ending)
    return pd.concat([table.drop(columns=varying), pd.DataFrame(columns)], axis=1), series


def _sortable(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Numbers by size, and text in the order of the table."""
    return column if column.dtype.kind in "fi" else pd.Series(pd.factorize(column)[0], column.index)


def _level_names(column: "pd.Series[Any]") -> list[str]:
    """8h for a time, pH7.4 for another number, and a text in its first spelling."""
    if column.dtype.kind not in "fi":
        spellings = column.astype(str).groupby(np.array(labels_of(column))).transform("first")
        return [str(text).strip() for text in spellings]
    unit = time_unit_in(str(column.name))
    return [f"{value:g}{unit}" if unit else f"{column.name}{value:g}" for value in column]


def _name_under(result: str, ending: str) -> str:
    """In the style of the result's own header, and with no comma, which would split it on the command line."""
    ending = re.sub(r"[,=\s]+", " ", ending)
    return f"{result} {ending}" if " " in result else f"{result}_{ending.replace(' ', '_')}"
