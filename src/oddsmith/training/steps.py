"""Games in steps, each with what it was expected to bring and with its luck.

A solved turn gives the mean of the chances after it. The turns of opponents who are learned against
are played many times over instead. A step's luck is the chance that it left, less that mean. Luck
averages 0 however poor the chances are, so a result less its luck is an unbiased figure (a control
variate). The better the chances are, the less noise it has.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.model.match import Player
from oddsmith.race.play.choices import BUSTS, IS_WON, PLANNED, ROUND, SCORES, SEAT, VIEW
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.games import DRAWS, GAME_WIDTH, IS_OVER
from oddsmith.race.play.lockstep import NUMBER, PASSED, STAGE, TurnBatch
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.rules import referee
from oddsmith.race.solve.crowd.network import EVERYONE, Learned
from oddsmith.race.solve.crowd.planner import Positions, SolvedTurns
from oddsmith.race.solve.crowd.turn_solver import ROUGH
from oddsmith.turn.plan import Flags, Floats, Integers
from oddsmith.turn.sweep import BUST, FLOOD, WIN

OFFERED, FRESH = range(2)  # a step's first two options
_RANDOM_OFFERS = 2  # good play passes on only a few kinds, and the others must be valued too
_ROLLOUTS = 32  # of each option
_MEASURING_ROLLOUTS = 96  # what noise is left in a figure comes mostly from these


class Step(NamedTuple):
    """The learner's turn in some games, or all the turns up to its next. Chances are by seat.

    Its options are the offer that was made, fresh dice, and some random offers.
    """

    games: Integers  # as in `lockstep`, before the step
    passed: Integers  # by game and option: 0 for an offer that is not taken up
    stages: Integers  # likewise
    expected: Floats  # by game, option and seat
    stated: Floats  # by game and seat: what was expected of the option that was played
    luck: Floats  # likewise

    @property
    def seat(self) -> int:
        """The one that moves first in it."""
        return int(self.games[0, SEAT])


def positions_of(games: Integers, seats: int) -> Positions:
    """Return the positions of games in which the same turn is due."""
    scores, busts = (games[:, column : column + seats].copy() for column in (SCORES, BUSTS))
    turn = int(games[0, ROUND] * seats + games[0, SEAT])
    return Positions(scores, busts, games[:, PASSED].copy(), turn)


def with_each_option(games: Integers, passed: Integers, stages: Integers) -> tuple[Integers, Flags]:
    """Return a game for each option that is not just fresh dice again, and which those are."""
    is_distinct = passed > 0
    is_distinct[:, FRESH] = True
    copies = games[np.nonzero(is_distinct)[0]]
    copies[:, PASSED], copies[:, STAGE] = passed[is_distinct], stages[is_distinct]
    return copies, is_distinct


def errors_of(steps: list[Step], wins: Floats, fade: float = 1.0) -> list[Floats]:
    """Return by step, game and seat the result, less the luck from there on and what was stated.

    With a `fade` under 1, what later steps add to that counts for less and less.
    """
    worths = wins.copy()
    errors = []
    for step in reversed(steps):
        numbers = step.games[:, NUMBER]
        errors.append(fade * (worths[numbers] - step.luck - step.stated))
        worths[numbers] = step.stated + errors[-1]
    return errors[::-1]


class StepPlayer:
    """Plays a match in which the learner's seat solves its turns, or `EVERYONE` does.

    `learned` values the positions that the opponents' turns lead to. One that `teaches` also values
    offers that were not made, and one that only measures spends that time on more rollouts.
    """

    def __init__(self, match: RaceMatch, learned: Learned, learner: int, teaches: bool) -> None:
        self.match = match
        self.learned = learned
        self.learner = learner
        self.seats = len(match.players)
        self._terms = learned.scales.terms
        others_solve = learner != EVERYONE and match.seating.kinds[learner - 1] == PLANNED
        self._rollouts = 1 if others_solve else _ROLLOUTS if teaches else _MEASURING_ROLLOUTS
        self._random_offers = _RANDOM_OFFERS if teaches and learned.solver.offers else 0
        self.work = self.seats * (1 if learner == EVERYONE else self.seats if others_solve else 1.5)
        """The rough cost of a learner's turn, in turns that are solved for one seat's chance."""

    def new_games(self, count: int, random: np.random.Generator) -> Integers:
        """Return games at the start, each with dice of its own."""
        games = np.zeros((count, GAME_WIDTH), np.int64)
        games[:, :VIEW] = self.match.notes(0).seen
        games[:, DRAWS] = _draws(count, random)
        return games

    def play(self, games: Integers, random: np.random.Generator) -> tuple[list[Step], Floats]:
        """Return the steps of some games, and by game each seat's share of the win."""
        notes = self.match.notes(len(games))
        steps = []
        for batch in self.match.play_on(games, notes):
            if batch.turns and self.learner in (EVERYONE, batch.turn % self.seats):
                steps.append(self._solved(batch, batch.turns, random))
            elif not batch.turn or (batch.turn - 1) % self.seats == self.learner:
                steps.append(self._sampled(batch.before, random))
        return steps, notes.wins

    def shares(self, steps: list[Step], wins: Floats) -> Floats:
        """Return by game the learner's share of the win, less its luck."""
        shares = wins[:, self.learner].copy()
        for step in steps:
            shares[step.games[:, NUMBER]] -= step.luck[:, self.learner]
        return shares

    def _offers(self, games: Integers, random: np.random.Generator) -> tuple[Integers, Integers]:
        """Return by game and option the pot and the stage that are passed on."""
        solver = self.learned.solver
        banker = self.seats - 1
        offers = self._random_offers
        largest = np.minimum(games[:, SCORES + banker], solver.reach(ROUGH) // 2 + games[:, PASSED])
        largest[games[:, BUSTS + banker] > 0] = 0
        pots = np.ceil(random.random((len(games), offers)) ** 3 * largest[:, None]).astype(int)
        passed = np.column_stack([games[:, PASSED], np.zeros_like(largest), pots])
        most = [[referee.most_passed(self._terms, score)] for score in games[:, SCORES].tolist()]
        passed[passed > most] = 0
        stages = random.integers(solver.stages, size=passed.shape)
        stages[:, OFFERED] = games[:, STAGE]
        return passed, stages

    def _solved(self, batch: TurnBatch, turns: SolvedTurns, random: np.random.Generator) -> Step:
        before, after = batch.before, batch.after
        passed, stages = self._offers(before, random)
        firsts = turns.firsts[:-1]
        lasts = turns.firsts[1:] - 1
        rows = np.minimum(firsts[:, None] + passed, lasts[:, None])
        expected = turns.rolls[rows, np.where(passed, stages, -1)]
        offered, fresh = expected[:, OFFERED], expected[:, FRESH]
        stated = np.where(offered[:, :1] > fresh[:, :1], offered, fresh)

        movers = before[:, [SCORES, BUSTS]].tolist()
        busted = [
            referee.after_bust(self._terms, score, busts, False)[0] for score, busts in movers
        ]
        endings = np.where(after[:, SCORES + self.seats - 1] == busted, BUST, FLOOD)
        endings[after[:, IS_WON] > 0] = WIN
        lost = turns.stakes[np.arange(len(after)), endings]
        banked = turns.banks[np.minimum(firsts + after[:, PASSED], lasts), after[:, STAGE]]
        luck = np.where(after[:, [PASSED]] > 0, banked, lost) - stated
        by_seat = (np.roll(each, batch.turn, axis=-1) for each in (expected, stated, luck))
        return Step(before, passed, stages, *by_seat)

    def _sampled(self, games: Integers, random: np.random.Generator) -> Step:
        passed, stages = self._offers(games, random)
        passed[passed < self.learned.take_at[stages]] = 0
        copies, is_distinct = with_each_option(games, passed, stages)
        copies = copies.repeat(self._rollouts, axis=0)
        copies[:, DRAWS] = _draws(len(copies), random)
        # The real games keep their draws, so rolling them out foretells what the match will do.
        worths = self._rolled_out(np.concatenate([games, copies]))
        real, samples = worths[: len(games)], worths[len(games) :]

        expected = np.zeros((*passed.shape, self.seats))
        expected[is_distinct] = samples.reshape(-1, self._rollouts, self.seats).mean(axis=1)
        expected = np.where(is_distinct[..., None], expected, expected[:, [FRESH]])
        stated = expected[:, OFFERED]
        return Step(games, passed, stages, expected, stated, real - stated)

    def _rolled_out(self, games: Integers) -> Floats:
        """Play some games on to the learner's turn, and return each seat's chance there."""
        notes = self.match.notes(len(games))
        seat = int(games[0, SEAT])
        until = seat + (self.learner - seat) % self.seats
        for batch in self.match.play_on(games, notes, until):
            live = batch.after[batch.after[:, IS_OVER] == 0]
            if batch.turn + 1 == until and len(live):
                chances = self.learned.on_turn(positions_of(live, self.seats), live[:, STAGE])
                notes.wins[live[:, NUMBER]] = np.roll(chances, self.learner, axis=1)
        return notes.wins


def step_players(
    context: MatchContext,
    strategy: Player,
    others: Player | None,
    learned: Learned,
    teaches: bool = False,
) -> list[StepPlayer]:
    """Return one for each seat that a strategy can take among others, or one for self-play."""
    seats = context.race.players
    players = []
    for learner in range(seats) if others else [EVERYONE]:
        table = [others if others and seat != learner else strategy for seat in range(seats)]
        match = RaceMatch(context, table, context.race.position({}))
        match.prepare(1)
        players.append(StepPlayer(match, learned, learner, teaches))
    return players


def _draws(count: int, random: np.random.Generator) -> Integers:
    """Return where in the stream of draws each of some games takes its dice from."""
    return random.integers(1, 2**62, count)
