"""A race's card in words."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from oddsmith.guide.features import Feature
from oddsmith.guide.layout import Block, Entry, capital, die, grid_block
from oddsmith.guide.terms import Action
from oddsmith.model.text import listed
from oddsmith.race.play.card import (
    ALL,
    ALWAYS,
    BANK,
    BUSTS,
    HAND,
    HIGHEST,
    LEAD,
    NEVER,
    OTHERWISE,
    OUT,
    ROUNDS_LEFT,
    SCORE,
    TAKE,
    THEIRS,
    Card,
    Grid,
    Keeping,
    Moving,
    Range,
    Row,
    Situation,
)
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.turn.dice.face_names import written

_MOST_NAMED = 3  # faces that score alone
_BANK_OR = "Bank whenever you can reach the target, or"


def amount_words(amount: int) -> str:
    """Return what a cell says."""
    return {ALWAYS: "always", NEVER: "never"}.get(amount, f"{amount:,}")


def faces_words(race: PlayableRace, faces: Sequence[int]) -> str:
    """Return some dice, marked so that a page can draw them."""
    if race.faces and len(faces) > 1:
        return listed(
            f"{faces.count(face)} {faces_words(race, [face])}" for face in sorted({*faces})
        )
    return " ".join(die(written(race.faces, [face])) for face in faces)


class Wording:
    """Writes the parts of one race's cards."""

    def __init__(self, race: PlayableRace) -> None:
        self._race, self._terms = race, race.terms if race.players > 1 else race.terms.alone()

    def blocks(self, card: Card) -> list[Block]:
        """Return a whole card, in the order of a turn."""
        banking = (self.grid(n, card.grids[n], card.hand) for n in (BANK, OUT))
        return [
            *self.hand(card.hand),
            *(block for blocks in banking for block in blocks),
            *self.ending(),
            *self.grid(TAKE, card.take, card.hand),
        ]

    def note(self, card: Card) -> str:
        """Return what its words mean, where a player might wonder."""
        said = {n for grid in card.grids for row in grid.rows for n in row.situation.measures}
        notes = {
            "Rows go by the scores before your turn.": said - {BUSTS, ROUNDS_LEFT},
            "Going out is banking to the target. After another does, it is your last turn.": (
                self._terms.final_round and not self._terms.repeats
            ),
            "Going out is banking to the target.": self._terms.repeats,
            '"They" is whoever leads among the others.': self._race.players > 2,
            "It is one card for every seat's dice.": self._race.players > 1 and self._race.player,
        }
        return " ".join(note for note, applies in notes.items() if applies)

    def hand(self, hand: Keeping | Moving) -> list[Block]:
        """Return which dice to keep or, for a class, how to play on."""
        if isinstance(hand, Moving):
            return self._moving(hand)
        if not any(table.has_keeps for table in self._race.tables):
            return []
        blocks = [Block("Keep the most points.")]
        if any(hand.early):
            add = "Banking that die?" if hand.leaves_one else "Banking?"
            blocks = [self._keeping(hand), Block(f"{add} Add whatever else scores.")]
        if hand.leaves_one:
            hot = (
                "Hot dice: bank all but the cheapest die, if the others score and reach the "
                "amount. If not, keep all and roll."
            )
            blocks.append(Block(hot))
        return blocks

    def _keeping(self, keeping: Keeping) -> Block:
        race, combinations = self._race, self._race.scorer.combinations
        singles = sorted((d for d in combinations if len(d) == 1), key=lambda d: -combinations[d])
        worths = {combinations[dice] for dice in singles}
        best = "your best die"
        if race.add_on == "off" and len(worths) == len(singles) <= _MOST_NAMED:
            first, *others = (f"one {faces_words(race, dice)}" for dice in singles)
            best = first + f" (else {', else '.join(others)})" * bool(others)
        rows = {"Otherwise": keeping.later}
        if keeping.early != keeping.later:
            last = ", or last turn" * self._terms.final_round
            last += ", or the game's last turn" * self._has_last_round
            rows = {f"Pot so far under {keeping.small_pot:,}{last}": keeping.early, **rows}
        by_dice = enumerate(zip(*rows.values(), strict=True), 1)
        firsts = [next(run)[0] for _, run in groupby(by_dice, lambda pair: pair[1])]
        entries = [
            Entry(label, tuple(amount_words(amounts[n - 1] or NEVER) for n in firsts))
            for label, amounts in rows.items()
        ]
        text = f"Keep the most points, but only {best} if they're under"
        return grid_block(text, entries, "Dice rolled", _spans(firsts, race.dice))

    @property
    def _has_last_round(self) -> bool:
        return bool(self._race.rounds) and self._race.players > 1

    def _moving(self, moving: Moving) -> list[Block]:
        if not moving.ways:
            return []
        firsts, ways = zip(*moving.ways, strict=True)
        row = Entry("", tuple(map(str, ways)))
        block = grid_block("To play on,", [row], *self._gauge_heads(moving, firsts))
        if block.rows:
            block = block._replace(text="To play on")
        is_loose = any(isinstance(way, Action) and way.way for way in ways)
        return [block, *[Block("Of equals, make the first listed.")] * is_loose]

    @staticmethod
    def _gauge_heads(moving: Moving, firsts: Sequence[int]) -> tuple[str, list[str]]:
        if not isinstance(moving.gauge, Feature):
            return "", [""]
        return capital(moving.gauge.name), moving.gauge.heads(firsts)

    def grid(self, number: int, grid: Grid, hand: Keeping | Moving) -> list[Block]:
        """Return one of a card's `GRIDS`."""
        if not grid.rows:
            return []
        when, what, least = self._decision(number)
        if (
            len(grid.rows) == len(grid.heads) == 1
            and abs(amount := grid.rows[0].amounts[0]) == NEVER
        ):
            if what == _BANK_OR:
                return [Block("Always bank." if amount < 0 else "Bank only to reach the target.")]
            return [Block(f"{when}{amount_words(amount).capitalize()} {what.lower()}.")]
        entries = [
            Entry(self._label(situation), tuple(map(amount_words, amounts)))
            for situation, amounts in _in_order(grid.rows)
        ]
        return [grid_block(f"{when}{what} {least}", entries, *self._heads(number, grid, hand))]

    def _decision(self, number: int) -> tuple[str, str, str]:
        """Return when a grid applies, what it says to do, and what its amounts are of."""
        if number == TAKE:
            return "", "Piggyback", "from"
        if number == OUT:
            when = "Going out, or beating one who has? " if self._terms.repeats else "Going out? "
            return "Last round? " if self._race.rounds else when, "Bank", "if you'd lead by"
        if self._race.rounds:
            return "Before the last round? " * self._has_last_round, "Bank", "at a pot of"
        if self._terms.final_round:
            return "Not going out? ", "Bank", "at a pot of"
        return "", _BANK_OR, "at a pot of"

    def _heads(self, number: int, grid: Grid, hand: Keeping | Moving) -> tuple[str, list[str]]:
        if grid.across == ROUNDS_LEFT:
            return "Rounds left", _spans(grid.heads, self._race.rounds)
        if grid.across == THEIRS:
            return "They have", [self._range(ends) for ends in pairwise([*grid.heads, NEVER])]
        assert grid.across == HAND
        if isinstance(hand, Moving):
            return self._gauge_heads(hand, grid.heads)
        if hand.leaves_one and number != TAKE:
            return "Dice left", [*_spans(grid.heads[:-1], self._race.dice - 1), "hot"]
        return "Dice left", _spans(grid.heads, self._race.dice)

    def ending(self) -> list[Block]:
        """Return what to do where a bank can settle the game."""
        terms, aim = self._terms, "win" if self._race.players == 2 else "lead"
        has_last_turn = terms.final_round and not terms.repeats
        sentences = {
            "The game's last turn? Roll until you can bank to win.": self._has_last_round,
            "In the last seat? Go out whenever you can.": terms.equal_turns,
            f"Last turn? Roll until you can bank to {aim}.": has_last_turn,
        }
        return [Block(sentence) for sentence, applies in sentences.items() if applies]

    def _label(self, situation: Situation) -> str:
        parts = [self._condition(measure, situation[measure]) for measure in situation.measures]
        return capital(listed(parts or ["otherwise"]))

    def _condition(self, measure: int, ends: Range) -> str:
        least, above = ends
        if measure == LEAD:
            verb = "lead"
            if above <= 0:
                verb, least, above = "trail", 1 - above, 1 - least if least > ALWAYS else NEVER
            ends = ALWAYS if least == 1 else least, above
            return f"you {verb}" + f" by {self._range(ends)}" * (ends != ALL)
        if measure == BUSTS:
            return f"a bust would{' not' * (least == ALWAYS)} bring the penalty"
        if measure == ROUNDS_LEFT:
            most = min(above - 1, self._race.rounds)
            return (
                "the last round" if most == 1 else f"{_spans([max(least, 1)], most)[0]} rounds left"
            )
        if measure == SCORE and self._race.opening and ends in ((ALWAYS, 1), (1, NEVER)):
            return "you are on the board" if least == 1 else "you are not on the board"
        if measure == HIGHEST:
            return f"nobody has {above:,}" if least == ALWAYS else f"anyone has {least:,}+"
        return f"{'you' if measure == SCORE else 'they'} have {self._range(ends)}"

    def _range(self, ends: Range) -> str:
        least, above = ends
        if least == ALWAYS:
            return f"under {above:,}"
        if above == NEVER:
            return f"{least:,}+"
        if self._race.unit == 1:
            return _spans([least], above - 1)[0]
        return f"{least:,} to under {above:,}"


def _spans(firsts: Sequence[int], most: int) -> list[str]:
    """Return the heads of columns that start at some counts."""
    ends = pairwise([*firsts, most + 1])
    return [f"{first:,}" + f"-{above - 1:,}" * (above > first + 1) for first, above in ends]


def _in_order(rows: Sequence[Row]) -> list[Row]:
    """Return rows as they are printed. The last is named if the others leave it one band."""
    *named, last = rows
    named.sort(
        key=lambda row: (-len(row.situation.measures), row.situation.measures, row.situation)
    )
    measures = {measure for row in named for measure in row.situation.measures}
    if measures in ({SCORE}, {THEIRS}, {HIGHEST}, {ROUNDS_LEFT}):
        (measure,) = measures
        edges = [ALWAYS, *(end for row in named for end in row.situation[measure]), NEVER]
        gaps = [ends for ends in zip(edges[::2], edges[1::2], strict=True) if ends[0] < ends[1]]
        if len(gaps) == 1:
            band = last._replace(situation=OTHERWISE.within(measure, gaps[0]))
            return sorted([*named, band])
    return [*named, last]
