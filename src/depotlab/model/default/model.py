"""The default model, as users meet it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Bools, Floats
from depotlab.core.columns import texts_of
from depotlab.core.curves import checked_times
from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.formulations import TOLERANCES
from depotlab.core.learning.encoding import Encoder
from depotlab.core.model_file import ModelFile
from depotlab.core.prediction import Evidence, Prediction, outcome_table, usual_times
from depotlab.core.progress import Progress, silent
from depotlab.experiment import Data, experiment_of
from depotlab.experiment.drugs import with_mass_for
from depotlab.experiment.observations import Observations
from depotlab.experiment.statuses import Status
from depotlab.experiment.training_set import TrainingSet
from depotlab.model.default import notes, storage
from depotlab.model.default.evidence import Known, Score
from depotlab.model.default.laboratory import NEW
from depotlab.model.default.library import TREES, Library
from depotlab.model.default.points import Points
from depotlab.model.default.posterior import Posterior
from depotlab.model.default.priors import Parameters
from depotlab.model.default.recipes import Recipes, Scope

MAX_REMEMBERED = 1_000
REPLAYS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts release curves from recipes, a laboratory's other batches and a batch's own points, in any mix.

    It holds the curves that it was trained on, so its file is as secret as that table.
    """

    kind: ClassVar[str] = "default"
    encoder: Encoder
    """Every input of the training table, with its range."""
    scope: Scope
    library: Library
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
        supporting: TrainingSet | None = None,
        scores: Sequence[Score] | None = None,
        replays: int = REPLAYS,
    ) -> "Model":
        """Train on recipes and their curves.

        Args:
            data: The curves to learn from, and to score the model on.
            seed: Fixes the trees and the folds.
            progress: Is told of each fold.
            supporting: More curves for the library alone. They are not scored.
            scores: Held-out scores that are known already, or are not wanted.
            replays: About how many held-out curves the parameters and each score rest on. With 0, none is fitted.
        """
        from threadpoolctl import threadpool_limits

        from depotlab.model.default import training
        from depotlab.model.default.replay import Table

        everything = data if supporting is None else data.followed_by(supporting)
        scope = Scope.of(everything.inputs)
        split = data.strictest_split(training.FOLDS)
        remembers = split == "formulation" and len(data) <= MAX_REMEMBERED
        table = Table.of(everything, len(data), scope)
        parameters = Parameters()
        measured: Sequence[Score] = ()
        # The matrices are small, and threads would only wait for each other.
        with threadpool_limits(1):
            if replays and not remembers:
                parameters, measured = training.calibrated(table, data.groups(split), seed, replays, progress)
            elif scores is None:
                measured = training.scores_in_one_laboratory(table, seed, replays, progress)
            library = replace(table.library(np.arange(len(data)), seed, TREES), parameters=parameters)
        return cls(
            encoder=Encoder.fit(everything.inputs),
            scope=scope,
            library=library,
            remembered=data if remembers else None,
            scores=tuple(measured if scores is None else scores),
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
        count = len(self.library.curves)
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
        observations = self._with_remembered_recipes(observations)
        posterior = self.posterior(observations)
        known = self._known(observations, posterior)
        is_unknown = self._is_unknown(posterior, known)
        names = tuple(observations.names[: observations.asked])
        own_curves = {name: observations.curves[name] for name in names if name in observations.curves}
        prediction = Prediction(
            names=names,
            times_days=usual_times(posterior, own_curves) if times is None else times,
            spread=posterior,
            evidence=self._evidence(known, posterior.recipes),
            measured=own_curves,
            notes=notes.all_notes(self, observations, posterior, is_unknown),
            outcomes=outcome_table(names, posterior.outcome_bands()),
        )
        if not is_unknown.any():
            return prediction
        if is_unknown.all():
            raise InputError(prediction.notes[0])
        return prediction.take(np.flatnonzero(~is_unknown))

    def recipe_release_pct(self, recipes: pd.DataFrame, times_days: Floats) -> Floats:
        """(recipe, time): the middle curve with nothing measured, for a table of inputs alone."""
        observations = Observations.of_recipes(with_mass_for(recipes, self.encoder.names))
        return self.posterior(observations).band(times_days)[1]

    def posterior(self, observations: Observations) -> Posterior:
        """Of the rows that are asked for, given all that is measured. The latest fits are kept, and not made again."""
        table = observations.table
        names = observations.names if observations.curves else []
        curves = {row: observations.curves[name] for row, name in enumerate(names) if name in observations.curves}
        roles = {key: observations.roles[key] for key in observations.inputs}
        statuses = [observations.statuses.get(name, Status.PLANNED) for name in texts_of(table, "formulation")]
        given = len(table)
        if self.remembered is not None:
            earlier = self._not_measured_again(self.remembered, observations)
            curves |= dict(enumerate(earlier.curves, given))
            table = pd.concat([table, earlier.all_recipes], ignore_index=True)
            roles |= earlier.roles
            statuses += earlier.statuses
        recipes = Recipes.of(table, self.scope, roles, statuses)
        points = {row: Points.of(curve) for row, curve in curves.items()}
        return Posterior.of(self.library, recipes, points, observations.asked, remembered=len(table) - given)

    def _with_remembered_recipes(self, observations: Observations) -> Observations:
        """A training curve that is given again, perhaps with more points, still has its recipe."""
        if self.remembered is None or not observations.recipeless:
            return observations
        again = set(observations.recipeless) & {curve.name for curve in self.remembered.curves}
        again -= {curve.name for curve in self._not_measured_again(self.remembered, observations).curves}
        if not again:
            return observations
        recipes = (
            self.remembered.recipes.set_index("formulation").loc[sorted(again)].drop(columns="study", errors="ignore")
        )
        table = observations.table.set_index("formulation").combine_first(recipes).loc[observations.names].reset_index()
        recipeless = tuple(name for name in observations.recipeless if name not in again)
        return replace(observations.with_table(table), recipeless=recipeless)

    @staticmethod
    def _not_measured_again(remembered: TrainingSet, observations: Observations) -> TrainingSet:
        """A batch that is given again must not count twice. A new curve under an old name has other values."""
        kept = [
            row
            for row, curve in enumerate(remembered.curves)
            if not (curve.name in observations.curves and observations.curves[curve.name].shares_points_with(curve))
        ]
        tried = [name for name, status in observations.statuses.items() if status != Status.PLANNED]
        others = remembered.without_curves
        return replace(remembered.take(np.array(kept, int)), without_curves=others[~others["formulation"].isin(tried)])

    @staticmethod
    def _known(observations: Observations, posterior: Posterior) -> list[Known]:
        """What each row that was asked for rests on. Remembered batches are part of the model."""
        given = [len(observations.curves.keys() & set(lab.sampled.names.tolist())) for lab in posterior.laboratories]
        has_points = posterior.places != NEW
        others = np.minimum(np.array(given)[posterior.laboratory_of_row] - has_points, 2)
        return list(map(cache(Known), posterior.recipes.is_described.tolist(), others.tolist(), has_points.tolist()))

    @staticmethod
    def _is_unknown(posterior: Posterior, known: Sequence[Known]) -> Bools:
        is_unmeasured = np.array([not (kind.other_batches or kind.own_points) for kind in known])
        return np.asarray(is_unmeasured & ~posterior.recipes.is_known_polymer)

    def _score(self, known: Known) -> Score | None:
        return next((score for score in self.scores if score.evidence == known.words), None)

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
