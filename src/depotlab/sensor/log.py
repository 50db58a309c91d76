"""A watch's log: the ledger's entries as a CSV file, for people and for other programs."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from depotlab.core.errors import InputError
from depotlab.core.files import write_atomically, write_error
from depotlab.core.result import listed
from depotlab.sensor.ledger import SUFFIX, Entry, Ledger, ledger_path
from depotlab.sensor.scanning import NO_FILE, Stamp
from depotlab.tables import Source, csv_bytes, read_table

NOT_READ = "not read: "
OUTLIER = "unlike the training runs, or a process value is missing"
_KEY = r"k[0-9a-f]{20}"
_BESIDE_A_LOG = re.compile(rf".*({re.escape(SUFFIX)}(-journal)?|\.edited-\d{{8}}-\d{{6}}(-\d+)?\.\w+)")


def log_columns(targets: Sequence[str]) -> list[str]:
    """The log's headers."""
    return ["key", "logged_at", "file", "spectrum", *figure_columns(targets), "outlier", "alarm"]


def table_of(entries: Sequence[Entry], targets: Sequence[str]) -> pd.DataFrame:
    """Entries as the log's rows."""
    rows = [
        [entry.key, entry.logged_at, entry.file, entry.spectrum, *entry.figures, entry.outlier, entry.alarm]
        for entry in entries
    ]
    return pd.DataFrame(rows, columns=log_columns(targets))


def belongs_to_a_watch(path: Path) -> bool:
    """Whether a file is a log, a ledger, or an edited log that was set aside."""
    return bool(_BESIDE_A_LOG.fullmatch(path.name)) or ledger_path(path).exists()


class Log:
    """It is only appended to, unless another program has changed or deleted it. Then it is written again, whole."""

    def __init__(self, path: Path, targets: Sequence[str]) -> None:
        self.path = path
        self._targets = targets
        # Later lines may name a file with accents, which Excel shows only after a byte-order mark.
        self._header = BOM_UTF8 + csv_bytes(table_of([], targets)).removeprefix(BOM_UTF8)

    def stamp(self) -> Stamp:
        """Of the file as it is now."""
        try:
            return Stamp.of(self.path.stat())
        except OSError:
            return NO_FILE

    def entries(self) -> list[Entry]:
        """What a log holds that has no ledger, even if a spreadsheet has saved it. Any other file is refused."""
        if not self.path.exists():
            return []
        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot open the log {self.path}: {error.strerror}.") from error
        if content.startswith(self._header):
            # A line that a crash cut short was never counted, so its spectrum is scored again.
            content = content[: content.rfind(b"\n") + 1]
        if self._header.startswith(content):
            return []
        foreign = f"{self.path} exists, and is not this sensor's log"
        try:
            table = read_table(Source(content, self.path.name))
        except InputError as error:
            raise InputError(f"{foreign}: {error} Mend that, or choose another name.") from error
        # A column of alarms that is empty may have been dropped.
        missing = [name for name in log_columns(self._targets)[:-1] if name not in table]
        if missing:
            raise InputError(f"{foreign}: it has no {listed(missing, 3)}. Choose another name.")
        if sum(name.endswith("_lower") for name in table.columns) > len(self._targets):
            raise InputError(f"{foreign}: it has further targets. Choose another name.")
        return self._entries_in(table[table["key"].astype(str).str.fullmatch(_KEY)])

    def _entries_in(self, table: pd.DataFrame) -> list[Entry]:
        texts = table.reindex(columns=["key", "logged_at", "file", "outlier", "alarm"]).fillna("").astype(str)
        numbers = pd.to_numeric(table["spectrum"], errors="coerce").fillna(0).astype(int).tolist()
        figures = table[figure_columns(self._targets)].apply(pd.to_numeric, errors="coerce").to_numpy(float)
        entries = []
        for row, number, values in zip(texts.to_dict("records"), numbers, figures, strict=True):
            # A spreadsheet writes True in its own language, but leaves the alarm's words alone.
            is_outlier = row["alarm"].startswith(OUTLIER) or bool(np.isnan(values[0]))
            outlier = None if row["alarm"].startswith(NOT_READ) else is_outlier
            entries.append(
                Entry(row["key"], row["logged_at"], row["file"], number, values.tolist(), outlier, row["alarm"])
            )
        return entries

    def catch_up(self, ledger: Ledger) -> str:
        """Bring the file level with the ledger. The answer says what was done beyond appending, if anything."""
        logged = ledger.logged()
        stamp = self.stamp()
        note = ""
        try:
            if stamp != logged.stamp or stamp == NO_FILE:
                note = self._write_whole(ledger.entries_after(0), is_first=logged.stamp == NO_FILE)
            elif entries := ledger.entries_after(logged.through):
                self._append(self._lines(entries))
        except OSError as error:
            raise write_error(self.path, error) from error
        ledger.set_logged(self.stamp())
        return note

    def _lines(self, entries: list[Entry]) -> bytes:
        one_line_each = [entry._replace(file=_one_line(entry.file), alarm=_one_line(entry.alarm)) for entry in entries]
        return csv_bytes(table_of(one_line_each, self._targets)).partition(b"\n")[2]

    def _append(self, lines: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())

    def _write_whole(self, entries: list[Entry], is_first: bool) -> str:
        whole = self._header + self._lines(entries)
        if not self.path.exists():
            write_atomically(self.path, whole)
            return "" if is_first else f"{self.path.name} was gone, and has been written again."
        found = self.path.read_bytes()
        if whole.startswith(found):
            if len(found) < len(whole):
                self._append(whole[len(found) :])
            return ""
        # Someone may have written remarks in it.
        kept = self.path.rename(self._name_for_edited())
        write_atomically(self.path, whole)
        return f"{self.path.name} had been changed, and has been written again. The changed one is now {kept.name}."

    def _name_for_edited(self) -> Path:
        stem = f"{self.path.stem}.edited-{datetime.now():%Y%m%d-%H%M%S}"
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        paths = (self.path.with_name(stem + (self.path.suffix or ".csv")) for stem in stems)
        return next(path for path in paths if not path.exists())


def figure_columns(targets: Sequence[str]) -> list[str]:
    """Each target, with the bounds of its interval."""
    return [name + end for name in targets for end in ("", "_lower", "_upper")]


def _one_line(text: str) -> str:
    return re.sub(r"[\r\n]+", " ", text)
