"""Taking the luck out of games: against full solutions, and against plain simulation."""

import json

import numpy as np
import pytest

import oddsmith
from oddsmith.model.match import Player
from oddsmith.model.rules import Options
from oddsmith.race.play.context import MatchContext
from oddsmith.training.fitting import untrained
from oddsmith.training.steps import errors_of, step_players


def played(race, strategy, others, count):
    """Return what played some games from the first seat, their steps and their results."""
    context, random = MatchContext(race, Options(full=True)), np.random.default_rng(1)
    learned = untrained(context.sources.estimate, race.players, bool(others))
    others = others and Player(others, others)
    player = step_players(context, Player(strategy, strategy), others, learned)[0]
    return player, *player.play(player.new_games(count, random), random)


def test_perfect_play_comes_to_its_value_and_luck():
    race = oddsmith.load("two-dice-pig", players=3, target=12, piggyback="anyone")
    _, steps, wins = played(race, "optimal", None, 100)
    assert steps[0].stated[0] == pytest.approx(oddsmith.solve(race, full=True).values)
    assert np.abs(np.concatenate(errors_of(steps, wins))).max() < 1e-6


@pytest.mark.parametrize(
    "rules", [{"target": 20, "final_round": True}, {"rounds": 2}], ids=json.dumps
)
def test_a_share_without_luck_is_the_same_and_steadier(rules):
    race = oddsmith.load("pig", players=3, **rules)
    player, steps, wins = played(race, "approximate", "hold:8", 200)
    shares = player.shares(steps, wins)
    plain = oddsmith.simulate(race, ["approximate", "hold:8", "hold:8"], games=4000, seed=1)
    assert shares.mean() == pytest.approx(plain.value, abs=0.025)
    assert shares.std() < wins[:, 0].std() / 3


@pytest.mark.parametrize(
    ("rules", "against"),
    [
        ({"target": 1, "players": 5}, "hold:2"),  # the last seat seldom gets a turn
        ({"target": 3, "players": 3, "finish": "exact"}, None),  # nobody can finish from 2
    ],
)
def test_learning_in_a_tiny_game(rules, against, monkeypatch):
    monkeypatch.setattr("oddsmith.training.learner._MOST_GAMES", 300)
    assert np.isfinite(oddsmith.learn("pig", against, rounds=2, seed=1, **rules).gaps).all()
