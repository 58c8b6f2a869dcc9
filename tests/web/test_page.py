"""Whole games in a browser."""

import random
import re

import pytest
from browsing import LAPTOP, act, at_game, keep, roll, scores, tap, tell
from playwright.sync_api import expect
from serving import settings

import oddsmith

SHORT = settings("marbles", target=2000)


def test_a_whole_game_at_the_table(visit, server):
    page = visit(server.url)
    page.get_by_label("Name of player 1").fill("North")
    page.get_by_label("Name of player 2").fill("<b>South</b>")
    page.get_by_label("Score of player 2").fill("1,000")
    page.get_by_label("Play to").fill("2000")
    page.get_by_role("link", name="Our games").click()
    page.get_by_role("link", name="New game").click()
    tap(page, "Start")
    expect(page.locator(".message")).to_contain_text("Needs 700 to get on the board.")
    expect(page.locator(".scores .name")).to_have_text(["North", "<b>South</b>"])

    roll(page, "444423")
    best = oddsmith.solve("marbles", target=2000).advise(score=(0, 1000), roll="444423")[0]
    expect(page.locator(".tip")).to_contain_text(f"{best.value:.1%}")
    expect(page.get_by_role("button", name="advised")).to_have_count(len(best.move.keep))
    keep(page, "44")
    expect(page.locator(".feedback")).to_have_text("These dice are not a keep yet.")
    keep(page, "4")
    expect(page.locator(".feedback")).to_contain_text("the least is 700")
    keep(page, "4")
    expect(page.locator(".pot b")).to_have_text("1,000")
    act(page, "Bank 1,000")

    tap(page, "Piggyback on 1,000 with 2 dice")
    roll(page, "15")
    keep(page, "15")
    act(page, "Roll 6 dice")
    expect(page.locator(".headline")).to_have_text("Hot dice!")
    roll(page, "222211")
    expect(page.locator(".banner")).to_contain_text("the whole score of 1,000")
    tap(page, "Undo")
    expect(scores(page)).to_have_text(["1,000", "1,000"])
    roll(page, "123456")
    keep(page, "123456")
    act(page, "Bank 3,150")
    expect(page.locator(".banner h3")).to_have_text("Final round!")
    act(page, "Next")
    expect(page.locator(".message")).to_contain_text("Last turn: bank more than 3,150")

    page.reload()
    tap(page, "Start fresh")
    roll(page, "234664")
    act(page, "Next")
    expect(page.locator(".banner")).to_have_text("<b>South</b> won.")
    act(page, "Review")
    expect(page.locator(".mistakes").first).to_contain_text("BestPiggyback on 3,150")

    page.goto(f"{server.url}#/games")
    expect(page.locator(".listed").first).to_contain_text("North1,000<b>South</b>4,150")
    tap(page, "More for")
    tap(page, "Play again with the same people")
    expect(scores(page)).to_have_text(["0", "0"])
    tap(page, "More")
    tap(page, "Delete this game")
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator(".listed").first).to_contain_text("won.")


def test_eight_players_by_totals_and_corrections(visit, server):
    names = ["A", "B", "C", "D", "E", "Forty letters of name, with none to spar", "G"]
    page = at_game(visit, server, SHORT, names, color_scheme="dark")
    tell(page, "300", "2")
    expect(page.locator("dialog[open] .problem")).to_contain_text("the least is 700")
    page.get_by_label("Banked").fill("750000")
    page.keyboard.press("Enter")
    page.get_by_role("dialog", name="Is that right?").get_by_role("button", name="Cancel").tap()
    expect(page.locator("dialog[open] .problem")).to_contain_text("Nothing was recorded")
    page.get_by_label("Banked").fill("750")
    page.get_by_role("radio", name="5").check()
    tap(page, "Bank")
    expect(page.locator(".felt h2")).to_have_text("B")

    tap(page, "Scores")
    tap(page, "Change players or scores")
    page.get_by_label("Score of A").fill("1000")
    page.get_by_label("Score of C").fill("-123,456,789")
    tap(page, "Drop D")
    for place, name in enumerate("HI"):
        tap(page, "Add a player")
        page.get_by_label("Name of the new player").nth(place).fill(name)
    tap(page, "Seat the new player earlier")
    tap(page, "Save")
    expect(scores(page)).to_have_text(["1,000", "0", "-123.5M", "0", "0", "0", "0", "0"])
    expect(page.locator(".scores .name")).to_have_text([*names[:3], *names[4:6], *"HGI"])
    expect(page.locator(".offer").last).to_contain_text("Piggyback on 1,000 with 5 dice")
    expect(page.locator(".scores small").first).to_contain_text("≈")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_keeping_totals_only(visit, server):
    page = at_game(visit, server, settings("greed", target=1000))
    tap(page, "More")
    page.get_by_label("Keep totals only").check()
    tap(page, "Close")
    roll(page, ["4", "5", "Erase", "00"])
    act(page, "Bank 400")
    act(page, "Bust")
    expect(page.locator(".felt h2")).to_have_text("North")
    page.keyboard.type("350b")
    expect(scores(page)).to_have_text(["750", "0"])


def test_practice_against_several_machines(visit, server):
    page = visit(server.url, LAPTOP)
    page.get_by_label("Game").select_option("farkle")
    for _ in range(2):
        tap(page, "Add a machine")
    page.get_by_label("Machine of player 2").select_option("pencil")
    page.get_by_label("Machine of player 3").select_option("random")
    page.get_by_label("Game").select_option("pig")  # which has no pencil
    page.get_by_label("Play to").fill("12")
    tap(page, "Start")
    expect(page.locator(".scores .name")).to_have_text(["Player 1", "Expert", "Random"])

    while True:
        ready = page.locator(".action.primary:not([aria-disabled])").first.inner_text()
        if ready.startswith("Review"):
            break
        if ready in ("Roll", "Next"):
            act(page, ready)
        else:
            assert not page.locator(".tip").count()
            tap(page, "Hint")
            expect(page.locator(".tip")).to_be_in_viewport(ratio=1)
            page.locator(".action.best").first.click()
    act(page, "Review")
    expect(page.locator(".account:visible")).to_have_count(1)
    expect(page.locator(".mistakes:visible")).to_have_count(0)


def test_a_machines_turn_is_played_out_with_dice(visit, server):
    players = ["You", {"name": "Expert", "strategy": "optimal"}]
    game = server.solved(server.new_game(SHORT, players, dice="simulated", seed=1))
    page = visit(f"{server.url}#/game/{game['id']}", pace=1)
    page.wait_for_selector(".felt")
    events = server.step(game, {"lose": "turn"})["events"]
    act(page, "Next")
    expect(page.locator(".banner")).to_have_text(events[1]["sentences"])
    expect(page.locator(".tray .die")).to_have_count(6)
    expect(page.locator(".tray .kept")).to_have_count(len(events[2]["kept"]))
    act(page, "Skip")
    expect(page.locator(".felt h2")).to_have_text("You")


def test_a_game_by_keyboard_alone(visit, server):
    page, chooser = at_game(visit, server, settings("greed", target=300)), random.Random(2)
    while not page.get_by_role("button", name="Review").count():
        if page.locator(".pad").count():
            page.keyboard.press(str(chooser.randint(1, 6)))
        elif page.locator(".tray button").count():
            page.wait_for_selector(".tip")
            page.keyboard.press("a")
            page.keyboard.press(page.locator(".action.best").first.inner_text()[0])
        else:
            page.keyboard.press("Enter")
            page.wait_for_timeout(100)
        page.wait_for_selector(".felt:not([aria-busy])")
    expect(page.get_by_role("status")).to_contain_text("won.")


def test_yahtzee_and_zombie_dice(visit, server):
    page = at_game(visit, server, "yahtzee")
    roll(page, "33356")
    keep(page, "333")
    act(page, "Roll 2 dice")
    roll(page, "33")
    expect(page.locator(".box.best")).to_have_text("yahtzee50")
    page.locator(".box.best").click()
    act(page, "Score 50")
    expect(scores(page)).to_have_text(["50", "0"])

    game = server.new_game("zombie-dice", target=3)
    page = visit(f"{server.url}#/game/{game['id']}")
    roll(page, ["green brain", "red brain", "yellow footprints"])
    act(page, "Roll again")
    expect(page.get_by_role("button", name="red brain")).to_be_disabled()
    roll(page, ["yellow brain", "green shotgun", "green shotgun"])
    expect(page.locator(".tip")).to_contain_text("Bank 3")


def test_named_faces_and_own_dice(visit, server):
    names = ["<b>one</b>", "dark blue", "🎲"]
    own = {"2": {"weights": [[1, 1, 0], [1, 0, 1]]}}
    rules = {"dice": 2, "weights": [1, 1, 1], "faces": names, "rounds": 1, "points": {"1": 1}}
    page = at_game(visit, server, rules | {"player": own})
    expect(page.locator(".pad button")).to_have_text(names)
    expect(page.locator(".goal")).to_have_text("Round 1 of 1")
    roll(page, names[1:])
    act(page, "Next")
    expect(page.get_by_role("button", name="🎲")).to_be_disabled()
    roll(page, names[:1] * 2)
    tap(page, "Keep <b>one</b> on die 2")
    act(page, "Bank 1")
    expect(page.locator(".banner")).to_have_text("South won.")


def test_house_rules_from_the_form_to_every_phone_and_to_paper(visit, own_server, tmp_path):
    server = own_server("--lan")
    page = visit(f"{server.url}#/rules/greed")
    page.get_by_label("What you call these rules").fill("Кости")
    page.get_by_label("The target", exact=True).fill("lots")
    expect(page.locator(".in-words li")).to_have_count(0)
    page.get_by_label("Three 1s are worth").fill("300")
    tap(page, "Save")
    expect(page.locator("[aria-invalid]")).to_be_focused()
    expect(page.locator(".question .problem")).to_be_in_viewport()
    page.get_by_label("The target", exact=True).fill("1,000")
    tap(page, "Add something that scores")
    for face in "432":
        page.locator(".picker").get_by_role("button", name=face).click()
    tap(page, "Add these dice")
    page.get_by_label("2 3 4 are worth", exact=True).fill("150")
    page.reload()
    expect(page.locator(".in-words")).to_contain_text("2 3 4 scores 150.")
    with page.expect_download() as download:
        tap(page, "Download")
    assert download.value.suggested_filename == "кости.toml"
    download.value.save_as(tmp_path / "ours.toml")
    points = {"AAA": [300, 200, 300, 400, 500, 600], "234": 150}
    expected = oddsmith.load("greed", name="Кости", target=1000, points=points)
    assert oddsmith.load(tmp_path / "ours.toml") == expected
    tap(page, "Save")
    expect(page.get_by_label("Game").locator(":checked")).to_have_text("Кости")

    other = visit(f"{server.url}#/house")
    expect(other.locator(".listed")).to_have_text(["Кости"])
    (tmp_path / "small.toml").write_text('name = "Piglet & co"\nextends = "pig"\ntarget = 20')
    other.locator("input[type=file]").set_input_files(tmp_path / "small.toml")
    tap(other, "Save")
    for paper, title in (("Strategy card", "box-lid card"), ("Report", "the odds")):
        tap(other, "How to play")
        other.get_by_role("link", name=paper).click()
        written = other.frame_locator("iframe").locator("html")
        expect(written).to_contain_text(f"Piglet & co: {title}")
        assert written.evaluate("(page) => page.scrollWidth <= innerWidth")
        expect(other.get_by_role("button", name="Print")).to_be_enabled()
        other.get_by_role("link", name="Back").click()


def test_rules_that_a_browser_kept_for_itself_are_not_lost(visit, own_server):
    page = visit(f"{own_server().url}#/games")
    kept = {"house rules": settings("pig") | {"name": "Old"}, "race": "house", "names": ["A"]}
    page.evaluate(
        "(kept) => Object.entries(kept).forEach("
        "([key, value]) => localStorage.setItem(`oddsmith ${key}`, JSON.stringify(value)))",
        kept,
    )
    page.reload()
    page.get_by_role("link", name="New game").click()
    expect(page.get_by_label("Game").locator(":checked")).to_have_text("Old")
    expect(page.get_by_label("Name of player 1")).to_have_value("A")


@pytest.mark.parametrize(("game", "rules"), [("marbles", {"target": 2500}), ("cash-king", {})])
def test_a_card_fits_a_small_screen_and_one_index_card(visit, tmp_path, game, rules):
    file = oddsmith.explain(game, **rules).write(tmp_path / "card.html")
    page = visit(file.as_uri())
    assert (page.locator("svg.die").count() > 5) == (game == "marbles")
    printed = page.pdf(prefer_css_page_size=True)
    assert len(re.findall(rb"/Type\s*/Page\b", printed)) == 1
    assert b"/MediaBox [0 0 288 432]" in printed
