"""Loading a `Game` class from a user's Python file."""

from pathlib import Path
from types import ModuleType

from oddsmith.model.errors import BadInput, unknown
from oddsmith.model.game import Game
from oddsmith.model.text import listed
from oddsmith.model.user_code import run_python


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
