"""The chance of winning among three or more, from the best source at hand."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Bounds, Caveats, Number, Options
from oddsmith.model.text import wrapped
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import BANK, BUST, FRESH, WIN, PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.crowd.final_round import MOST_MARKS
from oddsmith.race.solve.crowd.full import SETTLED, Full
from oddsmith.race.solve.crowd.planner import Planner, SolvedTurns
from oddsmith.race.solve.crowd.sources import APPROXIMATE, FULL, LEARNED, Source, Sources
from oddsmith.race.solve.crowd.workshop import FINE, OUT_OF_REACH
from oddsmith.race.solve.optimum import RaceOptimum
from oddsmith.race.solve.win import Win
from oddsmith.turn.plan import Floats

_ESTIMATES = {
    APPROXIMATE: "estimated from the solution for two players, and can be some points off",
    LEARNED: "estimated by what was learned in self-play",
}


class Crowd(RaceOptimum):
    """Each player plays for their own win. A turn is solved when it is asked about."""

    objective = Win.objective

    def __init__(
        self, race: PlayableRace, options: Options, pinned: dict[str, Any] | None = None
    ) -> None:
        super().__init__(race, options)
        self._sources = Sources(race, options, pinned)
        self._turn = lru_cache(maxsize=256)(self._plan)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle which source it goes by, and not the tables."""
        self._sources.pick_best()
        return Crowd, (self._race, self._options, self._sources.pinned)

    @property
    def source(self) -> Source:
        """Where the chances between turns come from."""
        return self._sources.best

    @cached_property
    def _planner(self) -> Planner:
        # A last turn asks nothing of the source, which may be slow to make.
        return Planner(self._sources.workshop, lambda *at: self.source.prospects(*at), FINE)

    def moves(self, position: RacePosition) -> list[RaceMove]:
        self._require_bounded_pot()
        if len(position.score) != self._race.players:
            raise BadInput(
                f"This solution is for {self._race.players} players, and score lists "
                f"{len(position.score)}. Commas separate players: write 3200, not 3,200."
            )
        if referee.is_over(self._race.terms, position.score, position.turn):
            raise self._game_over(max(position.score))
        return super().moves(position)

    def bounds(self, position: RacePosition, move: RaceMove) -> Bounds:
        return Bounds.around(self.chances(position, move)[0])

    def chances(self, position: RacePosition, move: RaceMove) -> tuple[Number, ...]:
        """Return each seat's chance after a legal move."""
        return tuple(self._read(position, move).clip(0, 1).tolist())

    def _read(self, position: RacePosition, move: RaceMove) -> Floats:
        scores, pot = self._within_reach(position)
        most = max(move.points for move in self._race.moves(position)) // self._unit
        most = min(most, len(self._sources.workshop.going_far))
        can_go_out = pot + most >= referee.pot_to_go_out(self._terms, scores[0])
        turn = self._turn(
            scores, position.busts, position.seat, self._rounded(pot + most), can_go_out
        )
        if move.action == BUST:
            return np.asarray(turn.stakes[0, int(self._race.floods(position))])
        if move.action == WIN:
            return np.eye(1, len(scores)).ravel()
        if move.action == FRESH:
            return np.asarray(turn.rolls[0, -1])
        stage = self._stage(self._race.kept(position, move))
        row = min(pot + move.points // self._unit, len(turn.rolls) - 1)
        return np.asarray((turn.banks if move.action == BANK else turn.rolls)[row, stage])

    @staticmethod
    def _rounded(pot: int) -> int:
        """Return a pot at least as large, so that one plan serves most of a turn."""
        return -(-(pot + 1) // 32) * 32

    def _within_reach(self, position: RacePosition) -> tuple[tuple[int, ...], int]:
        """Return the scores and the pot, with gaps that nobody could close cut down to size."""
        scores, pot = self._steps(position), (position.pot + position.passed) // self._unit
        far = self._terms.target + self._sources.workshop.reach(OUT_OF_REACH)
        mark = max(scores)
        excess = max(min(pot, mark) - 2 * far, 0)
        pot, lower = pot - excess, mark - excess
        lower = min(lower, pot + 2 * far)
        # Only who holds the mark matters among those who have played their last.
        scores = [lower if score == mark else min(score, max(lower - 1, 0)) for score in scores]
        return tuple(scores), min(pot, lower + 2 * far)

    def _plan(
        self, scores: tuple[int, ...], busts: tuple[int, ...], seat: int, pot: int, can_go_out: bool
    ) -> SolvedTurns:
        goal = referee.pot_to_go_out(self._terms, scores[0])
        if not referee.is_out(self._terms, max(scores)):
            _ = self.source  # a full solve that cannot fit is refused before any other work
            self._sources.require_answer(scores, busts)
            can_go_out &= self._sources.workshop.reach(FINE) <= MOST_MARKS
        at = np.array([scores]), np.array([busts]), np.array([max(pot, goal)])
        return self._planner.plan(*at, seat, for_all=True, to_go_out=can_go_out)

    def next_out(self, position: RacePosition, move: RaceMove) -> float | None:
        if move.action != BANK:
            return None
        after = self._race.play(position, move)
        if self._terms.exact_finish or referee.is_out(self._race.terms, max(after.score)):
            return None
        far = self._sources.workshop.going_far
        return self._going_out(after, lambda need, stage: far.item(min(need, len(far) - 1), stage))

    def caveats(self, position: RacePosition, value: Number) -> Caveats:
        facts: dict[str, Any] = {"method": FULL, "gain": 0.0, "settled": True}
        if referee.is_out(self._race.terms, max(position.score)):
            return Caveats(False, False, facts, ["The final round is solved in full."])
        prospects = self.source.prospects
        if not isinstance(prospects, Full):
            facts = {"method": self.source.method, "gain": None, "settled": None}
            words = (
                "Approximate: this turn is solved exactly, on chances after it that are "
                f"{_ESTIMATES[self.source.method]}. {self._better_way()}"
            )
            return Caveats(True, False, facts, [wrapped(words)])

        gain, unsettled = prospects.gain, prospects.unsettled
        here = prospects.gains.item(*self._steps(position)) + prospects.miss
        words = "Solved in full. "
        if unsettled:
            words += (
                f"Best replies do not settle at {unsettled:,} of {prospects.gains.size:,} sets of "
                f"scores{', this among them' * (here - prospects.miss > SETTLED)}. "
            )
        elif gain > SETTLED:
            words += "The chances after a setback did not quite settle. "
        words += f"No player can gain more than {max(gain, 1e-15):.1e} by changing one move."
        facts |= {"gain": gain, "settled": gain <= SETTLED}
        return Caveats(here > SETTLED, False, facts, [wrapped(words)])

    def _better_way(self) -> str:
        if (seconds := self._sources.full_seconds()) is not None and seconds < 3600:
            return f"--full solves it in full, in roughly {max(round(seconds / 60), 1)} min."
        can_learn = self.source.method == APPROXIMATE and not self._terms.equal_turns
        can_learn &= self._race.has_dice
        return "`oddsmith learn` improves the estimate." if can_learn else ""
