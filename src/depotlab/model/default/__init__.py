"""The default model. docs/model-card.md has its equations.

`model` is what users meet. It sorts a table into laboratories (`posterior`), and each `laboratory` joins:

- a `library` of training curves, and polymer `physics`;
- the `curve_fit` to every point of its batches, and regressions of their `outcomes`;
- a `regression` on its columns, whose `variances` are fitted.

`priors` holds what is not fitted.
"""

from depotlab.model.default.model import Model

METHODS = {Model.kind: Model}
