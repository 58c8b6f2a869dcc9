from html.parser import HTMLParser

import pytest

from oddsmith import BadInput, Game, d, load, move, plots, report


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(file.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f"{data} "


def test_a_race(tmp_path):
    race = load("marbles", target=2500, name="<script>alert('$x^$')</script>")
    page = Page(report(race, tmp_path / "ours.html"))
    assert "script" not in page.tags
    assert race.name in page.text
    assert len(page.links) == 5
    assert all(link.startswith("data:") for link in page.links)
    for fact in (
        "3.09%",
        "335.1",
        "Which dice to keep",
        "least amount to piggyback",
        "figures agree",
        "pencil",
        "box-lid card",
    ):
        assert fact in page.text


def test_cash_king_shows_each_threshold(tmp_path):
    text = Page(report("cash-king", tmp_path / "king.html")).text
    for figure in (
        "1,728.0000",
        "1,757.5000",
        "1,773.3333",
        "1,755.0052",
        "1,602.3682",
        "1,773.3399",
    ):
        assert figure in text


class Odd(Game):
    """<img src=x> & more"""

    @move(name=["<b>$^$", "_other"])
    def call(self, name):
        self.gain(self.throw(d(6)) * len(name), over=7)
        self.end()


def test_a_class_with_no_fields_and_odd_names(tmp_path):
    page = Page(report(Odd, tmp_path / "odd.html"))
    assert "<img src=x> & more" in page.text
    assert "b" not in page.tags
    assert all(link.startswith("data:") for link in page.links)


@pytest.mark.parametrize("game", ["pig", "cornhole", "big-wheel"])
def test_plots_are_labelled(game):
    figures = plots(game)
    assert len(figures) >= 2
    for figure in figures.values():
        assert figure.axes[0].get_title("left")
        assert figure.axes[0].get_ylabel()


def test_a_game_with_secrets(tmp_path):
    text = Page(report("kuhn-poker", tmp_path / "kuhn.html")).text
    assert "is -0.0556" in text  # Kuhn found -1/18
    assert "Theory beside simulation" in text


def test_a_failed_run_leaves_the_old_report(tmp_path):
    class Broken(Game):
        @move
        def play(self):
            raise KeyError

    old = tmp_path / "old.html"
    old.write_text("old")
    with pytest.raises(BadInput):
        report(Broken, old)
    assert ([*tmp_path.iterdir()], old.read_text()) == ([old], "old")
    with pytest.raises(BadInput, match="cannot be written"):
        report("cornhole", tmp_path / "missing" / "new.html")
    with pytest.raises(BadInput, match="HTML file"):
        report("cornhole", tmp_path / "rules.toml")
