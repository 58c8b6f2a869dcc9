"""The server's addresses. Each handler runs on a thread, with the request's body already read."""

import mimetypes
from pathlib import Path
from threading import Thread

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from oddsmith.model.errors import OddsmithError, TooLarge
from oddsmith.model.files import parse_json
from oddsmith.model.text import json_text
from oddsmith.web.guard import Guard
from oddsmith.web.handlers import Asked, Handlers, refusal
from oddsmith.web.jobs import Jobs

MOST_BYTES = 64_000  # of a request
_MOST_FOR_RECORD = 7_000_000
_LISTED = 20  # games

# Python asks the Windows registry for these, and a browser refuses a script that it calls text.
_FILE_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# A report has its own styles and pictures, and may do nothing else.
_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)


async def _asked(request: Request) -> Asked:
    most = _MOST_FOR_RECORD if request.path_params["path"] == "open-record" else MOST_BYTES
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise TooLarge(f"That is too large. A request may have at most {most:,} bytes.")
    return parse_json(bytes(body)) if body else {}


def application(jobs: Jobs, secret: str | None) -> ASGIApp:
    """Return the server. With a secret, every address starts with that."""
    for suffix, file_type in _FILE_TYPES.items():
        mimetypes.add_type(file_type, suffix)
    handlers = Handlers(jobs)
    # The first list of games has to replay them, which can be done before anybody asks.
    Thread(target=handlers.recent, args=[{"count": _LISTED}], daemon=True).start()

    async def api(request: Request) -> Response:
        try:
            status, answer = await run_in_threadpool(
                handlers.answer, request.method, request.path_params["path"], await _asked(request)
            )
        except ClientDisconnect:
            return Response(status_code=400)
        except OddsmithError as error:
            status, answer = refusal(error)
        return Response(json_text(answer), status, media_type="application/json")

    async def page(request: Request) -> Response:
        if not (text := jobs.written(request.path_params["id"])):
            return PlainTextResponse("That page is no longer here. Go back, and ask again.", 404)
        return HTMLResponse(text, headers={"content-security-policy": _PAGE_POLICY})

    routes: list[BaseRoute] = [
        Route("/api/{path:path}", api, methods=["GET", "POST"]),
        Route("/pages/{id}", page),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Guard(
        Starlette(routes=[Mount(f"/{secret}", routes=routes)] if secret else routes), secret
    )
