"""Seeded random rules, small enough for the brute force."""

import random
from contextlib import suppress

import numpy as np
from brute_force import DEFAULTS, BruteForce

import oddsmith

CAP = 260
ROUNDS_CAP = 40
HOUSE = 1000  # seeds from here on add house rules
STREAK = 2000  # and from here on a streak
SINGLE = 3000  # from here on, each seed in turn adds one of `TURN_RULES`
MIXED = 4000  # likewise, with others of them and with house rules or a streak
LARGE = 5000  # likewise, at a target that the solver splits into blocks
OWN = 6000  # as `MIXED`, with dice of a seat's own
KEYS = ["1", "2", "A", "AA", "AB", "11", "12", "23", "AAA", "ABB", "123", "112", "AABB", "AAAA"]
# Each is a key and its value. For None, a value is drawn.
TURN_RULES = [
    ("add_on", "set"),
    ("last_pair", 0),
    ("wild", None),
    ("neutral", None),
    ("roll_after", None),
    ("instant_win", None),
    ("add_on", None),
    ("hot_dice", "strict"),
    ("last_pair", None),
    ("hot_dice_bonus", None),
    ("streak", None),
]


def random_rules(chooser, least_dice=1, most_dice=4):
    dice, sides = chooser.randint(least_dice, most_dice), chooser.randint(3, 5)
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


def turn_seeds(first, every=1):
    """Return seeds from `first` on, which go once through `TURN_RULES`."""
    return list(range(first, first + len(TURN_RULES), every))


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


def turn_rule(chooser, key, rules):
    """Return a value for one of `TURN_RULES`."""
    faces = range(1, len(rules["weights"]) + 1)
    keys = [key for key in KEYS if len(key) <= rules["dice"]]
    values = {
        "wild": chooser.choice(faces),
        "neutral": sorted(chooser.sample(faces, chooser.randint(1, 2))),
        "roll_after": chooser.sample(keys, chooser.randint(1, 2)),
        "instant_win": chooser.sample(keys[-4:], chooser.randint(1, 2)),
        "streak": {
            "busts": chooser.choice([1, 2, 2, 3]),
            "penalty": "score",
            "floor": chooser.choice([0, 0, 2]),
        },
    }
    return values.get(key, chooser.randint(1, 4))


def own_dice(chooser, rules):
    """Return the keys that give one seat or both other dice."""
    seats, sides = chooser.choice(["1", "2", "2", "12"]), len(rules["weights"])
    player = {seat: {"weights": chooser.choices([1, 2, 3], k=sides)} for seat in seats}
    return {"player": player, "piggyback": "off"}


def in_rounds(seed, tmp_path):
    """Return rules of so many rounds, whose turns all but never gather much."""
    chooser = random.Random(seed)
    while True:
        rules = random_rules(chooser, 2, 3) | {"target": 1, "rounds": chooser.choice([1, 2, 2, 3])}
        rules["points"] = {key: np.minimum(p, 2).tolist() for key, p in rules["points"].items()}
        chosen = dict([TURN_RULES[seed % len(TURN_RULES)], chooser.choice(TURN_RULES)])
        if "add_on" in chosen:
            rules |= {"dice": 4, "points": {"1": 1, "AAA": 1, "AAAA": 3}}
        if seed % 2:
            rules["streak"] = streak_rules(chooser)["streak"] | {"penalty": chooser.randint(1, 3)}
        if seed % 3 == 0:
            rules |= own_dice(chooser, rules)
        if seed % 4 == 0:
            rules["hot_dice"] = "forced"
        for key, value in chosen.items():
            rules[key] = turn_rule(chooser, key, rules) if value is None else value
        if rules.get("streak", {}).get("busts", 0) * rules["rounds"] > 6:
            continue
        brute = BruteForce(rules, ROUNDS_CAP)
        with suppress(TimeoutError):
            if all(map(has_short_turns, brute.seats())):
                with suppress(oddsmith.BadInput, oddsmith.NoAnswer):
                    return load(rules, tmp_path), brute, chooser


def has_short_turns(brute):
    """Return whether the unit is 1, and a turn often banks a little but never nears the cap."""
    options = (option for rolls in brute.rolls for _, options in rolls for option in options)
    plain = brute.for_points()
    return (
        any(points == 1 for points, _, _ in options)
        and reach(plain, 3)[-1] > 0.08
        and reach(plain, 9)[-1] < 0.004
        and reach(plain, ROUNDS_CAP - 5)[-1] < 1e-11
    )


def draw(seed, chooser):
    """Return the rules of one draw, and the keys among them that must make a difference."""
    kind, number = seed % 10_000 // 1000 * 1000, seed % 1000
    if kind < SINGLE:
        more = {0: lambda _: {}, HOUSE: house_rules, STREAK: streak_rules}[kind]
        return random_rules(chooser) | more(chooser), []
    chosen = {}
    if kind != SINGLE:
        # Rules with sets are playable more often, so the seed decides whether there are any.
        others = [rule for rule in TURN_RULES if rule[0] != "add_on"]
        chosen |= chooser.sample(others, chooser.randint(2, 4))
        if number % 4 == 0:
            chosen["add_on"] = chooser.choice(["set", None])
    chosen |= [TURN_RULES[number % len(TURN_RULES)]]
    if "add_on" in chosen:  # a set needs three dice, and an addition one more
        rules = random_rules(chooser, 4, 6 if kind == SINGLE else 4)
        rules["points"] |= {"AAA": chooser.randint(1, 3), "AAAA": chooser.randint(2, 5)}
    else:
        rules = random_rules(chooser, 2, 3 if kind == LARGE else 4)
    if kind != SINGLE and chooser.random() < 0.7:
        rules |= chooser.choice([house_rules, house_rules, streak_rules])(chooser)
    for key, value in chosen.items():
        rules[key] = turn_rule(chooser, key, rules) if value is None else value
    is_slow = "streak" in rules or "add_on" in rules
    rules["target"] = chooser.randint(4, 5 if is_slow else 9)
    if kind == LARGE:
        rules["target"] = chooser.randint(33, 37)
    if kind == OWN:
        rules |= own_dice(chooser, rules)
    return rules, [key for key in chosen if key != "streak"]


def can_always_finish(brute):
    """Return whether one turn can gather each amount. If not, the brute force may not settle."""
    seen = [(0, brute.dice)]
    for pot, hand in seen:
        options = {option for _, options in brute.rolls[hand] for option in options}
        seen += {(pot + p, n) for p, n, _ in options if pot + p <= brute.target} - set(seen)
    return brute.least(0) <= brute.target == len({pot for pot, _ in seen}) - 1


def reach(brute, needs):
    """Return the best chance of banking each pot from 0 up, which keeps the recursion shallow."""
    return [brute.gathers(need - 1, 0)[brute.dice] for need in range(needs)]


def has_brisk_turns(brute):
    """Return whether a turn can often gather a few points, and all but never nears the cap."""
    plain = brute.for_points() if brute.instant_win else brute
    return (
        reach(plain, 5)[-1] > 0.08
        and reach(plain, 31)[-1] < 0.02  # which turns most rules away sooner than the next
        and reach(plain, CAP - 99)[-1] < 1e-14
    )


def trimmed(brute):
    """Return the brute force with the lowest cap that serves for a race."""
    if not brute.final_round:  # then all pots that win are alike
        return brute.cut_short
    chances = np.max([reach(seat.for_points(), CAP - 99) for seat in brute.seats()], axis=0)
    return BruteForce(brute.rules, 100 + int(np.sum(chances >= 1e-14)))


def matters(brute, key):
    """Return whether a key changes a turn that starts with all the dice."""
    without = brute.changed(**{key: "forced" if key == "hot_dice" else DEFAULTS[key]})
    return not np.allclose(reach(brute, 12), reach(without, 12), rtol=1e-4, atol=0)


def is_playable(brute, may_be_long):
    """Return whether the unit is 1, and the brute force can solve some rules quickly."""
    options = (option for rolls in brute.rolls for _, options in rolls for option in options)
    floods = max(sum(p for (end, _), p in rolls.items() if end == "score") for rolls in brute.rolls)
    return (
        any(points == 1 for points, _, _ in options)
        and (may_be_long or floods * brute.target < 1.5)
        and (not brute.exact or can_always_finish(brute))
        and has_brisk_turns(brute)
    )


def quick(seed, tmp_path):
    """Redraw until the brute force settles soon on pots cut short, which takes as many steps."""
    while True:
        race, brute, chooser = playable(seed, tmp_path)
        with suppress(TimeoutError):
            brute.cut_short.win(most_steps=500)
            return race, brute, chooser
        seed += 10_000


def playable(seed, tmp_path, may_be_long=False):
    """Return random rules both ways, redrawn until the brute force can solve them quickly."""
    chooser = random.Random(seed)
    while True:
        rules, keys = draw(seed, chooser)
        brute = BruteForce(rules, CAP)
        with suppress(TimeoutError):
            are_playable = all(is_playable(seat, may_be_long) for seat in brute.seats())
            if are_playable and all(matters(brute, key) for key in keys):
                return load(rules, tmp_path), brute, chooser


def load(rules, tmp_path):
    """Return some rules as Oddsmith reads them."""
    # Inherited from a file, a combination is not refused for being one that is always lost.
    points = (f"{key} = {points}\n" for key, points in rules["points"].items())
    (tmp_path / "points.toml").write_text("".join(["[points]\n", *points]))
    return oddsmith.load(tmp_path / "points.toml", **rules | {"points": {}})


def random_question(chooser, brute, score):
    """Return a pot, any sets, and dice that were rolled or are left."""
    left, sets = chooser.choice(brute.hands[1:])
    pot = chooser.choice([0, chooser.randint(0, 12), chooser.randint(0, 90)])
    question = {"pot": pot % (brute.target - score + 1) if brute.exact else pot}
    if sets:
        question["sets"] = sets
    if chooser.random() < 0.3:
        hand = brute.hands.index((left, sets))
        keeps = (option for rolls in brute.rolls for _, options in rolls for option in options)
        bans = sorted({must_roll for _, later, must_roll in keeps if later == hand})
        return question | {"left": left, "must_roll": chooser.choice(bans or [False])}
    return question | {"roll": chooser.choices(brute.all_faces, k=left)}
