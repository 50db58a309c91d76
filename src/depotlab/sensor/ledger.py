"""A watch's memory: an SQLite file beside its log, which no spreadsheet opens, locks or saves again."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from depotlab.core.errors import InputError
from depotlab.sensor.following import Place
from depotlab.sensor.model import Limits
from depotlab.sensor.scanning import NO_FILE, Stamp

SUFFIX = ".ledger"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"dplw")
COMMIT_SECONDS = 1.0
COURTESY_SECONDS = 0.05
BUSY_SECONDS = 30
ALL = -1
# Every question that a running watch asks is answered from an index or from `totals`, however long the history.
_SCHEMA = f"""
CREATE TABLE watch (settings TEXT, logged_through INTEGER, log_size INTEGER, log_modified_ns INTEGER);
INSERT INTO watch VALUES (NULL, 0, -1, -1);
CREATE TABLE totals (spectra INTEGER, outliers INTEGER, alarms INTEGER);
INSERT INTO totals VALUES (0, 0, 0);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, logged_at TEXT, file TEXT, spectrum INTEGER, figures TEXT,
    outlier INTEGER, alarm TEXT, content TEXT, acknowledged_at TEXT, holder TEXT, unread INTEGER);
CREATE INDEX by_content ON entries (content);
CREATE INDEX by_holder ON entries (holder);
CREATE INDEX alarms ON entries (id) WHERE alarm != '';
CREATE INDEX standing ON entries (id) WHERE alarm != '' AND acknowledged_at IS NULL;
CREATE INDEX unread ON entries (file, spectrum) WHERE unread;
CREATE TABLE files (name TEXT PRIMARY KEY, size INTEGER, modified_ns INTEGER, place TEXT, passed_over TEXT);
CREATE INDEX passed_over ON files (name) WHERE passed_over != '';
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION}
"""
_ENTRY = "key, logged_at, file, spectrum, figures, outlier, alarm, content, acknowledged_at"
_STANDING = "alarm != '' AND acknowledged_at IS NULL"


class LedgerError(InputError):
    """The ledger cannot be read or written, as on a full disk."""


@dataclass(frozen=True)
class Settings:
    """What is watched, with which sensor (a fingerprint), and against which limits."""

    source: str
    sensor: str
    targets: list[str]
    limits: Limits


class Entry(NamedTuple):
    """A row of the log: a spectrum's reading, or something that was not read."""

    key: str
    """Of the file's name, the spectrum's number in it, and its values."""
    logged_at: str
    file: str
    spectrum: int
    """From 1. It is 0 for a whole file that was not read."""
    figures: list[float]
    """Each target's value, lower bound and upper bound."""
    outlier: bool | None
    """None for what was not read."""
    alarm: str
    content: str | None = None
    """As `key`, without the file's name."""
    acknowledged_at: str | None = None


class Totals(NamedTuple):
    """Counts since the watch began. `unread` is what has still not been read."""

    spectra: int
    outliers: int
    alarms: int
    unread: int


class Logged(NamedTuple):
    """The number of the last entry that is in the log, and the log as it was then."""

    through: int
    stamp: Stamp


def ledger_path(log: Path) -> Path:
    """Where a log's ledger lies."""
    return log.with_name(log.name + SUFFIX)


def now() -> str:
    """The local time, as the log writes it."""
    return datetime.now().isoformat(timespec="seconds")


@contextmanager
def opened_ledger(log: Path, write: bool = False) -> Iterator["Ledger"]:
    """The ledger of a log, in one transaction. Writers take turns, so threads and processes may share it."""
    path = ledger_path(log)
    if not write and not path.exists():
        raise LedgerError(f"There is no {path}. A watch makes it when it starts with the log {log.name}.")
    try:
        with closing(sqlite3.connect(path, BUSY_SECONDS)) as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _check_format(database, path, write)
            yield Ledger(database)
            database.commit()
    except sqlite3.OperationalError as error:
        raise LedgerError(f"Cannot use {path}, where the readings are kept: {error}.") from error
    except sqlite3.DatabaseError as error:
        raise LedgerError(f"{path} is damaged ({error}). Delete it, and it is made again from the log.") from error


def _check_format(database: sqlite3.Connection, path: Path, write: bool) -> None:
    application = database.execute("PRAGMA application_id").fetchone()[0]
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if write and not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        # One at a time, as a script would end the transaction.
        for statement in _SCHEMA.split(";"):
            database.execute(statement)
    elif application != APPLICATION_ID:
        raise LedgerError(f"{path} is not a watch's ledger. Choose another name for the log.")
    elif version > FORMAT_VERSION:
        raise LedgerError(f"{path} has format version {version}, from a newer depotlab: upgrade to open it.")


class Ledger:
    """An open ledger."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._committed_at = time.monotonic()

    def commit_if_due(self) -> None:
        """In long work, keep what is done so far, and give whoever wants to acknowledge an alarm a turn."""
        if time.monotonic() - self._committed_at > COMMIT_SECONDS:
            self._database.commit()
            time.sleep(COURTESY_SECONDS)
            self._database.execute("BEGIN IMMEDIATE")
            self._committed_at = time.monotonic()

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        # A file's name need not be valid text.
        texts = [item.encode(errors="replace").decode() if isinstance(item, str) else item for item in values]
        return self._database.execute(statement, texts)

    # The watch

    def settings(self) -> Settings | None:
        """As last started; None in a new ledger."""
        text = self._run("SELECT settings FROM watch").fetchone()[0]
        if text is None:
            return None
        stored = json.loads(text)
        stored["limits"] = {name: tuple(span) for name, span in stored["limits"].items()}
        return Settings(**stored)

    def start(self, settings: Settings) -> None:
        """Begin or resume. What was not read is tried again, and so is every file of another source."""
        before = self.settings()
        if before and before.source != settings.source:
            self._run("DELETE FROM files")
        self._run("DELETE FROM files WHERE passed_over != '' OR name IN (SELECT holder FROM entries WHERE unread)")
        self._run("UPDATE watch SET settings = ?", json.dumps(asdict(settings)))

    def logged(self) -> Logged:
        """How much of the ledger is in the log."""
        through, *stamp = self._run("SELECT logged_through, log_size, log_modified_ns FROM watch").fetchone()
        return Logged(through, Stamp(*stamp))

    def set_logged(self, stamp: Stamp) -> None:
        """The log now holds every entry."""
        self._run("UPDATE watch SET logged_through = ?, log_size = ?, log_modified_ns = ?", self.last_number(), *stamp)

    # Files

    def stamps(self) -> dict[str, Stamp]:
        """Each file as it was when it was dealt with."""
        return {name: Stamp(*stamp) for name, *stamp in self._run("SELECT name, size, modified_ns FROM files")}

    def place_in(self, name: str) -> Place:
        """How far a growing table has been read."""
        row = self._run("SELECT place FROM files WHERE name = ?", name).fetchone()
        return Place(*json.loads(row[0])) if row else Place()

    def set_file(self, name: str, stamp: Stamp = NO_FILE, place: Place | None = None, passed_over: str = "") -> None:
        """With no `stamp`, there is more to read in it."""
        self._run("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", name, *stamp, json.dumps(place or Place()), passed_over)

    def forget_file(self, name: str) -> None:
        """It is gone, or holds something else now. Its spectra may turn up under another name."""
        self._run("DELETE FROM files WHERE name = ?", name)
        self._run("UPDATE entries SET holder = NULL WHERE holder = ?", name)

    def passed_over(self) -> dict[str, str]:
        """The files that are there and are no spectra, each with the reason."""
        return dict(self._run("SELECT name, passed_over FROM files WHERE passed_over != ''").fetchall())

    def count_passed_over(self) -> int:
        """How many `passed_over` would give."""
        return int(self._run("SELECT count(*) FROM files WHERE passed_over != ''").fetchone()[0])

    # Entries

    def recognises(self, name: str, key: str, content: str, is_in_place: Callable[[str], bool]) -> bool:
        """Whether a spectrum of the file `name` has an entry, from there or from a file that was moved there.

        The same values in two files at once are two spectra: an instrument that has frozen writes those.
        """
        own = self._run("SELECT id FROM entries WHERE key = ?", key).fetchone()
        numbers = own or [
            number
            for number, holder in self._run("SELECT id, holder FROM entries WHERE content = ?", content).fetchall()
            if holder in (None, name) or not is_in_place(holder)
        ]
        if numbers:
            self._run("UPDATE entries SET holder = ?, content = ? WHERE id = ?", name, content, numbers[0])
        return bool(numbers)

    def add(self, entries: Iterable[Entry]) -> None:
        """Those whose key is known are left out."""
        for entry in entries:
            was_read = entry.outlier is not None
            values = (entry._asdict() | {"figures": json.dumps(entry.figures)}).values()
            insert = f"INSERT OR IGNORE INTO entries ({_ENTRY}, holder, unread) VALUES ({', '.join('?' * 11)})"
            if not self._run(insert, *values, entry.file, not was_read).rowcount:
                continue
            # An entry supersedes an earlier failure in its place, or of its whole file.
            self._run(
                "UPDATE entries SET unread = 0 WHERE unread AND file = ? AND spectrum IN (0, ?) AND key != ?",
                entry.file,
                entry.spectrum,
                entry.key,
            )
            self._run(
                "UPDATE totals SET spectra = spectra + ?, outliers = outliers + ?, alarms = alarms + ?",
                was_read,
                bool(entry.outlier),
                was_read and bool(entry.alarm),
            )

    def last_number(self) -> int:
        """Entries are numbered from 1, in the order of the log."""
        return int(self._run("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0])

    def totals(self) -> Totals:
        """Counts since the watch began."""
        return Totals(*self._run("SELECT *, (SELECT count(*) FROM entries WHERE unread) FROM totals").fetchone())

    def entries_after(self, number: int) -> list[Entry]:
        """Oldest first."""
        return [_entry(row) for row in self._run(f"SELECT {_ENTRY} FROM entries WHERE id > ? ORDER BY id", number)]

    def last_alarms(self, count: int = ALL) -> list[Entry]:
        """Newest first, acknowledged or not."""
        return self._newest("alarm != ''", count)

    def last_unread(self, count: int = ALL) -> list[Entry]:
        """Newest first: what has still not been read."""
        return self._newest("id IN (SELECT id FROM entries WHERE unread)", count)

    def last_standing(self, count: int = ALL) -> list[Entry]:
        """Newest first: the alarms that nobody has acknowledged."""
        return self._newest(_STANDING, count)

    def count_standing(self) -> int:
        """The alarms that nobody has acknowledged."""
        return int(self._run(f"SELECT count(*) FROM entries WHERE {_STANDING}").fetchone()[0])

    def acknowledge(self, through: int) -> int:
        """Acknowledge the alarms up to an entry's number, and count them."""
        change = f"UPDATE entries SET acknowledged_at = ? WHERE {_STANDING} AND id <= ?"
        return self._run(change, now(), through).rowcount

    def _newest(self, condition: str, count: int) -> list[Entry]:
        rows = self._run(f"SELECT {_ENTRY} FROM entries WHERE {condition} ORDER BY id DESC LIMIT ?", count)
        return [_entry(row) for row in rows]


def _entry(row: tuple[Any, ...]) -> Entry:
    key, logged_at, file, spectrum, figures, outlier, *rest = row
    return Entry(key, logged_at, file, spectrum, json.loads(figures), None if outlier is None else bool(outlier), *rest)
