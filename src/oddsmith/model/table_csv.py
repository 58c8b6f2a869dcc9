"""A table as CSV. The `csv` module is too slow for millions of rows that are mostly alike."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from oddsmith.model.rules import Row, RowBatch
from oddsmith.model.text import cell, ratio, spelt

Fields = Mapping[str, Any]

_OWN_COLUMNS = ("move", "value", "exact")
_SPECIAL = re.compile(r'[",\r\n]')
_REMEMBERED = 2  # batches share a list of fields, one for each seat, which is spelt only once


def csv_text(parts: Iterator[tuple[Row, float] | RowBatch]) -> Iterator[str]:
    """Yield the heading and the lines of some rows, or nothing if there are none."""
    first = next(parts, None)
    if first is None:
        return
    yield _heading(first)
    recent = deque[tuple[Sequence[Fields], list[str]]](maxlen=_REMEMBERED)
    for part in chain([first], parts):
        if not isinstance(part, RowBatch):
            yield _line(part[0])
            continue
        cells = next((cells for fields, cells in recent if fields is part.fields), None)
        if cells is None:
            cells = list(map(_cells, part.fields))
            recent.append((part.fields, cells))
        yield _lines(part, cells)


def _heading(first: tuple[Row, float] | RowBatch) -> str:
    if isinstance(first, RowBatch):
        fields = [*first.shared, *first.fields[0]]
        is_exact = False
    else:
        fields = list(first[0].fields)
        is_exact = bool(ratio(first[0].value))
    names = [f"{name} (field)" if name in _OWN_COLUMNS else name for name in fields]
    return "".join(map(_cell, names)) + ("move,value,exact\n" if is_exact else "move,value\n")


def _line(row: Row) -> str:
    exact = ratio(row.value)
    ending = f",{exact}\n" if exact else "\n"
    return f"{_cells(row.fields)}{_cell(str(row.move))}{float(row.value)}{ending}"


def _lines(batch: RowBatch, cells: list[str]) -> str:
    pieces = [_cells(batch.shared), "", "", "", "\n"] * len(cells)
    pieces[1::5] = cells
    pieces[2::5] = map(_cell, batch.moves)
    pieces[3::5] = _decimals(batch.values)
    return "".join(pieces)


def _decimals(values: list[float]) -> list[str]:
    """Return what `repr` gives for each value. `repr` itself would take half of a table's time."""
    import orjson  # not at the top, since the phone app loads this module and has no orjson

    text = orjson.dumps(values).decode()
    # JSON has no infinity, and Python writes exponents in its own way.
    if any(unusual in text for unusual in ("null", "e", "0.0000")):
        return list(map(repr, values))
    return text[1:-1].split(",")


def _cells(fields: Fields) -> str:
    return "".join([_cell(spelt(entry, " ")) for entry in fields.values()])


@lru_cache(maxsize=4096)
def _cell(text: str) -> str:
    """Return some text with its comma, in quotes if it needs them, and never as a formula."""
    text = cell(text)
    return '"{}",'.format(text.replace('"', '""')) if _SPECIAL.search(text) else f"{text},"
