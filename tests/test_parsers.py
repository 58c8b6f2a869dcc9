"""Whatever a parser is given, it gives a result or a message.

`ODDSMITH_FUZZ=N` tries N new examples of each, in place of the same few.
"""

import json
import os
from contextlib import suppress
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import oddsmith
from oddsmith import api
from oddsmith.api.playing import Solver, open_game
from oddsmith.cli.options import seated
from oddsmith.model.rules import Options
from oddsmith.race.rules import rule_file, rule_values
from oddsmith.race.rules.position import FIELDS

EXAMPLES = Path(__file__).parents[1] / "examples"
MANY = int(os.environ.get("ODDSMITH_FUZZ", 0))
fuzzed = settings(
    max_examples=MANY or 150, derandomize=not MANY, suppress_health_check=list(HealthCheck)
)

KEYS = [
    *rule_file.KEYS,
    *FIELDS,
    "extends",
    "busts",
    "penalty",
    "floor",
    "bank",
    "other",
    "face",
    "take",
]
DICE = ["1", "5", "111", "AAA", "AABB", "2222+", "123456", "A1", "7", "0", "AB"]
WORDS = [
    *chain(*rule_values.CHOICES.values()),
    "true",
    "turn",
    "score",
    "never",
    "pencil",
    "pig",
    "",
]
names = st.sampled_from(KEYS + DICE) | st.text(max_size=6)
numbers = st.integers(-2, 8) | st.sampled_from(
    [50, 100, 300, 1000, 10**12, 10**30, 0.5, 1e400, float("nan")]
)
values = st.recursive(
    numbers | st.booleans() | st.sampled_from(WORDS) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(names, inner, max_size=3),
    max_leaves=8,
)


def as_toml(value):
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{as_toml(key)} = {as_toml(each)}" for key, each in value.items())
            + "}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return str(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def files_like(*texts):
    """Return files that have other keys before a good one's, or a piece of it replaced."""
    keys = st.dictionaries(names, values, max_size=3)

    def changed(text, more):
        kept = [line for line in text.splitlines() if line.partition(" =")[0] not in more]
        return "\n".join(
            [*(f"{as_toml(k)} = {as_toml(v)}" for k, v in more.items()), *kept]
        ).encode()

    return st.builds(changed, st.sampled_from(texts), keys) | damaged(*texts)


def damaged(*texts):
    def spliced(text, share, length, piece):
        at = int(share * len(text))
        return text.encode()[:at] + piece + text.encode()[at + length :]

    pieces = st.binary(max_size=4) | st.text('0123456789-+.,=[]{}"\n A', max_size=4).map(str.encode)
    return st.builds(spliced, st.sampled_from(texts), st.floats(0, 1), st.integers(0, 9), pieces)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@fuzzed
@given(files_like(*(rule_file.locate(name).read_text() for name in rule_file.built_in_names())))
def test_rule_files(folder, data):
    (folder / "rules.toml").write_bytes(data)
    with suppress(oddsmith.OddsmithError):
        assert oddsmith.load(folder / "rules.toml").sentences()


def spelt(value):
    return ",".join(map(spelt, value)) if isinstance(value, list) else str(value)


words = st.builds(
    lambda name, entry, value: f"{name}{entry}={spelt(value)}",
    names,
    st.just("") | names.map(".{}".format),
    values,
)


@fuzzed
@given(
    st.sampled_from(["pig", "greed", "zilch", "cash-king", "shut-the-box"]),
    st.lists(words | st.text(max_size=9), max_size=3),
)
def test_words(game, typed):
    with suppress(oddsmith.OddsmithError):
        rules, fields = api.split(game, seated(typed)[1])
        assert rules.describe(rules.position(fields))


@fuzzed
@given(
    st.sampled_from([("pig", {"target": 9}), ("cash-king", {"moves": 3})]),
    files_like(
        *(file.read_text() for file in EXAMPLES.rglob("*.toml")), "bank = 5", "[take]\nface = 12"
    ),
)
def test_strategy_files(folder, game, data):
    (folder / "strategy.toml").write_bytes(data)
    with suppress(oddsmith.OddsmithError):
        assert (
            oddsmith.simulate(
                game[0], [folder / "strategy.toml"], 2, 1, check=False, **game[1]
            ).games
            == 2
        )


RECORD = (EXAMPLES / "pig-game.json").read_text()
rows = st.dictionaries(
    st.sampled_from(["player", "name", "score", "busts", "strategy"]), values | st.none()
)
steps = st.dictionaries(
    st.sampled_from(["roll", "move", "bank", "left", "hand", "lose", "table"]),
    values | st.none() | st.lists(rows, max_size=3) | st.sampled_from(["bank", "roll", "fresh"]),
    max_size=2,
)


@st.composite
def records(draw):
    record = json.loads(RECORD)
    record["steps"][draw(st.integers(0, 20)) :] = draw(st.lists(steps, max_size=3))
    record["rules"] |= draw(
        st.sampled_from([{}, {"piggyback": "anyone", "dice": 2}])
        | st.dictionaries(names, values, max_size=1)
    )
    if draw(st.booleans()):
        record |= {
            "game": {"kind": "built-in", "name": "piglet"},
            "rules": draw(st.dictionaries(names, values, max_size=1)),
        }
    inner = values | st.none() | st.lists(rows, max_size=3)
    return json.dumps(
        record | draw(st.dictionaries(st.sampled_from(list(record)), inner, max_size=1))
    ).encode()


@fuzzed
@given(records() | damaged(RECORD))
def test_game_records(folder, data):
    (folder / "game.json").write_bytes(data)
    with suppress(oddsmith.OddsmithError):
        game = open_game(folder / "game.json", Solver(Options()))
        assert game.stepper.describe(game.now)
