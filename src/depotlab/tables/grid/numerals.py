"""Numbers with either decimal mark, and with marks between the thousands."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

DIGITS = r"[-+]?(?:\d[\d.,' ]*\d|\d|[.,]\d+)\.?(?:e[-+]?\d+)?"
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


def _surely_decimal(mark: str, other: str) -> re.Pattern[str]:
    """Numbers in which a mark cannot be for thousands: 1.5, 1.2345, 0.123 and 1234.567."""
    not_three_digits = rf"[\d{other}]*\d\{mark}(?:\d\d?|\d{{4,}})"
    not_a_first_group = rf"(?:0|[\d{other}]{{4,}})\{mark}\d+"
    return re.compile(rf"[-+]?(?:{not_three_digits}|{not_a_first_group})(?:e[-+]?\d+)?( ?[%±].*)?", re.I)


_DECIMAL_POINT = _surely_decimal(".", ",")
_DECIMAL_COMMA = _surely_decimal(",", ".")


@dataclass(frozen=True)
class Marks:
    """Whether each mark, before exactly three digits, is a decimal mark. None where the sheet does not show it."""

    point_is_decimal: bool | None = True
    comma_is_decimal: bool | None = None

    @classmethod
    def of(cls, contents: Iterable[object], decimal: str | None, separator: str | None) -> "Marks":
        """From the user's word, or else a sheet's other numbers, or else a text file's `separator`."""
        if decimal is not None:
            return cls(point_is_decimal=decimal == "point", comma_is_decimal=decimal == "comma")
        texts = [content for content in contents if isinstance(content, str)]
        has_comma = any(_DECIMAL_COMMA.fullmatch(text.strip()) for text in texts if "," in text)
        has_point = any(_DECIMAL_POINT.fullmatch(text.strip()) for text in texts if "." in text)
        if has_comma and has_point:
            return cls(point_is_decimal=True if separator == "," else None, comma_is_decimal=None)
        if has_comma or has_point:
            return cls(point_is_decimal=has_point, comma_is_decimal=has_comma)
        return cls(point_is_decimal=True, comma_is_decimal=True if separator == ";" else None)


def number_in(digits: str, marks: Marks) -> float | None:
    """None for a number that could be read in two ways, and NaN for one that cannot be read."""
    if " " in digits or "'" in digits:
        digits = re.sub(r"(?<=\d)[ '](?=\d{3}(?!\d))", "", digits)
    mark = "," if "," in digits else "."
    if "," in digits and "." in digits:
        thousands_mark = min(",.", key=digits.rindex)
        digits = digits.replace(thousands_mark, "")
    elif _GROUPED[mark].fullmatch(digits):
        is_decimal = marks.comma_is_decimal if mark == "," else marks.point_is_decimal
        if digits.count(mark) > 1 or is_decimal is False:
            digits = digits.replace(mark, "")
        elif is_decimal is None:
            return None
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan
