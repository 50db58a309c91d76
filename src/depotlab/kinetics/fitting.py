"""Fitting laws to curves, with intervals and a ranking."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from depotlab.core.curves import Curve
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.progress import Progress, silent
from depotlab.kinetics.choosing import best_first
from depotlab.kinetics.estimates import Chunk, Estimates
from depotlab.kinetics.fits import Fits, LawFits
from depotlab.kinetics.law import Law
from depotlab.kinetics.laws import FICKIAN_EXPONENTS, LAWS, mechanism, peppas_sahlin
from depotlab.kinetics.solver import Points

MAX_CURVES = 50_000
MAX_POINTS = 1_000_000
POINTS_AT_ONCE = 6_000


def fit_curves(
    curves: Sequence[Curve],
    laws: Sequence[str | Law] | None = None,
    *,
    lag: bool = False,
    plateau: bool = False,
    geometry: str = "sphere",
    progress: Progress = silent,
) -> Fits:
    """Fit each law to each curve by least squares. Time 0 is left out, as every law starts there from nothing."""
    if geometry not in FICKIAN_EXPONENTS:
        raise unknown_choice("geometry", geometry, FICKIAN_EXPONENTS)
    if len(curves) > MAX_CURVES or sum(len(curve.time_days) for curve in curves) > MAX_POINTS:
        raise InputError(f"The limit for fitting is {MAX_CURVES:,} curves and {MAX_POINTS:,} points. Split the table.")
    chosen = _chosen_laws(laws, lag, plateau, geometry)
    limits_pct = {law.up_to_pct for law in chosen}
    chunks = {limit_pct: list(_chunks(curves, limit_pct)) for limit_pct in limits_pct}
    fitted = {}
    tables = []
    for done, law in enumerate(chosen):
        progress("Fitting laws", done, len(chosen))
        estimates = Estimates.of(law, len(curves), chunks[law.up_to_pct])
        fitted[law.name] = LawFits(estimates.solver, estimates.free)
        table = estimates.table()
        tables.append(_with_mechanism(table, geometry) if law.name == "korsmeyer-peppas" else table)
    return Fits(tuple(curves), fitted, _ranked(pd.concat(tables), curves))


def _chosen_laws(laws: Sequence[str | Law] | None, lag: bool, plateau: bool, geometry: str) -> list[Law]:
    by_name = {law.name: law for law in map(_law_named, LAWS if laws is None else laws)}
    if not by_name:
        raise InputError(f"laws is empty, expected some of: {', '.join(LAWS)}.")
    chosen = [peppas_sahlin(geometry) if law is LAWS["peppas-sahlin"] else law for law in by_name.values()]
    if plateau:
        chosen = [law.with_plateau() for law in chosen]
    if lag:
        chosen = [law.with_lag() for law in chosen]
    return chosen


def _law_named(law: str | Law) -> Law:
    if isinstance(law, Law):
        return law
    name = re.sub(r"[\s_]+", "-", law.strip().casefold())
    if name not in LAWS:
        raise unknown_choice("The law", law, LAWS)
    return LAWS[name]


def _chunks(curves: Sequence[Curve], up_to_pct: float) -> Iterator[Chunk]:
    """Curves of about the same length, so that little is padding. Each is cut before it first passes `up_to_pct`."""
    kept = [(curve.time_days > 0) & (np.maximum.accumulate(curve.release_pct) <= up_to_pct) for curve in curves]
    lengths = np.array([is_kept.sum() for is_kept in kept])
    # Up to 12 points, up to 24, up to 48 and so on.
    length_classes = np.ceil(np.log2(np.maximum(lengths / 12, 1)))
    for length_class in np.unique(length_classes):
        members = np.flatnonzero(length_classes == length_class)
        chunk_count = min(len(members), 1 + lengths[members].sum() // POINTS_AT_ONCE)
        for rows in np.array_split(members, chunk_count):
            days = np.zeros((len(rows), max(lengths[rows].max(), 1)))
            pct = np.zeros_like(days)
            for at, row in enumerate(rows):
                days[at, : lengths[row]] = curves[row].time_days[kept[row]]
                pct[at, : lengths[row]] = curves[row].release_pct[kept[row]]
            yield Chunk(rows, Points(days, pct))


def _with_mechanism(table: pd.DataFrame, geometry: str) -> pd.DataFrame:
    exponents = table[["exponent", "exponent_lower", "exponent_upper"]].to_numpy()
    readings = ["" if np.isnan(value) else mechanism(value, low, high, geometry) for value, low, high in exponents]
    return table.assign(note=["; ".join(filter(None, pair)) for pair in zip(readings, table["note"], strict=True)])


def _ranked(table: pd.DataFrame, curves: Sequence[Curve]) -> pd.DataFrame:
    table = best_first(table.rename_axis("curve").reset_index())
    table.insert(0, "formulation", np.array([curve.name for curve in curves], object)[table["curve"]])
    return table.drop(columns=["curve", "parameters"])
