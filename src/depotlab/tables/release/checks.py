"""Holding a block's numbers against their meaning, and asking where they disagree."""

import re
from itertools import pairwise

import numpy as np

from depotlab.core.arrays import Bools
from depotlab.core.curves import FRACTION_CEILING
from depotlab.core.result import listed
from depotlab.tables.headers.cues import Cue
from depotlab.tables.release import shapes
from depotlab.tables.release.scales import OWN_RELEASE_HEADER, Counting
from depotlab.tables.release.shapes import Curves
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.labels import has_word
from depotlab.tables.samples.samples import Samples
from depotlab.tables.samples.series import Series
from depotlab.tables.source import CHOICES, AmbiguityError, column_question

SD_SHARE = 0.3
"""An SD is under this share of its mean."""
SMALL_SD_SHARE = 0.15
MIN_FINISHED_DAYS = 14.0
"""Real batches may stay near 1% for a week or more, so a younger one is not suspected of being in fractions."""
_OTHER_MEASUREMENTS = ("loss", "uptake", "swelling", "erosion", "calibration")
_CLEARLY_A_BATCH = re.compile(r"\d|^(?-i:[A-Z])$|control|placebo|blank|\bref|test|depot|plga|micro|nano|implant", re.I)


def not_titled_otherwise(item: CurveBlock) -> None:
    """A file's only table may be of mass loss or swelling, which rise as release does."""
    title = item.block.title
    is_vouched_for = Cue.RELEASE in item.cues or item.source.release_unit
    if has_word(title, _OTHER_MEASUREMENTS) and not is_vouched_for:
        question = f'{item.place}: the table is titled "{title}". If it is drug release all the same, give its unit.'
        raise AmbiguityError(question, "release_unit", ("percent", "fraction"))


def no_sd_as_batch(item: CurveBlock) -> None:
    """A small column after a large one may be its SD, whatever it is headed."""
    block = item.block
    if block.grid.turned:
        return
    tops = np.nan_to_num(block.grid.value[block.sampled_rows]).max(axis=0)
    read = {series.column for series in item.series}
    numeric = sorted([*item.series, *item.unread], key=lambda series: series.column)
    for before, series in pairwise(numeric):
        is_small = tops[series.column] < SD_SHARE * tops[before.column]
        if series.column not in read or series.meaning or not is_small:
            continue
        below = f'the values are far below those of "{before.header}" beside them'
        if not block.grid.filled[block.header_rows, series.column].any() and series.header == before.header != "":
            raise block.grid.error(block.header_rows[-1], series.column, "the header", f'"SD" or a name: {below}.')
        is_tiny = before.column in read and tops[series.column] < SMALL_SD_SHARE * tops[before.column]
        if _may_be_sd(series, before, is_tiny):
            question = f'{item.place}: is "{series.header}" an SD or a batch? It may be either: {below}.'
            raise column_question(question, series.headers[-1], "sd", "curve", "ignore")


def _may_be_sd(series: Series, before: Series, is_tiny: bool) -> bool:
    if not series.name or series.replicate or series.cues & {Cue.MEAN, Cue.RELEASE}:
        return False
    return Cue.MEAN in before.cues or (is_tiny and not _CLEARLY_A_BATCH.search(series.headers[-1]))


def counting_instead(item: CurveBlock, curves: Curves, is_doubted: Bools, is_lenient: bool) -> Counting | None:
    """Release rises. Where most curves fall, this gives the user's word on what the values are, or asks for it.

    `is_doubted` says of each column of the grid whether nobody has answered for it yet.
    """
    if item.is_settled:
        return None
    points = curves.points
    columns = points.column[curves.first_points]
    is_steep = shapes.falls_steeply(curves) & is_doubted[columns]
    is_falling = is_steep if is_lenient else shapes.falls(curves) & is_doubted[columns]
    if is_falling.mean() > 0.5:
        if item.source.amounts:
            return Counting(item.source.amounts)
        question = f"{_fall(item, curves, is_falling)} Are the values the drug remaining, or each sample's own?"
        raise AmbiguityError(question, "amounts", ("remaining", "per-sample", "cumulative"))
    if is_steep.any() and item.source.amounts != Counting.CUMULATIVE:
        question = f"{_fall(item, curves, is_steep)} The others rise."
        series = _series_alone_in(item, points, int(columns[is_steep][0]))
        if series:
            raise column_question(question, series.headers[-1], "remaining", "curve", "ignore")
        raise AmbiguityError(f"{question} Correct it, unless it is so.", "amounts", CHOICES["amounts"][:1])
    return None


def _fall(item: CurveBlock, curves: Curves, is_falling: Bools) -> str:
    points = curves.points
    number = int(np.argmax(is_falling))
    name = points.formulation[curves.first_points[number]]
    top = curves.highest(curves.release_pct)[number]
    last = curves.release_pct[curves.ends[number]]
    return f'{item.place}: "{name}" falls from {top:.3g} to {last:.3g}%, while cumulative release rises.'


def _series_alone_in(item: CurveBlock, points: Samples, column: int) -> Series | None:
    """The series in a column, if it is one curve with a header of its own."""
    series = next(series for series in item.series if series.column == column)
    is_alone = len(item.series) > 1 and len(set(points.formulation[points.column == column])) == 1
    return series if is_alone and series.headers else None


def no_fractions_as_percent(item: CurveBlock, curves: Curves, is_doubted: Bools, is_lenient: bool) -> None:
    """Percentages are not fractions: neither all of them, nor some curves, nor some points of one."""
    points = curves.points
    is_doubted_point = is_doubted[points.column[curves.order]]
    if not is_doubted_point.any():
        return
    last_days = curves.time_days[curves.ends]
    is_suspect = shapes.looks_like_fractions(curves) & is_doubted_point[curves.starts]
    if is_lenient:
        is_suspect &= (last_days >= MIN_FINISHED_DAYS) & (curves.ends - curves.starts >= 3)
    highest = float(curves.release_pct.max())
    if highest <= FRACTION_CEILING:
        _all_small(item, highest, is_suspect, is_lenient)
        return
    is_suspect &= last_days >= np.median(last_days) / 2
    if is_suspect.any() and highest > 2 * shapes.STARTED_PCT:
        last_point = curves.order[curves.ends[is_suspect][0]]
        raise _mixed_question(item, points, last_point, is_whole_curve=True)
    odd_points = curves.order[shapes.switches_unit(curves, is_lenient) & is_doubted_point]
    if len(odd_points):
        raise _mixed_question(item, points, odd_points[0], is_whole_curve=False)


def _all_small(item: CurveBlock, highest: float, is_suspect: Bools, is_lenient: bool) -> None:
    """Under any other header this has been asked already."""
    if item.first.header != OWN_RELEASE_HEADER or highest <= 0:
        return
    reach = f'{item.place}: "{OWN_RELEASE_HEADER}" reach only {highest:.3g}'
    is_finished = is_suspect.any() if is_lenient else highest >= shapes.FINISHED_FRACTIONS[0]
    if is_finished:
        raise AmbiguityError(f"{reach}: fractions, or small percentages?", "release_unit", ("percent", "fraction"))
    item.remarks.assumptions.append(f"{reach}, and are read as percent, not as fractions.")


def _mixed_question(item: CurveBlock, points: Samples, position: int, is_whole_curve: bool) -> AmbiguityError:
    part = "its whole curve" if is_whole_curve else "part of its curve"
    cell = item.block.grid.where(points.row[position], points.column[position])
    found = f'{cell}: "{points.formulation[position]}" has {points.value[position]:.3g}'
    question = f"{found}, and {part} looks like fractions among percentages."
    series = _series_alone_in(item, points, int(points.column[position]))
    if series and is_whole_curve:
        return column_question(question, series.headers[-1], "curve (fraction)", "curve (%)")
    return AmbiguityError(f"{question} Give them all in one unit, unless they are.", "release_unit", ("percent",))


def note_falling_sums(item: CurveBlock, curves: Curves, is_summed: Bools) -> None:
    """Release that is worked out from concentrations falls where the medium was changed more than is said."""
    points = curves.points
    firsts = curves.first_points
    is_falling = shapes.falls(curves) & is_summed[points.column[firsts]]
    if is_falling.any():
        names = listed(list(dict.fromkeys(points.formulation[firsts[is_falling]])))
        advice = "Check what happens to the medium after a sample."
        item.assume(f"the release worked out for {names} falls. {advice}")
