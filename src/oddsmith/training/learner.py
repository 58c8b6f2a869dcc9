"""Fitted value iteration: play by the network, fit it to what the games teach, and repeat.

Each round depends only on the seed and on what the round before stored, so a run that is stopped
and resumed ends as one that never was.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from math import ceil

import numpy as np
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from oddsmith.kernels.lanes import LANES
from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import BEST_REPLY, Player
from oddsmith.race.play import choices
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.match import RaceMatch, opponent_key
from oddsmith.race.solve.crowd.network import EVERYONE, HIDDEN, Network, inputs_for
from oddsmith.race.solve.crowd.sources import LATEST, LEARNED, Source
from oddsmith.store import cache
from oddsmith.store.archive import Arrays
from oddsmith.training.learning import GAMES, TURNS, Learning
from oddsmith.training.lessons import Lessons, lessons_of
from oddsmith.turn.plan import Floats, Integers

_SOLVED_TURNS = 60_000  # in a round, over the number of seats: a turn takes longer with more
_MOST_GAMES = 3000  # in a round
_BATCH = 32  # games
_REMEMBERED = 300_000  # rows
_EPOCHS = 2
_OUTLIER = 3.0  # a larger output comes of a chance very near 0


class Learner:
    """Learns for one race and number of players, in self-play or against one strategy."""

    def __init__(self, context: MatchContext, against: Player | None, seed: int | None) -> None:
        self._context, self._against, self._seats = context, against, context.race.players
        self._name = against and against.name
        self._opponent, sources = against and opponent_key(context, against), context.sources
        take_at, latest = self._their_takes(), cache.recalled(sources.key(LEARNED, self._opponent))
        if seed is None:
            seed = latest["seed"].item() if latest else 0
        self._key = sources.key("lessons", self._opponent, seed)
        if stored := cache.recalled(self._key):
            self._state = stored
            return
        sizes = inputs_for(self._seats), *HIDDEN, LANES
        self._state = {
            **dict(
                zip(
                    Network._fields, (np.zeros((i + 1, o)) for i, o in pairwise(sizes)), strict=True
                )
            ),
            "take_at": take_at,
            "seed": np.array(seed),
            "history": np.zeros((0, 4)),
            "inputs": np.zeros((0, sizes[0]), np.float32),
            "outputs": np.zeros((0, self._seats), np.float32),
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
        state, history = self._state, self._state["history"]
        planned = 1 if self._against else self._seats
        length = history[-1, TURNS] / history[-1, GAMES] if len(history) else self._seats * 20
        count = min(ceil(_SOLVED_TURNS / planned / length / _BATCH), _MOST_GAMES // _BATCH)
        first = int(history[:, GAMES].sum())
        batches = [range(first + n * _BATCH, first + (n + 1) * _BATCH) for n in range(count)]
        taught = list(in_parallel(self._teacher(), batches))
        _, _, turns, surprise, solved, wins = zip(*taught, strict=True)
        row = count * _BATCH, sum(turns), sum(surprise) / max(sum(solved), 1), sum(wins)
        inputs = np.concatenate([state["inputs"], *(each.inputs for each in taught)])[-_REMEMBERED:]
        outputs = np.concatenate([state["outputs"], *(each.outputs for each in taught)])[
            -_REMEMBERED:
        ]
        self._state = {
            **state,
            **self._fitted(inputs, outputs.clip(-_OUTLIER, _OUTLIER))._asdict(),
            "history": np.vstack([history, row]),
            "inputs": inputs,
            "outputs": outputs,
        }
        self._keep(self._key, "lessons", self._state)
        self.publish()

    def _teacher(self) -> partial[Lessons]:
        context, learned = self._context, self._context.sources.learned_from(self._state)
        mine, start = Player(LEARNED, Source(LEARNED, lambda: learned)), context.race.position({})
        seats, table = [EVERYONE], [mine] * self._seats
        if self._against:
            seats, table = list(range(self._seats)), [mine, *[self._against] * (self._seats - 1)]
        matches = [RaceMatch(context, table[-n:] + table[:-n], start) for n in range(len(seats))]
        for match in matches:
            match.prepare(_BATCH)

        def teach(seed: int, games: range) -> Lessons:
            turn = games.start // _BATCH % len(seats)
            return lessons_of(matches[turn], learned, seats[turn], seed, games)

        return partial(teach, self._state["seed"].item())

    def _fitted(self, inputs: Floats, outputs: Floats) -> Network:
        """Return the network after some passes over the rows, with smaller steps each round."""
        rounds, seed = self.rounds, self._state["seed"].item()
        model = MLPRegressor(
            hidden_layer_sizes=HIDDEN,
            alpha=1e-4,
            batch_size=min(256, len(inputs)),
            learning_rate_init=2e-3 / (1 + (rounds / 10) ** 2),
            random_state=np.random.RandomState(np.random.MT19937([seed, rounds])),
        )
        # The matrices are too small to share out. scikit-learn turns Ctrl-C into a warning.
        with threadpool_limits(1), _interruptible():
            model.partial_fit(inputs[:256], outputs[:256])  # which makes the weights
            layers = list(zip(Network._fields, model.coefs_, model.intercepts_, strict=True))
            for name, weights, biases in layers if rounds else layers[-1:]:
                stored = self._state[name][:, : len(biases)]
                weights[:], biases[:] = stored[:-1], stored[-1]
            for _ in range(_EPOCHS):
                model.partial_fit(inputs, outputs)
        first, second, last = (
            np.vstack([weights, biases]).astype(float) for _, weights, biases in layers
        )
        return Network(first, second, np.pad(last, ((0, 0), (0, LANES - self._seats))))

    def publish(self) -> None:
        """Store the network as the strategy `learned`."""
        played = {
            name: self._state[name] for name in (*Network._fields, "take_at", "history", "seed")
        }
        what = LEARNED + f" against {self._name}" * bool(self._name)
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


@contextmanager
def _interruptible() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Training interrupted")
        try:
            yield
        except UserWarning:
            raise KeyboardInterrupt from None
