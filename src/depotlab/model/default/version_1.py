"""The training table inside a default model's file of format version 1.

Each leaf of its trees holds one training curve, as coefficients of a few shapes. The splits above all the leaves
that hold a curve enclose its recipe, in a box that 150 trees make very small.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.chemistry.grades import POLYMER_FAMILIES
from depotlab.core.arrays import Floats, Ints, never_falling
from depotlab.core.curves import Curve
from depotlab.core.learning.encoding import Encoder, NumberInput
from depotlab.core.learning.forest import Forest
from depotlab.core.model_file import ModelFile, part
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.default.recipes import Scope

STORED_GRID_DAYS = np.geomspace(0.01, 2000, 56)
FIRST_DAYS = 0.1
FINISHED_SHARE = 0.99


@dataclass(frozen=True, eq=False)
class _Boxes:
    """The lowest and highest value (row, matrix column) of each encoded input."""

    low: Floats
    high: Floats


def training_set_in(stored: ModelFile) -> TrainingSet:
    """The recipes and the curves, smoothed as they were stored."""
    arrays = part("prior", stored.arrays)
    forest = Forest.from_arrays(part("forest", arrays))
    encoder = Encoder.from_settings(stored.settings["encoder"])
    leaves = np.flatnonzero(forest.children[:, 0] == np.arange(len(forest.children)))
    curve_of_leaf = np.unique(forest.value[leaves].round(2), axis=0, return_inverse=True)[1].ravel()

    node_boxes = _node_boxes(forest, arrays["stand_ins"].shape[1])
    low = np.full((curve_of_leaf.max() + 1, node_boxes.low.shape[1]), -np.inf)
    high = -low
    np.maximum.at(low, curve_of_leaf, node_boxes.low[leaves])
    np.minimum.at(high, curve_of_leaf, node_boxes.high[leaves])

    # The first tree holds every curve once.
    in_first_tree = leaves < forest.roots[1]
    own_leaves = leaves[in_first_tree]
    own_curves = curve_of_leaf[in_first_tree]
    names = [f"stored {number + 1}" for number in range(len(own_leaves))]
    recipes = _recipes_in(_Boxes(low[own_curves], high[own_curves]), encoder).assign(formulation=names)
    for condition, (_, typical, _) in stored.settings["conditions"].items():
        if condition not in recipes:
            recipes[condition] = typical
    if stored.held_out["split"] != "formulation":
        recipes[stored.held_out["split"]] = [f"stored {group}" for group in arrays["leaf_study"][own_leaves]]

    lines_pct = never_falling((arrays["mean_pct"] + forest.value[own_leaves] @ arrays["shapes"]).clip(0, 100))
    return TrainingSet(recipes, tuple(map(_curve, names, lines_pct)))


def scope_of(stored: ModelFile, rebuilt: Scope) -> Scope:
    """Such a file says only whether its table had another polymer than PLGA, and not which."""
    return rebuilt if stored.settings["plga_only"] else replace(rebuilt, polymer_families=POLYMER_FAMILIES)


def _node_boxes(forest: Forest, width: int) -> _Boxes:
    low = np.full((len(forest.children), width), -np.inf, np.float32)
    high = -low
    nodes: Ints = forest.roots
    # Children come after their parent, which also ends the walk in a damaged file.
    while len(nodes := nodes[(forest.children[nodes] > nodes[:, None]).all(axis=1)]):
        left, right = forest.children[nodes].T
        for children in (left, right):
            low[children] = low[nodes]
            high[children] = high[nodes]
        high[left, forest.feature[nodes]] = forest.threshold[nodes]
        low[right, forest.feature[nodes]] = forest.threshold[nodes]
        nodes = np.unique([left, right])
    return _Boxes(low, high)


def _recipes_in(boxes: _Boxes, encoder: Encoder) -> pd.DataFrame:
    """An empty box means a missing input, for which each tree took another value."""
    columns: dict[str, object] = {}
    for position, item in enumerate(encoder.inputs):
        own = np.array(encoder.input_of_column) == position
        low, high = boxes.low[:, own], boxes.high[:, own]
        is_missing = (low > high).any(axis=1)
        if isinstance(item, NumberInput):
            # A box that is open on one side holds the extreme.
            middle = np.nan_to_num(low[:, 0], neginf=-1e3) / 2 + np.nan_to_num(high[:, 0], posinf=1e3) / 2
            lowest, highest = item.scaled(np.array([item.low, item.high]))
            columns[item.name] = np.where(is_missing, np.nan, item.unscaled(middle.clip(lowest, highest)))
        else:
            is_present = 1.0 * np.isfinite(low) - 1.0 * np.isfinite(high)
            columns[item.name] = np.where(is_missing, None, np.array(item.levels)[is_present.argmax(axis=1)])
    return pd.DataFrame(columns, index=range(len(boxes.low)))


def _curve(name: str, line_pct: Floats) -> Curve:
    end_days = STORED_GRID_DAYS[np.argmax(line_pct >= FINISHED_SHARE * line_pct[-1])]
    kept = (STORED_GRID_DAYS >= FIRST_DAYS) & (max(end_days, 1) >= STORED_GRID_DAYS)
    return Curve(name, STORED_GRID_DAYS[kept], line_pct[kept])
