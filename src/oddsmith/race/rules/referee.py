"""The referee: who may keep, bank or piggyback, what a bust leaves, and who has won.

These are plain integer functions, so that advice calls them as they are and kernels compile them.
Amounts are all in points or all in the game's unit. Scores are in turn order, the mover's first.

The mover is the player whose turn it is. A player is on the board once they have banked the
`opening`, and out once they have reached the target. In a final round, the mark is the leader's
score. To piggyback is to start a turn with the pot and leftover dice of the last bank.
"""

from typing import Any, NamedTuple

from oddsmith.race.rules.settings import WHOLE_SCORE

Scores = Any  # a tuple, or in a kernel an array

_ANY = 1 << 60  # more than any amount
NO_TARGET = 1 << 56  # more than any score


class Terms(NamedTuple):
    """The rules that act between rolls."""

    target: int  # `NO_TARGET` with `rounds`
    rounds: int
    has_seats: bool  # whether it matters where the mover sits
    opening: int
    min_bank: int
    final_round: bool
    equal_turns: bool  # whether that round stops at the last seat
    repeats: bool  # whether it starts again whenever the lead changes
    piggyback_on_board: bool
    piggyback_off_board: bool
    split_ties: bool
    exact_finish: bool
    streak: int  # the busts in a row that cost `penalty`; without that rule, 1 and a penalty of 0
    penalty: int
    floor: int
    # In a repeating final round with piggyback, the lead from which on all leads count alike: see
    # `last_turn`. Otherwise it is 0.
    far_lead: int
    zero: int = 0  # the score that players start on

    def alone(self) -> "Terms":
        """Return the terms without the rules that need a second player."""
        return self._replace(
            has_seats=False,
            final_round=False,
            equal_turns=False,
            repeats=False,
            far_lead=0,
            piggyback_on_board=False,
            piggyback_off_board=False,
            split_ties=False,
        )

    def in_units(self, unit: int) -> "Terms":
        """Return the same terms counted in units, and with scores counted from the lowest."""
        zero = max(-self.floor, 0) // unit
        return self._replace(
            zero=zero,
            penalty=WHOLE_SCORE if self.penalty == WHOLE_SCORE else self.penalty // unit,
            floor=zero + self.floor // unit,
            target=zero - (-self.target // unit),
            far_lead=-(-self.far_lead // unit),
            opening=-(-self.opening // unit),
            min_bank=max(1, -(-self.min_bank // unit)),
        )


def on_board(terms: Terms, score: int) -> bool:
    """Return whether a player with this score has opened."""
    return score > terms.zero or terms.opening == 0


def most_pot(terms: Terms, score: int) -> int:
    """Return the greatest pot that a keep may make."""
    return terms.target - score if terms.exact_finish else _ANY


def least_bank(terms: Terms, score: int) -> int:
    """Return the least pot that a player with this score may bank, short of landing exactly."""
    return max(1, terms.min_bank, 0 if on_board(terms, score) else terms.opening)


def most_bank(terms: Terms, score: int) -> int:
    """Return the greatest pot that may be banked, short of landing exactly on the target.

    With an exact finish, at least `min_bank` must be left to bank later.
    """
    return most_pot(terms, score) - terms.min_bank


def may_bank(terms: Terms, score: int, pot: int, must_roll: bool) -> bool:
    """Return whether a pot may be banked. Only an exact landing overrules a stage's `must_roll`."""
    if pot == most_pot(terms, score):
        return True
    return not must_roll and least_bank(terms, score) <= pot <= most_bank(terms, score)


def has_piggyback(terms: Terms) -> bool:
    """Return whether anybody may ever piggyback."""
    return terms.piggyback_on_board or terms.piggyback_off_board


def may_piggyback(terms: Terms, score: int) -> bool:
    """Return whether a player with this score may ever take over the last banker's dice and pot."""
    return terms.piggyback_on_board if on_board(terms, score) else terms.piggyback_off_board


def most_passed(terms: Terms, score: int) -> int:
    """Return the most that a player may piggyback on, which is 0 if they may not."""
    return most_pot(terms, score) - 1 if may_piggyback(terms, score) else 0


def has_streak(terms: Terms) -> bool:
    """Return whether busts are counted."""
    return terms.streak > 1 or terms.penalty > 0


def states(terms: Terms) -> int:
    """Return in how many states one of two players can be, besides their score.

    A state is the busts in a row, plus `streak` for the second seat if the seats differ.
    """
    return terms.streak * (1 + terms.has_seats)


def after_flood(terms: Terms, score: int) -> int:
    """Return the score that a flood leaves, before it counts as a bust."""
    return min(score, terms.zero)


def after_bust(terms: Terms, score: int, busts: int, is_flood: bool) -> tuple[int, int]:
    """Return the score and the busts in a row that one more bust leaves."""
    if is_flood:
        score = after_flood(terms, score)
    if busts + 1 < terms.streak:
        return score, busts + 1
    return min(score, max(score - terms.penalty, terms.floor)), 0


def is_out(terms: Terms, score: int) -> bool:
    """Return whether this score wins or, with a final round, starts it."""
    return score >= terms.target


def pot_to_go_out(terms: Terms, score: int) -> int:
    """Return the least pot with which a player can bank to the target."""
    return min(max(terms.target - score, least_bank(terms, score)), most_pot(terms, score))


def pot_to_overtake(terms: Terms, score: int, mark: int) -> int:
    """Return the least pot with which a player in their last turn beats the leader's `mark`."""
    return max(mark + 1 - score, least_bank(terms, score))


def can_tie(terms: Terms, score: int, mark: int) -> bool:
    """Return whether a player in their last turn may bank level with `mark`, to share the win."""
    return terms.split_ties and mark - score >= least_bank(terms, score)


def last_table(terms: Terms, score: int, mark: int) -> int:
    """Return the index, which is negative, of a player's table in `LastTurn.overtakes`."""
    forced_lead = pot_to_overtake(terms, score, mark) - (mark + 1 - score)
    return can_tie(terms, score, mark) - 1 - terms.split_ties - terms.repeats * forced_lead


def last_place(terms: Terms, score: int, mark: int, pot: int) -> tuple[int, int]:
    """Return the table of `LastTurn.overtakes` for rolling with a pot, and the row in it."""
    # There is a table for each gap to the mark: first for a player on the board, and then for one
    # who is not.
    if terms.far_lead:
        first = 0 if on_board(terms, score) else terms.far_lead + 1
        table = first + min(mark - score, terms.far_lead)
        return table, max(terms.far_lead - (score + pot - mark), 0)
    need = pot_to_overtake(terms, score, mark) - pot
    if terms.repeats and need <= 0:
        return 0, score + pot - mark
    return last_table(terms, score, mark), max(need, 0)


def wins_at_once(terms: Terms, seat: int, players: int) -> bool:
    """Return whether nobody has a last turn after this seat banks to the target."""
    return not terms.final_round or (terms.equal_turns and seat == players - 1)


def is_over(terms: Terms, scores: Scores, turn: int) -> bool:
    """Return whether the game has ended, now that this turn is due: see `RacePosition.turn`.

    A final round ends on coming back to who started it or, with equal turns, to the first seat.
    One that repeats ends on coming back to the leader.
    """
    if terms.rounds:
        return turn >= terms.rounds * len(scores)
    if terms.repeats:
        return is_out(terms, scores[0]) and scores[0] == max(scores)
    if terms.equal_turns:
        return turn == 0 and is_out(terms, max(scores))
    return is_out(terms, scores[0] if terms.final_round else max(scores))


def sharers_with(terms: Terms, scores: Scores, seat: int) -> int:
    """Return how many players share a seat's win, or 0 if it lost.

    Unless ties are split, a tie goes to the earliest in `scores`, who reached that score first.
    """
    sharers = 0
    for other in range(len(scores)):
        is_equal = scores[other] == scores[seat]
        if scores[other] > scores[seat] or (is_equal and other < seat and not terms.split_ties):
            return 0
        sharers += is_equal
    return sharers if terms.split_ties else 1


def share_of_win(terms: Terms, scores: Scores, seat: int) -> float:
    """Return a seat's share of a finished game."""
    sharers = sharers_with(terms, scores, seat)
    return 1 / sharers if sharers else 0.0
