"""What some games teach: positions, with better figures for their chances than the network has.

A position's figure is what its own step was expected to bring, plus a fading share of the errors
that later steps showed up (TD-lambda). The luck of the dice is in neither.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.race.play.choices import SCORES
from oddsmith.race.play.lockstep import STAGE
from oddsmith.race.solve.crowd.final_round import are_last_turns
from oddsmith.race.solve.crowd.network import EVERYONE, Examples, Learned
from oddsmith.race.solve.crowd.planner import Positions
from oddsmith.race.solve.crowd.solo import are_dead_ends
from oddsmith.training.fitting import joined
from oddsmith.training.steps import Step, StepPlayer, errors_of, positions_of, with_each_option
from oddsmith.turn.plan import Flags, Floats, Integers

_FADE = 0.9  # of an error, with each step back
_RANDOM_STARTS = 4  # one game in so many starts at scores that its own play might never try


class Lessons(NamedTuple):
    """Rows for the network to learn, and how the games went."""

    examples: Examples
    gaps: Floats  # by solved turn: how far the network was off for the mover
    shares: Floats  # by game from the usual start: the learner's share of the win, less its luck


def lessons_of(player: StepPlayer, count: int, random: np.random.Generator) -> Lessons:
    """Play so many games, and return what they teach."""
    seats = player.seats
    games = player.new_games(count, random)
    starts = games[::_RANDOM_STARTS, SCORES : SCORES + seats]
    starts[:] = _random_scores(player.learned, len(starts), seats, random)
    steps, wins = player.play(games, random)

    examples = []
    gaps = [np.zeros(0)]  # short games may all end before the learner's first turn
    for step, errors in zip(steps, errors_of(steps, wins, _FADE), strict=True):
        is_wanted = _is_ever_estimated(player, positions_of(step.games, seats))
        if is_wanted.any():
            wanted = Step._make(each[is_wanted] for each in step)
            examples.append(_examples(player, wanted, errors[is_wanted]))
            if player.learner in (EVERYONE, wanted.seat):
                gaps.append(_gaps(player, wanted))
    shares = np.delete(player.shares(steps, wins), np.s_[::_RANDOM_STARTS])
    return Lessons(joined(examples), np.concatenate(gaps), shares)


def _random_scores(
    learned: Learned, count: int, seats: int, random: np.random.Generator
) -> Integers:
    """Return scores by game and seat, from which every player can still finish."""
    terms = learned.scales.terms
    highest = learned.scales.span * np.sqrt(random.random((count, 1)))
    scores = (highest * random.random((count, seats))).astype(np.int64)
    scores[scores < terms.zero + terms.opening] = terms.zero
    if terms.exact_finish and not terms.rounds:
        scores[are_dead_ends(learned.estimate.solo, scores)] = terms.zero
    return scores


def _is_ever_estimated(player: StepPlayer, positions: Positions) -> Flags:
    """Return by position whether play asks the network about it, so that it is worth learning.

    In self-play it does not from the second turn of a last round on, since those are exact.
    """
    terms = player.learned.scales.terms
    earlier = positions.scores.copy()
    earlier[:, -1] = terms.zero
    return ~are_last_turns(terms, earlier, positions.turn - 1) | (player.learner != EVERYONE)


def _examples(player: StepPlayer, step: Step, errors: Floats) -> Examples:
    """Return a row for each option of a step, given by game and seat what later steps add."""
    games, is_distinct = with_each_option(step.games, step.passed, step.stages)
    truths = np.roll((step.expected + errors[:, None])[is_distinct], -step.seat, axis=1)
    place = EVERYONE if player.learner == EVERYONE else (player.learner - step.seat) % player.seats
    positions = positions_of(games, player.seats)
    return player.learned.examples(positions, games[:, STAGE], place, truths)


def _gaps(player: StepPlayer, step: Step) -> Floats:
    """Return by game how far the network's chance for the mover is from their solved turn's."""
    believed = player.learned.on_turn(positions_of(step.games, player.seats), step.games[:, STAGE])
    return np.abs(step.stated[:, step.seat] - believed[:, 0])
