"""SHAP values of any function of a table, by sampled permutations. They add up exactly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints, in_chunks
from depotlab.core.learning.encoding import QUANTILE_LEVELS, Encoder, NumberInput
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO, TIED, loading_pct
from depotlab.core.progress import Progress, silent

ROWS_AT_ONCE = 30_000
# A short table can afford more orders, up to about this many evaluations in all.
SPARE_ROWS = 1_800
MAX_ROUNDS = 8


def typical_recipes(encoder: Encoder, count: int, seed: int) -> pd.DataFrame:
    """Made-up recipes that span the training data's inputs."""
    rng = np.random.default_rng(seed)
    levels = (np.arange(count) + 0.5) / count
    columns = {}
    for item in encoder.inputs:
        if isinstance(item, NumberInput):
            # The extremes are single outliers, so the outer tenths stay near their inner ends.
            values = np.interp(levels.clip(0.08, 0.91), QUANTILE_LEVELS, item.deciles)
        else:
            values = np.array(item.levels, object)[np.searchsorted(np.cumsum(item.shares) / sum(item.shares), levels)]
        columns[item.name] = rng.permutation(values)
    if set(TIED) <= columns.keys():
        columns[LOADING] = loading_pct(columns[RATIO], columns[ENCAPSULATION])
    return pd.DataFrame(columns, index=range(count))


def shapley_values(
    function: Callable[[pd.DataFrame], Floats],
    table: pd.DataFrame,
    background: pd.DataFrame,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[Floats, Floats]:
    """The values (row, column, output), and the mean output over `background`, which has the same columns.

    From each background row, the columns change to the row's own one at a time, in a random order and its reverse.
    """
    starts = function(background)
    width = table.shape[1]
    values = np.zeros((len(table), width, starts.shape[1]))
    base = starts.astype(float).mean(axis=0)
    if not width:
        return values, base
    walks = _Walks.drawn(len(background), len(table), width, np.random.default_rng(seed))
    walk_count = len(walks.origins)
    for rows in in_chunks(np.arange(len(table)), ROWS_AT_ONCE // (walk_count * width)):
        progress("Explaining", int(rows[0]), len(table))
        # (row, walk, step, output)
        path = np.empty((len(rows), walk_count, width + 1, starts.shape[1]))
        path[:, :, 0] = starts[walks.origins]
        path[:, :, -1] = function(table.iloc[rows])[:, None]
        if width > 1:
            on_the_way = function(walks.recipes_between(background, table.iloc[rows]))
            path[:, :, 1:-1] = on_the_way.reshape(len(rows), walk_count, width - 1, -1)
        values[rows] = np.take_along_axis(np.diff(path, axis=2), walks.turns[None, ..., None], axis=2).mean(axis=1)
    return values, base


def adding_up_to(values: Floats, totals: Floats) -> Floats:
    """Values (row, column, output) that nearly have those sums. Each takes a share of the gap, by its size."""
    sizes = np.abs(values)
    shares = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-12)
    return np.asarray(values + shares * (totals - values.sum(axis=1))[:, None])


@dataclass(frozen=True, eq=False)
class _Walks:
    """Ways from a background row to a row that is explained, one column at a time."""

    origins: Ints
    """Each walk's background row."""
    turns: Ints
    """(walk, column): the step at which the column changes."""

    @classmethod
    def drawn(cls, origin_count: int, row_count: int, width: int, rng: np.random.Generator) -> "_Walks":
        rounds = int(np.clip(SPARE_ROWS // max(2 * origin_count * row_count * width, 1), 1, MAX_ROUNDS))
        forward = rng.random((rounds * origin_count, width)).argsort(axis=1)
        return cls(np.tile(np.arange(origin_count), 2 * rounds), np.vstack([forward, width - 1 - forward]))

    def recipes_between(self, background: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """A row for each row of `table`, each walk and each step, but for the two ends."""
        both = pd.concat([background, table], ignore_index=True)
        own_rows = len(background) + np.arange(len(table))[:, None, None]
        steps = np.arange(1, table.shape[1])
        columns = {}
        for at, name in enumerate(table):
            has_changed = self.turns[:, at, None] < steps
            sources = np.where(has_changed, own_rows, self.origins[:, None])
            columns[name] = both[name].array.take(sources.ravel())
        return pd.DataFrame(columns)
