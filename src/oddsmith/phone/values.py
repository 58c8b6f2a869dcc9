"""Solving a game, and packing what a phone needs to advise on it."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby, permutations

from oddsmith.api import explain_rules
from oddsmith.graph.large.keeping import as_tables, values_of
from oddsmith.graph.rules import GameRules
from oddsmith.graph.secrets.rules import SecretRules
from oddsmith.guide.layout import budget_of
from oddsmith.model.errors import BadInput, NoAnswer, TooLarge
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.rules import Options, Rules
from oddsmith.phone.compiler import compiled_kernels
from oddsmith.phone.duel import ExportedWin
from oddsmith.phone.manifest import CARDS, CLASS, Manifest, rules_key
from oddsmith.phone.packing import packed, roughly
from oddsmith.race.race import Race, TurnRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.crowd.sources import FULL, Sources
from oddsmith.race.solve.rounds.objectives import Score, WinInRounds
from oddsmith.race.solve.solitaire import Turns
from oddsmith.store.archive import Tables
from oddsmith.store.cache import Cached
from oddsmith.table.correction import race_of

# Large tables that may be rounded more, since no error bound is read from them, by solution.
_ROUGH = {FULL: ("starts", "offers", "chase", "fresh", "taken", "lasts"), CLASS: ("values",)}
_MOST_UNPACKED = 100e6  # bytes of one part
_MOST_PACKED = 10e6

_CROWD_KERNELS = "crowd_turns", "crowd_endings", "crowd_estimate", "crowd_last_turns"
_ROUNDS_KERNELS = "rounds_alone", "rounds_chances", "rounds_turns"


def export(rules: Rules, options: Options, cards: bool = True) -> tuple[Manifest, dict[str, bytes]]:
    """Return a game's manifest, and its parts by name.

    Any `cards` are written for the game's own number of players, and serve every other.
    """
    if isinstance(rules, TurnRace | SecretRules):
        raise BadInput(f"{rules.name} cannot be solved on a phone. Use `oddsmith serve` for it.")
    exported = _Export(rules, options)
    if isinstance(rules, Race):
        exported.add_race(rules)
        if cards:
            exported.add_cards(rules)
    else:
        assert isinstance(rules, GameRules)
        exported.add_class(rules)
    return exported.manifest, exported.parts


class _Export:
    """A manifest and its parts, as they are gathered."""

    def __init__(self, rules: Rules, options: Options) -> None:
        self.parts = dict[str, bytes]()
        self.manifest = Manifest(
            name=rules.name,
            rules=rules_key(rules),
            kernels={},
            tables={},
            full=[],
            cards={},
        )
        self._options = options._replace(exact=False, engine=None, full=None)
        self._wants_full = options.full
        self._recording = self._options._replace(find_tables=self._record)
        self._add_kernels(["bounded_turn"])  # which gives the most points under any house rules

    def add_class(self, rules: GameRules) -> None:
        """Add the values that advice looks ahead to."""
        start = rules.position({})
        optimum = rules.solve(None, start, self._options)
        optimum.moves(start)
        stored, graphs = optimum.solutions.stored, optimum.solutions.graphs
        values = stored[-1].values if stored else values_of(graphs[-1])
        if not values:
            raise BadInput(
                f"{rules.name} cannot be solved on a phone. Use `oddsmith serve` for it."
            )
        self._add_tables(CLASS, CLASS, as_tables(values))

    def add_race(self, race: Race) -> None:
        """Add the solutions for every number of players, in any order."""
        self._add_kernels([*_CROWD_KERNELS, *(_ROUNDS_KERNELS if race.rounds else ["duel_turn"])])
        everybody = tuple(range(MOST_PLAYERS))
        different = everybody if race.player else everybody[:2]
        for seating in permutations(different, 2):
            self._add_pair(race_of(race, seating))
        # Rules may have no answer for one player or for a crowd, and the phone then says so.
        for player in different:
            with suppress(NoAnswer):
                self._add_alone(race_of(race, (player,)).seated(0))
        with suppress(NoAnswer):
            for crowd in (everybody, everybody[::-1]):
                _ = Sources(race_of(race, crowd), self._recording).estimate
            self._add_full(race_of(race, everybody[:3]))

    def add_cards(self, race: Race) -> None:
        """Add the cards that machines play by, where the rules have any."""
        for strategy in CARDS:
            with suppress(NoAnswer, TooLarge):
                budget = budget_of(strategy.partition(":")[2] or None)
                card = explain_rules(race, budget, self._options)
                self.manifest["cards"][strategy] = card.player.how

    def _add_alone(self, race: Race) -> None:
        if race.rounds:
            Score(race, self._recording).solved_from(race.position({}))
        else:
            Turns(race, self._recording).tables()

    def _add_pair(self, race: Race) -> None:
        if race.rounds:
            # Scores too high for any penalty to bring near zero have a separate solution.
            for score in (0, 10**9 * race.unit):
                position = RacePosition((score, score), (0, 0), race.hands.all)
                if not WinInRounds(race, self._recording).solved_from(position).stores_all:
                    raise self._too_large()
            return

        def add(kind: str, key: str, as_usual: Callable[[], Cached]) -> Cached:
            keys.append(key)
            return as_usual()

        keys = list[str]()
        win = ExportedWin(race, self._options._replace(find_tables=add))
        tables = win.small_tables()
        if keys[0] not in self.manifest["tables"]:
            self._options.progress("Packing", None)
            self._add_tables("win", keys[0], tables)
            for gains in win.gains():
                self._add_tables("win", keys[0], gains)

    def _add_full(self, race: Race) -> None:
        """Add the full solution for three, where advice would use it and it is small enough."""
        sources = Sources(race, self._recording)
        if self._wants_full is False or not (self._wants_full or sources.is_full_at_hand()):
            return
        with suppress(TooLarge):
            _ = sources.full
            self._add_kernels(["trio_chances"])
            self.manifest["full"].append(repr(race.tables))

    def _record(self, kind: str, key: str, as_usual: Callable[[], Cached]) -> Cached:
        """Add the tables that a solver asks for. Of a duel, a crowd needs only `starts`."""
        solved = as_usual()

        def add(tables: Tables) -> None:
            self._add_tables(kind, key, {"starts": tables["starts"]} if kind == "win" else tables)

        if key not in self.manifest["tables"]:
            solved.look_up(add)
        return solved

    def _add_tables(self, kind: str, key: str, tables: Tables) -> None:
        def turn_of(name: str) -> str:
            """With rounds, a table's name ends in its turn, and each turn is one part."""
            return name.partition(" ")[2] if kind == "rounds" else ""

        for _, names in groupby(sorted(sorted(tables), key=turn_of), turn_of):
            some = {name: tables[name].view() for name in names}
            if sum(table.nbytes for table in some.values()) > _MOST_UNPACKED:
                raise self._too_large()
            data = packed(some | {name: roughly(some[name]) for name in _ROUGH.get(kind, ())})
            if len(data) > _MOST_PACKED:
                raise self._too_large()
            self.manifest["tables"].setdefault(key, {}).update(dict.fromkeys(some, self._add(data)))

    def _too_large(self) -> TooLarge:
        return TooLarge(
            f"The solution of {self.manifest['name']} is too large for a phone. Lower the target "
            "or the rounds, turn piggyback off, or use rounder amounts."
        )

    def _add_kernels(self, names: list[str]) -> None:
        for name, code in compiled_kernels(names, self._options.progress).items():
            self.manifest["kernels"][name] = self._add(code)

    def _add(self, data: bytes) -> str:
        name = f"{hashlib.sha256(data).hexdigest()[:20]}.bin"
        self.parts[name] = data
        return name
