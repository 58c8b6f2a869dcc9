import re
from collections import Counter
from statistics import fmean

import pytest

from oddsmith import Game, d, move, sample, simulate, sweep, tournament
from oddsmith.arena import tournament as tournaments
from oddsmith.arena.estimates import PERCENTILES, Estimate
from oddsmith.arena.precision import rounded, with_margin
from oddsmith.arena.verdict import Check
from oddsmith.guide.study import compared

AGREE = "figures agree"


def test_a_simulation_says_agree_only_inside_its_interval():
    runs = [simulate("cornhole", games=200, seed=seed) for seed in range(60)]
    for run in runs:
        is_inside = run.interval[0] <= run.computed[0] <= run.interval[1]
        assert run.inside == is_inside == (AGREE in str(run)) == ("outside" not in str(run))
    assert {run.inside for run in runs} == {True, False}


def test_a_sample_says_agree_only_inside_every_interval():
    runs = [sample("marbles", "rolls", 2000, seed, left=6) for seed in range(12)]
    for run in runs:
        outside = [f for f in run.figures if not f.interval[0] <= f.computed <= f.interval[1]]
        assert (AGREE in str(run)) == (not outside)
        assert len(re.findall(r"  outside$", str(run), re.MULTILINE)) == len(outside)
    assert {run.inside for run in runs} == {True, False}


@pytest.mark.parametrize(("computed", "agrees"), [(0.5, True), (0.515, True), (0.521, False)])
def test_a_reports_verdict_is_that_of_the_interval_beside_it(computed, agrees):
    sampled = Estimate.of_counts(Counter({0: 5000, 1: 5000}), is_chance=True)
    grid, verdict = compared("", [("wins", Check(computed, sampled))], 3)
    shown, _, low, high = map(float, re.findall(r"[\d.]+", " ".join(grid.rows[1])))
    assert (low <= shown <= high) == (AGREE in verdict) == agrees


@pytest.mark.parametrize(
    ("value", "margin", "is_chance", "text"),
    [
        (0.51234, 1e-9, True, "51.23%"),
        (0.51234, 0.0004, True, "51.2%"),
        (0.51234, 0.3, True, "51%"),
        (11_249, 60, False, "11,200"),
        (8, 500, False, "unknown"),
        (-0.04, 0.5, False, "0"),
        (1.23456, None, False, "1.23"),
    ],
)
def test_a_rounded_figure_has_no_digit_finer_than_its_margin(value, margin, is_chance, text):
    assert rounded(value, margin, is_chance) == text


def test_a_margin_never_reads_as_nothing_nor_zero_as_negative():
    assert with_margin(-1e-7, 1e-7, True, sign="+") == "+0.00% ± 0.01%"


def test_simulated_figures_stand_beside_margins():
    assert re.search(r"turns in a game +[\d.]+ ± ", str(simulate("pig", games=100, target=20)))
    crowd = {"games": 200, "players": 3, "target": 1000}
    swept = sweep("marbles", ["hold:N"], vary={"N": [300]}, **crowd)
    assert re.search(r"300 +[\d.]+% ± [\d.]+% +[\d.]+ ± [\d.]+\n", str(swept))
    ranked = str(tournament("marbles", ["pencil", "hold:300"], **crowd))
    figures = re.findall(r"[\d.]+%(?! margin)( +± [\d.]+%)?", ranked)
    assert len(figures) == 6
    assert all(figures)


@pytest.mark.slow
def test_margins_allow_for_a_sample_of_the_seatings(monkeypatch):
    def ranking(seed):
        entered = [f"hold:{least}" for least in (1, 3, 5, 7, 9)]
        return tournament("pig", entered, seed=seed, players=3, target=9).ranking

    truth = {standing.strategy: standing.value for standing in ranking(0)}
    monkeypatch.setattr(tournaments, "MOST_SEATINGS", 60)
    standings = [standing for seed in range(8) for standing in ranking(seed)]
    assert fmean(abs(s.value - truth[s.strategy]) <= s.margin for s in standings) > 0.8


@pytest.mark.parametrize(
    "totals", [(-1e-12, -2e-12), (3e-7,), (0.01, 0.04, 0.9), (61, 96), (-96, -61), (1251, 1349)]
)
def test_a_percentile_lies_among_the_totals(totals):
    class Prize(Game):
        @move
        def take(self):
            self.gain(totals[self.throw(d(len(totals))) - 1])
            self.end()

    lines = str(simulate(Prize, ["random"], games=100, seed=1)).splitlines()
    row = [line for line in lines if line.startswith("total")][-1]
    for shown in row.split()[-len(PERCENTILES) :]:
        assert min(totals) <= float(shown.replace(",", "")) <= max(totals)
