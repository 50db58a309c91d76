"""The default model in a model file."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from depotlab.core.columns import Role
from depotlab.core.curves import Curve
from depotlab.core.learning.encoding import Encoder
from depotlab.core.model_file import ModelFile, part, prefixed
from depotlab.experiment import Experiment
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.default.constants import Constants
from depotlab.model.default.evidence import Score
from depotlab.model.default.prior import Prior
from depotlab.model.default.recipes import Scope

if TYPE_CHECKING:
    from depotlab.model.default.model import Model

FORMAT_VERSION = 2
SECRECY = "This file holds its training curves and enough to rebuild their recipes, so it is as secret as they are."


def file_of(model: "Model") -> ModelFile:
    """All that is needed to predict."""
    held_out = {"split": model.split, "scores": [asdict(score) for score in model.scores]}
    settings = {
        "encoder": model.encoder.to_settings(),
        "scope": model.scope.to_settings(),
        "constants": asdict(model.prior.constants),
        "formulations": len(model.prior.curves),
        "remembered": None if model.remembered is None else _plain_table(model.remembered),
        "notes": [SECRECY],
    }
    arrays = prefixed("prior", model.prior.to_arrays())
    return ModelFile(model.kind, model.data_hash, model.seed, held_out, settings, arrays, FORMAT_VERSION)


def model_in(stored: ModelFile, kind: type["Model"]) -> "Model":
    """The reverse of `file_of`. A file of version 1 is trained again, on the table that it holds."""
    settings = stored.settings
    if stored.format_version == 1:
        from depotlab.model.default import version_1

        model = kind.fit(version_1.training_set_in(stored), stored.seed, scores=version_1.scores_in(stored))
        return replace(
            model,
            encoder=Encoder.from_settings(settings["encoder"]),
            scope=version_1.scope_of(stored, model.scope),
            data_hash=stored.data_hash,
        )
    return kind(
        encoder=Encoder.from_settings(settings["encoder"]),
        scope=Scope.from_settings(settings["scope"]),
        prior=Prior.from_arrays(part("prior", stored.arrays), Constants.from_settings(settings["constants"])),
        remembered=settings["remembered"] and _training_set(settings["remembered"]),
        scores=tuple(Score(**score) for score in stored.held_out["scores"]),
        split=stored.held_out["split"],
        data_hash=stored.data_hash,
        seed=stored.seed,
    )


def _plain_table(data: TrainingSet) -> dict[str, Any]:
    return {
        "recipes": data.recipes.to_dict("list"),
        "outcomes": data.outcomes,
        "time_days": [curve.time_days for curve in data.curves],
        "release_pct": [curve.release_pct for curve in data.curves],
    }


def _training_set(plain: dict[str, Any]) -> TrainingSet:
    recipes = pd.DataFrame(plain["recipes"])
    lines = zip(recipes["formulation"], plain["time_days"], plain["release_pct"], strict=True)
    curves = tuple(Curve(name, np.array(days), np.array(pct)) for name, days, pct in lines)
    # Release 0.2 stored no roles.
    outcomes = plain["outcomes"] if "outcomes" in plain else Experiment.of(recipes).keys(Role.OUTCOME)
    return TrainingSet(recipes, curves, tuple(outcomes))
