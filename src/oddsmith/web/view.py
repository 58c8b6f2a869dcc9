"""A game as the page shows it. The page only draws this, and sends back steps."""

from itertools import pairwise, takewhile
from typing import Any

from oddsmith.arena.wording import amount, loss
from oddsmith.model.errors import OddsmithError
from oddsmith.model.text import dice_count
from oddsmith.race.race import Race
from oddsmith.race.rules import referee
from oddsmith.race.rules.banking import banks_left_out
from oddsmith.race.rules.moves import BANK, FRESH, PIGGYBACK, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.words import as_toml, penalty_words
from oddsmith.table.race_course import RaceCourse
from oddsmith.table.review import Review
from oddsmith.table.sitting import NotReady, Sitting

Json = dict[str, Any]

_LOGGED = 60  # steps
_DRAWN = 400  # turns


def of_rules(race: Race) -> Json:
    """Return a race's keys, its rules in words, and its file."""
    return {
        "settings": race.settings(),
        "sentences": race.sentences(),
        "toml": as_toml(race) + "\n",
    }


def of_game(sitting: Sitting, race: Race) -> Json:
    """Return where a game stands, with advice if there is any."""
    now, position = sitting.now, sitting.now.position
    course = sitting.course
    assert isinstance(course, RaceCourse)
    own = course.movers_race(now)
    moves = {move: _move(race, position, move) for move in sitting.course.moves(now)}
    view = {
        "revision": sitting.record.revision,
        "rules": race.settings(),
        "dice": sitting.record.dice,
        "players": [
            {"player": player, **now.seats[player]._asdict(), "score": score, "busts": busts}
            for player, score, busts in zip(now.order, position.score, position.busts, strict=True)
        ],
        "outcome": now.result and sitting.outcome(),
        "round": position.round + 1 if position.round < race.rounds else None,
        "pot": position.pot,
        "passed": position.passed,
        "offer": now.offer
        and {"banker": now.seats[now.offer.banker].name, "amount": now.offer.amount},
        "roll": position.roll,
        "hand": [{"die": die, "faces": own.hands.faces(die)} for die in position.hand],
        "is_rolling": position.rolling,
        "is_waiting": sitting.is_waiting,
        "are_alike": own.hands.are_alike,
        "asks_left": course.asks_left(now),
        "can_flood": own.table.floods,
        "streak": race.streak_in_force.busts,
        "notes": _notes(race, position),
        "moves": list(moves.values()),
        "not_offered": banks_left_out(race, position) if moves else [],
        "news": _news(sitting),
        "log": [moment.told for moment in sitting.moments[1:][-_LOGGED:]],
    }
    try:
        return view | {"advice": _advice(sitting, moves)}
    except NotReady:
        return view
    except OddsmithError as error:  # the scores are still kept
        return view | {"no_advice": str(error)}


def _news(sitting: Sitting) -> str:
    """Return the last step in words, with all that a machine has done since a person played."""
    latest = reversed(sitting.moments[1:][-_LOGGED:])
    by_machine = takewhile(lambda m: m.actor is not None and m.seats[m.actor].strategy, latest)
    count = len(list(by_machine)) + 1
    return " ".join(moment.told for moment in sitting.moments[1:][-count:])


def _move(race: Race, position: RacePosition, move: RaceMove) -> Json:
    pot = 0 if move == FRESH else position.pot + position.passed + move.points
    dice = dice_count(race.dice if move == FRESH else len(race.hand_after(position, move)))
    deeds = {
        BANK: f"Bank {pot:,}",
        FRESH: f"Start fresh with {dice}",
        PIGGYBACK: f"Piggyback on {pot:,} with {dice}",
    }
    deed = deeds.get(move.action, f"Roll {dice}, pot {pot:,}")  # type: ignore[call-overload]
    return {"move": move, "keep": move.keep, "which": move.dice, "deed": deed}


def _notes(race: Race, position: RacePosition) -> list[str]:
    terms, (score, *others), notes = race.terms, position.score, []
    mark = max(others, default=0)
    is_last_round = bool(others) and position.round == terms.rounds - 1
    if referee.is_out(terms, mark) or (is_last_round and mark >= score):
        notes.append(f"Last turn: bank more than {mark - score:,} to take the lead.")
    if not referee.on_board(terms, score):
        notes.append(f"Needs {referee.least_bank(terms, score):,} to get on the board.")
    if terms.penalty and position.busts[0] + 1 == terms.streak:
        notes.append(f"A bust now costs {penalty_words(race.streak_in_force)}.")
    return notes


def _advice(sitting: Sitting, moves: dict[RaceMove, Json]) -> Json:
    now, objective, first = sitting.now, sitting.objective(), sitting.comparable_from
    worths, moments = sitting.worths(), sitting.moments
    ranked, is_rough = [], sitting.is_estimated(now)
    for move, value, cost, next_out in sitting.advice(now) if moves else ():
        shown = loss(objective, cost, 1 if cost >= 0.001 else 2)
        ranked.append(
            moves[move]
            | {
                "value": value,
                "cost": cost,
                "next_out": next_out,
                "shown": amount(objective, value, 1),
                "shown_cost": cost and shown,
            }
        )
    turns = [
        n
        for n, (was, then) in enumerate(pairwise(moments), 1)
        if (was.order, was.gained, was.position.round)
        != (then.order, then.gained, then.position.round)
    ]
    drawn = sorted({first, *(n for n in turns if n > first), len(moments) - 1})[-_DRAWN:]
    return {
        "objective": objective.words,
        "is_chance": objective.is_chance,
        "approximate": is_rough,
        "moves": ranked,
        "values": {
            player: amount(objective, value, 0 if objective.is_chance else 1)
            for player, value in sitting.worth_of(now).items()
        },
        "chart": {player: [(worths[n] or {}).get(player) for n in drawn] for player in now.order},
    }


def of_review(review: Review) -> Json:
    """Return a review, with its figures in words too."""
    return review.as_json() | {
        "rows": review.rows(),
        "costs": list(map(review.cost_of, review.mistakes)),
    }
