"""Solving one turn again from what its ends are worth, where a solution has not stored it."""

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.race.referee import Terms
from oddsmith.race.solver import version
from oddsmith.race.solver.blocks import Bench, Block, Game, bench_for, finish_banks, game_of, play
from oddsmith.race.solver.plan import Floats
from oddsmith.race.solver.turn import BUST, FLOOD, HIGH, LEAN, LOW, aligned
from oddsmith.race.turn_table import TurnTable
from oddsmith.store.kernels import compiled


def replay_block(game: Game, block: Block, pots: int, bench: Bench, roll: Floats) -> None:
    """Solve a turn whose bench has the stakes, and the banks that are short of the target."""
    finish_banks(game, block, pots, bench)
    play(game, block, pots, bench, roll)


class Replayer:
    """Replays the turns of one two-player race."""

    def __init__(
        self, terms: Terms, table: TurnTable, overtakes: Floats, holds: Floats, progress: Progress
    ) -> None:
        self._game, self._most_pots = game_of(terms, table, overtakes, holds)
        self._progress = progress

    def replay(self, score: int, opponent: int, pots: int, losses: Floats, banks: Floats) -> Floats:
        """Return bounds on rolling by pot and hand, from those on a bust, a flood and each bank."""
        game, block = self._game, Block(score + opponent, score, 0, 1)
        bench = bench_for(game, self._most_pots)
        roll = aligned(self._most_pots, len(game.plan.busts))
        kernel = compiled(replay_block, (game, block, pots, bench, roll), version(), self._progress)
        sides = []
        for side, lean in ((LOW, -1), (HIGH, 1)):
            bench.stakes[[BUST, FLOOD, LEAN], 0] = *losses[:, side], lean
            bench.bank[: len(banks), :, 0] = banks[..., side]
            kernel(game, block, pots, bench, roll)
            sides.append(roll[: pots + 1, :, 0].copy())
        return np.stack(sides, axis=-1)
