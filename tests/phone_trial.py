"""Putting the same questions to the library, and to the shipped adviser under Pyodide in Node."""

import json
import pickle
import subprocess
from itertools import zip_longest
from pathlib import Path

from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.schema import DECISION
from oddsmith.phone.runtime import python_files, runtime_files, with_bytecode, zipped
from oddsmith.race.rules.position import RacePosition
from oddsmith.table.correction import race_of

_LOADER = """
import { readFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";

// Node would otherwise print all of Pyodide's source, which is one line, before the message.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exitCode = 1;
});
const pyodide = await loadPyodide();
const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
for (const name of ["numpy.zip", "oddsmith.zip"]) {
  pyodide.unpackArchive(new Uint8Array(readFileSync(name)), "zip", { extractDir });
}
pyodide.globals.set("read", (name) => new Uint8Array(readFileSync(name)));
const answers = pyodide.runPython(`
import json, pickle, sys
from phone_page import answers
from oddsmith.phone.adviser import ShippedAdviser

def fetch(name):
    fetched.append(name)
    return read(name).to_bytes()

manifests, cases = pickle.loads(read("questions").to_bytes())
found = []
for case in cases:
    fetched = []
    found.append({"answers": answers(ShippedAdviser(manifests, fetch), *case), "fetched": fetched})
json.dumps(found)
`);
console.log(`{"memory": ${pyodide._module.HEAP8.length}, "cases": ${answers}}`);
"""


def in_pyodide(folder, exports, cases, compiles=False):
    """Return the bytes of `memory` taken, and by case the `answers` and the parts `fetched`."""
    page = Path(__file__).with_name("phone_page.py")
    files = runtime_files() | {
        "oddsmith.zip": zipped(python_files() | {page.name: page.read_bytes()}),
        "questions": pickle.dumps((json.loads(json.dumps([m for m, _ in exports])), cases)),
        "loader.mjs": _LOADER.encode(),
    }
    files = with_bytecode(files) if compiles else files
    for _, parts in exports:
        files |= parts
    for name, data in files.items():
        (folder / name).write_bytes(data)
    done = subprocess.run(["node", "loader.mjs"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def race_questions(race, seating, chooser, count, machine=None):
    """Return questions from random play after random scores, as far as the ends of games."""
    race, found = race_of(race, seating), []
    lowest = 0 if race.rounds else race.streak_in_force.lowest_score
    scores = range(lowest, race.top_listed, race.unit)
    while len(found) < count:
        position = RacePosition(
            tuple(chooser.choice(scores) * (chooser.random() > 0.1) for _ in seating),
            tuple(chooser.randrange(race.terms.streak) for _ in seating),
            race.hands.all,
            seat=chooser.randrange(len(seating)) * race.has_seats,
            round=chooser.randrange(race.rounds or 1),
        )
        met = [at for at in _played(race, position, chooser) if len(race.moves(at)) > bool(machine)]
        found += met and [met[-1], chooser.choice(met)]
    seats = {"players": race.players, "player": race.player}
    return [(seats, tuple(position), machine) for position in found[:count]]


def _played(race, position, chooser):
    for _ in range(chooser.randint(1, 30)):
        if not position.passed:
            roll = chooser.choices(race.seated(position.seat).possible_faces, k=position.left)
            position = position._replace(roll=tuple(roll), rolling=False)
        moves = race.moves(position)
        yield position
        position = race.play(position, chooser.choice(moves))
        if not position.rolling and race.shares(position):
            return


def class_questions(rules, chooser, count):
    """Return questions from random games."""
    interpreter, found = Interpreter(rules.schema), []
    while len(found) < 10 * count:
        position = rules.schema.first_position()
        while position:
            if position[0] == DECISION:
                found.append(({}, position, None))
            move = chooser.choice(interpreter.moves(position))
            position = chooser.choice(list(interpreter.outcomes(position, move)))[1]
    return chooser.sample(found, count)


def difference(answer, expected, of="figures"):
    """Return the most by which two pieces of advice differ, in any of some figures."""
    assert answer.keys() == expected.keys(), (answer, expected)
    if of not in expected:
        assert answer | {"seconds": 0} == expected | {"seconds": 0}
        return 0.0
    assert answer[of].keys() == expected[of].keys()
    pairs = [(answer[of][move], figures) for move, figures in expected[of].items()]
    return max(
        abs(a - b) if a != b else 0.0 for pair in pairs for a, b in zip_longest(*pair, fillvalue=0)
    )
