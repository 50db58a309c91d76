"""Galactic's SPC files, in the new format of either byte order and in the old one. Field names are those of SPC.H."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import IntFlag
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from depotlab.core.arrays import Floats
from depotlab.sensor import ordinates
from depotlab.sensor.instruments.clock import YEARS, moment
from depotlab.sensor.instruments.trace import MICROMETRES, FormatError, OtherContentError, Trace
from depotlab.sensor.spectra import NANOMETRES, RAMAN_SHIFT, WAVENUMBERS, unit_named

NEW_LITTLE_ENDIAN = 0x4B
NEW_BIG_ENDIAN = 0x4C
OLD = 0x4D
FLOAT_EXPONENT = -128
INTERFEROGRAM = 1


class Flag(IntFlag):
    """The bits of a file's first byte."""

    SIXTEEN_BITS = 1
    MULTIPLE = 4
    RANDOM_TIMES = 8
    ORDERED_TIMES = 16
    AXIS_LABELS = 32
    OWN_AXES = 64
    LISTED_AXIS = 128


def _layout(size: int, **fields: tuple[str, int]) -> np.dtype[np.void]:
    """A record of `size` bytes, from each field's type and offset."""
    kinds = [kind for kind, _ in fields.values()]
    offsets = [offset for _, offset in fields.values()]
    return np.dtype({"names": list(fields), "formats": kinds, "offsets": offsets, "itemsize": size})


_NEW_HEADER = _layout(
    512,
    ftflgs=("u1", 0),
    fexp=("i1", 3),
    fnpts=("u4", 4),
    ffirst=("f8", 8),
    flast=("f8", 16),
    fnsub=("u4", 24),
    fxtype=("u1", 28),
    fytype=("u1", 29),
    fztype=("u1", 30),
    fdate=("u4", 32),
    fcatxt=("S30", 218),
    flogoff=("u4", 248),
    fzinc=("f4", 312),
)
_OLD_HEADER = _layout(
    224,
    oftflgs=("u1", 0),
    oexp=("i2", 2),
    onpts=("f4", 4),
    ofirst=("f4", 8),
    olast=("f4", 12),
    oxtype=("u1", 16),
    oytype=("u1", 17),
    oyear=("u2", 18),
    omonth=("u1", 20),
    oday=("u1", 21),
    ohour=("u1", 22),
    ominute=("u1", 23),
    ocatxt=("S30", 194),
)
_SUBHEADER = _layout(32, subexp=("i1", 1), subtime=("f4", 4), subnext=("f4", 8), subnpts=("u4", 16))
_DIRECTORY_ENTRY = _layout(12, ssfposn=("u4", 0))

_UNITS = {1: WAVENUMBERS, 2: MICROMETRES, 3: NANOMETRES, 13: RAMAN_SHIFT}
_SECONDS = {4: 1.0, 5: 60.0, 11: 86_400.0, 23: 1e-3, 24: 1e-6, 25: 1e-9, 30: 3_600.0}
_ORDINATES = {
    2: ordinates.ABSORBANCE,
    3: ordinates.KUBELKA_MUNK,
    4: ordinates.INTENSITY,
    10: ordinates.ABSORBANCE,
    12: ordinates.INTENSITY,
    128: ordinates.TRANSMITTANCE,
    129: ordinates.REFLECTANCE,
    130: ordinates.SINGLE_BEAM,
}
# Near-infrared instruments log when each spectrum was taken, as in: SUBFILE1 = 5/3/1995, 9:29:44, "name"
_LOGGED_TIME = re.compile(r"SUBFILE(\d{1,9}) *= *([\d/]+), *([\d:]+)", re.I)
_LOGGED_DATE_FORMS = ("%m/%d/%Y", "%m/%d/%y")


@dataclass(frozen=True)
class _Header:
    """What the two formats share."""

    flags: Flag
    exponent: int
    points: int
    """With `Flag.OWN_AXES`, where the directory of subfiles is, or 0."""
    first_x: float
    last_x: float
    subfiles: int
    x_type: int
    y_type: int
    z_type: int
    labels: bytes
    started: datetime | None
    z_step: float = 0.0
    log_offset: int = 0


@dataclass(frozen=True, eq=False)
class _Subfile:
    axis: Floats
    values: Floats
    z: float
    next_z: float


class _Cursor:
    """Reads on through a file, and never past its end."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.version = content[1] if len(content) > 1 else None
        self.offset = 0

    def take(self, kind: DTypeLike, count: int = 1) -> NDArray[Any]:
        dtype = np.dtype(kind).newbyteorder(">" if self.version == NEW_BIG_ENDIAN else "<")
        start = self.offset
        self.offset += count * dtype.itemsize
        if self.offset > len(self.content):
            raise FormatError(f"it has {len(self.content):,} bytes, and its header calls for at least {self.offset:,}")
        return np.frombuffer(self.content, dtype, count, start)


def read_spc(path: Path) -> list[Trace]:
    """Every subfile, in the file's order."""
    cursor = _Cursor(path.read_bytes())
    if cursor.version not in (NEW_LITTLE_ENDIAN, NEW_BIG_ENDIAN, OLD):
        raise FormatError("it does not begin as Galactic's SPC does. Export it as that, as JCAMP-DX or as text")
    header = _old_header(cursor) if cursor.version == OLD else _new_header(cursor)
    if header.y_type == INTERFEROGRAM:
        raise OtherContentError("an interferogram")
    subfiles = _subfiles(cursor, header)

    unit = _UNITS.get(header.x_type)
    ordinate = _ORDINATES.get(header.y_type)
    if Flag.AXIS_LABELS in header.flags:
        x_label, y_label, *_ = [*header.labels.decode("latin-1").split("\0"), ""]
        unit = unit or unit_named(x_label)
        ordinate = ordinates.ordinate_named(y_label) or ordinate

    logged = _logged_times(cursor.content, header)
    traces = []
    for number, (subfile, elapsed_s) in enumerate(zip(subfiles, _elapsed_s(header, subfiles), strict=True), 1):
        if logged.get(number):
            traces.append(Trace(subfile.axis, unit, subfile.values, ordinate, logged[number]))
        else:
            traces.append(Trace(subfile.axis, unit, subfile.values, ordinate, header.started, elapsed_s))
    return traces


def _new_header(cursor: _Cursor) -> _Header:
    fields = cursor.take(_NEW_HEADER)[0]
    flags = Flag(int(fields["ftflgs"]))
    if Flag.MULTIPLE not in flags and fields["fnsub"] > 1:
        raise FormatError(f"its header counts {fields['fnsub']:,} spectra, and its flags say that there is one")
    packed = int(fields["fdate"])
    return _Header(
        flags=flags,
        exponent=int(fields["fexp"]),
        points=int(fields["fnpts"]),
        first_x=float(fields["ffirst"]),
        last_x=float(fields["flast"]),
        subfiles=int(fields["fnsub"]) if Flag.MULTIPLE in flags else 1,
        x_type=int(fields["fxtype"]),
        y_type=int(fields["fytype"]),
        z_type=int(fields["fztype"]),
        labels=bytes(fields["fcatxt"]),
        # From the top: 12 bits of year, 4 of month, 5 of day, 5 of hour and 6 of minute.
        started=_started(packed >> 20, packed >> 16 & 15, packed >> 11 & 31, packed >> 6 & 31, packed & 63),
        z_step=float(fields["fzinc"]),
        log_offset=int(fields["flogoff"]),
    )


def _old_header(cursor: _Cursor) -> _Header:
    fields = cursor.take(_OLD_HEADER)[0]
    flags = Flag(int(fields["oftflgs"])) & ~(Flag.OWN_AXES | Flag.LISTED_AXIS)
    if not 0 < fields["onpts"] < len(cursor.content):
        raise FormatError(f"its header counts {fields['onpts']:g} points, in {len(cursor.content):,} bytes")
    points = round(float(fields["onpts"]))
    # The count of subfiles is not stored. Rounding up makes a file that ends within one come out short.
    subfile_bytes = _SUBHEADER.itemsize + points * (2 if Flag.SIXTEEN_BITS in flags else 4)
    subfiles = -((cursor.offset - len(cursor.content)) // subfile_bytes)
    z_type, year = divmod(int(fields["oyear"]), 2**12)
    if 0 < year < 1900:
        year += 1900
    return _Header(
        flags=flags,
        exponent=int(fields["oexp"]),
        points=points,
        first_x=float(fields["ofirst"]),
        last_x=float(fields["olast"]),
        subfiles=subfiles if Flag.MULTIPLE in flags else 1,
        x_type=int(fields["oxtype"]),
        y_type=int(fields["oytype"]),
        z_type=z_type,
        labels=bytes(fields["ocatxt"]),
        started=_started(year, *(int(fields[name]) for name in ("omonth", "oday", "ohour", "ominute"))),
    )


def _started(year: int, month: int, day: int, hour: int, minute: int) -> datetime | None:
    try:
        return datetime(year, month, day, hour, minute) if year in YEARS else None
    except ValueError:
        return None


def _subfiles(cursor: _Cursor, header: _Header) -> list[_Subfile]:
    if not 0 < header.subfiles * _SUBHEADER.itemsize < len(cursor.content):
        raise FormatError(f"its header counts {header.subfiles:,} spectra, in {len(cursor.content):,} bytes")
    if Flag.OWN_AXES in header.flags:
        return _subfiles_with_own_axes(cursor, header)
    if not 0 < header.points < len(cursor.content):
        raise FormatError(f"its header counts {header.points:,} points, in {len(cursor.content):,} bytes")
    if Flag.LISTED_AXIS in header.flags:
        axis = cursor.take("f4", header.points).astype(float)
    else:
        axis = np.linspace(header.first_x, header.last_x, header.points)
    subfiles = [_subfile(cursor, header, axis) for _ in range(header.subfiles)]
    if 0 < header.log_offset < cursor.offset:
        raise FormatError("by its header's count of points, its spectra would run into its log")
    return subfiles


def _subfiles_with_own_axes(cursor: _Cursor, header: _Header) -> list[_Subfile]:
    if not header.points:
        return [_subfile(cursor, header, None) for _ in range(header.subfiles)]
    if header.subfiles == 1 and header.points < _NEW_HEADER.itemsize:
        # No directory can lie within the header: some programs keep the count of points here.
        return [_subfile(cursor, header, None)]
    # A subfile that was edited moves to the end of the file, and only the directory knows.
    cursor.offset = header.points
    positions = cursor.take(_DIRECTORY_ENTRY, header.subfiles)["ssfposn"].tolist()
    subfiles = []
    spare_bytes = len(cursor.content)
    for position in positions:
        cursor.offset = position
        subfiles.append(_subfile(cursor, header, None))
        spare_bytes -= cursor.offset - position
        if position < _NEW_HEADER.itemsize or spare_bytes < 0:
            raise FormatError("its directory of spectra does not fit the file")
    return subfiles


def _subfile(cursor: _Cursor, header: _Header, axis: Floats | None) -> _Subfile:
    fields = cursor.take(_SUBHEADER)[0]
    if axis is None:
        axis = cursor.take("f4", int(fields["subnpts"])).astype(float)
    # A lone spectrum takes the main header's exponent. In a series each has its own, unless the file is all floats.
    has_own_exponent = Flag.MULTIPLE in header.flags and header.exponent != FLOAT_EXPONENT
    exponent = int(fields["subexp"]) if has_own_exponent else header.exponent
    if exponent == FLOAT_EXPONENT:
        values = cursor.take("f4", len(axis)).astype(float)
    elif Flag.SIXTEEN_BITS in header.flags:
        values = np.ldexp(cursor.take("i2", len(axis)).astype(float), exponent - 16)
    elif cursor.version == OLD:
        # The more significant word comes first.
        words = cursor.take([("high", "i2"), ("low", "u2")], len(axis))
        values = np.ldexp(words["high"].astype(float) * 2**16 + words["low"], exponent - 32)
    else:
        values = np.ldexp(cursor.take("i4", len(axis)).astype(float), exponent - 32)
    return _Subfile(axis, values, float(fields["subtime"]), float(fields["subnext"]))


def _elapsed_s(header: _Header, subfiles: list[_Subfile]) -> list[float]:
    """Zero where Z is no time, as in a map."""
    if header.z_type not in _SECONDS or Flag.MULTIPLE not in header.flags:
        return [0.0] * len(subfiles)
    times = [subfile.z for subfile in subfiles]
    step = header.z_step or subfiles[0].next_z - subfiles[0].z
    # In an even series only the first time need be right. With no step, the subfiles' own are all that there is.
    if not header.flags & (Flag.ORDERED_TIMES | Flag.RANDOM_TIMES) and 0 < step < np.inf:
        times = [times[0] + at * step for at in range(len(times))]
    # Z has seven digits, and the rest would turn 0.1 minutes into 6.0000001 s.
    return [float(f"{time:.7g}") * _SECONDS[header.z_type] for time in times]


def _logged_times(content: bytes, header: _Header) -> dict[int, datetime | None]:
    """By subfile, from 1. The log is free text, and nothing in it can spoil the spectra."""
    log = content[header.log_offset :].decode("latin-1") if header.log_offset else ""
    return {int(number): moment(day, _LOGGED_DATE_FORMS, clock) for number, day, clock in _LOGGED_TIME.findall(log)}
