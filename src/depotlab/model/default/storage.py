"""The default model in a model file."""

from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import interpolate_last_axis
from depotlab.core.columns import Role
from depotlab.core.curves import Curve
from depotlab.core.learning.encoding import Encoder
from depotlab.core.model_file import ModelFile, part, prefixed
from depotlab.experiment import Experiment
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.default.evidence import Score
from depotlab.model.default.grid import GRID_DAYS
from depotlab.model.default.library import Library
from depotlab.model.default.priors import Parameters
from depotlab.model.default.recipes import Scope

if TYPE_CHECKING:
    from depotlab.model.default.model import Model

FORMAT_VERSION = 3
VERSION_2_GRID_DAYS = np.geomspace(0.01, 2000, 112)
SECRECY = "This file holds its training curves and enough to rebuild their recipes, so it is as secret as they are."


def file_of(model: "Model") -> ModelFile:
    """All that is needed to predict."""
    held_out = {"split": model.split, "scores": [asdict(score) for score in model.scores]}
    settings = {
        "encoder": model.encoder.to_settings(),
        "scope": model.scope.to_settings(),
        "parameters": asdict(model.library.parameters),
        "formulations": len(model.library.curves),
        "remembered": None if model.remembered is None else _plain_table(model.remembered),
        "notes": [SECRECY],
    }
    arrays = prefixed("library", model.library.to_arrays())
    return ModelFile(model.kind, model.data_hash, model.seed, held_out, settings, arrays, FORMAT_VERSION)


def model_in(stored: ModelFile, kind: type["Model"]) -> "Model":
    """The reverse of `file_of`. A file of version 1 is trained again, on the table that it holds."""
    settings = stored.settings
    if stored.format_version == 1:
        from depotlab.model.default import version_1

        model = kind.fit(version_1.training_set_in(stored), stored.seed, scores=scores_in(stored), replays=0)
        return replace(
            model,
            encoder=Encoder.from_settings(settings["encoder"]),
            scope=version_1.scope_of(stored, model.scope),
            data_hash=stored.data_hash,
        )
    return kind(
        encoder=Encoder.from_settings(settings["encoder"]),
        scope=Scope.from_settings(settings["scope"]),
        library=_library_in(stored),
        remembered=settings["remembered"] and _training_set(settings["remembered"]),
        scores=scores_in(stored),
        split=stored.held_out["split"],
        data_hash=stored.data_hash,
        seed=stored.seed,
    )


def scores_in(stored: ModelFile) -> tuple[Score, ...]:
    """An older file keeps the errors that were measured on its real curves when it was trained."""
    names = [field.name for field in fields(Score)]
    scores = [score for score in stored.held_out["scores"] if score["mae_pct"] is not None]
    return tuple(Score(**{name: score[name] for name in names if name in score}) for score in scores)


def _library_in(stored: ModelFile) -> Library:
    if stored.format_version > 2:
        saved = stored.settings["parameters"]
        fitted: dict[str, Any] = {name: tuple(item) if isinstance(item, list) else item for name, item in saved.items()}
        return Library.from_arrays(part("library", stored.arrays), Parameters(**fitted))
    # Version 2 holds the same curves and trees, on a finer grid.
    arrays = part("prior", stored.arrays)
    arrays["series_shares"] = np.ones(len(arrays.pop("curves/is_analogue")))
    arrays["curves/lines_pct"] = interpolate_last_axis(GRID_DAYS, VERSION_2_GRID_DAYS, arrays["curves/lines_pct"])
    return Library.from_arrays(arrays, Parameters())


def _plain_table(data: TrainingSet) -> dict[str, Any]:
    return {
        "recipes": data.all_recipes.to_dict("list"),
        "outcomes": data.outcomes,
        "statuses": data.statuses,
        "time_days": [curve.time_days for curve in data.curves],
        "release_pct": [curve.release_pct for curve in data.curves],
    }


def _training_set(plain: dict[str, Any]) -> TrainingSet:
    table = pd.DataFrame(plain["recipes"])
    recipes = table.head(len(plain["time_days"]))
    lines = zip(recipes["formulation"], plain["time_days"], plain["release_pct"], strict=True)
    curves = tuple(Curve(name, np.array(days), np.array(pct)) for name, days, pct in lines)
    if "outcomes" not in plain:
        # Version 2 holds no roles, and only batches with a curve.
        return TrainingSet(recipes, curves, tuple(Experiment.of(recipes).keys(Role.OUTCOME)))
    without_curves = table.assign(status=plain["statuses"]).iloc[len(curves) :]
    return TrainingSet(recipes, curves, tuple(plain["outcomes"]), without_curves)
