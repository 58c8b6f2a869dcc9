"""Seeded random rules, small enough for the brute force."""

import random
from contextlib import suppress

from brute_force import BruteForce

import oddsmith

CAP = 260
HOUSE = 1000  # seeds from here on add house rules
STREAK = 2000  # and from here on a streak
KEYS = ["1", "2", "A", "AA", "AB", "11", "12", "23", "AAA", "ABB", "123", "112", "AABB", "AAAA"]


def random_rules(chooser):
    dice, sides = chooser.randint(1, 4), chooser.randint(3, 5)
    keys = [key for key in KEYS if len(key) <= dice]

    def points(key):
        by_face = key.isalpha() and (key == "A" or chooser.random() < 0.6)
        amounts = [0, 0, 1, 2, 3, 5]
        return chooser.choices(amounts, k=sides) if by_face else chooser.choice([*amounts[1:], 9])

    lose = {
        str(chooser.randint(1, sides)) * chooser.randint(1, dice)
        + chooser.choice(["", "+"]): chooser.choice(["turn", "score"])
        for _ in range(chooser.choice([0, 0, 1, 2]))
    }
    return {
        "dice": dice,
        "weights": chooser.choices([1, 1, 2, 3], k=sides),
        "target": chooser.choice([1, 3, 5, 7, 9, 12, 19]),
        "opening": chooser.choice([0, 0, 2, 4]),
        "min_bank": chooser.choice([0, 0, 0, 3]),
        "final_round": chooser.random() < 0.5,
        "piggyback": chooser.choice(["off", "anyone", "on-board"]),
        "keep": chooser.choice(["any", "any", "all"]),
        "points": {key: points(key) for key in chooser.sample(keys, min(len(keys), 3))},
        "lose": lose,
    }


def house_rules(chooser):
    """Return one of the rarer keys, or several."""
    rules = [
        {"tie": "split", "final_round": True},
        {"hot_dice": "forced"},
        {"nothing": chooser.randint(1, 4)},
        {"finish": "exact", "final_round": False, "target": chooser.randint(4, 19)},
    ]
    chosen = sorted(chooser.sample(range(4), chooser.choice([1, 2, 3, 4])))
    return {key: value for number in chosen for key, value in rules[number].items()}


def streak_rules(chooser):
    streak = {
        "busts": chooser.choice([1, 2, 2, 3]),
        "penalty": chooser.choice([1, 2, 3, 20]),
        "floor": chooser.choice([-3, -1, 0, 0, 2]),
    }
    others = house_rules(chooser) if chooser.random() < 0.5 else {}
    return others | {"streak": streak, "target": chooser.choice([1, 4, 5, 7])}


def can_always_finish(brute):
    """Return whether one turn can gather each amount. If not, the brute force may not settle."""
    seen = [(0, brute.dice)]
    for pot, left in seen:
        options = {option for _, options in brute.rolls[left] for option in options}
        seen += {(pot + p, n) for p, n in options if pot + p <= brute.target} - set(seen)
    return len({pot for pot, _ in seen}) == brute.target + 1


def quick(seed, tmp_path):
    """Redraw until the brute force settles soon on pots cut short, which takes as many steps."""
    while True:
        race, brute, chooser = playable(seed, tmp_path)
        with suppress(TimeoutError):
            BruteForce(brute.rules, len(brute.scores) + 5).win(most_steps=500)
            return race, brute, chooser
        seed += 10_000


def playable(seed, tmp_path, may_be_long=False):
    """Return random rules both ways, redrawn until the brute force can solve them quickly."""
    chooser = random.Random(seed)
    while True:
        more = [lambda _: {}, house_rules, streak_rules][seed % 10_000 // 1000]
        rules = random_rules(chooser) | more(chooser)
        brute = BruteForce(rules, CAP)
        # Inherited from a file, a combination is not refused for being one that is always lost.
        points = (f"{key} = {points}\n" for key, points in rules["points"].items())
        (tmp_path / "points.toml").write_text("".join(["[points]\n", *points]))
        try:
            race = oddsmith.load(tmp_path / "points.toml", **rules | {"points": {}})
        except oddsmith.OddsmithError:
            continue
        if brute.exact and not can_always_finish(brute):
            continue
        gathers = [brute.gathers(need - 1, 0, brute.dice) for need in range(CAP)]
        has_ones = any(p == 1 for rolls in brute.rolls.values() for _, o in rolls for p, _ in o)
        floods = max(sum(p for (flood, _), p in r.items() if flood) for r in brute.rolls.values())
        is_short = may_be_long or floods * brute.target < 1.5
        if has_ones and gathers[CAP - 100] < 1e-14 and gathers[4] > 0.08 and is_short:
            return race, brute, chooser
