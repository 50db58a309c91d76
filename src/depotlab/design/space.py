"""A design space in the sense of ICH Q8: the chance of passing, mapped over two settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, in_chunks
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.files import PathLike
from depotlab.core.formulations import POLYMER_FIGURES, label_of
from depotlab.core.result import Result, Summary, cell_text, chance_text
from depotlab.design.brief import Brief
from depotlab.design.draws import TargetDraws
from depotlab.design.programme import Programme
from depotlab.design.search import sampled_recipes, shortlist
from depotlab.design.settings import Dial, Setting
from depotlab.design.verdicts import judge_batches
from depotlab.experiment import Data
from depotlab.experiment.observations import row_named
from depotlab.model.protocols import CurveModel

DIAL_STEPS = 31
MAX_OPTIONS = 60
RECIPES_AT_ONCE = 50
MAP_DRAWS = 1_000


@dataclass(frozen=True, eq=False)
class Axis:
    """The values of one setting that are tried, in order."""

    name: str
    options: pd.DataFrame
    """A row for each value, with every column that it sets."""
    chosen: int
    """The row of the chosen recipe."""
    is_dial: bool

    @classmethod
    def of(cls, setting: Setting, recipe: pd.DataFrame) -> "Axis":
        """A dial's steps include the chosen recipe's own value."""
        if isinstance(setting, Dial):
            own = recipe[setting.name].iloc[0]
            values = np.union1d(setting.columns_at(np.linspace(0, 1, DIAL_STEPS))[setting.name], [own])
            return cls(setting.name, pd.DataFrame({setting.name: values}), int(np.searchsorted(values, own)), True)
        if len(setting.options) > MAX_OPTIONS:
            raise InputError(f"vary.{setting.name} has more than {MAX_OPTIONS} values, the limit for a design space.")
        chosen = int(setting.positions_of(recipe)[0] * len(setting.options))
        return cls(setting.name, setting.options.reset_index(drop=True), chosen, False)

    @property
    def values(self) -> list[Any]:
        """As they are shown."""
        return list(self.options[self.name].tolist())


@dataclass(frozen=True, eq=False, repr=False)
class DesignSpace(Result):
    """The chance of passing over two settings, with the others as in one chosen recipe."""

    axes: tuple[Axis, Axis]
    chances: Floats
    """(first axis, second axis). NaN where the brief does not allow the recipe."""
    level: float
    recipe: pd.DataFrame
    recipe_name: str
    ranges: pd.DataFrame
    """setting, value, lower, upper, and together: whether it is one of the two that may move at once."""
    batches: pd.DataFrame
    """formulation, advice and the two settings, of the laboratory's batches that state them."""
    notes: tuple[str, ...]
    choices: Mapping[str, list[Any]]
    """Each setting's values, in the order that the ranges follow."""

    @property
    def chosen_chance(self) -> float:
        """Of the chosen recipe itself."""
        return float(self.chances[self.axes[0].chosen, self.axes[1].chosen])

    def to_frame(self) -> pd.DataFrame:
        """The two settings, and pass_probability."""
        grid = pd.DataFrame(product(*(axis.values for axis in self.axes)), columns=[axis.name for axis in self.axes])
        return grid.assign(pass_probability=self.chances.ravel()).dropna().reset_index(drop=True)

    def facts(self) -> Mapping[str, object]:
        return {"level": self.level, "recipe": self.recipe, "ranges": self.ranges, "batches": self.batches}

    def summary(self) -> Summary:
        lead = f"The chance that {self.recipe_name} passes is {chance_text(self.chosen_chance)}."
        ranges = self.ranges
        texts = [self._span_text(*row) for row in ranges[["setting", "lower", "upper"]].to_numpy()]
        table = pd.DataFrame({"Setting": ranges["setting"].map(label_of), "Chosen": ranges["value"].map(cell_text)})
        if self.chosen_chance >= self.level:
            spans = [f"{name} is {text}" for name, text in zip(table["Setting"][:2], texts, strict=False)]
            lead += f" It stays at {self.level:.0%} or more while {spans[0]} and {spans[1]}."
            table["Range"] = texts
            table["Holds"] = np.where(ranges["together"], "with both mapped settings moved", "moved on its own")
        else:
            best = chance_text(float(np.nanmax(self.chances)))
            lead += f" That is under {self.level:.0%}, so there is no range around it; the best on this map is {best}."
            lead += " More batches near the best region would reduce the uncertainty."
        return Summary("Design space", lead, {"Around the chosen recipe": table}, self.notes)

    def _span_text(self, setting: str, low: Any, high: Any) -> str:
        if low == high:
            return f"only {cell_text(low)}"
        if isinstance(low, str):
            names = self.choices[setting]
            return " or ".join(names[names.index(low) : names.index(high) + 1])
        return f"{cell_text(low)} to {cell_text(high)}"


def design_space(
    brief: Brief | Mapping[str, Any] | PathLike,
    formulations: Data | None,
    measured: Data | None,
    axes: Sequence[str],
    model: CurveModel | PathLike | None = None,
    *,
    around: str | None = None,
    level: float = 0.8,
    seed: int = 0,
) -> DesignSpace:
    """Map the chance of passing over two of a brief's settings.

    Args:
        brief: The target, any goals, and what may vary.
        formulations: The recipes of the laboratory's batches.
        measured: Their release.
        axes: Two settings under `[vary]`.
        model: A model or its file; by default the shipped one.
        around: The batch whose recipe gives the other settings; by default the likeliest recipe in the brief.
        level: The chance that must hold throughout a range.
        seed: Fixes the draws.

    Returns:
        The map, and the ranges around the chosen recipe within which the chance stays at the level or above.

    Example:
        >>> import depotlab
        >>> tables = "examples/simulated_round3_recipes.csv", "examples/simulated_round3_release.csv"
        >>> space = depotlab.design_space("examples/programme.toml", *tables, ["stir_rpm", "polymer_conc_pct"])
        >>> space.to_frame().columns.tolist()
        ['stir_rpm', 'polymer_conc_pct', 'pass_probability']
        >>> space.chosen_chance > 0.5
        True
    """
    if not 0 < level < 1:
        raise InputError(f"level is {level:g}, expected a chance between 0 and 1, such as 0.8.")
    programme = Programme.of(brief, formulations, measured, model)
    settings = _mapped_first(programme, axes)
    recipe = _chosen_recipe(programme, around, axes, seed)
    # What the batch leaves unstated has no value to range around.
    settings = [setting for setting in settings if recipe[setting.name].notna().all()]
    first, second, *others = (Axis.of(setting, recipe) for setting in settings)

    blocks = [_varied(recipe, first, second), *(_varied(recipe, axis) for axis in others)]
    recipes = programme.candidates.balanced(pd.concat(blocks, ignore_index=True))
    chances = _chances(programme, recipes, seed + 1)
    chances[~programme.candidates.is_allowed(recipes)] = np.nan
    mapped, *lines = np.split(chances, np.cumsum([len(block) for block in blocks])[:-1])
    mapped = mapped.reshape(len(first.options), len(second.options))

    box = largest_box(mapped >= level, first.chosen, second.chosen)
    spans = [(first, box and box[0]), (second, box and box[1])]
    for axis, line in zip(others, lines, strict=True):
        alone = largest_box(line[:, None] >= level, axis.chosen, 0)
        spans.append((axis, alone and alone[0]))
    ranges = pd.DataFrame([_range_row(axis, span, axis in (first, second)) for axis, span in spans], dtype=object)

    marked = programme.batches.reindex(columns=["formulation", first.name, second.name])
    marked = marked.assign(advice=judge_batches(programme, seed)["advice"].to_numpy()).dropna()
    notes = (
        "The map holds the other settings at the chosen recipe's, and a batch's mark shows only these two of its own.",
        "Ranges that were found one at a time need not hold together: confirm the corners with batches.",
        *programme.observations.notes,
        *programme.candidates.notes,
    )
    name = f"the recipe of {around}" if around else "the likeliest recipe"
    choices = {axis.name: axis.values for axis in (first, second, *others)}
    return DesignSpace((first, second), mapped, level, recipe, name, ranges, marked, notes, choices)


def _mapped_first(programme: Programme, axes: Sequence[str]) -> list[Setting]:
    by_name = {setting.name: setting for setting in programme.candidates.settings}
    if isinstance(axes, str) or len(axes) != 2 or axes[0] == axes[1]:
        raise InputError("A design space needs two different settings as its axes, such as stir_rpm,polymer_conc_pct.")
    for name in axes:
        if name in programme.candidates.fixed:
            value = cell_text(programme.candidates.fixed[name])
            raise InputError(f"{name} is constant at {value}. To map it, give it a range or a list under [vary].")
        if name not in by_name:
            raise unknown_choice("An axis", name, by_name)
    return [by_name[name] for name in dict.fromkeys([*axes, *by_name])]


def _chosen_recipe(programme: Programme, around: str | None, axes: Sequence[str], seed: int) -> pd.DataFrame:
    candidates = programme.candidates
    if around is not None:
        batch = programme.batches.iloc[[row_named(programme.batches, around)]]
        return (
            candidates.repeats_of(batch)[0]
            if {"polymer", *POLYMER_FIGURES}.isdisjoint(axes)
            else candidates.nearest_to(batch)
        )
    found = shortlist(programme, sampled_recipes(programme, seed)[0], seed)
    # The most promising come first, and so win where all chances are 0.
    recipes = found.best(len(found.recipes)).recipes
    return recipes.iloc[[int(_chances(programme, recipes, seed).argmax())]].reset_index(drop=True)


def _chances(programme: Programme, recipes: pd.DataFrame, seed: int) -> Floats:
    """All recipes take the same random numbers, so that the map is smooth."""
    spread = programme.spread_of(recipes)
    parts = (spread.take(rows) for rows in in_chunks(np.arange(len(recipes)), RECIPES_AT_ONCE))
    return np.concatenate(
        [TargetDraws.of(programme.target, part, MAP_DRAWS, seed, same_scatter=True).chances for part in parts]
    )


def _varied(recipe: pd.DataFrame, *axes: Axis) -> pd.DataFrame:
    """The recipe at every combination of the axes' values, the last changing fastest."""
    combinations = np.array(list(product(*(range(len(axis.options)) for axis in axes))))
    varied = recipe.iloc[[0] * len(combinations)].reset_index(drop=True)
    for axis, rows in zip(axes, combinations.T, strict=True):
        varied = varied.assign(**{str(name): values.to_numpy()[rows] for name, values in axis.options.items()})
    return varied


def largest_box(holds: Bools, row: int, column: int) -> tuple[range, range] | None:
    """The rows and columns of the largest rectangle around a cell in which all holds; None if the cell does not."""
    boxes = []
    for top, bottom in product(range(row + 1), range(row + 1, len(holds) + 1)):
        failing = np.flatnonzero(~holds[top:bottom].all(axis=0))
        if column not in failing:
            left = failing[failing < column].max(initial=-1) + 1
            right = failing[failing > column].min(initial=holds.shape[1])
            boxes.append((range(top, bottom), range(left, right)))
    return max(boxes, key=lambda box: len(box[0]) * len(box[1]), default=None)


def _range_row(axis: Axis, span: range | None, together: bool) -> dict[str, Any]:
    values = axis.values
    lower, upper = (values[span[0]], values[span[-1]]) if span else (None, None)
    return {"setting": axis.name, "value": values[axis.chosen], "lower": lower, "upper": upper, "together": together}
