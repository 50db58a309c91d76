"""Spectra on one axis, with whatever else is known about each."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats, Ints, interpolate_last_axis
from depotlab.core.errors import InputError
from depotlab.sensor.ordinates import converted

NANOMETRES = "nm"
WAVENUMBERS = "cm-1"
RAMAN_SHIFT = "raman"
UNITS = (NANOMETRES, WAVENUMBERS, RAMAN_SHIFT)
# No spectrometer that counts in nm goes this far.
HIGHEST_NM = 3_400
MIN_POINTS = 8
MAX_STEP_RATIO = 8
MAX_VALUES = 100_000_000


class NoSpectraError(InputError):
    """The table or file is one of other things, such as results or a background."""


def unit_named(text: str) -> str | None:
    """The axis unit that a header or a label names; None if it names none."""
    patterns = {RAMAN_SHIFT: "raman", WAVENUMBERS: "cm|wavenumber", NANOMETRES: "nm|nanomet"}
    return next((unit for unit, pattern in patterns.items() if re.search(pattern, text, re.I)), None)


@dataclass(frozen=True, eq=False)
class Spectra:
    """`axis` rises. `unit` is None where the source does not say and the numbers do not show it."""

    axis: Floats
    unit: str | None
    values: Floats
    """(spectrum, point)"""
    about: pd.DataFrame
    ordinate: str | None = None
    """What the values measure, such as "absorbance"; None where the source does not say."""

    @classmethod
    def of(
        cls, axis: Floats, unit: str | None, values: Floats, about: pd.DataFrame, ordinate: str | None = None
    ) -> "Spectra":
        """From an axis in any order."""
        order = np.argsort(axis, kind="stable")
        if len(axis) < MIN_POINTS or not np.isfinite(axis).all() or not (np.diff(axis[order]) > 0).all():
            raise InputError(f"Expected a spectrum of at least {MIN_POINTS} points, each at a position of its own.")
        unit = unit or (WAVENUMBERS if axis.max() > HIGHEST_NM else None)
        about = about.reset_index(drop=True)
        return cls(axis[order].astype(float), unit, values[:, order].astype(float), about, ordinate)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> "Spectra":
        """Some of the spectra."""
        return replace(self, values=self.values[rows], about=self.about.iloc[rows].reset_index(drop=True))

    def in_unit(self, unit: str | None) -> "Spectra":
        """Converted between nm and cm⁻¹ where both are known. A Raman shift is not a wavelength, and stays as it is."""
        if unit is None or self.unit is None or (unit == NANOMETRES) == (self.unit == NANOMETRES):
            return self
        if RAMAN_SHIFT in (unit, self.unit) or self.axis[0] <= 0:
            raise InputError(f"The spectra are in {self.unit}, which cannot be turned into {unit}.")
        return Spectra.of(1e7 / self.axis, unit, self.values, self.about, self.ordinate)

    def in_ordinate(self, ordinate: str | None) -> "Spectra":
        """Converted, as from transmittance to absorbance, where both are known."""
        if ordinate is None or self.ordinate in (None, ordinate):
            return self
        return replace(self, values=converted(self.values, str(self.ordinate), ordinate), ordinate=ordinate)

    def on_grid(self, axis: Floats, unit: str | None) -> Floats:
        """The values resampled to another axis, which they must cover."""
        own = self.in_unit(unit)
        step = float(np.median(np.diff(axis)))
        if len(own.axis) == len(axis) and np.allclose(own.axis, axis, rtol=0, atol=0.01 * step):
            return own.values
        if own.axis[0] > axis[0] + step / 2 or own.axis[-1] < axis[-1] - step / 2:
            hint = "" if self.unit else " If their unit is another, state it with --axis-unit."
            raise InputError(
                f"The spectra span {_span(own.axis, own.unit)}, which does not cover {_span(axis, unit)}.{hint}"
            )
        gaps = np.diff(own.axis)[np.searchsorted(own.axis, axis).clip(1, len(own.axis) - 1) - 1]
        if gaps.max() > MAX_STEP_RATIO * np.diff(axis).max():
            raise InputError(
                f"The spectra have steps of up to {gaps.max():.3g}, too coarse for a grid with steps of {step:.3g}."
            )
        return interpolate_last_axis(axis, own.axis, own.values)


def _span(axis: Floats, unit: str | None) -> str:
    return f"{axis[0]:.6g} to {axis[-1]:.6g} {unit or '(no unit stated)'}"
