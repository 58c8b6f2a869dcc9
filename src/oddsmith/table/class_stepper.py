"""The steps of a game that is a class: moves, and the throws that each of them asks for.

A move's own code throws dice as it runs. To take those throws from the players, the move is run
until it needs a throw that has not been given, and is run again from its start once that has been.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple

from oddsmith.graph.interpreter import GameMove, Interpreter, Kind
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import DECISION, Position, Schema
from oddsmith.graph.scoring import Scoring
from oddsmith.model import typed
from oddsmith.model.choices import Choices
from oddsmith.model.dice import Die, ascending
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.game import PLAYING, Game
from oddsmith.model.match import OPTIMAL, RANDOM, never_finishes
from oddsmith.model.text import dice_count, listed, spelt
from oddsmith.table.record import Seat, Step
from oddsmith.table.stepper import CHOICE, LUCK, Moment, find_move

_MOST_STEPS = 10_000  # in a row, with no throw and no decision


class ThrowNeeded(BaseException):
    """Raised when a move needs a throw that has not been given.

    It is a `BaseException` so that a game's own `except Exception` does not catch it.
    """

    def __init__(
        self, question: str, answers: Sequence[Any], weights: Sequence[int] = (), count: int = 1
    ) -> None:
        self.question = question
        self.answers = answers
        self.weights = weights
        self.count = count

    def thrown(self, chooser: Random) -> list[int | str]:
        """Return a simulated answer."""
        return recorded(chooser.choices(self.answers, self.weights or None, k=self.count))

    @property
    def has_names(self) -> bool:
        """Whether the answers are names, and not numbers."""
        return bool(self.weights) and not all(isinstance(face, int) for face in self.answers)


def recorded(shown: Sequence[Any]) -> list[int | str]:
    """Return some faces as a record holds them."""
    return [int(face) if isinstance(face, int) else spelt(face) for face in shown]


class ScriptedChance(Game):
    """Overrides a game's methods of chance, to take each result from the list `_told`."""

    _told: list[list[int]]

    def throw(self, die: Die) -> int:
        return self.pool(1, die)[0]

    def pool(self, count: int, die: Die) -> list[int]:
        shown = die.faces if die.weights else range(1, die.sides + 1)
        is_listed = die.weights and (len(shown) < 12 or not all(isinstance(f, int) for f in shown))
        named = listed(recorded(shown), "or") if is_listed else f"{min(shown)} to {max(shown)}"
        return ascending(
            self._answer(
                ThrowNeeded(f"Throw {dice_count(count)}: {named}.", shown, die.weights, count)
            )
        )

    def draw(self, weights: Sequence[int]) -> int:
        question = f"Draw from piles of {listed(weights)}. Which pile, from 1?"
        return self._answer(ThrowNeeded(question, range(1, len(weights) + 1), list(weights)))[0] - 1

    def _happens(self, hits: int, total: int) -> bool:
        question = f"Does a chance of {Fraction(hits, total)} come off? 1 for yes, 0 for no."
        return bool(self._answer(ThrowNeeded(question, (0, 1), (total - hits, hits)))[0])

    def _answer(self, ask: ThrowNeeded) -> list[int]:
        if ask.count and not self._told:
            raise ask
        return self._told.pop(0) if ask.count else []


class PendingMove(NamedTuple):
    """A position, and any move that is waiting there for a throw."""

    position: Position
    move: GameMove | None = None
    throws: tuple[list[int], ...] = ()
    ask: ThrowNeeded | None = None
    past: Any = None  # the history of decisions, in a game with secrets


class MoveRunner:
    """Plays a class's moves, and stops to ask for each throw."""

    def __init__(self, schema: Schema) -> None:
        self.interpreter = Interpreter(schema)
        self.interpreter.play_as(ScriptedChance, _told=[])

    def told(self, standing: PendingMove, given: object) -> tuple[PendingMove, str]:
        """Check the throw that a person gave, and return the move with it and its description."""
        ask = standing.ask
        assert ask
        words = {"y": 1, "yes": 1, "n": 0, "no": 0} if ask.answers == (0, 1) else {}
        answer = words.get(str(given).lower(), typed.with_commas(given))
        if ask.has_names:
            shown = Choices(ask.answers).read_all("the die", given)
        else:
            shown = list(typed.numbers("A throw", answer, -typed.LARGEST))
        possible = (
            [a for a, w in zip(ask.answers, ask.weights, strict=True) if w]
            if ask.weights
            else ask.answers
        )
        if len(shown) != ask.count or any(face not in possible for face in shown):
            raise BadInput(f"{quoted(given)} cannot come up. {ask.question}")
        thrown = standing._replace(throws=(*standing.throws, shown))
        said = (
            f"got {'yes' if shown[0] else 'no'}" if words else f"got {spelt(recorded(shown), ' ')}"
        )
        return thrown, said

    def played(self, standing: PendingMove) -> tuple[PendingMove, Kind | None]:
        """Run the move or step that is due, and return the new state and the outcome.

        The outcome is None if the move has stopped for a throw.
        """
        position, move, throws, *_ = standing
        move = move or self.interpreter.moves(position)[0]
        self.interpreter.game._told = list(throws)  # type: ignore[attr-defined]
        try:
            ((outcome, after),) = self.interpreter.outcomes(position, move)
        except ThrowNeeded as ask:
            return PendingMove(position, move, throws, ask), None
        return PendingMove(after or position), Kind(*outcome)


class ClassStepper:
    """A game written as a class, played by its own code."""

    def __init__(self, rules: GameRules) -> None:
        self._rules = rules
        self._runner = MoveRunner(rules.schema)

    def start(self, seats: tuple[Seat, ...], fields: Mapping[str, Any]) -> Moment:
        return self._begun(seats, self._rules.position(fields))

    def _begun(self, seats: tuple[Seat, ...], position: Position) -> Moment:
        if len(seats) != self._rules.players:
            raise BadInput(
                f"{self._rules.name} takes {self._rules.players} players, not {len(seats)}."
            )
        for strategy in {seat.strategy for seat in seats} - {None, OPTIMAL, RANDOM}:
            raise BadInput(f"A machine plays a class as optimal or random, not as {strategy}.")
        return self._played(Moment(seats, tuple(range(len(seats))), PendingMove(position)))

    def completed(self, moment: Moment, step: Step) -> Step:
        return step

    def after(self, moment: Moment, step: Step) -> Moment:
        standing: PendingMove = moment.position
        if moment.result:
            raise BadInput("The game is over.")
        moment = moment._replace(actor=moment.order[0], move=None)
        if not standing.ask:
            words = step.get("move")
            move = find_move(words, self.moves(moment), lambda m: m.is_called(words))
            chosen = standing._replace(move=move)
            return self._played(
                moment._replace(
                    position=chosen,
                    cause=CHOICE,
                    said=f"chose {move}",
                    move=move,
                    step={"move": str(move)},
                )
            )
        thrown, said = self._runner.told(standing, step.get("roll", ""))
        step = {"roll": recorded(thrown.throws[-1])}
        return self._played(moment._replace(position=thrown, cause=LUCK, said=said, step=step))

    def _played(self, moment: Moment) -> Moment:
        """Play on until a throw is needed, a decision is due, or the game ends."""
        for _ in range(_MOST_STEPS):
            if not moment.position.move and moment.position.position[0] == DECISION:
                return moment
            standing, kind = self._runner.played(moment.position)
            if kind is None:
                return moment._replace(position=standing)
            order = moment.order
            turns = kind.turns % len(moment.order)
            gained = (moment.gained + Fraction(kind.gain, kind.gain_over)) * (-1 if turns else 1)
            order = order[turns:] + order[:turns]
            moment = moment._replace(order=order, gained=gained, position=standing)
            if kind.winners != PLAYING:
                wins = [kind.winners >> seat & 1 for seat in range(len(order))]
                wins = wins if any(wins) or len(order) == 1 else [1] * len(order)  # a draw
                shares = [Fraction(win, sum(wins) or 1) for win in wins]
                if Scoring.of(self._rules.schema).pay:
                    shares = [2 * share - 1 for share in shares]
                return moment._replace(result=moment.with_gains(shares))
        raise never_finishes("its steps lead round with no throw and no decision")

    def moves(self, moment: Moment) -> list[GameMove]:
        is_open = not (moment.result or moment.position.ask)
        return self._runner.interpreter.moves(moment.position.position) if is_open else []

    def question(self, moment: Moment) -> str:
        return str(moment.position.ask.question)

    def thrown(self, moment: Moment, chooser: Random) -> Step:
        return {"roll": moment.position.ask.thrown(chooser)}

    def is_mid_move(self, moment: Moment) -> bool:
        return True

    def describe(self, moment: Moment) -> str:
        return self._rules.describe(moment.position.position)

    def ending(self, moment: Moment) -> str:
        assert moment.result
        if len(moment.order) > 1:
            most = max(moment.result)
            winner = moment.seats[moment.order[moment.result.index(most)]]
            return f"{winner.name} won {float(most):,.10g}." if most else "Nobody won anything."
        if self._rules.schema.scan.gains:
            return f"{moment.mover.name} ended with {float(moment.result[0]):,.10g}."
        return f"{moment.mover.name} {'won' if moment.result[0] else 'lost'}."

    def is_rounded(self, moment: Moment) -> bool:
        return False

    def rules_at(self, moment: Moment) -> GameRules:
        return self._rules

    def valued(self, moment: Moment) -> tuple[Position, GameMove | None]:
        return moment.position.position, moment.position.move
