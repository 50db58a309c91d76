"""Extremely randomised trees (Geurts, Ernst and Wehenkel, Machine Learning 63:3, 2006).

The rules are those of scikit-learn's `ExtraTreeRegressor`. All trees grow together, a level at a time, in NumPy: the
default model trains dozens of small forests, and scikit-learn takes longer to import than they take to grow.
"""

from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.learning.forest import Forest

# Trees times rows in one pass: small enough to stay in the processor's cache.
MAX_MEMBERS_AT_ONCE = 15_000
# As in scikit-learn, values this close count as one.
LEAST_RANGE = 1e-7
# Splits this close to the best are tied, and the first is kept, so that rounding does not choose among them.
TIED_SHARE = 1e-4


@dataclass(frozen=True)
class Rules:
    """How a tree is grown."""

    inputs_tried: int
    """At each node, this many inputs get one random threshold each, and the best is kept."""
    min_leaf_rows: int


@dataclass(frozen=True, eq=False)
class _Level:
    """The nodes that are still to be split, with their rows side by side, node after node."""

    nodes: Ints
    sizes: Ints
    members: Ints
    """For each row of each node, tree * rows + row."""

    @property
    def starts(self) -> Ints:
        return np.asarray(self.sizes.cumsum() - self.sizes)


@dataclass(frozen=True, eq=False)
class _Draws:
    """The random choices for some nodes."""

    input_order: Ints
    """(input, node)"""
    threshold_shares: Floats
    """(try, node): of the way from an input's lowest value in the node to its highest."""

    def take(self, nodes: Ints) -> "_Draws":
        return _Draws(self.input_order.take(nodes, axis=1), self.threshold_shares.take(nodes, axis=1))


@dataclass(frozen=True, eq=False)
class _Splits:
    """The best for each node of a level."""

    is_found: Bools
    feature: Ints
    threshold: Floats
    goes_right: Bools
    """For each member."""


def grow_extra_trees(
    inputs: Floats, stand_ins: Floats, targets: Floats, weights: Floats, rules: Rules, rng: np.random.Generator
) -> Forest:
    """A forest that says only which leaf a row reaches.

    Args:
        inputs: (row, input), NaN where missing.
        stand_ins: (tree, input): what each tree takes for a missing input.
        targets: (row, output). A split is the better, the more it lowers their squared error.
        weights: Of the rows, above 0.
        rules: How far the trees grow.
        rng: Draws the inputs and the thresholds.
    """
    # Centred, so that single precision is enough. The last line holds the weights themselves.
    centred = targets - np.average(targets, axis=0, weights=weights)
    weighted = np.vstack([centred.T * weights, weights]).astype(np.float32)
    trees_at_once = max(MAX_MEMBERS_AT_ONCE // len(inputs), 1)
    forests = []
    for first in range(0, len(stand_ins), trees_at_once):
        filled = np.where(np.isnan(inputs), stand_ins[first : first + trees_at_once, None], inputs)
        forests.append(_grow(filled.astype(np.float32), weighted, rules, rng))
    return Forest.joined(forests)


def _grow(inputs: Floats, weighted: Floats, rules: Rules, rng: np.random.Generator) -> Forest:
    """A tree for each table of `inputs`, (tree, row, input)."""
    trees, rows, width = inputs.shape
    columns = np.ascontiguousarray(inputs.reshape(-1, width).T)
    most_nodes = 2 * trees * rows
    feature = np.zeros(most_nodes, np.int32)
    threshold = np.zeros(most_nodes)
    children = np.arange(most_nodes, dtype=np.int32).repeat(2).reshape(-1, 2)

    pool_size = trees * rows
    pool = _Draws(
        input_order=rng.random((width, pool_size), np.float32).argsort(axis=0),
        threshold_shares=rng.random((rules.inputs_tried, pool_size), np.float32),
    )
    level_rng = rng.spawn(1)[0]

    node_count = trees
    level = _Level(np.arange(trees), np.full(trees, rows), np.arange(trees * rows))
    while len(level.nodes):
        # A node's draws go by its first row, so a split that another processor rounds otherwise changes no other.
        draws = pool.take((level.members[level.starts] + level_rng.integers(pool_size)) % pool_size)
        splits = _best_splits(level, columns, weighted.take(level.members % rows, axis=1), rules, draws)
        parents = level.nodes[splits.is_found]
        new_nodes = node_count + np.arange(2 * len(parents))
        node_count += len(new_nodes)
        feature[parents] = splits.feature[splits.is_found]
        threshold[parents] = splits.threshold[splits.is_found]
        children[parents] = new_nodes.reshape(-1, 2)
        level = _next_level(level, splits, new_nodes, rules)
    used = slice(node_count)
    roots = np.arange(trees, dtype=np.int32)
    return Forest(roots, feature[used], threshold[used], children[used], np.empty((node_count, 0)))


def _best_splits(level: _Level, columns: Floats, weighted: Floats, rules: Rules, draws: _Draws) -> _Splits:
    """`columns` are (input, tree * row), and `weighted` is (output and weight, member)."""
    starts = level.starts
    tried = _inputs_to_try(level, columns, draws.input_order, rules)
    values = _values_of(level, columns, tried)
    lowest = np.minimum.reduceat(values, starts, axis=1)
    highest = np.maximum.reduceat(values, starts, axis=1)
    thresholds = lowest + draws.threshold_shares * (highest - lowest)
    thresholds = np.where(thresholds < highest, thresholds, lowest)
    goes_right = values > thresholds.repeat(level.sizes, axis=1)

    rows_right = np.add.reduceat(goes_right, starts, axis=1, dtype=np.intp)
    is_allowed = np.minimum(rows_right, level.sizes - rows_right) >= rules.min_leaf_rows
    is_allowed &= highest > lowest + LEAST_RANGE
    gains = np.where(is_allowed, _gains(level, goes_right, weighted), -1)

    best = (gains >= (1 - TIED_SHARE) * gains.max(axis=0)).argmax(axis=0)
    nodes = np.arange(len(best))
    return _Splits(
        is_found=np.asarray(is_allowed.any(axis=0)),
        feature=tried[best, nodes],
        threshold=thresholds[best, nodes],
        goes_right=goes_right[best.repeat(level.sizes), np.arange(len(level.members))],
    )


def _inputs_to_try(level: _Level, columns: Floats, order: Ints, rules: Rules) -> Ints:
    """(try, node). Where none of those drawn varies in a node, the first is replaced by the next that does."""
    tried = order[: rules.inputs_tried].copy()
    is_stuck = ~_varies(level, columns, tried).any(axis=0)
    if is_stuck.any():
        stuck = _Level(level.nodes[is_stuck], level.sizes[is_stuck], level.members[is_stuck.repeat(level.sizes)])
        their_order = order[:, is_stuck]
        first_varying = _varies(stuck, columns, their_order).argmax(axis=0)
        tried[0, is_stuck] = their_order[first_varying, np.arange(len(stuck.nodes))]
    return tried


def _values_of(level: _Level, columns: Floats, inputs: Ints) -> Floats:
    """(try, member), for inputs (try, node)."""
    column_starts = (inputs * columns.shape[1]).repeat(level.sizes, axis=1)
    return np.asarray(columns.take(column_starts + level.members))


def _varies(level: _Level, columns: Floats, inputs: Ints) -> Bools:
    """(try, node), for inputs (try, node)."""
    values = _values_of(level, columns, inputs)
    differs = np.abs(values - values[:, level.starts].repeat(level.sizes, axis=1)) > LEAST_RANGE
    return np.asarray(np.logical_or.reduceat(differs, level.starts, axis=1))


def _gains(level: _Level, goes_right: Bools, weighted: Floats) -> Floats:
    """(try, node): the fall in weighted squared error."""
    starts = level.starts
    whole = np.add.reduceat(weighted, starts, axis=1)
    means = whole[:-1] / whole[-1]
    gains = np.empty((len(goes_right), len(starts)), np.float32)
    for at, is_right in enumerate(goes_right.astype(np.float32)):
        right = np.add.reduceat(weighted * is_right, starts, axis=1)
        right_weight = right[-1]
        excess = right[:-1] - means * right_weight
        both_weights = np.maximum(right_weight * (whole[-1] - right_weight), 1e-12)
        gains[at] = np.einsum("on,on->n", excess, excess) * whole[-1] / both_weights
    return gains


def _next_level(level: _Level, splits: _Splits, new_nodes: Ints, rules: Rules) -> _Level:
    """The children that are large enough to be split again: the left ones, and then the right ones."""
    is_split = splits.is_found.repeat(level.sizes)
    rows_right = np.add.reduceat(splits.goes_right, level.starts, dtype=np.intp)
    nodes = np.append(new_nodes[::2], new_nodes[1::2])
    sizes = np.append((level.sizes - rows_right)[splits.is_found], rows_right[splits.is_found])
    members = np.append(level.members[is_split & ~splits.goes_right], level.members[is_split & splits.goes_right])
    is_open = sizes >= 2 * rules.min_leaf_rows
    return _Level(nodes[is_open], sizes[is_open], members[is_open.repeat(sizes)])
