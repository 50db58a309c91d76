"""The arms of a plasma study: each formulation's mean level over time, and its dose."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.similarity.profiles import sampling_rounds
from depotlab.similarity.verdicts import days_text

MIN_TIMES = 4
MAX_TIMES = 500
MAX_ARMS = 20
# A mean of fewer subjects than this share is that of those whose levels stayed measurable, and is too high.
MIN_SHARE_OF_SUBJECTS = 1 / 3
SIZE_ROUNDS = 30
DOSE_GROUPS_RATIO = 1.5
"""A step this large from one dose to the next is one between dose groups, and not between body weights."""


@dataclass(frozen=True, eq=False)
class Arm:
    """One formulation's mean plasma level at times after the dose."""

    name: str
    time_days: Floats
    ng_per_ml: Floats
    dose_mg: float
    subjects: int

    def running_auc(self, ng_per_ml: Floats) -> Floats:
        """By trapezoids from the origin, for levels at this arm's times."""
        before = np.append(0, ng_per_ml[:-1])
        steps = self.time_days - np.append(0, self.time_days[:-1])
        return np.asarray(np.cumsum(steps * (before + ng_per_ml) / 2))

    @property
    def cmax(self) -> float:
        """In ng/mL."""
        return float(self.ng_per_ml.max())

    @property
    def auc(self) -> float:
        """To the last sample, in ng·day/mL."""
        return float(self.running_auc(self.ng_per_ml)[-1])


def doses_of(samples: pd.DataFrame, listed_mg: Mapping[str, float], depot_mg: float | None) -> dict[str, float]:
    """By formulation: from the plasma table, or else a list, or else the one dose. Empty if none is known at all."""
    doses = {}
    by_key = {name.casefold(): dose for name, dose in listed_mg.items()}
    for name, rows in samples.groupby("formulation", sort=False):
        stated_mg = _mean_dose_mg(str(name), rows) if "dose_mg" in rows else None
        doses[str(name)] = stated_mg or by_key.get(str(name).casefold(), depot_mg)
    known = {name: float(dose) for name, dose in doses.items() if dose is not None}
    unknown = [name for name in doses if name not in known]
    if known and unknown:
        raise InputError(f"No dose is given for {listed(unknown)}. Give it in the dose_mg column, or with --depot-mg.")
    return known


def _mean_dose_mg(name: str, rows: pd.DataFrame) -> float | None:
    """Subjects that are dosed by weight each have their own dose, and their mean level goes with their mean dose."""
    given = rows.dropna(subset="dose_mg")
    doses = np.unique(given["dose_mg"])
    if len(doses) < 2:
        return float(doses[0]) if len(doses) else None
    by_subject = given.groupby("subject")["dose_mg"] if "subject" in given else None
    if by_subject is None or by_subject.nunique().max() > 1 or (doses[1:] / doses[:-1]).max() >= DOSE_GROUPS_RATIO:
        raise InputError(
            f'"{name}" was given at several doses ({listed([f"{dose:g}" for dose in doses])} mg), expected one. '
            "Give each dose a formulation name of its own."
        )
    return float(by_subject.first().mean())


def arm_of(name: str, samples: pd.DataFrame, dose_mg: float) -> tuple[Arm, list[str]]:
    """From one formulation's rows of a plasma table, with notes on what was left out."""
    notes = []
    is_later = samples["time_days"] > 0
    later = samples[is_later]
    if later["time_days"].nunique() < MIN_TIMES:
        count = later["time_days"].nunique()
        raise InputError(f'"{name}" has plasma levels at {count} times after the dose, expected {MIN_TIMES} or more.')
    subject = pd.factorize(later["subject"])[0] if "subject" in later else later.groupby("time_days").cumcount()
    subject = np.asarray(subject)
    days, column = sampling_rounds(later["time_days"].to_numpy(float), subject)
    if len(days) > MAX_TIMES:
        raise InputError(f'"{name}" has {len(days):,} sampling times, and the limit is {MAX_TIMES}. Use nominal times.')
    levels = later["plasma_ng_per_ml"].to_numpy(float)
    counts = np.bincount(column)
    is_kept = counts >= MIN_SHARE_OF_SUBJECTS * counts.max()
    if is_kept.sum() < MIN_TIMES:
        raise InputError(f'The subjects of "{name}" share fewer than {MIN_TIMES} sampling times. Use nominal times.')
    if not is_kept.all():
        notes.append(f"{name}: left out, as under a third of the subjects have a level: {days_text(days[~is_kept])}.")
    means = _means(levels, subject, column) if "subject" in later else np.bincount(column, levels) / counts
    arm = Arm(name, days[is_kept], means[is_kept], dose_mg, int(subject.max()) + 1)
    if arm.cmax <= 0:
        raise InputError(f'"{name}" has no plasma level above 0, so nothing can be correlated.')
    if "dose_mg" in samples and samples["dose_mg"].nunique() > 1:
        notes.append(f"{name}: the subjects' doses differ, and their mean of {dose_mg:.3g} mg is used.")
    # The limit that bioequivalence studies set on carry-over.
    if samples["plasma_ng_per_ml"][~is_later].mean() > 0.05 * arm.cmax:
        notes.append(
            f"{name}: the level at time 0 is not used. If it is a baseline, subtract it from all levels first."
        )
    return arm, notes


def _means(levels: Floats, subject: Ints, column: Ints) -> Floats:
    """At each time, the mean that all subjects would have given. With no sample missing, it is the plain mean.

    Otherwise a time that only high subjects have would be a false peak. So each subject gets a size, and each time's
    sum is divided by the sizes of those who are in it.
    """
    sizes = np.ones(subject.max() + 1)
    time_sums = np.bincount(column, levels)
    subject_sums = np.bincount(subject, levels)
    for _ in range(SIZE_ROUNDS):
        means = time_sums / np.maximum(np.bincount(column, sizes[subject]), 1e-12)
        expected_sums = np.bincount(subject, means[column])
        sizes = np.where(expected_sums > 0, subject_sums / np.maximum(expected_sums, 1e-300), 1)
        sizes /= sizes.mean()
    return np.asarray(means)
