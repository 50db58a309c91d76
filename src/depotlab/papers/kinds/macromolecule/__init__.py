"""The `macromolecule` paper's methods: feature ranking, perceptrons, a neuro-fuzzy system and symbolic regression."""

from functools import partial

from depotlab.papers.kinds.banded import CurveMethod
from depotlab.papers.kinds.macromolecule.equation import Equation, formula_of
from depotlab.papers.kinds.macromolecule.learners import LEARNERS
from depotlab.papers.kinds.macromolecule.points import PointRegression
from depotlab.papers.kinds.macromolecule.ranking import Ranking, rank_inputs
from depotlab.papers.kinds.macromolecule.searches import genetic_equation, stepwise_equation

__all__ = ["METHODS", "Equation", "Ranking", "formula_of", "rank_inputs"]

METHODS = {
    kind: CurveMethod(
        kind, partial(PointRegression.fit, learner), partial(PointRegression.load, learner), learner.start
    )
    for kind, learner in LEARNERS.items()
}
_SEARCH = {"selection": "auto", "restarts": 4, "population": 300, "generations": 25, "max_length": 25}
METHODS["symbolic"] = CurveMethod("symbolic", genetic_equation, Equation.load, _SEARCH)
METHODS["stepwise"] = CurveMethod("stepwise", stepwise_equation, Equation.load, {"selection": "auto", "terms": 36})
