"""Solving one turn again from the values of its banks and losses, if it was not stored."""

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.lanes import LANES, spread
from oddsmith.model.progress import Progress
from oddsmith.race.solve import version
from oddsmith.race.solve.duel.blocks import (
    Block,
    BlockWorkspace,
    Mover,
    fill_ends,
    place_of,
    play,
    set_bank,
    work_for,
)
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import BIAS, BUST, FLOOD, aligned


def replay(
    mover: Mover, block: Block, pots: int, losses: Floats, banks: Floats, progress: Progress
) -> Floats:
    """Return bounds on rolling by pot and stage, from those on each loss and each bank.

    The turn is the block's first lane.
    """
    work = work_for((mover,), pots + 1)
    roll = aligned(place_of(mover, pots + 1, 0))
    sides = []
    for side, bias in ((LOW, -1), (HIGH, 1)):
        work.stakes[[BUST, FLOOD, BIAS], 0] = *losses[:, side], bias
        arguments = mover, block, pots, banks[..., side].copy(), work, roll
        compiled(_replay, arguments, version(), progress)(*arguments)
        sides.append(roll[::LANES].reshape(pots + 1, -1).copy())
    return np.stack(sides, axis=-1)


def _replay(
    mover: Mover, block: Block, pots: int, banks: Floats, work: BlockWorkspace, roll: Floats
) -> None:
    fill_ends(mover, block, pots, work)
    for pot in range(len(banks)):
        for column in range(len(mover.passes)):
            set_bank(mover, work, pot, column, spread(banks[pot, column]))
    play(mover, pots, work, roll)
