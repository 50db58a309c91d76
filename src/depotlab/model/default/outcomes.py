"""What would be measured on a batch that is not made yet, such as its size and encapsulation."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from depotlab.core import mass_balance
from depotlab.core.arrays import Floats
from depotlab.core.columns import Role
from depotlab.core.formulations import OUTCOMES, QUANTITIES
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO
from depotlab.experiment.forms import DosageForm
from depotlab.experiment.observations import Observations
from depotlab.model.default.belief import BAND_SCORE
from depotlab.model.default.constants import Constants
from depotlab.model.default.features import Columns, Features
from depotlab.model.default.prior import Prior
from depotlab.model.gaussian_process import GaussianProcess, Problem

BAND_LEVELS = np.array([0.05, 0.5, 0.95])
NOT_MEASURED_VARIANCE = 1e4
# A percentage is taken on the logit of this ceiling, as assays can pass 100.
CEILING_PCT = 104

Bands = dict[str, Floats]
"""By column, (row, lower or middle or upper): a 90% band."""


def outcomes_from_training(prior: Prior, curve_weights: Floats, targets: Columns) -> Bands:
    """Those of the training batches most like each recipe, widened by all the others. NaN where it is given."""
    bands = {}
    for name, values in prior.curves.outcomes.items():
        lacking = np.isnan(targets.column(name))
        if lacking.any():
            order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
            shares = (curve_weights[:, order] + 1 / len(values)).cumsum(axis=1)
            ranks = (shares[:, None] < BAND_LEVELS[:, None] * shares[:, None, -1:]).sum(axis=2)
            bands[name] = np.where(lacking[:, None], values[order][ranks], np.nan)
    if LOADING in bands and ENCAPSULATION in bands:
        balanced = mass_balance.loading_pct(targets.column(RATIO)[:, None], bands[ENCAPSULATION])
        bands[LOADING] = np.where(np.isnan(balanced + bands[LOADING]), bands[LOADING], balanced)
    return bands


def measurable(bands: Bands, observations: Observations, learned_outcomes: Collection[str]) -> Bands:
    """Those of outcomes. One that the table lacks is given only for the dosage forms that have it."""
    forms = observations.recipes["dosage_form"]
    kept = {}
    for key, band in bands.items():
        if observations.roles.get(key) == Role.OUTCOME:
            kept[key] = band
        elif key not in observations.roles and key in (*OUTCOMES, *learned_outcomes):
            has_it = forms.isin([form for form in DosageForm if key in form.outcomes or key not in OUTCOMES])
            kept[key] = np.where(has_it.to_numpy()[:, None], band, np.nan)
    return kept


@dataclass(frozen=True)
class _Scale:
    """On which an outcome's effects add up, with a standard deviation of about `Constants.outcome_log_sd`."""

    ceiling: float | None
    is_logged: bool
    unit: float

    @classmethod
    def of(cls, name: str, values: Floats, constants: Constants) -> "_Scale":
        if values.min() <= 0:
            return cls(None, False, (values.std() or abs(values[0]) or 1) / constants.outcome_log_sd)
        if name.endswith(("_pct", "(%)")) and values.max() < CEILING_PCT - 1:
            # Near the ceiling, a step in the logit is a small one.
            return cls(CEILING_PCT, True, 1 + values.mean() / CEILING_PCT)
        return cls(None, True, 1)

    def forward(self, values: Floats) -> Floats:
        odds = values if self.ceiling is None else values / (self.ceiling - values)
        return np.asarray((np.log(odds) if self.is_logged else odds) / self.unit)

    def back(self, scaled: Floats) -> Floats:
        odds = np.exp(scaled * self.unit) if self.is_logged else scaled * self.unit
        return np.asarray(odds if self.ceiling is None else np.minimum(self.ceiling * odds / (1 + odds), 100))


def outcomes_from_batches(batches: Columns, targets: Columns, features: Features, constants: Constants) -> Bands:
    """Every numeric column that the batches have and the targets lack, regressed on the `features` that both have."""
    is_lacking = np.isnan(targets.values[0]) & ~np.isnan(batches.values).all(axis=0) & ~batches.is_text
    names = [name for name in batches.only(is_lacking).names if name in OUTCOMES or name not in QUANTITIES]
    if not names:
        return {}
    values = np.array([batches.column(name) for name in names])
    scales = [_Scale.of(name, row[~np.isnan(row)], constants) for name, row in zip(names, values, strict=True)]
    responses = np.array([scale.forward(row) for scale, row in zip(scales, values, strict=True)])
    problem = Problem(
        inputs=features.of_batches,
        responses=np.where(np.isnan(responses), np.nanmean(responses, axis=1, keepdims=True), responses),
        expected_sd=constants.outcome_log_sd,
        known_variances=NOT_MEASURED_VARIANCE * np.isnan(responses),
        line_weights=np.ones(len(features.names)),
        surface_weights=np.ones(len(features.names)),
        pooling=constants.pooling_weight * np.eye(len(names)),
        fixed_inputs=np.empty((values.shape[1], 0)),
    )
    estimate = GaussianProcess(problem, constants.hyperprior).predict(features.of_targets)
    untried = np.minimum(features.untried_squares(np.arange(len(targets.values)), but=("temperature_c",)), 4)
    sds = np.sqrt(estimate.variance + constants.outcome_log_sd**2 * untried[:, None])
    scaled = estimate.mean[..., None] + BAND_SCORE * sds[..., None] * np.array([-1, 0, 1])
    return {name: scale.back(scaled[:, at]) for at, (name, scale) in enumerate(zip(names, scales, strict=True))}
