"""Reading the value of each key of a rule file, as people type it."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial

from oddsmith.model import goal, typed
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.turn.dice import face_names, keys, spelling
from oddsmith.turn.dice.face_names import Names
from oddsmith.turn.dice.hands import Weights
from oddsmith.turn.dice.rules import Points

MOST_DICE = 12
MOST_SIDES = 100
MOST_BUSTS = 20  # in a streak
MOST_LISTED = 100  # combinations in `roll_after` or `instant_win`

CHOICES = {
    "tie": goal.TIES,
    "piggyback": ("off", "anyone", "on-board"),
    "keep": ("any", "all"),
    "hot_dice": ("optional", "forced", "strict"),
    "finish": ("reach", "exact"),
}


def _weights(key: str, value: object) -> Weights | tuple[Weights, ...]:
    """Return one list for all the dice, or one for each. In text, slashes separate the lists."""
    dice = re.split(r"/|\]\s*,\s*\[", value) if isinstance(value, str) else typed.items(value)
    has_lists = any(isinstance(die, list | tuple) for die in dice)
    if not (len(dice) > 1 if isinstance(value, str) else has_lists):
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


def _is_off(value: object, names: Names = ()) -> bool:
    """Return whether a value turns its rule off, and is not the name of a face."""
    return goal.is_off(value) and not face_names.face_called(names, str(value).strip())


def _amount_or(key: str, value: object, words: str) -> int:
    if not typed.is_numeral(value):
        raise BadInput(f"{key} must be a number of points, {words}, not {quoted(value)}.")
    return typed.number(key, value)


def _add_on(key: str, value: object) -> int | str:
    if typed.plain(str(value)) == "set":
        return "set"
    return "off" if _is_off(value) else _amount_or(key, value, "set or off") or "off"


def _last_pair(key: str, value: object) -> int | str:
    return "off" if _is_off(value) else _amount_or(key, value, "or off")


def _bonus(key: str, value: object) -> int:
    return 0 if _is_off(value) else typed.number(key, value)


def own_dice(spelt: str, value: object) -> tuple[str, dict[str, object] | str]:
    """Return the seat and the value of an entry of `[player]`, spelt `2` or `2.weights`."""
    number, dot, key = spelt.partition(".")
    if not number.strip().isdecimal():
        raise BadInput(f"player.{spelt} must name a seat by number, as in [player.2].")
    seat = str(typed.number("The seat of [player.N]", number, 1, MOST_PLAYERS))
    given = {key: value} if dot else value
    if isinstance(given, Mapping) and list(map(typed.plain, given)) == ["weights"]:
        (weights,) = given.values()
        name = f"player.{seat}.weights"
        return seat, "off" if _is_off(weights) else {"weights": _weights(name, weights)}
    if not isinstance(given, Mapping) and _is_off(given):
        return seat, "off"
    raise BadInput(
        f"[player.{seat}] takes weights and nothing else, as in player.{seat}.weights=2,1,1,1,1,1. "
        "Any other rule is for everyone, and goes above the first [table] line."
    )


def _penalty(key: str, value: object) -> int | str:
    if typed.plain(str(value)) == "score":
        return "score"
    if typed.is_number(value) and str(value).strip()[0] == "-":
        raise BadInput(f"{key} is what is taken off, so write it with no minus.")
    return _amount_or(key, value, "or score for the whole score")


def _entries(value: object) -> list[object]:
    """Return the entries of a list whose entries may hold spaces."""
    if not isinstance(value, str):
        return typed.items(value)
    text = value.strip()
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1]
    parts = re.split("[,;]", text.rstrip(", "))
    return [re.sub(r"^(['\"])(.*)\1$", r"\2", part.strip()) for part in parts]


def _faces(key: str, value: object) -> Names:
    if _is_off(value):
        return ()
    entries = _entries(value)
    if isinstance(value, str) and len(entries) == 1:
        entries = typed.items(value)
    if len(entries) > MOST_SIDES:
        raise BadInput(f"{key} lists {len(entries):,} names, and the most is {MOST_SIDES}.")
    return face_names.checked(entries)


def _listed_faces(key: str, value: object, names: Names) -> tuple[int, ...]:
    if not names and any(map(str.isalpha, str(value))):
        raise BadInput(
            f"{key} takes faces by number, as in {key} = 2, not {quoted(value)}. "
            "To use names, list them in faces."
        )
    return tuple(sorted(set(face_names.read(names, key, value))))


def _wild(key: str, value: object, names: Names) -> int | str:
    if _is_off(value, names):
        return "off"
    face, *others = _listed_faces(key, value, names)
    if others:
        raise BadInput(f"{key} must be one face, not {quoted(value)}.")
    return face


def _neutral(key: str, value: object, names: Names) -> tuple[int, ...]:
    return () if _is_off(value, names) else _listed_faces(key, value, names)


def _combinations(key: str, value: object, names: Names) -> tuple[str, ...]:
    if _is_off(value, names):
        return ()
    found: dict[str, str] = {}
    for entry in _entries(value):
        for spelt in _combinations_in(str(entry).strip(), names):
            tidy = combination(key, spelt, names)
            if same := found.get(keys.identity(tidy)):
                raise BadInput(
                    f"{key} lists {same} twice. Commas separate combinations, "
                    "so write the dice of one together, as in 111."
                )
            found[keys.identity(tidy)] = tidy
    if len(found) > MOST_LISTED:
        raise BadInput(f"{key} lists {len(found):,} combinations, and the most is {MOST_LISTED}.")
    return tuple(found.values())


def _combinations_in(text: str, names: Names) -> list[str]:
    """Return `AAA 123` as two combinations, but `1 2 3` or `three of a kind` as one."""
    if face_names.in_digits(names, text) != text:
        return [text]
    words = text.split()
    if words and all(len(word) == 1 for word in words):
        return ["".join(words)]
    are_keys = all(word.isdigit() or not spelling.is_word(word) for word in words)
    return words if words and are_keys else [text]


def combination(where: str, spelt: str, names: Names) -> str:
    """Return a combination as a key of `[points]`. It may be spelt in the names of faces."""
    digits = face_names.in_digits(names, spelt)
    if re.fullmatch("[A-Z]+", spelt) and not spelling.is_word(spelt):
        return spelt  # if it is also a face's name, `rule_file` refuses it later
    if digits == spelt and spelt.isalpha() and spelling.is_word(spelt):
        for name in get_close_matches(spelt.lower(), names, n=1):
            raise BadInput(f"{where} {quoted(spelt)} names no face. Did you mean {quoted(name)}?")
    return keys.points_key(digits, where)


def points(key: str, value: object) -> Points:
    """Return the value of an entry of `[points]`."""
    is_list = isinstance(value, list | tuple) or len(typed.items(value)) > 1
    if is_list and key.isalpha() and not typed.is_number(value):
        return typed.numbers(f"points.{key}", value)
    return typed.number(f"points.{key}", value)


_READERS: dict[str, Callable[[str, object], object]] = {
    "name": typed.line,
    **goal.READERS,
    "dice": partial(typed.number, least=1, most=MOST_DICE),
    "weights": _weights,
    "faces": _faces,
    **{key: partial(typed.keyword, choices=choices) for key, choices in CHOICES.items()},
    "nothing": typed.number,
    "add_on": _add_on,
    "last_pair": _last_pair,
    "hot_dice_bonus": _bonus,
}
_FACE_READERS: dict[str, Callable[[str, object, Names], object]] = {
    "wild": _wild,
    "neutral": _neutral,
    "roll_after": _combinations,
    "instant_win": _combinations,
}
STREAK_READERS: dict[str, Callable[[str, object], object]] = {
    "busts": partial(typed.number, most=MOST_BUSTS),
    "penalty": _penalty,
    "floor": partial(typed.number, least=-typed.LARGEST),
}
KEYS = (*_READERS, *_FACE_READERS)


def read(key: str, value: object, names: Names) -> object:
    """Return the value of one of `KEYS`, where the faces have these names."""
    if key in _FACE_READERS:
        return _FACE_READERS[key](key, value, names)
    return _READERS[key](key, value)
