"""What each of a laboratory's settings does to its batches, from those batches alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.columns import Role, numbers_of
from depotlab.core.curves import days_to_reach
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import DESCRIPTORS, label_of
from depotlab.core.mass_balance import RATIO
from depotlab.core.milestones import BURST_DAY
from depotlab.core.result import Result, Summary, cell_text, listed
from depotlab.core.spread import DRAWS
from depotlab.experiment import Data, Experiment, experiment_of
from depotlab.experiment.forms import DosageForm
from depotlab.experiment.observations import Observations
from depotlab.experiment.statuses import Status
from depotlab.model.explain.confounding import Contrast, confounded_sets, confounding_note, contrasts_of
from depotlab.model.kinds import curve_model, model_for
from depotlab.model.linear_model import slope_intervals

MIN_BATCHES, MAX_BATCHES, MAX_CONTRASTS = 4, 5_000, 200
RESPONSE_LABELS = {"burst_pct": "Day-1 burst (%)", "t50_days": "t50 (days)", "t80_days": "t80 (days)"}
# A response that spans this ratio or more is analysed in logs, where effects multiply.
LOG_RATIO = 2


def response_label(name: str) -> str:
    """For people."""
    return RESPONSE_LABELS.get(name) or label_of(name)


@dataclass(frozen=True, eq=False, repr=False)
class Effects(Result):
    """Each setting's effect on each response, over the range that the batches span, with a 90% interval."""

    table: pd.DataFrame
    confounded: list[list[str]]
    batch_count: int
    notes: tuple[str, ...]
    form: DosageForm

    def to_frame(self) -> pd.DataFrame:
        """response, factor, effect, lower, upper, and the change of the factor. Effects are in the response's unit."""
        return self.table.copy()

    def facts(self) -> Mapping[str, object]:
        return {"confounded": self.confounded, "batches": self.batch_count}

    def summary(self) -> Summary:
        tables = {}
        findings = []
        has_release = self.table["response"].isin(RESPONSE_LABELS).any()
        for response, rows in self.table.groupby("response", sort=False):
            rows = rows.iloc[np.argsort(-rows["effect"].abs().to_numpy(), kind="stable")]
            is_clear = (rows["lower"] > 0) | (rows["upper"] < 0)
            tables[response_label(str(response))] = pd.DataFrame(
                {
                    "Setting": rows["factor"].map(self.form.label),
                    "Changed from": rows["change"],
                    "Effect": rows["effect"].map(_signed),
                    "90% interval": rows["lower"].map(_signed) + " to " + rows["upper"].map(_signed),
                    "Clear": is_clear,
                }
            )
            if (response in RESPONSE_LABELS or not has_release) and is_clear.any():
                top = rows[is_clear].iloc[0]
                findings.append(_finding(str(response), self.form.label(top["factor"]), top["change"], top["effect"]))
        subject = "release" if has_release else "an outcome"
        lead = f"In these {self.batch_count} batches, no setting has a clear effect on {subject} yet."
        if findings:
            lead = f"These are the largest clear effects in {self.batch_count} batches. {' '.join(findings)}"
        return Summary("What each setting does", lead, tables, self.notes)


def _finding(response: str, setting: str, change: str, effect: float) -> str:
    size = cell_text(abs(effect))
    if response == "burst_pct":
        outcome = f"{'raises' if effect > 0 else 'lowers'} the day-1 burst by {size} points"
    elif response not in RESPONSE_LABELS:
        outcome = f"{'raises' if effect > 0 else 'lowers'} {label_of(response)} by {size}"
    else:
        outcome = f"{'lengthens' if effect > 0 else 'shortens'} {response.removesuffix('_days')} by {size} days"
    return f"{setting} from {change} {outcome}."


def _signed(value: float) -> str:
    return f"+{cell_text(value)}" if value > 0 else cell_text(value)


def effects(
    formulations: Data,
    release: Data | None = None,
    *,
    outcomes: Sequence[str] = (),
    use: Sequence[str] = (),
) -> Effects:
    """Estimate what each setting does to burst, t50, t80 and each measured outcome.

    Args:
        formulations: The batches' recipes, with whatever was measured on them.
        release: Their release, if any. Where a batch has not reached a level yet, the intervals allow for its forecast.
        outcomes: Columns that are measured on a batch, beyond those that are known by name, such as size.
        use: Columns to take as settings although they look like outcomes or records.

    Returns:
        Each effect with its 90% interval, and the settings that the batches cannot tell apart.

    Example:
        >>> import depotlab
        >>> tables = "examples/simulated_round1_recipes.csv", "examples/simulated_round1_release.csv"
        >>> table = depotlab.effects(*tables).to_frame().set_index(["response", "factor"])
        >>> table.loc[("burst_pct", "polymer_conc_pct"), "change"]
        '5.3 to 22'
        >>> bool(table.loc[("burst_pct", "polymer_conc_pct"), "upper"] < 0)  # That clearly lowers the burst.
        True
    """
    experiment = experiment_of(formulations, release, are_running=True).learning_from(use)
    named = [key for key in outcomes if key in experiment.columns and Role.OUTCOME in experiment.possible_roles(key)]
    experiment = experiment.with_roles(dict.fromkeys(named, Role.OUTCOME))
    observations = Observations.of_own_batches(experiment)
    recipes = observations.recipes
    # A planned batch's outcomes are only its aims.
    was_tried = recipes["formulation"].map(observations.statuses) != Status.PLANNED
    has_outcome = recipes[observations.keys(Role.OUTCOME)].notna().any(axis=1) & was_tried
    batches = recipes[recipes["formulation"].isin(observations.curves) | has_outcome].reset_index(drop=True)
    if not MIN_BATCHES <= len(batches) <= MAX_BATCHES:
        raise InputError(
            f"{len(batches):,} batches have a recipe and a curve or a measured outcome, expected {MIN_BATCHES} to "
            f"{MAX_BATCHES:,}."
        )
    factors, outcome_names = _sorted_columns(experiment, observations, batches, outcomes, use)
    contrasts = contrasts_of(batches, factors)
    if not contrasts:
        raise InputError(f"Every setting is constant in these batches ({listed(factors, 8) or 'there are none'}).")
    if len(contrasts) > MAX_CONTRASTS:
        raise InputError(f"There are {len(contrasts):,} effects to estimate, and the limit is {MAX_CONTRASTS}.")

    responses, notes = _release_responses(batches["formulation"], observations)
    responses |= {name: numbers_of(batches, name)[:, None] for name in outcome_names}
    analyses = [_Analysis.of(name, draws, batches, factors) for name, draws in responses.items()]
    left_out = [response_label(analysis.response) for analysis in analyses if not analysis.is_possible]
    analyses = [analysis for analysis in analyses if analysis.is_possible]
    if not analyses:
        raise InputError("These batches do not differ in burst, t50, t80 or any outcome, so no setting has an effect.")
    if left_out:
        notes.append(f"Not analysed, as too few batches have it or all are alike in it: {listed(left_out, 12)}.")

    sets = dict.fromkeys(tuple(names) for analysis in analyses for names in confounded_sets(analysis.contrasts))
    confounded = [list(names) for names in sets]
    notes = [*observations.notes_without_further_curves, *map(confounding_note, confounded), *notes]
    notes = [*_too_few_notes(analyses), *notes]
    constant = [label_of(name) for name in factors if batches[name].nunique() == 1 and name not in DESCRIPTORS]
    if constant:
        notes.append(f"Constant in these batches, so their effect is unknown: {listed(constant, 12)}.")
    for name in dict.fromkeys(contrast.factor for contrast in contrasts):
        without = batches["formulation"][batches[name].isna()].tolist()
        if without:
            notes.append(f"{label_of(name)} is empty for {listed(without)}, so it counts there as the others' average.")
    if observations.recipeless:
        notes.append(f"Measured with no recipe, and left out: {listed(observations.recipeless)}.")
    table = pd.concat([analysis.effects() for analysis in analyses], ignore_index=True)
    return Effects(table, confounded, len(batches), tuple(notes), experiment.form)


def _sorted_columns(
    experiment: Experiment,
    observations: Observations,
    batches: pd.DataFrame,
    outcomes: Sequence[str],
    use: Sequence[str],
) -> tuple[list[str], list[str]]:
    """The factors, and the outcomes."""
    numeric = [str(name) for name in batches.select_dtypes("number")]
    for name in outcomes:
        if name not in numeric:
            raise unknown_choice("The outcome", name, numeric)
    measured = [name for name in dict.fromkeys([*observations.keys(Role.OUTCOME), *outcomes]) if name not in use]
    # A figure that only restates other numbers, as a ratio does two masses, is no setting of its own.
    sources = experiment.all_figures.sources
    restated = [
        name for name in sources if name not in (*experiment.columns, *use) and set(sources[name]) <= {*numeric}
    ]
    # Masses that make up one total are one choice, which their ratio states.
    masses = list(sources[RATIO]) if RATIO in restated else []
    if len(masses) == 2 and batches[masses].sum(axis=1).round(9).nunique() == 1:
        restated = [*masses, *(name for name in restated if name != RATIO)]
    factors = [name for name in observations.inputs if name not in (*measured, *restated) and batches[name].count()]
    measured = [name for name in measured if batches[name].count()]
    # A drug or a grade is one choice, and so either its name speaks or its figures do.
    if "drug" in batches and batches["drug"].nunique() > 1:
        factors = ["drug", *(name for name in factors if name not in DESCRIPTORS)]
    if "polymer_mw_kda" in factors and not batches["polymer_mw_kda"].hasnans:
        factors = [name for name in factors if name != "polymer"]
    if "study" in batches and batches["study"].nunique() > 1:
        factors.append("study")
    return factors, measured


def _release_responses(names: "pd.Series[str]", observations: Observations) -> tuple[dict[str, Floats], list[str]]:
    """Joint draws (batch, draw) of burst, t50 and t80, and notes. They are NaN for a batch with no curve.

    A figure that lies between a batch's points is taken as measured, as its assay noise shows in the residuals.
    """
    has_curve = names.isin(observations.curves).to_numpy()
    if not has_curve.any():
        return {}, []
    model = curve_model(model_for(None, observations.recipes))
    own_curves = {name: observations.curves[name] for name in names[has_curve]}
    own_tests = replace(observations, table=observations.recipes, curves=own_curves)
    prediction = model.predict_observed(own_tests, [BURST_DAY]).of(own_curves)
    spread = prediction.spread
    middles = prediction.milestones()
    notes = [note for note in prediction.notes if note.startswith(("Set aside", "Measured release falls"))]
    sampled_days = [prediction.measured[name].time_days for name in prediction.names]
    first_days, last_days = np.array([days[days > 0][[0, -1]] for days in sampled_days]).T

    responses = {name: np.full((len(names), DRAWS), np.nan) for name in RESPONSE_LABELS}
    is_sampled = (first_days <= BURST_DAY) & (last_days >= BURST_DAY)
    drawn_pct = spread.sample(DRAWS, [BURST_DAY])[..., 0]
    responses["burst_pct"][has_curve] = np.where(is_sampled[:, None], middles[["burst_pct"]], drawn_pct)
    for level_pct in (50, 80):
        middle_days = middles[f"t{level_pct}_days"].to_numpy()
        is_forecast = middle_days > last_days
        # Leaving the slow batches out would hide what slows them, but mostly forecast times would show only the model.
        if is_forecast.mean() > 0.5:
            continue
        days = np.repeat(middle_days[:, None], DRAWS, axis=1)
        if is_forecast.any():
            curves_pct = spread.take(np.flatnonzero(is_forecast)).sample(DRAWS)
            drawn_days = days_to_reach(level_pct, spread.grid_days, curves_pct)
            days[is_forecast] = drawn_days.clip(last_days[is_forecast, None], spread.grid_days[-1])
            late = listed(np.array(prediction.names)[is_forecast])
            notes.append(f"{late} did not reach {level_pct}%. That time is a forecast, and the intervals allow for it.")
        responses[f"t{level_pct}_days"][has_curve] = days
    return responses, notes


@dataclass(frozen=True, eq=False)
class _Analysis:
    """One response, in the batches that have it."""

    response: str
    draws: Floats
    """(batch, draw)"""
    contrasts: Sequence[Contrast]

    @classmethod
    def of(cls, response: str, draws: Floats, batches: pd.DataFrame, factors: Sequence[str]) -> "_Analysis":
        has_it = ~np.isnan(draws[:, 0])
        return cls(response, draws[has_it], contrasts_of(batches[has_it], factors) if has_it.any() else [])

    @property
    def is_possible(self) -> bool:
        if len(self.draws) < MIN_BATCHES or not self.contrasts:
            return False
        return bool(np.ptp(self.draws, axis=0).max() > 1e-6 * np.abs(self.draws).max())

    def effects(self) -> pd.DataFrame:
        inputs = np.array([contrast.coded for contrast in self.contrasts]).T
        middles = np.median(self.draws, axis=1)
        if 0 < LOG_RATIO * middles.min() <= middles.max():
            # A draw of a small burst can be 0.
            log_slopes = slope_intervals(inputs, np.log(np.maximum(self.draws, middles.min() / 10)))
            # The same factor as a difference, for a batch that is otherwise in the middle.
            slopes = 2 * np.exp(np.log(middles).mean()) * np.sinh(log_slopes / 2)
        else:
            slopes = slope_intervals(inputs, self.draws)
        lower, effect, upper = slopes
        return pd.DataFrame(
            {
                "response": self.response,
                "factor": [contrast.factor for contrast in self.contrasts],
                "effect": effect,
                "lower": lower,
                "upper": upper,
                "change": [contrast.change for contrast in self.contrasts],
            }
        )


def _too_few_notes(analyses: Sequence[_Analysis]) -> list[str]:
    labels: dict[tuple[int, int], list[str]] = {}
    for analysis in analyses:
        if len(analysis.contrasts) >= len(analysis.draws) - 1:
            counts = len(analysis.draws), len(analysis.contrasts)
            labels.setdefault(counts, []).append(response_label(analysis.response))
    return [
        f"{batch_count} batches are too few to separate {effect_count} effects on {listed(names, 12)}."
        for (batch_count, effect_count), names in labels.items()
    ]
