"""What a header says: which column it names, in what unit, and with what qualifier."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from depotlab.core.columns import Role
from depotlab.core.formulations import QUANTITIES
from depotlab.tables.headers.cues import Cue, cues_in
from depotlab.tables.headers.units import KELVIN, PERCENT, Kind, Unit, qualified_unit, unit_named, words_of
from depotlab.tables.headers.vocabulary import known_name

OWN_MARK = " (own)"
"""After a header, it says that the column is the laboratory's own, whatever it sounds like."""
RATIOS = ("lactide_ratio", "drug_polymer_ratio", "polymer_drug_ratio")
INDIRECT_INPUTS = ("viscosity", "glycolide_pct", "theoretical_loading_pct", "polymer_mass")
"""Columns that only serve to work out an input."""
MAX_HEADER_LETTERS = 200

_NUMERIC_COLUMNS = {*QUANTITIES, *RATIOS, *INDIRECT_INPUTS}
BRACKETS = re.compile(r"[(\[{（]([^()\[\]{}（）]*)[)\]}）]")
_OPENS_WITH_TIME = re.compile(
    r"(?:time |elapsed |study )?(min(?:ute)?|day|hour|week|month)s?( (no|number|in|of|after|since|post|elapsed)\b\D*)?"
)
# R turns each character that a name may not have into a dot: "Time (h)" becomes Time..h.
_IN_R_BRACKETS = re.compile(r"(?P<name>\w[\w.]*?)\.\.(?P<unit>\.|\w+(?:\.\w+)?)\.")
_CODE = re.compile(r"[A-Z]*-?\d+")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2}|In)(?=[A-Z])")
_WITH_SPREAD = re.compile(r"(?<=\S),? ?(\bmean ?)?(±|\+/-) ?(s\.?d\b\.?|s\.?e\.?m?\b\.?)", re.I)
# A unit may also trail its name: time_days, Time / h, "Time, in hours", "EE %", rate_ug_per_d.
_BEFORE_UNIT = re.compile(r"(?:[\s_,/.-]+(?:[iI]n[ _.])?|(?=%))(?=\S)")
_ENDS_IN_NUMBER = re.compile(r"(?<![^\W_])[\d.,]+$")
_AMOUNT = re.compile(r"(?<![^\W_])[\d.,]+ ?[µμumn]?g/\S+$")
_LOOSE_PERCENT = re.compile(r"(?<![\d ])%|^%| %(?= \D)")
# One letter after a name is more often part of it (Batch D, RG 503 H) than a unit.
_ONE_LETTER_UNITS_FOLLOW = ("time", "temperature_c")
# These say how a value was had or what it is a share of, and leave it the same quantity.
_HARMLESS_WORDS = re.compile(
    r"\b(mean|avg|average|median|n \d+|approx|nominal|actual|measured|calc(ulated)?|final|supplier|coa|by|from|of|the"
    r"|unit not specified|sem|volume|(in)?direct|release|medium|bath|test"
    r"|gpc|sec|hplc|uplc|uv|nmr|dls|ld|laser|diffraction|microscopy|pbs|buffer|chcl3|chloroform"
    r"|w|v|wt|mass|weight|molar|mol|ratio|dry|total|drug|api|a2|(micro|nano)?(spheres?|particles?)|ms|mps?|implants?)\b"
)


@dataclass(frozen=True)
class Header:
    """A header, taken apart."""

    name: str
    """As written, less its unit."""
    unit: Unit | None = None
    column: str | None = None
    """The product's name for the column, if it has one."""
    rank: int = 0
    resembles: str | None = None
    """The column that it would be, were it not for its `qualifier`."""
    qualifier: str = ""
    meaning: str | None = None
    """What the user said that it is, as a key of `MEANINGS`."""
    is_unit_confirmed: bool = False
    """Whether the user gave the unit, so that the values are not doubted."""
    role: Role | None = None
    """The part that the user, or a mark such as "(outcome)" after the header, gave it."""

    @property
    def kind(self) -> Kind | None:
        """What its unit measures."""
        return self.unit.kind if self.unit else None


@lru_cache(maxsize=32_768)
def header_of(text: str) -> Header:
    """Take a header apart.

    >>> header_of("Z-Ave (d.nm)").column
    'particle_size_um'
    >>> header_of("Temperature (emulsification)").column is None
    True
    """
    if _CODE.fullmatch(text):
        return _named(text, None)
    if match := _IN_R_BRACKETS.fullmatch(text):
        symbol = "%" if match["unit"] == "." else match["unit"].replace(".", "/")
        return header_of(f"{match['name'].replace('.', ' ')} ({symbol})")
    name, unit = _name_and_unit(text)
    if text.endswith(OWN_MARK):
        return Header(name, unit)
    header = _named(name, unit)
    opening = _OPENS_WITH_TIME.fullmatch(words_of(text))
    if opening and not unit and header.column in (None, "time"):
        return Header(name, unit_named(opening[1]), "time")
    spaced = _CAMEL_CASE.sub(" ", text)
    if not header.column and spaced != text and (header_of(spaced).column or Cue.RELEASE in cues_in(spaced)):
        return header_of(spaced)
    return header


def unexplained(qualifier: str) -> str:
    """The words of a qualifier that may make a value another quantity."""
    return " ".join(_HARMLESS_WORDS.sub("", words_of(qualifier)).split())


def parts_in(bracketed: str) -> list[str]:
    """The items between one pair of brackets."""
    return [part.strip() for part in re.split("[,;]", bracketed)]


def _named(name: str, unit: Unit | None) -> Header:
    if not name and unit and unit.kind == Kind.TIME:
        return Header(name, unit, "time")
    bare = BRACKETS.sub(" ", name)
    qualifier = " ".join(BRACKETS.findall(name))
    # The words in brackets may be part of the name, as in "Loading (theoretical)" or "pH (medium)".
    known = known_name(name)
    if not known and qualifier:
        known = known_name(f"{qualifier} {bare}")
    if not known and qualifier:
        known = known_name(bare)
        if known and known.column in _NUMERIC_COLUMNS and _changes_meaning(qualifier, known.column):
            return Header(name, unit, resembles=known.column, qualifier=qualifier)
    if not known:
        return Header(name, unit)
    return _checked_against_unit(Header(name, unit, known.column, known.rank, qualifier=qualifier), bare)


def _changes_meaning(qualifier: str, column: str) -> bool:
    """An abbreviation does not, as in "Encapsulation efficiency (EE)"."""
    words = unexplained(qualifier)
    abbreviation = known_name(words)
    return bool(words) and not (abbreviation and abbreviation.column == column)


def _is_a_name_too(text: str, unit: Unit) -> bool:
    """DL is a loading and no decilitre, and PG and AU are more often batches than units."""
    if not text.isalpha():
        return False
    return known_name(text) is not None or (text.isupper() and unit.symbol in ("pg", "kg", "au"))


def _checked_against_unit(header: Header, bare_name: str) -> Header:
    if header.column == "drug" and header.kind == Kind.MOLAR_MASS:
        is_protein = words_of(bare_name) in ("protein", "peptide")
        return replace(header, column="protein_kda" if is_protein else None)
    if header.column == "polymer_mw_kda" and header.kind == Kind.MASS:
        return replace(header, column="polymer_mass")
    if header.column == "polymer_mw_kda" and header.unit and header.kind == Kind.OTHER:
        # "Mw (×10³)" counts thousands of Da.
        in_daltons = unit_named(f"{header.unit.symbol} Da")
        if in_daltons and in_daltons.kind == Kind.MOLAR_MASS and in_daltons.factor >= 1:
            return replace(header, unit=in_daltons)
    if header.column == "temperature_c" and header.kind == Kind.MOLAR_MASS:
        return replace(header, unit=KELVIN)
    return header


def _name_and_unit(text: str) -> tuple[str, Unit | None]:
    name, unit = _without_unit(_WITH_SPREAD.sub("", " ".join(text.split())))
    if unit:
        # A row of units may repeat what the header says, as in "loading_pct (%)".
        shorter_name, second_unit = _without_unit(name)
        if shorter_name and second_unit == unit:
            name = shorter_name
    return name.strip(), unit


def _without_unit(text: str) -> tuple[str, Unit | None]:
    if len(text) > MAX_HEADER_LETTERS:
        return text, None
    bracketed = _without_bracketed_unit(text)
    if bracketed:
        return bracketed
    whole = unit_named(text)
    if whole and (len(text) > 1 or text in "%hd") and not _is_a_name_too(text, whole):
        return "", whole
    trailing = _without_trailing_unit(text)
    if trailing:
        return trailing
    sign = _LOOSE_PERCENT.search(text)
    if sign:
        return f"{text[: sign.start()]} {text[sign.end() :]}".strip(), PERCENT
    return text, None


def _without_bracketed_unit(text: str) -> tuple[str, Unit] | None:
    """Whatever shares the brackets stays, as D90 does in "Size (µm, D90)"."""
    for brackets in BRACKETS.finditer(text):
        parts = parts_in(brackets[1])
        for part in parts:
            unit = qualified_unit(part)
            if unit and not (part.isalpha() and known_name(part)):
                others = ", ".join(other for other in parts if other != part)
                kept = f"({others})" if others else ""
                pieces = [text[: brackets.start()], kept, text[brackets.end() :]]
                return " ".join(" ".join(pieces).split()), unit
    return None


def _without_trailing_unit(text: str) -> tuple[str, Unit] | None:
    # "5 mg/mL" is a name.
    if _AMOUNT.search(text):
        return None
    for gap in _BEFORE_UNIT.finditer(text):
        name = text[: gap.start()]
        tail = text[gap.end() :]
        # "PVA 2%" and "25 mg" are names.
        if not name or _ENDS_IN_NUMBER.search(name) or (name[-1].isdigit() and not gap[0]):
            continue
        unit = qualified_unit(tail) if "/" in tail else unit_named(tail)
        if unit is None or _is_a_name_too(tail, unit) or (unit.kind in (Kind.OTHER, Kind.AMOUNT) and len(tail) < 4):
            continue
        known = known_name(name)
        if len(tail) > 1 or tail == "%" or (known and known.column in _ONE_LETTER_UNITS_FOLLOW):
            return name, unit
    return None
