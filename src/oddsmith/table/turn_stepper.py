"""The steps of a race whose turn is a class: its moves, and the throws that they ask for."""

from collections.abc import Mapping
from random import Random
from typing import Any, NamedTuple

from oddsmith.graph.schema import DECISION
from oddsmith.model.errors import BadInput
from oddsmith.model.game import PLAYING
from oddsmith.model.turn import BANKED, BUSTED, FLOODED, WON
from oddsmith.race.race import Race, TurnRace
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import BANK, BUST, ROLL, WIN, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.turn_rules import TurnMove
from oddsmith.table.class_stepper import MoveRunner, PendingMove, recorded
from oddsmith.table.race_stepper import RaceStepper
from oddsmith.table.record import Seat, Step
from oddsmith.table.stepper import (
    CHOICE,
    LUCK,
    TOLD,
    Moment,
    ended_alone,
    find_move,
    result_of,
    turns_taken,
)


class TurnProgress(NamedTuple):
    """The last decision, and how far any move that was made there has come."""

    position: RacePosition
    move: RaceMove | None = None
    standing: PendingMove = PendingMove(())
    gained: int = 0


class TurnStepper:
    """Each turn is played by the class's own code, and the race keeps the pot and the scores."""

    def __init__(self, race: TurnRace) -> None:
        self._race = race
        self._schema = race.turn.schema
        self._runner = MoveRunner(race.turn.schema)
        self._scores = RaceStepper(race)  # for all that does not involve the turn's own moves

    def start(self, seats: tuple[Seat, ...], fields: Mapping[str, Any]) -> Moment:
        position = self._race.position(fields)
        if len(seats) != len(position.score):
            raise BadInput(f"score must have an entry for each of {len(seats)} players.")
        if referee.is_out(self._race.terms, max(position.score)):
            raise BadInput(f"Each score must be under the target of {self._race.target:,}.")
        if any(seat.strategy == "pencil" for seat in seats):
            self._race.require_dice("pencil")
        return self._arrived(Moment(seats, tuple(range(len(seats))), None), position)

    def completed(self, moment: Moment, step: Step) -> Step:
        return self._scores.completed(_as_dice_moment(moment), step) if "table" in step else step

    def after(self, moment: Moment, step: Step) -> Moment:
        if "table" in step:
            return self._reseated(moment, step)
        if moment.result:
            raise BadInput("The game is over.")
        progress: TurnProgress = moment.position
        moment = moment._replace(actor=moment.order[0], move=None, ending=0)
        if "bank" in step or "lose" in step:
            return self._told(moment, step)
        if progress.standing.ask:
            standing, said = self._runner.told(progress.standing, step.get("roll", ""))
            moment = moment._replace(
                cause=LUCK, said=said, step={"roll": recorded(standing.throws[-1])}
            )
            return self._played(moment, progress._replace(standing=standing))
        words = step.get("move")
        move: TurnMove = find_move(words, self.moves(moment), lambda m: m.made.is_called(words))
        step = {"move": str(move)}
        moment = moment._replace(cause=CHOICE, said=f"chose {move}", move=move, step=step)
        decision = self._race.decision(progress.position)
        assert decision is not None
        standing = PendingMove(self._race.turn.position(decision), move.made)
        return self._played(moment, TurnProgress(progress.position, move, standing))

    def _told(self, moment: Moment, step: Step) -> Moment:
        """End a turn that is told only by its result."""
        position = moment.position.position
        if "bank" in step:
            pot = self._scores.amount("The amount banked", step["bank"], 1)
            self._scores.require_bank(position.score[0], pot)
            told = moment._replace(said=f"banked {pot:,}", step={"bank": pot}, ending=BANKED)
            after = self._race.play(position._replace(pot=pot), BANK)
        else:
            told = self._scores.told_loss(moment, step, self._race.table.floods)
            after = self._race.after_loss(position, told.ending == FLOODED)
        return self._passed_on(told._replace(cause=TOLD), after)

    def _reseated(self, moment: Moment, step: Step) -> Moment:
        """Correct the table. The turn under way goes on, unless the mover has changed."""
        reseated = self._scores.after(_as_dice_moment(moment), step)
        position = reseated.position._replace(rolling=False)
        if reseated.result:
            return reseated._replace(position=TurnProgress(position))
        if reseated.order[0] != moment.order[0] or moment.result:
            return self._arrived(reseated, position)
        return reseated._replace(position=moment.position._replace(position=position))

    def _played(self, moment: Moment, progress: TurnProgress) -> Moment:
        """Play a move and its steps on, until a throw is needed or they are over."""
        race = self._race
        (position, move, standing, gained) = progress
        ending = PLAYING
        while ending == PLAYING and (standing.move or standing.position[0] != DECISION):
            standing, kind = self._runner.played(standing)
            if kind is None:
                return moment._replace(position=TurnProgress(position, move, standing, gained))
            gained += kind.gain // kind.gain_over
            ending = kind.winners
        position = position._replace(pot=position.pot + gained)
        if ending == PLAYING:
            return self._arrived(moment, position._replace(state=standing.position))
        if ending == BANKED:
            how = f"banked {position.pot:,}"
            after = race.play(position, BANK)
        elif ending == WON:
            how = "an outright win"
            after = race.play(position, WIN)
        else:
            how = "a flood" if ending == FLOODED else "a bust"
            after = race.after_loss(position, ending == FLOODED)
        return self._passed_on(moment._replace(said=f"{moment.said}: {how}", ending=ending), after)

    def _arrived(self, moment: Moment, position: RacePosition) -> Moment:
        """Return the moment at a position, playing on if it has no decision or no legal move."""
        if self._race.decision(position) is None:
            return self._played(
                moment, TurnProgress(position, ROLL, PendingMove(self._schema.first_position()))
            )
        if self._race.moves(position) == [BUST]:
            after = self._race.play(position, BUST)
            said = f"{moment.said}: no move is legal, so a bust"
            return self._passed_on(moment._replace(said=said, ending=BUSTED), after)
        return moment._replace(position=TurnProgress(position))

    def _passed_on(self, moment: Moment, after: RacePosition) -> Moment:
        order = (*moment.order[1:], moment.order[0])
        turns = turns_taken(moment, self._race)
        moment = moment._replace(order=order, gained=turns)
        if result := result_of(self._race, after, turns):
            return moment._replace(position=TurnProgress(after), result=result)
        return self._arrived(moment, after)

    def moves(self, moment: Moment) -> list[RaceMove]:
        is_open = not (moment.result or moment.position.move)
        return self._race.moves(moment.position.position) if is_open else []

    def question(self, moment: Moment) -> str:
        return str(moment.position.standing.ask.question)

    def thrown(self, moment: Moment, chooser: Random) -> Step:
        return {"roll": moment.position.standing.ask.thrown(chooser)}

    def is_mid_move(self, moment: Moment) -> bool:
        return True

    def describe(self, moment: Moment) -> str:
        return self._race.describe(moment.position.position)

    def ending(self, moment: Moment) -> str:
        return ended_alone(moment, self._race)

    def is_rounded(self, moment: Moment) -> bool:
        return self._scores.is_rounded(_as_dice_moment(moment))

    def rules_at(self, moment: Moment) -> Race:
        return self._scores.rules_at(moment)

    def valued(self, moment: Moment) -> tuple[RacePosition, RaceMove | None]:
        return self._scores.valued(_as_dice_moment(moment))[0], moment.position.move


def _as_dice_moment(moment: Moment) -> Moment:
    """Return a moment as a race of dice would have it, without the move that is under way."""
    return moment._replace(position=moment.position.position)
