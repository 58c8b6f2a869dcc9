"""A small neural network that corrects the estimate. `oddsmith.learn` finds its weights."""

from typing import NamedTuple

import numpy as np

from oddsmith.kernels.compiling import inlined
from oddsmith.kernels.lanes import LANES, load, maximum, multiply_add, spread, store
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.estimate import Estimator
from oddsmith.race.solve.crowd.planner import Positions
from oddsmith.race.solve.crowd.turn_solver import chosen
from oddsmith.store.cache import key_of
from oddsmith.turn.plan import Floats, Integers

HIDDEN = (3 * LANES, 3 * LANES)
EVERYONE = -1  # in place of the learner's seat, in self-play

_A_SEAT, _OTHERS = 7, 6  # inputs


class Estimated(NamedTuple):
    """Positions between turns, and what the estimate makes of them."""

    positions: Positions
    learner: int  # the place in turn order of the one who learns
    options: Floats  # see `Estimator`


class Scales(NamedTuple):
    """What turns a position into a network's inputs."""

    terms: Terms
    span: float  # the target, or about the score that so many rounds come to
    risks: Floats  # by option


class Network(NamedTuple):
    """Each layer has a row of weights for each input, and then its biases. The last is padded."""

    first: Floats
    second: Floats
    last: Floats


class Examples(NamedTuple):
    """Rows for a network to learn. Each output, times its leeway, should come to the error."""

    inputs: Floats
    leeways: Floats  # by row and player
    errors: Floats  # of the estimate, likewise


def inputs_for(seats: int) -> int:
    """Return how many inputs a network has."""
    return _A_SEAT * seats + _OTHERS


class Learned:
    """The chances between turns by the corrected estimate, with the learner last to move."""

    def __init__(self, estimate: Estimator, network: Network, take_at: Integers) -> None:
        """The others piggyback from `take_at` on, by stage. In self-play it is empty."""
        self.estimate = estimate
        self.network = network
        self.take_at = take_at
        self.solver = solver = estimate.solver
        self._fresh = solver.offers
        terms = solver.terms
        stages = solver.table.stages[: solver.offers]
        span = terms.zero + terms.rounds * estimate.mean / 2 if terms.rounds else terms.target
        risks = np.array([*(float(stage.risk) for stage in stages), 0.0])
        self.scales = Scales(terms, float(span), risks)

    @property
    def key(self) -> str:
        """A digest of the weights."""
        return key_of(*(layer.tobytes() for layer in self.network))

    def __call__(self, positions: Positions) -> Floats:
        if not len(self.take_at):
            return chosen(self._corrected(positions, EVERYONE))
        options = self._corrected(positions, positions.scores.shape[1] - 1)
        takes = positions.passed[:, None] >= np.append(self.take_at[: self._fresh], 0)
        return np.where(takes[..., None], options, options[:, -1:])

    def on_turn(self, positions: Positions, stages: Integers) -> Floats:
        """Return the chances by position when the learner is to move, and is passed some stages."""
        options = chosen(self._corrected(positions, 0 if len(self.take_at) else EVERYONE))
        return options[np.arange(len(stages)), np.minimum(stages, self._fresh)]

    def examples(
        self, positions: Positions, stages: Integers, learner: int, truths: Floats
    ) -> Examples:
        """Return what there is to learn of positions in which any offer is taken up."""
        estimated = self._estimated(positions, learner)
        taken = np.where(positions.passed, stages, self._fresh)
        inputs = np.empty((len(taken), inputs_for(truths.shape[1])))
        self.solver.run(_describe_all, self.scales, estimated, taken, inputs)
        chances = estimated.options[np.arange(len(taken)), taken]
        errors = truths - chances
        if learner != EVERYONE:  # only its own chance matters, so the others just make room
            others = chances * (np.arange(chances.shape[1]) != learner)
            shares = others / (others.sum(axis=1, keepdims=True) + 1e-12)
            shares[:, learner] = -1
            errors = -errors[:, [learner]] * shares
        return Examples._make(
            each.astype(np.float32) for each in (inputs, _leeway(chances), errors)
        )

    def _estimated(self, positions: Positions, learner: int) -> Estimated:
        options = self.estimate.options(positions)
        if learner > 0 and not self.take_at.any():  # whether the others take it has to be learned
            options = chosen(options)
        return Estimated(positions, learner, options)

    def _corrected(self, positions: Positions, learner: int) -> Floats:
        """Return the options of some positions as the network has them."""
        estimated = self._estimated(positions, learner)
        options = np.empty_like(estimated.options)
        layers = np.zeros((3, max(*HIDDEN, len(self.network.first))))
        self.solver.run(_correct, self.scales, self.network, estimated, layers, options)
        return options


@inlined
def _leeway(chance: Floats) -> Floats:
    """Return what an output of 1 adds to a chance. Those near 0 and 1 move little."""
    spread = np.sqrt(np.abs(chance * (1 - chance)))
    return spread * np.sqrt(spread)


@inlined
def _describe(scales: Scales, estimated: Estimated, at: int, option: int, inputs: Floats) -> None:
    terms = scales.terms
    positions = estimated.positions
    options = estimated.options[at]
    scores = positions.scores[at]
    seats = options.shape[1]
    scale = 1 / scales.span
    for player in range(seats):
        own = inputs[_A_SEAT * player :]
        own[0] = 3 * min(scores[player] * scale, 2.0) - 1.5
        own[1] = 4 * np.sqrt(abs(options[option, player])) - 2
        own[2] = 4 * np.sqrt(abs(options[-1, player])) - 2
        own[3] = not referee.on_board(terms, scores[player])
        own[4] = positions.busts[at, player] / terms.streak
        own[5] = player == estimated.learner
        own[6] = terms.has_seats and (positions.turn + player) % seats == 0
    is_taken = option < len(options) - 1
    passed = min(positions.passed[at] * scale, 2.0) if is_taken else 0.0
    others = inputs[_A_SEAT * seats :]
    others[0] = is_taken
    others[1] = 3 * passed
    others[2] = 3 * np.sqrt(passed)
    others[3] = 3 * scales.risks[option]
    others[4] = referee.is_out(terms, max(scores))
    others[5] = 3 * positions.turn / (terms.rounds * seats) - 1.5 if terms.rounds else 0.0


def _describe_all(scales: Scales, estimated: Estimated, taken: Integers, inputs: Floats) -> None:
    for at in range(len(taken)):
        _describe(scales, estimated, at, taken[at], inputs[at])


@inlined
def _hidden(weights: Floats, inputs: Floats, outputs: Floats) -> None:
    """Apply a layer of three vectors' width, which all stay in registers."""
    biases = weights[len(weights) - 1]
    one, two, three = load(biases, 0), load(biases, LANES), load(biases, 2 * LANES)
    for row in range(len(weights) - 1):
        if inputs[np.uintp(row)]:
            times = spread(inputs[np.uintp(row)])
            at = 3 * LANES * row
            one = multiply_add(times, load(weights, at), one)
            two = multiply_add(times, load(weights, at + LANES), two)
            three = multiply_add(times, load(weights, at + 2 * LANES), three)
    store(outputs, 0, maximum(one, spread(0.0)))
    store(outputs, LANES, maximum(two, spread(0.0)))
    store(outputs, 2 * LANES, maximum(three, spread(0.0)))


def _correct(
    scales: Scales, network: Network, estimated: Estimated, layers: Floats, options: Floats
) -> None:
    positions = estimated.positions
    fresh = options.shape[1] - 1
    seats = options.shape[2]
    for at in range(len(options)):
        most_passed = referee.most_passed(scales.terms, positions.scores[at, 0])
        for option in range(fresh, -1, -1):
            chances = options[at, option]
            if option < fresh and not 0 < positions.passed[at] <= most_passed:
                for player in range(seats):
                    chances[player] = options[at, fresh, player]
                continue
            _describe(scales, estimated, at, option, layers[0])
            _hidden(network.first, layers[0], layers[1])
            _hidden(network.second, layers[1], layers[2])
            outputs = load(network.last[HIDDEN[1]], 0)
            for row in range(HIDDEN[1]):
                weights = load(network.last, LANES * row)
                outputs = multiply_add(spread(layers[2, row]), weights, outputs)
            store(layers, 0, outputs)
            total = 0.0
            for player in range(seats):
                chance = estimated.options[at, option, player]
                chances[player] = max(chance + _leeway(chance) * layers[0, player], chance / 8)
                total += chances[player]
            for player in range(seats):
                chances[player] *= 1 / total
