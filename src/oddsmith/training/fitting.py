"""Fitting a network to examples: weighted least squares, by backpropagation and Adam."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from oddsmith.kernels import LANES
from oddsmith.race.solve.crowd.estimate import Estimator
from oddsmith.race.solve.crowd.network import HIDDEN, Examples, Learned, Network, inputs_for
from oddsmith.turn.plan import Floats

_BATCH = 128  # rows: so few that NumPy multiplies them on one thread
_EPOCHS = 2
_MOMENTUM, _MEMORY = 0.9, 0.999  # Adam's two rates of decay


def new_network(seats: int, random: np.random.Generator) -> Network:
    """Return a network that corrects nothing yet."""
    first, second = (
        random.normal(0, inputs**-0.5, (inputs + 1, outputs))
        for inputs, outputs in pairwise((inputs_for(seats), *HIDDEN))
    )
    return Network(first, second, np.zeros((HIDDEN[-1] + 1, LANES)))


def untrained(estimate: Estimator, seats: int, has_opponents: bool) -> Learned:
    """Return the plain estimate in the form of a learned one, by which luck can be measured."""
    take_at = np.zeros(estimate.solver.stages if has_opponents else 0, np.int64)
    return Learned(estimate, new_network(seats, np.random.default_rng(0)), take_at)


def joined(examples: Iterable[Examples]) -> Examples:
    """Return all the rows of some examples."""
    return Examples(*map(np.concatenate, zip(*examples, strict=True)))


def fitted(
    network: Network, examples: Examples, rate: float, random: np.random.Generator
) -> Network:
    """Return a network after some passes over the rows, in steps that shrink from `rate` to 0."""
    weights = np.concatenate(network, axis=None, dtype=np.float32)
    parts = np.split(weights, np.cumsum([layer.size for layer in network[:-1]]))
    layers: list[Any] = [
        part.reshape(layer.shape) for part, layer in zip(parts, network, strict=True)
    ]
    order = np.concatenate([random.permutation(len(examples.inputs)) for _ in range(_EPOCHS)])
    batches = np.split(order, range(_BATCH, len(order), _BATCH))
    mean, square = np.zeros((2, len(weights)), np.float32)
    for step, rows in enumerate(batches, 1):
        gradient = _gradient(layers, Examples._make(each[rows] for each in examples))
        mean += (1 - _MOMENTUM) * (gradient - mean)
        square += (1 - _MEMORY) * (gradient**2 - square)
        unbiased = (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
        size = rate * unbiased * (1 - (step - 1) / len(batches))
        weights -= size * mean / (np.sqrt(square) + 1e-8)
    return Network(*(layer.astype(float) for layer in layers))


def _gradient(layers: Sequence[Floats], examples: Examples) -> Floats:
    """Return the gradient of the outputs' squared errors, with the layers end to end.

    Each error is weighted by its leeway, or the noise in chances near 0 would drown the rest.
    """
    values = [examples.inputs]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    slopes = values[-1] @ layers[-1][:-1] + layers[-1][-1]
    used = slopes[:, : examples.errors.shape[1]]  # the padding has no weights, and stays 0
    used[:] = used * examples.leeways - examples.errors
    parts = list[Floats]()
    for layer, given in zip(reversed(layers), reversed(values), strict=True):
        parts = [given.T @ slopes, slopes.sum(axis=0), *parts]
        if given is not examples.inputs:
            slopes = slopes @ layer[:-1].T * (given > 0)
    return np.concatenate(parts, axis=None)
