"""Check and time games with secrets beside OpenSpiel: `python benchmarks/bluffs.py`.

It needs the `bench` extra. Each side runs in a new process, and is timed from rules to answer after
a warm-up on Kuhn poker. OpenSpiel's CFR+ stops once best replies gain under 1e-6, or at the time
that its linear programme took; the time of those checks is left out.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import oddsmith
from oddsmith.model.text import columns

LEDUC = Path(__file__).parent.parent / "examples" / "leduc.py"
GAMES = {
    "Kuhn poker": ("kuhn-poker", {}, "kuhn_poker"),
    "Leduc poker": (LEDUC, {}, "leduc_poker"),
    "Leduc poker, no suits": (LEDUC, {}, "leduc_poker(suit_isomorphism=true)"),
    "Liar's Dice, 4 sides": ("liars-dice", {"sides": 4}, "liars_dice(dice_sides=4)"),
    "Liar's Dice": ("liars-dice", {}, "liars_dice"),
}
SOLVERS = "ECOS", "CLARABEL", "HIGHS"
GOAL = 1e-6
MOST_SECONDS, MOST_BYTES = 150, 16 << 30


def ours(game, _):
    name, rules, _ = GAMES[game]
    loaded = oddsmith.load(name, **rules)  # as OpenSpiel's games are imported with it
    began = time.perf_counter()
    solution = oddsmith.solve(loaded)
    return time.perf_counter() - began, solution.value, solution.error


def programme(game, solver):
    import pyspiel
    from open_spiel.python.algorithms import lp_solver, sequence_form_lp

    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))  # its matrices are dense
    if solver != "ECOS":  # or they would be given that solver's options
        lp_solver.LinearProgram.solve.__defaults__ = solver, {}
    began, loaded = time.perf_counter(), pyspiel.load_game(GAMES[game][2])
    first, second, *_ = sequence_form_lp.solve_zero_sum_game(loaded, solver)
    return time.perf_counter() - began, first, abs(first + second)


def regrets(game, most_seconds):
    import pyspiel

    began, loaded = time.perf_counter(), pyspiel.load_game(GAMES[game][2])
    solver = pyspiel.CFRPlusSolver(loaded)
    seconds, gain, rounds = time.perf_counter() - began, 1, 1
    while gain > GOAL and seconds < float(most_seconds):
        began = time.perf_counter()
        for _ in range(rounds := rounds + rounds // 2 + 1):
            solver.evaluate_and_update_policy()
        seconds += time.perf_counter() - began
        gain = pyspiel.nash_conv(loaded, solver.average_policy())
    value = pyspiel.expected_returns(loaded.new_initial_state(), solver.average_policy(), -1, True)
    return seconds, value[0], gain


def apart(method, game, setting):
    """Return a method's seconds, value and error, or None if it fails."""
    command = [sys.executable, __file__, method.__name__, game, str(setting)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=MOST_SECONDS, check=True)
    except subprocess.SubprocessError:
        return None
    return json.loads(done.stdout.splitlines()[-1])


def main():
    rows = [["game", "method", "seconds", "value", "error", "times as long"]]
    for game in GAMES:
        found = {"Oddsmith": apart(ours, game, "")}
        found |= {f"programme, {solver}": apart(programme, game, solver) for solver in SOLVERS}
        quickest = min((each[0] for each in list(found.values())[1:] if each), default=30)
        found["CFR+"] = apart(regrets, game, quickest)
        own_seconds, own_value, _ = found["Oddsmith"]
        for method, result in found.items():
            if not result:
                rows.append([game, method, "failed", "", "", ""])
                continue
            seconds, value, gain = result
            assert abs(value - own_value) <= abs(gain) + GOAL, (game, method)
            ratio = f"{seconds / own_seconds:.1f}"
            rows.append([game, method, f"{seconds:.3g}", f"{value:.9f}", f"{gain:.0e}", ratio])
    print(columns(rows, "<<>>>>"))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        method, (game, setting) = globals()[sys.argv[1]], sys.argv[2:]
        method("Kuhn poker", setting if method is programme else 0.01)
        print(json.dumps(method(game, setting)))
    else:
        main()
