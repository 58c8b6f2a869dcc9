"""What some games teach: positions, with better figures for their chances than the network has.

A solved turn gives the mean of the chances after it, with no luck in it. So a position's figure is
its own solved turn, plus a fading share of the surprises that later turns held (TD-lambda).
"""

from typing import NamedTuple

import numpy as np

from oddsmith.race.play.choices import BUSTS, ROUND, SCORES
from oddsmith.race.play.lockstep import NUMBER, PASSED, STAGE, TurnBatch
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.rules import referee
from oddsmith.race.solve.crowd.final_round import are_last_turns
from oddsmith.race.solve.crowd.network import EVERYONE, Learned
from oddsmith.race.solve.crowd.planner import Positions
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
    turn: int  # see `RacePosition.turn`
    scores: Integers
    busts: Integers
    passed: Integers  # by game and option
    stages: Integers  # likewise
    truths: Floats | None  # by game, option and seat, if the turn was solved


def lessons_of(
    match: RaceMatch, learned: Learned, learner: int, seed: int, games: range
) -> Lessons:
    """Play some games, and return what they teach."""
    terms, seats = learned.scales.terms, len(match.players)
    notes, chooser = match.notes(len(games)), np.random.default_rng([seed, games.start])
    starts = np.tile(notes.seen, (len(games), 1))
    odd = starts[::ODD_STARTS, SCORES : SCORES + seats]
    highest = learned.scales.span * np.sqrt(chooser.random((len(odd), 1)))
    odd[:] = highest * chooser.random(odd.shape)
    odd[odd < terms.zero + terms.opening] = terms.zero
    steps = match.steps(seed, games, notes, starts)
    turns = [_noted(step, learned, learner, seats, chooser) for step in steps]

    truth, believed = notes.wins.copy(), notes.wins.copy()  # of each game's next position, by seat
    inputs, outputs, surprise, solved = [], [], 0.0, 0
    for turn in reversed([turn for turn in turns if len(turn.games)]):
        (count, options), seat, taken = turn.passed.shape, turn.turn % seats, turn.stages.ravel()
        place = learner if learner == EVERYONE else (learner - seat) % seats
        scores, busts = (np.repeat(each, options, axis=0) for each in (turn.scores, turn.busts))
        positions = Positions(scores, busts, turn.passed.ravel(), turn.turn)
        estimated = learned.estimated(positions, np.full(len(taken), place))
        beliefs = learned.corrected(estimated)[np.arange(len(taken)), taken]
        beliefs = beliefs.reshape(count, options, -1)

        later, expected = (np.roll(each[turn.games], -seat, axis=1) for each in (truth, believed))
        faded = _FADE * (later - expected)
        if turn.truths is None:
            truths = (expected + faded)[:, None]
        else:
            faded[are_last_turns(terms, turn.scores, turn.turn)] = 0  # they are solved to the end
            truths = turn.truths + faded[:, None]
            surprise += np.abs(_chosen(turn.truths) - _chosen(beliefs))[:, 0].sum()
            solved += count
        truth[turn.games] = np.roll(_chosen(truths), seat, axis=1)
        believed[turn.games] = np.roll(_chosen(beliefs), seat, axis=1)

        is_new = np.ravel((turn.passed > 0) | (np.arange(options) == min(options - 1, 1)))
        described, right = learned.lesson(estimated, taken, truths.reshape(len(taken), -1))
        inputs.append(described[is_new].astype(np.float32))
        outputs.append(right[is_new].astype(np.float32))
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
    step: TurnBatch, learned: Learned, learner: int, seats: int, chooser: np.random.Generator
) -> _Turn:
    terms, fresh = learned.scales.terms, learned.fresh
    turn = int(step.games[0, ROUND]) * seats + step.seat
    # Past the first turn of a last round, nothing is estimated.
    earlier = step.games[:, SCORES : SCORES + seats].copy()
    earlier[:, -1] = terms.zero
    is_open = ~are_last_turns(terms, earlier, turn - 1)
    games = step.games[is_open]
    scores, busts = games[:, SCORES : SCORES + seats], games[:, BUSTS : BUSTS + seats]
    most = np.array([referee.most_passed(terms, score) for score in scores[:, 0].tolist()])[:, None]
    passed, stages, truths = games[:, [PASSED]], games[:, [STAGE]], None
    if step.turns is None or learner not in (EVERYONE, step.seat):
        passed *= (passed <= most) & (passed >= learned.take_at.take(stages, mode="clip"))
    else:
        firsts = step.turns.firsts[:-1][is_open, None]
        last_pots = np.diff(step.turns.firsts)[is_open, None] - 1
        largest = np.minimum(scores[:, -1:], last_pots // 2 + passed) * (busts[:, -1:] == 0)
        odd = np.ceil(chooser.random((len(games), _ODD_OFFERS)) ** 3 * largest).astype(int)
        passed = np.column_stack([passed, np.zeros_like(passed), odd])
        passed *= passed <= most
        stages = np.column_stack([stages, stages, chooser.integers(fresh or 1, size=odd.shape)])
        rows = firsts + np.minimum(passed, last_pots)
        truths = step.turns.rolls[rows, np.where(passed, stages, -1)]
    stages = np.where(passed, stages, fresh)
    return _Turn(games[:, NUMBER], turn, scores, busts, passed, stages, truths)
