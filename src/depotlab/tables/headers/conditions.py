"""A test's conditions, as a header, a title, a footnote or a cell words them."""

import re
from collections.abc import Collection

from depotlab.core.formulations import ACCELERATED, QUANTITIES, REAL_TIME
from depotlab.tables.headers.labels import START
from depotlab.tables.headers.statements import MAX_STATEMENT_LETTERS
from depotlab.tables.headers.units import DAYS, Kind, unit_named, words_of

Conditions = dict[str, float]
"""By the product's name for each."""
_NUMBER = r"\d{1,3}(?:[.,]\d+)?"
# The second C is Cyrillic.
_TEMPERATURE = re.compile(
    rf"(?<![\d.,±/-])(?P<number>{_NUMBER})(?: ?± ?{_NUMBER})? ?"
    r"(?:(?:[°º˚]|deg\.?) ?(?P<scale>[C\u0421]|F)?|oC|℃)(?![^\W\d_])",
    re.I,
)
_KELVIN = re.compile(r"(?<![\w.,])(3[0-4]\d(?:[.,]\d+)?) K\b")
# With no degree sign it may be a lot's code, so it must stand alone and be a usual test temperature.
_BARE_TEMPERATURE = re.compile(r"(?:^|(?<=[ _(]))(?<![Ll]ot )(?<![Bb]atch )([3-6]\d) ?C(?![^\W_])|\bT ?= ?([3-6]\d)\b")
_PH = re.compile(rf"(?<![a-z])pH[ _=:]*({_NUMBER})", re.I)
_MAY_STATE_ONE = re.compile(r"\d.*[c°º˚℃k]|deg|ph|=", re.I)
_NOT_THE_TEST = re.compile(
    r"stor|lager|stabilit|RH\b|month|\bage[di]|dr[iy]|froz|freez|\bcur[ei]|extru|anneal|emuls|evapor|prepar|\bmade"
    r"|process|phase|hplc|column|quench|kept|centrif|melt|\bT[gm]\b",
    re.I,
)
_OF_THE_TEST = re.compile(
    r"releas|dissol|ivr|in.vitro|test|medi[ua]|buffer|pbs|bath|incubat|shak|temperat|accelerat|real.time|condition",
    re.I,
)
_SHORT_WORD = re.compile(r"[a-z]{1,3}|\w*\d\w*|batch|formulation")
_STORAGE_TIME = re.compile(
    r"(?:t ?=? ?)?(?P<number>\d+(?:[.,]\d+)?)[ -]?(?P<unit>[^\W\d]*)|(?P<unit_first>[^\W\d]+) ?(?P<count>\d+)", re.I
)
# M1 and W2 may be batches, 0.5M a salt, and 24 h a step of the process.
_PLAINLY_STORED = re.compile(r"\d+[ -]?(m|mo|months?|w|wks?|weeks?|y|yrs?|years?)|(month|week|year) ?\d+", re.I)
_NUMBERED_PULL = re.compile(r"t ?=? ?\d+", re.I)
_MEDIUM = re.compile(r"\b(pbst?|buffer|saline|hepes|tris|water|acetate|phosphate|citrate|s[dl]s|tween|serum)\b", re.I)
_TEST_TYPES = {
    ACCELERATED: re.compile(r"\bacc(el\w*)?\b", re.I),
    REAL_TIME: re.compile(r"real.?time|^rt$|long.?term", re.I),
}
_LEFT_OVER = re.compile(r"\([\s,;]*\)|(\bat|[\s,;:@/_-])+$|^[\s,;:/_-]+")


def clauses_of(text: str) -> list[str]:
    """The parts of a line that may each state their own conditions."""
    return [clause.strip() for clause in re.split(r";|\. ", text[:MAX_STATEMENT_LETTERS])]


def is_of_making(text: str) -> bool:
    """Whether words say that a temperature or a pH is that of making or keeping a batch."""
    return bool(_NOT_THE_TEST.search(text))


def is_of_the_test(clause: str) -> bool:
    """Whether a clause of running text is about the release test, or says nothing but a name and its conditions."""
    if is_of_making(clause):
        return False
    return bool(_OF_THE_TEST.search(clause)) or all(map(_SHORT_WORD.fullmatch, words_of(clause).split()))


def conditions_in(text: str) -> Conditions:
    """Such as 45 °C and pH 5.5 in "F1, 45 °C, pH 5.5". Two temperatures state none."""
    if not _MAY_STATE_ONE.search(text):
        return {}
    found = {"temperature_c": _temperatures_c(text), "medium_ph": set(map(_number, _PH.findall(text)))}
    stated = {name: values.pop() for name, values in found.items() if len(values) == 1}
    return {name: value for name, value in stated.items() if QUANTITIES[name].low < value <= QUANTITIES[name].high}


def without_conditions(name: str) -> str:
    """F1, from "F1 at 45 °C"."""
    for pattern in (_TEMPERATURE, _KELVIN, _BARE_TEMPERATURE, _PH):
        name = pattern.sub(" ", name)
    return " ".join(_LEFT_OVER.sub("", name).split())


def months_stored(text: str, usual_days: float | None = None) -> float | None:
    """From 3M, "6 months", "Week 2", T0 or "initial". A bare number counts `usual_days` each."""
    if START.fullmatch(text) or text.casefold() == "fresh":
        return 0.0
    match = _STORAGE_TIME.fullmatch(text)
    if match is None:
        return None
    count = _number(match["number"] or match["count"])
    word = match["unit"] or match["unit_first"]
    if word:
        unit = unit_named("mo" if word in "Mm" else word)
        usual_days = unit.factor if unit and unit.kind == Kind.TIME else None
    if usual_days is None:
        return None if count or word else 0.0
    # The figure stands in a curve's name.
    return float(f"{count * usual_days / DAYS['mo']:.4g}")


def type_of_test(text: str) -> str | None:
    """REAL_TIME or ACCELERATED, if the words say which."""
    return next((name for name, pattern in _TEST_TYPES.items() if pattern.search(text)), None)


def condition_worded(texts: Collection[str]) -> tuple[str, dict[str, float | str | None]] | None:
    """The condition that labels with no header all plainly give, as Initial and 6M do, with the value of each."""
    unstored = [text for text in texts if months_stored(text) == 0 and not text.isdecimal()]
    if all(text in unstored or _PLAINLY_STORED.fullmatch(text) for text in texts):
        return "storage_months", {text: months_stored(text) for text in texts}
    if all(map(type_of_test, texts)):
        return "test_type", {text: type_of_test(text) for text in texts}
    if unstored and all(text in unstored or _NUMBERED_PULL.fullmatch(text) for text in texts):
        return "Pull", {text: text for text in texts}
    return ("Medium", {text: text for text in texts}) if all(map(_MEDIUM.search, texts)) else None


def _temperatures_c(text: str) -> set[float]:
    found = {round(_number(digits) - 273.15, 2) for digits in _KELVIN.findall(text)}
    for match in _TEMPERATURE.finditer(text):
        degrees = _number(match["number"])
        found.add(round((degrees - 32) / 1.8, 2) if match["scale"] in ("F", "f") else degrees)
    return found or {_number("".join(groups)) for groups in _BARE_TEMPERATURE.findall(text)}


def _number(digits: str) -> float:
    return float(digits.replace(",", "."))
