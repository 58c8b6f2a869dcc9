"""Loading a `Game` class from a user's Python file, and making a game of it."""

import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from oddsmith.graph.source import is_users, line_of
from oddsmith.model.errors import BadInput, unknown
from oddsmith.model.game import Game
from oddsmith.model.neighbours import is_among_libraries, run_of
from oddsmith.model.text import listed
from oddsmith.model.user_code import among_neighbours, described, run_python


def load_class(path: Path, name: str | None) -> type[Game]:
    """Return the game in a file, or the one of this name where it holds several."""
    return only_game(run_python(path, "a built-in game, a rule file or a Python file"), name, path)


def only_game(module: ModuleType, name: str | None = None, path: Path | None = None) -> type[Game]:
    """Return the one game that a module defines, or the one of this name."""
    games = {
        found: game
        for found, game in vars(module).items()
        if isinstance(game, type) and issubclass(game, Game) and game.__module__ == module.__name__
    }
    if not games:
        raise BadInput(f"{path} holds no game. Write one as `class Name(Game):`.")
    if name is None and len(games) > 1:
        raise BadInput(f"{path} holds {listed(games)}. Choose one, as in {path}:{min(games)}.")
    if name is not None and name not in games:
        raise unknown("class", name, games)
    return games[name or min(games)]


def new_game(kind: type[Game], rules: Mapping[str, object]) -> Game:
    """Return a game with these rules. A fault in its `__init__` is blamed on the user's line."""
    try:
        with among_neighbours(kind.__module__):
            return kind(**rules)
    except (Exception, SystemExit) as error:
        calls = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, BadInput) and any(code is Game.__init__.__code__ for code, _ in calls):
            raise  # a rule was given a bad value, which is no fault of the class
        lines = [
            (code.co_filename, line)
            for code, line in calls
            if is_users(code.co_filename) and not is_among_libraries(code.co_filename)
        ]
        file, line = lines[-1] if lines else line_of(kind.__init__)
        message = described(error, run_of(kind.__module__))
        raise BadInput(f"{file}, line {line}: {message}") from error
