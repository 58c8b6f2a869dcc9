"""Strategies that are thresholds by the dice left: `hold:N`, `pencil`, and users' files."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.race.play.card import NEVER
from oddsmith.turn.dice.keys import Dice

Keeper = Callable[[Dice, list[Dice]], Dice]
"""Picks the keep to roll on with, from a roll's keeps, which start with the most points."""


class Thresholds(NamedTuple):
    """The least pot to bank and the least amount to piggyback on, in points, for 1 die and up."""

    bank: list[int]
    piggyback: list[int]
    keeper: Keeper


def _most_points(roll: Dice, keeps: list[Dice]) -> Dice:
    return keeps[0]


def _fewest_dice(roll: Dice, keeps: list[Dice]) -> Dice:
    return min(keeps, key=lambda keep: len(keep) % len(roll))


def _by_pencil(roll: Dice, keeps: list[Dice]) -> Dice:
    scorers = tuple(face for face in sorted(roll) if any(face in keep for keep in keeps))
    ones, fives = scorers.count(1), scorers.count(5)
    wanted = keeps[0]
    if len(roll) == 5 and scorers in ((1, 5), (5, 5), (1, 5, 5)):
        wanted = scorers[:1]
    elif len(roll) == 6 and ones + fives == len(scorers) and max(ones, fives) < 3:
        wanted = (1,) * ones or (5,)
    elif len(roll) == 6 and scorers in ((1, 2, 2, 2), (2, 2, 2, 5)):
        wanted = (1,) if ones else (5,)
    return wanted if wanted in keeps else keeps[0]


_KEEPERS = {"most-points": _most_points, "fewest-dice": _fewest_dice, "pencil": _by_pencil}
_PENCIL = {
    "bank": [650, 650, 700, 1900, 5500, "never"],
    "piggyback": [400, 400, 350, 250, 150, "always"],
    "keep": "pencil",
}


def pencil(dice: int) -> Thresholds:
    """Return the strategy that a pencil-and-paper analysis of Marbles arrives at."""
    if dice != 6:
        raise BadInput(f"pencil is for six dice, and this game has {dice}. Try hold:N instead.")
    return read_thresholds(_PENCIL, dice)


def hold(pot: str, dice: int) -> Thresholds:
    """Return the strategy of banking at one pot."""
    return read_thresholds({"bank": typed.number("The N of hold:N", pot)}, dice)


def read_thresholds(settings: Mapping[str, Any], dice: int) -> Thresholds:
    """Return the strategy that a file gives."""
    given = typed.keyed(settings, ("bank", "piggyback", "keep"))
    if "bank" not in given:
        raise BadInput("bank is missing. Add a line such as: bank = 350")
    keep = typed.keyword("keep", given.get("keep", "most-points"), list(_KEEPERS))
    bank, piggyback = (
        _by_dice(key, given.get(key, "never"), dice) for key in ("bank", "piggyback")
    )
    return Thresholds(bank, piggyback, _KEEPERS[keep])


def _by_dice(key: str, value: object, dice: int) -> list[int]:
    """Read one threshold for all, a list of them, or a table by the dice left."""
    counts = list(map(str, range(1, dice + 1)))
    if isinstance(value, Mapping):
        named = {typed.plain(str(count)): amount for count, amount in value.items()}
        for count in named.keys() - {"other"}:
            if count in ("name", "bank", "piggyback", "keep"):
                raise BadInput(f"{count} is inside [{key}]. Move it above the first [table] line.")
            if not count.isdecimal() or count != str(int(count) or ""):
                raise unknown(f"number of dice under [{key}]", count, [*counts, "other"])
        amounts = {count: _threshold(f"{key}.{count}", amount) for count, amount in named.items()}
        return [amounts.get(count, amounts.get("other", NEVER)) for count in counts]
    if not isinstance(value, list | tuple):
        return [_threshold(key, value)] * dice
    if len(value) != dice:
        raise BadInput(f"{key} lists {len(value)} amounts. Give one for each of 1 to {dice} dice.")
    return [_threshold(f"Each entry of {key}", amount) for amount in value]


def _threshold(name: str, value: object) -> int:
    if typed.is_number(value) or typed.is_numeral(value):
        return typed.number(name, value)
    word = typed.plain(str(value))
    if word not in ("always", "true", "yes", "on", "never", "false", "no", "off"):
        raise BadInput(f'{name} must be an amount, "always" or "never", not {quoted(value)}.')
    return 0 if word in ("always", "true", "yes", "on") else NEVER
