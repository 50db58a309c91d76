"""Fitted trees as plain arrays, so that they are stored without pickle and run without scikit-learn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.model_file import Arrays

# Rows times trees in one pass: small enough to stay in the processor's cache.
CHUNK = 50_000
STEPS_BETWEEN_CHECKS = 4


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees in one list. A leaf's children are itself."""

    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints
    """(node, 2): left, right."""
    value: Floats
    """(node, output): a regressor's targets, or a classifier's class shares."""

    @classmethod
    def from_trees(cls, estimators: Iterable[Any]) -> "Forest":
        """From fitted decision trees, such as a forest's `estimators_`."""
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees])
        is_leaf = children[:, :1] < 0
        children = np.where(is_leaf, np.arange(len(children))[:, None], children + roots.repeat(sizes)[:, None])
        value = np.concatenate([tree.value.reshape(tree.node_count, -1) for tree in trees])
        return cls(
            roots=roots.astype(np.int32),
            feature=np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            threshold=np.concatenate([tree.threshold for tree in trees]),
            children=children.astype(np.int32),
            value=np.where(is_leaf, value, 0),
        )

    @classmethod
    def joined(cls, forests: Sequence["Forest"]) -> "Forest":
        """The trees of several."""
        first_nodes = np.cumsum([0, *(len(forest.feature) for forest in forests[:-1])]).tolist()
        placed = list(zip(forests, first_nodes, strict=True))
        return cls(
            roots=np.concatenate([forest.roots + first for forest, first in placed]),
            feature=np.concatenate([forest.feature for forest in forests]),
            threshold=np.concatenate([forest.threshold for forest in forests]),
            children=np.concatenate([forest.children + first for forest, first in placed]),
            value=np.concatenate([forest.value for forest in forests]),
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Forest":
        """The reverse of `to_arrays`."""
        return cls(**arrays)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def with_stand_ins(self, stand_ins: Floats) -> "Forest":
        """A forest in which each tree takes its own values, (tree, input), for gaps. It reads `gaps_both_ways`."""
        tree_of_node = np.zeros(len(self.feature), np.intp)
        tree_of_node[self.roots] = np.arange(len(self.roots))
        is_waiting = self.children[:, 0] != np.arange(len(self.children))
        parents = self.roots
        while len(parents):
            is_waiting[parents] = False
            children = self.children.take(parents, axis=0).ravel()
            tree_of_node[children] = tree_of_node.take(parents).repeat(2)
            is_next = np.zeros_like(is_waiting)
            is_next[children] = True
            parents = np.flatnonzero(is_next & is_waiting)
        gap_goes_right = stand_ins[tree_of_node, self.feature] > self.threshold
        return replace(self, feature=self.feature + stand_ins.shape[1] * gap_goes_right)

    def leaves(self, inputs: Floats) -> Ints:
        """The leaf that each row reaches in each tree, (row, tree)."""
        rows = len(inputs)
        trees = len(self.roots)
        # scikit-learn compares single-precision inputs with its thresholds.
        values = np.ascontiguousarray(inputs, dtype=np.float32)
        # All rows pass one tree before the next, which keeps its nodes in the processor's cache.
        row_starts = np.tile(np.arange(rows), trees) * inputs.shape[1]
        found = self._branches.walk(self.roots.repeat(rows), values, row_starts)
        return np.ascontiguousarray(found.reshape(trees, rows).T, self.roots.dtype)

    def predict(self, inputs: Floats) -> Floats:
        """The mean over trees, (row, output)."""
        step = max(1, CHUNK // len(self.roots))
        parts = [self.value[self.leaves(inputs[at : at + step])].mean(axis=1) for at in range(0, len(inputs), step)]
        return np.concatenate(parts) if parts else self.value[:0]

    @cached_property
    def _branches(self) -> "_Branches":
        # Rounded down, a threshold parts single-precision values just as it did.
        threshold = self.threshold.astype(np.float32)
        threshold = np.where(threshold > self.threshold, np.nextafter(threshold, np.float32(-np.inf)), threshold)
        return _Branches(
            feature=self.feature.astype(np.intp).repeat(2),
            threshold=threshold.repeat(2),
            child=2 * self.children.astype(np.intp).ravel(),
            is_inner=(self.children[:, 0] != np.arange(len(self.children))).repeat(2),
            balanced_depth=int(np.log2(len(self.children) / len(self.roots))),
        )


def gaps_both_ways(inputs: Floats) -> Floats:
    """The inputs twice: with their gaps below every threshold, and then above. Each node reads the one it needs."""
    is_gap = np.isnan(inputs)
    return np.hstack([np.where(is_gap, -np.inf, inputs), np.where(is_gap, np.inf, inputs)])


@dataclass(frozen=True, eq=False)
class _Branches:
    """A forest laid out for walking. Node n has its left branch at 2n and its right one at 2n + 1."""

    feature: Ints
    threshold: Floats
    child: Ints
    """The left branch of the node that each branch leads to."""
    is_inner: Bools
    balanced_depth: int
    """Few paths are shorter, so none is checked for its end before."""

    def walk(self, roots: Ints, values: Floats, row_starts: Ints) -> Ints:
        """The leaf below each root, for the row that begins at that place in the flattened `values`."""
        branch: Ints = 2 * roots.astype(np.intp)
        found = np.empty_like(branch)
        walking = np.arange(len(branch))
        steps = self.balanced_depth + 1
        # A path visits no node twice, which also ends the walk in a damaged file.
        for _ in range(len(self.child)):
            for _ in range(steps):
                places = self.feature.take(branch)
                places += row_starts
                branch += values.take(places) > self.threshold.take(branch)
                branch = self.child.take(branch)
            found[walking] = branch
            unfinished = np.flatnonzero(self.is_inner.take(branch))
            if not len(unfinished):
                break
            walking = walking.take(unfinished)
            branch = branch.take(unfinished)
            row_starts = row_starts.take(unfinished)
            steps = STEPS_BETWEEN_CHECKS
        return found // 2
