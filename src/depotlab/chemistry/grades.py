"""Commercial polymer grades: lactide content, end cap and a typical weight. docs/files.md gives the sources."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats


@dataclass(frozen=True)
class Grade:
    """A maker's nominal figures. Lots vary, so a measured weight is always better."""

    name: str
    lactide_pct: float
    end_cap: str
    polymer_mw_kda: float


# name: (lactide %, end cap, lowest and highest Mw in kDa)
_BY_WEIGHT = {
    "Resomer RG 502": (50, "ester", 7, 17),
    "Resomer RG 502 H": (50, "acid", 7, 17),
    "Resomer RG 503": (50, "ester", 24, 38),
    "Resomer RG 503 H": (50, "acid", 24, 38),
    "Resomer RG 504": (50, "ester", 38, 54),
    "Resomer RG 504 H": (50, "acid", 38, 54),
    "Resomer RG 505": (50, "ester", 54, 69),
    "Resomer RG 653 H": (65, "acid", 24, 38),
    "Resomer RG 752 H": (75, "acid", 4, 15),
    "Resomer RG 752 S": (75, "ester", 4, 15),
    "Resomer RG 756 S": (75, "ester", 76, 115),
    "Resomer RG 858 S": (85, "ester", 190, 240),
    "Resomer R 202 H": (100, "acid", 10, 18),
    "Resomer R 202 S": (100, "ester", 10, 18),
    "Resomer R 203 H": (100, "acid", 18, 24),
    "Resomer R 203 S": (100, "ester", 18, 28),
}
# name: (lactide %, end cap, inherent viscosity in dL/g at the middle of its range)
_BY_VISCOSITY = {
    "Resomer RG 501 H": (50, "acid", 0.12),
    "Resomer RG 753 H": (75, "acid", 0.38),
    "Resomer RG 753 S": (75, "ester", 0.38),
    "Resomer RG 755 S": (75, "ester", 0.6),
    "Resomer RG 750 S": (75, "ester", 1.0),
    "Resomer RG 757 S": (75, "ester", 1.1),
    "Resomer R 205 S": (100, "ester", 0.65),
    "Resomer R 207 S": (100, "ester", 1.5),
    "Lactel B6013-1": (50, "acid", 0.2),
    "Lactel B6013-2": (50, "acid", 0.65),
    "Lactel B6017-1": (50, "ester", 0.2),
    "Lactel B6010-1": (50, "ester", 0.4),
    "Lactel B6010-2": (50, "ester", 0.65),
    "Lactel B6010-3": (50, "ester", 0.85),
    "Lactel B6010-4": (50, "ester", 1.08),
    "Lactel B6001-1": (65, "ester", 0.65),
    "Lactel B6007-1": (75, "ester", 0.65),
    "Lactel B6007-2": (75, "ester", 1.0),
    "Lactel B6006-1": (85, "ester", 0.65),
    "Purasorb PDLG 5004A": (50, "acid", 0.4),
    "Purasorb PDLG 5010": (50, "ester", 1.0),
}
# Other codes spell out the lactide content, the viscosity in tenths of a dL/g, and an A for acid ends. They are read,
# but not listed, as not every such code is on sale.
_SPELT_OUT = {
    "Purasorb PDLG {0}{1}{2}": re.compile(r"pdlg([5-9]\d)([01]\d)(a?)"),
    "Purasorb PDL {1}{2}": re.compile(r"pdl()([012]\d)(a?)"),
    "Expansorb DLG {0}-{1}{2}": re.compile(r"dlg([5-9]\d)(1?\d)([ae])"),
}
_RATIO = re.compile(r"(?<![\d.])(\d{2,3}) ?[:/] ?(\d{1,2})(?![\d.])")
# 24,000 or 24000, unless the unit that follows is kDa.
_DALTONS = r"\d{1,3}[,. '’]?\d{3}(?![^a-z;]*k)"
_NUMBER = rf"(?<!\d)(?<!\d[.,])(?:{_DALTONS}|\d{{1,3}}(?:[.,]\d+)?)(?![.,]?\d)"
_UNIT = r" ?k?(?:d|da|daltons?|g ?/ ?mol|g[ ·]mol)?\b"
_RANGE = rf"(?:({_NUMBER}){_UNIT} ?(?:[-–—−~]+|to) ?)?({_NUMBER})(?: ?(?:±|\+/?-) ?{_NUMBER})?({_UNIT})"
_WEIGHT = re.compile(rf"((?:\bm\.?w|weight|\bwt)\W*(?:(?:ca|approx|of)\W+)?)?{_RANGE}")
_NUMBER_AVERAGE = re.compile(
    rf"(?:\bmn|number.average)(?:(?!\bmw|weight.average)[^\d;]){{,50}}{_RANGE}|{_RANGE}[ (]*mn(?=[),;]|$)"
)
_GLYCOLIDE_FIRST = re.compile(r"\b(ga?|glycolide) ?[:/] ?(la?|lactide)\b", re.I)
_POLYLACTIDE = re.compile(r"^(?!.*(plga|pga|glyc|\brg))(.*\bp(dl|l|d)?la\b)", re.I)
_BLEND = re.compile(r"blend|\+", re.I)
# The acids in "poly(lactic-co-glycolic acid)" are its monomers, and say nothing of its ends.
_END_CAPS = {
    "acid": re.compile(
        r"(?<!lactic )(?<!glycolic )(?<!glycolic\) )\bacid\b|carboxyl|cooh|\b(un|non|not)[- ]?(end)?[- ]?capped", re.I
    ),
    "ester": re.compile(r"\bester\b|(?<!acid[ -])(?<!no[nt][ -])\bend-? ?capped", re.I),
}
PLGA = "PLGA"
_OTHER_FAMILIES = {
    "PEG": r"peg|glycol\b",
    "PCL": r"pcl|plcl|caprolactone",
    "PVL": r"pvl|valerolactone",
    "silicone": r"silicone|pdms",
    "EVA": r"\beva\b|vinyl acetate",
    "polyurethane": r"urethane|\btpu\b",
    "polyhydroxybutyrate": r"hydroxybutyrate|\bphbv?\b",
    "polyester amide": r"ester ?amide|\bpea\b",
    "polyanhydride": r"anhydride",
    "polyorthoester": r"ortho ?ester",
    "polydioxanone": r"dioxanone",
    "methacrylate": r"eudragit|\bpmma\b",
    "chitosan": r"chitosan",
    "alginate": r"alginate",
    "gelatin": r"gelatin",
    "cellulose": r"cellulose",
    "another copolymer": r"-co-(?! ?glyco| ?\(?(dl?|d,l|l)?-?lact)",
}
POLYMER_FAMILIES = (PLGA, *_OTHER_FAMILIES)


def weight_from_viscosity_kda(viscosity_dl_per_g: ArrayLike) -> Floats:
    """A rough power law through the Resomer RG 502 to 505 series, for inherent viscosity in chloroform."""
    return np.asarray(np.round(105 * np.asarray(viscosity_dl_per_g, float) ** 1.33))


@cache
def grades() -> tuple[Grade, ...]:
    """The grades to offer."""
    weighed = [Grade(name, la, cap, (low + high) / 2) for name, (la, cap, low, high) in _BY_WEIGHT.items()]
    others = [_by_viscosity(name, *figures) for name, figures in _BY_VISCOSITY.items()]
    return tuple(sorted(weighed + others, key=lambda grade: grade.name))


def grade_named(name: str) -> Grade | None:
    """A grade, with or without its brand, in any spacing and letter case."""
    code = _code(name)
    for form, pattern in _SPELT_OUT.items():
        match = pattern.fullmatch(code)
        if match and int(match[2]):
            lactide, tenths, end = (part.upper() for part in match.groups())
            cap = "acid" if end == "A" else "ester"
            return _by_viscosity(form.format(lactide, tenths, end), int(lactide or 100), cap, int(tenths) / 10)
    return _by_code().get(code)


def polymer_family(text: str) -> str:
    """`PLGA`, unless a description names a polymer that is not of lactide and glycolide alone, such as PEG-PLGA."""
    return next((family for family, pattern in _OTHER_FAMILIES.items() if re.search(pattern, text, re.I)), PLGA)


def figures_in(text: str) -> dict[str, float | str]:
    """What a polymer's description says, such as "PLGA (Resomer RG 502 H)" or "PLGA 75:25, ester, 20 kDa".

    A blend or a block copolymer gives nothing, as no one set of figures describes it.
    """
    parts = [text] if grade_named(text) else re.split(r"[(),;/]|\d+:\d+| and ", text)
    named = set(filter(None, map(grade_named, parts)))
    lactides_pct = _lactides_pct_in(text) | {grade.lactide_pct for grade in named}
    weights_kda = _weights_kda_in(text)
    describes_several = max(len(named), len(lactides_pct), len(weights_kda)) > 1
    if describes_several or _BLEND.search(text) or polymer_family(text) != PLGA:
        return {}

    # What the text states wins over the grade's typical figures.
    figures = {name: value for grade in named for name, value in vars(grade).items() if name != "name"}
    if lactides_pct:
        figures["lactide_pct"] = lactides_pct.pop()
    if weights_kda:
        figures["polymer_mw_kda"] = weights_kda[0]
    caps = [cap for cap, words in _END_CAPS.items() if words.search(text)]
    if len(caps) == 1:
        figures["end_cap"] = caps[0]
    return figures


def _lactides_pct_in(text: str) -> set[float]:
    """From ratios such as 75:25, or else from a name for pure polylactide."""
    lactides_pct = set()
    for first, second in _RATIO.findall(text):
        if int(first) + int(second) == 100:
            lactides_pct.add(float(second if _GLYCOLIDE_FIRST.search(text) else first))
    return {100.0} if not lactides_pct and _POLYLACTIDE.search(text) else lactides_pct


def _weights_kda_in(text: str) -> list[float]:
    """Each Mw, with a range as its middle. An Mn is another average, often half as large, and is passed over."""
    text = _RATIO.sub(";", unicodedata.normalize("NFKC", text).casefold())
    weights_kda = []
    for label, low, high, unit in _WEIGHT.findall(_NUMBER_AVERAGE.sub(";", text)):
        if "k" in unit or (re.fullmatch(_DALTONS, high) and (label or unit.strip())):
            # In "RG 503 - 30 kDa" the dash makes no range.
            is_range = low and _kda(low) < _kda(high)
            weights_kda.append((_kda(low) + _kda(high)) / 2 if is_range else _kda(high))
    return weights_kda


def _kda(number: str) -> float:
    """A thousands mark in Da is the decimal mark in kDa."""
    value = float(re.sub(r"\D", ".", number))
    return value / 1_000 if value >= 1_000 else value


def _by_viscosity(name: str, lactide_pct: float, end_cap: str, viscosity_dl_per_g: float) -> Grade:
    return Grade(name, lactide_pct, end_cap, float(weight_from_viscosity_kda(viscosity_dl_per_g)))


@cache
def _by_code() -> dict[str, Grade]:
    return {_code(grade.name): grade for grade in grades()}


def _code(name: str) -> str:
    code = re.sub(r"resomer|purasorb|lactel|expansorb|evonik|corbion|plga|[\W_]", "", name.casefold())
    return f"rg{code}" if re.fullmatch(r"\d{3}[hs]?", code) else code
