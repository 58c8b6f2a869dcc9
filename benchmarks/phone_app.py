"""Time the exported app in Chromium: `python benchmarks/phone_app.py [FOLDER]`.

Chromium's own throttle slows only the page, and Python runs in a worker. So the processor is slowed
from outside: all the browser's processes are stopped for three quarters of the time.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from threading import Event, Thread

import psutil
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from hosting import Host

SLOWER = 4
SLICE = 0.005  # seconds for which the browser runs at a time
STARTS, POSITIONS = 5, 30

# Notes when each of these first appears, in ms from the start of the page.
WATCH = """
window.seen = {};
new MutationObserver(() => {
  for (const what of [".seats", ".tip"]) {
    if (!seen[what] && document.querySelector(what)) seen[what] = performance.now();
  }
  if (window.goesOn && !location.hash) document.querySelector(".resume a")?.click();
}).observe(document, { childList: true, subtree: true });
window.goesOn = true;
"""
BUSY = """() => {
  const started = performance.now();
  for (let n = 0; n < 3e7; n++) window.sum = (window.sum + n) | 0;
  return performance.now() - started;
}"""
ADVISE = """async ([id, players, roll]) => {
  const { ask } = await import(new URL("server.js", document.querySelector("script").src));
  const { revision } = await ask("games", { id, players, rules: "app:Mississippi Marbles" });
  const started = performance.now();
  await ask(`games/${id}/steps`, { revision, step: { roll } });
  const { problem } = await ask(`games/${id}/advice`);
  if (problem) throw new Error(problem);
  return performance.now() - started;
}"""


def browser_processes():
    return [each for each in psutil.Process().children(True) if "chrom" in each.name()]


@contextmanager
def slowed():
    stop = Event()

    def signal_all(processes, number):
        for process in processes:
            with suppress(ProcessLookupError):
                os.kill(process.pid, number)

    def throttle():
        processes = browser_processes()
        while not stop.is_set():
            started = time.monotonic()
            signal_all(processes, signal.SIGCONT)
            time.sleep(SLICE)
            signal_all(processes, signal.SIGSTOP)
            wake_at = started + SLOWER * (time.monotonic() - started)
            with suppress(psutil.Error):
                processes = browser_processes()
            time.sleep(max(wake_at - time.monotonic(), 0))
        signal_all(processes, signal.SIGCONT)

    thread = Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def measure(folder, profile):
    host, chooser = Host(folder), random.Random(0)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=shutil.which("chromium"),
            viewport={"width": 375, "height": 667},
        )
        context.set_default_timeout(120_000)
        context.add_init_script(WATCH)
        page = context.new_page()
        time.sleep(1)
        usual = min(page.evaluate(BUSY) for _ in range(3))
        with slowed():
            print(f"a loop takes {page.evaluate(BUSY) / usual:.1f} times as long")
            page.goto(host.url)
            page.wait_for_selector(".seats")
        first_screen = page.evaluate("seen['.seats']")
        print(f"first visit, to the first screen: {first_screen:,.0f} ms")
        page.evaluate(ADVISE, ["first-game", [{"name": "A"}, {"name": "B"}], [1, 5, 2, 3, 3, 4]])
        print(f"fetched up to the first advice: {sum(size for _, size in host.sent) / 1e6:.1f} MB")
        page.wait_for_function("() => document.querySelector('#status').textContent.match('Ready')")
        print(f"fetched in all: {sum(size for _, size in host.sent) / 1e6:.1f} MB")
        host.stop()

        starts = []
        for _ in range(STARTS):
            page.close()
            page = context.new_page()
            time.sleep(1)  # for the last tab to go
            with slowed():
                page.goto(host.url)
                page.wait_for_function("() => seen['.tip']", polling=500)
            starts.append(page.evaluate("seen"))
        for what, name in ((".seats", "the first screen"), (".tip", "advice")):
            print(f"offline, to {name}: {median(each[what] for each in starts):,.0f} ms")

        for count in (2, 8):
            times = []
            for number in range(POSITIONS):
                players = [
                    {"name": str(seat), "score": 50 * chooser.randrange(14, 220)}
                    for seat in range(count)
                ]
                roll = [1, *chooser.choices(range(1, 7), k=5)]
                with slowed():
                    times.append(page.evaluate(ADVISE, [f"game-{count}-{number}", players, roll]))
            middle, most = median(times), max(times)
            print(f"{count} players, roll to advice: median {middle:,.0f} ms, most {most:,.0f}")
        memory = max(each.memory_full_info().uss for each in browser_processes())
        print(f"memory of the tab's process: {memory / 1e6:.0f} MB")
        context.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        site = sys.argv[1] if sys.argv[1:] else f"{scratch}/site"
        if not sys.argv[1:]:
            subprocess.run(
                [sys.executable, "-m", "oddsmith", "app", "marbles", "-o", site], check=True
            )
        measure(site, f"{scratch}/profile")
