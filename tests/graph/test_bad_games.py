import pytest

from oddsmith import BadInput, Each, Game, TooLarge, d, field, load, move, rule, solve


class Stuck(Game):
    x: int

    @move(when=lambda g: g.x < 2)
    def go(self):
        self.x += 1


class Growing(Game):
    factor = rule(1)
    side: int
    count: int = 1

    @move
    def go(self):
        self.side, self.count = self.throw(d(3)), self.count * self.factor + 1


@pytest.mark.parametrize("compile", [False, True])
def test_no_legal_move(compile):
    with pytest.raises(BadInput, match=r"test_bad_games.py, line \d+: No move is legal at x=2"):
        solve(Stuck(), compile=compile)


@pytest.mark.parametrize("compile", [False, True])
def test_a_field_that_keeps_growing(compile):
    with pytest.raises(TooLarge, match=r"(over 5,000|no end of) positions.*count keeps growing"):
        solve(Growing(), max_positions=5000, compile=compile)
    with pytest.raises(TooLarge, match=r"outgrown 64 bits.*count keeps growing"):
        solve(Growing(factor=2), compile=compile)


def game(annotations, **members):
    members.setdefault("go", move(lambda self: self.end()))
    return type("Odd", (Game,), {"__annotations__": annotations, **members})


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (game({"x": float}), "must be int, Each"),
        (game({"x": int}, x=0.5), "x must be a whole number"),
        (game({"x": list[int]}), "needs a length"),
        (game({}, x=field(limit=3)), "needs a type"),
        (game({"chance": int}), "one of Game's own names"),
        (game({}, go=None), "has no moves"),
        (game({}, go=move(lambda self, stake: None)), "must have the same arguments"),
        (game({}, players=0), "players must be from 1"),
        (game({}, players=2, minimize=True), "minimize is for one player"),
        (game({"s": Each[int]}, players=3, go=move(lambda self: self.gain(1))), "one or two"),
        (
            game(
                {"x": int}, x=field(limit=3), go=move(lambda self: setattr(self, "x", self.x + 1))
            ),
            "could pass its limit",
        ),
        (game({}, go=move(when=lambda g: g.chance(1, 2))(lambda self: None)), "depend on a throw"),
    ],
)
def test_bad_classes(odd, message):
    with pytest.raises(BadInput, match=message):
        solve(odd)


@pytest.mark.parametrize(
    ("name", "words", "message"),
    [
        ("cornhole", {"bagz": 3}, "Did you mean 'bags'"),
        ("cornhole", {"bags": "2.5"}, "whole number"),
        ("cornhole", {"aggressive_hole": 90}, "0 or more, not -20"),
        ("paid-reroll", {"price": "5.000"}, "could be 5 or 5,000"),
        ("gambler", {"heads": "lots"}, "such as 0.4"),
        ("piglet", {"score": "1"}, "must have 2 entries"),
        ("threes", {"left": 0}, "roll is thrown for at the start"),
        ("think", {"pot": 999}, "pot is past the limit of 60"),
        ("cornhole", {"bags": 0}, "bags must be at least 1"),
        ("gambler", {"heads": "150%"}, "from 0 to 1"),
        ("cornhole", {"objective": "turns"}, "objective is win, worst"),
    ],
)
def test_bad_words(name, words, message):
    with pytest.raises(BadInput, match=message):
        solve(name, **words)


@pytest.mark.parametrize("heads", ["0.4", "2/5", "40%", 0.4, 1 - 0.6])
def test_a_fractional_rule_as_people_type_it(heads):
    assert load("gambler", heads=heads).heads * 5 == 2


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        ("x = (", "", "mine.py, line 1"),
        ("\nimport missing_module", "", "mine.py, line 2: ModuleNotFoundError"),
        ("x = 1", "", "holds no game"),
        ("from oddsmith import Game\nclass A(Game): ...\nclass B(Game): ...", "", "mine.py:A"),
        ("from oddsmith import Game\nclass Abc(Game): ...", ":Abd", "Did you mean 'Abc'"),
    ],
)
def test_bad_files(text, suffix, message, tmp_path):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(BadInput, match=message):
        load(f"{tmp_path / 'mine.py'}{suffix}")
