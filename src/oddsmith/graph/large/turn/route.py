"""Whether a game repeats one turn, as on a score card, and its solution by that turn's formula."""

from contextlib import suppress

import numpy as np

from oddsmith.graph.columns import Position
from oddsmith.graph.large.lookahead import Values
from oddsmith.graph.large.stored import Unsuited
from oddsmith.graph.large.survey import Survey, bits_of
from oddsmith.graph.large.turn.split import Split, places_of, split_of
from oddsmith.graph.large.turn.tracing import traced
from oddsmith.graph.large.turn.turn import TurnArrays, TurnEvaluator
from oddsmith.graph.outside import Snapshot
from oddsmith.graph.replay import LOCK
from oddsmith.model.errors import BadInput
from oddsmith.model.progress import Progress
from oddsmith.store import archive, cache

LEAST_BITS = 9  # of the lasting fields
LEAST_EDGES = 300  # of a turn
_HOPELESS = 1e9  # edges, for any other solver


class TurnRoute:
    """A game's turn, found from a survey of its start. It raises `Unsuited` if there is none."""

    def __init__(
        self, survey: Survey, fingerprint: str | None, progress: Progress, keeps_gains: bool = False
    ) -> None:
        self._survey = survey
        self._progress = progress
        self._keeps_gains = keeps_gains
        self._split = split = split_of(survey.interpreter.schema.columns, survey)
        self._seen = np.insert(survey.afters[:, places_of(split.lasting)], 0, 0, axis=1)
        if survey.has_loops or bits_of(self._seen) < LEAST_BITS:
            raise Unsuited("Turns can come round again, or there are few of them.")
        self.turn = self._cached_or_traced(fingerprint) if fingerprint else self._traced(split)
        if len(self.turn.arrays.operands) < LEAST_EDGES:
            raise Unsuited("A graph is as quick.")

    def _cached_or_traced(self, fingerprint: str) -> TurnEvaluator:
        """Return the turn's formula from the cache of compiled code, or trace and store it."""
        key = cache.key_of("turn", fingerprint, places_of(self._split.lasting), self._keeps_gains)
        path = cache.kernel_path(key, key)
        with suppress(OSError, archive.Damaged):
            if (found := archive.read(path)).key == key:
                return TurnEvaluator(
                    TurnArrays(*(found.arrays[name].copy() for name in TurnArrays._fields))
                )
        turn = self._traced(self._split)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            archive.write(path, key, "turn", turn.arrays._asdict())
        return turn

    def _traced(self, split: Split) -> TurnEvaluator:
        interpreter = self._survey.interpreter
        scan = self._survey.interpreter.schema.scan
        has_named = any(column.named_by for column in split.lasting)
        if scan.asks_types or scan.compares_booleans or (scan.compares_identity and has_named):
            raise Unsuited("The rules could tell an unknown from a number.")
        if scan.refused_lines:
            raise Unsuited("Some lines must not run.")
        with LOCK:
            before = Snapshot(interpreter)
            try:
                return TurnEvaluator(
                    traced(interpreter, split, self._survey.root, self._keeps_gains, self._progress)
                )
            except RecursionError:
                raise Unsuited("A turn is too long.") from None
            finally:
                before.restore()  # or a cache of the game's would hold unknowns

    def solve(self, root: Position) -> Values:
        """Return the values from a position on."""
        turn = self.turn
        edges = len(self.turn.arrays.operands)
        if not (place := turn.place(root)):
            if edges << bits_of(self._seen) < _HOPELESS:
                raise Unsuited("No turn comes to that position.")
            words = " ".join(f"{c.name}={c.words(root)}" for c in self._split.short_lived)
            raise BadInput(f"No turn of this game comes to {words}.")
        from oddsmith.graph.large.turn.solver import solve_turns

        # In the last turn nothing need be stored, but the solver wants something to start from.
        rows = turn.next_rows(turn.arrays.values.item(place[0]), place[1]) or [place[1]]
        stored = solve_turns(turn, rows, np.vstack([place[1], self._seen]), self._progress)
        return Values(root, stored, stored.count * edges, turn=turn)
