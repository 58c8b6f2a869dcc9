"""The answers with which the form gives some rules."""

from collections.abc import Iterator
from typing import Any

from oddsmith.race.rules.settings import RaceRules
from oddsmith.web.form.form import YES

_AMOUNTS = ("players", "dice", "target", "rounds", "opening", "min_bank", "nothing")
_WORDS = ("name", "tie", "piggyback", "keep", "hot_dice", "wild")


def answers_for(rules: RaceRules) -> dict[str, str]:
    """Return the answers, by the keys of their fields."""
    return {key: f"{value:,}" if type(value) is int else str(value) for key, value in _all(rules)}


def _all(rules: RaceRules) -> Iterator[tuple[str, object]]:
    for key in (*_AMOUNTS, "hot_dice_bonus"):
        if getattr(rules, key):
            yield key, getattr(rules, key)
    yield from ((key, getattr(rules, key)) for key in _WORDS)
    yield "length", "rounds" if rules.rounds else "target"
    yield "finish", "exact" if rules.finish == "exact" else str(rules.final_round).lower()

    yield "sides", rules.sides
    yield "has_names", YES if rules.faces else ""
    yield from ((f"faces.{face}", name) for face, name in enumerate(rules.faces, 1))
    yield from _weights("weights", rules.weights)
    for seat, own in rules.player.items():
        yield from _weights(f"player.{seat}", own["weights"])

    for key, points in rules.points.items():
        if isinstance(points, int):
            yield f"points.{key}", points
        else:
            yield f"points.{key}.by_face", YES
            yield from ((f"points.{key}.{face}", each or "") for face, each in enumerate(points, 1))
    yield from ((f"lose.{key}", what) for key, what in rules.lose.items())
    for table in ("neutral", "roll_after", "instant_win"):
        yield from ((f"{table}.{entry}", YES) for entry in getattr(rules, table))

    for key in ("add_on", "last_pair"):
        value = getattr(rules, key)
        yield key, "points" if isinstance(value, int) else value
        if isinstance(value, int):
            yield f"{key}_points", value
    if rules.streak.get("busts"):
        yield "streak", "score" if rules.streak["penalty"] == "score" else "points"
    yield from ((f"streak.{key}", n) for key, n in rules.streak.items() if n != "score")


def _weights(key: str, weights: tuple[Any, ...]) -> Iterator[tuple[str, object]]:
    if isinstance(weights[0], tuple):
        yield key, "each"
        for die, own in enumerate(weights, 1):
            yield from ((f"{key}.{die}.{face}", weight) for face, weight in enumerate(own, 1))
    elif set(weights) == {1}:
        yield key, "fair"
    else:
        yield key, "all"
        yield from ((f"{key}.all.{face}", weight) for face, weight in enumerate(weights, 1))
