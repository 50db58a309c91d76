"""Formulas by the `macromolecule` paper's protocol, which finds their form before any curve is held out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.learning.folds import splits_of
from depotlab.core.learning.learner import Settings
from depotlab.experiment.training_set import TrainingSet
from depotlab.papers.kinds.banded import curve_of_each_point
from depotlab.papers.kinds.macromolecule.equation import Equation, raw_inputs
from depotlab.papers.kinds.macromolecule.ranking import selected
from depotlab.papers.kinds.macromolecule.searches import genetic_equation, stepwise_sums
from depotlab.papers.kinds.targets import learned_encoder
from depotlab.papers.learners.formula import Formula
from depotlab.papers.learners.stepwise import Points, WeightedTerms
from depotlab.papers.learners.symbolic import refitted

GENETIC_ON_ALL = "Genetic formula, found on all data"
STEPWISE_ON_ALL = "Stepwise formula, found on all data"
REFIT_EVALUATIONS = 100


@dataclass(frozen=True, eq=False)
class FixedForms:
    """A genetic and a stepwise formula. Only their constants are fitted in the folds."""

    data: TrainingSet
    genetic: Equation
    stepwise: WeightedTerms
    inputs: Floats
    """(point, input), which both formulas read."""

    @classmethod
    def found_on(cls, data: TrainingSet, genetic_settings: Settings, terms: int, seed: int) -> "FixedForms":
        """Run both searches on every curve."""
        screened, _ = selected(data, "all", seed)
        encoder = learned_encoder(screened)
        genetic = genetic_equation(screened, seed, genetic_settings)
        stepwise = stepwise_sums(screened, encoder, terms, seed)[-1]
        recipes = data.recipes.iloc[curve_of_each_point(data.curves)]
        inputs = raw_inputs(encoder, recipes, data.release["time_days"].to_numpy())
        return cls(data, genetic, stepwise, inputs)

    def stepwise_text(self) -> str:
        """In the inputs' names."""
        return self.stepwise.formula(self.inputs.shape[1] - 1).text(self.genetic.names)

    def held_out(self, folds: Ints) -> dict[str, Floats]:
        """Each formula's answer at every point, with constants that were refitted without that point's fold."""
        return {
            GENETIC_ON_ALL: self._held_out(self._refitted_genetic, folds),
            STEPWISE_ON_ALL: self._held_out(self._refitted_stepwise, folds),
        }

    def _held_out(self, refit: Callable[[Floats, Floats], Formula], folds: Ints) -> Floats:
        days = self.inputs[:, -1]
        measured = self.data.release["release_pct"].to_numpy()
        answers = np.empty(len(days))
        for training, hidden in splits_of(folds[curve_of_each_point(self.data.curves)]):
            later = training[days[training] > 0]
            answers[hidden] = refit(self.inputs[later], measured[later])(self.inputs[hidden])
        return bounded(answers, days)

    def _refitted_genetic(self, inputs: Floats, release_pct: Floats) -> Formula:
        return refitted(self.genetic.formula, inputs, release_pct, REFIT_EVALUATIONS)

    def _refitted_stepwise(self, inputs: Floats, release_pct: Floats) -> Formula:
        points = Points(inputs, release_pct / 100, importance=np.ones(len(inputs)))
        return WeightedTerms.fit(self.stepwise.terms, points).formula(inputs.shape[1] - 1)


def bounded(release_pct: Floats, days: Floats) -> Floats:
    """As `predict` gives it: within 0 to 100%, and nothing at time 0."""
    return np.asarray(np.nan_to_num(release_pct).clip(0, 100) * (days > 0))
