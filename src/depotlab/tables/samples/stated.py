"""The conditions that words state: in a sheet's name, in the text around a table, or in a column's header."""

import re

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


def with_stated_conditions(item: CurveBlock, samples: Samples) -> Samples:
    """The nearer a statement is to the values, the more it counts, and one about a batch more than one about all."""
    grid = item.block.grid
    shared = _clauses_in(item.margins.shared, grid.upright)
    own = _clauses_in(item.margins.own, grid.upright)
    clauses = shared | own
    batches = {clause: _batches_named(clause, samples) for clause in clauses if is_of_the_test(clause)}
    for_all = _in_name(grid.sheet) if grid.is_worksheet else {}
    taken = [grid.sheet, *batches] if for_all else list(batches)
    for nearer in (shared, own):
        for_all |= _agreed([nearer[clause] for clause, names in batches.items() if clause in nearer and not names])
    samples = _under(samples, for_all, np.ones(len(samples), bool))
    for clause, names in batches.items():
        if names:
            samples = _under(samples, clauses[clause], np.isin(samples.formulation, names))
    for series in item.series:
        # A header that the user has explained is only a name.
        if not series.meaning and (stated := _in_name(series.header)):
            samples = _under(samples, stated, samples.column == series.column)
            taken.append(series.header)
    if item.first.analyte:
        analytes = {series.column: series.analyte for series in item.series}
        samples = samples.under("analyte", np.array([analytes[column] for column in samples.column.tolist()], object))

    passed_over = [clause for clause in clauses if clause not in batches]
    for texts, verb in ((taken, "taken"), (passed_over, "not taken")):
        if texts:
            quoted = listed([f'"{text}"' for text in dict.fromkeys(texts)])
            item.assume(f"the test's conditions are {verb} from {quoted}.")
    return samples


def _under(samples: Samples, conditions: Conditions, is_meant: Bools) -> Samples:
    for key, value in conditions.items():
        samples = samples.under(key, np.where(is_meant, value, samples.conditions.get(key, np.nan)))
    return samples


def _agreed(statements: list[Conditions]) -> Conditions:
    """Each condition on which they all agree."""
    stated = {key: {conditions[key] for conditions in statements if key in conditions} for key in CONDITIONS}
    return {key: values.pop() for key, values in stated.items() if len(values) == 1}


def _in_name(text: str) -> Conditions:
    conditions = conditions_in(text)
    return {} if conditions and is_of_making(text) else conditions


def _clauses_in(captions: tuple[Caption, ...], sheet: Grid) -> dict[str, Conditions]:
    """The parts of the captions that state a temperature or a pH, in words or by a number in the next cell."""
    clauses: dict[str, Conditions] = {}
    for caption in captions:
        title = sheet.text(caption.row, caption.column)
        header = sheet.glossary.header(title)
        beside = (caption.row, caption.column + 1)
        has_number = beside[1] < sheet.width and sheet.is_number(*beside) and not sheet.is_moment(*beside)
        if header.column in CONDITIONS and has_number:
            value = quantity_of(Label(sheet, np.array([caption.row]), beside[1], title, header))[0]
            clauses[f"{title} {sheet.text(*beside)}"] = {header.column: value} if value > 0 else {}
        else:
            clauses |= {clause: conditions_in(clause) for clause in clauses_of(caption.text)}
    return {clause: conditions for clause, conditions in clauses.items() if conditions}


def _batches_named(clause: str, samples: Samples) -> list[str]:
    """Those that a clause is about: by their names, or by a star after them."""
    names = set(samples.formulation.tolist())
    starred = [name for name in names if "*" in name] if clause.startswith("*") else []
    present = [name for name in names if name in clause]
    return starred or [name for name in present if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", clause)]
