"""Fitted value iteration: play by the network, fit it to what the games teach, and repeat.

Each round depends only on the seed and on what the round before stored, so a run that is stopped
and resumed ends as one that never was.
"""

from math import ceil

import numpy as np

from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import BEST_REPLY, Player
from oddsmith.race.play import choices
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.match import RaceMatch, opponent_key
from oddsmith.race.solve.crowd.network import Examples, Network
from oddsmith.race.solve.crowd.sources import LATEST, LEARNED, Source
from oddsmith.store import cache
from oddsmith.store.archive import Arrays
from oddsmith.training.fitting import fitted, joined, new_network
from oddsmith.training.learning import COLUMNS, GAMES, TURNS, Learning
from oddsmith.training.lessons import Lessons, lessons_of
from oddsmith.training.steps import StepPlayer, step_players
from oddsmith.turn.plan import Integers

_SOLVED_TURNS = 60_000  # in a round: see `StepPlayer.work`
_USUAL_TURNS = 20  # of one player in a game, until a round has shown better
_MOST_GAMES = 3000  # in a round
_BATCH = 32  # games
_REMEMBERED = 300_000  # the latest examples, which are fitted again in each round
_FIRST_RATE = 2e-3  # of learning, which falls with each round


class Learner:
    """Learns for one race and number of players, in self-play or against one strategy."""

    def __init__(self, context: MatchContext, against: Player | None, seed: int | None) -> None:
        self._context = context
        self._against = against
        self._seats = context.race.players
        self._name = against and against.name
        self._opponent = against and opponent_key(context, against)
        sources = context.sources
        take_at = self._their_takes()
        latest = cache.recalled(sources.key(LEARNED, self._opponent))
        if seed is None:
            seed = latest["seed"].item() if latest else 0
        self._key = sources.key("lessons", self._opponent, seed)
        if stored := cache.recalled(self._key):
            self._state = stored
            return
        self._state = {
            **new_network(self._seats, np.random.default_rng(seed))._asdict(),
            "take_at": take_at,
            "seed": np.array(seed),
            "history": np.zeros((0, COLUMNS)),
        }

    def _their_takes(self) -> Integers:
        """Return by stage the least that the others piggyback on, which is 0 if unknown."""
        if not self._against:
            return np.zeros(0, np.int64)
        if self._against.how == BEST_REPLY:
            raise BadInput("best-reply answers a given table, so there is none to learn against.")
        start = self._context.race.position({})
        seating = RaceMatch(self._context, [self._against] * self._seats, start).seating
        if seating.kinds[0] in (choices.THRESHOLDS, choices.MAX_POINTS):
            return np.asarray(seating.seats().take_at[0])
        return np.zeros(len(self._context.race.table.stages), np.int64)

    @property
    def rounds(self) -> int:
        """How many have been played."""
        return len(self._state["history"])

    def result(self, asked: int) -> Learning:
        """Return what has been learned so far."""
        player = Player(LEARNED, f"{LEARNED}:{self._opponent}" if self._against else LEARNED)
        return Learning(
            self._context.race,
            player,
            self._name,
            self._state["seed"].item(),
            self._state["history"],
            asked,
        )

    def play_round(self) -> None:
        """Play and learn for one more round, and store the result."""
        state = self._state
        seed = self._state["seed"].item()
        players = self._players()

        def teach(batch: int) -> Lessons:
            random = np.random.default_rng([seed, self.rounds, batch])
            return lessons_of(players[batch % len(players)], _BATCH, random)

        taught = list(in_parallel(teach, range(self._batches(players))))
        gaps = np.concatenate([each.gaps for each in taught])
        shares = np.concatenate([each.shares for each in taught])
        row = len(taught) * _BATCH, len(gaps), gaps.mean(), len(shares), shares.mean(), shares.var()
        earlier = [Examples(*(state[name] for name in Examples._fields))] if self.rounds else []
        examples = joined([*earlier, *(each.examples for each in taught)])
        examples = Examples(*(rows[-_REMEMBERED:] for rows in examples))
        rate = _FIRST_RATE / (1 + (self.rounds / 10) ** 2)
        random = np.random.default_rng([seed, self.rounds, len(taught)])
        self._state = {
            **state,
            **fitted(players[0].learned.network, examples, rate, random)._asdict(),
            **examples._asdict(),
            "history": np.vstack([state["history"], row]),
        }
        self._keep(self._key, "lessons", self._state)
        self.publish()

    def _players(self) -> list[StepPlayer]:
        """Return what plays by the network as it now is, for each seat that the learner takes."""
        learned = self._context.sources.learned_from(self._state)
        mine = Player(LEARNED, Source(LEARNED, lambda: learned))
        return step_players(self._context, mine, self._against, learned, teaches=True)

    def _batches(self, players: list[StepPlayer]) -> int:
        """Return how many batches make a round, with an equal number for each of `players`."""
        history = self._state["history"]
        turns = _USUAL_TURNS * (1 if self._against else self._seats)
        if len(history):
            turns = history[-1, TURNS] / history[-1, GAMES]
        games = min(_SOLVED_TURNS / players[0].work / turns, _MOST_GAMES)
        return ceil(games / _BATCH / len(players)) * len(players)

    def publish(self) -> None:
        """Store the network as the strategy `learned`."""
        played = {
            name: self._state[name] for name in (*Network._fields, "take_at", "history", "seed")
        }
        what = LEARNED + (f" against {self._name}" if self._name else "")
        names = {LATEST: "the latest learned", self._opponent: what}
        if self._name:  # as in `learned:NAME`
            names.setdefault(typed.dashed(self._name), f"{LEARNED}:{self._name}")
        for name, label in names.items():
            self._keep(self._context.sources.key(LEARNED, name), label, played)

    def _keep(self, key: str, what: str, arrays: Arrays) -> None:
        try:
            cache.keep(key, self._context.sources.label(what), arrays)
        except OSError as error:
            raise BadInput(
                f"What was learned cannot be kept in {cache.folder()}: {error.strerror}. "
                "ODDSMITH_CACHE names another folder."
            ) from None
