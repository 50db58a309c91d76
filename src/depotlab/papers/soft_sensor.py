"""The soft-sensor paper's protocol, on public spectra and on a simulated extrusion."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from depotlab.core.learning.metrics import rmse
from depotlab.core.model_file import Arrays
from depotlab.core.progress import silent
from depotlab.papers.form import Comparison, Reproduction, Row, Run, comparison_chart
from depotlab.papers.sources import data_file
from depotlab.sensor import Spectra, read_spectra
from depotlab.sensor.dataset import Dataset
from depotlab.sensor.runs import BY_RUN
from depotlab.sensor.search import Search
from depotlab.sensor.simulated import TARGETS, simulated_extrusion
from depotlab.sensor.training import searches
from depotlab.sensor.validation import AT_RANDOM, Nested, held_out_coverage, monte_carlo, monte_carlo_table

SPLITS, FULL_SPLITS = 20, 100
PAPERS_STEPS = ("baseline", "msc")
HELD_OUT = (AT_RANDOM, BY_RUN)
LEARNERS = {
    "pls": "PLS",
    "pcr": "PCR",
    "lasso": "LASSO",
    "knn": "KNN",
    "forest": "Random forest",
    "rfe-forest": "RFE forest",
}
SIMULATED = "Simulated extrusion"
REAL_SETS = {
    "Tablets": ("tablets_dyrby2002", "nir.csv", "active_pct_ww", "batch"),
    "Polyolefins": ("polyolefin_nist", "spectra.csv", "density_g_cm3", "sample"),
}


@dataclass(frozen=True, eq=False)
class _Outcome:
    comparison: Comparison
    splits: pd.DataFrame
    defaults: list[dict[str, object]]


def reproduce(run: Run) -> Reproduction:
    """Every learner under the paper's random split and with whole runs held out."""
    count = FULL_SPLITS if run.full else SPLITS
    data = dict(_data_sets(run))
    outcomes = [_outcome(label, dataset, count, run) for label, dataset in data.items()]
    splits = pd.concat(outcome.splits for outcome in outcomes)
    knn = splits[(splits["data"] == SIMULATED) & (splits["learner"] == "KNN")].groupby("held_out")["r2"].mean()
    absent = [label for label in (*REAL_SETS, "Raman coatings") if label not in data]
    left_out = [f"Not found under --data, and left out: {', '.join(absent)}."] if absent else []
    return Reproduction(
        "soft-sensor",
        "A soft sensor for release and strength from in-line NIR",
        f"On a simulated extrusion of the paper's shape, KNN reaches R² {knn[AT_RANDOM]:.2f} under the paper's random "
        f"split (printed, on its own data: 0.96 to 0.99), and {knn[BY_RUN]:.2f} with whole runs held out.",
        [outcome.comparison for outcome in outcomes],
        [
            "The paper's data are not public, so no figure here is its own. The extrusion is simulated: 14 runs, 628 "
            "spectra, 601 wavenumbers and nine process values.",
            "A run has one laboratory result and about 44 near-identical spectra. Split at random, every test spectrum "
            "has twins with its own label in training, and KNN and forests only have to recognise the run.",
            *left_out,
        ],
        [
            f"{count} Monte-Carlo splits with 30% out{'' if run.full else ' (the paper: 100, with --full)'}; baseline "
            "correction and MSC; each learner's setting is chosen inside the split. The baseline is the training mean.",
            "The default model is what `sensor train` chooses, scored by nested five-fold validation on whole runs.",
        ],
        {
            "The default sensor, whole runs held out": pd.DataFrame(row for item in outcomes for row in item.defaults),
            "Every split's scores": splits,
        },
        [
            partial(
                comparison_chart, [o.comparison for o in outcomes], [o.comparison.rows[-1].measure for o in outcomes]
            )
        ],
    )


def _data_sets(run: Run) -> Iterator[tuple[str, Dataset]]:
    yield SIMULATED, Dataset.of(read_spectra(simulated_extrusion(run.seed)), TARGETS, "run", None)
    for label, (folder, name, target, group) in REAL_SETS.items():
        path = data_file(run, folder, name)
        if path:
            yield label, Dataset.of(read_spectra(path), [target], group, [])
    spectra, release = (data_file(run, "raman_coatings", f"{name}.csv") for name in ("spectra", "release_train"))
    if spectra and release:
        yield "Raman coatings", _coatings(read_spectra(spectra, "raman"), pd.read_csv(release))


def _coatings(spectra: Spectra, release: pd.DataFrame) -> Dataset:
    """One row for each coating in each medium, which is a process value."""
    wide = 100 * release.pivot_table("release_fraction", ["spectrum_id", "medium"], "time_h")
    about = wide.rename(columns="release_{:g}h_pct".format).reset_index()
    rows = np.searchsorted(spectra.about["spectrum_id"], about["spectrum_id"])
    return Dataset.of(replace(spectra.take(rows), about=about), about.columns[2:].tolist(), "spectrum_id", ["medium"])


def _outcome(label: str, data: Dataset, count: int, run: Run) -> _Outcome:
    ((names, automatic),) = searches(data, None, None, None, run.seed)
    nested = Nested.of(automatic, run.progress)
    defaults = [_default_row(label, name, at, automatic, nested) for at, name in enumerate(names)]
    experiments: list[tuple[str, str, str | None]] = [(title, learner, None) for learner, title in LEARNERS.items()]
    if label != SIMULATED or run.full:
        experiments.append(("Interval PLS", "pls", "intervals"))
    rows = []
    tables = []
    for title, learner, regions in experiments:
        ((_, search),) = searches(data, learner, PAPERS_STEPS, regions, run.seed)
        answers = run.runner.map(f"{label}: {title}", _scores, [(search, held_out, count) for held_out in HELD_OUT])
        found = {
            held_out: monte_carlo_table(answer["scores"], names, search.targets)
            for held_out, answer in zip(HELD_OUT, answers, strict=True)
        }
        tables += [table.assign(data=label, learner=title, held_out=held_out) for held_out, table in found.items()]
        for at, name in enumerate(names):
            random = found[AT_RANDOM].iloc[at]
            grouped = found[BY_RUN].iloc[at]
            rows.append(
                Row(
                    title,
                    f"RMSE, {name}",
                    ours=random["rmse"],
                    baseline=random["baseline_rmse"],
                    ours_held_out=grouped["rmse"],
                    baseline_held_out=grouped["baseline_rmse"],
                    default_model_held_out=rmse(automatic.targets[:, at], nested.predicted[:, at]),
                )
            )
    whole = pd.concat(tables)
    first = ["data", "learner", "held_out"]
    return _Outcome(Comparison(label, rows, "runs"), whole[[*first, *whole.columns.drop(first)]], defaults)


def _scores(search: Search, held_out: str, count: int) -> Arrays:
    return {"scores": monte_carlo(search, held_out, count, silent)}


def _default_row(label: str, name: str, at: int, search: Search, nested: Nested) -> dict[str, object]:
    true = search.targets[:, at]
    predicted = nested.predicted[:, at]
    return {
        "Data": label,
        "Target": name,
        "RMSE": rmse(true, predicted),
        "The mean's": rmse(true, nested.baseline[:, at]),
        "Inside the 90% interval": held_out_coverage(predicted - true, search.groups, nested.folds),
        **{f"From {uses}": rmse(true, values[:, at]) for uses, values in nested.ablation.items()},
    }
