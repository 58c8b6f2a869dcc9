"""Yahtzee and Yatzy on the page: five dice, and a card of boxes for each player."""

from itertools import pairwise
from typing import Any

from oddsmith.graph.interpreter import GameMove, Interpreter, Kind
from oddsmith.model.text import dice_count, spelt
from oddsmith.table.score_card_stepper import ScoreCardStepper, box_of
from oddsmith.table.stepper import LUCK, Moment
from oddsmith.web.boards.board import (
    GOOD,
    Board,
    Event,
    Json,
    Moments,
    Option,
    TurnView,
    die,
    places_of,
)

_DICE, _UPPER_BOXES, _FOR_BONUS = 5, 6, 63
_TURN = [
    "Roll five dice. Twice more, you may keep any of them and roll the rest.",
    "Then score the dice in a box that is still open, for 0 if they do not fit it.",
    "The upper boxes, ones to sixes, score the dice of their face.",
]
_BOXES = {
    "Yahtzee": [
        "63 or more in the upper boxes earns a bonus of 35.",
        "Three of a kind, four of a kind and chance score all the dice.",
        "A full house scores 25, a small straight of four 30, and a large straight of five 40.",
        "Five alike are a Yahtzee, for 50.",
    ],
    "Yatzy": [
        "63 or more in the upper boxes earns a bonus of 50.",
        "Pairs, three or four of a kind and a full house score the dice that make them.",
        "The small straight, 1 to 5, scores 15, and the large, 2 to 6, scores 20.",
        "Chance scores all the dice. Five alike are a Yatzy, for 50.",
    ],
}
_EXTRA = "Once its box is filled, another Yahtzee is a joker, and earns 100 if that box holds 50."
_JOKERS = {
    "forced": [_EXTRA, "It must go in its own upper box if that is open, or else in a lower one."],
    "free": [_EXTRA, "It may go in any box."],
}
_END = "The game ends when the cards are full, and the highest total wins."


class ScoreCardBoard(Board):
    """Players keep dice and roll again, or choose a box and score."""

    def __init__(self, stepper: ScoreCardStepper) -> None:
        self._stepper = stepper
        self._schema = stepper.rules.schema
        self._interpreter = Interpreter(self._schema)
        (column,) = (column for column in self._schema.columns if column.name == "open")
        self._boxes: list[str] = list(column.choices.places) if column.choices else []

    def _fields(self, moment: Moment) -> dict[str, Any]:
        return self._schema.fields(self._stepper.valued(moment)[0])

    def scores(self, moment: Moment) -> dict[int, int]:
        return {player: int(moment.position[player].gained) for player in moment.order}

    def goal(self, moment: Moment) -> str:
        count = len(self._boxes)
        turn = count if moment.result else count + 1 - len(self._fields(moment)["open"])
        return f"Round {turn} of {count}"

    def standing(self, moment: Moment) -> str:
        return f"{self.goal(moment).lower()}, {_rolls_left(self._fields(moment)['rolls'])}"

    def how_to_play(self, moment: Moment) -> list[str]:
        rules = self._stepper.rules
        return [
            *_TURN,
            *_BOXES[rules.name],
            *_JOKERS.get(rules.settings().get("joker", ""), []),
            _END,
        ]

    def _points(self, moment: Moment, move: GameMove) -> tuple[int, int]:
        """Return what a move writes in its box, and any bonus that comes with it."""
        fields = self._fields(moment)
        gains = []
        for shown in (fields | {"upper": 0, "fifty": False}, fields):  # the first earns no bonus
            ((outcome, _),) = self._interpreter.outcomes(self._schema.position(shown), move)
            gains.append(Kind(*outcome).gain)
        return gains[0], gains[1] - gains[0]

    def _cards(self, moments: Moments) -> dict[int, dict[str, int]]:
        """Return by player the points in each box that is filled."""
        cards: dict[int, dict[str, int]] = {player: {} for player in range(len(moments[-1].seats))}
        for before, after in pairwise(moments):
            if box := box_of(after.move):
                cards[before.order[0]][box] = self._points(before, after.move)[0]
        return cards

    def _upper(self, card: dict[str, int]) -> int:
        return sum(card.get(box, 0) for box in self._boxes[:_UPPER_BOXES])

    def turn(self, moments: Moments) -> TurnView:
        now = moments[-1]
        fields = self._fields(moments[-1])
        roll = fields["dice"]
        buttons = ("Roll", "Score")
        if not self._stepper.moves(now):
            due = [list(map(die, range(1, 7)))] * (_DICE - len(roll))
            prompt = f"Roll {dice_count(len(due))}."
            return TurnView(prompt, aside=list(map(die, roll)), due=due, buttons=buttons)

        card = self._cards(moments)[now.order[0]]
        options = []
        boxes = {box: {"box": box, "points": card.get(box)} for box in self._boxes}
        for move in self._stepper.moves(now):
            if box := box_of(move):
                points, bonus = self._points(now, move)
                detail = f"in {box}" + (f", +{bonus} bonus" if bonus else "")
                options.append(Option(move, "Score", f"Score {points}", None, box, detail, points))
            else:
                keep = places_of(move.arguments[0], roll)
                label = f"Roll {dice_count(_DICE - len(keep))}"
                options.append(
                    Option(move, "Roll", label, keep, detail=_rolls_left(fields["rolls"]))
                )
        before_roll = moments[-2]
        last_keep = None if before_roll.ending else before_roll.move
        return TurnView(
            "Tap dice to keep, or a box." if fields["rolls"] else "Tap a box.",
            dice=list(map(die, roll)),
            held=places_of(last_keep.arguments[0], roll) if last_keep and fields["rolls"] else (),
            is_locked=not fields["rolls"],
            buttons=buttons,
            options=options,
            boxes=list(boxes.values()),
        )

    def notes(self, moment: Moment) -> list[str]:
        fields = self._fields(moment)
        is_open = any(box in fields["open"] for box in self._boxes[:_UPPER_BOXES])
        if is_open and 0 < fields["upper"] < _FOR_BONUS:
            return [f"Needs {_FOR_BONUS - fields['upper']} more in the upper boxes for the bonus."]
        return []

    def event(self, moments: Moments) -> Event:
        before, after = moments[-2:]
        name = before.mover.name
        if after.cause == LUCK:
            roll = self._fields(after)["dice"]
            return Event([f"{name} has {spelt(roll, ' ')}."], list(map(die, roll)), is_roll=True)
        roll = self._fields(before)["dice"]
        event = Event([], list(map(die, roll)))
        if box := box_of(after.move):
            points, bonus = self._points(before, after.move)
            event.sentences.append(f"{name} scored {points} in {box}.")
            if bonus:
                event.headline = "Bonus!"
                event.tone = GOOD
                event.sentences.append(f"That earns a bonus of {bonus}.")
        else:
            (kept,) = after.move.arguments
            event.kept = places_of(kept, roll)
            rest = dice_count(_DICE - len(kept))
            event.sentences.append(
                f"{name} kept {spelt(kept, ' ') or 'nothing'}, and rolls {rest}."
            )
        return event

    def sheet(self, moments: Moments) -> list[Json]:
        cards = self._cards(moments)
        scores = self.scores(moments[-1])

        def row(label: str, points: dict[int, int | None]) -> Json:
            cells = {player: {"text": f"{n:,}"} for player, n in points.items() if n is not None}
            return {"label": label, "cells": cells}

        rows = [row(box, {p: cards[p].get(box) for p in scores}) for box in self._boxes]
        rows.insert(_UPPER_BOXES, row("upper boxes", {p: self._upper(cards[p]) for p in scores}))
        return [*rows, row("bonuses", {p: scores[p] - sum(cards[p].values()) for p in scores})]


def _rolls_left(count: int) -> str:
    return f"{count or 'no'} roll{'' if count == 1 else 's'} left"
