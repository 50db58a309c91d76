"""Columns that are no batch whatever they are headed: a mean, an SD, the parts of a running sum, or a constant."""

import re
from dataclasses import replace

import numpy as np

from depotlab.core.arrays import Floats, crossing
from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.cues import Cue
from depotlab.tables.samples.series import Series

MIN_ROWS = 3
MAX_REPLICATES = 24
ROUNDING = 0.06
_CODED_NAME = re.compile(r"\d|^[A-Z]$")


def with_workings_marked(block: Block, numeric: list[Series]) -> list[Series]:
    """Give the cue that its numbers show to each column that is headed by a mere word."""
    is_word = [
        bool(item.name) and not item.cues - {Cue.CONDITION} and not _CODED_NAME.search(item.header) for item in numeric
    ]
    if len(block.rows) < MIN_ROWS or len(numeric) < 2 or not any(is_word):
        return numeric
    values = block.grid.value[crossing(block.sampled_rows, [item.column for item in numeric])]
    marked = list(numeric)
    for position in np.flatnonzero(is_word).tolist():
        own = values[:, position]
        following = values[:, position + 1 : position + 2].T
        count = _count_averaged(values, position)
        if count:
            marked[position] = replace(numeric[position], name="", cues=frozenset({Cue.MEAN}))
            spread = values[:, position - count : position].std(axis=1, ddof=1)
            if len(following) and _agree(following[0], spread):
                marked[position + 1] = replace(numeric[position + 1], name="", cues=frozenset({Cue.SD}))
        elif marked[position].cues - {Cue.CONDITION}:
            continue
        elif len(following) and _agree(following[0], np.cumsum(own)):
            marked[position] = replace(numeric[position], cues=frozenset({Cue.INTERVAL}))
        elif own[0] > 0 and own[0] != 100 and (own == own[0]).all():
            marked[position] = replace(numeric[position], cues=frozenset({Cue.NOT_RELEASE}))
    return marked


def _count_averaged(values: Floats, position: int) -> int:
    """Of how many columns just before it, three or more, a column is the mean; 0 if of none."""
    for count in range(3, min(position, MAX_REPLICATES) + 1):
        if _agree(values[:, position], values[:, position - count : position].mean(axis=1)):
            return count
    return 0


def _agree(stated: Floats, worked_out: Floats) -> bool:
    return bool((np.abs(stated - worked_out) <= ROUNDING).all())
