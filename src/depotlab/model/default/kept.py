"""The latest fits, kept by what they were fitted to, so that a second question needs no second fit."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

Fit = TypeVar("Fit")


def kept(fit: Callable[[], Fit], *inputs: object) -> Fit:
    """`fit()`, or what it gave before for equal inputs. Arrays are compared by their content."""
    slot = _slot(tuple(item.tobytes() if isinstance(item, np.ndarray) else item for item in inputs))
    if not slot:
        slot.append(fit())
    found: Fit = slot[0]
    return found


@lru_cache(maxsize=24)
def _slot(key: Hashable) -> list[Any]:
    return []


def forget() -> None:
    """Drop every kept fit."""
    _slot.cache_clear()
