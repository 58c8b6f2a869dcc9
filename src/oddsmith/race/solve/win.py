"""The chance of winning a race between two, read from its solved tables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.advice import best_bounds
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Bounds, Number, Options, Row, RowBatch
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import BANK, PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve import TurnTables
from oddsmith.race.solve.as_game import Duel, RaceGame
from oddsmith.race.solve.batches import RowBatcher
from oddsmith.race.solve.duel_tables import DuelReader, DuelTurn, against
from oddsmith.race.solve.elementwise import Reader
from oddsmith.race.solve.optimum import WINNING, Tabled
from oddsmith.store.archive import Arrays, Tables
from oddsmith.store.cache import Cached
from oddsmith.turn.plan import Floats, Integers

if TYPE_CHECKING:
    from oddsmith.race.solve.duel.blocks import Mover


class Win(Tabled):
    """The chance of winning against one perfect opponent."""

    objective = WINNING

    def __init__(self, race: PlayableRace, options: Options) -> None:
        super().__init__(race, options)
        self._tables = tuple(race.seated(seat).table for seat in range(1 + self._terms.has_seats))

    @cached_property
    def _reader(self) -> DuelReader:
        return DuelReader(self._terms, self._tables, lru_cache(maxsize=256)(self._replay))

    @cached_property
    def _solved(self) -> Cached:
        def solve() -> Arrays:
            from oddsmith.race.solve.duel.proof import solve_duel

            return solve_duel(self._terms, self._tables, self._progress)

        return self._cached(solve, self._terms, self._tables)

    def tables(self) -> Arrays:
        """Return the solved tables, but for the large one."""
        return self._solved.look_up(
            lambda t: {name: t[name].copy() for name in t.keys() - {"rolls"}}
        )

    def starts(self) -> NDArray[np.float64]:
        """Return bounds on the mover's chance with fresh dice, by both states and both scores."""
        return np.asarray(self._solved.look_up(lambda t: t["starts"].copy()))

    def moves(self, position: RacePosition) -> list[RaceMove]:
        self._require_bounded_pot()
        if len(position.score) < 2:
            raise BadInput(
                "Winning takes two players. Give both scores, as in score=0,0, "
                "or choose the objective turns or points."
            )
        self._require_open_game(position, 2)
        return super().moves(position)

    def chances(self, position: RacePosition, move: RaceMove) -> tuple[Number, ...]:
        value = self.bounds(position, move).value
        return value, 1 - value

    def _as_game(self, fields: dict[str, Any], tables: TurnTables) -> RaceGame:
        terms = self._terms
        (score, opponent) = fields["score"]
        if referee.is_out(terms, opponent):
            need = max(referee.pot_to_overtake(terms, score, opponent) - fields["pot"], 0)
            can_tie = referee.can_tie(terms, score, opponent)
            fields |= {"score": [0, 0], "busts": [0, 0], "pot": 0, "is_last": True}
            fields |= {"need": need, "can_tie": can_tie}
        if not terms.final_round:
            return Duel(terms, tables)
        cut, needs = self._solved.look_up(
            lambda t: (t["pots"].copy().max(), max(t[n].shape[1] for n in t if "overtakes" in n))
        )
        return Duel(terms, tables, int(cut), int(cut) + needs)

    def next_out(self, position: RacePosition, move: RaceMove) -> float | None:
        if move.action != BANK:
            return None
        after = self._race.play(position, move)
        if self._race.shares(after):
            return None
        if referee.is_out(self._race.terms, after.score[-1]):
            if self._terms.repeats:
                return None
            return 1 - float(self._turn_over(position, after).value)
        name = f"going_out {after.seat}"
        return self._solved.look_up(lambda tables: self._going_out(after, tables[name].item))

    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        if shares := self._race.shares(after):
            return Bounds.around(self._number(shares[1]))
        replies = [self.bounds(after, move) for move in self._race.first_moves(after)]
        return against(best_bounds(self.objective, replies))

    def _turn_of(self, position: RacePosition) -> DuelTurn:
        (score, opponent), (busts, their_busts) = self._steps(position), position.busts
        return DuelTurn(score, opponent, busts, their_busts, position.seat)

    def _rolling(self, position: RacePosition) -> Bounds:
        turn = self._turn_of(position)
        at = position.pot // self._unit, self._race.stage_of(position)
        low, high = self._solved.look_up(lambda tables: self._reader.rolling(tables, turn, *at))
        return Bounds(max(float(low), 0.0), min(float(high), 1.0))

    def rows(
        self, start: RacePosition, fields: Mapping[str, object]
    ) -> Iterator[tuple[Row, float] | RowBatch]:
        if self._is_general or self._terms.rounds:  # which have no tables to read as arrays
            return super().rows(start, fields)
        batcher = RowBatcher(self, self._race, self._many_rolls, self._many_banks)
        return batcher.batches(self._race.turns_with(fields, self._scores(start)))

    def _many_rolls(
        self, turns: Sequence[RacePosition], pots: Integers, stages: Integers
    ) -> Floats:
        return self._read_many(self._reader.rolling, turns, pots, stages)

    def _many_banks(
        self, turns: Sequence[RacePosition], pots: Integers, stages: Integers
    ) -> Floats:
        if referee.is_out(self._race.terms, turns[0].score[1]):  # a bank may then end the game
            return np.array(np.nan)
        return 1 - self._read_many(self._reader.reply, turns, pots, stages)[::-1]

    def _read_many(
        self, read: Reader, turns: Sequence[RacePosition], pots: Integers, stages: Integers
    ) -> Floats:
        """Return bounds by side, turn and pot, for turns that differ only in the other's score."""
        opponents = np.repeat([self._steps(turn)[1] for turn in turns], len(pots))
        turn = self._turn_of(turns[0])._replace(opponent=opponents)
        at = np.tile(pots, len(turns)), np.tile(stages, len(turns))
        bounds = np.empty((2, len(opponents)))
        bounds[0], bounds[1] = self._solved.look_up(lambda tables: read(tables, turn, *at))
        return bounds.clip(0, 1).reshape(2, len(turns), -1)

    def _replay(self, turn: DuelTurn) -> NDArray[np.float64]:
        """Return bounds by pot and stage for a turn that is not stored."""
        from oddsmith.race.solve.duel.blocks import Block
        from oddsmith.race.solve.duel.replay import replay

        terms = self._terms
        mover = self._movers[turn.seat]
        block = Block(turn.score + turn.opponent, turn.score, 0, 1, turn.seat)

        def solve(tables: Tables) -> NDArray[np.float64]:
            replies = np.zeros((terms.target - turn.score, len(mover.passes), 2))
            replies[1:] = self._replies(tables, turn)
            pots = tables["pots"].item(turn.seat, turn.score, turn.opponent)
            losses = np.array(self._reader.losses(tables, turn), float)
            return replay(mover, block, pots, losses, 1.0 - replies[..., ::-1], self._progress)

        return self._solved.look_up(solve)

    def _replies(self, tables: Tables, turn: DuelTurn) -> NDArray[np.float64]:
        """Return bounds on the opponent's chance after each bank short of the target.

        They are by the pot from 1 on, by stage if there is piggyback, and by side.
        """
        terms = self._terms
        passes = self._tables[turn.seat].passes if referee.has_piggyback(terms) else [0]
        pots = np.arange(1, terms.target - turn.score)
        at = np.repeat(pots, len(passes)), np.tile(passes, len(pots))
        replies = np.empty((len(pots) * len(passes), 2))
        replies[:, 0], replies[:, 1] = self._reader.reply(tables, turn, *at)
        return replies.reshape(len(pots), len(passes), 2)

    @cached_property
    def _movers(self) -> list["Mover"]:
        from oddsmith.race.solve.duel.blocks import mover_of
        from oddsmith.race.solve.last_turn import unnamed

        ends = self._solved.look_up(lambda tables: unnamed(tables, len(self._tables)))
        return [
            mover_of(self._terms, table, ends[seat:] + ends[:seat], spares=False)
            for seat, table in enumerate(self._tables)
        ]
