"""The workbench as an application, and serving it."""

import mimetypes
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from pydantic import BaseModel

import depotlab
from depotlab.chemistry.drugs import known_drugs
from depotlab.chemistry.grades import grades
from depotlab.core.errors import DepotlabError, InputError
from depotlab.core.files import PathLike
from depotlab.implant import DRUGS, EXCIPIENTS
from depotlab.models.kinds import KINDS, gives_curves
from depotlab.projects import ConflictError, Store
from depotlab.report.words import in_words
from depotlab.tables import AmbiguityError
from depotlab.web.api import implant, projects, release, sensor, training, watch
from depotlab.web.bench import Workbench
from depotlab.web.guard import MAX_UPLOAD_BYTES, Guard

HERE = Path(__file__).parent
LOOPBACK = "127.0.0.1"
PAGES = {
    "data": "Data",
    "predict": "Predict",
    "design": "Design",
    "fit": "Fit and compare",
    "implant": "Implant",
    "sensor": "Sensor",
    "train": "Train",
}


class Problem(BaseModel):
    """Why a request was refused. Where a table can be read in two ways, `option` and `choices` settle it."""

    message: str
    option: str | None = None
    choices: list[str] = []


def create_app(projects_file: PathLike) -> FastAPI:
    """The pages and the API, on one file of projects."""
    bench = Workbench(Store(projects_file))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        bench.close()

    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="depotlab", version=depotlab.__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.bench = bench
    app.add_middleware(Guard)
    for module in (projects, release, implant, sensor, watch, training):
        app.include_router(module.router, responses={422: {"model": Problem}})
    for kind in (DepotlabError, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    _add_pages(app)
    return app


def _problem(_: Request, error: Exception) -> Response:
    problem = Problem(message=in_words(str(error)))
    if isinstance(error, AmbiguityError):
        problem = Problem(message=error.question, option=error.option, choices=list(error.choices))
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        own = first.get("ctx", {}).get("error")
        name = [part for part in first["loc"] if isinstance(part, str)][-1]
        fault = "is needed" if first["type"] == "missing" else first["msg"].removeprefix("Input ").lower()
        problem.message = str(own) if isinstance(own, ValueError) else f"{name} {fault}."
    return JSONResponse(problem.model_dump(), 409 if isinstance(error, ConflictError) else 422)


def _add_pages(app: FastAPI) -> None:
    templates = Jinja2Templates(HERE / "templates")
    shared: dict[str, Any] = {"pages": PAGES, "version": depotlab.__version__, "max_upload_bytes": MAX_UPLOAD_BYTES}
    shared |= {
        "drugs": known_drugs(),
        "grades": grades(),
        "implant_drugs": DRUGS,
        "excipients": EXCIPIENTS,
        "kinds": {kind: gives_curves(kind) for kind in KINDS if kind != "default"},
    }

    def page(name: str) -> Callable[[Request], Response]:
        return lambda request: templates.TemplateResponse(
            request, f"{name}.html", {**shared, "page": name, "api": app.openapi}
        )

    plotly = HERE / "vendor" / "plotly.min.js"
    routes = {f"/{name}": page(name) for name in (*PAGES, "api")}
    routes |= {
        "/": lambda _: RedirectResponse("/data"),
        "/plotly.js": lambda _: FileResponse(plotly, headers={"Cache-Control": "max-age=3600"}),
    }
    for path, endpoint in routes.items():
        app.router.add_route(path, endpoint, include_in_schema=False)
    # Windows takes types from its registry, where .js is often plain text, and browsers refuse such modules.
    for suffix, kind in ((".js", "text/javascript"), (".css", "text/css")):
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=HERE / "static"))


def serve(projects_file: PathLike, port: int, open_browser: bool, announce: Callable[[str], None]) -> None:
    """Run until interrupted, on the loopback address only. Port 0 takes any free one."""
    # The port comes first: a second workbench that cannot have it must not resume the first one's watch.
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {error.strerror}. Choose another with --port.") from error
    app = create_app(projects_file)
    # Small replies would otherwise wait 40 ms for the browser's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    announce(address := f"http://{LOOPBACK}:{listener.getsockname()[1]}")
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])
