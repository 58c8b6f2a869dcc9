import os
import signal
from collections import Counter

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests run on every core, where the idle threads of NumPy's linear algebra would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    """Leave out slow tests, and most of each test's random games, unless all are asked for."""
    if os.environ.get("ODDSMITH_ALL_TESTS"):
        return
    seeds_so_far = Counter()
    kept, left_out = [], []
    for item in items:
        is_wanted = not item.get_closest_marker("slow")
        if hasattr(item, "callspec") and "seed" in item.callspec.params:
            is_wanted &= seeds_so_far[item.function] % 3 == 0
            seeds_so_far[item.function] += 1
        (kept if is_wanted else left_out).append(item)
    items[:] = kept
    config.hook.pytest_deselected(items=left_out)


@pytest.fixture(autouse=True, scope="session")
def shared_cache(tmp_path_factory, worker_id):
    """Keep tests out of the user's cache and games, and let them share what they solve."""
    own = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "ODDSMITH_CACHE", str((own if worker_id == "master" else own.parent) / "cache")
        )
        patch.setenv("ODDSMITH_DATA", str(own / "data"))
        patch.delenv("ODDSMITH_CACHE_MB", raising=False)
        patch.delenv("ODDSMITH_THREADS", raising=False)
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setenv("ODDSMITH_CACHE", str(folder))
    return folder
