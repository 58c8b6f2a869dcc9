"""Solving one turn again from what its ends are worth, where a solution has not stored it."""

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.lanes import LANES
from oddsmith.model.progress import Progress
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import version
from oddsmith.race.solve.duel.blocks import (
    Block,
    BlockBench,
    Game,
    bench_for,
    finish_banks,
    game_of,
    play,
)
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import BUST, FLOOD, LEAN, aligned
from oddsmith.turn.table import TurnTable


def replay_block(game: Game, block: Block, pots: int, bench: BlockBench, roll: Floats) -> None:
    """Solve a turn whose bench has the stakes, and the banks that are short of the target."""
    finish_banks(game, block, pots, bench)
    play(game, pots, bench, roll)


class Replayer:
    """Replays the turns of one two-player race."""

    def __init__(
        self, terms: Terms, table: TurnTable, overtakes: Floats, holds: Floats, progress: Progress
    ) -> None:
        self._game, self._most_pots = game_of(terms, table, overtakes, holds)
        self._progress = progress

    def replay(
        self, score: int, opponent: int, seat: int, pots: int, losses: Floats, banks: Floats
    ) -> Floats:
        """Return bounds on rolling by pot and stage, from those on each loss and each bank."""
        game, block = self._game, Block(score + opponent, score, 0, 1, seat)
        bench = bench_for(game, self._most_pots)
        roll = aligned(self._most_pots, len(game.plan.busts), LANES)
        kernel = compiled(replay_block, (game, block, pots, bench, roll), version(), self._progress)
        sides = []
        for side, lean in ((LOW, -1), (HIGH, 1)):
            bench.stakes[[BUST, FLOOD, LEAN], 0] = *losses[:, side], lean
            bench.bank[: len(banks), :, 0] = banks[..., side]
            kernel(game, block, pots, bench, roll)
            sides.append(roll[: pots + 1, :, 0].copy())
        return np.stack(sides, axis=-1)
