"""A user's changes to the settings of a kind of model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from depotlab.core.errors import InputError, unknown_choice

MAX_NUMBER = 1_000_000
_ABOVE_ZERO = 1e-6
LIMITS = {
    "trials": (0, MAX_NUMBER),
    "C": (_ABOVE_ZERO, MAX_NUMBER),
    **dict.fromkeys(("learning_rate", "subsample", "max_features"), (_ABOVE_ZERO, 1)),
    **dict.fromkeys(("colsample_bytree", "colsample_bynode"), (_ABOVE_ZERO, 1)),
    **dict.fromkeys(("min_samples_split", "num_leaves"), (2, 100_000)),
    "dropout": (0, 0.9),
    "noise": (0, 0.5),
    "jitter": (0, 2),
    "terms": (0, 40),
    "max_bin": (2, 100_000),
    "decay": (0, 10),
    "hidden": (1, 2_000),
}
"""Any other whole number is from 1, and any other number from 0, up to `MAX_NUMBER`."""
CHOICES = {
    "objective": ("reg:absoluteerror", "reg:squarederror"),
    "penalty": ("l1", "l2"),
    "solver": ("liblinear", "lbfgs"),
    "class_weight": ("none", "balanced"),
    "max_features": ("sqrt", "log2"),
}


def changed(defaults: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Each change takes its default's type. It may be text, as from the command line: "60,20,8" or "true"."""
    for name in changes:
        if name not in defaults:
            raise unknown_choice("The setting", name, defaults or ["(this kind has none)"])
    return {**defaults, **{name: _checked(name, defaults[name], given) for name, given in changes.items()}}


def _checked(name: str, default: Any, given: Any) -> Any:
    """A given value as the default's type, and within the setting's limits."""
    if name in CHOICES and not isinstance(default, float):
        return _choice(name, given)
    if not isinstance(default, tuple | list):
        return _values(name, default, given, type(default), [given])[0]
    items = given.split(",") if isinstance(given, str) else np.ravel(given).tolist()
    return tuple(_values(name, default, given, type(default[0]), items))


def _choice(name: str, given: Any) -> str | None:
    choice = str(given).casefold()
    if choice not in CHOICES[name]:
        raise unknown_choice(name, given, CHOICES[name])
    return None if choice == "none" else choice


def _values(name: str, default: Any, given: Any, kind: type, items: list[Any]) -> list[Any]:
    from pydantic import TypeAdapter, ValidationError

    try:
        values: list[Any] = [TypeAdapter(kind).validate_python(item) for item in items]
    except ValidationError:
        values = []
    if not values:
        raise InputError(f'{name} is "{given}", expected a value like {default}.')
    least, most = LIMITS.get(name, (1 if kind is int else 0, MAX_NUMBER))
    if kind in (int, float) and not all(least <= value <= most for value in values):
        raise InputError(f"{name} is {given}, expected {least:g} to {most:,}.")
    return values
