"""Whether a combination can ever be rolled or kept, and whether a game can be played at all."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

from oddsmith.model.errors import BadInput, NoAnswer
from oddsmith.model.text import dice_count
from oddsmith.race.rules.settings import RaceRules
from oddsmith.turn.dice import keys
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.table import TurnTable

_LEAST_ALIKE = {"add_on": (4, "adding to a set of three"), "last_pair": (2, "a pair")}
_LEASTS = "an opening or a min_bank"


def _rolls_holding(rules: RaceRules, key: str) -> Iterator[Dice]:
    """Yield the rolls, of any hand, that hold the dice of a `[points]` key and would score them."""
    worth = rules.points.get(key, 1)
    seats = rules.every_seat
    for first, dice in keys.ways_to_show(key, rules.possible_faces, rules.wild):
        if worth if isinstance(worth, int) else worth[first - 1]:
            for more in range(rules.dice - len(dice) + 1):
                for others in combinations_with_replacement(rules.possible_faces, more):
                    if any(seat.hands.can_show(dice + others) for seat in seats):
                        yield tuple(sorted(dice + others))


def why_never_rolled(rules: RaceRules, key: str) -> str | None:
    """Return why the dice cannot show a key, as the end of a sentence, or None if they can."""
    key = key.rstrip("+")
    seats = rules.every_seat
    if len(key) > rules.dice:
        return f"needs {len(key)} dice, and this game has {dice_count(rules.dice)}"
    if key.isalpha() and len(set(key)) > rules.sides:
        return f"needs {len(set(key))} different faces, and these dice have {rules.sides}"
    if key.isalpha() and len(set(key)) == rules.sides and rules.wild != "off":
        return f"needs {rules.sides} different faces, and letters do not stand for the wild one"
    if lacking := [face for face in key if face.isdigit() and not 1 <= int(face) <= rules.sides]:
        return f"has a {lacking[0]}, and these dice show 1 to {rules.sides}"
    ways = keys.ways_to_show(key, rules.possible_faces, rules.wild)
    if not any(seat.hands.can_show(dice) for _, dice in ways for seat in seats):
        return "needs a face that too few dice can show"
    return None


def why_no_face(rules: RaceRules, face: int) -> str:
    """Return why dice do not show a face, as the end of a sentence."""
    return "its weight is 0" if 1 <= face <= rules.sides else f"they show 1 to {rules.sides}"


def why_no_meaning(rules: RaceRules, key: str, value: Any) -> str | None:
    """Return why these dice rule out a key's value, or an entry of its list, if they do."""
    if value in ("off", ()):
        return None
    if key == "faces" and len(value) != rules.sides:
        return (
            f"faces lists {len(value)} names, but the dice have {rules.sides} sides. "
            "Give a name for each side. The sides are counted from weights."
        )
    if key in ("wild", "neutral") and value not in rules.possible_faces:
        return f"{key} has a {value}, which these dice cannot roll: {why_no_face(rules, value)}."
    if key == "wild" and rules.dice == 1:
        return "wild needs a combination of 2 dice or more, and this game has 1 die."
    if key in _LEAST_ALIKE:
        alike, what = _LEAST_ALIKE[key]
        if flaw := why_never_rolled(replace(rules, wild="off"), "A" * alike):
            return f"{key} can never apply: {what} {flaw}."
    if key in ("roll_after", "instant_win") and (flaw := why_never_rolled(rules, value)):
        return f"{key} has {value}, which can never be rolled: it {flaw}."
    if key == "instant_win" and _is_every_face(rules):
        return (
            "With this instant_win, every roll wins. Commas separate combinations, "
            "so write the dice of one together, as in 123456."
        )
    return None


def _is_every_face(rules: RaceRules) -> bool:
    """Return whether `instant_win` lists each face alone, as a straight typed with commas does."""
    return all(str(face) in rules.instant_win for face in rules.possible_faces)


def always_lost_to(rules: RaceRules, key: str) -> list[str]:
    """Return the `[lose]` keys that spoil a combination, or [] if some roll with it is safe."""
    losers: dict[str, None] = {}
    for roll in _rolls_holding(rules, key):
        matched = [lose for lose in rules.lose if keys.loses(lose, roll)]
        if not matched:
            return []
        losers[matched[0]] = None
    return list(losers)


def require_playable(rules: RaceRules, table: TurnTable, unit: int) -> None:
    """Refuse rules that contradict each other, or under which a game could not end."""
    if not any(choice.points for choice in table.stages[table.start].choices):
        raise NoAnswer(
            "These rules have no answer: every first roll busts, so nobody can ever bank. "
            "Add a combination to [points] or take an entry out of [lose]."
        ).about("points", "Every first roll would bust. Give points to some dice.")
    if rules.player and rules.piggyback != "off":
        raise BadInput(
            "[player] cannot go with piggyback, in which a player rolls another's dice. "
            "Add piggyback=off, or give everyone the same weights."
        ).about("piggyback", "Dice cannot be passed on when players have dice of their own.")
    if rules.finish == "exact":
        _check_exact_finish(rules, unit)
    elif not table.can_bank():
        why = "gives hot dice" if not rules.roll_after else "must be followed by a roll"
        mend = 'Set hot_dice = "optional"' if not rules.roll_after else "Shorten roll_after"
        raise NoAnswer(
            f"These rules have no answer: every keep {why}, so nobody can ever bank. {mend}."
        ).about(
            "roll_after" if rules.roll_after else "hot_dice",
            f"Every keep {why}, so nobody could ever bank.",
        )
    if table.can_roll_for_ever():
        raise NoAnswer(
            "These rules have no answer: a player need never bust, and can roll for ever. "
            "Take a combination out of [points] or add an entry to [lose]."
        ).about("points", "Nobody would ever bust. Let fewer dice score, or add a losing roll.")


def _check_exact_finish(rules: RaceRules, unit: int) -> None:
    flaws = {
        "rounds, which leave no target to land on": rules.rounds,
        "a final round, since nobody could overtake": rules.final_round,
        f"a target that is no multiple of {unit:,}, as all points are": rules.target % unit,
        f"{_LEASTS} above the target": max(rules.opening, rules.min_bank) > rules.target,
    }
    for flaw in filter(flaws.get, flaws):
        raise BadInput(f'finish = "exact" cannot go with {flaw}. Change one of the two.').about(
            "finish", f"Landing exactly cannot go with {flaw.replace(_LEASTS, 'a least bank')}."
        )
