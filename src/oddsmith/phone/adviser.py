"""The adviser of a game on a phone: the usual objectives, reading tables that were exported."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.large.keeping import from_tables
from oddsmith.graph.large.lookahead import Lookahead, NotStored, Worth
from oddsmith.graph.optimum import GameOptimum
from oddsmith.graph.rules import GameRules
from oddsmith.model.errors import NoAnswer
from oddsmith.model.machine import IN_BROWSER
from oddsmith.model.match import OPTIMAL, RANDOM
from oddsmith.model.rules import Move, Number, Optimum, Options, Position, Rules
from oddsmith.phone import kernels
from oddsmith.phone.duel import ShippedWin
from oddsmith.phone.manifest import CARDS, CLASS, Manifest, rules_key
from oddsmith.phone.parts import Parts, ShippedTables
from oddsmith.race.race import Race, TurnRace
from oddsmith.race.rules.moves import RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.optimum import POINTS, SCORE
from oddsmith.race.solve.solitaire import Points
from oddsmith.store.archive import Arrays

_KEPT_OPTIMA = 8
_QUICK_TO_SOLVE = POINTS.name, SCORE.name  # the kinds of tables that a phone can make itself


class ShippedAdviser:
    """An `Adviser` for exported games. `fetch` returns a part by its name, or raises any error."""

    def __init__(self, manifests: Sequence[Manifest], fetch: Callable[[str], bytes]) -> None:
        self._manifests = manifests
        self._parts = Parts(fetch)
        self._optimum = lru_cache(_KEPT_OPTIMA)(self._solve)
        self._machine = lru_cache(_KEPT_OPTIMA)(self._seat)
        self._options = Options(cache=False, find_tables=self._find_tables)
        if IN_BROWSER:  # anywhere else, Numba compiles them
            parts = {name: part for each in manifests for name, part in each["kernels"].items()}
            kernels.use_shipped(lambda name: fetch(parts[name]))

    def manifest_of(self, rules: Rules) -> Manifest | None:
        """Return the exported game with these rules. Of several, the name chooses the cards."""
        key = rules_key(rules)
        alike = [manifest for manifest in self._manifests if manifest["rules"] == key]
        return min(alike, key=lambda manifest: manifest["name"] != rules.name, default=None)

    def optimum(self, rules: Rules) -> Optimum:
        """Return the optimum. For dice that were not exported, it is of the most points a turn."""
        return self._optimum(rules)

    def machines(self, rules: Rules) -> list[str]:
        """Return the strategies that machines can play by. With `max-points`, so can `hold:N`."""
        manifest = self.manifest_of(rules)
        known = [OPTIMAL, *manifest["cards"]] if manifest else []
        if _has_dice(rules):
            has_six = rules.settings()["dice"] == 6
            known += ["pencil", "max-points"] if has_six else ["max-points"]
        return [*known, RANDOM]

    def choose(self, rules: Rules, strategy: str, position: Position) -> Move:
        """Return a simple strategy's move. Without its card, a machine plays for points."""
        return self._machine(rules, strategy)(position)

    def _solve(self, rules: Rules) -> Optimum:
        manifest = self.manifest_of(rules)
        if manifest and isinstance(rules, GameRules):
            return _ShippedGame(rules, ShippedTables(manifest["tables"][CLASS], self._parts))
        if not _has_dice(rules):
            raise NoAnswer(f"This app has no advice for {rules.name} under these rules.")
        assert isinstance(rules, Race)
        if not manifest:
            return _MostPoints(rules, self._options)
        if rules.players == 2 and not rules.rounds:
            return ShippedWin(rules, self._options)
        options = self._options._replace(full=repr(rules.tables) in manifest["full"])
        return rules.solve(None, rules.position({}), options)

    def _seat(self, rules: Rules, strategy: str) -> Callable[[Position], Move]:
        from oddsmith.phone.machines import Machine  # most games do without its imports

        manifest = self.manifest_of(rules)
        card = manifest["cards"].get(strategy) if manifest else None
        if strategy in CARDS and not card:  # a record from elsewhere, or from before an update
            strategy = "max-points"
        if ("max-points" if strategy.startswith("hold:") else strategy) not in self.machines(rules):
            raise NoAnswer(f"In this app, no machine plays {rules.name} by {strategy}.")
        assert isinstance(rules, Race)
        return Machine(rules, strategy, card, self._options).choose

    def _find_tables(self, kind: str, key: str, as_usual: Callable[[], Any]) -> Any:
        for manifest in self._manifests:
            if key in manifest["tables"]:
                return ShippedTables(manifest["tables"][key], self._parts)
        if kind in _QUICK_TO_SOLVE:
            return as_usual()
        raise NoAnswer("This app has no advice here, since its solution does not reach so far.")


def _has_dice(rules: Rules) -> bool:
    return isinstance(rules, Race) and not isinstance(rules, TurnRace)


class _MostPoints(Points):
    """The most points a turn, at a table of any size."""

    def chances(self, position: RacePosition, move: RaceMove) -> tuple[Number, ...]:
        """Nobody else gains anything in this turn."""
        return *super().chances(position, move), *(0.0 for _ in position.score[1:])


class _ShippedGame(GameOptimum):
    """A class's optimum that only ever looks ahead to stored values."""

    def __init__(self, rules: GameRules, tables: Arrays) -> None:
        super().__init__(rules.schema, Options(cache=False), rules.read_fields)
        self._tables = tables
        self._moves = lru_cache(maxsize=16)(lambda position: self._lookahead.moves(position))

    @cached_property
    def _lookahead(self) -> Lookahead:
        return Lookahead(self._interpreter, from_tables(self._tables))

    def _worths(self, position: Position) -> dict[GameMove, Worth]:
        try:
            return self._moves(position)
        except NotStored:
            raise NoAnswer("This app has no advice here, since no game comes to it.") from None
