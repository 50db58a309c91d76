"""The default model, in four steps.

1. `prior`: published curves and polymer `physics`.
2. `laboratory`: this laboratory's batches, on every column.
3. `continuation`: this batch's own points.
4. `band`: the 90% band.

`steps` runs them in that order, and `model` is what users meet.
"""

from depotlab.model.default.model import Model

METHODS = {Model.kind: Model}
