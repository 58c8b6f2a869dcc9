"""The chances and averages of one roll and one turn, for each number of dice."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from oddsmith.model.dice import subsets
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Options
from oddsmith.model.text import Printed, columns, dice_count, proven, which_dice, wrapped
from oddsmith.race.rules import referee, words
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.position_fields import read_position
from oddsmith.race.solve.solitaire import Points
from oddsmith.turn.dice import keys
from oddsmith.turn.dice.face_names import written
from oddsmith.turn.dice.hands import Numbers
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.table import Stage
from oddsmith.turn.until_bust import gathered


class Combination(NamedTuple):
    """A `[points]` key, and the chance of a roll that is not lost and holds its dice."""

    key: str
    least_points: int
    most_points: int
    chance: Fraction


class Pattern(NamedTuple):
    """A shape of roll, such as `AABBC`: how many ordered rolls have it, and their chance."""

    shape: str
    ways: int
    chance: Fraction


class HandOdds(NamedTuple):
    """The odds for one number of dice. Amounts are in points."""

    dice: int
    hand: Numbers  # which dice they are, or the first such
    bust: Fraction  # not counting floods
    flood: Fraction
    mean: Fraction  # of the most points in one roll, a bust or flood as 0
    until_bust_greedy: float  # gathered until a bust that forfeits nothing; a flood costs the score
    until_bust_best: float
    stop_at: int | None  # the least pot to bank for the most points a turn; None for never
    combinations: list[Combination]
    patterns: list[Pattern]
    reach: float | None  # the best chance of gathering the pot that was asked about, if one was
    reach_error: float | None


@dataclass(frozen=True, repr=False)
class Odds(Printed):
    """The odds of a race, for a player with `score`. `odds[3]` or `odds[1, 4, 5]` is one hand's."""

    rules: PlayableRace
    score: int
    hands: list[HandOdds]
    with_patterns: bool
    sets: Dice  # kept earlier this turn, and open to additions
    pot: int | None  # the pot whose chance of being reached was asked for
    seat: int  # whose dice these are, from 0

    @property
    def _own(self) -> PlayableRace:
        return with_dice_of(self.rules, self.seat)

    def __getitem__(self, dice: int | Numbers) -> HandOdds:
        field = "left" if isinstance(dice, int) else "hand"
        hand = read_position(self._own, 1, {field: dice}, (0,)).hand
        first_such = self._own.hands.dice(self._own.hands.number(hand))
        for odds in self.hands:
            if odds.hand == first_such:
                return odds
        raise BadInput(f"No turn has {self._down} and {dice_count(len(hand))} in hand.")

    @property
    def _down(self) -> str:
        return f"{written(self.rules.faces, self.sets)} down"

    def name_of(self, hand: HandOdds) -> str:
        """Return a hand in words."""
        return dice_count(hand.dice) if self._own.hands.are_alike else which_dice(hand.hand)

    def __iter__(self) -> Iterator[HandOdds]:
        return iter(self.hands)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        hands = [_as_json(hand) for hand in self.hands]
        if not self.with_patterns:
            for hand in hands:
                del hand["patterns"]
        asked = {"score": self.score, "sets": list(self.sets), "pot": self.pot}
        if self.rules.player:
            asked["seat"] = self.seat + 1
        return {**asked, "hands": hands, "rules": self.rules.settings()}

    def __str__(self) -> str:
        rows = [("", "mean of", "until a bust", "until a bust", "bank at")]
        rows += [("hand", "one roll", "(most points)", "(best keeps)", "a pot of")]
        for hand in self.hands:
            averages = float(hand.mean), hand.until_bust_greedy, hand.until_bust_best
            stop_at = f"{hand.stop_at:,}" if hand.stop_at else "never"
            rows.append((self.name_of(hand), *(f"{figure:,.4f}" for figure in averages), stop_at))  # type: ignore[arg-type]
        notes = [
            '"Until a bust" forfeits nothing at the bust, so it is not what a turn is worth.',
            '"Bank at" gives the most points a turn, which is not always the way to win.',
        ]
        heading = f"{self.rules.name}: odds at a score of {self.score:,}"
        if self.rules.player:
            heading += f", for the dice of player {self.seat + 1}"
            notes.append("seat=N gives the odds of another player's dice.")
        if self.sets:
            heading += f", with {self._down}"
            notes.append("Additions to a set count in every figure, but have no row of their own.")
        if self.rules.instant_win:
            notes.append("A roll that would win outright counts here as any other roll.")
        parts = [heading, *map(self._chances, self.hands), columns(rows, ">>>>>"), "\n".join(notes)]
        if self.pot:
            parts.append(self._reaching())
        return "\n\n".join(parts)

    def _reaching(self) -> str:
        rows = [("hand", f"best chance of a pot of {self.pot:,}")]
        for hand in self.hands:
            rows.append((self.name_of(hand), proven(hand.reach or 0, hand.reach_error, ".4%")))
        note = "That is for so much or more this turn, from an empty pot, playing for it alone."
        if self._own.table.has_forced_rolls:
            note += " Any roll that must then follow has to be survived too."
        return f"{columns(rows, '>>')}\n\n{wrapped(note)}"

    def _chances(self, hand: HandOdds) -> str:
        chances = [("bust", "", hand.bust)]
        if self._own.table.floods:
            chances.append(("flood", "", hand.flood))
        for key, least, most, chance in hand.combinations:
            points = f"{least:,}" if least == most else f"{least:,} to {most:,}"
            chances.append((words.combination(key, self.rules.faces), points, chance))
        blocks = [_block((self.name_of(hand), "points"), chances)]
        if self.with_patterns:
            shapes = [(shape, f"{ways:,}", chance) for shape, ways, chance in hand.patterns]
            blocks.append(_block((f"shapes of {self.name_of(hand)}", "ways"), shapes))
        return "\n\n".join(blocks)


def _block(headings: tuple[str, str], chances: list[tuple[str, str, Fraction]]) -> str:
    rows = [(f"{headings[0]:28}", f"{headings[1]:>14}", f"{'chance':>12}", " " * 9)]
    rows += [(f"  {name}", amount, str(p), f"{float(p):.4%}") for name, amount, p in chances]
    return columns(rows, "<>>>")


def _as_json(record: HandOdds | Combination | Pattern) -> dict[str, Any]:
    """Return a record with each fraction as a number, and again as text under `..._exact`."""
    fields: dict[str, Any] = {}
    for name, value in record._asdict().items():
        if isinstance(value, Fraction):
            fields |= {name: float(value), f"{name}_exact": str(value)}
        else:
            fields[name] = list(map(_as_json, value)) if isinstance(value, list) else value
    return fields


def with_dice_of(race: PlayableRace, seat: int) -> PlayableRace:
    """Return a race in which everybody rolls the dice of one seat."""
    return race.seated(seat).changed(player={}) if race.player else race


def odds_of(
    asked: PlayableRace,
    position: RacePosition,
    options: Options,
    with_patterns: bool = False,
    pot: int | None = None,
) -> Odds:
    """Return the odds for the mover's dice, score, busts and sets, and of reaching a pot."""
    race = with_dice_of(asked, position.seat).for_points
    points = Points(race, options)
    unit = race.scorer.unit
    score = position.score[0]
    flood_cost = (score - referee.after_flood(race.terms, score)) // unit
    greedy, best = (gathered(race.table, flood_cost, greedy) for greedy in (True, False))
    reach = points.reaching(pot) if pot else None
    hands = [
        HandOdds(
            dice=len(dice),
            hand=dice,
            bust=race.table.stages[stage].bust,
            flood=race.table.stages[stage].flood,
            mean=unit * _mean(race.table.stages[stage]),
            until_bust_greedy=unit * greedy[stage],
            until_bust_best=unit * best[stage],
            stop_at=points.stop_at(position, stage),
            combinations=_combinations(race, race.hands.number(dice)),
            patterns=_patterns(race, race.hands.number(dice)),
            reach=reach[stage].value if reach else None,
            reach_error=reach[stage].error if reach else None,
        )
        for dice, stage in _stages_beside(race, position.sets).items()
    ]
    return Odds(asked, score, hands, with_patterns, position.sets, pot, position.seat)


def _stages_beside(race: PlayableRace, sets: Dice) -> dict[Numbers, int]:
    """Return the stage of each hand that a turn can have with some sets down."""
    stages = {}
    for dice in map(race.hands.dice, range(race.hands.count)):
        if len(dice) + len(sets) <= race.dice:
            with suppress(BadInput):
                stages[dice] = race.stages.of(dice, sets)
    if not stages:
        raise BadInput(f"No turn has {written(race.faces, sets)} down.")
    return stages


def _mean(stage: Stage) -> Fraction:
    return sum((chance * max(choices).points for chance, choices in stage.outcomes), Fraction())


def combinations_in(race: PlayableRace, roll: Dice) -> dict[str, set[int]]:
    """Return the keys of the combinations in a roll that is not lost, each with its points."""
    scorer = race.scorer
    found = defaultdict[str, set[int]](set)
    for dice in scorer.combinations.keys() & subsets(roll):
        found[scorer.key_of[dice]].add(scorer.combinations[dice])
    if not found and race.nothing and len(roll) == race.dice and scorer.keeps(roll):
        return {words.NOTHING: {race.nothing}}
    return {} if scorer.is_lost(roll) else found


def _combinations(race: PlayableRace, hand: int) -> list[Combination]:
    total = 0
    ways_by_key = Counter[str]()
    points_by_key = defaultdict[str, set[int]](set)
    for _, faces, _, ways in race.hands.rolls(hand):
        total += ways
        for key, points in combinations_in(race, tuple(sorted(faces))).items():
            ways_by_key[key] += ways
            points_by_key[key] |= points
    return [
        Combination(key, min(points), max(points), Fraction(ways_by_key[key], total))
        for key in [*race.points, words.NOTHING]
        if (points := points_by_key[key])
    ]


def _patterns(race: PlayableRace, hand: int) -> list[Pattern]:
    orders, weight = Counter[str](), Counter[str]()
    for _, roll, count, ways in race.hands.rolls(hand):
        orders[keys.shape(roll)] += count
        weight[keys.shape(roll)] += ways
    return [
        Pattern(shape, orders[shape], Fraction(weight[shape], weight.total()))
        for shape in sorted(orders)
    ]
