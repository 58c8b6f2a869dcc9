"""The game record: the rules, the players and every step, as JSON. See `docs/reference.md`."""

import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, blaming, quoted
from oddsmith.model.files import parse_json, read_text, replacing
from oddsmith.model.machine import IN_BROWSER
from oddsmith.model.text import spelt
from oddsmith.model.typed import listing, mapping
from oddsmith.store.cache import key_of
from oddsmith.turn.dice import spelling

FORMAT, VERSION = "oddsmith game record", 2
MOST_STEPS = 20_000
MOST_CHARACTERS = 5_000_000
MOST_NAME = 40  # characters
MOST_RECEIPTS = 32
MACHINES = "optimal, card, card:pocket, pencil, max-points, random or hold:N"
REAL, SIMULATED = "real", "simulated"
RACE, BUILT_IN, FILE = "race", "built-in", "file"  # the kinds of game

Step = Mapping[str, Any]

_MACHINES = re.compile(r"optimal|card|card:pocket|pencil|max-points|random")


class Seat(NamedTuple):
    """A person, or a machine that plays by a built-in strategy."""

    name: str
    strategy: str | None = None


@dataclass(frozen=True)
class Record:
    """A game, from its start to where it stands."""

    game: Mapping[str, str]  # its `kind`, and what finds a class
    rules: Mapping[str, Any]
    players: tuple[Seat, ...]
    start: Mapping[str, Any] = field(default_factory=dict)
    dice: str = REAL
    seed: int = field(default_factory=lambda: secrets.randbelow(10**9))
    started: str = field(
        default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds")
    )
    title: str = ""  # what the players call this game
    revision: int = 0  # counts every change of the steps, an undo too
    # Ids of the latest changes, so that a retry is not applied twice.
    receipts: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()

    def text(self) -> str:
        """Return the file, with a line for each key and each step."""
        about = {"format": FORMAT, "version": VERSION, **vars(self)}
        about["players"] = [seat._asdict() for seat in self.players]
        steps = ",\n".join(f"  {json.dumps(step)}" for step in self.steps)
        lines = [
            f' "{key}": {json.dumps(about[key], default=spelt)}' for key in about if key != "steps"
        ]
        return "{\n" + ",\n".join([*lines, f' "steps": [\n{steps}\n ]']) + "\n}\n"


def strategy_in(word: str) -> str | None:
    """Return the machine that a word names, if it names one."""
    plain = typed.dashed(word)
    if plain.startswith("hold:"):
        return f"hold:{typed.number('The N of hold:N', word.partition(':')[2])}"
    return plain if _MACHINES.fullmatch(plain) else None


def read_seat(given: object) -> Seat:
    """Return a player from their `name` and any `strategy`."""
    entries = mapping("A player", given)
    name, strategy = entries.get("name"), entries.get("strategy")
    is_seen = isinstance(name, str) and any(c.isprintable() and not c.isspace() for c in name)
    if not is_seen or len(name := str(name).strip()) > MOST_NAME or typed.CONTROL.search(name):
        raise BadInput(f"A name must be 1 to {MOST_NAME} plain characters, not {quoted(name)}.")
    if strategy is not None and not strategy_in(str(strategy)):
        raise BadInput(f"A machine plays {MACHINES}, not {quoted(strategy)}.")
    return Seat(str(name), strategy and strategy_in(strategy))


def read_title(given: object) -> str:
    """Return a game's title, which may be empty."""
    return "" if isinstance(given, str) and not given.strip() else typed.line("A title", given)


def require_different(seats: list[Seat] | tuple[Seat, ...]) -> None:
    """Refuse players who could not be told apart."""
    names = [seat.name.casefold() for seat in seats]
    for seat in seats:
        if names.count(seat.name.casefold()) > 1:
            raise BadInput(f"Two players are called {quoted(seat.name)}. Give each their own name.")


def read(path: Path) -> Record:
    """Return the record in a file. Its steps are checked when they are played."""
    with blaming(str(path)):
        return parse(read_text(path, "a game record", MOST_CHARACTERS))


def parse(text: str) -> Record:
    """Return the record that a file's text gives."""
    found = parse_json(text)
    if found.get("format") != FORMAT:
        raise BadInput("This is not a game record. `oddsmith play` and the web page write them.")
    version = typed.number("version", found.get("version"), 1)
    if version > VERSION:
        raise BadInput("A later Oddsmith wrote this record. Upgrade to read it.")
    game = {key: str(value) for key, value in mapping("game", found.get("game")).items()}
    rules = mapping("rules", found.get("rules"))
    if version == 1 and game.get("kind") == RACE:
        rules = without_words(rules)
    return Record(
        game=game,
        rules=rules,
        players=tuple(map(read_seat, listing("players", found.get("players"), 64))),
        start=mapping("start", found.get("start", {})),
        dice=typed.keyword("dice", found.get("dice", REAL), (REAL, SIMULATED)),
        seed=typed.number("seed", found.get("seed", 0)),
        started=typed.line("started", found.get("started", "unknown")),
        title=read_title(found.get("title", "")),
        receipts=tuple(map(str, listing("receipts", found.get("receipts", []), MOST_RECEIPTS))),
        revision=typed.number("revision", found.get("revision", 0)),
        steps=tuple(
            mapping("A step", step) for step in listing("steps", found.get("steps"), MOST_STEPS)
        ),
    )


def without_words(rules: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return version 1 rules with keys such as `RUN` respelt as `ABC`.

    Version 1 read any letters as a pattern, whereas keys that look like words are now refused.
    """
    points = {}
    for key, worth in mapping("points", rules.get("points", {})).items():
        is_word = re.fullmatch("[A-Z]+", key) and spelling.is_word(key)
        points[spelling.from_a(key) if is_word else key] = worth
    return {**rules, "points": points}


def write(path: Path, record: Record) -> None:
    """Write a record atomically, so that a crash leaves the old one or the new."""
    write_text(path, record.text(), "The game")


def write_text(path: Path, text: str, what: str) -> None:
    """Write any text atomically. A folder within the data folder is made if need be."""
    try:
        if path.parent.parent == folder().parent:
            path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as part, part.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise BadInput(
            f"{what} cannot be saved in {path.parent}: {error.strerror}. Nothing was changed."
        ) from None


def delete(path: Path) -> None:
    """Delete a file of the data folder, if it is there."""
    try:
        with locked(path):
            path.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"{path.name} cannot be deleted: {error.strerror}.") from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the file lock of a record, which a terminal and a server might both change."""
    with ExitStack() as held:
        if not IN_BROWSER:  # in a browser, the web worker holds a lock of its own
            from filelock import FileLock

            with suppress(OSError, NotImplementedError):  # read-only, or a disk without locks
                held.enter_context(FileLock(folder().with_name("locks") / key_of(path.resolve())))
        yield


def folder() -> Path:
    """Return where games are kept: in `ODDSMITH_DATA`, or in the user's own data folder."""
    if not (chosen := os.environ.get("ODDSMITH_DATA")):
        from platformdirs import user_data_dir  # which a browser lacks

        chosen = user_data_dir("oddsmith")
    return Path(os.path.expanduser(chosen)) / "games"  # noqa: PTH111
