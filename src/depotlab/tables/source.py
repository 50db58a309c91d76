"""Where a table comes from, and what its reader must be told."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from math import isfinite
from pathlib import Path

import pandas as pd

from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.files import PathLike

SAMPLINGS = ("replaced", "not-replaced", "full-exchange")
CHOICES = {
    "sampling": SAMPLINGS,
    "amounts": ("cumulative", "per-sample", "remaining"),
    "repeats": ("replicates", "batches"),
    "decimal": ("point", "comma"),
    "date_order": ("day-first", "month-first"),
    "concentrations": ("medium", "plasma"),
    "first_day": ("0", "1"),
}
CHECKED_COLUMN = "checked_by"
CHECKED_MARK = "depotlab"
"""In every row of that column, it says of a written table that its questions have been answered."""
_SETTLED = "depotlab_settled"


class AmbiguityError(InputError):
    """The table can be read in more than one way.

    `option` is the field of `Source` that settles it, and `choices` are its values (none, where any number will do).
    `question` is the message without its command-line flag.
    """

    def __init__(self, question: str, option: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(question, option, choices)
        self.question = question
        self.option = option
        self.choices = choices

    def __str__(self) -> str:
        if self.option in ("columns", "conditions"):
            flags = " or ".join(f'--{self.option.removesuffix("s")} "{choice}"' for choice in self.choices)
            return f"{self.question} Settle it with {flags}."
        quoted = [f'"{choice}"' if " " in choice else choice for choice in self.choices]
        listed = f": {', '.join(quoted)}" if quoted else ""
        return f"{self.question} Settle it with --{self.option.replace('_', '-')}{listed}."


def column_question(question: str, header: str, *meanings: str) -> AmbiguityError:
    """A question that is answered by saying what a column is. Its choices read "header=meaning"."""
    return AmbiguityError(question, "columns", tuple(f"{header}={meaning}" for meaning in meanings))


@dataclass(frozen=True, eq=False)
class Source:
    """A table with its reading options. It stands wherever a table does.

    Args:
        data: A path, a DataFrame, or a file's bytes.
        name: What messages call it. With bytes, the file's name.
        sheet: A sheet's name or its position from 1; "all" joins every sheet that holds release.
        time_unit: For times that state no unit: s, min, h, d, wk or mo.
        release_unit: percent, fraction, an amount (ng, ug, mg) or a concentration (such as ug/mL).
        dose_mg: The mg of drug in each vessel at the start, for amounts and concentrations.
        start: When the study began, for clock times: a date and time, or "first" for each batch's first sample.
        vessel_ml: The mL of medium in each vessel, for concentrations.
        sample_ml: The mL of each sample, for concentrations.
        sampling: What follows a sample: the medium is replaced, not-replaced, or there is a full-exchange.
        amounts: Whether the values are cumulative, per-sample, or the drug remaining.
        decimal: The decimal mark, point or comma, where the numbers do not show it.
        date_order: day-first or month-first, where the dates do not show it.
        loading_pct: The drug loading in percent by weight, for amounts per mg of depot.
        repeats: Whether unlike curves under one name are replicates or batches.
        encoding: A text file's encoding, such as cp1251, where it is not found.
        columns: What columns are, by their headers: a meaning from docs/files.md, with any unit in brackets.
        conditions: Reads only the curves under these conditions, such as {"Analyte": "parent"}.
        concentrations: Whether concentrations whose header does not say are those of the release medium or of plasma.
        first_day: Whether the day of the start is day 0 or day 1, where a time is a day plus the hours into it.
        body_weight_kg: A subject's weight, for a dose per kg in a plasma table that gives none.

    Example:
        >>> import depotlab
        >>> import pandas as pd
        >>> table = pd.DataFrame({"Zeit": [12, 48], "A": [0.05, 0.2]})
        >>> source = depotlab.Source(table, columns={"Zeit": "time (h)"}, release_unit="fraction")
        >>> depotlab.read_release(source).to_numpy().tolist()
        [['A', 0.5, 5.0], ['A', 2.0, 20.0]]
    """

    data: PathLike | bytes | pd.DataFrame = field(repr=False)
    name: str | None = None
    sheet: str | None = None
    time_unit: str | None = None
    release_unit: str | None = None
    dose_mg: float | None = None
    start: str | datetime | None = None
    vessel_ml: float | None = None
    sample_ml: float | None = None
    sampling: str | None = None
    amounts: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    loading_pct: float | None = None
    repeats: str | None = None
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    conditions: Mapping[str, str | float] = field(default_factory=dict)
    concentrations: str | None = None
    first_day: str | int | None = None
    body_weight_kg: float | None = None

    def __post_init__(self) -> None:
        for option in ("dose_mg", "vessel_ml", "sample_ml", "loading_pct", "body_weight_kg"):
            number = getattr(self, option)
            if number is not None and not (isfinite(number) and number > 0):
                raise InputError(f"{option} is {number:g}, expected a number above 0.")
        for option, choices in CHOICES.items():
            choice = getattr(self, option)
            if choice is not None and str(choice) not in choices:
                raise unknown_choice(option, choice, choices)
        if not isinstance(self.columns, Mapping):
            raise InputError(f'columns is {self.columns!r}, expected a mapping such as {{"Zeit": "time (h)"}}.')
        if not isinstance(self.conditions, Mapping):
            raise InputError(f'conditions is {self.conditions!r}, expected a mapping such as {{"Analyte": "parent"}}.')

    @classmethod
    def pasted(cls, text: str) -> "Source":
        """Cells copied from a spreadsheet. Add options with `dataclasses.replace`."""
        return cls(text.encode(), "Pasted text")

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.name or ("The table" if isinstance(self.data, bytes | pd.DataFrame) else Path(self.data).name)

    @property
    def is_settled(self) -> bool:
        """Whether it is a table that the reader gave, or part of one, so that its questions have been answered."""
        return isinstance(self.data, pd.DataFrame) and bool(self.data.attrs.get(_SETTLED))


TableSource = pd.DataFrame | PathLike | Source


def as_source(source: TableSource) -> Source:
    """`source` with default options, unless it has its own."""
    return source if isinstance(source, Source) else Source(source)


def settled(table: pd.DataFrame) -> pd.DataFrame:
    """A table in the product's own columns, marked so that reading it again asks nothing twice."""
    marked = table.copy(deep=False)
    marked.attrs[_SETTLED] = True
    return marked
