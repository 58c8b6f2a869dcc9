"""What a run of learning came to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.arena.estimates import Estimate
from oddsmith.arena.wording import paragraphs
from oddsmith.model.match import Player
from oddsmith.model.text import Printed, wrapped
from oddsmith.race.rules.moves import PlayableRace

ROUNDS = 30  # unless told otherwise
# A history has a row a round: the games, the learner's turns and their mean gap, and then the
# count, the mean and the variance of its shares of the win.
GAMES, TURNS, GAP, SHARES, MEAN, VARIANCE, COLUMNS = range(7)


class Learning(Printed):
    """A learned strategy, which is approximate. It can be played, as `learned`."""

    def __init__(
        self,
        race: PlayableRace,
        player: Player,
        against: str | None,
        seed: int,
        history: NDArray[np.float64],
        asked: int,
    ) -> None:
        self.rules = race
        self.against = against
        self.seed = seed
        self._asked = asked
        self.rounds = len(history)
        self.games = int(history[:, GAMES].sum())
        self.gaps: list[float] = history[:, GAP].tolist()
        """By round: the mean gap between a mover's estimated chance and their solved turn's."""
        late = history[len(history) // 2 :]
        mean, variance = np.average(late[:, [MEAN, VARIANCE]], 0, late[:, SHARES]).tolist()
        won = Estimate(mean, variance, int(late[:, SHARES].sum()), False)
        self.interval = won.interval if against else None
        self.value = won.mean if against else None
        """Against a strategy: its share of wins in the later half of the rounds, less its luck."""
        self.player = player

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        names = "against", "rounds", "games", "seed", "gaps", "value", "interval"
        return {
            "strategy": "learned",
            **{name: getattr(self, name) for name in names},
            "approximate": True,
            "interrupted": self.rounds < self._asked,
            "rules": self.rules.settings(),
        }

    def __str__(self) -> str:
        how = f"against {self.against}" if self.against else "by self-play"
        stopped = f" (stopped, of {self._asked})" if self.rounds < self._asked else ""
        said = [
            f"The estimated chances differed from those of a solved turn by about "
            f"{_roughly(self.gaps[0])} on average at first, and by about "
            f"{_roughly(self.gaps[-1])} in the last round."
        ]
        said = said * (self.rounds > 1)
        if self.interval:
            said.append(
                f"Of late it won {self.value:.1%} of its games with the luck taken out (95% "
                f"interval {self.interval[0]:.1%} to {self.interval[1]:.1%}), where an equal share "
                f"is {1 / self.rules.players:.1%}."
            )
        said.append("It is approximate, and is kept in the cache as the strategy learned.")
        if stopped:
            said.append("Run the same command to go on.")
        return paragraphs(
            [
                f"{self.rules.name}: {self.rules.players} players, learned {how}",
                f"{self.rounds} round{'s' if self.rounds > 1 else ''}{stopped}, "
                f"{self.games:,} games, seed {self.seed}",
            ],
            wrapped(" ".join(said)),
        )


def _roughly(gap: float) -> str:
    """Return a sampled gap in one significant digit, since it has no margin."""
    return np.format_float_positional(100 * gap, 1, fractional=False, trim="-") + "%"
