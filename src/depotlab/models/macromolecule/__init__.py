"""The `macromolecule` paper's methods: feature ranking, perceptrons, a neuro-fuzzy system and symbolic regression."""

from functools import partial

from depotlab.learning.learners.base import Learner
from depotlab.learning.learners.blend import Blend
from depotlab.learning.learners.fuzzy import NeuroFuzzy
from depotlab.learning.learners.perceptrons import Perceptron
from depotlab.models.banded import CurveMethod
from depotlab.models.macromolecule.equation import Equation, formula_of
from depotlab.models.macromolecule.points import PointRegression
from depotlab.models.macromolecule.ranking import Ranking, rank_inputs
from depotlab.models.macromolecule.searches import genetic_equation, stepwise_equation

__all__ = ["METHODS", "Equation", "Ranking", "formula_of", "rank_inputs"]

_POINTS = {"selection": "auto", "noise": 0.0, "steps": 1000}
_NETWORK = {**_POINTS, "activation": "tanh", "scale_output": True, "decay": 0.1, "jitter": 0.0}
# The sizes are those of the paper's best networks. Jitter is not in the paper.
_MONOTONE = {**_NETWORK, "hidden": (8, 6), "members": 20, "bagged": True, "monotone": True, "jitter": 0.3}
_PLAIN = {**_NETWORK, "hidden": (60, 20, 8), "members": 1, "bagged": False, "monotone": False, "noise": 0.05}
_LEARNERS: dict[str, Learner] = {
    "mlp": Perceptron(_PLAIN),
    "monotone-mlp": Perceptron(_MONOTONE),
    "neuro-fuzzy": NeuroFuzzy({**_POINTS, "rules": 30, "noise": 0.05}),
    "blend": Blend(_MONOTONE),
}
METHODS = {
    kind: CurveMethod(
        kind, partial(PointRegression.fit, learner), partial(PointRegression.load, learner), learner.start
    )
    for kind, learner in _LEARNERS.items()
}
_SEARCH = {"selection": "auto", "restarts": 4, "population": 300, "generations": 25, "max_length": 25}
METHODS["symbolic"] = CurveMethod("symbolic", genetic_equation, Equation.load, _SEARCH)
METHODS["stepwise"] = CurveMethod("stepwise", stepwise_equation, Equation.load, {"selection": "auto", "terms": 24})
