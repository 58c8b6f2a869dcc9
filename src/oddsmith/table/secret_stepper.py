"""The steps of a game with hidden information, described only as far as the players see them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from oddsmith.graph.columns import EACH
from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.schema import DECISION, Position
from oddsmith.graph.secrets.sight import START, Sight
from oddsmith.graph.secrets.sight import Step as PathStep
from oddsmith.graph.secrets.views import MOVER, columns_seen, words_of
from oddsmith.model.errors import BadInput, NoAnswer, TooLarge
from oddsmith.model.rules import Options
from oddsmith.model.text import listed, spelt
from oddsmith.table.class_stepper import ClassStepper, PendingMove
from oddsmith.table.record import Seat, Step
from oddsmith.table.stepper import CHOICE, Moment


class _Past(NamedTuple):
    """The decisions so far, and the move that has been made since the last."""

    path: tuple[PathStep, ...]
    move: str | None
    mover: int


class SecretStepper(ClassStepper):
    """Throws are not announced. Players learn of them only from the fields that they may see."""

    def start(self, seats: tuple[Seat, ...], fields: Mapping[str, Any]) -> Moment:
        if fields:
            raise BadInput("A game with secrets is played from its start. Give only rules.")
        first = self._rules.schema.first_position()
        moment = self._begun(seats, first)
        move = None if first[0] == DECISION else self._runner.interpreter.moves(first)[0]
        return self._with_past(moment, _Past((), move, 0))

    def after(self, moment: Moment, step: Step) -> Moment:
        later = super().after(moment, step)
        past = moment.position.past
        said, actor = "", None
        if later.cause == CHOICE:
            past = past._replace(move=later.move, mover=moment.order[0])
            is_seen = later.result or self._shows(moment.position.position, later.move)
            said = later.said if is_seen else "chose in secret"
            actor = later.actor
        if later.result:
            said = ". ".join(filter(None, [said, self._secrets(moment)]))
        return self._with_past(later._replace(said=said, actor=actor), past)

    def _with_past(self, moment: Moment, past: _Past) -> Moment:
        """Return the moment with its history, adding the last move if a new decision is due."""
        standing: PendingMove = moment.position
        if past.move and self.moves(moment):
            step = past.move, standing.position, int(moment.order[0] != past.mover)
            past = _Past((*past.path, step), None, moment.order[0])
        return moment._replace(position=standing._replace(past=past))

    def _shows(self, position: Position, move: GameMove) -> bool:
        """Return whether a move is public, and so may be announced to all."""
        if self._rules.players == 1:
            return True
        node = self._decisions and self._decisions.graph.find(position)
        return bool(
            self._decisions and node is not None and self._decisions.is_plain_to_see(node, move)
        )

    @cached_property
    def _decisions(self) -> Any:
        try:
            optimum: Any = self._rules.solve(None, (), Options())
            return optimum.decisions
        except (NoAnswer, TooLarge):  # people can play a game that cannot be solved
            return None

    def _secrets(self, moment: Moment) -> str:
        """Return what was hidden before the last move."""
        position = moment.position.position
        parts = []
        for column in (column for column in self._rules.schema.columns if column.is_secret):
            if column.kind == EACH:
                entries = list(zip(moment.order, column.value(position), strict=True))
                # The last move may be one of two made at once, and not yet written down.
                is_unset = column.read(position)[0] == column.entries(column.default)[0]
                is_chosen = is_unset and not self._rules.schema.has_start
                parts += [
                    f"{column.name}={spelt(v)} for {moment.seats[n].name}"
                    for n, v in entries[is_chosen:]
                ]
            else:
                parts.append(words_of([column], position))
        return f"The secrets were {listed(parts)}" if parts else ""

    def describe(self, moment: Moment) -> str:
        columns = columns_seen(self._rules.schema, MOVER)
        return words_of(columns, moment.position.position) or "nothing to see"

    def valued(self, moment: Moment) -> tuple[Any, GameMove | None]:
        past = moment.position.past
        if not past.move:
            return Sight(self.describe(moment), path=past.path), None
        if moment.step:
            raise BadInput("Nobody sees the game between two decisions, so it has no value there.")
        return START, None
