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
ODD_STARTS = 4  # one game in so many starts at random scores, which its own play might never try
GAMES, TURNS, SURPRISE, WINS = range(4)  # the columns of a history, which has a row a round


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
        self.rules, self.against, self.seed, self._asked = race, against, seed, asked
        self.rounds, self.games = len(history), int(history[:, GAMES].sum())
        self.gaps: list[float] = history[:, SURPRISE].tolist()
        """By round: the mean gap between a mover's estimated chance and their solved turn's."""
        late = history[len(history) // 2 :]
        games, wins = late[:, GAMES].sum() * (1 - 1 / ODD_STARTS), late[:, WINS].sum()
        won = Estimate(wins / games, wins / games * (1 - wins / games), int(games), True)
        self.interval = won.interval if against else None
        self.value = won.mean if against else None
        """Against a strategy: its share of wins in the later half of the rounds, seats averaged."""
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
        stopped = f" (stopped, of {self._asked})" * (self.rounds < self._asked)
        said = [
            f"The estimated chances differed from those of a solved turn by about "
            f"{_roughly(self.gaps[0])} on average at first, and by about "
            f"{_roughly(self.gaps[-1])} in the last round."
        ]
        said = said * (self.rounds > 1)
        if self.interval:
            said.append(
                f"Of late it won {self.value:.1%} of its games (95% interval "
                f"{self.interval[0]:.1%} to {self.interval[1]:.1%}), where an equal share is "
                f"{1 / self.rules.players:.1%}."
            )
        said.append("It is approximate, and is kept in the cache as the strategy learned.")
        said += ["Run the same command to go on."] * bool(stopped)
        return paragraphs(
            [
                f"{self.rules.name}: {self.rules.players} players, learned {how}",
                f"{self.rounds} round{'s' * (self.rounds > 1)}{stopped}, "
                f"{self.games:,} games, seed {self.seed}",
            ],
            wrapped(" ".join(said)),
        )


def _roughly(gap: float) -> str:
    """Return a sampled gap in one significant digit, since it has no margin."""
    return np.format_float_positional(100 * gap, 1, fractional=False, trim="-") + "%"
