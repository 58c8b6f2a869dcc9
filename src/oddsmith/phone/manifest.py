"""The manifest of an exported game: its parts, or files of values or code, and its rules."""

import json
from typing import Any, TypedDict

from oddsmith.graph.rules import GameRules
from oddsmith.model.game import rules_of
from oddsmith.model.rules import Rules
from oddsmith.race.race import Race, TurnRace
from oddsmith.store.cache import key_of

CLASS = "class"  # the key of the tables of a game that is a Python class, such as Yahtzee
CARDS = "card", "card:pocket"


class Manifest(TypedDict):
    """An exported game, as JSON. Each part is named by a digest of its bytes."""

    name: str
    rules: str  # see `rules_key`
    kernels: dict[str, str]  # parts by name
    tables: dict[str, dict[str, str]]  # parts by the key of a solution, and then by array
    full: list[str]  # the dice by seat, as `repr(race.tables)`, that are solved in full for three
    cards: dict[str, Any]  # by strategy


def rules_key(rules: Rules) -> str:
    """Return a digest of some rules that leaves out their name, and who plays in which seat."""
    if isinstance(rules, TurnRace | GameRules):
        game = rules.turn.turn if isinstance(rules, TurnRace) else rules.game
        settings = {name: getattr(game, name) for name in rules_of(type(game))}
        settings["class"] = type(game).__name__
    else:
        settings = rules.settings()
    if isinstance(rules, Race):
        settings |= {"name": None, "players": None}
        if rules.player:
            settings["player"] = sorted({repr(each.weights) for each in rules.every_seat})
    return key_of(json.dumps(settings, sort_keys=True, default=str))
