"""Every roll of every stage with its keeps, straight from the scorer, and the throwing of dice.

None of this goes through the solver's outcomes, which makes simulation a check on them.
"""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from oddsmith.kernels.compiling import inlined
from oddsmith.kernels.randomness import share
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.turn.dice.hands import Numbers
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.dice.scoring import BUSTS, FLOODS, WINS
from oddsmith.turn.plan import Flags, Floats, Integers
from oddsmith.turn.table import TurnTable

FIRST_KEEP, END_KEEP, ENDING = range(3)  # the columns of `RollTable.spans`
POINTS, STAGE = range(2)  # the columns of `RollTable.keeps`
ENDINGS = BUSTS, FLOODS, WINS  # of a roll with no keep, in the order of a sweep's stakes


class RollTable(NamedTuple):
    """Rolls as kernels see them. Roll 0 is of no dice, and amounts are in the game's unit."""

    counts: Integers  # by stage: how many dice it has
    kinds: Integers  # by stage: the kind of each die
    may_bank: Flags  # by stage
    rolling: Integers  # by stage: see `Stage.rolls`
    has_forced_banks: bool
    passes: Integers  # by stage: the one that a bank from there passes on
    limits: Floats  # by kind and face: the chance of that face or a lower one
    is_fair: bool
    # A throw is the number of the dice that have fallen so far, in any order and at any stage.
    joined: Integers  # by throw, kind and face: the throw with that die added
    shifts: Integers  # by stage: what to add to a finished throw to get its roll
    first_rolls: Integers  # by stage, and one more
    chances: Floats  # by roll, for evaluation only
    spans: Integers  # by roll: where its keeps are, and how it ends if it has none
    keeps: Integers  # a roll's are ordered by most points, then most dice left


class Roll(NamedTuple):
    """A roll as people see it. Each keep is its faces, and which dice show them."""

    dice: Numbers
    faces: Dice
    keeps: list[tuple[Dice, Numbers]]
    sets: Dice = ()


def roll_table(race: PlayableRace) -> tuple[RollTable, list[Roll]]:
    """Return the rolls of a race in both forms."""
    hands, stages = race.hands, race.stages
    kinds = [hands.number((die,)) for die in hands.all]
    kind_of = {die: sorted(set(kinds)).index(kind) for die, kind in enumerate(kinds, 1)}
    weights = {kind_of[die]: each for die, each in enumerate(race.weights_by_die, 1)}
    shown = [Roll((), (), [])]
    spans = [(0, 0, 0)]
    keeps = list[tuple[int, int]]()
    throws = {tuple[tuple[int, int], ...](): 0}
    chances = [0.0]
    first_rolls = [1]
    counts = [len(stages.dice(stage)) for stage in range(len(stages.labels))]
    in_hand, shifts = np.zeros((len(counts), race.dice), np.int64), np.zeros(len(counts), np.int64)
    for stage, (hand, _, sets) in enumerate(stages.labels):
        ways = []
        for dice, faces, _, weight in hands.rolls(hand):
            options = sorted(
                (keep.points // race.scorer.unit, counts[after], after, keep.faces, keep.dice)
                for keep in stages.keeps(dice, faces, sets)
                for after in [stages.number(keep.after)]
            )[::-1]
            ending = ENDINGS.index(race.scorer.ending(faces))
            spans.append((len(keeps), len(keeps) + len(options), ending))
            keeps += [(points, after) for points, _, after, _, _ in options]
            thrown = tuple(zip(map(kind_of.__getitem__, dice), faces, strict=True))
            shifts[stage] = len(shown) - throws.setdefault(thrown, len(throws))
            shown.append(Roll(dice, faces, [option[3:] for option in options], sets))
            ways.append(weight)
        in_hand[stage, : len(dice)] = [kind_of[die] for die in dice]
        total = sum(ways)
        chances += [weight / total for weight in ways]
        first_rolls.append(len(shown))

    joined = np.zeros((len(throws), len(weights), race.sides), np.int32)
    for thrown, number in throws.items():
        for place, (kind, face) in enumerate(thrown):
            joined[throws[thrown[:place] + thrown[place + 1 :]], kind, face - 1] = number
    limits = [[up_to / sum(w) for up_to in accumulate(w)] for _, w in sorted(weights.items())]
    rolls = RollTable(
        counts=np.array(counts),
        kinds=in_hand,
        limits=np.array(limits),
        is_fair=all(len(set(each)) == 1 for each in weights.values()),
        joined=joined,  # type: ignore[arg-type]
        shifts=shifts,
        first_rolls=np.array(first_rolls),
        chances=np.array(chances),
        spans=np.array(spans),
        keeps=np.array(keeps),
        **rules_by_stage(race.table),
    )
    return rolls, shown


def rules_by_stage(table: TurnTable) -> dict[str, Any]:
    """Return the fields of a `RollTable` that come straight from the turn's table."""
    return {
        "may_bank": np.array([stage.may_bank for stage in table.stages]),
        "rolling": np.array([stage.rolls for stage in table.stages]),
        "has_forced_banks": table.has_forced_banks,
        "passes": np.array(table.passes),
    }


@inlined
def throw(rolls: RollTable, stage: int, count: int) -> int:
    """Throw each die of a stage, using the draws from `count` on, and return the roll."""
    thrown, held = np.uintp(0), np.uintp(stage)
    for die in range(rolls.counts[held]):
        kind = np.uintp(rolls.kinds[held, np.uintp(die)])
        drawn = share(count + die)
        face = int(drawn * rolls.limits.shape[1]) if rolls.is_fair else 0
        while not rolls.is_fair and drawn >= rolls.limits[kind, face]:
            face += 1
        thrown = np.uintp(rolls.joined[thrown, kind, np.uintp(face)])
    return np.intp(thrown) + rolls.shifts[held]  # type: ignore[no-any-return]
