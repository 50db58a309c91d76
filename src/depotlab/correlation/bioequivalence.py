"""What a correlation predicts for a test batch against its reference, and the power of a study of the two."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depotlab.core.arrays import Floats
from depotlab.core.checks import check_range
from depotlab.core.curves import Curve, checked_times
from depotlab.core.errors import InputError
from depotlab.core.result import Summary, chance_text, listed
from depotlab.core.scenarios import Scenarios
from depotlab.correlation.exposure import Exposure
from depotlab.correlation.saved import Correlation
from depotlab.correlation.smoothing import smooth_release
from depotlab.similarity import Comparison
from depotlab.similarity.profiles import TIME_SLACK, Profile
from depotlab.similarity.verdicts import has_finished

LOWER_RATIO = 0.8
UPPER_RATIO = 1.25
ALPHA = 0.05
MAX_CUTS = 10
MAX_TESTS = 500
# A ratio to less than this share of the whole area is a ratio to nothing.
LEAST_AREA_SHARE = 1e-3


@dataclass(frozen=True)
class Study:
    """A parallel bioequivalence study.

    Args:
        cv_pct: The total CV between subjects, in percent.
        subjects_per_arm: How many get the test product, and how many the reference.
    """

    cv_pct: float
    subjects_per_arm: int

    def __post_init__(self) -> None:
        check_range("cv_pct", self.cv_pct, 1, 300)
        check_range("subjects_per_arm", self.subjects_per_arm, 2, 100_000)


def parallel_power(ratio: float, study: Study) -> float:
    """The chance that the 90% interval of a ratio falls within 80 to 125% (two one-sided t tests on logs).

    Args:
        ratio: The true ratio of test to reference.
        study: The CV and the size.

    Returns:
        The exact power from 0 to 1, as an integral over the SD that the study would observe.

    Example:
        >>> from depotlab.correlation import Study, parallel_power
        >>> round(parallel_power(0.95, Study(cv_pct=30, subjects_per_arm=38)), 3)
        0.803
    """
    from scipy.special import chdtri, ndtr, stdtrit

    if not ratio > 0:
        return 0.0
    freedom = 2 * study.subjects_per_arm - 2
    error = np.sqrt(np.log1p((study.cv_pct / 100) ** 2) * 2 / study.subjects_per_arm)
    quantiles = (np.arange(400) + 0.5) / 400
    reach = stdtrit(freedom, 1 - ALPHA) * np.sqrt(chdtri(freedom, quantiles) / freedom)
    chances = ndtr(np.log(UPPER_RATIO / ratio) / error - reach) - ndtr(np.log(LOWER_RATIO / ratio) / error + reach)
    return float(chances.clip(0).mean())


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonInBody(Comparison):
    """A comparison, with the ratios that a correlation predicts at equal doses."""

    ratios: pd.DataFrame
    """test, measure, ratio and power."""
    exposures: Mapping[str, Exposure]
    """The reference's first."""
    study: Study | None
    is_valid: bool
    body_notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """With cmax_ratio and auc_ratio, and for a study cmax_power and auc_power."""
        frame = super().to_frame()
        for key, measure in (("cmax", "Cmax"), ("auc", "AUC")):
            rows = self.ratios[self.ratios["measure"] == measure].drop_duplicates("test").set_index("test")
            for figure in ("ratio", "power") if self.study else ("ratio",):
                frame[f"{key}_{figure}"] = frame["test"].map(rows[figure])
        return frame

    def facts(self) -> Mapping[str, object]:
        return {**super().facts(), "correlation_valid": self.is_valid, "in_body": self.ratios}

    def summary(self) -> Summary:
        summary = super().summary()
        tables = dict(summary.tables)
        lead = summary.lead
        if len(self.ratios):
            shown = self.ratios.drop(columns="power").rename(columns=str.capitalize).round(3)
            if self.study:
                header = f"Power with {self.study.subjects_per_arm} subjects an arm at a CV of {self.study.cv_pct:g}%"
                shown[header] = self.ratios["power"].map(chance_text, na_action="ignore")
            tables = {"Verdicts": tables["Verdicts"], "Predicted in the body, test to reference": shown, **tables}
            lead += f" {self._body_verdict()}"
        return Summary(summary.title, lead, tables, [*self.body_notes, *summary.notes])

    def _body_verdict(self) -> str:
        if not self.is_valid:
            return "The correlation is not valid, so the ratios in the body are only a guess."
        known = self.ratios.dropna(subset="ratio")
        outside = known[~known["ratio"].between(LOWER_RATIO, UPPER_RATIO)].groupby("test", sort=False)["measure"]
        named = [f"{test} ({listed(measures.tolist())})" for test, measures in outside]
        if named:
            return f"Predicted outside 80 to 125% in the body: {listed(named)}."
        return "Every ratio predicted in the body is within 80 to 125%."


def compared_in_body(
    comparison: Comparison, correlation: Correlation, partial_auc_days: ArrayLike | None, study: Study | None
) -> ComparisonInBody:
    """Partial AUCs are cut at days in the body; if none are given, where the reference has given half of its AUC."""
    if len(comparison.pairs) > MAX_TESTS:
        raise InputError(
            f"There are {len(comparison.pairs):,} test batches; with a correlation the limit is {MAX_TESTS}."
        )
    reference = comparison.reference
    if not has_finished(reference):
        raise InputError(f'"{reference.name}" has reached neither 80% nor a plateau, so its AUC cannot be predicted.')
    exposures = {reference.name: Exposure.of(_release(reference), correlation)}
    cut_days = _cut_days(partial_auc_days, exposures[reference.name])
    spans = [f"AUC, days {start:g} to {end:g}" for start, end in pairwise([0, *cut_days])]
    measures = ["Cmax", "AUC", *spans, f"AUC from day {cut_days[-1]:g}"]

    tests = [pair.test for pair in comparison.pairs if has_finished(pair.test)]
    rows = []
    for test in tests:
        exposures.setdefault(test.name, Exposure.of(_release(test), correlation))
        for measure, ratio in zip(measures, _ratios(reference, test, correlation, cut_days).tolist(), strict=True):
            power = parallel_power(ratio, study) if study and np.isfinite(ratio) else np.nan
            rows.append((test.name, measure, ratio, power))
    notes = correlation.cautions([_release(profile) for profile in (reference, *tests)])
    running = [pair.test.name for pair in comparison.pairs if not has_finished(pair.test)]
    if running:
        notes.append(f"Nothing is predicted in the body until release reaches 80% or a plateau: {listed(running)}.")
    if partial_auc_days is None:
        notes.append(
            f"The AUC is cut on day {cut_days[0]:g}, when the reference has given half of it, which shows a shift in "
            "time most sharply. Where a product's guidance names other days, use those."
        )
    if study:
        notes.append("Each power is for that measure alone, and takes the predicted ratio as the true one.")
    return ComparisonInBody(
        **{field.name: getattr(comparison, field.name) for field in fields(Comparison)},
        ratios=pd.DataFrame(rows, columns=["test", "measure", "ratio", "power"]),
        exposures=exposures,
        study=study,
        is_valid=correlation.valid,
        body_notes=tuple(notes),
    )


def _cut_days(given: ArrayLike | None, reference: Exposure) -> Floats:
    if given is None:
        return np.array([float(f"{reference.day_of_share(0.5):.2g}")])
    days = np.unique(checked_times(given))
    days = days[days > 0]
    if not 0 < len(days) <= MAX_CUTS:
        raise InputError(f"partial_auc_days has {len(days)} days after 0, expected 1 to {MAX_CUTS}.")
    return days


def _ratios(reference: Profile, test: Profile, correlation: Correlation, cut_days: Floats) -> Floats:
    """Cmax, AUC, then the partial AUCs."""
    figures = []
    for profile, other in ((reference, test), (test, reference)):
        exposure = Exposure.of(_release(_no_further_than(profile, other)), correlation)
        figures.append(np.r_[exposure.cmax, exposure.auc, exposure.partial_aucs(cut_days)])
    of_reference, of_test = figures
    is_measurable = np.r_[True, of_reference[1:] > LEAST_AREA_SHARE * of_reference[1]]
    return np.asarray(of_test / np.where(is_measurable, of_reference, np.nan))


def _no_further_than(profile: Profile, other: Profile) -> Profile:
    """A batch must not gain in AUC merely because it was followed for longer than one that was still releasing."""
    is_other_rising = other.mean_pct[-1] - other.mean_pct[-2] > 2
    if not is_other_rising or profile.time_days[-1] <= (1 + TIME_SLACK) * other.time_days[-1]:
        return profile
    # Cut at the same release, not on the same day, so that a slower batch is not charged for being slow.
    is_past = profile.mean_pct > other.mean_pct[-1]
    if not is_past[1:].any() or is_past[0]:
        return profile
    first = int(is_past.argmax())
    day = np.interp(
        other.mean_pct[-1], profile.mean_pct[first - 1 : first + 1], profile.time_days[first - 1 : first + 1]
    )
    return profile.interpolated(np.unique(np.append(profile.time_days[:first], day)))


def _release(profile: Profile) -> Scenarios:
    return smooth_release(Curve(profile.name, profile.time_days, profile.mean_pct))
