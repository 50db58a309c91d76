"""Joint draws of release curves for one laboratory: the batches of one study that share a family of polymers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from depotlab.core.arrays import Floats, Ints
from depotlab.core.curves import COMPLETE_PCT
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO
from depotlab.model.default import priors
from depotlab.model.default.curve_fit import PART_OF_RESPONSE, CurveFit
from depotlab.model.default.features import Columns, NumberScale
from depotlab.model.default.grid import GRID_DAYS, from_logit, values_at
from depotlab.model.default.kept import kept
from depotlab.model.default.kernels import effect_basis, scatter_basis
from depotlab.model.default.library import Library
from depotlab.model.default.linearised import ASSAY, Samples, by_scatter_term
from depotlab.model.default.outcomes import Outcomes
from depotlab.model.default.physics import FACTORS, POLYMER_FACTORS, SIZE, size_steps, unshifted
from depotlab.model.default.points import Points
from depotlab.model.default.random_numbers import Draws, evenly_picked
from depotlab.model.default.recipes import Recipes
from depotlab.model.default.shifts import Shifts

NEW = -1
"""The place of a recipe that is not among the batches with a curve."""
LEFT_TO_PHYSICS = (*POLYMER_FACTORS, "temperature_c")
"""Until the batches vary one of these, it only shifts a curve. So a slower polymer stays slower."""


@dataclass(frozen=True, eq=False)
class Lines:
    """Drawn curves on the scale g, before they are shifted."""

    logits: Floats
    """(recipe, draw, grid)"""
    shifts: Floats
    """(recipe, draw), beyond the expected ones."""


@dataclass(frozen=True, eq=False)
class Laboratory:
    """It is fitted when it is first asked. It may have measured nothing."""

    library: Library
    batches: Recipes
    """Those on which anything was measured, in the order of their names."""
    points: Mapping[int, Points]
    """By row, of those that have a curve."""

    @cached_property
    def sampled(self) -> Recipes:
        """The batches that have a curve."""
        return self.batches.take(np.array(list(self.points), int))

    @cached_property
    def curves(self) -> list[Points]:
        """Row for row with `sampled`."""
        return list(self.points.values())

    @cached_property
    def outcomes(self) -> Outcomes:
        """Of its batches."""
        return Outcomes(self.library, self.batches)

    @cached_property
    def shifts(self) -> Shifts:
        """What the physics expects."""
        return Shifts(self.library, self.sampled)

    @cached_property
    def curve_fit(self) -> CurveFit:
        """For a laboratory that has curves."""
        sampled = self.sampled
        columns = sampled.columns
        if (
            LOADING in self.outcomes.measured
            and not np.isnan(columns.column(RATIO) + columns.column(ENCAPSULATION)).any()
        ):
            # The loading only restates those two.
            columns = columns.only(np.array(columns.names) != LOADING)
        columns = self.outcomes.expected(columns)
        samples = Samples.of(self.curves, self.shifts.by_heat(sampled))

        def fit() -> CurveFit:
            candidates = self.library.candidates(sampled, self.shifts.offset_sds(sampled).min())
            expected = self.shifts.expected(sampled)
            return CurveFit.of(
                samples, columns, candidates, expected, self.shifts.terms(sampled), self.library.parameters
            )

        return kept(
            fit, self.library, sampled.tree_inputs, sampled.steps, *vars(columns).values(), *vars(samples).values()
        )

    @property
    def assay_sds(self) -> Floats:
        """Of one measurement: in points, and as a share of release."""
        sds = np.sqrt(self.curve_fit.scatter.values) if self.points else np.array(self.library.parameters.scatter_sds)
        return np.asarray(sds[ASSAY:], np.float32)

    def release_pct(self, recipes: Recipes, places: Ints, days: Floats, draws: Draws) -> Floats:
        """(recipe, draw, day), before assay noise. `places` are the recipes' among the batches with a curve."""
        if not self.points:
            return self._read(self._from_library(recipes, draws), recipes, days, 0)
        columns = self.outcomes.expected(recipes.columns)
        steps = recipes.steps.copy()
        steps[:, SIZE] = size_steps(columns.column(FACTORS[SIZE]))
        sized = replace(recipes, steps=steps)
        lines = self._given_batches(sized, columns, places, draws)
        release_pct = self._read(lines, sized, days, self.curve_fit.middle_column)

        # Steps of the golden ratio spread any share evenly over the draws.
        turns = (np.arange(1, draws.count + 1) * (np.sqrt(5) - 1) / 2) % 1
        is_stranger = turns < self._stranger_chances(recipes, places)[:, None]
        for alone, rows in self._on_their_own(np.flatnonzero(is_stranger.any(axis=1)), places):
            own_pct = alone.release_pct(recipes.take(rows), np.minimum(places[rows], 0), days, draws)
            release_pct[rows] = np.where(is_stranger[rows, :, None], own_pct, release_pct[rows])
        return release_pct

    def _read(self, lines: Lines, recipes: Recipes, days: Floats, best_known_column: int) -> Floats:
        _stop_falling(lines.logits, best_known_column)
        log_days = np.log(np.maximum(days, 1e-9)) - self.shifts.by_heat(recipes)[:, None, None]
        shifts = lines.shifts + self.shifts.expected(recipes)[:, None]
        logits = values_at(lines.logits, unshifted(log_days.astype(np.float32), shifts[..., None].astype(np.float32)))
        return np.asarray(from_logit(logits) * np.minimum(days / GRID_DAYS[0], 1).astype(np.float32))

    def _from_library(self, recipes: Recipes, draws: Draws) -> Lines:
        """Each recipe draws training curves, which have their scatter in them already.

        The polymer has no say in which, so in every draw a slower polymer is slower.
        """
        order = self.library.fast_to_slow
        picks = order[
            evenly_picked(self.library.votes(recipes)[:, order] + priors.UNVOTED_SHARE / len(order), draws.count)
        ]
        # One level for all times, as evening out a wavy line would lift every plateau.
        deviations = draws.widening * priors.UNMEASURED_DEVIATION_SD * draws.shared("level", 1)
        offsets = draws.widening * np.outer(self.shifts.offset_sds(recipes), draws.shared("offset", 1))
        return Lines(self.library.logits[picks] + deviations, offsets + self.shifts.by_own_series(recipes, picks))

    def _given_batches(self, recipes: Recipes, columns: Columns, places: Ints, draws: Draws) -> Lines:
        fit = self.curve_fit
        typical, weights = fit.shared_draws(draws)
        is_new = (places == NEW)[:, None]

        inputs = fit.effects.inputs_of(columns)
        terms, left_out = fit.effects.terms_of(inputs)
        of_columns = np.tensordot(np.c_[terms, self.shifts.terms(recipes)].astype(np.float32), weights, 1)
        untried = np.outer(fit.effects.untried_squares(columns, but=LEFT_TO_PHYSICS), fit.effects.line_variances)
        unknown = is_new * (fit.effects.surface_variances(left_out) + untried)[:, PART_OF_RESPONSE]
        unknown_sds = draws.widening * np.sqrt(unknown[:, None], dtype=np.float32)
        of_columns += unknown_sds * draws.own("unknown effects", recipes.names, unknown.shape[1])
        for at, errors in self._input_errors(recipes, inputs, draws).items():
            of_columns += (is_new * errors).astype(np.float32)[..., None] * weights[at]

        sds = draws.widening * by_scatter_term(fit.scatter.drawn_sds(draws.shared("scatter", len(fit.scatter.values))))
        of_scatter = np.empty((len(recipes), *sds.shape), np.float32)
        of_scatter[:] = sds * draws.own("scatter", recipes.names, sds.shape[1])
        rows = np.flatnonzero(places != NEW)
        if len(rows):
            noises = draws.widening * draws.own("noise", recipes.names[rows], fit.samples.log_days.shape[1])
            of_scatter[rows] += fit.scatter_corrections(
                places[rows], typical, of_columns[rows], of_scatter[rows], noises
            )

        shapes = np.concatenate([of_columns[..., 1:], of_scatter[..., 1:]], axis=-1)
        basis = np.c_[effect_basis(), scatter_basis()].T.astype(np.float32)
        logits = (shapes.reshape(-1, len(basis)) @ basis).reshape(len(recipes), draws.count, -1)
        logits += typical
        return Lines(logits, of_columns[..., 0] + of_scatter[..., 0])

    def _input_errors(self, recipes: Recipes, inputs: Floats, draws: Draws) -> dict[int, Floats]:
        """By input that some recipe lacks, (recipe, draw): how far it may lie from what stood in for it."""
        effects = self.curve_fit.effects
        outcomes: dict[str, Floats] = {}
        errors: dict[int, Floats] = {}
        for number, scale in enumerate(effects.varying):
            is_missing = np.isnan(recipes.columns.column(scale.name))[:, None]
            if not isinstance(scale, NumberScale) or not is_missing.any():
                continue
            at = int(np.searchsorted(effects.column_of_input, number))
            if scale.name in self.outcomes.measured:
                outcomes = outcomes or self.outcomes.draws(recipes, draws)
                errors[at] = scale.inputs(outcomes[scale.name])[..., 0] - inputs[:, at, None]
            else:
                errors[at] = (
                    is_missing * effects.batch_inputs[:, at].std() * draws.own(scale.name, recipes.names)[..., 0]
                )
        return errors

    def _stranger_chances(self, recipes: Recipes, places: Ints) -> Floats:
        """That each does not share the laboratory's curve: a recipe by how far it lies, and a batch by its points."""
        columns = recipes.columns
        squares = self.curve_fit.effects.untried_squares(columns, but=LEFT_TO_PHYSICS) / len(self.points)
        ph_gaps = np.abs(columns.column("medium_ph")[:, None] - self.sampled.columns.column("medium_ph")).min(axis=1)
        of_recipes = -np.expm1(-squares / priors.STRANGER_SQUARES - ph_gaps**2)
        return np.where(places == NEW, of_recipes, self._odd_batch_chances[places])

    @cached_property
    def _odd_batch_chances(self) -> Floats:
        """A batch that has released nearly all has nothing left to forecast."""
        is_running = np.array([own.rising_pct[-1] < COMPLETE_PCT for own in self.curves])
        return np.asarray(self.curve_fit.odd_chances * is_running * (len(self.curves) > 1))

    def _on_their_own(self, rows: Ints, places: Ints) -> Iterator[tuple["Laboratory", Ints]]:
        """Laboratories that know nothing but some rows' own points, each with its rows."""
        new_rows = rows[places[rows] == NEW]
        if len(new_rows):
            yield Laboratory(self.library, self.batches.take(rows[:0]), {}), new_rows
        for row in rows[places[rows] != NEW, None]:
            yield Laboratory(self.library, self.sampled.take(places[row]), {0: self.curves[places[row][0]]}), row


def _stop_falling(logits: Floats, column: int) -> None:
    """In place, outwards from the time that is best known, which so stays as it was drawn."""
    np.maximum.accumulate(logits[..., column:], axis=-1, out=logits[..., column:])
    np.minimum.accumulate(logits[..., column::-1], axis=-1, out=logits[..., column::-1])
