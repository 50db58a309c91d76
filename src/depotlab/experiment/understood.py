"""What `read` shows of a file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace

import pandas as pd

from depotlab.core.conditions import condition_keys, with_curve_names
from depotlab.core.formulations import label_of
from depotlab.core.result import Result, Summary, listed
from depotlab.experiment import writing
from depotlab.experiment.columns import Column, unit_of
from depotlab.experiment.experiment import Experiment
from depotlab.experiment.forms import DosageForm
from depotlab.experiment.statuses import Status
from depotlab.tables.release.table import prediction_question


@dataclass(frozen=True, eq=False, repr=False)
class Understood(Result):
    """An experiment as it was read, with what the reader had to say."""

    label: str
    experiment: Experiment
    notes: tuple[str, ...]
    is_prediction: bool = False
    """Whether the release is one of the product's own predictions."""

    def measurements(self) -> Experiment:
        """The experiment, for work that learns from it. A prediction is refused."""
        if self.is_prediction:
            raise prediction_question(self.label)
        return self.experiment

    def to_frame(self) -> pd.DataFrame:
        """The release table, or else the recipes, or else the plasma levels."""
        experiment = self.experiment
        tables = (experiment.named_release, experiment.figures.table, with_curve_names(experiment.plasma))
        return next(table for table in tables if len(table)).copy()

    def saved_tables(self) -> Mapping[str, pd.DataFrame]:
        experiment = self.experiment
        named = replace(experiment, release=experiment.named_release, plasma=with_curve_names(experiment.plasma))
        sheets = writing.sheets_of(named)
        return {name: sheets[name] for name in ("Release", "Recipes", "Plasma levels") if name in sheets}

    def facts(self) -> Mapping[str, object]:
        experiment = self.experiment
        described = [asdict(column) for column in experiment.columns.values()]
        batches = {"formulation": experiment.batches["formulation"]}
        return {
            "formulations": experiment.figures.table if len(experiment.batches) else None,
            "columns": pd.DataFrame(described, columns=[field.name for field in fields(Column)]),
            "batches": pd.DataFrame({**batches, "dosage_form": experiment.forms, "status": experiment.statuses}),
        }

    def summary(self) -> Summary:
        experiment = self.experiment
        tables = {}
        found = []
        if len(experiment.release):
            tables["Curves"] = _curve_summaries(experiment.named_release)
            curves = _counted(len(tables["Curves"]), "predicted curve" if self.is_prediction else "curve")
            found.append(f"{curves} with {len(experiment.release):,} points")
        if len(experiment.batches):
            tables["Recipes"] = _labelled_recipes(experiment)
            found.append(_counted(len(experiment.batches), "recipe"))
        if len(experiment.plasma):
            tables["Plasma levels"] = _plasma_summaries(with_curve_names(experiment.plasma))
            found.append(f"plasma levels of {_counted(experiment.plasma['formulation'].nunique(), 'formulation')}")
        if experiment.columns:
            tables["Columns"] = _column_summaries(experiment)
        lead = " ".join([f"Found {' and '.join(found)}.", *_about_batches(experiment)])
        return Summary(f"What was read from {self.label}", lead, tables, self.notes)


def _counted(count: int, thing: str) -> str:
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def _about_batches(experiment: Experiment) -> list[str]:
    sentences = []
    forms = list(dict.fromkeys(experiment.forms.tolist()))
    if forms not in ([], [DosageForm.MICROSPHERES]):
        sentences.append(f"Dosage form: {listed(forms)}.")
    failed = experiment.batches["formulation"][experiment.statuses == Status.FAILED]
    if len(failed):
        sentences.append(f"Failed: {listed(failed)}.")
    return sentences


def _labelled_recipes(experiment: Experiment) -> pd.DataFrame:
    """A role that a header would not suggest stands after it, so that a copy of the table keeps the role."""
    table = experiment.figures.table
    return writing.with_headers(table, experiment, {key: experiment.label(key) for key in map(str, table)})


def _column_summaries(experiment: Experiment) -> pd.DataFrame:
    rows = [
        (column.header, experiment.label(key), column.unit, str(column.kind), str(column.role))
        for key, column in experiment.columns.items()
    ]
    for key, sources in experiment.figures.sources.items():
        if key not in experiment.columns:
            worked_out = f"(from {listed([experiment.columns[source].header for source in sources])})"
            rows.append((worked_out, experiment.label(key), unit_of(key, key), "", "worked out"))
    return pd.DataFrame(rows, columns=["Your header", "Read as", "Unit", "Kind", "Role"])


def _curve_summaries(release: pd.DataFrame) -> pd.DataFrame:
    curves = release.groupby("formulation", sort=False)
    last_points = release[release["time_days"] == curves["time_days"].transform("max")]
    columns = {
        "Points": curves.size(),
        "Replicates": curves["replicate"].nunique() if "replicate" in release else 1,
        "First day": curves["time_days"].min(),
        "Last day": curves["time_days"].max(),
        "Last value (%)": last_points.groupby("formulation")["release_pct"].mean(),
        **{label_of(key): curves[key].first() for key in condition_keys(release)},
    }
    return pd.DataFrame(columns, index=curves.size().index).rename_axis("Formulation").reset_index()


def _plasma_summaries(samples: pd.DataFrame) -> pd.DataFrame:
    arms = samples.groupby("formulation", sort=False)
    columns = {
        "Samples": arms.size(),
        "Below the limit": arms["below_loq"].sum(),
        "Last day": arms["time_days"].max(),
        "Highest level (ng/mL)": arms["plasma_ng_per_ml"].max(),
    }
    return pd.DataFrame(columns).rename_axis("Formulation").reset_index()
