"""Finding the card of a race that wins most.

Against perfect play, what a card loses is the sum of what its moves cost. So its amounts are moved,
one at a time and between round numbers, to lower that sum over the turns of its own games.
"""

import numpy as np

from oddsmith.guide import trials
from oddsmith.guide.race_words import sentences
from oddsmith.guide.trials import DICE, MOST_POT, NUMBER, PASSED, PASSED_STAGE
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import OPTIMAL, Player
from oddsmith.race.play import card
from oddsmith.race.play.card import NEVER, Card, Rows
from oddsmith.race.play.choices import BUSTS, ROUND, SCORES, Seats
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.rules import referee
from oddsmith.race.solve.solitaire import Points
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

_TURNS = (15_000, 25_000, 40_000, 70_000, 120_000, 240_000)  # in each sample
SOLVED_SHARE = 0.2  # of those, where each turn has to be solved
_ODD_OFFERS = 25  # turns, for each offer that is drawn at random
_LONG = 200  # scores; a shorter race has fewer kinds of turn, and takes smaller samples
_CLEARLY = 0.9  # a loss under this share of another is not smaller by chance
_GLANCE = 6000  # turns on which far amounts are tried first
_LEAST_WORTH = 3e-5  # of a line, or of a changed amount; as a share of the range of values
_SPACING = 4  # of the round numbers that are tried first
_FINE_ROWS = (card.BEHIND, card.LATE, card.AHEAD, card.RICH, card.TAKE_APART)
_BONUS_ROWS = (card.BONUS, card.PRESSED_BONUS)
_TAKE_ROWS = (
    card.TAKE,
    card.PRESSED_TAKE,
    card.TAKE_APART,
    card.LAST_TAKE,
    card.TAKE_NEAR,
    card.TAKE_OUT,
)
_END_ROWS = (card.ROLL_FOR_IT, card.STOP_SHORT, card.HAND_OVER, card.OUT_LEAD, card.OUT_HEAD)
_NEEDS = dict.fromkeys([*_TAKE_ROWS[1:], card.QUIET_BANK], card.TAKE)


def _round_numbers(grain: int, most: float) -> Floats:
    """Return 0, and multiples of `grain` that get rounder as they grow."""
    numbers, steps = (
        [0],
        [grain * m * 10**power for power in range(14) for m in (1, 2, 4 if grain % 25 == 0 else 5)],
    )
    while numbers[-1] < most:
        step = next(step for step in steps if numbers[-1] < 30 * step)
        numbers.append((numbers[-1] // step + 1) * step)
    return np.array(numbers, float)


class Tuner:
    """Tunes the card of a race for one player or two."""

    def __init__(self, context: MatchContext, most_lines: int) -> None:
        self._context, self._race, self._terms = context, context.race, context.terms
        self._most_lines, unit = most_lines, context.unit
        self._top = trials.top_score(context)
        most = 2 * (self._top + referee.least_bank(context.terms, 0)) * unit
        self._amounts = _round_numbers(unit, most) / unit
        self._fine = _round_numbers(unit // 5 if unit % 5 == 0 else 1, most) / unit
        self._rows, self._played = self._first_card(), 0

    def _first_card(self) -> Rows:
        race, terms, table, unit = self._race, self._terms, self._race.table, self._context.unit
        rows = np.zeros((card.MARKS + 1, race.dice + 2))
        goal = (self._top - terms.zero) * unit if race.rounds else race.target
        step = min(
            (m * 10**power for power in range(13) for m in (1, 2, 5)),
            key=lambda s: abs(np.log(s * 10 / goal)),
        )
        near = round(0.7 * goal / step) * step
        lone = max(
            (points for dice, points in race.scorer.combinations.items() if len(dice) == 1),
            default=unit,
        )
        rows[card.MARKS, :3] = step / unit, terms.zero + near / unit, lone / unit
        if race.rounds:
            rows[card.MARKS, card.NEAR] = -(-race.rounds // 3)
        points, later = Points(race, self._context.options), np.array(gathered(table))
        tables = self._context.rules.tables
        on_board = race.position({"score": [unit] * race.players})
        for hand in map(race.hands.dice, range(race.hands.count)):
            stage, left = race.stages.of(hand), len(hand)
            stop = points.stop_at(on_board, race.for_points.stages.of(hand))
            rows[[card.BANK, card.OPENING_BANK, card.STREAK_BANK], left] = (
                self._nearest(stop / unit) if stop else NEVER
            )
            rows[_BONUS_ROWS, left] = self._nearest((later[stage] - later.min()) / 2) * (
                left < race.dice
            )
            rows[[card.TAKE, card.PRESSED_TAKE, card.LAST_TAKE], left] = self._nearest(
                later[-1] * float(table.stages[stage].risk)
            )
        rows[[card.SPOIL, card.STILL_BEHIND], 1:], rows[[card.OUT_HEAD, card.TAKE_OUT], 1:] = (
            NEVER,
            -NEVER,
        )
        rows[card.QUIET_BANK] = rows[card.BANK]
        has_keeps, has_target = any(each.has_keeps for each in tables), not race.rounds
        is_duel, has_opening, takes = (
            race.players > 1,
            race.opening > 0,
            referee.has_piggyback(terms),
        )
        for row, is_used in {
            card.BANK: True,
            **dict.fromkeys([card.TRAILING, card.BEHIND, card.LATE, card.AHEAD], is_duel),
            card.THEY_NEAR: is_duel and has_target,
            card.RICH: any(each.floods for each in tables),
            card.OPENING_BANK: has_opening,
            card.STREAK_BANK: terms.streak > 1,
            card.ROLL_FOR_IT: has_target and not terms.final_round,
            card.STOP_SHORT: has_target and (terms.final_round or terms.exact_finish),
            card.HAND_OVER: terms.final_round and takes,
            card.OUT_LEAD: terms.final_round or (is_duel and not has_target),
            card.OUT_HEAD: terms.final_round and takes,
            card.SURE_BANK: has_keeps,
            card.SPOIL: has_keeps and takes,
            card.TAKE_NEAR: takes and has_target,
            card.PRESSED_TAKE: takes,
            card.TAKE_OUT: takes and terms.final_round,
            card.BONUS: has_keeps,
            card.PRESSED_BONUS: has_keeps and (has_opening or is_duel),
            card.TAKE: takes,
            card.TAKE_APART: takes,
            card.QUIET_BANK: takes,
            card.STILL_BEHIND: takes,
            card.LAST_TAKE: takes and (terms.final_round or not has_target),
        }.items():
            rows[row, 0] = is_used
        return rows

    def _nearest(self, amount: float) -> float:
        return float(self._amounts[np.argmin(abs(self._amounts - amount))])

    def run(self) -> Rows:
        """Return the tuned card."""
        share, tried = np.clip(self._top / _LONG, 0.15, 1), list[tuple[float, Rows]]()
        for sample, turns in enumerate(_TURNS):
            self._sample(int(turns * share), is_optimal=not sample)
            if sample and len(sentences(self._race, self._rows)) <= self._most_lines:
                tried.append((self._own_loss(), self._rows.copy()))
            if sample >= len(_TURNS) - 2:
                self._shorten()
            used = np.flatnonzero(self._rows[: card.MARKS, 0]).tolist()
            for done, row in enumerate(used):
                self._context.options.progress(
                    "Tuning the card", (sample + done / len(used)) / len(_TURNS)
                )
                self._tune(row)
            self._tune_marks()
        self._shorten()
        # A change can suit the turns of the card before it, and lead to worse ones of its own.
        self._sample(int(_TURNS[-2] * share), is_optimal=False)
        loss, rows = min(tried, key=lambda pair: pair[0], default=(np.inf, self._rows))
        if loss < _CLEARLY * self._own_loss():
            self._rows = rows
            self._sample(int(_TURNS[-2] * share), is_optimal=False)
            self._shorten()
        return self._rows

    def _own_loss(self) -> float:
        """Return what the card loses in the games just sampled, in least gains."""
        return self._lost(self._rows, self._turns) / self._least_gain

    def _sample(self, turns: int, is_optimal: bool) -> None:
        """Take about so many turns from games by the card, in each seat, or by best play."""
        race, seats = self._race, self._race.players
        mine = Player("card", OPTIMAL if is_optimal else Card(self._rows))
        matches = [
            RaceMatch(
                self._context,
                [mine if n == seat else Player(OPTIMAL, OPTIMAL) for n in range(seats)],
                race.position({}),
            )
            for seat in range(seats)
        ]
        if race.rounds:
            turns = int(turns * SOLVED_SHARE)
        length = len(trials.sampled_turns(matches[0], 0, range(20), 100)) / 20
        games, found = max(int(turns / length / seats), 5), []
        for seat, match in enumerate(matches):
            numbers = range(self._played, self._played + games)
            found.append(trials.sampled_turns(match, seat, numbers, int(5 * length * seats) + 10))
            self._played += games
        every = np.concatenate(found)
        self._seats = self._by_seat(matches[0])
        if race.rounds:
            solve = self._context.best_turns(race.position({})).at
            self._seats = trials.with_best_turns(self._seats, every, solve, len(every))
        # In order of their scores, turns find the table's rows in the processor's cache.
        self._take(every[np.lexsort(every[:, [SCORES + 1, SCORES]].T)], games * seats)

    def _by_seat(self, match: RaceMatch) -> list[Seats]:
        """Return the strategies with what judges them, for each seat if their dice differ."""
        seats = range(self._race.players if self._race.player else 1)
        return [match.seats(is_judged=True, seat=seat) for seat in seats]

    def _take(self, turns: Integers, games: int) -> None:
        """Make the turns of so many games those to tune on."""
        race, seats, self._turns = self._race, self._race.players, turns
        self._turns[:, NUMBER] = self._played * 10**6 + np.arange(len(self._turns))
        # Perfect play makes few kinds of offer, and the card has to serve against people too.
        odd, chooser = self._turns[::_ODD_OFFERS].copy(), np.random.default_rng(1)
        mean = gathered(race.table)[-1]
        odd[:, PASSED] = np.minimum(
            np.ceil(chooser.exponential(mean, len(odd))), odd[:, SCORES + max(seats - 1, 1)]
        ) * (seats > 1)
        odd[:, PASSED_STAGE] = chooser.choice(sorted(set(race.table.passes)), size=len(odd))
        self._offers = np.concatenate([self._turns, odd])
        self._least_gain = _LEAST_WORTH * games

    def _lost(self, rows: Rows, turns: Integers, is_offer_only: bool = False) -> float:
        return trials.lost(
            self._context, self._seats, rows, turns, 0 if is_offer_only else trials.MOST_ROLLS
        )

    def _touched_by(self, row: int) -> Integers:
        """Return the turns that a row could change."""
        turns = self._offers if row in _TAKE_ROWS else self._turns
        terms, (step, near) = self._terms, self._rows[card.MARKS, :2]
        scores = turns[:, SCORES : SCORES + self._race.players]
        score, mark = scores[:, 0], scores[:, min(self._race.players - 1, 1) :].max(axis=1)
        is_off_board = (score <= terms.zero) & (terms.opening > 0)
        rounds_left = terms.rounds - turns[:, ROUND]
        is_late = rounds_left <= near if terms.rounds else mark >= near
        wanted = {
            card.BEHIND: mark - score >= step,
            card.TAKE_APART: abs(mark - score) >= step,
            card.LATE: (mark - score >= step) & is_late,
            card.AHEAD: score - mark >= step,
            card.STREAK_BANK: turns[:, BUSTS] + 1 == terms.streak,
            card.TRAILING: mark >= score,
            card.PRESSED_TAKE: is_off_board | is_late & (mark > score),
            card.LAST_TAKE: (mark >= terms.target) | (rounds_left == 1),
            card.OPENING_BANK: is_off_board,
        }.get(row, np.ones(len(turns), bool))
        turns = turns[wanted & (turns[:, PASSED] > 0) if row in _TAKE_ROWS else wanted]
        for _ in in_parallel(
            lambda part: trials.lost(self._context, self._seats, self._rows, part, is_noted=True),
            np.array_split(turns, 8),
        ):
            pass
        if row in _END_ROWS and terms.rounds:
            turns = turns[turns[:, ROUND] + 1 == terms.rounds]
        elif row in _END_ROWS:
            reach = 0 if row in (card.OUT_LEAD, card.OUT_HEAD) else self._ladder(row)[-1]
            turns = turns[turns[:, SCORES] + turns[:, MOST_POT] + reach >= terms.target]
        return np.asarray(turns)

    def _ladder(self, row: int) -> Floats:
        """Return the amounts that a row may hold."""
        if row in _FINE_ROWS:
            return np.asarray(self._fine[self._fine <= self._rows[card.MARKS, card.STEP]])
        if row in (card.OUT_LEAD, card.OUT_HEAD, card.TAKE_OUT, card.STILL_BEHIND):
            reach = self._amounts[self._amounts <= 6 * gathered(self._race.table)[-1]]
            return np.concatenate([[-NEVER], -reach[:0:-1], reach, [NEVER]])
        if row in _BONUS_ROWS or row in _END_ROWS:
            return self._amounts[self._amounts <= 2 * gathered(self._race.table)[-1]]
        below = self._amounts[self._amounts < self._top]
        if row in (
            card.BANK,
            card.OPENING_BANK,
            card.STREAK_BANK,
            card.SPOIL,
            card.QUIET_BANK,
            card.PRESSED_TAKE,
            card.TAKE,
            card.LAST_TAKE,
        ):
            return np.append(below, NEVER)
        return below

    def _tune(self, row: int) -> None:
        touched, ladder = self._touched_by(row), self._ladder(row)
        dice = (
            1 << self._context.rolls.counts[touched[:, PASSED_STAGE]]
            if row in _TAKE_ROWS
            else touched[:, DICE]
        )
        for left in range(
            1, self._race.dice + (row not in (*_BONUS_ROWS, card.SPOIL, card.SURE_BANK))
        ):
            turns = touched[dice >> left & 1 > 0]
            self._move(row, left, ladder, turns)
            # Some amounts only gain by moving together.
            if row in _BONUS_ROWS and left + 1 < self._race.dice:
                self._move(row, left, ladder, turns, (row, slice(left + 1, self._race.dice), 1))
            if row == card.BANK and self._rows[card.TRAILING, 0] and self._rows[row, left] < NEVER:
                self._move(
                    row, left, ladder[:-1], turns, (card.TRAILING, slice(left, left + 1), -1)
                )

    def _tune_marks(self) -> None:
        step, terms = self._rows[card.MARKS, card.STEP], self._terms
        near = terms.zero + np.arange(5, 2 * (self._top - terms.zero) / step) * np.ceil(step / 2)
        near = np.arange(1.0, terms.rounds + 1) if terms.rounds else near[near < terms.target]
        if self._race.players > 1 and len(near):
            self._move(card.MARKS, card.NEAR, near, self._turns)
        if self._rows[card.SPOIL, 0]:
            self._move(card.MARKS, card.SPARE, self._amounts[:12], self._turns)

    def _move(
        self,
        row: int,
        left: int,
        ladder: Floats,
        turns: Integers,
        along: tuple[int, slice, int] | None = None,
    ) -> None:
        """Glance along a whole ladder, then step from the best place found while that gains.

        Other amounts may move `along` with this one, or against it.
        """

        def card_at(place: int) -> Rows:
            rows = self._rows.copy()
            rows[row, left] = ladder[place]
            if along:
                other, lefts, sign = along
                shift = sign * (ladder[place] - self._rows[row, left])
                rows[other, lefts] = np.maximum(rows[other, lefts] + shift, 0)
            return rows

        def losses_at(places: list[int], turns: Integers) -> dict[int, float]:
            losses = in_parallel(
                lambda place: self._lost(card_at(place), turns, row in _TAKE_ROWS), places
            )
            return dict(zip(places, losses, strict=True))

        place, last = int(np.argmin(abs(ladder - self._rows[row, left]))), len(ladder) - 1
        few = np.ascontiguousarray(turns[:: min(len(turns) // _GLANCE + 1, 10)])
        glanced = losses_at(sorted({place, *range(0, last, _SPACING), last}), few)
        losses, tried = dict[int, float](), {place, min(glanced, key=glanced.__getitem__)}
        while True:
            tried |= {max(place - 1, 0), min(place + 1, last)}
            losses |= losses_at(sorted(tried - losses.keys()), turns)
            best = min(losses, key=losses.__getitem__)
            if losses[best] > losses[place] - self._least_gain / 20:  # less would be noise
                self._rows = card_at(place)
                return
            place = best

    def _shorten(self) -> None:
        """Drop the rows that gain least, until the card fits and each line earns its place."""
        while True:
            used = set(np.flatnonzero(self._rows[: card.MARKS, 0]).tolist())
            spare = sorted(used - {card.BANK} - {_NEEDS.get(row) for row in used})
            if not spare:
                return
            kept, *dropped = in_parallel(self._loss_without, [None, *spare])
            is_long = len(sentences(self._race, self._rows)) > self._most_lines
            if not is_long and min(dropped) - kept > self._least_gain:
                return
            self._rows[spare[int(np.argmin(dropped))], 0] = 0
            if is_long:
                self._tune(card.BANK)

    def _loss_without(self, row: int | None) -> float:
        rows = self._rows.copy()
        if row is not None:
            rows[row, 0] = 0
        return self._lost(rows, self._turns)
