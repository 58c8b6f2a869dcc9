"""Reading the solved tables of a race between two, for one position or for arrays of them."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddsmith.model.rules import Bounds
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION, TurnTables
from oddsmith.race.solve.elementwise import Numbers, either, entries, ruled
from oddsmith.store.archive import Tables
from oddsmith.turn.table import Floats


class DuelTurn(NamedTuple):
    """Whose turn it is against whom, as the tables count."""

    score: Numbers
    opponent: Numbers
    busts: Numbers
    their_busts: Numbers
    seat: int

    def after(self, terms: Terms, score: Numbers, busts: Numbers) -> "DuelTurn":
        """Return the opponent's turn, once the mover is left with these."""
        return DuelTurn(self.opponent, score, self.their_busts, busts, terms.has_seats - self.seat)

    def states(self, terms: Terms) -> tuple[Numbers, Numbers]:
        """Return each player's busts and seat as one number. See `referee.states`."""
        their_seat = terms.has_seats - self.seat
        return self.busts + terms.streak * self.seat, self.their_busts + terms.streak * their_seat


def against(theirs: Bounds) -> Bounds:
    """Return one player's chance, given the other's."""
    return Bounds(1 - theirs.high, 1 - theirs.low)


class DuelReader:
    """Gives bounds on chances of winning. `replay` solves a turn that the tables do not hold."""

    def __init__(
        self, terms: Terms, turns: TurnTables, replay: Callable[[DuelTurn], Floats]
    ) -> None:
        self._terms = terms
        self._turns = turns
        self._replay = replay
        scores = range(terms.target)
        self._may_piggyback = np.array([referee.may_piggyback(terms, each) for each in scores])
        self._most_passed = np.array([referee.most_passed(terms, each) for each in scores])

    def rolling(self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers) -> Bounds:
        """Return the chance of a mover who is about to roll."""
        is_last = referee.is_out(self._terms, turn.opponent)
        return either(is_last, self._in_last_turn, self._in_open_game, tables, turn, pot, stage)

    def start(self, tables: Tables, turn: DuelTurn) -> Bounds:
        """Return the chance of a mover with fresh dice."""
        return self.rolling(tables, turn, 0, self._turns[turn.seat].start)

    def losses(self, tables: Tables, turn: DuelTurn) -> list[Bounds]:
        """Return what a bust and a flood are worth to the mover."""
        terms = self._terms
        left = (ruled(referee.after_bust, terms, turn.score, turn.busts, f) for f in (False, True))
        return [against(self.start(tables, turn.after(terms, *each))) for each in left]

    def reply(self, tables: Tables, turn: DuelTurn, pot: Numbers, passed: Numbers) -> Bounds:
        """Return the chance of an opponent who is not out, after a bank that passes a stage on."""
        terms = self._terms
        reply = turn.after(self._terms, turn.score + pot, 0)
        has_lost = referee.is_out(terms, reply.opponent) & referee.wins_at_once(terms, turn.seat, 2)
        return either(has_lost, _no_chance, self._best_start, tables, reply, pot, passed)

    def _best_start(self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers) -> Bounds:
        """Return the better of fresh dice and, if it is allowed, piggybacking."""
        may_take = pot <= self._most_passed[turn.score]
        taken = either(may_take, self.rolling, _no_chance, tables, turn, pot, stage)
        return Bounds(*map(np.maximum, self.start(tables, turn), taken))

    def _error(self, tables: Tables) -> float:
        """Return the error of the tables of last turns."""
        return float(max(tables[f"error {seat}"].item() for seat in range(len(self._turns))))

    def _in_last_turn(self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers) -> Bounds:
        overtakes = tables[f"overtakes {turn.seat}"]
        count, rows, _ = overtakes.shape
        which, row = ruled(referee.last_place, self._terms, turn.score, turn.opponent, pot)
        chance = entries(overtakes, which % count, np.minimum(row, rows - 1), stage)
        return Bounds.around(chance, self._error(tables))

    def _in_open_game(self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers) -> Bounds:
        is_start = (pot == 0) & (stage == self._turns[turn.seat].start)
        return either(is_start, self._at_start, self._under_way, tables, turn, pot, stage)

    def _at_start(self, tables: Tables, turn: DuelTurn, *_: Numbers) -> Bounds:
        at = (*turn.states(self._terms), turn.score, turn.opponent)
        error = self._error(tables)
        low, high = (entries(tables["starts"], side, *at) for side in (0, 1))
        return Bounds(low - error, high + error)

    def _under_way(self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers) -> Bounds:
        if not self._turns[turn.seat].banks_large_pots:
            return self._swept(tables, turn, pot, stage)
        is_large = (pot >= _pots_swept(tables, turn)) & ~self._may_piggyback[turn.opponent]
        return either(is_large, self._with_large_pot, self._swept, tables, turn, pot, stage)

    def _swept(self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers) -> Bounds:
        pot = np.minimum(pot, _pots_swept(tables, turn))  # one more row stands for the rest
        is_stored = tables["rolls"].shape[1] and not turn.their_busts
        return (self._stored if is_stored else self._replayed)(tables, turn, pot, stage)

    def _stored(self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers) -> Bounds:
        rolls = tables["rolls"]
        row = pot * len(self._turns[turn.seat].stages) + stage
        place = entries(tables["places"], turn.seat, turn.score, turn.opponent)
        place = place + row * tables["stride"].item()
        sides = [entries(rolls, s, turn.busts, place) / RESOLUTION for s in range(rolls.shape[0])]
        error = self._error(tables) + (tables["error"].item() + 0.51 / RESOLUTION)
        return Bounds(sides[0] - error, sides[-1] + error)

    def _replayed(self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers) -> Bounds:
        target = self._terms.target
        error = self._error(tables)
        pairs, which = np.unique(turn.score * target + turn.opponent, return_inverse=True)
        solved = [
            self._replay(turn._replace(score=pair // target, opponent=pair % target))
            for pair in pairs.tolist()
        ]
        firsts = np.cumsum([0, *map(len, solved)])
        low, high = np.concatenate(solved)[firsts[which] + pot, stage].T
        return Bounds(low - error, high + error)

    def _with_large_pot(
        self, tables: Tables, turn: DuelTurn, pot: Numbers, stage: Numbers
    ) -> Bounds:
        """So large a pot is banked after this roll, which is all that can lose it."""
        terms = self._terms
        (holds, *chances) = self._odds[turn.seat][stage].T
        if not referee.wins_at_once(terms, turn.seat, 2):
            need = ruled(referee.pot_to_overtake, terms, turn.opponent, turn.score + pot)
            need = np.minimum(need, tables[f"overtakes {turn.seat}"].shape[1] - 1)
            holds = entries(tables[f"holds_rolling {turn.seat}"], need, stage)
        low, high = Bounds.around(holds, self._error(tables))
        for chance, worth in zip(chances, self.losses(tables, turn), strict=True):
            low, high = low + chance * worth.low, high + chance * worth.high
        return Bounds(low, high)

    @cached_property
    def _odds(self) -> list[Floats]:
        """By seat and stage, the chances that a roll scores, busts and floods."""
        return [
            np.array([(1 - stage.risk, stage.bust, stage.flood) for stage in table.stages], float)
            for table in self._turns
        ]


def _pots_swept(tables: Tables, turn: DuelTurn) -> Numbers:
    return entries(tables["pots"], turn.seat, turn.score, turn.opponent)


def _no_chance(*_: object) -> Bounds:
    return Bounds(0.0, 0.0)
