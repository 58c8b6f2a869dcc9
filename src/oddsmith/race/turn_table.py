"""The turn table: for each hand, every class of roll with its exact chance and its choices."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from oddsmith.model.errors import BadInput, NoAnswer
from oddsmith.race.hands import Hands
from oddsmith.race.rules import RaceRules
from oddsmith.race.scoring import Scorer


class Choice(NamedTuple):
    """What a keep comes to: its points, in the game's unit, and the hand that it leaves."""

    points: int
    hand: int


class RollClass(NamedTuple):
    """All the rolls of a hand that offer the same choices."""

    chance: Fraction
    choices: tuple[Choice, ...]  # ascending


class Hand(NamedTuple):
    """What can happen when a hand of dice is rolled. `bust` leaves floods out."""

    dice: int
    bust: Fraction
    flood: Fraction
    classes: tuple[RollClass, ...]

    @property
    def risk(self) -> Fraction:
        """The chance of losing the pot."""
        return self.bust + self.flood


@dataclass(frozen=True)
class TurnTable:
    """The hands of a race. A keep leads to an earlier hand, or to the last: all the dice."""

    hands: tuple[Hand, ...]

    @property
    def full(self) -> int:
        """The hand of all the dice."""
        return len(self.hands) - 1

    @property
    def floods(self) -> bool:
        """Whether any roll can lose the score."""
        return any(hand.flood for hand in self.hands)

    @property
    def has_keeps(self) -> bool:
        """Whether any roll leaves a choice of what to keep."""
        return any(len(roll.choices) > 1 for hand in self.hands for roll in hand.classes)

    @property
    def most_points(self) -> int:
        """The points of the best keep of all."""
        return max(roll.choices[-1].points for hand in self.hands for roll in hand.classes)

    @property
    def least_risk(self) -> float:
        """The least chance of losing the pot, among hands that can."""
        return float(min(hand.risk for hand in self.hands if hand.risk))

    def losses(self, is_forced: bool) -> tuple[list[float], list[float]]:
        """Return by hand the chances of a bust and of a flood before the next chance to bank.

        If hot dice must be rolled, a roll that leaves no other keep puts the pot at risk again.
        """
        agains = [
            is_forced
            * sum(p for p, choices in hand.classes if {c.hand for c in choices} == {self.full})
            for hand in self.hands
        ]
        hot, repeats = (
            self.hands[self.full],
            [again / (1 - agains[self.full] or 1) for again in agains],
        )
        pairs = list(zip(self.hands, repeats, strict=True))
        busts = [float(hand.bust + times * hot.bust) for hand, times in pairs]
        return busts, [float(hand.flood + times * hot.flood) for hand, times in pairs]

    def worth_only(self, points: int) -> "TurnTable":
        """Return the table of a game in which every keep scores the same."""
        return self._merged(lambda choices: {Choice(points, choice.hand) for choice in choices})

    def without_smaller_keeps(self) -> "TurnTable":
        """Return the table with only the most points for each hand left.

        That loses nothing wherever more points can never hurt.
        """
        return self._merged(lambda choices: {choice.hand: choice for choice in choices}.values())

    def _merged(self, change: Callable[[tuple[Choice, ...]], Iterable[Choice]]) -> "TurnTable":
        hands = []
        for hand in self.hands:
            chances = defaultdict[tuple[Choice, ...], Fraction](Fraction)
            for chance, choices in hand.classes:
                chances[tuple(sorted(change(choices)))] += chance
            classes = tuple(RollClass(chance, choices) for choices, chance in chances.items())
            hands.append(hand._replace(classes=classes))
        return TurnTable(tuple(hands))


def build(rules: RaceRules, hands: Hands, scorer: Scorer) -> TurnTable:
    """Return the turn table of a race, or refuse rules under which the game cannot be played."""
    table = TurnTable(tuple(_hand(hands, scorer, hand) for hand in range(hands.count)))
    if not table.hands[table.full].classes:
        raise NoAnswer(
            "These rules have no answer: every first roll busts, so nobody can ever bank. "
            "Add a combination to [points] or take an entry out of [lose]."
        )
    first_keeps = (c for roll in table.hands[table.full].classes for c in roll.choices)
    is_always_hot = all(choice.hand == table.full for choice in first_keeps)
    if rules.finish == "exact":
        _check_exact_finish(rules, scorer.unit)
    elif rules.hot_dice == "forced" and is_always_hot:
        raise NoAnswer(
            "These rules have no answer: every keep gives hot dice, so nobody can ever bank. "
            'Set hot_dice = "optional".'
        )
    if _can_roll_for_ever(table):
        raise NoAnswer(
            "These rules have no answer: a player need never bust, and can roll for ever. "
            "Take a combination out of [points] or add an entry to [lose]."
        )
    return table


def _check_exact_finish(rules: RaceRules, unit: int) -> None:
    flaws = {
        "a final round, since nobody could overtake": rules.final_round,
        f"a target that is no multiple of {unit:,}, as all points are": rules.target % unit,
        "an opening or a min_bank above the target": max(rules.opening, rules.min_bank)
        > rules.target,
    }
    for flaw in filter(flaws.get, flaws):
        raise BadInput(f'finish = "exact" cannot go with {flaw}. Change one of the two.')


def _hand(hands: Hands, scorer: Scorer, hand: int) -> Hand:
    ways_by_keeps = Counter[frozenset[tuple[int, int]]]()
    floods, full = 0, hands.count - 1
    for dice, roll, _, ways in hands.rolls(hand):
        faces = tuple(sorted(roll))
        if scorer.floods(faces):
            floods += ways
        else:
            keeps = scorer.keeps(faces).items()
            taken = (
                (p, hands.number(t)) for keep, p in keeps for t in hands.takings(dice, roll, keep)
            )
            ways_by_keeps[frozenset(taken)] += ways
    total = floods + ways_by_keeps.total()
    busts = ways_by_keeps.pop(frozenset(), 0)
    classes = []
    for outcomes, ways in ways_by_keeps.items():
        choices = (
            Choice(points // scorer.unit, full if kept == hand else hand - kept - 1)
            for points, kept in outcomes
        )
        classes.append(RollClass(Fraction(ways, total), tuple(sorted(choices))))
    return Hand(len(dice), Fraction(busts, total), Fraction(floods, total), tuple(sorted(classes)))


def _can_roll_for_ever(table: TurnTable) -> bool:
    """Return whether careful keeps always lead from all the dice back to hot dice."""
    safe, hot = False, {table.full}
    for index, hand in enumerate(table.hands):
        safe = not hand.risk and all(
            any(choice.hand in hot for choice in roll.choices) for roll in hand.classes
        )
        if safe:
            hot.add(index)
    return safe
