"""What the last turns of two given strategies come to, in a final round."""

import numpy as np

from oddsmith.kernels.compiling import inlined
from oddsmith.model.errors import NoAnswer
from oddsmith.race.play.choices import BEST_REPLY, CARD, PLANNED, RANDOM, TurnContext
from oddsmith.race.play.policies import PolicyWorkspace, SeatedRace, ask, writer_for
from oddsmith.race.play.seating import Seating
from oddsmith.race.play.slots import MOVES, NEXT, POINTS
from oddsmith.race.play.writing import Policies
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.guesses import Guesser
from oddsmith.turn.plan import Floats, Integers

_SETTLED = 1e-13
_MOST_POLICIES = 100
_MOST_LEADS = 100_000  # changes of lead that are followed


def last_turns(
    seating: Seating, policies: Policies, most_behind: int, tied_to: int | None = None
) -> Floats:
    """Return on rolling in a last turn the share of the win, and the turns that follow this one.

    That goes by seat, by how far short the pot is of a legal bank, by one more than how far
    behind, by the stage, and by which of the two it is. A tie that would be split is instead
    `tied_to` a seat, if one is given, though it is played for as before.
    """
    context = seating.context
    terms = seating.context.terms
    if not terms.final_round:
        return np.zeros((0,) * 5)
    needs = len(context.last_turns[0].overtakes[0]) + 1
    leads, needs = (needs, needs) if terms.repeats else (1, min(needs, most_behind + 2))
    stages = [len(table.stages) for table in context.rules.tables]
    shorts, on_board = (referee.least_bank(terms, terms.zero + n) for n in range(2))
    tables = np.zeros((2, shorts + 1, leads - 1 + needs, max(stages), 2))
    # By seat and by how far it is behind, what a last turn with fresh dice comes to.
    chasers = [tables[seat, on_board, leads + 1 :, stages[seat] - 1] for seat in range(2)]
    for _ in range(_MOST_POLICIES):
        before = tables[..., 0].copy()
        _settle(seating, policies, leads, chasers, tables, tied_to)
        has_choice = terms.repeats and BEST_REPLY in seating.kinds and tied_to is None
        if not has_choice or np.abs(tables[..., 0] - before).max() <= 10 * _SETTLED:
            return np.ascontiguousarray(tables[:, :, leads - 1 :])
        # This is policy iteration: the reply plays best by what its last policy came to.
        seat = seating.kinds.index(BEST_REPLY)
        overtakes = _by_need(terms, tables[seat, :, :, : stages[seat], 0], leads)
        seating.reply_at_end = overtakes, _banks(terms, chasers[1 - seat])[:, 0].copy()
    raise NoAnswer("The best reply does not settle in this final round. Try optimal.")


def _settle(
    seating: Seating,
    policies: Policies,
    leads: int,
    chasers: list[Floats],
    tables: Floats,
    tied_to: int | None,
) -> None:
    """Fill both seats' tables. Where the round repeats, they need each other's `chasers`."""
    context = seating.context
    guesser = Guesser(chasers[1].T.copy(), rows=2)
    games, view = list(map(policies.game, range(2))), np.zeros(1, np.int64)  # no view is read
    for _ in range(_MOST_LEADS):
        before = tables.copy()
        for seat, game in enumerate(games):
            theirs = chasers[0] if seat else guesser.guess.T
            wins = np.array([float(stage.win) for stage in context.rules.tables[seat].stages])
            writer = writer_for(game.slots, 0, 1)
            banks = _banks(
                context.terms, theirs, 0.5 if tied_to is None else float(seat == tied_to)
            )
            context.run(_follow, game, writer, view, seat, leads, banks, wins, tables[seat])
        if not context.terms.repeats or np.allclose(tables, before, rtol=_SETTLED, atol=_SETTLED):
            return
        if guesser.is_stuck:
            guesser.guess = chasers[1].T.copy()
        else:
            guesser.learn(chasers[1].T.copy())


def _banks(terms: Terms, chasers: Floats, tie: float = 0.5) -> Floats:
    """Return what banking comes to, by one more than the lead."""
    ahead = 1 + chasers * (-1, 1) if terms.repeats else [[1, 0]]
    return np.ascontiguousarray(np.vstack([[0, 0], [tie * terms.split_ties, 0], ahead]))


def _by_need(terms: Terms, shares: Floats, leads: int) -> Floats:
    """Return one seat's shares of a final round that repeats, laid out as `LastTurn.overtakes`."""
    least = len(shares) - 1
    needs = np.arange(leads - 1)
    tables = [shares[0, leads - needs]]
    for forced_lead in reversed(range(least)):
        tables.append(shares[needs.clip(max=least), (leads + needs - 1 - forced_lead).clip(0)])
    if terms.split_ties:
        tables.append(shares[0, leads + needs - 1])
    return np.array(tables)


def _follow(
    game: SeatedRace,
    writer: PolicyWorkspace,
    view: Integers,
    seat: int,
    leads: int,
    banks: Floats,
    wins: Floats,
    worths: Floats,
) -> None:
    """Fill a table whose first rows are for so many leads. `banks` go by 1 more than the lead."""
    terms, _, seats, slots = game
    kind = seats.kinds[seat]
    no_table = seats.worths[0][:0]
    least = len(worths) - 1
    score = terms.zero if terms.opening else terms.target  # any score that has the same least bank
    for short in range(least + 1):
        pot = least - short
        first_row = max(leads - pot - 1, 0) if short else 0
        for row in range(first_row, worths.shape[1]):
            behind = row - leads
            change = 1.0
            standing = score, 0, score + pot + behind, True, False, 0
            # A card goes by its grids here only if the round repeats, and then they have one row.
            turn = TurnContext(seat, kind, *standing, no_table, 0, 0, (0, 0, 0))
            if 0 < short <= behind and kind != RANDOM:  # it would not bank sooner anyway
                for stage in range(len(wins)):
                    worths[short, row, stage, 0] = worths[0, row, stage, 0]
                    worths[short, row, stage, 1] = worths[0, row, stage, 1]
                continue
            # A simple strategy plays the same at any lead, and when no keep could overtake.
            is_same = row > first_row and not -1 < behind <= slots.most_points
            for stage in range(0 if is_same and kind > PLANNED and kind != CARD else len(wins)):
                ask(game, writer, turn, view, pot, stage)
            while change > 1e-17:
                change = 0.0
                for stage in range(len(wins)):
                    for column in range(2):
                        at = short, row, stage, column
                        total = _rolled(game, writer, leads, banks, worths, at, wins[stage])
                        if slots.has_loops or not (short or row):  # rolling on leads back here
                            change = max(change, abs(total - worths[at]) - total * 4e-16)
                        worths[at] = total


@inlined
def _rolled(
    game: SeatedRace,
    writer: PolicyWorkspace,
    leads: int,
    banks: Floats,
    worths: Floats,
    at: tuple[int, int, int, int],
    win: float,
) -> float:
    """Return one entry of the table, by the weights that the strategy has just given."""
    (short, row, stage, column), slots = at, game.slots
    total = win * (1 - column)
    stays = 0.0
    for slot in range(slots.firsts[stage] + MOVES, slots.firsts[stage + 1], 2):
        points, later = slots.table[slot, POINTS], slots.table[slot, NEXT]
        lead = points + leads - row
        total += writer.wanted[slot + 1] * banks[min(max(lead + 1, 0), len(banks) - 1), column]
        if points == 0 and later == stage:
            stays += writer.wanted[slot]
        else:
            rolled = worths[max(short - points, 0), max(row - points, 0), later, column]
            total += writer.wanted[slot] * rolled
    return float(total / (1 - stays))
