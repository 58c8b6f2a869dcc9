"""Rules that are set to `inf`."""

from collections.abc import Callable
from contextlib import suppress

from oddsmith.api.loading import GameLike, Words, load, split
from oddsmith.arena.limit import Limit, Reading, limit_of
from oddsmith.graph.source import Scan
from oddsmith.model import typed
from oddsmith.model.declarations import read_fraction
from oddsmith.model.errors import BadInput
from oddsmith.model.game import Game
from oddsmith.model.progress import Progress
from oddsmith.model.rules import Options


def limit_for(
    game: GameLike,
    words: Words,
    read: Callable[[GameLike, Words, Options], Reading],
    key: str,
    seconds: object,
    options: Options,
) -> Limit | None:
    """Return the limit of what `read` gives, if any of `words` sets a whole-number rule to inf."""
    names = [name for name, value in words.items() if typed.is_infinite(value)]
    usual = {typed.plain(n): v for n, v in split(game, {})[0].settings().items()} if names else {}
    names = [name for name in names if type(usual.get(typed.plain(name))) is int]
    if not names:
        if seconds is not None:
            raise BadInput("A time is for a rule that is inf, as in n=inf. Leave seconds out.")
        return None
    if options.exact:
        raise BadInput(
            f"With {names[0]}=inf the answer is extrapolated, so it has no exact fraction. Leave "
            f"--exact out, or use sweep --exact --vary {names[0]}=1..10."
        )
    time = None if seconds is None else float(read_fraction("seconds", seconds))
    if time is not None and time <= 0:
        raise BadInput("seconds must be more than 0.")
    loaded = load(game)  # or a file would be run again for each value

    def read_at(n: int, progress: Progress) -> Reading:
        return read(
            loaded,
            {**words, **dict.fromkeys(names, n)},
            options._replace(cache=False, progress=progress),
        )

    return limit_of(read_at, names, key, _scale(loaded, words), time, options.progress)


def _scale(game: GameLike, words: Words) -> int:
    """Return the largest number or denominator in a game, short of which it may seem settled."""
    numbers = [*split(game, {})[0].settings().values(), *words.values()]
    if isinstance(loaded := load(game), Game):
        numbers += Scan(loaded).numbers
    scale = 1
    for number in numbers:
        with suppress(BadInput):
            is_whole = typed.is_number(number)
            exact = read_fraction("", str(number).replace(",", "") if is_whole else number)
            scale = max(scale, int(abs(exact)), exact.denominator)
    return scale
