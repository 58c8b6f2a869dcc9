"""The verbs that load and solve. This is the only place that turns names into games."""

import importlib
from collections.abc import Collection, Mapping
from pathlib import Path

from oddsmith import games
from oddsmith.graph.loader import load_class, new_game, only_game
from oddsmith.graph.rules import GameRules
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.model.files import python_file
from oddsmith.model.game import Game, rules_of
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.progress import Progress, silent
from oddsmith.model.rules import Options, Rules
from oddsmith.model.solution import Solution
from oddsmith.model.turn import Turn
from oddsmith.race.race import Race, TurnRace
from oddsmith.race.rules import rule_file
from oddsmith.race.rules.position import FIELDS
from oddsmith.race.rules.position_fields import read_sets, require_pot
from oddsmith.race.solve.odds import Odds, odds_of

GameLike = str | Path | Race | Game | type[Game]
Words = Mapping[str, object]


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


def solve(
    game: GameLike,
    /,
    objective: str | None = None,
    *,
    exact: bool = False,
    cache: bool = True,
    progress: Progress = silent,
    engine: str | None = None,
    max_positions: int | None = None,
    compile: bool | None = None,
    full: bool | None = None,
    **words: object,
) -> Solution:
    """Return the best way to play. `words` change rules, or give the position to value.

    Three players of a race are solved in `full` if that is asked for, quick or cached.

    >>> solve("cornhole", exact=True).value
    Fraction(2137, 2500)
    >>> round(solve("pig", target=10, score=(0, 5)).value, 6)
    0.659152
    """
    options = Options(exact, cache, progress, engine, max_positions, compile, full)
    return solve_split(*split(game, words), objective, options)


def solve_split(rules: Rules, fields: Words, objective: str | None, options: Options) -> Solution:
    """Return the best way to play, from what `split` gives."""
    if options.engine is not None:
        options = options._replace(engine=typed.keyword("engine", options.engine, ["general"]))
    if options.max_positions is not None:
        typed.number("The most positions", options.max_positions, 1, 10**9)
    position = rules.position(fields)
    if isinstance(rules, Race) and rules.has_dice:
        require_pot(rules, fields, position)
    return Solution(rules, objective, position, options)


def odds(
    game: GameLike,
    /,
    *,
    patterns: bool = False,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Odds:
    """Return the odds of one roll and one turn of a race.

    `words` change rules, or give the `score`, the `sets` that are down, a `pot` to reach, or the
    `seat` whose dice are rolled.

    >>> odds("marbles")[6].bust
    Fraction(5, 162)
    """
    return odds_split(*split(game, words), patterns, Options(cache=cache, progress=progress))


def odds_split(race: Rules, fields: Words, patterns: bool, options: Options) -> Odds:
    """Return the odds of a race, from what `split` gives."""
    if not isinstance(race, Race):
        raise BadInput(f"odds is for races, and {race.name} is not one. Try solve or table.")
    race.require_dice("odds")
    if extra := fields.keys() - {"score", "busts", "pot", "sets", "seat", "round"}:
        raise BadInput(f"odds covers every roll, so it takes no {min(extra)}. Use advise for that.")
    position = race.position({name: fields.get(name) for name in ("score", "busts", "round")})
    if fields.get("seat") is not None:
        if not race.terms.has_seats:
            raise BadInput("Every seat rolls the same dice in this game. Leave seat out.")
        position = position._replace(seat=typed.number("seat", fields["seat"], 1, MOST_PLAYERS) - 1)
    if fields.get("sets"):
        position = position._replace(sets=read_sets(race, fields["sets"], left=1))
    pot = None if fields.get("pot") is None else typed.number("The pot to reach", fields["pot"], 1)
    return odds_of(race, position, options, patterns, pot)


def rules_for(game: Race | Game) -> Rules:
    """Return a loaded game as its engine presents it."""
    if isinstance(game, Turn):
        return TurnRace.of_turn(game)
    return GameRules(game) if isinstance(game, Game) else game


def class_of(rules: Rules) -> Game | None:
    """Return the class that some rules are of, with those rules, unless they are a rule file's."""
    if isinstance(rules, TurnRace):
        game = load(rules.turn.turn, players=rules.players)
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
