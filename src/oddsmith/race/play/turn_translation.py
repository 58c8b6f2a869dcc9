"""Translating for a race whose turn is a class: its rolls, its moves, and what functions see."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np

from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.matches.consulting import illegal
from oddsmith.kernels.memo import TrackedPosition
from oddsmith.model.machine import require_memory
from oddsmith.model.match import Player
from oddsmith.model.turn import BUSTED, FLOODED, WON
from oddsmith.race.play import choices, games
from oddsmith.race.play.choices import Seats
from oddsmith.race.play.functions import RaceQuestion
from oddsmith.race.play.rolls import ENDING, ENDINGS, FIRST_KEEP, Roll, RollTable, rules_by_stage
from oddsmith.race.play.translation import Translator
from oddsmith.race.rules.moves import BANK, BUST, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.turn_rules import TurnMove, TurnRules
from oddsmith.turn.classes.stages import Result
from oddsmith.turn.plan import Integers
from oddsmith.turn.table import FREELY

_ENDINGS = -BUSTED, -FLOODED, -WON  # in the order of `ENDINGS`


class TurnTranslator(Translator):
    """In its rolls, each stage is one weighted die, and each of a decision's moves is a keep."""

    race: TurnRules
    mistakes: ClassVar = {
        games.BANKS: "banks when it should play on",
        games.ROLLS_ON: "plays on when it should bank",
        games.KEEPS_OTHERS: "makes the wrong move",
    }

    def _roll_table(self) -> tuple[RollTable, list[Roll]]:
        turn = self.race.turn
        sides = max(map(len, turn.ways))
        require_memory(12 * len(turn.ways) * sides, "Throw fewer dice in one move.")
        limits = np.ones((len(turn.ways), sides))
        chances = [0.0]
        self._results = [(0, -BUSTED)]
        """By roll, what it gains and where it leads."""
        for stage, ways in enumerate(turn.ways):
            results, weights = zip(*ways, strict=True)
            total = sum(weights)
            limits[stage, : len(ways)] = [up_to / total for up_to in accumulate(weights)]
            chances += [weight / total for weight in weights]
            self._results += results
        first_rolls = np.cumsum([1, *map(len, turn.ways)])
        self._roll_to = {
            decision: len(self._results) + n for n, decision in enumerate(turn.options)
        }
        """By decision, a roll of no stage that leads there, for asking a strategy."""
        self._results += [(0, decision) for decision in turn.options]

        keeps = list[tuple[int, int]]()
        spans = dict[Result, tuple[int, int, int]]()
        for gained, after in dict.fromkeys(self._results):
            first = len(keeps)
            for place in self.places(after) if after >= 0 else ():
                points, stage, _ = turn.options[after][place]
                keeps.append(((gained + points) // self._unit, stage))
            spans[gained, after] = first, len(keeps), 0 if after >= 0 else _ENDINGS.index(after)
        rolls = RollTable(
            counts=np.ones(len(turn.ways), np.int64),
            kinds=np.arange(len(turn.ways)).reshape(-1, 1),
            limits=limits,
            is_fair=False,
            joined=np.tile(np.arange(sides, dtype=np.int32), (1, len(turn.ways), 1)),
            shifts=first_rolls[:-1].copy(),
            first_rolls=first_rolls,
            chances=np.array(chances),
            spans=np.array([spans[result] for result in self._results]),
            keeps=np.array(keeps),
            **rules_by_stage(turn.table),
        )
        return rolls, []

    def places(self, decision: int) -> list[int]:
        """Return which of a decision's moves each keep is: any that banks, then the most points.

        A bank that shares the stage of another move is not a keep of its own.
        """
        options = self.race.turn.options[decision]
        stages = self.race.table.stages
        return sorted(
            (
                n
                for n, (_, to, banks) in enumerate(options)
                if not banks or stages[to].rolls != FREELY
            ),
            key=lambda n: (not stages[options[n].stage].may_bank, -options[n].points),
        )

    def gained(self, roll: int) -> int:
        """Return the points that a roll adds to the pot before its decision."""
        return self._results[roll][0]

    def by_roll(self, number_of: Callable[[int], int]) -> Integers:
        """Return a number for the decision that each roll leads to, or 0 if it ends the turn."""
        numbers = {decision: number_of(decision) for decision in self.race.turn.options}
        return np.array([numbers.get(after, 0) for _, after in self._results])

    def choice(self, seats: Seats, position: RacePosition) -> RaceMove:
        decision = self.race.decision(position)
        assert decision is not None
        roll = self._roll_to[decision]
        chosen = choices.choose(*self._asking(seats, position), position.pot // self._unit, roll)
        return self.move(roll, chosen)

    def move(self, roll: int, number: int) -> RaceMove:
        turn = self.race.turn
        (_, decision) = self._results[roll]
        options = turn.options[decision]
        place = self.places(decision)[number // 2 - self.rolls.spans.item(roll, FIRST_KEEP)]
        if options[place].banks and not number & 1:
            return BUST
        if number & 1 and not options[place].banks:
            place = options.index(options[place]._replace(banks=True))
        return TurnMove(turn.moves(decision)[place], options[place])

    def _number(self, roll: int, move: RaceMove) -> int:
        _, decision = self._results[roll]
        options = self.race.turn.options[decision]
        keep = 0
        if isinstance(move, TurnMove):
            keep = [options[place][:2] for place in self.places(decision)].index(move.option[:2])
        keep += self.rolls.spans.item(roll, FIRST_KEEP)
        return 2 * keep + (move.action == BANK)

    def answer(self, player: Player, view: TrackedPosition) -> int:
        question = self._question(view)
        legal = question.moves
        roll = view[choices.ROLL]
        move = legal[0] if len(legal) == 1 else self._legal_move(player, question, view)
        return choices.SAYS_MOVE + self._number(roll, move)

    def _question(self, view: Sequence[int]) -> "TurnQuestion":
        return TurnQuestion(self.race, self._results, view)

    def _legal_move(
        self, player: Player, question: "TurnQuestion", view: TrackedPosition
    ) -> RaceMove:
        legal = list(question.moves)  # a copy, since the function could change the list
        said = self._consult(player, question, view)
        method, *arguments = said if isinstance(said, tuple) and said else [said]
        words = GameMove(method, tuple(arguments)) if callable(method) else said
        for move in legal:
            if isinstance(words, str) and words.lower().split() == move.lower().split():
                return move
        for move in legal:
            if isinstance(move, TurnMove) and move.made.is_called(words):
                return move
        banks = [move for move in legal if move.action == BANK]
        if words == BANK and len(banks) == 1:
            return banks[0]
        raise illegal(player, words, self._where(view), legal)

    def _played(self, pot: int, stage: int, roll: int, move: int) -> dict[str, object]:
        """Return a decision's pot, fields and move, or how the turn ended with no decision."""
        turn = self.race.turn
        (gained, decision) = self._results[roll]
        if move == choices.BUST:
            return {"pot": pot, "position": "", "move": ENDINGS[self.rolls.spans[roll, ENDING]]}
        fields = turn.schema.describe(turn.position(decision)) if turn.game.fields else ""
        return {"pot": pot + gained, "position": fields, "move": str(self.move(roll, move))}


class TurnQuestion(RaceQuestion):
    """A decision of a class. It also has the class's fields, rules and moves, by their names."""

    def __init__(self, race: TurnRules, results: list[Result], view: Sequence[int]) -> None:
        super().__init__(race, view)
        self._results = results
        self._turn = race.turn

    @cached_property
    def _result(self) -> Result:
        return self._results[self._view[choices.ROLL]]

    @property
    def pot(self) -> int:
        """What has been gained this turn."""
        return self._view[choices.POT_BEFORE] * self._unit + self._result[0]

    @property
    def may_bank(self) -> bool:
        """Whether a move that banks is legal."""
        return any(move.action == BANK for move in self.moves)

    @property
    def position(self) -> RacePosition:
        """The position, as `advise` takes it."""
        return self._in_turn(self._at(tuple(self.score)))

    @cached_property
    def moves(self) -> list[RaceMove]:
        """The legal moves, which depend on no other player's score."""
        return self.rules.moves(self._at((self.score[0],)))

    def _at(self, score: tuple[int, ...]) -> RacePosition:
        state = self._turn.position(self._result[1])
        return RacePosition(score, (0,) * len(score), self.rules.hands.all, self.pot, state=state)

    def __getattr__(self, name: str) -> Any:
        fields = self._turn.schema.fields(self._turn.position(self._result[1]))
        return fields[name] if name in fields else getattr(self._turn.turn, name)
