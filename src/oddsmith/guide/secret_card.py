"""The card of a game with secrets: the best play itself, with a line for each choice."""

from oddsmith.graph.secrets.match import SecretMatch
from oddsmith.graph.secrets.optimum import SecretOptimum
from oddsmith.graph.secrets.rules import SecretRules
from oddsmith.graph.secrets.sight import START
from oddsmith.graph.secrets.wording import Wording
from oddsmith.guide.explanation import Written
from oddsmith.guide.layout import Budget, CardSection, size_of
from oddsmith.model.errors import TooLarge
from oddsmith.model.match import OPTIMAL, RANDOM, Player
from oddsmith.model.rules import Options


def secret_card(
    rules: SecretRules, optimum: SecretOptimum, budget: Budget, options: Options
) -> Written:
    """Return a line for each choice that the best play can come to, whatever the other does."""
    seats = range(rules.players)

    def match(names: list[str]) -> SecretMatch:
        return SecretMatch(rules, optimum, options, [Player(name, name) for name in names], START)

    met = [
        choice
        for seat in seats
        for choice in match([OPTIMAL if n == seat else RANDOM for n in seats]).choices_of(seat)
    ]
    lines = Wording(optimum.best).card(met) if met else ["There is nothing to decide."]
    blocks = list(map(CardSection, lines or ()))
    if not lines or not budget.size.holds(size_of(blocks)):
        size = f"{len(lines):,}" if lines else "too many"
        raise TooLarge(
            f"The best play of {rules.name} takes {size} lines, which a {budget.name} card cannot "
            "hold. With secrets it is not shortened: see it with table or advise, or allow more "
            "--lines."
        )
    values = list(map(float, match([OPTIMAL] * rules.players).compute().values))
    return Written(blocks, OPTIMAL, values, values, optimum.objective, optimum.is_limited)
