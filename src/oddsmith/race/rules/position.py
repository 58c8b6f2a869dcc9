"""Positions in a race, and how people give them and read them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.model.goal import EQUAL_TURNS, MOST_PLAYERS
from oddsmith.model.text import dice_count, listed, which_dice
from oddsmith.race.rules.settings import RaceRules
from oddsmith.turn.dice import face_names
from oddsmith.turn.dice.hands import Hands, Numbers
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.dice.scoring import SET

_COMMAS = "Commas separate players: write 3200, not 3,200."

FIELDS = ("score", "busts", "pot", "left", "hand", "roll", "passed", "sets", "seat", "round")


class RacePosition(NamedTuple):
    """A moment in a race. Amounts are in points."""

    score: tuple[int, ...]  # banked, in turn order, the mover's first
    busts: tuple[int, ...]  # in a row, likewise; all 0 unless there is a streak rule
    hand: Numbers  # which dice; hot dice are all the dice
    pot: int = 0  # from before `roll`, if there is one
    roll: Dice = ()  # just rolled and not yet kept from, in the order of `hand`
    passed: int = 0  # just banked by the last player, for whoever would piggyback
    rolling: bool = False  # the mover has chosen to roll, and the dice have not yet fallen
    sets: Dice = ()  # kept this turn, and open to additions
    is_won: bool = False  # the last player has just won outright
    seat: int = 0  # the mover's place in the round, from 0, where the rules look at that
    round: int = 0  # from 0, likewise
    state: tuple[int, ...] = ()  # the position of a `Turn` class, or nothing as its turn starts
    stage: int | None = None  # of such a class's move, while it is `rolling`

    @property
    def left(self) -> int:
        """How many dice are in hand."""
        return len(self.hand)

    @property
    def turn(self) -> int:
        """How many turns came before this one, as far as the rules count them."""
        players = len(self.score)
        return self.round * players + self.seat % players  # a lone seat only chooses the dice

    def fields(self, rules: RaceRules) -> dict[str, object]:
        """Return the fields that give this position."""
        fields: dict[str, object] = {"score": self.score}
        fields |= {"round": self.round + 1} if rules.rounds else {}
        fields |= {"seat": self.seat + 1} if rules.has_seats else {}
        fields |= {"busts": self.busts} if rules.streak_in_force.busts else {}
        fields |= {"passed": self.passed} if self.passed else {"pot": self.pot}
        if not rules.seated(self.seat).hands.are_alike:
            fields["hand"] = self.hand
        elif not self.roll:
            fields["left"] = self.left
        fields |= {"sets": self.sets} if self.sets else {}
        return fields | {"roll": self.roll} if self.roll else fields

    def standing(self) -> str:
        """Return in words what stays the same through a turn."""
        mine, *others = (f"{score:,}" for score in self.score)
        parts = [f"{mine} against {', '.join(others)}" if others else f"score {mine}"]
        if self.round:
            parts.append(f"round {self.round + 1}")
        if self.seat:
            parts.append(f"seat {self.seat + 1}")
        if any(self.busts):
            parts.append(f"busts in a row {listed(self.busts)}")
        return ", ".join(parts)

    def words(self, are_alike: bool, names: face_names.Names) -> str:
        """Return this position in words."""
        parts = [self.standing()]
        dice = dice_count(self.left) if are_alike else which_dice(self.hand)
        if self.passed:
            parts.append(f"{self.passed:,} passed on with {dice}")
        elif self.roll:
            parts += [
                f"pot {self.pot:,}",
                f"rolled {face_names.written(names, self.roll)}" + f" on {dice}" * (not are_alike),
            ]
        else:
            parts += [f"pot {self.pot:,}", f"{dice} in hand"]
        if self.sets:
            parts.append(f"with {face_names.written(names, self.sets)} down")
        return ", ".join(parts)


def read_position(
    rules: RaceRules,
    unit: int,
    fields: Mapping[str, object],
    usual_score: tuple[int, ...],
) -> RacePosition:
    """Return the position that a user's fields give, or say what is wrong with them."""
    given = {typed.plain(name): value for name, value in fields.items() if value is not None}
    for name in given.keys() - FIELDS:
        raise unknown("field of a position", name, FIELDS)
    lowest = rules.streak_in_force.lowest_score
    score = typed.numbers(
        "score", typed.with_commas(given.get("score", usual_score)), -typed.LARGEST
    )
    if min(score) < lowest:
        raise BadInput(f"A score must be at least {lowest:,}. Only a streak.floor allows less.")
    if len(score) > MOST_PLAYERS:
        raise BadInput(
            f"score lists {len(score)} players, and the most is {MOST_PLAYERS}. {_COMMAS}"
        )
    pot, passed = (typed.number(name, given.get(name, 0)) for name in ("pot", "passed"))
    for name, amount in (*(("score", each) for each in score), ("pot", pot), ("passed", passed)):
        if amount % unit:
            below = amount - amount % unit
            raise BadInput(
                f"{name} cannot be {amount:,}: all points in this game are multiples of {unit:,}. "
                f"Did you mean {below:,} or {below + unit:,}?"
                + f" {_COMMAS}"
                * (name == "score" and abs(amount) < 100)
            )

    seat = _read_seat(rules, given.get("seat"), score)
    hands = rules.seated(seat).hands
    roll = read_roll(rules, given["roll"]) if "roll" in given else ()
    hand = _read_hand(hands, given, len(roll), is_under_way=bool(pot or passed))
    for die, face in zip(hand, roll, strict=False):
        if face not in hands.faces(die):
            why = "its weight is 0" if 1 <= face <= rules.sides else f"they show 1 to {rules.sides}"
            raise BadInput(
                f"{'These dice' if hands.are_alike else f'Die {die}'} cannot roll a {face}: {why}."
            )
    if hands.are_alike:
        roll = tuple(sorted(roll))

    if passed and (pot or roll):
        raise BadInput(
            "passed is for the choice before the first roll, so it takes no pot or roll. "
            "After piggybacking, count the passed points in pot."
        )
    if passed and len(score) == 1:
        raise BadInput("With one player nothing is passed on. Leave passed out.")
    busts = _read_busts(rules, given.get("busts", (0,) * len(score)), len(score), "score" in given)
    if passed and busts[-1]:
        raise BadInput("The last player has just banked, so their entry of busts must be 0.")
    if passed > score[-1] - lowest:
        raise BadInput(
            f"The last player has just banked {passed:,}, so their score cannot be "
            f"{score[-1]:,}. Include the passed points in it."
        )
    sets = read_sets(rules, given["sets"], len(hand)) if given.get("sets") else ()
    if passed and sets:
        raise BadInput("Sets are not passed on. Leave sets out.")
    round_ = _read_round(rules, given.get("round"))
    return RacePosition(score, busts, hand, pot, roll, passed, sets=sets, seat=seat, round=round_)


def _read_round(rules: RaceRules, value: object) -> int:
    if value is not None and not rules.rounds:
        raise BadInput("The round counts only with the rule rounds. Leave it out, or add rounds=N.")
    return 0 if value is None else typed.number("round", value, 1, rules.rounds) - 1


def _read_seat(rules: RaceRules, value: object, score: tuple[int, ...]) -> int:
    """Return the mover's seat. Left out, it is the first, unless the scores rule that out."""
    if value is not None and not rules.has_seats:
        raise BadInput(
            f'The seat counts only with final_round = "{EQUAL_TURNS}", rounds, or dice of '
            "one's own. Leave it out."
        )
    if rules.rounds or rules.final_round != EQUAL_TURNS:
        # A lone score may be any seat's, for the points or the turns that its dice come to.
        seats = MOST_PLAYERS if rules.player and len(score) == 1 else len(score)
        return 0 if value is None else typed.number("seat", value, 1, seats) - 1
    out = [place for place, each in enumerate(score) if each >= rules.target]
    least = len(score) - out[0] + 1 if out and out[0] else 1  # those who are out sit earlier
    if value is None and least > 1 and least < len(score):
        raise BadInput(f"Say which seat is to play, as in seat={least}.")
    seat = least if value is None else typed.number("seat", value, 1, len(score))
    if seat > 1 and (seat < least or 0 in out):
        raise BadInput(
            f"With seat={seat}, somebody who has yet to play this round has reached the target, so "
            "the game ended with the last round. Scores are in turn order, the mover's first."
        )
    return seat - 1


def read_sets(rules: RaceRules, value: object, left: int) -> Dice:
    """Return the dice of the sets that are down, with so many dice in hand."""
    if rules.add_on == "off":
        raise BadInput("Sets count only with the rule add_on. Leave sets out, or add that rule.")
    sets = tuple(sorted(read_roll(rules, value, "sets")))
    for face in sets:
        if not 1 <= face <= rules.sides:
            raise BadInput(f"sets cannot have a {face}: the dice show 1 to {rules.sides}.")
        if sets.count(face) < SET:
            example = ",".join([face_names.written(rules.faces, [face])] * SET)
            raise BadInput(f"sets must list every die of each set, as in sets={example}.")
    if len(sets) + left > rules.dice:
        raise BadInput(
            f"With {dice_count(len(sets))} in sets, at most {rules.dice - len(sets)} are in hand. "
            "Hot dice clear the sets."
            if len(sets) < rules.dice
            else "Sets that use up the dice give hot dice, which clear them. Leave sets out."
        )
    return sets


def require_pot(rules: RaceRules, fields: Mapping[str, object], position: RacePosition) -> None:
    """Refuse a position in which dice have been kept, if its fields do not say for how much."""
    given = {typed.plain(name): value for name, value in fields.items() if value is not None}
    if "pot" in given or position.passed:
        return
    if position.left < rules.dice:
        kept = f"With {position.left} of the {rules.dice} dice in hand, the others were kept"
    elif "left" in given and typed.number("left", given["left"]) == 0:
        kept = "With hot dice, all the dice were kept"
    else:
        return
    if position.roll:
        mend = f"Give the pot from before this roll, as pot=N, or all {rules.dice} dice rolled."
    elif rules.piggyback != "off" and len(position.score) > 1:
        mend = "Give the pot, as pot=N, or what the last player banked, as passed=N."
    else:
        mend = "Give the pot, as pot=N."
    raise BadInput(f"{kept}, so the pot cannot be empty. {mend}")


def positions_with(
    rules: RaceRules,
    unit: int,
    fields: Mapping[str, object],
    scores: Iterable[tuple[int, ...]],
    top: int,
) -> Iterator[RacePosition]:
    """Yield the positions that have some fields. Pots go as far as the target."""
    given = {typed.plain(name) for name in fields}
    if "sets" in given and not given & {"left", "hand", "roll"}:
        raise BadInput("Say how many dice are in hand beside the sets, as in left=2.")
    usual = {} if given & {"left", "hand", "roll"} else {"left": rules.dice}
    scores, streak = iter(scores), rules.streak_in_force
    first = next(scores)
    richest = (typed.LARGEST // unit * unit,) * len(first)
    if "passed" in given:
        richest = richest[:1] * 2
    # The scores that are to come are not yet known, so equal turns cannot yet rule a seat out.
    others = {name: value for name, value in fields.items() if typed.plain(name) != "seat"}
    asked = [value for name, value in fields.items() if name not in others]
    unseated = replace(rules, final_round=bool(rules.final_round))
    own = {"seat": asked[0]} if asked and rules.player else {}
    fixed = read_position(unseated, unit, usual | others | own, richest)
    example = fixed.score if "score" in given else first
    if not asked and rules.has_seats and (rules.rounds or max(example) < rules.target):
        asked = list(range(1, len(example) + 1))
    rounds = [fixed.round] if "round" in given else range(rules.rounds or 1)
    for score in [fixed.score] if "score" in given else chain([first], scores):
        most = max(
            top - score[0] * (not rules.rounds),
            rules.min_bank,
            0 if score[0] > 0 else rules.opening,
        )
        pots = [fixed.pot] if given & {"pot", "passed"} else range(0, most + unit, unit)
        counts = list(product(range(streak.busts or 1), repeat=len(score)))
        every_busts = [fixed.busts] if "busts" in given else counts
        for round_, spelt in product(rounds, asked or [None]):
            seat = _read_seat(rules, spelt, score)
            hands, at = (
                rules.seated(seat).hands,
                fixed._replace(score=score, seat=seat, round=round_),
            )
            held = list(map(hands.dice, range(hands.count))) if usual else [fixed.hand]
            for busts, pot, hand in product(every_busts, pots, held):
                if fixed.passed:
                    can_arise = fixed.passed <= score[-1] - streak.lowest_score and not busts[-1]
                else:
                    can_arise = pot > 0 or len(hand) == rules.dice
                if can_arise:
                    yield at._replace(busts=busts, pot=pot, hand=hand)


def _read_busts(rules: RaceRules, value: object, players: int, has_score: bool) -> tuple[int, ...]:
    busts, most = typed.numbers("busts", typed.with_commas(value)), rules.streak_in_force.busts
    if any(busts) and not most:
        raise BadInput(
            "These rules do not count busts. Leave busts out, "
            "or add the rule, as in streak.busts=3 streak.penalty=500."
        )
    if len(busts) > players or (len(busts) < players and has_score):
        example = ",".join("1" + "0" * (players - 1))
        raise BadInput(f"busts must have an entry for each score, as in busts={example}.")
    if most and max(busts) >= most:
        raise BadInput(
            f"Each entry of busts must be under {most}, where the count starts again. "
            "streak.busts=N changes the rule."
        )
    return busts + (0,) * (players - len(busts))  # any that are left out have none


def _read_hand(
    hands: Hands, given: Mapping[str, object], rolled: int, is_under_way: bool
) -> Numbers:
    """Return the dice in hand, on which `hand`, `left` and the length of `roll` must agree."""
    dice, counts = len(hands.all), {"roll": rolled} if rolled else {}
    if "left" in given:
        counts["left"] = typed.number("left", given["left"]) or dice
    hand = typed.numbers("hand", given["hand"]) if "hand" in given else ()
    if hand:
        counts["hand"] = len(hand)
        if len(set(hand) & set(hands.all)) < len(hand):
            raise BadInput(
                f"hand must list different dice, numbered from 1 to {dice}, as in hand=1,2."
            )
    for name, count in counts.items():
        if count > dice:
            raise BadInput(f"{name} has {count} dice, and this game has only {dice}.")
    if len(set(counts.values())) > 1:
        (first, count), *_, (other, other_count) = sorted(counts.items(), key=lambda item: item[1])
        raise BadInput(
            f"{first} has {dice_count(count)}, but {other} has {other_count}. Leave one out."
        )
    if not counts and is_under_way and dice > 1:
        example = "left=2" if hands.are_alike else "hand=1,4"
        raise BadInput(f"Say how many dice are in hand, as in {example}, or what was rolled.")
    left = max(counts.values(), default=dice)
    if not (hand or hands.are_alike or left == dice):
        raise BadInput("These dice differ, so say which are in hand, as in hand=1,4,5.")
    return hand if hand and not hands.are_alike else hands.all[:left]


def read_roll(rules: RaceRules, value: object, name: str = "roll") -> Dice:
    """Return the faces of a roll as people type it: `1,5,2`, `1 5 2`, `1-5-2`, `152` or by name."""
    text = str(value).strip()
    if rules.dice > 1 and rules.sides <= 9 and re.fullmatch(r"[0-9][0-9 ]*", text):
        return typed.numbers(name, re.findall("[0-9]", text))
    if rules.dice > 1 and text.isdecimal() and len(text) > 1 and "0" not in text:
        raise BadInput(
            f"{name}={quoted(text)} is ambiguous with {rules.sides}-sided dice. "
            "Put a comma after each die."
        )
    if isinstance(value, str) and re.fullmatch(r"[0-9](\.[0-9])+", text):
        value = text.split(".")
    return face_names.read(rules.faces, name, value)
