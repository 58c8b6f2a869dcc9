"""What the shipped adviser does besides giving figures. Natively, Numba compiles its kernels."""

import json

import numpy as np
import pytest

import oddsmith
from oddsmith.api import rules_for
from oddsmith.api.playing import start_game
from oddsmith.model.advice import advise
from oddsmith.model.rules import Options
from oddsmith.phone.adviser import ShippedAdviser
from oddsmith.phone.packing import packed, unpacked
from oddsmith.phone.values import export


@pytest.fixture(scope="module")
def race():
    return oddsmith.load("pig", target=40, piggyback="anyone")


@pytest.fixture(scope="module")
def exported(race):
    manifest, parts = export(race, Options(full=False), cards=False)
    return json.loads(json.dumps(manifest)), parts


def advice(adviser, race, **fields):
    return advise(race, adviser.optimum(race), race.position(fields))


def test_a_turn_fetches_only_the_gains_at_its_scores(race, exported):
    manifest, parts = exported
    fetched = []
    adviser = ShippedAdviser([manifest], lambda name: fetched.append(name) or parts[name])
    advice(adviser, race, score=[20, 35], pot=4, roll=[5])
    assert len(fetched) == 2
    advice(adviser, race, score=[3, 35], pot=4, roll=[5])
    assert len(fetched) == 3


def test_advice_comes_once_a_failed_fetch_works(race, exported):
    manifest, parts = exported
    at_hand = {}

    def fetch(name):
        if name not in at_hand:
            raise oddsmith.OddsmithError(name)
        return at_hand[name]

    adviser = ShippedAdviser([manifest], fetch)
    for _ in range(2):
        with pytest.raises(oddsmith.OddsmithError) as raised:
            advice(adviser, race, score=[5, 9], pot=4, roll=[5])
        at_hand[str(raised.value)] = parts[str(raised.value)]
    assert not advice(adviser, race, score=[5, 9], pot=4, roll=[5]).approximate


def test_rules_are_known_under_any_name_and_others_play_for_points(race, exported):
    adviser = ShippedAdviser([exported[0]], exported[1].__getitem__)
    renamed, changed = race.changed(name="Ours", players=5), race.changed(target=41)
    assert adviser.optimum(renamed).objective.name == "win"
    assert adviser.machines(renamed) == ["optimal", "max-points", "random"]
    assert adviser.optimum(changed).objective.name == "points"
    assert adviser.machines(changed) == ["max-points", "random"]
    rolled = changed.position({"roll": [5]})
    assert adviser.choose(changed, "card", rolled) == adviser.choose(changed, "max-points", rolled)
    with pytest.raises(oddsmith.NoAnswer, match="no advice"):
        adviser.optimum(rules_for(oddsmith.load("threes")))


def test_games_with_the_same_rules_keep_their_own_cards(race, exported):
    manifests = [exported[0] | {"name": name} for name in ("Ours", "Theirs")]
    adviser = ShippedAdviser(manifests, exported[1].__getitem__)
    for manifest in manifests:
        assert adviser.manifest_of(race.changed(name=manifest["name"])) is manifest


@pytest.mark.parametrize("target", [40, 41])
def test_a_whole_game_is_valued(exported, tmp_path, target):
    adviser = ShippedAdviser([exported[0]], exported[1].__getitem__)
    rules = {"target": target, "piggyback": "anyone"}
    game = start_game("pig", ["max-points"] * 2, rules, None, 1, tmp_path / "g.json", adviser)
    game.play_on()
    assert game.now.result
    assert all(worth and len(worth) == 2 for worth in game.worths())


def test_a_game_with_secrets_is_refused():
    with pytest.raises(oddsmith.BadInput, match="on a phone"):
        export(rules_for(oddsmith.load("kuhn-poker")), Options())


def test_arrays_come_back_from_packing():
    smooth = np.sin(np.add.outer(np.arange(90), np.arange(80)) / 50)
    arrays = {
        "smooth": smooth,
        "endless": np.where(smooth > 0.9, np.inf, smooth),
        "whole": (2**32 * np.abs(smooth) * 0.999).astype(np.uint32),
        "keys": np.arange(5000) * 3 - 2**61,
        "zeros": np.zeros(5000, np.int16),
        "empty": np.zeros((1, 0)),
        "number": np.array(1e-13),
    }
    found = unpacked(packed(arrays))
    assert np.abs(found.pop("smooth") - smooth).max() < 3e-11
    for name, array in found.items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)


@pytest.mark.slow
def test_a_class_is_advised_from_its_shipped_values():
    rules = rules_for(oddsmith.load("cash-king", moves=5))
    manifest, parts = export(rules, Options())
    adviser = ShippedAdviser([json.loads(json.dumps(manifest))], parts.__getitem__)
    solution = oddsmith.solve("cash-king", moves=5)
    for row in solution.table():
        ours, theirs = advice(adviser, rules, **row.fields), solution.advise(**row.fields)
        assert {m.move: m.value for m in ours} == pytest.approx({m.move: m.value for m in theirs})
    with pytest.raises(oddsmith.NoAnswer, match="no game comes to it"):
        advice(adviser, rules, left=9, face=3)
