"""A refusal, in words for a page."""

from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from depotlab.implant import SurprisingRateError
from depotlab.projects import ConflictError
from depotlab.report.words import in_words
from depotlab.tables import AmbiguityError
from depotlab.web.results import GoneError

STATUSES: dict[type[Exception], int] = {ConflictError: 409, GoneError: 410}
# Parts of a request whose fields share their names with others on the same page.
PLACES = {"measured": "In the implant that you measured", "curves": "In the implants that you measured"}


class Problem(BaseModel):
    """Why a request was refused. Where it is a question, send the request again with `option` set to a choice."""

    message: str
    option: str | None = None
    choices: list[str] = []


def refusal(_: Request, error: Exception) -> Response:
    """The reply to a deliberate error, or to a request of the wrong shape."""
    if isinstance(error, AmbiguityError):
        # A question about a file's header keeps its aside, from which the page makes a button.
        question = error.question if error.option == "start" else in_words(error.question)
        problem = Problem(message=question, option=error.option, choices=list(error.choices))
    elif isinstance(error, SurprisingRateError):
        problem = Problem(message=in_words(str(error)), option="confirmed")
    elif isinstance(error, RequestValidationError):
        problem = Problem(message=_invalid(error.errors()[0]))
    else:
        problem = Problem(message=in_words(str(error)))
    return JSONResponse(problem.model_dump(), STATUSES.get(type(error), 422))


def _invalid(fault: dict[str, Any]) -> str:
    path = [part for part in fault["loc"] if isinstance(part, str)]
    own_error = fault.get("ctx", {}).get("error")
    if isinstance(own_error, ValueError):
        message = str(own_error)
    elif fault["type"] == "missing":
        message = f"{path[-1]} is needed."
    else:
        message = f"{path[-1]} {fault['msg'].removeprefix('Input ').lower()}."
    place = next((PLACES[part] for part in path if part in PLACES), None)
    return in_words(f"{place}, {message}" if place else message)
