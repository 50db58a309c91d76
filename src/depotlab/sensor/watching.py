"""Following a folder or a growing file, so that every spectrum is scored and logged exactly once."""

import hashlib
import math
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pandas as pd

from depotlab.core.errors import InputError
from depotlab.core.files import PathLike, check_output
from depotlab.sensor.columns import required_column
from depotlab.sensor.history import Alarm, History, read_history, standing_alarm
from depotlab.sensor.ledger import Entry, Ledger, Settings, ledger_path, opened_ledger
from depotlab.sensor.log import Log, belongs_to_a_watch, table_of
from depotlab.sensor.model import Limits, Sensor, load_sensor
from depotlab.sensor.process_log import ProcessLog
from depotlab.sensor.scanning import Changes, Scanner, Stamp
from depotlab.sensor.scoring import SETTLE_SECONDS, Arrival, NotYetError, Scorer


class Watcher:
    """Scores what is new in a folder or a growing table each time that `poll` is called.

    Args:
        sensor: A sensor, or its file.
        source: A folder that fills, or a table that grows.
        log: The CSV file to write. With the same log, a new watcher goes on where the last one ended.
        limits: Each target's lower and upper specification in its own unit, of which either may be None. By default,
            those that the watch with this log had last.
        process: A file of process readings, which may grow too.
        axis_unit: nm, cm-1 or raman, where the spectra do not say.

    Attributes:
        waiting: After a poll, the files that hold something not yet scored, and why.
        problem: After a poll, what keeps the watch from reading or writing. It tries again at the next.
        notes: What was done to the log in the last poll, beyond adding to it.
        passed_over: The files that the last poll found to be no spectra, and why. Each is named once.

    Example:
        >>> import depotlab
        >>> from depotlab.sensor import Watcher
        >>> spectra = "examples/simulated_extrusion.csv"
        >>> report = depotlab.train_sensor(spectra, "release_6h_pct", learner="pls", preprocess="snv", splits=0)
        >>> watcher = Watcher(report.save("sensor.zip"), spectra, "line.csv", {"release_6h_pct": (None, 8)})
        >>> len(watcher.once()), len(watcher.once())
        (84, 0)
        >>> len(watcher.poll()), watcher.alarm().count > 0
        (0, True)
    """

    def __init__(
        self,
        sensor: Sensor | PathLike,
        source: PathLike,
        log: PathLike,
        limits: Limits | None = None,
        process: PathLike | None = None,
        axis_unit: str | None = None,
    ) -> None:
        self.sensor = load_sensor(sensor)
        self.source = Path(source)
        if not self.source.exists():
            raise InputError(f"{source} does not exist. Expected a folder of spectra, or a table that grows.")
        path = check_output(log, [source, process, None if isinstance(sensor, Sensor) else sensor]).resolve()
        if path.exists() and not path.is_file():
            raise InputError(f"{log} is not an ordinary file. Choose another name for the log.")
        self.log = Log(path, self.sensor.targets)
        self.waiting = dict[str, str]()
        self.problem = ""
        self.notes = list[str]()
        self.passed_over = dict[str, str]()
        self._process = ProcessLog(Path(process).resolve(), self.sensor.group) if process else None
        self._axis_unit = axis_unit
        self._stopping = threading.Event()
        self._untold = list[str]()
        self._told_of = set[str]()
        self._resume(None if limits is None else _checked(limits, self.sensor))

    def _resume(self, limits: Limits | None) -> None:
        """Take up the ledger. Where there is none, the log tells what was scored."""
        before = _settings_of(self.log.path)
        entries = [] if before else self.log.entries()
        if before and before.targets != [*self.sensor.targets]:
            raise InputError(f"{self.log.path} is in use, and is not this sensor's log. Choose another name.")
        if limits is None:
            limits = before.limits if before else {}
        settings = Settings(str(self.source.resolve()), _fingerprint(self.sensor), [*self.sensor.targets], limits)
        if before and (before.source, before.sensor) != (settings.source, settings.sensor):
            earlier = before.source if before.source != settings.source else "another sensor"
            self._untold.append(f"{self.log.path.name} goes on after the readings of {earlier}.")
        with opened_ledger(self.log.path, write=True) as ledger:
            ledger.add(entries)
            ledger.start(settings)
            stamps = ledger.stamps()
            reported = ledger.last_number()
        self.limits = limits
        self._scanner = Scanner(self.source, stamps)
        self._scorer = Scorer(self.sensor, limits, self._process, self._axis_unit, self._scanner.is_unchanged)
        self._reported = reported
        self._logged_as: Stamp | None = None
        self._is_in_step = True

    def poll(self) -> pd.DataFrame:
        """Score and log whatever is new. The class has an example.

        Returns:
            A row for each new spectrum, with each target in its own unit and its 90% interval. The `alarm` column is
            empty where all is well.
        """
        self.passed_over = {}
        return table_of(self._poll(everywhere=False), self.sensor.targets)

    def once(self) -> pd.DataFrame:
        """As `poll`, but every old file is looked at too, and those written just now get their moment to settle."""
        self.passed_over = {}
        entries = self._poll(everywhere=True)
        if self.waiting:
            self._untold = self.notes
            time.sleep(SETTLE_SECONDS)
            entries += self._poll(everywhere=False)
        return table_of(entries, self.sensor.targets)

    def stop(self) -> None:
        """From another thread: end a long poll after the file in hand. The watcher scores nothing more."""
        self._stopping.set()

    def alarm(self) -> Alarm | None:
        """Look for readings outside their limits that nobody has acknowledged.

        Returns:
            Their `count` and `files`, and the `through` that `acknowledge` takes; None if there are none.
        """
        return standing_alarm(self.log.path)

    def latest(self, count: int = 300) -> History:
        """The newest readings, oldest first, with the counts of them all."""
        return read_history(self.log.path, count)

    def _poll(self, everywhere: bool) -> list[Entry]:
        entries = list[Entry]()
        problems = list[str]()
        try:
            entries = self._score(everywhere)
        except OSError as error:
            problems.append(f"Cannot read {self.source}: {error.strerror}. No spectrum is scored until it is back.")
        except InputError as error:
            problems.append(f"{error} No spectrum is scored until that is mended.")
        try:
            # With no ledger there is nothing to write the log from.
            if self._is_in_step and ledger_path(self.log.path).exists():
                self._write_log(has_news=bool(entries))
        except InputError as error:
            problems.append(f"{error} The readings are kept, and the log will catch up.")
        self.problem = " ".join(problems)
        self.notes = self._untold
        self._untold = []
        return entries

    def _score(self, everywhere: bool) -> list[Entry]:
        has_ledger = ledger_path(self.log.path).exists()
        if not (has_ledger and self._is_in_step):
            self.source.stat()
            reported = self._reported
            self._resume(self.limits)
            # Entries that were kept before a failure have not been given to the caller yet.
            if has_ledger:
                self._reported = reported
        changes = self._scanner.look(everywhere)
        if not (changes.changed or changes.gone):
            self.waiting = changes.blocked
            return []
        # If anything interrupts this, what was not committed must be found again.
        self._is_in_step = False
        with opened_ledger(self.log.path, write=True) as ledger:
            self.waiting = changes.blocked | self._enter(changes, ledger)
            entries = ledger.entries_after(self._reported)
            reported = ledger.last_number()
        self._reported = reported
        self._is_in_step = True
        return entries

    def _enter(self, changes: Changes, ledger: Ledger) -> dict[str, str]:
        """Deal with each change, and give the files that must wait."""
        for name in changes.gone:
            ledger.forget_file(name)
        waiting = {}
        for name, stamp in changes.changed.items():
            if self._stopping.is_set():
                break
            path = self._scanner.folder / name
            try:
                if not self._is_own(path):
                    why = self._scorer.take(Arrival(path, name, stamp, is_source=path == self.source), ledger)
                    if why and name not in self._told_of:
                        self._told_of.add(name)
                        self.passed_over[name] = why
                self._scanner.settle(name, stamp)
            except NotYetError as reason:
                waiting[name] = str(reason)
            except OSError as error:
                waiting[name] = f"it cannot be opened ({error.strerror})"
            ledger.commit_if_due()
        return waiting

    def _is_own(self, path: Path) -> bool:
        return belongs_to_a_watch(path) or (self._process is not None and path.resolve() == self._process.path)

    def _write_log(self, has_news: bool) -> None:
        if not has_news and self._logged_as == self.log.stamp():
            return
        self._logged_as = None
        with opened_ledger(self.log.path, write=True) as ledger:
            note = self.log.catch_up(ledger)
            stamp = ledger.logged().stamp
        self._logged_as = stamp
        if note:
            self._untold.append(note)


def own_log(first_choice: PathLike, sensor: Sensor, source: PathLike) -> Path:
    """A log for this sensor and source alone.

    Args:
        first_choice: The name to try first. After sensor-log.csv come sensor-log-2.csv and so on.
        sensor: The watch's sensor.
        source: The folder or file that it follows.

    Returns:
        The log that this watch had before, or else the first name that no other watch or file has.
    """
    first = Path(first_choice)
    for number in count(1):
        log = first if number == 1 else first.with_stem(f"{first.stem}-{number}")
        settings = _settings_of(log.resolve())
        if settings is None:
            with suppress(InputError):
                if _may_be_from(Log(log, sensor.targets).entries(), Path(source)):
                    break
        elif (settings.source, settings.sensor) == (str(Path(source).resolve()), _fingerprint(sensor)):
            break
    return log


def _may_be_from(entries: list[Entry], source: Path) -> bool:
    """A log with no ledger does not name its folder, but it names files."""
    names = {entry.file for entry in entries}
    return not names or source.name in names or any((source / name).exists() for name in names)


def _settings_of(log: Path) -> Settings | None:
    path = ledger_path(log)
    # A full disk may have left an empty file.
    if not path.exists() or not path.stat().st_size:
        return None
    with opened_ledger(log) as ledger:
        return ledger.settings()


def _fingerprint(sensor: Sensor) -> str:
    """Sensors of one table differ in their errors, and so in their intervals."""
    return hashlib.sha256(repr((sensor.data_hash, sensor.targets, sensor.half_widths.tolist())).encode()).hexdigest()


def _checked(limits: Limits, sensor: Sensor) -> Limits:
    """Under the sensor's own names for its targets."""
    targets = pd.DataFrame(columns=[*sensor.targets])
    checked = {}
    for name, (low, high) in limits.items():
        if any(end is not None and math.isnan(end) for end in (low, high)):
            raise InputError(f"The specification of {name} is {low} to {high}, expected numbers.")
        if low is not None and high is not None and not low < high:
            raise InputError(f"The specification of {name} is {low:g} to {high:g}, expected the lower limit first.")
        ends = (None if low is None else float(low), None if high is None else float(high))
        checked[required_column(targets, "The specification's target", name)] = ends
    return checked
