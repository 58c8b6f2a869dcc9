"""The table of a turn: for each stage, every outcome of rolling with its chance and its choices.

A stage is whatever a turn remembers besides the pot, such as the dice in hand. A roll either ends
the turn or offers choices, each of which keeps some points and leads to a stage. It ends the turn
by a bust, which loses the pot; a flood, which loses the score too; or an outright win.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from hashlib import sha256
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.store.cache import key_of

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# The values of `Stage.rolls`. The last two mark stages that exist only to bank, whose roll is a
# sure bust. An `IF_STUCK` stage is rolled only if its bank is illegal. A `NEVER` stage cannot be
# chosen at all in that case, so it is never an outcome's only choice.
FREELY, IF_STUCK, NEVER = range(3)

_FIRST_POTS = 28  # the pots that `reached` covers; at larger ones, nearly any stage can come up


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


class TurnEdges(NamedTuple):
    """A table's outcomes and choices as arrays, in the table's order."""

    chances: Floats  # by outcome
    rolled_from: Integers  # by outcome: its stage
    offered_by: Integers  # by choice: its outcome
    points: Integers  # by choice
    later: Integers  # by choice: the stage that it leads to


@dataclass(frozen=True, repr=False, eq=False)
class TurnTable:
    """The stages of a turn, which starts at the last.

    Any order gives the same values. They are found sooner if choices lead to earlier stages.
    """

    stages: tuple[Stage, ...]

    def __hash__(self) -> int:
        return hash(self._digest)

    def __eq__(self, other: object) -> bool:
        # Comparing every chance of a large table would take a second.
        return isinstance(other, TurnTable) and self._digest == other._digest

    def __repr__(self) -> str:
        return f"<TurnTable {self._digest}>"  # cache keys are made from this text

    @cached_property
    def _digest(self) -> str:
        ends = [[chance.as_integer_ratio() for chance in stage[:3]] for stage in self.stages]
        rules = [stage[4:] for stage in self.stages]
        # Concatenating makes them all floats, whose bytes do not depend on NumPy's integer size.
        return key_of(ends, rules, sha256(np.concatenate(self.edges).tobytes()).digest())

    @property
    def start(self) -> int:
        """The stage at which a turn starts."""
        return len(self.stages) - 1

    @cached_property
    def edges(self) -> TurnEdges:
        """The outcomes and choices as arrays, for work that is slow in a large table."""
        outcomes = [outcome for stage in self.stages for outcome in stage.outcomes]
        choices = [choice for _, choices in outcomes for choice in choices]
        points, later = np.fromiter(chain.from_iterable(choices), np.int64).reshape(-1, 2).T
        return TurnEdges(
            np.array([chance.numerator / chance.denominator for chance, _ in outcomes]),
            np.repeat(np.arange(len(self.stages)), [len(each.outcomes) for each in self.stages]),
            np.repeat(np.arange(len(outcomes)), [len(choices) for _, choices in outcomes]),
            points,
            later,
        )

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
        return len(self.edges.points) > len(self.edges.chances)

    @cached_property
    def most_points(self) -> int:
        """The points of the best keep of all."""
        return int(self.edges.points.max())

    @cached_property
    def endings(self) -> Floats:
        """By stage, the chances of a bust, of a flood and of a win, a row each."""
        return np.array([stage[:3] for stage in self.stages], float).T.copy()

    @cached_property
    def risks(self) -> Floats:
        """By stage, the chance of losing the pot."""
        return self.endings[:2].sum(axis=0)  # type: ignore[no-any-return]

    @cached_property
    def least_risk(self) -> float:
        """The least chance of losing the pot, among stages that can."""
        return float(self.risks.min(where=self.risks > 0, initial=1))

    @property
    def passes(self) -> list[int]:
        """For each stage, the stage at which the next player would piggyback on a bank there."""
        return [stage.passes for stage in self.stages]

    def can_bank(self, least: int = 1) -> bool:
        """Return whether a turn can reach a stage that may bank with a pot of at least `least`."""
        # A larger pot than this needs a loop that scores, which can then reach any pot.
        least = min(least, len(self.stages) * self.most_points + 1)
        most = {self.start: 0}
        waiting = [self.start]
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
        safe = {number for number, stage in enumerate(self.stages) if not any(stage[:3])}
        while leaking := {
            number
            for number in safe
            for outcome in self.stages[number].outcomes
            if safe.isdisjoint(choice.stage for choice in outcome.choices)
        }:
            safe -= leaking
        return bool(safe)

    def stages_with_pot(self, starts: Iterable[tuple[int, int]], pot: int) -> list[int]:
        """Return the stages that one or more rolls can reach with exactly `pot`.

        Each of `starts` is a (pot, stage) from which the rolls may begin.
        """
        choices = [stage.choices for stage in self.stages]
        # These hold a bit mask for each stage, with bit n set if it can occur with a pot of n.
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
    def reached(self) -> Flags:
        """Whether a fresh turn can come to each pot and stage, for the first few pots."""
        pots = _FIRST_POTS
        (_, rolled_from, offered_by, points, later) = self.edges
        reached = np.zeros((pots, len(self.stages)), bool)
        earlier = rolled_from[offered_by]
        reached[0, self.start] = True
        free = np.flatnonzero(points == 0)
        for pot, row in enumerate(reached):
            while not np.all(row[same_pot := later[free[row[earlier[free]]]]]):
                row[same_pot] = True
            taken = np.flatnonzero(row[earlier] & (points < pots - pot))
            reached[pot + points[taken], later[taken]] = True
        return reached

    @cached_property
    def without_points(self) -> "TurnTable":
        """The table of a game in which no keep scores."""
        return self.worth_only(0)

    def worth_only(self, points: int) -> "TurnTable":
        """Return the table of a game in which every keep scores the same."""
        return self.with_choices(
            lambda choices: {Choice(points, choice.stage) for choice in choices}
        )

    def without_smaller_keeps(self) -> "TurnTable":
        """Return the table with only the most points for each stage that a roll can lead to.

        That loses nothing wherever more points can never hurt.
        """
        return self.with_choices(lambda choices: {each.stage: each for each in choices}.values())

    def with_choices(self, change: Callable[[tuple[Choice, ...]], Iterable[Choice]]) -> "TurnTable":
        """Return the table with each outcome's choices changed, and alike outcomes merged."""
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
