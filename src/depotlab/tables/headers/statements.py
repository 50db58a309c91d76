"""What running text states: a title, a footnote, or the words around a batch's name."""

import re
import unicodedata

from depotlab.tables.headers.header import BRACKETS, parts_in
from depotlab.tables.headers.units import Kind, Unit, qualified_unit
from depotlab.tables.headers.vocabulary import known_name

MAX_STATEMENT_LETTERS = 500
_LONGEST_UNIT_WORDS = 6
_MOLAR = re.compile(r"[µμumn]M")
_SIGNAL = re.compile(r"\b(values|data|results)\b.{0,20}\b(peak|areas?|absorbances?|intensit\w+)\b", re.I)
_NOT_CUMULATIVE = re.compile(
    r"non.?cum|not cum|increment|(releas|amount|value)\w*( \S+){0,3} (per|in each) (interval|sampl|time|day|week)", re.I
)
_STANDARD_ERROR = re.compile(r"(±|\+/-|\() ?(s\.?e\.?m?\b|standard error)", re.I)
_SAMPLE_SIZE = re.compile(r"\bn ?= ?(\d+)\b", re.I)


def units_stated(text: str) -> list[Unit]:
    """The units that stand without a number: µg/mL in "All values in µg/mL", and none in "PBS with 0.1% SDS"."""
    if _SIGNAL.search(text):
        return [Unit("a detector's signal", Kind.OTHER)]
    text = text[:MAX_STATEMENT_LETTERS]
    # Full-width brackets and colons become plain ones, while a superscript stays.
    text = "".join(unicodedata.normalize("NFKC", letter) if letter >= "\uff00" else letter for letter in text)
    bracketed = [part for inside in BRACKETS.findall(text) for part in parts_in(inside)]
    units = [unit for unit in map(_unit_or_molarity, bracketed) if unit]
    words = [word.strip(".,;") for word in re.split(r"[\s:=]+", BRACKETS.sub(" ", text))]
    position = 0
    while position < len(words):
        unit, length = _unit_at(words, position)
        follows_number = position > 0 and re.fullmatch(r"[\W\d]*\d", words[position - 1])
        if unit and not follows_number:
            units.append(unit)
        position += length
    return list(dict.fromkeys(units))


def _unit_or_molarity(text: str) -> Unit | None:
    """In running text µM is a molarity, though in a header of sizes it is a slip for µm."""
    return Unit(text, Kind.OTHER) if _MOLAR.fullmatch(text) else qualified_unit(text)


def _unit_at(words: list[str], position: int) -> tuple[Unit | None, int]:
    """The longest run of words that is a unit, and its length."""
    for length in range(_LONGEST_UNIT_WORDS, 0, -1):
        text = " ".join(words[position : position + length])
        unit = None if text.casefold().startswith("in ") else _unit_or_molarity(text)
        # Other words may be part of a quotient, as in "µg of drug per mg".
        if unit is None or (unit.basis and unit.kind != Kind.MASS_RATIO):
            continue
        # Mg is magnesium, and a lone letter is anything.
        is_doubtful = unit.kind == Kind.MASS and text != text.lower()
        if not is_doubtful and (len(text) > 1 or text == "%"):
            return unit, length
    return None, 1


def time_unit_stated(text: str) -> Unit | None:
    """The unit in a line such as "Times are in hours"."""
    first_word = known_name(text.split()[0]) if text.strip() else None
    units = [unit for unit in units_stated(text) if unit.kind == Kind.TIME]
    is_about_times = first_word is not None and first_word.column == "time"
    return units[0] if is_about_times and len(units) == 1 else None


def says_not_cumulative(text: str) -> bool:
    """Whether the values may be each sample's own."""
    return bool(_NOT_CUMULATIVE.search(text[:MAX_STATEMENT_LETTERS]))


def says_standard_error(text: str) -> bool:
    """Whether the figure after ± is a standard error, and no SD."""
    return bool(_STANDARD_ERROR.search(text))


def sample_size(text: str) -> int | None:
    """The n of "n = 3"."""
    match = _SAMPLE_SIZE.search(text)
    return int(match[1]) if match else None
