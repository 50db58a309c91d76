"""Units as people write them. A compound unit is taken apart, so µg/mL, µg mL-1 and ug per ml are one."""

import re
import unicodedata
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

import numpy as np

from depotlab.core.arrays import Floats


class Kind(StrEnum):
    """What a unit measures. Each value is the product's own unit of that kind."""

    TIME = "days"
    SHARE = "%"
    MASS = "mg"
    VOLUME = "mL"
    LENGTH = "µm"
    TEMPERATURE = "°C"
    MOLAR_MASS = "kDa"
    AMOUNT = "mol"
    CONCENTRATION = "mg/mL"
    MASS_RATE = "mg/day"
    SHARE_RATE = "%/day"
    MASS_RATIO = "mg per 100 mg"
    VISCOSITY = "dL/g"
    PLAIN = "w/w"
    OTHER = "a unit that the product has no use for"


@dataclass(frozen=True)
class Unit:
    """A number in this unit, times `factor` and plus `offset`, is in the product's unit of its `kind`."""

    symbol: str
    kind: Kind
    factor: float = 1.0
    offset: float = 0.0
    basis: str = ""
    """Words that qualify it, such as "plga" in µg/mg PLGA. Whoever converts a number must account for them."""


DAYS = {"s": 1 / 86_400, "min": 1 / 1_440, "h": 1 / 24, "d": 1.0, "wk": 7.0, "mo": 365.25 / 12, "y": 365.25}
PERCENT = Unit("%", Kind.SHARE)
FRACTION = Unit("fraction", Kind.SHARE, 100.0)
KELVIN = Unit("kelvin", Kind.TEMPERATURE, offset=-273.15)
RELEASE_KINDS = frozenset({Kind.SHARE, Kind.MASS, Kind.CONCENTRATION, Kind.MASS_RATE, Kind.SHARE_RATE, Kind.MASS_RATIO})
MAX_UNIT_LETTERS = 60

_FACTORS = {
    Kind.TIME: DAYS,
    Kind.SHARE: {"%": 1.0, "fraction": 100.0, "‰": 0.1},
    Kind.MASS: {"pg": 1e-9, "ng": 1e-6, "ug": 1e-3, "mg": 1.0, "g": 1e3, "kg": 1e6},
    Kind.VOLUME: {"ul": 1e-3, "ml": 1.0, "dl": 1e2, "l": 1e3},
    # A particle sizer writes d.nm for a diameter and r.nm for a radius.
    Kind.LENGTH: {"nm": 1e-3, "um": 1.0, "mm": 1e3, "cm": 1e4, "rnm": 2e-3},
    Kind.MOLAR_MASS: {"da": 1e-3, "kda": 1.0, "万": 10.0},
    Kind.AMOUNT: {"pmol": 1e-12, "nmol": 1e-9, "umol": 1e-6, "mmol": 1e-3, "mol": 1.0},
    Kind.CONCENTRATION: {"ppm": 1e-3, "ppb": 1e-6, "mg%": 1e-2},
    Kind.TEMPERATURE: {"c": 1.0},
    Kind.PLAIN: {"w/w": 1.0},
    Kind.OTHER: dict.fromkeys(["au", "mau", "iu", "miu", "cpm", "dpm", "bq", "kbq", "uci", "rfu", "counts"], 1.0),
}
_SPELLINGS = {
    "s": "sec secs second seconds sekunden secondi",
    "min": "mins minute minutes minuten minuti minutos 分钟 мин",
    "h": "hr hrs hour hours stunde stunden heure heures ore hora horas 小时 ч",
    "d": "day days tag tage jour jours giorno giorni dia dias 天 сут",
    "wk": "w wks week weeks woche wochen semaine semaines settimane semana semanas 周",
    "mo": "mos mth month months monat monate mois mesi meses",
    "y": "yr yrs year years",
    "%": "pct percent percentage perc %w/w %w/v %v/v wt% %wt w/w% w/v% %dose mol% %mol %lc",
    "fraction": "frac fractional fractions mt/minf mt/m∞ 0-1",
    "ug": "mcg microgram micrograms мкг 微克",
    "mg": "milligram milligrams мг 毫克",
    "ml": "millilitre milliliter мл 毫升",
    "l": "litre liter",
    "da": "dalton daltons",
    "kda": "kd k kilodalton кда",
    "nm": "dnm nanometer nanometre nanometers nanometres нм 纳米",
    "um": "micron microns micrometer micrometre micrometers micrometres мкм 微米",
    "c": "°c oc degc celsius",
    "f": "°f degf",
}
_SIMPLE = {symbol: Unit(symbol, kind, factor) for kind, units in _FACTORS.items() for symbol, factor in units.items()}
_SIMPLE |= {"f": Unit("f", Kind.TEMPERATURE, 1 / 1.8, -32 / 1.8), "kelvin": KELVIN}
_SIMPLE |= {spelling: _SIMPLE[symbol] for symbol, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# A quotient's kind, and the factor that takes the quotient of the product's units to the product's unit for it.
_QUOTIENTS = {
    (Kind.MASS, Kind.VOLUME): (Kind.CONCENTRATION, 1.0),
    (Kind.MASS, Kind.TIME): (Kind.MASS_RATE, 1.0),
    (Kind.SHARE, Kind.TIME): (Kind.SHARE_RATE, 1.0),
    (Kind.MASS, Kind.MASS): (Kind.MASS_RATIO, 100.0),
    (Kind.MASS, Kind.AMOUNT): (Kind.MOLAR_MASS, 1e-6),
    (Kind.VOLUME, Kind.MASS): (Kind.VISCOSITY, 10.0),
}
_SUPERSCRIPTS = re.compile("[⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SCALE = re.compile(r"(?:[x×*] ?)?(?:10\^|1e)\(?(?P<power>[-+]?\d)\)?|[x×*] ?(?P<plain>10+)\b")
_TERM = re.compile(r"(?P<count>\d+)?(?P<word>[^\d^]+?)(?:\^?(?P<power>-?[1-3]))?")
_WORD_BREAKS = re.compile(r"[\s·⋅*_]+|\.(?!\d)")


@dataclass(frozen=True)
class _Term:
    """One part of a compound unit, such as "100 mL" below the line."""

    unit: Unit
    power: int
    count: float


def in_product_unit(values: Floats, unit: Unit | None) -> Floats:
    """NaN where there is no unit to convert from, apart from zero, which needs none."""
    return np.where(values == 0, 0, np.nan) if unit is None else values * unit.factor + unit.offset


def folded(text: str) -> str:
    """Lower case, without accents, and with u for micro."""
    if text.isascii():
        return text.lower()
    plain = unicodedata.normalize("NFKD", text).casefold().replace("μ", "u")
    return "".join(letter for letter in plain if not unicodedata.combining(letter))


def words_of(text: str) -> str:
    """Folded words and numbers with one space between them. A root sign changes the meaning, so it is a word."""
    return " ".join(re.findall(r"[^\W_]+|√", folded(text)))


def unit_named(text: str) -> Unit | None:
    """The unit that a text is, or None if it is anything else or anything more.

    >>> unit_named("µg mL-1").symbol
    'ug/ml'
    """
    unit = qualified_unit(text)
    return None if unit is None or unit.basis else unit


@lru_cache(maxsize=4096)
def qualified_unit(text: str) -> Unit | None:
    """As `unit_named`, but words may qualify the unit, as in "% of dose" or "µg/mg PLGA"."""
    if len(text) > MAX_UNIT_LETTERS:
        return None
    spelling = _plain_spelling(text)
    simple = _SIMPLE.get(re.sub(r"[\s.]", "", spelling))
    if simple:
        return simple
    scale = _SCALE.match(spelling)
    if scale:
        return _scaled(scale, spelling)
    return _compound(spelling)


def power_of_ten_in(text: str) -> int | None:
    """The size of the exponent in ×10^4, in ×10^-4, or in the 104 that a lost superscript leaves."""
    match = re.search(r"(?<!\d)10\^?-?([1-9])(?!\d)", _plain_spelling(text))
    return int(match[1]) if match else None


def has_scale(text: str) -> bool:
    """Whether a text has a power of ten, such as ×10^4."""
    return bool(_SCALE.search(_plain_spelling(text)))


def _plain_spelling(text: str) -> str:
    with_carets = _SUPERSCRIPTS.sub(r"^\g<0>", text)
    spelling = re.sub("[−–]", "-", folded(with_carets)).strip().removeprefix("in ")
    spelling = re.sub(r"%(?=[^\W\d])", "% ", spelling)
    return re.sub(r"[ _](?:per|por|pro|par)[ _]|⁄", "/", spelling)


def _scaled(scale: re.Match[str], spelling: str) -> Unit:
    """With no unit, or a negative power, authors disagree on whether to multiply or to divide."""
    unit = qualified_unit(spelling[scale.end() :].strip(" ,x×*·"))
    multiple = float(scale["plain"]) if scale["plain"] else 10.0 ** int(scale["power"])
    if unit is None or multiple < 1:
        return Unit(spelling, Kind.OTHER)
    return replace(unit, symbol=f"{multiple:g} {unit.symbol}", factor=multiple * unit.factor)


def _compound(spelling: str) -> Unit | None:
    terms: list[_Term] = []
    basis: list[str] = []
    for position, part in enumerate(spelling.split("/")):
        words = [word for word in _WORD_BREAKS.split(re.sub(r"^ *(\d+) ", r"\1", part)) if word]
        own_terms = _leading_terms(words, is_divisor=position > 0)
        if not own_terms and not terms:
            return None
        terms += own_terms
        basis += words[len(own_terms) :] if own_terms else ["per", *words]
    # L/G, D/P and W/O/W are spelt like units, and are not.
    first_word = re.split(r"[^a-z%]", spelling)[0]
    if len(first_word) == 1 and first_word not in "%g":
        return None
    # G1 and MG2 are batches.
    if len(terms) == 1 and re.match(r"[a-z]+-?\d", spelling) and terms[0].unit.symbol != "cm":
        return None
    unit = _product(terms)
    takes_words = unit.kind in RELEASE_KINDS or unit.kind == Kind.MOLAR_MASS or len(terms) > 1
    if basis and not takes_words:
        return None
    return replace(unit, basis=" ".join(basis))


def _leading_terms(words: list[str], is_divisor: bool) -> list[_Term]:
    terms: list[_Term] = []
    for word in words:
        match = _TERM.fullmatch(word)
        # "25 mg" is an amount, while mg/100 mL is a unit.
        if not match or match["word"] not in _SIMPLE or (match["count"] and not is_divisor):
            break
        # The w of "% w/w" is no week.
        if terms and len(word) == 1:
            break
        power = int(match["power"] or 1)
        terms.append(_Term(_SIMPLE[match["word"]], -power if is_divisor else power, float(match["count"] or 1)))
    return terms


def _product(terms: list[_Term]) -> Unit:
    powers = [term.power for term in terms]
    if powers == [1]:
        return terms[0].unit
    symbol = "".join(map(_written, terms)).lstrip()
    kinds = (terms[0].unit.kind, terms[-1].unit.kind)
    if powers != [1, -1] or kinds not in _QUOTIENTS or not terms[1].count:
        return Unit(symbol, Kind.OTHER)
    above, below = terms
    kind, factor = _QUOTIENTS[kinds]
    return Unit(symbol, kind, factor * above.unit.factor / (below.count * below.unit.factor))


def _written(term: _Term) -> str:
    sign = "/" if term.power < 0 else " "
    count = "" if term.count == 1 else f"{term.count:g}"
    power = "" if abs(term.power) == 1 else str(abs(term.power))
    return f"{sign}{count}{term.unit.symbol}{power}"
