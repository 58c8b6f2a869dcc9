"""The steps of a game in which each player fills a score card of their own, such as Yahtzee."""

from collections.abc import Mapping
from random import Random
from typing import Any

from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import Position
from oddsmith.model.errors import BadInput
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.text import listed
from oddsmith.model.turn import BANKED
from oddsmith.table import correction
from oddsmith.table.class_stepper import ClassStepper
from oddsmith.table.record import Seat, Step
from oddsmith.table.stepper import CHOICE, Moment

SCORE_CARDS = ("yahtzee", "yatzy")  # the built-in games of this kind


def box_of(move: GameMove | None) -> str | None:
    """Return the box that a move fills, if it fills one."""
    return move.arguments[0] if move and move.method.__name__ == "score" else None


class ScoreCardStepper:
    """Players take turns to fill a box, each in a solo game of their own. The top total wins.

    A moment's position is a tuple with the moment of each player's own game, by player number.
    """

    def __init__(self, rules: GameRules) -> None:
        self.alone = ClassStepper(rules)
        self.rules = rules

    def own(self, moment: Moment) -> Moment:
        """Return the mover's own game."""
        own: Moment = moment.position[moment.order[0]]
        return own

    def start(self, seats: tuple[Seat, ...], fields: Mapping[str, Any]) -> Moment:
        if not 1 <= len(seats) <= MOST_PLAYERS:
            raise BadInput(f"{self.rules.name} has 1 to {MOST_PLAYERS} players, not {len(seats)}.")
        games = tuple(self.alone.start((seat,), fields) for seat in seats)
        return Moment(seats, tuple(range(len(seats))), games)

    def completed(self, moment: Moment, step: Step) -> Step:
        return step

    def after(self, moment: Moment, step: Step) -> Moment:
        if "table" in step:
            return self._reseated(moment, step)
        mover, *others = moment.order
        own = self.alone.after(self.own(moment), step)
        games = list(moment.position)
        games[mover] = own
        later = own._replace(
            seats=moment.seats, order=moment.order, position=tuple(games), actor=mover, result=None
        )
        if not box_of(own.move):
            return later
        return self._settled(later._replace(order=(*others, mover), ending=BANKED))

    def _settled(self, moment: Moment) -> Moment:
        """Pass over those whose cards are full. If that is everybody, the game is over."""
        games = [moment.position[player] for player in moment.order]
        for place, game in enumerate(games):
            if not game.result:
                return moment._replace(order=moment.order[place:] + moment.order[:place])
        totals = [game.gained for game in games]
        shares = [(total == max(totals)) / totals.count(max(totals)) for total in totals]
        return moment._replace(result=tuple(shares if len(games) > 1 else totals))

    def _reseated(self, moment: Moment, step: Step) -> Moment:
        """Seat these players, the mover first. Each keeps their card, and a new one gets a card."""
        seats, order = correction.seated(moment.seats, correction.read_rows(moment, step["table"]))
        if not order:
            raise BadInput("Keep at least one player.")
        new_games = [self.alone.start((seat,), {}) for seat in seats[len(moment.seats) :]]
        table = [
            {"player": player if player < len(moment.seats) else None, **seats[player]._asdict()}
            for player in order
        ]
        said = f"The table is now {listed(seats[player].name for player in order)}"
        games = (*moment.position, *new_games)
        return self._settled(Moment(seats, order, games, said=said, step={"table": table}))

    def moves(self, moment: Moment) -> list[GameMove]:
        return self.alone.moves(self.own(moment))

    def question(self, moment: Moment) -> str:
        return self.alone.question(self.own(moment))

    def thrown(self, moment: Moment, chooser: Random) -> Step:
        return self.alone.thrown(self.own(moment), chooser)

    def is_mid_move(self, moment: Moment) -> bool:
        return moment.cause == CHOICE and not moment.ending

    def describe(self, moment: Moment) -> str:
        return self.alone.describe(self.own(moment))

    def ending(self, moment: Moment) -> str:
        return self.alone.ending(self.own(moment)._replace(seats=(moment.mover,)))

    def is_rounded(self, moment: Moment) -> bool:
        return False

    def rules_at(self, moment: Moment) -> GameRules:
        return self.rules

    def valued(self, moment: Moment) -> tuple[Position, GameMove | None]:
        return self.alone.valued(self.own(moment))
