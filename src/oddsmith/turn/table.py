"""The table of a turn: for each stage, every outcome of rolling with its chance and its choices.

A stage is whatever a turn remembers besides the pot, such as the dice in hand.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

# When a stage may be rolled. The last two are stages for banking, whose roll is a sure bust.
# `IF_STUCK` is rolled only if its bank is not legal. `NEVER` is then no choice at all, and so it
# is never an outcome's only one.
FREELY, IF_STUCK, NEVER = range(3)


class Choice(NamedTuple):
    """What a keep comes to: its points, in the game's unit, and the stage that it leads to."""

    points: int
    stage: int


class Outcome(NamedTuple):
    """All the rolls of a stage that offer the same choices."""

    chance: Fraction
    choices: tuple[Choice, ...]  # ascending


class Stage(NamedTuple):
    """A point in a turn at which the player rolls or banks. The chances add up to 1."""

    bust: Fraction
    flood: Fraction
    win: Fraction
    outcomes: tuple[Outcome, ...]
    may_bank: bool
    passes: int  # the stage at which the next player would piggyback on a bank from here
    rolls: int = FREELY

    @property
    def risk(self) -> Fraction:
        """The chance of losing the pot."""
        return self.bust + self.flood

    @property
    def choices(self) -> set[Choice]:
        """Every choice that some roll offers."""
        return {choice for outcome in self.outcomes for choice in outcome.choices}


@dataclass(frozen=True)
class TurnTable:
    """The stages of a turn, which starts at the last.

    Any order gives the same values. They are found sooner if choices lead to earlier stages.
    """

    stages: tuple[Stage, ...]

    def __hash__(self) -> int:
        return len(self.stages)  # hashing every chance of a large table would take a second

    @property
    def start(self) -> int:
        """The stage at which a turn starts."""
        return len(self.stages) - 1

    @cached_property
    def floods(self) -> bool:
        """Whether any roll can lose the score."""
        return any(stage.flood for stage in self.stages)

    @cached_property
    def wins(self) -> bool:
        """Whether any roll can win the game outright."""
        return any(stage.win for stage in self.stages)

    @property
    def has_forced_rolls(self) -> bool:
        """Whether there is a stage at which no pot may be banked."""
        return not all(stage.may_bank for stage in self.stages)

    @property
    def has_forced_banks(self) -> bool:
        """Whether there is a stage that may not be rolled in place of a legal bank."""
        return any(stage.rolls != FREELY for stage in self.stages)

    @cached_property
    def banks_large_pots(self) -> bool:
        """Whether a pot that is large enough is simply banked, and so never put at risk."""
        return not (self.wins or self.has_forced_rolls)

    @property
    def has_keeps(self) -> bool:
        """Whether any roll leaves a choice of what to keep."""
        return any(len(each.choices) > 1 for stage in self.stages for each in stage.outcomes)

    @cached_property
    def most_points(self) -> int:
        """The points of the best keep of all."""
        return max(each.choices[-1].points for stage in self.stages for each in stage.outcomes)

    @cached_property
    def least_risk(self) -> float:
        """The least chance of losing the pot, among stages that can."""
        return float(min((stage.risk for stage in self.stages if stage.risk), default=1))

    @property
    def passes(self) -> list[int]:
        """By stage, the one that a bank from there passes on."""
        return [stage.passes for stage in self.stages]

    def can_bank(self, least: int = 1) -> bool:
        """Return whether a turn can come to a stage at which it may bank, with so many points."""
        least = min(least, len(self.stages) * self.most_points + 1)  # more comes only of a loop
        most, waiting = {self.start: 0}, [self.start]
        for number in waiting:
            if most[number] >= least and self.stages[number].may_bank:
                return True
            for points, later in self.stages[number].choices:
                pot = min(most[number] + points, least)
                if pot > most.get(later, -1):
                    most[later] = pot
                    waiting.append(later)
        return False

    def can_roll_for_ever(self) -> bool:
        """Return whether careful keeps can go on for ever with no risk."""
        safe = {n for n, stage in enumerate(self.stages) if not (stage.risk or stage.win)}
        while leaking := {
            number
            for number in safe
            for outcome in self.stages[number].outcomes
            if safe.isdisjoint(choice.stage for choice in outcome.choices)
        }:
            safe -= leaking
        return bool(safe)

    def stages_with_pot(self, starts: Iterable[tuple[int, int]], pot: int) -> list[int]:
        """Return the stages that can come with a pot, one roll or more after a pot and stage."""
        choices = [stage.choices for stage in self.stages]
        # By stage, each of these has a bit set for every pot so far.
        given, rolled = [0] * len(choices), [0] * len(choices)
        for start, stage in starts:
            if start <= pot:
                given[stage] |= 1 << start
        up_to_pot = (2 << pot) - 1
        while True:
            before = rolled.copy()
            for stage in reversed(range(len(choices))):
                pots = given[stage] | rolled[stage]
                for points, later in choices[stage]:
                    if points <= pot:
                        rolled[later] |= pots << points & up_to_pot
            if rolled == before:
                return [stage for stage, pots in enumerate(rolled) if pots >> pot]

    @cached_property
    def without_points(self) -> "TurnTable":
        """The table of a game in which no keep scores."""
        return self.worth_only(0)

    def worth_only(self, points: int) -> "TurnTable":
        """Return the table of a game in which every keep scores the same."""
        return self._merged(lambda choices: {Choice(points, choice.stage) for choice in choices})

    def without_smaller_keeps(self) -> "TurnTable":
        """Return the table with only the most points for each stage that a roll can lead to.

        That loses nothing wherever more points can never hurt.
        """
        return self._merged(lambda choices: {choice.stage: choice for choice in choices}.values())

    def _merged(self, change: Callable[[tuple[Choice, ...]], Iterable[Choice]]) -> "TurnTable":
        changed = cache(lambda choices: tuple(sorted(change(choices))))
        stages = []
        for stage in self.stages:
            chances: dict[tuple[Choice, ...], Fraction] = {}
            for chance, choices in stage.outcomes:
                after = changed(choices)
                chances[after] = chances[after] + chance if after in chances else chance
            outcomes = tuple(Outcome(chance, choices) for choices, chance in chances.items())
            stages.append(stage._replace(outcomes=outcomes))
        return TurnTable(tuple(stages))
