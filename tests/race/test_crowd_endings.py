"""Three to eight players with seats that differ, rounds, and a final round that repeats."""

import json
from functools import cache

import numpy as np
import pytest

import oddsmith
from oddsmith.race.rules import referee

SMALL = "dice = 2\nweights = [1, 1, 3]\ntarget = 3\n[points]\n1 = 1\n22 = 2\n"
FLOOD = {"lose": {"33": "score"}}
# The third seat's dice differ from each other, so its turn has more stages.
OWN = {"player": {"2": {"weights": [2, 1, 3]}, "3": {"weights": [[1, 1, 4], [2, 1, 2]]}}}
REPEAT = {"final_round": "repeat"}


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small.toml").write_text(SMALL)
    return lambda **rules: oddsmith.load(tmp_path / "small.toml", **{"players": 3} | rules)


def by_recursion(race, scores, busts, turn, most_turns, most_pot=11):
    """Return each player's chance by trying every move, where play stops after so many turns."""
    terms, seats = race.terms, len(scores)

    def best(values):
        return max(values, key=lambda chances: chances[0])

    @cache
    def solved_turn(scores, busts, turn, turns_left):
        stages = race.tables[turn % seats].stages

        def ended(score, count, offer=None):
            at = (*scores[1:], score), (*busts[1:], count), turn + 1 if terms.has_seats else 0
            *others, own = start(*at, turns_left - 1, offer)
            return np.array([own, *others])

        bust, flood = (ended(*referee.after_bust(terms, scores[0], busts[0], f)) for f in (0, 1))

        @cache
        def worth(pot, stage):
            values = [rolled(pot, stage)] if pot < most_pot else []
            if not values or referee.may_bank(terms, scores[0], pot, not stages[stage].may_bank):
                offer = (pot, stages[stage].passes) if race.piggyback != "off" else None
                values.append(ended(scores[0] + pot, 0, offer))
            return best(values)

        @cache
        def rolled(pot, stage):
            total = float(stages[stage].bust) * bust + float(stages[stage].flood) * flood
            for chance, choices in stages[stage].outcomes:
                kept = (worth(min(pot + points, most_pot), to) for points, to in choices)
                total = total + float(chance) * best(kept)
            return total

        return rolled

    def start(scores, busts, turn, turns_left, offer=None):
        if not turns_left or referee.is_over(terms, scores, turn):
            return [referee.share_of_win(terms, scores, seat) for seat in range(seats)]
        if terms.repeats and max(scores) >= terms.target:  # only the gaps matter
            scores = tuple(max(score - max(scores) + 20, 20 - most_pot) for score in scores)
        rolled = solved_turn(scores, busts, turn, turns_left)
        fresh = rolled(0, race.tables[turn % seats].start)
        can_take = offer and referee.may_piggyback(terms, scores[0])
        return best([fresh, rolled(*offer)]) if can_take else fresh

    return list(start(tuple(scores), tuple(busts), turn, most_turns))


@pytest.mark.parametrize(
    "rules",
    [
        {"final_round": True, "tie": "split", **OWN},
        {"target": 4, **OWN, **FLOOD},
        {"final_round": "equal-turns", **OWN},
        {"final_round": "equal-turns", "piggyback": "anyone", "tie": "split"},
    ],
    ids=json.dumps,
)
@pytest.mark.slow
def test_seats_that_differ_agree_with_the_general_engine(small, rules):
    race = small(**rules)
    best, general = oddsmith.solve(race, full=True), oddsmith.solve(race, engine="general")
    assert best.values == pytest.approx(general.values, abs=2e-8)
    for seat in (1, 2, 3):
        question = {"score": (1, 0, 2), "seat": seat, "roll": (1, 1)}
        found, expected = ({m.move: m.value for m in s.advise(**question)} for s in (best, general))
        assert found == pytest.approx(expected, abs=2e-8)


@pytest.mark.parametrize(
    ("rules", "score", "busts", "seat"),
    [
        ({}, (2, 4, 0, 3), (0, 0, 0, 0), 0),
        ({"opening": 2, **OWN, **FLOOD}, (3, 0, 4, 3), (0, 0, 0, 0), 1),
        ({"streak": {"busts": 2, "penalty": 2}}, (4, 5, 3), (1, 1, 0), 0),
        ({"piggyback": "anyone", **FLOOD}, (1, 4, 2), (0, 0, 0), 0),
        ({"piggyback": "on-board", "opening": 2}, (5, 0, 3, 5), (0, 0, 0, 0), 1),
    ],
)
def test_the_last_of_so_many_rounds_is_exact(small, rules, score, busts, seat):
    race = small(rounds=3, players=len(score), **rules)
    counted = {"busts": busts} if any(busts) else {}
    best = oddsmith.solve(race, score=score, round=3, seat=seat + 1, **counted)
    expected = by_recursion(race, score, busts, 2 * len(score) + seat, len(score), 14)
    assert best.values == pytest.approx(expected, abs=1e-5)
    assert not best.approximate


@pytest.mark.parametrize("rules", [{}, OWN], ids=json.dumps)
def test_earlier_rounds_are_estimated(small, rules):
    race = small(rounds=2, **rules)
    best = oddsmith.solve(race, score=(1, 0, 2))
    expected = by_recursion(race, (1, 0, 2), (0,) * 3, 0, 6, 4)
    assert best.values == pytest.approx(expected, abs=0.02)
    assert best.approximate


@pytest.mark.parametrize("rules", [{}, {"tie": "split", "min_bank": 2}], ids=json.dumps)
def test_a_final_round_that_repeats_is_solved_for_three(small, rules):
    race = small(**REPEAT, **rules)
    for score in [(2, 1, 3), (2, 4, 3)]:
        best, rough = (oddsmith.solve(race, score=score, full=full) for full in (True, False))
        assert best.values == pytest.approx(by_recursion(race, score, (0,) * 3, 0, 9), abs=1e-5)
        assert rough.values == pytest.approx(best.values, abs=0.02)
        assert (best.approximate, rough.approximate) == (False, True)
    assert oddsmith.simulate(race, games=4000, seed=1, full=True).agrees


def test_a_repeating_round_that_leaves_out_the_opening_says_so(small):
    best = oddsmith.solve(small(**REPEAT, opening=2), full=True)
    assert best.approximate
    assert "by the gaps alone" in str(best).replace("\n", " ")


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("toss-up", {"target": 30}),
        ("pig", {"rounds": 3}),
        ("pig", {"target": 20, "player": {"3": {"weights": [2, 1, 1, 1, 1, 1]}}}),
    ],
)
def test_simulation_bears_out_the_estimate_for_four(game, rules):
    best = oddsmith.solve(game, players=4, **rules)
    played = oddsmith.simulate(game, ["optimal"] * 4, games=1500, seed=1, **rules)
    assert best.approximate
    assert played.values == pytest.approx(best.values, abs=0.045)


@pytest.mark.parametrize("rules", [REPEAT, {"rounds": 2}], ids=json.dumps)
def test_only_the_gaps_matter_at_huge_scores(rules):
    def values(*score):
        return oddsmith.solve("pig", score=score, target=20, **rules).values

    huge = 10**9
    assert values(huge, huge + 5, 0, huge + 9) == pytest.approx(values(900, 905, 0, 909), abs=1e-6)


def test_rounds_are_not_solved_in_full(small):
    with pytest.raises(oddsmith.TooLarge, match="Rounds among three"):
        oddsmith.solve(small(rounds=2), full=True)
