from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddsmith
from oddsmith import BadInput, NoAnswer, TooLarge, load
from oddsmith.race.rules.rule_file import KEYS, built_in_names
from oddsmith.race.rules.words import as_toml, sentences

TINY = "dice = 2\ntarget = 10\n[points]\n1 = 1\n"


@pytest.fixture
def rule_file(tmp_path):
    def write(text, name="ours.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def test_defaults(rule_file):
    assert load(rule_file(TINY)).settings() == {
        "name": "ours",
        "players": 2,
        "dice": 2,
        "weights": (1,) * 6,
        "target": 10,
        "opening": 0,
        "min_bank": 0,
        "final_round": False,
        "tie": "first",
        "piggyback": "off",
        "keep": "any",
        "hot_dice": "optional",
        "finish": "reach",
        "nothing": 0,
        "faces": (),
        "add_on": "off",
        "last_pair": "off",
        "wild": "off",
        "neutral": (),
        "roll_after": (),
        "instant_win": (),
        "hot_dice_bonus": 0,
        "points": {"1": 1},
        "lose": {},
        "streak": {},
        "rounds": 0,
        "player": {},
    }


def test_extends_replaces_keys_and_entries(rule_file):
    rule_file('extends = "marbles"\ntarget = 5000\n[points]\n654321 = 1500', "base.toml")
    race = load(rule_file('extends = "base.toml"\n[points]\nbbb = 300\n[lose]\n2222 = "off"'))
    assert (race.name, race.target, race.opening, race.lose) == ("ours", 5000, 700, {})
    assert race.scorer.points((1, 2, 3, 4, 5, 6)) == 1500
    assert race.scorer.points((6, 6, 6)) == 300


def test_a_file_from_notepad_reads_the_same(rule_file):
    clean = load(rule_file(TINY))
    assert load(rule_file("\ufeff" + TINY.replace("\n", "\r\n"))) == clean


@pytest.mark.parametrize(
    "changes",
    [
        {"target": "5,000", "final_round": "no", "piggyback": "On_Board", "points.111": "1,000"},
        {"TARGET": "5_000", "Final-Round": "OFF", "piggyback": "on-board", "points": {111: 1000.0}},
    ],
)
def test_changes_as_people_type_them(changes):
    clean = {"target": 5000, "final_round": False, "piggyback": "on-board", "points": {"111": 1000}}
    assert load("Marbles", **changes) == load("marbles", **clean)


def test_fewer_dice_leave_inherited_combinations_behind():
    assert list(load("marbles", dice=3).points) == ["1", "5", "AAA"]


@pytest.mark.parametrize("game", built_in_names())
def test_printed_rules_read_back(game, rule_file):
    race = load(game, name='Our "own" \\ rules 🎲', lose={"3+": "turn"})
    assert load(rule_file(as_toml(race))) == race


def test_a_streak_is_inherited_entry_by_entry(rule_file):
    race = load(rule_file('extends = "zilch"\n[Streak]\nFloor = "-1,000"'), **{"streak.busts": "2"})
    assert race.streak == {"busts": 2, "penalty": 500, "floor": -1000}
    assert "2 busts in a row take 500 off your score, but never below -1,000" in "".join(
        sentences(race)
    )
    assert load("zilch", streak={"busts": 0}).terms.penalty == 0


def test_the_unit_counts_what_a_streak_can_take():
    assert load("zilch", streak={"penalty": 125}).scorer.unit == 25
    assert load("zilch", streak={"floor": -110}).scorer.unit == 10


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("[streak]\nbusts = 3", "streak.penalty is missing"),
        ("[streak]\npenalty = 3", "streak.busts is missing"),
        ("[streak]\nbusts = 3\npenalty = -5", "write it with no minus"),
        ("floor = 500", r"floor is inside \[points\]. Move it under a line \[streak\]"),
        ("[streak]\nbusts = 99\npenalty = 5", "streak.busts must be at most 20"),
        ("[streak]\nbust = 3", "Did you mean 'busts'"),
        ('[lose]\n"1+" = "turn"', r"points.1 can never be kept: .* matches lose.1\+"),
        ('66 = 3\n[lose]\n66 = "score"', "points.66 can never be kept"),
    ],
)
def test_flawed_tables_are_named_with_their_file(rule_file, more, message):
    with pytest.raises(BadInput, match=f"ours.toml: .*{message}"):
        load(rule_file(TINY + more))


def test_a_combination_needs_enough_dice_that_show_its_faces(rule_file):
    weights = "weights = [[1, 1, 1], [1, 1, 0]]\n"
    assert "23" in load(rule_file(weights + TINY + "23 = 4")).points
    with pytest.raises(BadInput, match=r"points\.33 can never be rolled"):
        load(rule_file(weights + TINY + "33 = 4"))


def test_a_later_lose_entry_leaves_a_combination_behind():
    race = load("marbles", lose={"5+": "turn"})
    assert "5" not in race.points
    assert load(race, target=5000).points == race.points


def test_rules_in_words():
    text = " ".join(sentences(load("marbles", points={"AABBCC": 1500, "AAAABB": 1500})))
    for fact in (
        "11,000 points with 6 dice",
        "Three pairs score 1,500",
        "Four of a kind and a pair scores 1,500",
        "500 for 1s, 200 for 2s",
        "exactly four 2s is a flood",
        "only 700 or more",
        "the next player may piggyback",
        "one more turn",
    ):
        assert fact in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("targte = 5\n" + TINY, "ours.toml: Unknown key 'targte'. Did you mean 'target'?"),
        ("target = 5", "dice is missing"),
        ("Dice = 3\n" + TINY, "dice is given twice"),
        (TINY + "opening = 5", "opening is inside [points]"),
        (TINY + "1A = 5", "all digits"),
        (TINY + "12 = 5\n21 = 6", "21 and 12 name the same dice"),
        (TINY + "AA = 5\nbb = 6", "bb and AA name the same dice"),
        (TINY + "7 = 5", "ours.toml: points.7 can never be rolled: it has a 7"),
        (TINY + "111 = 5", "needs 3 dice"),
        (TINY + "AA = [1, 2]", "points.AA lists 2 amounts"),
        (TINY + "2 = [1, 2]", "points.2 must be a whole number"),
        (TINY + "2 = -5", "at least 0"),
        (TINY + "2 = 1.5", "whole number"),
        (TINY + '[lose]\n12 = "turn"', "one face repeated"),
        (TINY + '[lose]\n2 = "all"', "turn, score or off"),
        ('piggyback = "yes"\n' + TINY, "off, anyone or on-board"),
        ("piggyback = off\n" + TINY, "line 1"),
        ("weights = [0, 0]\n" + TINY, "not all 0"),
        ('finish = "exact"\nfinal_round = true\n' + TINY, "cannot go with a final round"),
        ('finish = "exact"\nopening = 11\n' + TINY, "above the target"),
        ('finish = "exact"\n' + TINY.replace("1 = 1", "1 = 3"), "no multiple of 3"),
        ("players = 9\n" + TINY, "players must be at most 8"),
        ('name = "\\u001b[2J"\n' + TINY, "one short line of plain text"),
        ('extends = "ours.toml"', "loop"),
        ('extends = "marbels"', "Did you mean 'marbles'?"),
        ('extends = "gone.toml"', "gone.toml: No such file"),
        (TINY.encode("utf-16"), "Save it again as UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 100_001, "at most 100,000 characters"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_files(text, message, rule_file):
    with pytest.raises(BadInput) as error:
        load(rule_file(text))
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"points": {"A": 0}}, "nobody can ever bank"),
        ({"lose": {str(face): "turn" for face in range(2, 7)}}, "nobody can ever bank"),
        ({"hot_dice": "forced"}, "nobody can ever bank"),
        ({"nothing": 5}, "never bust"),
        ({"points": {"1": 1}}, "never bust"),
        (
            {"dice": 2, "points": {"AA": 1, "AB": 1}},
            "never bust",
        ),  # one die can, but needn't be left
    ],
)
def test_rules_that_cannot_be_played(changes, message):
    with pytest.raises(NoAnswer, match=message):
        load("pig", **changes)


def test_too_many_rolls():
    with pytest.raises(TooLarge, match="too many different rolls"):
        load("pig", dice=12, weights=[1] * 20, points={"A": 1})


@given(
    st.dictionaries(
        st.sampled_from([*KEYS, "points.A", "points.12", "lose.1+", "points.", "x"]),
        st.text("0123,_- ", max_size=1) | st.text(max_size=4) | st.lists(st.integers(-1, 3)),
        max_size=3,
    )
)
def test_any_change_gives_rules_or_a_message(changes):
    with suppress(oddsmith.OddsmithError):
        assert load("pig", **changes).table.stages
