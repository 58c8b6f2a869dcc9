"""The form's questions about what a roll scores, loses or wins."""

import re
from dataclasses import replace

from oddsmith.race.rules import words
from oddsmith.race.rules.possible import why_never_rolled
from oddsmith.race.rules.rule_values import MOST_DICE
from oddsmith.race.rules.settings import RaceRules
from oddsmith.turn.dice import keys
from oddsmith.turn.dice.face_names import Names
from oddsmith.turn.dice.rules import Points
from oddsmith.web.boards.board import Json, die
from oddsmith.web.form.form import Form

# Games of five or six plain dice are always asked about these.
_USUAL = ("1", "5", "AAA", "AAAA", "AAAAA", "AAAAAA", "123456", "AABBCC", "AAAABB", "AAABBB")
_OTHERS = ("AABB", "AAABB", "1234", "2345", "3456", "12345", "23456", "AABBCCDD", "AAAABBBB")
_LOSSES = {"turn": "loses the turn", "score": "loses the whole score"}
_KEY = re.compile(f"[1-9]{{1,{MOST_DICE}}}|[A-Z]{{1,{MOST_DICE}}}")
_LOSE_KEY = re.compile(rf"([1-9])\1{{0,{MOST_DICE - 1}}}\+?")
_MOST_FACES = 9  # that a key can name
_LEFT_OUT = "These dice cannot roll this, so it is left out."


def _named(key: str, names: Names) -> str:
    """Return a combination in words, to start a sentence."""
    if key.isdigit() and len(key) > 1 and len(set(key)) == 1:
        said = words.alike(len(key), int(key[0]), names)
    elif len(key) > 3 and key in "123456789" and not names:
        said = f"a straight from {key[0]} to {key[-1]}"
    else:
        said = words.combination(key, names)
    return said[0].upper() + said[1:]


def _is_worth(key: str, names: Names) -> str:
    said = _named(key, names)
    is_several = key.isdigit() and len(key) > 1 and "straight" not in said
    return f"{said} {'are' if is_several or re.search('(pair|triple)s$', said) else 'is'} worth"


def _faces(dice: RaceRules) -> range:
    return range(1, min(dice.sides, _MOST_FACES) + 1)


def _entries(form: Form, table: str) -> list[str]:
    return [key for key in form.entries(table) if _KEY.fullmatch(key)]


def _offer_more(form: Form, table: str, label: str, dice: RaceRules, listed: list[str]) -> None:
    """Offer the common combinations that are not listed, and any other dice."""
    singles = map(str, _faces(dice))
    alike = ("A" * count for count in range(1, dice.dice + 1))
    taken = set(map(keys.identity, listed))
    choices = {
        key: _named(key, dice.faces)
        for key in (*singles, *alike, *_USUAL, *_OTHERS)
        if key not in taken and not why_never_rolled(dice, key)
    }
    faces = [die(face, dice.sides, dice.faces) for face in _faces(dice)]
    form.adder(table, label, choices, faces)


def ask_points(form: Form, dice: RaceRules) -> dict[str, Points]:
    """Return the `[points]` table."""
    form.section("What scores", "Leave a box empty if it counts for nothing in your game.")
    listed = _entries(form, "points")
    usual = _USUAL if dice.dice in (5, 6) and dice.sides == 6 and not dice.faces else ()
    taken = set(map(keys.identity, listed))
    listed += [key for key in usual if key not in taken and not why_never_rolled(dice, key)]
    listed.sort(key=lambda key: (len(set(key)) > 1, len(key), key))

    table = {}
    for key in listed:
        is_possible = not why_never_rolled(dice, key)
        more: Json = {"note": "" if is_possible else _LEFT_OUT, "can_remove": key not in usual}
        points: Points | None
        if key.isdigit():
            label = _is_worth(key, dice.faces)
            points = form.number(f"points.{key}", label, if_empty="nothing", **more)
        else:
            points = _pattern(form, key, dice, listed, more)
        if points is not None and is_possible:
            table[key] = points
    _offer_more(form, "points", "Add something that scores", dice, listed)
    return table


def _pattern(form: Form, key: str, dice: RaceRules, listed: list[str], more: Json) -> Points | None:
    """Ask what a pattern of letters is worth, as one amount or by its first face."""
    name = f"points.{key}"
    count = key.count(key[0])
    is_alike = count == len(key)
    by_face = f"{name}.by_face"
    points: Points | None
    if not form.answers.get(by_face):
        points = form.number(name, _is_worth(key, dice.faces), if_empty="nothing", **more)
        if is_alike or by_face in form.answers:
            form.switch(by_face, "It depends on the face", form.sections[-1]["fields"][-1])
        return points

    group = form.add("group", name, _named(key, dice.faces), **more)
    form.switch(by_face, "It depends on the face", group)
    amounts = []
    for face in range(1, dice.sides + 1):
        part = f"{name}.{face}"
        if is_alike and face <= _MOST_FACES and str(face) * count in listed:
            # Those very dice have a field of their own, which outranks this one.
            amounts.append(form.unasked(part))
            continue
        said = words.alike(count, face, dice.faces).capitalize()
        label = (
            f"{said} {'are' if count > 1 else 'is'} worth" if is_alike else f"With {said.lower()}"
        )
        usual = form.answers.get(name, "")
        amounts.append(form.number(part, label, usual=usual, if_empty="nothing", within=group) or 0)
    return tuple(amounts)


def ask_losses(form: Form, dice: RaceRules) -> dict[str, str]:
    """Return the `[lose]` table."""
    dice = replace(dice, wild="off")
    table = {}
    for key in filter(_LOSE_KEY.fullmatch, form.entries("lose")):
        is_possible = not why_never_rolled(dice, key)
        label = f"A roll with {words.losing_dice(key, dice.faces)}"
        note = "" if is_possible else _LEFT_OUT
        loss = form.choice(f"lose.{key}", label, _LOSSES, note=note, can_remove=True)
        if is_possible:
            table[key] = loss
    every = (
        str(face) * count + more
        for face in _faces(dice)
        for count in range(1, dice.dice + 1)
        for more in ("", "+")
        if not more or count < dice.dice
    )
    choices = {key: words.losing_dice(key, dice.faces).capitalize() for key in every}
    form.adder("lose", "Add a roll that always loses", choices)
    return table


def ask_list(form: Form, table: str, dice: RaceRules, ending: str, label: str) -> list[str]:
    """Return a list of combinations. Each is shown as a sentence with this `ending`."""
    listed = _entries(form, table)
    possible = []
    for key in listed:
        note = _LEFT_OUT if why_never_rolled(dice, key) else ""
        form.add(
            "entry",
            f"{table}.{key}",
            f"{_named(key, dice.faces)}: {ending}",
            note=note,
            can_remove=True,
        )
        if not note:
            possible.append(key)
    _offer_more(form, table, label, dice, listed)
    return possible
