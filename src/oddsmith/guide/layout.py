"""What a card is made of, how much a card may hold, and how it reads as text."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.model.text import WIDTH, columns, wrapped

MOST_LINES = 100
_OPENS, _CLOSES = "\ue000", "\ue001"  # around the face of a die, which a page draws
_DIE = re.compile(f"{_OPENS}([^{_OPENS}{_CLOSES}]*){_CLOSES}")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_INDENT = "  "


class Size(NamedTuple):
    """How much there is to read. Each number counts as a word too."""

    numbers: int
    words: int
    lines: int

    def holds(self, other: "Size") -> bool:
        """Return whether another size is within this one."""
        return all(theirs <= own for own, theirs in zip(self, other, strict=True))


class Budget(NamedTuple):
    """The most that a card may hold, and what a card of that size is called."""

    name: str
    size: Size


BOX_LID = Budget("box-lid", Size(40, 150, MOST_LINES))
POCKET = Budget("pocket", Size(12, 60, MOST_LINES))
_BY_NAME = {budget.name: budget for budget in (BOX_LID, POCKET)}


def budget_of(size: object = None, lines: object = None) -> Budget:
    """Return the budget that a size or a number of lines asks for."""
    if lines is None:
        name = BOX_LID.name if size is None else size
        return _BY_NAME[typed.keyword("The size", name, list(_BY_NAME))]
    if size is not None:
        raise BadInput("Give a card's size or its lines, and not both.")
    most = typed.number("lines", lines, 1, MOST_LINES)
    return Budget(f"{most}-line", Size(8 * most, 50 + 25 * most, most))


class GridEntry(NamedTuple):
    """A row of a grid."""

    label: str
    cells: tuple[str, ...]


class CardSection(NamedTuple):
    """A sentence, or the start of one that each cell of a grid finishes."""

    text: str
    rows: tuple[GridEntry, ...] = ()
    across: str = ""  # what the columns go by
    heads: tuple[str, ...] = ()  # none, if there is one column

    @property
    def lines(self) -> list[str]:
        """Its plain text, without the heads of its columns."""
        rows = [f"{label or self.text}: {'; '.join(cells)}" for label, cells in self.rows]
        if len(rows) != 1:
            rows.insert(0, self.text + (":" if rows else ""))
        return list(map(plain, rows))

    def __str__(self) -> str:
        if not self.rows:
            return wrapped(plain(self.text))
        labels = ([self.across] if self.heads else []) + [entry.label for entry in self.rows]
        cells = ([self.heads] if self.heads else []) + [entry.cells for entry in self.rows]
        body = columns(cells, ">" * len(cells[0])).splitlines()
        room = WIDTH - 1 - 2 * len(_INDENT) - len(body[0])
        width = max((len(label) for label in labels if len(label) <= room), default=0)
        lines = [wrapped(plain(self.text) + ":")]
        for label, row in zip(labels, body, strict=True):
            if len(label) > room:  # it takes a line of its own
                lines.append(wrapped(label + ":", _INDENT))
            lines.append(f"{_INDENT}{label * (len(label) <= room):{width}}{_INDENT}{row}")
        return "\n".join(lines)


def grid_block(
    text: str, rows: Sequence[GridEntry], across: str, heads: Sequence[str]
) -> CardSection:
    """Return a grid, or a sentence if it has one cell. A lone row has no label."""
    if len(heads) == 1:
        across = ""
        heads = ()
    if len(rows) == 1 and not heads:
        return CardSection(f"{text} {rows[0].cells[0]}.")
    labelled = tuple(rows) if len(rows) > 1 else (rows[0]._replace(label=""),)
    return CardSection(text, labelled, across, tuple(heads))


def capital(text: str) -> str:
    """Return text as it starts a sentence."""
    return text[:1].upper() + text[1:]


def die(face: str) -> str:
    """Return the face of a die, marked so that a page can draw it."""
    return f"{_OPENS}{face}{_CLOSES}"


def plain(text: str) -> str:
    """Return text without the marks of its dice."""
    return _DIE.sub(r"\1", text)


def with_dice(text: str) -> list[str]:
    """Return the parts of some text, of which every second is the face of a die."""
    return _DIE.split(text)


def lines_of(blocks: Iterable[CardSection]) -> list[str]:
    """Return some blocks line by line."""
    return [line for block in blocks for line in block.lines]


def size_of(blocks: Iterable[CardSection]) -> Size:
    """Return how much some blocks hold."""
    lines = lines_of(blocks)
    text = " ".join(lines)
    return Size(len(_NUMBER.findall(text)), len(text.split()), len(lines))


def run_together(blocks: Sequence[CardSection], most_lines: int) -> list[CardSection]:
    """Return blocks in at most so many lines if they can be, by running sentences into others."""
    blocks = list(blocks)
    while len(lines_of(blocks)) > most_lines and len(blocks) > 1:
        sentences = [place for place, block in enumerate(blocks) if not block.rows]
        if not sentences:
            break
        pairs = [place for place in sentences if place + 1 in sentences]
        place = (pairs or sentences)[0]
        sentence = blocks.pop(place)
        place = min(place, len(blocks) - 1)
        blocks[place] = blocks[place]._replace(text=f"{sentence.text} {blocks[place].text}")
    return blocks
