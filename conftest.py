import os
import signal

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests run on every core, where the idle threads of NumPy's linear algebra would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
