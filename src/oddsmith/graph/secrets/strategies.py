"""Users' strategies in a game with secrets, which are shown only what the mover sees."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import wraps
from typing import Any

from oddsmith.graph.columns import EACH, Column
from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.matches.consulting import Entries, consult
from oddsmith.graph.matches.strategies import StrategyView
from oddsmith.graph.schema import Position, Schema
from oddsmith.graph.secrets.views import MOVER, columns_seen, words_of
from oddsmith.kernels.memo import TrackedPosition
from oddsmith.model.dice import fraction
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.match import Player

_REPEATED = 200  # calls that are made again, to see whether the answer is the same


class SecretStrategyView(StrategyView):
    """Asks a strategy for its move, or for a dictionary of moves and their weights."""

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self._calls = 0
        for rule in schema.moves:
            setattr(type(self.game), rule.name, _unplayable(rule.method))

    def _reader(self, column: Column) -> Callable[[Any], Any]:
        read = super()._reader(column)

        def hidden(game: Any) -> Any:
            if column.kind != EACH:
                raise BadInput(f"{column.name} is secret, and nobody sees it")

            def entry(place: int) -> Any:
                if place:
                    raise BadInput(f"{column.name} is secret, so it sees only {column.name}[0]")
                return read(game)[0]

            return Entries(entry, column.length)

        return hidden if column.is_secret else read

    def _fields_seen(self) -> dict[str, Any]:
        return {c.name: c.value(tuple(self._reading)) for c in columns_seen(self.schema, MOVER)}

    def mix(
        self, player: Player, seat: int, position: Position, moves: list[GameMove]
    ) -> list[Fraction]:
        """Return the chance that a strategy makes each of some moves."""
        self._reading = TrackedPosition(position)
        vars(self.game)["_seat"] = seat
        where = words_of(columns_seen(self.schema, MOVER), position) or "the start"
        self._calls += 1
        first, *again = (
            self._weights(player, where, moves) for _ in range(4 if self._calls < _REPEATED else 1)
        )
        if any(weights != first for weights in again):
            raise BadInput(
                f"The strategy {player.name} gave different moves at {where}. To mix its moves, it "
                "returns their weights, as in {g.bet: 1, g.check: 2}."
            )
        return [Fraction(weight, sum(first)) for weight in first]

    def _weights(self, player: Player, where: str, moves: list[GameMove]) -> list[Any]:
        said = consult(player, lambda: self._asked(player.how, moves), lambda: where)
        weights: list[Any] = [0] * len(moves)
        for move, weight in (said if isinstance(said, Mapping) else {None: 1}).items():
            if not isinstance(weight, int | float | Fraction) or not 0 <= weight < 1e300:
                raise BadInput(
                    f"The strategy {player.name} gave a weight of {quoted(weight)} at {where}."
                )
            if weight:
                weights[
                    self._place_of(player, said if move is None else move, lambda: where, moves)
                ] += fraction(weight)
        if not any(weights):
            raise BadInput(f"The strategy {player.name} gave no move any weight at {where}.")
        return weights


def _unplayable(method: Callable[..., None]) -> Callable[..., None]:
    @wraps(method)
    def refuse(game: Any, *arguments: object) -> None:
        move = ", ".join([f"g.{method.__name__}", *map(repr, arguments)])
        raise BadInput(f"A strategy returns its move, as in `return {move}`, and does not make it")

    return refuse
