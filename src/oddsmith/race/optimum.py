"""The three objectives of a race, each read from its solved tables.

A move either rolls on, which the tables answer, or ends the turn, which the objective values.
The solver, and with it Numba, is imported only when tables are not in the cache.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import product
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.optimum import GameOptimum
from oddsmith.graph.rules import GameRules
from oddsmith.model.advice import best_bounds, rank
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Bounds, Caveats, Number, Objective, Options, Position, Row
from oddsmith.race import referee, solver
from oddsmith.race.as_game import Alone, Duel, OneTurn, RaceGame
from oddsmith.race.play import BANK, PlayableRace, RaceMove
from oddsmith.race.position import RacePosition, positions_with
from oddsmith.store.archive import Arrays, Tables
from oddsmith.store.cache import Cached, key_of

if TYPE_CHECKING:
    from oddsmith.race.solver.replay import Replayer


class RaceOptimum(ABC):
    """What the objectives share. Each solves only once it has a sound question."""

    objective: Objective

    def __init__(self, race: PlayableRace, options: Options) -> None:
        self._race, self._options, self._progress = race, options, options.progress
        self._unit = race.scorer.unit
        self._terms = race.terms.in_units(self._unit)
        self._number = Fraction if options.exact else float
        self._is_general = options.exact or options.engine == "general"
        self._general: dict[int, tuple[GameRules, GameOptimum]] = {}

    def moves(self, position: RacePosition) -> list[RaceMove]:
        """Return the legal moves, if the position is a question for this objective."""
        if position.pot > referee.most_pot(self._race.terms, position.score[0]):
            raise BadInput("With an exact finish, score and pot cannot add up to over the target.")
        return self._race.moves(position)

    @abstractmethod
    def bounds(self, position: RacePosition, move: RaceMove) -> Bounds:
        """Return the value of making a legal move, with best play from then on."""

    def chances(self, position: RacePosition, move: RaceMove) -> tuple[Number, ...]:
        """Return what a legal move is worth to each seat."""
        return (self.bounds(position, move).value,)

    def next_out(self, position: RacePosition, move: RaceMove) -> float | None:
        """Return the next player's chance of going out, if the move hands them one."""
        return None

    def caveats(self, position: RacePosition, value: Number) -> Caveats:
        """A race hides nothing and has no limits."""
        return Caveats()

    def rows(self, start: RacePosition, fields: Mapping[str, object]) -> Iterator[Row]:
        """Yield the positions with these fields. Unless a roll is given, they have none."""
        for position in positions_with(
            self._race, self._race.hands, self._unit, fields, self._scores(start)
        ):
            best = rank(self, position)[0][0]
            named = position.fields(self._race.hands.are_alike, referee.has_streak(self._terms))
            yield Row(named, best.move, best.value)

    def _scores(self, start: RacePosition) -> Iterable[tuple[int, ...]]:
        """Return the scores that a table covers."""
        scores = range(self._race.streak_in_force.lowest_score, self._race.target, self._unit)
        return product(scores, repeat=len(start.score) if self.objective.is_chance else 1)

    def _steps(self, position: RacePosition) -> list[int]:
        """Return the scores as the tables count them."""
        return [score // self._unit + self._terms.zero for score in position.score]

    def _hand(self, position: RacePosition) -> int:
        return self._race.hands.number(position.hand)

    def _in_general_engine(self, position: RacePosition) -> tuple[GameOptimum, Position]:
        """Return the general engine's optimum, and its form of a position that is about to roll."""
        fields = {
            "score": self._steps(position),
            "busts": list(position.busts),
            "pot": position.pot // self._unit,
            "hand": self._hand(position),
        }
        game = self._as_game(fields)
        if game.cut not in self._general:
            rules = GameRules(game)
            self._general[game.cut] = rules, rules.solve(None, (), self._options)
        rules, optimum = self._general[game.cut]
        return optimum, rules.schema.position(fields, rules.schema.steps[RaceGame.throw_dice])

    def _as_game(self, fields: dict[str, Any]) -> RaceGame:
        """Return the game for the general engine, and put `fields` in its terms."""
        raise NotImplementedError

    def _cached(self, solve: Callable[[], Arrays], *meaning: object) -> Cached:
        name = self.objective.name
        key = key_of(solver.version(), name, self._race.table, *meaning)
        label = f"{self._race.name} to {self._race.target:,} ({name})"
        return Cached(key, label, solve, self._progress, self._options.cache)

    def _require_bounded_pot(self) -> None:
        if self._options.exact and self._race.final_round:
            raise BadInput(
                "A final round puts no bound on the pot, so there is no exact fraction. "
                "Add final_round=false, or solve it in floats."
            )

    def _game_over(self, score: int) -> BadInput:
        return BadInput(
            f"The game is over: a score of {score:,} has reached the target of "
            f"{self._race.target:,}. The mover's score comes first, and target=N sets the target."
        )


class Tabled(RaceOptimum):
    """An objective whose tables have every position."""

    def bounds(self, position: RacePosition, move: RaceMove) -> Bounds:
        """Return the value of making a legal move, with best play from then on."""
        after = self._race.play(position, move)
        return self._about_to_roll(after) if after.rolling else self._turn_over(position, after)

    def _about_to_roll(self, position: RacePosition) -> Bounds:
        return self._by_general_engine(position) if self._is_general else self._rolling(position)

    def _by_general_engine(self, position: RacePosition) -> Bounds:
        optimum, rolling = self._in_general_engine(position)
        return optimum.bounds(rolling, *optimum.moves(rolling))

    @abstractmethod
    def _rolling(self, position: RacePosition) -> Bounds:
        """Return from the tables the value of a position in which the mover is about to roll."""

    @abstractmethod
    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        """Return the value, to who moved, of ending a turn."""


class _Turn(NamedTuple):
    """Whose turn it is against whom, as the tables count."""

    score: int
    opponent: int
    busts: int
    their_busts: int

    def after(self, score: int, busts: int) -> "_Turn":
        """Return the opponent's turn, once the mover is left with these."""
        return _Turn(self.opponent, score, self.their_busts, busts)


def _against(theirs: Bounds) -> Bounds:
    return Bounds(1 - theirs.high, 1 - theirs.low)


class Win(Tabled):
    """The chance of winning against one perfect opponent."""

    objective = Objective("win", "chance of winning", is_chance=True)

    def __init__(self, race: PlayableRace, options: Options) -> None:
        super().__init__(race, options)
        self._replayed = lru_cache(maxsize=256)(self._replay)

    @cached_property
    def _solved(self) -> Cached:
        def solve() -> Arrays:
            from oddsmith.race.solver.duel import solve_duel

            return solve_duel(self._terms, self._race.table, self._progress)

        return self._cached(solve, self._terms)

    def tables(self) -> Arrays:
        """Return the solved tables, but for the large one."""
        return self._solved.look_up(
            lambda t: {name: t[name].copy() for name in t.keys() - {"rolls"}}
        )

    def starts(self) -> NDArray[np.float64]:
        """Return the mover's chance with fresh dice, by both players' busts and scores."""
        return np.asarray(self._solved.look_up(lambda t: t["starts"].copy()).mean(axis=0))

    def moves(self, position: RacePosition) -> list[RaceMove]:
        self._require_bounded_pot()
        if len(position.score) > 2:
            raise BadInput(
                f"This solution is for 2 players, and score lists {len(position.score)}. "
                "Commas separate players: write 3200, not 3,200."
            )
        if len(position.score) != 2:
            raise BadInput(
                "Winning takes two players. Give both scores, as in score=0,0, "
                "or choose the objective turns or points."
            )
        if referee.is_over(self._race.terms, position.score):
            raise self._game_over(max(position.score))
        return super().moves(position)

    def chances(self, position: RacePosition, move: RaceMove) -> tuple[Number, ...]:
        value = self.bounds(position, move).value
        return value, 1 - value

    def _as_game(self, fields: dict[str, Any]) -> RaceGame:
        terms, (score, opponent) = self._terms, fields["score"]
        if referee.is_out(terms, opponent):
            need = max(referee.pot_to_overtake(terms, score, opponent) - fields["pot"], 1)
            can_tie = referee.can_tie(terms, score, opponent)
            fields |= {"score": [0, 0], "busts": [0, 0], "pot": 0, "need": need, "can_tie": can_tie}
        if not terms.final_round:
            return Duel(terms, self._race.table)
        cut, needs = self._solved.look_up(
            lambda t: (t["pots"].copy().max(), t["overtakes"].shape[1])
        )
        return Duel(terms, self._race.table, int(cut), int(cut) + needs)

    def next_out(self, position: RacePosition, move: RaceMove) -> float | None:
        if move.action != BANK:
            return None
        after = self._race.play(position, move)
        if referee.is_over(self._race.terms, after.score):
            return None
        if referee.is_out(self._race.terms, after.score[-1]):
            return 1 - float(self._turn_over(position, after).value)
        need = referee.pot_to_go_out(self._terms, self._steps(after)[0])

        def chance(tables: Tables, start: RacePosition) -> float:
            more = max(need - start.pot // self._unit, 0)
            return float(tables["going_out"].item(more, self._hand(start)))

        starts = [self._race.play(after, choice) for choice in self._race.moves(after)]
        return self._solved.look_up(lambda tables: max(chance(tables, start) for start in starts))

    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        if referee.is_over(self._race.terms, after.score):
            share = referee.share_of_win(self._race.terms, after.score, 1)
            return Bounds.around(self._number(share))
        replies = [self.bounds(after, move) for move in self._race.moves(after)]
        return _against(best_bounds(self.objective, replies))

    def _rolling(self, position: RacePosition) -> Bounds:
        turn = _Turn(*self._steps(position), *position.busts)
        at = position.pot // self._unit, self._hand(position)
        low, high = self._solved.look_up(lambda tables: self._read(tables, turn, *at))
        return Bounds(max(low, 0.0), min(high, 1.0))

    def _read(self, tables: Tables, turn: _Turn, pot: int, hand: int) -> Bounds:
        terms, table, error = self._terms, self._race.table, tables["end_error"].item()
        score, opponent, busts, their_busts = turn
        last_need = tables["overtakes"].shape[1] - 1
        if referee.is_out(terms, opponent):
            need = max(referee.pot_to_overtake(terms, score, opponent) - pot, 0)
            at = int(referee.can_tie(terms, score, opponent)), min(need, last_need), hand
            return Bounds.around(tables["overtakes"].item(*at), error)
        if pot == 0 and hand == table.full:
            starts = tables["starts"]
            low, high = (starts.item(side, busts, their_busts, score, opponent) for side in (0, 1))
            return Bounds(low - error, high + error)

        pots = tables["pots"].item(score, opponent)
        if pot < pots or referee.may_piggyback(terms, opponent):
            pot = min(pot, pots)  # one more row stands for the rest
            rolls, layer = tables["rolls"], their_busts * terms.streak + busts
            if layer >= rolls.shape[1]:
                low, high = self._replayed(turn)[pot, hand].tolist()
                return Bounds(low - error, high + error)
            row = pot * len(table.hands) + hand
            place = tables["places"].item(score, opponent) + row * tables["stride"].item()
            sides = [rolls.item(s, layer, place) / solver.RESOLUTION for s in range(rolls.shape[0])]
            error += tables["error"].item() + 0.51 / solver.RESOLUTION
            return Bounds(sides[0] - error, sides[-1] + error)

        # So large a pot is banked as soon as the roll allows, so only rolls till then can lose it.
        need = min(referee.pot_to_overtake(terms, opponent, score + pot), last_need)
        low, high = Bounds.around(tables["holds_rolling"].item(need, hand), error)
        for loss, worth in enumerate(self._losses(tables, turn)):
            chance = tables["losses"].item(loss, hand)
            low, high = low + chance * worth.low, high + chance * worth.high
        return Bounds(low, high)

    def _losses(self, tables: Tables, turn: _Turn) -> list[Bounds]:
        """Return what a bust and a flood are worth."""
        left = (referee.after_bust(self._terms, turn.score, turn.busts, f) for f in (False, True))
        full = self._race.table.full
        return [_against(self._read(tables, turn.after(*each), 0, full)) for each in left]

    def _replay(self, turn: _Turn) -> NDArray[np.float64]:
        """Return bounds by pot and hand for a turn that is not stored."""
        terms, table = self._terms, self._race.table

        def replay(tables: Tables) -> NDArray[np.float64]:
            replies = np.zeros((terms.target - turn.score, len(table.hands), 2))
            for pot in range(1, len(replies)):
                reply = turn.after(turn.score + pot, 0)
                replies[pot] = self._read(tables, reply, 0, table.full)
                if pot <= referee.most_passed(terms, turn.opponent):
                    taken = [self._read(tables, reply, pot, h) for h in range(len(table.hands))]
                    replies[pot] = np.maximum(replies[pot], taken)
            pots = tables["pots"].item(turn.score, turn.opponent)
            losses, banks = np.array(self._losses(tables, turn), float), 1.0 - replies[..., ::-1]
            return self._replayer.replay(turn.score, turn.opponent, pots, losses, banks)

        return self._solved.look_up(replay)

    @cached_property
    def _replayer(self) -> "Replayer":
        from oddsmith.race.solver.replay import Replayer

        end = self._solved.look_up(lambda t: (t["overtakes"].copy(), t["holds"].copy()))
        return Replayer(self._terms, self._race.table, *end, self._progress)


class Turns(Tabled):
    """The expected number of turns to the target for the mover alone, counting this one."""

    objective = Objective("turns", "expected turns", minimize=True)

    @cached_property
    def _solved(self) -> Cached:
        terms = self._terms.alone()

        def solve() -> Arrays:
            from oddsmith.race.solver.turns import solve_turns

            return solve_turns(terms, self._race.table, self._progress)

        return self._cached(solve, terms)

    def tables(self) -> Arrays:
        """Return the solved tables."""
        return self._solved.look_up(lambda tables: {name: tables[name].copy() for name in tables})

    def moves(self, position: RacePosition) -> list[RaceMove]:
        if referee.is_out(self._race.terms, position.score[0]):
            raise self._game_over(position.score[0])
        return super().moves(position)

    def _as_game(self, fields: dict[str, Any]) -> RaceGame:
        del fields["score"][1:], fields["busts"][1:]
        return Alone(self._terms, self._race.table)

    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        if referee.is_out(self._race.terms, after.score[-1]):
            return Bounds.around(self._number(1))
        start = RacePosition(after.score[-1:], after.busts[-1:], self._race.hands.all)
        low, high = self._about_to_roll(start)
        return Bounds(1 + low, 1 + high)

    def _rolling(self, position: RacePosition) -> Bounds:
        score, busts = self._steps(position)[0], position.busts[0]
        pot = min(position.pot // self._unit, referee.pot_to_go_out(self._terms, score))

        def read(tables: Tables) -> Bounds:
            if tables["endless"].item(score):
                return Bounds.around(inf)
            at = busts, tables["places"].item(score) + pot, self._hand(position)
            return Bounds.around(tables["rolls"].item(*at), tables["errors"].item(busts, score))

        return self._solved.look_up(read)


class Points(Tabled):
    """The expected change in the mover's score over this turn. The target plays no part."""

    objective = Objective("points", "expected points")

    def __init__(self, race: PlayableRace, options: Options) -> None:
        super().__init__(race.changed(finish="reach"), options)
        self._solved = lru_cache(maxsize=256)(self._solve)

    def _solve(self, least_bank: int, costs: tuple[int, int]) -> Cached:
        is_forced = self._terms.forced_hot_dice

        def solve() -> Arrays:
            from oddsmith.race.solver.points import solve_points

            return solve_points(self._race.table, least_bank, is_forced, costs, self._progress)

        return self._cached(solve, least_bank, is_forced, costs)

    def _at(self, score: int, busts: int) -> Cached:
        """Return the tables for a score as they count it, of which only three things matter."""
        bust_cost, flood_cost = (
            score - referee.after_bust(self._terms, score, busts, is_flood)[0]
            for is_flood in (False, self._race.table.floods)
        )
        return self._solved(referee.least_bank(self._terms, score), (bust_cost, flood_cost))

    def _for(self, position: RacePosition) -> Cached:
        return self._at(self._steps(position)[0], position.busts[0])

    def rolling(self, score: int, busts: int, last_pot: int | None) -> NDArray[np.float64]:
        """Return the worth of rolling by pot and hand, as the tables count, to a pot or far on."""
        rolls, risks = self._at(score, busts).look_up(
            lambda t: (t["rolls"].copy(), t["risks"].copy())
        )
        pots = np.arange((last_pot or 4 * len(rolls)) + min(self._race.table.most_points, 1000) + 1)
        rows = np.minimum(pots, len(rolls) - 1)
        return np.asarray(rolls.mean(axis=-1)[rows] + np.outer(pots - rows, 1 - risks))

    def stop_at(self, position: RacePosition, hand: int) -> int | None:
        """Return the least pot that the mover best banks with this hand left, if any is."""
        pot = self._for(position).look_up(lambda tables: tables["stop_at"].item(hand))
        return int(pot) * self._unit or None

    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        return Bounds.around(self._number(after.score[-1] - before.score[0]))

    def _scores(self, start: RacePosition) -> Iterable[tuple[int, ...]]:
        return [start.score[:1]]

    def _as_game(self, fields: dict[str, Any]) -> RaceGame:
        del fields["score"][1:], fields["busts"][1:]
        if self._terms.forced_hot_dice:
            raise BadInput(
                "Forced hot dice put no bound on the pot, so points has no exact fraction."
            )
        rows = self._at(*fields["score"], *fields["busts"]).look_up(lambda t: t["rolls"].shape[0])
        return OneTurn(self._terms, self._race.table, max(rows, fields["pot"]))

    def _by_general_engine(self, position: RacePosition) -> Bounds:
        low, high = super()._by_general_engine(position)
        return Bounds(low * self._unit, high * self._unit)

    def _rolling(self, position: RacePosition) -> Bounds:
        read = partial(self._read, pot=position.pot // self._unit, hand=self._hand(position))
        low, high = self._for(position).look_up(read)
        return Bounds(low * self._unit, high * self._unit)

    def _read(self, tables: Tables, pot: int, hand: int) -> Bounds:
        row = min(pot, tables["rolls"].shape[0] - 1)
        # Past the last row, more pot is simply more to carry through this roll.
        carried = (pot - row) * (1 - tables["risks"].item(hand))
        low, high = (tables["rolls"].item(row, hand, side) for side in (0, 1))
        return Bounds(low + carried * (1 - 1e-13), high + carried * (1 + 1e-13))


OPTIMA: dict[str, type[RaceOptimum]] = {kind.objective.name: kind for kind in (Win, Turns, Points)}
