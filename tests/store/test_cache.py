import errno
import os
import shutil
import sys

import numpy as np
import pytest
from filelock import FileLock

from oddsmith import load, solve
from oddsmith.store import archive, cache

LARGE = np.arange(600_000, dtype=np.int64)  # large enough to be checked page by page


class Solver:
    def __init__(self, key="a" * 32):
        self.key, self.solves = key, 0

    def __call__(self):
        self.solves += 1
        return {"large": LARGE, "small": np.array(0.5)}

    def open(self):
        return cache.Cached(self.key, "label", self, lambda *_: None, use_cache=True)

    def read(self):
        return self.open().look_up(lambda t: (t["large"].item(300_000), t["small"].item()))


def solves(game, **words):
    """Return whether solving a game did any work."""
    stages = []
    solve(game, progress=lambda stage, share: stages.append(stage), **words)
    return bool(stages)


def test_the_key_is_the_meaning_of_the_rules(empty_cache):
    greed = load("greed", target=1000)
    assert solves(greed)
    assert not solves(greed, name="Ours", target=990, weights=[2] * 6, min_bank=50)
    assert not solves(greed, points={"111": 1000, "11": 200})
    for change in ({"opening": 350}, {"points": {"111": 300}}, {"keep": "all"}, {"players": 1}):
        assert solves(greed, **change)


def test_the_key_holds_the_solvers_version(empty_cache, monkeypatch):
    assert solves("pig", target=10)
    monkeypatch.setattr("oddsmith.race.solve.version", lambda: "another")
    assert solves("pig", target=10)


def test_no_cache_reads_and_writes_nothing(empty_cache):
    assert solves("pig", target=10, cache=False)
    assert not empty_cache.exists()


@pytest.mark.parametrize("place", [0, 9, 20, 40, 3000, -8 * 300_001, -1])
def test_any_changed_byte_that_matters_is_solved_again(empty_cache, place):
    solver = Solver()
    solver.read()
    (path,) = empty_cache.glob("*.solved")
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)
    assert [solver.read(), solver.read()] == [(300_000, 0.5)] * 2
    assert solver.solves == 2


def test_damage_is_found_in_reading_many_numbers_at_once(empty_cache):
    solver = Solver()
    solver.open()
    (path,) = empty_cache.glob("*.solved")
    data = bytearray(path.read_bytes())
    data[-8 * 300_001] ^= 1
    path.write_bytes(data)
    opened = solver.open()
    for places, solves in (([0, 599_999], 1), ([0, 300_000], 2)):
        index = (np.array(places),)
        assert opened.look_up(lambda tables, at=index: tables["large"][at]).tolist() == places
        assert solver.solves == solves


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be cut short there")
@pytest.mark.parametrize("size", [0, 10, 5000, 4_000_000])
def test_a_file_cut_short_is_solved_again_even_while_it_is_open(empty_cache, size):
    solver = Solver()
    opened = solver.open()
    os.truncate(next(empty_cache.glob("*.solved")), size)
    assert solver.read() == (300_000, 0.5)
    assert opened.look_up(lambda tables: tables["large"].item(599_999)) == 599_999


def test_a_file_under_another_games_name_is_not_believed(empty_cache):
    Solver().read()
    shutil.copy(empty_cache / f"{'a' * 32}.solved", empty_cache / f"{'b' * 32}.solved")
    other = Solver("b" * 32)
    other.read()
    assert other.solves == 1


def test_a_full_disk_loses_only_the_saving(empty_cache, monkeypatch, caplog):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pathlib.Path.replace", fail)
    assert Solver().read() == (300_000, 0.5)
    assert "No space left" in caplog.text
    assert not list(empty_cache.glob("*.*"))


def test_a_cache_that_cannot_be_written_loses_only_the_saving(empty_cache):
    empty_cache.write_text("a file, where the folder should be")
    assert Solver().read() == (300_000, 0.5)
    assert cache.entries() == cache.clear() == []


def test_the_least_recently_used_goes_first(empty_cache, monkeypatch):
    monkeypatch.setenv("ODDSMITH_CACHE_MB", "10")
    first, second, third = (Solver(letter * 32) for letter in "abc")
    for when, solver in enumerate((first, second)):
        solver.read()
        os.utime(empty_cache / f"{solver.key}.solved", (when, when))
    first.read()
    third.read()
    assert {entry.path.stem for entry in cache.entries()} == {first.key, third.key}


def test_a_solution_over_the_cap_evicts_nothing(empty_cache, monkeypatch):
    solve("pig", target=10)
    monkeypatch.setenv("ODDSMITH_CACHE_MB", "1")
    assert Solver().read() == (300_000, 0.5)
    assert [entry.label for entry in cache.entries()] == ["Pig to 10 (win)"]


@pytest.mark.parametrize("then", [lambda: Solver().read(), cache.entries])
@pytest.mark.parametrize("is_cached", [False, True])
def test_what_a_killed_solve_left_goes_at_the_next_use(empty_cache, then, is_cached):
    empty_cache.mkdir()
    if is_cached:
        Solver().read()
    for key in (Solver().key, "b" * 32):
        (empty_cache / f"{key}.killed{archive.PART}").write_text("half a solution")
    then()
    assert not list(empty_cache.glob(f"*{archive.PART}"))


def test_a_file_that_is_still_being_written_is_spared(empty_cache):
    part = empty_cache / f"{'b' * 32}.busy{archive.PART}"
    with FileLock(empty_cache / "locks" / ("b" * 32)):
        part.write_text("half a solution")
        Solver().read()
        assert part.exists()


def test_writing_an_archive_removes_an_earlier_attempt_at_it(tmp_path):
    (tmp_path / f"code.killed{archive.PART}").write_text("half a kernel")
    archive.write(tmp_path / "code.kernel", "key", "label", {})
    assert [path.name for path in tmp_path.iterdir()] == ["code.kernel"]


def test_clearing_takes_leftovers_and_spares_other_files(empty_cache):
    Solver().read()
    (empty_cache / f"{'b' * 32}.killed{archive.PART}").write_text("half a solution")
    (empty_cache / "thesis.solved").write_text("not ours")
    assert len(cache.clear()) == 1
    assert [path.name for path in empty_cache.glob("*.*")] == ["thesis.solved"]
