"""Telling a word such as `run` from a pattern of letters, and finding the dice that it means."""

import re
from difflib import get_close_matches
from itertools import groupby
from string import ascii_uppercase

_FACES = ("one", "two", "three", "four", "five", "six")
_MEANINGS = {
    "123456 (with five dice, 12345 and 23456)": "run straight street sequence str strasse suite",
    "12345 and 23456 (with five dice, 1234, 2345 and 3456)": (
        "smallstraight shortstraight shortrun smstr"
    ),
    "A": "any single die",
    "AA": "pair pairs pr onepair double doubles dbl twoofakind paar",
    "AAA": "trio triple triples triplet trips set threeofakind drilling brelan",
    "AAAA": "quad quads quadruple fourofakind poker",
    "AAAAA": "quint quints fiveofakind yahtzee",
    "AAAAAA": "sixofakind",
    "AABB": "twopair twopairs",
    "AABBCC": "threepair threepairs",
    "AAABB": "full house fullhouse fh",
    "AAABBB": "twotriples twotriplets twotrios",
    "AAAABB": "fourofakindandapair",
    "1, or 111 for three of them": "ace aces",
}
_PATTERNS = {word: meant for meant, words in _MEANINGS.items() for word in words.split()}
_UNKNOWNS = "XYZ"


def is_word(key: str) -> bool:
    """Return whether a key of letters may be a word or an abbreviation, and so is no pattern."""
    key = key.upper()
    letters = "".join(sorted(set(key)))
    groups = [len(list(group)) for _, group in groupby(key)]
    is_rising = list(key) == sorted(key)
    is_pattern = (
        ascii_uppercase.startswith(letters)  # ABAB
        or letters in _UNKNOWNS  # XYXY
        or (is_rising and ascii_uppercase.startswith(letters.rstrip(_UNKNOWNS)))  # AAX
        or (is_rising and letters in ascii_uppercase and len(key) > 2)  # PPQQR, but not ST
        or min(groups) > 1  # KKQQ
        or max(groups) > 2  # KKKQ
    )
    return not is_pattern


def from_a(key: str) -> str:
    """Return the same pattern with its letters renamed from A on: `ABCDD` for `THREE`."""
    names = dict(zip(dict.fromkeys(key), ascii_uppercase, strict=False))
    return "".join(names[letter] for letter in key)


def face_named(key: str) -> int | None:
    """Return the face that a key such as `ones` or `5s` names, if it names one."""
    for face, name in enumerate(_FACES, 1):
        if re.fullmatch(f"(a|single)?{name}(s|es)?", _spelt_out(key)):
            return face
    return None


def dice_named(key: str) -> str | None:
    """Return the dice that a key such as `three ones`, `3x1` or `1 1 1` names, if it names some."""
    if re.fullmatch(r"[0-9]([ ,-][0-9]){2,}|[0-9][ ,][0-9]", key):
        return re.sub("[^0-9]", "", key)
    for count, name in enumerate(_FACES, 1):
        found = re.fullmatch(f"{name}x?(.+)", _spelt_out(key))
        if found and (face := face_named(found[1])):
            return str(face) * count
    return None


def probably_meant(key: str) -> str | None:
    """Return the `[points]` key that some words most likely stand for."""
    if key == "1-6":
        return "123456"
    if face := face_named(key):
        return f"{face}, or {str(face) * 3} for three of them"
    if dice := dice_named(key):
        return dice
    nearest = get_close_matches(_spelt_out(key), _PATTERNS, n=1, cutoff=0.7)
    return _PATTERNS[nearest[0]] if nearest else None


def _spelt_out(key: str) -> str:
    """Return a key in small letters alone: `threeofakind` for `3 of a kind`."""
    spelt = re.sub("[1-6]", lambda digit: _FACES[int(digit[0]) - 1], key.casefold())
    return re.sub("[^a-z]", "", spelt)
