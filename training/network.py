"""The networks' layers, their loss and their training, in plain NumPy."""

import math
from itertools import pairwise

import numpy as np
from curves import Indices
from library import Library
from numpy.typing import NDArray

from examples import Examples, Singles

BATCH_SIZE = 384
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.002, 0.2, 0.05
MIXED_PASSES, PLAIN_PASSES = 24, 2  # over each copy in turn, then over the curves as they are
WITHOUT_LIMITS = 0.2  # of the examples
INPUT_NOISE = 0.07  # of standardised inputs

# The outputs, as src/fit/forecast/report.h reads them.
QUANTILE_OUTPUTS, BRIGHT_OUTPUT, TYPE_OUTPUTS = slice(12), 12, slice(13, 19)
QUANTILE_LEVELS = np.array([0.16, 0.5, 0.84], np.float32)
QUANTITY_SCALES = np.array([0.12, 0.25, 0.15, 0.2], np.float32)  # each pinball loss is over one
TYPE_WEIGHT = 2


def sigmoid(x: Singles) -> Singles:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


def softmax(x: Singles) -> Singles:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def loss_gradient(outputs: Singles, batch: Examples) -> Singles:
    """Of pinball losses and p_bright's cross-entropy, with the stream weight, and of the type's."""
    gradient = np.zeros_like(outputs)
    raw = outputs[:, QUANTILE_OUTPUTS].reshape(
        -1, 4, 3
    )  # the lower width, the median and the upper width
    sign = np.array([-1, 0, 1], np.float32)
    quantiles = raw[..., 1:2] + sign * np.logaddexp(0, raw)
    slope = (quantiles > batch.quantities[..., None]) - QUANTILE_LEVELS
    slope *= (np.isfinite(batch.quantities) * batch.weight[:, None] / QUANTITY_SCALES)[..., None]
    of_raw = slope * sign * sigmoid(raw)
    of_raw[..., 1] = slope.sum(axis=2)
    # A bounded loss draws the median time towards the likeliest, which lowers the usual error.
    miss = np.nan_to_num(raw[:, 0, 1] - batch.quantities[:, 0]) / 0.15
    of_raw[:, 0, 1] += 3 * batch.weight * miss / (1 + miss * miss) ** 2
    gradient[:, QUANTILE_OUTPUTS] = of_raw.reshape(-1, 12) / 3

    miss = sigmoid(outputs[:, BRIGHT_OUTPUT]) - batch.bright
    gradient[:, BRIGHT_OUTPUT] = np.nan_to_num(miss) * batch.weight

    miss = softmax(outputs[:, TYPE_OUTPUTS]) - (batch.kind[:, None] == np.arange(6))
    gradient[:, TYPE_OUTPUTS] = TYPE_WEIGHT * miss * batch.type_weight[:, None]
    return np.asarray(gradient / len(outputs))


def split_layers(flat: Singles, sizes: list[int]) -> list[Singles]:
    """A matrix for each layer, with a row for each input and then a row of biases."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    return [
        part.reshape(-1, size)
        for part, size in zip(np.split(flat, ends[:-1]), sizes[1:], strict=True)
    ]


class Network:
    def __init__(self, sizes: list[int], random: np.random.Generator) -> None:
        self.random = random
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
        self.weights, self.gradient, self.momentum, self.square = np.zeros((4, count), np.float32)
        self.layers = split_layers(self.weights, sizes)
        self.layer_gradients = split_layers(self.gradient, sizes)
        for layer in self.layers:
            layer[:-1] = random.uniform(-1, 1, layer[:-1].shape) / np.sqrt(len(layer))
        self.steps = 0
        # Each step takes a slice of these, which is much faster than drawing its own.
        kept = random.random((16 * BATCH_SIZE, sizes[1])) > DROPOUT
        self.dropout = (kept / (1 - DROPOUT)).astype(np.float32)
        self.noise = random.normal(0, INPUT_NOISE, (len(kept), sizes[0])).astype(np.float32)

    def some_rows(self, table: Singles, count: int) -> Singles:
        first = self.random.integers(len(table) - count)
        return table[first : first + count]

    def find_gradient(self, batch: Examples) -> None:
        values, gates = [batch.inputs + self.some_rows(self.noise, len(batch.inputs))], []
        for layer in self.layers[:-1]:
            sums = values[-1] @ layer[:-1]
            sums += layer[-1]
            gates.append((sums > 0) * self.some_rows(self.dropout, len(sums)))
            sums *= gates[-1]
            values.append(sums)
        last = self.layers[-1]
        slope = loss_gradient(values[-1] @ last[:-1] + last[-1], batch)
        for layer, gradient in zip(self.layers[::-1], self.layer_gradients[::-1], strict=True):
            np.matmul(values.pop().T, slope, out=gradient[:-1])
            gradient[-1] = slope.sum(axis=0)
            if gates:
                slope = slope @ layer[:-1].T
                slope *= gates.pop()

    def step(self, batch: Examples, rate: float) -> None:
        """Of AdamW."""
        self.find_gradient(batch)
        self.steps += 1
        # The tiny terms keep a dead unit's averages from the slow subnormal numbers.
        self.momentum += 0.1 * (self.gradient + 1e-15 - self.momentum)
        self.square += 0.001 * (self.gradient * self.gradient + 1e-16 - self.square)
        self.weights *= 1 - rate * WEIGHT_DECAY
        unbiased = (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.weights -= rate * unbiased * self.momentum / np.sqrt(self.square)


def train_ensemble(
    library: Library, copies: list[Examples], trained_on: NDArray[np.bool_], seed: int
) -> bytes:
    """An sl_forecast_weights, from the examples of the curves that `trained_on` marks."""
    usable = [np.flatnonzero(trained_on[copy.owner]) for copy in copies]
    sample = copies[1].take(usable[1])
    mean, scale = sample.inputs.mean(axis=0), 1 / sample.inputs.std(axis=0).clip(0.02)
    mean_weight = sample.weight[np.isfinite(sample.bright)].mean()

    def make_batch(copy: int, rows: Indices) -> Examples:
        batch = copies[copy].take(rows)
        batch.inputs[: int(WITHOUT_LIMITS * len(rows)), library.first_limit_input :] = 0
        np.clip((batch.inputs - mean) * scale, -library.clip, library.clip, out=batch.inputs)
        batch.weight[:] /= mean_weight
        return batch

    weights: list[Singles] = [mean, np.asarray(scale)]
    for random in np.random.default_rng(seed).spawn(library.members):
        network = Network(library.sizes, random)
        passes = [*np.resize(random.permutation(len(copies)), MIXED_PASSES), *[0] * PLAIN_PASSES]
        batches = [
            (copy, rows)
            for copy in passes
            for rows in np.array_split(
                random.permutation(usable[copy]), len(usable[copy]) // BATCH_SIZE
            )
        ]
        for step, (copy, rows) in enumerate(batches):
            done = step / len(batches)
            share = min(0.01 + 30 * done, 1) * (1 + math.cos(math.pi * done)) / 2
            network.step(make_batch(copy, rows), share * LEARNING_RATE)
        weights.append(network.weights)
    return np.concatenate(weights).astype("<f4").tobytes()
