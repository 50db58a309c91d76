"""Training and loading any kind of model by name."""

import warnings
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, overload

import pandas as pd

from depotlab.core.errors import InputError, ModelFileError, ReadingWarning, unknown_choice
from depotlab.core.files import PathLike
from depotlab.core.model_file import opened_model_file
from depotlab.core.progress import Progress, silent
from depotlab.core.result import listed
from depotlab.experiment import Data
from depotlab.experiment.drugs import PROTEIN_MW, masses_g_per_mol
from depotlab.experiment.statuses import Status
from depotlab.experiment.training_set import TrainingSet, read_training_set
from depotlab.model.default.model import Model
from depotlab.model.protocols import CurveModel, TableModel

MIN_FORMULATIONS = 10
MAX_FORMULATIONS = 20_000
SHIPPED_FOLDER = Path(__file__).with_name("shipped")


def _kinds(home: str, prefix: str, *names: str) -> dict[str, str]:
    return {prefix + name: f"papers.kinds.{home}" for name in names}


KINDS: Mapping[str, str] = {
    "default": "model.default",
    **_kinds("explainable", "early-", "linear", "forest", "xgboost"),
    **_kinds("explainable", "profile-", "logistic", "forest", "xgboost"),
    **_kinds("explainable", "shape-", "lstm", "gru", "xgboost", "xgboost-no-time"),
    **_kinds("two_stage", "two-stage-", "linear", "svr", "tree", "forest", "lightgbm", "xgboost"),
    **_kinds("two_stage", "slow-", "logistic"),
    **_kinds("macromolecule", "", "mlp", "monotone-mlp", "neuro-fuzzy", "symbolic", "stepwise", "blend"),
}
"""Each kind's package, which is imported only when it is used."""


def method_named(kind: str, settings: Mapping[str, Any] | None = None) -> Any:
    """What trains and loads a kind. It has `fit(data, seed, progress)` and `from_file(model_file)`."""
    if kind not in KINDS:
        raise unknown_choice("kind", kind, KINDS)
    if settings and kind == "default":
        raise InputError(f"The default kind has no settings, and was given {', '.join(settings)}.")
    method = import_module(f"depotlab.{KINDS[kind]}").METHODS[kind]
    return method.configured(settings) if settings else method


def gives_curves(kind: str) -> bool:
    """Whether a kind predicts curves in days."""
    return kind in KINDS and not kind.startswith(("early-", "profile-", "shape-", "slow-"))


@overload
def train(
    formulations: Data,
    release: Data,
    seed: int = 0,
    *,
    kind: Literal["default"] = "default",
    settings: Mapping[str, Any] | None = None,
    with_published: bool = False,
    progress: Progress = silent,
) -> Model: ...
@overload
def train(
    formulations: Data,
    release: Data,
    seed: int = 0,
    *,
    kind: str,
    settings: Mapping[str, Any] | None = None,
    with_published: bool = False,
    progress: Progress = silent,
) -> CurveModel | TableModel: ...
def train(
    formulations: Data,
    release: Data,
    seed: int = 0,
    *,
    kind: str = "default",
    settings: Mapping[str, Any] | None = None,
    with_published: bool = False,
    progress: Progress = silent,
) -> CurveModel | TableModel:
    """Train a model on a laboratory's own table. Every column but the names is an input.

    Args:
        formulations: A row for each batch. At least 10 must have a curve.
        release: Their release, in days and percent.
        seed: Fixes everything that is drawn at random.
        kind: The kind of model, as `docs/models.md` lists them.
        settings: Changes to that kind's settings, by name. The default kind has none.
        with_published: Whether to add the 321 published curves. Otherwise nothing fitted on them is used.
        progress: Is called with a task's name, the steps done and the steps in all.

    Returns:
        A model, with `predict` and `save`. Its file holds your recipes and curves.

    Example:
        >>> import depotlab
        >>> tables = "examples/simulated_lab_formulations.csv", "examples/simulated_lab_release.csv"
        >>> model = depotlab.train(*tables)
        >>> "stirring_rpm" in model.encoder.names  # The laboratory's own column is an input.
        True
        >>> model.save("lab.zip").name
        'lab.zip'
    """
    method = method_named(kind, settings)
    data = checked_size(read_training_set(formulations, release))
    if with_published:
        data = data.followed_by(published_curves())
    model: CurveModel | TableModel = method.fit(data, seed, progress)
    failed = data.without_curves["formulation"][data.without_curves["status"] == Status.FAILED].tolist()
    if failed and not (isinstance(model, Model) and model.remembered is not None):
        advice = "Keep them among the recipes that you predict, to get the chance that a recipe can be made."
        warnings.warn(f"This model holds no failed batches: {listed(failed)}. {advice}", ReadingWarning, stacklevel=2)
    return model


def checked_size(data: TrainingSet) -> TrainingSet:
    """Refuse a table too small to learn from, or past the limit."""
    if not MIN_FORMULATIONS <= len(data) <= MAX_FORMULATIONS:
        hint = " With fewer, give them to `predict` as measured batches." if len(data) < MIN_FORMULATIONS else ""
        raise InputError(
            f"{len(data):,} formulations have a measured curve, expected {MIN_FORMULATIONS} to "
            f"{MAX_FORMULATIONS:,}.{hint}"
        )
    return data


def published_curves() -> TrainingSet:
    """The 321 curves that the shipped model was trained on, from the local copy."""
    from depotlab.papers.datasets.published import load_published

    return read_training_set(*load_published("bao2025"))


@overload
def load_model(path: Literal["default", "protein"] | None = None) -> Model: ...
@overload
def load_model(path: PathLike) -> CurveModel | TableModel: ...
def load_model(path: PathLike | None = None) -> CurveModel | TableModel:
    """Open a model that comes with depotlab, or one that was trained and saved.

    Args:
        path: A model file, or "protein" for the shipped protein model. By default, the shipped default model.

    Returns:
        A model, with `predict` and `save`.

    Example:
        >>> import depotlab
        >>> "protein_kda" in depotlab.load_model("protein").encoder.names
        True
        >>> depotlab.load_model().predict("examples/recipes.csv", [0]).to_frame().release_pct.tolist()
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    """
    name = "default" if path is None else str(path)
    return _shipped(name) if name in shipped_names() else _load(Path(name))


def model_from(model: CurveModel | TableModel | PathLike | None) -> CurveModel | TableModel:
    """A model as it is, or whatever `load_model` makes of a name or path."""
    return model if isinstance(model, CurveModel | TableModel) else load_model(model)


def model_for(model: CurveModel | TableModel | PathLike | None, recipes: pd.DataFrame) -> CurveModel | TableModel:
    """As `model_from`. Where none is named, a table whose drugs are all proteins gets the shipped protein model."""
    if model is not None:
        return model_from(model)
    masses = masses_g_per_mol(recipes)
    are_proteins = (masses > PROTEIN_MW).any() and not (masses <= PROTEIN_MW).any()
    return load_model("protein" if are_proteins else None)


def curve_model(model: CurveModel | TableModel | PathLike | None) -> CurveModel:
    """As `model_from`, for jobs that need curves in days."""
    chosen = model_from(model)
    if not isinstance(chosen, CurveModel):
        raise InputError(f'A model of kind "{chosen.kind}" gives no curves in days, which this needs.')
    return chosen


def shipped_names() -> list[str]:
    """The models that come with depotlab."""
    return sorted(file.stem for file in SHIPPED_FOLDER.glob("*.zip"))


@cache
def _shipped(name: str) -> CurveModel | TableModel:
    return _load(SHIPPED_FOLDER / f"{name}.zip")


def _load(path: Path) -> CurveModel | TableModel:
    with opened_model_file(path) as stored:
        if stored.kind not in KINDS:
            raise ModelFileError(f'{path} holds a model of kind "{stored.kind}", which is not a release model.')
        model: CurveModel | TableModel = method_named(stored.kind).from_file(stored)
    return model
