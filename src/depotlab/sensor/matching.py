"""Which rows of a table belong to which spectra, by the names of runs, samples or files."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import pandas as pd

from depotlab.sensor.columns import RUN_COLUMNS, column_named, header_key, holds_labels, labels_of


@dataclass(frozen=True)
class Match:
    """A label for each spectrum and for each row of the table. Those with one label belong together."""

    columns: list[str]
    """The table's columns that the labels come from."""
    spectra: list[str]
    rows: list[str]
    is_shared: bool
    """Whether the spectra have those columns too. If not, their files' names start with the labels."""

    @property
    def matched_spectra(self) -> int:
        """How many spectra have a row."""
        known = {*self.rows} - {""}
        return sum(label in known for label in self.spectra)

    @property
    def matched_labels(self) -> int:
        """How many runs or samples are on both sides."""
        return len({*self.spectra} & {*self.rows} - {""})


def match_by_name(about: pd.DataFrame, table: pd.DataFrame, group: str | None) -> Match | None:
    """By a column that is headed as a run's, or else by the one whose values match best; None if there is none."""
    named = headed_as_names(table, group)
    matches = [match for key in named if (match := _by_column(about, table, key))]
    best = next((match for match in matches if match.matched_labels), None)
    if best:
        return best
    others = [key for key in table.columns if key not in named and holds_labels(table[key])]
    found = [match for key in others if (match := _by_column(about, table, key)) and match.matched_labels]
    if found:
        # A column that both have is surer than the start of a file's name.
        return max(found, key=lambda match: (match.is_shared, match.matched_labels))
    return matches[0] if matches else None


def headed_as_names(table: pd.DataFrame, group: str | None) -> list[str]:
    """The columns whose header says that they name a file, a run or a sample."""
    found = (column_named(table, name) for name in ("file", group, *RUN_COLUMNS, "sample"))
    return list(dict.fromkeys(name for name in found if name))


def _by_column(about: pd.DataFrame, table: pd.DataFrame, key: str) -> Match | None:
    own = column_named(about, key)
    files = column_named(about, "file")
    if own and own != files:
        return Match([key], labels_of(about[own]), labels_of(table[key]), is_shared=True)
    if files:
        rows = labels_of(table[key])
        names = set(rows)
        return Match([key], [_name_for(file, names) for file in labels_of(about[files])], rows, is_shared=False)
    return None


def _name_for(file: str, names: Collection[str]) -> str:
    """The longest name that is the file's own, or its start up to a separator: run3_017.spc is of run3."""
    texts = file, PurePosixPath(file).name
    starts = [text[: cut.start()] for text in texts for cut in re.finditer(r"[\W_]|$", text)]
    return max((start for start in starts if start in names), key=len, default="")


def refined(about: pd.DataFrame, table: pd.DataFrame, match: Match) -> Match:
    """With each further shared column that tells a run's samples apart, as long as no spectrum loses its row."""
    for key in table.columns.drop(match.columns):
        own = column_named(about, key)
        # The second spectrum of a sample has nothing to do with its second test.
        if not own or header_key(key).startswith("rep") or not holds_labels(table[key]):
            continue
        finer = replace(
            match,
            columns=[*match.columns, key],
            spectra=_paired(match.spectra, labels_of(about[own])),
            rows=_paired(match.rows, labels_of(table[key])),
        )
        if finer.matched_labels > match.matched_labels and finer.matched_spectra == match.matched_spectra:
            match = finer
    return match


def _paired(labels: list[str], others: list[str]) -> list[str]:
    return [f"{label}\n{other}" if label else "" for label, other in zip(labels, others, strict=True)]
