"""The games that the page offers, and their rules. No request can name a file or Python code."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from oddsmith.api.loading import load, rules_for
from oddsmith.api.playing import found_by, recorded_rules, settings_of, stepper_for
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, TooLarge
from oddsmith.model.machine import IN_BROWSER
from oddsmith.model.rules import Rules
from oddsmith.race.race import Race
from oddsmith.race.rules import rule_file
from oddsmith.race.rules.settings import RaceRules
from oddsmith.table.record import BUILT_IN, RACE, Seat
from oddsmith.table.score_card_stepper import SCORE_CARDS
from oddsmith.table.stepper import Moment, Stepper
from oddsmith.turn.until_bust import gathered

CLASSES = ("zombie-dice", *SCORE_CARDS)
MOST_SELECTIONS = 1_000_000  # eight dice have 126,000
MOST_COMBINATIONS = 100

# By strategy: what its machine is called, and how it plays.
MACHINES = {
    "optimal": ("Expert", "the best play"),
    "card": ("Box lid", "plays by the box-lid card"),
    "card:pocket": ("Pocket", "plays by the pocket card"),
    "pencil": ("Pencil", "simple thresholds"),
    "max-points": ("Greedy", "the most points, whatever the score"),
    "random": ("Random", "any legal move"),
}

_FIRST = ("marbles", "farkle", "ten-thousand", "zilch", "pig", *CLASSES)
_LONGEST_GAME = 300  # times the points that are gathered between two busts


def built_in_names() -> list[str]:
    """Return the built-in games that the page offers, the best known first."""
    return list(dict.fromkeys([*_FIRST, *rule_file.built_in_names()]))


@lru_cache
def entry(name: str) -> dict[str, object]:
    """Return how a built-in game is listed, without the work of building it."""
    is_class = name in CLASSES
    title = name.replace("-", " ").title() if is_class else rule_file.read(name, {}).name
    return {"rules": name, "name": title, "has_form": not is_class}


def built_in(name: str) -> Rules:
    """Return the rules of a built-in game."""
    if name in CLASSES:
        return of_record({"kind": BUILT_IN, "name": name}, settings_of(load(name)))
    return race_of(rule_file.read(name, {}))


def is_offered(game: Mapping[str, str]) -> bool:
    """Return whether the page can show a record with this `game`."""
    kind = game.get("kind")
    return kind == RACE or (kind == BUILT_IN and game.get("name") in CLASSES)


def of_record(game: Mapping[str, str], rules: Mapping[str, Any]) -> Rules:
    """Return the rules that a record's `game` and `rules` give."""
    if not is_offered(game):
        raise BadInput("The page does not have this game. `oddsmith play` opens it.")
    if game["kind"] == RACE:
        return race_from(rules)
    if IN_BROWSER and game["name"] not in SCORE_CARDS:  # its turn is explored by Numba
        raise BadInput("This game is too large for a phone. `oddsmith serve` opens it.")
    return _class(game["name"], json.dumps(rules, sort_keys=True))


def as_record(rules: Rules) -> dict[str, Any]:
    """Return the arguments with which `of_record` gives these rules."""
    return {"game": found_by(rules), "rules": recorded_rules(rules)}


@lru_cache(maxsize=16)
def _class(name: str, rules: str) -> Rules:
    settings = json.loads(rules)
    shared = {key: settings.pop(key) for key in ("players", "target") if key in settings}
    if not shared or name in SCORE_CARDS:
        return rules_for(load(name, **settings))
    # A turn is slow to explore, and does not depend on these two.
    game = load(name, **settings, **shared)
    race = _class(name, json.dumps(settings, sort_keys=True))
    assert isinstance(race, Race)
    return race.changed(**{key: getattr(game, key) for key in shared})


def race_from(settings: object, name: str = "House rules") -> Race:
    """Return the race that a request gives. It is kept smaller than a file's may be."""
    given = typed.mapping("rules", settings)
    entries = len(given) + sum(len(each) for each in given.values() if isinstance(each, Mapping))
    if entries > 2 * MOST_COMBINATIONS:
        raise TooLarge(f"The page takes rules with at most {MOST_COMBINATIONS} combinations.")
    return race_of(rule_file.from_settings(given, name))


@lru_cache(maxsize=32)
def race_of(rules: RaceRules) -> Race:
    """Return the race of some rules, if it is small enough for the page."""
    if max(seat.hands.selections() for seat in rules.every_seat) > MOST_SELECTIONS:
        raise TooLarge(
            "These dice have too many different rolls for the page. Use fewer, or the command line."
        ).about("dice", rule_file.TOO_MANY_ROLLS)
    return Race.of(rules)


def highest_target(race: Race) -> int:
    """Return a round number past which a game would take several hundred turns each."""
    most = int(_LONGEST_GAME * gathered(race.table)[race.table.start] * race.unit)
    return max(round(most, 1 - len(str(most))), 1)


def with_target(race: Race, target: object) -> Race:
    """Return a race to another target."""
    wanted = typed.number("The target", target, 1)
    if wanted == race.target:
        return race
    if wanted > (most := highest_target(race)):
        raise BadInput(f"That target would take hundreds of turns each. The most is {most:,}.")
    if race.has_dice:
        return race_from(race.settings() | {"target": wanted})
    return race.changed(target=wanted)


def first_moment(rules: Rules) -> tuple[Stepper, Moment]:
    """Return the start of a game that nobody is playing."""
    stepper = stepper_for(rules)
    seats = tuple(Seat(str(number)) for number in range(rules.settings()["players"]))
    return stepper, stepper.start(seats, {})


def strategies_for(rules: Rules) -> list[str]:
    """Return the machines that can play a game."""
    if not isinstance(rules, Race):
        return ["optimal", "random"]
    has_six_dice = rules.has_dice and rules.dice == 6
    return [strategy for strategy in MACHINES if strategy != "pencil" or has_six_dice]
