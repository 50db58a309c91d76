"""XGBoost and LightGBM, each stored in its own portable format."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from depotlab.core.arrays import Floats
from depotlab.core.errors import require_extra
from depotlab.core.learning.learner import Learner, Settings
from depotlab.core.model_file import Arrays


@dataclass(frozen=True, eq=False)
class XGBoostTrees:
    """A fitted XGBoost model."""

    booster: Any

    def predict(self, inputs: Floats) -> Floats:
        """(row, 1)."""
        return np.asarray(self.booster.inplace_predict(inputs), dtype=float).reshape(-1, 1)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return {"xgboost_ubj": np.frombuffer(self.booster.save_raw("ubj"), dtype=np.uint8)}


@dataclass(frozen=True)
class XGBoost(Learner):
    """Settings are those of XGBoost's scikit-learn interface."""

    objective: str = "reg:squarederror"

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> XGBoostTrees:
        require_extra("xgboost", "boosting")
        import xgboost

        # One thread: the cores are shared out by fold, and the answer then does not depend on their number.
        options = {"objective": self.objective, **settings, "seed": seed, "nthread": 1}
        if not np.ptp(target):
            # Its own starting guess would be a chance of exactly 0 or 1.
            options["base_score"] = float(np.clip(target.mean(), 1e-3, 1 - 1e-3))
        rounds = options.pop("n_estimators")
        table = xgboost.DMatrix(inputs, target[:, 0], nthread=1)
        booster = xgboost.Booster(options, [table])
        for index in range(rounds):
            booster.update(table, index)
        return XGBoostTrees(booster)

    def load(self, arrays: Arrays) -> XGBoostTrees:
        require_extra("xgboost", "boosting")
        import xgboost

        return XGBoostTrees(xgboost.Booster({"nthread": 1}, model_file=bytearray(arrays["xgboost_ubj"].tobytes())))


@dataclass(frozen=True, eq=False)
class LightGBMTrees:
    """A fitted LightGBM model."""

    booster: Any

    def predict(self, inputs: Floats) -> Floats:
        """(row, 1)."""
        return np.asarray(self.booster.predict(inputs, num_threads=1), dtype=float).reshape(-1, 1)

    def to_arrays(self) -> Arrays:
        """For a model file."""
        return {"lightgbm_text": np.frombuffer(self.booster.model_to_string().encode(), dtype=np.uint8)}


class LightGBM(Learner):
    """Settings are those of LightGBM's scikit-learn interface."""

    def fit(self, inputs: Floats, target: Floats, settings: Settings, seed: int) -> LightGBMTrees:
        require_extra("lightgbm", "boosting")
        import lightgbm

        options = {**settings, "seed": seed, "num_threads": 1, "force_col_wise": True, "verbosity": -1}
        rounds = options.pop("n_estimators")
        return LightGBMTrees(lightgbm.train(options, lightgbm.Dataset(inputs, target[:, 0]), rounds))

    def load(self, arrays: Arrays) -> LightGBMTrees:
        require_extra("lightgbm", "boosting")
        import lightgbm

        return LightGBMTrees(lightgbm.Booster(model_str=arrays["lightgbm_text"].tobytes().decode()))
