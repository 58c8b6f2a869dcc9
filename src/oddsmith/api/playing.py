"""Starting, opening and reviewing recorded games."""

import inspect
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from oddsmith import games
from oddsmith.api.loading import GameLike, Words, class_of, load, rules_for, split
from oddsmith.api.measuring import players_of
from oddsmith.graph.rules import GameRules
from oddsmith.graph.secrets.rules import SecretRules
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, blaming, quoted
from oddsmith.model.files import python_file
from oddsmith.model.game import Game, rules_of
from oddsmith.model.match import OPTIMAL
from oddsmith.model.progress import Progress, silent
from oddsmith.model.rules import Move, Optimum, Options, Position, Rules
from oddsmith.race.race import Race, TurnRace
from oddsmith.race.rules import rule_file, rule_values
from oddsmith.table import record as records
from oddsmith.table.class_stepper import ClassStepper
from oddsmith.table.race_stepper import RaceStepper
from oddsmith.table.record import BUILT_IN, FILE, MACHINES, RACE, REAL, SIMULATED, Record, Seat
from oddsmith.table.recorded_game import RecordedGame
from oddsmith.table.review import Review
from oddsmith.table.score_card_stepper import SCORE_CARDS, ScoreCardStepper
from oddsmith.table.secret_stepper import SecretStepper
from oddsmith.table.stepper import Adviser, Stepper
from oddsmith.table.turn_stepper import TurnStepper

_KEPT = 32  # solutions


class Solver:
    """An adviser that solves what it is asked about, and remembers it."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._optimum = lru_cache(_KEPT)(self._solve)
        self._match = lru_cache(_KEPT)(self._seat)

    def optimum(self, rules: Rules) -> Optimum:
        """Return the optimum of some rules."""
        return self._optimum(rules)

    def choose(self, rules: Rules, strategy: str, position: Position) -> Move:
        """Return the move of a simple strategy in a race."""
        return self._match(rules, strategy).choose(position)

    def _solve(self, rules: Rules) -> Optimum:
        return rules.solve(None, rules.position({}), self._options)

    def _seat(self, rules: Rules, strategy: str) -> Any:
        players = players_of(rules, [strategy], self._options) * rules.settings()["players"]
        return rules.match_maker(self._options)(players, rules.position({}))


def start_game(
    game: GameLike,
    names: Sequence[str],
    words: Words,
    dice: str | None,
    seed: object,
    path: Path | None,
    adviser: Adviser,
) -> RecordedGame:
    """Start a game. A name that is a strategy's is a machine, and with no names it is you alone."""
    if path and path.suffix.lower() != ".json":
        raise BadInput(f"A record is a JSON file. Give a name such as {path.stem or 'game'}.json.")
    rules, fields = _with_seats(game, len(names), words)
    count = max(len(names), 1) if has_score_cards(rules) else int(rules.settings()["players"])
    if len(names) > count:
        raise BadInput(f"{rules.name} has seats for {count}, and {len(names)} are named.")
    seats = _seats([*(names or ["You"]), *[OPTIMAL] * count][:count])
    has_secrets = isinstance(rules, SecretRules)
    usual = (
        REAL if names and not (has_secrets or any(seat.strategy for seat in seats)) else SIMULATED
    )
    record = new_record(rules, seats, fields, dice or usual, seed)
    if has_secrets and record.dice == REAL:
        raise BadInput(
            "Typing in real dice would give away the secrets. Use advise at a real table."
        )
    name = f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}.json"
    recorded = RecordedGame(path or records.folder() / name, record, stepper_for(rules), adviser)
    recorded.create()
    return recorded


def new_record(
    rules: Rules, seats: tuple[Seat, ...], fields: Words, dice: object, seed: object
) -> Record:
    """Return the record of a game that has no step yet."""
    dice = typed.keyword("dice", dice, (REAL, SIMULATED))
    record = Record(found_by(rules), recorded_rules(rules), seats, fields, dice)
    return record if seed is None else replace(record, seed=typed.number("seed", seed))


def _with_seats(game: GameLike, named: int, words: Words) -> tuple[Rules, dict[str, object]]:
    """Return a game and its start. Unless `words` say how many play, two or more names do."""
    # Scores are left to the game in progress, which takes ones that the rules cannot make.
    given = {typed.plain(name): value for name, value in words.items()}
    rules, fields = split(game, {k: v for k, v in words.items() if typed.plain(k) != "score"})
    count = named if named > 1 else 0
    if "score" in given:
        if isinstance(rules, Race):
            scores = typed.with_commas(given["score"])
            given["score"] = list(typed.numbers("score", scores, -typed.LARGEST))
        fields["score"] = given["score"]
    if "players" in given:
        return rules, fields
    if isinstance(rules, Race):
        count = count or len(typed.items(given.get("score", [])))
        players = rule_values.read("players", count or rules.players, ())
        return rules.changed(players=players), fields
    assert isinstance(rules, GameRules)
    if count and "players" in rules_of(type(rules.game)):
        return rules_for(load(rules.game, players=count)), fields
    return rules, fields


def _seats(names: list[str]) -> tuple[Seat, ...]:
    seats = []
    for place, name in enumerate(names):
        if python_file(name) or name.lower().endswith(".toml"):
            raise BadInput(f"A machine plays {MACHINES}, and not a file such as {quoted(name)}.")
        strategy = records.strategy_in(name)
        is_shared = strategy and names.count(name) > 1
        shown = f"{name} {names[: place + 1].count(name)}" if is_shared else name
        seats.append(records.read_seat({"name": shown, "strategy": strategy}))
    return tuple(seats)


def recorded_rules(rules: Rules) -> dict[str, object]:
    """Return a game's `rules` as a record holds them."""
    return settings_of(class_of(rules) or rules)


def settings_of(game: Game | Rules) -> dict[str, object]:
    """Return every rule of a class or of a rule file."""
    if isinstance(game, Game):
        return {name: getattr(game, name) for name in rules_of(type(game))}
    return game.settings()


def found_by(rules: Rules) -> dict[str, str]:
    """Return a record's `game`, by which these rules are found again."""
    if not (game := class_of(rules)):
        return {"kind": RACE}
    kind = type(game)
    if kind.__module__.startswith(games.__name__):
        return {"kind": BUILT_IN, "name": kind.__module__.rpartition(".")[2].replace("_", "-")}
    file = Path(inspect.getfile(kind)).resolve()
    return {"kind": FILE, "name": kind.__name__, "path": str(file), "source": _source(file)}


def _source(file: Path) -> str:
    return file.read_text("utf-8", errors="replace")


def has_score_cards(rules: Rules) -> bool:
    """Return whether a game for one is also played by several, with a card each."""
    game = found_by(rules)
    return game["kind"] == BUILT_IN and game["name"] in SCORE_CARDS


def stepper_for(rules: Rules) -> Stepper:
    """Return the steps of a game."""
    if isinstance(rules, TurnRace):
        return TurnStepper(rules)
    if isinstance(rules, Race):
        return RaceStepper(rules)
    assert isinstance(rules, GameRules)
    if has_score_cards(rules):
        return ScoreCardStepper(rules)
    return (SecretStepper if isinstance(rules, SecretRules) else ClassStepper)(rules)


def open_game(path: Path, adviser: Adviser, game: GameLike | None = None) -> RecordedGame:
    """Return the game in a record. One that is a class of the user's may need its `game` named."""
    record = records.read(path)
    with blaming(str(path)):
        rules = _rules_in(record, path, game)
    return RecordedGame(path, record, stepper_for(rules), adviser)


def _rules_in(record: Record, path: Path, game: GameLike | None) -> Rules:
    kind, name = record.game.get("kind"), record.game.get("name")
    if kind == RACE:
        return Race.of(rule_file.from_settings(record.rules))
    if kind == BUILT_IN and name in games.names():
        game = name
    elif kind != FILE:
        raise BadInput(f"Its game is not one that is known here: {quoted(dict(record.game))}.")
    elif game is None:
        # A record may come from anybody, so only one's own may name code to run.
        file = Path(typed.CONTROL.sub("", record.game.get("path", "")))
        is_own = path.resolve().parent == records.folder().resolve() and file.suffix == ".py"
        if not (is_own and file.is_file() and _source(file) == record.game.get("source")):
            raise BadInput(
                f"This game is the Python class {quoted(name)}. "
                "Name its file, as in --game mine.py."
            )
        game = f"{file}:{name}"
    found = load(game, **record.rules)
    if not isinstance(found, Game):
        raise BadInput(f"This game is a Python class, and {found.name} is a race.")
    return rules_for(found)


def review(
    file: str | Path,
    /,
    game: GameLike | None = None,
    *,
    cache: bool = True,
    progress: Progress = silent,
) -> Review:
    """Return the mistakes and the luck of a recorded game. `game` is its class, if it has one."""
    return Review(open_game(Path(file), Solver(Options(cache=cache, progress=progress)), game))
