"""What some games teach: positions, with better figures for their chances than the network has.

A solved turn gives the mean of the chances after it, with no luck in it. So a position's figure is
its own solved turn, plus a fading share of the surprises that later turns held (TD-lambda).
"""

from typing import NamedTuple

import numpy as np

from oddsmith.race.play.choices import BUSTS, SCORES
from oddsmith.race.play.lockstep import NUMBER, PASSED, STAGE, Step
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.network import EVERYONE, Learned
from oddsmith.training.learning import ODD_STARTS
from oddsmith.turn.plan import Floats, Integers

_FADE = 0.9  # of a surprise, with each turn back
_ODD_OFFERS = 2  # a turn; good play passes on only a few kinds, and the others must be valued too


class Lessons(NamedTuple):
    """Rows for the network to learn, and how the games went."""

    inputs: Floats
    outputs: Floats
    turns: int
    surprise: float  # the sum, over solved turns, of how far the mover's chance was off
    solved: int
    wins: float  # the learner's, in the games from the usual start


class _Turn(NamedTuple):
    """One step of some games. Options are the offer made, fresh dice, and then odd offers."""

    games: Integers
    seat: int
    scores: Integers
    busts: Integers
    passed: Integers  # by game and option
    stages: Integers  # likewise
    truths: Floats | None  # by game, option and seat, if the turn was solved


def lessons_of(
    match: RaceMatch, terms: Terms, learned: Learned, learner: int, seed: int, games: range
) -> Lessons:
    """Play some games, and return what they teach."""
    notes, chooser = match.notes(len(games)), np.random.default_rng([seed, games.start])
    starts = np.tile(notes.seen, (len(games), 1))
    odd = starts[::ODD_STARTS, SCORES : SCORES + len(match.players)]
    odd[:] = terms.target * chooser.random(odd.shape) * np.sqrt(chooser.random((len(odd), 1)))
    odd[odd < terms.zero + terms.opening] = terms.zero
    turns = [
        _noted(step, terms, learned, learner, len(match.players), chooser)
        for step in match.steps(seed, games, notes, starts)
    ]
    truth, believed = notes.wins.copy(), notes.wins.copy()  # of each game's next position, by seat
    inputs, outputs, surprise, solved = [], [], 0.0, 0
    for turn in reversed([turn for turn in turns if len(turn.games)]):
        count, options = turn.passed.shape
        learners = np.full(
            count * options,
            learner if learner == EVERYONE else (learner - turn.seat) % len(match.players),
        )
        scores, busts = (np.repeat(each, options, axis=0) for each in (turn.scores, turn.busts))
        positions = learned.positions(scores, busts, turn.passed.ravel(), learners)
        beliefs = learned.corrected(positions)[np.arange(count * options), turn.stages.ravel()]
        beliefs = beliefs.reshape(count, options, -1)

        later, expected = (
            np.roll(each[turn.games], -turn.seat, axis=1) for each in (truth, believed)
        )
        faded = _FADE * (later - expected)
        if turn.truths is None:
            truths = (expected + faded)[:, None]
        else:
            is_last = turn.scores.max(axis=1) >= terms.target  # and so solved to the end
            truths = turn.truths + np.where(is_last[:, None], 0, faded)[:, None]
            surprise += np.abs(_chosen(turn.truths) - _chosen(beliefs))[:, 0].sum()
            solved += count
        truth[turn.games] = np.roll(_chosen(truths), turn.seat, axis=1)
        believed[turn.games] = np.roll(_chosen(beliefs), turn.seat, axis=1)

        is_new = np.ravel((turn.passed > 0) | (np.arange(options) == min(options - 1, 1)))
        rows = learned.lesson(positions, turn.stages.ravel(), truths.reshape(count * options, -1))
        inputs.append(rows[0][is_new].astype(np.float32))
        outputs.append(rows[1][is_new].astype(np.float32))
    wins = np.delete(notes.wins[:, learner], np.s_[::ODD_STARTS]).sum()
    return Lessons(
        np.concatenate(inputs),
        np.concatenate(outputs),
        int(notes.lengths.sum()),
        surprise,
        solved,
        wins,
    )


def _chosen(options: Floats) -> Floats:
    """Return the better of the offer made and fresh dice, where both are known."""
    offer, fresh = options[:, 0], options[:, min(options.shape[1] - 1, 1)]
    return np.where(offer[:, :1] > fresh[:, :1], offer, fresh)


def _noted(
    step: Step,
    terms: Terms,
    learned: Learned,
    learner: int,
    seats: int,
    chooser: np.random.Generator,
) -> _Turn:
    # Past the first turn of a final round, nothing is estimated.
    is_open = step.games[:, SCORES : SCORES + seats - 1].max(axis=1) < terms.target
    games, fresh = step.games[is_open], learned.fresh
    scores, busts = games[:, SCORES : SCORES + seats], games[:, BUSTS : BUSTS + seats]
    most = np.array([referee.most_passed(terms, score) for score in scores[:, 0].tolist()], int)
    passed, stages = games[:, [PASSED]], games[:, [STAGE]]
    solved = step.turns if learner in (EVERYONE, step.seat) else None
    if solved is None:
        passed = passed * (passed >= learned.take_at[stages])
    else:
        firsts, last_pots = (
            solved.firsts[:-1][is_open, None],
            np.diff(solved.firsts)[is_open, None] - 1,
        )
        odd = np.ceil(
            chooser.random((len(games), _ODD_OFFERS)) ** 3
            * np.minimum(scores[:, -1:], last_pots // 2 + passed)
        )
        passed = np.column_stack([passed, 0 * passed, odd.astype(int) * (busts[:, -1:] == 0)])
        stages = np.column_stack([stages, stages, chooser.integers(fresh, size=odd.shape)])
    passed = passed * (passed <= most[:, None])
    truths = None
    if solved is not None:
        truths = solved.rolls[
            firsts + np.minimum(passed, last_pots), np.where(passed, stages, fresh - 1)
        ]
    return _Turn(
        games[:, NUMBER], step.seat, scores, busts, passed, np.where(passed, stages, fresh), truths
    )
