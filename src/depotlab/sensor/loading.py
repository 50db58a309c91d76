"""Spectra from a table, an instrument's file or a folder."""

import os
import re
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from depotlab.core.errors import InputError, ReadingWarning, unknown_choice
from depotlab.core.progress import Progress, silent
from depotlab.core.result import listed
from depotlab.sensor.instruments import format_of, read_instrument_file
from depotlab.sensor.ordinates import on_its_scale, ordinate_named
from depotlab.sensor.spectra import MAX_VALUES, MIN_POINTS, UNITS, Spectra, unit_named
from depotlab.sensor.spectra import NoSpectraError as NoSpectraError
from depotlab.sensor.stacking import stacked
from depotlab.tables import Source, TableSource, read_table
from depotlab.tables.source import as_source

MAX_FILES = 50_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_POSITION = re.compile(r"(\D*?)(-?\d+(?:[.,]\d+)?)(\D*|\s*[(\[]?(?:cm\^?-1|1/cm)[)\]]?)", re.I)
_AXIS = re.compile(r"(wave ?(length|number)|raman ?shift).*|nm|cm-1", re.I)

SpectraSource = TableSource | Spectra


def read_spectra(source: SpectraSource, axis_unit: str | None = None, progress: Progress = silent) -> Spectra:
    """Read spectra, with whatever their source says about each.

    Args:
        source: A table, a JCAMP-DX, SPC or OPUS file, or a folder of any of them.
        axis_unit: "nm", "cm-1" or "raman", for a source that states none.
        progress: Told of each file of a folder.

    Returns:
        The spectra on one rising axis. Absorbance that is mixed with transmittance or reflectance comes as absorbance.

    Example:
        >>> from depotlab.sensor import read_spectra
        >>> spectra = read_spectra("examples/simulated_extrusion.csv")
        >>> float(spectra.axis[0]), float(spectra.axis[-1]), spectra.unit
        (6100.0, 6700.0, 'cm-1')
    """
    if axis_unit is not None and axis_unit not in UNITS:
        raise unknown_choice("axis_unit", axis_unit, UNITS)
    if isinstance(source, Spectra):
        return source
    data = as_source(source).data
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    if path and path.is_dir():
        return _folder(path, axis_unit, progress)
    if path and format_of(path):
        found = read_instrument_file(path)
        return replace(found, unit=found.unit or axis_unit)
    return _table(as_source(source), axis_unit)


def files_in(folder: Path) -> list[Path]:
    """The files under a folder that may hold spectra, in the order of their names, with numbers by size."""
    found = [
        path
        for path in folder.rglob("*")
        if (format_of(path) or path.suffix.casefold() in TABLE_SUFFIXES)
        and not path.name.startswith((".", "~"))
        and path.is_file()
    ]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.as_posix()))


def _folder(folder: Path, axis_unit: str | None, progress: Progress) -> Spectra:
    """Beside instrument files, tables are taken to be results or notes."""
    every = files_in(folder)
    paths = [path for path in every if format_of(path)] or every
    parts = list[Spectra]()
    if not 0 < len(paths) <= MAX_FILES:
        raise InputError(f"{folder} has {len(paths):,} JCAMP-DX, SPC, OPUS or CSV files, expected 1 to {MAX_FILES:,}.")
    others: list[str] = []
    for done, path in enumerate(paths):
        progress("Reading spectra", done, len(paths))
        try:
            found = read_spectra(path, axis_unit)
        except NoSpectraError:
            others.append(path.name)
            if len(others) == len(paths):
                raise
            continue
        if found.values.size * len(paths) > MAX_VALUES:
            raise InputError(f"{folder} holds more than {MAX_VALUES:,} spectral values, the limit.")
        parts.append(located(found, path.relative_to(folder)))
    if others:
        note = f"{folder.name}: passed over {listed(others)}, with no spectra of a sample."
        warnings.warn(note, ReadingWarning, stacklevel=3)
    return stacked(parts)


def located(spectra: Spectra, path: Path) -> Spectra:
    """With the `file` that they came from, and as their `run` its subfolder, if it is in one."""
    about = spectra.about.assign(file=path.as_posix())
    about = about.assign(run=path.parts[0]) if len(path.parts) > 1 and "run" not in about else about
    return replace(spectra, about=about[["file", *about.columns.drop("file")]])


def _table(source: Source, axis_unit: str | None) -> Spectra:
    table = _cells_of(source)
    families = defaultdict[tuple[str, str], dict[str, float]](dict)
    down = _down_columns(table, axis_unit, source.label)
    if down is not None:
        return down
    for header in table.columns:
        match = _POSITION.fullmatch(header.strip())
        if match:
            families[match[1], match[3]][header] = float(match[2].replace(",", "."))
    words, positions = max(families.items(), key=lambda item: len(item[1]), default=(("", ""), {}))
    if len(positions) < MIN_POINTS and table.shape[1] == 2 and all(kind.kind == "f" for kind in table.dtypes):
        # One spectrum, down two columns, whose first row may be numbers already.
        pairs = table.to_numpy()
        if len(positions) == 2:
            pairs = np.vstack([list(positions.values()), pairs])
        values = pairs[None, :, 1]
        ordinate = on_its_scale(ordinate_named(table.columns[1]), values)
        unit = unit_named(table.columns[0]) or axis_unit
        return Spectra.of(pairs[:, 0], unit, values, pd.DataFrame(index=[0]), ordinate)
    if len(positions) < MIN_POINTS:
        raise NoSpectraError(
            f'{source.label} has no spectra. Expected wavelengths as headers, such as 1100 or "6100 cm-1".'
        )
    try:
        values = table[list(positions)].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source.label} has text among its spectra ({error}).") from error
    unit = unit_named(" ".join(words)) or axis_unit
    return Spectra.of(np.array(list(positions.values())), unit, values, table.drop(columns=list(positions)))


def _cells_of(source: Source) -> pd.DataFrame:
    """One row of numbers has no units, totals or gaps to find, and reading it would take longer than scoring it."""
    frame = source.data
    if isinstance(frame, pd.DataFrame) and frame.columns.nlevels == 1 and not any(frame.index.names):
        headers = [str(header) for header in frame.columns.tolist()]
        others = [header for header, kind in zip(headers, frame.dtypes, strict=True) if kind.kind not in "fi"]
        is_wide = len(headers) - len(others) >= MIN_POINTS and len(set(headers)) == len(headers)
        if len(frame) == 1 and is_wide and not any(_POSITION.fullmatch(header.strip()) for header in others):
            return frame.set_axis(headers, axis="columns").reset_index(drop=True)
    return read_table(source)


def _down_columns(table: pd.DataFrame, axis_unit: str | None, label: str) -> Spectra | None:
    """Spectra side by side, each named by its header, where the first column says that it is the axis."""
    if not any(_AXIS.fullmatch(header.strip()) for header in table.columns.tolist()):
        return None
    table = table.dropna(axis="columns", how="all")
    if table.empty:
        return None
    # A lone spectrum may stand before its axis.
    if table.shape[1] == 2 and _AXIS.fullmatch(str(table.columns[1]).strip()):
        table = table.iloc[:, ::-1]
    axis = table.iloc[:, 0]
    if not _AXIS.fullmatch(str(axis.name).strip()) or any(kind.kind not in "fi" for kind in table.dtypes):
        return None
    if table.shape[1] == 1:
        raise InputError(f'{label} has the axis "{axis.name}" and no values beside it.')
    if axis.isna().any():
        raise InputError(f'{label} has no number under "{axis.name}" for point {axis.isna().argmax() + 1}.')
    names = pd.DataFrame({"sample": table.columns[1:]} if table.shape[1] > 2 else {}, range(table.shape[1] - 1))
    values = table.iloc[:, 1:].to_numpy(float).T
    ordinate = on_its_scale(_ordinate_of(table.columns[1:].tolist(), label), values)
    return Spectra.of(axis.to_numpy(float), unit_named(str(axis.name)) or axis_unit, values, names, ordinate)


def _ordinate_of(headers: list[str], label: str) -> str | None:
    """What all the columns say that they measure. One that says nothing may be a sample that is named "A"."""
    named = {ordinate_named(header) for header in headers}
    stated = sorted(ordinate for ordinate in named if ordinate)
    if len(stated) > 1:
        raise InputError(f"{label} has columns of {' and of '.join(stated)}. Keep those of one kind.")
    return named.pop() if len(named) == 1 else None
