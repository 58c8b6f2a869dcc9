"""A game so far, as the page shows it: the score sheet, the chart, the log and the review."""

import time
from contextlib import suppress
from itertools import pairwise

from oddsmith.model.errors import OddsmithError
from oddsmith.model.rules import Objective
from oddsmith.model.turn import BANKED, FLOODED, WON
from oddsmith.race.solve.optimum import POINTS
from oddsmith.table.recorded_game import RecordedGame, Worth
from oddsmith.table.review import Account, Mistake, Review
from oddsmith.web import figures, view
from oddsmith.web.boards.board import BAD, Board, Json, Moments

_LOGGED = 200  # steps
_ROWS = 200  # of the score sheet
_DRAWN = 400  # turns
_LISTED = 30  # mistakes of one player
_NEGLIGIBLE = 5e-5
_CHART_SECONDS = 0.2


def of_game(recorded: RecordedGame, board: Board) -> Json:
    """Return the score sheet, the latest steps in words, and a chart if there is advice."""
    moments = recorded.moments
    chart = None
    with suppress(OddsmithError):
        chart = _chart(recorded)
    log = []
    for step in range(max(len(moments) - _LOGGED, 1), len(moments)):
        if moments[step].actor is None:
            log.append(moments[step].told)
        elif event := board.event(moments[: step + 1]):
            dice = " ".join(die["name"] for die in event.dice)
            rolled = [f"{moments[step - 1].mover.name} rolled {dice}."]
            is_unsaid = event.is_roll and moments[step].ending
            log.append(" ".join([*(rolled if is_unsaid else []), *event.sentences]))
    return {
        "revision": recorded.record.revision,
        "sheet": board.sheet(moments) or _sheet(moments, board),
        "log": log,
        "chart": chart,
    }


def _sheet(moments: Moments, board: Board) -> list[Json]:
    """Return a row for each round of turns, and one for each correction of the scores."""
    rows: list[Json] = []
    rounds = 0
    for before, after in pairwise(moments):
        if after.ending:
            player = before.order[0]
            if not rows or not rows[-1]["label"].isdigit() or player in rows[-1]["cells"]:
                rounds += 1
                rows.append({"label": str(rounds), "cells": {}})
            score = board.scores(after)[player]
            rows[-1]["cells"][player] = _cell(after.ending, board.scores(before)[player], score)
        elif after.actor is None:
            earlier = board.scores(before)
            cells = {
                player: {"text": f"{score:,}", "note": "corrected"}
                for player, score in board.scores(after).items()
                if score != earlier.get(player, 0)
            }
            if cells:
                rows.append({"label": "", "cells": cells})
    return rows[-_ROWS:]


def _cell(ending: int, was: int, score: int) -> Json:
    if ending in (BANKED, WON):
        return {"text": f"{score:,}", "note": "won" if ending == WON else f"+{score - was:,}"}
    note = "flood" if ending == FLOODED else f"{score - was:,}" if score < was else "bust"
    return {"text": f"{score:,}", "note": note, "tone": BAD}


def _chart(recorded: RecordedGame) -> Json | None:
    """Return each player's value at the end of each turn, and now.

    Steps wait while this is worked out, so a slow chart stops early, and goes on when asked again.
    """
    moments = recorded.moments
    first = recorded.comparable_from
    objective = recorded.objective()
    turns = [n for n, moment in enumerate(moments) if moment.ending or moment.actor is None]
    drawn = sorted({first, *(n for n in turns if n > first), len(moments) - 1})[-_DRAWN:]
    if objective == POINTS:
        return None
    worths: list[Worth] = []
    deadline = time.monotonic() + _CHART_SECONDS
    for step in drawn:
        worths.append(recorded.worth_at(step) or {})
        if time.monotonic() > deadline:
            break
    is_partial = len(worths) < len(drawn)
    worths += [{}] * (len(drawn) - len(worths))
    return {
        "is_partial": is_partial,
        "objective": objective.words,
        "is_chance": objective.is_chance,
        "approximate": recorded.is_estimated(moments[drawn[max(len(drawn) - 2, 0)]]),
        "lines": {player: [worth.get(player) for worth in worths] for player in recorded.now.order},
    }


def review(recorded: RecordedGame, board: Board) -> Json:
    """Return for each player where their result came from, and their costliest mistakes."""
    found = Review(recorded)
    objective = recorded.objective()
    now = recorded.now
    players = []
    for player, (seat, account) in enumerate(zip(now.seats, found.players, strict=True)):
        own = [each for each in found.mistakes if recorded.moments[each.step].actor == player]
        own.sort(key=lambda mistake: -mistake.cost)
        players.append(
            {
                "player": player,
                **seat._asdict(),
                "rows": _account(objective, account, found.finished),
                "decisions": account.decisions,
                "mistakes": len(own),
                "costliest": [_mistake(recorded, board, each) for each in own[:_LISTED]],
            }
        )
    return {"objective": objective.words, "approximate": found.approximate, "players": players}


def _account(objective: Objective, account: Account, is_over: bool) -> list[tuple[str, str]]:
    decimals = 1 if objective.is_chance else 2

    def signed(change: float) -> str:
        size = f"{abs(change):.{decimals}%}" if objective.is_chance else f"{abs(change):,.2f}"
        sign = "" if not size.strip("0.%") else "+" if change > 0 else "\N{MINUS SIGN}"
        return figures.with_unit(objective, sign + size)

    errors = ("Own mistakes", signed(account.errors if objective.minimize else -account.errors))
    if objective == POINTS:  # of each turn, so nothing else adds up over a game
        return [errors]
    rows = [
        ("At the start", figures.value(objective, account.start, decimals)),
        ("Luck", signed(account.luck)),
        errors,
    ]
    others = ("Others' mistakes", account.others), ("Not recorded", account.untold)
    rows += [(name, signed(change)) for name, change in others if abs(change) >= _NEGLIGIBLE]
    result = figures.value(objective, account.result, decimals, is_open=not is_over)
    return [*rows, ("Result" if is_over else "Now", result)]


def _mistake(recorded: RecordedGame, board: Board, mistake: Mistake) -> Json:
    before = recorded.moments[: mistake.step]
    turn = view.of_turn(board.turn(before))
    options = {option["move"]: option for option in turn["options"]}
    return {
        "standing": board.standing(before[-1]),
        "dice": turn["dice"],
        "chosen": options[mistake.move],
        "better": options[mistake.better],
        "cost": figures.cost(recorded.objective(), mistake.cost),
    }
