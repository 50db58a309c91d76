"""Figures that follow from what was set or measured. They are worked out when they are used, and are not stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from depotlab.chemistry.grades import figures_in, weight_from_viscosity_kda
from depotlab.core.arrays import Bools, Floats, Objects
from depotlab.core.columns import numbers_of
from depotlab.core.formulations import POLYMER_FIGURES, QUANTITIES
from depotlab.core.mass_balance import ENCAPSULATION, LOADING, RATIO, loading_pct
from depotlab.experiment.forms import DosageForm
from depotlab.tables.headers.header import header_of
from depotlab.tables.headers.units import Kind


@dataclass(frozen=True, eq=False)
class Derivation:
    """One way to a figure. `values` has a gap for each batch whose `sources` do not give it."""

    figure: str
    sources: tuple[str, ...]
    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Figures:
    """A table of batches with gaps filled in. A figure that is given wins over one that is derived."""

    table: pd.DataFrame
    sources: dict[str, tuple[str, ...]]
    """For each figure that was filled in anywhere, the columns that it came from."""

    def filled(self, derivation: Derivation) -> "Figures":
        """With one more. An impossible value fills no gap."""
        figure = derivation.figure
        values = derivation.values
        if figure in QUANTITIES:
            values = np.where((values >= QUANTITIES[figure].low) & (values <= QUANTITIES[figure].high), values, np.nan)
        given = self.table[figure].to_numpy() if figure in self.table else np.full(len(values), np.nan)
        is_filled = pd.isna(given) & pd.notna(values)
        if not is_filled.any():
            return self
        table = self.table.assign(**{figure: np.where(pd.isna(given), values, given)})
        return Figures(table, {**self.sources, figure: (*self.sources.get(figure, ()), *derivation.sources)})


def figures_of(batches: pd.DataFrame, forms: Objects) -> Figures:
    """With the ratio and the polymer's figures, from the masses, the grade, the viscosity and the like."""
    figures = Figures(batches, {})
    with np.errstate(all="ignore"):
        for derivation in _derivations(batches, forms):
            figures = figures.filled(derivation)
    return figures


def with_loading(figures: Figures, forms: Objects) -> Figures:
    """By the mass balance. A rod keeps all the drug that was weighed in."""
    encapsulation_pct = numbers_of(figures.table, ENCAPSULATION)
    sources = (RATIO, ENCAPSULATION) if ENCAPSULATION in figures.table else (RATIO,)
    encapsulation_pct = np.where(np.isnan(encapsulation_pct) & (forms == DosageForm.ROD), 100, encapsulation_pct)
    loadings = loading_pct(
        numbers_of(figures.table, RATIO), np.where(encapsulation_pct > 100, np.nan, encapsulation_pct)
    )
    return figures.filled(Derivation(LOADING, sources, loadings))


def own_sources(recipes: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """For each figure that a laboratory's own columns can give, such as the ratio from two masses, those columns."""
    sources: dict[str, tuple[str, ...]] = {}
    with np.errstate(all="ignore"):
        for derivation in _derivations(
            recipes.drop(columns=["polymer", LOADING], errors="ignore"), np.empty(0, object)
        ):
            sources.setdefault(derivation.figure, derivation.sources)
    return sources


def without_derived(batches: pd.DataFrame, forms: Objects) -> pd.DataFrame:
    """Less each figure that equals what its sources give, so that it follows them from now on."""
    for figure in (RATIO, *POLYMER_FIGURES, LOADING):
        if figure not in batches:
            continue
        derived = with_loading(figures_of(batches.drop(columns=figure), forms), forms).table
        if figure in derived:
            given = batches[figure].mask(_are_equal(batches[figure], derived[figure]))
            batches = batches.assign(**{figure: given}) if given.count() else batches.drop(columns=figure)
    return batches


def _are_equal(given: "pd.Series[Any]", derived: "pd.Series[Any]") -> Bools:
    if pd.api.types.is_numeric_dtype(given):
        return np.isclose(given.to_numpy(float), derived.to_numpy(float), rtol=1e-9, atol=0)
    return np.asarray(given.to_numpy(object) == derived.to_numpy(object), bool)


def _derivations(batches: pd.DataFrame, forms: Objects) -> Iterator[Derivation]:
    """The surest way to each figure comes first."""
    drug = _source(batches, ("drug", "dose_mg"), Kind.MASS)
    polymer = _source(batches, ("polymer_mass", "polymer"), Kind.MASS)
    if drug and polymer:
        yield Derivation(RATIO, (drug.key, polymer.key), drug.values / polymer.values)
    theoretical = _source(batches, ("theoretical_loading_pct",), None, Kind.SHARE, Kind.MASS_RATIO)
    if theoretical and (theoretical.values > 1).any():
        yield Derivation(RATIO, (theoretical.key,), theoretical.values / (100 - theoretical.values))
    if LOADING in batches:
        rod_loadings = np.where(forms == DosageForm.ROD, numbers_of(batches, LOADING), np.nan)
        yield Derivation(RATIO, (LOADING,), rod_loadings / (100 - rod_loadings))

    glycolide = _source(batches, ("glycolide_pct",), None, Kind.SHARE)
    if glycolide and (glycolide.values > 1).any():
        yield Derivation("lactide_pct", (glycolide.key,), 100 - glycolide.values)
    if "polymer" in batches:
        codes, polymers = pd.factorize(batches["polymer"])
        # A gap has the code -1, which is the last.
        described = [*(figures_in(str(text)) for text in polymers), {}]
        for figure in POLYMER_FIGURES:
            values = np.array([figures.get(figure) for figures in described], float if figure in QUANTITIES else object)
            yield Derivation(figure, ("polymer",), values[codes])
    viscosity = _source(batches, ("viscosity",), None, Kind.VISCOSITY)
    if viscosity:
        yield Derivation("polymer_mw_kda", (viscosity.key,), weight_from_viscosity_kda(viscosity.values))


@dataclass(frozen=True, eq=False)
class _Source:
    """One of the laboratory's own columns, in the product's unit."""

    key: str
    values: Floats


def _source(batches: pd.DataFrame, names: tuple[str, ...], *kinds: Kind | None) -> _Source | None:
    """The reader keeps such a column under a key that says what it is, with its unit."""
    for key in map(str, batches):
        header = header_of(key)
        # A dose is what is given to a vessel or a patient, and not what was weighed in.
        is_wanted = header.column in names and header.kind in kinds and header.name.casefold() != "dose"
        if is_wanted and pd.api.types.is_numeric_dtype(batches[key]):
            return _Source(key, numbers_of(batches, key) * (header.unit.factor if header.unit else 1))
    return None
