import pytest
from serving import Server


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
