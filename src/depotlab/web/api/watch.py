"""A sensor's watch, its readings and its alarms."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from depotlab.projects.store import StoredWatch, WatchSettings
from depotlab.report.words import in_words
from depotlab.sensor import acknowledge, read_history
from depotlab.sensor.history import limits_text, revision
from depotlab.web.api.sensor import LocalPath
from depotlab.web.bench import Bench
from depotlab.web.views import Asked, Format, View, shown

SHOWN_READINGS = 300

router = APIRouter(prefix="/api")


class Watch(Asked):
    """A stored sensor, the folder or file to follow, and each target's lower and upper limit."""

    model: int
    path: LocalPath
    log: LocalPath | None = None
    process: LocalPath | None = None
    axis_unit: str | None = None
    limits: dict[str, tuple[float | None, float | None]] = Field({})


class Remembered(BaseModel):
    """A watch as it was last started."""

    id: int
    model: int
    path: str
    log: str
    process: str | None
    axis_unit: str | None
    limits: dict[str, tuple[float | None, float | None]]
    limits_text: str


class StandingAlarm(BaseModel):
    """Readings whose alarm nobody has acknowledged. `files` and `causes` are those of the newest hundred."""

    watch: int
    path: str
    count: int
    files: list[str]
    causes: list[str]
    latest_at: str
    through: int
    text: str


class Watching(BaseModel):
    """The state of the watch that was started last, and the alarms of all."""

    running: bool
    failed: bool
    """Whether it stopped by itself."""
    log: str | None
    problem: str
    """Why it failed, or what it is waiting to get past."""
    waiting: dict[str, str]
    """The files that hold something not yet scored, and why."""
    notes: list[str]
    alarms: list[StandingAlarm]
    watches: list[Remembered]
    """The one that was started last comes first."""
    revision: str
    """It changes when the readings do."""


class Chosen(Asked):
    """A watch; by default the one that was started last."""

    watch: int | None = None


class Seen(Chosen):
    """An alarm's `watch` and `through`. Alarms that came after it still stand."""

    through: int = Field(ge=0, lt=2**63)


@router.put("/sensor/watch")
def start_watch(asked: Watch, bench: Bench) -> Watching:
    """Follow a folder or a growing file, until stopped. Each watch has its own log, beside the project file."""
    settings = WatchSettings(
        model=asked.model,
        source=str(asked.path.resolve()),
        log=str(asked.log.resolve()) if asked.log else "",
        process=str(asked.process.resolve()) if asked.process else None,
        axis_unit=asked.axis_unit,
        limits=asked.limits,
    )
    bench.watches.start(settings)
    return watch_status(bench)


@router.delete("/sensor/watch")
def stop_watch(bench: Bench) -> Watching:
    """Stop watching. The log and any alarm stay."""
    bench.watches.stop()
    return watch_status(bench)


@router.get("/sensor/watch")
def watch_status(bench: Bench) -> Watching:
    """What is watched, what holds it up, and the alarms that stand."""
    stored = bench.watches.stored
    running = bench.watches.running
    log = stored[0].settings.log if stored else None
    is_alive = running is not None and running.is_alive
    waiting = running.watcher.waiting if running and running.watcher and is_alive else {}
    return Watching(
        running=is_alive,
        failed=running is not None and not is_alive,
        log=log,
        problem=in_words(running.problem) if running else "",
        waiting={name: in_words(reason) for name, reason in waiting.items()},
        notes=[in_words(note) for note in running.notes] if running else [],
        alarms=[
            StandingAlarm(watch=watch.id, path=watch.settings.source, text=str(alarm), **vars(alarm))
            for watch, alarm in bench.watches.alarms()
        ],
        watches=[_remembered(watch) for watch in stored],
        revision=revision(log) if log else "",
    )


@router.post("/sensor/acknowledge")
def acknowledge_alarm(asked: Seen, bench: Bench) -> Watching:
    """Acknowledge an alarm. Its readings stay in the log."""
    acknowledge(bench.watches.numbered(asked.watch).settings.log, asked.through)
    return watch_status(bench)


@router.post("/sensor/readings", response_model=View)
def readings(bench: Bench, asked: Chosen | None = None, form: Format = "view") -> Any:
    """A watch's readings: the newest in a view, and all of them in any other form."""
    settings = bench.watches.numbered(asked.watch if asked else None).settings
    history = read_history(settings.log, SHOWN_READINGS if form == "view" else None)
    record = {
        "Source": settings.source,
        "Log": settings.log,
        "Sensor": bench.model_name(str(settings.model)),
        "Sensor's number": settings.model,
        "Limits": limits_text(settings.limits),
    }
    # The view holds only the newest readings, so it is not kept for downloads.
    return shown(None, history, form, record, extra={"alarm": str(history.alarm or "")})


def _remembered(watch: StoredWatch) -> Remembered:
    settings = watch.settings
    return Remembered(
        id=watch.id,
        model=settings.model,
        path=settings.source,
        log=settings.log,
        process=settings.process,
        axis_unit=settings.axis_unit,
        limits=settings.limits,
        limits_text=limits_text(settings.limits),
    )
