"""The two objectives of a lone player: the fewest turns, and the most points in one."""

from collections.abc import Iterable
from functools import cache, lru_cache
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Bounds, Options
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.settings import WHOLE_SCORE
from oddsmith.race.solve import TurnTables
from oddsmith.race.solve.as_game import Alone, OneTurn, RaceGame
from oddsmith.race.solve.optimum import POINTS, TURNS, Tabled
from oddsmith.store.archive import Arrays, Tables
from oddsmith.store.cache import Cached
from oddsmith.turn.table import TurnTable


class Turns(Tabled):
    """The expected number of turns to the target for the mover alone, counting this one."""

    objective = TURNS

    def __init__(self, race: PlayableRace, options: Options) -> None:
        if race.rounds:
            raise BadInput(
                "The objective turns counts the turns to a target, and with rounds there is none. "
                "Choose score or points, or add rounds=off."
            )
        super().__init__(race, options)
        self._solved = cache(self._solve)

    def _solve(self, table: TurnTable) -> Cached:
        terms = self._terms.alone()

        def solve() -> Arrays:
            from oddsmith.race.solve.turns import solve_turns

            return solve_turns(terms, table, self._progress)

        return self._cached(solve, table, terms)

    def tables(self) -> Arrays:
        """Return the solved tables, for the race's own `table`."""
        solved = self._solved(self._race.table)
        return solved.look_up(lambda tables: {name: tables[name].copy() for name in tables})

    def moves(self, position: RacePosition) -> list[RaceMove]:
        if referee.is_out(self._race.terms, position.score[0]):
            raise self._game_over(position.score[0])
        return super().moves(position)

    def _as_game(self, fields: dict[str, Any], tables: TurnTables) -> RaceGame:
        return Alone(self._terms, tables)

    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        if after.is_won or referee.is_out(self._race.terms, after.score[-1]):
            return Bounds.around(self._number(1))
        start = RacePosition(after.score[-1:], after.busts[-1:], self._race.hands.all)
        low, high = self._about_to_roll(start._replace(seat=before.seat))
        return Bounds(1 + low, 1 + high)

    def _rolling(self, position: RacePosition) -> Bounds:
        score = self._steps(position)[0]
        busts = position.busts[0]
        pot = min(position.pot // self._unit, referee.pot_to_go_out(self._terms, score))

        def read(tables: Tables) -> Bounds:
            if tables["endless"].item(score):
                return Bounds.around(inf)
            at = busts, tables["places"].item(score) + pot, self._race.stage_of(position)
            return Bounds.around(tables["rolls"].item(*at), tables["errors"].item(busts, score))

        return self._solved(*self._tables_of(position)).look_up(read)


class Points(Tabled):
    """The expected change in the mover's score over this turn. The target plays no part.

    What takes no position is for the race's own `table`: see `seated`.
    """

    objective = POINTS

    def __init__(self, race: PlayableRace, options: Options) -> None:
        super().__init__(race.for_points, options)
        self._solved = lru_cache(maxsize=256)(self._solve)

    def _solve(self, table: TurnTable, least_bank: int, costs: tuple[int, int]) -> Cached:
        def solve() -> Arrays:
            from oddsmith.turn.points import solve_points

            return solve_points(table, least_bank, costs, self._progress)

        return self._cached(solve, table, least_bank, costs)

    def _at(self, table: TurnTable, score: int, busts: int) -> Cached:
        """Return the tables for a score as they count it, of which only three things matter."""
        bust_cost, flood_cost = (
            score - referee.after_bust(self._terms, score, busts, is_flood)[0]
            for is_flood in (False, table.floods)
        )
        return self._solved(table, referee.least_bank(self._terms, score), (bust_cost, flood_cost))

    def _for(self, position: RacePosition) -> Cached:
        (table,) = self._tables_of(position)
        return self._at(table, self._steps(position)[0], position.busts[0])

    def rolling(self, score: int, busts: int, last_pot: int | None) -> NDArray[np.float64]:
        """Return the worth of rolling by pot and stage, as the tables count, to a pot or far on."""
        rolls, risks = self._at(self._race.table, score, busts).look_up(
            lambda t: (t["rolls"].copy(), t["risks"].copy())
        )
        pots = np.arange((last_pot or 4 * len(rolls)) + min(self._race.table.most_points, 1000) + 1)
        rows = np.minimum(pots, len(rolls) - 1)
        return np.asarray(rolls.mean(axis=-1)[rows] + np.outer(pots - rows, 1 - risks))

    def stop_at(self, position: RacePosition, stage: int) -> int | None:
        """Return the least pot that the mover best banks at this stage, if any is."""
        pot = self._for(position).look_up(lambda tables: tables["stop_at"].item(stage))
        return int(pot) * self._unit or None

    def reaching(self, pot: int) -> list[Bounds]:
        """Return by stage the best chance of gathering a pot or more, and being free to stop."""
        needed = -(-pot // self._unit)

        def solve() -> Arrays:
            from oddsmith.race.solve.last_turn import gathering

            chances = gathering(self._terms, self._race.table, needed, self._progress)
            return {"chances": chances[needed].clip(0, 1)}

        solved = self._cached(solve, self._race.table, "reaching", needed)
        return [Bounds(*pair) for pair in solved.look_up(lambda t: t["chances"].copy()).tolist()]

    def long_run(self) -> Bounds | None:
        """Return the best average of a turn, where a streak costs a fixed penalty.

        The opening and the floor matter only at low scores, which the long run leaves behind.
        That is not so where the whole score can be lost, and then there is no such figure.
        """
        table = self._race.table
        terms = self._terms
        if not terms.penalty or self._race.streak_in_force.penalty == WHOLE_SCORE or table.floods:
            return None
        rules = terms.min_bank, terms.streak, terms.penalty

        def solve() -> Arrays:
            from oddsmith.turn.long_run import long_run_points

            return {"average": np.array(long_run_points(table, *rules, self._progress))}

        solved = self._cached(solve, table, "long run", rules)
        low, high = solved.look_up(lambda tables: tables["average"].copy()).tolist()
        return Bounds(low * self._unit, high * self._unit)

    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        return Bounds.around(self._number(after.score[-1] - before.score[0]))

    def _scores(self, start: RacePosition) -> Iterable[tuple[int, ...]]:
        return [start.score[:1]]

    def _as_game(self, fields: dict[str, Any], tables: TurnTables) -> RaceGame:
        (table,) = tables
        if table.has_forced_rolls:
            raise BadInput("Forced rolls put no bound on the pot, so points has no exact fraction.")
        solved = self._at(table, *fields["score"], *fields["busts"])
        rows = solved.look_up(lambda t: t["rolls"].shape[0])
        return OneTurn(self._terms, tables, max(rows, fields["pot"]))

    def _about_to_roll(self, position: RacePosition) -> Bounds:
        low, high = super()._about_to_roll(position)
        return Bounds(low * self._unit, high * self._unit)

    def _rolling(self, position: RacePosition) -> Bounds:
        pot = position.pot // self._unit
        stage = self._race.stage_of(position)

        def read(tables: Tables) -> Bounds:
            row = min(pot, tables["rolls"].shape[0] - 1)
            # Past the last row, more pot is simply more to carry through this roll.
            carried = (pot - row) * (1 - tables["risks"].item(stage))
            low, high = (tables["rolls"].item(row, stage, side) for side in (0, 1))
            return Bounds(low + carried * (1 - 1e-13), high + carried * (1 + 1e-13))

        return self._for(position).look_up(read)
