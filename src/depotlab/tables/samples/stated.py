"""The conditions that words state: in a sheet's name, in the text around a table, or in a column's header."""

import re
from dataclasses import dataclass

import numpy as np

from depotlab.core.arrays import Bools
from depotlab.core.formulations import CONDITIONS
from depotlab.core.result import listed
from depotlab.tables.blocks.margins import Caption
from depotlab.tables.grid.grid import Grid
from depotlab.tables.headers.conditions import Conditions, clauses_of, conditions_in, is_of_making, is_of_the_test
from depotlab.tables.samples.conditions import quantity_of
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.labels import Label
from depotlab.tables.samples.samples import Samples


@dataclass(frozen=True)
class _Clause:
    """Part of a caption that states a temperature or a pH. With no `batches`, it is about them all."""

    text: str
    conditions: Conditions
    is_of_the_test: bool
    batches: list[str]


def with_stated_conditions(item: CurveBlock, samples: Samples) -> Samples:
    """The nearer a statement is to the values, the more it counts."""
    grid = item.block.grid
    in_sheet_name = _in_name(grid.sheet) if grid.is_worksheet else {}
    shared = _clauses_in(item.margins.shared, grid.upright, samples)
    own = _clauses_in(item.margins.own, grid.upright, samples)
    of_the_test = [clause for clause in (*shared, *own) if clause.is_of_the_test]
    # A header that the user has explained is only a name.
    in_headers = {
        series: stated for series in item.series if not series.meaning and (stated := _in_name(series.header))
    }

    samples = _under(
        samples, in_sheet_name | _agreed_for_all(shared) | _agreed_for_all(own), np.ones(len(samples), bool)
    )
    for clause in of_the_test:
        if clause.batches:
            samples = _under(samples, clause.conditions, np.isin(samples.formulation, clause.batches))
    for series, stated in in_headers.items():
        samples = _under(samples, stated, samples.column == series.column)
    if item.first.analyte:
        analytes = {series.column: series.analyte for series in item.series}
        samples = samples.under("analyte", np.array([analytes[column] for column in samples.column.tolist()], object))

    taken = [grid.sheet] if in_sheet_name else []
    taken += [clause.text for clause in of_the_test] + [series.header for series in in_headers]
    passed_over = [clause.text for clause in (*shared, *own) if not clause.is_of_the_test]
    for texts, verb in ((taken, "taken"), (passed_over, "not taken")):
        if texts:
            quoted = listed([f'"{text}"' for text in dict.fromkeys(texts)])
            item.assume(f"the test's conditions are {verb} from {quoted}.")
    return samples


def _under(samples: Samples, conditions: Conditions, is_meant: Bools) -> Samples:
    for key, value in conditions.items():
        samples = samples.under(key, np.where(is_meant, value, samples.conditions.get(key, np.nan)))
    return samples


def _in_name(text: str) -> Conditions:
    conditions = conditions_in(text)
    return {} if conditions and is_of_making(text) else conditions


def _clauses_in(captions: tuple[Caption, ...], sheet: Grid, samples: Samples) -> list[_Clause]:
    return [
        _Clause(text, conditions, is_of_the_test(text), _batches_named(text, samples))
        for caption in captions
        for text, conditions in _conditions_by_clause(sheet, caption).items()
        if conditions
    ]


def _conditions_by_clause(sheet: Grid, caption: Caption) -> dict[str, Conditions]:
    title = sheet.text(caption.row, caption.column)
    header = sheet.glossary.header(title)
    beside = (caption.row, caption.column + 1)
    if (
        header.column not in CONDITIONS
        or beside[1] == sheet.width
        or not sheet.is_number(*beside)
        or sheet.is_moment(*beside)
    ):
        return {clause: conditions_in(clause) for clause in clauses_of(caption.text)}
    value = quantity_of(Label(sheet, np.array([caption.row]), beside[1], title, header))[0]
    return {f"{title} {sheet.text(*beside)}": {header.column: value} if value > 0 else {}}


def _agreed_for_all(clauses: list[_Clause]) -> Conditions:
    """Each condition on which the clauses that name no batch agree."""
    general = [clause.conditions for clause in clauses if clause.is_of_the_test and not clause.batches]
    stated = {key: {conditions[key] for conditions in general if key in conditions} for key in CONDITIONS}
    return {key: values.pop() for key, values in stated.items() if len(values) == 1}


def _batches_named(clause: str, samples: Samples) -> list[str]:
    """Those that a clause is about: by their names, or by a star after them."""
    names = set(samples.formulation.tolist())
    starred = [name for name in names if "*" in name] if clause.startswith("*") else []
    present = [name for name in names if name in clause]
    return starred or [name for name in present if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", clause)]
