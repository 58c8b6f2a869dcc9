"""Trying a card on turns of a race, with the same dice each time, to see what it loses.

Against perfect play, what a card loses is the sum of what its moves cost. One trial also tells what
it would lose with any other amount in any one column: a turn that banks is played on as if that
column said never, and each look-up on the way shows what banking there would have cost.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oddsmith.guide.explanation import CARD as CARD_NAME
from oddsmith.kernels.compiling import compiled, inlined, version_of
from oddsmith.kernels.randomness import first_count
from oddsmith.model import match
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import Player
from oddsmith.race import play
from oddsmith.race.play import choices
from oddsmith.race.play.card import GRIDS, OUT, TAKE, Card
from oddsmith.race.play.choices import (
    CARD,
    OPTIMAL,
    PLAN,
    ROUND,
    SCORES,
    SEAT,
    UNASKED,
    VIEW,
    Seats,
    TurnContext,
)
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.games import LOG_WIDTH
from oddsmith.race.play.lockstep import planned, table_of
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.play.rolls import END_KEEP, POINTS, STAGE, RollTable, throw
from oddsmith.race.play.tables import with_table
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

# A sampled turn is a view, and then these. An offer is an amount, and then a stage.
NUMBER, OFFER, _, ODD_OFFER, _, KIND = range(VIEW, VIEW + 6)
_ODD_WEIGHT = 0.04  # good players make few kinds of offer, and a card must serve against people too
_BATCH = 50  # games
_MOST_TURNS, _ROWS = 2000, 200  # in a game; a log that needs more rows is made again
_MOST_ROLLS = 300  # in a turn
_SOLVED_TOGETHER, _TRIED_TOGETHER = 256, 4096  # turns
_USUAL_OUTCOMES = 400  # in a turn's table
_TRIES = 6  # of a turn that had to be solved


@cache
def _version() -> str:
    return play.version() + version_of([Path(__file__)])


def ease(race: PlayableRace) -> float:
    """Return what share of the usual turns can be solved in the usual time."""
    return min(_USUAL_OUTCOMES / max(len(table.edges.chances) for table in race.tables), 1)


class SeatTurns(NamedTuple):
    """Some turns of one seat, with strategies that hold the best play of them."""

    seat: int
    turns: Integers
    seats: Seats


class TrialFindings(NamedTuple):
    """What a trial finds out about other amounts."""

    ladder: Integers  # the amounts, from `ALWAYS` to `NEVER`
    rises: Floats  # by kind of turn, grid, column and amount: what it loses over the one before
    places: Integers  # by grid and column: the first amount above all that the turn has looked up
    losses: Floats  # likewise: what the turn would have lost by banking the largest of those


class TurnSampler:
    """Samples turns from a card's games: against the best play, if that is quick to play."""

    def __init__(self, context: MatchContext) -> None:
        self._context = context
        self._race = context.rules
        self._played = 0
        self.solves_turns = context.plans_turns or bool(self._race.rounds)
        self.tries = _TRIES if self.solves_turns else 1

    def _match(self, card: Card, seat: int) -> RaceMatch:
        own = Player(CARD_NAME, card)
        other = own if self.solves_turns else Player(match.OPTIMAL, match.OPTIMAL)
        players = [own if n == seat else other for n in range(self._race.players)]
        return RaceMatch(self._context, players, self._race.position({}))

    def sample(self, card: Card, count: int) -> tuple[Integers, int]:
        """Return how about so many turns start, and of how many players' games they are."""
        seats = self._race.players
        found = list[Integers]()
        games = 0
        matches = [self._match(card, seat) for seat in range(seats)]
        matches[0].prepare(1)
        while (got := sum(map(len, found))) < count:
            size = min(ceil((count - got) * games / got / seats), _BATCH) if got else 5
            found += in_parallel(partial(self._starts, matches, size), range(seats))
            games = games + size * seats
            self._played = self._played + size * seats
        turns = np.concatenate(found)
        found.clear()
        turns[:, NUMBER] = self._played * 10**6 + np.arange(len(turns))
        if referee.has_piggyback(self._context.terms):
            chooser = np.random.default_rng(self._played)
            table = self._race.table
            amounts = np.ceil(chooser.exponential(gathered(table)[-1], len(turns)))
            turns[:, ODD_OFFER] = np.minimum(amounts, turns[:, SCORES + seats - 1])
            turns[:, ODD_OFFER + 1] = chooser.choice(sorted(set(table.passes)), len(turns))
        # In order of their scores, turns find the table's rows in the processor's cache.
        return turns[np.lexsort(turns[:, [SCORES + 1, SCORES]].T)], games

    def _starts(self, matches: list[RaceMatch], games: int, seat: int) -> Integers:
        first = self._played + seat * games
        room = np.empty((games * _ROWS, LOG_WIDTH), np.int64)
        notes = matches[seat].run(1, range(first, first + games), _MOST_TURNS, log=room)
        log = notes.log[: notes.state[1]]
        ends_turn = (log[:, -2] > 0) & (log[:, -1] & 1 > 0)  # a bank or a bust
        starts = log[np.append(True, ends_turn[:-1]) & (log[:, VIEW] == seat)]
        return np.pad(starts[:, :ODD_OFFER], ((0, 0), (0, KIND + 1 - ODD_OFFER)))

    def parts(self, card: Card, turns: Integers) -> Iterator[SeatTurns]:
        """Yield some turns in parts, solving each part as it is asked for."""
        seating = self._match(card, 0).seating
        context = self._context
        when = turns[:, ROUND] * MOST_PLAYERS + turns[:, SEAT]
        together = _TRIED_TOGETHER
        if self.solves_turns:
            together = max(int(_SOLVED_TOGETHER * ease(self._race)), 8)
        groups = [np.flatnonzero(when == each) for each in np.unique(when)]
        pieces = [p for g in groups for p in np.array_split(g, ceil(len(g) / together))]
        by_seat = {seat: seating.seats(True, seat) for seat in set(turns[:, SEAT].tolist())}
        planner = context.sources.planner(context.sources.best) if context.plans_turns else None
        if self._race.rounds and not planner:
            context.best_turns(self._race.position({}))  # before the threads all want it

        def judged(numbers: Integers) -> SeatTurns:
            views = turns[numbers]
            seat = views.item(0, SEAT)
            seats = by_seat[views.item(0, SEAT)]
            views[:, PLAN] = np.arange(len(views))
            if planner:
                solved = planned(planner, views, self._race.players)
                seats = with_table(seats, OPTIMAL, table_of(solved))
            elif self._race.rounds:
                seats = seating.tables_in_turn(seats, views, is_judged=True)
            return SeatTurns(seat, views, seats)

        return in_parallel(judged, pieces)

    def tried(
        self, card: Card, parts: Iterable[SeatTurns], ladder: Integers, kinds: int
    ) -> tuple[float, Floats]:
        """Return what a card loses in some turns, and `TrialFindings.rises` for so many `KIND`s."""
        contexts = [self._context.seated(seat) for seat in range(self._race.players)]
        cards = {context: context.card_tables.of([card]) for context in set(contexts)}
        shape = len(GRIDS), cards[contexts[0]].amounts.shape[-1]

        def try_part(part: SeatTurns) -> tuple[float, Integers, Floats]:
            context = contexts[part.seat]
            turns = part.turns.copy()
            own, turns[:, KIND] = np.unique(turns[:, KIND] * (kinds > 1), return_inverse=True)
            rises = np.zeros((len(own), *shape, len(ladder)))
            notes = TrialFindings(ladder, rises, np.zeros(shape, np.int64), np.zeros(shape))
            seats = part.seats._replace(cards=cards[context])
            arguments = context.terms, context.rolls, seats, turns, self.tries, notes
            kernel = compiled(try_card, arguments, _version(), context.options.progress)
            return kernel(*arguments), own, rises

        total = 0.0
        all_rises = np.zeros((kinds, *shape, len(ladder)))
        for lost, own, rises in in_parallel(try_part, parts):
            total += lost
            all_rises[own] += rises
        return total / self.tries, all_rises / self.tries


def try_card(
    terms: Terms, rolls: RollTable, seats: Seats, turns: Integers, tries: int, notes: TrialFindings
) -> float:
    """Return the sum of what the first card loses in some turns, each tried so many times."""
    lost = 0.0
    for view in turns:
        both = (
            choices.turn_of(terms, seats, 0, CARD, view),
            choices.turn_of(terms, seats, 0, OPTIMAL, view),
        )
        rises = notes.rises[view[KIND]]
        pot = 0
        stage = len(rolls.counts) - 1
        for offer in (ODD_OFFER, OFFER):
            passed, left = view[offer], view[offer + 1]
            if not 0 < passed <= referee.most_passed(terms, both[0].score):
                continue
            gain = choices.gain_of_taking(terms, rolls, seats, both[1], passed, left) * tries
            at = TAKE, rolls.counts[left] - 1, _place_above(notes.ladder, passed)
            rises[at] += gain if offer == OFFER else gain * _ODD_WEIGHT
            if offer == OFFER and choices.takes(terms, rolls, seats, both[0], view, passed, left):
                lost = lost + max(-gain, 0.0)
                pot = passed
                stage = left
            elif offer == OFFER:
                lost += max(gain, 0.0)
        for attempt in range(tries):
            start = pot, stage, first_count(2 + attempt, view[NUMBER])
            lost += _try_turn(terms, rolls, seats, both, start, notes, rises)
    return lost


@inlined
def _place_above(ladder: Integers, amount: int) -> int:
    place = 0
    while ladder[place] <= amount:
        place += 1
    return place


@inlined
def _try_turn(
    terms: Terms,
    rolls: RollTable,
    seats: Seats,
    both: tuple[TurnContext, TurnContext],
    start: tuple[int, int, int],
    notes: TrialFindings,
    rises: Floats,
) -> float:
    """Return what the card loses in a turn, and add to its `rises`."""
    (mine, best), (pot, stage, count) = both, start
    lost = 0.0
    lost_by_card = 0.0
    banked_at = (UNASKED, UNASKED)
    for _ in range(_MOST_ROLLS):
        roll = throw(rolls, stage, count)
        count = count + rolls.kinds.shape[1]
        if choices.first_keep(terms, rolls, mine, pot, roll) == rolls.spans[roll, END_KEEP]:
            break
        ideal = choices.best_move(terms, rolls, seats, best, pot, roll)
        lost += choices.worth_of_move(terms, rolls, seats, best, pot, ideal)
        asked = choices.look_up(terms, rolls, seats.cards, mine, pot, roll)
        move = asked.otherwise
        at = (asked.grid, asked.column)
        if asked.grid != UNASKED:
            by_bank = lost - choices.worth_of_move(terms, rolls, seats, best, pot, asked.if_reached)
            place = _place_above(notes.ladder, asked.amount)
            has_banked = banked_at[0] != UNASKED
            if place > notes.places[at] and (at == banked_at or not has_banked):
                _note(notes, rises, at, by_bank, place)
            if at != banked_at and choices.is_reached(seats.cards, mine, asked):
                if has_banked:
                    move = asked.if_reached
                else:
                    lost_by_card, banked_at = by_bank, at
        lost -= choices.worth_of_move(terms, rolls, seats, best, pot, move)
        pot = pot + rolls.keeps[move >> 1, POINTS]
        stage = rolls.keeps[move >> 1, STAGE]
        if move & 1:
            break
    if banked_at[0] == UNASKED:
        lost_by_card = lost
    for grid in range(OUT + 1):
        for column in range(notes.places.shape[1]):
            at = grid, column
            _note(notes, rises, at, lost if at == banked_at else lost_by_card, 0)
    return lost_by_card


@inlined
def _note(
    notes: TrialFindings, rises: Floats, at: tuple[int, int], lost: float, place: int
) -> None:
    """Note what a turn loses with the amounts of a column from the last place up to this one."""
    if notes.places[at]:
        rises[at[0], at[1], notes.places[at]] += lost - notes.losses[at]
    notes.places[at], notes.losses[at] = place, lost
