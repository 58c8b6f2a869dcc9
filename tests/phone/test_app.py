"""The exported app in a browser, from a plain static server under a sub-path."""

import json
import random
import shutil

import pytest
from browsing import PATIENCE, PHONE, act, keep, roll, scores, tap, tell
from hosting import Host
from playwright.sync_api import expect
from typer.testing import CliRunner

import oddsmith
from oddsmith.cli import app

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="Pyodide comes by npm")

RULES = 'name = "Our Pig"\nextends = "pig"\ntarget = 12'
ASK = """async ([path, body]) => {
    const { ask } = await import(new URL("server.js", document.querySelector("script").src));
    return ask(path, body);
}"""


def export(folder, *options):
    (folder / "ours.toml").write_text(RULES)
    words = ["app", str(folder / "ours.toml"), "-o", str(folder / "family" / "dice"), *options]
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0


@pytest.fixture
def phone(browser, tmp_path):
    export(tmp_path)
    host, context = Host(tmp_path), browser.new_context(viewport=PHONE, has_touch=True)
    context.set_default_timeout(PATIENCE)
    asked, errors = [], []
    context.on("request", lambda request: asked.append(request.url))
    context.on("weberror", lambda error: errors.append(error.error))

    def open_tab(place=""):
        page = context.new_page()
        page.goto(f"{host.url}family/dice/{place}")
        return page

    yield host, open_tab
    context.close()
    host.stop()
    # Pyodide leaves a failed download of its own uncaught.
    assert not [error for error in errors if error.message != "Failed to fetch"]
    assert all(url.startswith((f"{host.url}family/dice/", "blob:")) for url in asked)


def wait_for_status(page, words):
    page.evaluate("location.hash = '#/games'")
    expect(page.locator("#status")).to_contain_text(words)


def test_whole_games_with_the_server_stopped(phone, tmp_path):
    host, open_tab = phone
    # Some hosts add to every page, and any download can fail.
    for html in tmp_path.rglob("*.html"):
        html.write_bytes(html.read_bytes() + b"<!-- from the host -->")
    (wasm,) = tmp_path.rglob("*.wasm")
    absent = wasm.rename(tmp_path / "absent")
    page = open_tab()
    page.get_by_label("Name of player 1").fill("North")
    tap(page, "Start")
    expect(page.locator(".connection")).to_contain_text("could not start")
    absent.rename(wasm)
    roll(page, "6")
    page.wait_for_selector(".tip")
    act(page, "Bank 6")
    expect(scores(page)).to_have_text(["6", "0"])
    wait_for_status(page, "Ready to play offline")
    host.stop()
    page.close()

    page = open_tab()
    page.locator(".resume a").tap()
    tell(page, "5")
    roll(page, "6")
    act(page, "Bank 6")
    expect(page.locator(".banner")).to_have_text("North won.")
    tap(page, "More")
    with page.expect_download() as download:
        tap(page, "Download the record")
    download.value.save_as(tmp_path / "game.json")
    review = oddsmith.review(tmp_path / "game.json")
    act(page, "Review")
    expect(page.locator(".account").first).to_contain_text(f"{review.players[0].start:.1%}")
    page.go_back()
    tap(page, "How to play")
    page.get_by_role("link", name="Pocket card").tap()
    expect(page.frame_locator("iframe").locator("h2")).to_have_text("Our Pig: pocket card")

    def ask(path, body=None):
        return page.evaluate(ASK, [path, body])

    chooser = random.Random(0)
    for number, count in enumerate([1, 2, 2, 2, 3, 3, 5, 8]):
        score, face = [chooser.randrange(12) for _ in range(count)], chooser.randint(2, 6)
        players = [{"name": str(seat), "score": each} for seat, each in enumerate(score)]
        game = ask(
            "games", {"id": f"position-{number}", "rules": "app:Our Pig", "players": players}
        )
        ask(f"games/{game['id']}/steps", {"revision": game["revision"], "step": {"roll": [face]}})
        advice = ask(f"games/{game['id']}/advice")
        expected = oddsmith.solve("pig", target=12, players=count).advise(score=score, roll=[face])
        assert {each["move"]: each["value"] for each in advice["moves"]} == pytest.approx(
            {each.move: each.value for each in expected}, abs=1e-4
        )

    machines = [{"name": each, "strategy": each} for each in ("optimal", "card")]
    practice = {"rules": "app:Our Pig", "dice": "simulated", "players": [*machines, {"name": "A"}]}
    assert ask("games", {"id": "practice-game", **practice})["events"]

    # Another target has no best play and no card, so their machines are not offered.
    page.evaluate("location.hash = '#/'")
    tap(page, "Add a machine")
    page.get_by_label("Play to").fill("20")
    expect(page.get_by_text("has not solved these rules")).to_be_visible()
    expect(page.get_by_label("Machine of player 2")).to_have_value("max-points")

    # A record from the command line, under rules that were not exported.
    record = json.loads((tmp_path / "game.json").read_text())
    record |= {"rules": oddsmith.load("greed").settings(), "steps": [{"roll": [1, 1, 5, 2, 3]}]}
    (tmp_path / "greed.json").write_text(json.dumps(record))
    page.evaluate("location.hash = '#/games'")
    page.locator("input[type=file]").set_input_files(tmp_path / "greed.json")
    expect(page.locator(".tip")).to_contain_text("Best for this turn's points only")
    keep(page, "1")
    act(page, "Roll 4 dice")
    expect(page.locator(".pot")).to_have_text("Pot 100")


@pytest.mark.slow
def test_a_second_tab_a_full_disk_and_an_update_lose_nothing(phone, tmp_path):
    host, open_tab = phone
    page = open_tab()
    tap(page, "Start")
    tell(page, "4")
    expect(scores(page)).to_have_text(["4", "0"])
    game = page.url.partition("dice/")[2]

    export(tmp_path, "--name", "Family <dice>")
    page.evaluate("navigator.serviceWorker.ready.then((found) => found.update())")
    wait_for_status(page, "An update starts next time")
    page.go_back()
    other = open_tab(game)
    tell(other, "3")
    expect(other).to_have_title("Our Pig · Family <dice>")
    expect(scores(page)).to_have_text(["4", "3"])
    expect(page).to_have_title("Our Pig · Oddsmith")
    other.close()

    # The database asks about its quota only now and then, so its refusals are staged. It takes two,
    # since the first makes the app give up its snapshot of Python's memory and try again.
    (worker,) = page.workers
    worker.evaluate(
        """() => {
            const { put } = IDBObjectStore.prototype;
            let refusals = 2;
            IDBObjectStore.prototype.put = function () {
                if (!--refusals) IDBObjectStore.prototype.put = put;
                throw new DOMException("full", "QuotaExceededError");
            };
        }"""
    )
    tell(page, "2")
    expect(page.locator("dialog[open] .problem")).to_contain_text("no room")
    expect(scores(page)).to_have_text(["4", "3"])
    tap(page, "Bank")
    expect(scores(page)).to_have_text(["6", "3"])
    runtime = [path for path, _ in host.sent if path.endswith(".wasm")]
    assert len(runtime) == 1
