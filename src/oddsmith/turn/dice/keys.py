"""The keys of `[points]` and `[lose]`: how they are spelt, and which dice each one names.

A `[points]` key is digits, which are faces (`111`), or letters, which stand for any different faces
(`AABBCC`). A `[lose]` key is one face repeated, with a `+` for that many or more.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from string import ascii_uppercase

from oddsmith.model.dice import subsets
from oddsmith.model.errors import BadInput, quoted
from oddsmith.turn.dice import spelling

Dice = tuple[int, ...]  # faces, ascending
Wild = int | str  # a face, or "off"

_LOSE_KEY = r"([0-9])\1*\+?"


def points_key(key: str, where: str) -> str:
    """Return a `[points]` key tidied: digits ascending, or letters in capitals."""
    if re.fullmatch("[0-9]+", key):
        return "".join(sorted(key))
    is_letters = re.fullmatch("[A-Za-z]+", key)
    if is_letters and not spelling.is_word(key):
        return key.upper()
    flaw = "is a word, but must" if is_letters else "must"
    message = (
        f"{where} {quoted(key)} {flaw} be all digits (faces, as in 111) "
        "or a pattern of letters (any faces, as in AABBCC for three pairs)."
    )
    if meant := spelling.probably_meant(key):
        message += f" Did you mean {meant}?"
    elif is_letters:
        message += f" If its letters do stand for dice, write {spelling.from_a(key.upper())}."
    raise BadInput(message)


def lose_key(key: str) -> str:
    """Return a `[lose]` key, once it is known to be well spelt."""
    if re.fullmatch(_LOSE_KEY, key):
        return key
    message = (
        f"lose key {quoted(key)} must be one face repeated, as in 2222, "
        'or "2222+" for that many or more.'
    )
    meant = spelling.probably_meant(key) or key.upper()
    if face := spelling.face_named(key):
        message += f' Did you mean {face} for exactly one, or "{face}+" for any number?'
    elif re.fullmatch(_LOSE_KEY, meant):
        message += f" Did you mean {meant}?"
    elif re.fullmatch(r"([A-Z])\1*", meant):
        message += f" Did you mean {'1' * len(meant)}, {'2' * len(meant)} and so on, a line each?"
    raise BadInput(message)


def shape(dice: Sequence[object]) -> str:
    """Return how dice group, largest group first: both 2 5 5 and BCC give `AAB`."""
    sizes = sorted(Counter(dice).values(), reverse=True)
    return "".join(letter * size for letter, size in zip(ascii_uppercase, sizes, strict=False))


def identity(key: str) -> str:
    """Return a canonical form of a key, which is the same for `AAB` and `BCC`."""
    return shape(key) if key.isalpha() else key


def size(key: str) -> int:
    """Return the number of dice in a key."""
    return len(key.rstrip("+"))


def named_dice(key: str, faces: Sequence[int], wild: Wild = "off") -> Iterator[tuple[int, Dice]]:
    """Yield (face of the key's first character, dice) for each roll that a key names."""
    if key.isdigit():
        dice = tuple(map(int, key))
        if set(dice) <= set(faces):
            yield dice[0], dice
        return
    faces = [face for face in faces if face != wild]
    first, *others = Counter(key).values()
    for face in faces:
        for rest in _fill(Counter(others), [other for other in faces if other != face]):
            yield face, tuple(sorted((face,) * first + rest))


def with_wilds(dice: Dice, wild: Wild) -> list[Dice]:
    """Return a combination with each selection of its dice replaced by the wild face, if any."""
    if isinstance(wild, str) or len(dice) == 1:
        return [dice]
    return [tuple(sorted(kept + (wild,) * (len(dice) - len(kept)))) for kept in subsets(dice)]


def ways_to_show(key: str, faces: Sequence[int], wild: Wild) -> Iterator[tuple[int, Dice]]:
    """Yield what `named_dice` does, and the same with wild dice standing in."""
    for first, dice in named_dice(key, faces, wild):
        for shown in with_wilds(dice, wild):
            yield first, shown


def _fill(groups: Counter[int], faces: Sequence[int]) -> Iterator[Dice]:
    """Yield each way to give different faces to groups of dice, counted by their size."""
    if not groups:
        yield ()
        return
    (group_size, count), *later = groups.items()
    for chosen in combinations(faces, count):
        unused = [face for face in faces if face not in chosen]
        for rest in _fill(Counter(dict(later)), unused):
            yield chosen * group_size + rest


def loses(key: str, roll: Dice) -> bool:
    """Return whether a roll matches a `[lose]` key."""
    count = roll.count(int(key[0]))
    return count >= size(key) if key.endswith("+") else count == size(key)
