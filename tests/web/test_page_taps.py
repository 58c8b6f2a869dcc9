"""Hasty fingers and bad links, in a browser: nothing is lost, and no step is doubled."""

import itertools
import random

from browsing import act, at_game, button, keep, roll, scores, tap, tell
from playwright.sync_api import expect
from serving import settings

SHORT = settings("marbles", target=2000)
STEPS = "**/api/games/*/steps"
FIXED = ".scores, .tray, .panel, .actions button, .tools button"


def game_of(page, server):
    return server.ask(f"games/{page.url.rpartition('/')[2]}")


def double_tap(page, control, apart=200):
    control.tap(trial=True)
    box = control.bounding_box()
    for pause in (apart, 100):
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(pause)


def lose_reply(route):
    route.fetch()
    route.abort()


def test_a_double_tap_makes_no_other_step_and_nothing_moves(visit, server):
    game = server.new_game(SHORT)  # which may still be being solved
    page = visit(f"{server.url}#/game/{game['id']}", pace=1)
    page.wait_for_selector(".felt")
    layouts = []

    def steps():
        page.wait_for_selector(".felt:not([aria-busy])")
        layouts.append([each.bounding_box() for each in page.locator(FIXED).all()])
        return game_of(page, server)["steps"]

    assert steps() == 0
    roll(page, "11115")
    double_tap(page, button(page, "3"))
    double_tap(page, button(page, "Hint"))
    assert steps() == 1
    tap(page, "Moves")
    double_tap(page, page.locator(".moves button", has_text="Bank 1,050"))
    double_tap(page, page.locator(".action").last)
    assert steps() == 2
    expect(page.locator("dialog")).to_have_count(0)
    double_tap(page, button(page, "Start fresh"))
    assert steps() == 3

    page.keyboard.type("223346" + "151", delay=40)
    expect(page.locator(".banner h3")).to_have_text("Bust!")
    act(page, "Next")
    expect(page.locator(".tray .blank")).to_have_count(6)
    assert steps() == 4
    double_tap(page, button(page, "Undo"), apart=0)
    assert steps() == 2
    assert layouts == layouts[:1] * len(layouts)


def test_repeating_roll_by_keyboard_makes_no_move(visit, server):
    game = server.new_game("pig", ["You"], dice="simulated", seed=2)
    page = visit(f"{server.url}#/game/{game['id']}")
    button(page, "Roll").focus()
    for _ in range(4):
        page.keyboard.press("Enter")
        page.wait_for_timeout(150)
    assert game_of(page, server)["steps"] == 1


def test_a_slow_save_stays_open_until_it_is_answered(visit, server):
    page, held = at_game(visit, server, SHORT), []
    page.route(STEPS, lambda route: held.append(route))
    tell(page, "300", "2")
    button(page, "Saving…").tap(force=True)
    page.keyboard.press("Enter")
    page.wait_for_timeout(100)
    (request,) = held
    request.continue_()
    expect(page.locator("dialog[open] .problem")).to_contain_text("the least is 700")


def test_quick_undos_on_a_slow_link_all_count_and_outlast_a_reload(visit, server):
    game = server.step(server.new_game(SHORT), *[{"lose": "turn"}] * 4)
    page = visit(f"{server.url}#/game/{game['id']}")
    page.route(STEPS, lose_reply)
    for _ in range(3):
        tap(page, "Undo")
    page.wait_for_selector(".connection")
    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")
    page.go_back()
    expect(page.locator(".felt:not([aria-busy]) h2")).to_have_text("South")
    assert game_of(page, server)["steps"] == 1


def test_a_whole_game_on_a_link_that_drops(visit, server):
    page, chooser = at_game(visit, server, settings("pig", target=12)), random.Random(5)
    fates = itertools.cycle([lose_reply, "abort", "continue_", lose_reply, "continue_"])

    def carry(route):
        fate = next(fates)
        return getattr(route, fate)() if isinstance(fate, str) else fate(route)

    page.route(STEPS, carry)
    made, totals, mover = [], [0, 0], 0
    while max(totals) < 12:
        roll(page, [str(face := chooser.randint(1, 6))])
        act(page, "Next" if face == 1 else "Bank")
        made += [{"roll": [face]}] + [{"move": f"keep {face}, bank"}] * (face > 1)
        totals[mover] += face * (face > 1)
        mover = 1 - mover
    expect(page.locator(".banner")).to_contain_text("won.")
    expect(scores(page)).to_have_text(list(map(str, totals)))
    assert game_of(page, server)["steps"] == len(made)
    expect(page.locator("#notices")).to_be_empty()


def test_a_phone_that_is_behind_makes_no_step(visit, server):
    page = at_game(visit, server, SHORT)
    other = visit(page.url)
    roll(page, "111153")
    keep(other, "1111")
    other.route("**/resume", lambda route: route.abort())  # it hears of nothing more
    keep(page, "11115")
    act(page, "Bank 1,050")
    expect(scores(page)).to_have_text(["1,050", "0"])
    with other.expect_response(STEPS):
        act(other, "Bank 1,000")
    other.unroute_all()
    expect(other.locator(".complaint")).to_contain_text("The game has moved on")
    expect(scores(other)).to_have_text(["1,050", "0"])


def test_a_correction_outlasts_another_phones_step(visit, server):
    page = at_game(visit, server, SHORT)
    scores(page).first.tap()
    page.get_by_label("Score of South").fill("900")
    server.step(game_of(page, server), {"bank": 1000, "left": 2})
    tap(page, "Save")
    expect(page.get_by_label("Score of North")).to_have_value("1000")
    tap(page, "Save")
    expect(scores(page)).to_have_text(["1,000", "900"])
    expect(page.locator(".felt h2")).to_have_text("South")


def test_brisk_typing_loses_no_key(visit, server):
    page = at_game(visit, server, settings("pig", target=12), pace=1)
    for key in "5r4b":
        page.keyboard.press(key)
        page.wait_for_selector(".felt:not([aria-busy])")
    expect(scores(page)).to_have_text(["9", "0"])


def test_a_step_waits_for_a_server_that_has_stopped(visit, own_server):
    server = own_server()
    page = visit(f"{server.url}#/game/{server.new_game(SHORT)['id']}")
    page.wait_for_selector(".felt")
    server.kill()
    tell(page, "1000", "2")
    expect(page.locator("dialog[open] .problem")).to_contain_text("Nothing is lost")
    server.start()
    expect(scores(page)).to_have_text(["1,000", "0"])
    expect(page.locator("dialog")).to_have_count(0)
