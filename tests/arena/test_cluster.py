import importlib
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client

from oddsmith import BadInput, learn, load, simulate, solve, sweep, tournament
from oddsmith.arena import cluster
from oddsmith.arena.players import player
from oddsmith.model.progress import silent

pytestmark = pytest.mark.filterwarnings("ignore")  # Dask's own, as workers die

CROWD = {"players": 3, "target": 20}


class Machines:
    """A scheduler and workers on this machine, with a cache and a working folder of their own."""

    def __init__(self, folder):
        self.cache = folder / "cache"
        self.processes = []
        self._folder = folder
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start(f"scheduler --port {port} --dashboard-address 127.0.0.1:0")

    def _start(self, line):
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *line.split(), "--host", "127.0.0.1", "--no-dashboard"],
            cwd=self._folder,
            env=os.environ | {"ODDSMITH_CACHE": str(self.cache)},
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def add_workers(self, count):
        line = f"worker {self.address} --nthreads 1 --no-nanny --dashboard-address 127.0.0.1:0"
        self.workers = [self._start(line) for _ in range(count)]
        with Client(self.address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)


@contextmanager
def started(folder, workers):
    machines = Machines(folder)
    try:
        machines.add_workers(workers)
        yield machines
    finally:
        for process in machines.processes:
            process.kill()
            process.wait(60)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster"), 2) as machines:
        yield machines


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def once_under_way(action):
    """Return a progress function that does something part of the way through."""
    waiting = [action]

    def progress(stage, share):
        if waiting and stage == "Playing" and share > 0.01:
            waiting.pop()()

    progress.waiting = waiting
    return progress


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        line = f"simulate cornhole --scheduler tcp://127.0.0.1:{unused.getsockname()[1]}"
        done = subprocess.run(
            [sys.executable, "-m", "oddsmith", *line.split()],
            capture_output=True,
            text=True,
            timeout=60,
        )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No Dask scheduler answered" in done.stderr


@pytest.mark.slow
def test_a_cluster_gives_the_same_results(shared, shipped, pig_class):
    def jobs(**where):
        chase = shipped("functions.py:chase")
        found = [
            simulate("pig", [chase, "hold:20"], 50_000, 7, check=False, **where),
            simulate(pig_class(target=20), ["optimal", "hold:9"], 5000, 7, **where),
            simulate(pig_class(target=20), ["random", "optimal"], 500, 7, **where),
            tournament(pig_class(target=9), ["random", "optimal", "hold:4"], **where),
            tournament("marbles", ["pencil", "hold:400"], 500, players=3, target=2000, **where),
            sweep("cash-king", ["take:face:N"], vary={"N": "17,18"}, **where),
        ]
        return [each.as_json() for each in found]

    assert jobs(scheduler=shared.address) == jobs()


def test_whether_a_seating_is_computed_does_not_depend_on_the_order(pig_class, monkeypatch):
    monkeypatch.setattr("oddsmith.graph.matches.computing._QUICK", 100)
    for entered in (["hold:4", "hold:8", "optimal"], ["optimal", "hold:4", "hold:8"]):
        found = tournament(pig_class(target=12), entered, games=10).as_json()
        assert not any(seating["simulated"] for seating in found["seatings"])


@pytest.mark.slow
@pytest.mark.parametrize("who_learned", ["the user", "the workers"])
def test_a_crowd_plays_by_the_users_cache(shared, tmp_path, monkeypatch, who_learned):
    shutil.rmtree(shared.cache, ignore_errors=True)
    monkeypatch.setenv("ODDSMITH_CACHE", str(shared.cache))
    if who_learned == "the user":
        monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path))
    monkeypatch.setattr("oddsmith.training.learner._SOLVED_TURNS", 3000)
    monkeypatch.setattr(
        "oddsmith.race.solve.crowd.sources._QUICK", 0
    )  # the workers would solve in full
    learn("pig", rounds=8, **CROWD)
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path))
    named = "learned" if who_learned == "the user" else "approximate"

    def jobs(**where):
        found = [
            simulate("pig", ["optimal", "hold:5", "hold:9"], 2000, 1, target=20, **where),
            simulate("pig", [solve("pig", **CROWD), named, "hold:9"], 2000, 1, target=20, **where),
            tournament("pig", ["optimal", named, "hold:5"], 100, **CROWD, **where),
            sweep(
                "pig",
                ["optimal", "hold:N", "hold:9"],
                vary={"N": [4]},
                games=500,
                target=20,
                **where,
            ),
        ]
        return [each.as_json() for each in found]

    found = jobs(scheduler=shared.address)
    assert found == jobs()
    assert found[0]["estimated"] == {"optimal": named}


HELPERS = {
    "limits.py": """
import functools, pathlib
import tools.sums
LEAST = int(pathlib.Path(__file__).with_name("least.txt").read_text())
EXTRA = 0
ready = None

@functools.cache
def least(n):
    return least(n - 1) if n else tools.sums.add(LEAST, EXTRA)

def prepare():
    global ready
    ready = 1

class Margin:
    @functools.cached_property
    def size(self):
        from tools import late
        return late.SIZE
""",
    "least.txt": "9",
    "tools/__init__.py": "",
    "tools/sums.py": "import limits\ndef add(a, b):\n    return a + b",
    "tools/late.py": "def __getattr__(name):\n    from .later import SIZE\n    return SIZE",
    "tools/later.py": "SIZE = 2",
    "mine.py": """
import limits
from limits import Margin
limits.EXTRA = 3

def mine(g):
    def least():
        import tools.later
        return limits.least(2) + Margin().size + tools.later.SIZE
    limits.prepare()
    return "take" if g.face >= least() + limits.ready else "roll"
""",
    "game.py": """
from oddsmith import Game, d, move

class Prize(Game):
    @move
    def take(self):
        from limits import least
        self.gain(least(1) * self.throw(d(6)))
        self.end()
""",
}


def test_modules_beside_a_file_reach_workers_that_cannot_read_them(shared, tmp_path):
    write(tmp_path / "own", HELPERS)
    mine, game = player(tmp_path / "own/mine.py"), load(tmp_path / "own/game.py")

    def jobs(**where):
        return [
            simulate("cash-king", [mine], 200, 1, moves=9, **where).value,
            simulate(game, games=200, seed=1, **where).value,
        ]

    expected = jobs()
    assert expected[0] == simulate("cash-king", ["take:face:17"], 200, 1, moves=9).value
    shutil.rmtree(tmp_path / "own")
    assert jobs(scheduler=shared.address) == expected


@pytest.mark.parametrize("is_imported", [False, True])
def test_modules_that_were_never_needed_here_reach_workers(
    shared, tmp_path, monkeypatch, is_imported
):
    write(tmp_path, HELPERS)
    mine = tmp_path / "mine.py"
    if is_imported:
        monkeypatch.syspath_prepend(tmp_path)
        mine = importlib.import_module("mine").mine
    try:
        found = simulate(
            "cash-king", [mine], 200, 1, check=False, moves=9, scheduler=shared.address
        )
    finally:
        for name in [n for n in sys.modules if n.split(".")[0] in ("mine", "limits", "tools")]:
            del sys.modules[name]
    assert found.value == simulate("cash-king", ["take:face:17"], 200, 1, moves=9).value


@pytest.mark.parametrize("fault", ["1 / 0", "return 'fly'", "import missing", "import broken"])
def test_a_strategys_fault_reads_as_it_does_here(shared, tmp_path, fault):
    write(tmp_path, {"mine.py": f"def mine(g):\n    {fault}", "broken.py": "[][0]"})

    def message(**where):
        with pytest.raises(BadInput) as caught:
            simulate("pig", [tmp_path / "mine.py", "hold:9"], 10, 1, check=False, **where)
        return str(caught.value)

    assert message(scheduler=shared.address) == message()


ORDINARY = {
    "files": """
import csv, json
with open(__file__.replace("limits.py", "least.txt")) as file:
    LEAST = json.load(file)
    rows = csv.DictReader(file)
    read = file.read
def least(): return LEAST
def never_called(): return file.name
""",
    "unused objects": """
import sqlite3, threading
base = sqlite3.connect(":memory:")
base.close()
kept = {"local": threading.local(), "event": threading.Event(), "squares": (n * n for n in [1])}
def least(): return 9
""",
    "locks": """
import threading
LOCKS = threading.Lock(), threading.RLock()
def least():
    with LOCKS[0], LOCKS[1], LOCKS[1]:
        return 9
""",
    "generic functions": """
from functools import singledispatch, singledispatchmethod
@singledispatch
def size(thing): return size(len(thing))
@size.register
def _(thing: int): return thing if thing > 3 else size(thing + 1)
class Extra:
    @singledispatchmethod
    def of(self, thing): return 0
    @of.register
    def _(self, thing: int): return thing
def least(): return size("ab") + Extra().of(5)
""",
    "import_module": """
def least():
    import importlib
    return importlib.import_module("nine").NINE
""",
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_modules_reach_workers(shared, tmp_path, kind):
    mine = "import limits\ndef mine(g):\n return 'take' if g.face >= limits.least() else 'roll'"
    files = {"limits.py": ORDINARY[kind], "least.txt": "9", "nine.py": "NINE = 9", "mine.py": mine}
    write(tmp_path, files)
    found = simulate(
        "cash-king", [tmp_path / "mine.py"], 200, 1, check=False, moves=9, scheduler=shared.address
    )
    assert found.value == simulate("cash-king", ["take:face:9"], 200, 1, moves=9).value


def test_what_cannot_be_sent_is_named(shared):
    moves = (move for move in ["bank"])
    with pytest.raises(BadInput, match=r"cannot be sent to a cluster.*generator"):
        simulate("pig", [lambda g: next(moves), "hold:9"], check=False, scheduler=shared.address)


def test_workers_with_another_version_are_refused(shared, monkeypatch):
    monkeypatch.setattr(cluster, "_version", lambda: "another")
    with pytest.raises(BadInput, match="another version"):
        simulate("cornhole", scheduler=shared.address)


def long_run(progress=silent, **where):
    return simulate(
        "pig", ["hold:25", "hold:20"], 1_500_000, 7, check=False, progress=progress, **where
    )


@pytest.mark.slow
@pytest.mark.parametrize("how", [psutil.Process.kill, psutil.Process.suspend])
def test_losing_one_worker_costs_only_time(tmp_path, monkeypatch, how):
    monkeypatch.setattr(cluster, "_SILENCE", 5)
    with started(tmp_path, 2) as machines:
        progress = once_under_way(lambda: how(psutil.Process(machines.workers[0].pid)))
        found = long_run(progress, scheduler=machines.address)
    assert not progress.waiting
    assert found.as_json() == long_run().as_json()


@pytest.mark.slow
@pytest.mark.parametrize("how", [psutil.Process.kill, psutil.Process.suspend])
@pytest.mark.parametrize(("who", "message"), [(0, "scheduler .* went away"), (1, "No worker")])
def test_losing_the_scheduler_or_every_worker_is_an_error(tmp_path, monkeypatch, how, who, message):
    monkeypatch.setattr(cluster, "_SILENCE", 3)
    with started(tmp_path, 1) as machines, pytest.raises(BadInput, match=message):
        long_run(
            once_under_way(lambda: how(psutil.Process(machines.processes[who].pid))),
            scheduler=machines.address,
        )
