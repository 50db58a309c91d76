"""Uploads, and what the reader makes of them."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from depotlab import experiment, tables
from depotlab.projects.adding import Curves, clashes
from depotlab.projects.examples import example_tables
from depotlab.tables.release.table import prediction_question
from depotlab.tables.writing.template import template_bytes
from depotlab.web.bench import Bench
from depotlab.web.views import Asked, Format, Name, View, download, shown

router = APIRouter(prefix="/api")


class Uploaded(BaseModel):
    """The key by which other requests name an upload."""

    upload: str


class Reading(Asked):
    """An upload, with the reader's options by their names in `Source`."""

    upload: str
    sheet: str | None = None
    time_unit: str | None = None
    release_unit: str | None = None
    dose_mg: float | None = None
    start: str | None = None
    vessel_ml: float | None = None
    sample_ml: float | None = None
    sampling: str | None = None
    amounts: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    loading_pct: float | None = None
    repeats: str | None = None
    encoding: str | None = None
    concentrations: str | None = None
    first_day: str | int | None = None
    body_weight_kg: float | None = None
    conditions: dict[Name, Name | float] = Field(default_factory=dict)
    columns: dict[Name, Name] | None = None
    """If left out, the meanings that were saved with earlier files."""
    into: Curves = "release"
    """The project's table that its curves are for."""

    def headers(self, bench: Bench) -> tables.FileHeaders:
        """The upload's headers, with the meanings that are remembered for them."""
        source = replace(bench.upload(self.upload), encoding=self.encoding, sheet=self.sheet)
        return tables.headers_in(source, bench.store.column_meanings())

    def remembered(self, bench: Bench) -> dict[str, str]:
        """The saved meanings that apply to the upload. With none saved, it need not be opened."""
        return self.headers(bench).meanings if bench.store.column_meanings() else {}

    def understood(self, bench: Bench) -> experiment.Understood:
        """What the upload holds."""
        columns = self.remembered(bench) if self.columns is None else self.columns
        options = self.model_dump(exclude={"upload", "project", "columns", "into"})
        return experiment.read(replace(bench.upload(self.upload), **options, columns=columns))


class Headers(BaseModel):
    """An upload's headers, those that have a remembered meaning, and every meaning with its label."""

    headers: list[str]
    remembered: dict[str, str]
    meanings: dict[str, str]


class Preview(Reading):
    """With `project`, the view's `extra.clashes` says what adding the upload would change there."""

    project: int | None = None


@router.get("/template")
def template() -> Response:
    """A workbook to fill in."""
    return download(template_bytes(), "depotlab template", "xlsx")


@router.post("/uploads")
async def upload(request: Request, name: str, bench: Bench) -> Uploaded:
    """Hold a file, sent as the body, for other requests to read."""
    return Uploaded(upload=bench.keep_upload(name[:200], await request.body()))


@router.post("/uploads/example-spectra")
def example_spectra(bench: Bench) -> Uploaded:
    """Hold a simulated extrusion as an upload."""
    return Uploaded(
        upload=bench.keep_upload("Simulated extrusion", tables.csv_bytes(example_tables()["simulated_extrusion"]))
    )


@router.post("/headers")
def headers(asked: Reading, bench: Bench) -> Headers:
    """What is needed to say what an upload's columns are."""
    found = asked.headers(bench)
    return Headers(headers=found.headers, remembered=found.meanings, meanings=tables.MEANINGS)


@router.post("/read", response_model=View)
def read(asked: Preview, bench: Bench, form: Format = "view") -> Any:
    """What an upload holds. Where it can be read in two ways, the 422 answer has the `option` and its `choices`."""
    found = asked.understood(bench)
    if found.is_prediction:
        raise prediction_question(found.label)
    notes = clashes(bench.project(asked.project), found.experiment, asked.into) if asked.project else []
    inputs = {"File": found.label, **asked.model_dump(exclude={"upload", "project", "into"})}
    return shown(bench.results, found, form, inputs, extra={"clashes": notes})
