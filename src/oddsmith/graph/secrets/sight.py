"""A position of a game with secrets, as a player can give it."""

from collections.abc import Mapping
from typing import NamedTuple

from oddsmith.graph.columns import Position
from oddsmith.graph.schema import Schema
from oddsmith.graph.secrets.views import MOVER, columns_seen, entries_given, words_of
from oddsmith.model import typed
from oddsmith.model.game import rules_of
from oddsmith.model.rules import Move

Step = tuple[Move, Position, int]  # a move, the decision that followed, and 1 if it is the other's


class Sight(NamedTuple):
    """Some of what the mover sees and remembers. A game in progress has its `path` instead."""

    words: str
    # Each is an index into a position, and the number there.
    entries: tuple[tuple[int, int], ...] = ()
    after: str | None = None  # the history in words, such as `check; bet`
    path: tuple[Step, ...] | None = None


START = Sight("the start", path=())


def after_word(schema: Schema) -> str:
    """Return the name under which a history is given: `after`, unless the game has taken that."""
    taken = {*rules_of(type(schema.game)), *(column.name for column in schema.columns)}
    return "after" if "after" not in taken else "history"


def sight_of(schema: Schema, fields: Mapping[str, object], like: Sight = START) -> Sight:
    """Return what some fields say. Unless a history is given, others are as in `like`."""
    name = after_word(schema)
    given = {word: value for word, value in fields.items() if typed.plain(word) != name}
    after = next((fields[word] for word in fields.keys() - given.keys()), None)
    if isinstance(after, list | tuple):
        after = "; ".join(map(str, after))
    entries = dict(like.entries if after is None else ()) | entries_given(schema, MOVER, given)
    position = tuple(entries.get(place, 0) for place in range(schema.width))
    words = [words_of([c for c in columns_seen(schema, MOVER) if c.start in entries], position)]
    if after is not None:
        words.append(f'{name}="{after}"')
    text = " ".join(words).strip() or "the first decision"
    return Sight(text, tuple(entries.items()), None if after is None else str(after))
