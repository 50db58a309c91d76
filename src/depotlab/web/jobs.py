"""Long work, each piece in a process of its own: pages stay quick, and cancelling is certain."""

import multiprocessing
import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from depotlab.core.errors import DepotlabError, ReadingWarning
from depotlab.core.result import Result

State = Literal["running", "done", "failed", "cancelled"]


@dataclass
class Job:
    """`work(progress=...)` must be a module's function, or a partial of one. `finish` makes a result of its answer."""

    work: Callable[..., Any]
    record: Mapping[str, object]
    finish: Callable[[Any], Result]
    request: str = ""
    """What was asked, to tell a repeat of it."""
    state: State = "running"
    message: str = "Starting"
    done: int = 0
    total: int = 0
    result: Result | None = None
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
            self.state, self.message = "cancelled", "Cancelled. Nothing was saved."
            self._process.terminate()

    def _listen(self, pipe: Any) -> None:
        message = "The work stopped unexpectedly. The terminal that runs the workbench says why."
        try:
            with suppress(EOFError, OSError), pipe:
                while (news := pipe.recv())[0] == "progress" and self.state == "running":
                    self.message, self.done, self.total = news[1]
                if news[0] == "done" and self.state == "running":
                    self.remarks = news[2]
                    self.result, self.state = self.finish(news[1]), "done"
                message = news[1] if news[0] == "failed" else message
        except DepotlabError as error:
            message = str(error)
        finally:
            if self.state == "running":
                self.message, self.state = message, "failed"
            self._process.join()


def _run(work: Callable[..., Any], pipe: Any) -> None:
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default", ReadingWarning)
            answer = work(progress=lambda *progress: pipe.send(("progress", progress)))
        remarks = [str(item.message) for item in caught if item.category is ReadingWarning]
        pipe.send(("done", answer, list(dict.fromkeys(remarks))))
    except DepotlabError as error:
        pipe.send(("failed", str(error)))
