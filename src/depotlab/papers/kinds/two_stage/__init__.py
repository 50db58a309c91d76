"""The `two-stage` paper's models: a slow-release classifier whose chance feeds a regression on recipe and time."""

from functools import partial

from depotlab.core.learning.linear import Linear, SupportVectors
from depotlab.core.learning.trees import RandomForest
from depotlab.papers.kinds.banded import CurveMethod
from depotlab.papers.kinds.tabular import TableMethod
from depotlab.papers.kinds.targets import SLOW_RELEASE
from depotlab.papers.kinds.two_stage.stages import STAGE_ONE, Stages
from depotlab.papers.learners.boosting import LightGBM, XGBoost

# The paper's own settings are not published. These are common ones, and were not tuned.
_TREE = {"n_estimators": 1, "bootstrap": False, "max_depth": 12, "min_samples_leaf": 3, "max_features": 1.0}
_BOOSTED = {"n_estimators": 400, "learning_rate": 0.05, "subsample": 0.8, "colsample_bytree": 0.7}
PLAIN_XGBOOST = XGBoost({**_BOOSTED, "max_depth": 6})
# Beyond the paper: the polymer's clock, trees that rise with time, absolute error, and a depth chosen on inner folds.
# Each split sees few inputs, so that the trees differ as a forest's do.
_XGBOOST = {
    "physics": True,
    "objective": "reg:absoluteerror",
    "max_depth": (4, 8, 12),
    "n_estimators": 150,
    "learning_rate": 0.05,
    "subsample": 0.8,
    "colsample_bytree": 1.0,
    "colsample_bynode": 0.25,
    "max_bin": 64,
}
LEARNERS = {
    "linear": Linear(),
    "svr": SupportVectors({"C": 1.0, "epsilon": 0.05}),
    "tree": RandomForest(_TREE),
    "forest": RandomForest({**_TREE, "n_estimators": 200, "bootstrap": True, "max_depth": 20, "max_features": 0.5}),
    "lightgbm": LightGBM({**_BOOSTED, "subsample_freq": 1, "num_leaves": 31}),
    "xgboost": XGBoost(_XGBOOST),
}
METHODS: dict[str, CurveMethod | TableMethod] = {
    f"two-stage-{name}": CurveMethod(
        f"two-stage-{name}",
        partial(Stages.fit, learner),
        partial(Stages.load, learner),
        {"stage_one": True, **learner.start},
    )
    for name, learner in LEARNERS.items()
}
METHODS["slow-logistic"] = SLOW_LOGISTIC = TableMethod("slow-logistic", SLOW_RELEASE, STAGE_ONE)
