"""The value and the best move of many positions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, TextIO

from oddsmith.model.advice import rank
from oddsmith.model.mixing import Mix
from oddsmith.model.rules import Caveats, Optimum, Position, Row, RowBatch, Rules
from oddsmith.model.table_csv import csv_text
from oddsmith.model.text import Printed, columns, proven, ratio, spelt

SHOWN = 2500  # rows, as text


@dataclass(frozen=True, repr=False)
class Table(Printed):
    """An iterable of rows, which are made as they are read: there may be many millions."""

    rules: Rules
    optimum: Optimum
    start: Position
    fields: Mapping[str, object]

    def __iter__(self) -> Iterator[Row]:
        return (row for row, _ in self._rows())

    def _rows(self) -> Iterator[tuple[Row, float]]:
        """Yield each row with its value's error."""
        for part in self.optimum.rows(self.start, self.fields):
            if isinstance(part, RowBatch):
                for own, move, value, error in zip(*part[1:], strict=True):
                    yield Row({**part.shared, **own}, move, value), error
            else:
                yield part

    def about(self) -> dict[str, Any]:
        """Return what `--json` prints besides the rows."""
        caveats = self._caveats()
        about = {"approximate": caveats.approximate, "objective": self.optimum.objective.name}
        return {**about, "rules": self.rules.settings(), **caveats.facts}

    def json_rows(self) -> Iterator[dict[str, Any]]:
        """Yield the rows as `--json` prints them."""
        is_bounded = self._caveats().is_bounded
        for (fields, move, value), error in self._rows():
            yield {
                "position": fields,
                "move": str(move),
                "value": float(value),
                "error": error if is_bounded else None,
                "exact": ratio(value),
            } | ({"chances": move.chances} if isinstance(move, Mix) else {})

    def write_csv(self, file: TextIO) -> None:
        """Write every row. Spaces part the entries of a list, so that none reads as a number."""
        file.writelines(csv_text(self.optimum.rows(self.start, self.fields)))

    def _caveats(self) -> Caveats:
        (best, *_), _ = rank(self.optimum, self.start)
        return self.optimum.caveats(self.start, best.value)

    def __str__(self) -> str:
        rows = list(islice(self._rows(), SHOWN + 1))
        if not rows:
            return "No position that can come up has those fields."
        names = list(rows[0][0].fields)
        lines = [[*names, "best move", self.optimum.objective.words]]
        for (fields, move, value), error in rows[:SHOWN]:
            shown = ratio(value) or proven(value, error, ".6f")
            lines.append([*map(spelt, fields.values()), move, shown])
        notes = list(self._caveats().lines)
        if len(rows) > SHOWN:
            notes.append(
                f"These are the first {SHOWN:,}. Give fields for a slice, or --csv for all."
            )
        table = columns(lines, ">" * len(names) + "<>")
        return "\n\n".join(filter(None, [table, "\n".join(notes)]))
