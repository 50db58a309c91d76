"""What a sensor is trained on: targets, runs and process values beside the spectra."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.errors import InputError
from depotlab.core.learning.folds import evenly_from_groups
from depotlab.core.learning.metrics import pearson_r
from depotlab.core.learning.screening import screened
from depotlab.core.result import listed
from depotlab.sensor.columns import (
    RUN_COLUMNS,
    TIME_COLUMNS,
    column_named,
    is_named_as_result,
    is_named_as_setting,
    labels_of,
    required_column,
    with_numbers,
)
from depotlab.sensor.model import ProcessColumns, process_values
from depotlab.sensor.results import Labelled
from depotlab.sensor.runs import MIN_RUNS, find_runs, run_candidates
from depotlab.sensor.spectra import Spectra

MAX_ROWS = 800
MAX_TARGETS = 20
MAX_LEVELS = 20
SUSPECT_R = 0.98
# A few missing readings cost their spectra; more cost the process value.
MAX_GAP_SHARE = 0.1
_BOOKKEEPING = re.compile(r"(sample|spectrum|scan|rep(licate)?|index|id|no|file|unnamed.*)([ _]?(id|no|number))?", re.I)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Row for row. A target is NaN where it was not measured."""

    spectra: Spectra
    names: list[str]
    targets: Floats
    group: str | None
    groups: Ints
    held_out: str
    """What `groups` stand for."""
    columns: ProcessColumns
    process: Floats
    notes: list[str]

    @classmethod
    def of(
        cls,
        spectra: Spectra,
        targets: Sequence[str],
        group: str | None,
        inputs: Sequence[str] | None,
        results: Sequence[str] = (),
        logged: Sequence[str] = (),
    ) -> "Dataset":
        """`results` and `logged` are the columns that came from a laboratory's table and from a process log."""
        spectra = replace(spectra, about=with_numbers(spectra.about, group))
        about = spectra.about
        notes = list[str]()
        names, values = _targets(about, targets)
        usable = np.isfinite(spectra.values).all(axis=1) & np.isfinite(values).any(axis=1)
        if not usable.all():
            notes.append(
                f"Left out, for a gap or no result: spectra {listed((np.flatnonzero(~usable) + 1).tolist(), 8)}."
            )
        spectra = spectra.take(np.flatnonzero(usable))
        values = values[usable]
        if not usable.any():
            raise InputError(f"No spectrum is whole and has a value of {listed(names)}.")
        chosen = [name for asked in inputs or () if (name := column_named(about, asked))]
        runs = find_runs(spectra, values, group, [*names, *chosen])
        group = runs.column
        groups = runs.groups
        notes.append(runs.note)
        if inputs is None:
            others = spectra.about.drop(columns=[*names, *results, group or ""], errors="ignore")
            # A table that holds a result is no process log, whichever option it came by.
            inputs = _default_inputs(others, () if {*names} & {*logged} else logged, np.c_[groups, values], notes)
        columns = _process_columns(spectra.about, inputs, [*names, *results], notes)
        process = process_values(spectra.about, columns)
        gapped = ~np.isfinite(process).all(axis=1)
        if gapped.any():
            lacking = listed({columns[at][0]: 0 for at in np.nonzero(~np.isfinite(process))[1].tolist()})
            if gapped.mean() > 0.5:
                raise InputError(f"Most spectra lack a value of {lacking}. Choose other process values with --inputs.")
            notes.append(f"Left out, for want of {lacking}: spectra {listed(np.flatnonzero(usable)[gapped] + 1, 8)}.")
            kept = np.flatnonzero(~gapped)
            spectra = spectra.take(kept)
            values = values[kept]
            groups = groups[kept]
            process = process[kept]
        for name, column in zip(names, values.T, strict=True):
            known = np.isfinite(column)
            count = len(np.unique(groups[known]))
            if count < MIN_RUNS or not np.ptp(column[known]):
                raise InputError(f"{name} has {count} usable runs, expected at least {MIN_RUNS} that differ in it.")
        notes += _suspects(columns, process, names, values)
        # A run's spectra are near twins, so a spread of each run's stands for all.
        rows = evenly_from_groups(groups, MAX_ROWS)
        if len(rows) < len(groups):
            notes.append(f"{MAX_ROWS} of the {len(groups):,} spectra are used, taken evenly from the runs.")
        return cls(
            spectra=spectra.take(rows),
            names=names,
            targets=values[rows],
            group=group,
            groups=groups[rows],
            held_out=runs.held_out,
            columns=columns,
            process=process[rows],
            notes=notes,
        )


def _targets(about: pd.DataFrame, targets: Sequence[str]) -> tuple[list[str], Floats]:
    if targets and not column_named(about, *targets) and about.select_dtypes("number").empty:
        raise InputError(
            f"The spectra come with no value of {listed(targets)}. Give the laboratory's table with --results."
        )
    names = list(dict.fromkeys(required_column(about, "The target", name) for name in targets))
    if not 0 < len(names) <= MAX_TARGETS:
        raise InputError(f"There are {len(names)} targets, expected 1 to {MAX_TARGETS}.")
    values = process_values(about, [(name, None) for name in names])
    for name, column in zip(names, values.T, strict=True):
        bad = np.flatnonzero(~np.isfinite(column) & about[name].notna())
        if len(bad):
            raise InputError(f'{name} is "{about[name].iloc[bad[0]]}" for spectrum {bad[0] + 1}, expected a number.')
    return names, values


def _candidates(about: pd.DataFrame) -> pd.DataFrame:
    """The numeric columns that vary, less those that only number or time the spectra."""
    kept = [
        name
        for name in about.columns
        if not (_BOOKKEEPING.fullmatch(name) or column_named(about[[name]], *RUN_COLUMNS, *TIME_COLUMNS))
    ]
    return screened(about[kept].select_dtypes("number"))[0]


@dataclass(frozen=True)
class Roles:
    """A first suggestion of what each column is, for a person to confirm."""

    targets: list[str]
    inputs: list[str]
    runs: list[str]
    """The columns that could name the run. With more than one, the person must choose."""


def likely_roles(given: Labelled) -> Roles:
    """The laboratory's results, the process values and the runs, as far as headers and data show them."""
    about = with_numbers(given.spectra.about)
    numeric = _candidates(about)
    if given.laboratory:
        targets = [name for name in numeric.columns if name in given.laboratory]
    else:
        targets = [name for name in numeric.columns if is_named_as_result(name)]
    runs = run_candidates(replace(given.spectra, about=about), numeric[targets].to_numpy(float), targets)
    # With no result in sight, no value can be seen to move while the result stays.
    outcomes = numeric[targets].to_numpy(float) if targets else np.arange(len(numeric), dtype=float)[:, None]
    others = numeric.drop(columns=[*targets, *runs], errors="ignore")
    return Roles(targets[:MAX_TARGETS], _default_inputs(others, (), outcomes, []), runs)


def _default_inputs(others: pd.DataFrame, logged: Sequence[str], outcomes: Floats, notes: list[str]) -> list[str]:
    """Only what shows itself to be known in line: a second laboratory result among the inputs would flatter the sensor.

    That is a column from a process log, one named as a machine's value, or one that moves while the outcome stays.
    """
    numeric = _candidates(others)
    moving = numeric.groupby(pd.factorize(np.array([row.tobytes() for row in outcomes], object))[0]).nunique().max() > 1
    inline = [
        name
        for name in numeric.columns
        if (name in logged or is_named_as_setting(name) or moving[name]) and not is_named_as_result(name)
    ]
    doubtful = [name for name in numeric.columns if name not in inline]
    if doubtful:
        notes.append(f"Not used, as they may be laboratory results: {listed(doubtful, 12)}. --inputs can name them.")
    gapped = [name for name in inline if numeric[name].isna().mean() > MAX_GAP_SHARE]
    if gapped:
        notes.append(f"Not used, as they have gaps: {listed(gapped)}.")
    return [name for name in inline if name not in gapped]


def _process_columns(
    about: pd.DataFrame, inputs: Sequence[str], results: list[str], notes: list[str]
) -> ProcessColumns:
    columns: list[tuple[str, str | None]] = []
    for name in (required_column(about, "The process value", name) for name in inputs):
        levels = sorted({*labels_of(about[name])} - {""})
        if name in results or (about[name].dtype.kind not in "fi" and len(levels) > MAX_LEVELS):
            raise InputError(
                f"{name} cannot be a process value: it is a result, or text with over {MAX_LEVELS} values."
            )
        columns += [(name, None)] if about[name].dtype.kind in "fi" else [(name, level) for level in levels]
    if columns:
        notes.append(
            f"Process values: {listed(dict(columns), 12)}. Each must be known in line; --inputs chooses others."
        )
    return columns


def _suspects(columns: ProcessColumns, process: Floats, names: list[str], targets: Floats) -> list[str]:
    return [
        f"{column} nearly equals {name} (r above {SUSPECT_R}). If it is a laboratory result, leave it out."
        for (column, _), values in zip(columns, process.T, strict=True)
        for name, target in zip(names, targets.T, strict=True)
        if abs(pearson_r(values[np.isfinite(target)], target[np.isfinite(target)])) > SUSPECT_R
    ]
