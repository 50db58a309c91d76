"""The default model, as users meet it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Bools, Floats, interpolate_last_axis
from depotlab.core.curves import checked_times
from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.formulations import OUTCOMES, TOLERANCES
from depotlab.core.learning.encoding import Encoder
from depotlab.core.model_file import ModelFile
from depotlab.core.prediction import Evidence, Prediction, outcome_table, usual_times
from depotlab.core.progress import Progress, silent
from depotlab.experiment import Data, experiment_of
from depotlab.experiment.drugs import with_mass_for
from depotlab.experiment.observations import Observations
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.default import band, notes, storage
from depotlab.model.default.constants import Constants
from depotlab.model.default.evidence import Known, Score
from depotlab.model.default.grid import GRID_DAYS
from depotlab.model.default.outcomes import measurable
from depotlab.model.default.points import Points
from depotlab.model.default.prior import Prior
from depotlab.model.default.recipes import Recipes, Scope
from depotlab.model.default.siblings import MAX_SIBLINGS
from depotlab.model.default.steps import Answer, answer_for


@dataclass(frozen=True, eq=False)
class Working:
    """Observations in the model's terms, with what the first three steps made of it."""

    recipes: Recipes
    points: Mapping[int, Points]
    inputs: Sequence[str]
    answer: Answer


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts release curves from recipes, a laboratory's other batches and a batch's own points, in any mix.

    It holds the curves that it was trained on, so its file is as secret as that table.
    """

    kind: ClassVar[str] = "default"
    encoder: Encoder
    """Every input of the training table, with its range."""
    scope: Scope
    prior: Prior
    remembered: TrainingSet | None
    """A table from one laboratory, whose batches then count as measured in every prediction."""
    scores: tuple[Score, ...]
    split: str
    """What was held out for the scores."""
    data_hash: str
    seed: int

    @classmethod
    def fit(
        cls,
        data: TrainingSet,
        seed: int = 0,
        progress: Progress = silent,
        *,
        constants: Constants | None = None,
        supporting: TrainingSet | None = None,
        scores: Sequence[Score] | None = None,
        only_for: pd.DataFrame | None = None,
    ) -> "Model":
        """Train on recipes and their curves.

        Args:
            data: The curves to learn from, and to score the model on.
            seed: Fixes the trees and the folds.
            progress: Is told of each fold.
            constants: In place of the usual ones, as when a benchmark switches a component off.
            supporting: More curves for the prior alone. They are neither analogues nor scored.
            scores: Held-out scores that are known already, so that they are not measured.
            only_for: The only recipes that will be asked for, so that no band is calibrated that they cannot need.
        """
        from threadpoolctl import threadpool_limits

        from depotlab.model.default import training

        constants = constants or Constants()
        everything = data if supporting is None else data.followed_by(supporting)
        scope = Scope.of(everything.inputs)
        split = data.strictest_split(training.MIN_FOLDS)
        remembers = split == "formulation" and len(data) <= MAX_SIBLINGS
        table = training.Table.of(everything, len(data), scope, constants)
        recipeless_too = only_for is None or not Recipes.of(only_for, scope, []).is_described.all()
        # The matrices are small, and threads would only wait for each other.
        with threadpool_limits(1):
            if scores is None:
                scores = training.held_out_scores(
                    table,
                    data.groups(split),
                    seed,
                    constants,
                    progress,
                    remembers=remembers,
                    recipeless_too=recipeless_too,
                )
            prior = table.fit_prior(np.arange(len(data)), seed, constants)
        return cls(
            encoder=Encoder.fit(everything.inputs),
            scope=scope,
            prior=prior,
            remembered=data if remembers else None,
            scores=tuple(scores),
            split=split,
            data_hash=everything.fingerprint(),
            seed=seed,
        )

    @classmethod
    def from_file(cls, stored: ModelFile) -> "Model":
        """The reverse of `save`."""
        model = storage.model_in(stored, cls)
        # Parts that do not fit together fail here, where that is reported as damage.
        model.recipe_release_pct(pd.DataFrame(index=[0]), np.ones(1))
        return model

    def save(self, path: PathLike) -> Path:
        """Write a model file."""
        return storage.file_of(self).write(path)

    def __repr__(self) -> str:
        count = len(self.prior.curves)
        return f"<depotlab model of {count:,} formulations; inputs: {', '.join(self.encoder.names)}>"

    def predict(
        self,
        formulations: Data,
        times_days: ArrayLike | None = None,
        measured: Data | None = None,
        *,
        use: Sequence[str] = (),
    ) -> Prediction:
        """Predict release curves with 90% bands.

        Args:
            formulations: A row for each batch, made or not. The rows come from one laboratory, and learn from each
                other's measurements, unless a `study` column says otherwise.
            times_days: The days to report; by default, round ones that span the curves.
            measured: Release of any of the batches, finished or running.
            use: Columns to learn from although they look like records, such as an operator.

        Returns:
            A curve for every row, but for a polymer about which neither the model nor `measured` knows anything.

        Example:
            >>> import depotlab
            >>> depotlab.load_model().predict("examples/recipes.csv", [1, 7, 28]).to_frame().shape
            (18, 5)
        """
        experiment = experiment_of(formulations, measured, are_running=True)
        return self.predict_observed(Observations.of(experiment.learning_from(use)), times_days)

    def predict_observed(self, observations: Observations, times_days: ArrayLike | None = None) -> Prediction:
        """As `predict`, for the rows that are asked for."""
        times = None if times_days is None else checked_times(times_days)
        observations = observations.with_table(with_mass_for(observations.table, self.encoder.names))
        working = self.work_on(observations)
        known = self._known(observations, working)
        is_unknown = self._is_unknown(working, known)
        if is_unknown.all():
            raise InputError(notes.no_curve_note(self, observations, is_unknown))

        asked_points = {row: points for row, points in working.points.items() if row < observations.asked}
        widening_of = {kind: self._widening(kind) for kind in set(known)}
        widenings = np.array([widening_of[kind] for kind in known])
        spread = band.spread_of(working.answer.belief, widenings, asked_points, self.prior.constants)
        names = tuple(observations.names[: observations.asked])
        own_curves = {names[row]: observations.curves[names[row]] for row in asked_points}
        learned_outcomes = OUTCOMES if self.remembered is None else self.remembered.outcomes
        prediction = Prediction(
            names=names,
            times_days=usual_times(spread, own_curves) if times is None else times,
            spread=spread,
            evidence=self._evidence(known, working.recipes),
            measured=own_curves,
            notes=notes.all_notes(self, observations, working, is_unknown),
            outcomes=outcome_table(names, measurable(working.answer.outcomes, observations, learned_outcomes)),
        )
        return prediction.take(np.flatnonzero(~is_unknown)) if is_unknown.any() else prediction

    def recipe_release_pct(self, recipes: pd.DataFrame, times_days: Floats) -> Floats:
        """(recipe, time): the middle curve with nothing measured, for a table of inputs alone."""
        recipes = with_mass_for(recipes, self.encoder.names)
        if self.remembered is not None:
            middle_pct = self.work_on(Observations.of_recipes(recipes)).answer.belief.middle_pct
            columns = np.arange(len(GRID_DAYS))
        else:
            after = np.searchsorted(GRID_DAYS, times_days)
            columns = np.unique(np.append(after - 1, after).clip(0, len(GRID_DAYS) - 1))
            middle_pct = self.prior.middle_at_pct(Recipes.of(recipes, self.scope, []), columns)
        return interpolate_last_axis(times_days, np.append(0, GRID_DAYS[columns]), np.pad(middle_pct, [(0, 0), (1, 0)]))

    def work_on(self, observations: Observations) -> Working:
        """Run the first three steps."""
        table = observations.table
        odd_point_pct = self.prior.constants.odd_point_pct
        curve_of_row = {}
        if observations.curves:
            curve_of_row = {
                row: observations.curves[name]
                for row, name in enumerate(observations.names)
                if name in observations.curves
            }
        inputs = observations.inputs
        remembered = 0
        if self.remembered is not None:
            earlier = self._not_measured_again(self.remembered, observations)
            remembered = len(earlier)
            curve_of_row |= dict(enumerate(earlier.curves, len(table)))
            table = pd.concat([table, earlier.recipes], ignore_index=True)
            inputs = list(dict.fromkeys([*earlier.inputs.columns, *inputs]))
        recipes = Recipes.of(table, self.scope, inputs)
        points = {row: Points.of(curve, odd_point_pct) for row, curve in curve_of_row.items()}
        return Working(recipes, points, inputs, answer_for(self.prior, recipes, points, observations.asked, remembered))

    @staticmethod
    def _not_measured_again(remembered: TrainingSet, observations: Observations) -> TrainingSet:
        """A curve that is given again must not count twice. A new batch under an old name has other values."""
        kept = [
            row
            for row, curve in enumerate(remembered.curves)
            if not (curve.name in observations.curves and observations.curves[curve.name].shares_points_with(curve))
        ]
        return remembered.take(np.array(kept, int))

    def _known(self, observations: Observations, working: Working) -> list[Known]:
        """What each row that was asked for rests on. Remembered batches are part of the model."""
        other_batches = np.zeros(observations.asked, int)
        for group in working.answer.groups:
            other_batches[group.rows] = min(np.count_nonzero(group.siblings < len(observations.table)), 2)
        is_described = working.recipes.is_described.tolist()
        known_as = cache(Known)
        counts = enumerate(other_batches.tolist())
        return [known_as(is_described[row], count, row in working.points) for row, count in counts]

    @staticmethod
    def _is_unknown(working: Working, known: Sequence[Known]) -> Bools:
        is_unmeasured = np.array([not (kind.other_batches or kind.own_points) for kind in known])
        return np.asarray(is_unmeasured & ~working.recipes.is_known_polymer[: len(known)])

    def _score(self, known: Known) -> Score | None:
        return next((score for score in self.scores if score.evidence == known.words), None)

    def _widening(self, known: Known) -> float:
        scores = filter(None, map(self._score, known.stand_ins()))
        return next((score.band_widening for score in scores), self.prior.constants.usual_widening)

    def _evidence(self, known: Sequence[Known], recipes: Recipes) -> tuple[Evidence, ...]:
        """No held-out error is claimed for a test unlike those of the training curves."""
        is_elsewhere = recipes.degrees_outside > TOLERANCES["temperature_c"]
        is_elsewhere |= recipes.ph_outside > TOLERANCES["medium_ph"]
        tested = {}
        untested = {}
        for kind in set(known):
            score = self._score(kind)
            if score is None and self.remembered is not None:
                # Its own batches were at hand when it was scored, so they were the other batches.
                score = self._score(replace(kind, other_batches=0))
            tested[kind] = Evidence(kind.words, score.mae_pct if score else None)
            untested[kind] = Evidence(f"{kind.words}, under other test conditions")
        return tuple((untested if is_elsewhere[row] else tested)[kind] for row, kind in enumerate(known))
