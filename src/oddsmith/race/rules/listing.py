"""Listing the positions of a race that match some fields, for the `table` command."""

from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import NamedTuple

from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.position_fields import (
    Given,
    by_plain_name,
    is_finishing_round,
    read_position,
)
from oddsmith.race.rules.settings import RaceRules


class ListedTurn(NamedTuple):
    """The positions that have the same scores, busts, seat and round."""

    standing: RacePosition  # which has those
    positions: Iterator[RacePosition]


def turns_with(
    rules: RaceRules, unit: int, fields: Given, scores: Iterable[tuple[int, ...]], top: int
) -> Iterator[ListedTurn]:
    """Yield by turn the positions that have some fields. Pots go as far as the score `top`."""
    given = by_plain_name(fields)
    scores = iter(scores)
    first = next(scores)
    examples = _example_by_seat(rules, unit, given, first)
    example = examples[0]
    streak = rules.streak_in_force
    rounds = [example.round] if "round" in given else range(rules.rounds or 1)
    counts = list(product(range(streak.busts or 1), repeat=len(example.score)))
    has_pot = "pot" in given or "passed" in given

    def positions(standing: RacePosition) -> Iterator[RacePosition]:
        hands = rules.seated(standing.seat).hands
        held = [standing.hand] if _has_hand(given) else list(map(hands.dice, range(hands.count)))
        for pot in [example.pot] if has_pot else _pots(rules, unit, standing.score[0], top):
            for hand in held:
                if pot or standing.passed or len(hand) == rules.dice:
                    yield standing._replace(pot=pot, hand=hand)

    every_busts = [example.busts] if "busts" in given else counts
    for score in [example.score] if "score" in given else chain([first], scores):
        for round_, seated, busts in product(rounds, examples, every_busts):
            standing = seated._replace(score=score, round=round_, busts=busts)
            if not standing.passed or _can_be_passed(rules, standing):
                yield ListedTurn(standing, positions(standing))


def _example_by_seat(
    rules: RaceRules, unit: int, given: Given, score: tuple[int, ...]
) -> list[RacePosition]:
    """Return a position with the given fields for each seat to list. `score` is the default."""
    if not _has_hand(given):
        if "sets" in given:
            raise BadInput("Say how many dice are in hand beside the sets, as in left=2.")
        given = {**given, "left": rules.dice}
    if "passed" in given:  # the last player's score must include what they just banked
        score = (*score[:-1], -(-typed.number("passed", given["passed"]) // unit) * unit)
    example = read_position(rules, unit, given, score)
    if "seat" in given or not rules.has_seats or is_finishing_round(rules, example.score):
        return [example]
    seats = range(1, len(example.score) + 1)
    return [read_position(rules, unit, {**given, "seat": seat}, score) for seat in seats]


def _has_hand(given: Given) -> bool:
    return not given.keys().isdisjoint({"left", "hand", "roll"})


def _pots(rules: RaceRules, unit: int, score: int, top: int) -> range:
    most = top if rules.rounds else top - score
    most = max(most, rules.min_bank, 0 if score > 0 else rules.opening)
    return range(0, most + unit, unit)


def _can_be_passed(rules: RaceRules, position: RacePosition) -> bool:
    banked = position.score[-1] - rules.streak_in_force.lowest_score
    return position.passed <= banked and not position.busts[-1]
