"""The `explainable` paper's models, with its search spaces: early release, profile type and normalised curves."""

from depotlab.core.learning.learner import Between, Space
from depotlab.core.learning.linear import Linear, Logistic
from depotlab.core.learning.trees import RandomForest
from depotlab.papers.kinds.tabular import TableMethod
from depotlab.papers.kinds.targets import EARLY_RELEASE, PROFILE_TYPE, SHAPE
from depotlab.papers.learners.along_time import AlongTime
from depotlab.papers.learners.boosting import XGBoost
from depotlab.papers.learners.recurrent import Recurrent

TRIALS = 10

_LOGISTIC = Logistic(
    {"C": 1.0, "penalty": "l2", "solver": "liblinear", "max_iter": 500, "class_weight": None, "tol": 1e-4},
    {
        "C": Between(1e-4, 1e4, log=True),
        "penalty": ("l1", "l2"),
        "max_iter": Between(200, 1000),
        "class_weight": (None, "balanced"),
        "tol": Between(1e-6, 1e-3, log=True),
    },
)
_TREES = {"n_estimators": Between(50, 300), "max_depth": Between(3, 20)}
_FOREST = RandomForest(
    {
        "n_estimators": 150,
        "max_depth": 20,
        "min_samples_split": 2,
        "min_samples_leaf": 1,
        "max_features": "sqrt",
        "bootstrap": True,
    },
    {
        **_TREES,
        "min_samples_split": Between(2, 20),
        "min_samples_leaf": Between(1, 10),
        "max_features": ("sqrt", "log2"),
        "bootstrap": (True, False),
    },
)
_BOOSTING_START = {
    "n_estimators": 150,
    "max_depth": 5,
    "learning_rate": 0.05,
    "colsample_bytree": 0.6,
    "gamma": 0.0,
    "reg_alpha": 0.1,
    "reg_lambda": 1.0,
}
_BOOSTING: Space = {
    **_TREES,
    "learning_rate": Between(0.01, 0.3),
    "colsample_bytree": Between(0.5, 1.0),
    "gamma": Between(0.0, 5.0),
    "reg_alpha": Between(0.0, 1.0),
    "reg_lambda": Between(0.0, 1.0),
}
_RECURRENT_START = {
    "hidden_size": 32,
    "layers": 1,
    "dropout": 0.2,
    "learning_rate": 1e-3,
    "batch_size": 32,
    "epochs": 500,
}
_RECURRENT: Space = {
    "hidden_size": (32, 64, 128, 256),
    "layers": (1, 2, 3),
    "dropout": (0.2, 0.3, 0.4),
    "learning_rate": (1e-3, 1e-4),
    "batch_size": (16, 32, 64, 128),
}

METHODS = {
    method.kind: method
    for method in [
        TableMethod("early-linear", EARLY_RELEASE, Linear()),
        TableMethod("early-forest", EARLY_RELEASE, _FOREST, TRIALS),
        TableMethod("early-xgboost", EARLY_RELEASE, XGBoost(_BOOSTING_START, _BOOSTING), TRIALS),
        TableMethod("profile-logistic", PROFILE_TYPE, _LOGISTIC, TRIALS),
        TableMethod("profile-forest", PROFILE_TYPE, _FOREST, TRIALS),
        TableMethod("profile-xgboost", PROFILE_TYPE, XGBoost(_BOOSTING_START, _BOOSTING, "binary:logistic"), TRIALS),
        TableMethod("shape-xgboost", SHAPE, AlongTime(_BOOSTING_START, _BOOSTING), TRIALS),
        TableMethod("shape-xgboost-no-time", SHAPE, AlongTime(_BOOSTING_START, _BOOSTING, with_time=False), TRIALS),
        TableMethod("shape-lstm", SHAPE, Recurrent(_RECURRENT_START, _RECURRENT, "lstm")),
        TableMethod("shape-gru", SHAPE, Recurrent(_RECURRENT_START, _RECURRENT, "gru")),
    ]
}
