"""A race in which each player plays solo, and the best result wins. It corrects the estimate.

A result is the number of turns taken to reach the target or, with rounds, the final score. Since
results are independent, the chances of any number of players are easy to find, and so are those of
every two. That shows how far adding up the odds of two misleads, at these scores and by these dice.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.kernels import LANES
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import load, multiply_add, spread, store
from oddsmith.model.machine import require_memory
from oddsmith.model.rules import Options
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import solved_tables
from oddsmith.race.solve.crowd.turn_solver import TurnSolver
from oddsmith.turn.plan import Flags, Floats, Integers
from oddsmith.turn.until_bust import gathered

# Solo play knows nothing of a final round or piggyback. These two were fitted to games with them.
_FINAL_EDGE = 0.75  # `Solo.edge` with a final round, in which going out first does not settle it
_PART = 0.7  # `Solo.weight` with a final round or piggyback

_RARE = 1e-3  # larger pots are left out, and smaller chances are hardly corrected
_NEGLIGIBLE = 1e-5
_UNFINISHED = 0.02  # turns are followed until the chance of needing more is under this
_MOST_TURNS = 1000
# With rounds, gains are followed up to the mean gathered until a bust, times (rounds + _MEANS).
_MEANS = 8
_MARGIN = LANES + 1  # levels at each end of a row, so that lanes can be read past it

DICE, ROW, DELAY = range(3)  # the columns of `SoloScratch.players`
LATER, WINS = range(2)  # the parts of `SoloScratch.lanes`


class Solo(NamedTuple):
    """The tables of solo play. A row is a score or, with rounds, a number of turns left.

    Levels are results, from the best down: turns taken or, with rounds, points gained.
    """

    short: Floats  # by dice, row and level: the least chance of falling short of it
    firsts: Integers  # by dice and row: the last level that is out of reach
    odds: Floats  # against the first of two, by both their dice and then as `_odds` has it
    dice: Integers  # by seat
    edge: float  # of two with the same result, the chance of the one who plays first
    weight: float  # the share of the correction that applies


class SoloScratch(NamedTuple):
    """The corrections that are found, and working arrays by player in the order of play."""

    factors: Floats  # by player: their chance in solo play, over that from adding up its odds
    players: Integers
    lanes: Floats  # by part, player and level
    odds: Floats


def solo_of(solvers: Sequence[TurnSolver], label: str, options: Options) -> Solo:
    """Return the tables for these seats."""
    terms = solvers[0].terms
    distinct = list(dict.fromkeys(solvers))
    tables = [_cached(solver, label, options) for solver in distinct]
    levels = max(table.shape[1] for table in tables) + 2 * _MARGIN
    short = np.zeros((len(tables), len(tables[0]), levels))
    for padded, table in zip(short, tables, strict=True):
        first = levels - _MARGIN - table.shape[1] if terms.rounds else _MARGIN
        padded[:, :first] = 1
        padded[:, first : first + table.shape[1]] = table

    edge = 0.5 if terms.rounds else _FINAL_EDGE if terms.final_round else 1.0
    weight = _PART if terms.final_round or referee.has_piggyback(terms) else 1.0
    if not terms.rounds and any(table[terms.zero, -1] > _UNFINISHED for table in tables):
        weight = 0.0  # games that outlast the table would all count as ties for the first seat
    beating = _by_lead if terms.rounds else _by_scores
    wins = np.array([[beating(first, second, edge) for second in short] for first in short])
    wins = wins.clip(_NEGLIGIBLE**2, 1 - _NEGLIGIBLE**2)
    firsts = np.argmax(short < 1 - _NEGLIGIBLE, axis=-1) - 1
    dice = np.array([distinct.index(solver) for solver in solvers])
    return Solo(short, firsts, (1 - wins) / wins, dice, edge, weight)


def are_dead_ends(solo: Solo, scores: Integers) -> Flags:
    """Return for scores by game and seat whether solo play never reaches the target from them."""
    return np.asarray(solo.firsts[solo.dice, scores] >= _MOST_TURNS)


def solo_scratch(seats: int) -> SoloScratch:
    """Return the working arrays for so many players."""
    players, lanes = np.zeros((seats, 3), np.int64), np.zeros((2, seats, LANES))
    return SoloScratch(np.zeros(seats), players, lanes, np.zeros(seats))


def _cached(solver: TurnSolver, label: str, options: Options) -> Floats:
    solve = _in_rounds if solver.terms.rounds else _to_target
    meaning = solver.table, solver.terms.alone()
    tables = solved_tables("solo", meaning, label, lambda: {"short": solve(solver)}, options)
    return tables.look_up(lambda found: found["short"].copy())


def _to_target(solver: TurnSolver) -> Floats:
    """Return by score and number of turns the least chance of not yet having reached the target."""
    terms = solver.terms
    scores = np.arange(solver.terms.target)
    losses = [
        [referee.after_bust(terms, s, 0, flood)[0] for flood in (False, True)]
        for s in range(len(scores))
    ]
    one_more_turn = _turn_before(solver, scores, np.array(losses))
    reached = [np.zeros(len(scores))]
    while reached[-1].min() < 1 - _UNFINISHED and len(reached) <= _MOST_TURNS:
        reached.append(one_more_turn(reached[-1]))
    return 1 - np.transpose(reached[1:])


def _in_rounds(solver: TurnSolver) -> Floats:
    """Return by turns left and need, from the greatest down, the least chance of gaining less.

    The score is not known here, so the player is on the board, and a flood counts as a bust.
    """
    terms = solver.terms
    places = np.arange(int(gathered(solver.table)[-1] * (terms.rounds + _MEANS)) + 1)
    on_board = np.full_like(places, terms.zero + 1)
    one_more_turn = _turn_before(solver, on_board, np.column_stack([places, places]))
    reached = [np.zeros(len(places))]
    for _ in range(terms.rounds):
        reached.append(one_more_turn(reached[-1]))
    return 1 - np.array(reached)


def _turn_before(
    solver: TurnSolver, scores: Integers, losses: Integers
) -> Callable[[Floats], Floats]:
    """Return what takes the chances of reaching the end of a track, and adds a turn to do it in.

    Each place on the track has a score for the referee, and the places that a bust and a flood
    lead to.
    """
    terms = solver.terms
    end = len(scores)
    least = np.array([referee.least_bank(terms, score) for score in scores.tolist()])
    needs = end - np.arange(end)
    last_pots = np.minimum(np.maximum(needs, least), least + solver.reach(_RARE))
    if terms.exact_finish:
        last_pots = needs + 1
    firsts = np.append(0, np.cumsum(last_pots + 1))
    require_memory(8 * (solver.stages + 3) * int(firsts[-1]), "Use smaller or rounder amounts.")
    banked = np.arange(firsts[-1]) + np.repeat(np.arange(end) - firsts[:-1], last_pots + 1)
    endings = np.column_stack([losses, np.full(end, end)])

    def one_more_turn(later: Floats) -> Floats:
        chances = np.append(later, 1)
        banks, stakes = (chances.take(places, mode="clip") for places in (banked, endings))
        rolls = solver.play(scores, firsts, banks[:, None, None], stakes[..., None], 1)
        return np.asarray(rolls[firsts[:-1], -1, 0])

    return one_more_turn


def _by_scores(first: Floats, second: Floats, edge: float) -> Floats:
    """Return the first player's chance, by both their scores."""
    return np.asarray(-np.diff(first) @ (second[:, 1:] - edge * np.diff(second)).T)


def _by_lead(first: Floats, second: Floats, edge: float) -> Floats:
    """Return the first player's chance, by the turns that the two have left and by the lead."""
    mine, theirs = np.diff(first), np.diff(second)
    sums = range(2 * len(first) - 1)
    gaps = np.array([np.correlate(mine[(n + 1) // 2], theirs[n // 2], "full") for n in sums])
    return np.asarray(np.cumsum(gaps, axis=1) - (1 - edge) * gaps)


@helper
def find_factors(
    solo: Solo, terms: Terms, scratch: SoloScratch, scores: Integers, turn: int, mover: int
) -> None:
    """Fill in `factors`, once `mover` more turns have been played since that of the first score."""
    seats = len(scores)
    top = max(scores)
    for place in range(seats):
        own = scratch.players[place]
        score = scores[(mover + place) % seats]
        round_, seat = divmod(turn + mover + place, seats)
        own[DICE] = solo.dice[seat]
        own[ROW] = max(terms.rounds - round_, 0) if terms.rounds else min(score, terms.target - 1)
        own[DELAY] = top - score if terms.rounds else 0
        scratch.odds[place] = 0.0
        for earlier in range(place):
            against = _odds(solo, terms, scratch.players[earlier], own)
            scratch.odds[earlier] += against
            scratch.odds[place] += 1 / against
    _add_up_wins(solo, scratch)
    for place in range(seats):
        wins = 0.0
        for lane in range(LANES):
            wins += scratch.lanes[WINS, place, lane]
        ratio = (wins + _RARE) / (1 / (1 + scratch.odds[place]) + _RARE)
        scratch.factors[(mover + place) % seats] = 1 + solo.weight * (ratio - 1)


@inlined
def _odds(solo: Solo, terms: Terms, first: Integers, second: Integers) -> float:
    odds = solo.odds[first[DICE], second[DICE]]
    if not terms.rounds:
        return float(odds[first[ROW], second[ROW]])
    lead = second[DELAY] - first[DELAY]
    last = odds.shape[1] - 1
    return float(odds[first[ROW] + second[ROW], min(max(last // 2 + lead, 0), last)])


@inlined
def _add_up_wins(solo: Solo, scratch: SoloScratch) -> None:
    """Fill in each player's chance of the best result, as parts that lanes have added up."""
    players = scratch.players
    lanes = scratch.lanes
    seats = len(scratch.players)
    level = solo.short.shape[2]
    for place in range(seats):
        own = players[place]
        level = min(level, solo.firsts[own[DICE], own[ROW]] + own[DELAY])
        store(lanes, (WINS * seats + place) * LANES, spread(0.0))
    undecided = 1.0
    while undecided > _NEGLIGIBLE:
        undecided = 1.0
        later = spread(1.0)
        earlier = spread(1.0)
        for place in range(seats - 1, -1, -1):
            at = _address(solo, players[place], level)
            short = load(solo.short, at + 1)
            exactly = load(solo.short, at) - short
            store(lanes, (LATER * seats + place) * LANES, exactly * later)
            later = later * multiply_add(spread(solo.edge), exactly, short)
            undecided *= solo.short.flat[at + LANES]
        for place in range(seats):
            at = _address(solo, players[place], level)
            total = (WINS * seats + place) * LANES
            beats_later = load(lanes, (LATER * seats + place) * LANES)
            store(lanes, total, multiply_add(earlier, beats_later, load(lanes, total)))
            short = load(solo.short, at + 1)
            exactly = load(solo.short, at) - short
            earlier = earlier * multiply_add(spread(1 - solo.edge), exactly, short)
        level += LANES


@inlined
def _address(solo: Solo, player: Integers, level: int) -> int:
    _, rows, levels = solo.short.shape
    within = min(max(level - player[DELAY], 0), levels - _MARGIN)
    return int((player[DICE] * rows + player[ROW]) * levels + within)
