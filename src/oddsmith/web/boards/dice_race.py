"""A race of dice on the page: Marbles, Farkle, Pig and any house rules."""

from dataclasses import replace

from oddsmith.model.text import dice_count
from oddsmith.model.turn import WON
from oddsmith.race.race import Race
from oddsmith.race.rules import words
from oddsmith.race.rules.banking import why_not
from oddsmith.race.rules.moves import BANK, FRESH, PIGGYBACK, ROLL, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.table.race_stepper import RaceStepper
from oddsmith.table.stepper import CHOICE, LUCK, Moment
from oddsmith.turn.dice import keys
from oddsmith.turn.dice.face_names import written
from oddsmith.web.boards.board import (
    GOOD,
    Corrections,
    Event,
    Json,
    Moments,
    Option,
    TurnView,
    die,
    places_of,
)
from oddsmith.web.boards.race import RaceBoard
from oddsmith.web.figures import percent


class DiceBoard(RaceBoard):
    """Players keep some of the dice that they rolled, and roll on or bank."""

    def __init__(self, stepper: RaceStepper) -> None:
        self._stepper = stepper

    def race(self, moment: Moment) -> Race:
        return self._stepper.rules_at(moment)

    def position(self, moment: Moment) -> RacePosition:
        position: RacePosition = moment.position
        return position

    def most_dice(self, moment: Moment) -> int:
        return self.race(moment).dice

    def how_to_play(self, moment: Moment) -> list[str]:
        return self.race(moment).sentences()

    def corrections(self, moment: Moment) -> Corrections:
        race = self._stepper.movers_race(moment)
        offer = moment.offer
        left = list(map(str, race.hands.all)) if self._stepper.asks_left(moment) else []
        if left and race.hands.are_alike:
            left[-1] = "All"
        return replace(
            super().corrections(moment),
            offer=f"{offer.amount:,} that {moment.seats[offer.banker].name} banked"
            if offer
            else "",
            left=left,
            are_alike=race.hands.are_alike,
        )

    def _die(self, moment: Moment, number: int, face: int) -> Json:
        """Return one of the mover's dice. Dice that differ show their numbers."""
        race = self._stepper.movers_race(moment)
        shown = die(face, race.sides, race.faces)
        if race.hands.are_alike:
            return shown
        kind = race.hands.number((number,))
        return shown | {"number": number, "tags": [*shown["tags"], f"die of kind, {kind}"]}

    def _dice(self, moment: Moment, roll: tuple[int, ...]) -> list[Json]:
        shown = zip(moment.position.hand, roll, strict=True)
        return [self._die(moment, number, face) for number, face in shown]

    def _places(self, position: RacePosition, move: RaceMove) -> list[int]:
        if move.dice:
            return list(map(position.hand.index, move.dice))
        return places_of(move.keep, position.roll)

    def _aside(self, moments: Moments) -> list[Json]:
        """Return the dice that the mover has kept, since the turn began or the dice were hot."""
        now = moments[-1]
        aside = list[Json]()
        missing = self.race(now).dice - now.position.left
        for step in range(len(moments) - 1, 0, -1):
            before, after = moments[step - 1], moments[step]
            if len(aside) >= missing or before.order[0] != now.order[0] or after.ending:
                break
            if after.move and after.move.keep:
                dice = self._dice(before, before.position.roll)
                aside[:0] = [dice[place] for place in self._places(before.position, after.move)]
        return aside if len(aside) <= missing else []

    def turn(self, moments: Moments) -> TurnView:
        now = moments[-1]
        position = self.position(moments[-1])
        race = self._stepper.movers_race(now)
        moves = self._stepper.moves(now)
        turn = TurnView(self._stepper.question(now), position.pot, self._aside(moments))
        if position.rolling:
            due = [
                [self._die(now, number, face) for face in race.hands.faces(number)]
                for number in position.hand
            ]
            return replace(turn, due=due)
        options = [self._option(now, move) for move in moves]
        if position.passed:
            return replace(turn, prompt="Start fresh, or take over the last dice?", options=options)

        keeps = {tuple(option.keep or ()) for option in options}
        is_locked = len(keeps) == 1 and (race.keep == "all" or race.dice == 1 or keeps == {()})
        return replace(
            turn,
            prompt="Roll again, or bank?" if is_locked else "Tap the dice to keep.",
            dice=self._dice(now, position.roll),
            held=options[0].keep or () if is_locked else (),
            is_locked=is_locked,
            options=options,
            refused=self._refused_banks(now, moves),
        )

    def _option(self, moment: Moment, move: RaceMove) -> Option:
        race = self.race(moment)
        position = self.position(moment)
        after = race.play(position, move) if move == FRESH else race.kept(position, move)
        places = self._places(position, move)
        if move.action == BANK:
            total = f"for a score of {position.score[0] + after.pot:,}"
            return Option(move, "Bank", f"Bank {after.pot:,}", places, None, total, move.points)
        risks = self._stepper.movers_race(moment).table.risks
        risk = f"{percent(risks[race.stage_of(after)])} to bust"
        dice = dice_count(after.left)
        if move == FRESH:
            return Option(move, None, f"Start fresh with {dice}", detail=risk)
        if move == PIGGYBACK:
            return Option(move, None, f"Piggyback on {after.pot:,} with {dice}", detail=risk)
        return Option(move, "Roll", f"Roll {dice}", places, None, risk, move.points)

    def _refused_banks(self, moment: Moment, moves: list[RaceMove]) -> list[Option]:
        race = self._stepper.movers_race(moment)
        position = self.position(moment)
        banks = {(move.keep, move.dice) for move in moves if move.action == BANK}
        refused = []
        for move in moves:
            if move.action == ROLL and (move.keep, move.dice) not in banks:
                kept = race.kept(position, move)
                why = f"No banking: {why_not(race, position.score[0], kept.pot, kept.left)}."
                refused.append(Option("", "Bank", "Bank", self._places(position, move), detail=why))
        return refused

    def event(self, moments: Moments) -> Event:
        before, after = moments[-2:]
        if after.cause == LUCK:
            event = self._rolled(before, after)
        elif after.cause == CHOICE:
            event = self._moved(before, after)
        else:
            event = Event([], pot=before.position.pot)
        return self.tell_ending(event, before, after) if after.ending else event

    def _rolled(self, before: Moment, after: Moment) -> Event:
        race = self._stepper.movers_race(before)
        position = self.position(before)
        roll = tuple(after.step["roll"])
        event = Event([], self._dice(before, roll), pot=position.pot, is_roll=True)
        losers = sorted(
            (key for key in race.lose if keys.loses(key, roll)),
            key=lambda key: race.lose[key] != "score",
        )
        if not after.ending:
            event.sentences.append(after.told)
        elif after.ending == WON:
            event.sentences.append(f"{written(race.faces, roll)} wins the game at once.")
        elif losers:
            loss = "floods" if race.lose[losers[0]] == "score" else "busts"
            dice = words.losing_dice(losers[0], race.faces)
            event.sentences.append(f"A roll with {dice} {loss}, whatever else it holds.")
        elif any(race.stages.keeps(position.hand, roll, position.sets)):
            event.sentences.append("Every keep would pass the target, which must be hit exactly.")
        else:
            event.sentences.append("Nothing in this roll scores.")
        return event

    def _moved(self, before: Moment, after: Moment) -> Event:
        race = self.race(before)
        position = self.position(before)
        name = before.mover.name
        move: RaceMove = after.move
        event = Event([], pot=after.position.pot)
        if position.roll:
            event.dice, event.kept = self._dice(before, position.roll), self._places(position, move)
        if move.action == BANK:
            return event
        dice = dice_count(after.position.left)
        if not move.keep:
            event.sentences.append(f"{after.told.removesuffix('.')}, with {dice}.")
        elif len(move.keep) == position.left and race.dice > 1:
            event.headline = "Hot dice!"
            event.tone = GOOD
            event.sentences.append(f"Every die has scored, so {name} rolls all {race.dice} again.")
        else:
            kept = f"{written(race.faces, move.keep)} for {move.points:,}"
            event.sentences.append(f"{name} kept {kept}, and rolls {dice}.")
        return event
