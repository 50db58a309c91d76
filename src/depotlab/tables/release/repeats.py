"""One name is one curve: telling replicates from different batches that share a name, or that lack one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.result import listed
from depotlab.tables.release.shapes import Curves
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.samples import Samples, joined, numbered
from depotlab.tables.source import CHOICES, AmbiguityError

MAX_SCATTER_PCT = 20.0
"""Replicates lie closer to each other than this."""


def with_repeats_told_apart(item: CurveBlock, points: Samples) -> Samples:
    """Columns of one name are numbered as replicates, and rows of one name are pooled, unless they are in doubt."""
    points = _with_odd_numbers_settled(item, points)
    numbers = points.column_numbers()
    is_doubted = np.zeros(len(points), bool)
    if not item.is_settled:
        curves = Curves.of(points, points.vessels)
        is_doubted = (_has_wide_gaps(curves) | _zigzags(curves))[points.vessels]
        is_doubted |= not points.are_named and _starts_again(points)
    if is_doubted.any() and item.source.repeats is None:
        doubted = listed(pd.unique(points.formulation[is_doubted]))
        question = (
            f"{item.place}: there seem to be several curves named {doubted}. Are they replicates, or different batches?"
        )
        raise AmbiguityError(question, "repeats", CHOICES["repeats"])
    for vessel in np.unique(points.vessels[is_doubted & (numbers == 0)]):
        is_own = points.vessels == vessel
        numbers[is_own] = _run_numbers(points.time_days[is_own])
    if not numbers.any():
        return points
    are_batches = is_doubted & (item.source.repeats == "batches")
    names = np.where(
        are_batches & (numbers > 1),
        points.formulation + " (" + numbers.astype(str).astype(object) + ")",
        points.formulation,
    )
    return replace(points, formulation=names, replicate=numbered(points.replicate, np.where(are_batches, 0, numbers)))


def _with_odd_numbers_settled(item: CurveBlock, points: Samples) -> Samples:
    """Replicates are counted from 1. Headers such as 0 and 6 under each batch may be months, or degrees."""
    bare = [series for series in item.series if series.replicate.isdecimal() and series.replicate in series.headers]
    numbers = sorted({int(series.replicate) for series in bare})
    if len(numbers) < 2 or item.source.repeats == "replicates":
        return points
    are_shared = len(bare) >= len(numbers) * len({series.name for series in bare})
    if numbers[0] > 0 and not (are_shared and numbers[-1] - numbers[0] >= 2 * (len(numbers) - 1)):
        return points
    if item.source.repeats is None:
        question = (
            f"{item.place}: are the columns headed {listed(list(map(str, numbers)))} replicates, or different batches? "
            'If the numbers are a condition, give their row a label, such as "Storage (months)".'
        )
        raise AmbiguityError(question, "repeats", CHOICES["repeats"])
    unnumbered = np.full(len(points), "", object)
    return replace(points, formulation=joined(points.formulation, points.replicate), replicate=unnumbered)


def _run_numbers(days: Floats) -> Ints:
    """From 1: a new run where the clock goes back or, in rows that are in time order, at each repeat of a time."""
    goes_back = np.diff(days, prepend=days[0]) < 0
    return np.asarray(1 + (np.cumsum(goes_back) if goes_back.any() else pd.Series(days).groupby(days).cumcount()))


def _starts_again(points: Samples) -> bool:
    """Whether the rows of one replicate go back to the first time, and then go on."""
    goes_back = (
        (np.diff(points.runs) == 0) & (np.diff(points.time_days) < 0) & (points.time_days[1:] == points.time_days[0])
    )
    return bool(goes_back[1:-1].any())


def _has_wide_gaps(curves: Curves) -> Bools:
    """A wide gap among the values at two times or more, and at a third of all the repeated times."""
    is_repeat = curves.repeats_time
    if not is_repeat.any():
        return np.zeros(len(curves.starts), bool)
    samples = np.cumsum(~is_repeat)
    by_value = np.lexsort((curves.release_pct, samples))
    is_wide_gap = is_repeat & (np.diff(curves.release_pct[by_value], prepend=0) > MAX_SCATTER_PCT)
    repeated_times = curves.total(is_repeat & ~np.append(False, is_repeat[:-1]))
    wide_gaps = curves.total(is_wide_gap)
    return np.asarray((wide_gaps >= 2) & (wide_gaps >= repeated_times / 3))


def _zigzags(curves: Curves) -> Bools:
    """Two curves that were sampled at different times, one typed after the other, zigzag when put in time order."""
    goes_back = ~curves.opens_curve & (np.diff(curves.order, prepend=0) < 0)
    dips = np.where(np.diff(curves.time_days, prepend=0) > 0, -curves.steps_pct, 0)
    is_deep = curves.highest(dips) > MAX_SCATTER_PCT
    has_repeats = curves.total(curves.repeats_time) > 1
    return np.asarray((curves.total(goes_back) > 0) & is_deep & ~has_repeats & (curves.total(dips > 0) >= 2))
