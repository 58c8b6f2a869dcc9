import os
import shlex

import pytest

import oddsmith
from oddsmith import BadInput, load, solve
from oddsmith.api.playing import Solver, start_game
from oddsmith.arena.players import with_setting
from oddsmith.cli.arguments import tidied
from oddsmith.model.files import parse_json, parse_toml, python_file, replacing
from oddsmith.model.rules import Options
from oddsmith.race.rules import rule_file


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("run", "123456"),
        ("Straight", "123456"),
        ("strait", "123456"),
        ("PAIR", "mean AA?"),
        ("trio", "mean AAA?"),
        ("ones", "mean 1, or 111"),
        ("six", "mean 6, or 666"),
        ("three", "mean 3, or 333"),
        ("5s", "mean 5, or 555"),
        ("three_ones", "mean 111?"),
        ("1,1,1", "mean 111?"),
        ("3 pairs", "mean AABBCC?"),
        ("4-of-a-kind", "mean AAAA?"),
        ("full", "mean AAABB?"),
        ("bonus", "write ABCDE"),
        ("strt", "123456"),
        ("st", "123456"),
        ("smstr", "12345 and 23456"),
        ("trpl", "mean AAA?"),
        ("prs", "mean AA?"),
        ("fh", "mean AAABB?"),
        ("oops", "write AABC"),
        ("dry", "write ABC"),
        ("KQJ", "write ABC"),
    ],
)
def test_a_word_is_not_a_pattern(key, meant):
    with pytest.raises(BadInput) as error:
        load("farkle", points={key: 100})
    assert meant in str(error.value)


@pytest.mark.parametrize(
    ("key", "same"),
    [
        ("XXYYZZ", "AABBCC"),
        ("aabbcc", "AABBCC"),
        ("abcabc", "AABBCC"),
        ("xyz", "ABC"),
        ("BCDEF", "ABCDE"),
        ("AAX", "AAB"),
        ("ABX", "ABC"),
        ("KKKQQ", "AAABB"),
        ("OOXX", "AABB"),
        ("KKKQ", "AAAB"),
        ("PPQQR", "AABBC"),
        ("XYXY", "AABB"),
        ("nnn", "AAA"),
    ],
)
def test_a_pattern_has_many_spellings(key, same):
    one, other = (rule_file.read("greed", {"dice": 6, f"points.{k}": 50}) for k in (key, same))
    assert oddsmith.Race(**one.settings()).scorer.combinations == (
        oddsmith.Race(**other.settings()).scorer.combinations
    )


@pytest.mark.parametrize(
    ("key", "meant"), [("ones", '"1+"'), ("four twos", "mean 2222?"), ("pair", "mean 11, 22")]
)
def test_a_word_under_lose(key, meant):
    with pytest.raises(BadInput) as error:
        load("farkle", lose={key: "turn"})
    assert meant in str(error.value)


@pytest.mark.parametrize(
    "line",
    [
        "target = 5.000",
        'target = "5.000"',
        "target = 12.345",
        "[points]\n111 = 1.000",
        "[points]\nAAA = [1.000, 200, 300, 400, 500, 600]",
        "[streak]\nfloor = -2.500",
    ],
)
def test_dotted_thousands_in_a_rule_file(tmp_path, line):
    (tmp_path / "ours.toml").write_text(f'extends = "zilch"\n{line}')
    with pytest.raises(BadInput, match=r"For thousands write -?[0-9]{4,5},"):
        load(tmp_path / "ours.toml")


@pytest.fixture
def strategies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text("bank = 1.000")
    (tmp_path / "mine.py").write_text(
        "def chase(g, enough=5):\n    return 'bank' if g.pot >= enough else 'roll'"
    )


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: solve("marbles", score="1.000,4.100"),
        lambda: solve("marbles", pot="1.000", left=2),
        lambda: load("marbles", **parse_json('{"target": 1.000}')),
        lambda: oddsmith.evaluate("pig", ["mine.toml"], target=9),
        lambda: oddsmith.evaluate("pig", ["hold:1.000"], target=9),
        lambda: oddsmith.evaluate("pig", ["mine.py:chase:1.000"], target=9),
        lambda: oddsmith.sweep("pig", vary={"target": "1.000,2.000"}),
        lambda: oddsmith.sweep("pig", ["hold:N"], vary={"N": "1.000"}, target=9),
        lambda: oddsmith.sweep("pig", ["mine.py:chase"], vary={"enough": "1.000"}, target=9),
        lambda: start_game("pig", ["A", "hold:1.000"], {}, None, 1, None, Solver(Options())),
        lambda: load("marbles", target="1 000"),
        lambda: solve("pig", score="1,000"),
        lambda: oddsmith.sweep("pig", vary={"opening": "1,000"}),
    ],
)
def test_a_thousand_is_never_read_as_one(strategies, attempt):
    with pytest.raises(BadInput, match="write 1000"):
        attempt()


def test_decimals_stay_decimals():
    assert load("marbles", **parse_toml("target = 5000.0")).target == 5000
    assert load("marbles", target=5000.0).target == 5000
    assert load("gambler", heads="0.250").heads == 0.25
    rows = oddsmith.sweep("gambler", vary={"heads": "0.250,1.000"}, start=1, target=2)
    assert [(row.settings["heads"], row.value) for row in rows] == [(0.25, 0.25), (1, 1)]


@pytest.mark.parametrize("fields", [{"roll": "1523"}, {"left": 3}, {"left": 0}, {"hand": "1,2"}])
def test_dice_that_were_kept_need_a_pot(fields):
    with pytest.raises(BadInput, match="Give the pot"):
        solve("marbles", target=1000, **fields)
    best = solve("marbles", target=1000)
    with pytest.raises(BadInput, match="Give the pot"):
        best.advise(**fields)
    assert list(best.table(score=(0, 0), **fields))  # a table goes through the pots itself


def test_busts_of_players_who_are_not_there_are_refused():
    with pytest.raises(BadInput, match="an entry for each score"):
        solve("zilch", busts="1,0,2")


@pytest.mark.parametrize(
    "roll", ["1-5-2-3", "1 - 5 - 2 - 3", "1/5/2/3", "1;5;2;3", "1.5.2.3", "15 23", "[1, 5, 2, 3]"]
)
def test_rolls(roll):
    assert load("marbles").read_roll(roll) == (1, 5, 2, 3)


@pytest.mark.parametrize(
    ("score", "read"), [("300-400", (300, 400)), ("300/400", (300, 400)), ("300 -400", (300, -400))]
)
def test_scores(score, read):
    assert load("farkle-facebook").position({"score": score}).score == read


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("advise marbles roll=1 5 2 3 --json", "advise marbles 'roll=1 5 2 3' --json"),
        (
            "advise zilch score=50, -100, pot=50, left=1",
            "advise zilch 'score=50, -100' pot=50 left=1",
        ),
        (
            "solve pig target = 9 tie = split pot= 3 left =1",
            "solve pig target=9 tie=split pot=3 left=1",
        ),
        ("solve Mississippi Marbles target=900", "solve 'Mississippi Marbles' target=900"),
        ("sweep pig --vary keep=any, all --seed 1", "sweep pig --vary 'keep=any, all' --seed 1"),
        ("evaluate pig score=1,2, optimal C:/a=b.py", "evaluate pig score=1,2 optimal C:/a=b.py"),
        ("help", "--help"),
        ("help advise", "advise --help"),
        ("advise help", "advise --help"),
    ],
)
def test_words_that_a_shell_split(typed, meant):
    assert tidied(typed.split()) == shlex.split(meant)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("10000", "ten-thousand"),
        ("10,000", "ten-thousand"),
        ("10.000", "ten-thousand"),
        ("zonk", "zilch"),
        ("Mississippi Marbles", "marbles"),
        ("Two-dice Pig", "two-dice-pig"),
        ("Shut the Box", "shut-the-box"),
        ("CashKing", "cash-king"),
    ],
)
def test_names_of_games(typed, name):
    assert repr(load(typed)) == repr(load(name))


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("piggyback = on-board  # ours", 'piggyback = "on-board"'),
        ("target = 10,000", "target = 10000"),
        ("target = 10 000", "target = 10000"),
        ("target = 1.000.000", "target = 1000000"),
        ("target: 5000", "target = 5000"),
        ("target = 500 points", "digits alone"),
        ("target = 500;", "Leave out the ;"),
        ("target = 0500", "target = 500"),
        ("target =", "needs a value"),
        ("final_round = True", "final_round = true"),
        ("name = \u201cOurs\u201d", "straight quotes"),
        ('name = "Ours', 'a " at each end'),
        ('extends = "C:\\Users\\ours.toml"', "backslash"),
        ('2222+ = "score"', '"2222+"'),
        ("1 1 1 = 1000", "together: 111"),
        ("min bank = 300", "one word"),
        ("dice = 5", "given twice"),
        ("[points", "heading"),
        ("[points]\n[points]", "table is given twice"),
        ("AA = 10, 20, 30", "AA = [10, 20, 30]"),
        ("AA = [10 20]", "a comma between"),
        ("AA = [10, 20", "a ] after"),
        ("bank = [300, never]", "Words in a list"),
        ("target =\xa0500", "special space"),
        ("```", "backticks"),
        ("// ours", "starts with #"),
        ("Our rules", "a comment after #"),
    ],
)
def test_a_syntax_error_has_the_hint_for_its_line(line, hint):
    for end in ("", "\n", "\n\n[lose]\n"):
        with pytest.raises(BadInput) as error:
            parse_toml(f"dice = 6\n{line}{end}")
        assert hint in str(error.value)


@pytest.mark.parametrize("file", ["C:/mine.py", "C:\\a.py.d\\mine.PY", "\\\\host\\share\\mine.py"])
def test_a_path_keeps_its_drive(file):
    assert python_file(file) == (file, [])
    assert python_file(f"{file}:chase:15") == (file, ["chase", "15"])
    assert with_setting(f"{file}:chase:N:M", "n", 3) == f"{file}:chase:3:M"


def test_a_parameter_is_swept_in_a_file_whose_path_has_a_colon(tmp_path):
    folder = tmp_path if tmp_path.drive else tmp_path / "C:"
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text("def chase(g, n):\n    return 'bank' if g.pot >= n else 'roll'")
    named, plain = (
        [row.value for row in oddsmith.sweep("pig", [each, "hold:4"], vary={"n": "2,5"}, target=9)]
        for each in (f"{folder}/mine.py:chase", f"{folder}/mine.py:chase:N")
    )
    assert named == plain
    assert named[0] != named[1]


def test_what_a_killed_write_left_is_removed_by_a_later_one(tmp_path):
    killed, under_way, mine = (tmp_path / f".{stem}.part" for stem in ("a" * 32, "b" * 32, "mine"))
    for file in (killed, under_way, mine):
        file.touch()
    for file in (killed, mine):
        os.utime(file, (0, 0))
    with replacing(tmp_path / "game.json") as part:
        part.write_text("{}")
    assert set(tmp_path.iterdir()) == {under_way, mine, tmp_path / "game.json"}
