"""A game as the page shows it. The page only draws this, and sends back steps."""

from dataclasses import asdict

from oddsmith.model.errors import OddsmithError
from oddsmith.model.rules import Move, Number
from oddsmith.race.solve.optimum import POINTS
from oddsmith.table.recorded_game import RecordedGame
from oddsmith.table.stepper import Moment
from oddsmith.web import figures
from oddsmith.web.boards.board import Board, Event, Json, TurnView

_MOST_EVENTS = 600  # steps; seven machines' turns seldom take a third as many
_NEXT_OUT_SHOWN = 0.005


def players_of(moment: Moment, board: Board) -> list[Json]:
    """Return those who play, in turn order from whoever joined first."""
    first = moment.order.index(min(moment.order))
    scores = board.scores(moment)
    busts = board.busts(moment)
    shares = dict(zip(moment.order, moment.result or (), strict=False))
    return [
        {
            "player": player,
            **moment.seats[player]._asdict(),
            "score": scores[player],
            "busts": busts.get(player, 0),
            "has_won": len(shares) > 1 and shares[player] > 0,
        }
        for player in moment.order[first:] + moment.order[:first]
    ]


def summary(recorded: RecordedGame, board: Board) -> Json:
    """Return what a list of games shows of one."""
    now = recorded.now
    return {
        "id": recorded.path.stem,
        "title": recorded.record.title,
        "name": recorded.stepper.rules_at(now).name,
        "started": recorded.record.started,
        "dice": recorded.record.dice,
        "goal": board.goal(now),
        "players": players_of(now, board),
        "mover": now.order[0],
        "outcome": now.result and recorded.outcome(),
    }


def of_game(recorded: RecordedGame, board: Board) -> Json:
    """Return where a game stands, and what may be done."""
    now = recorded.now
    return summary(recorded, board) | {
        "revision": recorded.record.revision,
        "steps": len(recorded.moments) - 1,
        "target": board.target(now),
        "most_dice": board.most_dice(now),
        "can_undo": recorded.can_undo,
        "is_waiting": recorded.is_waiting,
        "notes": [] if now.result else board.notes(now),
        "turn": None if now.result else of_turn(board.turn(recorded.moments)),
        "events": _events(recorded, board),
        "corrections": asdict(board.corrections(now)),
    }


def of_turn(turn: TurnView) -> Json:
    """Return a turn with its options as plain objects."""
    options = {name: list(map(vars, getattr(turn, name))) for name in ("options", "refused")}
    return vars(turn) | options


def _events(recorded: RecordedGame, board: Board) -> list[Json]:
    """Return what a person's last step did, and all that has followed from it."""
    moments = recorded.moments
    events = []
    for step in range(len(moments) - 1, max(len(moments) - _MOST_EVENTS, 0), -1):
        before, after = moments[step - 1], moments[step]
        event = Event([after.told]) if after.actor is None else board.event(moments[: step + 1])
        if event:
            events.append(
                vars(event)
                | {
                    "step": step,
                    "player": after.actor,
                    "ends_turn": bool(after.ending),
                    "goal": board.goal(before if after.result else after),
                    "scores": board.scores(after),
                }
            )
        if after.actor is None or not recorded.is_automatic(before):
            break
    return events[::-1]


def advice(recorded: RecordedGame, moment: Moment) -> Json:
    """Return the players' prospects and the ranked moves at a moment, or why there are none."""
    try:
        return {"problem": "", **_advice(recorded, moment)}
    except OddsmithError as error:  # the scores are still kept
        return {"problem": str(error), "moves": [], "values": {}}


def _advice(recorded: RecordedGame, moment: Moment) -> Json:
    objective = recorded.objective(moment)
    is_rough = recorded.is_estimated(moment)
    moves = []
    for move, value, cost, next_out in (
        recorded.advice(moment) if recorded.stepper.moves(moment) else ()
    ):
        is_shown = (next_out or 0) >= _NEXT_OUT_SHOWN
        moves.append(
            {
                "move": move,
                "value": value,
                "worth": _ending(recorded, moment, move, value) or figures.value(objective, value),
                "cost": figures.cost(objective, cost) if cost else "",
                "next_out": figures.percent(next_out or 0) if is_shown else "",
            }
        )
    caveat = "Best move, by an estimate" if is_rough else ""
    if objective == POINTS:
        caveat = "Best for this turn's points only"
    elif len(moment.order) > 1 and not objective.is_chance:
        caveat = "Best for points"
    values = {} if moment.result or objective == POINTS else recorded.worth_of(moment)
    return {
        "objective": objective.words,
        "is_chance": objective.is_chance,
        "approximate": is_rough,
        "caveat": caveat,
        "moves": moves,
        "values": {
            player: figures.value(objective, value, int(objective.minimize))
            for player, value in values.items()
        },
    }


def _ending(recorded: RecordedGame, moment: Moment, move: Move, value: Number) -> str:
    """Return what a move does, if it decides the game."""
    is_sure = recorded.objective(moment).is_chance and round(value, 3) in (0, 1)
    if is_sure and recorded.stepper.after(moment, {"move": move}).result:
        return "wins" if round(value) else "loses"
    return ""
