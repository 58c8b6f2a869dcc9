"""The slots of a stage: one for each different thing that rolling it can come to."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from oddsmith.race.play.rolls import RollTable
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.table import TurnTable

# A stage's first two slots say whether a keep that leads to it banks, and how likely it is to be
# piggybacked on. The third is for a bust. Then each keep has two: to go on, and to bank.
BANKS, TAKES, BUSTS, MOVES = range(4)
POINTS, NEXT, OWNER = range(3)  # the columns of `Slots.table`: a keep, and the stage that is rolled

_PARTS = 2**52  # chances in whole numbers of these are added and taken away with no rounding


class Slots(NamedTuple):
    """The slots of one seat's dice. An outcome is all the rolls that list the same keeps."""

    table: Integers  # by slot
    firsts: Integers  # by stage, and one more, as are the other `first_` fields
    options: Integers  # by roll and keep: its first slot
    first_options: Integers  # by roll
    choices: Integers  # the same by outcome, with no slot twice
    first_choices: Integers  # by outcome
    chances: Floats  # by outcome
    first_outcomes: Integers  # by stage
    outcomes: Integers  # by roll, or -1 if it has no keep
    examples: Integers  # by outcome: one of its rolls
    busts: Floats  # by stage: the chance of a roll with no keep, that neither floods nor wins
    least_points: int  # of a keep
    most_points: int
    has_loops: bool  # whether a keep of no points leads to a later stage


def slots_of(rolls: RollTable, table: TurnTable) -> Slots:
    """Return the slots of the stages that these rolls are of."""
    rows = list[tuple[int, int, int]]()
    options = list[int]()
    firsts = [0]
    first_options = [0, 0]
    first_outcomes = [0]
    choices = list[int]()
    first_choices = [0]
    chances = list[float]()
    outcomes = np.full(len(rolls.spans), -1)
    keeps = list(map(tuple, rolls.keeps.tolist()))
    spans = rolls.spans.tolist()
    for stage in range(len(rolls.counts)):
        rows += [(0, stage, stage)] * MOVES
        slots = dict[tuple[int, int], int]()
        alike = defaultdict[tuple[int, ...], list[int]](list)
        for roll in range(*rolls.first_rolls[stage : stage + 2]):
            first, end, _ = spans[roll]
            for keep in keeps[first:end]:
                if keep not in slots:
                    slots[keep] = len(rows)
                    rows += [(keep[0], keep[1], stage)] * 2
                options.append(slots[keep])
            first_options.append(len(options))
            if end > first:
                alike[tuple(dict.fromkeys(options[first - end :]))].append(roll)
        for outcome, own in alike.items():
            outcomes[own] = len(chances)
            choices += outcome
            first_choices.append(len(choices))
            chances.append(sum(map(rolls.chances.item, own)))
        firsts.append(len(rows))
        first_outcomes.append(len(chances))
    busts = [float(stage.bust) for stage in table.stages]
    return Slots(
        table=np.array(rows),
        firsts=np.array(firsts),
        options=np.array(options),
        first_options=np.array(first_options),
        choices=np.array(choices),
        first_choices=np.array(first_choices),
        chances=np.rint(np.array(chances) * _PARTS) / _PARTS,
        first_outcomes=np.array(first_outcomes),
        outcomes=outcomes,
        examples=np.unique(outcomes, return_index=True)[1][1:],
        busts=np.rint(np.array(busts) * _PARTS) / _PARTS,
        least_points=min(points for points, _ in keeps),
        most_points=max(points for points, _ in keeps),
        has_loops=any(not points and later > stage for points, later, stage in rows),
    )


def told_apart(slots: Slots, rolls: RollTable, marks: Integers) -> Slots:
    """Return the slots with each outcome split, so that its rolls have equal rows of `marks`.

    `choices` is left as it was, so the result is only for asking a strategy about `examples`.
    """
    (kept,) = np.nonzero(slots.outcomes >= 0)
    keys = np.column_stack([slots.outcomes, marks])[kept]
    keys, firsts, which = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return slots._replace(
        chances=np.rint(np.bincount(which.ravel(), rolls.chances[kept]) * _PARTS) / _PARTS,
        first_outcomes=np.searchsorted(keys[:, 0], slots.first_outcomes),
        examples=kept[firsts],
    )
