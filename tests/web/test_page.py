"""Whole games in a browser. `ODDSMITH_SHOTS` names a folder for pictures of them."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import settings

import oddsmith

PHONE, LAPTOP = {"width": 375, "height": 740}, {"width": 1280, "height": 800}
SHORT = settings("marbles", target=2000)
PATIENCE = 120_000  # ms; the first solve compiles


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = "chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path
        found = next(filter(None, map(shutil.which, names)), None)
        if not found:
            pytest.skip("No Chromium was found. Install it, or run `playwright install chromium`.")
        expect.set_options(timeout=PATIENCE)
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser):
    """Open pages, which must end with no script error and nothing wider than the screen."""
    pages, errors = [], []

    def open_page(url, viewport=PHONE, **options):
        pages.append(page := browser.new_page(viewport=viewport, **options))
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.close()
    assert not errors


def shoot(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("ODDSMITH_SHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def tap(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def settle(page):
    """Wait for a step's answer, and then for too long to make a double tap."""
    page.wait_for_selector(".turn:not([aria-busy])")
    page.wait_for_timeout(400)


def roll(page, faces):
    settle(page)
    for face in faces:
        tap(page, str(face))
    settle(page)


def scores(page):
    settle(page)
    return page.locator(".scores b").all_inner_texts()


def at_game(visit, server, *arguments, **options):
    game = server.solved(server.new_game(*arguments))
    page = visit(f"{server.url}#/game/{game['id']}", **options)
    page.wait_for_selector(".turn h2")
    return page


def tell(page, amount, left):
    tap(page, "Just the result")
    page.get_by_label("Banked").fill(amount)
    page.get_by_role("radio", name=left).check()
    tap(page, "Bank")


def test_a_whole_game_at_the_table(visit, server):
    page = visit(server.url)
    page.get_by_label("Name of player 1").fill("North")
    page.get_by_label("Name of player 2").fill("<b>South</b>")
    page.get_by_label("Score of player 2").fill("9,000")
    shoot(page, "home")
    tap(page, "Start")
    expect(page.locator(".chart")).to_be_visible()
    expect(page.locator(".note")).to_have_text("Needs 700 to get on the board.")
    assert page.locator(".scores .name").all_inner_texts() == ["North", "<b>South</b>"]

    roll(page, [4, 4, 4])
    shoot(page, "entering")
    roll(page, [4, 2, 3])
    best = oddsmith.solve("marbles").advise(score=(0, 9000), roll="444423")[0]
    expect(page.locator(".move").first).to_contain_text(f"{best.value:.1%}")
    page.locator(".move", has_text="Bank 1,000").click()  # the seventh tap
    assert scores(page) == ["1,000", "9,000"]

    page.locator(".move", has_text="Piggyback on 1,000 with 2 dice").click()
    roll(page, [1, 5])
    page.locator(".move", has_text="Roll 6 dice").click()
    roll(page, [2, 2, 2, 2, 1, 1])
    assert scores(page) == ["1,000", "0"]
    tap(page, "Undo")
    assert scores(page) == ["1,000", "9,000"]
    roll(page, [1, 2, 3, 4, 5, 6])
    page.locator(".move", has_text="Bank 3,150").click()
    expect(page.locator(".note")).to_contain_text("Last turn")

    page.reload()
    page.locator(".move", has_text="Start fresh").click()
    roll(page, [2, 3, 4, 6, 6, 4])
    expect(page.locator(".turn h2")).to_have_text("<b>South</b> won.")
    page.get_by_role("link", name="Review the game").click()
    expect(page.locator("table")).to_contain_text("100.00%")
    expect(page.locator(".mistakes")).to_contain_text("Chose fresh. Best was piggyback.")
    shoot(page, "review")


def test_a_doubtful_result_is_asked_about_and_a_correction_changes_the_offer(visit, server):
    page = at_game(visit, server, settings("marbles", target=2000, opening=0), ["A", "B"])
    page.once("dialog", lambda question: question.dismiss())
    tell(page, "100", "1")
    expect(page.locator("dialog .problem")).to_contain_text("Nothing was recorded")
    page.once("dialog", lambda question: question.accept())
    settle(page)
    tap(page, "Bank")
    expect(page.locator(".move", has_text="Piggyback on 100 with 1 die")).to_be_visible()

    tap(page, "Scores")
    page.get_by_label("Score of A").fill("1000")
    tap(page, "Save")
    expect(page.locator(".move", has_text="Piggyback on 1,000 with 1 die")).to_be_visible()
    settle(page)
    tap(page, "Scores")
    page.get_by_label("Passed on").fill("400")
    settle(page)
    tap(page, "Save")
    expect(page.locator(".move", has_text="Piggyback on 400 with 1 die")).to_be_visible()


def test_eight_players_by_results_and_corrections(visit, server):
    page = at_game(visit, server, SHORT, list("ABCDEFG"), color_scheme="dark")
    tell(page, "300", "2")
    expect(page.locator("dialog .problem")).to_contain_text("the least is 700")
    shoot(page, "result")
    page.get_by_label("Banked").fill("800")
    settle(page)
    tap(page, "Bank")
    expect(page.locator(".turn h2")).to_have_text("B")

    tap(page, "Scores")
    page.get_by_label("Score of C").fill("1225")  # which these rules cannot make
    tap(page, "Drop D")
    for place, name in enumerate("HI"):
        tap(page, "Add a player")
        page.get_by_label("Name of the new player").nth(place).fill(name)
    page.get_by_role("button", name="Seat the new player earlier").first.click()
    shoot(page, "scores")
    tap(page, "Save")
    assert scores(page) == ["800", "0", "0", "1,225", "0", "0", "0", "0"]
    assert "".join(page.locator(".scores .name").all_inner_texts()) == "AIBCEFGH"
    expect(page.locator(".scores small").first).to_contain_text("≈")
    page.locator(".move", has_text="Start fresh").click()
    roll(page, [1, 5, 5, 3, 3, 3])
    shoot(page, "eight")
    for _ in range(4):
        tap(page, "Undo")
        settle(page)
    assert scores(page) == ["0"] * 7


@pytest.mark.parametrize(
    ("machine", "rules"),
    [("optimal", SHORT), ("pencil", SHORT), ("card", settings("pig", target=20))],
)
def test_practice_against_a_machine(visit, server, machine, rules):
    players = ["You", {"name": machine, "strategy": machine}]
    game = server.solved(server.new_game(rules, players, dice="simulated", seed=4))
    page = visit(f"{server.url}#/game/{game['id']}", LAPTOP)
    page.wait_for_selector(".turn h2")
    while not page.get_by_role("link", name="Review the game").count():
        if page.locator(".move").count():
            assert not page.locator(".worth").count()
            tap(page, "Hint")
            shoot(page, "practice")
        page.locator(".turn button").first.click()
        settle(page)
    you, _ = server.ask(f"games/{game['id']}/review")["players"]
    assert you["errors"] == 0
    assert machine in page.locator(".log").inner_text()


def test_a_game_by_keyboard_alone(visit, server):
    page, chooser = at_game(visit, server, settings("pig", target=12)), random.Random(2)
    while not page.locator(".pad button:focus").count():
        page.keyboard.press("Tab")
    while not page.locator("a:focus").count():
        page.keyboard.press(str(chooser.randint(1, 6)) if page.locator(".pad").count() else "Enter")
        page.wait_for_selector(".turn:not([aria-busy])")
    expect(page.get_by_role("status")).to_contain_text("won.")
    expect(page.locator("a:focus")).to_have_text("Review the game")


def test_a_double_tap_and_a_second_phone_make_one_step(visit, server):
    page = at_game(visit, server, SHORT)
    other = visit(page.url)
    roll(page, [1, 1, 1, 1, 5, 3])
    other.wait_for_selector(".move")
    other.route("**/api/games/*", lambda route: route.abort())  # it hears of nothing more
    page.locator(".move", has_text="Bank 1,050").dblclick(delay=60)
    assert scores(page) == ["1,050", "0"]
    expect(page.locator(".move")).to_have_count(2)
    other.locator(".move", has_text="Bank 1,000").click()
    assert scores(other) == ["1,050", "0"]


def test_the_page_outlives_its_server(visit, own_server):
    server = own_server()
    page = at_game(visit, server, SHORT)
    tell(page, "900", "1")
    settle(page)
    server.kill()
    page.locator(".move", has_text="Start fresh").click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    server.start()
    settle(page)  # a server can start again within the time of a double tap
    page.locator(".move", has_text="Start fresh").click()
    roll(page, [1, 2, 2, 3, 3, 4])
    expect(page.locator(".worth")).to_be_visible()
    assert scores(page) == ["900", "0"]


def test_rounds_and_own_dice_go_through_the_form_and_into_a_game(visit, server, tmp_path):
    file = tmp_path / "ours.toml"
    file.write_text(
        "dice = 1\nrounds = 2\nmin_bank = 5\n[points]\n2 = 2\n6 = 6\n"
        "[player.2]\nweights = [1, 1, 0, 0, 0, 0]"
    )
    page = visit(f"{server.url}#/rules/pig")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_label("Turns each")).to_have_value("2")
    with page.expect_download() as download:
        tap(page, "Download")
    download.value.save_as(tmp_path / "back.toml")
    assert oddsmith.load(tmp_path / "back.toml") == oddsmith.load(file, name="House rules")
    shoot(page, "own-dice")

    tap(page, "Use these rules")
    tap(page, "Start")
    expect(page.locator(".goal")).to_have_text("Round 1 of 2")
    roll(page, [2])
    expect(page.locator(".not-offered")).to_contain_text("the least is 5")
    shoot(page, "rounds")
    page.locator(".move").click()
    roll(page, [1])
    expect(page.locator(".pad button")).to_have_count(2)
    tap(page, "Scores")
    page.get_by_label("Round").fill("2")
    tap(page, "Save")
    expect(page.locator(".goal")).to_have_text("Round 2 of 2")
    roll(page, [1])
    expect(page.locator(".turn h2")).to_contain_text("shared the win")


def test_house_rules_go_from_the_form_to_a_file_and_back(visit, own_server, tmp_path):
    page = visit(own_server("--lan").url)
    page.get_by_label("Game").select_option("zilch")
    tap(page, "House rules")
    page.get_by_label("Target", exact=True).fill("lots")
    tap(page, "Download")
    expect(page.get_by_role("alert")).to_contain_text("target must be a whole number")
    page.get_by_label("Target", exact=True).fill("12,000")
    with page.expect_download() as download:
        tap(page, "Download")
    download.value.save_as(tmp_path / "ours.toml")
    assert oddsmith.load(tmp_path / "ours.toml") == oddsmith.load("zilch", target=12_000)

    tap(page, "Solve")
    expect(page.get_by_role("progressbar")).to_be_visible()
    shoot(page, "rules")
    tap(page, "Cancel")
    expect(page.locator(".job")).to_contain_text("was stopped")

    (tmp_path / "small.toml").write_text('name = "Piglet & co"\nextends = "pig"\ntarget = 20')
    assert page.locator("input[type=file]").get_attribute("accept") is None  # for iOS
    page.locator("input[type=file]").set_input_files(tmp_path / "small.toml")
    expect(page.get_by_label("Target", exact=True)).to_have_value("20")
    tap(page, "Use these rules")
    tap(page, "Card")
    expect(page.locator("#card h2")).to_have_text("Piglet & co: box-lid card")
    page.go_back()
    tap(page, "Report")
    expect(page.locator("h1")).to_contain_text("the odds and the best play")
    page.wait_for_load_state()
    assert page.locator("img").count() > 1
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    shoot(page, "report")


def test_the_form_keeps_every_rule_of_a_turn(visit, server, tmp_path):
    page = visit(server.url)
    page.get_by_label("Game").select_option("zilch")
    tap(page, "House rules")
    typed = {
        "Names of the faces": ("faces", "ace, joker, dark blue, p, q, <b>"),
        "Adding to a triple": ("add_on", "set"),
        "Doubles on the last two": ("last_pair", "0"),
        "Bonus for hot dice": ("hot_dice_bonus", "500"),
        "Joker": ("wild", "joker"),
        "Faces that do nothing": ("neutral", "3, p"),
        "Must roll again after": ("roll_after", "AAA, 11"),
        "Wins outright": ("instant_win", "AAAAAA"),
        "Penalty": ("streak.penalty", "score"),
    }
    for label, (_, value) in typed.items():
        page.get_by_label(label).fill(value)
    tap(page, "Use these rules")
    tap(page, "House rules")
    shoot(page, "more rules")
    with page.expect_download() as download:
        tap(page, "Download")
    download.value.save_as(tmp_path / "ours.toml")
    assert oddsmith.load(tmp_path / "ours.toml") == oddsmith.load("zilch", **dict(typed.values()))


def test_dice_show_the_names_of_their_faces_as_text(visit, server):
    names = ["<b>one</b>", "two", "three", "four", "dark blue", "🎲"]
    page = at_game(visit, server, settings("marbles", target=2000, faces=names))
    expect(page.locator(".pad button")).to_have_text(names)
    shoot(page, "named pad")
    roll(page, [names[face - 1] for face in (1, 1, 5, 2, 3, 6)])
    expect(page.locator(".move .named").first).to_have_text("<b>one</b>")
    expect(page.locator(".log")).to_contain_text("rolled <b>one</b> <b>one</b> two three dark blue")
    shoot(page, "named moves")


@pytest.mark.parametrize(("game", "rules"), [("marbles", {"target": 2500}), ("cash-king", {})])
def test_a_card_fits_a_small_screen_and_one_index_card(visit, tmp_path, game, rules):
    file = oddsmith.explain(game, **rules).write(tmp_path / "card.html")
    page = visit(file.as_uri(), viewport={"width": 320, "height": 568})
    assert (page.locator("svg.die").count() > 5) == (game == "marbles")
    printed = page.pdf(prefer_css_page_size=True)
    assert len(re.findall(rb"/Type\s*/Page\b", printed)) == 1
    assert b"/MediaBox [0 0 288 432]" in printed
