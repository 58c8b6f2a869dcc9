"""Making the arrays that `blocks` works on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.lanes import NARROW
from oddsmith.model.machine import require_memory
from oddsmith.race.play.blocks import BlockArrays, LinkedTurns
from oddsmith.race.play.choices import VIEW
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.follow import BANK, ROLL, WIDTH, Follower
from oddsmith.race.play.layout import MEND, Layout
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import CARRYING, STAKES, aligned, buffers_for, plans_for


def graph_of(
    context: MatchContext, layout: Layout, changes: NDArray[Any], last_turns: Floats
) -> LinkedTurns:
    """Return a layout as kernels take it."""
    slots = [context.seated(seat).slots for seat in range(layout.players)]
    tables = context.rules.tables
    passes = context.rolls.passes if referee.has_piggyback(context.terms) else np.zeros(0, np.int64)
    offered, offer_of = np.unique(passes, return_inverse=True)
    return LinkedTurns(
        turns=layout.turns,
        is_loop=layout.is_loop,
        changes=changes,
        offer_rows=layout.offer_rows,
        offered=offered,
        offer_of=offer_of,
        last_turns=last_turns,
        stages=np.array([len(table.stages) for table in tables]),
        tables=_padded([each.table for each in slots]),
        firsts=_padded([each.firsts for each in slots]),
        floods=_padded([[float(stage.flood) for stage in table.stages] for table in tables]),
        wins=_padded([[float(stage.win) for stage in table.stages] for table in tables]),
        has_loops=any(each.has_loops for each in slots),
    )


def _padded(by_seat: Sequence[Any]) -> NDArray[Any]:
    longest = max(map(np.asarray, by_seat), key=len)
    return np.array([np.resize(each, longest.shape) for each in by_seat])


def workspace_for(
    context: MatchContext, graph: LinkedTurns, replier: int, threads: int
) -> BlockArrays:
    """Return the arrays of one of so many threads."""
    players = len(graph.stages)
    pots = int(graph.turns["top"].max()) + 1
    slots = graph.tables.shape[1]
    entries = pots * int(graph.stages.max())
    require_memory(8 * WIDTH * entries * (4 * players + 5) * threads, MEND)
    stakes, values = aligned(players, STAKES, *CARRYING), aligned(players, 3, entries * WIDTH)
    table = context.rules.tables[replier]  # if nobody replies, any will do for the types
    buffers = buffers_for(
        *plans_for(table, pots, context.terms.exact_finish, CARRYING), pots, CARRYING
    )
    bank, roll = (
        values[replier, part, : buffers.roll.size].reshape(buffers.roll.shape)
        for part in (BANK, ROLL)
    )
    follower = Follower(
        unread=np.zeros((NARROW, 2), np.int64),
        weights=aligned(slots, NARROW),
        users=np.zeros(slots, np.uint8),
        places=np.zeros(slots, np.int64),
        used=np.zeros((slots, 3), np.int64),
        used_ends=np.zeros(graph.stages.max(), np.int64),
    )
    return BlockArrays(
        stakes=stakes,
        values=values,
        takes=aligned(players, entries * NARROW),
        shifts=np.zeros((players, 2, NARROW)),
        follower=follower,
        buffers=buffers._replace(stakes=stakes[replier], bank=bank, roll=roll),
        seen=np.zeros(VIEW, np.int64),
    )
