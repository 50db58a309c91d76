"""What a running workbench holds: its store, uploads, loaded models, shown results, jobs and watches."""

import secrets
import tempfile
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request

from depotlab.core.errors import InputError
from depotlab.core.files import write_atomically
from depotlab.model.kinds import curve_model, load_model, shipped_names
from depotlab.model.protocols import CurveModel
from depotlab.projects import Project, Store
from depotlab.projects.trainings import TrainingRecord
from depotlab.sensor import load_sensor
from depotlab.tables import Source
from depotlab.web.jobs import Job
from depotlab.web.results import Results
from depotlab.web.watches import Watches

KEPT_UPLOADS, KEPT_JOBS, MAX_RUNNING_JOBS = 8, 20, 2


class Workbench:
    """Model files are unpacked into a private folder, which goes when the workbench closes."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.uploads: dict[str, Source] = {}
        self.jobs: dict[str, Job] = {}
        self._starting = threading.Lock()
        self.results = Results()
        self.model = lru_cache(8)(self._model)
        self.sensor = lru_cache(8)(lambda model_id: load_sensor(self.model_file(model_id)))
        self._scratch = tempfile.TemporaryDirectory(prefix="depotlab-")
        self.watches = Watches(store, self.sensor)

    def project(self, project_id: int | None) -> Project:
        """As last saved; with no id, an empty one."""
        return self.store.load(project_id) if project_id else Project(0, "")

    def keep_upload(self, name: str, content: bytes) -> str:
        """Its key."""
        return _kept(self.uploads, Source(content, name), KEPT_UPLOADS)

    def upload(self, key: str) -> Source:
        """By its key."""
        if key not in self.uploads:
            raise InputError("That upload is no longer held. Choose the file again.")
        return self.uploads[key]

    def start(self, request: str, make: Callable[[], Job]) -> str:
        """A job's key. A `request` that is running already, as after a double click, is not started again."""
        with self._starting:
            running = {job.request: key for key, job in self.jobs.items() if job.state == "running"}
            if request in running:
                return running[request]
            if len(running) >= MAX_RUNNING_JOBS:
                raise InputError(f"{MAX_RUNNING_JOBS} jobs are running already. Wait for one, or cancel it.")
            job = make()
            job.request = request
            return _kept(self.jobs, job, KEPT_JOBS)

    def job(self, key: str) -> Job:
        """By its key."""
        if key not in self.jobs:
            raise InputError("That job is no longer known. Start it again.")
        return self.jobs[key]

    def keep_model(self, name: str, kind: str, model: Any, record: TrainingRecord) -> int:
        """Put anything with `save` into the store, and give its number."""
        draft = model.save(Path(self._scratch.name, secrets.token_hex(8)))
        content = draft.read_bytes()
        draft.unlink()
        return self.store.add_model(name, kind, content, record)

    def model_file(self, model_id: int) -> Path:
        """Of a stored model."""
        path = self._unpacked(model_id)
        return path if path.exists() else write_atomically(path, self.store.model_bytes(model_id))

    def set_model_deleted(self, model_id: int, deleted: bool) -> None:
        """A sensor that is watching stays, or its watch could not be resumed."""
        if deleted and self.watches.uses(model_id):
            raise InputError("This sensor is watching. Stop the watch first.")
        self.store.set_model_deleted(model_id, deleted)
        self._unpacked(model_id).unlink(missing_ok=True)
        self.model.cache_clear()
        self.sensor.cache_clear()

    def _unpacked(self, model_id: int) -> Path:
        return Path(self._scratch.name, f"model-{model_id}.zip")

    def model_name(self, key: str) -> str:
        """For a report's record."""
        return next((f"{name} ({kind})" for id_, name, kind in self.store.models() if str(id_) == key), key)

    def curve_model(self, key: str) -> CurveModel:
        """A shipped or stored model that gives curves in days."""
        return curve_model(self.model(key))

    def _model(self, key: str) -> Any:
        if key not in shipped_names() and not key.isdecimal():
            raise InputError(f'model is "{key}", expected {" or ".join(shipped_names())}, or a stored model\'s number.')
        return load_model(self.model_file(int(key)) if key.isdecimal() else key)

    def close(self) -> None:
        """Stop all work."""
        self.watches.close()
        for job in self.jobs.values():
            job.cancel()
        self._scratch.cleanup()


def _kept(items: dict[str, Any], item: Any, limit: int) -> str:
    key = secrets.token_hex(8)
    items[key] = item
    for old in list(items)[:-limit]:
        items.pop(old, None)
    return key


async def _bench(request: Request) -> Workbench:
    bench: Workbench = request.app.state.bench
    return bench


Bench = Annotated[Workbench, Depends(_bench)]
