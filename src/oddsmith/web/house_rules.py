"""The family's own rules. Each set is a rule file in the data folder, beside the games."""

import re
import unicodedata
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from oddsmith.model.errors import BadInput, OddsmithError, TooLarge, quoted
from oddsmith.model.files import parse_toml, read_text
from oddsmith.race.rules import rule_file
from oddsmith.race.rules.settings import RaceRules
from oddsmith.race.rules.words import as_toml
from oddsmith.store.cache import key_of
from oddsmith.table import record as records
from oddsmith.web.errors import Missing

MOST_SETS = 200

_LONGEST_STEM = 50  # characters, each of which may take four bytes
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")  # which Windows lets no file be called

_lock = Lock()


class Saved(NamedTuple):
    """A file of house rules. It has either `rules` or a `problem`."""

    path: Path
    version: str  # changes with the text
    rules: RaceRules | None
    problem: str | None = None

    @property
    def name(self) -> str:
        """What the rules are called."""
        return self.rules.name if self.rules else self.path.stem


def folder() -> Path:
    """Return where house rules are kept."""
    return records.folder().with_name("rules")


def file_stem(name: str) -> str:
    """Return a name as it can stand in a file's name, in any alphabet."""
    letters = unicodedata.normalize("NFC", name.lower())
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    stem = "-".join(kept.split())[:_LONGEST_STEM].strip("-") or "house-rules"
    return f"{stem}-rules" if _DEVICES.fullmatch(stem) else stem


def every() -> list[Saved]:
    """Return all the house rules, in the order of their names."""
    found = map(_read, filter(Path.is_file, folder().glob("*.toml")))
    return sorted(found, key=lambda saved: saved.name.casefold())


def _read(path: Path) -> Saved:
    text = ""
    try:
        text = read_text(path, "a rule file")
        return Saved(path, key_of(text), rule_file.from_settings(parse_toml(text), path.stem))
    except OddsmithError as error:
        return Saved(path, key_of(text), None, str(error))


def find(stem: object) -> Saved:
    """Return the house rules whose file has this stem."""
    for path in folder().glob("*.toml"):
        if path.stem == stem:
            return _read(path)
    raise Missing("Those house rules are no longer here.")


def unused_name(name: str) -> str:
    """Return a name, with a number after it if other house rules have it."""
    taken = {saved.name.casefold() for saved in every()}
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each.casefold() not in taken)


def save(rules: RaceRules, version: object = None) -> Saved:
    """Save some rules. They replace others of their name only if those are still at `version`.

    Saving the same rules again does nothing, so that a request may be repeated.
    """
    with _lock:
        others = every()
        same = next(
            (each for each in others if each.name.casefold() == rules.name.casefold()), None
        )
        if same and _are_same(same, rules):
            return same
        if same and same.version != version:
            words = f"There are other rules called {quoted(same.name)}. Give yours another name."
            raise BadInput(words).about("name", words)
        if not same and len(others) >= MOST_SETS:
            raise TooLarge(f"There are {MOST_SETS} sets of house rules already. Delete some.")
        path = same.path if same else _unused_path(file_stem(rules.name), others)
        records.write_text(path, as_toml(rules) + "\n", "The rules")
        return _read(path)


def adopt(rules: RaceRules) -> Saved:
    """Save rules from elsewhere under a name that is free, unless they are here already."""
    for saved in every():
        if saved.name.startswith(rules.name) and _are_same(saved, replace(rules, name=saved.name)):
            return saved
    return save(replace(rules, name=unused_name(rules.name)))


def _are_same(saved: Saved, rules: RaceRules) -> bool:
    return saved.rules is not None and saved.rules.settings() == rules.settings()


def _unused_path(stem: str, others: list[Saved]) -> Path:
    taken = {saved.path.stem.casefold() for saved in others}
    stems = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return folder() / f"{next(each for each in stems if each.casefold() not in taken)}.toml"


def delete(stem: object) -> None:
    """Delete some house rules, if they are there. Games hold their own copies."""
    with _lock:
        for saved in every():
            if saved.path.stem == stem:
                records.delete(saved.path)
