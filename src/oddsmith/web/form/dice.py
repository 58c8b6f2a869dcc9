"""The form's questions about the dice themselves."""

from typing import Any

from oddsmith.model.errors import BadInput, Flaw
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.race.rules.rule_values import MOST_DICE, MOST_SIDES
from oddsmith.race.rules.settings import RaceRules
from oddsmith.turn.dice import face_names
from oddsmith.turn.dice.face_names import Names
from oddsmith.turn.dice.hands import Weights
from oddsmith.web.form.form import Form

_FAIRNESS = {
    "fair": "Every face is as likely",
    "all": "Some faces are likelier",
    "each": "The dice differ from each other",
}
_USUAL = 6  # dice, and sides


def ask(form: Form) -> RaceRules:
    """Return rules that have only their dice."""
    form.section("The dice")
    count = form.number("dice", "How many dice", (1, MOST_DICE)) or _USUAL
    sides = form.number("sides", "How many different faces", (2, MOST_SIDES)) or _USUAL
    names = (
        _names(form, sides) if form.switch("has_names", "The faces have names or colours") else ()
    )
    labels = names or tuple(map(str, range(1, sides + 1)))
    weights = _weights(form, "weights", "The odds of a die", count, labels)

    seats = {str(seat): f"Player {seat}" for seat in range(1, MOST_PLAYERS + 1)}
    own = {}
    for seat in sorted(seats.keys() & form.entries("player")):
        label = f"Player {seat}'s own dice"
        own[seat] = {"weights": _weights(form, f"player.{seat}", label, count, labels)}
    form.adder("player", "Give a player dice of their own", seats)
    return RaceRules(name="", dice=count, weights=weights, faces=names, player=own)


def _names(form: Form, sides: int) -> Names:
    group = form.add("group", "faces", "Their names", is_wide=True)
    names: list[str] = []
    for face in range(1, sides + 1):
        name = form.text(f"faces.{face}", f"Face {face}", group)
        try:
            names = list(face_names.checked([*names, name]))
        except BadInput:
            words = "Give a short name of its own, in letters and with no comma."
            form.complain(Flaw(f"faces.{face}", words))
            names.append(f"face{face}")
    return tuple(names)


def _weights(form: Form, key: str, label: str, count: int, faces: Names) -> Any:
    how = form.choice(key, label, _FAIRNESS, can_remove=key != "weights")
    if how == "fair":
        return (1,) * len(faces)
    if how == "all":
        return _die(form, f"{key}.all", "How many sides of a die show", faces)
    dice = range(1, count + 1)
    return tuple(_die(form, f"{key}.{n}", f"How many sides of die {n} show", faces) for n in dice)


def _die(form: Form, key: str, label: str, faces: Names) -> Weights:
    group = form.add("group", key, label)
    weights = tuple(
        form.number(f"{key}.{face}", name, usual="1", if_empty="0", within=group) or 0
        for face, name in enumerate(faces, 1)
    )
    if any(weights):
        return weights
    form.complain(Flaw(key, "A die must show something."))
    return (1,) * len(faces)
