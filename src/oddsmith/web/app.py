"""The server's addresses. Each handler runs on a thread, with the request's body already read."""

import mimetypes
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from oddsmith.model import typed
from oddsmith.model.errors import OddsmithError, TooLarge
from oddsmith.model.files import parse_json, parse_toml, text_of
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.text import json_text
from oddsmith.race.rules import rule_file, rule_values
from oddsmith.table import record as records
from oddsmith.table.course import Doubtful
from oddsmith.table.review import Review
from oddsmith.table.sitting import NotReady, Stale
from oddsmith.web import view
from oddsmith.web.guard import Guard
from oddsmith.web.jobs import DONE, KINDS, SOLVE, Busy, Job, Jobs
from oddsmith.web.rooms import Missing, Rooms, race_from
from oddsmith.web.view import Json

MOST_BYTES = 32_000  # of a request

_STATUS = {Missing: 404, NotReady: 409, Stale: 409, TooLarge: 413, Busy: 429}
# Python asks the Windows registry for these, and a browser refuses a script that it calls text.
_FILE_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# A report has its own styles and pictures, and may do nothing else.
_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)

Asked = Mapping[str, Any]


class Handlers:
    """What the page can ask for. `asked` has the request's JSON, and any `id` in its address."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._rooms = jobs, Rooms(jobs)

    def home(self, asked: Asked) -> Json:
        races = {name: rule_file.read(name, {}).settings() for name in rule_file.built_in_names()}
        limits = {"most_players": MOST_PLAYERS, "most_name": records.MOST_NAME}
        return {
            "races": races,
            "choices": rule_values.CHOICES,
            "games": self._rooms.recent(),
            **limits,
        }

    def rules(self, asked: Asked) -> Json:
        if isinstance(file := asked.get("file"), bytes):
            return view.of_rules(race_from(parse_toml(text_of(file))))
        return view.of_rules(race_from(asked.get("rules")))

    def create(self, asked: Asked) -> Json:
        return self.resume({"id": self._rooms.create(asked)})

    def game(self, asked: Asked) -> Json:
        with self._rooms.entered(asked["id"]) as sitting:
            return self._rooms.view(sitting)

    def resume(self, asked: Asked) -> Json:
        with self._rooms.entered(asked["id"]) as sitting:
            sitting.play_on()
            return self._rooms.view(sitting, starts=True, restarts=asked.get("again") is True)

    def step(self, asked: Asked) -> Json | Response:
        revision, step = typed.number("revision", asked.get("revision")), asked.get("step")
        with self._rooms.entered(asked["id"]) as sitting:
            try:
                if step == "undo":
                    sitting.undo(revision)
                else:
                    sitting.step(None if step == "throw" else typed.mapping("step", step), revision)
            except Stale as error:
                return _json({"problem": str(error), "game": self._rooms.view(sitting)}, 409)
            except Doubtful as error:
                return _json({"problem": str(error), "doubt": error.doubt}, 400)
            return self._rooms.view(sitting, starts=True)

    def review(self, asked: Asked) -> Json:
        with self._rooms.entered(asked["id"]) as sitting:
            return view.of_review(Review(sitting))

    def record(self, asked: Asked) -> Response:
        with self._rooms.entered(asked["id"]) as sitting:
            saved_as = {"content-disposition": f'attachment; filename="{sitting.path.name}"'}
            return Response(sitting.record.text(), headers=saved_as, media_type="application/json")

    def start(self, asked: Asked) -> Json:
        kind = typed.keyword("kind", asked.get("kind"), KINDS)
        return self._jobs.start(kind, race_from(asked.get("rules"))).as_json()

    def job(self, asked: Asked) -> Json:
        return self._job(asked).as_json()

    def cancel(self, asked: Asked) -> Json:
        self._job(asked).cancel()
        return self.job(asked)

    def page(self, asked: Asked) -> Response:
        if (job := self._job(asked)).state != DONE or job.kind == SOLVE:
            raise Missing("That page is not written.")
        return HTMLResponse(job.page, headers={"content-security-policy": _PAGE_POLICY})

    def _job(self, asked: Asked) -> Job:
        if not (job := self._jobs.with_id(asked["id"])):
            raise Missing("That work is no longer here. Ask for it again.")
        return job


def _endpoint(
    handle: Callable[[Asked], Json | Response],
) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        try:
            answer = await run_in_threadpool(
                handle, {**await _asked(request), **request.path_params}
            )
        except ClientDisconnect:
            return Response(status_code=400)
        except OddsmithError as error:
            return _json({"problem": str(error)}, _STATUS.get(type(error), 400))
        return answer if isinstance(answer, Response) else _json(answer)

    return respond


def _json(answer: Json, status: int = 200) -> Response:
    return Response(json_text(answer), status, media_type="application/json")


async def _asked(request: Request) -> Asked:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_BYTES:
            raise TooLarge(f"A request may have at most {MOST_BYTES:,} bytes.")
    if request.headers.get("content-type") == "application/toml":
        return {"file": body}
    return parse_json(body) if body else {}


def application(jobs: Jobs, secret: str | None) -> ASGIApp:
    """Return the server. With a secret, every address starts with that."""
    for suffix, file_type in _FILE_TYPES.items():
        mimetypes.add_type(file_type, suffix)
    handlers = Handlers(jobs)
    routes: list[BaseRoute] = [
        Route(path, _endpoint(handle), methods=[method])
        for method, path, handle in (
            ("GET", "/api/home", handlers.home),
            ("POST", "/api/rules", handlers.rules),
            ("POST", "/api/games", handlers.create),
            ("GET", "/api/games/{id}", handlers.game),
            ("POST", "/api/games/{id}/steps", handlers.step),
            ("POST", "/api/games/{id}/resume", handlers.resume),
            ("GET", "/api/games/{id}/review", handlers.review),
            ("GET", "/api/games/{id}/record", handlers.record),
            ("POST", "/api/jobs", handlers.start),
            ("GET", "/api/jobs/{id}", handlers.job),
            ("POST", "/api/jobs/{id}/cancel", handlers.cancel),
            ("GET", "/pages/{id}", handlers.page),
        )
    ]
    routes.append(Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)))
    return Guard(
        Starlette(routes=[Mount(f"/{secret}", routes=routes)] if secret else routes), secret
    )
