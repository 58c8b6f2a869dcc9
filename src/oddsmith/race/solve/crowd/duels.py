"""The solutions for two, of every pair of a crowd's seats."""

from collections.abc import Sequence
from itertools import combinations, product
from math import sqrt
from typing import NamedTuple

import numpy as np

from oddsmith.model.advice import MEANINGLESS
from oddsmith.model.errors import NoAnswer
from oddsmith.model.machine import require_memory
from oddsmith.model.rules import Options
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.solve.rounds.grid import mean_gain
from oddsmith.race.solve.rounds.two_players import TwoPlayers
from oddsmith.race.solve.win import Win
from oddsmith.turn.plan import Floats, Integers

_LEVELS = 8  # of the lower score with rounds, each some times the one before
_MEANS = 10  # so many times the mean gathered until a bust is a safe lead, for one round


class Duels(NamedTuple):
    """Bounds on the mover's chance with fresh dice.

    They are by side, pair, the turn in a game of two, both busts and both scores. With rounds, a
    level of the lower score and the mover's lead take the place of the scores, and the results come
    after the last turn.
    """

    bounds: Floats
    pairs: Integers  # by two seats, in either order
    levels: Floats  # by the lower score, which may lie between two levels

    def require_answer(self, scores: Sequence[int], busts: Sequence[int], seat: int = 0) -> None:
        """Raise `NoAnswer` at scores from which no two of the players would ever finish."""
        seats = np.roll(range(len(scores)), -seat)
        gaps = []
        for a, b in combinations(range(len(scores)), 2):
            turn = int(seats[a] > seats[b]) % self.bounds.shape[2]
            bounds = self.bounds[:, self.pairs[seats[a], seats[b]], turn]
            gaps.append(np.ptp(bounds[:, busts[a], busts[b], scores[a], scores[b]]))
        if min(gaps) / 2 > MEANINGLESS:
            raise NoAnswer(
                "These rules have no answer here. Even between two players the best play never "
                "ends, as when nobody wants to bank, or it lasts too long to work out. Change a "
                "rule so that games end sooner."
            )


def duels_of(race: PlayableRace, options: Options) -> Duels:
    """Return a race's duels. Pairs of seats with the same dice share one."""
    seats = race.players
    options = options._replace(exact=False, engine=None)
    dice = [race.seated(seat).weights for seat in range(seats)]
    matches = list(dict.fromkeys(combinations(dice, 2)))
    pairs = np.zeros((seats, seats), np.int64)
    for one, other in combinations(range(seats), 2):
        pairs[one, other] = pairs[other, one] = matches.index((dice[one], dice[other]))
    races = []
    for first, second in matches:
        own = {} if first == second else {"2": {"weights": second}}
        races.append(race.changed(players=2, weights=first, player=own))
    if race.rounds:
        levels, leads = _levels_and_leads(race, len(races))
        bounds = [_by_rounds(duel, levels, leads, options) for duel in races]
        between = np.interp(np.arange(levels[-1] + 1), levels, np.arange(len(levels)))
        return Duels(np.stack(bounds, axis=1), pairs, between)

    early, late = slice(race.terms.streak), slice(-race.terms.streak, None)
    turns = [(early, late), (late, early)] if race.has_seats else [(early, late)]
    starts = (Win(duel, options).starts() for duel in races)
    bounds = [np.stack([each[:, mine, theirs] for mine, theirs in turns], 1) for each in starts]
    duels = Duels(np.stack(bounds, axis=1), pairs, np.zeros(1))
    duels.require_answer([race.terms.in_units(race.unit).zero] * seats, [0] * seats)
    return duels


def _levels_and_leads(race: PlayableRace, pairs: int) -> tuple[Integers, Integers]:
    """Return the lower scores and the leads at which rounds are looked up."""
    terms = race.terms.in_units(race.unit)
    mean = mean_gain(race.tables)
    levels = np.array([0, 1])
    if terms.opening or referee.has_streak(terms) or any(table.floods for table in race.tables):
        above = np.geomspace(1, 2 * mean * terms.rounds, _LEVELS).astype(int)
        levels = np.unique([0, terms.zero, *(terms.zero + above)])
    widest = int(mean * (_MEANS + (terms.rounds if race.player else 4 * sqrt(terms.rounds))))
    entries = pairs * 2 * terms.rounds * terms.streak**2 * len(levels) * 2 * widest
    require_memory(64 * entries, "Play fewer rounds, or use smaller or rounder amounts.")
    return levels, np.arange(-widest, widest + 1)


def _by_rounds(race: PlayableRace, levels: Integers, leads: Integers, options: Options) -> Floats:
    """Return the bounds of one pair, which are solved roughly and as if without piggyback."""
    terms = race.changed(piggyback="off").terms.in_units(race.unit)
    solved = TwoPlayers(race.name, terms, race.tables, 0, options, is_rough=True)
    ahead = np.column_stack([leads.clip(0), (-leads).clip(0)])
    scores = (levels[:, None, None] + ahead).reshape(-1, 2)
    counts = range(terms.streak)
    bounds = [
        solved.starts(turn, scores, np.tile(busts, (len(scores), 1)))
        for turn, *busts in product(range(2 * terms.rounds), counts, counts)
    ]
    shape = 2 * terms.rounds, terms.streak, terms.streak, len(levels), len(leads), 2
    results = np.broadcast_to((np.sign(leads[:, None]) + 1) / 2, (1, *shape[1:]))
    return np.moveaxis(np.concatenate([np.reshape(bounds, shape), results]), -1, 0)
