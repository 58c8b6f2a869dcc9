"""The rules of a race in plain words, and as a rule file to edit."""

import json
import random
from collections import Counter

from oddsmith.model.text import dice_count, faces, listed, which_dice
from oddsmith.race import keys
from oddsmith.race.hands import Hands
from oddsmith.race.rules import Points, RaceRules, Weights
from oddsmith.race.scoring import Scorer

NOTHING = "nothing"  # in place of a key, for the rule of that name

_COUNTS = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_GROUPS = {1: "single", 2: "pair", 3: "triple"}
_COMMENTS = {
    "players": "1 to 8",
    "weights": "of faces 1, 2, ...; or a list for each die",
    "opening": "the least pot with which to get on the board",
    "min_bank": "the least pot that may ever be banked",
    "final_round": "once someone is out, the others get one more turn",
    "tie": 'the "first" to the highest score wins, or they "split" it',
    "hot_dice": '"optional", or "forced" to have to roll them',
    "finish": '"reach" the target, or land on it: "exact"',
    "nothing": "points for a roll of all the dice in which nothing scores",
    "piggyback": '"off", "anyone" or "on-board"',
    "keep": '"any", or "all" to have to keep as many dice as possible',
    "points": "digits are faces, letters any faces; a list goes by the first letter's face",
    "streak": "so many `busts` in a row cost `penalty`, down to `floor`; 0 busts is off",
    "lose": 'exactly so many of a face ("2222+": or more) lose the "turn" or the "score"',
}


def combination(key: str) -> str:
    """Return a `[points]` key in words."""
    if key == NOTHING:
        return "nothing else"
    if key.isdigit():
        return f"a {key}" if len(key) == 1 else faces(map(int, key))
    groups = Counter(Counter(keys.shape(key)).values())
    if len(set(key)) == 1 and len(key) != 2:
        return "any one die" if len(key) == 1 else f"{_COUNTS[len(key)]} of a kind"
    return listed(_groups(size, count) for size, count in groups.items())


def _groups(size: int, count: int) -> str:
    if size not in _GROUPS:
        return f"{f'{_COUNTS[count]} sets of ' if count > 1 else ''}{_COUNTS[size]} of a kind"
    return f"a {_GROUPS[size]}" if count == 1 else f"{_COUNTS[count]} {_GROUPS[size]}s"


def sentences(rules: RaceRules) -> list[str]:
    """Return the rules, a sentence each."""
    kinds: dict[Weights, list[int]] = {}
    for die, weights in enumerate(rules.weights_by_die, 1):
        kinds.setdefault(weights, []).append(die)
    lines = [
        f"{'One player races' if rules.players == 1 else f'{rules.players} players race'} to "
        f"{rules.target:,} points with {dice_count(rules.dice)} of {rules.sides} sides.",
        *(
            f"The faces of {which_dice(dice) if len(kinds) > 1 else 'each die'} "
            f"are weighted {listed(weights)}."
            for weights, dice in kinds.items()
            if len(set(weights)) > 1
        ),
        "Roll, keep "
        + ("some of the dice that score" if rules.keep == "any" else "as many dice as can score")
        + ", and add their points to the pot. Then bank the pot, or roll the dice that are left. "
        "Once every die has scored, roll them all again.",
        "A roll in which nothing scores is a bust: the pot is lost and the turn ends.",
        *(_scores(key, points) for key, points in rules.points.items()),
        *(_loses(key, what) for key, what in rules.lose.items()),
    ]
    if rules.nothing:
        lines.append(
            f"If nothing scores in a roll of all the dice, keep them all for {rules.nothing:,}."
        )
    if rules.streak_in_force.busts:
        lines.append(_streak(*rules.streak_in_force))
    if rules.hot_dice == "forced":
        lines.append("When every die has scored, you must roll again before you bank.")
    if rules.opening:
        off_board = "a score of 0 or less" if rules.streak_in_force.floor < 0 else "no score yet"
        lines.append(f"With {off_board}, you may bank only {rules.opening:,} or more.")
    if rules.min_bank:
        lines.append(f"You may never bank less than {rules.min_bank:,}.")
    if rules.piggyback != "off" and rules.players > 1:
        who = "the next player" + (", if on the board," if rules.piggyback == "on-board" else "")
        lines.append(
            f"After a bank, {who} may piggyback: roll the leftover dice, with the banked amount "
            "as their own pot. The banker keeps the points."
        )
    if rules.final_round and rules.players > 1:
        tie = "shares the win" if rules.tie == "split" else "goes to who got there first"
        lines.append(
            "Once someone banks to the target, everyone else has one more turn. "
            f"The highest score wins, and a tie {tie}."
        )
    elif rules.finish == "exact":
        lines.append(
            "Land exactly on the target to win; that may always be banked. You may not keep dice "
            "that would carry you past it, and a roll that leaves no other keep is a bust."
            + f" No bank may leave less than {rules.min_bank:,} to go."
            * bool(rules.min_bank)
        )
    else:
        lines.append("Banking to the target wins at once.")
    return lines


def examples(rules: RaceRules, scorer: Scorer) -> list[str]:
    """Return a few rolls with their best keeps, among them one for each kind of combination."""
    hands = Hands(rules)
    rolls = sorted({tuple(sorted(roll)) for _, roll, _, _ in hands.rolls(hands.count - 1)})
    random.Random(0).shuffle(rolls)
    lines: dict[object, str] = {}
    for roll in sorted(rolls, key=lambda roll: -len(set(roll))):  # the commoner shapes first
        keeps = scorer.keeps(roll)
        if not keeps:
            lost = "a flood" if scorer.floods(roll) else "a bust"
            lines.setdefault(lost, f"{faces(roll)} is {lost}.")
            continue
        best = max(keeps, key=keeps.__getitem__)
        line = f"{faces(roll)} scores at most {keeps[best]:,}, by keeping {faces(best)}."
        lines.setdefault(scorer.key_of.get(best), line)
    return list(lines.values())


def _scores(key: str, points: Points) -> str:
    if isinstance(points, int):
        amount = f"scores {points:,}" if points else "is not a combination"
    else:
        plural = "s" if key.count(key[0]) > 1 else ""
        amounts = [f"{p:,} for {face}{plural}" for face, p in enumerate(points, 1) if p]
        amount = f"scores {listed(amounts or ['nothing'])}"
        if len(set(key)) > 1:
            amount += f", by the face of the {_groups(key.count(key[0]), 1).removeprefix('a ')}"
    return f"{combination(key).capitalize()} {amount}."


def _streak(busts: int, penalty: int, floor: int) -> str:
    loss = f"{penalty:,} off your score, but never below {floor:,}."
    if busts == 1:
        return f"Every bust takes {loss}"
    return f"{busts} busts in a row take {loss} The count then starts again, as it does on banking."


def _loses(key: str, what: str) -> str:
    count, face = keys.size(key), key[0]
    dice = (
        f"{_COUNTS[count]} or more {face}s"
        if key.endswith("+")
        else (f"exactly {_COUNTS[count]} {face}{'s' * (count > 1)}")
    )
    loss = "a flood: the pot and your whole score are lost" if what == "score" else "a bust"
    return f"A roll with {dice} is {loss}, whatever else it holds."


def as_toml(rules: RaceRules) -> str:
    """Return a commented rule file that gives these rules."""

    def line(key: str, value: object) -> str:
        # JSON spells printable text, numbers, lists and booleans as TOML does.
        key = json.dumps(key) if key.endswith("+") else key
        return f"{key} = {json.dumps(value, ensure_ascii=False)}"

    lines = []
    for key, value in rules.settings().items():
        if isinstance(value, dict):
            lines += [
                "",
                f"# {_COMMENTS[key]}",
                f"[{key}]",
                *(line(*item) for item in value.items()),
            ]
        else:
            lines.append(line(key, value) + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else ""))
    return "\n".join(lines)
