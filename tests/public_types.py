"""What a user's type checker and editor see. This file is checked by mypy, and is not run."""

from typing import assert_type

import depotlab
from depotlab.core.prediction import Prediction
from depotlab.model.default.model import Model
from depotlab.model.protocols import CurveModel, TableModel

assert_type(depotlab.load_model().predict("recipes.csv", [7], "measured.csv"), Prediction)
assert_type(depotlab.load_model("protein"), Model)
assert_type(depotlab.train("recipes.csv", "release.csv"), Model)

# A file, or a kind that is named, may be of either sort. `depotlab.predict` takes both.
assert_type(depotlab.train("recipes.csv", "release.csv", kind="early-forest"), CurveModel | TableModel)
assert_type(depotlab.load_model("lab.zip"), CurveModel | TableModel)
depotlab.predict("recipes.csv", model=depotlab.load_model("lab.zip"))
depotlab.predict("recipes.csv", model=depotlab.load_model())

# Strict mode reports this comment if the misspelt name is accepted.
depotlab.perdict("recipes.csv")  # type: ignore[attr-defined]
