"""Arguments of the right types for each kernel that is shipped. Their values do not matter."""

from functools import cache
from typing import Any

import numpy as np

from oddsmith.race.race import Race
from oddsmith.race.solve.crowd.estimate import Model, scratch_for
from oddsmith.race.solve.crowd.final_round import Banked
from oddsmith.race.solve.crowd.planner import Positions
from oddsmith.race.solve.crowd.solo import Solo
from oddsmith.race.solve.crowd.trio import Trio
from oddsmith.race.solve.duel.blocks import Block, Mover, work_for
from oddsmith.race.solve.rounds.layer import Batch, Results, RoundLayer, Sweeper
from oddsmith.turn.sweep import CARRYING, buffers_for, plans_for


@cache
def example_arguments() -> dict[str, tuple[Any, ...]]:
    """Return them by the kernel's name in `KERNELS`."""
    # Each of these has an array for every number of dimensions.
    floats, integers, wholes = (
        [np.zeros((1,) * dimensions, kind) for dimensions in range(8)]
        for kind in (np.float64, np.int64, np.uint32)
    )
    race = Race.read("pig", {})
    terms = race.terms
    plans = plans_for(race.table, 1, False)
    single, carrying = buffers_for(*plans, 1), buffers_for(*plans, 1, CARRYING)
    mover = Mover(terms, *plans, integers[1], 0.0, True, floats[2], floats[3])
    block = Block(0, 0, 0, 0, 0)
    work = work_for((mover,), 1)

    positions = Positions(integers[2], integers[2], integers[1], 0)
    turns = integers[1], integers[1], integers[1], floats[3], floats[3]
    taking = floats[2], floats[2], floats[1]
    solo = Solo(floats[3], integers[2], floats[4], integers[1], 0.0, 0.0)
    model = Model(terms, floats[7], integers[2], floats[1], solo, floats[3], *taking, 0, 0, 0)
    trio = Trio(floats[5], wholes[6], floats[5], floats[5], wholes[4], integers[4], floats[3])

    layer = RoundLayer(floats[7], floats[1], 0)
    batch = Batch(0, 0, 0, integers[1], integers[1], integers[1])
    sweeper = Sweeper(terms, floats[1], integers[1], single)
    results = Results(integers[1], floats[3], floats[3], 0)
    return {
        "bounded_turn": (single, 0, True),
        "duel_turn": (mover, block, 0, floats[2], work, floats[1]),
        "crowd_turns": (terms, carrying, turns, floats[3]),
        "crowd_endings": (terms, integers[2], integers[2], integers[1], positions),
        "crowd_estimate": (model, scratch_for(1), positions, floats[3]),
        "crowd_last_turns": (terms, carrying, floats[4], Banked(floats[2], floats[4]), (0,) * 4),
        "trio_chances": (terms, trio, positions, floats[3]),
        "rounds_alone": (single, 0),
        "rounds_chances": (layer, batch, floats[1]),
        "rounds_turns": (sweeper, layer, batch, 0, 0, results),
    }
