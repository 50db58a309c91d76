"""Finding what is new in a folder, without looking at every old file each time."""

import os
import re
import stat
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

# Each look takes in the files and folders that changed last, and as many of the others in their turn.
RECENT = 100
IN_TURN = 100
# FAT keeps times to 2 s, so a folder that changed so lately may change again and show the same time.
COARSE_CLOCK_SECONDS = 2.0
# Some network drives never update a folder's time.
RELIST_SECONDS = 10.0
ROOT = ""


class Stamp(NamedTuple):
    """What shows that a file has changed."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        """From the system's record of a file."""
        return cls(status.st_size, status.st_mtime_ns)

    @property
    def age_seconds(self) -> float:
        """Since it was written. An instrument's clock may be ahead of ours."""
        return abs(time.time() - self.modified_ns / 1e9)


NO_FILE = Stamp(-1, -1)


@dataclass
class Changes:
    """By each file's path from the watched folder."""

    changed: dict[str, Stamp] = field(default_factory=dict)
    gone: list[str] = field(default_factory=list)
    blocked: dict[str, str] = field(default_factory=dict)
    """What could not be looked at, and why."""


@dataclass(frozen=True)
class _Listing:
    entries: set[str]
    modified_ns: int
    trusted_until: float


class Scanner:
    """Follows a folder with its subfolders, or one file. A file is reported as changed until it is `settled`."""

    def __init__(self, source: Path, settled: Mapping[str, Stamp]) -> None:
        is_folder = source.is_dir()
        self.folder = source if is_folder else source.parent
        self._top = ROOT if is_folder else source.name
        self._settled = dict(settled)
        self._listings = dict[str, _Listing]()
        self._unsettled = set[str]()
        self._recent = dict.fromkeys(sorted(settled, key=lambda name: settled[name].modified_ns)[-RECENT:])
        self._turn = list[str]()

    def look(self, everywhere: bool = False) -> Changes:
        """What is new or changed, in the order of the names. It raises OSError if the source itself is out of reach."""
        due = {self._top, *self._unsettled, *self._recent, *self._next_in_turn()}
        if everywhere:
            due |= {*self._settled, *self._listings}
        (self.folder / self._top).stat()
        changes = Changes()
        while due:
            name = due.pop()
            try:
                due |= self._visit(name, changes, everywhere)
            except (FileNotFoundError, NotADirectoryError):
                self._forget(name, changes)
            except OSError as error:
                if name == self._top:
                    raise
                self._unsettled.add(name)
                changes.blocked[name] = f"it cannot be opened ({error.strerror})"
        changes.changed = {name: changes.changed[name] for name in sorted(changes.changed, key=_in_number_order)}
        return changes

    def settle(self, name: str, stamp: Stamp) -> None:
        """The file has been dealt with, as it was at `stamp`."""
        self._settled[name] = stamp
        self._unsettled.discard(name)
        self._keep_in_view(name)

    def is_unchanged(self, name: str) -> bool:
        """Whether a file is still in its place, as it was when it was dealt with."""
        try:
            return self._settled.get(name) == Stamp.of((self.folder / name).stat())
        except OSError:
            return False

    def _next_in_turn(self) -> list[str]:
        if not self._turn:
            self._turn = [*self._settled, *self._listings]
        return [self._turn.pop() for _ in range(min(IN_TURN, len(self._turn)))]

    def _keep_in_view(self, name: str) -> None:
        self._recent.pop(name, None)
        self._recent[name] = None
        if len(self._recent) > RECENT:
            del self._recent[next(iter(self._recent))]

    def _visit(self, name: str, changes: Changes, relist: bool) -> set[str]:
        """Look at a file or a folder, and give the names that are new in it."""
        path = f"{self.folder}/{name}"
        status = os.stat(path)  # noqa: PTH116 (a Path takes longer to build than the look itself)
        self._unsettled.discard(name)
        # A link to a folder may lead in a circle, so it is left to be passed over as a file.
        if stat.S_ISDIR(status.st_mode) and (name == ROOT or not Path(path).is_symlink()):
            return self._list(name, status, changes, relist)
        if self._settled.get(name) != Stamp.of(status):
            changes.changed[name] = Stamp.of(status)
            self._unsettled.add(name)
        return set()

    def _list(self, name: str, status: os.stat_result, changes: Changes, relist: bool) -> set[str]:
        before = self._listings.get(name, _Listing(set(), -1, 0))
        has_changed = before.modified_ns != status.st_mtime_ns
        if not (has_changed or relist or time.monotonic() >= before.trusted_until):
            return set()
        is_fresh = Stamp.of(status).age_seconds < COARSE_CLOCK_SECONDS
        entries = set(os.listdir(self.folder / name))  # noqa: PTH208 (as above)
        trusted_until = 0 if is_fresh else time.monotonic() + RELIST_SECONDS
        self._listings[name] = _Listing(entries, status.st_mtime_ns, trusted_until)
        if has_changed:
            self._keep_in_view(name)
        for entry in before.entries - entries:
            self._forget(_inside(name, entry), changes)
        # Names that start so are the system's own, and the lock files of office programs.
        return {_inside(name, entry) for entry in entries - before.entries if not entry.startswith((".", "~"))}

    def _forget(self, name: str, changes: Changes) -> None:
        self._unsettled.discard(name)
        self._recent.pop(name, None)
        if self._settled.pop(name, None) is not None:
            changes.gone.append(name)
        listing = self._listings.pop(name, None)
        if listing:
            for entry in listing.entries:
                self._forget(_inside(name, entry), changes)
        # Should it come back before its folder is listed again, it must count as new there.
        parent, _, entry = name.rpartition("/")
        if parent in self._listings:
            self._listings[parent].entries.discard(entry)


def _inside(folder: str, entry: str) -> str:
    return entry if folder == ROOT else f"{folder}/{entry}"


def _in_number_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
