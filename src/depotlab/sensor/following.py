"""Reading a table of spectra line by line, while the instrument still adds to it."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from depotlab.sensor.scanning import Stamp
from depotlab.sensor.spectra import MIN_POINTS

# How long a last line may lack its line end, or a spectrum its process reading, before it is taken as it is.
PATIENCE_SECONDS = 60.0
BYTES_AT_ONCE = 2_000_000
HEAD_BYTES = 2_000_000


class Line(NamedTuple):
    """A line, numbered from 1 under the header."""

    number: int
    text: bytes


class Place(NamedTuple):
    """How far a table has been read. The last line shows whether the file has grown since, or was started afresh."""

    offset: int = 0
    lines: int = 0
    last_length: int = 0
    last_digest: str = ""

    def after(self, lines: list[bytes]) -> "Place":
        """The place behind further whole lines."""
        if not lines:
            return self
        return Place(self.offset + sum(map(len, lines)), self.lines + len(lines), len(lines[-1]), _digest(lines[-1]))

    def holds_in(self, file: BinaryIO) -> bool:
        """Whether the file still has the line that was read last, in the same place."""
        file.seek(self.offset - self.last_length)
        return self.offset > 0 and _digest(file.read(self.last_length)) == self.last_digest


@dataclass(frozen=True)
class Header:
    """A table's line of wavelengths, and the place just under it."""

    text: bytes
    end: Place


@dataclass(frozen=True)
class Chunk:
    """Some lines, and the place behind those of them that are whole."""

    lines: list[Line]
    end: Place
    is_overdue: bool
    """Whether they have been there too long to wait for their process readings any more."""
    is_cut_short: bool
    """Whether a line follows that is still being written."""


def header_in(path: Path) -> Header | None:
    """The first whole line with many numbers; None for a file that is no table with a spectrum on each line."""
    with path.open("rb") as file:
        while file.tell() <= HEAD_BYTES and (line := file.readline(HEAD_BYTES)):
            numbers = len(re.findall(rb"\d[\d.]*", line))
            if line.endswith(b"\n") and b"\0" not in line and numbers >= 2 * MIN_POINTS:
                return Header(line, Place(file.tell(), 0, len(line), _digest(line)))
    return None


def chunks_from(file: BinaryIO, place: Place, sightings: list[Stamp]) -> Iterator[Chunk]:
    """The lines from `place` on.

    `sightings` are the file's stamps since those lines began to wait, the present one last. A file that keeps growing
    is always new, but its lines are not, and only its earlier sizes show how old they are.
    """
    overdue_end = max((stamp.size for stamp in sightings if stamp.age_seconds >= PATIENCE_SECONDS), default=0)
    has_rested = sightings[-1].age_seconds >= PATIENCE_SECONDS
    file.seek(place.offset)
    while True:
        overdue_bytes = overdue_end - place.offset
        # Lines that are overdue and lines that are not never share a chunk.
        texts = file.readlines(min(overdue_bytes - 1, BYTES_AT_ONCE) if overdue_bytes > 1 else BYTES_AT_ONCE)
        if not texts:
            return
        whole = [text for text in texts if text.endswith(b"\n")]
        # A last line with no end is tried once the file has rested, and is read again if it grows after all.
        tried = texts if has_rested else whole
        lines = [Line(number, text) for number, text in enumerate(tried, place.lines + 1)]
        place = place.after(whole)
        yield Chunk(lines, place, is_overdue=overdue_bytes > 0, is_cut_short=len(tried) < len(texts))
        if len(whole) < len(texts):
            return


def _digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()[:20]
