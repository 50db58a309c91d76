"""From release and plasma tables to a validated level A correlation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from depotlab.core.checks import check_range
from depotlab.core.curves import FINISHED_PCT, Curve
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.files import PathLike
from depotlab.core.result import Result, Summary, listed
from depotlab.correlation.arms import MAX_ARMS, Arm, arm_of, doses_of
from depotlab.correlation.fitting import KINDS, Formulation, fit_map
from depotlab.correlation.mapping import BodyMap
from depotlab.correlation.reference import fit_reference
from depotlab.correlation.saved import Correlation, half_release_day
from depotlab.correlation.smoothing import smooth_release
from depotlab.correlation.validation import (
    LEVELS_PCT,
    MEASURES,
    Absorption,
    error_faults,
    prediction_errors,
    study_faults,
)
from depotlab.plasma import Body, UnitResponse
from depotlab.similarity.rules import MIN_POINTS

EQUAL_DOSES = "No doses are given, so all are taken to be equal. If they were not, the errors are wrong."
NOT_FOR_FILING = "This is an aid to a decision, and not validated software for a filing."
# An RMS miss of this share of the level is plain to see in a figure.
POOR_FIT = 0.15
MOST_ABSORBED = 1.2
_HEADERS = {
    "formulation": "Formulation",
    "cmax_ng_per_ml": "Cmax (ng/mL)",
    "predicted_cmax_ng_per_ml": "Predicted Cmax",
    "cmax_error_pct": "Cmax error (%)",
    "auc_ng_day_per_ml": "AUC (ng·day/mL)",
    "predicted_auc_ng_day_per_ml": "Predicted AUC",
    "auc_error_pct": "AUC error (%)",
}
_LEFT_OUT_HEADERS = {
    "formulation": "Formulation",
    "left_out_cmax_error_pct": "Cmax error (%)",
    "left_out_auc_error_pct": "AUC error (%)",
}


@dataclass(frozen=True, eq=False, repr=False)
class LevelA(Result):
    """A level A correlation with its validation. `save` writes it for later use."""

    body_map: BodyMap
    response: UnitResponse
    formulations: tuple[Formulation, ...]
    absorptions: tuple[Absorption, ...]
    references: tuple[Arm, ...]
    errors: pd.DataFrame
    faults: tuple[str, ...]
    has_doses: bool
    """Without them all doses are taken as equal, which serves for the errors but for no level in ng/mL."""
    notes: tuple[str, ...]

    @property
    def valid(self) -> bool:
        """Whether it passes internal validation, on formulations that can test it."""
        return not self.faults

    @property
    def correlation(self) -> Correlation:
        """What `plasma_level`, `compare`, `spec` and a design brief take."""
        if not self.has_doses:
            raise InputError("A correlation cannot be kept without the doses. Give a dose_mg column, or --depot-mg.")
        half_days = [half_release_day(item.release) for item in self.formulations]
        return Correlation(
            format="depotlab correlation",
            version=1,
            map=self.body_map,
            response=self.response,
            faults=self.faults,
            half_release_days=(min(half_days), max(half_days)),
        )

    def save(self, path: PathLike) -> Path:
        """Write the correlation as JSON."""
        return self.correlation.save(path)

    def to_frame(self) -> pd.DataFrame:
        """formulation, cmax_error_pct and auc_error_pct, the figures behind them, and the errors when left out."""
        return self.errors.copy()

    def absorbed(self) -> pd.DataFrame:
        """formulation, time_days and absorbed_pct, by deconvolution, at the sampling times."""
        parts = []
        for item, absorption in zip(self.formulations, self.absorptions, strict=True):
            days = item.arm.time_days
            absorbed_pct = np.interp(days, absorption.time_days, absorption.absorbed_pct)
            parts.append(pd.DataFrame({"formulation": item.arm.name, "time_days": days, "absorbed_pct": absorbed_pct}))
        return pd.concat(parts, ignore_index=True)

    def levy(self) -> pd.DataFrame:
        """formulation, release_pct, vitro_days and body_days: when each level is reached in both."""
        parts = []
        for item, absorption in zip(self.formulations, self.absorptions, strict=True):
            days = {"vitro_days": absorption.vitro_days, "body_days": absorption.body_days}
            parts.append(pd.DataFrame({"formulation": item.arm.name, "release_pct": LEVELS_PCT, **days}))
        return pd.concat(parts).dropna().reset_index(drop=True)

    def facts(self) -> Mapping[str, object]:
        return {
            "valid": self.valid,
            "reasons": self.faults,
            "map": self.body_map.kind,
            **asdict(self.body_map),
            **{f"mean_{measure}_error_pct": self._mean_error(measure) for measure in MEASURES},
            "response": asdict(self.response) if self.has_doses else None,
            "absorbed": self.absorbed(),
            "levy": self.levy(),
        }

    def summary(self) -> Summary:
        if self.valid:
            lead = (
                f"The correlation is valid: the prediction errors average {self._mean_error('cmax'):.1f}% for Cmax and "
                f"{self._mean_error('auc'):.1f}% for AUC, and none is over 15%."
            )
        else:
            lead = f"The correlation is not valid. {' '.join(self.faults)}"
        lead += f" By the map that fits best, {self.body_map}."
        # The verdict rests on it, so it does not wait among the notes.
        if EQUAL_DOSES in self.notes:
            lead += f" {EQUAL_DOSES}"
        # Adding 0 turns -0.0 into 0.0.
        shown = self.errors.apply(lambda column: column.round(1) + 0 if "error" in str(column.name) else column)
        tables = {"Prediction errors (observed less predicted)": shown[list(_HEADERS)].rename(columns=_HEADERS)}
        if len(self.formulations) > 1:
            tables["Each predicted from the others"] = shown[list(_LEFT_OUT_HEADERS)].rename(columns=_LEFT_OUT_HEADERS)
        notes = [note for note in self.notes if note != EQUAL_DOSES]
        return Summary("Level A correlation", lead, tables, [*self._cautions(), *notes, NOT_FOR_FILING])

    def _mean_error(self, measure: str) -> float:
        return float(self.errors[f"{measure}_error_pct"].abs().mean())

    def _cautions(self) -> list[str]:
        notes = []
        faults = error_faults(self.errors, "left_out_") if self.valid else []
        if faults:
            notes.append(f"It does less well on a formulation that it was not fitted to. {' '.join(faults)}")
        if len(self.formulations) == 2:
            notes.append("Two formulations are the least that will do. Three or more make a far better test.")
        poor = self.errors["formulation"][self.errors["profile_miss_pct"] > 100 * POOR_FIT].tolist()
        if poor:
            notes.append(f"The predicted profile misses the measured one by over 15% of Cmax (RMS): {listed(poor)}.")
        if self.body_map.amount_scale > MOST_ABSORBED:
            notes.append(
                "More seems to be absorbed than is released. Check the doses, the units and the body's response."
            )
        short = [item.arm.name for item in self.formulations if item.release.release_pct[0, -1] < FINISHED_PCT]
        if short:
            notes.append(f"Release in vitro ends below 80% for {listed(short)}, and nothing more is taken to come out.")
        return notes


def correlate(
    curves: Sequence[Curve],
    samples: pd.DataFrame,
    body: Body | None = None,
    references: Sequence[str] = (),
    depot_mg: float | None = None,
    doses_mg: Mapping[str, float] | None = None,
    time_map: str = "auto",
) -> LevelA:
    """Curves and a tidy plasma table pair by name. The response is `body`'s, or is fitted to the `references`."""
    if time_map not in KINDS:
        raise unknown_choice("The map", time_map, KINDS)
    if (body is None) == (not references):
        raise InputError(
            "Give the body's response in one way: by two of its clearance, volume and half-life, or by the name of an "
            "intravenous or immediate-release reference."
        )
    check_range("depot_mg", depot_mg, 1e-6, 1e6)
    count = samples["formulation"].nunique()
    if count > MAX_ARMS:
        raise InputError(f"The plasma table has {count:,} formulations, and the limit is {MAX_ARMS}.")
    doses = doses_of(samples, doses_mg or {}, depot_mg)
    if not doses and body:
        raise InputError("No dose is given. Give a dose_mg column in the plasma table, or --depot-mg.")
    notes = [] if doses else [EQUAL_DOSES]

    rows_of = {str(name): rows for name, rows in samples.groupby("formulation", sort=False)}
    reference_names = list(dict.fromkeys(_name_among(name, list(rows_of)) for name in references))
    release_of = _paired(curves, [name for name in rows_of if name not in reference_names], reference_names, notes)
    arms = {}
    for name in (*reference_names, *release_of):
        arms[name], arm_notes = arm_of(name, rows_of[name], doses.get(name, 1.0))
        notes += arm_notes
    reference_arms = tuple(arms[name] for name in reference_names)
    response = body.response() if body else _fitted_response(reference_arms, notes)

    formulations = tuple(Formulation(smooth_release(curve), arms[name]) for name, curve in release_of.items())
    body_map = fit_map(formulations, response, time_map)
    absorptions = tuple(Absorption.of(item, response, body_map.amount_scale) for item in formulations)
    errors = pd.DataFrame([_errors(item, formulations, body_map, response, time_map) for item in formulations])
    faults = (*error_faults(errors), *study_faults(formulations, absorptions))
    return LevelA(
        body_map, response, formulations, absorptions, reference_arms, errors, faults, bool(doses), tuple(notes)
    )


def _name_among(name: str, known: Sequence[str]) -> str:
    found = [name] if name in known else [item for item in known if item.casefold() == name.strip().casefold()]
    if len(found) != 1:
        raise unknown_choice("The reference", name, known)
    return found[0]


def _paired(
    curves: Sequence[Curve], names: Sequence[str], references: Sequence[str], notes: list[str]
) -> dict[str, Curve]:
    """The release of each formulation that has plasma levels. Those with only one of the two are noted."""
    by_name = {curve.name.casefold(): curve for curve in curves} | {curve.name: curve for curve in curves}
    found = {name: by_name.get(name, by_name.get(name.casefold())) for name in names}
    paired = {name: curve for name, curve in found.items() if curve}
    if not paired:
        raise InputError(
            f"No formulation in the plasma table ({listed(names) or 'only the reference'}) has the name of a release "
            f"curve ({listed([curve.name for curve in curves])}). Give each pair one name."
        )
    for name, curve in paired.items():
        if (curve.time_days > 0).sum() < MIN_POINTS or curve.release_pct[curve.time_days > 0].max() <= 0:
            raise InputError(f'"{name}" needs release above 0 and at least {MIN_POINTS} samples after time 0.')
    unpaired = [name for name in names if name not in paired]
    if unpaired:
        notes.append(f"Left out, as they have plasma levels but no release: {listed(unpaired)}.")
    used = {name.casefold() for name in (*paired, *references)}
    unpaired = [curve.name for curve in curves if curve.name.casefold() not in used]
    if unpaired:
        notes.append(f"Left out, as they have release but no plasma levels: {listed(unpaired)}.")
    return paired


def _fitted_response(references: Sequence[Arm], notes: list[str]) -> UnitResponse:
    fit = fit_reference(references)
    names = listed([arm.name for arm in references])
    half_life_h = 24 * np.log(2) / min(fit.response.rates_per_day)
    notes.append(
        f"The body's response is fitted to {names}, within {fit.miss:.0%} (RMS), with a last half-life of "
        f"{half_life_h:.3g} h. Amounts absorbed are relative to that reference."
    )
    if fit.miss > POOR_FIT:
        notes.append(f"That fit is poor. Check that {names} is a single intravenous or immediate-release dose.")
    return fit.response


def _errors(
    item: Formulation, formulations: Sequence[Formulation], body_map: BodyMap, response: UnitResponse, kind: str
) -> dict[str, object]:
    """One formulation's row. When it is left out, the kind of map is chosen without it too."""
    predicted = item.predicted(body_map, response)
    row: dict[str, object] = {"formulation": item.arm.name, **prediction_errors(item, predicted)}
    row["profile_miss_pct"] = 100 * float(np.sqrt(np.mean((predicted - item.arm.ng_per_ml) ** 2))) / item.arm.cmax
    left_out = {}
    others = [other for other in formulations if other is not item]
    if others:
        left_out = prediction_errors(item, item.predicted(fit_map(others, response, kind), response))
    for measure in MEASURES:
        row[f"left_out_{measure}_error_pct"] = left_out.get(f"{measure}_error_pct", np.nan)
    return row
