"""Choosing, among a block's columns of numbers, those that hold release, each with its replicate and its SD."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from depotlab.tables.blocks.block import Block
from depotlab.tables.headers.cues import Cue
from depotlab.tables.headers.glossary import RELEASE_MEANINGS
from depotlab.tables.release.workings import with_workings_marked
from depotlab.tables.samples.marks import Marks
from depotlab.tables.samples.series import SUB_HEADER, Series, Tier


def release_series(block: Block, numeric: list[Series], marks: Marks, is_long: bool) -> list[Series]:
    """`is_long` says that a column names each row's batch."""
    numeric = _with_numbered_replicates(block, with_workings_marked(block, numeric), is_long)
    said = [item for item in numeric if item.meaning in RELEASE_MEANINGS]
    rest = [item for item in numeric if item.meaning not in RELEASE_MEANINGS]
    # To name one batch's column says nothing of the others. To name the column of release does.
    is_settled = any(item.meaning == "release" or is_long for item in said)
    chosen = said if is_settled else [*said, *_surest(rest, is_long)]
    chosen.sort(key=lambda item: item.column)
    concentrations = [item.column for item in chosen if item.tier == Tier.CONCENTRATION]
    diluted = {twin for column in concentrations for twin in marks.diluted_twins(column)}
    return _with_deviations([item for item in chosen if item.column not in diluted], numeric)


def _with_numbered_replicates(block: Block, numeric: list[Series], is_long: bool) -> list[Series]:
    """Numbered columns, such as R1 or F1-1, are replicates if their mean follows them or the rows name the batch."""
    renamed: dict[int, Series] = {}
    run: list[Series] = []
    for item in numeric:
        if Cue.MEAN not in item.cues:
            run.append(item)
            continue
        replicates = _as_replicates(run, item.name)
        if replicates and (is_long or _is_mean_of(block, item, replicates)):
            renamed |= {replicate.column: replicate for replicate in replicates}
        run = []
    if is_long:
        renamed |= {replicate.column: replicate for replicate in _as_replicates(run, "")}
    return [renamed.get(item.column, item) for item in numeric]


def _as_replicates(run: list[Series], batch: str) -> list[Series]:
    """Those whose names are a batch's with a number after it, if there are several."""
    replicates = []
    for item in run:
        tag = item.name.removeprefix(batch).strip(" -_./")
        if item.name.startswith(batch) and SUB_HEADER.fullmatch(tag):
            replicates.append(replace(item, name=batch, replicate=tag))
    return replicates if len(replicates) > 1 else []


def _is_mean_of(block: Block, mean: Series, parts: list[Series]) -> bool:
    values = block.grid.value[block.sampled_rows]
    stated = values[:, mean.column]
    worked_out = values[:, [part.column for part in parts]].mean(axis=1)
    rounding = 0.5 + 0.01 * np.abs(stated)
    return not (np.abs(worked_out - stated) > rounding).any()


def _surest(numeric: list[Series], is_long: bool) -> list[Series]:
    tiers = sorted({item.tier for item in numeric if item.tier})
    if not tiers:
        return []
    best = [item for item in numeric if item.tier == tiers[0]]
    unlabelled = [item for item in numeric if item.tier == Tier.UNLABELLED]
    named_release = [item for item in best if Cue.RELEASE in item.cues]
    lower_tiers = [tier for tier in tiers[1:] if tier <= Tier.UNLABELLED]
    if named_release:
        best = named_release
    elif lower_tiers == [Tier.UNLABELLED] and not is_long:
        # One column's unit stands for its neighbours', as in "A (%), B, C".
        best += [replace(item, unit=best[0].unit) for item in unlabelled]
    elif len(tiers) > 2 and len(best) > 1:
        best = _named_by_group(best, unlabelled)
    return without_means(_totals_first(best))


def _named_by_group(best: list[Series], unlabelled: list[Series]) -> list[Series]:
    """Where each vessel has its own run of working columns, the one that opens the run names it."""
    named = {}
    for item in best:
        before = [other for other in unlabelled if other.column < item.column]
        if before:
            named[before[-1].column] = replace(item, name=before[-1].name.split(" / ")[0])
    return list(named.values()) if len(named) == len(best) else best


def _totals_first(series: list[Series]) -> list[Series]:
    """Of a batch's "Release" and "Cumulative release", the second counts."""
    totalled = {item.name for item in series if "cum" in item.header.casefold()}
    return [item for item in series if item.name not in totalled or "cum" in item.header.casefold()]


def without_means(series: list[Series]) -> list[Series]:
    """A mean is left out where its replicates are given. One with no name is that of all the others."""
    singles = [item for item in series if Cue.MEAN not in item.cues]
    covered = {item.name for item in singles}
    if len(singles) > 1:
        covered.add("")
    return [item for item in series if Cue.MEAN not in item.cues or item.name not in covered]


def _with_deviations(series: list[Series], numeric: list[Series]) -> list[Series]:
    """An SD belongs to the column just before it, or else to the one of its name."""
    by_name = {item.name: item for item in reversed(numeric) if _is_sd(item)}
    following = {left.column: right for left, right in pairwise(numeric) if _is_sd(right)}
    name_counts = Counter(item.name for item in series)
    paired = []
    for item in series:
        sd = following.get(item.column)
        if sd is None or not (f"{item.name} ".startswith(f"{sd.name} ") or not sd.name or sd.meaning):
            sd = by_name.get(item.name) if name_counts[item.name] == 1 else None
        paired.append(replace(item, sd_column=sd.column) if sd and not item.replicate else item)
    return paired


def _is_sd(series: Series) -> bool:
    return Cue.SD in series.cues and Cue.NOT_RELEASE not in series.cues
