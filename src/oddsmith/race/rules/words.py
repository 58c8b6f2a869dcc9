"""The rules of a race in plain words, and as a rule file to edit."""

import json
import random
from collections import Counter
from collections.abc import Iterator

from oddsmith.model.goal import EQUAL_TURNS, REPEAT
from oddsmith.model.text import dice_count, listed, which_dice
from oddsmith.race.rules.settings import WHOLE_SCORE, RaceRules, Streak
from oddsmith.turn.dice import keys
from oddsmith.turn.dice.face_names import Names, written
from oddsmith.turn.dice.hands import Weights
from oddsmith.turn.dice.rules import Points
from oddsmith.turn.dice.scoring import BUSTS, FLOODS, WINS, Scorer

NOTHING = "nothing"  # in place of a key, for the rule of that name

_COUNTS = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_GROUPS = {1: "single", 2: "pair", 3: "triple"}
_ENDINGS = {BUSTS: "is a bust", FLOODS: "is a flood", WINS: "wins the game"}
_COMMENTS = {
    "players": "1 to 8",
    "weights": "of faces 1, 2, ...; or a list for each die",
    "faces": "the names of faces 1, 2, ..., if they have any",
    "rounds": "turns for each player, in place of the target; 0 is off",
    "player": "dice of their own, by seat: a line [player.2], and under it their weights",
    "opening": "the least pot with which to get on the board",
    "min_bank": "the least pot that may ever be banked",
    "final_round": 'the others get a last turn; or "equal-turns", "repeat"',
    "tie": 'the "first" to the highest score wins, or they "split" it',
    "hot_dice": '"forced": roll them; "strict": take them and roll',
    "finish": '"reach" the target, or land on it: "exact"',
    "nothing": "points for a roll of all the dice in which nothing scores",
    "add_on": 'later dice join a triple as a "set", or for an amount',
    "last_pair": "points, even 0, for a match on the last two dice",
    "wild": 'the face that stands for any other, or "off"',
    "neutral": "a roll of only these faces is no bust",
    "roll_after": 'no banking straight after keeping one of these, as in ["AAA"]',
    "instant_win": 'rolling one of these wins the game, as in ["AAAAAA"]',
    "hot_dice_bonus": "points for using up the dice",
    "piggyback": '"off", "anyone" or "on-board"',
    "keep": '"any", or "all" to have to keep as many dice as possible',
    "points": "digits are faces, letters any faces; a list goes by the first letter's face",
    "streak": '`busts` in a row (0 is off) cost `penalty` or the "score", down to `floor`',
    "lose": 'exactly so many of a face ("2222+": or more) lose the "turn" or the "score"',
}


def combination(key: str, names: Names) -> str:
    """Return a `[points]` key in words."""
    if key == NOTHING:
        return "nothing else"
    if key.isdigit():
        return f"a {key}" if len(key) == 1 and not names else written(names, map(int, key))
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
    lines = [
        f"{aim(rules)} with {dice_count(rules.dice)} of {rules.sides} sides.",
        *([f"The faces are {listed(rules.faces)}."] if rules.faces else []),
        *_loaded_dice(rules),
        "Roll, keep "
        + ("some of the dice that score" if rules.keep == "any" else "as many dice as can score")
        + ", and add their points to the pot. Then bank the pot, or roll the dice that are left. "
        "Once every die has scored, they are all left again.",
        "A roll in which nothing scores is a bust: the pot is lost and the turn ends.",
        *(_scores(key, points, rules.faces) for key, points in rules.points.items()),
        *(losing_roll(key, what, rules.faces) for key, what in rules.lose.items()),
        *_other_ways_to_score(rules),
        *_after_a_roll(rules),
    ]
    if rules.streak_in_force.busts:
        lines.append(_streak(rules.streak_in_force))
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
    return [*lines, ending(rules)]


def aim(rules: RaceRules) -> str:
    """Return who plays and how far, as the start of a sentence."""
    if rules.rounds:
        turns = f"{rules.rounds:,} turn{'' if rules.rounds == 1 else 's'}"
        if rules.players == 1:
            return f"One player has {turns}"
        return f"{rules.players} players have {turns} each,"
    who = "One player races" if rules.players == 1 else f"{rules.players} players race"
    return f"{who} to {rules.target:,} points"


def _loaded_dice(rules: RaceRules) -> Iterator[str]:
    if not rules.player:
        yield from (
            f"The faces of {which} are weighted {how}." for which, how in _weightings(rules)
        )
        return
    owners = {f"Player {seat}": rules.seated(int(seat) - 1) for seat in rules.player}
    if any(str(seat + 1) not in rules.player for seat in range(rules.players)):
        owners["Any other player"] = rules
    for owner, seated in owners.items():
        weightings = "; ".join(f"{which} weighted {how}" for which, how in _weightings(seated))
        yield f"{owner} rolls {f'with the faces of {weightings}' if weightings else 'fair dice'}."


def _weightings(rules: RaceRules) -> Iterator[tuple[str, str]]:
    """Yield in words each kind of die that is not fair, and its weights."""
    kinds: dict[Weights, list[int]] = {}
    for die, weights in enumerate(rules.weights_by_die, 1):
        kinds.setdefault(weights, []).append(die)
    for weights, dice in kinds.items():
        if len(set(weights)) > 1:
            yield which_dice(dice) if len(kinds) > 1 else "each die", listed(weights)


def ending(rules: RaceRules) -> str:
    """Return how the game ends, and who wins."""
    if rules.rounds and rules.players == 1:
        return "The aim is the highest score after the last turn."
    if rules.rounds:
        return "After the last round the highest score wins, and a tie shares the win."
    if rules.final_round and rules.players > 1:
        who = "everyone else has"
        if rules.final_round == EQUAL_TURNS:
            who = "those seated after them have"
        said = f"Once someone banks to the target, {who} one more turn."
        if rules.final_round == REPEAT:
            said += " Whoever overtakes becomes the leader, and everyone else has another."
        tie = "shares the win" if rules.tie == "split" else "goes to who got there first"
        return f"{said} The highest score wins, and a tie {tie}."
    if rules.finish != "exact":
        return "Banking to the target wins at once."
    said = (
        "Land exactly on the target to win; that may always be banked. You may not keep dice "
        "that would carry you past it, and a roll that leaves no other keep is a bust."
    )
    if rules.min_bank:
        said += f" No bank may leave less than {rules.min_bank:,} to go."
    return said


def _other_ways_to_score(rules: RaceRules) -> Iterator[str]:
    if isinstance(rules.wild, int):
        yield (
            f"The {written(rules.faces, [rules.wild])} is wild: it stands for any face in a "
            "combination of two or more dice."
        )
    if rules.add_on != "off":
        gain = "They gain what so many alike would have scored in one roll, over the smaller set."
        if isinstance(rules.add_on, int):
            gain = f"Each scores {rules.add_on:,}."
        yield (
            "Three or more alike, kept together, are a set. Until hot dice or the end of the turn, "
            f"later dice of that face may be added to it. {gain}"
        )
    if isinstance(rules.last_pair, int):
        worth = "even if they score nothing"
        if rules.last_pair:
            worth = f"for {rules.last_pair:,}, or their usual points if those are more"
        yield f"When the last two dice match, you may keep both, {worth}."
    if rules.nothing:
        yield f"If nothing scores in a roll of all the dice, keep them all for {rules.nothing:,}."
    if rules.hot_dice_bonus:
        yield f"A keep that uses up the dice earns {rules.hot_dice_bonus:,} more."


def _after_a_roll(rules: RaceRules) -> Iterator[str]:
    def any_of(patterns: tuple[str, ...]) -> str:
        return listed((combination(key, rules.faces) for key in patterns), "or")

    if rules.neutral:
        shown = listed((_plural(face, rules.faces) for face in rules.neutral), "or")
        yield (
            f"A roll of only {shown} is no bust, even if nothing scores: "
            "roll the same dice again, or bank if the pot allows."
        )
    if rules.instant_win:
        yield f"A roll with {any_of(rules.instant_win)} wins the game, whatever else it holds."
    if rules.roll_after:
        yield f"After a keep with {any_of(rules.roll_after)}, you must roll again before you bank."
    if rules.hot_dice == "forced":
        yield "If you keep every die, you must roll again before you bank."
    if rules.hot_dice == "strict":
        yield "If every die can be kept, you must keep them all and roll again before you bank."


def examples(rules: RaceRules, scorer: Scorer) -> list[str]:
    """Return a few rolls with their best keeps, among them one for each kind of combination."""
    every_hands = {rules.seated(seat).hands for seat in range(rules.players)}
    falls = (roll for hands in every_hands for _, roll, _, _ in hands.rolls(hands.count - 1))
    rolls = sorted({tuple(sorted(roll)) for roll in falls})
    random.Random(0).shuffle(rolls)
    lines: dict[object, str] = {}
    for roll in sorted(rolls, key=lambda roll: -len(set(roll))):  # the commoner shapes first
        keeps = scorer.keeps(roll)
        shown = written(rules.faces, roll)
        if not keeps:
            fate = _ENDINGS[scorer.ending(roll)]
            lines.setdefault(fate, f"{shown} {fate}.")
            continue
        if () in keeps:
            lines.setdefault("neutral", f"{shown} scores nothing, but is no bust.")
            continue
        best = max(keeps, key=keeps.__getitem__)
        line = f"{shown} scores at most {keeps[best]:,}, by keeping {written(rules.faces, best)}."
        lines.setdefault(scorer.key_of.get(best), line)
    return list(lines.values())


def _plural(face: int, names: Names) -> str:
    """Return `2s`. A name is left as it is, since its plural is not known."""
    return names[face - 1] if names else f"{face}s"


def _face(face: int, count: int, names: Names) -> str:
    """Return a face in words, in the plural if `count` is over 1."""
    return _plural(face, names) if count > 1 else written(names, [face])


def _scores(key: str, points: Points, names: Names) -> str:
    if isinstance(points, int):
        amount = f"scores {points:,}" if points else "is not a combination"
    else:
        count = key.count(key[0])
        amounts = [
            f"{p:,} for {_face(face, count, names)}" for face, p in enumerate(points, 1) if p
        ]
        amount = f"scores {listed(amounts or ['nothing'])}"
        if len(set(key)) > 1:
            amount += f", by the face of the {_groups(count, 1).removeprefix('a ')}"
    said = combination(key, names)
    if said.endswith(("pairs", "triples", "singles")):
        amount = amount.replace("scores", "score", 1).replace("is not", "are not", 1)
    return f"{said[0].upper()}{said[1:]} {amount}."


def _penalty(streak: Streak) -> str:
    """Return what a streak costs: `500`, or `your whole score`."""
    if streak.penalty != WHOLE_SCORE:
        return f"{streak.penalty:,}"
    return f"all your score above {streak.floor:,}" if streak.floor else "your whole score"


def _streak(streak: Streak) -> str:
    busts = streak.busts
    loss = f"{_penalty(streak)}."
    if streak.penalty != WHOLE_SCORE:
        loss = f"{streak.penalty:,} off your score, but never below {streak.floor:,}."
    if busts == 1:
        return f"Every bust takes {loss}"
    return f"{busts} busts in a row take {loss} The count then starts again, as it does on banking."


def alike(count: int, face: int, names: Names) -> str:
    """Return so many dice of one face, as in `three 1s`."""
    return f"{_COUNTS[count]} {_face(face, count, names)}"


def losing_dice(key: str, names: Names) -> str:
    """Return a `[lose]` key in words."""
    count = keys.size(key)
    face = int(key[0])
    if key.endswith("+"):
        return f"{_COUNTS[count]} or more {_plural(face, names)}"
    return f"exactly {alike(count, face, names)}"


def losing_roll(key: str, what: str, names: Names) -> str:
    """Return a `[lose]` entry as a sentence."""
    loss = "a flood: the pot and your whole score are lost" if what == "score" else "a bust"
    return f"A roll with {losing_dice(key, names)} is {loss}, whatever else it holds."


def as_toml(rules: RaceRules) -> str:
    """Return a commented rule file that gives these rules."""

    def line(key: str, value: object) -> str:
        # JSON spells printable text, numbers, lists and booleans as TOML does.
        key = json.dumps(key) if key.endswith("+") else key
        return f"{key} = {json.dumps(value, ensure_ascii=False)}"

    lines = []
    for key, value in rules.settings().items():
        if key == "player":
            lines += ["", f"# {_COMMENTS[key]}"]
            for seat, own in value.items():
                lines += [f"[player.{seat}]", line("weights", own["weights"])]
        elif isinstance(value, dict):
            lines += ["", f"# {_COMMENTS[key]}", f"[{key}]"]
            lines += [line(*entry) for entry in value.items()]
        else:
            lines.append(line(key, value) + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else ""))
    return "\n".join(lines)
