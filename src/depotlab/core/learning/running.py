"""Running many fits: on this machine's cores or a Dask cluster, and picking up after an interruption."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np

import depotlab
from depotlab.core.errors import InputError, require_extra
from depotlab.core.files import write_atomically
from depotlab.core.model_file import Arrays
from depotlab.core.progress import Progress, silent

LOCAL_CLUSTER = "local"
CONNECT_SECONDS = 10


@contextmanager
def workers(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Send all joblib work inside to `jobs` processes (default: one a core), or to a Dask cluster.

    `cluster` is a scheduler's address, or "local" to start a cluster of `jobs` workers on this machine.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}, expected 1 or more.")
    count = jobs or joblib.cpu_count()
    if cluster is None:
        with joblib.parallel_config("loky", n_jobs=count, inner_max_num_threads=1):
            yield
    else:
        with _dask_client(cluster, count), joblib.parallel_config("dask", n_jobs=-1):
            yield


def _dask_client(cluster: str, count: int) -> Any:
    require_extra("distributed", "cluster")
    from distributed import Client

    if cluster == LOCAL_CLUSTER:
        return Client(n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    try:
        return Client(cluster, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f'No Dask scheduler answers at "{cluster}". Expected an address such as tcp://host:8786, or "local".'
        ) from error


@dataclass(frozen=True)
class Runner:
    """Maps a function over calls through joblib. With a `folder`, each answer is kept, and never worked out twice."""

    progress: Progress = silent
    folder: Path | None = None

    def map(self, task: str, function: Callable[..., Arrays], calls: Sequence[tuple[Any, ...]]) -> list[Arrays]:
        """`function(*call)` for each call. It must be a module's own function, and depend on its arguments alone."""
        paths = [self._path(function, call) for call in calls]
        answers = {index: _read(path) for index, path in enumerate(paths) if path and path.exists()}
        waiting = [index for index in range(len(calls)) if index not in answers]
        self.progress(task, len(answers), len(calls))
        # A call stays one tuple. Dask would else send its large parts ahead to one worker, and lose them with it.
        jobs = (joblib.delayed(_numbered)(index, function, calls[index]) for index in waiting)
        for index, answer in joblib.Parallel(return_as="generator_unordered")(jobs):
            answers[index] = answer
            path = paths[index]
            if path:
                _write(path, answer)
            self.progress(task, len(answers), len(calls))
        return [answers[index] for index in range(len(calls))]

    def _path(self, function: Callable[..., Arrays], call: tuple[Any, ...]) -> Path | None:
        if self.folder is None:
            return None
        return self.folder / f"{joblib.hash((depotlab.__version__, function.__module__, function.__name__, call))}.npz"


def _numbered(index: int, function: Callable[..., Arrays], call: tuple[Any, ...]) -> tuple[int, Arrays]:
    return index, function(*call)


def _read(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)


def _write(path: Path, answer: Arrays) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot keep finished work in {path.parent}: {error.strerror}.") from error
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **answer)
    write_atomically(path, content.getvalue())
