"""What a player has seen and done, in words: `check; bet`, or `listen (heard=left); ?`.

That tells apart situations in which the fields look the same. A `?` is a move that was not seen.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.secrets.decisions import BestPlay
from oddsmith.graph.secrets.views import MOVER, OTHER, columns_seen, entries_given, words_of
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.text import first_few, listed

NOTHING, UNSEEN = "nothing", "?"
_ENTRY = re.compile(r"(.*?)\s*(?:\(([^()]*=[^()]*)\))?")


class Case(NamedTuple):
    """A state and a position that play may be in, and whether a player is `MOVER` or `OTHER`."""

    state: int
    node: int
    who: int


class Histories:
    """The histories of a solved game."""

    def __init__(self, best: BestPlay) -> None:
        self._best = best
        self._decisions = best.decisions
        self._schema = best.decisions.schema
        self._views = self._decisions.views.tolist()
        self._moves: dict[int, list[GameMove]] = {}

    def openings(self) -> list[Case]:
        """Return the first decisions, for each player."""
        firsts = [Case(0, 0, who) for who in (MOVER, OTHER)[: self._schema.players]]
        if self._decisions.is_decision[0]:
            return firsts
        return [later for first in firsts for later in self._after(first, 0)]

    def _after(self, case: Case, place: int) -> list[Case]:
        following = self._best.following(case.state, case.node, place)
        return [Case(state, node, case.who ^ turned) for (node, turned), state in following.items()]

    def _moves_at(self, node: int) -> list[GameMove]:
        if node not in self._moves:
            self._moves[node] = self._decisions.moves(node)
        return self._moves[node]

    def followed(self, words: str) -> set[int]:
        """Return the situations that a history can lead to, from the start or from a new round."""
        rounds = [Case(*each, who) for each in self._best.fresh() for who in (MOVER, OTHER)]
        rounds = [case for case in rounds if self._decisions.is_decision[case.node]]
        return self._followed(words, {*self.openings(), *rounds})

    def _followed(self, words: str, cases: set[Case]) -> set[int]:
        done = list[str]()
        entries = re.split("[;\n]" if set(words) & set(";=") else ",", words)
        for entry in filter(None, map(str.strip, entries)):
            if entry.lower() == NOTHING and len(entries) == 1:
                break
            move, seen = _ENTRY.fullmatch(entry).groups("")  # type: ignore[union-attr]
            cases = self._showing(self._played(cases, move, done) if move else cases, seen)
            done.append(entry)
            if not cases:
                raise BadInput(f"No decision follows {quoted('; '.join(done))}.")
        return {self._best.situation(case.state) for case in cases if case.who == MOVER}

    def _played(self, cases: set[Case], words: str, done: list[str]) -> set[Case]:
        legal = dict.fromkeys(move for case in sorted(cases) for move in self._moves_at(case.node))
        meant = {move for move in legal if words == UNSEEN or move.is_called(words)}
        if not meant:
            where = f"after {quoted('; '.join(done))}" if done else "at the start"
            names = listed(first_few([f"'{move.brief}'" for move in legal]))
            raise BadInput(
                f"{quoted(words)} is no move {where}, where there are {names}. Put ; between "
                f"moves, and {UNSEEN} for one that was not seen."
            )
        return {
            later
            for case in cases
            for place, move in enumerate(self._moves_at(case.node))
            if move in meant
            for later in self._after(case, place)
        }

    def _showing(self, cases: set[Case], seen: str) -> set[Case]:
        fields = dict(re.findall(r"(\w+)\s*=\s*(.*?)[\s,]*(?=\b\w+\s*=|$)", seen))
        wanted = [entries_given(self._schema, who, fields) for who in range(self._schema.players)]
        positions = self._decisions.graph.positions
        return {
            c for c in cases if all(positions[c.node, p] == n for p, n in wanted[c.who].items())
        }

    def shortest(self) -> Iterator[tuple[int, str]]:
        """Yield each situation once, with a short history that tells it from those alike."""
        told = set[int]()
        taken = set[tuple[int, str]]()
        for case, whole, latest in self._known(only_best=False):
            if (situation := self._best.situation(case.state)) not in told:
                view = self._views[MOVER][case.node]
                words = whole if (view, latest) in taken else latest
                told.add(situation)
                taken.add((view, words))
                yield situation, words

    def in_best_play(self) -> Iterator[tuple[Case, str]]:
        """Yield every history of a player who plays best, whatever the other does."""
        return ((case, whole) for case, whole, _ in self._known(only_best=True))

    def _known(self, only_best: bool) -> Iterator[tuple[Case, str, str]]:
        """Yield what a mover can know, with its history in whole and since the round began."""
        fresh = {state for state, _ in self._best.fresh()}
        groups = list(map(frozenset, self._by_view((case, "") for case in self.openings())))
        queue = [(cases, tuple[str, ...](), 0, min(cases)) for cases in groups]
        met = set(groups)
        firsts = [[min(each) for each in groups if min(each).who == who] for who in (MOVER, OTHER)]
        dealt = list(map(self._differing, firsts))
        for cases, entries, since, first in queue:
            case = min(cases)
            since = len(entries) if case.state in fresh else since
            if case.who == MOVER:
                # What was dealt needs no mention while it can still be seen.
                then, now = (self._seen(each, dealt[first.who]) for each in (first, case))
                said = [then.strip(), *entries] if then != now else entries
                whole = "; ".join(said) or NOTHING
                yield case, whole, ("; ".join(entries[since:]) or NOTHING) if since else whole
            for later, entry in self._next(cases, case, only_best):
                if only_best or later not in met:
                    met.add(later)
                    queue.append((later, (*entries, entry), since, first))

    def _next(
        self, cases: frozenset[Case], example: Case, only_best: bool
    ) -> Iterator[tuple[frozenset[Case], str]]:
        """Yield what may be known after one more move, and how that move looked."""
        is_choosy = only_best and example.who == MOVER
        chances = self._best.choice(example.state).chances if is_choosy else None
        played = defaultdict[str, list[tuple[Case, str]]](list)
        for case in sorted(cases):
            for place, move in enumerate(self._moves_at(case.node)):
                if chances and not chances[place]:
                    continue
                known = move if example.who == MOVER else ""
                played[known] += [(later, move.brief) for later in self._after(case, place)]
        for results in played.values():
            groups = [(group, set().union(*group.values())) for group in self._by_view(results)]
            by_move = defaultdict[str, list[Case]](list)
            for group, moves in groups:
                for words in moves:
                    by_move[words].append(next(iter(group)))
            for group, moves in groups:
                alike = [case for words in moves for case in by_move[words]]
                seen = (
                    self._seen(next(iter(group)), self._differing(alike))
                    if len(alike) > len(moves)
                    else ""
                )
                yield frozenset(group), (min(moves) if len(moves) == 1 else UNSEEN) + seen

    def _by_view(self, results: Iterable[tuple[Case, str]]) -> list[dict[Case, set[str]]]:
        """Group cases by how they look. Each has the moves that lead to it."""
        groups: dict[tuple[int, int], dict[Case, set[str]]] = {}
        for case, words in results:
            view = case.who, self._views[case.who][case.node]
            groups.setdefault(view, {}).setdefault(case, set()).add(words)
        return list(groups.values())

    def _differing(self, cases: list[Case]) -> set[str]:
        """Return the fields in which some cases look different."""
        seen = defaultdict[str, set[str]](set)
        for case in cases:
            for column in columns_seen(self._schema, case.who):
                seen[column.name].add(column.words(self._decisions.graph.position(case.node)))
        return {name for name, values in seen.items() if len(values) > 1}

    def _seen(self, case: Case, names: set[str]) -> str:
        columns = [c for c in columns_seen(self._schema, case.who) if c.name in names]
        return (
            f" ({words_of(columns, self._decisions.graph.position(case.node))})" if columns else ""
        )
