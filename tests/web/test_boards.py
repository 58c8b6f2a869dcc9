"""What the page is told of each kind of game."""

import random
import re

import pytest
from serving import settings, uploaded

import oddsmith
from oddsmith.table import record as records

LOADED = [[1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1], [3, 1, 1, 1, 1, 0]]
GAMES = {
    "marbles": settings("marbles", target=2000),
    "streak": settings("farkle-facebook", target=1000),
    "toss-up": settings("toss-up", target=15, dice=4),
    "differing": settings("greed", dice=3, weights=LOADED, target=600, opening=0),
    "rounds": settings("pig", rounds=3),
    "exact": settings("pig", target=20, finish="exact"),
    "zombie-dice": "zombie-dice",
    "yahtzee": "yahtzee",
}


def any_step(direct, game, chooser):
    turn = game["turn"]
    if turn["options"] and not turn["due"]:
        return direct.step(game, {"move": chooser.choice(turn["options"])["move"]})
    if game["dice"] == "simulated":
        return direct.step(game, "throw")
    while True:
        step = {"roll": [chooser.choice(faces)["value"] for faces in turn["due"]]}
        asked = {"revision": game["revision"], "step": step}
        status, answer = direct.request(f"api/games/{game['id']}/steps", asked)
        if status == 200:
            return answer
        assert "The cup does not hold" in answer["problem"]


def told(game):
    return " ".join(" ".join([each["headline"], *each["sentences"]]) for each in game["events"])


def scores(game):
    return [each["score"] for each in game["players"]]


@pytest.mark.parametrize("dice", ["real", "simulated"])
@pytest.mark.parametrize("name", GAMES)
def test_a_whole_game_and_every_undo(direct, name, dice):
    chooser, more = random.Random(1), {"target": 3} if name == "zombie-dice" else {}
    other = {"name": "South", "strategy": "random" if dice == "simulated" else None}
    game = direct.new_game(GAMES[name], ["North", other], dice=dice, seed=1, **more)
    seen = []
    while not game["outcome"]:
        seen.append((game["turn"], scores(game)))
        turn, advice = game["turn"], direct.advice(game)
        assert len(turn["aside"] + turn["dice"] + turn["due"]) <= game["most_dice"]
        assert {m["move"] for m in turn["options"]} <= {m["move"] for m in advice["moves"]}
        assert not {"0%", "100%"} & set(advice["values"].values())
        game = any_step(direct, game, chooser)
        assert told(game).strip() or game["events"] == []

    history, review = (direct.ask(f"games/{game['id']}/{each}") for each in ("history", "review"))
    assert history["chart"]
    expected = oddsmith.review(records.folder() / f"{game['id']}.json")
    assert sum(each["mistakes"] for each in review["players"]) == len(expected.mistakes)
    for before in reversed(seen):
        game = direct.step(game, "undo")
        assert (game["turn"], scores(game)) == before
    assert not game["can_undo"]


@pytest.mark.parametrize(
    ("rules", "score", "steps", "said"),
    [
        ("marbles", 800, ["223346"], "Bust! Nothing in this roll scores. A loses the turn."),
        ("marbles", 800, ["222215"], "exactly four 2s floods.* the whole score of 800."),
        ("marbles", 0, ["123456", "keep 123456 roll"], "Hot dice! .* rolls all 6 again."),
        ("marbles", 10_500, ["555234", "keep 555 bank"], "Final round! .* B has one more turn"),
        (GAMES["exact"], 18, ["5"], "Every keep would pass the target"),
        (settings("greed", instant_win="AAAAA"), 0, ["33333"], "An outright win!"),
    ],
)
def test_what_happens_is_explained(direct, rules, score, steps, said):
    game = direct.new_game(rules, [{"name": "A", "score": score}, "B"])
    steps = [{"roll" if step.isdigit() else "move": step} for step in steps]
    assert re.search(said, told(direct.step(game, *steps)))


@pytest.mark.parametrize(("score", "penalty"), [(900, 500), (300, 300), (0, 0)])
def test_a_penalty_is_stated_as_what_it_will_take(direct, score, penalty):
    bust = {"lose": "turn"}
    game = direct.step(direct.new_game("zilch", [{"name": "A", "score": score}]), bust, bust)
    rule = "a penalty of 500"
    if penalty < 500:
        rule += f", but nobody drops below 0, so it takes {penalty}"
    warning = f"A bust now makes 3 in a row, and brings {rule}."
    assert game["notes"] == ([warning] if penalty else [])
    game = direct.step(game, bust)
    assert scores(game) == [score - penalty]
    assert f"3 busts in a row bring {rule}." in told(game)


def test_figures_have_units_and_are_not_certain_too_soon(direct):
    rules = settings("pig", target=100)
    assert re.fullmatch(r"12\.5 turns", direct.advice(direct.new_game(rules, ["A"]))["values"]["0"])
    game = direct.new_game(GAMES["marbles"], [{"name": "A"}, {"name": "B", "score": 30_000}])
    assert direct.advice(game)["values"] == {"0": "<1%", "1": ">99%"}
    game = direct.step(direct.new_game(rules, [{"name": "A", "score": 98}, "B"]), {"roll": [5]})
    assert direct.advice(game)["moves"][0]["worth"] == "wins"


def test_zombie_dice_give_the_librarys_advice_and_take_corrections(direct):
    game = direct.new_game("zombie-dice", target=3)
    faces = {die["name"]: die["value"] for die in game["turn"]["due"][0]}
    roll = [faces[name] for name in ("red shotgun", "green brain", "yellow footprints")]
    game = direct.step(game, {"roll": roll})
    assert sorted(die["value"] for die in game["turn"]["dice"]) == sorted(roll)
    table = [{"player": 0, "score": 1, "name": "East"}, {"player": 1, "score": 2}]
    game = direct.step(game, {"table": table})
    expected = oddsmith.solve("zombie-dice", target=3).advise(
        score=(1, 2), pot=1, cup=(5, 3, 2), feet=(0, 1, 0), shotguns=(0, 0, 1)
    )
    assert [(m["move"], m["value"]) for m in direct.advice(game)["moves"]] == [
        move[:2] for move in expected
    ]
    assert direct.step(game, {"bank": 4}, {"lose": "turn"})["outcome"] == "East won."


def test_undoing_a_roll_for_a_machine_leaves_the_turn_before(direct):
    game = direct.new_game("zombie-dice", ["A", {"name": "M", "strategy": "random"}], target=3)
    game = direct.step(game, {"roll": [1, 1, 2]}, {"move": "stop"})
    undone = direct.step(game, {"roll": [1, 2, 2]}, "undo")
    assert (scores(undone), undone["turn"]) == ([2, 0], game["turn"])


def test_yahtzee_keeps_each_card_with_its_bonuses(direct):
    game = direct.new_game("yahtzee")
    for face, box in ((6, "yahtzee"), (6, "sixes"), (5, "fives"), (4, "fours")):
        game = direct.step(game, {"roll": [face] * 5}, {"move": f"score {box}"})
        game = direct.step(game, {"roll": [1, 2, 3, 4, 6]}, {"move": f"score {box}"})
    sheet = direct.ask(f"games/{game['id']}/history")["sheet"]
    north = {row["label"]: row["cells"]["0"]["text"] for row in sheet if "0" in row["cells"]}
    boxes = {"fours": "20", "fives": "25", "sixes": "30", "yahtzee": "50"}
    assert north == boxes | {"upper boxes": "75", "bonuses": "335"}
    assert scores(game) == [460, 10]

    game = direct.step(game, {"table": [{"player": 1, "name": "West"}, {"name": "East"}]})
    assert [(each["name"], each["score"]) for each in game["players"]] == [
        ("West", 10),
        ("East", 0),
    ]
    assert direct.advice(game)["values"]["2"] == "255 points"


def test_games_are_listed_as_they_stand_named_replayed_and_deleted(direct):
    games = [direct.new_game("pig") for _ in range(22)]
    table = [{"player": 0, "name": "East", "score": 40}, {"player": 1}]
    game = direct.step(games[0], {"table": table})
    direct.ask(f"games/{game['id']}/title", {"title": "New Year"})
    direct.step(game, {"lose": "turn"})  # which the title has not made stale
    listed = direct.ask("recent", {"count": 20})
    first = listed["games"][0]
    assert (first["title"], scores(first), listed["has_more"]) == ("New Year", [40, 0], True)
    assert direct.ask("home")["names"] == ["East", "South", "North"]

    again, joined = (direct.ask(f"games/{game['id']}/again", {}) for _ in range(2))
    assert (again["id"], again["players"][0]["name"], scores(again)) == (
        joined["id"],
        "East",
        [0, 0],
    )
    file = direct.ask(f"games/{game['id']}/record")
    for _ in range(2):
        direct.ask(f"games/{game['id']}/delete", {})
    assert direct.request(f"api/games/{game['id']}")[0] == 404

    for _ in range(2):
        back = direct.ask("open-record", uploaded(file["text"].encode(), file["name"]))
    assert scores(direct.ask(f"games/{back['id']}")) == [40, 0]
    assert len(direct.ask("recent", {"count": 50})["games"]) == 23


def test_a_damaged_record_is_listed_with_its_problem(direct):
    game = direct.new_game("pig")
    (records.folder() / f"{game['id']}.json").write_text("{")
    (listed,) = direct.ask("recent", {"count": 5})["games"]
    assert listed["problem"].startswith(f"{game['id']}.json: This is not valid JSON")
    assert direct.ask("home")["latest"] is None


@pytest.mark.parametrize("rules", [settings("pig", target=12), "yahtzee"])
def test_every_machine_that_is_offered_can_play(direct, rules):
    machines = direct.ask("about", {"rules": rules})["machines"]
    for machine in machines:
        seats = [{"name": "M", "strategy": machine["strategy"]}, "You"]
        game = direct.new_game(rules, seats, dice="simulated", seed=1)
        assert game["events"][-1]["ends_turn"]
    assert len(machines) >= 2


def test_zombie_dice_say_how_to_play_to_any_target(direct):
    about = direct.ask("about", {"rules": "zombie-dice", "target": 7})
    assert "7" in about["sentences"][0]
    assert "shotgun" in " ".join(about["sentences"])
    assert not about["caveat"]
