"""What is typed into a cell, read as a file's cell would be."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from depotlab.chemistry.descriptors import descriptors_of
from depotlab.core.columns import Role
from depotlab.core.curves import MAX_DAYS
from depotlab.core.errors import InputError
from depotlab.core.formulations import ALL_CONDITIONS, QUANTITIES, TEXT_LABELS, Quantity, label_of
from depotlab.experiment import Experiment, experiment_of
from depotlab.tables import AmbiguityError, Source, settled

MAX_TEXT_LETTERS = 10_000
CLEARLY_PERCENT = 40
POINT_QUANTITIES = {
    "time_days": Quantity("Day", "", 0, MAX_DAYS),
    "release_pct": Quantity("Released", "%", -20, 200),
    "sd_pct": Quantity("SD", "%", 0, 100),
    "plasma_ng_per_ml": Quantity("Level", "ng/mL", 0, 1e12),
    "dose_mg": Quantity("Dose", "mg", 1e-6, 1e6),
    **{key: QUANTITIES[key] for key in ALL_CONDITIONS if key in QUANTITIES},
}
_LABEL = "The typed cells"
_PLACE = re.compile(rf"^{_LABEL}[^:]*: | If that is in \w+, head the column.*")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)


@dataclass(frozen=True)
class TypedColumn:
    """A column of recipes under its saved name, with None for each empty cell."""

    name: str
    values: list[Any]
    notes: Sequence[str] = ()
    """Wherever a header or a value was not taken as it was typed."""
    role: Role | None = None
    """If the header states one."""


def key_labelled(text: str, saved: Experiment) -> str | None:
    """The column that has this key or label, in any letter case. A header of the user's own will do for text too."""
    keys = [*saved.columns, *QUANTITIES, *TEXT_LABELS]
    # The user's header for a known quantity may be in another unit.
    names = {column.header: key for key, column in saved.columns.items() if key not in QUANTITIES}
    names |= {name: key for key in reversed(keys) for name in (key, label_of(key), saved.label(key))}
    return names.get(text) or {name.casefold(): key for name, key in names.items()}.get(text.casefold())


def own_columns(saved: Experiment) -> list[str]:
    """Their headers were understood once, perhaps with the user's help, and are not read again."""
    return [key for key in saved.columns if key not in QUANTITIES and key not in TEXT_LABELS]


def recipes_in(table: pd.DataFrame, saved: Experiment) -> Experiment:
    """Recipes that a program sent."""
    own = table.columns.intersection(own_columns(saved))
    if own.empty or "formulation" not in table:
        return experiment_of(table)
    others = table.drop(columns=own)
    read = experiment_of(others) if len(others.columns) > 1 else Experiment.of(others)
    if len(read.batches) != len(table):
        raise InputError("Each recipe needs a name.")
    return read.revised(batches=read.batches.join(table[own]))


def recipe_column(header: str, texts: Sequence[str], saved: Experiment) -> TypedColumn:
    """Cells of one column of recipes. A header that is not saved yet is understood as in a file, with its unit."""
    if max(map(len, texts)) > MAX_TEXT_LETTERS:
        raise InputError(f"A cell holds at most {MAX_TEXT_LETTERS:,} letters.")
    key = key_labelled(header, saved) or header
    is_own = key in own_columns(saved) and key in saved.batches
    if is_own and pd.api.types.is_numeric_dtype(saved.batches[key]):
        return TypedColumn(key, [number_in(key, text) for text in texts])
    if is_own or not any(texts):
        return TypedColumn(key, [text or None for text in texts])
    column = _read_column(key, texts)
    if column.name == "smiles":
        for smiles in filter(None, column.values):
            descriptors_of(smiles)
    if column.name in own_columns(saved) and column.name in saved.batches:
        return replace(recipe_column(column.name, texts, saved), role=column.role)
    _check_not_fractions(column, saved.batches)
    return replace(column, notes=_readings(key, texts, column))


def _check_not_fractions(column: TypedColumn, saved: pd.DataFrame) -> None:
    """A cell alone cannot show that it is on another scale than its column."""
    is_percent = column.name in QUANTITIES and QUANTITIES[column.name].unit == "%"
    if is_percent and column.name in saved and saved[column.name].median() >= CLEARLY_PERCENT:
        for value in column.values:
            if value and value <= 1:
                raise InputError(f"{column.name} is {value:g}, which looks like a fraction among percentages.")


def _readings(header: str, texts: Sequence[str], column: TypedColumn) -> list[str]:
    notes = [] if column.name == header else [f'"{header}" is saved as {label_of(column.name)}.']
    for text, value in zip(texts, column.values, strict=True):
        if text and value is None:
            raise InputError(f'{column.name} is "{text}", expected a value. If there is none, leave the cell empty.')
        if column.name in QUANTITIES and text and not _NUMBER.fullmatch(text):
            notes.append(f'"{text}" is read as {value:g}.')
    return notes


def _read_column(header: str, texts: Sequence[str]) -> TypedColumn:
    table = pd.DataFrame({"formulation": [f"row {number}" for number in range(len(texts))], header: texts})
    try:
        read = experiment_of(Source(settled(table), _LABEL))
    except InputError as error:
        message = f"{error.question} Type it without that mark." if isinstance(error, AmbiguityError) else str(error)
        raise InputError(_PLACE.sub("", message)) from None
    if not read.columns or len(read.batches) != len(texts):
        raise InputError(f'"{header}" cannot be a column of recipes with these values. Give it another name.')
    name = header if header in read.columns else next(iter(read.columns))
    values = [None if pd.isna(value) else value for value in read.batches[name].tolist()]
    return TypedColumn(name, values, role=read.given_roles.get(name))


def number_in(column: str, text: str) -> float | None:
    """With a decimal point or comma; None for an empty cell. A column of points is held to its range."""
    digits = text.removesuffix("%").strip()
    if not digits:
        return None
    if not _NUMBER.fullmatch(digits):
        raise InputError(f'{column} is "{text}", expected a number.')
    number = float(digits.replace(",", "."))
    quantity = POINT_QUANTITIES.get(column, Quantity(column, "", -1e300, 1e300))
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits) and 1_000 * number <= quantity.high:
        raise InputError(f"{text} may have a decimal mark or a thousands mark. Type it without that mark.")
    if not quantity.low <= number <= quantity.high:
        raise InputError(f"{column} is {number:g}, expected {quantity.low:g} to {quantity.high:g}.")
    return number


def numbers_in(column: str, text: str) -> list[float]:
    """Several numbers, with spaces or semicolons between them."""
    numbers = [number_in(column, word.rstrip(",")) for word in re.findall(r"[^\s;%]+", text)]
    return [number for number in numbers if number is not None]
