"""Reading rule files: `extends`, changes given as NAME=VALUE, and the checks on both.

Each file or set of changes is laid over those before it. An entry is inherited if a later one
changed the dice. An inherited entry that the new dice make impossible is dropped, and any other
impossible entry is an error.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, TooLarge, blaming, unknown
from oddsmith.model.files import read_toml
from oddsmith.model.text import dice_count, listed
from oddsmith.race.rules import rule_values
from oddsmith.race.rules.possible import always_lost_to, why_never_rolled, why_no_meaning
from oddsmith.race.rules.rule_values import STREAK_READERS
from oddsmith.race.rules.settings import RaceRules
from oddsmith.turn.dice import face_names, keys
from oddsmith.turn.dice.face_names import Names

# The limit on `Hands.selections`. Twelve alike dice fit, or six that all differ.
MOST_SELECTIONS = 5_000_000
MOST_FILES = 20  # in a chain of `extends`
TOO_MANY_ROLLS = "These dice can fall in too many ways. Use fewer dice, sides or kinds of die."

_BUILT_IN = Path(__file__).parent / "builtin"
_OTHER_NAMES = {
    "marbles": ("Mississippi Marbles", "Mississippi"),
    "ten-thousand": ("10000", "10k", "Dice 10000", "10000 Dice", "Dix Mille"),
    "zilch": ("Zonk",),
    "farkle": ("Farkel",),
    "kingdom-come": ("Kingdom Come dice",),
}
_TABLES = ("points", "lose", "streak", "player")
# The rules that some dice rule out. `wild` is early, since it decides what can be rolled.
_DICE_RULES = ("faces", "wild", "add_on", "last_pair", "neutral", "roll_after", "instant_win")
_EXAMPLES = {
    "points": "points.111=1000",
    "lose": "lose.2222=score",
    "streak": "streak.busts=0",
    "player": "player.2.weights=2,1,1,1,1,1, or say how many play, as in players=2",
}
KEYS = (*rule_values.KEYS, *_TABLES)


class _Entry(NamedTuple):
    """The value of a key, or an entry of a table."""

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
    draft = _Draft()
    rest = dict(settings)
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
        self.origin = ""
        self._dice_origin = ""
        self._steps = 0
        self._values: dict[str, _Entry] = {}
        self._tables: dict[str, dict[str, _Entry]] = {table: {} for table in _TABLES}

    def apply_file(self, path: Path, extended_by: tuple[Path, ...]) -> None:
        origin = path.stem if path.parent == _BUILT_IN else str(path)
        with blaming(origin):
            settings = read_toml(path, "a built-in game or a rule file")
            chain = (*extended_by, path.resolve())
            if path.resolve() in extended_by:
                raise BadInput("extends goes round in a loop. End the chain at a whole game.")
            if len(chain) > MOST_FILES:
                raise BadInput(f"extends may go through at most {MOST_FILES} files. Merge some.")
            bases = [settings.pop(key) for key in list(settings) if typed.plain(key) == "extends"]
            bases = [locate(typed.line("extends", base), path.parent) for base in bases]
        for base in bases:
            self.apply_file(base, chain)
        name = typed.CONTROL.sub("", path.stem)[:200].strip() or "race"
        self._values["name"] = _Entry("name", name, origin, self._steps)
        self.apply(settings, origin)

    def apply(self, settings: Mapping[str, object], origin: str) -> None:
        values: dict[str, _Entry] = {}
        tables: dict[str, dict[str, _Entry]] = {table: {} for table in _TABLES}
        with blaming(origin):
            names = self._names_with(settings)
            for spelt, value in settings.items():
                key, dot, entry = spelt.partition(".")
                key = typed.plain(key)
                if key in tables:
                    given = {entry: value} if dot else value
                    _add_entries(tables[key], key, given, names, origin, self._steps)
                elif key in STREAK_READERS:
                    raise BadInput(f"{key} belongs under a line [streak], or in streak.{key}=N.")
                elif key not in rule_values.KEYS or dot:
                    raise unknown("key", spelt, [*KEYS, *(["extends"] if origin else [])])
                elif key in values:
                    raise BadInput(f"{key} is given twice. Keep one.")
                else:
                    read = rule_values.read(key, value, names)
                    values[key] = _Entry(key, read, origin, self._steps)
        self._steps += 1
        if "dice" in values or "weights" in values:
            self._dice_origin = origin
        if values.keys() & {"dice", "weights", "wild"} or tables["player"]:
            for entries in (self._values, *self._tables.values()):
                entries |= {same: e._replace(inherited=True) for same, e in entries.items()}
        self._values |= values
        for table, entries in self._tables.items():
            entries |= tables[table]

    def _names_with(self, settings: Mapping[str, object]) -> Names:
        """Return the names by which some settings may call faces: their own, or earlier ones."""
        names: Any = self._values["faces"].value if "faces" in self._values else ()
        for key, value in settings.items():
            if typed.plain(key) == "faces":
                names = rule_values.read("faces", value, ())
        return tuple(names)

    def finish(self) -> RaceRules:
        given = {key: entry.value for key, entry in self._values.items()}
        with blaming(self.origin):
            for key, example in (("dice", 6), ("target", 10000)):
                if key not in given and not (key == "target" and given.get("rounds")):
                    raise BadInput(f"{key} is missing. Add a line such as: {key} = {example}")
        own = {
            seat: e.value for seat, e in sorted(self._tables["player"].items()) if e.value != "off"
        }
        rules = RaceRules(**given, player=own)
        self._check_dice(rules)
        for key in _DICE_RULES:
            if key in self._values:
                rules = replace(rules, **{key: _in_force(rules, self._values[key])})
        tables: dict[str, Any] = {
            table: {e.key: e.value for e in entries.values() if _applies(rules, table, e)}
            for table, entries in self._tables.items()
            if table != "player"
        }
        rules = replace(rules, **tables)
        self._check_patterns(rules)
        self._check_streak(rules)
        entries = (e for e in self._tables["points"].values() if e.key in rules.points)
        return replace(rules, points={e.key: e.value for e in entries if self._can_keep(rules, e)})

    def _check_dice(self, rules: RaceRules) -> None:
        sets = [("weights", rules, self._dice_origin)]
        for seat in rules.player:
            origin = self._tables["player"][seat].origin
            sets.append((f"player.{seat}.weights", rules.seated(int(seat) - 1), origin))
        for key, seated, origin in sets:
            with blaming(origin):
                if len(seated.weights_by_die) != rules.dice:
                    raise BadInput(
                        f"{key} lists {dice_count(len(seated.weights))}, but dice is {rules.dice}. "
                        "Give a list for each die, or one list for all."
                    )
                if seated.sides != rules.sides:
                    raise BadInput(
                        f"{key} has {seated.sides} sides, and the other dice have {rules.sides}. "
                        "Give all as many, with a weight of 0 for a face that a die lacks."
                    )
            if seated.hands.selections() > MOST_SELECTIONS:
                raise TooLarge(
                    f"{rules.dice} dice of {rules.sides} sides have too many different rolls. "
                    "Use fewer dice, fewer sides or fewer kinds of die."
                ).about("dice", TOO_MANY_ROLLS)

    def _check_patterns(self, rules: RaceRules) -> None:
        for key in (*rules.points, *rules.roll_after, *rules.instant_win):
            if face := face_names.face_called(rules.faces, key):
                with blaming(self._values["faces"].origin):
                    raise BadInput(
                        f"{key} is both the name of a face and a pattern of any faces. "
                        f"Write {face} for the face, or other letters for the pattern."
                    ).about("faces", f"A face cannot be called {key}. Give it a longer name.")

    def _check_streak(self, rules: RaceRules) -> None:
        if rules.streak.get("busts") == 0:
            return
        for entry in self._tables["streak"].values():
            with blaming(entry.origin):
                for key, example in (("busts", 3), ("penalty", 500)):
                    if key not in rules.streak:
                        raise BadInput(f"streak.{key} is missing. Give it, as in {key} = {example}")

    def _can_keep(self, rules: RaceRules, entry: _Entry) -> bool:
        """Return whether a combination can be rolled without also matching a `[lose]` entry.

        If it cannot, that is an error, unless a later change of the dice or of `[lose]` caused it.
        """
        losers = always_lost_to(rules, entry.key)
        is_overtaken = any(self._tables["lose"][key].step > entry.step for key in losers)
        if losers and not (entry.inherited or is_overtaken):
            with blaming(entry.origin):
                raise BadInput(
                    f"points.{entry.key} can never be kept: every roll that holds it matches "
                    f"{listed((f'lose.{key}' for key in losers), 'or')}. Take one of them out."
                ).about(f"points.{entry.key}", "This could never score: such a roll always loses.")
        return not losers


def _add_entries(
    entries: dict[str, _Entry], table: str, given: object, names: Names, origin: str, step: int
) -> None:
    if not isinstance(given, Mapping):
        raise BadInput(f"{table} is a table. Set its entries, as in {_EXAMPLES[table]}.")
    for spelt, value in given.items():
        spelt = str(spelt).strip()
        if typed.plain(spelt) in KEYS:
            raise BadInput(f"{spelt} is inside [{table}]. Move it above the first [table] line.")
        if table != "streak" and typed.plain(spelt) in STREAK_READERS:
            raise BadInput(f"{spelt} is inside [{table}]. Move it under a line [streak].")
        read: object
        if table == "points":
            key = rule_values.combination("points key", spelt, names)
            read = rule_values.points(key, value)
        elif table == "player":
            key, read = rule_values.own_dice(spelt, value)
        elif table == "streak":
            key = typed.plain(spelt)
            if key not in STREAK_READERS:
                raise unknown("key of [streak]", spelt, STREAK_READERS)
            read = STREAK_READERS[key](f"streak.{key}", value)
        else:
            key = keys.lose_key(face_names.in_digits(names, spelt))
            read = typed.keyword(f"lose.{key}", value, ("turn", "score", "off"))
        identity = keys.identity(key) if table == "points" else key
        if same := entries.get(identity):
            what = {"streak": "rule", "player": "seat"}.get(table, "dice")
            raise BadInput(f"{table}.{spelt} and {same.key} name the same {what}. Keep one.")
        entries[identity] = _Entry(key, read, origin, step)


def _in_force(rules: RaceRules, entry: _Entry) -> Any:
    """Return a rule's value without the parts that these dice make meaningless.

    Such a part is an error, unless the entry is inherited.
    """
    is_list = isinstance(entry.value, tuple) and entry.key != "faces"
    kept = []
    for part in entry.value if is_list else [entry.value]:
        flaw = why_no_meaning(rules, entry.key, part)
        if not flaw:
            kept.append(part)
        elif not entry.inherited:
            with blaming(entry.origin):
                raise BadInput(flaw)
    if is_list:
        return tuple(kept)
    return entry.value if kept else getattr(RaceRules, entry.key)


def _applies(rules: RaceRules, table: str, entry: _Entry) -> bool:
    """Return whether an entry is in force. Only an inherited one may be impossible to roll."""
    key, value = entry.key, entry.value
    if table == "streak" or value == "off":
        return table == "streak"
    flaw = why_never_rolled(replace(rules, wild="off") if table == "lose" else rules, key)
    with blaming(entry.origin):
        if flaw and not (entry.inherited or value == 0):
            raise BadInput(f"{table}.{key} can never be rolled: it {flaw}.")
        if not flaw and isinstance(value, tuple) and len(value) != rules.sides:
            raise BadInput(
                f"{table}.{key} lists {len(value)} amounts. Give one amount, "
                f"or one for each of the {rules.sides} sides."
            )
    return not flaw
