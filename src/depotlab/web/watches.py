"""The workbench's watches: one runs in the background, whether or not a page is open, and all are remembered."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from depotlab.core.errors import DepotlabError, InputError
from depotlab.projects.store import Store, StoredWatch, WatchSettings
from depotlab.sensor import Alarm, Sensor, Watcher, standing_alarm
from depotlab.sensor.watching import own_log

POLL_SECONDS = 0.5
KEPT_NOTES = 5


class Running:
    """A watch on its own thread. What can be mended, such as a drive that is not there yet, is tried again."""

    def __init__(self, settings: WatchSettings, sensor: Callable[[int], Sensor], watcher: Watcher | None) -> None:
        self.watcher = watcher
        self.problem = ""
        self.notes = list[str]()
        self._settings = settings
        self._sensor = sensor
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_alive(self) -> bool:
        """False once it has stopped, when `problem` says why."""
        return self._thread.is_alive()

    def stop(self) -> None:
        """When this returns, nothing more is written."""
        self._stopping.set()
        if self.watcher:
            self.watcher.stop()
        self._thread.join()

    def _run(self) -> None:
        try:
            sensor = self._sensor(self._settings.model)
            while not self._stopping.is_set():
                self._poll(sensor)
                self._stopping.wait(POLL_SECONDS)
        except DepotlabError as error:
            self.problem = str(error)
        except Exception as error:  # noqa: BLE001 (whatever it is, the line must learn that nothing watches it)
            traceback.print_exc()
            self.problem = f"Something went wrong ({error!r}). The terminal that runs the workbench says more."

    def _poll(self, sensor: Sensor) -> None:
        try:
            self.watcher = self.watcher or _watcher(self._settings, sensor)
        except InputError as error:
            self.problem = f"{error} The watch goes on as soon as it can."
            return
        self.watcher.poll()
        self.problem = self.watcher.problem
        self.notes = [*self.notes, *self.watcher.notes][-KEPT_NOTES:]


class Watches:
    """The watch that was running when the workbench last stopped is resumed at once."""

    def __init__(self, store: Store, sensor: Callable[[int], Sensor]) -> None:
        self._store = store
        self._sensor = sensor
        self._lock = threading.Lock()
        self.stored = store.watches()
        self.running: Running | None = None
        self._quiet = set[int]()
        if self.stored and self.stored[0].running:
            self.running = Running(self.stored[0].settings, sensor, None)

    def numbered(self, watch_id: int | None) -> StoredWatch:
        """With no number, the one that was started last."""
        found = next((watch for watch in self.stored if watch_id in (None, watch.id)), None)
        if found is None:
            raise InputError("Nothing is being watched." if watch_id is None else f"There is no watch {watch_id}.")
        return found

    def start(self, settings: WatchSettings) -> None:
        """In place of the one that is running. With an empty `log`, the watch gets its own, beside the projects."""
        with self._lock:
            sensor = self._sensor(settings.model)
            settings = replace(settings, log=self._log_for(settings, sensor))
            # A watch that cannot start must not cost the one that is running.
            watcher = _watcher(settings, sensor)
            self._store.start_watch(replace(settings, limits=dict(watcher.limits)))
            self._halt()
            self.stored = self._store.watches()
            self.running = Running(settings, self._sensor, watcher)
            self._quiet = set()

    def stop(self) -> None:
        """It is not resumed. Its log and its alarm stay."""
        with self._lock:
            self._store.stop_watch()
            self._halt()
            self.stored = self._store.watches()

    def close(self) -> None:
        """Stop until the workbench starts again."""
        with self._lock:
            self._halt()

    def uses(self, model_id: int) -> bool:
        """Whether the running watch has this sensor."""
        return self.running is not None and self.stored[0].settings.model == model_id

    def alarms(self) -> list[tuple[StoredWatch, Alarm]]:
        """Those that stand, of earlier watches too."""
        found = []
        quiet = self._quiet
        for watch in self.stored:
            if watch.id in quiet:
                continue
            try:
                alarm = standing_alarm(watch.settings.log)
            except InputError:
                # A running watch reports that itself, and a stopped one's files are the user's to delete.
                continue
            if alarm:
                found.append((watch, alarm))
            elif not watch.running:
                quiet.add(watch.id)
        return found

    def _halt(self) -> None:
        # Let go of it first, or a page that asks meanwhile would be told that it had failed.
        running, self.running = self.running, None
        if running:
            running.stop()

    def _log_for(self, settings: WatchSettings, sensor: Sensor) -> str:
        for earlier in (watch.settings for watch in self.stored):
            is_same_watch = (earlier.model, earlier.source) == (settings.model, settings.source)
            if is_same_watch and settings.log in ("", earlier.log):
                return earlier.log
            # A folder that is gone has been moved or renamed, and its watch may go on in the new place.
            if settings.log == earlier.log and Path(earlier.source).exists():
                raise InputError(f"{settings.log} is the log of another watch, of {earlier.source}. Choose another.")
        first_choice = self._store.path.resolve().with_name(f"depotlab-sensor-{settings.model}.csv")
        return settings.log or str(own_log(first_choice, sensor, settings.source))


def _watcher(settings: WatchSettings, sensor: Sensor) -> Watcher:
    return Watcher(sensor, settings.source, settings.log, settings.limits, settings.process, settings.axis_unit)
