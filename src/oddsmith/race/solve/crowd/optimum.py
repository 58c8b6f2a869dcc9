"""The chance of winning among three or more, from the best source at hand."""

from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from oddsmith.model.rules import Bounds, Caveats, Number, Options
from oddsmith.model.text import wrapped
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import BANK, BUST, FRESH, WIN, PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.crowd.final_round import MOST_MARKS, are_last_turns
from oddsmith.race.solve.crowd.full import SETTLED, Full
from oddsmith.race.solve.crowd.planner import Planner, SolvedTurns
from oddsmith.race.solve.crowd.sources import APPROXIMATE, FULL, LEARNED, Source, Sources
from oddsmith.race.solve.crowd.turn_solver import FINE, OUT_OF_REACH
from oddsmith.race.solve.optimum import WINNING, RaceOptimum
from oddsmith.turn.plan import Floats

_POTS = 32  # the step in which plans grow, so that one serves most of a turn
_USUAL = 0.2  # the chance of more points than a turn averages, or less
_ESTIMATES = {
    APPROXIMATE: "estimated from the solution for two players, and can be some points off",
    LEARNED: "estimated by what was learned in self-play",
}


class Crowd(RaceOptimum):
    """Each player plays for their own win. A turn is solved when it is asked about."""

    objective = WINNING

    def __init__(
        self, race: PlayableRace, options: Options, pinned: dict[str, Any] | None = None
    ) -> None:
        super().__init__(race, options)
        self._sources = Sources(race, options, pinned)
        self._turn = lru_cache(maxsize=256)(self._plan)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle which source it goes by, and not the tables."""
        _ = self.source  # which pins it
        return Crowd, (self._race, self._options, self._sources.pinned)

    @property
    def source(self) -> Source:
        """Where the chances between turns come from."""
        return self._sources.best

    @cached_property
    def _planner(self) -> Planner:
        # A last turn asks nothing of the source, which may be slow to make.
        return Planner(self._sources.solvers, lambda at: self.source.prospects(at), FINE)

    def moves(self, position: RacePosition) -> list[RaceMove]:
        self._require_bounded_pot()
        self._require_open_game(position, self._race.players)
        return super().moves(position)

    def bounds(self, position: RacePosition, move: RaceMove) -> Bounds:
        return Bounds.around(self.chances(position, move)[0])

    def chances(self, position: RacePosition, move: RaceMove) -> tuple[Number, ...]:
        """Return each seat's chance after a legal move."""
        return tuple(self._read(position, move).clip(0, 1).tolist())

    def _read(self, position: RacePosition, move: RaceMove) -> Floats:
        scores, pot = self._within_reach(position)
        most = max(move.points for move in self._race.moves(position)) // self._unit
        most = min(most, self._sources.reach(OUT_OF_REACH))
        can_go_out = pot + most >= referee.pot_to_go_out(self._terms, scores[0])
        last_pot = ((pot + most) // _POTS + 1) * _POTS
        turn = self._turn(scores, position.busts, position.turn, last_pot, can_go_out)
        if move.action == BUST:
            return np.asarray(turn.stakes[0, int(self._race.floods(position))])
        if move.action == WIN:
            return np.eye(1, len(scores)).ravel()
        if move.action == FRESH:
            return np.asarray(turn.rolls[0, -1])
        stage = self._race.stage_of(self._race.kept(position, move))
        row = min(pot + move.points // self._unit, len(turn.rolls) - 1)
        return np.asarray((turn.banks if move.action == BANK else turn.rolls)[row, stage])

    def _within_reach(self, position: RacePosition) -> tuple[tuple[int, ...], int]:
        """Return the scores and the pot, with gaps that nobody could close cut down to size."""
        scores = self._steps(position)
        pot = (position.pot + position.passed) // self._unit
        terms = self._terms
        reach = self._sources.reach
        widest = 2 * reach(OUT_OF_REACH) + (terms.rounds * reach(_USUAL) or 2 * terms.target)
        totals = sorted({0, *scores, scores[0] + pot})
        gaps = (min(higher - lower, terms.zero + widest) for lower, higher in pairwise(totals))
        cut = dict(zip(totals, accumulate(gaps, initial=0), strict=True))
        return tuple(cut[score] for score in scores), cut[scores[0] + pot] - cut[scores[0]]

    def _plan(
        self, scores: tuple[int, ...], busts: tuple[int, ...], turn: int, pot: int, can_go_out: bool
    ) -> SolvedTurns:
        if not (self._terms.rounds or referee.is_out(self._terms, max(scores))):
            _ = self.source.prospects  # a full solve that cannot fit is refused before other work
            self._sources.duels.require_answer(scores, busts, turn)
            can_go_out &= self._sources.reach(FINE) <= MOST_MARKS
            pot = max(pot, referee.pot_to_go_out(self._terms, scores[0]))
        at = np.array([scores], np.int64), np.array([busts]), np.array([pot])
        return self._planner.plan(*at, turn, for_all=True, to_go_out=can_go_out)

    def next_out(self, position: RacePosition, move: RaceMove) -> float | None:
        if move.action != BANK or self._terms.rounds:
            return None
        after = self._race.play(position, move)
        if self._terms.exact_finish or referee.is_out(self._race.terms, max(after.score)):
            return None
        far = self._sources.solvers[after.seat].going_far
        return self._going_out(after, lambda need, stage: far.item(min(need, len(far) - 1), stage))

    def caveats(self, position: RacePosition, value: Number) -> Caveats:
        facts: dict[str, Any] = {"method": FULL, "gain": 0.0, "settled": True}
        terms = self._terms
        scores = self._within_reach(position)[0]
        if are_last_turns(terms, np.array([scores]), position.turn).all():
            words = f"The {'last' if terms.rounds else 'final'} round is solved in full."
            return Caveats(False, False, facts, [words])
        prospects = self.source.prospects
        if not isinstance(prospects, Full):
            facts = {"method": self.source.method, "gain": None, "settled": None}
            words = (
                "Approximate: this turn is solved exactly, on chances after it that are "
                f"{_ESTIMATES[self.source.method]}. {self._better_way()}"
            )
            return Caveats(True, False, facts, [wrapped(words)])

        gain, unsettled = prospects.gain, prospects.unsettled
        here = 0.0 if max(scores) >= terms.target else prospects.gains.item(position.seat, *scores)
        said = ["Solved in full."]
        if unsettled:
            among = ", this among them" if here > SETTLED else ""
            said.append(
                f"Best replies do not settle at {unsettled:,} of {prospects.gains.size:,} sets of "
                f"scores{among}."
            )
        elif gain > SETTLED:
            where = "in the final round" if terms.repeats else "after a setback"
            said.append(f"The chances {where} did not quite settle.")
        said.append(f"No player can gain more than {max(gain, 1e-15):.1e} by changing one move.")
        has_setbacks = referee.has_streak(terms) or any(each.floods for each in self._race.tables)
        is_simplified = terms.repeats and (has_setbacks or terms.opening > terms.min_bank)
        if is_simplified:
            said.append(
                "Approximate: later turns of the final round go by the gaps alone, as if all had "
                "opened, a streak cost nothing and a flood lost the game."
            )
        facts |= {"gain": gain, "settled": gain <= SETTLED}
        is_approximate = is_simplified or here + prospects.miss > SETTLED
        return Caveats(is_approximate, False, facts, [wrapped(" ".join(said))])

    def _better_way(self) -> str:
        if (seconds := self._sources.full_seconds()) is not None and seconds < 3600:
            return f"--full solves it in full, in roughly {max(round(seconds / 60), 1)} min."
        can_learn = self.source.method == APPROXIMATE and self._race.has_dice
        return "`oddsmith learn` improves the estimate." if can_learn else ""
