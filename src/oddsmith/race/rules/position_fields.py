"""Reading a position from the fields that people give, and saying what is wrong with them."""

import re
from collections.abc import Mapping

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.model.goal import EQUAL_TURNS, MOST_PLAYERS
from oddsmith.model.text import dice_count
from oddsmith.race.rules.position import FIELDS, RacePosition
from oddsmith.race.rules.possible import why_no_face
from oddsmith.race.rules.settings import RaceRules
from oddsmith.turn.dice import face_names
from oddsmith.turn.dice.hands import Hands, Numbers
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.dice.scoring import SET

Given = Mapping[str, object]

_COMMAS = "Commas separate players: write 3200, not 3,200."


def by_plain_name(fields: Given) -> dict[str, object]:
    """Return the fields that have a value, under the usual spelling of their names."""
    return {typed.plain(name): value for name, value in fields.items() if value is not None}


def read_position(
    rules: RaceRules, unit: int, fields: Given, usual_score: tuple[int, ...]
) -> RacePosition:
    """Return the position that a user's fields give."""
    given = by_plain_name(fields)
    for name in given.keys() - FIELDS:
        raise unknown("field of a position", name, FIELDS)
    score = _read_score(rules, given.get("score", usual_score))
    pot = typed.number("pot", given.get("pot", 0))
    passed = typed.number("passed", given.get("passed", 0))
    for name, amount in (*(("score", each) for each in score), ("pot", pot), ("passed", passed)):
        _require_multiple(name, amount, unit)
    seat = _read_seat(rules, given.get("seat"), score)
    hands = rules.seated(seat).hands
    roll = read_roll(rules, given["roll"]) if "roll" in given else ()
    hand = _read_hand(hands, given, len(roll), is_under_way=bool(pot or passed))
    _require_faces(rules, hands, hand, roll)
    busts = _read_busts(rules, given.get("busts", (0,) * len(score)), len(score), "score" in given)
    position = RacePosition(
        score=score,
        busts=busts,
        hand=hand,
        pot=pot,
        roll=tuple(sorted(roll)) if hands.are_alike else roll,
        passed=passed,
        sets=read_sets(rules, given["sets"], len(hand)) if given.get("sets") else (),
        must_roll=typed.switch("must_roll", given.get("must_roll", False)),
        seat=seat,
        round=_read_round(rules, given.get("round")),
    )
    if passed:
        _check_passed(rules, position)
    if position.must_roll:
        _check_must_roll(rules, position)
    return position


def _read_score(rules: RaceRules, value: object) -> tuple[int, ...]:
    score = typed.numbers("score", typed.with_commas(value), -typed.LARGEST)
    if min(score) < (lowest := rules.streak_in_force.lowest_score):
        raise BadInput(f"A score must be at least {lowest:,}. Only a streak.floor allows less.")
    if len(score) > MOST_PLAYERS:
        raise BadInput(
            f"score lists {len(score)} players, and the most is {MOST_PLAYERS}. {_COMMAS}"
        )
    return score


def _require_multiple(name: str, amount: int, unit: int) -> None:
    if amount % unit:
        below = amount - amount % unit
        hint = f" {_COMMAS}" if name == "score" and abs(amount) < 100 else ""
        raise BadInput(
            f"{name} cannot be {amount:,}: all points in this game are multiples of {unit:,}. "
            f"Did you mean {below:,} or {below + unit:,}?{hint}"
        )


def _require_faces(rules: RaceRules, hands: Hands, hand: Numbers, roll: Dice) -> None:
    for die, face in zip(hand, roll, strict=False):
        if face not in hands.faces(die):
            which = "These dice" if hands.are_alike else f"Die {die}"
            raise BadInput(f"{which} cannot roll a {face}: {why_no_face(rules, face)}.")


def _check_passed(rules: RaceRules, position: RacePosition) -> None:
    if position.pot or position.roll:
        raise BadInput(
            "passed is for the choice before the first roll, so it takes no pot or roll. "
            "After piggybacking, count the passed points in pot."
        )
    if len(position.score) == 1:
        raise BadInput("With one player nothing is passed on. Leave passed out.")
    if position.busts[-1]:
        raise BadInput("The last player has just banked, so their entry of busts must be 0.")
    if position.passed > position.score[-1] - rules.streak_in_force.lowest_score:
        raise BadInput(
            f"The last player has just banked {position.passed:,}, so their score cannot be "
            f"{position.score[-1]:,}. Include the passed points in it."
        )
    if position.sets:
        raise BadInput("Sets are not passed on. Leave sets out.")


def _check_must_roll(rules: RaceRules, position: RacePosition) -> None:
    if not rules.roll_after:
        raise BadInput("must_roll counts only with the rule roll_after. Leave it out.")
    if position.roll or position.passed:
        raise BadInput(
            "must_roll is for the choice straight after a keep, so it takes no roll or passed."
        )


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
    # With one score, any seat may be named, to ask about that seat's own dice.
    seats = MOST_PLAYERS if rules.player and len(score) == 1 else len(score)
    seat = None if value is None else typed.number("seat", value, 1, seats)
    if is_finishing_round(rules, score):
        seat = _seat_after_target(rules.target, seat, score)
    return (seat or 1) - 1


def is_finishing_round(rules: RaceRules, score: tuple[int, ...]) -> bool:
    """Return whether somebody has reached the target, where turns must be equal."""
    return rules.final_round == EQUAL_TURNS and not rules.rounds and max(score) >= rules.target


def _seat_after_target(target: int, seat: int | None, score: tuple[int, ...]) -> int:
    """Return the mover's seat from 1, given that all who have reached the target sit earlier."""
    first_out = next(place for place, each in enumerate(score) if each >= target)
    least = len(score) - first_out + 1 if first_out else 1
    if seat is None and 1 < least < len(score):
        raise BadInput(f"Say which seat is to play, as in seat={least}.")
    seat = seat or least
    if seat > 1 and (seat < least or not first_out):
        raise BadInput(
            f"With seat={seat}, somebody who has yet to play this round has reached the target, so "
            "the game ended with the last round. Scores are in turn order, the mover's first."
        )
    return seat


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


def require_pot(rules: RaceRules, fields: Given, position: RacePosition) -> None:
    """Refuse a position in which dice have been kept, if its fields give no pot."""
    given = by_plain_name(fields)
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


def _read_busts(rules: RaceRules, value: object, players: int, has_score: bool) -> tuple[int, ...]:
    busts = typed.numbers("busts", typed.with_commas(value))
    most = rules.streak_in_force.busts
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


def _read_hand(hands: Hands, given: Given, rolled: int, is_under_way: bool) -> Numbers:
    """Return the dice in hand, on which `hand`, `left` and the length of `roll` must agree."""
    dice = len(hands.all)
    counts = {"roll": rolled} if rolled else {}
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
