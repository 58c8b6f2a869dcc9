"""The objectives of a race with a fixed number of rounds: the chance to win, and the score.

The solvers, which load Numba, are imported only once a valid question has been asked.

With a streak penalty, two players' chances depend on the lead alone as long as penalties cannot
bring a score down to the floor or the opening. A position from which they can needs a separate and
much slower solution. A piggyback on an unusually large pot also needs a solution of its own.
"""

from abc import abstractmethod
from functools import lru_cache
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Bounds, Caveats, Number, Options
from oddsmith.model.text import at_most, wrapped
from oddsmith.race.rules.moves import PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve import TurnTables
from oddsmith.race.solve.as_game import RaceGame, UncutAlone
from oddsmith.race.solve.optimum import SCORE, Tabled
from oddsmith.race.solve.rounds import SolvedRounds
from oddsmith.race.solve.rounds.grid import can_be_wiped_out, mean_gain, safe_score
from oddsmith.race.solve.win import Win
from oddsmith.turn.plan import Floats

if TYPE_CHECKING:
    from oddsmith.race.solve.rounds.one_player import OnePlayer
    from oddsmith.race.solve.rounds.two_players import TwoPlayers

_POTS = 64  # how many pots are solved together for advice
_USUAL_POT = 4  # piggybacking is first solved for pots up to this many mean gains
_BAND = 500  # units of score that are solved together for one player


class _Replayed(Tabled):
    """An objective that solves the turn in question afresh, from the values between turns."""

    def __init__(self, race: PlayableRace, options: Options) -> None:
        super().__init__(race, options)
        self._rolls = lru_cache(maxsize=64)(self._solve_turn)

    @abstractmethod
    def solved_from(self, position: RacePosition) -> SolvedRounds:
        """Return a solution that serves a position, and whatever play comes to from there."""

    def _rolling(self, position: RacePosition) -> Bounds:
        first, row = divmod(position.pot // self._unit, _POTS)
        standing = tuple(self._steps(position)), position.busts
        rolls = self._rolls(self.solved_from(position), position.turn, standing, first * _POTS)
        return Bounds(*rolls[row, self._race.stage_of(position)].tolist())

    @staticmethod
    def _solve_turn(
        solved: SolvedRounds, turn: int, standing: tuple[tuple[int, ...], ...], first_pot: int
    ) -> Floats:
        scores, busts = np.array(standing)[:, None]
        return np.asarray(solved.turns(turn, scores, busts, _POTS, first_pot).roll[0])


class WinInRounds(_Replayed, Win):
    """The chance of having the higher score after the last round, with half for a tie."""

    def __init__(self, race: PlayableRace, options: Options) -> None:
        super().__init__(race, options)
        self._solution = lru_cache(maxsize=4)(self._solve)

    def solved_from(self, position: RacePosition) -> "TwoPlayers":
        terms = self._terms
        passed = 0
        if terms.piggyback_on_board:
            passed = ceil(_USUAL_POT * mean_gain(self._tables))
            while passed * self._unit < position.pot + position.passed:
                passed *= 2
        turns_left = terms.rounds - position.round, terms.rounds - position.round - position.seat
        players = zip(self._steps(position), turns_left, position.busts, strict=True)
        is_clear = all(score >= safe_score(terms, turns, busts) for score, turns, busts in players)
        is_clear = is_clear and terms.penalty > 0 and not can_be_wiped_out(terms, self._tables)
        return self._solution(is_clear, passed)

    def _solve(self, is_clear: bool, passed: int) -> "TwoPlayers":
        """Return a solution. With `is_clear`, scores stay above the floor, so only leads count."""
        from oddsmith.race.solve.rounds.layer import FAR
        from oddsmith.race.solve.rounds.two_players import TwoPlayers

        terms = self._terms._replace(floor=-FAR, opening=0) if is_clear else self._terms
        return TwoPlayers(self._race.name, terms, self._tables, passed, self._options)

    def _rolling(self, position: RacePosition) -> Bounds:
        low, high = super()._rolling(position)
        bounds = Bounds(max(low, 0.0), min(high, 1.0))
        grid = self.solved_from(position).grid
        if grid.spacing > 1 and bounds.error <= grid.error:  # `caveats` reports this much error
            return Bounds.around(bounds.value)
        return bounds

    def next_out(self, position: RacePosition, move: RaceMove) -> float | None:
        return None

    def caveats(self, position: RacePosition, value: Number) -> Caveats:
        if self._is_general or (solved := self.solved_from(position)).grid.spacing == 1:
            return Caveats()
        doubt = solved.doubt(position.turn) + solved.grid.error
        words = (
            "Approximate: there are too many pairs of scores to solve them all, so most chances "
            f"between turns are interpolated. That is estimated to be off by {at_most(doubt)} "
            "at most. --full solves them all, if there is the time and the memory."
        )
        return Caveats(True, False, {"estimated_error": doubt}, [wrapped(words)])


class Score(_Replayed):
    """The mover's expected score after the last round, playing alone."""

    objective = SCORE

    def __init__(self, race: PlayableRace, options: Options) -> None:
        if not race.rounds:
            raise BadInput("The objective score needs rounds. Add rounds=N, or choose points.")
        super().__init__(race.for_points, options)
        self._solution = lru_cache(maxsize=4)(self._solve)

    def solved_from(self, position: RacePosition) -> "OnePlayer":
        race = self._race.seated(position.seat)
        score = self._steps(position)[0]
        bands = {score // _BAND, (score + position.pot // self._unit) // _BAND} - {0}
        if not can_be_wiped_out(self._terms, (race.table,)):
            bands = set()
        return self._solution(position.seat if race.player else 0, (0, *sorted(bands)))

    def _solve(self, seat: int, bands: tuple[int, ...]) -> "OnePlayer":
        from oddsmith.race.solve.rounds.one_player import OnePlayer

        table = self._race.seated(seat).table
        scores = [range(band * _BAND, (band + 1) * _BAND) for band in bands]
        return OnePlayer(self._race.name, self._terms.alone(), table, scores, self._options)

    def moves(self, position: RacePosition) -> list[RaceMove]:
        self._require_bounded_pot()
        return super().moves(position)

    def _as_game(self, fields: dict[str, Any], tables: TurnTables) -> RaceGame:
        return UncutAlone(self._terms, tables)

    def bounds(self, position: RacePosition, move: RaceMove) -> Bounds:
        alone = position._replace(score=position.score[:1], busts=position.busts[:1])
        return super().bounds(alone, move)

    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        if after.round == self._race.rounds:
            return Bounds.around(self._number(after.score[0]))
        return self._about_to_roll(after)

    def _about_to_roll(self, position: RacePosition) -> Bounds:
        low, high = super()._about_to_roll(position)
        return Bounds((low - self._terms.zero) * self._unit, (high - self._terms.zero) * self._unit)
