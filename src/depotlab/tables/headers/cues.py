"""The words in a header that say what its numbers are, as against whose they are."""

import re
from enum import Enum, auto
from functools import lru_cache

MEAN_WORDS = r"mean avg average media moyenne promedio mittelwert 平均值?"
SD_WORDS = (
    r"sd s\.d std\.?(?:.?dev\w*)? st\.?.?dev\w* stdv standard.deviation [eé]cart.type standardabweichung stabw "
    r"desviaci[oó]n(?:.est[aá]ndar)? dev\.?.?st(?:andard)? 标准差"
)


class Cue(Enum):
    """What a word says of the numbers under it."""

    INTERVAL = auto()
    DAILY = auto()
    RELEASE = auto()
    PERCENT = auto()
    FRACTION = auto()
    AMOUNT = auto()
    CONCENTRATION = auto()
    MEAN = auto()
    SD = auto()
    REMAINING = auto()
    MODELLED = auto()
    NOT_RELEASE = auto()
    """Words that are never part of a batch's name."""
    CONDITION = auto()
    """Words that may be: "pH 5.5" and "High temp" are batches, and "pH" is no release."""
    FILLER = auto()


_WORDS = {
    Cue.INTERVAL: r"non.?cum\w* (?:per.)?interval increment\w* per.sample",
    Cue.DAILY: "daily per.day weekly",
    Cue.RELEASE: r"released? rel cumul\w* cum cdr cpr ivr dissol\w* "
    r"rilasci\w* freisetzung lib[eé]ra\w* [累释溶][^\W\x00-\x7f]* q",
    Cue.PERCENT: r"per$ pct percent\w* perc",
    Cue.FRACTION: r"fraction\w* mt?.?/.?m(?:∞|.?inf\w*|0)",
    Cue.AMOUNT: "amount mass",
    Cue.CONCENTRATION: r"conc?(?:entration)?(?:\.\w)?",
    Cue.MEAN: MEAN_WORDS,
    Cue.SD: SD_WORDS + r" ^σ$ ^dev$ ^±$ ^\+/-$",
    Cue.REMAINING: "(?:drug|api).(?:remaining|retained) (?:remaining|residual).(?:drug|api)",
    Cue.MODELLED: r"predict\w* fit fitted model$",
    Cue.NOT_RELEASE: r"sem se rsd cv error err ci lower upper spec limit abs absorbance log(?:10)? ln sqrt root "
    r"residuals? ^min(?:imum)?$ ^max(?:imum)?$ ^median$ ^range$ ^variance$ ^blank$ ^n$ loss uptake swelling "
    r"calibration od\d{3} (?<=:)n$",
    Cue.CONDITION: r"area ph temp\w* volume vol remaining dilution od weight rpm speed stirring flow",
    Cue.FILLER: r"drug value rate of in.vitro observed measured result",
}


def _whole_words(words: str) -> re.Pattern[str]:
    # Chinese has no spaces, so its words may follow a batch's name directly.
    start = r"(?:(?<![^\W_])|(?<=[a-z0-9])(?=[累释溶平标]))"
    return re.compile(rf"{start}(?:{'|'.join(words.split())})(?![^\W_])\.?", re.I)


_PATTERNS = {cue: _whole_words(words) for cue, words in _WORDS.items()}
_ANY_WORD = _whole_words(" ".join(_WORDS.values()))
_LEVEL = re.compile(r"\d|\b(high|low|mid)", re.I)


@lru_cache(maxsize=32_768)
def cues_in(text: str) -> frozenset[Cue]:
    """All that a text's words say of its numbers."""
    cues = set[Cue]()
    if _ANY_WORD.search(text):
        cues = {cue for cue, pattern in _PATTERNS.items() if pattern.search(text)}
    is_bare_condition = Cue.CONDITION in cues and Cue.REMAINING not in cues and not _LEVEL.search(text)
    if is_bare_condition or "√" in text:
        cues.add(Cue.NOT_RELEASE)
    return frozenset(cues)


def without_cues(text: str) -> str:
    """What is left is a batch's name. "Drug" in "Free drug" is part of it."""
    cues = cues_in(text) - {Cue.CONDITION}
    if not cues or (cues == {Cue.FILLER} and not _PATTERNS[Cue.FILLER].fullmatch(text)):
        return text
    for cue, pattern in _PATTERNS.items():
        if cue in cues:
            text = pattern.sub(" ", text)
    text = re.sub(r"\(\s*\)|±|\+/-", "", text)
    return " ".join(text.split()).strip(" _,:(").rstrip(" -")
