"""Loading games. This is the only place that turns names into games."""

import copy
import importlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

from oddsmith import games
from oddsmith.graph.annotations import annotations_of
from oddsmith.graph.loader import load_class, new_game, only_game
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import Schema
from oddsmith.graph.secrets.rules import SecretRules
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.model.files import python_file
from oddsmith.model.game import Game, members, rules_of
from oddsmith.model.rules import Rules
from oddsmith.model.turn import SHARED_RULES, Turn
from oddsmith.race.race import Race, TurnRace
from oddsmith.race.rules import rule_file
from oddsmith.race.rules.position import FIELDS

GameLike = str | Path | Race | Game | type[Game]
Words = Mapping[str, object]
Given = TypeVar("Given")


def game_names() -> list[str]:
    """Return the names of the built-in games: the races, then the others."""
    return [*rule_file.built_in_names(), *games.names()]


def built_in_named(game: str) -> str | None:
    """Return the built-in game that goes by some name, however that is spelt."""
    classes = {typed.squashed(name): name for name in games.names()}
    return classes.get(typed.squashed(game)) or rule_file.built_in_named(game)


def load(game: GameLike, /, **rules: object) -> Race | Game:
    """Return a built-in game, a file's game or a loaded one, with some rules changed.

    >>> load("marbles", target=5000, points={"111": 1000}).target
    5000
    >>> load("cash-king", moves=10)
    CashKing(sides=20, moves=10)
    """
    found = _find(game)
    if isinstance(found, Game):
        names = {typed.plain(name): name for name in rules_of(type(found))}
        changes = {names.get(typed.plain(name), name): value for name, value in rules.items()}
        settings = {name: getattr(found, name) for name in names.values()}
        return new_game(type(found), settings | changes) if changes else found
    return found if isinstance(found, Race) and not rules else Race.read(found, rules)


def own_option(game: GameLike, words: dict[str, object], name: str, given: Given) -> Given | None:
    """Return a keyword's value, unless the game has a rule or field so named, which gets it."""
    if given is None or not isinstance(found := _find(game), Game):
        return given
    if name not in {
        *members(type(found)),
        *(n for base in type(found).__mro__ for n in annotations_of(base)),
    }:
        return given
    words[name] = given
    return None


def rules_for(game: Race | Game) -> Rules:
    """Return a loaded game as its engine presents it."""
    if isinstance(game, Turn):
        return TurnRace.of_turn(game)
    if not isinstance(game, Game):
        return game
    schema = Schema(copy.copy(game))
    return (SecretRules if schema.has_secrets else GameRules)(game, schema)


def class_of(rules: Rules) -> Game | None:
    """Return the class that some rules are of, with those rules, unless they are a rule file's."""
    if isinstance(rules, TurnRace):
        game = load(rules.turn.turn, **{name: getattr(rules, name) for name in SHARED_RULES})
        assert isinstance(game, Game)
        return game
    return rules.game if isinstance(rules, GameRules) else None


def split(game: GameLike, words: Words) -> tuple[Rules, dict[str, object]]:
    """Return the game with the rules among `words` applied, and the fields of a position."""
    found = _find(game)
    if isinstance(found, Game):
        keys = [typed.plain(name) for name in rules_of(type(found))]
        changes = {word: value for word, value in words.items() if typed.plain(word) in keys}
        rules = rules_for(load(found, **changes))
        assert isinstance(rules, GameRules | TurnRace)
        fields = _fields(words, changes, list(map(typed.plain, rules.fields)), keys)
        return _for_scores(rules, fields, changes) if isinstance(rules, Race) else rules, fields

    changes = {w: v for w, v in words.items() if typed.plain(w).partition(".")[0] in rule_file.KEYS}
    fields = _fields(words, changes, FIELDS, [*rule_file.KEYS, "streak.penalty", "streak.floor"])
    race = found if isinstance(found, Race) and not changes else Race.read(found, changes)
    return _for_scores(race, fields, changes), fields


def _for_scores(race: Race, fields: Words, changes: Words) -> Race:
    """Return a race for as many players as the fields have scores."""
    players = len(race.position({"score": fields.get("score")}).score)
    if players != race.players:
        if "players" in map(typed.plain, changes):
            raise BadInput(
                f"players is {race.players}, but score lists {players}. Leave players out."
            )
        race = race.changed(players=players)
    return race


def _fields(
    words: Words, changes: Words, names: Collection[str], keys: Collection[str]
) -> dict[str, object]:
    """Return the words that are not changes of rule, which must be fields."""
    fields: dict[str, object] = {}
    for word, value in words.items():
        if typed.plain(word) in fields:
            raise BadInput(f"{typed.plain(word)} is given twice. Keep one.")
        if typed.plain(word) in names:
            fields[typed.plain(word)] = value
        elif word not in changes:
            raise unknown("key", word, [*names, *keys])
    return fields


def _find(game: GameLike) -> Game | Race | str | Path:
    """Return a game that is a class as an instance, and leave races for their reader."""
    if isinstance(game, Game | Race):
        return (class_of(game) or game) if isinstance(game, Race) else game
    if isinstance(game, type) and issubclass(game, Game):
        return new_game(game, {})
    if not isinstance(game, str | Path):
        raise BadInput(f"A game is a name, a path, a Race or a Game, not {quoted(game)}.")
    if found := python_file(str(game)):
        return new_game(load_class(found.path, ":".join(found.parts) or None), {})
    if isinstance(game, Path):
        return game
    name = built_in_named(game)
    if name in games.names():
        return only_game(importlib.import_module(f"{games.__name__}.{typed.plain(name)}"))()
    if not name and not set(game) & set("./\\"):
        raise unknown("game", game, game_names())
    return game
