"""A race's card in words."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from oddsmith.model.text import dice_count, listed
from oddsmith.race.play import card
from oddsmith.race.play.card import NEVER, Rows
from oddsmith.race.rules.moves import PlayableRace


class Line(NamedTuple):
    """A line of a card. Where it has `amounts`, they go by the dice left and fill in its `{}`."""

    section: str
    words: str
    amounts: tuple[str, ...] = ()

    def __str__(self) -> str:
        if set(self.amounts) == {"never"} and self.words.startswith("Bank, when you may, on"):
            return "Bank only on reaching the target."
        if len(set(self.amounts)) <= 1:
            return self.words.format(*self.amounts[:1])
        runs = [
            (amount, [left for left, _ in run])
            for amount, run in groupby(enumerate(self.amounts, 1), lambda pair: pair[1])
        ]
        said = [
            f"{amount} with {_span(lefts, not place)}" for place, (amount, lefts) in enumerate(runs)
        ]
        return f"{self.words.format('this much').removesuffix('.')}: {listed(said)}."


def _span(lefts: list[int], names_dice: bool) -> str:
    last = dice_count(lefts[-1]) if names_dice else str(lefts[-1])
    return last if len(lefts) == 1 else f"{lefts[0]} {'or' if len(lefts) == 2 else 'to'} {last}"


def has_keeps(race: PlayableRace) -> bool:
    """Return whether any seat ever has a choice of dice to keep."""
    return any(table.has_keeps for table in race.tables)


def lines(race: PlayableRace, rows: Rows) -> list[Line]:
    """Return a card line by line."""
    unit, terms = race.scorer.unit, race.terms.in_units(race.scorer.unit)
    marks = rows[card.MARKS, :3] - (0, terms.zero, 0)
    step, near, spare = (f"{round(amount * unit):,}" for amount in marks)
    is_duel = race.players > 1
    late, early = f"Once they have {near}", f"Until they have {near}"
    chasing = f"they have {near} and lead"
    if race.rounds:
        last = round(rows[card.MARKS, card.NEAR])
        rounds = "the last round" if last == 1 else f"the last {last} rounds"
        late, early, chasing = f"In {rounds}", f"Before {rounds}", f"they lead in {rounds}"
    has_final_round = is_duel and race.terms.final_round

    def points(amount: float) -> str:
        return (
            "never"
            if amount >= NEVER
            else "any"
            if amount <= -NEVER
            else f"{round(amount * unit):,}"
        )

    def beyond(amount: float) -> str:
        return {-NEVER: "never", NEVER: "any"}.get(amount, points(amount))

    def leaders(amount: float) -> str:
        return f"{round((terms.target - terms.zero - amount) * unit):,}" if amount else "never"

    def row(
        number: int, words: str, say: Callable[[float], str] = points, fewer: int = 0
    ) -> list[tuple[str, tuple[str, ...]]]:
        return [(words, tuple(map(say, rows[number, 1 : race.dice + 1 - fewer])))] * bool(
            rows[number, 0]
        )

    off_board, their = "Until you are on the board,", f"{race.target - unit:,}"
    cases = ["you are not on the board"] * (race.opening > 0) + [chasing] * is_duel
    pressed, staked = (
        f"If {listed(some or [''], 'or')},"
        for some in (cases, [*cases, f"the keep makes a pot of {step}"])
    )
    trailing = "behind them" if has_final_round else "short of the target"
    bonus = ", counting the dice left as {} if you would roll them" * bool(rows[card.BONUS, 0])
    on_target = "" if race.rounds else "on reaching the target or "
    banking = [
        *row(card.BANK, f"Bank, when you may, {on_target}at a pot of {{}}."),
        *row(card.TRAILING, "Unless you are ahead, add {}."),
        *row(card.BEHIND, f"For each full {step} that you are behind, add {{}}."),
        *row(card.LATE, f"{late}, for each full {step} behind also add {{}}."),
        *row(card.AHEAD, f"For each full {step} that you are ahead, take off {{}}."),
        *row(card.RICH, f"For each full {step} of your score, take off {{}}."),
        *row(card.STILL_BEHIND, "Bank only if that leaves you behind by at most {}.", beyond),
        *row(
            card.QUIET_BANK,
            f"{early}, also bank a pot that is no more than the least to piggyback on, from {{}}.",
        ),
        *row(card.OPENING_BANK, f"{off_board} bank instead at {{}}."),
        *row(card.STREAK_BANK, "If one more bust brings the penalty, bank instead at {}."),
    ]
    ending = [
        *row(card.STOP_SHORT, "Bank if that leaves you short of the target by at most {}."),
        *row(card.ROLL_FOR_IT, "Never bank if that leaves you short of the target by at most {}."),
        *row(card.THEY_NEAR, f"Never bank {trailing} once they have {{}}.", leaders),
        *row(
            card.HAND_OVER,
            f"If their score and your pot make {their}, bank when short by at most {{}}.",
        ),
        *row(
            card.OUT_LEAD, "In a last turn, bank only to win. Else go out only with a lead of {}."
        ),
        *row(
            card.OUT_HEAD, "If they may piggyback, go out only if, without the pot, you lead by {}."
        ),
        *[("In a last turn, bank as soon as you lead, and not before.", ())]
        * (has_final_round and not rows[card.OUT_LEAD, 0]),
        *[("In the last seat, bank as soon as that reaches the target.", ())]
        * race.terms.equal_turns,
    ]
    if race.rounds:
        ending = row(card.OUT_LEAD, "In the last round, bank only with a lead of at least {}.")
        if is_duel:
            ending.append(
                ("In the game's last turn, bank as soon as you lead, and not before.", ())
            )
    at_once = "" if race.rounds and not is_duel else "whatever wins at once; else "
    sure = f"Keep {at_once}all the dice if they all score; else the most with which you would bank"
    goes_out = "" if race.rounds else "that goes out or "
    to_go_out = "" if race.rounds else "to go out, or "
    last_turn = "the game's last turn" if race.rounds else "a last turn"
    keeping = [
        *row(card.BONUS, f"Keep what makes the most points{bonus}.", fewer=1),
        *[("Keep the most points.", ())] * (not rows[card.BONUS, 0]),
        *row(card.PRESSED_BONUS, f"{staked} count the dice left as {{}}.", fewer=1),
        *(
            row(card.SURE_BANK, f"{sure}, if {goes_out}the pot is at least {{}}.", fewer=1)
            or [(f"{sure}.", ())]
        ),
        *row(
            card.SPOIL,
            f"Rather than roll on, even with hot dice, give up {spare} or less {to_go_out}"
            "to lead by banking {}.",
            fewer=1,
        ),
    ]
    taking = [
        *(row(card.TAKE, "Piggyback on at least {}.") or [("Never piggyback.", ())]),
        *row(
            card.TAKE_APART,
            f"For each full {step} between the scores, before any last turn, take off {{}}.",
        ),
        *row(card.PRESSED_TAKE, f"{pressed} piggyback instead on {{}}."),
        *row(card.LAST_TAKE, f"In {last_turn}, piggyback instead on {{}}."),
        *row(
            card.TAKE_NEAR,
            f"Start fresh if, to go out {step} ahead or to win a last turn, you need at most {{}}.",
        ),
        *row(
            card.TAKE_OUT,
            "Before a last turn, start fresh if a piggyback leaves you needing at most {}.",
            beyond,
        ),
    ]
    sections = {
        "Banking": banking,
        "End game": ending,
        "Keeping": keeping * has_keeps(race),
        "Piggyback": taking * (is_duel and race.piggyback != "off"),
    }
    return [Line(section, *line) for section, found in sections.items() for line in found]


def sentences(race: PlayableRace, rows: Rows) -> list[str]:
    """Return a card, a sentence a line."""
    return list(map(str, lines(race, rows)))
