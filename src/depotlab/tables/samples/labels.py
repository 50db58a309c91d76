"""A column beside the values, or a row above them, that says something of each sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from depotlab.core.arrays import Bools, Floats, Ints, Objects
from depotlab.tables.grid.cell import is_gap
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.header import Header
from depotlab.tables.headers.units import words_of
from depotlab.tables.samples.samples import Samples, groups_of


@dataclass(frozen=True, eq=False)
class Label:
    """Its cells are `rows` of `column`. A row above the values is a column of the transposed grid."""

    grid: Grid
    rows: Ints
    column: int
    title: str
    """As the sheet has it."""
    header: Header
    is_above: bool = False

    @cached_property
    def texts(self) -> Objects:
        """With "" for an empty cell."""
        return self.grid.texts(self.rows, self.column)

    @property
    def numbers(self) -> Floats:
        """With NaN where there is none."""
        return np.asarray(self.grid.value[self.rows, self.column])

    @property
    def is_filled(self) -> Bools:
        """For each cell."""
        return np.asarray(self.grid.filled[self.rows, self.column])

    @property
    def is_numeric(self) -> bool:
        """Whether all that it holds is numbers with no unit of their own."""
        cells = self.rows, self.column
        return not (self.grid.is_text[cells] | self.grid.has_unit[cells]).any()

    def entries(self, among: Bools) -> list[int]:
        """The rows of those of some cells that are neither empty nor a gap such as n.d."""
        return [row for row in self.rows[self.is_filled & among] if not is_gap(self.grid.text(row, self.column))]

    def cells_of(self, samples: Samples) -> Ints:
        """For each sample, the position of its cell."""
        return np.searchsorted(self.rows, samples.column if self.is_above else samples.row)

    def of(self, samples: Samples, values: NDArray[Any], is_exact: bool = False) -> NDArray[Any]:
        """For each sample, one of `values`, which are by cell. A label that is written once holds for those below.

        In a table that `is_exact` an empty cell states nothing, so only a batch's one curve takes a label from above.
        """
        cells = self.cells_of(samples)
        if self.is_filled.all():
            return np.asarray(values[cells])
        used_cells, firsts = np.unique(cells, return_index=True)
        batches = groups_of(samples.formulation[firsts])
        is_next = (np.diff(batches) != 0) | (samples.replicate[firsts][1:] != samples.replicate[firsts][:-1])
        steps = np.diff(samples.time_days[firsts])
        opens_curve = np.append(True, is_next | (steps < 0) | self.is_above)
        is_filled = self.is_filled[used_cells]
        is_written_once = is_filled[0] and opens_curve[is_filled].all() and not (is_filled[1:] & is_filled[:-1]).any()
        if not is_written_once or (is_exact and (steps[~is_next] <= 0).any()):
            return np.asarray(values[cells])
        origins = used_cells[last_true(is_filled)]
        # A batch with no label of its own may be under the one above, or under none. Several labels show that it is.
        by_batch = pd.DataFrame({"is_filled": is_filled, "origin": origins}).groupby(batches)
        takes_it = by_batch["is_filled"].transform("any") | (by_batch["origin"].transform("nunique") > 1)
        return np.asarray(values[np.where(takes_it, origins, used_cells)][np.searchsorted(used_cells, cells)])


def last_true(flags: Bools) -> Ints:
    """For each position, the last one up to it at which a flag is set."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), 0))


def has_word(text: str, words: Iterable[str]) -> bool:
    """Whether a text has any of some words or phrases, in any letter case and however they are set apart."""
    spaced = f" {words_of(text)} "
    return any(f" {word} " in spaced for word in words)
