"""A small neural network that corrects the estimate. `oddsmith.learn` finds its weights."""

from typing import NamedTuple

import numpy as np

from oddsmith.kernels.compiling import inlined
from oddsmith.kernels.lanes import LANES, load, maximum, multiply_add, spread, store
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.estimate import Estimator, chosen
from oddsmith.store.cache import key_of
from oddsmith.turn.plan import Floats, Integers

HIDDEN = (3 * LANES, 3 * LANES)
EVERYONE = -1  # in place of the learner's seat, in self-play

_A_SEAT, _OTHERS = 6, 5  # inputs


class Positions(NamedTuple):
    """Positions between turns, and what the estimate makes of them."""

    scores: Integers
    busts: Integers
    passed: Integers
    learners: Integers  # the seat of the one who learns
    options: Floats  # see `Estimator`


class Network(NamedTuple):
    """Each layer has a row of weights for each input, and then its biases. The last is padded."""

    first: Floats
    second: Floats
    last: Floats


def inputs_for(seats: int) -> int:
    """Return how many inputs a network has."""
    return _A_SEAT * seats + _OTHERS


class Learned:
    """The chances between turns by the corrected estimate, with the learner last to move."""

    def __init__(self, estimate: Estimator, network: Network, take_at: Integers) -> None:
        """The others piggyback from `take_at` on, by stage. In self-play it is empty."""
        self._estimate, self._network, self.take_at = estimate, network, take_at
        self._workshop, self.fresh = estimate.workshop, estimate.workshop.stages
        self._risks = np.array([*(float(stage.risk) for stage in self._workshop.table.stages), 0.0])

    @property
    def key(self) -> str:
        """A digest of the weights."""
        return key_of(*(layer.tobytes() for layer in self._network))

    def __call__(self, scores: Integers, busts: Integers, passed: Integers, seat: int) -> Floats:
        learner = scores.shape[1] - 1 if len(self.take_at) else EVERYONE
        options = self.corrected(
            self.positions(scores, busts, passed, np.full(len(scores), learner))
        )
        if learner == EVERYONE:
            return chosen(options)
        return np.where(
            (passed[:, None] >= self.take_at)[..., None], options[:, :-1], options[:, -1:]
        )

    def positions(
        self, scores: Integers, busts: Integers, passed: Integers, learners: Integers
    ) -> Positions:
        """Return positions with their estimates."""
        options = self._estimate.options(scores, busts, passed)
        if len(self.take_at) and not self.take_at.any():  # whether they take it has to be learned
            options[learners > 0, :-1] = chosen(options[learners > 0])
        return Positions(scores, busts, passed, learners, options)

    def corrected(self, positions: Positions) -> Floats:
        """Return the options of some positions as the network has them."""
        options, workshop = np.empty_like(positions.options), self._workshop
        layers = np.zeros((3, max(*HIDDEN, len(self._network.first))))
        workshop.run(
            _correct, workshop.terms, self._network, positions, self._risks, layers, options
        )
        return options

    def lesson(
        self, positions: Positions, stages: Integers, truths: Floats
    ) -> tuple[Floats, Floats]:
        """Return the inputs for one option of each position, and the right outputs."""
        inputs, workshop = np.empty((len(stages), inputs_for(truths.shape[1]))), self._workshop
        workshop.run(_describe_all, workshop.terms, positions, self._risks, stages, inputs)
        estimated = positions.options[np.arange(len(stages)), stages]
        return inputs, (truths - estimated) / (_leeway(estimated) + 1e-9)


@inlined
def _leeway(chance: Floats) -> Floats:
    """Return what an output of 1 adds to a chance. Those near 0 and 1 move little."""
    spread = np.sqrt(np.abs(chance * (1 - chance)))
    return spread * np.sqrt(spread)


@inlined
def _describe(
    terms: Terms, positions: Positions, risks: Floats, at: int, stage: int, inputs: Floats
) -> None:
    scores, options, seats = positions.scores[at], positions.options[at], positions.scores.shape[1]
    scale, is_taken = 1 / terms.target, stage < len(risks) - 1
    for seat in range(seats):
        own = inputs[_A_SEAT * seat :]
        own[0] = 3 * min(scores[seat] * scale, 2.0) - 1.5
        own[1] = 4 * np.sqrt(abs(options[stage, seat])) - 2
        own[2] = 4 * np.sqrt(abs(options[-1, seat])) - 2
        own[3] = not referee.on_board(terms, scores[seat])
        own[4] = positions.busts[at, seat] / terms.streak
        own[5] = seat == positions.learners[at]
    others, passed = inputs[_A_SEAT * seats :], min(positions.passed[at] * scale, 2.0) * is_taken
    others[0], others[1], others[2] = is_taken, 3 * passed, 3 * np.sqrt(passed)
    others[3], others[4] = 3 * risks[stage], referee.is_out(terms, scores[seats - 1])


def _describe_all(
    terms: Terms, positions: Positions, risks: Floats, stages: Integers, inputs: Floats
) -> None:
    for at in range(len(stages)):
        _describe(terms, positions, risks, at, stages[at], inputs[at])


@inlined
def _hidden(weights: Floats, inputs: Floats, outputs: Floats) -> None:
    """Apply a layer of three vectors' width, which all stay in registers."""
    biases = weights[len(weights) - 1]
    one, two, three = load(biases, 0), load(biases, LANES), load(biases, 2 * LANES)
    for row in range(len(weights) - 1):
        if inputs[np.uintp(row)]:
            times, at = spread(inputs[np.uintp(row)]), 3 * LANES * row
            one = multiply_add(times, load(weights, at), one)
            two = multiply_add(times, load(weights, at + LANES), two)
            three = multiply_add(times, load(weights, at + 2 * LANES), three)
    store(outputs, 0, maximum(one, spread(0.0)))
    store(outputs, LANES, maximum(two, spread(0.0)))
    store(outputs, 2 * LANES, maximum(three, spread(0.0)))


def _correct(
    terms: Terms,
    network: Network,
    positions: Positions,
    risks: Floats,
    layers: Floats,
    options: Floats,
) -> None:
    fresh, seats = options.shape[1] - 1, options.shape[2]
    for at in range(len(options)):
        is_offered = 0 < positions.passed[at] <= referee.most_passed(terms, positions.scores[at, 0])
        for stage in range(fresh, -1, -1):
            if stage < fresh and not is_offered:
                for seat in range(seats):
                    options[at, stage, seat] = options[at, fresh, seat]
                continue
            _describe(terms, positions, risks, at, stage, layers[0])
            _hidden(network.first, layers[0], layers[1])
            _hidden(network.second, layers[1], layers[2])
            outputs, total = load(network.last[HIDDEN[1]], 0), 0.0
            for row in range(HIDDEN[1]):
                outputs = multiply_add(
                    spread(layers[2, row]), load(network.last, LANES * row), outputs
                )
            store(layers, 0, outputs)
            for seat in range(seats):
                chance = positions.options[at, stage, seat]
                options[at, stage, seat] = max(
                    chance + _leeway(chance) * layers[0, seat], chance / 8
                )
                total += options[at, stage, seat]
            for seat in range(seats):
                options[at, stage, seat] *= 1 / total
