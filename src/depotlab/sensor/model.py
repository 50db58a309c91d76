"""A trained sensor, its answers, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError, ModelFileError
from depotlab.core.files import PathLike
from depotlab.core.labels import heading
from depotlab.core.model_file import ModelFile, opened_model_file, part, prefixed
from depotlab.core.result import Result, Summary, cell_text
from depotlab.sensor.columns import column_named, labels_of, numbers_of
from depotlab.sensor.joining import joined
from depotlab.sensor.learners import FAMILIES
from depotlab.sensor.loading import SpectraSource, read_spectra
from depotlab.sensor.outliers import Screen
from depotlab.sensor.preprocessing import Recipe, Samples, Scaling
from depotlab.sensor.search import Choice, Ensemble, Member
from depotlab.sensor.spectra import Spectra
from depotlab.tables import TableSource

KIND = "sensor"
FORMAT_VERSION = 2
ROWS_AT_ONCE = 1_000
HEADERS = {
    name: heading(name) for name in ("logged_at", "file", "spectrum", "sample", "run", "time", "outlier", "alarm")
}
HEADERS |= {"t2_ratio": "T² over its limit", "q_ratio": "Q over its limit"}
Limits = Mapping[str, tuple[float | None, float | None]]
"""Each target's lower and upper specification."""
ProcessColumns = Sequence[tuple[str, str | None]]
"""Each is a numeric column, or a text column with the value that it stands for."""


def process_values(about: pd.DataFrame, columns: ProcessColumns) -> Floats:
    """(row, column), with NaN for what is missing, no number, or a text that was never seen."""
    values = np.empty((len(about), len(columns)))
    for at, (name, level) in enumerate(columns):
        header = column_named(about, name)
        if header is None:
            raise InputError(
                f'The sensor uses the process value "{name}". Give it beside the spectra, or with --process.'
            )
        if level is None:
            values[:, at] = numbers_of(about[header])
        else:
            labels = np.array(labels_of(about[header]))
            values[:, at] = np.where(
                np.isin(labels, [str(text) for key, text in columns if key == name]), labels == level, np.nan
            )
    return values


@dataclass(frozen=True, eq=False, repr=False)
class Readings(Result):
    """The sensor's answer for each spectrum, in input order."""

    targets: tuple[str, ...]
    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    limits: Limits = field(default_factory=dict)

    def to_frame(self) -> pd.DataFrame:
        """What names each spectrum, then T, T_lower and T_upper for each target T, outlier, t2_ratio and q_ratio."""
        return self.table.copy()

    def summary(self) -> Summary:
        flagged = int(self.table["outlier"].sum())
        lead = f"Spectra: {len(self.table):,}, with 90% intervals. "
        lead += f"Outliers, whose figures are not to be trusted: {flagged:,}." if flagged else "None is an outlier."
        table = self.table.drop(columns=[name + end for name in self.targets for end in ("_lower", "_upper")])
        for name in self.targets:
            bands = self.table[[name, f"{name}_lower", f"{name}_upper"]].to_numpy(float)
            table[name] = ["" if np.isnan(band[0]) else "{} ({} to {})".format(*map(cell_text, band)) for band in bands]
        table = table.rename(columns={key: text for key, text in HEADERS.items() if key not in self.targets})
        tables = {"Newest first": table.iloc[::-1]} if "alarm" in self.table else {"Readings": table}
        return Summary("Sensor readings", lead, tables, self.notes)


@dataclass(frozen=True, eq=False, repr=False)
class Sensor:
    """Each of `ensembles` predicts some of the targets, in their order."""

    axis: Floats
    unit: str | None
    process: ProcessColumns
    process_means: Floats
    group: str | None
    targets: tuple[str, ...]
    half_widths: Floats
    ensembles: Sequence[Ensemble]
    screen: Screen
    held_out: Mapping[str, Any]
    data_hash: str
    seed: int
    ordinate: str | None = None
    """What its training spectra measured, such as "absorbance", where they said."""

    def predict(
        self, spectra: SpectraSource, process: TableSource | None = None, axis_unit: str | None = None
    ) -> Readings:
        """Score spectra, after bringing them to the sensor's grid and ordinate.

        Args:
            spectra: A table, an instrument's file or a folder.
            process: Process readings, joined by run or by time.
            axis_unit: "nm", "cm-1" or "raman", for spectra that state none.

        Returns:
            Each target with its 90% interval, and an outlier flag. A spectrum with a gap gets no figure.
        """
        given = joined(read_spectra(spectra, axis_unit), process, self.group)
        values = given.in_ordinate(self.ordinate).on_grid(self.axis, self.unit)
        settings = process_values(given.about, self.process)
        whole = np.isfinite(values).all(axis=1)
        complete = np.isfinite(settings).all(axis=1)
        settings = np.where(np.isfinite(settings), settings, self.process_means)
        answers = np.full((len(values), len(self.targets) + 2), np.nan)
        for first in range(0, whole.sum(), ROWS_AT_ONCE):
            rows = np.flatnonzero(whole)[first : first + ROWS_AT_ONCE]
            samples = Samples(values[rows], settings[rows])
            answers[rows] = np.hstack(
                [*(item.predict(samples) for item in self.ensembles), self.screen.ratios(samples)]
            )
        names = {
            name for wanted in ("file", "sample", self.group, "time") if (name := column_named(given.about, wanted))
        }
        columns: dict[str, Any] = {name: given.about[name].to_numpy() for name in given.about.columns if name in names}
        for name, middle, reach in zip(self.targets, answers.T, self.half_widths, strict=False):
            columns |= {name: middle, f"{name}_lower": middle - reach, f"{name}_upper": middle + reach}
        columns["outlier"] = ~((answers[:, -2:] <= 1).all(axis=1) & complete)
        table = pd.DataFrame({**columns, "t2_ratio": answers[:, -2], "q_ratio": answers[:, -1]})
        return Readings(self.targets, table, tuple(self._notes(given, int((~whole).sum()), int((~complete).sum()))))

    def _notes(self, given: Spectra, gapped: int, incomplete: int) -> list[str]:
        notes = []
        if gapped:
            notes.append(f"{gapped:,} spectra have gaps, and get no figure.")
        if incomplete:
            notes.append(f"{incomplete:,} spectra lack a process value, and are flagged.")
        if self.ordinate and given.ordinate not in (None, self.ordinate):
            notes.append(f"The spectra were converted from {given.ordinate} to the sensor's {self.ordinate}.")
        if len(given.axis) != len(self.axis) or not np.allclose(given.axis, self.axis):
            assumed = "" if given.unit and self.unit else ", taking both to be in one unit"
            notes.append(f"The spectra were resampled to the sensor's grid{assumed}.")
        return notes

    def save(self, path: PathLike) -> Path:
        """Write a model file. It holds processed training spectra, so keep it as you keep them."""
        arrays = {name: getattr(self, name) for name in ("axis", "process_means", "half_widths")}
        arrays |= prefixed("screen", vars(self.screen))
        for number, ensemble in enumerate(self.ensembles):
            arrays[f"{number}/levels"] = ensemble.levels
            for at, member in enumerate(ensemble.members):
                scaling = {name: item for name, item in vars(member.scaling).items() if name != "recipe"}
                arrays |= prefixed(f"{number}/{at}/scaling", scaling) | {f"{number}/{at}/shares": member.shares}
                arrays |= prefixed(f"{number}/{at}/fitted", member.fitted.to_arrays())
        settings = {name: getattr(self, name) for name in ("unit", "ordinate", "process", "group", "targets")}
        settings["choices"] = [[asdict(member.choice) for member in ensemble.members] for ensemble in self.ensembles]
        return ModelFile(KIND, self.data_hash, self.seed, self.held_out, settings, arrays, FORMAT_VERSION).write(path)


def load_sensor(sensor: Sensor | PathLike) -> Sensor:
    """Open a sensor that was trained and saved.

    Args:
        sensor: The file's path. A sensor is passed through.

    Returns:
        The sensor. Its `predict(spectra)` gives each target with a 90% interval, and an outlier flag.

    Raises:
        ModelFileError: If the file is damaged, of another kind, or from a newer depotlab.

    Example:
        >>> import depotlab
        >>> spectra = "examples/simulated_extrusion.csv"
        >>> report = depotlab.train_sensor(spectra, "release_6h_pct", learner="pls", preprocess="snv", splits=0)
        >>> sensor = depotlab.load_sensor(report.save("sensor.zip"))
        >>> readings = sensor.predict(spectra).to_frame()
        >>> round(float(readings["release_6h_pct"].mean()), 1)  # The laboratory's mean is 11.5 too.
        11.5
    """
    if isinstance(sensor, Sensor):
        return sensor
    with opened_model_file(sensor) as stored:
        if stored.kind != KIND:
            raise ModelFileError(f'{sensor} holds a model of kind "{stored.kind}", not a sensor.')
        settings = stored.settings
        arrays = stored.arrays
        ensembles = [_ensemble(choices, part(str(at), arrays)) for at, choices in enumerate(settings["choices"])]
        found = Sensor(
            arrays["axis"],
            settings["unit"],
            [(name, level) for name, level in settings["process"]],
            arrays["process_means"],
            settings["group"],
            tuple(settings["targets"]),
            arrays["half_widths"],
            ensembles,
            Screen(**part("screen", arrays)),
            stored.held_out,
            stored.data_hash,
            stored.seed,
            ordinate=settings.get("ordinate"),
        )
        # Parts that do not fit together fail here, where that is reported as damage.
        for ensemble in ensembles:
            ensemble.predict(Samples(found.axis[None], found.process_means[None]))
        return found


def _ensemble(choices: Sequence[Mapping[str, Any]], arrays: Mapping[str, Any]) -> Ensemble:
    members = []
    scalings = dict[Recipe, Scaling]()
    for at, choice in enumerate(choices):
        stored = choice["recipe"]
        stretches = tuple((start, stop) for start, stop in stored["stretches"])
        recipe = Recipe(**{**stored, "steps": tuple(stored["steps"]), "stretches": stretches})
        scaling = scalings.setdefault(recipe, Scaling(recipe, **part(f"{at}/scaling", arrays)))
        fitted = FAMILIES[choice["family"]].load(part(f"{at}/fitted", arrays))
        members.append(
            Member(Choice(recipe, choice["family"], choice["setting"]), scaling, fitted, arrays[f"{at}/shares"])
        )
    return Ensemble(arrays["levels"], members)
