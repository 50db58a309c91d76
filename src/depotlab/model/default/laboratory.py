"""The posterior for one laboratory: the batches of one study that share a family of polymers.

It is fitted when it is first asked, and then gives joint draws of curves and outcomes for any recipes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from depotlab.core import mass_balance
from depotlab.core.arrays import Floats, Ints
from depotlab.core.columns import Role
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO
from depotlab.model.default.curve_fit import ASSAY, PART_OF_RESPONSE, CurveFit, Samples, scatter_variances
from depotlab.model.default.features import Columns, NumberScale, scales_of, usual_steps
from depotlab.model.default.grid import GRID_DAYS, from_logit, values_at
from depotlab.model.default.kernels import column_basis, laboratory_basis, scatter_basis
from depotlab.model.default.library import Library
from depotlab.model.default.outcomes import MADE, FailureFit, OutcomeFit
from depotlab.model.default.physics import (
    END_CAP,
    FACTORS,
    IS_POLYMER,
    SIZE,
    SLOPE_SDS,
    TEMPERATURE,
    UNSTATED_SDS,
    unshifted,
)
from depotlab.model.default.points import Points
from depotlab.model.default.priors import p
from depotlab.model.default.random_numbers import Draws
from depotlab.model.default.recipes import Recipes
from depotlab.model.default.regression import EffectPrior, Effects
from depotlab.model.default.variances import Variances

PH_SHIFT_SD = 0.4


@dataclass(frozen=True, eq=False)
class Laboratory:
    """Its measured batches, in the order of their names. It may have none."""

    library: Library
    batches: Recipes
    points: Mapping[int, Points]
    """By row, of those that have a curve."""
    widening: float = 1
    _outcome_fits: dict[str, OutcomeFit] = field(default_factory=dict, init=False)
    _shared_draws: dict[tuple[int, int], tuple[Floats, Floats]] = field(default_factory=dict, init=False)

    @cached_property
    def _fingerprint(self) -> tuple[object, ...]:
        batches = self.batches
        columns = batches.columns
        arrays = [columns.values, columns.roles, columns.is_text, batches.tree_inputs, batches.steps]
        arrays += [batches.is_made, batches.is_failed, np.array(list(self.points))]
        arrays += [line for own in self.points.values() for line in (own.time_days, own.measured_pct)]
        return (self.library, columns.names, *(array.tobytes() for array in arrays))

    def __hash__(self) -> int:
        return hash(self._fingerprint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Laboratory) and self._fingerprint == other._fingerprint

    @cached_property
    def tried(self) -> dict[str, Floats]:
        """By column that some batch states, the values that they state."""
        columns = self.batches.columns
        stated = {name: values[~np.isnan(values)] for name, values in zip(columns.names, columns.values.T, strict=True)}
        return {name: values for name, values in stated.items() if len(values)}

    @property
    def outcome_names(self) -> list[str]:
        """Those that some batch has."""
        return list(self._measured)

    # Outcomes

    @cached_property
    def _measured(self) -> dict[str, Floats]:
        """By outcome that some batch has, its values. A planned batch's are only its aims."""
        batches = self.batches
        outcomes = _given_outcomes(batches.columns)
        values = {
            name: np.where(batches.is_made | batches.is_failed, given, np.nan) for name, given in outcomes.items()
        }
        return {name: given for name, given in values.items() if not np.isnan(given).all()}

    def _outcome_fit(self, name: str) -> OutcomeFit:
        if name not in self._outcome_fits:
            has_it = ~np.isnan(self._measured[name])
            self._outcome_fits[name] = OutcomeFit.of(
                name, self.batches.columns.take(has_it), self._measured[name][has_it]
            )
        return self._outcome_fits[name]

    @cached_property
    def _failure_fit(self) -> FailureFit:
        was_tried = self.batches.is_made | self.batches.is_failed
        return FailureFit.of(self.batches.columns.take(was_tried), self.batches.is_made[was_tried])

    def outcomes(self, recipes: Recipes, draws: Draws) -> dict[str, Floats]:
        """By outcome, (recipe, draw). One that a recipe states is the same in every draw."""
        given = _given_outcomes(recipes.columns)
        names = dict.fromkeys([*self.library.curves.outcomes, *given])
        settings = set(recipes.columns.names) - set(given)
        outcomes = {}
        for name in sorted(names.keys() - settings, key=lambda name: (name == LOADING, name)):
            values = np.repeat(given.get(name, np.full(len(recipes), np.nan))[:, None], draws.count, axis=1)
            if name == LOADING and ENCAPSULATION in outcomes:
                balanced = mass_balance.loading_pct(
                    recipes.columns.column(RATIO)[:, None], outcomes[ENCAPSULATION].clip(0, 100)
                )
                values = np.where(np.isnan(values), balanced, values)
            lacking = np.flatnonzero(np.isnan(values[:, 0]))
            if len(lacking):
                values[lacking] = self._predicted_outcome(name, recipes.take(lacking), draws)
            outcomes[name] = values
        if self.batches.is_failed.any():
            chances = self._failure_fit.draws_at(recipes.columns, draws.own(MADE, recipes.names)[..., 0], draws.seed)
            outcomes[MADE] = np.where((recipes.is_made | recipes.is_failed)[:, None], recipes.is_made[:, None], chances)
        return outcomes

    def _predicted_outcome(self, name: str, recipes: Recipes, draws: Draws) -> Floats:
        scores = draws.own(name, recipes.names)[..., 0]
        if name in self._measured:
            return self._outcome_fit(name).draws_at(recipes.columns, scores, draws.seed)
        values = self.library.curves.outcomes.get(name)
        if values is None:
            return np.full((len(recipes), draws.count), np.nan)
        # No batch has it, so it is that of the training batches most like the recipe, or of any other.
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        picks = _picks(self.library.votes(recipes)[:, order] + 1 / len(values), draws.count)
        ranks = draws.shared(f"library {name}", 1)[:, 0].argsort().argsort()
        return np.where((recipes.is_described & recipes.has_particles)[:, None], values[order][picks[:, ranks]], np.nan)

    def _with_expected_outcomes(self, columns: Columns) -> Columns:
        given = _given_outcomes(columns)
        lacking = [name for name in self._measured if name in self._curve_columns and np.isnan(given[name]).any()]
        expected = {name: self._outcome_fit(name).middle_at(columns) for name in lacking}
        return columns.filled(given).filled(expected)

    # Curves

    @cached_property
    def sampled(self) -> Recipes:
        """The batches that have a curve."""
        return self.batches.take(np.array(list(self.points), int))

    @cached_property
    def _curve_columns(self) -> list[str]:
        """A loading that follows from the ratio and the encapsulation says nothing more."""
        columns = self.sampled.columns
        is_balanced = (
            LOADING in self._measured and not np.isnan(columns.column(RATIO) + columns.column(ENCAPSULATION)).any()
        )
        return [name for name in columns.names if not (name == LOADING and is_balanced and not p.x2)]

    @cached_property
    def _centre(self) -> Floats:
        """Each factor's mean step among the batches with a curve; NaN where none states it."""
        steps = self.sampled.steps
        counts = np.count_nonzero(~np.isnan(steps), axis=0)
        return np.where(counts, np.nansum(steps, axis=0) / np.maximum(counts, 1), np.nan)

    def _steps(self, recipes: Recipes) -> Floats:
        """With no gaps. A figure that either side lacks makes no difference, but an end cap is one kind or the other."""
        usual = self.library.usual_steps
        if not self.points:
            return np.where(np.isnan(recipes.steps), usual, recipes.steps)
        is_shared = ~np.isnan(recipes.steps + self._centre)
        steps = np.where(is_shared, recipes.steps, np.where(np.isnan(self._centre), usual, self._centre))
        steps[:, END_CAP] = np.nan_to_num(recipes.steps[:, END_CAP])
        return steps

    def _expected_shifts(self, recipes: Recipes) -> Floats:
        """Size shifts a curve within a laboratory, and not between laboratories."""
        steps = self._steps(recipes)
        slopes = self.library.slopes
        by_size = np.nan_to_num(steps[:, SIZE] - self._centre[SIZE]) * slopes[SIZE]
        return np.asarray(steps[:, IS_POLYMER] @ slopes[IS_POLYMER] + by_size)

    def _heat_shifts(self, recipes: Recipes) -> Floats:
        return np.asarray(recipes.steps[:, TEMPERATURE] * self.library.slopes[TEMPERATURE])

    def _physics_terms(self, recipes: Recipes) -> Floats:
        """(recipe, term): shifts for standard normal unknowns that the whole laboratory shares.

        They are its own slopes, the effect of pH, and each figure that is not stated, such as the end cap.
        """
        slope_terms = self._steps(recipes) * SLOPE_SDS * p.slope_scale
        unstated_terms = np.isnan(recipes.steps) * self.library.slopes * UNSTATED_SDS
        return np.c_[slope_terms, unstated_terms, PH_SHIFT_SD * recipes.columns.column("medium_ph")]

    def _shift_sds_beyond_library(self, recipes: Recipes) -> Floats:
        """From figures that are missing, or beyond those of the training curves."""
        library = self.library
        beyond = recipes.steps - recipes.steps.clip(library.steps.min(axis=0), library.steps.max(axis=0))
        sds = np.where(
            np.isnan(recipes.steps), IS_POLYMER * library.slopes * library.steps.std(axis=0), beyond * SLOPE_SDS
        )
        return np.asarray(np.sqrt((sds**2).sum(axis=1) + (PH_SHIFT_SD * recipes.ph_outside) ** 2))

    @cached_property
    def _mean_physics_terms(self) -> Floats:
        return np.asarray(self._physics_terms(self.sampled).mean(axis=0))

    @cached_property
    def curve_fit(self) -> CurveFit:
        """For a laboratory that has curves."""
        sampled = self.sampled
        columns = self._with_expected_outcomes(sampled.columns)
        columns = columns.only(np.isin(columns.names, self._curve_columns))
        variances = np.array([p.col_shift, p.col_early, p.col_v]) ** 2
        prior = EffectPrior(variances.tolist(), p.square, p.surface, p.all_sd, p.col_sd, p.part_sd)
        offset_sd = np.hypot(p.jitter, self._shift_sds_beyond_library(sampled).min())
        return CurveFit.of(
            samples=Samples.of(list(self.points.values()), self._heat_shifts(sampled)),
            prior=self.library.candidates(sampled, offset_sd),
            effects=Effects.before_data(columns, scales_of(columns, usual_steps()), prior),
            scatter=_expected_scatter(),
            expected_shifts=self._expected_shifts(sampled),
            physics_terms=self._physics_terms(sampled) - self._mean_physics_terms,
        )

    def release_pct(self, recipes: Recipes, places: Ints, days: Floats, draws: Draws) -> Floats:
        """(recipe, draw, day), before assay noise. `places` are the recipes' among those with a curve, or -1."""
        if self.points:
            logits, shifts = self._given_batches(recipes, places, draws)
        else:
            logits, shifts = self._from_library(recipes, draws)
        log_days = np.log(np.maximum(days, 1e-9)) - self._heat_shifts(recipes)[:, None, None]
        shifts = shifts + self._expected_shifts(recipes)[:, None]
        places_in_time = unshifted(log_days.astype(np.float32), shifts[..., None].astype(np.float32))
        release_pct = from_logit(values_at(np.maximum.accumulate(logits, axis=-1), places_in_time))
        return np.asarray(release_pct * np.minimum(days / GRID_DAYS[0], 1).astype(np.float32))

    def assay_sds(self) -> Floats:
        """Of one measurement: in points, and as a share of release."""
        scatter = self.curve_fit.scatter if self.points else _expected_scatter()
        return np.asarray(np.sqrt(scatter.values[ASSAY:]))

    def _from_library(self, recipes: Recipes, draws: Draws) -> tuple[Floats, Floats]:
        """With no curve measured, each recipe draws its own from the library. A library curve has its scatter in it."""
        library = self.library
        order = library.fast_to_slow
        picks = order[_picks(library.votes(recipes)[:, order] + p.prior_floor / len(order), draws.count)]
        basis = laboratory_basis()
        deviations = self.widening * p.prior_dev * draws.shared("deviation", basis.shape[1]) @ basis.T
        sds = np.hypot(p.jitter, self._shift_sds_beyond_library(recipes))
        return library.logits[picks] + deviations.astype(np.float32), self.widening * sds[:, None] * draws.shared(
            "offset", 1
        ).T

    def _given_batches(self, recipes: Recipes, places: Ints, draws: Draws) -> tuple[Floats, Floats]:
        fit = self.curve_fit
        key = (draws.count, draws.seed)
        if key not in self._shared_draws:
            typical, weights = fit.shared_draws(*key, self.widening)
            self._shared_draws[key] = typical.astype(np.float32), weights.swapaxes(1, 2).astype(np.float32)
        typical, weights = self._shared_draws[key]

        columns = self._with_expected_outcomes(recipes.columns)
        inputs = fit.effects.inputs_of(columns)
        terms, left_out = fit.effects.terms_of(inputs)
        terms = np.c_[terms, self._physics_terms(recipes) - self._mean_physics_terms].astype(np.float32)
        of_columns = np.tensordot(terms, weights, 1)
        is_new = places < 0
        unknown = fit.effects.unknown_variances(columns, left_out, but=FACTORS)[:, PART_OF_RESPONSE] * is_new[:, None]
        of_columns += (
            self.widening
            * np.sqrt(unknown[:, None], dtype=np.float32)
            * draws.own("unknown effects", recipes.names, unknown.shape[1])
        )
        for at, strays in self._input_strays(recipes, inputs, draws).items():
            of_columns += (strays * is_new[:, None]).astype(np.float32)[..., None] * weights[at]

        sds = self.widening * fit.scatter.drawn_sds(draws.shared("scatter", len(fit.scatter.values)))
        own_sds = scatter_variances(sds).astype(np.float32)
        of_scatter = np.repeat(
            own_sds * draws.own("scatter", recipes.names, own_sds.shape[1]),
            len(recipes) if draws.same_scatter else 1,
            axis=0,
        )
        if not is_new.all():
            rows = np.flatnonzero(~is_new)
            noise_scores = draws.own("noise", recipes.names[rows], fit.samples.log_days.shape[1])
            of_scatter[rows] += fit.scatter_corrections(
                places[rows], typical, of_columns[rows], of_scatter[rows], noise_scores
            )

        shapes = np.concatenate([of_columns[..., 1:], of_scatter[..., 1:]], axis=-1)
        basis = np.c_[column_basis(), scatter_basis()].T.astype(np.float32)
        logits = (shapes.reshape(-1, len(basis)) @ basis).reshape(len(recipes), draws.count, -1)
        logits += typical
        return logits, of_columns[..., 0] + of_scatter[..., 0]

    def _input_strays(self, recipes: Recipes, inputs: Floats, draws: Draws) -> dict[int, Floats]:
        """By input that some recipe lacks, (recipe, draw): how far it may lie from what stood in for it."""
        effects = self.curve_fit.effects
        gaps = {
            int(np.searchsorted(effects.column_of_input, at)): scale
            for at, scale in enumerate(effects.varying)
            if isinstance(scale, NumberScale) and np.isnan(recipes.columns.column(scale.name)).any()
        }
        outcomes = self.outcomes(recipes, draws) if any(scale.name in self._measured for scale in gaps.values()) else {}
        strays = {}
        for at, scale in gaps.items():
            if scale.name in outcomes:
                strays[at] = scale.inputs(outcomes[scale.name])[..., 0] - inputs[:, at, None]
            else:
                is_missing = np.isnan(recipes.columns.column(scale.name))[:, None]
                strays[at] = (
                    is_missing * effects.batch_inputs[:, at].std() * draws.own(scale.name, recipes.names)[..., 0]
                )
        return strays


def _expected_scatter() -> Variances:
    covariance = np.zeros((4, 4))
    covariance[:2, :2] = p.own_sd**2 + 0.7**2 * np.eye(2)
    covariance[2:, 2:] = p.noise_sd**2 * (1 + np.eye(2))
    return Variances.before_data(np.array([p.own_shift, p.own_v, p.noise, p.noise_share]) ** 2, covariance)


def _given_outcomes(columns: Columns) -> dict[str, Floats]:
    """By outcome. A loading gives the encapsulation, by the mass balance."""
    given = {name: columns.column(name) for name, role in zip(columns.names, columns.roles) if role == Role.OUTCOME}
    if LOADING in given and (ENCAPSULATION in given or ENCAPSULATION not in columns.names):
        ratios = columns.column(RATIO)
        implied = given[LOADING] * (1 + ratios) / np.where(ratios > 0, ratios, np.nan)
        stated = columns.column(ENCAPSULATION)
        given[ENCAPSULATION] = np.where(np.isnan(stated), np.minimum(implied, 100), stated)
    return given


def _picks(weights: Floats, count: int) -> Ints:
    """(row, draw): places in rising order, each as often as its weight in that row asks."""
    totals = np.cumsum(weights, axis=1, dtype=float)
    ends = np.floor(totals * (count / totals[:, -1:]) + 0.5).astype(np.intp)
    places = np.tile(np.arange(weights.shape[1]), len(weights))
    return places.repeat(np.diff(ends, prepend=0).ravel()).reshape(len(weights), count)
