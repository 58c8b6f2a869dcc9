"""The best play of a game with secrets as a person would say it: `With a jack, after bet, fold.`"""

from collections.abc import Iterable
from itertools import groupby, islice
from typing import NamedTuple

from oddsmith.graph.columns import Column
from oddsmith.graph.secrets.decisions import BestPlay
from oddsmith.graph.secrets.histories import NOTHING, Histories
from oddsmith.graph.secrets.views import MOVER, columns_seen, words_of
from oddsmith.model.mixing import Mix

_MOST_HISTORIES = 3000


class _Line(NamedTuple):
    """What to play at a position, which stands for all that look like it."""

    node: int
    fields: str  # the public fields in words, as far as they are needed
    when: str
    mix: Mix


class Wording:
    """Says the best play of a solved game."""

    def __init__(self, best: BestPlay) -> None:
        self._best = best
        self._decisions = best.decisions
        self._graph = best.decisions.graph
        seen = columns_seen(best.decisions.schema, MOVER)
        nodes = best.examples()[1]
        positions = self._graph.positions[nodes[best.decisions.is_decision[nodes]]]
        # A secret that is always the same when its owner chooses only holds a simultaneous move.
        self._held = [c for c in seen if c.is_secret and len(set(positions[:, c.start])) > 1]
        self._public = [column for column in seen if not column.is_secret]

    def by_fields(self, node: int, mix: Mix) -> str:
        """Return one sentence, with all that the mover sees."""
        return self._sentence([_Line(node, self._words(self._public, node), "", mix)])

    def card(self, met: Iterable[tuple[int, int]]) -> list[str] | None:
        """Return the fewest sentences for the states and positions that the best play can meet.

        They go by the history, or by the fields if those tell enough. If neither works, it is None.
        """
        found = [self._merged(lines) for lines in (self._by_history(), self._by_view(met)) if lines]
        return min(found, key=len, default=None)

    def _by_history(self) -> list[_Line]:
        histories = list(islice(Histories(self._best).in_best_play(), _MOST_HISTORIES))
        lines = []
        for (state, node, _), history in histories if len(histories) < _MOST_HISTORIES else ():
            when = (
                "at the start" if history == NOTHING else f"after {history.replace('; ', ' and ')}"
            )
            if len(self._decisions.short.moves(node)) > 1:
                lines.append(_Line(node, "", when, self._mix(state, node)))
        return lines

    def _by_view(self, met: Iterable[tuple[int, int]]) -> list[_Line]:
        mixes: dict[int, tuple[int, Mix]] = {}
        for state, node in met:
            mix = self._mix(state, node)
            if mixes.setdefault(self._decisions.views[MOVER, node], (node, mix))[1] != mix:
                return []
        nodes = [node for node, _ in mixes.values()]
        varying = [c for c in self._public if len({self._words([c], node) for node in nodes}) > 1]
        return [_Line(n, self._words(varying, n), "", mix) for _, (n, mix) in sorted(mixes.items())]

    def _mix(self, state: int, node: int) -> Mix:
        chances = self._best.choice(state).chances
        return Mix(dict(zip(self._decisions.moves(node), chances, strict=True)))

    def _merged(self, lines: list[_Line]) -> list[str]:
        """Return sentences in the order of the secrets. A run of numbers that play alike is one."""

        def secrets(line: _Line) -> list[int]:
            return [self._graph.positions.item(line.node, c.start) for c in self._held]

        runs = [[line] for line in lines]
        if len(self._held) == 1 and not self._held[0].choices:
            order = {key: n for n, key in enumerate(dict.fromkeys(line[1:3] for line in lines))}
            lines = sorted(lines, key=lambda line: (order[line[1:3]], secrets(line)))
            runs = [list(run) for _, run in groupby(lines, lambda line: line[1:])]
        else:
            runs.sort(key=lambda run: secrets(run[0]))
        return list(map(self._sentence, runs))

    def _sentence(self, run: list[_Line]) -> str:
        node, fields, when, mix = run[0]
        seen = [self._words(self._held, node)]
        if len(run) > 1:
            seen[0] += f" to {self._held[0].words(self._graph.position(run[-1].node))}"
        word = len(self._held) == 1 and self._held[0].value(self._graph.position(node))
        if isinstance(word, str):
            seen = [f"{'an' if word[:1] in 'aeiou' else 'a'} {word}", "and" if fields else ""]
        shown = " ".join(filter(None, [*seen, fields]))
        text = ", ".join(filter(None, [shown and f"with {shown}", when, mix]))
        return f"{text[0].upper()}{text[1:]}."

    def _words(self, columns: list[Column], node: int) -> str:
        return words_of(columns, self._graph.position(node))
