"""From the sheets of a file to one release table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from depotlab.core.errors import InputError
from depotlab.tables.grid.grid import Grid
from depotlab.tables.grid.sheets import candidate_sheets
from depotlab.tables.release.block_reading import release_in_block
from depotlab.tables.release.choosing import release_blocks
from depotlab.tables.release.scales import OWN_RELEASE_HEADER
from depotlab.tables.remarks import Remarks
from depotlab.tables.samples.finding import CurveBlock
from depotlab.tables.samples.samples import Samples
from depotlab.tables.samples.table import homes_of, tidy_table
from depotlab.tables.source import AmbiguityError, Source, column_question

# The published PLGA workbook states its units only in its paper.
PUBLISHED_HEADERS = {"Formulation Index", "Drug SMILES", "Solubility Enhancer Concentration", "Time", "Release", "DOI"}
_BAND_HEADERS = {"lower_pct", "upper_pct"}


@dataclass(frozen=True, eq=False)
class ReleaseTable:
    """A tidy release table, and where it came from."""

    points: pd.DataFrame
    """`formulation` names the batch. The columns that are not of a sample are conditions."""
    sheets: frozenset[str]
    is_prediction: bool
    """Whether it has the band of one of the product's own predictions."""
    headers: Mapping[str, str]
    """The user's own, for the columns of `points` that had one."""

    @property
    def names_header(self) -> str:
        """The header of the column that named the batches, if one did."""
        return self.headers.get("formulation", "")


def release_of(sheets: list[Grid], source: Source, remarks: Remarks, are_running: bool = False) -> ReleaseTable:
    """`are_running` says that the batches may have only just begun, so that small values are to be expected."""
    found = release_blocks(candidate_sheets(sheets, source), source, remarks)
    homes = homes_of(found)
    parts = []
    headers: dict[str, str] = {}
    for item, home in zip(found, homes, strict=True):
        own_source = replace(source, time_unit="d", release_unit="fraction") if _is_published(item) else source
        read = release_in_block(item, home, own_source, remarks, are_running)
        parts.append(_frame(read.samples))
        headers = read.headers | headers
    points = tidy_table(parts, homes, headers, source, remarks)
    if points.empty:
        raise InputError(f"{source.label} has no values of release.")
    return ReleaseTable(
        points=points,
        sheets=frozenset(item.block.grid.sheet for item in found),
        is_prediction=any(map(_is_prediction, found)),
        headers={key: header for key, header in headers.items() if key in points and header},
    )


def prediction_question(label: str) -> AmbiguityError:
    """For a prediction that is given where measurements are wanted."""
    question = f"{label} is a prediction, to judge by its band. Give measurements, unless these are."
    return column_question(question, OWN_RELEASE_HEADER, "release")


def _is_prediction(item: CurveBlock) -> bool:
    has_band = {series.header for series in item.layout.unread} >= _BAND_HEADERS
    return has_band and item.first.header == OWN_RELEASE_HEADER and not item.first.meaning


def _is_published(item: CurveBlock) -> bool:
    columns = [*item.block.time_columns, *item.block.columns[: 10 * len(PUBLISHED_HEADERS)]]
    return {item.block.header_text(column) for column in columns} >= PUBLISHED_HEADERS


def _frame(samples: Samples) -> pd.DataFrame:
    columns = {"formulation": samples.formulation, "time_days": samples.time_days, "release_pct": samples.value}
    return pd.DataFrame({**columns, "replicate": samples.replicate, "sd_pct": samples.sd, **samples.conditions})
