"""The conditions that are known by name, from their columns or rows. They are always kept."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from depotlab.core.arrays import Bools, Floats, Objects
from depotlab.core.columns import Role
from depotlab.core.formulations import ALL_CONDITIONS, QUANTITIES, TOLERANCES, USUAL_CONDITIONS
from depotlab.core.names import plain_spelling
from depotlab.core.result import listed
from depotlab.tables.headers.conditions import condition_worded, conditions_in, months_stored, type_of_test
from depotlab.tables.headers.glossary import without_role_mark
from depotlab.tables.headers.header import OWN_MARK
from depotlab.tables.headers.units import Kind, Unit, in_product_unit, words_of
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.labels import Label, has_word
from depotlab.tables.samples.samples import Samples, count_groups, groups_of
from depotlab.tables.source import column_question

_KINDS = {
    "dose_mg": (Kind.MASS,),
    "vessel_ml": (Kind.VOLUME,),
    "sample_ml": (Kind.VOLUME,),
    "loading_pct": (Kind.SHARE, Kind.MASS_RATIO),
    "temperature_c": (Kind.TEMPERATURE,),
    "medium_ph": (),
    "enhancer_pct": (Kind.SHARE, Kind.CONCENTRATION),
}
# 1% w/v is 10 mg/mL.
_PCT_PER_MG_PER_ML = 0.1
_NOT_STORAGE = ("duration", "target", "interval", "dosing", "depot", "medium", "buffer", "conc", "concentration")


def quantity_of(label: Label) -> Floats:
    """A known quantity for each cell, in the product's unit; NaN where its unit is missing or its value impossible."""
    key = str(label.header.column)

    def convert(numbers: Floats, unit: Unit | None) -> Floats:
        if unit is None and key in ALL_CONDITIONS:
            return numbers
        if unit is None or unit.kind not in _KINDS[key]:
            return np.full(len(numbers), np.nan)
        return in_product_unit(numbers, unit) * (_PCT_PER_MG_PER_ML if unit.kind == Kind.CONCENTRATION else 1)

    values = label.grid.converted(label.rows, label.column, label.header.unit, _KINDS[key], key, convert)
    if key not in QUANTITIES:
        return values
    return np.where((values >= QUANTITIES[key].low) & (values <= QUANTITIES[key].high), values, np.nan)


def with_storage_known(item: CurveBlock, samples: Samples, label: Label) -> Label:
    """Cells such as Initial and 6M are times in storage under any header, unless they follow the test's own clock."""
    header = label.header
    if header.column or header.meaning or item.is_settled or label.is_numeric or has_word(label.title, _NOT_STORAGE):
        return label
    worded = condition_worded(set(label.texts.tolist()) - {""})
    if worded is None or worded[0] != "storage_months":
        return label
    spans = pd.Series(samples.time_days).groupby([samples.formulation, label.of(samples, label.texts, item.is_tidy)])
    if (spans.min().groupby(level=0).max() > spans.max().groupby(level=0).min()).any():
        return label
    item.assume(f'"{label.title}" is read as the time in storage.')
    return replace(label, header=replace(header, column="storage_months", rank=1))


def with_known_conditions(item: CurveBlock, samples: Samples, labels: list[Label]) -> tuple[Samples, dict[str, Label]]:
    """With the labels that were read whole, by their keys. Entries that are not understood are kept as words."""
    keyed: dict[str, Label] = {}
    for label in sorted(labels, key=lambda label: label.header.rank):
        keyed.setdefault(_key_of(label), label)
    keyed.pop("", None)
    _check_not_of_storage(item, keyed)
    whole = {}
    # Readings come last, as they are steadied within each of the other conditions.
    for key in sorted(keyed, key=lambda key: (key in TOLERANCES, keyed[key].column)):
        label = keyed[key]
        by_cell = _values(key, label)
        unusable = label.entries(pd.isna(by_cell))
        words = np.where(np.isin(label.rows, unusable), texts_in_one_spelling(label), np.array(None))
        words = label.of(samples, words, item.is_tidy)
        if unusable and (key not in TOLERANCES or _lasts(samples, words)):
            # Were they only missing, their curves would pass for those of fresh samples in the usual test.
            own_key = without_role_mark(label.title)[0] + OWN_MARK
            samples = samples.under(own_key, words)
            whole[key] = whole[own_key] = label
            entries = listed([f'"{text}"' for text in pd.Series(words).dropna().unique()])
            item.assume(f'"{label.title}" has entries that give no {key}, and are kept as words: {entries}.')
        elif unusable:
            cells = label.grid.quoted(np.array(unusable), label.column)
            item.remarks.losses.append(f"{item.place}: {key} counts as missing in {cells}.")
        else:
            whole[key] = label
        values = label.of(samples, by_cell, item.is_tidy)
        if key in samples.conditions:
            values = np.where(pd.isna(values), samples.conditions[key], values)
        if not (item.is_tidy or unusable):
            values = _with_gaps_filled(samples, values)
        if key in TOLERANCES and not item.is_settled:
            values = _steadied(item, label, samples, values)
        samples = samples.under(key, values)
    return samples, whole


def _lasts(samples: Samples, words: Objects) -> bool:
    """Whether some stand beside several times of a batch, as a slip in one reading does not."""
    stated = samples.only(words.astype(bool))
    levels = groups_of(stated.formulation, words[words.astype(bool)])
    return count_groups(levels, stated.time_days) > count_groups(levels)


def _key_of(label: Label) -> str:
    """A storage temperature is never the test's. "Storage" may head months or climates, and "Time point" months."""
    header = label.header
    words = words_of(label.title)
    if not header.meaning and "stor" in words and ("temp" in words or header.kind == Kind.TEMPERATURE):
        return "storage_condition"
    key = header.column
    if key in ("storage_months", "time") and not header.meaning and not label.is_numeric:
        texts = set(label.texts.tolist()) - {""}
        if any(months_stored(text) for text in texts):
            return "storage_months"
        if key == "storage_months" and any(conditions_in(text) for text in texts):
            return "storage_condition"
    return key if key is not None and key in ALL_CONDITIONS else ""


def _check_not_of_storage(item: CurveBlock, keyed: dict[str, Label]) -> None:
    label = keyed.get("temperature_c")
    if label is None or "storage_months" not in keyed or "storage_condition" in keyed or item.is_tidy:
        return
    is_bare = len(words_of(label.header.name).split()) == 1 and not (label.header.meaning or label.header.role)
    if is_bare and (np.abs(quantity_of(label) - USUAL_CONDITIONS["temperature_c"]) > TOLERANCES["temperature_c"]).any():
        question = f'{label.grid.place}: is "{label.title}" that of storage, or that of the release test?'
        raise column_question(question, label.title, "storage_condition", "temperature_c")


def _values(key: str, label: Label) -> NDArray[Any]:
    """For each cell; NaN or None where it is empty or not understood."""
    if key in _KINDS:
        return quantity_of(label)
    if key == "storage_condition" and label.is_numeric:
        unit = label.header.unit if label.header.kind == Kind.TEMPERATURE else None
        degrees = in_product_unit(label.numbers, unit) if unit else label.numbers
        return np.array([None if np.isnan(number) else f"{number:.4g} °C" for number in degrees], object)
    if key not in ("storage_months", "test_type"):
        return texts_in_one_spelling(label)
    codes, texts = pd.factorize(label.texts)
    if key == "test_type":
        return np.array([type_of_test(text) for text in texts], object)[codes]
    unit = label.header.unit if label.header.kind == Kind.TIME else None
    if unit and unit.symbol == "mo" and label.is_numeric:
        return label.numbers
    if unit is None and label.is_numeric and np.nan_to_num(label.numbers).any():
        meanings = [f"storage_months ({symbol})" for symbol in ("mo", "wk", "d", "y")]
        raise column_question(f'{label.grid.place}: "{label.title}" states no unit of time.', label.title, *meanings)
    return np.array([months_stored(text, unit.factor if unit else None) for text in texts], float)[codes]


def texts_in_one_spelling(label: Label) -> Objects:
    """For each cell, the first spelling of its text in any letter case; None for an empty one."""
    codes, texts = pd.factorize(label.texts)
    spellings: dict[str, str | None] = {"": None}
    return np.array([spellings.setdefault(plain_spelling(text), text) for text in texts], object)[codes]


def _with_gaps_filled(samples: Samples, values: NDArray[Any]) -> NDArray[Any]:
    """A batch whose clock never starts again has one curve, so what some of its samples state holds for the others."""
    is_gap_at = np.asarray(pd.isna(values))
    if not is_gap_at.any():
        return values
    batches = groups_of(samples.formulation)
    runs = groups_of(batches, samples.replicate, samples.column)
    steps = pd.Series(samples.time_days).groupby(runs).diff()
    share_stated = pd.Series(~is_gap_at).groupby(runs).transform("mean")
    has_one_curve = ~((steps <= 0) | (share_stated == 0)).groupby(batches).transform("any")
    filled = pd.Series(values, dtype=values.dtype).groupby(batches).ffill().groupby(batches).bfill()
    return np.where(has_one_curve, filled, values)


def _steadied(item: CurveBlock, label: Label, samples: Samples, values: Floats) -> Floats:
    """Readings that wander are one condition, and give their median. One that drifts, as pH may, is a result."""
    key = str(label.header.column)
    tolerance = TOLERANCES[key]
    batches = groups_of(samples.formulation, *(other for name, other in samples.conditions.items() if name != key))
    if count_groups(batches, values) == batches.max() + 1:
        return values
    levels = np.where(np.isnan(values), USUAL_CONDITIONS[key], values)
    order = np.lexsort((levels, batches))
    opens_cluster = (np.diff(batches[order], prepend=-1) != 0) | (np.diff(levels[order], prepend=0) > tolerance)
    clusters = np.empty(len(order), int)
    clusters[order] = np.cumsum(opens_cluster)
    readings = pd.DataFrame({"batch": batches, "cluster": clusters, "days": samples.time_days, "level": levels})
    are_tests = _are_tests(item, label, readings)

    by_test = pd.Series(values).groupby(np.where(are_tests, clusters, -1 - batches))
    drifts = by_test.transform("max") - by_test.transform("min") > 2 * tolerance
    if (drifts & ~are_tests).any():
        drifting = listed(pd.unique(samples.formulation[drifts & ~are_tests]))
        item.remarks.losses.append(f"{item.place}: {key} is left out for {drifting}, as it changes during the test.")
    return np.where(drifts, np.where(are_tests, values, np.nan), by_test.transform("median"))


def _are_tests(item: CurveBlock, label: Label, readings: pd.DataFrame) -> Bools:
    """For each reading, whether its batch's clusters of like readings are tests of their own."""
    key = str(label.header.column)
    # A temperature is set, while a pH may change as the polymer degrades.
    is_set = key == "temperature_c"

    def is_wide(keys: list[str]) -> "pd.Series[bool]":
        levels = readings.groupby(keys)["level"]
        return (levels.max() - levels.min() > 2 * TOLERANCES[key]).groupby("batch").any()

    clusters = readings.groupby(["batch", "cluster"])["days"].agg(["min", "max"])
    by_batch = clusters.groupby("batch")
    are_curves = (clusters["max"] > clusters["min"]).groupby("batch").all() & (by_batch.size() > 1)
    run_together = by_batch["min"].max() <= by_batch["max"].min()
    differ_at_one_time = is_wide(["batch", "days"])
    is_said = label.header.role == Role.CONDITION or (is_set and item.is_tidy)
    are_tests = are_curves & (run_together | is_set | item.is_tidy)
    are_tests |= differ_at_one_time & ((by_batch.size() == 2) | is_set)
    are_tests |= is_wide(["batch"]) & is_said
    if (~are_tests & (differ_at_one_time | (is_wide(["batch"]) & is_set))).any():
        question = f'{label.grid.place}: "{label.title}" changes within a batch. Are these other tests, or readings?'
        raise column_question(question, label.title, "condition", "record")
    return np.asarray(are_tests.to_numpy()[readings["batch"]])
