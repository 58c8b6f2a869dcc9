"""Zombie Dice on the page.

The class draws its dice one by one, and then throws them a colour at a time. A player sees three
dice fall at once, so one step on the page is several in the record.
"""

from collections.abc import Sequence
from typing import Any

from oddsmith.games.zombie_dice import BRAIN, FOOTPRINTS, SHOTGUN
from oddsmith.graph.schema import DECISION
from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.model.text import listed
from oddsmith.race.race import TurnRace
from oddsmith.race.rules import words
from oddsmith.race.rules.moves import BANK
from oddsmith.race.rules.position import RacePosition
from oddsmith.table.record import Step
from oddsmith.table.stepper import LUCK, Moment
from oddsmith.table.turn_stepper import TurnProgress, TurnStepper
from oddsmith.web.boards.board import Event, Json, Moments, Option, TurnView
from oddsmith.web.boards.race import RaceBoard
from oddsmith.web.figures import percent

_COLOURS = ("green", "yellow", "red")
_FACES = {BRAIN: "brain", FOOTPRINTS: "footprints", SHOTGUN: "shotgun"}
_IN_A_ROLL = 3
_RULES = [
    "The cup holds 6 green dice, 4 yellow and 3 red. Green is the kindest, and red the deadliest.",
    "Roll three dice: any footprints from the last roll, and the rest drawn blind from the cup.",
    "Each brain adds 1 to the pot. Brains and shotguns are set aside.",
    "Then bank the pot, or roll again. A third shotgun is a bust, and the pot is lost.",
    "If the cup runs short, the dice that showed brains go back in, and those brains still count.",
]


def _die(colour: int, face: int) -> Json:
    name = f"{_COLOURS[colour]} {_FACES[face]}"
    drawn = {"colour": _COLOURS[colour], "symbol": _FACES[face]}
    return {"value": colour * len(_FACES) + face, "name": name, "pips": 0, "tags": [name], **drawn}


def _each_die(counts: Sequence[int]) -> list[int]:
    """Return the colour of each of some dice that are counted by colour."""
    return [colour for colour, count in enumerate(counts) for _ in range(count)]


def _is_throwing(progress: TurnProgress) -> bool:
    """Return whether the dice have been drawn, and a colour is to be thrown."""
    return bool(progress.standing.ask) and progress.standing.position[0] != DECISION


class ZombieBoard(RaceBoard):
    """Players tap in each die by its colour and its face."""

    def __init__(self, stepper: TurnStepper) -> None:
        self._stepper = stepper

    def race(self, moment: Moment) -> TurnRace:
        race = self._stepper.rules_at(moment)
        assert isinstance(race, TurnRace)
        return race

    def position(self, moment: Moment) -> RacePosition:
        position: RacePosition = moment.position.position
        return position

    def how_to_play(self, moment: Moment) -> list[str]:
        race = self.race(moment)
        return [f"{words.aim(race)}.", *_RULES, words.ending(race)]

    def _fields(self, moment: Moment) -> dict[str, Any]:
        """Return the class's fields: the dice in the cup, the footprints and the shotguns."""
        schema = self.race(moment).turn.schema
        progress = moment.position
        state = progress.standing.position or progress.position.state or schema.first_position()
        return schema.fields(state)

    def _colours_due(self, moment: Moment) -> list[int | None]:
        """Return the colour of each die that is still to be thrown, or None if it is in the cup."""
        throws = moment.position.standing.throws
        colours = _each_die(self._fields(moment)["feet"])
        if _is_throwing(moment.position):
            return list(colours[sum(map(len, throws)) :])
        colours += [pile - 1 for (pile,) in throws]
        return [*colours, *[None] * (_IN_A_ROLL - len(colours))]

    def _colours_in_cup(self, moment: Moment) -> list[int]:
        ask = moment.position.standing.ask
        return [colour for colour in range(len(_COLOURS)) if not ask or ask.weights[colour]]

    def _is_first_roll(self, moment: Moment) -> bool:
        """Return whether the turn has just begun, so that rolling goes without saying."""
        return not (moment.result or moment.position.move or self.position(moment).state)

    def steps(self, moment: Moment, step: Step | None) -> list[Step | None]:
        start: list[Step | None] = [{"move": "roll"}] if self._is_first_roll(moment) else []
        if step is None and start:
            return start
        if step is None or "roll" not in step:
            return [step]
        if self._stepper.moves(moment) and not start:
            raise BadInput("The dice cannot be rolled yet. Choose a move first.")
        due = self._colours_due(moment)
        dice = _read_dice(step["roll"])
        if len(dice) != len(due) or any(
            c not in (None, d[0]) for c, d in zip(due, dice, strict=True)
        ):
            raise BadInput("Those are not the dice that are to be rolled.")

        steps = start.copy()
        later = self._stepper.after(moment, start[0] or {}) if start else moment
        for colour, _ in dice[len(due) - due.count(None) :]:
            if not later.position.standing.ask.weights[colour]:
                raise BadInput(f"The cup does not hold that many {_COLOURS[colour]} dice.")
            steps.append(draw := {"roll": [colour + 1]})
            later = self._stepper.after(later, draw)
        for colour in sorted({colour for colour, _ in dice}):
            steps.append({"roll": [face for own, face in dice if own == colour]})
        return steps

    def is_within_step(self, moment: Moment) -> bool:
        progress: TurnProgress = moment.position
        if not progress.move:
            return False
        if moment.cause == LUCK:  # some of a roll's dice have been told, and not all
            return True
        # A person's first "roll" of a turn goes without saying. A machine's is a step of its own.
        return not progress.position.state and not moment.mover.strategy

    def _last_roll(self, moments: Moments) -> list[Json]:
        """Return the dice of the latest roll of the turn that is under way or has just ended."""
        dice: list[Json] = []
        for step in range(len(moments) - 1, 0, -1):
            before, after = moments[step - 1], moments[step]
            if len(dice) == _IN_A_ROLL or (after.ending and step < len(moments) - 1):
                break
            if after.cause == LUCK and _is_throwing(before.position):
                colour = self._colours_due(before)[0] or 0
                dice[:0] = [_die(colour, face) for face in after.step["roll"]]
        return dice

    def turn(self, moments: Moments) -> TurnView:
        now = moments[-1]
        position = self.position(moments[-1])
        shotguns = [_die(colour, SHOTGUN) for colour in _each_die(self._fields(now)["shotguns"])]
        if now.position.move or self._is_first_roll(now):
            colours = self._colours_due(now)
            in_cup = self._colours_in_cup(now)
            due = [
                [
                    _die(each, face)
                    for each in (in_cup if colour is None else [colour])
                    for face in _FACES
                ]
                for colour in colours
            ]
            has_order = len(set(colours)) > 1
            prompt = "Roll 3, footprints first." if has_order else "Roll 3 dice."
            return TurnView(prompt, position.pot, shotguns, due=due)

        race = self.race(now)
        dice = self._last_roll(moments)
        options = []
        for shown in dice:
            if shown in shotguns:
                shotguns.remove(shown)
        for move in self._stepper.moves(now):
            if move.action == BANK:
                total = f"for a score of {position.score[0] + position.pot:,}"
                options.append(Option(move, "Bank", f"Bank {position.pot:,}", detail=total))
            else:
                risk = race.table.risks[race.stage_of(race.kept(position, move))]
                options.append(
                    Option(move, "Roll", "Roll again", detail=f"{percent(risk)} to bust")
                )
        cup = listed(
            f"{n} {colour}" for n, colour in zip(self._fields(now)["cup"], _COLOURS, strict=True)
        )
        return TurnView(
            f"The cup holds {cup}.", position.pot, shotguns, dice, is_locked=True, options=options
        )

    def event(self, moments: Moments) -> Event | None:
        before, after = moments[-2:]
        name = before.mover.name
        pot = self.position(before).pot
        if after.cause == LUCK and (after.ending or not after.position.move):
            event = Event([], self._last_roll(moments), pot=pot, is_roll=True)
            if after.ending:
                event.sentences.append("Three shotguns end a turn.")
            else:
                event.pot = self.position(after).pot
                event.sentences.append(f"{name} rolled {listed(d['name'] for d in event.dice)}.")
        elif after.ending:
            event = Event([], self._last_roll(moments) if after.move else [], pot=pot)
        elif after.move and not self._is_first_roll(before):
            event = Event([f"{name} rolls again."], self._last_roll(moments), pot=pot)
        else:
            return None
        return self.tell_ending(event, before, after) if after.ending else event


def _read_dice(given: object) -> list[tuple[int, int]]:
    """Return the colour and the face of each die, from the values that `_die` gives."""
    dice = []
    for entry in typed.listing("A roll", given, _IN_A_ROLL):
        value = typed.number("A die", entry, 1, len(_COLOURS) * len(_FACES))
        colour, face = divmod(value - 1, len(_FACES))
        dice.append((colour, face + 1))
    return dice
