"""Process readings from a file that grows while a watch runs."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from depotlab.core.errors import InputError
from depotlab.sensor.following import PATIENCE_SECONDS
from depotlab.sensor.joining import joined_to_recent, joined_to_table, side_table
from depotlab.sensor.scanning import NO_FILE, Stamp
from depotlab.sensor.spectra import Spectra
from depotlab.tables import Source

TAIL_BYTES = 16_000
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".log")


class ProcessLog:
    """New spectra are joined to the end of the file alone, so that its length costs nothing."""

    def __init__(self, path: Path, group: str | None) -> None:
        self.path = path
        self._group = group
        self._whole_at: tuple[Stamp, bool] = (NO_FILE, False)
        self._whole = pd.DataFrame()

    def join(self, spectra: Spectra) -> Spectra:
        """With the readings beside each spectrum."""
        try:
            stamp = Stamp.of(self.path.stat())
            # Half a line would give 15 for 150.
            is_growing = stamp.age_seconds < PATIENCE_SECONDS
            if (stamp, is_growing) != self._whole_at:
                recent = self._joined_to_tail(spectra, stamp)
                if recent:
                    return recent
                self._whole = self._table(self.path.read_bytes(), is_growing)
                self._whole_at = stamp, is_growing
        except OSError as error:
            raise InputError(f"Cannot open {self.path}: {error.strerror}.") from error
        return joined_to_table(spectra, self._whole, self.path.name, self._group)

    def _joined_to_tail(self, spectra: Spectra, stamp: Stamp) -> Spectra | None:
        if stamp.size < 2 * TAIL_BYTES or self.path.suffix.casefold() not in TEXT_SUFFIXES:
            return None
        with self.path.open("rb") as file:
            header = file.readline(TAIL_BYTES)
            file.seek(stamp.size - TAIL_BYTES)
            lines = file.read(TAIL_BYTES).partition(b"\n")[2]
        # What the end alone leaves open, such as whether days or months come first, the whole file may settle.
        with suppress(InputError):
            table = self._table(header + lines, stamp.age_seconds < PATIENCE_SECONDS)
            return joined_to_recent(spectra, table, self._group)
        return None

    def _table(self, content: bytes, is_growing: bool) -> pd.DataFrame:
        if is_growing and self.path.suffix.casefold() in TEXT_SUFFIXES and b"\0" not in content:
            content = content[: content.rfind(b"\n") + 1]
        return side_table(Source(content, self.path.name), self._group)[0]
