"""What a card can test in a position of a class, and how a person would say each test."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, pairwise
from operator import eq
from typing import Any, NamedTuple

from oddsmith.graph.schema import EACH, NUMBER, POOL, Column, Schema
from oddsmith.guide.rule_lists import WIDEST
from oddsmith.model.choices import Choices
from oddsmith.model.declarations import Field, Rule
from oddsmith.model.text import spelt

_MOST_ENTRIES = 12  # of a list, to be looked at one by one
_MOST_PAIRED = 6  # features, whose sums and differences are features too
_SUMMARIES: dict[str, Callable[[Any], int]] = {
    "count": len,
    "sum": sum,
    "lowest": lambda entries: min(entries, default=0),
    "highest": lambda entries: max(entries, default=0),
}
_COUNTED = (
    "left",
    "remaining",
    "needed",
    "seen",
    "used",
    "taken",
    "held",
    "kept",
    "rolled",
    "thrown",
)


class FieldPart(NamedTuple):
    """A field, one entry of it, or a summary of its entries."""

    field: str
    which: int | str | None = None
    sign: int = 1
    test: Callable[[Any], bool] | None = None  # what makes it 1 or 0, if it is not a number

    def of(self, game: Any) -> Any:
        """Return its value in a position, or in many whose fields are arrays."""
        value = getattr(game, self.field)
        if self.which is not None:
            value = (
                value[self.which] if isinstance(self.which, int) else _SUMMARIES[self.which](value)
            )
        return self.sign * (self.test(value) if self.test else value)


class Feature(NamedTuple):
    """A sum of parts, with its name."""

    name: str
    parts: tuple[FieldPart, ...]
    denial: str = ""  # for one that is 1 or 0: that it does not hold, as its name says that it does
    is_count: bool = False  # whether its name follows a number, as in "3 moves left"
    gap: tuple[str, str] | None = None  # for a difference: the names of its two sides

    def of(self, game: Any) -> Any:
        """Return its value in a position, or in many whose fields are arrays."""
        return sum(part.of(game) for part in self.parts)

    def within(self, least: int, most: int) -> str:
        """Return that it lies in a range, as words that follow "with" if it `is_count`, or "if"."""
        if self.denial:
            return self.name if least > 0 else self.denial
        if self.is_count:
            first, *rest = self.name.split()
            is_one = (
                least == most == 1 and first.endswith("s") and not first.endswith(("lives", "ies"))
            )
            return " ".join([_range(least, most, "fewer"), first[:-1] if is_one else first, *rest])
        if self.gap and (most == WIDEST or least == -WIDEST):
            (high, low), by = (self.gap, least) if most == WIDEST else (self.gap[::-1], -most)
            if by < 0:
                return f"{high} is at most {-by:,} below {low}"
            return f"{high} is {['at least', 'above', f'{by:,} or more above'][min(by, 2)]} {low}"
        verb = (
            "are"
            if self.parts[1:] == () and _is_plural(self.name) and not self.name.startswith("the ")
            else "is"
        )
        return f"{self.name} {verb} {_range(least, most, 'less')}"

    def heads(self, firsts: Sequence[int]) -> list[str]:
        """Return the heads of columns that start at some of its values."""
        if self.denial:
            return ["yes" if first else "no" for first in firsts]
        *earlier, last = firsts
        spans = zip(earlier, (above - 1 for _, above in pairwise(firsts)), strict=True)
        return [*(f"{a:,} to {b:,}" if b > a else f"{a:,}" for a, b in spans), f"{last:,}+"]


def _range(least: int, most: int, less: str) -> str:
    if least == -WIDEST:
        return f"{most:,} or {less}"
    if most == WIDEST:
        return f"{least:,} or more"
    if most <= least:
        return f"{least:,}"
    return f"{least:,} {'or' if most == least + 1 else 'to'} {most:,}"


def features_of(schema: Schema) -> tuple[list[Feature], int]:
    """Return a game's features, and how many of the first are not made of others."""
    plain, paired = list[Feature](), list[Feature]()
    for column in schema.columns:
        if column.choices:
            plain += _features_of_choices(column, column.choices)
            continue
        if column.name == "seat":
            found = [Feature("playing before you", (FieldPart("seat"),), is_count=True)]
        elif column.kind == NUMBER:
            found = [_feature_of_number(schema, column)]
        elif column.kind == EACH:
            found = [_feature_of_player(column, player) for player in range(column.length)]
        else:
            found = _features_of_list(column)
        plain += found
        if column.kind in (NUMBER, EACH) and column.name != "seat":
            paired += [feature for feature in found if not feature.denial]

    pairs = []
    for one, other in combinations(paired[:_MOST_PAIRED], 2):
        less = *one.parts, other.parts[0]._replace(sign=-1)
        pairs.append(Feature(f"{one.name} plus {other.name}", one.parts + other.parts))
        pairs.append(Feature(f"{one.name} less {other.name}", less, gap=(one.name, other.name)))
    return plain + pairs, len(plain)


def _words(name: str) -> str:
    return name.replace("_", " ").strip()


def _is_plural(name: str) -> bool:
    return name.endswith("s") and not name.endswith(("ss", "us", "is"))


def _is_count(name: str) -> bool:
    return name.rpartition(" ")[2] in _COUNTED or _is_plural(name)


def _feature_of_number(schema: Schema, column: Column) -> Feature:
    name = _words(column.name)
    parts = (FieldPart(column.name),)
    verb, _, rest = name.partition(" ")
    if column.named_by is bool and verb == "is":
        return Feature(f"it is {rest}", parts, f"it is not {rest}")
    if column.named_by is bool and verb == "has":
        return Feature(f"you have {rest}", parts, f"you lack {rest}")
    if column.named_by is bool:
        return Feature(name, parts, f"not {name}")
    # A field that is written `left: int = moves` counts the moves left.
    start = getattr(type(schema.game), column.name, None)
    start = start.default if isinstance(start, Field) else start
    if name in _COUNTED[:2] and isinstance(start, Rule) and start.name.endswith("s"):
        name = f"{_words(start.name)} {name}"
    return Feature(name, parts, is_count=_is_count(name))


def _feature_of_player(column: Column, player: int) -> Feature:
    name = _words(column.name)
    parts = (FieldPart(column.name, player),)
    who = f"the player {player} after you"
    if player in (1, column.length - 1):
        who = "the next player" if player == 1 else "the previous player"
    if column.named_by is bool:
        name = name.removeprefix("is ")
        subject = f"{who} is" if player else "you are"
        return Feature(f"{subject} {name}", parts, f"{subject} not {name}")
    whose = "your" if not player else "their" if column.length == 2 else f"{who}'s"
    return Feature(f"{whose} {name}", parts)


def _features_of_list(column: Column) -> list[Feature]:
    field = column.name
    name = _words(column.name)
    is_pool = column.kind == POOL
    entries = range(0 if is_pool or column.length > _MOST_ENTRIES else column.length)
    total = Feature(f"the sum of {name}", (FieldPart(field, "sum"),))
    if _is_count(name) and not is_pool:
        total = total._replace(name=f"{name} in all", is_count=True)
    return [
        *(Feature(f"{name}[{n}]", (FieldPart(field, n),)) for n in entries),
        *([_size_of(column)] if is_pool else []),
        total,
        *(
            Feature(f"the {end} in {name}", (FieldPart(field, end),))
            for end in ("lowest", "highest")
        ),
    ]


def _size_of(column: Column) -> Feature:
    return Feature(f"in {_words(column.name)}", (FieldPart(column.name, "count"),), is_count=True)


def _features_of_choices(column: Column, choices: Choices) -> list[Feature]:
    field = column.name
    name = _words(column.name)
    if column.is_set or column.kind == POOL:
        return [_size_of(column)] + [
            Feature(
                f"{name} has {spelt(choice)}",
                (FieldPart(field, test=partial(_has, choice)),),
                f"{name} lacks {spelt(choice)}",
            )
            for choice in choices
        ]
    entries = {f"{name}[{n}]": n for n in range(min(column.length, _MOST_ENTRIES))}
    if column.kind == EACH:
        entries = {_feature_of_player(column, n).name: n for n in range(column.length)}
    return [
        Feature(
            f"{entry} is {spelt(choice)}",
            (FieldPart(field, which, test=partial(eq, choice)),),
            f"{entry} is not {spelt(choice)}",
        )
        for entry, which in ([(name, None)] if column.kind == NUMBER else entries.items())
        for choice in choices
    ]


def _has(choice: Any, held: Any) -> bool:
    return choice in held
