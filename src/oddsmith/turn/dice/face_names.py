"""The names of faces, as `faces` gives them: checking them, writing them and reading them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.model.text import faces, listed

Names = tuple[str, ...]  # of faces 1, 2, ...; none if the faces go by their numbers

_LONGEST = 40  # characters
_NOT_A_FACE = r"keep|take|and|then|again|roll|bank|hold|fresh|piggyback|win|\(?dic?e|[0-9]+\)?"


def checked(entries: Iterable[object]) -> Names:
    """Return the names of the faces, or raise if one could be taken for a number or another."""
    names = tuple(map(_checked_name, entries))
    for place, name in enumerate(names):
        others = names[:place] + names[place + 1 :]
        if _folded(name) in map(_folded, others):
            raise BadInput(f"faces has {quoted(name)} twice. Give each face a name of its own.")
        if all(face_called(others, word) for word in split(others, name)):
            raise BadInput(f"faces has {quoted(name)}, which reads as several faces. Rename it.")
    return names


def _checked_name(entry: object) -> str:
    if typed.is_numeral(entry):
        raise BadInput(
            f"faces has {quoted(entry)}, which reads as a number. Numbers always mean faces "
            "1, 2, ..., so spell the name in letters."
        )
    name = " ".join(typed.line("Each entry of faces", entry).split())
    if len(name) > _LONGEST or re.search("[,;]", name) or _folded(name) == "off":
        raise BadInput(
            f"faces has {quoted(name)}. A name has at most {_LONGEST} characters, "
            "has no comma or semicolon, and is not 'off'."
        )
    return name


def _folded(text: str) -> str:
    """Return text with its case, Unicode form and emoji variation selectors normalised."""
    return unicodedata.normalize("NFC", text.casefold()).replace("\ufe0f", "")


def written(names: Names, dice: Iterable[int]) -> str:
    """Return dice as they are read out: `green green red`, or with no names `1 1 3`."""
    return " ".join(names[face - 1] for face in dice) if names else faces(dice)


def split(names: Names, text: str) -> list[str]:
    """Return the words of some text, with those of one name kept together."""
    found = []
    for part in re.split("[,;]", text):
        words = part.split()
        while words:
            runs = range(min(len(words), _LONGEST), 1, -1)
            count = next((n for n in runs if face_called(names, " ".join(words[:n]))), 1)
            found.append(" ".join(words[:count]))
            del words[:count]
    return found


def face_called(names: Names, word: str) -> int | None:
    """Return the face whose whole name this is, if there is one."""
    return next((f for f, name in enumerate(names, 1) if _folded(name) == _folded(word)), None)


def read(names: Names, what: str, value: object) -> tuple[int, ...]:
    """Return the faces in a list of numbers, names, and beginnings of names."""
    if not names:
        return typed.numbers(what, typed.with_commas(value))
    entries: Iterable[object] = (
        split(names, value) if isinstance(value, str) else typed.items(value)
    )
    found = [face for entry in entries for face in _faces_in(names, what, entry)]
    return typed.numbers(what, found)


def _faces_in(names: Names, what: str, entry: object) -> list[int]:
    if not isinstance(entry, str):
        return [typed.number(f"Each entry of {what}", entry)]
    if face := face_called(names, entry.strip()):
        return [face]
    word = entry.strip(" []()'\"")
    if not word:
        return []
    if typed.is_number(word):
        return [typed.number(f"Each entry of {what}", word)]
    if face := face_called(names, word):
        return [face]
    begun = [name for name in names if _folded(name).startswith(_folded(word))]
    if len(begun) > 1:
        raise BadInput(f"In {what}, {quoted(word)} could be {listed(begun, 'or')}. Spell it out.")
    if begun:
        return [names.index(begun[0]) + 1]
    letters = [face_called(names, letter) or 0 for letter in _folded(word)]
    if all(letters):  # names of one character may be run together, as digits are
        return letters
    if len(parts := re.split("[-/+.]", word)) > 1:
        return [face for part in parts for face in _faces_in(names, what, part)]
    raise unknown(f"face in {what}:", word, names)


def move_in_numbers(names: Names, move: str) -> str:
    """Return the words of a move with a number for each face: `keep 1 1 roll`."""
    words = split(names, move)
    for place, word in enumerate(words):
        # A face may be called "bank", so a move's first and last words are read as keywords where
        # they can be.
        is_name = 0 < place < len(words) - 1 and face_called(names, word)
        if names and (is_name or not re.fullmatch(_NOT_A_FACE, word.lower())):
            with suppress(BadInput):  # the caller refuses the move and lists the legal ones
                words[place] = faces(_faces_in(names, "the move", word))
    return " ".join(words)


def in_digits(names: Names, key: str) -> str:
    """Return a key such as `green green` or `red+` as `11` or `3+`, and any other as it is."""
    plus = "+" if key.endswith("+") and not face_called(names, key) else ""
    dice = [face_called(names, word) or 0 for word in split(names, key.removesuffix(plus))]
    if not dice or not all(dice):
        return key
    if max(dice) > 9:
        raise BadInput(
            f"{quoted(key)} is past the ninth face, and a combination cannot name those."
        )
    return "".join(map(str, dice)) + plus
