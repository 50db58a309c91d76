"""What a star after a number means."""

import re
from collections.abc import Sequence

import numpy as np

from depotlab.core.arrays import Bools, Ints, crossing
from depotlab.tables.blocks.margins import Caption
from depotlab.tables.grid.grid import Grid
from depotlab.tables.remarks import Remarks

_STAR_FOR_EXCLUSION = re.compile(r"exclu|outlier|omit|reject|discard", re.I)


def excluded_by_stars(
    grid: Grid, rows: Ints, columns: list[int], captions: Sequence[Caption], remarks: Remarks
) -> Bools:
    """(row, column). GraphPad Prism stars each excluded value. A star after an SD, or with a footnote, may not."""
    cells = crossing(rows, columns)
    is_starred = grid.starred[cells]
    if not is_starred.any():
        return is_starred
    footnotes = [caption.text for caption in captions if caption.text.startswith("*")]
    is_excluded = is_starred & np.isnan(grid.sd[cells])
    if footnotes:
        is_excluded = is_starred & any(map(_STAR_FOR_EXCLUSION.search, footnotes))
    kept_rows, kept_columns = np.nonzero(is_starred & ~is_excluded)
    if len(kept_rows):
        kept = grid.quoted(rows[kept_rows], np.array(columns)[kept_columns])
        remarks.assumptions.append(f"{grid.place}: kept, though starred: {kept}.")
    return np.asarray(is_excluded)
