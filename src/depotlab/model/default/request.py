"""What `predict` was given, as one table with a row for every recipe and every measured curve."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from depotlab.core.curves import Curve
from depotlab.core.formulations import CONDITIONS, TOLERANCES, USUAL_CONDITIONS
from depotlab.experiment.inputs import agreed_values, with_conditions

TEST_SEPARATOR = " / "
"""The reader names a batch that was tested twice "F1 / 37" and "F1 / 45"."""


@dataclass(frozen=True, eq=False)
class Request:
    """The recipes that were asked for come first. Rows after them only teach."""

    table: pd.DataFrame
    asked: int
    curves: Mapping[str, Curve]
    recipeless: tuple[str, ...]
    """Curves that have no recipe. They share the others' study, and their test unless they state their own."""

    @classmethod
    def of(cls, recipes: pd.DataFrame, curves: Mapping[str, Curve]) -> "Request":
        """For a formulations table that is already read."""
        if not curves:
            return cls(recipes, len(recipes), {}, ())
        curves = dict(curves)
        row_of = {name: row for row, name in enumerate(recipes["formulation"].tolist())}
        other_tests: list[pd.DataFrame] = []
        recipeless: list[str] = []
        for name in sorted(curves.keys() - row_of.keys()):
            batch = name.rpartition(TEST_SEPARATOR)[0]
            if batch not in row_of or not curves[name].conditions:
                recipeless.append(name)
                continue
            recipe = recipes.iloc[[row_of[batch]]]
            if batch not in curves and _is_recipes_test(curves[name], recipe):
                curves[batch] = replace(curves.pop(name), name=batch)
            else:
                other_tests.append(recipe.assign(formulation=name, **curves[name].conditions))

        parts = [with_conditions(recipes, curves), *other_tests]
        if recipeless:
            rows = with_conditions(pd.DataFrame({"formulation": recipeless}), curves)
            shared = pd.DataFrame(agreed_values(parts[0], ["study", *CONDITIONS]), rows.index)
            parts.append(rows.combine_first(shared))
        table = pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]
        return cls(table, len(recipes), curves, tuple(recipeless))

    @cached_property
    def names(self) -> list[str]:
        """Of all the rows."""
        return list(self.table["formulation"].tolist())


def _is_recipes_test(curve: Curve, recipe: pd.DataFrame) -> bool:
    """A recipe that states no test is asked for in the usual one."""
    stated = USUAL_CONDITIONS | agreed_values(recipe, CONDITIONS)
    return all(abs(value - stated[name]) <= TOLERANCES[name] for name, value in curve.conditions.items())
