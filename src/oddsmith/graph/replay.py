"""Checking that what a move does depends on the fields and its own throws alone.

State that is kept elsewhere is harmless if it is only a cache or a log, so a change to it is no
fault in itself. Instead, moves are played again in other orders, and must come out the same.

A few random games are checked first: the outside state is put back as it was, and their moves are
repeated backwards and then shuffled. If a search later changes that state, its positions are
replayed too. On a difference, the moves are traced to find the line that made the change.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from threading import RLock
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.interpreter import Interpreter, tracing
from oddsmith.graph.outside import Snapshot
from oddsmith.graph.places import CHANCE, Place
from oddsmith.graph.schema import LARGEST, LocatedError, Position, Schema
from oddsmith.graph.source import Line, line_of
from oddsmith.model.game import rules_of

LOCK = RLock()
"""Held while a game's code runs at length, since a check puts its caches back as they were."""

# The lengths of random walks, counted in moves listed plus outcomes played.
_SHORT_WALK = 600
_LONG_WALK = 30_000

_MOST_LISTED = 5000  # outcomes of one move
_SET_UPS = 30
_PLAIN = int, float, str, list, tuple, dict, set
_SAMPLED = 1000  # plays of one outcome each
_MOST_NAMED = 3  # places
_MOST_RUNS = 200  # of one play, to see it differ


class Play(NamedTuple):
    """One random outcome of one random move, picked by `seed`. With no seed, every outcome."""

    position: Position
    seed: int | None = None


class Replayed(NamedTuple):
    """The legal moves in a position, and the outcomes that were played or the error that came."""

    moves: Sequence[str]
    outcomes: Sequence[Any]
    error: str | None = None

    @property
    def size(self) -> int:
        """The work that the play took, in moves and outcomes."""
        return 1 + len(self.moves) + len(self.outcomes)


def check_random_games(schema: Schema) -> None:
    """Refuse a game that a few random games show to use state or chance from outside."""
    with LOCK:
        interpreter = Interpreter(schema)
        before = Snapshot(interpreter)
        results = dict[Play, Replayed]()
        _walk(interpreter, results, _SHORT_WALK)
        changed = [place for place in before.changed() if place.kind != CHANCE]
        is_suspect = not all(map(before.is_like_a_cache, changed))
        _replay(schema, before, results)  # most faults show at once
        if is_suspect:
            _walk(Interpreter(schema), results, _LONG_WALK)
            _replay(schema, before, results)


def check_set_up(schema: Schema) -> None:
    """Refuse a game whose `__init__` or whose fields' defaults come out differently each time."""
    game = schema.game
    ran = list[Line]()

    def made() -> list[Any]:
        other = type(game)(**{name: getattr(game, name) for name in rules_of(type(game))})
        data = [v.tolist() if isinstance(v, np.ndarray) else v for v in vars(other).values()]
        return [Schema(other).first_position(), *(v for v in data if isinstance(v, _PLAIN))]

    if not schema.scan.refused_lines:
        return
    try:
        with tracing(lambda frame: ran.append((frame.f_code.co_filename, frame.f_lineno))):
            first = made()
        drawing = [line for line in ran if line in schema.scan.refused_lines]
        if not drawing or all(made() == first for _ in range(_SET_UPS)):
            return
    except Exception:  # its `__init__` takes more than the rules
        return
    (file, line), reason = drawing[0], schema.scan.refused_lines[drawing[0]]
    raise LocatedError(
        f"{file}, line {line}: {reason} To set a game up by chance, do so in start()."
    )


def check_positions(
    interpreter: Interpreter,
    before: Snapshot,
    found: Sequence[Position],
    is_as_found: Callable[[Interpreter, int], bool] | None = None,
) -> None:
    """Refuse a game whose search changed something outside its fields that play depends on.

    `is_as_found` plays a position by its number, and compares that with a complete search.
    """
    with LOCK:
        changed = before.changed()
        if not changed:
            return
        after = Snapshot(interpreter)
        schema = interpreter.schema
        chooser = Random(0)
        whole = list(map(Play, found))
        single = [Play(chooser.choice(found), seed) for seed in range(_SAMPLED + len(found) // 10)]
        # The search serves as the first pass, which saves playing everything once more.
        is_compared = is_as_found and not any(place.kind == CHANCE for place in changed)
        before.restore()
        if is_as_found and is_compared:
            fresh = Interpreter(schema)
            for node in reversed(range(len(found))):
                with suppress(LocatedError):
                    if is_as_found(fresh, node):
                        continue
                before.restore()
                raise _refusal(schema, whole, whole[node])
        for plays in [single] if is_compared else [whole, single]:
            before.restore()
            fresh = Interpreter(schema)
            _replay(schema, before, {play: _result(fresh, play) for play in plays})
        after.restore()


def _result(interpreter: Interpreter, play: Play) -> Replayed:
    position, seed = play
    try:
        moves = interpreter.moves(position)
        if seed is None:
            outcomes = [o for m in moves for o in interpreter.outcomes(position, m, _MOST_LISTED)]
        else:
            chooser = Random(seed)
            outcomes = [interpreter.sample(position, chooser.choice(moves), chooser)]
    except LocatedError as error:  # whoever needs this position will report it
        return Replayed((), (), str(error))
    # An argument's words may hold its address, which differs each time.
    return Replayed([move.method.__name__ for move in moves], outcomes)


def _walk(interpreter: Interpreter, results: dict[Play, Replayed], work: int) -> None:
    """Play random games, and add each of their moves to `results`."""
    position = first = interpreter.schema.first_position()
    while work > 0:
        play = Play(position, len(results))
        results[play] = result = _result(interpreter, play)
        work -= _SHORT_WALK // 4 if result.error else result.size
        after = result.outcomes[0][1] if result.outcomes else None
        is_sound = after and max(map(abs, after)) <= LARGEST
        position = after if after and is_sound and not interpreter.is_past_limit(after) else first


def _replay(schema: Schema, before: Snapshot, results: dict[Play, Replayed]) -> None:
    """Repeat some plays backwards and then shuffled, and raise if a result differs.

    The state outside the fields is left as it was `before`.
    """
    plays = list(results)
    has_drawn = any(place.kind == CHANCE for place in before.changed())
    before.restore()
    try:
        if has_drawn:
            _refuse_chance(schema, plays)
        interpreter = Interpreter(schema)
        # Going backwards swaps every pair of plays, so none sees state that it saw before.
        order = plays[::-1] + Random(0).sample(plays, len(plays))
        differing = next((p for p in order if _result(interpreter, p) != results[p]), None)
        if differing:
            before.restore()
            raise _refusal(schema, plays, differing)
    finally:
        before.restore()


def _refuse_chance(schema: Schema, plays: list[Play]) -> None:
    # Another thread may have drawn, but it will not do so twice during the same line.
    first, second = (set(_changing_lines(schema, plays, True).values()) for _ in range(2))
    for file, line in first & second:
        raise LocatedError(
            f"{file}, line {line}: This draws from a random generator, which the engine cannot "
            "see inside. Use self.throw or self.chance."
        )


def _refusal(schema: Schema, plays: list[Play], differing: Play) -> LocatedError:
    """Return the error for a play that differed, naming the lines that change outside state."""
    where = schema.describe(differing.position)
    changes = [(*line, place.name) for place, line in _changing_lines(schema, plays, False).items()]
    if not changes:
        file, line = _diverging_line(schema, differing)
        return LocatedError(
            f"{file}, line {line}: This does not do the same each time that it is played at "
            f"{where}. Take all chance from self.throw or self.chance, and keep all else in fields."
        )
    (file, line, name), *others = dict.fromkeys(changes)
    also = "".join(f" Line {line} changes {name}." for _, line, name in others[: _MOST_NAMED - 1])
    return LocatedError(
        f"{file}, line {line}: This changes {name}, which is not a field.{also} So play at {where} "
        "depends on what was played before. Keep all that changes in fields, and cache only what "
        "depends on its arguments alone."
    )


def _changing_lines(schema: Schema, plays: list[Play], of_chance: bool) -> dict[Place, Line]:
    """Return the first line that changes each place, with those that may be caches last."""
    interpreter = Interpreter(schema)
    before = Snapshot(interpreter)
    watched = [place for place in before.places if (place.kind == CHANCE) == of_chance]
    found = dict[Place, Line]()
    last_line = ("", 0)

    def watch(frame: FrameType) -> None:
        nonlocal last_line
        if not _is_own(schema, frame):
            return
        for place in list(filter(before.has_changed, watched)):
            found[place] = last_line
            watched.remove(place)
        last_line = frame.f_code.co_filename, frame.f_lineno

    # Watching every line is slow, so first find the plays that change anything.
    changing = []
    unchanged = list(watched)
    for play in plays:
        _result(interpreter, play)
        if changed := set(filter(before.has_changed, unchanged)):
            changing.append(play)
            unchanged = [place for place in unchanged if place not in changed]
    watched = [place for place in watched if place not in unchanged]
    before.restore()
    with tracing(watch):
        for play in changing:
            _result(interpreter, play)
    places = sorted(found, key=before.is_like_a_cache)
    before.restore()
    return {place: found[place] for place in places}


def _is_own(schema: Schema, frame: FrameType) -> bool:
    is_generated = frame.f_code.co_filename == "<string>"
    return not is_generated and schema.scan.is_own(frame.f_globals.get("__name__"))


def _diverging_line(schema: Schema, play: Play) -> Line:
    """Return the line after which two runs of a play first differ, or else its first line."""
    interpreter = Interpreter(schema)

    def run() -> list[tuple[Line, list[float]]]:
        """Return each line that is played, with the numbers that variables hold before it."""
        steps = []

        def watch(frame: FrameType) -> None:
            if not _is_own(schema, frame):
                return
            values = *frame.f_locals.values(), *vars(interpreter.game).values()
            numbers = [value for value in values if isinstance(value, int | float)]
            steps.append(((frame.f_code.co_filename, frame.f_lineno), numbers))

        with tracing(watch):
            _result(interpreter, play)
        return steps

    run()  # so that each run starts from what a run leaves
    first = run()
    for _ in range(_MOST_RUNS):
        for before, one, other in zip(first, first[1:], run()[1:], strict=False):
            if one != other:
                return before[0]
    return first[0][0] if first else line_of(schema.first_method)
