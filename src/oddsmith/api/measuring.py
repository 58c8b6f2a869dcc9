"""The verbs that measure strategies. Each has a form that takes its words as a mapping."""

import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from oddsmith.api.explaining import explain_rules
from oddsmith.api.limits import limit_for
from oddsmith.api.loading import GameLike, Words, load, own_option, split
from oddsmith.arena import players, simulation
from oddsmith.arena import sweep as sweeping
from oddsmith.arena import tournament as tournaments
from oddsmith.arena.evaluation import Evaluation
from oddsmith.arena.limit import Limit, Reading
from oddsmith.arena.lineup import Lineup
from oddsmith.arena.sample import Sample
from oddsmith.arena.simulation import Simulation
from oddsmith.arena.sweep import Sweep
from oddsmith.arena.tournament import Tournament
from oddsmith.arena.worker_pool import worker_pool
from oddsmith.guide.explanation import CARD, Explanation
from oddsmith.guide.layout import budget_of
from oddsmith.kernels.randomness import MOST_SEED
from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.model.game import Game, rules_of
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.match import GAMES, OPTIMAL, Match, Player
from oddsmith.model.progress import Progress, silent
from oddsmith.model.rules import Options, Rules
from oddsmith.race.race import Race
from oddsmith.training.learning import Learning

Strategies = Iterable[object]
"""Names, paths, functions or solutions. With none, every seat plays `optimal`."""


def evaluate(
    game: GameLike,
    strategies: Strategies = (),
    /,
    *,
    exact: bool = False,
    seconds: float | None = None,
    max_positions: int | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Evaluation | Limit:
    """Return the computed value of strategies, one a seat. `words` change rules or the start.

    >>> round(evaluate("pig", ["best-reply", "hold:20"]).value, 4)
    0.5874
    """
    seconds = own_option(game, words, "seconds", seconds)
    options = Options(exact, cache, progress, max_positions=max_positions)
    return evaluate_split(game, strategies, words, True, seconds, options)


def evaluate_split(
    game: GameLike,
    strategies: Strategies,
    words: Words,
    leaks: bool,
    seconds: object,
    options: Options,
) -> Evaluation | Limit:
    """Do as `evaluate` does."""
    strategies = listed_strategies(strategies)

    def match_for(game: GameLike, words: Words, options: Options) -> Match:
        seated = lineup(game, strategies, words, options)
        return seated.match(seated.in_turn)

    def read(game: GameLike, words: Words, options: Options) -> Reading:
        computed = (match := match_for(game, words, options)).known() or match.compute()
        return Reading(match.rules, match.objective, float(computed.values[0]), computed.error)

    limit = limit_for(game, words, read, "value", seconds, options)
    return limit or Evaluation(match_for(game, words, options), leaks)


def simulate(
    game: GameLike,
    strategies: Strategies = (),
    /,
    games: int | None = None,
    seed: int | None = None,
    *,
    check: bool | None = None,
    full: bool | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Simulation:
    """Return what strategies get in games with real dice, beside the computed value if `check`.

    >>> simulate("cornhole", games=1000, seed=1).agrees
    True
    """
    seated = lineup(game, strategies, words, Options(cache=cache, progress=progress, full=full))
    return simulate_lineup(seated, games, seed, check, scheduler)


def simulate_lineup(
    seated: Lineup, games: object, seed: object, check: bool | None, scheduler: str | None
) -> Simulation:
    """Do as `simulate` does, with what `lineup` gives."""
    counted = _games_and_seed(games, seed)
    with worker_pool(scheduler) as pool:
        return simulation.simulate(seated, pool, *counted, check)


def sample(
    game: GameLike,
    what: str = "rolls",
    /,
    games: int | None = None,
    seed: int | None = None,
    *,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Sample:
    """Return a race's odds beside samples of `rolls`, `turns` or rolling `until-bust`."""
    return sample_split(game, what, words, games, seed, Options(cache=cache, progress=progress))


def sample_split(
    game: GameLike, what: str, words: Words, games: object, seed: object, options: Options
) -> Sample:
    """Do as `sample` does."""
    what = typed.keyword("What to sample", what, ("rolls", "turns", "until-bust"))
    (race, fields), (count, seeded) = split(game, words), _games_and_seed(games, seed)
    counted = count or GAMES, seeded
    if not isinstance(race, Race):
        raise BadInput(f"Only races have rolls and turns to sample, and {race.name} is not one.")
    race.require_dice("Sampling")
    from oddsmith.race.play.samples import Sampler  # it imports Numba

    position = race.position(fields)
    hands = (
        [race.seated(position.seat).hands.number(position.hand)]
        if fields.keys() & {"left", "hand"}
        else None
    )
    return Sample(race, Sampler(race, position, *counted, options).figures(what, hands), *counted)


def tournament(
    game: GameLike,
    strategies: Strategies,
    /,
    games: int | None = None,
    seed: int | None = None,
    *,
    full: bool | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Tournament:
    """Return how strategies rank when each meets the others in every seat of the game.

    >>> tournament("pig", ["hold:5", "hold:20"], target=40).ranking[0].strategy
    'hold:20'
    """
    options = Options(cache=cache, progress=progress, full=full)
    return tournament_split(game, strategies, words, games, seed, scheduler, options)


def tournament_split(
    game: GameLike,
    strategies: Strategies,
    words: Words,
    games: object,
    seed: object,
    scheduler: str | None,
    options: Options,
) -> Tournament:
    """Do as `tournament` does."""
    (rules, fields), counted = split(game, words), _games_and_seed(games, seed or 0)
    entered = players.told_apart(players_of(rules, strategies, options))
    seated = Lineup(rules, rules.position(fields), entered, options)
    with worker_pool(scheduler) as pool:
        return tournaments.tournament(seated, _seats(rules), pool, *counted)


def sweep(
    game: GameLike,
    strategies: Strategies = (),
    /,
    *,
    vary: Mapping[str, object],
    exact: bool | None = None,
    games: int | None = None,
    seed: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Sweep:
    """Return a game's value and length over a grid of rules, or of the strategies' parameters.

    >>> [round(row.value, 1) for row in sweep("cash-king", ["take:face:N"], vary={"N": [17, 18]})]
    [1757.5, 1773.3]
    """
    options = Options(bool(own_option(game, words, "exact", exact)), cache, progress)
    return sweep_split(game, strategies, words, vary, games, seed, scheduler, options)


def sweep_split(
    game: GameLike,
    strategies: Strategies,
    words: Words,
    vary: Mapping[str, object],
    games: object,
    seed: object,
    scheduler: str | None,
    options: Options,
) -> Sweep:
    """Do as `sweep` does."""
    strategies = listed_strategies(strategies)
    counted = _games_and_seed(games, seed or 0)
    if both := set(map(typed.plain, words)) & set(map(typed.plain, vary)):
        raise BadInput(f"{min(both)} is both given and varied. Keep one.")

    def lineup_for(settings: dict[str, object]) -> Lineup:
        return lineup_with(game, strategies, words, settings, options._replace(progress=silent))

    with worker_pool(scheduler) as pool:
        return sweeping.sweep(lineup_for, vary, pool, *counted, options.progress)


def lineup_with(
    game: GameLike, strategies: list[object], words: Words, settings: Words, options: Options
) -> Lineup:
    """Return the `lineup` with some more settings, each of a rule or of the strategies."""
    rules = dict(words)
    for name, value in settings.items():
        before = strategies
        strategies = [players.with_setting(s, name, value) for s in strategies]
        if strategies == before:
            rules[name] = value
        elif typed.plain(name) in map(typed.plain, split(game, words)[0].settings()):
            raise BadInput(f"{name} is both a rule and a strategy's parameter. Rename one.")
    return lineup(game, strategies, rules, options)


def lineup(game: GameLike, strategies: Strategies, words: Words, options: Options) -> Lineup:
    """Return a game with a strategy in each seat. Unless `words` say how many, they set that."""
    seated = listed_strategies(strategies)
    given = set(map(typed.plain, words))
    rules, fields = split(game, words)
    if isinstance(rules, Race):
        if len(seated) > MOST_PLAYERS:
            raise BadInput(f"A race has at most {MOST_PLAYERS} seats, not {len(seated)}.")
        if seated and not given & {"players", "score"}:
            rules = rules.changed(players=len(seated))
    elif len(seated) > 1 and len(seated) != _seats(rules) and "players" not in given:
        found = load(game)
        if isinstance(found, Game) and "players" in rules_of(type(found)):
            rules, fields = split(found, {**words, "players": len(seated)})
    if len(seated) > 1 and len(seated) != _seats(rules):
        raise BadInput(
            f"{rules.name} takes {_seats(rules)} strategies here, one a seat, not {len(seated)}."
        )
    start = rules.position(fields)
    named = players_of(rules, seated or [OPTIMAL], options)
    return Lineup(rules, start, named * _seats(rules) if len(named) == 1 else named, options)


def players_of(rules: Rules, strategies: Strategies, options: Options) -> list[Player]:
    """Return the players of some strategies. A `card` is written first."""

    def player(strategy: object) -> Player:
        if isinstance(strategy, Explanation | Learning):
            return strategy.player
        name, colon, size = strategy.partition(":") if isinstance(strategy, str) else ("", "", "")
        if typed.plain(name) != CARD:
            return players.player(strategy)
        budget = (
            budget_of(size)
            if size.strip()[:1].isalpha()
            else budget_of(lines=size if colon else None)
        )
        return Player(str(strategy), explain_rules(rules, budget, options).player.how)

    return list(map(player, listed_strategies(strategies)))


def _seats(rules: Rules) -> int:
    return int(rules.settings()["players"])


def listed_strategies(strategies: Strategies) -> list[object]:
    """Return strategies as a list, even if only one is given."""
    is_one = isinstance(strategies, str | Path | Mapping) or not isinstance(strategies, Iterable)
    return [strategies] if is_one else list(strategies)


def _games_and_seed(games: object, seed: object) -> tuple[int | None, int]:
    return (
        None if games is None else typed.number("games", games, 1),
        secrets.randbelow(10**6) if seed is None else typed.number("seed", seed, 0, MOST_SEED),
    )
