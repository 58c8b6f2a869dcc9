"""A race's card in words."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations_with_replacement, groupby, pairwise

from oddsmith.guide.features import Feature
from oddsmith.guide.layout import CardSection, GridEntry, capital, die, grid_block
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
    CardRow,
    Grid,
    Keeping,
    Moving,
    Range,
    Situation,
)
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.turn.dice.face_names import written
from oddsmith.turn.dice.scoring import SET

_MOST_NAMED = 3  # faces that score alone
_MOST_CHECKED = 8  # dice or faces, for which every roll is looked at
_DROP = 'Drop the cheapest die, recount, and see "hot".'
_NO_DROP = "Can't drop one, or not banking? Keep all, roll."
_ADD = "Add other scorers."


def _cells(amounts: Iterable[int], always: str, never: str) -> tuple[str, ...]:
    return tuple({ALWAYS: always, NEVER: never}.get(amount, f"{amount:,}") for amount in amounts)


def faces_words(race: PlayableRace, faces: Sequence[int]) -> str:
    """Return some dice, marked so that a page can draw them."""
    if race.faces and len(faces) > 1:
        return listed(
            f"{faces.count(face)} {faces_words(race, [face])}" for face in sorted({*faces})
        )
    return " ".join(die(written(race.faces, [face])) for face in faces)


def _gains_by_every_die(race: PlayableRace) -> bool:
    """Return whether no roll scores more if some of its scoring dice are left."""
    faces = sorted({face for dice in race.scorer.combinations for face in dice})
    if max(len(faces), race.dice) > _MOST_CHECKED:
        return len(faces) == 1
    for count in range(1, race.dice + 1):
        for roll in combinations_with_replacement(faces, count):
            keeps = [(points, len(dice)) for dice, points in race.scorer.keeps(roll).items()]
            if keeps and max(keeps)[1] < max(size for _, size in keeps):
                return False
    return True


class CardWording:
    """Writes the parts of one race's cards."""

    def __init__(self, race: PlayableRace) -> None:
        self._race = race
        self._terms = race.terms if race.players > 1 else race.terms.alone()

    def blocks(self, card: Card) -> list[CardSection]:
        """Return a whole card, in the order of a turn."""
        banking = (self.grid(n, card.grids[n], card.hand) for n in (BANK, OUT))
        hand = self.hand(card.hand)
        return [
            *(block for block in hand if _ADD not in block.text),
            *(block for blocks in banking for block in blocks),
            *(block for block in hand if _ADD in block.text),
            *self.ending(),
            *self.grid(TAKE, card.take, card.hand),
        ]

    def note(self, card: Card) -> str:
        """Return what its words mean, where a player might wonder."""
        said = {n for grid in card.grids for row in grid.rows for n in row.situation.measures}
        race = self._race
        leaves_one = isinstance(card.hand, Keeping) and card.hand.leaves_one
        goes_by_dice = race.has_dice and card.bank.across == HAND and len(card.bank.heads) > 1
        heads = (grid.heads[-1] for grid in card.grids if grid.across == HAND)
        has_sets = race.has_dice and max(heads) > race.dice
        last_turn = "Once another reaches the target, it is your last turn"
        notes = {
            "Rows go by the scores before your turn.": said - {BUSTS, ROUNDS_LEFT},
            "Hot dice all score; one can be dropped if the rest still score.": leaves_one,
            f"If all the dice score, {race.dice} are left.": goes_by_dice and not leaves_one,
            'Use a column marked "set" if you have one to add to.': has_sets,
            f"A dash means {self._most}.": isinstance(card.hand, Keeping) and any(card.hand.early),
            f"No pot under {race.min_bank:,} may be banked.": race.min_bank > race.unit,
            f"With no score yet, you need {race.opening:,} to bank.": race.opening > race.min_bank,
            f"{last_turn}, and only its own line says when to bank.": self._has_last_turn,
            f"{last_turn}, unless you take the lead.": self._terms.repeats,
            '"They" is whoever leads among the others.': self._race.players > 2,
            "It is one card for every seat's dice.": self._race.players > 1 and self._race.player,
        }
        return " ".join(note for note, applies in notes.items() if applies)

    def hand(self, hand: Keeping | Moving) -> list[CardSection]:
        """Return which dice to keep or, for a class, how to play on."""
        if isinstance(hand, Moving):
            return self._moving(hand)
        if not self._has_keeps:
            return []
        blocks = [CardSection(f"Keep {self._most}.")]
        if any(hand.early):
            banking = "Banking one die" + (", not hot" if hand.leaves_one else "")
            blocks = [self._keeping(hand), CardSection(f"{banking}? {_ADD}")]
        if hand.leaves_one:
            hot = "Hot dice" + (", before a last turn" if self._has_last_turn else "")
            blocks.append(CardSection(f"{hot}? {_DROP} {_NO_DROP}"))
        return blocks

    def _keeping(self, keeping: Keeping) -> CardSection:
        race = self._race
        combinations = self._race.scorer.combinations
        singles = sorted((d for d in combinations if len(d) == 1), key=lambda d: -combinations[d])
        worths = {combinations[dice] for dice in singles}
        best = "only the best die"
        if race.add_on == "off" and len(worths) == len(singles) <= _MOST_NAMED:
            first, *others = (faces_words(race, dice) for dice in singles)
            best = f"one {first}" + (f" (else {', else '.join(others)})" if others else "")
        rows = {"Otherwise": keeping.later}
        if keeping.early != keeping.later:
            last = ", or last turn" if self._terms.final_round else ""
            if self._has_last_round:
                last += ", or the game's last turn"
            rows = {f"Earlier pot under {keeping.small_pot:,}{last}": keeping.early, **rows}
        by_dice = enumerate(zip(*rows.values(), strict=True), 1)
        firsts = [next(run)[0] for _, run in groupby(by_dice, lambda pair: pair[1])]
        entries = [
            GridEntry(label, _cells((amounts[n - 1] or NEVER for n in firsts), "", "-"))
            for label, amounts in rows.items()
        ]
        text = f"Roll worth under this? Keep {best}; otherwise {self._most}"
        return grid_block(text, entries, "Dice just rolled", _spans(firsts, race.dice))

    @cached_property
    def _most(self) -> str:
        """The keep of the most points, in the plainest words that are true of it."""
        race = self._race
        is_plain = race.finish != "exact" and race.wild == race.add_on == "off"
        return "all scorers" if is_plain and _gains_by_every_die(race) else "the most points"

    @property
    def _has_keeps(self) -> bool:
        return any(table.has_keeps for table in self._race.tables)

    @property
    def _has_last_turn(self) -> bool:
        return self._terms.final_round and not self._terms.repeats

    @property
    def _has_last_round(self) -> bool:
        return bool(self._race.rounds) and self._race.players > 1

    def _moving(self, moving: Moving) -> list[CardSection]:
        if not moving.ways:
            return []
        firsts, ways = zip(*moving.ways, strict=True)
        row = GridEntry("", tuple(map(str, ways)))
        block = grid_block("To play on,", [row], *self._gauge_heads(moving, firsts))
        if block.rows:
            block = block._replace(text="To play on")
        is_loose = any(isinstance(way, Action) and way.way for way in ways)
        return [block, *([CardSection("Of equals, make the first listed.")] if is_loose else [])]

    @staticmethod
    def _gauge_heads(moving: Moving, firsts: Sequence[int]) -> tuple[str, list[str]]:
        if not isinstance(moving.gauge, Feature):
            return "", [""]
        return capital(moving.gauge.name), moving.gauge.heads(firsts)

    def grid(self, number: int, grid: Grid, hand: Keeping | Moving) -> list[CardSection]:
        """Return one of a card's `GRIDS`."""
        if not grid.rows:
            return []
        when, text = self._decision(number)
        words = ("bank", "roll") if self._race.has_dice else ("always", "never")
        words = ("always", "never") if number == TAKE else words
        if len(grid.rows) == len(grid.heads) == 1 and abs(grid.rows[0].amounts[0]) == NEVER:
            verb = "piggyback" if number == TAKE else "bank"
            if grid.rows[0].amounts[0] == ALWAYS:
                return [CardSection(f"{when}Always {verb}.")]
            is_won_at_target = number == BANK and not (when or self._race.rounds)
            where = " short of the target" if is_won_at_target else ""
            return [CardSection(f"{when}Never {verb}{where}.")]
        entries = [
            GridEntry(self._label(situation, number == OUT), _cells(amounts, *words))
            for situation, amounts in _in_order(grid.rows)
        ]
        return [grid_block(when + text, entries, *self._heads(number, grid, hand))]

    def _decision(self, number: int) -> tuple[str, str]:
        """Return when a grid applies, and the start of the sentence that its amounts finish."""
        if number == TAKE:
            return "", "Piggyback on at least"
        if number == OUT:
            when = "Reaching the target" + (
                ", or behind one who has" if self._terms.repeats else ""
            )
            return "Last round? " if self._race.rounds else f"{when}? ", "Bank if you'd lead by"
        if self._race.rounds:
            return (
                "Before the last round? " if self._has_last_round else "",
                "Bank if the pot reaches",
            )
        if self._terms.final_round:
            return "Short of the target? ", "Bank if the pot reaches"
        return "", "Bank if you can reach the target, or if the pot reaches"

    def _heads(self, number: int, grid: Grid, hand: Keeping | Moving) -> tuple[str, list[str]]:
        if grid.across == ROUNDS_LEFT:
            return "Rounds left", _spans(grid.heads, self._race.rounds)
        if grid.across == THEIRS:
            return "Their score is", [self._range(ends) for ends in pairwise([*grid.heads, NEVER])]
        assert grid.across == HAND
        if isinstance(hand, Moving):
            return self._gauge_heads(hand, grid.heads)
        dice = self._race.dice
        plain = [first for first in grid.heads if first <= dice]
        heads = _spans(plain, dice)
        if hand.leaves_one and number != TAKE:
            heads[-1] = "hot"
        with_sets = _spans([first - dice for first in grid.heads[len(plain) :]], dice - SET)
        return "Dice left to roll", [*heads, *(f"{span} (set)" for span in with_sets)]

    def ending(self) -> list[CardSection]:
        """Return what to do where a bank can settle the game."""
        what = f"{self._most} put" if self._race.has_dice and self._has_keeps else "that puts"
        ahead = f"Bank once {what} you ahead."
        last_seat = "Otherwise, seated last, bank on reaching the target."
        sentences = {
            f"The game's last turn? {ahead}": self._has_last_round,
            f"Last turn? {ahead}": self._has_last_turn,
            last_seat: self._terms.equal_turns,
        }
        return [CardSection(sentence) for sentence, applies in sentences.items() if applies]

    def _label(self, situation: Situation, is_past: bool) -> str:
        """Return a situation in words, `is_past` where the lead after a bank is spoken of too."""
        parts = [self._condition(n, situation[n], is_past) for n in situation.measures]
        return capital(listed(parts or ["otherwise"]))

    def _condition(self, measure: int, ends: Range, is_past: bool) -> str:
        least, above = ends
        if measure == LEAD:
            verb = "began ahead" if is_past else "lead"
            if above <= 0:
                verb = "began behind" if is_past else "trail"
                least, above = 1 - above, 1 - least if least > ALWAYS else NEVER
            ends = ALWAYS if least == 1 else least, above
            return f"you {verb}" + (f" by {self._range(ends)}" if ends != ALL else "")
        if measure == BUSTS:
            return f"a bust would{' not' if least == ALWAYS else ''} bring the penalty"
        if measure == ROUNDS_LEFT:
            most = min(above - 1, self._race.rounds)
            (span,) = _spans([max(least, 1)], most)
            return "the last round" if most == 1 else f"{span} rounds left"
        if measure == SCORE and self._race.opening and ends in ((ALWAYS, 1), (1, NEVER)):
            return "you are on the board" if least == 1 else "you are not on the board"
        if measure == HIGHEST and least > ALWAYS and above < NEVER:
            return f"the highest score is {self._range(ends)}"
        if measure == HIGHEST:
            return f"nobody has {above:,}" if least == ALWAYS else f"anyone has {least:,}+"
        return f"{'you' if measure == SCORE else 'they'} have {self._range(ends)}"

    def _range(self, ends: Range) -> str:
        least, above = ends
        if least == ALWAYS:
            return f"under {above:,}"
        if above == NEVER:
            return f"{least:,}+"
        return _spans([least], (above - 1) // self._race.unit * self._race.unit)[0]


def _spans(firsts: Sequence[int], most: int) -> list[str]:
    """Return the heads of columns that start at some counts."""
    ends = pairwise([*firsts, most + 1])
    return [
        f"{first:,}" + (f"-{above - 1:,}" if above > first + 1 else "") for first, above in ends
    ]


def _in_order(rows: Sequence[CardRow]) -> list[CardRow]:
    """Return rows as they are printed. The last is named if the others leave it one band."""
    *named, last = rows
    named.sort(key=lambda row: (-len(row.situation.measures), row.situation.measures, row))
    measures = {measure for row in named for measure in row.situation.measures}
    if measures in ({SCORE}, {THEIRS}, {HIGHEST}, {ROUNDS_LEFT}):
        (measure,) = measures
        edges = [ALWAYS, *(end for row in named for end in row.situation[measure]), NEVER]
        gaps = [ends for ends in zip(edges[::2], edges[1::2], strict=True) if ends[0] < ends[1]]
        if len(gaps) == 1:
            band = last._replace(situation=OTHERWISE.within(measure, gaps[0]))
            return sorted([*named, band])
    return [*named, last]
