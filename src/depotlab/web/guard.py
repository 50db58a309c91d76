"""Only this machine's own pages may use the workbench."""

import re
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 50_000_000
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.I)
_HEADERS = {
    # Plotly sets styles inline, and draws some of its parts as data images.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def _refusal(headers: Headers) -> tuple[int, str] | None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return 403, "The workbench answers only at localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "The workbench answers only its own pages."
    if "transfer-encoding" in headers:
        return 411, "A request must state its length."
    if int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        return 413, f"That is larger than {MAX_UPLOAD_BYTES / 1e6:.0f} MB, the limit here. The command line takes more."
    return None


@dataclass(frozen=True)
class Guard:
    """Refuses a request before its body is read."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = _refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (JSONResponse({"message": refusal[1]}, refusal[0]) if refusal else self.app)(scope, receive, with_headers)
