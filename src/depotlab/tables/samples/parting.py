"""Labels that are not known conditions, and that tell a batch's samples apart. Nothing is pooled by accident."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from depotlab.core.arrays import Ints, Objects
from depotlab.core.columns import Role
from depotlab.core.conditions import SAMPLE_COLUMNS
from depotlab.core.errors import InputError
from depotlab.core.formulations import ALL_CONDITIONS
from depotlab.core.result import listed
from depotlab.tables.headers.cues import cues_in
from depotlab.tables.headers.glossary import spelling_of, without_role_mark
from depotlab.tables.headers.header import OWN_MARK
from depotlab.tables.headers.units import words_of
from depotlab.tables.samples.conditions import texts_in_one_spelling
from depotlab.tables.samples.finding import IN_ANY_TABLE, CurveBlock
from depotlab.tables.samples.labels import Label, has_word
from depotlab.tables.samples.samples import Samples, count_groups, groups_of, joined
from depotlab.tables.source import column_question

MIN_TIMES_OF_A_LEVEL = 1.5
"""On average, a value that labels curves stands beside this many times or more."""
_WHO_AND_WHEN = ("operator", "analyst", "technician", "initials", "by", "date")
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
_OF_A_TEST = re.compile(
    r"((release|dissolution|test|ivr|receptor|usp) )?(medium|media|apparatus)( type| name)?"
    r"|(release|dissolution|test|ivr) (buffer|method|conditions?)|(paddle|basket|shaker|shaking)( speed)?( rpm)?|pull"
)
# One batch is made in one way. Where these differ within it, they say how, for what or where it was tested.
_OF_A_BATCH_OR_A_TEST = ("method", "drug", "study")


class _Part(Enum):
    """What a label is to the samples."""

    CONDITION = auto()
    NAME = auto()
    REPLICATE = auto()


@dataclass(frozen=True, eq=False)
class _Spread:
    """How a label's values lie among the samples. An empty cell is a value too."""

    label: Label
    samples: Samples
    texts: Objects

    @classmethod
    def of(cls, label: Label, samples: Samples, is_exact: bool) -> "_Spread":
        by_cell = texts_in_one_spelling(label)
        spread = cls(label, samples, label.of(samples, by_cell, is_exact))
        if label.is_filled.all() or spread.parts_rows:
            return spread
        # A label is not carried down where that would hide the only difference between two rows.
        as_written = cls(label, samples, by_cell[label.cells_of(samples)])
        return as_written if as_written.parts_rows else spread

    @cached_property
    def levels(self) -> Ints:
        """A number for each value in each curve."""
        return groups_of(self.samples.curves, self.texts)

    @property
    def is_constant(self) -> bool:
        """Whether each curve has one value."""
        return bool(self.levels.max() == self.samples.curves.max())

    @property
    def has_gaps(self) -> bool:
        return not self.texts.astype(bool).all()

    @cached_property
    def parts_rows(self) -> bool:
        """Whether it differs between repeats of a sample, or changes just where a replicate's clock goes back."""
        if self.is_constant:
            return False
        samples = self.samples
        points = groups_of(samples.vessels, samples.time_days)
        changes = (np.diff(self.levels) != 0) & (np.diff(samples.vessels) == 0)
        restarts = changes.any() and (np.diff(samples.time_days)[changes] < 0).all()
        return bool(restarts or count_groups(points, self.levels) > points.max() + 1)

    @cached_property
    def replicates_per_level(self) -> float:
        """How many replicates share a value; 0 unless it differs between replicates and is constant in each."""
        vessels = self.samples.vessels
        if self.is_constant or count_groups(vessels, self.levels) > vessels.max() + 1:
            return 0.0
        is_varied = np.bincount(self.samples.curves[np.unique(self.levels, return_index=True)[1]]) > 1
        is_counted = is_varied[self.samples.curves]
        return count_groups(vessels[is_counted]) / count_groups(self.levels[is_counted])

    def labels_curves(self, least_share: float = 0.0) -> bool:
        """Whether its values each last for several times, and for `least_share` of a curve's, as no reading does."""
        is_stated = self.texts.astype(bool)
        days = self.samples.time_days
        times_of_a_curve = count_groups(self.samples.curves, days) / (self.samples.curves.max() + 1)
        least = max(min(MIN_TIMES_OF_A_LEVEL, times_of_a_curve), least_share * times_of_a_curve)
        levels = self.levels[is_stated]
        return len(levels) > 0 and count_groups(levels, days[is_stated]) >= least * count_groups(levels)


def named_by_labels(item: CurveBlock, samples: Samples, labels: list[Label]) -> tuple[Samples, list[Label]]:
    """Rows that have no batch names take them from the labels that tell their curves apart, the finest first."""
    unknown = [label for label in labels if not (label.header.role or _is_record(label))]
    unknown = [label for label in unknown if label.header.column not in ("replicate", *ALL_CONDITIONS)]
    naming: dict[Label, Objects] = {}
    for label in sorted(unknown, key=lambda label: (-len(set(label.texts)), label.is_numeric)):
        spread = _Spread.of(label, samples, is_exact=False)
        if (spread.parts_rows or spread.replicates_per_level > 1) and spread.labels_curves() and not spread.has_gaps:
            naming[label] = spread.texts
            names = np.full(len(samples), "", object)
            for each in sorted(naming, key=lambda each: each.column):
                names = joined(names, naming[each])
            samples = replace(samples, formulation=names)
    if naming:
        titles = listed([f'"{label.title}"' for label in naming])
        item.assume(f"the curves are told apart, and named, by {titles}.")
    return samples, list(naming)


def with_own_conditions(item: CurveBlock, samples: Samples, labels: list[Label]) -> tuple[Samples, dict[str, Label]]:
    """With the labels that were used, by their keys. The user's own word comes first, and then the coarsest label."""
    asked_for = set(map(spelling_of, item.source.conditions))
    said = [label for label in labels if label.header.role == Role.CONDITION or spelling_of(label.title) in asked_for]
    others = [label for label in labels if label not in said and label.header.role != Role.RECORD]
    if not item.is_tidy:
        others.sort(key=lambda label: (_is_record(label), len(set(label.texts))))
    used = {}
    for label in [*said, *others]:
        spread = _Spread.of(label, samples, item.is_tidy)
        part = _Part.CONDITION if label in said else _part_played(item, spread)
        if part is None:
            continue
        key = _key_of(label, samples)
        used[key] = label
        texts = np.where(spread.texts.astype(bool), spread.texts, "")
        if part == _Part.NAME:
            samples = replace(samples, formulation=joined(samples.formulation, texts))
        elif part == _Part.REPLICATE:
            samples = replace(samples, replicate=joined(samples.replicate, texts))
        else:
            values = label.of(samples, label.numbers, item.is_tidy) if label.is_numeric else spread.texts
            samples = samples.under(key, values)
    return samples, used


def _key_of(label: Label, samples: Samples) -> str:
    """Its header, which must not be one of the product's own."""
    key = without_role_mark(label.title)[0] or f"Column from {label.grid.address(label.rows[0], label.column)}"
    while key in (*SAMPLE_COLUMNS, *ALL_CONDITIONS, *samples.conditions):
        key += OWN_MARK
    return key


def _is_record(label: Label) -> bool:
    """Who, when, or a remark."""
    is_dated = label.grid.is_moment(label.rows[np.argmax(label.is_filled)], label.column)
    return is_dated or label.header.column == "notes" or has_word(label.title, _WHO_AND_WHEN + _NOTES)


def _part_played(item: CurveBlock, spread: _Spread) -> _Part | None:
    label = spread.label
    header = label.header
    is_record = _is_record(label)
    is_unknown = not (header.column or header.role or is_record)
    # Each vessel may have its own mass, while a medium is shared.
    groups_replicates = spread.replicates_per_level >= 2 if label.is_numeric else spread.replicates_per_level > 1
    tells_apart = spread.parts_rows or (groups_replicates and not is_record)
    if item.is_tidy and is_unknown and spread.labels_curves():
        is_of_replicates = spread.replicates_per_level > 0 and not label.is_numeric
        if tells_apart or spread.is_constant or is_of_replicates or item.is_settled:
            return _Part.CONDITION
    # Beside a recipe, a buffer may be an ingredient.
    words = words_of(header.name)
    is_of_a_test = _OF_A_TEST.fullmatch(words) or (words == "buffer" and not item.has_recipes)
    if is_unknown and is_of_a_test and spread.is_constant and spread.labels_curves():
        return _Part.CONDITION
    if not tells_apart:
        if spread.replicates_per_level and is_unknown:
            item.assume(f'replicates that differ in "{label.title}" are averaged.')
        return None
    if header.column == "replicate":
        return _Part.REPLICATE
    is_unknown |= header.column in _OF_A_BATCH_OR_A_TEST and not (header.role or header.meaning)
    is_of_a_batch = bool(header.role) or header.column == "formulation" or header.column not in IN_ANY_TABLE
    if not spread.labels_curves(least_share=0.5 if is_record else 0):
        if is_record or _is_per_sample(spread):
            return None
    elif is_of_a_batch and not is_unknown:
        return _Part.NAME
    elif item.is_settled or (is_unknown and not label.is_numeric and not spread.has_gaps):
        item.assume(f'"{label.title}" is read as a condition of the test.')
        return _Part.CONDITION
    raise _question(spread)


def _is_per_sample(spread: _Spread) -> bool:
    """Whether it is a sample's ID, or a known figure that was measured on most samples."""
    label = spread.label
    if spread.texts.astype(bool).mean() <= 0.5:
        return False
    is_known = label.header.column or label.header.role or label.header.unit or cues_in(label.header.name)
    is_new_on_every_row = not label.is_above and len(set(label.texts) - {""}) == len(label.texts)
    return bool(is_known) or (is_new_on_every_row and not (label.numbers % 1 > 0).any())


def _question(spread: _Spread) -> InputError:
    label = spread.label
    grid = label.grid
    if not label.title:
        row = label.rows[np.argmax(label.is_filled)]
        return grid.error(row, label.column, "the label", "a header for it, as it tells repeated samples apart.")
    examples = listed([text or "empty" for text in dict.fromkeys(spread.texts.tolist())], 3)
    question = (
        f'{grid.place}: samples of one batch and time differ in "{label.title}" ({examples}). Is it a condition of '
        "the test, which makes separate curves? Replicates, and rows that differ only in a record, are averaged."
    )
    return column_question(question, label.title, "condition", "replicate", "record")
