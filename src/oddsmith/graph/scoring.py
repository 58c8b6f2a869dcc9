"""What the outcomes of a game are worth to its players."""

from contextlib import suppress
from random import Random
from typing import NamedTuple

from oddsmith.graph.interpreter import Interpreter, Kind
from oddsmith.graph.schema import Schema
from oddsmith.model.errors import BadInput
from oddsmith.model.game import PLAYING, Game, rules_of
from oddsmith.model.rules import Objective

_TRIED_MOVES = 3000


class Scoring(NamedTuple):
    """How outcomes are scored. If `pay`, two players are after a total that one pays the other."""

    seats: int
    minimize: bool = False
    pay: bool = False

    @classmethod
    def of(cls, schema: Schema) -> "Scoring":
        """Return a game's own scoring."""
        if schema.pay is None:
            schema.pay = schema.players == 2 and schema.scan.gains and _calls_gain(schema)
        return cls(schema.players, schema.game.minimize, schema.pay)

    @property
    def shares_a_win(self) -> bool:
        """Whether values are shares of the win, which the solver counts from an equal share."""
        return self.seats > 1 and not self.pay

    def payoffs(self, kind: Kind) -> list[tuple[int, int]]:
        """Return what an outcome pays each seat, as a numerator and a denominator.

        More is always better, so a total to be minimised is negated. A share of the win is given
        less an equal share, so that a draw is worth 0.
        """
        seats = self.seats
        winners = kind.winners
        if seats == 1:
            gain = kind.gain + kind.gain_over * (winners == 1)
            return [(-gain if self.minimize else gain, kind.gain_over)]
        if kind.gain and not self.pay:
            raise BadInput(
                "This game calls gain too seldom to tell whether its two players are after a total "
                "or a win. If it is a total, call self.gain(0) in start()."
            )
        if winners == PLAYING and not self.pay:
            return [(0, 1)] * seats
        wins = [winners >> (seat - kind.turns) % seats & 1 for seat in range(seats)]
        if self.pay:
            gain = kind.gain + kind.gain_over * (wins[0] - wins[1])
            return [(gain, kind.gain_over), (-gain, kind.gain_over)]
        sharers = winners.bit_count()
        return [(win * seats - sharers, sharers * seats) for win in wins]


def objective_of(schema: Schema) -> Objective:
    """Return what a game's players are after. A lone player who never gains is after a goal."""
    scoring = Scoring.of(schema)
    if scoring.shares_a_win or not (schema.scan.gains or scoring.minimize):
        return Objective("win", "chance of winning", is_chance=True)
    return Objective("gain", "expected total", scoring.minimize)


def _calls_gain(schema: Schema) -> bool:
    """Return whether a game whose code names `gain` really calls it with two players.

    The name may be another object's, or be used only with one player. Random play then decides.
    """
    scan = schema.scan
    has_own = any(
        hasattr(thing, "gain")
        for _, thing in scan.things.values()
        if thing is not type(schema.game)
    )
    if not (has_own or "players" in scan.attributes | rules_of(type(schema.game)).keys()):
        return True
    interpreter = Interpreter(schema)
    chooser = Random(0)
    calls = list[object]()
    interpreter.play_as(Game, gain=lambda *given, **named: calls.append(given))
    position = first = schema.first_position()
    with suppress(BadInput):  # the search will report the fault
        for _ in range(_TRIED_MOVES):
            move = chooser.choice(interpreter.moves(position))
            after = interpreter.sample(position, move, chooser)[1]
            position = after if after and not interpreter.is_past_limit(after) else first
            if calls:
                break
    return bool(calls)
