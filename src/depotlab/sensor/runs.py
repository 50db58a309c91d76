"""Which spectra are of one run. They are near twins, so an error is honest only if they are held out together."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints
from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.sensor.columns import RUN_COLUMNS, column_named, holds_labels, labels_of, required_column
from depotlab.sensor.joining import time_unit_in
from depotlab.sensor.preprocessing import snv, squared_distances
from depotlab.sensor.spectra import Spectra
from depotlab.tables import AmbiguityError

MIN_RUNS = 5
BY_RUN = "whole runs"
BY_GROUP = "groups of alike spectra"
BY_SPECTRUM = "single spectra"
FILE_START = "start of the file's name"
# On a scale from chance (0) to perfect (1), how well a column must sort the spectra or the results to count as runs.
MIN_AGREEMENT = 0.5
COMPARED_SPECTRA = 400
# A day may be a run, but a minute is a reading of the clock.
CLOCK_UNITS = ("s", "min", "h")


@dataclass(frozen=True, eq=False)
class Runs:
    """The spectra that are held out together have one number in `groups`."""

    groups: Ints
    column: str | None
    held_out: str
    """BY_RUN only where the runs are known."""
    note: str


def find_runs(spectra: Spectra, targets: Floats, group: str | None, not_runs: Collection[str]) -> Runs:
    """By the column `group`, by one that is headed as a run's, or by the one that the data show to be a run's.

    Where several columns could be, it asks. `not_runs` are those known to be results or process values.
    """
    about = spectra.about
    if group:
        return _named(spectra, required_column(about, "The group", group))
    headed = _headed_as_runs(about)
    if headed:
        return _named(spectra, headed)
    evidence = _Evidence(spectra.values, targets)
    candidates = _candidates(about, not_runs, evidence)
    if len(candidates) > 1:
        raise AmbiguityError(
            f"The spectra fall into runs by more than one column: {listed(candidates, 8)}. Which names the run?",
            "group",
            tuple(candidates),
        )
    if not candidates:
        return _unnamed(spectra, targets, evidence)
    runs = _named(spectra, candidates[0])
    return replace(runs, note=f"{runs.column} is taken to name the runs; if it does not, give --group. {runs.note}")


def run_candidates(spectra: Spectra, targets: Floats, not_runs: Collection[str]) -> list[str]:
    """The columns that `find_runs` would take or ask about, for a person to confirm."""
    headed = _headed_as_runs(spectra.about)
    if headed:
        return [headed]
    return _candidates(spectra.about, not_runs, _Evidence(spectra.values, targets))


def _headed_as_runs(about: pd.DataFrame) -> str | None:
    # A "run" with one spectrum may be an instrument's word for a scan.
    columns = (column_named(about, name) for name in RUN_COLUMNS)
    return next((name for name in columns if name and about[name].duplicated().any()), None)


def _named(spectra: Spectra, column: str) -> Runs:
    labels = labels_of(spectra.about[column])
    if "" in labels:
        raise InputError(f"{column} is empty for spectrum {labels.index('') + 1}, expected the name of its run.")
    groups = _linked(spectra, [_codes(labels)])
    return Runs(
        groups, column, BY_RUN, f'The column "{column}" names {groups.max() + 1} runs, and each is held out whole.'
    )


def _unnamed(spectra: Spectra, targets: Floats, evidence: "_Evidence") -> Runs:
    """Whatever shows that spectra belong together keeps them together. It does not show where a run ends."""
    signs = {"result": _codes([row.tobytes() for row in targets])}
    about = spectra.about
    # A name that only a few spectra share, as where a sample or two were measured twice.
    for name in about.select_dtypes(exclude="number"):
        codes = _codes([label or row for row, label in enumerate(labels_of(about[name]))])
        if holds_labels(about[name]) and len(codes) / 2 < codes.max() + 1 < len(codes):
            signs[str(name)] = codes
    if "file" in about:
        starts = [re.sub(r"[\W_]*\d+$", "", PurePosixPath(file).stem) for file in about["file"].astype(str)]
        about = about.assign(**{FILE_START: starts})
    # Settings that stay as they are while the spectra stay alike: together, they mark stretches of steady running.
    steady = [
        name for name in about.columns if about[name].notna().all() and evidence.sorts_spectra(_codes(about[name]))
    ]
    # A label among them may cut a stretch into pieces, so the others are also tried without it.
    for names in filter(None, [steady, [name for name in steady if not holds_labels(about[name])]]):
        stretches = about.groupby(names, sort=False).ngroup().to_numpy()
        with_stretches = _linked(spectra, [*signs.values(), stretches])
        if _are_enough(with_stretches) and with_stretches.max() < _linked(spectra, [*signs.values()]).max():
            signs[listed(names, 3)] = stretches
    groups = _linked(spectra, list(signs.values()))
    advice = "If a run has several of them, the errors flatter; name the column of runs with --group."
    if groups.max() + 1 == len(groups):
        return Runs(groups, None, BY_SPECTRUM, f"The runs are not known, so single spectra are held out. {advice}")
    shared = " or ".join(name for name, codes in signs.items() if codes.max() + 1 < len(codes)) or "values"
    note = (
        f"The runs are not known. Spectra with the same {shared} are held out together, as {groups.max() + 1} groups."
    )
    return Runs(groups, None, BY_GROUP, f"{note} {advice}")


def _candidates(about: pd.DataFrame, not_runs: Collection[str], evidence: "_Evidence") -> list[str]:
    """One column for each way of sorting the spectra into runs that the data bear out."""
    found = dict[bytes, str]()
    for name in about.columns:
        if name in not_runs or about[name].isna().mean() > 0.5 or not holds_labels(about[name]):
            continue
        codes = _codes(labels_of(about[name]))
        if not _are_enough(codes) or time_unit_in(name) in CLOCK_UNITS:
            continue
        is_in_stretches = np.count_nonzero(np.diff(codes)) == codes.max()
        if is_in_stretches or evidence.sorts_spectra(codes) or evidence.sorts_results(codes, about[name]):
            found.setdefault(codes.tobytes(), name)
    names = list(found.values())
    if len(names) == 1 and _cuts_runs(about, names[0], evidence.targets):
        return []
    headed = None if names else column_named(about, *RUN_COLUMNS)
    if headed and not _cuts_runs(about, headed, evidence.targets):
        return [headed]
    return names


def _cuts_runs(about: pd.DataFrame, name: str, targets: Floats) -> bool:
    """Whether a column names only parts of runs: its values mostly share a measured figure, to the last digit."""
    labels = _codes(labels_of(about[name]))
    figures = np.column_stack([targets, about.select_dtypes("number").to_numpy(float)])
    # Whole numbers are set, not measured, and separate runs may well share them.
    measured = figures[:, (np.nan_to_num(figures) % 1 != 0).any(axis=0)]
    is_steady = (pd.DataFrame(measured).groupby(labels).nunique() <= 1).all().to_numpy()
    states = len(pd.DataFrame(measured[:, is_steady]).drop_duplicates())
    return MIN_RUNS <= states <= (labels.max() + 1) / 2


def _are_enough(codes: Ints) -> bool:
    """Whether there are enough groups to validate on, and most spectra have company in theirs."""
    sizes = np.bincount(codes)
    return len(sizes) >= MIN_RUNS and bool(sizes[sizes > 1].sum() >= len(codes) / 2)


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What the spectra and the results say of a way to sort them. It decides what is held out, and fits nothing."""

    values: Floats
    targets: Floats

    @cached_property
    def _twins(self) -> tuple[Ints, Ints]:
        """Some spectra, and the one most like each."""
        shapes = snv(np.nan_to_num(self.values))
        shapes -= shapes.mean(axis=0)
        rows = np.unique(np.linspace(0, len(shapes) - 1, COMPARED_SPECTRA).astype(int))
        distances = squared_distances(shapes[rows], shapes)
        distances[np.arange(len(rows)), rows] = np.inf
        return rows, distances.argmin(axis=1)

    def sorts_spectra(self, codes: Ints) -> bool:
        """Whether a spectrum's nearest neighbour has its label far more often than by chance (Cohen's kappa)."""
        sizes = np.bincount(codes)
        if not 1 < len(sizes) < len(codes):
            return False
        rows, twins = self._twins
        chance = (sizes * (sizes - 1)).sum() / (len(codes) * (len(codes) - 1))
        agreement = (codes[rows] == codes[twins]).mean()
        return bool((agreement - chance) / (1 - chance) >= MIN_AGREEMENT)

    def sorts_results(self, codes: Ints, column: "pd.Series[float]") -> bool:
        """Whether the labels explain most of a result's variance, beyond a trend that a quantity would give."""
        for target in self.targets.T:
            known = np.isfinite(target) & column.notna().to_numpy()
            values = target[known]
            labels = codes[known]
            freedom = len(values) - len(set(labels))
            if freedom < MIN_RUNS or len(set(labels)) < MIN_RUNS or not np.ptp(values):
                continue
            within = ((values - pd.Series(values).groupby(labels).transform("mean")) ** 2).sum() / freedom
            if column.dtype.kind in "fi":
                numbers = column.to_numpy(float)[known]
                values = values - np.polynomial.Polynomial.fit(numbers, values, 1)(numbers)
            if within < (1 - MIN_AGREEMENT) * values.var(ddof=1):
                return True
        return False


def _codes(labels: Collection[object]) -> Ints:
    """Numbers from 0, in the order of first appearance."""
    codes: Ints = pd.factorize(np.array(list(labels), object))[0]
    return codes


def _linked(spectra: Spectra, sortings: list[Ints]) -> Ints:
    """Rows that any of the sortings puts together, or that hold the very same spectrum, get one number."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    sortings = [*sortings, _codes([row.tobytes() for row in spectra.values])]
    count = len(spectra)
    rows = np.tile(np.arange(count), len(sortings))
    first_of_its_kind = np.concatenate([np.unique(codes, return_index=True)[1][codes] for codes in sortings])
    links = coo_array((np.ones(len(rows)), (rows, first_of_its_kind)), (count, count))
    return _codes(connected_components(links, directed=False)[1])
