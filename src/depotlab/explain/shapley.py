"""SHAP values of any function of a table, by sampled permutations. They add up exactly."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO, TIED, loading_pct
from depotlab.core.progress import Progress, silent
from depotlab.learning.encoding import QUANTILE_LEVELS, Encoder, NumberInput

ROWS_AT_ONCE = 30_000
# A short table can afford more orders, up to about this many evaluations in all.
SPARE_ROWS, MAX_ROUNDS = 1_800, 8


def typical_recipes(encoder: Encoder, count: int, seed: int) -> pd.DataFrame:
    """Made-up recipes that span the training data's inputs."""
    rng, levels, columns = np.random.default_rng(seed), (np.arange(count) + 0.5) / count, {}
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
    starts, width, rng = function(background), table.shape[1], np.random.default_rng(seed)
    rounds = int(np.clip(SPARE_ROWS // max(2 * len(background) * table.size, 1), 1, MAX_ROUNDS))
    forward = rng.random((rounds * len(background), width)).argsort(axis=1)
    turns, origin = np.vstack([forward, width - 1 - forward]), np.tile(np.arange(len(background)), 2 * rounds)
    # (walk, step, column): whether the column has changed. The first and last steps are known already.
    changed = turns[:, None] < np.arange(1, width)[:, None]
    both = pd.concat([background, table], ignore_index=True)
    values = np.zeros((len(table), width, starts.shape[1]))
    step = max(1, ROWS_AT_ONCE // max(changed[..., 0].size, 1)) if width else len(table) + 1
    for first in range(0, len(table) if width else 0, step):
        progress("Explaining", first, len(table))
        rows = np.arange(first, min(first + step, len(table)))
        source = np.where(changed, len(background) + rows[:, None, None, None], origin[:, None, None])
        path = np.empty((len(rows), len(turns), width + 1, starts.shape[1]))
        path[:, :, 0], path[:, :, -1] = starts[origin], function(table.iloc[rows])[:, None]
        if width > 1:
            mixed = {name: both[name].to_numpy()[source[..., at].ravel()] for at, name in enumerate(table)}
            path[:, :, 1:-1] = function(pd.DataFrame(mixed)).reshape(len(rows), len(turns), width - 1, -1)
        values[rows] = np.take_along_axis(np.diff(path, axis=2), turns[None, ..., None], axis=2).mean(axis=1)
    return values, starts.astype(float).mean(axis=0)
