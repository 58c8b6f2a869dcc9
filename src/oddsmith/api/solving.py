"""The verbs that solve."""

from fractions import Fraction
from typing import Any, overload

from oddsmith.api.limits import limit_for
from oddsmith.api.loading import GameLike, Words, own_option, split
from oddsmith.arena.limit import Reading
from oddsmith.arena.span import Span
from oddsmith.graph.formula.formula import Formula
from oddsmith.graph.rules import GameRules
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, unknown
from oddsmith.model.game import rules_of
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.progress import Progress, silent
from oddsmith.model.rules import Options, Position, Rules
from oddsmith.model.solution import Solution
from oddsmith.race.race import Race
from oddsmith.race.rules.position_fields import read_sets, require_pot
from oddsmith.race.solve.odds import Odds, odds_of


@overload
def solve(game: GameLike, /, objective: None = None, *, formula: str, **words: Any) -> Formula: ...
@overload
def solve(game: GameLike, /, objective: str | None = None, **words: Any) -> Solution: ...
def solve(
    game: GameLike,
    /,
    objective: str | None = None,
    *,
    exact: bool = False,
    cache: bool = True,
    progress: Progress = silent,
    engine: str | None = None,
    max_positions: int | None = None,
    compile: bool | None = None,
    full: bool | None = None,
    formula: str | None = None,
    seconds: float | None = None,
    **words: object,
) -> Solution | Formula:
    """Return the best way to play. `words` change rules, or give the position to value.

    Three players of a race are solved in `full` if that is asked for, quick or cached. A rule
    that is `inf` gives a `Limit`, within so many `seconds`. `formula` names an unknown rule.

    >>> solve("cornhole", exact=True).value
    Fraction(2137, 2500)
    >>> round(solve("pig", target=10, score=(0, 5)).value, 6)
    0.659152
    """
    options = Options(exact, cache, progress, engine, max_positions, compile, full)
    formula = own_option(game, words, "formula", formula)
    return solve_words(
        game, words, objective, formula, own_option(game, words, "seconds", seconds), options
    )


def solve_words(
    game: GameLike,
    words: Words,
    objective: str | None,
    formula: str | None,
    seconds: object,
    options: Options,
) -> Solution | Formula:
    """Do as `solve` does."""
    if formula is not None:
        if objective:
            raise BadInput("A formula is for the game's own objective. Leave the objective out.")
        return _formula(game, words, str(formula), options)

    def read(game: GameLike, words: Words, options: Options) -> Reading:
        return value_of(game, words, objective, options)

    limit = limit_for(game, words, read, "value", seconds, options)
    return limit or solve_split(*split(game, words), objective, options)


def value_of(game: GameLike, words: Words, objective: str | None, options: Options) -> Reading:
    """Return the best play's value alone."""
    solution = solve_split(*split(game, words), objective, options)
    return Reading(
        solution.rules, solution.optimum.objective, float(solution.value), solution.error
    )


def _formula(game: GameLike, words: Words, wanted: str, options: Options) -> Formula:
    """Return the formula in a rule, which `words` may give a range."""
    name, _, span = wanted.partition("=")
    others = {
        word: value for word, value in words.items() if typed.plain(word) != typed.plain(name)
    }
    given = span or next((words[word] for word in words.keys() - others.keys()), None)
    rules, fields = split(game, others)
    if not isinstance(rules, GameRules):
        raise BadInput(f"A formula is for a class, and {rules.name} is a race. Use sweep or tune.")
    declared = {typed.plain(each): rule for each, rule in rules_of(type(rules.game)).items()}
    if not (rule := declared.get(typed.plain(name))):
        raise unknown("rule", name, declared)
    name = rule.name
    now = getattr(rules.game, rule.name)
    if not isinstance(now, Fraction):
        raise BadInput(
            f"A formula is in a fractional rule, such as rule(0.5), and {name} is not one. "
            f"For exact values, use sweep --exact --vary {name}=..."
        )
    low, high = (
        Fraction(0 if rule.least == -typed.LARGEST and now >= 0 else rule.least),
        Fraction(rule.most),
    )
    if given is not None:
        _, low, high, *_ = Span.read(name, given, is_fractional=True)
        for end in (low, high):
            rule.read(name, end)

    def game_at(value: Fraction) -> tuple[GameRules, Position]:
        changed = split(rules.game, {name: value})[0]
        assert isinstance(changed, GameRules)
        return changed, changed.position(fields)

    return Formula(game_at, name, low, high, (rules, rules.position(fields)), options)


def solve_split(rules: Rules, fields: Words, objective: str | None, options: Options) -> Solution:
    """Return the best way to play, from what `split` gives."""
    if options.engine is not None:
        options = options._replace(engine=typed.keyword("engine", options.engine, ["general"]))
    if options.max_positions is not None:
        typed.number("The most positions", options.max_positions, 1, 10**9)
    position = rules.position(fields)
    if isinstance(rules, Race) and rules.has_dice:
        require_pot(rules, fields, position)
    return Solution(rules, objective, position, options)


def odds(
    game: GameLike,
    /,
    *,
    patterns: bool = False,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Odds:
    """Return the odds of one roll and one turn of a race.

    `words` change rules, or give the `score`, the `sets` that are down, a `pot` to reach, or the
    `seat` whose dice are rolled.

    >>> odds("marbles")[6].bust
    Fraction(5, 162)
    """
    return odds_split(*split(game, words), patterns, Options(cache=cache, progress=progress))


def odds_split(race: Rules, fields: Words, patterns: bool, options: Options) -> Odds:
    """Return the odds of a race, from what `split` gives."""
    if not isinstance(race, Race):
        raise BadInput(f"odds is for races, and {race.name} is not one. Try solve or table.")
    race.require_dice("odds")
    if extra := fields.keys() - {"score", "busts", "pot", "sets", "seat", "round"}:
        raise BadInput(f"odds covers every roll, so it takes no {min(extra)}. Use advise for that.")
    position = race.position({name: fields.get(name) for name in ("score", "busts", "round")})
    if fields.get("seat") is not None:
        if not race.terms.has_seats:
            raise BadInput("Every seat rolls the same dice in this game. Leave seat out.")
        position = position._replace(seat=typed.number("seat", fields["seat"], 1, MOST_PLAYERS) - 1)
    if fields.get("sets"):
        position = position._replace(sets=read_sets(race, fields["sets"], left=1))
    pot = None if fields.get("pot") is None else typed.number("The pot to reach", fields["pot"], 1)
    return odds_of(race, position, options, patterns, pot)
