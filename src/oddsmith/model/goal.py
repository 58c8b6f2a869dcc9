"""The rules that every race has, whether its turn is one of dice or a `Turn` class."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted

MOST_PLAYERS = 8
MOST_ROUNDS = 100
EQUAL_TURNS, REPEAT = "equal-turns", "repeat"


@dataclass(frozen=True, kw_only=True)
class Goal:
    """Who plays, what may be banked, and how the game is won. Amounts are in points."""

    players: int = 2
    target: int = 0  # 0 if it is left out, which `rounds` allows
    rounds: int = 0  # turns for each player; 0 to play to the target
    opening: int = 0
    min_bank: int = 0
    final_round: bool | str = False  # or `EQUAL_TURNS` or `REPEAT`
    tie: str = "first"


def is_off(value: object) -> bool:
    """Return whether a value turns its rule off: it is empty, or a word such as `no`."""
    return typed.plain(str(value)).strip("[]()'\" ") in ("", "off", "no", "false", "none")


def _rounds(key: str, value: object) -> int:
    return 0 if is_off(value) else typed.number(key, value, most=MOST_ROUNDS)


def _final_round(key: str, value: object) -> bool | str:
    for word in (EQUAL_TURNS, REPEAT):
        if typed.squashed(str(value)) == typed.squashed(word):
            return word
    try:
        return typed.switch(key, value)
    except BadInput:
        choices = f'true, false, "{EQUAL_TURNS}" or "{REPEAT}"'
        raise BadInput(f"{key} must be {choices}, not {quoted(value)}.") from None


TIES = ("first", "split")
READERS: dict[str, Callable[[str, object], object]] = {
    "players": partial(typed.number, least=1, most=MOST_PLAYERS),
    "target": partial(typed.number, least=1),
    "rounds": _rounds,
    "opening": typed.number,
    "min_bank": typed.number,
    "final_round": _final_round,
    "tie": partial(typed.keyword, choices=TIES),
}
"""By rule, what reads its value as people type it."""
