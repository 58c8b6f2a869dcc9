"""A class's card in words."""

from collections.abc import Mapping, Sequence

from oddsmith.guide.features import Feature
from oddsmith.guide.layout import MOST_LINES, CardSection, GridEntry, capital
from oddsmith.guide.rule_lists import WIDEST, ListedRule
from oddsmith.guide.terms import Action
from oddsmith.guide.threshold_tables import ThresholdTable
from oddsmith.model.text import listed


class ClassWording:
    """Writes rules that give some features and actions by their numbers."""

    def __init__(self, features: Sequence[Feature], actions: Sequence[Action]) -> None:
        self._features = features
        self._actions = actions

    def rules(self, rules: Sequence[ListedRule], most_lines: int = MOST_LINES) -> list[CardSection]:
        """Return a sentence for each rule, and one for all those at the end that test nothing."""
        tested = max((n + 1 for n, rule in enumerate(rules) if rule.ranges), default=0)
        lines = [self._rule(rule) for rule in rules[:tested]]
        *first, last = (str(self._actions[rule.action]) for rule in rules[tested:])
        rest = ", or else ".join([*(f"{action} if you may" for action in first), last])
        lines.append(f"otherwise {rest}" if lines else rest if first else f"always {rest}")
        if len(lines) == most_lines + 1:  # the last need not take a line of its own
            lines[-2:] = ["; ".join(lines[-2:])]
        return [CardSection(f"{capital(line)}.") for line in lines]

    def _rule(self, rule: ListedRule) -> str:
        """Return a rule as part of a sentence."""
        counts, others = self._tests(rule.ranges)
        words = str(self._actions[rule.action])
        if others and (" " in words or len(others) > 1):
            return f"{f'with {listed(counts)}, ' if counts else ''}if {listed(others)}, {words}"
        if others or not counts:
            words += f" if {listed(others or ['you may'])}"
        return f"with {listed(counts)}, {words}" if counts else words

    def _tests(self, ranges: Mapping[int, tuple[int, int]]) -> tuple[list[str], list[str]]:
        """Return the tests that follow "with", and those that follow "if"."""
        tests = [(self._features[n], ends) for n, ends in sorted(ranges.items())]
        return (
            [feature.within(*ends) for feature, ends in tests if feature.is_count],
            [feature.within(*ends) for feature, ends in tests if not feature.is_count],
        )

    def table(self, table: ThresholdTable) -> list[CardSection]:
        """Return a table, from the highest band down."""
        banded, tested = self._features[table.banded], self._features[table.tested]
        action, other = (self._actions[n] for n in (table.action, 1 - table.action))
        leasts = [band.taken[0] if band.taken else WIDEST for band in table.bands]
        text = f"{action} if {tested.name} is at least"
        if tested.is_count:
            text = f"{action} with at least this many {tested.name}"
        elif tested.gap:
            high, low = tested.gap
            if all(least <= 1 or least == WIDEST for least in leasts):  # to avoid minus signs
                high, low, action, other = low, high, other, action
                leasts = [-least if abs(least) == WIDEST else 1 - least for least in leasts]
            text = f"{action} if {high} is above {low} by at least"
        rows = [
            GridEntry(
                f"{'With' if banded.is_count else 'If'} {banded.within(band.least, band.most)}",
                ({-WIDEST: "always", WIDEST: "never"}.get(least, f"{least:,}"),),
            )
            for band, least in zip(table.bands, leasts, strict=True)
        ]
        return [CardSection(capital(text), tuple(rows[::-1])), CardSection(f"Otherwise {other}.")]
