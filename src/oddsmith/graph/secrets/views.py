"""What each player sees of a position."""

from collections.abc import Mapping
from typing import Any

from oddsmith.graph.columns import EACH, NUMBER, POOL, Column, Position
from oddsmith.graph.schema import Schema
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, unknown
from oddsmith.model.text import listed

MOVER, OTHER = 0, 1  # whose view it is


def columns_seen(schema: Schema, who: int) -> list[Column]:
    """Return the fields that a player sees. Of a secret `Each`, that is one number."""
    return [
        column._replace(kind=NUMBER, start=column.start + who, length=1)
        if column.is_secret
        else column
        for column in schema.columns
        if column.kind == EACH or not column.is_secret
    ]


def places_of(column: Column) -> range:
    """Return where in a position a field lies."""
    return range(column.start, column.start + column.length + (column.kind == POOL))


def words_of(columns: list[Column], position: Position) -> str:
    """Return some fields of a position as they would be typed."""
    return " ".join(f"{column.name}={column.words(position)}" for column in columns)


def entries_given(schema: Schema, who: int, fields: Mapping[str, object]) -> dict[int, int]:
    """Return by place in a position the numbers that a user's fields give."""
    seen = {typed.plain(column.name): column for column in columns_seen(schema, who)}
    found: dict[int, int] = {}
    for name, given in fields.items():
        if not (column := seen.get(typed.plain(name))):
            if any(typed.plain(name) == typed.plain(each.name) for each in schema.columns):
                raise BadInput(f"Nobody sees {name}, so no move can depend on it. Leave it out.")
            raise unknown("field of a position", name, seen)
        found |= enumerate(column.entries(_typed(schema, column, given)), column.start)
    return found


def _typed(schema: Schema, column: Column, given: object) -> Any:
    """Return a field as typed. Of a secret given for all, as in `card=jack,?`, take the first."""
    is_list = isinstance(given, list | tuple) or (isinstance(given, str) and "," in given)
    if column.is_secret and is_list and len(entries := typed.items(given)) == schema.players:
        typed.refuse_split_thousands(entries[-1])
        given = entries[0]
    return column.typed(given)


def who_sees_what(schema: Schema) -> str:
    """Return a sentence or two on which fields the players see."""
    seen = sorted(columns_seen(schema, MOVER), key=lambda column: column.is_secret)
    whose = "their own " if schema.players > 1 else ""
    names = [whose + column.name if column.is_secret else column.name for column in seen]
    unseen = [c.name for c in schema.columns if c.is_secret and c.kind != EACH]
    who = "Each player sees" if schema.players > 1 else "The player sees"
    hidden = f" Nobody sees {listed(unseen, 'or')}." if unseen else ""
    return f"{who} {listed(names or ['nothing that changes'])}, and forgets nothing.{hidden}"
