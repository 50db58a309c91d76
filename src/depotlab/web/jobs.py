"""Long work, each piece in a process of its own: pages stay quick, and cancelling is certain."""

import multiprocessing
import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from depotlab.core.errors import DepotlabError, ReadingWarning
from depotlab.core.result import Result

State = Literal["running", "done", "failed", "cancelled"]


class _Progress(NamedTuple):
    task: str
    done: int
    total: int


class _Answer(NamedTuple):
    answer: Any
    remarks: list[str]


class _Failure(NamedTuple):
    message: str


@dataclass(frozen=True)
class Finished:
    """A job's result, and the number of the model that it stored."""

    result: Result
    model_id: int | None = None


@dataclass
class Job:
    """`work(progress=...)` must be a module's function, or a partial of one.

    `finish` is given its answer and the reader's remarks, and stores what is to be kept.
    """

    work: Callable[..., Any]
    record: Mapping[str, object]
    finish: Callable[[Any, list[str]], Finished]
    request: str = ""
    """What was asked, to tell a repeat of it."""
    state: State = "running"
    message: str = "Starting"
    done: int = 0
    total: int = 0
    finished: Finished | None = None
    remarks: list[str] = field(default_factory=list)
    """What was left out or assumed in reading its tables."""
    _process: Any = field(init=False)

    def __post_init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_run, args=(self.work, theirs), daemon=True)
        self._process.start()
        theirs.close()
        threading.Thread(target=self._listen, args=(ours,), daemon=True).start()

    def cancel(self) -> None:
        """Stop it at once. Nothing of it is kept."""
        if self.state == "running":
            self.state = "cancelled"
            self.message = "Cancelled. Nothing was saved."
            self._process.terminate()

    def _listen(self, pipe: Any) -> None:
        message = "The work stopped unexpectedly. The terminal that runs the workbench says why."
        try:
            with suppress(EOFError, OSError), pipe:
                news = pipe.recv()
                while isinstance(news, _Progress) and self.state == "running":
                    self.message, self.done, self.total = news
                    news = pipe.recv()
                if isinstance(news, _Failure):
                    message = news.message
                elif isinstance(news, _Answer) and self.state == "running":
                    self.remarks = news.remarks
                    self.finished = self.finish(news.answer, news.remarks)
                    self.state = "done"
        except DepotlabError as error:
            message = str(error)
        finally:
            if self.state == "running":
                self.message = message
                self.state = "failed"
            self._process.join()


def _run(work: Callable[..., Any], pipe: Any) -> None:
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default", ReadingWarning)
            answer = work(progress=lambda *progress: pipe.send(_Progress(*progress)))
        remarks = [str(item.message) for item in caught if item.category is ReadingWarning]
        pipe.send(_Answer(answer, list(dict.fromkeys(remarks))))
    except DepotlabError as error:
        pipe.send(_Failure(str(error)))
