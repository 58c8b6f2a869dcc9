"""Fitting a short list of rules to a table of positions and the cost of each action in them.

The first rule that applies decides. A rule is an action and a range for each of some features, and
applies where the action is legal and the features are in range. The last has no ranges.
"""

from collections.abc import Callable
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]

WIDEST = 2**62
_MOST_RANGES = 3  # in a rule that is not exact
_MOST_EXACT = 20_000  # positions
_TRIED = 4  # actions, as the last rule; and seeds, for each exact rule


class ListedRule(NamedTuple):
    """An action by its number, with the least and the most of some features by theirs."""

    action: int
    ranges: dict[int, tuple[int, int]]


Fits = Callable[[list[ListedRule]], bool]


class Fitter:
    """`features` and `costs` have a row for each position. An illegal action costs NaN."""

    def __init__(self, features: Numbers, plain: int, costs: Numbers, weights: Numbers) -> None:
        """The first `plain` features are fields, and the others are made from them."""
        self._features = features.T.copy()
        self._plain = plain
        self._weights = weights
        self._is_legal = ~np.isnan(costs.T)
        self._costs = np.nan_to_num(costs.T)
        distinct = [np.unique(feature, return_inverse=True) for feature in self._features]
        self._values = [v for v, _ in distinct]
        self._codes = [codes for _, codes in distinct]
        # Where no rule applies, the first legal action is taken.
        self._fallback = self._costs[np.argmax(self._is_legal, axis=0), np.arange(len(weights))]

    def _applies(self, rule: ListedRule) -> Numbers:
        return self._fits(rule, self._is_legal[rule.action])

    def _fits(self, rule: ListedRule, among: Numbers | None = None) -> Numbers:
        """Return where a rule's ranges hold, among some positions or all."""
        applies = np.ones(len(self._weights), bool) if among is None else among.copy()
        for feature, (least, most) in rule.ranges.items():
            applies &= (least <= self._features[feature]) & (self._features[feature] <= most)
        return np.asarray(applies)

    def _paid(self, rules: list[ListedRule]) -> Numbers:
        paid = self._fallback
        for rule in reversed(rules):
            paid = np.where(self._applies(rule), self._costs[rule.action], paid)
        return np.asarray(paid)

    def loss(self, rules: list[ListedRule]) -> float:
        """Return what some rules cost, weighed by how often each position comes up."""
        return float(self._paid(rules) @ self._weights)

    def fit(self, fits: Fits, price: float) -> list[ListedRule]:
        """Return rules that `fits` allows, or else the fewest with which one applies everywhere.

        They are the shortest found that lose nothing or, failing that, each saves a `price`.
        """

        def fits_in_full(rules: list[ListedRule]) -> bool:
            return fits(self._completed(rules))

        lasts = self._lasts()
        exact = []
        if len(self._weights) <= _MOST_EXACT:
            exact = [rules for last in lasts[:_TRIED] if (rules := self._cover(last, fits_in_full))]
        if exact:
            rules = min(exact, key=lambda rules: (len(rules), sum(len(r.ranges) for r in rules)))
        else:
            grown = (self._improve([last], fits_in_full, price) for last in lasts[:2])
            rules = min(grown, key=lambda rules: self.loss(rules) + price * len(rules))
        return self._completed(rules)

    def _lasts(self) -> list[ListedRule]:
        """Return the rules with no ranges, the best first."""
        rules = (ListedRule(action, {}) for action in range(len(self._costs)))
        return sorted(rules, key=lambda rule: self.loss([rule]))

    def one_test(self) -> list[ListedRule]:
        """Return the best rule that has one range of one field, and then a last rule."""
        lasts = self._lasts()[:_TRIED]
        lists = [
            [self._best_range(rule, field, self._gains(rule.action, [last]))[1], last]
            for rule, last in permutations(lasts, 2)
            for field in range(self._plain)
        ]
        tested = [rules for rules in lists if rules[0].ranges]
        tested.sort(
            key=lambda rules: min(rules[0].ranges.values()), reverse=True
        )  # "or more" first
        return self._completed(min(tested, key=self.loss, default=lasts[:1]))

    def _gains(self, action: int, rules: list[ListedRule]) -> Numbers:
        """Return by position what an action would gain over some rules."""
        return np.asarray((self._paid(rules) - self._costs[action]) * self._weights)

    def skips(self, rules: list[ListedRule]) -> bool:
        """Return whether a rule with ranges can fit a position in which its action is not legal."""
        has_choice = np.count_nonzero(self._is_legal, axis=0) > 1
        tested = (rule for rule in rules if rule.ranges)
        return any(np.any(self._fits(rule) & ~self._applies(rule) & has_choice) for rule in tested)

    def overlap(self, rules: list[ListedRule]) -> bool:
        """Return whether it matters in which order the rules with ranges are tried."""
        tested = [(rule.action, self._applies(rule)) for rule in rules if rule.ranges]
        pairs = combinations(tested, 2)
        return any(one != other and np.any(here & there) for (one, here), (other, there) in pairs)

    def _completed(self, rules: list[ListedRule]) -> list[ListedRule]:
        """Spell out what happens where no rule applies."""
        is_open = ~np.any(list(map(self._applies, rules)), axis=0)
        reached = np.unique(np.argmax(self._is_legal[:, is_open], axis=0)).tolist()
        return [*rules, *(ListedRule(action, {}) for action in reached)]

    def tidied(self, rules: list[ListedRule]) -> list[ListedRule]:
        """Return rules that decide the same, with no range much wider than where it decides."""
        tidy = []
        is_open = np.ones(len(self._weights), bool)
        for rule in rules:
            applies = self._applies(rule)
            ranges = dict(rule.ranges)
            for feature, (least, most) in rule.ranges.items():
                held, used = (self._features[feature][at] for at in (applies, applies & is_open))
                values = self._values[feature]
                inside = values[(least <= values) & (values <= most)].tolist()
                if len(inside) == 1:
                    ranges[feature] = inside[0], inside[0]
                elif len(rule.ranges) == 1 and len(used):  # leave out what earlier rules decide
                    least = int(used.min()) if used.min() > held.min() else least
                    ranges[feature] = least, int(used.max()) if used.max() < held.max() else most
            tidy.append(rule._replace(ranges=ranges))
            is_open &= ~applies
        return tidy

    def _cover(self, last: ListedRule, fits: Fits) -> list[ListedRule] | None:
        """Cover the positions where the last rule is wrong, with rules that are never wrong."""
        rules = list[ListedRule]()
        is_open = np.ones(len(self._weights), bool)
        while (wrong := np.flatnonzero(is_open & (self._paid([last]) > 0))).size:
            seeds = wrong[np.linspace(0, len(wrong) - 1, _TRIED).astype(int)]
            grown = [
                self._grow(int(action), seed, is_open)
                for seed in set(seeds.tolist())
                for action in np.flatnonzero(self._is_legal[:, seed] & (self._costs[:, seed] == 0))[
                    :_TRIED
                ]
            ]
            sound = [
                rule
                for rule in grown
                if not self._costs[rule.action][self._applies(rule) & is_open].any()
            ]
            if not sound:
                return None
            rules.append(
                max(sound, key=lambda rule: (self._applies(rule)[wrong].sum(), -len(rule.ranges)))
            )
            if not fits([*rules, last]):
                return None
            is_open &= ~self._applies(rules[-1])
        if len({rule.action for rule in rules}) == 1:  # then their order is free
            rules.sort(
                key=lambda rule: (
                    len(rule.ranges),
                    [
                        (-min(most, WIDEST - least), -least)
                        for _, (least, most) in sorted(rule.ranges.items())
                    ],
                )
            )
        return [*rules, last]

    def _grow(self, action: int, seed: int, is_open: Numbers) -> ListedRule:
        """Widen a rule from one position for as long as its action stays the best."""
        bad = self._features[: self._plain, is_open & (self._costs[action] > 0)]
        least, most = (self._features[: self._plain, seed].copy() for _ in range(2))
        for only_drops in (True, False):
            for feature in range(self._plain):
                is_inside = (least[:, None] <= bad) & (bad <= most[:, None])
                beside = bad[feature, np.delete(is_inside, feature, axis=0).all(axis=0)]
                lower, higher = beside[beside < least[feature]], beside[beside > most[feature]]
                if not (only_drops and len(lower)):
                    least[feature] = lower.max() + 1 if len(lower) else -WIDEST
                if not (only_drops and len(higher)):
                    most[feature] = higher.min() - 1 if len(higher) else WIDEST
        ranges = dict(enumerate(zip(least.tolist(), most.tolist(), strict=True)))
        return ListedRule(
            action, {feature: ends for feature, ends in ranges.items() if ends != (-WIDEST, WIDEST)}
        )

    def _improve(self, rules: list[ListedRule], fits: Fits, price: float) -> list[ListedRule]:
        """Put the exception that gains most in front, refit every rule, and do so again."""
        enough = max(self.loss(rules) * 1e-4, price)
        while True:
            paid = self._paid(rules)
            hopes = np.maximum(paid - self._costs, 0) * self._is_legal @ self._weights
            found = [
                self._refit(
                    ListedRule(action, {}), (paid - self._costs[action]) * self._weights, first
                )
                for action in np.argsort(-hopes)[:_TRIED].tolist()
                for first in [None, *range(min(len(self._features), 12))]
            ]
            worst = np.argsort(-paid * self._weights)[: 2 * _TRIED].tolist()
            for seed, action in (
                (seed, int(np.argmin(self._costs[:, seed] + ~self._is_legal[:, seed] * 1e300)))
                for seed in worst
            ):
                grown = self._grow(action, seed, self._costs[action] > paid)
                if len(grown.ranges) <= _MOST_RANGES:
                    found.append(
                        self._refit(grown, (paid - self._costs[action]) * self._weights, None)
                    )
            longer = min(
                ([rule, *rules] for rule in found),
                key=lambda rules: (self.loss(rules), len(rules[0].ranges)),
            )
            for place, rule in enumerate(longer[:-1]):
                gains = self._gains(rule.action, longer[place + 1 :])
                for earlier in longer[:place]:
                    gains[self._applies(earlier)] = 0
                longer[place] = self._refit(rule, gains, None)
            if self.loss(longer) >= self.loss(rules) - enough or not fits(longer):
                return rules
            rules = longer

    def _refit(self, rule: ListedRule, gains: Numbers, first: int | None) -> ListedRule:
        """Change one range at a time while that gains, starting with any `first` feature."""
        best = gains[self._applies(rule)].sum() if first is None else -np.inf
        for step in range(3 * _MOST_RANGES):
            is_full = len(rule.ranges) == _MOST_RANGES
            free = (
                [first]
                if first is not None and not step
                else rule.ranges
                if is_full
                else range(len(self._features))
            )
            options = [self._best_range(rule, feature, gains) for feature in free]
            gain, changed = max(options, key=lambda option: option[0], default=(best, rule))
            # Another range must earn its words.
            if np.isfinite(best) and gain <= best + abs(best) * (
                0.01 if len(changed.ranges) > len(rule.ranges) else 1e-9
            ):
                break
            best, rule = gain, changed
        return rule

    def _best_range(
        self, rule: ListedRule, feature: int, gains: Numbers
    ) -> tuple[float, ListedRule]:
        others = {other: ends for other, ends in rule.ranges.items() if other != feature}
        applies = self._applies(rule._replace(ranges=others))
        values = self._values[feature]
        sums = np.append(
            0, np.cumsum(np.bincount(self._codes[feature][applies], gains[applies], len(values)))
        )
        end = len(sums) - 1 - int(np.argmax((sums - np.minimum.accumulate(sums))[:0:-1]))
        start = int(np.argmin(sums[:end]))
        ends = (
            int(values[start]) if start else -WIDEST,
            int(values[end - 1]) if end < len(values) else WIDEST,
        )
        ranges = others | {feature: ends} if ends != (-WIDEST, WIDEST) else others
        return float(sums[end] - sums[start]), rule._replace(ranges=ranges)
