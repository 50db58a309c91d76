"""Spectrometers' own files: JCAMP-DX, SPC and OPUS."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from depotlab.core.errors import InputError
from depotlab.sensor.instruments.jcamp import read_jcamp
from depotlab.sensor.instruments.opus import read_opus
from depotlab.sensor.instruments.spc import read_spc
from depotlab.sensor.instruments.trace import MICROMETRES, FormatError, OtherContentError, Trace
from depotlab.sensor.ordinates import on_its_scale
from depotlab.sensor.spectra import NANOMETRES, NoSpectraError, Spectra
from depotlab.sensor.stacking import stacked
from depotlab.tables.grid.limits import MAX_FILE_BYTES

MAX_SERIES_SECONDS = 10 * 365 * 86_400
_FORMATS = {".jdx": "JCAMP-DX", ".dx": "JCAMP-DX", ".jcm": "JCAMP-DX", ".jcamp": "JCAMP-DX", ".spc": "SPC"}
_READERS = {"JCAMP-DX": read_jcamp, "SPC": read_spc, "OPUS": read_opus}


def format_of(path: Path) -> str | None:
    """The format that a file's name shows; None for any other file."""
    suffix = path.suffix.casefold()
    return _FORMATS.get(suffix, "OPUS" if suffix[1:].isdigit() else None)


def read_instrument_file(path: Path) -> Spectra:
    """Read a file whose name `format_of` knows.

    Returns:
        Its spectra in the file's order, with their `file` and `time`: the instrument's, or else the file's.

    Raises:
        NoSpectraError: It holds something else, such as a background or a peak table.
        InputError: It is damaged or unfinished, or fails one of its own checks.
    """
    kind = str(format_of(path))
    try:
        status = path.stat()
        if status.st_size > MAX_FILE_BYTES:
            raise InputError(f"{path.name} is larger than {MAX_FILE_BYTES / 1e6:.0f} MB, the limit.")
        # Damaged numbers may overflow. The checks refuse them, and a gap is left of any other.
        with np.errstate(all="ignore"):
            return _spectra_of(_READERS[kind](path), path.name, datetime.fromtimestamp(status.st_mtime))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    except OtherContentError as error:
        raise NoSpectraError(f"{path.name} holds {error}, and no sample's spectrum.") from error
    except FormatError as error:
        problem = f"is damaged, unfinished, or a kind of {kind} that cannot be read"
        raise InputError(f"{path.name} {problem}: {error}.") from error


def _spectra_of(traces: Sequence[Trace], name: str, saved: datetime) -> Spectra:
    if not all(abs(trace.elapsed_s) < MAX_SERIES_SECONDS for trace in traces):
        raise FormatError("the times of its spectra are out of range")
    duration_s = max(trace.elapsed_s for trace in traces)
    parts = []
    for (_, unit, ordinate), group in groupby(traces, lambda trace: (trace.axis.tobytes(), trace.unit, trace.ordinate)):
        alike = list(group)
        axis = alike[0].axis
        if unit == MICROMETRES:
            axis = 1000 * axis
            unit = NANOMETRES
        values = np.array([trace.values for trace in alike])
        about = pd.DataFrame({"file": name, "time": [_time(trace, saved, duration_s).isoformat() for trace in alike]})
        try:
            parts.append(Spectra.of(axis, unit, values, about, on_its_scale(ordinate, values)))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    return parts[0] if len(parts) == 1 else stacked(parts)


def _time(trace: Trace, saved: datetime, duration_s: float) -> datetime:
    # A date alone cannot place a spectrum within a run, but a file that was saved on that date can.
    if trace.started is None or (trace.date_only and trace.started.date() == saved.date()):
        return saved - timedelta(seconds=duration_s - trace.elapsed_s)
    return trace.started + timedelta(seconds=trace.elapsed_s)
