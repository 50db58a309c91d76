"""Training a sensor, with its report."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.checks import check_range
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.learning.metrics import r_squared, rmse
from depotlab.core.model_file import hash_tables
from depotlab.core.progress import Progress, silent
from depotlab.core.result import listed
from depotlab.sensor import validation
from depotlab.sensor.columns import column_named
from depotlab.sensor.dataset import MAX_TARGETS, Dataset
from depotlab.sensor.learners import AUTOMATIC, FAMILIES
from depotlab.sensor.loading import SpectraSource, read_spectra
from depotlab.sensor.model import Sensor
from depotlab.sensor.outliers import Screen
from depotlab.sensor.preprocessing import PROCESS, STEPS, Samples
from depotlab.sensor.report import SensorReport, sensor_report, stored_form
from depotlab.sensor.results import Labelled, labelled
from depotlab.sensor.runs import BY_SPECTRUM, MIN_RUNS
from depotlab.sensor.search import Search
from depotlab.sensor.spectra import MIN_POINTS
from depotlab.sensor.validation import AT_RANDOM, Nested
from depotlab.tables import TableSource


def train_sensor(
    spectra: SpectraSource,
    targets: str | Sequence[str],
    group: str | None = None,
    *,
    process: TableSource | None = None,
    results: TableSource | None = None,
    inputs: str | Sequence[str] | None = None,
    learner: str | None = None,
    preprocess: str | Sequence[str] | None = None,
    regions: str | None = None,
    axis_unit: str | None = None,
    splits: int = 100,
    seed: int = 0,
    progress: Progress = silent,
) -> SensorReport:
    """Train a sensor, and score it on runs that it never saw. What is not named is chosen by nested validation.

    Args:
        spectra: A table, an instrument's file or a folder of them.
        targets: What to predict. A result that was measured at several times gives a target for each.
        group: The column that names the run. By default it is found from the data.
        process: Process readings, by run or by time.
        results: Laboratory results, by run, by sample or by file.
        inputs: The process values to use. By default, those that are plainly known in line.
        learner: pls, pcr, lasso, knn, forest or rfe-forest, in place of a blend.
        preprocess: Some of baseline, msc, snv, smooth, d1 and d2, in order.
        regions: In the axis's unit, such as "6100-6700", or "intervals" for backward interval PLS.
        axis_unit: nm, cm-1 or raman, where the spectra do not say.
        splits: How many, for the Monte-Carlo cross-validation.
        seed: Fixes everything that is random.
        progress: Called with a task, the steps done and their total.

    Returns:
        The report, with each target's error in its own unit beside that of the mean. Its `save` writes the sensor.

    Example:
        >>> import depotlab
        >>> spectra = "examples/simulated_extrusion.csv"
        >>> report = depotlab.train_sensor(spectra, "release_6h_pct", learner="pls", preprocess="snv", splits=0)
        >>> scores = report.to_frame().iloc[0]
        >>> bool(scores["rmse"] < scores["baseline_rmse"])
        True
    """
    inputs = [inputs] if isinstance(inputs, str) else inputs
    preprocess = [preprocess] if isinstance(preprocess, str) else preprocess
    targets = [targets] if isinstance(targets, str) else targets
    check_range("splits", splits, 0, 10_000)
    given = labelled(read_spectra(spectra, axis_unit, progress), process, results, group, targets)
    data = _dataset(given, targets, group, inputs)
    parts = list[dict[str, pd.DataFrame]]()
    ensembles = []
    names = list[str]()
    shares = []
    for some, search in searches(data, learner, preprocess, regions, seed):
        nested = Nested.of(search, progress)
        ensembles.append(search.fit(nested.shares, np.arange(len(search.groups))))
        parts.append(_tables(data, some, search, nested) | _monte_carlo(some, search, data.held_out, splits, progress))
        names += some
        shares.append(_region_shares(nested, len(some), len(data.spectra.axis)))
    tables = {key: pd.concat([found[key] for found in parts], ignore_index=True) for key in parts[0]}
    scores = tables["scores"]
    values = data.spectra.values
    notes = list(data.notes)
    useless = scores["target"][scores["rmse"] >= scores["baseline_rmse"]]
    if len(useless):
        notes.append(f"The sensor does no better than the mean for {listed(useless.tolist(), MAX_TARGETS)}.")
    effects = tables["process_effects"]
    if len(effects) and not effects["rise"].any():
        tables["process_effects"] = effects.head(0)
        notes.append("No process value helped: every validation fold chose the spectra alone.")
    if splits and data.held_out != BY_SPECTRUM:
        notes.append("Holding out spectra at random leaves each one's near twins in training, and flatters.")
    fingerprint = pd.DataFrame(np.c_[values.sum(axis=1), values.std(axis=1), data.process, data.targets])
    sensor = Sensor(
        axis=data.spectra.axis,
        unit=data.spectra.unit,
        ordinate=data.spectra.ordinate,
        process=data.columns,
        process_means=data.process.mean(axis=0),
        group=data.group,
        targets=tuple(names),
        half_widths=scores["half_width"].to_numpy(),
        ensembles=ensembles,
        screen=Screen.fit(Samples(values, data.process), data.groups, seed),
        held_out=stored_form(data.held_out, tables, values.mean(axis=0), np.vstack(shares), notes),
        data_hash=hash_tables(fingerprint),
        seed=seed,
    )
    return sensor_report(sensor)


def _dataset(given: Labelled, targets: Sequence[str], group: str | None, inputs: Sequence[str] | None) -> Dataset:
    about = given.spectra.about
    names = list[str]()
    rare = list[str]()
    for target in targets:
        columns = given.columns_for(target)
        # A time at which only a few runs were sampled must not stand in the way of the others.
        usual = [name for name in columns if name in about and about[name].nunique() >= MIN_RUNS]
        if not usual and len(columns) > 1:
            raise InputError(
                f"{target} was not measured at the same time on {MIN_RUNS} runs or more: there are {listed(columns)}. "
                "Write the planned times, or give each result a column of its own."
            )
        usual = usual or [*columns]
        names += usual
        rare += [name for name in columns if name not in usual]
    if len(names) > MAX_TARGETS and given.series:
        raise InputError(
            f"That makes {len(names)} targets, and the limit is {MAX_TARGETS}. Name some: {listed(names)}."
        )
    named = [column_named(about, name) for name in inputs or ()]
    laboratory = [name for name in given.laboratory if name not in named]
    data = Dataset.of(given.spectra, names, group, inputs, laboratory, given.logged)
    notes = [*data.notes, *given.notes]
    if rare:
        notes.append(f"Left out, with fewer than {MIN_RUNS} different results: {listed(rare)}.")
    return replace(data, notes=notes)


def searches(
    data: Dataset, learner: str | None, preprocess: Sequence[str] | None, regions: str | None, seed: int
) -> list[tuple[list[str], Search]]:
    """One search for each set of targets that were measured on the same rows."""
    if learner is not None and learner not in FAMILIES:
        raise unknown_choice("The learner", learner, FAMILIES)
    steps = None if preprocess is None else _steps(preprocess)
    stretches = None
    if regions is not None and regions != "intervals":
        stretches = _stretches(regions, data.spectra.axis)
    families = [learner] if learner else AUTOMATIC
    is_measured = np.isfinite(data.targets).T
    _, first_targets = np.unique(is_measured, axis=0, return_index=True)
    found = []
    for first in np.sort(first_targets):
        rows = is_measured[first]
        is_in_set = (is_measured == rows).all(axis=1)
        samples = Samples(data.spectra.values[rows], data.process[rows])
        targets = data.targets[rows][:, is_in_set]
        search = Search(samples, targets, data.groups[rows], families, steps, stretches, regions == "intervals", seed)
        names = [data.names[at] for at in np.flatnonzero(is_in_set)]
        found.append((names, search))
    return found


def _steps(preprocess: Sequence[str]) -> tuple[str, ...]:
    steps = tuple(dict.fromkeys(step.casefold() for step in preprocess if step != "none"))
    for step in steps:
        if step not in STEPS:
            raise unknown_choice("The preprocessing step", step, [*STEPS, "none"])
    return steps


def _stretches(regions: str, axis: Floats) -> tuple[tuple[int, int], ...]:
    found = []
    for text in regions.split(","):
        match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[-–:]\s*(\d+(?:\.\d+)?)\s*", text)
        if not match:
            raise InputError(f'regions is "{regions}", expected ranges such as 6100-6700, or "intervals".')
        low, high = sorted(map(float, match.groups()))
        start = int(np.searchsorted(axis, low))
        stop = int(np.searchsorted(axis, high, side="right"))
        if stop - start < MIN_POINTS:
            raise InputError(
                f"The region {text} has under {MIN_POINTS} points. The spectra span {axis[0]:g} to {axis[-1]:g}."
            )
        found.append((start, stop))
    return tuple(found)


def _tables(data: Dataset, names: list[str], search: Search, nested: Nested) -> dict[str, pd.DataFrame]:
    rows: dict[str, list[dict[str, object]]] = {key: [] for key in ("scores", "ablation", "process_effects", "members")}
    axis = data.spectra.axis
    points = []
    for at, name in enumerate(names):
        true = search.targets[:, at]
        predicted = nested.predicted[:, at]
        error = rmse(true, predicted)
        misses = predicted - true
        rows["scores"].append(
            {
                "target": name,
                "rmse": error,
                "baseline_rmse": rmse(true, nested.baseline[:, at]),
                "r2": r_squared(true, predicted),
                "nrmse": error / np.ptp(true),
                "coverage_90": validation.held_out_coverage(misses, search.groups, nested.folds),
                "half_width": validation.half_width(misses, search.groups),
            }
        )
        if nested.ablation:
            rows["ablation"].append({"target": name, **{k: rmse(true, v[:, at]) for k, v in nested.ablation.items()}})
        rows["process_effects"] += [
            {
                "target": name,
                "process_value": column + (f" = {level}" if level else ""),
                "rise": rmse(true, shuffled[:, at]) - error,
            }
            for (column, level), shuffled in zip(data.columns, nested.shuffled, strict=False)
        ]
        rows["members"] += [
            {
                "target": name,
                "share": shares[at],
                "learner": choice.family,
                "setting": "" if choice.family == "forest" else f"{FAMILIES[choice.family].setting} {choice.setting:g}",
                "uses": choice.recipe.uses,
                "preprocessing": ", ".join(choice.recipe.steps),
                "regions": ", ".join(f"{axis[a]:.0f}-{axis[b - 1]:.0f}" for a, b in choice.recipe.stretches),
            }
            for choice, shares in sorted(nested.shares.items(), key=lambda item: -item[1][at])
            if shares[at]
        ]
        points.append(pd.DataFrame({"target": name, "run": search.groups, "measured": true, "predicted": predicted}))
    return {"points": pd.concat(points), **{key: pd.DataFrame(found) for key, found in rows.items()}}


def _monte_carlo(
    names: list[str], search: Search, held_out: str, count: int, progress: Progress
) -> dict[str, pd.DataFrame]:
    counts = {held_out: count} if count else {}
    if count and held_out != BY_SPECTRUM:
        # Random splits hardly differ from each other, so a fifth as many will do.
        counts[AT_RANDOM] = max(count // 5, 2)
    tables = [pd.DataFrame()]
    for what, splits in counts.items():
        scores = validation.monte_carlo(search, what, splits, progress)
        tables.append(validation.monte_carlo_table(scores, names, search.targets))
        tables[-1].insert(1, "held_out", what)
    return {"monte_carlo": pd.concat(tables)}


def _region_shares(nested: Nested, targets: int, points: int) -> Floats:
    total = np.zeros((targets, points))
    for choice, shares in nested.shares.items():
        for start, stop in () if choice.recipe.uses == PROCESS else choice.recipe.stretches:
            total[:, start:stop] += shares[:, None]
    return total
