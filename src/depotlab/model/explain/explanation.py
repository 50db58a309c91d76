"""Each input's share in a prediction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from depotlab.core.arrays import Floats, Ints
from depotlab.core.curves import Curve
from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.formulations import DESCRIPTORS, label_of
from depotlab.core.learning.encoding import Encoder
from depotlab.core.mass_balance import LOADING
from depotlab.core.progress import Progress, silent
from depotlab.core.result import Result, Summary, cell_text
from depotlab.core.spread import MIDDLE, quantiles_of
from depotlab.experiment import Data, experiment_of
from depotlab.experiment.drugs import with_mass_for
from depotlab.experiment.observations import Observations, row_named
from depotlab.model.default.model import Model
from depotlab.model.default.physics import FACTORS
from depotlab.model.explain.confounding import confounded_sets, confounding_note, contrasts_of
from depotlab.model.explain.neighbours import nearest_batches
from depotlab.model.explain.shapley import adding_up_to, shapley_values, typical_recipes
from depotlab.model.kinds import curve_model, model_for, published_curves
from depotlab.model.protocols import CurveModel, TableModel

BACKGROUND_ROWS = 16
# The error from so few draws is below that from sampling the orders in which inputs change.
WALK_DRAWS = 40
MAX_VALUES = 5_000_000
MAX_STEPS = 5_000_000
MEASUREMENTS = "measurements"
ASSOCIATIONS = "These are associations in the training data, not causes."
VISIBLE_PCT = 0.05
DETAILED_ROWS = 3
SHOWN_OUTPUTS = 6
MIN_CORRELATED_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """`base_pct` plus a formulation's SHAP values is its prediction."""

    names: tuple[str, ...]
    inputs: pd.DataFrame
    """One column for each feature."""
    axis: str
    """What the outputs are: time_days, time_share or output."""
    outputs: NDArray[Any]
    shap_pct: Floats
    """(formulation, feature, output)"""
    base_pct: Floats
    nearest: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    confounded: Sequence[Sequence[str]] = ()
    """Sets of inputs that the batches behind the model cannot tell apart."""

    def to_frame(self) -> pd.DataFrame:
        """formulation, time_days, feature, shap_pct, base_pct."""
        levels = {"formulation": self.names, self.axis: self.outputs, "feature": self.inputs.columns}
        frame = pd.MultiIndex.from_product([*map(list, levels.values())], names=list(levels)).to_frame(index=False)
        base = np.broadcast_to(self.base_pct, self.shap_pct.shape)
        return frame.assign(shap_pct=self.shap_pct.swapaxes(1, 2).ravel(), base_pct=base.swapaxes(1, 2).ravel())

    @property
    def output_labels(self) -> list[str]:
        """The outputs' names for people."""
        pattern = {"time_days": "Day {}", "time_share": "Time {}"}.get(self.axis, "{}")
        return [pattern.format(cell_text(output)) for output in self.outputs]

    def importance(self) -> pd.DataFrame:
        """The mean size of each feature's value (feature, output), largest first."""
        table = pd.DataFrame(np.abs(self.shap_pct).mean(axis=0), self.inputs.columns, self.output_labels)
        return table.iloc[np.argsort(-table.to_numpy().sum(axis=1), kind="stable")]

    def spearman(self) -> pd.DataFrame:
        """Rank correlations of the numeric inputs that vary; empty for a few formulations."""
        numbers = self.inputs.select_dtypes("number")
        return numbers.loc[:, (numbers.nunique() > 1) & (len(numbers) >= MIN_CORRELATED_ROWS)].corr("spearman")

    def _leader(self, output: int) -> str:
        """Inputs that cannot be told apart share one effect, so they are ranked together."""
        features = [str(name) for name in self.inputs]
        groups = [next((names for names in self.confounded if name in names), [name]) for name in features]
        sizes = [np.abs(self.shap_pct[:, np.isin(features, names), output].sum(axis=1)).mean() for names in groups]
        return " or ".join(map(label_of, groups[int(np.argmax(sizes))]))

    def facts(self) -> Mapping[str, object]:
        return {"nearest": self.nearest, "spearman": self.spearman().to_dict(), "confounded": self.confounded}

    def _lead(self, importance: pd.DataFrame) -> str:
        # Where nothing has a visible effect, as at time 0, the largest would be noise.
        moved = np.flatnonzero((importance >= VISIBLE_PCT).any().to_numpy())
        if not len(moved):
            return "No input moves the prediction."
        leaders = {self.output_labels[at]: self._leader(at) for at in moved[[0, -1]].tolist()}
        return " ".join(f"Largest effect for {label.lower()}: {leader}." for label, leader in leaders.items())

    def _steps_table(self, row: int, shown: Ints) -> pd.DataFrame:
        """From the typical recipe to one formulation's prediction, largest step first, for some outputs."""
        order = np.argsort(-np.abs(self.shap_pct[row]).sum(axis=1), kind="stable")
        predicted_pct = self.base_pct + self.shap_pct[row].sum(axis=0)
        lines_pct = np.vstack([self.base_pct, self.shap_pct[row, order], predicted_pct])
        table = pd.DataFrame(
            {
                "Input": ["Typical recipe", *map(label_of, self.inputs.columns[order]), "Prediction"],
                "Value": ["", *map(cell_text, self.inputs.iloc[row, order]), ""],
            }
        )
        # Adding 0 turns -0.0 into 0.0.
        return table.assign(**{self.output_labels[at]: lines_pct[:, at].round(1) + 0.0 for at in shown})

    def summary(self) -> Summary:
        shown = np.unique(np.linspace(0, len(self.outputs) - 1, SHOWN_OUTPUTS).round().astype(int))
        importance = self.importance()
        if len(self.names) <= DETAILED_ROWS:
            tables = {f"{name}, in points": self._steps_table(row, shown) for row, name in enumerate(self.names)}
        else:
            means = importance.iloc[:, shown].round(1).rename(index=label_of)
            tables = {"Mean effect, in points": means.reset_index(names="Input")}
        if self.nearest is not None and len(self.nearest):
            headers = ["Formulation", "Batch", "Study", "Distance (SD)", "Day 1 (%)", "t50 (days)"]
            tables["Nearest measured batches"] = self.nearest.set_axis(headers, axis=1).dropna(axis=1, how="all")
        return Summary(
            "What moves the prediction",
            self._lead(importance),
            tables,
            (ASSOCIATIONS, *map(confounding_note, self.confounded), *self.notes),
        )


def explain_prediction(
    formulations: Data,
    times_days: ArrayLike | None = None,
    measured: Data | None = None,
    model: CurveModel | TableModel | PathLike | None = None,
    *,
    only: str | None = None,
    with_published: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> Explanation:
    """Split each prediction into what each input adds to a typical recipe's curve (SHAP values).

    Args:
        formulations: A row for each batch, made or not.
        times_days: The days to explain; by default, round ones that span the curves.
        measured: Release of any of the batches. What it moves is a feature of its own, "measurements".
        model: A model or its file. By default the shipped one that suits the drugs.
        only: One formulation to explain; by default, all.
        with_published: Whether to look for near batches among the published ones too.
        seed: Fixes the typical recipes, and the orders in which inputs are changed.
        progress: Is called with a task's name, the steps done and the steps in all.

    Returns:
        Points of release for each formulation, input and time. With the base, they add up to the prediction.

    Example:
        >>> import depotlab
        >>> table = depotlab.explain_prediction("examples/recipes.csv", [14], only="RIS-05").to_frame()
        >>> bool(table.set_index("feature").shap_pct["lactide_pct"] < 0)  # 75:25 is slower than is typical.
        True
        >>> predicted = depotlab.predict("examples/recipes.csv", [14]).of(["RIS-05"]).to_frame().release_pct[0]
        >>> round(abs(table.base_pct[0] + table.shap_pct.sum() - predicted).item(), 2)
        0.0
    """
    observations = Observations.of(experiment_of(formulations, measured, are_running=True))
    is_measured = bool(observations.curves)
    everyone = observations.recipes
    chosen = model_for(model, everyone)
    everyone = with_mass_for(everyone, chosen.encoder.names)
    rows = np.arange(len(everyone)) if only is None else np.array([row_named(everyone, only)])
    recipes = everyone.iloc[rows].reset_index(drop=True)
    if isinstance(chosen, TableModel) and times_days is None and not is_measured:
        outputs = np.array(chosen.outputs)
        found = explain_function(chosen.outputs_pct, chosen.encoder, recipes, chosen.axis, outputs, seed, progress)
        return replace(found, confounded=_confounded(chosen, everyone, found))
    curves = curve_model(chosen)
    prediction = curves.predict_observed(observations, times_days)
    times = prediction.times_days
    explained = prediction.of(recipes["formulation"])
    rough = partial(_rough_release_pct, curves, times) if isinstance(curves, Model) else None
    found = explain_function(
        lambda table: curves.recipe_release_pct(table, times),
        curves.encoder,
        recipes,
        "time_days",
        times,
        seed,
        progress,
        rough,
    )
    if is_measured:
        moved = explained.spread.band(times)[1] - found.base_pct - found.shap_pct.sum(axis=1)
        values = np.concatenate([found.shap_pct, moved[:, None]], axis=1)
        found = replace(found, inputs=found.inputs.assign(**{MEASUREMENTS: np.nan}), shap_pct=values)
    batches, known = (
        _with_published(everyone, prediction.measured) if with_published else (everyone, prediction.measured)
    )
    made = everyone[everyone["formulation"].isin(prediction.measured)] if is_measured else everyone
    nearest = nearest_batches(curves.encoder, recipes, batches, known)
    return replace(found, nearest=nearest, notes=prediction.notes, confounded=_confounded(curves, made, found))


def _rough_release_pct(model: Model, times_days: Floats, recipes: pd.DataFrame) -> Floats:
    """As `recipe_release_pct`, from a few draws."""
    posterior = model.posterior(Observations.of_recipes(with_mass_for(recipes, model.encoder.names)))
    return quantiles_of(posterior.sample(WALK_DRAWS, times_days, same_scatter=True).swapaxes(1, 2))[..., MIDDLE]


def _confounded(model: CurveModel | TableModel, batches: pd.DataFrame, found: Explanation) -> list[list[str]]:
    """In the model's own training batches where it has them at hand, and otherwise in those that were given."""
    if isinstance(model, Model) and model.remembered is not None:
        batches = model.remembered.recipes
    # Loading follows from the ratio, and a drug's descriptors from the drug, in any table.
    names = [str(name) for name in found.inputs if name in batches and name not in (LOADING, *DESCRIPTORS[1:])]
    return confounded_sets(contrasts_of(batches, names)) if len(batches) >= MIN_CORRELATED_ROWS else []


def _with_published(recipes: pd.DataFrame, curves: Mapping[str, Curve]) -> tuple[pd.DataFrame, dict[str, Curve]]:
    published = published_curves()
    names = "published " + published.recipes["formulation"] + ", " + published.recipes["drug"]
    more = dict(zip(names, published.curves, strict=True))
    return pd.concat([recipes, published.recipes.assign(formulation=names)]), {**curves, **more}


def explain_function(
    function: Callable[[pd.DataFrame], Floats],
    encoder: Encoder,
    recipes: pd.DataFrame,
    axis: str,
    outputs: NDArray[Any],
    seed: int,
    progress: Progress,
    rough: Callable[[pd.DataFrame], Floats] | None = None,
) -> Explanation:
    """Explain any `function` from a table of the `encoder`'s inputs to (row, output), in percent.

    `rough` is a quicker function that is nearly the same, for the many recipes between the typical ones and these.
    """
    # The default model's physics acts on these even where its training curves did not vary in them.
    conditions = [name for name in (*FACTORS, "medium_ph") if name in recipes and name not in encoder.names]
    features = encoder.names + conditions
    most_by_steps = MAX_STEPS // (2 * BACKGROUND_ROWS * max(len(features), 1))
    most_by_values = MAX_VALUES // (len(outputs) * max(len(features), 1))
    most = min(most_by_steps, most_by_values)
    if len(recipes) > most:
        raise InputError(
            f"{len(recipes):,} formulations is past the limit for one explanation, which is {most:,} with "
            f"{len(features)} inputs at {len(outputs):,} times. Explain fewer formulations, or fewer times."
        )
    inputs = recipes.reindex(columns=features)
    background = typical_recipes(encoder, BACKGROUND_ROWS, seed).reindex(columns=features)
    values, base = shapley_values(rough or function, inputs, background, seed, progress)
    if rough:
        base = function(background).astype(float).mean(axis=0)
        values = adding_up_to(values, function(inputs) - base)
    kept = [at for at, name in enumerate(features) if name not in conditions or np.abs(values[:, at]).max() > 1e-3]
    return Explanation(tuple(recipes["formulation"]), inputs.iloc[:, kept], axis, outputs, values[:, kept], base)
