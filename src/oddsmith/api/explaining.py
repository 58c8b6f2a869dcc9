"""The verbs that explain."""

from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith.api.loading import GameLike, Words, split
from oddsmith.graph.rules import GameRules
from oddsmith.graph.secrets.rules import SecretRules
from oddsmith.guide.explanation import Explanation
from oddsmith.guide.layout import Budget, budget_of
from oddsmith.guide.race_card import race_card
from oddsmith.model.errors import BadInput
from oddsmith.model.progress import Progress, silent
from oddsmith.model.rules import Options, Rules
from oddsmith.model.solution import Solution
from oddsmith.race.race import Race

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from oddsmith.guide.study import Study


def explain(
    game: GameLike | Solution,
    /,
    lines: int | None = None,
    *,
    size: str | None = None,
    full: bool | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Explanation:
    """Return the best strategy that fits on a card, and what it costs. `words` change rules.

    The `size` is `box-lid` or `pocket`, unless a number of `lines` is given in its place.

    >>> explain("paid-reroll").lines
    ['Take if face is 87 or more.', 'Otherwise reroll.']
    """
    options = Options(cache=cache, progress=progress, full=full)
    return explain_rules(rules_of(game, words), budget_of(size, lines), options)


def explain_rules(rules: Rules, budget: Budget, options: Options) -> Explanation:
    """Do as `explain` does, with what `rules_of` gives."""
    if isinstance(rules, Race):
        return Explanation(rules, race_card(rules, budget, options), budget)
    if isinstance(rules, SecretRules):
        from oddsmith.guide.secret_card import secret_card

        written = secret_card(rules, rules.solve(None, (), options), budget, options)
        return Explanation(rules, written, budget)
    from oddsmith.graph.matches.computing import GameContext
    from oddsmith.guide.game_card import game_card  # these import more than a cached card needs

    assert isinstance(rules, GameRules)
    return Explanation(rules, game_card(GameContext(rules, options), budget), budget)


def plots(
    game: GameLike | Solution,
    /,
    *,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> dict[str, "Figure"]:
    """Return the report's pictures by name, as Matplotlib figures."""
    return study(rules_of(game, words), Options(cache=cache, progress=progress)).plots()


def report(
    game: GameLike | Solution,
    file: str | Path,
    /,
    *,
    cache: bool = True,
    progress: Progress = silent,
    **words: object,
) -> Path:
    """Write the whole analysis of a game as one HTML file, and return its path."""
    return report_rules(rules_of(game, words), Path(file), Options(cache=cache, progress=progress))


def report_rules(rules: Rules, file: Path, options: Options) -> Path:
    """Do as `report` does, with what `rules_of` gives."""
    from oddsmith.guide.pages import write_page
    from oddsmith.guide.report import report_page

    return write_page(file, lambda: report_page(study(rules, options)))


def study(rules: Rules, options: Options) -> "Study":
    """Return what a report of these rules shows."""
    from oddsmith.guide.class_study import SecretStudy
    from oddsmith.guide.game_study import GameStudy  # they import Matplotlib
    from oddsmith.guide.race_study import RaceStudy

    if isinstance(rules, Race):
        rules.require_dice("A report")
        if rules.players != 2:
            raise BadInput(
                f"A race's report is for two players, not {rules.players}. Add players=2."
            )
        return RaceStudy(rules, options)
    assert isinstance(rules, GameRules)
    return (
        SecretStudy(rules, options) if isinstance(rules, SecretRules) else GameStudy(rules, options)
    )


def rules_of(game: GameLike | Solution, words: Words) -> Rules:
    """Return a game, or a solution's, with some rules changed."""
    if isinstance(game, Solution):
        if game.objective == "worst" or game.objective.startswith("at-"):
            raise BadInput(
                f"A card is for the game's own objective. For {game.objective}, see table."
            )
        if game.objective == "points":
            raise BadInput("A card is for winning, or for the fewest turns. For points, see odds.")
        solved = game.rules
        if isinstance(solved, Race):
            game = solved.changed(players=1) if game.objective == "turns" else solved
        else:
            assert isinstance(solved, GameRules)
            game = solved.game
    rules, fields = split(game, words)
    if fields:
        raise BadInput(f"This is about the whole game, so it takes no {min(fields)}. Try advise.")
    return rules
