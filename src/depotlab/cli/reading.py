"""The flags for reading tables, which every command that takes one shares.

@app.command()
@reads_tables
def fit(release: Release, reading: Reading, as_json: Json = False) -> None:
    fit_laws(reading.source(release))
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from depotlab.cli.flags import Command, Flags, flag_group
from depotlab.core.errors import InputError

if TYPE_CHECKING:
    from depotlab.tables import Source

_FLAGS: Flags = {
    "sheet": (str, 'The sheet to read, by name or position, or "all".'),
    "decimal": (str, "The decimal mark, where the numbers do not show it: point or comma."),
    "encoding": (str, "A text file's encoding, such as cp1251, where it is not found."),
    "column": (list[str], 'What a column is, as "HEADER=MEANING (UNIT)", such as "Zeit=time (h)". Repeat it.'),
    "condition": (list[str], 'Read only the curves under a condition, such as "Analyte=parent". Repeat it.'),
    "time_unit": (str, "The unit of times that state none: s, min, h, d, wk or mo."),
    "release_unit": (str, "percent, fraction, an amount (ug, mg) or a concentration (ug/mL, mg/mL)."),
    "start": (str, 'When the study began, for clock times: "2025-03-01 09:00", or "first".'),
    "first_day": (str, "Whether the day of the start is day 0 or 1, for a day plus its hours."),
    "date_order": (str, "day-first or month-first, where the dates do not show it."),
    "dose_mg": (float, "Drug in each vessel at the start, for amounts and concentrations."),
    "amounts": (str, "Whether the values are cumulative, per-sample, or the drug remaining."),
    "loading_pct": (float, "The drug loading, for amounts per mg of depot."),
    "repeats": (str, "Whether unlike curves under one name are replicates or batches."),
    "concentrations": (str, "Whether concentrations are those of the release medium or of plasma: medium or plasma."),
    "body_weight_kg": (float, "A subject's weight, for a dose per kg."),
    "vessel_ml": (float, "Medium in each vessel, for concentrations."),
    "sample_ml": (float, "Volume of each sample, for concentrations."),
    "sampling": (str, "The medium after a sample: replaced, not-replaced or full-exchange."),
}
_PAIRS = {
    "column": 'HEADER=MEANING, such as "Zeit=time (h)"',
    "condition": 'HEADER=VALUE, such as "Analyte=parent"',
}
_GENERAL = ("sheet", "decimal", "encoding")


@dataclass(frozen=True)
class Reading:
    """The reading flags that were given, by their names in `Source`."""

    options: Mapping[str, Any]

    @classmethod
    def of_flags(cls, given: Mapping[str, Any]) -> Reading:
        """Each --column becomes an item of `columns`, and each --condition one of `conditions`."""
        options = {name: value for name, value in given.items() if name not in _PAIRS}
        for flag, expected in _PAIRS.items():
            for text in given.get(flag, []):
                # A header may hold an equals sign, as in "F1 (n=3)".
                header, _, value = text.rpartition("=")
                if not header.strip() or not value.strip():
                    raise InputError(f'--{flag} is "{text}", expected {expected}.')
                options.setdefault(f"{flag}s", {})[header.strip()] = value.strip()
        return cls(options)

    @overload
    def source(self, path: Path) -> Source: ...
    @overload
    def source(self, path: None) -> None: ...
    def source(self, path: Path | None) -> Source | None:
        """A table to read with these flags. It serves for recipes and for release."""
        from depotlab.tables import Source

        return None if path is None else Source(path, **self.options)


current_reading: ContextVar[Reading] = ContextVar("current_reading")
"""The running command's flags, with which its report reads the same tables."""


def _reads(names: Iterable[str]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            token = current_reading.set(arguments["reading"])
            try:
                command(**arguments)
            finally:
                current_reading.reset(token)

        return flag_group("reading", "Reading tables", {name: _FLAGS[name] for name in names}, Reading.of_flags)(run)

    return decorate


reads_tables = _reads(_FLAGS)
reads_general_tables = _reads(_GENERAL)
"""For a command that takes no release."""
