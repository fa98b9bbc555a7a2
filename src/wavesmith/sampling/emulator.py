"""A small network that guesses ln L, so that the sampler need not pay for points that will weigh little.

Two hidden layers, fitted by Adam (Kingma and Ba, arXiv:1412.6980) to the points already evaluated, as in
Lange, arXiv:2306.16923. Far below the best, ln L is compressed, since only its top must be right. The loss is
a square near 0 and linear beyond, and steeper for a guess that is too low, which would make a heavy weight.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray

_WIDTH, _BATCH, _STEPS, _RATE, _DECAY = 40, 256, 1200, 0.02, 0.1
_DEPTH = 3.0  # in ln L below the top, where the compression sets in
_CAUTION = 4.0  # how much worse a low guess is
_REPEATS = 4  # of the points that counted
_RIDGE = 0.003  # of a feature's variance


@dataclass(frozen=True, eq=False)
class Emulator:
    layers: list[RealArray]  # each with its biases as the last row
    centre: RealArray  # of the features
    whitening: RealArray
    top: float

    @classmethod
    def fitted(
        cls, features: RealArray, log_likelihoods: RealArray, counted: BoolArray, random: np.random.Generator
    ) -> Emulator:
        """`features` is (point, feature), and `counted` marks the points that had some weight."""
        top = float(np.quantile(log_likelihoods, 0.97))
        near = features[log_likelihoods >= min(top - _DEPTH, np.quantile(log_likelihoods, 0.8))]
        spread = near.std(axis=0) + 1e-9
        values, vectors = np.linalg.eigh(np.cov(near.T / spread[:, None]))
        whitening = vectors / np.sqrt(values + _RIDGE) @ vectors.T / spread[:, None]

        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise((len(spread), _WIDTH, _WIDTH, 1))]
        first = [random.normal(0, 0.7 * rows**-0.5, rows * columns) for rows, columns in shapes]
        weights, cuts = (
            np.concatenate(first).astype(np.float32),
            np.cumsum([len(each) for each in first])[:-1],
        )
        gradient, mean, square = np.zeros((3, len(weights)), np.float32)
        layers, slopes = (
            [*map(np.reshape, np.split(flat, cuts), shapes, strict=True)] for flat in (weights, gradient)
        )
        fitted = cls(layers, near.mean(axis=0), whitening, top)
        inputs, wanted = (
            fitted._inputs(features),
            np.arcsinh((log_likelihoods - top) / _DEPTH).astype(np.float32),
        )
        lessons, ones = (
            np.repeat(np.arange(len(inputs)), np.where(counted, _REPEATS, 1)),
            np.ones(_BATCH, np.float32),
        )
        for step, rows in enumerate(random.choice(lessons, (_STEPS, _BATCH)), 1):
            outputs, gates = fitted._forward(inputs[rows])
            error = outputs[-1] - wanted[rows, None]
            error = np.minimum(np.maximum(np.minimum(error, _CAUTION * error), -3.0), 0.3)
            for index in reversed(range(len(layers))):
                slopes[index][:-1], slopes[index][-1] = outputs[index].T @ error, ones @ error
                if index:
                    error = np.dot(error, layers[index][:-1].T) * gates[index - 1]
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / step) * (gradient**2 - square)
            weights -= (
                _RATE * min(1.0, 2 - 2 * step / _STEPS) * (mean / (np.sqrt(square) + 1e-6) + _DECAY * weights)
            )
        return fitted

    def __call__(self, features: RealArray) -> RealArray:
        compressed = self._forward(self._inputs(features))[0][-1][:, 0].astype(float)
        return self.top + _DEPTH * np.sinh(np.clip(compressed, -8, 2))

    def _inputs(self, features: RealArray) -> RealArray:
        return (3 * np.arcsinh((features - self.centre) @ self.whitening / 3)).astype(np.float32)

    def _forward(self, inputs: RealArray) -> tuple[list[RealArray], list[RealArray]]:
        """Each layer's output, and the slope of the activation `(x + sqrt(x^2 + 1/4)) / 2`."""
        outputs, gates = [inputs], []
        for layer in self.layers[:-1]:
            summed = outputs[-1] @ layer[:-1] + layer[-1]
            root = np.sqrt(summed * summed + 0.25)
            outputs.append(0.5 * (summed + root))
            gates.append(outputs[-1] / root)
        return [*outputs, outputs[-1] @ self.layers[-1][:-1] + self.layers[-1][-1]], gates
