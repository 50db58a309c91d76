"""A result that a page shows, as a file or with more of its rows."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from depotlab.core.errors import InputError
from depotlab.report.words import worded
from depotlab.web.api.design import kept_proposal
from depotlab.web.bench import Bench, Workbench
from depotlab.web.results import Kept
from depotlab.web.views import Format, Table, View, file_of, table_view, view_of

router = APIRouter(prefix="/api/results")
MAX_SHOWN_ROWS = 200_000


def _kept(key: str, bench: Workbench) -> Kept:
    return kept_proposal(key, bench) or bench.results.get(key)


@router.get("/{key}", response_model=View)
def result(key: str, bench: Bench, form: Format = "view") -> Any:
    """The result whose view has this key, not worked out again. Once it is no longer held, the answer is 410."""
    kept = _kept(key, bench)
    return view_of(kept.result, key) if form == "view" else file_of(kept, form)


@router.get("/{key}/tables/{place}")
def table(key: str, place: int, rows: Annotated[int, Query(ge=1, le=MAX_SHOWN_ROWS)], bench: Bench) -> Table:
    """More `rows` of one of its tables, which are counted from 0."""
    tables = list(worded(_kept(key, bench).result.summary()).tables.items())
    if not 0 <= place < len(tables):
        raise InputError(f"That result has {len(tables)} tables.")
    return table_view(*tables[place], rows)
