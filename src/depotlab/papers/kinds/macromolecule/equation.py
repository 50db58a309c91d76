"""Release as one formula in the inputs and time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from depotlab.core.arrays import Floats
from depotlab.core.errors import InputError
from depotlab.core.files import PathLike
from depotlab.core.learning.encoding import Encoder, NumberInput
from depotlab.core.model_file import Arrays
from depotlab.core.result import Result, Summary
from depotlab.model.kinds import model_from
from depotlab.papers.kinds.banded import BandedModel
from depotlab.papers.learners.formula import Formula


def raw_inputs(encoder: Encoder, recipes: pd.DataFrame, days: Floats) -> Floats:
    """Inputs in their own units, then time. A gap stands at the median, and a text's values are 0 or 1 each."""
    table = recipes.reindex(columns=encoder.names)
    columns = []
    for item in encoder.inputs:
        if isinstance(item, NumberInput):
            columns.append(np.nan_to_num(item.numbers(table[item.name]), nan=item.deciles[5]))
        else:
            columns.append(np.nan_to_num(item.encode(table[item.name])) + item.shares)
    return np.column_stack([*columns, days])


@dataclass(frozen=True, eq=False, repr=False)
class Equation(Result):
    """A `Regression` for `BandedModel`, and the report of its search."""

    encoder: Encoder
    front: Sequence[Mapping[str, Any]]
    """The best formula of each size: formula, size, rmse_pct, falls, pole, chosen."""
    notes: Sequence[str]

    @classmethod
    def from_front(cls, encoder: Encoder, front: pd.DataFrame, notes: Sequence[str]) -> "Equation":
        """From a search's table, with a row for each formula."""
        rows = [{str(name): value for name, value in row.items()} for row in front.to_dict("records")]
        return cls(encoder, rows, notes)

    @classmethod
    def load(cls, settings: Mapping[str, Any], arrays: Arrays) -> "Equation":
        """The reverse of `to_settings`."""
        equation = cls(Encoder.from_settings(settings["encoder"]), settings["front"], settings["screening"])
        # A formula that is none, or names an input that the model lacks, fails here as damage.
        equation.to_frame()
        return equation

    @property
    def chosen(self) -> Mapping[str, Any]:
        """The chosen row of the front."""
        (row,) = (row for row in self.front if row["chosen"])
        return row

    @cached_property
    def formula(self) -> Formula:
        """The chosen one."""
        return Formula.parse(self.chosen["formula"])

    @property
    def names(self) -> list[str]:
        """What X1, X2 and so on stand for."""
        names = []
        for item in self.encoder.inputs:
            if isinstance(item, NumberInput):
                names.append(item.name)
            else:
                names += [f"[{item.name} is {level}]" for level in item.levels]
        return [*names, "time_days"]

    def release_pct(self, recipes: pd.DataFrame, times_days: Floats) -> Floats:
        """(recipe, time). Where the formula is not defined, nothing is released."""
        rows = recipes.iloc[np.arange(len(recipes)).repeat(len(times_days))]
        values = self.formula(raw_inputs(self.encoder, rows, np.tile(times_days, len(recipes))))
        return np.nan_to_num(values).reshape(len(recipes), len(times_days))

    def to_settings(self) -> Mapping[str, Any]:
        """For a model file's manifest."""
        notes = [f"release_pct = {self.formula.text(self.names)}", *self.summary().notes]
        return {"encoder": self.encoder.to_settings(), "front": self.front, "screening": self.notes, "notes": notes}

    def to_arrays(self) -> Arrays:
        """A formula needs none."""
        return {}

    def to_frame(self) -> pd.DataFrame:
        """The front, in the inputs' names."""
        return pd.DataFrame({**row, "formula": Formula.parse(row["formula"]).text(self.names)} for row in self.front)

    def facts(self) -> Mapping[str, Any]:
        """The chosen formula as `text`, `latex` and `excel`, and which input each of `excel_cells` holds."""
        used = sorted(set(map(int, self.formula.found("input"))))
        cells = [f"B{used.index(at) + 1}" if at in used else "" for at in range(len(self.names))]
        return {
            "text": self.formula.text(self.names),
            "latex": self.formula.text(self.names, "latex"),
            "excel": "=" + self.formula.text(cells, "excel"),
            "excel_cells": {cells[at]: self.names[at] for at in used},
        }

    def summary(self) -> Summary:
        forms = self.facts()
        flaws = [text for key, text in (("falls", "falls with time"), ("pole", "has a pole")) if self.chosen[key]]
        soundness = f"Inside the data's range the formula {' and '.join(flaws) or 'neither falls nor has a pole'}."
        tables = {
            "Written out": pd.DataFrame({"Form": ["LaTeX", "Excel"], "Formula": [forms["latex"], forms["excel"]]}),
            "Cells for the Excel formula": pd.DataFrame(list(forms["excel_cells"].items()), columns=["Cell", "Input"]),
            "Training error against size": self.to_frame()[["size", "rmse_pct", "falls", "pole", "chosen", "formula"]],
        }
        notes = [soundness, "`predict` also keeps it rising and within 0 to 100%.", *self.notes]
        return Summary("Release formula", f"release_pct = {forms['text']}", tables, notes)


def formula_of(model: BandedModel | PathLike) -> Equation:
    """Get the release formula out of a model of kind `symbolic` or `stepwise`.

    Args:
        model: The trained model, or the path of its file.

    Returns:
        The formula, which gives release in percent from the inputs and `time_days`. Its `facts()` write it as `text`,
        `latex` and `excel`, and `to_frame()` lists the search's formulas by size and error.

    Example:
        >>> import depotlab
        >>> model = depotlab.train(
        ...     "examples/simulated_lab_formulations.csv",
        ...     "examples/simulated_lab_release.csv",
        ...     kind="stepwise",
        ...     settings={"terms": 1},
        ... )
        >>> forms = depotlab.formula_of(model).facts()
        >>> forms["excel"][:16]
        '=100 / (1 + EXP('
        >>> forms["excel_cells"]
        {'B1': 'polymer_mw_kda', 'B2': 'time_days'}
    """
    chosen = model_from(model)
    if not isinstance(chosen, BandedModel) or not isinstance(chosen.regression, Equation):
        raise InputError(f'A model of kind "{chosen.kind}" has no formula. Train one with --kind symbolic or stepwise.')
    return chosen.regression
