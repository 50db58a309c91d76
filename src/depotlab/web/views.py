"""A result as a page shows it, or as a download."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field

from depotlab.core.result import Result, cell_text, plain
from depotlab.experiment import Experiment
from depotlab.experiment.writing import sheets_of
from depotlab.report import render
from depotlab.report.record import record_of
from depotlab.report.words import in_words, with_round_days, worded
from depotlab.web.charts import Chart, charts_of
from depotlab.web.headlines import Headline, headlines_of
from depotlab.web.results import Kept, Results

SHOWN_ROWS = 100
MEDIA_TYPES = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
    "png": "image/png",
    "svg": "image/svg+xml",
    "html": "text/html",
    "zip": "application/zip",
    "toml": "application/toml",
}
Format = Annotated[
    Literal["view", "json", "xlsx", "csv", "png", "svg", "html"],
    Query(alias="as", description="A view for a page, the command line's JSON, or the file that --out writes."),
]
Cell = str | float | None
Name = Annotated[str, Field(min_length=1, max_length=200)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Asked(BaseModel):
    """A request's body. An unknown key is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class Table(BaseModel):
    """The first of a table's `total` rows, as text. `more` says how many are not among them."""

    caption: str
    columns: list[str]
    rows: list[list[str]]
    total: int
    more: str


class View(BaseModel):
    """A result's summary, with Plotly charts. All text but the charts' is plain."""

    result: str | None
    """Its key under /api/results, which gives this very result as a file."""
    title: str
    lead: str
    headlines: list[Headline]
    tables: list[Table]
    notes: list[str]
    charts: list[Chart]
    has_figure: bool
    extra: dict[str, Any]


def shown(
    results: Results | None,
    result: Result,
    form: str,
    inputs: Mapping[str, object],
    extra: Mapping[str, Any] | None = None,
    remarks: Sequence[str] = (),
) -> Any:
    """The reply for one result, which is kept in `results` if it is shown as a view.

    `inputs` say how it was made, for its reports, and `remarks` are the reader's.
    """
    kept = Kept(result, inputs)
    if form != "view":
        return file_of(kept, form)
    return view_of(result, results.keep(kept) if results else None, extra, remarks)


def file_of(kept: Kept, form: str) -> Response:
    """The command line's JSON, or the file that --out writes."""
    if form == "json":
        return Response(json.dumps(kept.result.to_dict()), media_type="application/json")
    content = render(kept.result, f".{form}", record_of(recorded(kept.inputs)))
    return download(content, kept.result.summary().title, form)


def recorded(inputs: Mapping[str, object]) -> dict[str, object]:
    """A job's inputs, with the recipes and the curves in place of an experiment."""
    record: dict[str, object] = {}
    for label, value in inputs.items():
        if isinstance(value, Experiment):
            sheets = sheets_of(value)
            record |= {"Formulations": sheets.get("Recipes"), "Measured": sheets.get("Release")}
        else:
            record[label] = value
    return record


def view_of(
    result: Result, key: str | None, extra: Mapping[str, Any] | None = None, remarks: Sequence[str] = ()
) -> View:
    """For a page."""
    summary = worded(result.summary())
    charts = list(charts_of(result))
    return View(
        result=key,
        title=summary.title,
        lead=summary.lead,
        headlines=list(headlines_of(result)),
        tables=[table_view(caption, table, SHOWN_ROWS) for caption, table in summary.tables.items()],
        notes=[*summary.notes, *map(in_words, remarks)],
        charts=charts,
        has_figure=bool(charts),
        extra=plain(extra or {}),
    )


def table_view(caption: str, table: pd.DataFrame, row_count: int) -> Table:
    """The first rows of one of a summary's tables."""
    rows = [[with_round_days(cell_text(cell)) for cell in row] for row in table.head(row_count).to_numpy(object)]
    more = f"These are the first {len(rows):,} of {len(table):,} rows." if len(rows) < len(table) else ""
    return Table(caption=caption, columns=[str(name) for name in table.columns], rows=rows, total=len(table), more=more)


def download(content: bytes, title: str, suffix: str) -> Response:
    """A file whose name has only plain letters, whatever the title holds."""
    name = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:50] or "depotlab"
    return Response(
        content,
        headers={"Content-Disposition": f'attachment; filename="{name}.{suffix}"'},
        media_type=MEDIA_TYPES[suffix],
    )
