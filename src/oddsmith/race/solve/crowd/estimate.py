"""Each player's chance between turns, estimated from the solution for two. It needs no training.

With fresh dice, a player's odds of losing are the sum of their odds of losing to each other player
alone, which `solo` then corrects. A piggyback starts a chain, in which each player in turn may add
to the pot and pass it on, or roll on to go out. `docs/performance.md` says how good it is.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.chase import Chase
from oddsmith.race.solve.crowd.duels import Duels
from oddsmith.race.solve.crowd.planner import Positions
from oddsmith.race.solve.crowd.solo import Solo, SoloScratch, find_factors, solo_scratch
from oddsmith.race.solve.crowd.turn_solver import ROUGH, TurnSolver, chosen
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

# These were chosen on three-player Marbles to 3,000. Near values do about as well.
_LINKS = 4  # of a chain
_SMALL, _LARGE = 0.15, 1.3  # a taker's two gains, as shares of the mean gathered until a bust
_SPITE = 0.7  # how much a banker minds what the next player gets
# These two were fitted to exact final rounds of Pig, Greed, simple Farkle and Marbles.
# A player who has overtaken, with others still to play, risks a little more to build a lead.
_KEPT = 0.98  # the share of their chance of overtaking that is left after that risk
_LEAD = 0.4  # the lead, as a share of the mean gathered until a bust
# A lead counts for less in a crowd than between two: see `_blunting`. These were fitted to games of
# Greed, simple Farkle and Pig.
_WITH_PIGGYBACK, _WITH_FINAL_ROUND = 0.045, 0.08
_SURE = 1e-12  # the least chance that a duel is given

JUST_PASSED, PASSED, HELD = range(3)  # the rows of `Scratch.ends`: see `_final_round`
DECLINED, LOST = range(2)  # what becomes of a link's offer
FRESH = -1  # the last option


class Model(NamedTuple):
    """What the estimate knows of a race."""

    terms: Terms
    odds: Floats  # as `Duels.bounds` less its sides, and then against the mover and the other
    pairs: Integers
    levels: Floats
    solo: Solo
    going_far: Floats  # by seat, need and option: see `TurnSolver`
    success: Floats  # by amount and stage taken: the chance of banking, playing for points
    gains: Floats  # and what is then added to the pot
    leftovers: Floats  # by stage: the chance that a bank leaves it
    small: int
    large: int
    lead: int


class Standing(NamedTuple):
    """One position. Its players keep their places in every array, whoever is to move."""

    scores: Integers
    busts: Integers
    turn: int  # that of the first of them


class Scratch(NamedTuple):
    """Working arrays."""

    scores: Integers
    pots: Integers  # by link: what is banked
    links: Floats  # by link: the chances if its offer is declined, and if it is taken and lost
    onward: Floats  # after a small gain, and after a large one
    ends: Floats  # see `_final_round`
    solo: SoloScratch


class Estimator:
    """The chances between turns, for each stage that might be taken and then for fresh dice."""

    def __init__(self, solvers: Sequence[TurnSolver], duels: Duels, solo: Solo) -> None:
        self.solver = solver = solvers[0]
        self.solo = solo
        self._chase = Chase(solvers) if solver.terms.repeats else None
        chances = duels.bounds.mean(axis=0).clip(_SURE, 1 - _SURE)
        self.mean = float(np.mean([gathered(each.table)[-1] for each in solvers]))
        """The units gathered until a bust."""
        sharpness = 1 - _blunting(solver, self.mean) * log(len(solvers) - 1)
        against = ((1 - chances) / chances) ** sharpness
        needs = np.arange(max(len(each.going_far) for each in solvers))
        going_far = [each.going_far.take(needs, axis=0, mode="clip") for each in solvers]
        self._model = Model(
            solver.terms,
            np.ascontiguousarray(np.stack([against, 1 / against], axis=-1)),
            duels.pairs,
            duels.levels,
            solo,
            np.array([far[:, [*range(solver.offers), FRESH]] for far in going_far], order="C"),
            *_taking(solver),
            small=max(round(_SMALL * self.mean), 1),
            large=max(round(_LARGE * self.mean), 2),
            lead=max(round(_LEAD * self.mean), 1),
        )

    def options(self, positions: Positions) -> Floats:
        """Return the chances by position, option and player."""
        count, seats = positions.scores.shape
        options = np.empty((count, self.solver.offers + 1, seats))
        self.solver.run(_estimate, self._model, scratch_for(seats), positions, options)
        if self._chase:
            is_out = positions.scores.max(axis=1) >= self.solver.terms.target
            options[is_out, FRESH] = self._chase(positions.scores[is_out], positions.turn)
        return options

    def __call__(self, positions: Positions) -> Floats:
        return chosen(self.options(positions))


def scratch_for(seats: int) -> Scratch:
    """Return the working arrays for so many players."""
    return Scratch(
        scores=np.zeros(seats, np.int64),
        pots=np.zeros(_LINKS, np.int64),
        links=np.zeros((_LINKS + 1, 2, seats)),
        onward=np.zeros((2, seats)),
        ends=np.zeros((3, seats)),
        solo=solo_scratch(seats),
    )


def _blunting(solver: TurnSolver, mean: float) -> float:
    """Return the share to take off log odds, for each unit of the logarithm of the opponents.

    Anyone may overtake in a final round, and that matters more as one turn is more of the game.
    Where going out wins at once, it is piggyback that lets anyone catch up.
    """
    terms = solver.terms
    if terms.final_round:
        return _WITH_FINAL_ROUND * mean / (mean + terms.target)
    return _WITH_PIGGYBACK if solver.offers and not terms.rounds else 0.0


def _taking(solver: TurnSolver) -> tuple[Floats, Floats, Floats]:
    """Return what comes of piggybacking, for one who wants points and to pass on poor dice."""
    if not solver.offers:
        return np.zeros((1, 0)), np.zeros((1, 0)), np.zeros(0)
    stages = solver.stages
    reach = solver.reach(ROUGH)
    pots = np.arange(3 * reach)[:, None]
    columns = 3 + stages
    risks = np.array([float(stage.risk) for stage in solver.table.stages])
    banks = np.ones((len(pots), stages, columns))  # the second column is the chance of banking
    banks[..., 0] = pots * (1 - (1 - risks) * _SPITE)
    banks[..., 2] = pots
    banks[..., 3:] = np.eye(stages)[solver.passes]
    turn = np.array([solver.terms.zero + 1]), np.array([0, len(pots)])
    rolls = solver.play(*turn, banks, np.zeros((1, 3, columns)), columns)
    success = rolls[: 2 * reach, :, 1].clip(_SURE)
    gains = (rolls[: 2 * reach, :, 2] / success - pots[: 2 * reach]).clip(1)
    leftovers = rolls[0, -1, 3:] + _SURE
    return success, gains, leftovers / leftovers.sum()


def _estimate(model: Model, scratch: Scratch, positions: Positions, options: Floats) -> None:
    terms = model.terms
    won = scratch.ends[JUST_PASSED]
    held = scratch.ends[HELD]
    lost = scratch.links[_LINKS, LOST]
    for at in range(len(options)):
        now = Standing(positions.scores[at], positions.busts[at], positions.turn)
        pot = positions.passed[at]
        fresh = options[at, FRESH]
        mark = max(now.scores)
        is_offered = 0 < pot <= referee.most_passed(terms, now.scores[0])
        if referee.is_out(terms, mark):
            kept = _final_round(model, now, 0, pot, scratch.ends)
            for option in range(options.shape[1]):
                is_taken = is_offered and option < len(model.leftovers)
                start = (pot, option) if is_taken else (0, FRESH)
                chance = kept * _overtaking(model, now, 0, mark, *start)
                _mix(chance, won, held, options[at, option])
            continue
        find_factors(model.solo, terms, scratch.solo, now.scores, now.turn, 0)
        _from_duels(model, scratch, now, 0, fresh)
        if is_offered:
            _from_duels(model, scratch, now, 1, lost)
            _chain(model, scratch, now, pot, model.small, scratch.onward[0])
            _chain(model, scratch, now, pot, model.large, scratch.onward[1])
        for stage in range(len(model.leftovers)):
            taken = options[at, stage]
            if not is_offered:
                _mix(1.0, fresh, fresh, taken)
                continue
            gain = model.gains[min(pot, len(model.gains) - 1), stage]
            share = min(max((gain - model.small) / (model.large - model.small), 0.0), 1.0)
            _mix(share, scratch.onward[1], scratch.onward[0], taken)
            _mix(_success(model, now.scores[0], pot, stage), taken, lost, taken)
            out = _going_out(model, now, 0, pot, stage)
            if out + (1 - out) * lost[0] > taken[0]:
                for seat in range(len(taken)):
                    taken[seat] = (1 - out) * lost[seat]
                taken[0] += out


@inlined
def _mix(share: float, first: Floats, second: Floats, mixed: Floats) -> None:
    for seat in range(len(mixed)):
        mixed[seat] = share * first[seat] + (1 - share) * second[seat]


@inlined
def _seat(now: Standing, player: int) -> int:
    return (now.turn + player) % len(now.scores)


@inlined
def _from_duels(model: Model, scratch: Scratch, now: Standing, mover: int, chances: Floats) -> None:
    """Fill in the chances with fresh dice, once `mover` more turns have been played."""
    seats = len(now.scores)
    total = 0.0
    for seat in range(seats):
        chances[seat] = 1.0
    for one in range(seats):
        for other in range(one + 1, seats):
            first, second = (other, one) if one < mover % seats <= other else (one, other)
            odds = _odds(model, now, first, second, now.turn + mover + (first - mover) % seats)
            chances[first] += odds[0]
            chances[second] += odds[1]
    for seat in range(seats):
        chances[seat] = scratch.solo.factors[seat] / chances[seat]
        total += chances[seat]
    for seat in range(seats):
        chances[seat] *= 1 / total


@inlined
def _odds(model: Model, now: Standing, first: int, second: int, turn: int) -> tuple[float, float]:
    """Return the odds against each of two players, of whom the first is next to play, at `turn`."""
    pair = their_turn = 0
    if model.terms.has_seats:
        pair = model.pairs[_seat(now, first), _seat(now, second)]
        their_turn = int(_seat(now, first) > _seat(now, second))
    if model.terms.rounds:
        their_turn = min(their_turn + 2 * (turn // len(now.scores)), 2 * model.terms.rounds)
    odds = model.odds[pair, their_turn, now.busts[first], now.busts[second]]
    mine = now.scores[first]
    theirs = now.scores[second]
    last = odds.shape[1] - 1
    if not model.terms.rounds:
        found = odds[min(mine, last), min(theirs, last)]
        return found[0], found[1]
    level = model.levels[min(mine, theirs, len(model.levels) - 1)]
    below, lead = min(int(level), len(odds) - 2), min(max(last // 2 + mine - theirs, 0), last)
    lower, higher = odds[below, lead, 0], odds[below + 1, lead, 0]
    against = lower + (level - below) * (higher - lower)
    return against, 1 / against


@inlined
def _gathering(model: Model, seat: int, need: int, option: int) -> float:
    return float(model.going_far[seat, min(max(need, 0), model.going_far.shape[1] - 1), option])


@inlined
def _success(model: Model, score: int, pot: int, stage: int) -> float:
    opening = _gathering(model, 0, referee.least_bank(model.terms, score) - pot, stage)
    return float(min(model.success[min(pot, len(model.success) - 1), stage], opening))


@inlined
def _going_out(model: Model, now: Standing, player: int, pot: int, stage: int) -> float:
    """Return the chance of winning outright by taking a pot and rolling on to the target."""
    terms = model.terms
    seat = _seat(now, player)
    if terms.rounds or terms.exact_finish or not referee.wins_at_once(terms, seat, len(now.scores)):
        return 0.0
    need = referee.pot_to_go_out(terms, now.scores[player]) - pot
    return _gathering(model, seat, max(need, 1), stage)


@inlined
def _overtaking(
    model: Model, now: Standing, player: int, mark: int, pot: int, option: int
) -> float:
    need = referee.pot_to_overtake(model.terms, now.scores[player], mark) - pot
    return _gathering(model, _seat(now, player), need, option)


@inlined
def _catching(model: Model, now: Standing, player: int, mark: int, pot: int) -> float:
    """Return the chance of overtaking one who has just banked a pot, with the usual dice left."""
    fresh = chance = _overtaking(model, now, player, mark, 0, FRESH)
    if referee.may_piggyback(model.terms, now.scores[player]):
        for stage in range(len(model.leftovers)):
            taken = _overtaking(model, now, player, mark, pot, stage)
            chance += model.leftovers[stage] * max(taken - fresh, 0.0)
    return chance


@helper
def _chain(
    model: Model, scratch: Scratch, start: Standing, pot: int, gain: int, chances: Floats
) -> None:
    """Fill in the chances once the mover has taken a pot, added a gain, and banked."""
    terms = model.terms
    scores = scratch.scores
    seats = len(chances)
    link = 0
    now = Standing(scores, start.busts, start.turn)
    for seat in range(seats):
        scores[seat] = start.scores[seat]
    while True:
        banker = link % seats
        taker = (link + 1) % seats
        least = referee.least_bank(terms, scores[banker])
        pot = max(pot + gain, least + model.small if least > pot else least)
        pot = min(pot, referee.most_pot(terms, scores[banker]))
        scores[banker] += pot
        scratch.pots[link] = pot
        if referee.is_out(terms, scores[banker]):
            kept = _final_round(model, now, taker, pot, scratch.ends)
            chance = kept * _catching(model, now, taker, scores[banker], pot)
            _mix(chance, scratch.ends[JUST_PASSED], scratch.ends[HELD], chances)
            break
        if not link:  # factors are slow to find, so the later and rarer links reuse these
            find_factors(model.solo, terms, scratch.solo, scores, now.turn, 1)
        is_last_round = terms.rounds > 0 and now.turn + link + 1 >= (terms.rounds - 1) * seats
        if link + 1 == _LINKS or is_last_round or pot > referee.most_passed(terms, scores[taker]):
            _from_duels(model, scratch, now, link + 1, chances)
            break
        _from_duels(model, scratch, now, link + 1, scratch.links[link, DECLINED])
        _from_duels(model, scratch, now, link + 2, scratch.links[link, LOST])
        mean = 0.0
        for stage in range(len(model.leftovers)):
            mean += model.leftovers[stage] * model.gains[min(pot, len(model.gains) - 1), stage]
        gain = int(mean + 0.5)
        link += 1

    # From the last offer back, each taker declines, banks the usual gain, or rolls on to go out.
    for back in range(link - 1, -1, -1):
        taker = (back + 1) % seats
        declined, lost = scratch.links[back, DECLINED], scratch.links[back, LOST]
        banks = takes = wins = 0.0
        scores[taker] -= scratch.pots[back + 1]
        for stage in range(len(model.leftovers)):
            success = _success(model, start.scores[taker], scratch.pots[back], stage)
            usual = success * chances[taker] + (1 - success) * lost[taker]
            out = _going_out(model, now, taker, scratch.pots[back], stage)
            if out + (1 - out) * lost[taker] > max(usual, declined[taker]):
                wins += model.leftovers[stage] * out
                takes += model.leftovers[stage]
            elif usual > declined[taker]:
                banks += model.leftovers[stage] * success
                takes += model.leftovers[stage]
        for seat in range(seats):
            otherwise = (takes - banks - wins) * lost[seat] + (1 - takes) * declined[seat]
            chances[seat] = banks * chances[seat] + otherwise
        chances[taker] += wins


@helper
def _final_round(model: Model, now: Standing, first: int, pot: int, ends: Floats) -> float:
    """Fill in roughly the chances after the last turn of `first`, from the last player back.

    The rows are for when the player before has just taken the lead, when someone before them has,
    and when the leader still holds. Whoever leads has the leader's place until the end.
    It returns the share of their chance of overtaking that `first` keeps.
    """
    terms = model.terms
    seats = len(now.scores)
    waiting = 0
    leader = first
    for later in range(seats):
        player = (first + later) % seats
        if now.scores[player] > now.scores[leader]:
            leader = player
        if terms.final_round and not referee.is_out(terms, now.scores[leader]):
            waiting += 1
    if terms.equal_turns:
        waiting = min(waiting, -_seat(now, first) % seats)
    mark = now.scores[leader]
    raised = mark + model.lead
    if referee.may_piggyback(terms, now.scores[first]):
        raised = max(raised, now.scores[first] + pot + model.small)
    for row in range(3):
        for seat in range(seats):
            ends[row, seat] = seat == leader
    kept = 1.0
    for later in range(waiting - 1, 0, -1):
        player = (first + later) % seats
        before = (first + later - 1) % seats
        passed = kept * _catching(model, now, player, raised, raised - now.scores[before])
        higher = kept * _overtaking(model, now, player, raised, 0, FRESH)
        plain = kept * _overtaking(model, now, player, mark, 0, FRESH)
        ends[JUST_PASSED, player], ends[JUST_PASSED, leader] = ends[JUST_PASSED, leader], 0.0
        for seat in range(seats):
            led, held = ends[JUST_PASSED, seat], ends[PASSED, seat]
            ends[JUST_PASSED, seat] = passed * led + (1 - passed) * held
            ends[PASSED, seat] = higher * led + (1 - higher) * held
            ends[HELD, seat] = plain * led + (1 - plain) * ends[HELD, seat]
        kept = _KEPT
    ends[JUST_PASSED, first], ends[JUST_PASSED, leader] = ends[JUST_PASSED, leader], 0.0
    return kept if waiting else 0.0
