"""The verbs that ask for another figure, or make a rule the unknown."""

from contextlib import suppress
from fractions import Fraction

from oddsmith.api.limits import limit_for
from oddsmith.api.loading import GameLike, Words, load, own_option, split
from oddsmith.api.measuring import Strategies, lineup, lineup_with, listed_strategies
from oddsmith.api.solving import value_of
from oddsmith.arena.limit import Limit, Reading
from oddsmith.arena.lineup import Lineup
from oddsmith.arena.span import Span
from oddsmith.arena.statistic import Statistic
from oddsmith.arena.tuner import Tuner
from oddsmith.arena.tuning import Tuning, goal_of
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, NoAnswer
from oddsmith.model.progress import Progress, silent
from oddsmith.model.rules import Objective, Options
from oddsmith.race.race import Race

_IN_POINTS = {"score", "target", "opening", "min_bank", "pot"}  # of a race


def ask(
    game: GameLike,
    what: str,
    strategies: Strategies = (),
    /,
    *,
    exact: bool = False,
    seconds: float | None = None,
    max_positions: int | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Statistic | Limit:
    """Return how a game's `total`, `moves` or `turns` turns out, or a move, field or tally.

    >>> ask("secretary", "moves", n=3, exact=True).mean
    Fraction(5, 2)
    """
    seconds = own_option(game, words, "seconds", seconds)
    options = Options(exact, cache, progress, max_positions=max_positions)
    return ask_split(game, what, strategies, words, seconds, options)


def ask_split(
    game: GameLike,
    what: str,
    strategies: Strategies,
    words: Words,
    seconds: object,
    options: Options,
) -> Statistic | Limit:
    """Do as `ask` does."""
    strategies = listed_strategies(strategies)

    def read(game: GameLike, words: Words, options: Options) -> Reading:
        return _mean(lineup(game, strategies, words, options), what)

    if limit := limit_for(game, words, read, "mean", seconds, options):
        return limit
    seated = lineup(game, strategies, words, options)
    return Statistic(seated.match(seated.in_turn), str(what))


def _mean(seated: Lineup, what: str) -> Reading:
    spread = seated.match(seated.in_turn).spread(str(what), in_full=False)
    if spread.mean is None:
        raise BadInput(f"The {spread.words} is no number, so it has no mean.")
    return Reading(
        seated.rules, Objective(what, f"mean {spread.words}"), float(spread.mean), spread.error
    )


def tune(
    game: GameLike,
    strategies: Strategies = (),
    /,
    *,
    for_: object,
    of: str | None = None,
    objective: str | None = None,
    seconds: float | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Tuning | Limit:
    """Return where a game's value, or the mean `of` a figure, is a number, `most` or `least`.

    One of `words` is the range to search.

    >>> tune("gambler", start=1, target=4, heads="0..1", for_=0.16).at
    0.4
    """
    seconds, of = own_option(game, words, "seconds", seconds), own_option(game, words, "of", of)
    options = Options(cache=cache, progress=progress)
    return tune_split(game, strategies, words, for_, of, objective, seconds, options)


def tune_split(
    game: GameLike,
    strategies: Strategies,
    words: Words,
    wanted: object,
    of: str | None,
    objective: str | None,
    seconds: object,
    options: Options,
) -> Tuning | Limit:
    """Do as `tune` does."""
    strategies = listed_strategies(strategies)
    goal = goal_of(wanted)
    if objective and (of or strategies):
        raise BadInput(
            "An objective is for the best play's value. Leave it out, or the strategies and --of."
        )
    game = load(game)  # or a file would be run again for each value
    span = _span(game, words)
    others = {name: value for name, value in words.items() if name != span.name}

    earlier = list[float]()

    def tuned(words: Words, options: Options) -> Tuning:
        quiet = options._replace(progress=_when_compiling(options.progress))

        def read(value: object) -> Reading:
            if not (of or strategies):
                return value_of(game, {**words, span.name: value}, objective, quiet)
            return _mean(
                lineup_with(game, strategies, words, {span.name: value}, quiet), of or "total"
            )

        # As another rule grows, a crossing stays near where it was.
        if len(earlier) > 2 and not span.step and not isinstance(goal, str):
            reach = 2 * max(abs(at - earlier[-1]) for at in earlier[-3:])
            near = span.around(earlier[-1], reach + float(span.high - span.low) / 10**4)
            with suppress(NoAnswer):
                return Tuner(read, near, options.progress, intervals=1).run(goal)
        return Tuner(read, span, options.progress).run(goal)

    def read_at(_: GameLike, words: Words, options: Options) -> Reading:
        found = tuned(words, options)
        earlier.append(found.at)
        return Reading(
            found.rules,
            Objective("at", span.name),
            found.at,
            1e-7 if isinstance(goal, str) else 1e-11,
        )

    return limit_for(game, others, read_at, "at", seconds, options) or tuned(others, options)


def _when_compiling(progress: Progress) -> Progress:
    return lambda stage, share: progress(stage, share) if stage.startswith("Compiling") else None


def _span(game: GameLike, words: Words) -> Span:
    """Return the one range among some words."""
    rules = split(game, {})[0]
    settings = {typed.plain(name): value for name, value in rules.settings().items()}
    ranges = {}
    for name, given in words.items():
        is_number = isinstance(settings.get(typed.plain(name)), int | Fraction)
        if isinstance(given, range) and len(given):
            ranges[name] = f"{given[0]}..{given[-1]}..{abs(given.step)}"
        elif is_number and isinstance(given, tuple | list) and len(given) == 2:
            ranges[name] = f"{given[0]}..{given[1]}"
        elif isinstance(given, str) and ".." in given:
            ranges[name] = given
    if len(ranges) != 1:
        raise BadInput(
            "Give one rule a range to search, as in target=20..100. For several, use sweep."
        )
    ((name, given),) = ranges.items()
    step = rules.unit if isinstance(rules, Race) and typed.plain(name) in _IN_POINTS else 1
    return Span.read(name, given, isinstance(settings.get(typed.plain(name)), Fraction), step)
