"""Text that marks a row as something other than data: units, summaries, remarks and headings."""

import re
from enum import Enum, auto

from depotlab.tables.headers.cues import MEAN_WORDS, SD_WORDS
from depotlab.tables.headers.header import header_of


class Statistic(Enum):
    """What a row that sums up others holds."""

    MEAN = auto()
    SD = auto()
    OTHER = auto()


_STATISTIC_WORDS = {
    Statistic.MEAN: MEAN_WORDS,
    Statistic.SD: SD_WORDS,
    Statistic.OTHER: "totals? sum sem? rsd cv min(?:imum)? max(?:imum)? median range count",
}
_STATISTICS = {
    statistic: re.compile(rf"[%± ]*(?:{'|'.join(words.split())})\.?(?: ?(?:[:%]|\(.*\)))?", re.I)
    for statistic, words in _STATISTIC_WORDS.items()
}
_REMARK = re.compile(r"[#*] ?\D.*|\W+|(notes?|source|comments?|total|mean|average)\b.*|(\S+ ){6,}.*", re.I | re.S)
SECOND_HEADER = re.compile("n|no.?|#|x", re.I)
"""What may stand under the header of the times."""
START = re.compile(r"initial|start|baseline|t ?=? ?[0₀]|pre-?dose", re.I)
"""Words in place of the time 0."""
BELOW_LIMIT = re.compile(
    r"[<≤].*|(b(lq|ql|loq|lloq|lod|dl|ld)|l?lo[qd]|n\.?[dq])\.?|below .*|not (detect|quantif).*", re.I
)
"""A mark in place of a value that was too low to quantify."""
_BLANK_UNIT = re.compile(r"[-–—/()\[\] ]*|\(?units?\)?:?", re.I)


def statistic_named(text: str) -> Statistic | None:
    """What a label such as "Mean" or "%RSD" stands for."""
    for statistic, pattern in _STATISTICS.items():
        if pattern.fullmatch(text):
            return statistic
    return None


def summary_rows(labels: list[str]) -> int:
    """How many of a table's last rows sum it up. A batch may be named Total, and then it has more than one row."""
    count = 0
    for row in range(len(labels) - 1, 0, -1):
        if not statistic_named(labels[row]) or labels[row - 1] == labels[row]:
            break
        count += 1
    return count


def is_remark(text: str) -> bool:
    """Whether a cell that stands alone in its row is a note, not a name."""
    return bool(_REMARK.fullmatch(text))


def is_blank_unit(text: str) -> bool:
    """What a row of units has where there is no unit to give."""
    return bool(_BLANK_UNIT.fullmatch(text))


def is_unit(text: str) -> bool:
    """Whether a cell holds a known unit and nothing else."""
    header = header_of(text)
    return bool(header.unit and not header.name)
