"""A real browser, and what a player does in it."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PHONE, LAPTOP = {"width": 320, "height": 568}, {"width": 1280, "height": 800}
PATIENCE = 120_000  # ms; the first solve compiles
_FASTER = "{ const wait = setTimeout; setTimeout = (work, ms) => wait(work, ms / %d); }"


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
    """Open pages, which must end with no script error and nothing wider than the screen.

    Their timers run at a `pace`, since most tests need not sit through the page's pauses.
    """
    pages, errors = [], []

    def open_page(url, viewport=PHONE, pace=6, **options):
        pages.append(page := browser.new_page(viewport=viewport, has_touch=True, **options))
        page.set_default_timeout(PATIENCE)
        page.add_init_script(_FASTER % pace)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.unroute_all(behavior="ignoreErrors")
        page.close()
    assert not errors


def at_game(visit, server, *arguments, **options):
    game = server.solved(server.new_game(*arguments))
    page = visit(f"{server.url}#/game/{game['id']}", **options)
    page.wait_for_selector(".felt")
    return page


def button(page, name):
    """Return the first button whose name holds some words, in the top dialog if one is open."""
    dialogs = page.locator("dialog[open]")
    within = dialogs.last if dialogs.count() else page
    return within.get_by_role("button", name=name).first


def tap(page, name):
    page.wait_for_selector("body:not([data-settling])", state="attached")
    button(page, name).tap()


def act(page, name):
    page.locator(".actions").get_by_role("button", name=name).tap()


def roll(page, faces):
    for face in faces:
        page.locator(".pad").get_by_role("button", name=face, exact=True).tap()


def keep(page, faces):
    for face in faces:
        page.get_by_role("button", name=f"Keep {face}", pressed=False).first.tap()


def tell(page, amount, left=None):
    act(page, "Just the total")
    page.get_by_label("Banked").fill(amount)
    if left:
        page.get_by_role("radio", name=left).check()
    tap(page, "Bank")


def scores(page):
    return page.locator(".scores .score")
