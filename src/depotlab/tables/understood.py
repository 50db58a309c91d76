"""What `read` shows of a file."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from depotlab.core.errors import InputError
from depotlab.core.formulations import CONDITIONS, label_of
from depotlab.core.result import Result, Summary
from depotlab.tables.release.table import prediction_question


@dataclass(frozen=True, eq=False, repr=False)
class Understood(Result):
    """What was found in a file: any of release, recipes and plasma levels."""

    label: str
    release: pd.DataFrame | None
    recipes: pd.DataFrame | None
    notes: tuple[str, ...]
    is_prediction: bool = False
    """Whether the release is one of the product's own predictions."""
    plasma: pd.DataFrame | None = None

    def measurements(self) -> pd.DataFrame | None:
        """The release, for work that learns from it. A prediction is refused, and so are plasma levels alone."""
        if self.plasma is not None and self.release is None and self.recipes is None:
            raise InputError(f"{self.label} holds plasma levels, and no release. The ivivc command takes those.")
        if self.is_prediction:
            raise prediction_question(self.label)
        return self.release

    def to_frame(self) -> pd.DataFrame:
        """The release table, or else the recipes, or else the plasma levels."""
        return next(table for table in (self.release, self.recipes, self.plasma) if table is not None).copy()

    def facts(self) -> Mapping[str, object]:
        return {"formulations": self.recipes}

    def summary(self) -> Summary:
        tables = {}
        found = []
        if self.release is not None:
            tables["Curves"] = _curve_summaries(self.release)
            curves = _counted(len(tables["Curves"]), "predicted curve" if self.is_prediction else "curve")
            found.append(f"{curves} with {len(self.release):,} points")
        if self.recipes is not None:
            tables["Recipes"] = self.recipes.rename(columns=label_of)
            found.append(_counted(len(self.recipes), "recipe"))
        if self.plasma is not None:
            tables["Plasma levels"] = _plasma_summaries(self.plasma)
            found.append(f"plasma levels of {_counted(len(tables['Plasma levels']), 'formulation')}")
        return Summary(f"What was read from {self.label}", f"Found {' and '.join(found)}.", tables, self.notes)


def _counted(count: int, thing: str) -> str:
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def _curve_summaries(release: pd.DataFrame) -> pd.DataFrame:
    batches = release.groupby("formulation", sort=False)
    last_points = release[release["time_days"] == batches["time_days"].transform("max")]
    columns = {
        "Points": batches.size(),
        "Replicates": batches["replicate"].nunique() if "replicate" in release else 1,
        "First day": batches["time_days"].min(),
        "Last day": batches["time_days"].max(),
        "Last value (%)": last_points.groupby("formulation")["release_pct"].mean(),
        **{label_of(name): batches[name].first() for name in CONDITIONS if name in release},
    }
    return pd.DataFrame(columns, index=batches.size().index).rename_axis("Formulation").reset_index()


def _plasma_summaries(samples: pd.DataFrame) -> pd.DataFrame:
    arms = samples.groupby("formulation", sort=False)
    columns = {
        "Samples": arms.size(),
        "Below the limit": arms["below_loq"].sum(),
        "Last day": arms["time_days"].max(),
        "Highest level (ng/mL)": arms["plasma_ng_per_ml"].max(),
    }
    return pd.DataFrame(columns).rename_axis("Formulation").reset_index()
