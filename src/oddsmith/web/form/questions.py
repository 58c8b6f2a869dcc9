"""The whole form, and the race that its answers give."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import Flaw, OddsmithError
from oddsmith.model.goal import EQUAL_TURNS, MOST_PLAYERS, MOST_ROUNDS, REPEAT, TIES
from oddsmith.race.race import Race
from oddsmith.race.rules.possible import why_no_meaning
from oddsmith.race.rules.rule_values import MOST_BUSTS
from oddsmith.race.rules.settings import RaceRules
from oddsmith.turn.dice.face_names import written
from oddsmith.web import catalogue
from oddsmith.web.form import combinations
from oddsmith.web.form import dice as dice_questions
from oddsmith.web.form.form import Form

Settings = dict[str, Any]

_LENGTHS = {"target": "To a target score", "rounds": "So many turns each"}
_FINISHES = {
    "false": "They win at once",
    "true": "Everyone else has one last turn",
    EQUAL_TURNS: "The round is finished",
    REPEAT: "Play on until nobody beats them",
    "exact": "They must land on it exactly",
}
_TIES = dict(zip(TIES, ("Whoever got there first wins", "The win is shared"), strict=True))
_KEEPS = {"any": "Any of the dice that score", "all": "All of the dice that score"}
_HOT_DICE = {
    "optional": "Bank, or roll them all",
    "forced": "You must roll again",
    "strict": "You must take all and roll",
}
_PIGGYBACKS = {
    "off": "Nobody",
    "anyone": "The next player",
    "on-board": "The next player, if on the board",
}
_ADD_ONS = {
    "off": "No",
    "set": "Yes, as four of a kind and so on",
    "points": "Yes, for so much a die",
}
_LAST_PAIRS = {"off": "Nothing special", "points": "They count, and the dice are hot"}
_STREAKS = {"off": "No penalty", "points": "They cost points", "score": "They cost the whole score"}
_LONGEST_TURN = 15  # times less than the highest target


def fill_in(answers: Mapping[str, str]) -> tuple[Form, Race | None]:
    """Return the form with these answers, and their race unless it shows a problem."""
    form = Form(answers)
    settings = _game(form)
    dice = dice_questions.ask(form)
    dice = replace(dice, wild=_wild(form, dice))
    settings |= {key: getattr(dice, key) for key in ("dice", "weights", "faces", "player", "wild")}
    settings["points"] = combinations.ask_points(form, dice)
    settings |= _turn(form, dice) | _busts(form, dice)
    if not form.is_sound:
        return form, None
    try:
        race = catalogue.race_from(settings)
    except OddsmithError as error:
        form.complain(error.flaw or Flaw("", str(error)))
        return form, None
    _require_within_reach(form, race)
    return form, race if form.is_sound else None


def _game(form: Form) -> Settings:
    form.section("The game")
    settings: Settings = {"name": form.text("name", "What you call these rules")}
    if form.choice("length", "You play", _LENGTHS) == "rounds":
        settings["rounds"] = form.number("rounds", "Turns each", (1, MOST_ROUNDS), usual="10")
        finish = form.answers.get("finish") if form.answers.get("finish") in _FINISHES else "false"
        if target := form.unasked("target"):
            settings["target"] = target
    else:
        settings["target"] = form.number("target", "The target", (1, typed.LARGEST))
        finish = form.choice("finish", "When someone reaches the target", _FINISHES)
        settings["finish"] = "exact" if finish == "exact" else "reach"
    settings["final_round"] = "false" if finish == "exact" else finish
    if "target" in settings and "rounds" not in settings and finish not in ("false", "exact"):
        settings["tie"] = form.choice("tie", "If the top scores are equal", _TIES)
    elif form.answers.get("tie") in TIES:
        settings["tie"] = form.answers["tie"]
    settings["opening"] = (
        form.number("opening", "To get on the board you need", if_empty="any") or 0
    )
    settings["min_bank"] = (
        form.number("min_bank", "The least you may ever bank", if_empty="any") or 0
    )
    settings["players"] = form.number(
        "players", "The usual number of players", (1, MOST_PLAYERS), usual="2"
    )
    return settings


def _wild(form: Form, dice: RaceRules) -> int | str:
    faces = [face for face in range(1, dice.sides + 1) if not why_no_meaning(dice, "wild", face)]
    if not faces:
        return "off"
    choices = {"off": "None"} | {str(face): written(dice.faces, [face]) for face in faces}
    wild = form.choice("wild", "The joker, which stands for any face", choices)
    return wild if wild == "off" else int(wild)


def _turn(form: Form, dice: RaceRules) -> Settings:
    form.section("During a turn")
    settings: Settings = {
        "keep": form.choice("keep", "From a roll you keep", _KEEPS),
        "hot_dice": form.choice("hot_dice", "When every die has scored", _HOT_DICE),
        "hot_dice_bonus": form.number("hot_dice_bonus", "That earns a bonus of", if_empty="none")
        or 0,
        "piggyback": form.choice(
            "piggyback", "Who may take over a banker's dice and pot", _PIGGYBACKS
        ),
    }
    extras = {
        "add_on": ("Later dice may be added to a triple", _ADD_ONS, "Each added die is worth", 1),
        "last_pair": ("When the last two dice match", _LAST_PAIRS, "That pair is worth", 0),
    }
    for key, (label, choices, worth, least) in extras.items():
        if not why_no_meaning(dice, key, 1):
            settings[key] = form.choice(key, label, choices)
            if settings[key] == "points":
                settings[key] = form.number(f"{key}_points", worth, (least, typed.LARGEST))
    settings["roll_after"] = combinations.ask_list(
        form, "roll_after", dice, "you must roll again", "Add dice that force another roll"
    )
    settings["instant_win"] = combinations.ask_list(
        form, "instant_win", dice, "you win at once", "Add a roll that wins the game"
    )
    return settings


def _busts(form: Form, dice: RaceRules) -> Settings:
    form.section("Busts", "A roll in which nothing scores is a bust, and loses the pot.")
    label = "A roll of all the dice with no score is worth"
    settings: Settings = {"nothing": form.number("nothing", label, if_empty="a bust") or 0}
    group = form.add("group", "neutral", "A roll of only these faces is no bust")
    settings["neutral"] = [
        face
        for face in dice.possible_faces
        if form.switch(f"neutral.{face}", written(dice.faces, [face]), group)
    ]
    settings["lose"] = combinations.ask_losses(form, dice)

    kind = form.choice("streak", "Several busts in a row", _STREAKS)
    if kind != "off":
        streak: Settings = {
            "busts": form.number("streak.busts", "How many in a row", (1, MOST_BUSTS), usual="3"),
            "penalty": "score",
        }
        if kind == "points":
            streak["penalty"] = form.number("streak.penalty", "They cost", (1, typed.LARGEST))
        limits = -typed.LARGEST, typed.LARGEST
        floor = form.number("streak.floor", "But nobody drops below", limits, if_empty="0")
        settings["streak"] = streak if floor is None else streak | {"floor": floor}
    return settings


def _require_within_reach(form: Form, race: Race) -> None:
    """Refuse amounts with which nobody would finish a game."""
    most = catalogue.highest_target(race)
    if race.target > most and not race.rounds:
        words = f"That would take hundreds of turns each. With these dice the most is {most:,}."
        form.complain(Flaw("target", words))
    for key in ("opening", "min_bank"):
        if getattr(race, key) > most // _LONGEST_TURN:
            form.complain(Flaw(key, "Hardly any turn would come to this much."))
    if -race.streak_in_force.floor > most:
        form.complain(Flaw("streak.floor", f"With these dice the lowest is {-most:,}."))
