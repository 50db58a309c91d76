"""What a watch has found: its readings, and the alarm that stands until someone acknowledges it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats
from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.result import Summary, listed
from depotlab.sensor.ledger import ALL, Entry, Ledger, Totals, opened_ledger
from depotlab.sensor.log import NOT_READ, figure_columns, table_of
from depotlab.sensor.model import Readings

# An alarm names the files and causes of this many of its newest readings. The readings' table has them all.
NAMED_ALARMS = 100


@dataclass(frozen=True)
class Alarm:
    """The readings that raised an alarm which nobody has acknowledged."""

    count: int
    files: list[str]
    """Newest first."""
    causes: list[str]
    latest_at: str
    through: int
    """Give this to `acknowledge`, so that an alarm that comes in meanwhile still stands."""

    def __str__(self) -> str:
        alarms = "1 alarm" if self.count == 1 else f"{self.count:,} alarms"
        files = listed(self.files, 5)
        if self.count > NAMED_ALARMS and len(self.files) > 5:
            files = ", ".join(self.files[:5]) + " and others"
        return f"{alarms} in {files}: {'; '.join(self.causes)}."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class History(Readings):
    """A watch's readings. `table` has only the spectra that were read, and may be the newest of them alone."""

    source: str
    totals: Totals
    alarm: Alarm | None
    entries: Sequence[Entry]
    alarms: Sequence[Entry]
    unread: Sequence[Entry]
    passed_over: Mapping[str, str] = field(default_factory=dict)

    @property
    def first_number(self) -> int:
        """Which of the watch's spectra is the first of `table`, from 1."""
        return self.totals.spectra - len(self.table) + 1

    def to_frame(self) -> pd.DataFrame:
        """The log's rows, with those that were not read, and `acknowledged_at` for each alarm."""
        table = table_of(self.entries, self.targets).drop(columns="key")
        return table.assign(acknowledged_at=[entry.acknowledged_at or "" for entry in self.entries])

    def facts(self) -> Mapping[str, object]:
        return {
            "source": self.source,
            "limits": self.limits,
            **self.totals._asdict(),
            "alarm": asdict(self.alarm) if self.alarm else None,
            "passed_over": self.passed_over,
        }

    def summary(self) -> Summary:
        alarms = [
            [entry.logged_at, entry.file, entry.spectrum or "", entry.alarm, entry.acknowledged_at or "not yet"]
            for entry in self.alarms
        ]
        unread = [[entry.file, entry.spectrum or "all", entry.alarm.removeprefix(NOT_READ)] for entry in self.unread]
        tables = {
            "Alarms": pd.DataFrame(alarms, columns=["Logged at", "File", "Spectrum", "Alarm", "Acknowledged"]),
            "Not read": pd.DataFrame(unread, columns=["File", "Line", "Why"]),
            "Passed over": pd.DataFrame(list(self.passed_over.items()), columns=["File", "Why"]),
            **super().summary().tables,
        }
        notes = [f"Limits: {limits_text(self.limits)}."]
        if self.first_number > 1:
            notes.append(f"The last {len(self.table):,} spectra are shown. Downloads and the log have them all.")
        filled = {caption: table for caption, table in tables.items() if len(table)}
        return Summary("Sensor readings", self._lead(), filled, notes, is_record=True)

    def _lead(self) -> str:
        totals = self.totals
        sentences = ["No spectrum has been read yet."]
        if totals.spectra:
            sentences = [f"Spectra: {totals.spectra:,}, with 90% intervals."]
            sentences.append(f"With an alarm: {totals.alarms:,}." if totals.alarms else "None raised an alarm.")
        if totals.outliers:
            sentences.append(f"Outliers, whose figures are not to be trusted: {totals.outliers:,}.")
        if totals.unread:
            sentences.append(f"Files or lines that could not be read: {totals.unread:,}.")
        if self.passed_over:
            sentences.append(f"Passed over: {listed(self.passed_over, 3)}.")
        return " ".join(sentences)


def limits_text(limits: Mapping[str, Sequence[float | None]]) -> str:
    """Limits for a sentence: "strength 30 to 45; burst at most 20"."""
    parts = []
    for name, (low, high) in limits.items():
        if low is not None and high is not None:
            parts.append(f"{name} {low:g} to {high:g}")
        elif low is not None:
            parts.append(f"{name} at least {low:g}")
        elif high is not None:
            parts.append(f"{name} at most {high:g}")
    return "; ".join(parts) or "none"


def outside_limits(values: Floats, limits: tuple[float | None, float | None]) -> Bools:
    """Which values lie below the lower limit or above the upper."""
    low, high = limits
    return (values < (-np.inf if low is None else low)) | (values > (np.inf if high is None else high))


def read_history(log: PathLike, last: int | None = None) -> History:
    """A watch's readings, whether or not it is running.

    Args:
        log: The watch's log.
        last: How many of the newest rows to take. By default, all. The counts are always of all.

    Returns:
        A result, with the standing `alarm`.

    Example:
        >>> import depotlab
        >>> from depotlab.sensor import Watcher, read_history
        >>> spectra = "examples/simulated_extrusion.csv"
        >>> report = depotlab.train_sensor(spectra, "release_6h_pct", learner="pls", preprocess="snv", splits=0)
        >>> rows = Watcher(report.save("sensor.zip"), spectra, "line.csv", {"release_6h_pct": (None, 8)}).once()
        >>> history = read_history("line.csv", last=5)
        >>> len(history.to_frame()), history.totals.spectra
        (5, 84)
    """
    with opened_ledger(Path(log).resolve()) as ledger:
        settings = ledger.settings()
        if settings is None:
            raise InputError(f"No watch has used the log {log}.")
        entries = ledger.entries_after(0 if last is None else ledger.last_number() - last)
        table = table_of([entry for entry in entries if entry.outlier is not None], settings.targets)
        kinds = {"outlier": bool, **dict.fromkeys(figure_columns(settings.targets), float)}
        return History(
            targets=tuple(settings.targets),
            table=table.drop(columns="key").astype(kinds),
            limits=settings.limits,
            source=settings.source,
            totals=ledger.totals(),
            alarm=_alarm_in(ledger),
            entries=entries,
            alarms=ledger.last_alarms(ALL if last is None else last),
            unread=ledger.last_unread(ALL if last is None else last),
            passed_over=ledger.passed_over(),
        )


def standing_alarm(log: PathLike) -> Alarm | None:
    """Find the alarm that nobody has acknowledged yet.

    Args:
        log: The watch's log.

    Returns:
        How many readings raised it, their files and causes; None if all were acknowledged, or there were none.

    Example:
        >>> import depotlab
        >>> from depotlab.sensor import Watcher, standing_alarm
        >>> spectra = "examples/simulated_extrusion.csv"
        >>> report = depotlab.train_sensor(spectra, "release_6h_pct", learner="pls", preprocess="snv", splits=0)
        >>> rows = Watcher(report.save("sensor.zip"), spectra, "line.csv", {"release_6h_pct": (None, 8)}).once()
        >>> standing_alarm("line.csv").files
        ['simulated_extrusion.csv']
    """
    with opened_ledger(Path(log).resolve()) as ledger:
        return _alarm_in(ledger)


def revision(log: PathLike) -> str:
    """A text that changes whenever a watch's history may have, and is cheaper to get than the history."""
    try:
        with opened_ledger(Path(log).resolve()) as ledger:
            state = ledger.last_number(), ledger.count_standing(), ledger.count_passed_over(), ledger.settings()
    except InputError as error:
        return str(error)
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def acknowledge(log: PathLike, through: int) -> int:
    """Acknowledge an alarm. Its readings stay in the log.

    Args:
        log: The watch's log.
        through: The `through` of the alarm that was seen. Later ones still stand.

    Returns:
        How many readings were acknowledged.

    Example:
        >>> import depotlab
        >>> from depotlab.sensor import Watcher, acknowledge, standing_alarm
        >>> spectra = "examples/simulated_extrusion.csv"
        >>> report = depotlab.train_sensor(spectra, "release_6h_pct", learner="pls", preprocess="snv", splits=0)
        >>> rows = Watcher(report.save("sensor.zip"), spectra, "line.csv", {"release_6h_pct": (None, 8)}).once()
        >>> alarm = standing_alarm("line.csv")
        >>> acknowledge("line.csv", alarm.through) == alarm.count
        True
        >>> standing_alarm("line.csv") is None
        True
    """
    if standing_alarm(log) is None:
        return 0
    with opened_ledger(Path(log).resolve(), write=True) as ledger:
        return ledger.acknowledge(through)


def _alarm_in(ledger: Ledger) -> Alarm | None:
    entries = ledger.last_standing(NAMED_ALARMS)
    if not entries:
        return None
    causes = [
        cause for entry in entries for cause in (["not read"] if entry.outlier is None else entry.alarm.split("; "))
    ]
    return Alarm(
        count=ledger.count_standing(),
        files=list(dict.fromkeys(entry.file for entry in entries)),
        causes=list(dict.fromkeys(causes)),
        latest_at=entries[0].logged_at,
        through=ledger.last_number(),
    )
