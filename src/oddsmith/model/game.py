"""The base class of a game written in Python, and the methods that its moves call.

An engine plays a move once for each way that its throws can fall. It reads the outcomes from a list
called the tape, which it advances like an odometer. These methods are compiled along with the game,
so they keep to the constructs that the compiler knows. The mover is the player whose turn it is.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from inspect import getattr_static
from math import gcd
from typing import Any

from oddsmith.model.declarations import Rule
from oddsmith.model.dice import Die, ascending, fraction
from oddsmith.model.errors import BadInput, unknown

MOST_THROWS = 1000  # in one move
MOST_OUTCOMES = 2_000_000  # of one move
PLAYING = -1  # in place of the winners, while the game goes on
_REDUCE_FROM = 1 << 24  # smaller fractions are left as they come, which is quicker


class Game:
    """A turn-based game of chance. See `docs/games.md`."""

    players: int = 1
    minimize = False

    # What an engine sets up.
    _each: Sequence[str]  # the names of the `Each` fields
    _lists: Sequence[str]  # the names of all the list fields, the `Each` fields first
    _steps: dict[Any, int]  # the number of each step
    _seat: int
    _tape: list[int]  # the outcome of each throw of this move so far
    _ways: list[int]  # how many outcomes each of those throws has
    _taped: int
    _seat_is_hidden = False

    # What one playing of a move records.
    _thrown: int
    _chance: int
    _chance_over: int
    _gain: int  # for the player who began the move
    _gain_over: int
    _turns: int
    _next: int  # the number of the step that is due
    _winners: int  # once the game is over, a bit for each seat from the mover's

    def __init__(self, **rules: object) -> None:
        declared = rules_of(type(self))
        for name in rules.keys() - declared.keys():
            raise unknown("rule", name, declared)
        for name, rule in declared.items():
            setattr(self, name, rule.read(name, rules.get(name, rule.default)))

    def __repr__(self) -> str:
        rules = (f"{name}={getattr(self, name)!r}" for name in rules_of(type(self)))
        return f"{type(self).__name__}({', '.join(rules)})"

    def throw(self, die: Die) -> Any:
        """Throw a die, and return its face."""
        if isinstance(die, int):
            raise BadInput(f"throw takes a die, as in self.throw(d({die})).")
        if die.weights:
            return die.faces[self.draw(die.weights)]
        if not isinstance(die.sides, int) or die.sides < 1:
            raise BadInput(f"A die needs a whole number of sides, 1 or more, not {die.sides}.")
        return self._below(die.sides) + 1

    def draw(self, weights: Sequence[int]) -> int:
        """Draw from piles of these sizes, and return the place in the list of the pile drawn."""
        total = _total(weights)
        skipped = self._branch(len(weights) - weights.count(0))
        place = 0
        while skipped or not weights[place]:
            skipped -= weights[place] > 0
            place += 1
        self._weigh(weights[place], total)
        return place

    def pool(self, count: int, die: Die) -> list[Any]:
        """Throw many dice as one, and return their faces, ascending. Orders count only once."""
        if not 0 <= count <= MOST_THROWS:
            raise BadInput(f"A pool has from 0 to {MOST_THROWS:,} dice, not {count:,}.")
        if _pools(count, die.sides - die.weights.count(0)) > MOST_OUTCOMES:
            raise BadInput(
                f"A pool of {count} dice of {die.sides:,} sides falls in over {MOST_OUTCOMES:,} "
                "ways. Throw them one at a time, in a @step that keeps only what matters, such "
                "as their sum or the highest so far."
            )
        weights = die.weights  # empty for a die made by `d`
        total = _total(weights or [die.sides])
        thrown = [0] * count
        place = 0
        repeats = 0
        possible = [side for side in range(len(weights)) if weights[side]]
        for number in range(count):
            further = self._branch((len(possible) or die.sides) - place)
            place = place + further
            repeats = 1 if further else repeats + 1
            # These factors build up the number of orders in which the dice could fall.
            weight = weights[possible[place]] if weights else 1
            self._weigh(weight * (number + 1), total * repeats)
            thrown[number] = die.faces[possible[place]] if weights else place + 1
        return ascending(thrown) if weights else thrown

    def chance(self, times: float | Fraction, out_of: int = 1) -> bool:
        """Return true so many `times` in `out_of`. Alone, `times` is the chance itself."""
        top, bottom = fraction(times), fraction(out_of)
        hits, total = top.numerator * bottom.denominator, top.denominator * bottom.numerator
        if not 0 <= hits <= total or not total:
            raise BadInput(f"A chance must be from 0 to 1, not {times} in {out_of}.")
        if hits == 0 or hits == total:
            return hits == total
        return self._happens(hits, total)

    def gain(self, amount: float | Fraction, over: int = 1) -> None:
        """Add `amount / over` to the mover's total. Of two players, the other pays it."""
        if self.players > 2:
            raise BadInput(
                "gain is for one or two players. With more, keep scores and use highest_wins."
            )
        top, bottom = fraction(amount), fraction(over)
        parts = top.denominator * bottom.numerator
        if parts <= 0:
            raise BadInput(f"A gain must be over a positive number, not {over}.")
        paid = top.numerator * bottom.denominator * self._gain_over
        self._gain = self._gain * parts + (-paid if self._turns else paid)
        self._gain_over *= parts
        if self._gain_over > _REDUCE_FROM:
            common = gcd(self._gain, self._gain_over)
            self._gain, self._gain_over = self._gain // common, self._gain_over // common

    def tally(self, name: str, times: int = 1) -> None:
        """Note that something has happened, for `ask` to count. It is no part of the position."""

    def then(self, step: Callable[[], None]) -> None:
        """Run a step after this move. Moves that reach the same position then share its throws."""
        if self._next:
            raise BadInput("Only one step can come next. Have the first one call for the second.")
        self._next = self._number(step)

    def end_turn(self) -> None:
        """Make the next player the mover. The `Each` fields rotate, so theirs comes first."""
        if self._winners == PLAYING and self.players > 1:
            self._turns = (self._turns + 1) % self.players
            self._seat = (self._seat + 1) % self.players
            self._rotate()

    def win(self) -> None:
        """End the game as a win for the mover. Where totals count, it gains 1."""
        self._finish(1)

    def lose(self) -> None:
        """End the game as a loss for the mover. Any other players share the win."""
        self._finish((1 << self.players) - 2)

    def end(self) -> None:
        """End the game. With more than one player it is a draw, which shares the win."""
        self._finish((1 << self.players) - 1 if self.players > 1 else 0)

    def highest_wins(self, scores: Sequence[int]) -> None:
        """End the game as a win for the highest of `scores`, the mover's first. Ties share."""
        if len(scores) != self.players:
            raise BadInput(f"highest_wins needs {self.players} scores, not {len(scores)}.")
        highest = max(scores)
        self._finish(sum([1 << seat for seat in range(self.players) if scores[seat] == highest]))

    @property
    def seat(self) -> int:
        """The mover's place in turn order, from 0."""
        if self._seat_is_hidden:
            raise BadInput("The seat is kept only if the game's own code says `.seat`.")
        return self._seat

    def _begin(self) -> None:
        """Clear what the last playing of a move recorded."""
        self._thrown = self._gain = self._turns = self._next = 0
        self._chance = self._chance_over = self._gain_over = 1
        self._winners = PLAYING

    def _finish(self, winners: int) -> None:
        if winners and self.minimize:
            raise BadInput("A win gains 1, which would add to the cost. With minimize, use end().")
        if self._winners == PLAYING:
            self._winners = winners

    def _below(self, limit: int) -> int:
        self._weigh(1, limit)
        return self._branch(limit)

    def _happens(self, hits: int, total: int) -> bool:
        missed = self._branch(2)
        self._weigh(total - hits if missed else hits, total)
        return not missed

    def _branch(self, ways: int) -> int:
        """Return the tape's outcome, from 0, for a throw that can fall so many ways."""
        throw = self._thrown
        self._thrown += 1
        if throw == self._taped:
            if throw == MOST_THROWS:
                raise BadInput(
                    f"This move throws more than {MOST_THROWS:,} times, and may never stop. "
                    "To throw until something happens, make it a step that calls for itself."
                )
            self._tape[throw] = 0
            self._ways[throw] = ways
            self._taped += 1
        return self._tape[throw]

    def _turn_tape(self) -> bool:
        """Move on to the next way that the throws can fall. Return whether there is one."""
        while self._taped:
            last = self._taped - 1
            if self._tape[last] + 1 < self._ways[last]:
                self._tape[last] += 1
                return True
            self._taped = last
        return False

    def _weigh(self, times: int, out_of: int) -> None:
        self._chance *= times
        self._chance_over *= out_of
        if self._chance_over > _REDUCE_FROM:
            common = gcd(self._chance, self._chance_over)
            self._chance, self._chance_over = self._chance // common, self._chance_over // common

    # The compiler has its own forms of these two.

    def _rotate(self) -> None:
        # After `self.saved = self.score` two fields share a list. Copy it, or both would rotate.
        seen = set()
        for name in self._lists:
            entries = getattr(self, name)
            if id(entries) in seen or isinstance(entries, tuple):
                setattr(self, name, list(entries))
            seen.add(id(entries))
        for name in self._each:
            entries = getattr(self, name)
            entries.append(entries.pop(0))

    def _number(self, step: Callable[[], None]) -> int:
        if (function := getattr(step, "__func__", None)) not in self._steps:
            raise BadInput("then takes a method marked @step, as in self.then(self.throw_dice).")
        return self._steps[function]


def rules_of(game: type[Game]) -> dict[str, Rule]:
    """Return the rules that a class declares or inherits."""
    return {
        n: rule for n, rule in members(game).items() if isinstance(rule, Rule) and rule.name == n
    }


def members(game: type[Game]) -> dict[str, Any]:
    """Return what a class and its bases define, in the order written."""
    names = (
        name for base in reversed(game.__mro__) if base not in Game.__mro__ for name in vars(base)
    )
    return {name: getattr_static(game, name) for name in names if not name.startswith("__")}


def _pools(count: int, sides: int) -> int:
    """Return in how many ways a pool can fall, or any number over the limit."""
    ways = 1
    for number in range(count):
        if ways <= MOST_OUTCOMES:
            ways = ways * (sides + number) // (number + 1)
    return ways


def _total(weights: Sequence[int]) -> int:
    total = 0
    for weight in weights:
        if not isinstance(weight, int) or weight < 0:
            raise BadInput(f"A weight must be a whole number, 0 or more, not {weight}.")
        total += weight
    if not total:
        raise BadInput("There is nothing to draw: every weight is 0.")
    return total
