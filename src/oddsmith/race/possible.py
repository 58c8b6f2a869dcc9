"""Whether a combination can ever be rolled or kept."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

from oddsmith.race import keys
from oddsmith.race.hands import Hands
from oddsmith.race.keys import Dice
from oddsmith.race.rules import RaceRules


def _rolls_holding(rules: RaceRules, key: str) -> Iterator[Dice]:
    """Yield the rolls, of any hand, that hold the dice of a `[points]` key and would score them."""
    hands, worth = Hands(rules), rules.points.get(key, 1)
    for first, dice in keys.named_dice(key, rules.possible_faces):
        if worth if isinstance(worth, int) else worth[first - 1]:
            for more in range(rules.dice - len(dice) + 1):
                for others in combinations_with_replacement(rules.possible_faces, more):
                    if hands.can_show(dice + others):
                        yield tuple(sorted(dice + others))


def can_show(rules: RaceRules, key: str) -> bool:
    """Return whether the dice can show a key, given the faces that each lacks."""
    return any(
        Hands(rules).can_show(dice) for _, dice in keys.named_dice(key, rules.possible_faces)
    )


def always_lost_to(rules: RaceRules, key: str) -> list[str]:
    """Return the `[lose]` keys that match the rolls which hold a combination, if all are lost."""
    losers: dict[str, None] = {}
    for roll in _rolls_holding(rules, key):
        matched = [lose for lose in rules.lose if keys.loses(lose, roll)]
        if not matched:
            return []
        losers[matched[0]] = None
    return list(losers)
