"""Time and judge play among three to eight: `python benchmarks/crowds.py [PART]...`.

The parts are `times`, `losses`, `tables`, `calibration` and `questions`, and all take about 40
minutes. `times` starts from an empty cache folder, and the others use what it leaves there.
"""

import os
import sys
import tempfile
from math import sqrt
from statistics import fmean, stdev

import numpy as np
from timing import whole_process

import oddsmith
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import Player
from oddsmith.model.rules import Options
from oddsmith.race.play import games
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.lockstep import NUMBER, PASSED, STAGE
from oddsmith.race.play.match import RaceMatch

TRIOS = {"farkle-simple": {"players": 3}, "marbles": {"players": 3, "target": 3000}}
EIGHT = "advise marbles score={},4100,900,0,7000,9800,2500,{}"
BATCH = 100  # games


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

            print(
                f"{name}, {strategy}: {interval(list(in_parallel(lost, range(30))))} under a third",
                flush=True,
            )


def share(strategy, others, seats, count):
    """Return a strategy's share of wins with its 95% margin, from as many games in each seat."""
    tables = [np.roll([strategy, *[others] * (seats - 1)], seat).tolist() for seat in range(seats)]
    won = fmean(
        oddsmith.simulate("marbles", table, count // seats, seed).values[seed]
        for seed, table in enumerate(tables)
    )
    return f"{100 * won:.1f} ± {196 * sqrt(won * (1 - won) / count):.1f}"


def tables():
    for seats in (4, 6):
        for others in ("pencil", "max-points"):
            print(
                f"approximate among {others}, {seats} seats:",
                share("approximate", others, seats, 6000),
                flush=True,
            )
    oddsmith.learn("marbles", players=4)
    print(f"learned among approximate, 4 seats: {share('learned', 'approximate', 4, 12_000)}")
    oddsmith.learn("marbles", "pencil", players=4)
    print(
        "learned:pencil among pencil, 4 seats:",
        share("learned:pencil", "pencil", 4, 6000),
        flush=True,
    )


def stated_and_won(match, batch):
    """Return by tenth how often a chance was stated, and the sum of results less chances."""
    notes, stated, numbers = match.notes(BATCH), [], []
    for seat, live, turns in match.steps(1, range(batch * BATCH, (batch + 1) * BATCH), notes):
        fresh = turns.rolls[turns.firsts[:-1], -1]
        taken = turns.rolls[turns.firsts[:-1] + live[:, PASSED], live[:, STAGE]]
        takes = (live[:, PASSED] > 0) & (taken[:, 0] > fresh[:, 0])
        stated.append(np.roll(np.where(takes[:, None], taken, fresh), seat, axis=1))
        numbers.append(live[:, NUMBER])
    chances, won = np.concatenate(stated).ravel(), notes.wins[np.concatenate(numbers)].ravel()
    tenths = np.minimum(10 * chances, 9).astype(int)
    return np.bincount(tenths, minlength=10), np.bincount(tenths, won - chances, 10)


def calibration():
    for seats, count in (4, 120), (6, 100):
        match = seated(
            MatchContext(oddsmith.load("marbles", players=seats), Options()),
            ["approximate"] * seats,
        )
        counts, gaps = np.stack(
            list(in_parallel(lambda n, m=match: stated_and_won(m, n), range(count))), axis=1
        )
        gap = gaps.sum(axis=0) / counts.sum(axis=0)
        # Positions of one game share its result, so the margin comes from whole batches.
        margin = 1.96 * np.sqrt(((gaps - gap * counts) ** 2).sum(axis=0)) / counts.sum(axis=0)
        print(f"{seats} seats, {count * BATCH:,} games, results less stated chances by tenth:")
        print(
            "  ".join(f"{100 * g:+.1f} ± {100 * m:.1f}" for g, m in zip(gap, margin, strict=True)),
            flush=True,
        )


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
        for part in sys.argv[1:] or ["times", "losses", "tables", "calibration", "questions"]:
            globals()[part]()
