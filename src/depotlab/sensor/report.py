"""A sensor's validation report, which its file keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.errors import ModelFileError
from depotlab.core.files import PathLike
from depotlab.core.result import Result, Summary, cell_text, plain
from depotlab.sensor.model import Sensor, load_sensor
from depotlab.sensor.runs import BY_GROUP, BY_RUN, BY_SPECTRUM

SPLITS = {BY_RUN: "run", BY_GROUP: "group", BY_SPECTRUM: "spectrum"}
CAPTIONS = {
    "scores": "{held_out} held out, with every choice made inside the fold",
    "monte_carlo": "Monte-Carlo cross-validation, 30% held out",
    "ablation": "RMSE by what is used",
    "process_effects": "Rise in RMSE when a process value is shuffled",
    "members": "What was chosen",
}
HEADERS = {
    "rmse": "RMSE",
    "rmse_sd": "SD of RMSE",
    "baseline_rmse": "RMSE of the mean",
    "r2": "R²",
    "r2_sd": "SD of R²",
    "nrmse": "RMSE over the range",
    "coverage_90": "Share inside the 90% interval",
    "half_width": "Interval (±)",
    "rise": "Rise in RMSE",
}


@dataclass(frozen=True, eq=False, repr=False)
class SensorReport(Result):
    """A trained `sensor`, and how it did. `tables` has the keys of `CAPTIONS`, and the held-out `points`."""

    sensor: Sensor
    held_out: str
    """What was held out together: whole runs only where the runs are known."""
    tables: Mapping[str, pd.DataFrame]
    mean_spectrum: Floats
    region_shares: Floats
    """(target, point): the share of the prediction that draws on each point."""
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """target, rmse, baseline_rmse, r2, nrmse, coverage_90, half_width."""
        return self.tables["scores"].copy()

    def facts(self) -> Mapping[str, object]:
        tables = {name: self.tables[name] for name in CAPTIONS if name != "scores"}
        return {"held_out": self.held_out, "group": self.sensor.group, **tables}

    def save(self, path: PathLike) -> Path:
        """Write the sensor's model file, which holds this report too."""
        return self.sensor.save(path)

    def summary(self) -> Summary:
        errors = "; ".join(
            f"{row.target} is off by {cell_text(row.rmse)} ({cell_text(row.baseline_rmse)})"
            for row in self.tables["scores"].itertuples()
        )
        if self.held_out == BY_RUN:
            lead = f"On new runs, {errors}."
        else:
            lead = (
                f"With {self.held_out} held out, {errors}. The runs are not known, so a new run may be missed by more."
            )
        lead += " Errors are RMSE, with that of always answering the mean in brackets."
        tables = {
            caption.format(held_out=self.held_out.capitalize()): self.tables[name].rename(columns=_header)
            for name, caption in CAPTIONS.items()
            if len(self.tables[name])
        }
        return Summary("Trained sensor", lead, tables, self.notes)


def stored_form(
    held_out: str, tables: Mapping[str, pd.DataFrame], mean_spectrum: Floats, shares: Floats, notes: Sequence[str]
) -> dict[str, Any]:
    """A validation as plain values, for `Sensor.held_out`."""
    details = {
        "tables": {name: table.to_dict("list") for name, table in tables.items()},
        "mean_spectrum": mean_spectrum,
        "region_shares": shares,
        "notes": notes,
    }
    return {"split": SPLITS[held_out], "scores": plain(tables["scores"]), "report": plain(details)}


def sensor_report(sensor: Sensor | PathLike) -> SensorReport:
    """The report that training gave.

    Args:
        sensor: A sensor, or its file.

    Returns:
        The report. A file of format 1 holds only the scores, so its other tables are empty.

    Example:
        >>> depotlab.save(sensor_report("sensor.zip"), "sensor.html")
    """
    loaded = load_sensor(sensor)
    try:
        return _whole(loaded) if "report" in loaded.held_out else _scores_alone(loaded)
    except (LookupError, TypeError, ValueError) as error:
        raise ModelFileError(f"The report in {sensor} is damaged ({error}). Train the sensor again.") from error


def _whole(sensor: Sensor) -> SensorReport:
    details = sensor.held_out["report"]
    held_out = {split: words for words, split in SPLITS.items()}[sensor.held_out["split"]]
    # JSON has no NaN.
    tables = {
        name: pd.DataFrame({key: [np.nan if item is None else item for item in items] for key, items in table.items()})
        for name, table in details["tables"].items()
    }
    mean_spectrum = np.array(details["mean_spectrum"])
    shares = np.array(details["region_shares"])
    return SensorReport(sensor, held_out, tables, mean_spectrum, shares, tuple(details["notes"]))


def _scores_alone(sensor: Sensor) -> SensorReport:
    tables = {name: pd.DataFrame() for name in CAPTIONS}
    tables["scores"] = pd.DataFrame(sensor.held_out["scores"])
    tables["points"] = pd.DataFrame(columns=["target", "run", "measured", "predicted"])
    # Such a file says "run" whether or not the runs were known.
    held_out = BY_RUN if sensor.group else BY_GROUP
    note = "This sensor's file holds only its scores. Train it again for the figures and the other tables."
    return SensorReport(sensor, held_out, tables, np.empty(0), np.empty((0, 0)), (note,))


def _header(key: str) -> str:
    return HEADERS.get(key) or key.replace("_", " ").capitalize()
