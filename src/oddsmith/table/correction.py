"""Corrections of a race's players and scores, and their effect on a final round or a bank.

A correction is a `table` step, which lists the players in turn order with the mover first. Its
effects are worked out once, when it is made, and the record holds the outcome. A player is out once
they have reached the target, and the offer is the last bank, which the mover may piggyback on.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.race.race import Race
from oddsmith.race.rules import referee
from oddsmith.table.record import Seat, Step, read_seat, require_different
from oddsmith.table.stepper import Doubtful, Moment


class SeatRow(NamedTuple):
    """A player in a `table` step."""

    player: int | None  # None for one who joins
    score: int
    given: Mapping[str, Any]


def read_rows(moment: Moment, table: object) -> list[SeatRow]:
    """Return the players that a `table` step lists."""
    rows = []
    for entry in typed.listing("table", table, MOST_PLAYERS):
        given = typed.mapping("A player", entry)
        player = given.get("player")
        if player is not None:
            player = typed.number("player", player, 0, len(moment.seats) - 1)
        score = typed.number("A score", given.get("score", 0), -typed.LARGEST)
        rows.append(SeatRow(player, score, given))
    return rows


def seated(
    earlier: tuple[Seat, ...], rows: list[SeatRow]
) -> tuple[tuple[Seat, ...], tuple[int, ...]]:
    """Return everybody who has ever joined, and the numbers of those who now play."""
    seats = list(earlier)
    order = []
    for player, _, given in rows:
        if player is None:
            order.append(len(seats))
            seats.append(read_seat(given))
        else:
            order.append(player)
            name = given.get("name", seats[player].name)
            seats[player] = read_seat(seats[player]._asdict() | {"name": name})
    require_different([seats[player] for player in order])
    if len(set(order)) < len(order) or len(seats) > 8 * MOST_PLAYERS:
        raise BadInput(f"A player has one seat, and at most {8 * MOST_PLAYERS} can ever join.")
    return tuple(seats), tuple(order)


def completed(race: Race, moment: Moment, step: Step) -> Step:
    """Return a `table` step to record: its players in turn order, and the amount passed on."""
    rows = read_rows(moment, step["table"])
    if race.final_round is True:
        rows = _in_final_round(race, moment, rows, is_sure=step.get("sure") is True)
    passed = step.get("passed")
    if passed in (None, ""):
        passed = _corrected_bank(race, moment, rows)
    is_new_mover = bool(rows) and rows[0].player != moment.order[0]
    if passed is None and moment.offer and is_new_mover and is_offered(moment, rows):
        passed = moment.offer.amount
    return {"table": [row.given for row in rows], "passed": passed, "round": step.get("round")}


def race_of(race: Race, seating: tuple[int, ...]) -> Race:
    """Return a race for some players, by seat. Each keeps the dice that they joined with."""
    if not race.player:
        return race.changed(players=len(seating))
    # The dice of those who are absent fill the spare seats, since the scoring may need them.
    absent = [player for player in range(MOST_PLAYERS) if player not in seating]
    own = {
        str(seat): race.player[str(player + 1)]
        for seat, player in enumerate([*seating, *absent][:MOST_PLAYERS], 1)
        if str(player + 1) in race.player
    }
    return race.changed(players=len(seating), player=own or {"1": {"weights": race.weights}})


def in_turn(race: Race, moment: Moment, step: Step) -> tuple[list[SeatRow], int, int]:
    """Return a `table` step's players in turn order, and the mover's seat and round."""
    rows = read_rows(moment, step["table"])
    round_ = moment.position.round
    if race.rounds or race.terms.equal_turns:
        rows, seat, has_ended = _in_round(moment, rows)
        round_ = min(round_ + has_ended, race.rounds)
    else:
        rows = _with_newcomers_to_play(race, rows)
        seat = _seat_by_joining(rows) if race.player else 0
    if step.get("round") not in (None, ""):
        round_ = race.position({"round": step["round"]}).round
    return rows, seat, round_


def _in_round(moment: Moment, rows: list[SeatRow]) -> tuple[list[SeatRow], int, bool]:
    """Reorder the players so that nobody gains or loses a turn in this round.

    Return them, the mover's seat, and whether the round has ended because its last player left.
    """
    seating = moment.seating
    seat = moment.position.seat
    mover = rows[0].player if rows else None
    place = seating.index(mover) if mover in seating else seat
    has_ended = place < seat and all(row.player != moment.order[0] for row in rows)
    done = [row for row in rows if row.player in seating[:place]]
    return [row for row in rows if row not in done] + done, len(done), has_ended


def _with_newcomers_to_play(race: Race, rows: list[SeatRow]) -> list[SeatRow]:
    """Return the players reordered so that all who join in a final round still get a turn."""
    out = [referee.is_out(race.terms, row.score) for row in rows]
    done = out.index(True) if any(out[1:]) and not out[0] else len(rows)
    is_new = [row.player is None and not is_out for row, is_out in zip(rows, out, strict=True)]
    return [rows[n] for n in sorted(range(len(rows)), key=lambda n: n >= done and not is_new[n])]


def _seat_by_joining(rows: list[SeatRow]) -> int:
    """Return the mover's seat, if whoever joined first has the first."""
    known = [(row.player, place) for place, row in enumerate(rows) if row.player is not None]
    return -min(known)[1] % len(rows) if known else 0


def is_offered(moment: Moment, rows: list[SeatRow]) -> bool:
    """Return whether the offer applies to the new mover, who had it or follows the banker."""
    if not moment.offer:
        return False
    if rows[0].player == moment.order[0] and (moment.position.passed or moment.position.pot):
        return True
    return rows[-1].player == moment.offer.banker


def _corrected_bank(race: Race, moment: Moment, rows: list[SeatRow]) -> int | None:
    """Return the last bank adjusted by the change in the banker's score, or None to leave it."""
    offer = moment.offer
    before = _scores(moment)
    if not offer:
        return None
    score = next((row.score for row in rows if row.player == offer.banker), None)
    if score is None or score == before.get(offer.banker, score):
        return None
    amount = offer.amount + score - before[offer.banker]
    if amount >= 0:
        return amount - amount % race.scorer.unit
    # More was taken off than was banked, so the mistake was an earlier one.
    return None if offer.amount <= score - race.streak_in_force.lowest_score else 0


def _in_final_round(
    race: Race, moment: Moment, rows: list[SeatRow], is_sure: bool
) -> list[SeatRow]:
    """Return the players reordered so that each has exactly one turn in the final round.

    A final round ends at the first player who is out, so all who have finished sit from there on.
    """
    before = _scores(moment)
    were_out = [player for player in moment.order if referee.is_out(race.terms, before[player])]
    are_out = [row for row in rows if referee.is_out(race.terms, row.score)]
    still_out = [row for player in were_out for row in are_out if row.player == player]
    if not still_out:
        return rows  # any final round starts with this correction
    # A player who went out and then left still counts as having started the final round. One whose
    # score is corrected to below the target does not.
    demoted = [row.player for row in rows if row not in are_out]
    starter = next(player for player in were_out if player not in demoted)
    finished = list(moment.order[moment.order.index(starter) :])

    first = rows[0]
    is_chosen = first.player != moment.order[0] and any(r.player == moment.order[0] for r in rows)
    if is_chosen and first.player is not None and first.player in finished:
        name = moment.seats[first.player].name
        if first in are_out:
            raise BadInput(f"{name} has gone out, and has no more turns. Undo takes a turn back.")
        if not is_sure:
            raise Doubtful(f"{name} has no turn left in this final round.")
        finished.remove(first.player)

    done = [row for player in finished for row in rows if row.player == player]
    done += [row for row in are_out if row.player not in finished]
    to_play = [row for row in rows if row not in done]
    if moment.result and not is_chosen:  # joining a finished game does not reopen it
        done += [row for row in to_play if row.player is None]
        to_play = [row for row in to_play if row.player is not None]
    done.remove(still_out[0])
    return [*to_play, still_out[0], *done]


def _scores(moment: Moment) -> dict[int, int]:
    return dict(zip(moment.order, moment.position.score, strict=True))
