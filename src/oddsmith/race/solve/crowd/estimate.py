"""Each player's chance between turns, estimated from the solution for two. It needs no training.

With fresh dice, a player's odds of losing are the sum of their odds of losing to each other player
alone. A piggyback starts a chain, in which each player in turn may add to the pot and pass it on.
`docs/crowds.md` has the method and how good it is.
"""

from math import log
from typing import NamedTuple

import numpy as np

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.workshop import ROUGH, Workshop
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

# These were chosen on three-player Marbles to 3,000. Near values do about as well.
_LINKS = 4  # of a chain
_SMALL, _LARGE = 0.15, 1.3  # a taker's two gains, as shares of the mean gathered until a bust
_SPITE = 0.7  # how much a banker minds what the next player gets
_KEPT = 0.93  # of their chance of overtaking, what a player keeps by rolling on to stay ahead
# Summed odds are too kind to those behind, so modest log odds are stretched, more with more seats.
# These two were fitted to learned chances at four and six seats.
_SHARPER, _MODEST = 0.14, 1.5
_SURE = 1e-12  # the least chance that a duel is given


JUST_PASSED, PASSED, HELD = range(3)  # the rows of `Scratch.rounds`: see `_final_round`
DECLINED, LOST = range(2)  # what becomes of a link's offer


class Duels(NamedTuple):
    """What the estimate knows of a race."""

    odds: Floats  # by states and scores: against the player who moves first, and against the other
    going_far: Floats  # see `Workshop`
    success: Floats  # by amount and stage taken: the chance of banking, playing for points
    gains: Floats  # and what is then added to the pot
    leftovers: Floats  # by stage: the chance that a bank leaves it
    small: int
    large: int


class Scratch(NamedTuple):
    """Working arrays. Seats keep their places in them, whoever is to move."""

    scores: Integers
    pots: Integers  # by link
    links: Floats  # by link: the chances if its offer is declined, and if it is taken and lost
    onward: Floats  # after a small gain, and after a large one
    rounds: Floats  # see `_final_round`


class Estimator:
    """The chances between turns, for each stage that might be taken and then for fresh dice."""

    def __init__(self, workshop: Workshop, duel: Floats, seats: int) -> None:
        """`duel` has the first player's chance with two, by their states and scores."""
        self.workshop, duel = workshop, duel.clip(_SURE, 1 - _SURE)
        mean = gathered(workshop.table)[-1]
        against = np.log((1 - duel) / duel)
        against += _SHARPER * log(seats - 1) * _MODEST * np.tanh(against / _MODEST)
        self._duels = Duels(
            np.exp(np.stack([against, -against], axis=-1)),
            np.ascontiguousarray(workshop.going_far),
            *_taking(workshop),
            small=max(round(_SMALL * mean), 1),
            large=max(round(_LARGE * mean), 2),
        )

    def options(self, scores: Integers, busts: Integers, passed: Integers, seat: int = 0) -> Floats:
        """Return the chances by position, stage taken or fresh dice, and seat."""
        seats, workshop = scores.shape[1], self.workshop
        options = np.empty((len(scores), workshop.stages + 1, seats))
        scratch = Scratch(
            np.zeros(seats, np.int64),
            np.zeros(_LINKS, np.int64),
            np.zeros((_LINKS + 1, 2, seats)),
            np.zeros((2, seats)),
            np.zeros((3, seats)),
        )
        workshop.run(
            _estimate, workshop.terms, self._duels, scratch, scores, busts, passed, seat, options
        )
        return options

    def __call__(self, scores: Integers, busts: Integers, passed: Integers, seat: int) -> Floats:
        return chosen(self.options(scores, busts, passed, seat))


def chosen(options: Floats) -> Floats:
    """Return the chances by stage passed on, once the mover has chosen whether to take it."""
    taken, fresh = options[:, :-1], options[:, -1:]
    return np.where(taken[..., :1] > fresh[..., :1], taken, fresh)


def _taking(workshop: Workshop) -> tuple[Floats, Floats, Floats]:
    """Return what comes of piggybacking, for one who wants points and to pass on poor dice."""
    stages, reach = workshop.stages, workshop.reach(ROUGH) if workshop.has_piggyback else 1
    pots = np.arange(3 * reach)[:, None]
    risks = np.array([float(stage.risk) for stage in workshop.table.stages])
    banks = np.zeros((len(pots), stages, 3 + stages * workshop.has_piggyback))
    banks[..., 0], banks[..., 1], banks[..., 2] = pots * (1 - (1 - risks) * _SPITE), 1, pots
    banks[..., 3:] = np.eye(stages, banks.shape[2] - 3)[workshop.passes]
    on_board, columns = np.array([workshop.terms.zero + 1]), banks.shape[2]
    rolls = workshop.play(
        on_board, np.array([0, len(pots)]), banks, np.zeros((1, 3, columns)), columns
    )
    success = rolls[: 2 * reach, :, 1].clip(_SURE)
    gains = (rolls[: 2 * reach, :, 2] / success - pots[: 2 * reach]).clip(1)
    leftovers = np.append(rolls[0, -1, 3:], np.zeros(stages))[:stages] + _SURE
    return success, gains, leftovers / leftovers.sum()


def _estimate(
    terms: Terms,
    duels: Duels,
    scratch: Scratch,
    scores: Integers,
    busts: Integers,
    passed: Integers,
    first_seat: int,
    options: Floats,
) -> None:
    seats, stages = scores.shape[1], options.shape[1] - 1
    for at in range(len(scores)):
        now, pot, fresh = scores[at], passed[at], options[at, stages]
        is_offered = 0 < pot <= referee.most_passed(terms, now[0])
        is_out = referee.is_out(terms, now[seats - 1])
        won, lost = scratch.rounds[JUST_PASSED], scratch.rounds[HELD]
        if is_out and referee.wins_at_once(terms, (first_seat - 1) % seats, seats):
            for seat in range(seats):
                fresh[seat] = seat == seats - 1
            is_offered = False
        elif is_out:
            _final_round(terms, duels, now, seats - 1, first_seat, pot, scratch.rounds)
            _mix(
                _overtaking(terms, duels, now[0], now[seats - 1], 0, stages - 1) * _KEPT,
                won,
                lost,
                fresh,
            )
        else:
            _from_duels(terms, duels, now, busts[at], first_seat, 0, fresh)
        if is_offered and not is_out:
            lost = scratch.links[_LINKS, LOST]
            _from_duels(terms, duels, now, busts[at], first_seat, 1, lost)
            _chain(
                terms,
                duels,
                scratch,
                now,
                busts[at],
                first_seat,
                pot,
                duels.small,
                scratch.onward[0],
            )
            _chain(
                terms,
                duels,
                scratch,
                now,
                busts[at],
                first_seat,
                pot,
                duels.large,
                scratch.onward[1],
            )
        for stage in range(stages):
            taken = options[at, stage]
            if not is_offered:
                _mix(1.0, fresh, fresh, taken)
            elif is_out:
                _mix(
                    _overtaking(terms, duels, now[0], now[seats - 1], pot, stage) * _KEPT,
                    won,
                    lost,
                    taken,
                )
            else:
                gain = duels.gains[min(pot, len(duels.gains) - 1), stage]
                share = min(max((gain - duels.small) / (duels.large - duels.small), 0.0), 1.0)
                _mix(share, scratch.onward[1], scratch.onward[0], taken)
                _mix(_success(terms, duels, now[0], pot, stage), taken, lost, taken)


@inlined
def _mix(share: float, first: Floats, second: Floats, mixed: Floats) -> None:
    for seat in range(len(mixed)):
        mixed[seat] = share * first[seat] + (1 - share) * second[seat]


@inlined
def _from_duels(
    terms: Terms,
    duels: Duels,
    scores: Integers,
    busts: Integers,
    first_seat: int,
    mover: int,
    chances: Floats,
) -> None:
    """Fill in the chances with fresh dice. The first of `scores` is that of `first_seat`."""
    seats, total = len(scores), 0.0
    for seat in range(seats):
        chances[seat] = 1.0
    for one in range(seats):
        for other in range(one + 1, seats):
            first, second = (other, one) if one < mover <= other else (one, other)
            sits_later = (first_seat + first) % seats > (first_seat + second) % seats
            step = terms.streak * terms.equal_turns
            states = busts[first] + step * sits_later, busts[second] + step * (not sits_later)
            odds = duels.odds[states[0], states[1], scores[first], scores[second]]
            chances[first] += odds[0]
            chances[second] += odds[1]
    for seat in range(seats):
        chances[seat] = 1 / chances[seat]
        total += chances[seat]
    for seat in range(seats):
        chances[seat] *= 1 / total


@inlined
def _gathering(duels: Duels, need: int, stage: int) -> float:
    return float(duels.going_far[min(max(need, 0), len(duels.going_far) - 1), stage])


@inlined
def _success(terms: Terms, duels: Duels, score: int, pot: int, stage: int) -> float:
    opening = _gathering(duels, referee.least_bank(terms, score) - pot, stage)
    return float(min(duels.success[min(pot, len(duels.success) - 1), stage], opening))


@inlined
def _overtaking(terms: Terms, duels: Duels, score: int, mark: int, pot: int, stage: int) -> float:
    return _gathering(duels, referee.pot_to_overtake(terms, score, mark) - pot, stage)


@helper
def _chain(
    terms: Terms,
    duels: Duels,
    scratch: Scratch,
    start: Integers,
    busts: Integers,
    first_seat: int,
    pot: int,
    gain: int,
    chances: Floats,
) -> None:
    """Fill in the chances once the mover has taken a pot, added a gain, and banked."""
    scores, seats, link, banker = scratch.scores, len(start), 0, 0
    for seat in range(seats):
        scores[seat] = start[seat]
    while True:
        least = referee.least_bank(terms, scores[banker])
        pot = min(
            max(pot + gain, least + duels.small * (least > pot)),
            referee.most_pot(terms, scores[banker]),
        )
        scores[banker] += pot
        taker = (banker + 1) % seats
        if referee.is_out(terms, scores[banker]):
            _final_round(terms, duels, scores, banker, first_seat, pot, scratch.rounds)
            chance = _catching(terms, duels, scores[taker], scores[banker], pot) * _KEPT
            if referee.wins_at_once(terms, (first_seat + banker) % seats, seats):
                chance = 0.0
            _mix(chance, scratch.rounds[JUST_PASSED], scratch.rounds[HELD], chances)
            break
        if link + 1 == _LINKS or pot > referee.most_passed(terms, scores[taker]):
            _from_duels(terms, duels, scores, busts, first_seat, taker, chances)
            break
        _from_duels(terms, duels, scores, busts, first_seat, taker, scratch.links[link, DECLINED])
        _from_duels(
            terms, duels, scores, busts, first_seat, (taker + 1) % seats, scratch.links[link, LOST]
        )
        scratch.pots[link], mean = pot, 0.0
        for stage in range(len(duels.leftovers)):
            mean += duels.leftovers[stage] * duels.gains[min(pot, len(duels.gains) - 1), stage]
        link, banker, gain = link + 1, taker, int(mean + 0.5)

    for back in range(link - 1, -1, -1):
        taker, declined, lost = (
            (back + 1) % seats,
            scratch.links[back, DECLINED],
            scratch.links[back, LOST],
        )
        banks = takes = 0.0
        for stage in range(len(duels.leftovers)):
            success = _success(terms, duels, start[taker], scratch.pots[back], stage)
            if success * chances[taker] + (1 - success) * lost[taker] > declined[taker]:
                banks, takes = (
                    banks + duels.leftovers[stage] * success,
                    takes + duels.leftovers[stage],
                )
        for seat in range(seats):
            chances[seat] = (
                banks * chances[seat] + (takes - banks) * lost[seat] + (1 - takes) * declined[seat]
            )


@inlined
def _catching(terms: Terms, duels: Duels, score: int, mark: int, pot: int) -> float:
    """Return the chance of overtaking one who has just banked a pot, with the usual dice left."""
    stages = len(duels.leftovers)
    fresh = chance = _overtaking(terms, duels, score, mark, 0, stages - 1)
    for stage in range(stages * referee.may_piggyback(terms, score)):
        chance += duels.leftovers[stage] * max(
            _overtaking(terms, duels, score, mark, pot, stage) - fresh, 0.0
        )
    return chance


@helper
def _final_round(
    terms: Terms,
    duels: Duels,
    scores: Integers,
    leader: int,
    first_seat: int,
    pot: int,
    rounds: Floats,
) -> None:
    """Fill in roughly the chances after the next player's last turn, from the last player back.

    The rows are for when the player before has just taken the lead, when someone before them has,
    and when the leader still holds. Whoever leads has the leader's place until the end.
    """
    seats, full, mark = len(scores), len(duels.leftovers) - 1, scores[leader]
    first = (leader + 1) % seats
    raised = (
        max(mark, (scores[first] + pot) * referee.may_piggyback(terms, scores[first])) + duels.small
    )
    for row in range(3):
        for seat in range(seats):
            rounds[row, seat] = seat == leader
    waiting = (seats - 1) * terms.final_round
    if terms.equal_turns:
        waiting -= (first_seat + leader) % seats
    for later in range(waiting, 1, -1):
        player, before = (leader + later) % seats, (leader + later - 1) % seats
        kept, score = _KEPT if later < waiting else 1.0, scores[player]
        passed = kept * _catching(terms, duels, score, raised, raised - scores[before])
        higher = kept * _overtaking(terms, duels, score, raised, 0, full)
        plain = kept * _overtaking(terms, duels, score, mark, 0, full)
        rounds[JUST_PASSED, player], rounds[JUST_PASSED, leader] = rounds[JUST_PASSED, leader], 0.0
        for seat in range(seats):
            led, held = rounds[JUST_PASSED, seat], rounds[PASSED, seat]
            rounds[JUST_PASSED, seat] = passed * led + (1 - passed) * held
            rounds[PASSED, seat] = higher * led + (1 - higher) * held
            rounds[HELD, seat] = plain * led + (1 - plain) * rounds[HELD, seat]
    rounds[JUST_PASSED, first], rounds[JUST_PASSED, leader] = rounds[JUST_PASSED, leader], 0.0
