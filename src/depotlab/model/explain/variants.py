"""One recipe's curve as one input changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.files import PathLike
from depotlab.core.formulations import DEPENDENTS, QUANTITIES, label_of
from depotlab.core.learning.encoding import Encoder, NumberInput
from depotlab.core.mass_balance import LOADING, RATIO, TIED, drug_polymer_ratio, moved_together
from depotlab.core.prediction import Prediction
from depotlab.core.result import Result, Summary, cell_text
from depotlab.experiment import Data, Experiment, experiment_of
from depotlab.experiment.observations import Observations, row_named
from depotlab.model.default.physics import FACTORS
from depotlab.model.explain.explanation import ASSOCIATIONS
from depotlab.model.kinds import curve_model, model_for
from depotlab.model.protocols import CurveModel

MAX_VALUES = 50
USUAL_VALUES: dict[str, list[Any]] = {"end_cap": ["acid", "ester"], "temperature_c": [37, 37, 41, 45, 45]}
DESCRIBED_BY = {name: DEPENDENTS[name] for name in ("polymer", "drug")}
"""Names that can be varied, and the figures that come with them."""


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf(Result):
    """Variants of one recipe, and their curves."""

    formulation: str
    feature: str
    changes: pd.DataFrame
    """For each variant, the input and those that moved with it."""
    prediction: Prediction

    def to_frame(self) -> pd.DataFrame:
        """The changed inputs, then time_days, release_pct, lower_pct and upper_pct."""
        inputs = self.changes.iloc[np.arange(len(self.changes)).repeat(len(self.prediction.times_days))]
        return pd.concat([inputs.reset_index(drop=True), self.prediction.to_frame().iloc[:, 1:]], axis=1)

    def summary(self) -> Summary:
        changes = self.changes.rename(columns=label_of)
        curves = self.prediction.release_tables()
        tables = {caption: pd.concat([changes, table.iloc[:, 1:]], axis=1) for caption, table in curves.items()}
        notes = [ASSOCIATIONS]
        if self.feature in TIED and self.changes.shape[1] > 1:
            notes.append("Loading, ratio and encapsulation move together, by mass balance.")
        label = label_of(self.feature)
        title = f"{self.formulation} with another {label[0].lower()}{label[1:]}"
        lead = "Each figure is the middle estimate, with its 90% interval in brackets."
        return Summary(title, lead, tables, [*notes, *self.prediction.notes])


def what_if(
    formulations: Data,
    feature: str,
    values: Sequence[float | str] | None = None,
    times_days: ArrayLike | None = None,
    measured: Data | None = None,
    model: CurveModel | PathLike | None = None,
    *,
    only: str | None = None,
) -> WhatIf:
    """Predict one recipe's curve as one of its inputs changes.

    Args:
        formulations: A row for each batch, made or not.
        feature: The column to vary. Loading, ratio and encapsulation move together, by mass balance.
        values: What to try, in that column's unit; by default, its usual range.
        times_days: The days to report; by default, round ones that span the curves.
        measured: Release of any of the batches, to learn from.
        model: A model or its file. By default the shipped one that suits the drugs.
        only: The formulation to vary; by default, the first.

    Returns:
        A curve with a 90% band for each value.

    Example:
        >>> import depotlab
        >>> table = depotlab.what_if("examples/recipes.csv", "lactide_pct", [50, 65, 85], [14]).to_frame()
        >>> table.lactide_pct.tolist(), table.release_pct.is_monotonic_decreasing  # More lactide is slower.
        ([50.0, 65.0, 85.0], True)
    """
    experiment = experiment_of(formulations, measured, are_running=True)
    observations = Observations.of(experiment)
    recipes = observations.recipes
    chosen = curve_model(model_for(model, recipes))
    recipe = recipes.iloc[[0 if only is None else row_named(recipes, only)]]
    sources = experiment.only(recipe["formulation"].tolist()).figures.sources
    known = _variable_inputs(chosen, observations, sources)
    if feature not in known:
        raise unknown_choice("The input to vary", feature, known)
    followers = _followers(feature, sources)
    tied = [name for name in TIED if feature in TIED and name != feature and name in known]
    tried = _values_to_try(feature, values, _describing(feature, chosen.encoder, recipes))
    variants = _variants(_with_tied(recipe) if tied else recipe, feature, tried, followers)
    if tied and feature == LOADING and variants[RATIO].hasnans:
        raise InputError(
            f"loading_pct is {variants[LOADING][variants[RATIO].isna()].iloc[0]:g}, which no drug-to-polymer ratio "
            "gives at this recipe's encapsulation."
        )

    prediction = chosen.predict_observed(observations.asking(variants), times_days).of(variants["formulation"])
    moved = dict.fromkeys([*tied, *followers])
    shown = [name for name in moved if name in known and name in variants and variants[name].count()]
    changes = variants[[feature, *shown]].reset_index(drop=True)
    return WhatIf(cell_text(recipe["formulation"].iloc[0]), feature, changes, prediction)


def _variable_inputs(model: CurveModel, observations: Observations, sources: Mapping[str, Sequence[str]]) -> list[str]:
    """Those that can move the model's curve. `sources` are those of the recipe's derived figures."""
    names = list(model.encoder.names)
    names += [name for name, figures in DESCRIBED_BY.items() if set(figures) & set(model.encoder.names)]
    names += [name for figure in model.encoder.names for name in sources.get(figure, ())]
    if model.kind == "default":
        names += FACTORS
        if observations.curves:
            names += observations.inputs
    return list(dict.fromkeys(names))


def _followers(feature: str, sources: Mapping[str, Sequence[str]]) -> list[str]:
    """The figures that are worked out again for each value. A name brings its own, whatever was given."""
    if feature in DESCRIBED_BY:
        return list(DESCRIBED_BY[feature])
    derived = [figure for figure, keys in sources.items() if feature in keys and feature not in TIED]
    return [*derived, LOADING] if RATIO in derived else derived


def _variants(recipe: pd.DataFrame, feature: str, values: Sequence[Any], followers: list[str]) -> pd.DataFrame:
    """A row for each value."""
    variants = moved_together(recipe, recipe.iloc[[0] * len(values)].assign(**{feature: values}), feature)
    variants["formulation"] = [f"{feature} = {value}".removesuffix(".0") for value in values]
    if followers:
        return Experiment.of(variants.drop(columns=followers, errors="ignore")).recipes
    return variants


def _with_tied(recipe: pd.DataFrame) -> pd.DataFrame:
    """With both a ratio and a loading column, so that a change in one reaches the other."""
    ratio, loading, encapsulation = recipe.reindex(columns=TIED).to_numpy(float, na_value=np.nan).T
    implied = drug_polymer_ratio(loading, np.nan_to_num(encapsulation, nan=100))
    return recipe.assign(drug_polymer_ratio=np.where(np.isnan(ratio), implied, ratio), loading_pct=loading)


def _describing(feature: str, encoder: Encoder, recipes: pd.DataFrame) -> Encoder:
    """Whatever shows the input's usual values: the model's training table, the physics, or the user's own rows."""
    if feature in encoder.names or feature in DESCRIBED_BY:
        return encoder
    usual = pd.DataFrame({feature: USUAL_VALUES.get(feature, [])})
    return Encoder.fit(usual if len(usual) else recipes.reindex(columns=[feature]))


def _values_to_try(feature: str, values: Sequence[float | str] | None, encoder: Encoder) -> list[Any]:
    item = next((item for item in encoder.inputs if item.name == feature), None)
    if isinstance(item, NumberInput):
        given = pd.Series([float(f"{value:.2g}") for value in item.deciles[1::2]] if values is None else values)
        numbers = pd.to_numeric(given, errors="coerce").astype(float)
        quantity = QUANTITIES.get(feature)
        fit = numbers.between(quantity.low, quantity.high) if quantity else np.isfinite(numbers)
        if not fit.all():
            limits = f" from {quantity.low:g} to {quantity.high:g} {quantity.unit}".rstrip() if quantity else ""
            raise InputError(f'A value to try for {feature} is "{given[~fit].iloc[0]}", expected a number{limits}.')
        tried: list[Any] = np.unique(numbers).tolist()
    else:
        tried = list(dict.fromkeys(values if values is not None else item.levels if item else ()))
    if not 0 < len(tried) <= MAX_VALUES:
        raise InputError(f"There are {len(tried)} values to try for {feature}, expected 1 to {MAX_VALUES} in --values.")
    return tried
