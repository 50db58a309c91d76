"""From the samples of a file's blocks to one tidy table, in which `formulation` names the batch."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Objects
from depotlab.core.conditions import SEPARATOR, condition_keys, condition_text, curve_numbers
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import ALL_CONDITIONS, TOLERANCES, USUAL_CONDITIONS, label_of
from depotlab.core.names import plain_spelling
from depotlab.core.result import listed
from depotlab.tables.headers.conditions import (
    condition_worded,
    conditions_in,
    months_stored,
    type_of_test,
    without_conditions,
)
from depotlab.tables.headers.glossary import spelling_of
from depotlab.tables.headers.header import header_of
from depotlab.tables.remarks import Remarks
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.samples import count_groups, groups_of

BlockReader = Callable[[CurveBlock, str], tuple[pd.DataFrame, dict[str, str]]]
"""From a block, and what to call a batch that has no name, to its rows and their headers."""
_REPLICATES = ("replicate", "subject")


def _homes_of(found: list[CurveBlock]) -> list[str]:
    """What each block is called: by a line that names its batch, by its title, or by its sheet."""
    blocks_on_sheet = Counter(item.block.grid.sheet for item in found if not item.block.continues)
    homes: list[str] = []
    for number, item in enumerate(found, 1):
        block = item.block
        if block.continues and homes:
            homes.append(homes[-1])
        elif block.batch:
            homes.append(block.batch)
        elif blocks_on_sheet[block.grid.sheet] == 1:
            homes.append(block.grid.sheet)
        elif block.title:
            homes.append(block.title)
        else:
            # Untitled long tables on one sheet are parts of one.
            is_long = item.label_of("formulation")
            homes.append(block.grid.sheet if is_long else f"{block.grid.sheet} {number}")
    return homes


def tidy_table(found: list[CurveBlock], read: BlockReader) -> tuple[pd.DataFrame, dict[str, str]]:
    """With the user's own headers. Columns with nothing in them are dropped, and the known conditions come first."""
    source = found[0].source
    homes = _homes_of(found)
    parts, headers_of_parts = zip(*map(read, found, homes), strict=True)
    headers = dict(ChainMap(*headers_of_parts))
    table = pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]
    if table.empty:
        return table, headers
    if "formulation" not in headers:
        table = _with_stacked_conditions(table)
    keys = condition_keys(table)
    known = [key for key in ALL_CONDITIONS if key in keys]
    table = table[[*table.columns.drop(keys), *known, *(key for key in keys if key not in known)]]
    table = _with_batch_names(table, Path(source.label).stem)
    if len(set(homes)) > 1:
        table = _with_distinct_names(table, np.repeat(np.array(homes, object), list(map(len, parts))))
    table = _with_one_spelling(table, source.label, found[0].remarks)
    for name, wanted in source.conditions.items():
        table = _under(table, name, str(wanted), headers, source.label, found[0].remarks)
    is_empty = [key for key in table if not table[key].notna().any() or (key in _REPLICATES and not table[key].any())]
    return table.drop(columns=is_empty).reset_index(drop=True).infer_objects(), headers


def _with_stacked_conditions(table: pd.DataFrame) -> pd.DataFrame:
    """Of the rows of headers that make up names such as "A / Initial" and "A / 6 months", one may give a condition."""
    parts = {name: name.split(SEPARATOR) for name in table["formulation"].unique()}
    for level in reversed(range(min(map(len, parts.values())))):
        worded = condition_worded({own[level] for own in parts.values()})
        if worded and worded[0] not in table and min(map(len, parts.values())) > 1:
            key, values = worded
            table[key] = table["formulation"].map({name: values[own.pop(level)] for name, own in parts.items()})
    return table.assign(formulation=table["formulation"].map({name: SEPARATOR.join(parts[name]) for name in parts}))


def _with_batch_names(table: pd.DataFrame, file_name: str) -> pd.DataFrame:
    """Curves whose names hold their conditions, as "F1 / 45 °C" or "F1 45°C" do, take the name of their batch."""
    keys = condition_keys(table)
    if not keys:
        return table
    numbers = curve_numbers(table)
    curves = table.iloc[np.unique(numbers, return_index=True)[1]]
    names = curves["formulation"].to_numpy(object, copy=True)
    for at, values in enumerate(curves[keys].to_numpy(object)):
        if SEPARATOR in names[at]:
            names[at] = _before_conditions(names[at], dict(zip(keys, values, strict=True)))
    # Other words are part of a name, unless they are all that two names differ in.
    bare_names = np.array([without_conditions(name) if conditions_in(name) else name for name in names], object)
    bare_names = bare_names if bare_names.any() else np.full(len(names), file_name, object)
    bare_names = np.where(bare_names == "", names, bare_names)
    for batches in [bare_names, names] if len(set(bare_names)) < len(set(names)) else [names]:
        if curve_numbers(curves.assign(formulation=batches)).max() + 1 == len(curves):
            return table.assign(formulation=batches[numbers])
    return table


def _before_conditions(name: str, conditions: Mapping[str, Any]) -> str:
    stated = {key: value for key, value in conditions.items() if not pd.isna(value)}
    texts = [condition_text(key, value) for key, value in stated.items()]
    # Release 0.2 named a curve by the bare number.
    texts += [f"{value:g}" for value in stated.values() if not isinstance(value, str)]
    endings = [separator + text for text in texts for separator in (SEPARATOR, ", ")]
    rest = name
    while ending := next((ending for ending in endings if rest.endswith(ending)), None):
        rest = rest.removesuffix(ending)
        name = rest if ending.startswith(SEPARATOR) and rest else name
    return name


def _with_distinct_names(table: pd.DataFrame, homes: Objects) -> pd.DataFrame:
    """One curve in two places is two batches, which take their places' names too, unless those state conditions."""

    def is_shared(table: pd.DataFrame) -> "pd.Series[bool]":
        return pd.Series(homes).groupby(curve_numbers(table)).transform("nunique") > 1

    shared_homes = pd.unique(homes[is_shared(table)])
    months = "storage_months", {home: months_stored(home) for home in shared_homes}
    tests = "test_type", {home: type_of_test(home) for home in shared_homes}
    for key, stated in filter(None, [months, tests, condition_worded(shared_homes)]):
        if key not in table and stated:
            told_apart = table.assign(**{key: pd.Series(homes).map(stated)})
            if not is_shared(told_apart).any():
                return told_apart
    names = table["formulation"].to_numpy(object)
    return table.assign(formulation=np.where(pd.Series(homes).isin(shared_homes), homes + SEPARATOR + names, names))


def _with_one_spelling(table: pd.DataFrame, label: str, remarks: Remarks) -> pd.DataFrame:
    """Names that differ from a more common one only in letter case or a full stop take that one.

    Spellings that share a sample (a replicate, a time and the conditions) are two batches, and are left alone.
    """
    codes, names = pd.factorize(table["formulation"].to_numpy(object))
    spellings = defaultdict(list)
    for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
        spellings[plain_spelling(names[code])].append(code)
    usual_names: Objects = np.array(names, object)
    keys = [key for key in ("time_days", *_REPLICATES, *condition_keys(table)) if key in table]
    for alike in spellings.values():
        if len(alike) > 1:
            is_own = np.isin(codes, alike)
            samples = groups_of(*(table[key].to_numpy()[is_own] for key in keys))
            if count_groups(samples) == count_groups(samples, codes[is_own]):
                usual_names[alike] = names[alike[0]]
    changes = [f"{name} is read as {usual}" for name, usual in zip(names, usual_names, strict=True) if name != usual]
    if not changes:
        return table
    remarks.losses.append(f"{label}: {listed(changes)}.")
    return table.assign(formulation=usual_names[codes])


def _under(
    table: pd.DataFrame, name: str, wanted: str, headers: Mapping[str, str], label: str, remarks: Remarks
) -> pd.DataFrame:
    """The curves under one value of a condition. A table without that condition stays whole."""
    titles = {key: headers.get(key, key) for key in condition_keys(table)}
    known = header_of(name).column
    named = {
        title
        for key, title in titles.items()
        if key == known or spelling_of(name) in map(spelling_of, (key, label_of(key), title, header_of(title).name))
    }
    keys = [key for key, title in titles.items() if title in named]
    if not keys:
        spellings = {spelling_of(header_of(title).name): title for title in titles.values()}
        close = get_close_matches(spelling_of(name), spellings, n=1, cutoff=0.8)
        if close and known not in ALL_CONDITIONS:
            raise InputError(f'{label} has no condition "{name}". Did you mean "{spellings[close[0]]}"?')
        remarks.assumptions.append(f'{label} has no condition "{name}", and is read whole.')
        return table
    # A column's entries that were kept as words come after those that were understood.
    key, words_key = keys[0], keys[-1]
    stated = table[key].fillna(USUAL_CONDITIONS[key]) if key in USUAL_CONDITIONS else table[key]
    stated = stated.astype(object).mask(table[words_key].notna(), table[words_key])
    values = stated.dropna().unique().tolist()
    matching = [value for value in values if _is_meant(key, value, wanted)]
    if values and not matching:
        choices = [value if isinstance(value, str) else f"{value:g}" for value in values]
        raise unknown_choice(f'The condition "{name}" of {label}', wanted, choices)
    return table[stated.isin(matching)] if values else table


def _is_meant(key: str, value: str | float, wanted: str) -> bool:
    if isinstance(value, str):
        return spelling_of(wanted) == spelling_of(value) or (key == "test_type" and type_of_test(wanted) == value)
    number: float | None = pd.to_numeric(wanted, errors="coerce")
    if pd.isna(number):
        number = months_stored(wanted) if key == "storage_months" else conditions_in(wanted).get(key)
    is_near = number is not None and abs(value - number) <= TOLERANCES.get(key, 1e-6 * abs(value))
    return is_near or spelling_of(wanted) == spelling_of(condition_text(key, value))
