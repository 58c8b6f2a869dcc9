"""Time and judge play among three to eight: `python benchmarks/crowds.py [PART]...`.

The parts are `times`, `losses`, `tables`, `against`, `calibration` (or only its `held_out` rules)
and `questions`. `times` starts from an empty cache folder, and the others use what it leaves there.
"""

import os
import sys
import tempfile
from math import sqrt
from statistics import fmean, stdev

import numpy as np
from timing import whole_process

import oddsmith
from oddsmith.api import rules_for
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import Player
from oddsmith.model.rules import Options
from oddsmith.race.play import games
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.lockstep import NUMBER
from oddsmith.race.play.match import RaceMatch
from oddsmith.training.fitting import untrained
from oddsmith.training.steps import errors_of, step_players

PARTS = "times", "losses", "tables", "against", "calibration", "questions"
TRIOS = {"farkle-simple": {"players": 3}, "marbles": {"players": 3, "target": 3000}}
EIGHT = "advise marbles score={},4100,900,0,7000,9800,2500,{}"
BATCH = 100  # games
LEAST_STATED = 30  # times, for a band to be judged
# The estimate's method and constants were chosen on these,
TUNED = [
    ("pig", {"players": 3}),
    ("pig", {"players": 8}),
    ("pig", {"players": 8, "target": 30}),
    ("pig", {"players": 7, "rounds": 3}),
    ("pig", {"players": 4, "piggyback": "anyone"}),
    ("two-dice-pig", {"players": 5, "piggyback": "anyone"}),
    ("farkle-simple", {"players": 6}),
    ("farkle-simple", {"players": 5, "target": 2000}),
    ("farkle-simple", {"players": 7, "target": 5000, "piggyback": "anyone"}),
    ("pig", {"players": 8, "final_round": True}),
    ("greed", {"players": 8}),
    ("greed", {"players": 8, "target": 2000}),
    ("greed", {"players": 4, "target": 800}),
    ("marbles", {"players": 4}),
    ("marbles", {"players": 6}),
    ("marbles", {"players": 5, "target": 3000}),
    ("toss-up", {"players": 4}),
]
# and not on these.
HELD_OUT = [
    ("farkle", {"players": 3}),
    ("farkle", {"players": 6}),
    ("farkle", {"players": 8, "target": 3000}),
    ("farkle", {"players": 4, "target": 1000}),
    ("farkle", {"players": 5, "rounds": 5}),
    ("farkle", {"players": 5, "target": 5000, "piggyback": "on-board"}),
    ("ten-thousand", {"players": 4, "final_round": "equal-turns"}),
    ("ten-thousand", {"players": 7, "target": 2000}),
    ("kingdom-come", {"players": 8}),
    ("kingdom-come", {"players": 5, "target": 1500}),
    ("kingdom-come", {"players": 6, "piggyback": "anyone"}),
    ("pig", {"players": 5, "target": 150, "piggyback": "anyone"}),
    ("pig", {"players": 4, "rounds": 6, "piggyback": "anyone"}),
    ("toss-up", {"players": 4, "final_round": False, "piggyback": "anyone"}),
    ("two-dice-pig", {"players": 4}),
    ("two-dice-pig", {"players": 7, "target": 40}),
    ("two-dice-pig", {"players": 5, "rounds": 4}),
    ("zilch", {"players": 5, "target": 4000}),
    ("zilch", {"players": 8, "target": 1500}),
    ("zombie-dice", {"players": 5}),
]


def times():
    for warm_up in (
        "solve marbles players=3 target=500",
        "learn pig players=3 target=5 --rounds 2",
    ):
        whole_process(warm_up)
    whole_process("solve marbles")
    for line in (
        "solve pig players=3 target=50",
        "solve pig players=3",
        "solve farkle-simple players=3 --full",
        "solve marbles players=3 target=3000 --full",
        "advise marbles target=3000 score=900,0,2100 pot=450 roll=1,5,2,3",
        EIGHT.format(3200, 5000) + " pot=450 roll=1,5,2,3",
        EIGHT.format(10200, 5000) + " pot=850 roll=1,5,2,3",
        EIGHT.format(10200, 11500) + " passed=850 left=3",
        "explain marbles players=4",
        "simulate marbles players=4",
        "learn marbles players=4",
    ):
        print(f"{line}: {whole_process(line)}", flush=True)


def seated(context, strategies):
    match = RaceMatch(
        context, [Player(name, name) for name in strategies], context.race.position({})
    )
    match.prepare(1)
    return match


def interval(samples):
    """Return a mean and its 95% margin, in points."""
    return f"{100 * fmean(samples):.3f} ± {196 * stdev(samples) / sqrt(len(samples)):.3f}"


def losses():
    """Against exact players, a strategy is short of its seat's value by what its moves cost."""
    for name, rules in TRIOS.items():
        oddsmith.learn(name, **rules)
        context = MatchContext(oddsmith.load(name, **rules), Options(full=True))
        for strategy in ("approximate", "learned"):
            matches = [
                seated(context, np.roll([strategy, "optimal", "optimal"], n).tolist())
                for n in range(3)
            ]

            def lost(batch, matches=matches):
                seat, room = batch % 3, np.zeros((3, 2, games.MISTAKES, 7, 2))
                numbers, match = range(batch * BATCH, (batch + 1) * BATCH), matches[seat]
                notes = match.run(1, numbers, mistakes=room)
                return notes.mistakes[seat, ..., 1].sum() / BATCH

            costs = list(in_parallel(lost, range(30)))
            assert any(costs), "No move was judged."
            print(f"{name}, {strategy}: {interval(costs)} under a third", flush=True)


def played(context, strategy, others, count):
    """Yield batches of games in steps, with what played them. The strategy takes each seat."""
    # Any chances would do for measuring luck, but learned ones take out more of it.
    chances = untrained(context.sources.estimate, context.race.players, bool(others))
    if learned := context.sources.learned(others):
        chances = learned.prospects
    others = others and Player(others, others)
    players = step_players(context, Player(strategy, strategy), others, chances)

    def play(batch):
        player, random = players[batch % len(players)], np.random.default_rng([1, batch])
        return player, *player.play(player.new_games(BATCH, random), random)

    return in_parallel(play, range(count // BATCH))


def share(strategy, others, seats, count):
    """Return by game a strategy's share of the win in Marbles, less its luck."""
    context = MatchContext(oddsmith.load("marbles", players=seats), Options())
    batches = played(context, strategy, others, count)
    shares = np.array([player.shares(steps, wins) for player, steps, wins in batches])
    return shares.reshape(-1, seats, BATCH).mean(axis=1).ravel()


def tables():
    for seats in (4, 6):
        for others in ("pencil", "max-points"):
            shares = share("approximate", others, seats, 6000)
            print(f"approximate among {others}, {seats} seats: {interval(shares)}", flush=True)
    oddsmith.learn("marbles", players=4)
    shares = share("learned", "approximate", 4, 6000)
    print(f"learned among approximate, 4 seats: {interval(shares)}", flush=True)


def against():
    """The goal is a gain whose whole interval is over 0."""
    oddsmith.learn("marbles", "pencil", players=4, seed=1)
    before, after = (share(each, "pencil", 4, 16_000) for each in ("approximate", "learned:pencil"))
    print(f"among pencil, 4 seats: approximate {interval(before)}, learned {interval(after)}")
    print(f"gain: {interval(after - before)}", flush=True)


def errors_by_band(steps, wins):
    """Return by game and tenth how often a chance was stated, and the sum of its errors."""
    counts, totals = np.zeros((2, len(wins), 10))
    for step, errors in zip(steps, errors_of(steps, wins), strict=True):
        places = step.games[:, [NUMBER]], np.minimum(10 * step.stated, 9).astype(int)
        np.add.at(counts, places, 1)
        np.add.at(totals, places, errors)
    return counts, totals


def calibration(races=(*TUNED, *HELD_OUT)):
    """The goal is every band within 2 points."""
    print("Results less luck and stated chances, by tenth; then the worst, with its 95% margin.")
    for name, rules in races:
        context = MatchContext(rules_for(oddsmith.load(name, **rules)), Options())
        batches = played(context, "approximate", None, 500)
        counts, totals = np.hstack([errors_by_band(steps, wins) for _, steps, wins in batches])
        stated = counts.sum(axis=0)
        gaps = totals.sum(axis=0) / stated.clip(1)
        # Positions of one game share their errors, so the margin comes from whole games.
        margins = 1.96 * np.sqrt(((totals - gaps * counts) ** 2).sum(axis=0)) / stated.clip(1)
        is_shown = stated >= LEAST_STATED
        worst = np.argmax(np.abs(gaps) * is_shown)
        words = " ".join([name, *(f"{key}={value}" for key, value in rules.items())])
        bands = np.where(is_shown, [f"{100 * gap:+5.1f}" for gap in gaps], "    -")
        summary = f"{100 * gaps[worst]:+.1f} ± {100 * margins[worst]:.1f}"
        print(f"{words:56}{''.join(bands)}  {summary}", flush=True)


def held_out():
    calibration(HELD_OUT)


def questions():
    for seats in (2, 3, 4, 6):
        if seats > 2:
            oddsmith.learn("marbles", players=seats)
        best, level = oddsmith.solve("marbles", players=seats), (4000,) * seats
        print(f"{seats} players, by seat:", " ".join(f"{value:.1%}" for value in best.values))
        for score in level, (4000, *[7000] * (seats - 1)), (7000, *level[1:]):

            def banks(pot, left, score=score, best=best):
                return best.advise(score=score, pot=pot, left=left)[0].move == "bank"

            least = [
                next((p for p in range(50, 7000, 50) if banks(p, left)), None)
                for left in range(1, 6)
            ]
            print(f"  at {score[:2]}, least pot to bank by dice left:", least)
        for pot in (400, 1000):
            for left in (1, 3, 5):
                after = oddsmith.solve(
                    "marbles", score=(*level[1:], 4000 + pot), passed=pot, left=left
                ).values
                print(
                    f"  bank {pot}, {left} left: banker {after[-1]:.1%}, then",
                    " ".join(f"{v:.1%}" for v in after[:-1]),
                    flush=True,
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("ODDSMITH_CACHE", folder)
        for part in sys.argv[1:] or PARTS:
            globals()[part]()
