"""A race, with the tables that all its matches share."""

import gc
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.memo import MemoStore, TrackedPosition
from oddsmith.model.match import MOST_STRATEGIES, Player
from oddsmith.model.rules import Options
from oddsmith.race.play import choices, tables, version
from oddsmith.race.play.card_tables import CardTables
from oddsmith.race.play.slots import Slots, slots_of
from oddsmith.race.play.tables import PolicyTable
from oddsmith.race.play.translation import Translator
from oddsmith.race.play.turn_translation import TurnTranslator
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.crowd.sources import Sources
from oddsmith.race.solve.last_turn import LastTurn, horizon, last_turns
from oddsmith.race.solve.rounds.objectives import Score, WinInRounds
from oddsmith.turn.plan import Floats

NEGLECTED = 1e-12  # in a turn, the chance of passing the last pot times what that can change
_SELDOM = 1e-9  # the chance of a pot so large that the best play in rounds treats larger ones alike
_RARELY = 0.03  # how much less is neglected of turns or points, which range further than a chance


class MatchContext:
    """A race as it is rolled with one set of dice, with what its matches share."""

    def __init__(
        self,
        race: PlayableRace,
        options: Options,
        pinned: dict[str, Any] | None = None,
        seat: int = 0,
        saves_memory: bool = False,
    ) -> None:
        """If it `saves_memory`, two players' best turns are solved as they come, as a crowd's."""
        self.given = race
        self.plans_turns = race.players > 2 or saves_memory
        if race.rounds and race.players == 1:  # who plays for the score, and so cannot win outright
            race = race.for_points
        self.rules = race
        race = race.seated(seat)
        self.race = race
        self.options = options
        self.unit = race.unit
        self._by_dice = {race.weights: self}
        terms = race.terms.in_units(self.unit)
        self.terms = terms if race.players > 1 else terms.alone()
        self.translator = (Translator if race.has_dice else TurnTranslator)(race, self.terms)
        self.rolls, self.shown = self.translator.rolls, self.translator.shown
        self.card_tables = CardTables(self.translator, self.terms)
        self.sources = Sources(self.rules, options, pinned)
        """What the best play goes by, if it `plans_turns`."""
        self._best_turns = dict[RacePosition, tables.BestTurns]()
        self._gains = list[Floats]()
        self.opponent_keys = list[tuple[Player, str]]()
        """The results of `match.opponent_key`, each of which took some games to find."""
        self.functions = list[Player]()
        self.memory = MemoStore(MOST_STRATEGIES, choices.VIEW, self._answer)
        """What those functions have answered so far, in any seat of any match."""

    def seated(self, seat: int) -> "MatchContext":
        """Return the same for the dice that a seat rolls."""
        dice = self.rules.seated(seat).weights
        if dice not in self._by_dice:
            self._by_dice[dice] = MatchContext(self.rules, self.options, seat=seat)
        return self._by_dice[dice]

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Call a kernel of this package."""
        return compiled(kernel, arguments, version(), self.options.progress)(*arguments)

    def _answer(self, function: int, view: TrackedPosition) -> int:
        return self.translator.answer(self.functions[function], view)

    def number_of(self, function: Player) -> int:
        """Return a function's number in `memory`."""
        if function not in self.functions:
            self.functions.append(function)
        return self.functions.index(function)

    @cached_property
    def optimal(self) -> PolicyTable:
        """The table of the best play."""
        return tables.optimal(self.rules, self.options)

    def free_optimal(self) -> None:
        """Give back the memory of `optimal`, which is made again if it is wanted."""
        vars(self).pop("optimal", None)
        gc.collect()  # matches that held it refer to themselves

    @cached_property
    def max_points(self) -> PolicyTable:
        """The table of the most points a turn."""
        return self.points.to_target()

    @cached_property
    def points(self) -> tables.PointsTurns:
        """What solves turns for the most points."""
        return tables.PointsTurns(self.race, self.options)

    @cached_property
    def last_turns(self) -> list[LastTurn]:
        """By seat, the best chances in a last turn between two."""
        return last_turns(self.terms, (self.rules.tables * 2)[:2], self.options.progress)

    def at_end(self, seat: int) -> tuple[Floats, Floats]:
        """Return `overtakes` and `last_banks` for the best play in a seat. See `Seats`."""
        terms = self.terms
        banks = [0, 0.5 * self.terms.split_ties, 1]
        if terms.repeats:  # the old leader is on the board, whatever its score
            chasers = self.last_turns[seat - 1].overtakes[..., -1]
            score = terms.zero + 1
            leads = range(1, chasers.shape[1])
            last = chasers.shape[1] - 1
            places = (referee.last_place(terms, score, score + lead, 0) for lead in leads)
            banks[2:] = [1 - chasers[table, min(need, last)] for table, need in places]
        return self.last_turns[seat % 2].overtakes, np.array(banks, float)

    @cached_property
    def slots(self) -> Slots:
        """What each stage can come to, for evaluation."""
        return slots_of(self.rolls, self.race.table)

    @property
    def plain_score(self) -> int | None:
        """With `rounds`, a score from which on only leads matter, unless scores can fall."""
        if self.terms.penalty or any(table.floods for table in self.rules.tables):
            return None
        return self.terms.zero + (self.terms.opening > 0)

    @property
    def neglected(self) -> float:
        """The chance that a turn goes `out_of_reach`."""
        return NEGLECTED if self.race.players > 1 else NEGLECTED * _RARELY

    @cached_property
    def _gathering(self) -> Floats:
        """The best chance that any seat has of gathering each amount in a turn."""
        tables = set(self.rules.tables)
        chances = [horizon(self.terms, t, NEGLECTED, self.options.progress) for t in tables]
        most = max(map(len, chances))
        return np.minimum.accumulate(np.max([np.pad(c, (0, most - len(c))) for c in chances], 0))

    def out_of_reach(self, chance: float | None = None) -> int:
        """Return a pot that no play gathers in a turn, except with so small a chance."""
        chance = chance or self.neglected
        if chance < NEGLECTED:  # one would have to go that far twice, with a keep between
            further = self.out_of_reach(chance / NEGLECTED) + self.slots.most_points
            return self.out_of_reach(NEGLECTED) + further
        return int(np.argmax(self._gathering < chance))

    def most_gained(self, turns: int) -> int:
        """Return the same for the sum of so many turns."""
        if not self._gains:
            chances = np.minimum(self._gathering, 1)
            chances = np.pad(chances, (0, self.out_of_reach() + 1 - len(chances)), "edge")
            self._gains = [np.ones(1), -np.diff(chances, append=0).clip(max=0)]
        while len(self._gains) <= turns:
            sums = np.convolve(self._gains[-1], self._gains[1])
            is_likely = np.cumsum(sums[::-1])[::-1] > NEGLECTED / 1e4
            self._gains.append(sums[is_likely])
        return len(self._gains[turns]) - 1

    def best_turns(self, start: RacePosition) -> tables.BestTurns:
        """Return what solves the turns of the best play in so many rounds from a start."""
        if start not in self._best_turns:
            objective = Score if self.race.players == 1 else WinInRounds
            solved = objective(self.rules.seated(start.seat), self.options).solved_from(start)
            pots = self.out_of_reach(_SELDOM) * (2 if referee.has_piggyback(self.terms) else 1)
            scale = 1.0
            if self.race.players == 1:
                scale = start.score[0] // self.unit + self.terms.zero
                scale += self.most_gained(self.terms.rounds) + 2 * pots
            self._best_turns[start] = tables.BestTurns(
                self.rules, solved, self.plain_score, pots, scale
            )
        return self._best_turns[start]
