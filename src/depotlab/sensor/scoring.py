"""From a file that has changed to entries in the ledger, each spectrum exactly once."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from depotlab.core.errors import InputError
from depotlab.sensor.following import PATIENCE_SECONDS, Header, Line, chunks_from, header_in
from depotlab.sensor.instruments import format_of
from depotlab.sensor.ledger import Entry, Ledger, now
from depotlab.sensor.loading import TABLE_SUFFIXES, NoSpectraError, located, read_spectra
from depotlab.sensor.log import NOT_READ, OUTLIER, figure_columns
from depotlab.sensor.model import Limits, Sensor, process_values
from depotlab.sensor.process_log import ProcessLog
from depotlab.sensor.scanning import Stamp
from depotlab.sensor.spectra import Spectra
from depotlab.tables import Source

# How long a file must rest before it is read whole, and before it is called damaged.
SETTLE_SECONDS = 1.0
DAMAGE_SECONDS = 10.0
BEING_WRITTEN = "it is still being written"
NO_READING = "a spectrum has no process reading yet"
OTHER_TYPE = "only JCAMP-DX, SPC, OPUS, CSV, TSV and TXT files are read"
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
_NUMBER_CELL = re.compile(rb'(^|[\s,;|"])[-+]?\.?\d')


class NotYetError(Exception):
    """Something has not been written yet. The message says what."""


class _Identity(NamedTuple):
    number: int
    key: str
    content: str

    @classmethod
    def of(cls, name: str, number: int, values: bytes) -> "_Identity":
        return cls(number, _digest(f"{name}:{number}:", values), _digest(f"{number}:", values))


@dataclass(frozen=True)
class Arrival:
    """A file that is new or has changed. `name` is its path from the watched folder."""

    path: Path
    name: str
    stamp: Stamp
    is_source: bool
    """Whether the user named this very file, which is then read whatever its type."""


@dataclass
class Scorer:
    """`is_in_place` says whether a file is still as it was when it was read."""

    sensor: Sensor
    limits: Limits
    process: ProcessLog | None
    axis_unit: str | None
    is_in_place: Callable[[str], bool]
    _sightings: dict[str, list[Stamp]] = field(default_factory=dict)

    def take(self, file: Arrival, ledger: Ledger) -> str:
        """Enter what is new in a file, or raise `NotYetError`. The answer is why it was passed over, if it was."""
        suffix = file.path.suffix.casefold()
        is_instruments = format_of(file.path) is not None
        is_known_type = (is_instruments or suffix in TABLE_SUFFIXES or file.is_source) and file.path.is_file()
        is_text = is_known_type and not is_instruments and suffix not in WORKBOOK_SUFFIXES
        header = header_in(file.path) if is_text else None
        if header:
            self._take_table(file, header, ledger)
            return ""
        if file.stamp.age_seconds < SETTLE_SECONDS:
            raise NotYetError(BEING_WRITTEN)
        if is_known_type and not file.stamp.size:
            raise NotYetError("it is empty")
        ledger.forget_file(file.name)
        passed_over = self._take_whole(file, ledger) if is_known_type else OTHER_TYPE
        ledger.set_file(file.name, file.stamp, passed_over=passed_over)
        return passed_over

    def _take_whole(self, file: Arrival, ledger: Ledger) -> str:
        # A file that another program has locked is not damaged: this raises OSError, and it is tried again.
        file.path.open("rb").close()
        try:
            spectra = located(read_spectra(file.path, self.axis_unit), Path(file.name))
            identities = [_Identity.of(file.name, at, row.tobytes()) for at, row in enumerate(spectra.values, 1)]
            new = [item for item in identities if not self._is_known(file.name, item, ledger)]
            if new:
                rows = np.array([item.number - 1 for item in new])
                fresh = spectra if len(new) == len(spectra) else spectra.take(rows)
                ledger.add(self._scored(fresh, file.name, new, file.stamp.age_seconds >= PATIENCE_SECONDS))
        except InputError as error:
            # An instrument's file that is sound and holds no sample's spectrum is a background.
            if isinstance(error, NoSpectraError) and format_of(file.path):
                return str(error).rstrip(".")
            # One that was moved or added to while it was being read is not damaged either.
            if file.stamp.age_seconds < DAMAGE_SECONDS or Stamp.of(file.path.stat()) != file.stamp:
                raise NotYetError(BEING_WRITTEN) from error
            # Its time tells it from another damaged file of its size, and stays when it is moved.
            identity = _Identity.of(file.name, 0, f"not read:{file.stamp.size}".encode())
            self._enter_unread(file.name, identity._replace(content=_digest(str(file.stamp), b"")), error, ledger)
        return ""

    def _take_table(self, file: Arrival, header: Header, ledger: Ledger) -> None:
        with file.path.open("rb") as stream:
            place = ledger.place_in(file.name)
            if not place.holds_in(stream):
                ledger.forget_file(file.name)
                self._sightings.pop(file.name, None)
                place = header.end
                ledger.set_file(file.name, place=place)
            earlier = [
                item for item in self._sightings.get(file.name, []) if place.offset < item.size < file.stamp.size
            ]
            self._sightings[file.name] = [*earlier, file.stamp]
            for chunk in chunks_from(stream, place, self._sightings[file.name]):
                lines = [line for line in chunk.lines if _may_be_spectrum(line, header)]
                new = [line for line in lines if not self._is_known(file.name, _line_identity(file.name, line), ledger)]
                self._take_lines(file, header, new, chunk.is_overdue, ledger)
                place = chunk.end
                ledger.set_file(file.name, place=place)
                ledger.commit_if_due()
                if chunk.is_cut_short:
                    raise NotYetError(BEING_WRITTEN)
        ledger.set_file(file.name, file.stamp, place)
        del self._sightings[file.name]

    def _take_lines(self, file: Arrival, header: Header, lines: list[Line], is_overdue: bool, ledger: Ledger) -> None:
        """All at once where that works, and otherwise in halves, so that one bad line costs no others."""
        if not lines:
            return
        try:
            table = Source(header.text + b"".join(line.text for line in lines), file.path.name)
            spectra = located(read_spectra(table, self.axis_unit), Path(file.name))
            if len(spectra) != len(lines):
                raise InputError("The line holds no spectrum.")
            identities = [_line_identity(file.name, line) for line in lines]
            ledger.add(self._scored(spectra, file.name, identities, is_overdue))
        except (InputError, NotYetError) as error:
            if len(lines) > 1:
                middle = len(lines) // 2
                self._take_lines(file, header, lines[:middle], is_overdue, ledger)
                self._take_lines(file, header, lines[middle:], is_overdue, ledger)
            elif isinstance(error, InputError):
                # The key is not the spectrum's own, so that a restart with the cause mended still scores it.
                identity = _Identity.of(file.name, lines[0].number, b"not read:" + lines[0].text.strip())
                self._enter_unread(file.name, identity, error, ledger)
            else:
                raise

    def _is_known(self, name: str, identity: _Identity, ledger: Ledger) -> bool:
        return ledger.recognises(name, identity.key, identity.content, self.is_in_place)

    def _enter_unread(self, name: str, identity: _Identity, error: InputError, ledger: Ledger) -> None:
        if not self._is_known(name, identity, ledger):
            figures = [np.nan] * len(figure_columns(self.sensor.targets))
            alarm = f"{NOT_READ}{error}"
            ledger.add([Entry(identity.key, now(), name, identity.number, figures, None, alarm, identity.content)])

    def _scored(self, spectra: Spectra, name: str, identities: list[_Identity], is_overdue: bool) -> list[Entry]:
        table = self.sensor.predict(self._with_process(spectra, is_overdue)).table
        figures = np.column_stack([table[column].to_numpy(float) for column in figure_columns(self.sensor.targets)])
        entries = []
        for identity, row, outlier in zip(identities, figures.tolist(), table["outlier"].tolist(), strict=True):
            values = dict(zip(self.sensor.targets, row[::3], strict=True))
            alarm = self._alarm(values, outlier)
            entries.append(Entry(identity.key, now(), name, identity.number, row, outlier, alarm, identity.content))
        return entries

    def _with_process(self, spectra: Spectra, is_overdue: bool) -> Spectra:
        if self.process is None:
            return spectra
        try:
            spectra = self.process.join(spectra)
            is_complete = bool(np.isfinite(process_values(spectra.about, self.sensor.process)).all())
        except InputError:
            if is_overdue:
                raise
            is_complete = False
        if not (is_complete or is_overdue):
            raise NotYetError(NO_READING)
        return spectra

    def _alarm(self, values: Mapping[str, float], outlier: bool) -> str:
        if any(np.isnan(value) for value in values.values()):
            return "the spectrum has gaps"
        causes = [OUTLIER] if outlier else []
        for name, (low, high) in self.limits.items():
            if low is not None and values[name] < low:
                causes.append(f"{name} below {low:g}")
            if high is not None and values[name] > high:
                causes.append(f"{name} above {high:g}")
        return "; ".join(causes)


def _may_be_spectrum(line: Line, header: Header) -> bool:
    """Empty lines, repeated headers and a row of units under the header are part of a table, and raise no alarm."""
    if line.number == 1 and not _NUMBER_CELL.search(line.text):
        return False
    return bool(line.text.strip(b" \t\r\n,;")) and line.text != header.text


def _line_identity(name: str, line: Line) -> _Identity:
    return _Identity.of(name, line.number, line.text.strip())


def _digest(prefix: str, values: bytes) -> str:
    # The letter keeps a spreadsheet from reading a key as a number.
    return "k" + hashlib.sha256(prefix.encode(errors="replace") + values).hexdigest()[:20]
