"""The chance of winning a race between two, read from its solved tables."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.advice import best_bounds
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Bounds, Number, Options
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import BANK, PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION, TurnTables
from oddsmith.race.solve.as_game import Duel, RaceGame
from oddsmith.race.solve.optimum import WINNING, Tabled
from oddsmith.store.archive import Arrays, Tables
from oddsmith.store.cache import Cached

if TYPE_CHECKING:
    from oddsmith.race.solve.duel.blocks import Mover


class DuelTurn(NamedTuple):
    """Whose turn it is against whom, as the tables count."""

    score: int
    opponent: int
    busts: int
    their_busts: int
    seat: int

    def after(self, terms: Terms, score: int, busts: int) -> "DuelTurn":
        """Return the opponent's turn, once the mover is left with these."""
        return DuelTurn(self.opponent, score, self.their_busts, busts, terms.has_seats - self.seat)

    def states(self, terms: Terms) -> tuple[int, int]:
        """Return each player's busts and seat as one number. See `referee.states`."""
        their_seat = terms.has_seats - self.seat
        return self.busts + terms.streak * self.seat, self.their_busts + terms.streak * their_seat


def _against(theirs: Bounds) -> Bounds:
    return Bounds(1 - theirs.high, 1 - theirs.low)


class Win(Tabled):
    """The chance of winning against one perfect opponent."""

    objective = WINNING

    def __init__(self, race: PlayableRace, options: Options) -> None:
        super().__init__(race, options)
        self._tables = tuple(race.seated(seat).table for seat in range(1 + self._terms.has_seats))
        self._replayed = lru_cache(maxsize=256)(self._replay)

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
        terms, (score, opponent) = self._terms, fields["score"]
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
        return _against(best_bounds(self.objective, replies))

    def _turn_of(self, position: RacePosition) -> DuelTurn:
        (score, opponent), (busts, their_busts) = self._steps(position), position.busts
        return DuelTurn(score, opponent, busts, their_busts, position.seat)

    def _rolling(self, position: RacePosition) -> Bounds:
        turn = self._turn_of(position)
        at = position.pot // self._unit, self._race.stage_of(position)
        low, high = self._solved.look_up(lambda tables: self._read(tables, turn, *at))
        return Bounds(max(low, 0.0), min(high, 1.0))

    def _read(self, tables: Tables, turn: DuelTurn, pot: int, stage: int) -> Bounds:
        score, opponent, busts, their_busts, seat = turn
        terms, table, overtakes = self._terms, self._tables[seat], tables[f"overtakes {seat}"]
        error = max(tables[f"error {each}"].item() for each in range(len(self._tables)))
        last_need = overtakes.shape[1] - 1
        if referee.is_out(terms, opponent):
            which, row = referee.last_place(terms, score, opponent, pot)
            which %= overtakes.shape[0]
            return Bounds.around(overtakes.item(which, min(row, last_need), stage), error)
        if pot == 0 and stage == table.start:
            at = *turn.states(terms), score, opponent
            low, high = (tables["starts"].item(side, *at) for side in (0, 1))
            return Bounds(low - error, high + error)

        pots = tables["pots"].item(seat, score, opponent)
        if pot < pots or referee.may_piggyback(terms, opponent) or not table.banks_large_pots:
            pot, rolls = min(pot, pots), tables["rolls"]  # one more row stands for the rest
            if their_busts or not rolls.shape[1]:
                low, high = self._replayed(turn)[pot, stage].tolist()
                return Bounds(low - error, high + error)
            row = pot * len(table.stages) + stage
            place = tables["places"].item(seat, score, opponent) + row * tables["stride"].item()
            sides = [rolls.item(s, busts, place) / RESOLUTION for s in range(rolls.shape[0])]
            error += tables["error"].item() + 0.51 / RESOLUTION
            return Bounds(sides[0] - error, sides[-1] + error)

        # So large a pot is banked after this roll, which is all that can lose it.
        need = min(referee.pot_to_overtake(terms, opponent, score + pot), last_need)
        low, high = Bounds.around(tables[f"holds_rolling {seat}"].item(need, stage), error)
        if referee.wins_at_once(terms, seat, 2):
            low, high = Bounds.around(float(1 - table.stages[stage].risk), error)
        chances = float(table.stages[stage].bust), float(table.stages[stage].flood)
        for chance, worth in zip(chances, self._losses(tables, turn), strict=True):
            low, high = low + chance * worth.low, high + chance * worth.high
        return Bounds(low, high)

    def _start(self, tables: Tables, turn: DuelTurn) -> Bounds:
        return self._read(tables, turn, 0, self._tables[turn.seat].start)

    def _losses(self, tables: Tables, turn: DuelTurn) -> list[Bounds]:
        """Return what a bust and a flood are worth."""
        left = (referee.after_bust(self._terms, turn.score, turn.busts, f) for f in (False, True))
        return [_against(self._start(tables, turn.after(self._terms, *each))) for each in left]

    def _replay(self, turn: DuelTurn) -> NDArray[np.float64]:
        """Return bounds by pot and stage for a turn that is not stored."""
        from oddsmith.race.solve.duel.blocks import Block
        from oddsmith.race.solve.duel.replay import replay

        terms, mover = self._terms, self._movers[turn.seat]
        block = Block(turn.score + turn.opponent, turn.score, 0, 1, turn.seat)

        def solve(tables: Tables) -> NDArray[np.float64]:
            replies = np.zeros((terms.target - turn.score, len(mover.passes), 2))
            replies[1:] = self._replies(tables, turn)
            pots = tables["pots"].item(turn.seat, turn.score, turn.opponent)
            losses, banks = np.array(self._losses(tables, turn), float), 1.0 - replies[..., ::-1]
            return replay(mover, block, pots, losses, banks, self._progress)

        return self._solved.look_up(solve)

    def _replies(self, tables: Tables, turn: DuelTurn) -> NDArray[np.float64]:
        """Return bounds on the opponent's chance after each bank short of the target.

        They are by the pot from 1 on, by stage if there is piggyback, and by side.
        """
        terms = self._terms
        passes = self._tables[turn.seat].passes if referee.has_piggyback(terms) else [0]
        replies = np.zeros((terms.target - turn.score, len(passes), 2))
        for pot in range(1, len(replies)):
            reply = turn.after(terms, turn.score + pot, 0)
            replies[pot] = self._start(tables, reply)
            if pot <= referee.most_passed(terms, turn.opponent):
                taken = [self._read(tables, reply, pot, stage) for stage in passes]
                replies[pot] = np.maximum(replies[pot], taken)
        return replies[1:]

    @cached_property
    def _movers(self) -> list["Mover"]:
        from oddsmith.race.solve.duel.blocks import mover_of
        from oddsmith.race.solve.last_turn import unnamed

        ends = self._solved.look_up(lambda tables: unnamed(tables, len(self._tables)))
        return [
            mover_of(self._terms, table, ends[seat:] + ends[:seat], spares=False)
            for seat, table in enumerate(self._tables)
        ]
