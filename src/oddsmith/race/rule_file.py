"""Reading rule files: `extends`, changes given as NAME=VALUE, and the checks on both."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, TooLarge, blaming, unknown
from oddsmith.model.files import read_toml
from oddsmith.model.text import dice_count, listed
from oddsmith.race import keys
from oddsmith.race.hands import Hands
from oddsmith.race.possible import always_lost_to, can_show
from oddsmith.race.rules import MOST_PLAYERS, Points, RaceRules, Weights

MOST_DICE = 12
MOST_SIDES = 100
MOST_SELECTIONS = 5_000_000  # of dice from rolls; twelve alike dice fit, or six that all differ
MOST_BUSTS = 20  # in a streak
MOST_FILES = 20  # in a chain of `extends`

CHOICES = {
    "tie": ("first", "split"),
    "piggyback": ("off", "anyone", "on-board"),
    "keep": ("any", "all"),
    "hot_dice": ("optional", "forced"),
    "finish": ("reach", "exact"),
}

_BUILT_IN = Path(__file__).parent / "builtin"
_OTHER_NAMES = {
    "marbles": ("Mississippi Marbles", "Mississippi"),
    "ten-thousand": ("10000", "10k", "Dice 10000", "10000 Dice", "Dix Mille"),
    "zilch": ("Zonk",),
    "farkle": ("Farkel",),
    "kingdom-come": ("Kingdom Come dice",),
}
_TABLES = ("points", "lose", "streak")


def _weights(key: str, value: object) -> Weights | tuple[Weights, ...]:
    """Return one list for all the dice, or one for each. In a word, slashes part the lists."""
    dice = re.split(r"/|\]\s*,\s*\[", value) if isinstance(value, str) else typed.items(value)
    if (
        len(dice) == 1
        if isinstance(value, str)
        else not any(isinstance(d, list | tuple) for d in dice)
    ):
        return _die(key, value)
    by_die = tuple(_die(key, die) for die in dice)
    if len(set(map(len, by_die))) > 1:
        raise BadInput(f"{key} must have as many for each die. Give a face that a die lacks a 0.")
    return by_die


def _die(key: str, value: object) -> Weights:
    weights = typed.numbers(key, value)
    if not 2 <= len(weights) <= MOST_SIDES or not any(weights):
        raise BadInput(f"{key} must list a weight for each of 2 to {MOST_SIDES} sides, not all 0.")
    return weights


_READERS: dict[str, Callable[[str, object], object]] = {
    "name": typed.line,
    "players": partial(typed.number, least=1, most=MOST_PLAYERS),
    "dice": partial(typed.number, least=1, most=MOST_DICE),
    "weights": _weights,
    "target": partial(typed.number, least=1),
    "opening": typed.number,
    "min_bank": typed.number,
    "final_round": typed.switch,
    **{key: partial(typed.keyword, choices=choices) for key, choices in CHOICES.items()},
    "nothing": typed.number,
}
_STREAK_READERS = {
    "busts": partial(typed.number, most=MOST_BUSTS),
    "penalty": partial(typed.number),
    "floor": partial(typed.number, least=-typed.LARGEST),
}
_EXAMPLES = {"points": "points.111=1000", "lose": "lose.2222=score", "streak": "streak.busts=0"}
KEYS = (*_READERS, *_TABLES)


class _Entry(NamedTuple):
    """An entry of a table."""

    key: str
    value: Any
    origin: str  # the file that it came from, or nothing for a NAME=VALUE change
    step: int  # how many files and sets of changes were laid down before it
    inherited: bool = False  # whether the dice were changed after it was written


def built_in_names() -> list[str]:
    """Return the names of the built-in races."""
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def built_in_named(game: str) -> str | None:
    """Return the built-in race that goes by some name, however that is spelt."""
    for name in built_in_names():
        if typed.squashed(game) in map(typed.squashed, (name, *_OTHER_NAMES.get(name, ()))):
            return name
    return None


def locate(game: str | Path, folder: Path = Path()) -> Path:
    """Return the rule file of a built-in name, or of a path from `folder`."""
    if isinstance(game, str) and (name := built_in_named(game)):
        return _BUILT_IN / f"{name}.toml"
    if isinstance(game, str) and not set(game) & set("./\\"):
        raise unknown("game", game, built_in_names())
    return folder / os.path.expanduser(game)  # noqa: PTH111 (the method can raise)


def read(game: str | Path | RaceRules, changes: Mapping[str, object]) -> RaceRules:
    """Return the rules of a built-in race, a file or other rules, with some of them changed."""
    draft = _Draft()
    if isinstance(game, RaceRules):
        draft.apply(game.settings(), "")
    else:
        path = locate(game)
        draft.apply_file(path, ())
        draft.origin = str(path)
    draft.apply(changes, "")
    return draft.finish()


def from_settings(settings: Mapping[str, object], name: str = "House rules") -> RaceRules:
    """Return the rules that some settings give. They open no file: `extends` names a built-in."""
    draft, rest = _Draft(), dict(settings)
    for key in [key for key in rest if typed.plain(key) == "extends"]:
        base = built_in_named(typed.line("extends", rest.pop(key)))
        if not base:
            raise BadInput(
                f"Here extends must name a built-in race: {listed(built_in_names(), 'or')}."
            )
        draft.apply_file(locate(base), ())
    draft.apply({"name": name}, "")
    draft.apply(rest, "")
    return draft.finish()


class _Draft:
    """Rules being gathered, each file or set of changes laid over those before."""

    def __init__(self) -> None:
        self.origin, self._dice_origin, self._steps = "", "", 0
        self._values: dict[str, Any] = {}
        self._tables: dict[str, dict[str, _Entry]] = {table: {} for table in _TABLES}

    def apply_file(self, path: Path, extended_by: tuple[Path, ...]) -> None:
        origin = path.stem if path.parent == _BUILT_IN else str(path)
        with blaming(origin):
            settings = read_toml(path, "a built-in game or a rule file")
            chain = (*extended_by, path.resolve())
            if path.resolve() in extended_by or len(chain) > MOST_FILES:
                raise BadInput("extends goes round in a loop. End the chain at a whole game.")
            bases = [settings.pop(key) for key in list(settings) if typed.plain(key) == "extends"]
            bases = [locate(typed.line("extends", base), path.parent) for base in bases]
        for base in bases:
            self.apply_file(base, chain)
        self._values["name"] = typed.CONTROL.sub("", path.stem)[:200].strip() or "race"
        self.apply(settings, origin)

    def apply(self, settings: Mapping[str, object], origin: str) -> None:
        values: dict[str, object] = {}
        tables: dict[str, dict[str, _Entry]] = {table: {} for table in _TABLES}
        with blaming(origin):
            for spelt, value in settings.items():
                key, dot, entry = spelt.partition(".")
                key = typed.plain(key)
                if key in tables:
                    given = {entry: value} if dot else value
                    _add_entries(tables[key], key, given, origin, self._steps)
                elif key in _STREAK_READERS:
                    raise BadInput(f"{key} belongs under a line [streak], or in streak.{key}=N.")
                elif key not in _READERS or dot:
                    raise unknown("key", spelt, [*KEYS, *(["extends"] if origin else [])])
                elif key in values:
                    raise BadInput(f"{key} is given twice. Keep one.")
                else:
                    values[key] = _READERS[key](key, value)
        self._values |= values
        self._steps += 1
        if "dice" in values or "weights" in values:
            self._dice_origin = origin
        for table, entries in self._tables.items():
            if "dice" in values or "weights" in values:
                entries |= {same: e._replace(inherited=True) for same, e in entries.items()}
            entries |= tables[table]

    def finish(self) -> RaceRules:
        with blaming(self.origin):
            for key, example in (("dice", 6), ("target", 10000)):
                if key not in self._values:
                    raise BadInput(f"{key} is missing. Add a line such as: {key} = {example}")
        rules = RaceRules(**self._values)
        if len(rules.weights_by_die) != rules.dice:
            with blaming(self._dice_origin):
                raise BadInput(
                    f"weights lists {dice_count(len(rules.weights))}, but dice is {rules.dice}. "
                    "Give a list for each die, or one list for all."
                )
        if Hands(rules).selections() > MOST_SELECTIONS:
            raise TooLarge(
                f"{rules.dice} dice of {rules.sides} sides have too many different rolls. "
                "Use fewer dice, fewer sides or fewer kinds of die."
            )
        tables: dict[str, Any] = {
            table: {e.key: e.value for e in entries.values() if _applies(rules, table, e)}
            for table, entries in self._tables.items()
        }
        rules = RaceRules(**self._values, **tables)
        self._check_streak(rules)
        entries = (e for e in self._tables["points"].values() if e.key in rules.points)
        return replace(rules, points={e.key: e.value for e in entries if self._can_keep(rules, e)})

    def _check_streak(self, rules: RaceRules) -> None:
        if rules.streak.get("busts") == 0:
            return
        for entry in self._tables["streak"].values():
            with blaming(entry.origin):
                for key, example in (("busts", 3), ("penalty", 500)):
                    if key not in rules.streak:
                        raise BadInput(f"streak.{key} is missing. Give it, as in {key} = {example}")

    def _can_keep(self, rules: RaceRules, entry: _Entry) -> bool:
        """Return whether a combination is ever not lost. Only a later change may make it so."""
        losers = always_lost_to(rules, entry.key)
        is_overtaken = any(self._tables["lose"][key].step > entry.step for key in losers)
        if losers and not (entry.inherited or is_overtaken):
            with blaming(entry.origin):
                raise BadInput(
                    f"points.{entry.key} can never be kept: every roll that holds it matches "
                    f"{listed((f'lose.{key}' for key in losers), 'or')}. Take one of them out."
                )
        return not losers


def _add_entries(
    entries: dict[str, _Entry], table: str, given: object, origin: str, step: int
) -> None:
    if not isinstance(given, Mapping):
        raise BadInput(f"{table} is a table. Set its entries, as in {_EXAMPLES[table]}.")
    for spelt, value in given.items():
        spelt = str(spelt).strip()
        if typed.plain(spelt) in KEYS:
            raise BadInput(f"{spelt} is inside [{table}]. Move it above the first [table] line.")
        if table != "streak" and typed.plain(spelt) in _STREAK_READERS:
            raise BadInput(f"{spelt} is inside [{table}]. Move it under a line [streak].")
        read: Points | str
        if table == "points":
            key = keys.points_key(spelt)
            read = _points(key, value)
        elif table == "streak":
            key = typed.plain(spelt)
            if key not in _STREAK_READERS:
                raise unknown("key of [streak]", spelt, _STREAK_READERS)
            if key == "penalty" and typed.is_number(value) and str(value).strip()[0] == "-":
                raise BadInput("streak.penalty is what is taken off, so write it with no minus.")
            read = _STREAK_READERS[key](f"streak.{key}", value)
        else:
            key = keys.lose_key(spelt)
            read = typed.keyword(f"lose.{key}", value, ("turn", "score", "off"))
        identity = keys.identity(key) if table == "points" else key
        if same := entries.get(identity):
            what = "rule" if table == "streak" else "dice"
            raise BadInput(f"{table}.{spelt} and {same.key} name the same {what}. Keep one.")
        entries[identity] = _Entry(key, read, origin, step)


def _points(key: str, value: object) -> Points:
    is_list = isinstance(value, list | tuple) or len(typed.items(value)) > 1
    if is_list and key.isalpha() and not typed.is_number(value):
        return typed.numbers(f"points.{key}", value)
    return typed.number(f"points.{key}", value)


def _applies(rules: RaceRules, table: str, entry: _Entry) -> bool:
    """Return whether an entry is in force. Only an inherited one may be impossible to roll."""
    key, value = entry.key, entry.value
    if table == "streak" or value == "off":
        return table == "streak"
    with blaming(entry.origin):
        if keys.size(key) > rules.dice:
            flaw = f"needs {keys.size(key)} dice, and this game has {dice_count(rules.dice)}"
        elif key.isalpha() and len(set(key)) > rules.sides:
            flaw = f"needs {len(set(key))} different faces, and these dice have {rules.sides}"
        elif lacking := [f for f in key if f.isdigit() and not 1 <= int(f) <= rules.sides]:
            flaw = f"has a {lacking[0]}, and these dice show 1 to {rules.sides}"
        elif not can_show(rules, key.rstrip("+")):
            flaw = "needs a face that too few dice can show"
        elif isinstance(value, tuple) and len(value) != rules.sides:
            raise BadInput(
                f"{table}.{key} lists {len(value)} amounts. Give one amount, "
                f"or one for each of the {rules.sides} sides."
            )
        else:
            return True
        if entry.inherited or value == 0:
            return False
        raise BadInput(f"{table}.{key} can never be rolled: it {flaw}.")
