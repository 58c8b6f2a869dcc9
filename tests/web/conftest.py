import json

import pytest
from browsing import browser, visit  # noqa: F401 (fixtures)
from serving import Client, Server

from oddsmith.api.playing import Solver
from oddsmith.model.rules import Options
from oddsmith.model.text import json_text
from oddsmith.web.handlers import Handlers
from oddsmith.web.jobs import Jobs


@pytest.fixture(scope="session")
def server(tmp_path_factory, shared_cache):
    running = Server(tmp_path_factory.mktemp("data"))
    yield running
    running.kill()


@pytest.fixture
def own_server(tmp_path):
    started = []

    def start(*options, **more):
        started.append(Server(tmp_path, *options, **more))
        return started[-1]

    yield start
    for each in started:
        each.kill()


class AtOnce(Solver, Jobs):
    """Solves in this process, when it is asked."""

    def awaited(self, game, again):
        return []


class Direct(Client):
    """The handlers, with no server before them."""

    work = AtOnce(Options())

    def __init__(self):
        self._handlers = Handlers(self.work)

    def request(self, path, body=None):
        method, asked = ("GET", {}) if body is None else ("POST", json.loads(json.dumps(body)))
        status, answer = self._handlers.answer(method, path.removeprefix("api/"), asked)
        return status, json.loads(json_text(answer))


@pytest.fixture
def direct(tmp_path, monkeypatch):
    monkeypatch.setenv("ODDSMITH_DATA", str(tmp_path))
    return Direct()
