import gc
import importlib
import os
import pickle
import sys
import weakref
from types import ModuleType

import pytest

from oddsmith import BadInput, evaluate, load, simulate, solve
from oddsmith.model.user_code import run_python

GAME = """
import importlib, pathlib, sys
from oddsmith import Game, move
{top}

class Prize(Game):
    @move
    def take(self):
        {inside}
        self.gain({prize})
        self.end()
"""
PRIZE = "TOP = {}\n"
LAYOUTS = {
    "module": ("import prizes", "", "prizes.TOP", {"prizes.py": PRIZE}),
    "name": ("from prizes import TOP", "", "TOP", {"prizes.py": PRIZE}),
    "lazy": ("", "import prizes", "prizes.TOP", {"prizes.py": PRIZE}),
    "neighbour's neighbour": (
        "import shop",
        "",
        "shop.top()",
        {"shop.py": "def top():\n from prizes import TOP\n return TOP", "prizes.py": PRIZE},
    ),
    "package": (
        "import prizes.big",
        "",
        "prizes.big.TOP + prizes.TOP - prizes.SAME",
        {
            "prizes/__init__.py": "from .big import TOP\nfrom prizes.big import TOP as SAME",
            "prizes/big.py": PRIZE,
        },
    ),
    "bare folder": ("", "from prizes import big", "big.TOP", {"prizes/big.py": PRIZE}),
    "importlib": (
        "prizes = importlib.import_module('prizes.big')",
        "",
        "prizes.TOP",
        {"prizes/__init__.py": "", "prizes/big.py": PRIZE},
    ),
    "importlib in a move": ("", "", "importlib.import_module('prizes').TOP", {"prizes.py": PRIZE}),
    "relative importlib in a move": (
        "from importlib import import_module, util",
        "",
        "import_module('.big', 'prizes').TOP",
        {"prizes/__init__.py": "", "prizes/big.py": PRIZE},
    ),
    "pickle": (
        "import pickle; TOP = pickle.loads(b'cprizes\\nTOP\\n.')",
        "",
        "TOP",
        {"prizes.py": PRIZE},
    ),
    "added folder": (
        "sys.path.insert(0, str(pathlib.Path(__file__).parent / 'lib'))",
        "import prizes",
        "prizes.TOP",
        {"lib/prizes.py": PRIZE},
    ),
    "standard name": ("import numbers", "", "numbers.TOP", {"numbers.py": PRIZE}),
}


def write(folder, layout, prize):
    top, inside, gained, files = LAYOUTS[layout]
    texts = {name: text.format(prize) for name, text in files.items()}
    texts["game.py"] = GAME.format(top=top, inside=inside, prize=gained)
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        os.utime(folder / name, (1e9, 1e9))
    return folder / "game.py"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_game_has_its_own_neighbours(tmp_path, layout):
    path_before = list(sys.path)
    first = load(write(tmp_path / "a", layout, 10))
    second = load(write(tmp_path / "b", layout, 20))
    assert [solve(second).value, solve(first).value] == [20, 10]
    assert simulate(first, games=10).value == 10
    assert pickle.loads(pickle.dumps(solve(first))).advise()[0].value == 10
    assert "prizes" not in sys.modules
    assert sys.path == path_before


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_to_a_neighbour_is_seen_at_the_same_time_and_size(tmp_path, layout):
    before = solve(write(tmp_path, layout, 10))
    assert solve(write(tmp_path, layout, 20)).value == 20
    assert pickle.loads(pickle.dumps(before)).value == 10


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_programs_own_modules_are_neither_used_nor_touched(tmp_path, monkeypatch, layout):
    (tmp_path / "prizes.py").write_text("TOP = 99")
    monkeypatch.syspath_prepend(tmp_path)
    own, numbers = importlib.import_module("prizes"), importlib.import_module("numbers")
    try:
        assert solve(write(tmp_path / "a", layout, 10)).value == 10
    finally:
        assert sys.modules.pop("prizes") is own
    assert sys.modules["numbers"] is numbers
    assert "prizes.big" not in sys.modules


def test_strategy_files_have_their_own_neighbours(tmp_path):
    for hold in (5, 12):
        (tmp_path / str(hold)).mkdir()
        (tmp_path / str(hold) / "limits.py").write_text(f"LEAST = {hold}")
        (tmp_path / str(hold) / "mine.py").write_text(
            "def mine(g):\n from limits import LEAST\n return 'take' if g.face >= LEAST else 'roll'"
        )
    for hold in (5, 12):
        found = evaluate("cash-king", [tmp_path / str(hold) / "mine.py"], moves=5)
        assert found.value == evaluate("cash-king", [f"take:face:{hold}"], moves=5).value


@pytest.mark.parametrize("folder", [".venv/lib/site-packages", "."])
def test_installed_libraries_are_imported_once(tmp_path, monkeypatch, folder):
    (tmp_path / folder / "heavy-1.dist-info").mkdir(parents=True)
    (tmp_path / folder / "heavy-1.dist-info/RECORD").write_text("heavy.py,,\n")
    (tmp_path / folder / "heavy.py").write_text("")
    (tmp_path / "json").mkdir()
    (tmp_path / "fractions.py").write_text(
        f"import sys\nsys.path.append({str(tmp_path / folder)!r})\nimport fractions, heavy, json"
    )
    monkeypatch.setattr(sys, "path", list(sys.path))
    first, second = (run_python(tmp_path / "fractions.py", "") for _ in range(2))
    assert first.heavy is second.heavy is sys.modules.pop("heavy")
    assert (first.json, first.fractions) == (sys.modules["json"], sys.modules["fractions"])


def test_old_runs_last_as_long_as_they_are_used(tmp_path):
    kept = load(write(tmp_path, "lazy", 10))
    dropped = weakref.ref(run_python(tmp_path / "game.py", ""))
    assert isinstance(dropped(), ModuleType)
    for _ in range(40):
        load(tmp_path / "game.py")
    gc.collect()
    assert dropped() is None
    assert pickle.loads(pickle.dumps(solve(kept))).value == 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nTOP = = 1", r"prizes.py, line 2: invalid syntax"),
        ("\n\n1 / 0", r"prizes.py, line 3: ZeroDivisionError"),
        ("", r"game.py, line 4: ImportError: cannot import name 'TOP' from 'prizes'"),
    ],
)
def test_a_fault_in_a_neighbour_is_blamed_on_its_line(tmp_path, text, message):
    game = write(tmp_path, "name", 10)
    (tmp_path / "prizes.py").write_text(text)
    with pytest.raises(BadInput, match=message):
        load(game)


STARTING = """import fractions, importlib, pickle, pkgutil, sys
from oddsmith import Game, load, move, rule

class Prize(Game):
    times = rule(1)

    def __init__(self, **rules):
        super().__init__(**rules)
        self.top = {}

    @move
    def take(self):
        self.gain(self.top * self.times)
        self.end()
"""


@pytest.mark.parametrize("last_line", ["", "load(Prize); pkgutil.resolve_name('prizes')"])
@pytest.mark.parametrize(
    "top",
    [
        "importlib.import_module('prizes').TOP",
        "pickle.loads(b'cprizes\\nTOP\\n.')",
        "pkgutil.resolve_name('prizes:TOP')",
    ],
)
def test_a_games_init_finds_its_neighbours(tmp_path, top, last_line):
    games = []
    for prize in (10, 20):
        file = write(tmp_path / str(prize), "module", prize)
        file.write_text(STARTING.format(top) + last_line)
        games.append(load(file))
    assert [solve(game, times=2).value for game in games] == [20, 40]
    assert "prizes" not in sys.modules


@pytest.mark.parametrize(
    ("top", "rules", "message"),
    [
        ("1 / 0", {}, "game.py, line 9: ZeroDivisionError"),
        ("1 // (2 - self.times)", {"times": 2}, "game.py, line 9: ZeroDivisionError"),
        ("sys.exit(3)", {}, "game.py, line 9: SystemExit"),
        ("fractions.Fraction('x')", {}, "game.py, line 9: ValueError"),
        ("importlib.import_module('prizes').NONE", {}, "line 9: AttributeError: module 'prizes'"),
        ("1", {"times": "many"}, "^times"),
    ],
)
def test_a_fault_in_init_is_blamed_on_its_line(tmp_path, top, rules, message):
    file = write(tmp_path, "module", 10)
    file.write_text(STARTING.format(top))
    for game in (file, run_python(file, "").Prize):
        with pytest.raises(BadInput, match=message):
            load(game, **rules)


def test_an_init_that_needs_arguments_is_blamed(tmp_path):
    (tmp_path / "game.py").write_text(STARTING.format(1).replace("self, **", "self, size, **"))
    with pytest.raises(BadInput, match=r"game.py, line 7: TypeError.*size"):
        load(tmp_path / "game.py")
