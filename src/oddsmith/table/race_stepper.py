"""The steps of a dice race: rolls, moves, turns reported by their result, and corrections.

The methods without docstrings are described in `stepper.Stepper`. A player is out once they have
reached the target. The offer is the last bank, which the mover may piggyback on.
"""

import re
from collections.abc import Mapping
from functools import lru_cache, partial
from random import Random
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.text import dice_count, listed, which_dice
from oddsmith.model.turn import BANKED, BUSTED, FLOODED, WON
from oddsmith.race.race import Race
from oddsmith.race.rules import referee
from oddsmith.race.rules.banking import why_not
from oddsmith.race.rules.moves import BANK, BUST, FRESH, PIGGYBACK, ROLL, WIN, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.table import correction
from oddsmith.table.possible_banks import hands_left_by
from oddsmith.table.record import Seat, Step
from oddsmith.table.stepper import (
    CHOICE,
    LUCK,
    TOLD,
    Doubtful,
    Moment,
    Offer,
    ended_alone,
    find_move,
    result_of,
    turns_taken,
    words_of,
)
from oddsmith.turn.dice.face_names import move_in_numbers, written
from oddsmith.turn.dice.hands import Numbers

_CORRECT = "For a house rule that is not in these rules, correct the score instead."
_KEPT = 32  # the most seatings whose rules are cached
# A bank of more units than this is queried as a likely typo, without searching for its rolls.
_LARGEST_TURN = 5000


class RaceStepper:
    """A dice race. It accepts any scores, so that players can apply house rules by hand."""

    def __init__(self, race: Race) -> None:
        self.race = race
        self._terms = race.terms
        self._unit = race.unit
        self._race_of = lru_cache(_KEPT)(partial(correction.race_of, race))

    def start(self, seats: tuple[Seat, ...], fields: Mapping[str, Any]) -> Moment:
        given = typed.keyed(fields, ("score", "busts", "seat", "round"))
        scores, busts = (
            typed.items(given.get(key, [0] * len(seats))) for key in ("score", "busts")
        )
        if not len(seats) == len(scores) == len(busts):
            raise BadInput(f"score and busts must have an entry for each of {len(seats)} players.")
        position = self._fresh(scores, busts)
        turn = self.race.position(given | {"score": [0] * len(seats), "busts": [0] * len(seats)})
        seat = typed.number("seat", turn.seat + 1, 1, len(seats)) - 1
        position = position._replace(seat=seat, round=turn.round)
        # `seats` lists the mover first, but players are numbered from the first seat.
        order = tuple((seat + place) % len(seats) for place in range(len(seats)))
        by_seat = tuple(seats[order.index(player)] for player in range(len(seats)))
        return self._seated(Moment(by_seat, order, position), was_out=False)

    def completed(self, moment: Moment, step: Step) -> Step:
        if "table" in step:
            return correction.completed(self.race, moment, step)
        if "bank" in step and step.get("sure") is not True:
            told = self.after(moment, step).step
            if "bank" in told:
                self._require_possible(moment, told)
        return step

    def after(self, moment: Moment, step: Step) -> Moment:
        if "table" in step:
            return self._reseated(moment, step)
        if moment.result:
            raise BadInput("The game is over. Undo the last step, or correct the scores.")
        moment = moment._replace(actor=moment.order[0], move=None, ending=0)
        if "roll" in step:
            return self._rolled(moment, step["roll"])
        if "move" in step:
            if moment.position.rolling:
                raise BadInput(f"There is no move to make yet. {self.question(moment)}")
            return self._moved(moment, self._move_named(step["move"], moment))
        if "bank" in step:
            return self._told_bank(moment, step)
        if "lose" in step:
            told = self.told_loss(moment, step, self.movers_race(moment).table.floods)
            return self._passed_on(
                told, self.race.after_loss(moment.position, told.ending == FLOODED)
            )
        raise BadInput(f"A step has roll, move, bank, lose or table, not {quoted(list(step))}.")

    @staticmethod
    def told_loss(moment: Moment, step: Step, has_floods: bool) -> Moment:
        """Return a moment marked with a bust or a flood that the players have reported."""
        lost = typed.keyword("lose", step["lose"], ("turn", "score"))
        if lost == "score" and not has_floods:
            raise BadInput(f"No roll loses the score in this game. {_CORRECT}")
        said, ending = ("flooded", FLOODED) if lost == "score" else ("busted", BUSTED)
        return moment._replace(cause=TOLD, said=said, step={"lose": lost}, ending=ending)

    def moves(self, moment: Moment) -> list[RaceMove]:
        if moment.result or moment.position.rolling:
            return []
        return self.rules_at(moment).moves(moment.position)

    def question(self, moment: Moment) -> str:
        return f"Roll {self._dice_words(moment, moment.position.hand)}."

    def _dice_words(self, moment: Moment, hand: Numbers) -> str:
        are_alike = self.movers_race(moment).hands.are_alike
        return dice_count(len(hand)) if are_alike else which_dice(hand)

    def _position_with(self, moment: Moment, fields: Mapping[str, object]) -> RacePosition:
        """Return a position of the mover's dice, such as a hand or a roll, from its fields."""
        seat = {"seat": moment.position.seat + 1} if self.race.player else {}
        return self.rules_at(moment).position({**fields, **seat})

    def is_roll(self, moment: Moment, text: str) -> bool:
        """Return whether some text is the roll that is awaited."""
        position: RacePosition = moment.position
        try:
            return position.rolling and len(self.race.read_roll(text)) == position.left
        except BadInput:
            return False

    def thrown(self, moment: Moment, chooser: Random) -> Step:
        sides = range(1, self.race.sides + 1)
        weights = self.movers_race(moment).weights_by_die
        return {
            "roll": [chooser.choices(sides, weights[die - 1])[0] for die in moment.position.hand]
        }

    def is_mid_move(self, moment: Moment) -> bool:
        return moment.cause == CHOICE and moment.move.action != BANK

    def describe(self, moment: Moment) -> str:
        return self.rules_at(moment).describe(moment.position._replace(rolling=False))

    def ending(self, moment: Moment) -> str:
        return ended_alone(moment, self.race)

    def is_rounded(self, moment: Moment) -> bool:
        return bool(self.valued(moment)[0].score != moment.position.score)

    def rules_at(self, moment: Moment) -> Race:
        usual = tuple(range(len(moment.order)))
        return self._race_of(moment.seating if self.race.player else usual)

    def movers_race(self, moment: Moment) -> Race:
        """Return the rules with the dice of whoever is to play."""
        return self.rules_at(moment).seated(moment.position.seat)

    def valued(self, moment: Moment) -> tuple[RacePosition, RaceMove | None]:
        position = moment.position
        nearest = position._replace(score=tuple(map(self._nearest, position.score)), rolling=False)
        return nearest, ROLL if position.rolling else None

    def _nearest(self, score: int) -> int:
        """Return a score that the rules can make, on the same side of 0 and of the target."""
        if score > 0 and score % self._unit:
            is_up = score < self._unit or referee.is_out(self._terms, score)
            score += self._unit * is_up
        return max(score - score % self._unit, self.race.streak_in_force.lowest_score)

    def _fresh(self, scores: list[Any], busts: list[Any]) -> RacePosition:
        if not 1 <= len(scores) <= MOST_PLAYERS:
            raise BadInput(f"A race has 1 to {MOST_PLAYERS} players, not {len(scores)}.")
        return RacePosition(
            tuple(typed.number("A score", score, -typed.LARGEST) for score in scores),
            tuple(typed.number("Busts in a row", n, 0, self._terms.streak - 1) for n in busts),
            self.race.hands.all,
            rolling=True,
        )

    def _rolled(self, moment: Moment, roll: object) -> Moment:
        before: RacePosition = moment.position
        if not before.rolling:
            raise BadInput("The dice cannot be rolled yet. Choose a move first.")
        if len(before.hand) != len(shown := self.race.read_roll(roll)):
            raise BadInput(f"That is {dice_count(len(shown))}. {self.question(moment)}")
        read = self._position_with(moment, {"hand": before.hand, "roll": shown})
        position = before._replace(roll=read.roll, rolling=False)
        moment = moment._replace(
            position=position,
            cause=LUCK,
            said=f"rolled {written(self.race.faces, read.roll)}",
            step={"roll": list(read.roll)},
            offer=moment.offer if before.pot else None,
        )
        if self.moves(moment) == [WIN]:
            won = moment._replace(said=f"{moment.said}: an outright win", ending=WON)
            return self._passed_on(won, self.race.play(position, WIN))
        if self.moves(moment) != [BUST]:
            return moment
        is_flood = self.race.scorer.floods(position.roll)
        lost = moment._replace(
            said=f"{moment.said}: {'a flood' if is_flood else 'a bust'}",
            ending=FLOODED if is_flood else BUSTED,
        )
        return self._passed_on(lost, self.race.play(position, BUST))

    def _move_named(self, words: object, moment: Moment) -> RaceMove:
        """Return a move. Its faces may come in any order, or be left out if there is no choice."""
        text = move_in_numbers(self.race.faces, str(words)).lower()
        if re.search(r"(roll|bank)\W*[0-9]", text):  # in `keep 1 roll 5`, the 5 is not a face
            text = ""
        actions = set(re.findall(r"[^\W\d]+", text)) - {"keep", "take", "and", "then", "again"}
        kept = sorted(map(int, re.findall("[0-9]" if self.race.sides <= 9 else "[0-9]{1,3}", text)))
        found: RaceMove = find_move(
            words,
            self.moves(moment),
            lambda move: words_of(move.numbered) == words_of(text),
            lambda move: {move.action} == actions and kept in ([], sorted(move.keep)),
            lambda move: bool(kept) and not actions and kept == sorted(move.keep),
        )
        return found

    def _moved(self, moment: Moment, move: RaceMove) -> Moment:
        before = moment.position
        after = self.rules_at(moment).play(moment.position, move)
        if move.action == BANK:
            deed = f"banked {before.pot + move.points:,}"
        elif move.action == ROLL:
            deed = "rolled on"
        else:
            deed = f"piggybacked on {before.passed:,}" if move == PIGGYBACK else "started fresh"
        kept = f"kept {written(self.race.faces, move.keep)} and " if move.keep else ""
        moment = moment._replace(
            cause=CHOICE, said=kept + deed, move=move, step={"move": move.numbered}
        )
        if after.rolling:
            return moment._replace(position=after, offer=None if move == FRESH else moment.offer)
        return self._banked(moment, before, move)

    def _told_bank(self, moment: Moment, step: Step) -> Moment:
        """End a turn that is reported only by the amount banked and the dice left."""
        pot = self.amount("The amount banked", step["bank"], 1)
        score = moment.position.score[0]
        given = {key: step[key] for key in ("left", "hand") if step.get(key) not in (None, [])}
        if not given and self.asks_left(moment):
            raise BadInput("Say how many dice are left, since the next player may piggyback.")
        race = self.movers_race(moment)
        hand = self._position_with(moment, given).hand
        must_roll = bool(given) and not race.table.stages[race.stages.of(hand)].may_bank
        self.require_bank(score, pot, must_roll, len(hand))
        banking = moment.position._replace(pot=pot, hand=hand, roll=(), passed=0, sets=())
        left = {"left": len(hand)} if race.hands.are_alike else {"hand": list(hand)}
        told = {"bank": pot, **(left if given else {})}
        moment = moment._replace(cause=TOLD, said=f"banked {pot:,}", step=told)
        return self._banked(moment, banking, BANK)

    def require_bank(self, score: int, pot: int, must_roll: bool = False, left: int = 0) -> None:
        """Raise `BadInput`, with the reason, if the rules forbid this bank."""
        if not referee.may_bank(self._terms, score, pot, must_roll):
            why = why_not(self.race, score, pot, left)
            raise BadInput(f"{pot:,} cannot be banked here: {why}. {_CORRECT}")

    def amount(self, name: str, given: object, least: int) -> int:
        """Return a number of points as people type it."""
        amount = typed.number(name, given, least)
        if amount % self._unit:
            raise BadInput(f"All points in this game are multiples of {self._unit:,}. {_CORRECT}")
        return amount

    def _require_possible(self, moment: Moment, told: Step) -> None:
        """Raise `Doubtful` if no rolls from this position lead to a reported bank."""
        race = self.movers_race(moment)
        position = moment.position
        pot = told["bank"]
        if pot > _LARGEST_TURN * self._unit:
            raise Doubtful(f"{pot:,} is a great deal for one turn.")
        hands = hands_left_by(race, position, pot)
        left = {key: told[key] for key in ("left", "hand") if key in told}
        if left:
            hand = self._position_with(moment, left).hand
            if race.hands.number(hand) not in hands:
                dice = self._dice_words(moment, hand)
                raise Doubtful(f"No rolls from here come to {pot:,} and leave {dice}.")
        elif not hands:
            raise Doubtful(f"No rolls from here end in a bank of {pot:,}.")

    def _banked(self, moment: Moment, before: RacePosition, move: RaceMove) -> Moment:
        race = self.rules_at(moment)
        offer = None
        if self.race.piggyback != "off" and len(moment.order) > 1:
            hand = race.hand_after(before, move)
            offer = Offer(moment.order[0], before.pot + move.points, hand)
        return self._passed_on(moment, race.play(before, move))._replace(offer=offer, ending=BANKED)

    def _passed_on(self, moment: Moment, after: RacePosition) -> Moment:
        """Return the moment at which the next player starts, from the position `after`."""
        order = (*moment.order[1:], moment.order[0])
        position = after._replace(rolling=not after.passed)
        gained = turns_taken(moment, self.race)
        return self._settled(
            moment._replace(order=order, position=position, gained=gained, offer=None)
        )

    def _settled(self, moment: Moment) -> Moment:
        """Return the moment with its `result` set, if the game is over."""
        return moment._replace(result=result_of(self.race, moment.position, moment.gained))

    def _reseated(self, moment: Moment, step: Step) -> Moment:
        """Apply a `table` step. It lists the mover first, and a new player has no number."""
        rows, seat, round_ = correction.in_turn(self.race, moment, step)
        seats, order = correction.seated(moment.seats, rows)
        position = self._fresh(
            [row.score for row in rows], [row.given.get("busts", 0) for row in rows]
        )._replace(seat=seat, round=round_)
        # The offer outlasts a change of mover, so that changing back can restore it.
        offer = moment.offer
        passed = {}
        is_same_mover = order[0] == moment.order[0]
        under_way = moment.position if is_same_mover else position
        if offer and step.get("passed") is not None:
            amount = self.amount("The amount passed on", step["passed"], 0)
            if correction.is_offered(moment, rows):
                under_way = self._passing(under_way, offer, amount)
            offer = offer._replace(amount=amount)
            passed = {"passed": amount}
        if passed or (is_same_mover and not moment.result):
            position = self._carried_on(moment._replace(order=order, position=position), under_way)
        scores = (
            f"{seats[n].name} {score:,}" for n, score in zip(order, position.score, strict=True)
        )
        said = f"The table is now {listed(scores)}"
        given_round = {} if step.get("round") in (None, "") else {"round": round_ + 1}
        if given_round:
            said += f", in round {round_ + 1}"
        if passed and (position.passed or position.pot):
            said += f", with {passed['passed']:,} passed on"
        if self._has_final_round(moment.position) and not self._has_final_round(position):
            said += ". Nobody has reached the target, so there is no final round yet"
        told = [
            {
                "player": n if n < len(moment.seats) else None,
                **seats[n]._asdict(),
                "score": score,
                "busts": busts,
            }
            for n, score, busts in zip(order, position.score, position.busts, strict=True)
        ]
        gained = moment.gained * (len(order) == 1)
        earlier = dict(zip(moment.order, moment.position.score, strict=True)).get(order[0], 0)
        reseated = Moment(
            seats,
            order,
            position,
            gained,
            said=said,
            step={"table": told, **passed, **given_round},
            offer=offer,
        )
        return self._seated(reseated, was_out=referee.is_out(self._terms, earlier))

    def _has_final_round(self, position: RacePosition) -> bool:
        return self._terms.final_round and referee.is_out(self._terms, max(position.score))

    def _passing(self, position: RacePosition, offer: Offer, amount: int) -> RacePosition:
        """Return the turn under way as it would be if the last bank had been another amount."""
        if not amount:
            return self.race.play(position, FRESH)
        if position.pot:  # the mover has already piggybacked
            return position._replace(pot=position.pot + amount - offer.amount)
        return position._replace(passed=amount, hand=offer.hand, rolling=False)

    def _carried_on(self, reseated: Moment, before: RacePosition) -> RacePosition:
        """Return the turn under way with the corrected scores, or a fresh one if they forbid it."""
        fresh: RacePosition = reseated.position
        score = fresh.score[0]
        position = before._replace(
            score=fresh.score, busts=fresh.busts, seat=fresh.seat, round=fresh.round
        )
        if before.passed:
            most = referee.most_passed(self._terms, score) if len(fresh.score) > 1 else 0
            return position if before.passed <= most else fresh
        is_over = before.pot > referee.most_pot(self._terms, score)
        return fresh if is_over or self.rules_at(reseated).moves(position) == [BUST] else position

    def _seated(self, moment: Moment, was_out: bool) -> Moment:
        """Return a moment whose scores were typed in, ready for play.

        A mover who is newly out has started the final round, so the turn passes on.
        """
        for seat in moment.seats:
            if seat.strategy == "pencil" and self.race.dice != 6:
                raise BadInput(f"pencil is for six dice, and this game has {self.race.dice}.")
        position = moment.position
        if self._terms.equal_turns:
            was_out = position.seat == 0
        if self._terms.repeats and position.score[0] < max(position.score):
            was_out = True  # the mover has been overtaken, and so has a turn
        is_out = referee.is_out(self._terms, position.score[0])
        if self._terms.final_round and is_out and not was_out:
            after = self.race.next_turn(position, position.score[0], position.busts[0])
            return self._seated(self._passed_on(moment, after), was_out=True)
        return self._settled(moment)

    def asks_left(self, moment: Moment) -> bool:
        """Return whether the dice left by a bank matter."""
        return self.race.piggyback != "off" and self.race.dice > 1 and len(moment.order) > 1
